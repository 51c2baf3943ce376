// SPDX-License-Identifier: GPL-2.0
#include "profile/rows.h"

#include <stdlib.h>

#include "trace/sections.h"
#include "util/alloc.h"

static struct site site_without_line(unsigned int keys, const struct place *place)
{
	return (struct site){
		.function = keys & KEY_SYMBOL ? place->function : NULL,
		.object = keys & KEYS_OF_CODE ? place->function->object : NULL,
	};
}

/* Tells sites apart, but for their lines. */
static uintptr_t site_owner(unsigned int keys, const struct place *place)
{
	if (keys & KEY_SYMBOL)
		return (uintptr_t)place->function;
	return keys & KEYS_OF_CODE ? (uintptr_t)place->function->object : 0;
}

/* A sample's place has one line, and each of the frames there has its own. */
static struct site *site_with_line(struct ranking *ranking, const struct place *place,
				   bool is_frame)
{
	struct site wanted = site_without_line(ranking->options.keys, place);
	/* Stray addresses have no line, and must not fill the table. */
	uint64_t address = place->function->end ? place->address : 0;
	uintptr_t function = (uintptr_t)place->function;
	struct site *site = hash_get(&ranking->sites_by_address, function | is_frame, address);
	uintptr_t owner = site_owner(ranking->options.keys, place);
	const char *file;
	int number;

	if (site)
		return site;
	file = address ? (is_frame ? frame_line : place_line)(*place, &number) : NULL;
	if (file) {
		char *line = xasprintf("%s:%d", file, number);

		wanted.line = hash_intern(&ranking->strings, line);
		free(line);
	} else {
		/* One row for all code without lines would hold the whole kernel. */
		wanted.function = place->function;
		owner = function;
	}
	site = hash_get_or_add(&ranking->sites, owner, (uintptr_t)wanted.line, sizeof(*site));
	*site = wanted;
	return hash_set(&ranking->sites_by_address, function | is_frame, address, site);
}

/* One word that stands for the pair. */
static const void *pair(struct ranking *ranking, const void *first, const void *second)
{
	if (!first || !second)
		return first ?: second;
	return hash_get_or_add(&ranking->owners, (uintptr_t)first, (uintptr_t)second, 1);
}

static uintptr_t scope_owner(struct ranking *ranking, const struct scope *scope)
{
	return (uintptr_t)pair(ranking, pair(ranking, scope->task, scope->cgroup),
			       pair(ranking, scope->data, scope->level));
}

const struct scope *intern_scope(struct ranking *ranking, const struct scope *wanted)
{
	/* A tid belongs to one pid, so one number serves for both. */
	uint64_t key = (uint64_t)(wanted->tid ?: wanted->pid) << 32 | wanted->cpu << 8 |
		       wanted->context;
	uintptr_t owner = scope_owner(ranking, wanted);
	struct scope *scope = hash_get(&ranking->scopes, owner, key);

	if (!scope) {
		scope = xcalloc(1, sizeof(*scope));
		*scope = *wanted;
		scope->number = ranking->scopes.nr;
		hash_set(&ranking->scopes, owner, key, scope);
	}
	return scope;
}

static const struct scope *find_scope(struct ranking *ranking, const struct sample *sample,
				      unsigned int context)
{
	const struct pmustall_sample *raw = sample->raw;
	unsigned int keys = ranking->options.keys;
	struct tasks *tasks = ranking->samples->tasks;
	struct scope wanted = {
		.context = context,
		.pid = keys & KEY_PID ? raw->pid : 0,
		.tid = keys & KEY_TID ? raw->tid : 0,
		.cpu = keys & KEY_CPU ? raw->header.cpu : 0,
		.task = keys & KEY_TASK ? sample->thread->name : NULL,
		.cgroup = keys & KEY_CGROUP ? tasks_cgroup(tasks, sample_cgroup(raw)) : NULL,
		.level = keys & KEY_LEVEL && sample->access ? access_level_name(sample->access) :
							      NULL,
		.data = keys & KEY_DATA && sample->access ? sample->data.place.function : NULL,
	};

	return intern_scope(ranking, &wanted);
}

const struct scope *get_scope(struct ranking *ranking, const struct sample *sample,
			      bool with_context)
{
	unsigned int context = with_context ? sample_context(sample->raw) : ANY_CONTEXT;
	const struct scope **known = &ranking->by_context[context];

	/* With only these keys, the context is all that tells scopes apart. */
	if (!*known || ranking->options.keys & ~(KEYS_OF_CODE | KEY_CONTEXT))
		*known = find_scope(ranking, sample, context);
	return *known;
}

struct incomplete *incomplete_of(struct ranking *ranking, const struct scope *scope,
				 unsigned int event)
{
	return hash_get_or_add(&ranking->incomplete, scope_and_event(scope, event), 0,
			       sizeof(struct incomplete));
}

static struct row *add_row(struct ranking *ranking, uintptr_t site, const struct scope *scope,
			   unsigned int event)
{
	struct row *row = obstack_alloc(&ranking->memory, sizeof(*row)), *other = NULL;

	*row = (struct row){
		.incomplete = incomplete_of(ranking, scope, event),
		.next_event = row,
		.event = event,
		.context = scope->context,
		.pid = scope->pid,
		.tid = scope->tid,
		.cpu = scope->cpu,
		.task = scope->task,
		.cgroup = scope->cgroup,
		.level = scope->level,
		.data = scope->data,
	};
	for (unsigned int i = 0; !other && i < ranking->samples->info->nr_events; i++)
		other = hash_get(&ranking->by_key, site, scope_and_event(scope, i));
	if (other) {
		row->next_event = other->next_event;
		other->next_event = row;
	}
	ranking->rows = array_grow(ranking->rows, ranking->by_key.nr, sizeof(struct row *));
	ranking->rows[ranking->by_key.nr] = row;
	return hash_set(&ranking->by_key, site, scope_and_event(scope, event), row);
}

struct row *get_row(struct ranking *ranking, const struct scope *scope, unsigned int event,
		    const struct place *place, bool is_frame)
{
	unsigned int keys = ranking->options.keys;
	const struct site *site = keys & KEY_LINE ? site_with_line(ranking, place, is_frame) : NULL;
	uintptr_t key = site ? (uintptr_t)site : site_owner(keys, place);
	struct row *row = hash_get(&ranking->by_key, key, scope_and_event(scope, event));

	if (!row) {
		row = add_row(ranking, key, scope, event);
		row->site = site ? *site : site_without_line(keys, place);
	}
	return row;
}

bool share_a_row(struct ranking *ranking, const struct blame *blames, size_t nr)
{
	unsigned int keys = ranking->options.keys;

	for (size_t i = 1; i < nr; i++) {
		const struct place *place = &blames[i].place;

		if (keys & KEY_LINE ? site_with_line(ranking, place, false) !=
					      site_with_line(ranking, &blames->place, false) :
				      site_owner(keys, place) != site_owner(keys, &blames->place))
			return false;
	}
	return true;
}

const struct row *row_value(const struct row *row, unsigned int event)
{
	const struct row *value = row;

	while (value->event != event && value->next_event != row)
		value = value->next_event;
	return value->event == event ? value : NULL;
}
