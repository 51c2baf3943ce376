// SPDX-License-Identifier: GPL-2.0
/* A row is found by its site in the code, its event, and its scope, which is the rest of its key. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/stack_sums.h"
#include "trace/sections.h"
#include "util/alloc.h"

/* Beyond this many paths, only a row's direct callers are added. They take some 60 MB. */
#define MAX_CALLER_NODES 500000

/* A shorter profile would not pay for the table of sums. */
#define SUMS_FROM 50000

struct scope {
	uint64_t number;
	uint32_t context, pid, tid, cpu;
	const char *task, *cgroup, *level;
	struct function *data;
};

struct ranking *ranking_new(struct samples *samples, const struct ranking_options *options)
{
	struct ranking *ranking = xcalloc(1, sizeof(*ranking));

	ranking->options = *options;
	ranking->samples = samples;
	ranking->callers.limit = MAX_CALLER_NODES;
	ranking->path = xcalloc(MAX_STACK_FRAMES, sizeof(*ranking->path));
	ranking->frames = xcalloc(MAX_STACK_FRAMES, sizeof(*ranking->frames));
	ranking->unattributed = function_new(
		objects_get_named(&samples->objects, OBJECT_NONE, "[unknown]"), "[unattributed]");
	return ranking;
}

static void free_row(void *row)
{
	free(((struct row *)row)->accesses);
	free(row);
}

void ranking_free(struct ranking *ranking)
{
	stack_sums_free(ranking->sums);
	tree_clear(&ranking->callers);
	hash_clear(&ranking->by_key, free_row);
	hash_clear(&ranking->parts, free);
	hash_clear(&ranking->scopes, free);
	hash_clear(&ranking->incomplete, free);
	hash_clear(&ranking->owners, free);
	hash_clear(&ranking->sites, free);
	hash_clear(&ranking->sites_by_address, NULL);
	hash_clear(&ranking->strings, free);
	function_free(ranking->unattributed);
	free(ranking->path);
	free(ranking->frames);
	free(ranking->rows);
	free(ranking);
}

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

static const struct scope *intern_scope(struct ranking *ranking, const struct scope *wanted)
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

static const struct scope *get_scope(struct ranking *ranking, const struct sample *sample,
				     bool with_context)
{
	const struct pmustall_sample *raw = sample->raw;
	unsigned int keys = ranking->options.keys;
	struct tasks *tasks = ranking->samples->tasks;
	struct scope wanted = {
		.context = with_context ? sample_context(raw) : ANY_CONTEXT,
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

static uint64_t scope_and_event(const struct scope *scope, unsigned int event)
{
	return scope->number * PMUSTALL_EVENT_LIMIT + event;
}

static struct incomplete *incomplete_of(struct ranking *ranking, const struct scope *scope,
					unsigned int event)
{
	return hash_get_or_add(&ranking->incomplete, scope_and_event(scope, event), 0,
			       sizeof(struct incomplete));
}

static struct row *add_row(struct ranking *ranking, uintptr_t site, const struct scope *scope,
			   unsigned int event)
{
	struct row *row = xcalloc(1, sizeof(*row)), *other = NULL;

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

static struct row *get_row(struct ranking *ranking, const struct scope *scope, unsigned int event,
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

/* One sample, or a part of one, on its way into the rows. */
struct charge {
	double period, fraction;
	struct doubt doubt; /* of the whole sample: its period, or 0 */
	const struct place *callers;
	size_t nr_callers;
	struct incomplete incomplete; /* of the whole sample: its period, or 0 */
	struct route *route; /* is told where it goes; or NULL */
};

static void add_callers(struct ranking *ranking, struct row *row, const struct charge *charge,
			size_t first)
{
	struct step *path = ranking->path;
	size_t nr = 0;

	/* A path that would end in an inlined function goes on to the real one. */
	for (bool inlined = false;
	     first + nr < charge->nr_callers && (nr < ranking->options.caller_depth || inlined);
	     nr++) {
		path[nr].label = charge->callers[first + nr].function;
		inlined = charge->callers[first + nr].function->inlined;
	}
	route_add_node(charge->route,
		       tree_add(&ranking->callers, &row->callers, path, nr, charge->fraction,
				charge->period * charge->fraction));
}

static void add_totals(struct ranking *ranking, const struct scope *scope, unsigned int event,
		       const struct charge *charge)
{
	for (size_t i = 0; i < charge->nr_callers; i++) {
		struct row *row;

		if (charge->callers[i].function == ranking->samples->missing)
			continue;
		row = get_row(ranking, scope, event, &charge->callers[i], true);
		/* Recursion must not count a sample twice. */
		if (row->last_sample == ranking->nr_samples)
			continue;
		row->last_sample = ranking->nr_samples;
		route_add_row(charge->route, row);
		tally_add(&row->total, charge->period, charge->fraction);
		if (charge->incomplete.all > 0)
			row->in_incomplete +=
				incomplete_for(row, &charge->incomplete) * charge->fraction;
		if (charge->doubt.total > 0)
			row->doubt.total += charge->doubt.total * charge->fraction;
		if (ranking->options.by_total)
			add_callers(ranking, row, charge, i + 1);
	}
}

/* Inlined functions have totals only, which show among ranked totals and in those of lines. */
static bool shows_inlined(const struct ranking *ranking)
{
	unsigned int keys = ranking->options.keys;

	return ranking->samples->info->config_flags & PMUSTALL_CONFIG_CALLCHAIN &&
	       (keys & KEY_LINE || (keys & KEY_SYMBOL && ranking->options.by_total));
}

/* Puts the frames at @place before the callers, if anything is inlined there. */
static struct charge with_inlined(struct ranking *ranking, const struct place *place,
				  struct charge charge)
{
	size_t nr = shows_inlined(ranking) ? place_frames(*place, ranking->frames) : 1;

	if (nr > 1) {
		memcpy(ranking->frames + nr, charge.callers, charge.nr_callers * sizeof(*place));
		charge.callers = ranking->frames;
		charge.nr_callers += nr;
	}
	return charge;
}

static void add_access(struct ranking *ranking, struct row *row, const struct sample *sample,
		       double fraction)
{
	row->accesses = row->accesses ?: xcalloc(1, sizeof(*row->accesses));
	accesses_add(row->accesses, &ranking->parts, sample, fraction);
}

static void add_at(struct ranking *ranking, const struct sample *sample, const struct place *place,
		   const struct charge *charge)
{
	unsigned int keys = ranking->options.keys, event = sample->raw->event;
	bool apart = keys & KEYS_OF_CODE && is_idle_edge(sample->raw->context);
	const struct scope *scope = get_scope(ranking, sample, keys & KEY_CONTEXT);
	struct row *row = get_row(ranking, apart ? get_scope(ranking, sample, true) : scope, event,
				  place, false);
	struct charge whole = with_inlined(ranking, place, *charge);

	row->last_sample = ++ranking->nr_samples;
	route_add_row(charge->route, row);
	tally_add(&row->self, charge->period, charge->fraction);
	tally_add(&row->total, charge->period, charge->fraction);
	row->doubt.self += charge->doubt.self * charge->fraction;
	row->doubt.total += charge->doubt.total * charge->fraction;
	if (charge->incomplete.all > 0) {
		struct incomplete *incomplete = incomplete_of(ranking, scope, event);

		incomplete->all += charge->incomplete.all * charge->fraction;
		incomplete->in_kernel += charge->incomplete.in_kernel * charge->fraction;
		row->in_incomplete += incomplete_for(row, &charge->incomplete) * charge->fraction;
		if (charge->route)
			charge->route->incomplete = incomplete;
	}
	if (sample->access)
		add_access(ranking, row, sample, charge->fraction);
	add_callers(ranking, row, charge, 0);
	add_totals(ranking, scope, event, &whole);
}

static bool share_a_row(struct ranking *ranking, const struct blame *blames, size_t nr)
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

static struct doubt find_doubt(struct ranking *ranking, const struct sample *sample,
			       const struct blame *blames, size_t nr, bool complete)
{
	double period = sample->weight;

	if (!complete || !share_a_row(ranking, blames, nr))
		return (struct doubt){ period, period };
	for (size_t i = 0; i < nr; i++)
		if (blames[i].place.function != sample->place.function ||
		    (shows_inlined(ranking) && !place_same_frames(blames[i].place, blames->place)))
			return (struct doubt){ .total = period };
	return (struct doubt){ 0 };
}

/* The kernel's part of a chain is whole if user code follows it. */
static struct incomplete find_incomplete(const struct sample *sample, enum chain_end end)
{
	double period = sample->weight;
	struct callchain chain;

	if (end <= CHAIN_COMPLETE)
		return (struct incomplete){ 0 };
	chain = sample_callchain(sample->raw);
	if (sample->raw->mode == PMUSTALL_MODE_USER || chain.nr > chain.nr_kernel)
		return (struct incomplete){ .all = period };
	return (struct incomplete){ period, period };
}

void ranking_add_blamed(struct ranking *ranking, const struct sample *sample,
			const struct blame *blames, size_t nr, bool complete)
{
	struct charge charge = { .period = sample->weight };
	size_t nr_callers = 0;
	double left = 1;

	if (ranking->options.keys & KEYS_OF_CODE) {
		enum chain_end end;

		nr_callers = samples_callers(ranking->samples, sample, &charge.callers, &end);
		charge.incomplete = find_incomplete(sample, end);
		charge.doubt = find_doubt(ranking, sample, blames, nr, complete);
	}
	ranking->doubts[sample->raw->event].self += charge.doubt.self;
	ranking->doubts[sample->raw->event].total += charge.doubt.total;
	for (size_t i = 0; i < nr; i++) {
		charge.fraction = blames[i].fraction;
		/* The chain says nothing of another function's callers. */
		charge.nr_callers =
			blames[i].place.function == sample->place.function ? nr_callers : 0;
		add_at(ranking, sample, &blames[i].place, &charge);
		left -= charge.fraction;
	}
	if (left > 1e-9) {
		charge.fraction = left;
		charge.nr_callers = 0;
		add_at(ranking, sample, &(struct place){ ranking->unattributed, 0 }, &charge);
	}
}

/* Samples with one digest go to the same rows and callers. */
static uint64_t route_digest(struct ranking *ranking, const struct sample *sample)
{
	const struct scope *scope = get_scope(ranking, sample, ranking->options.keys & KEY_CONTEXT);
	uint64_t digest = samples_stack_digest(ranking->samples, sample);

	digest = digest_add(digest,
			    scope_and_event(scope, sample->raw->event) << 8 | sample->raw->context);
	return digest_add(digest, shows_inlined(ranking) ? sample->place.address : 0);
}

static void add_by_stack(struct ranking *ranking, const struct sample *sample)
{
	uint64_t digest = route_digest(ranking, sample);
	struct route route;
	struct charge charge;

	if (stack_sums_add(ranking->sums, digest, sample->weight, ranking->nr_samples + 1,
			   &route.end)) {
		ranking->nr_samples++;
		samples_count_chain(ranking->samples, sample, route.end);
		return;
	}
	charge = (struct charge){ .period = sample->weight, .fraction = 1, .route = &route };
	charge.nr_callers = samples_callers(ranking->samples, sample, &charge.callers, &route.end);
	charge.incomplete = find_incomplete(sample, route.end);
	route.incomplete = NULL;
	route.lacks_kernel = charge.incomplete.in_kernel > 0;
	route.nr_rows = 0;
	route.nr_nodes = 0;
	add_at(ranking, sample, &sample->place, &charge);
	stack_sums_keep(ranking->sums, digest, &route);
}

void ranking_add(struct ranking *ranking, const struct sample *sample)
{
	if (ranking->nr_samples == SUMS_FROM && ranking->options.keys & KEYS_OF_CODE &&
	    ranking->samples->info->config_flags & PMUSTALL_CONFIG_CALLCHAIN)
		ranking->sums = stack_sums_new();
	if (ranking->sums && !sample->access)
		add_by_stack(ranking, sample);
	else
		ranking_add_blamed(ranking, sample, &(struct blame){ sample->place, 1 }, 1, true);
}

void ranking_add_row(struct ranking *ranking, const struct row *part)
{
	unsigned int keys = ranking->options.keys;
	bool apart = keys & KEYS_OF_CODE && is_idle_edge(part->context);
	const struct scope wanted = {
		.context = apart || keys & KEY_CONTEXT ? part->context : ANY_CONTEXT,
		.pid = keys & KEY_PID ? part->pid : 0,
		.tid = keys & KEY_TID ? part->tid : 0,
		.cpu = keys & KEY_CPU ? part->cpu : 0,
		.task = keys & KEY_TASK ? part->task : NULL,
		.cgroup = keys & KEY_CGROUP ? part->cgroup : NULL,
	};
	struct row *row = get_row(ranking, intern_scope(ranking, &wanted), part->event,
				  &(struct place){ part->site.function }, false);

	tally_merge(&row->self, &part->self, 1);
}

const struct tally *ranking_measure(const struct ranking *ranking, const struct row *row)
{
	return ranking->options.by_total ? &row->total : &row->self;
}

const struct event_summary *ranking_event(const struct ranking *ranking, const struct row *row)
{
	return &ranking->samples->summary.events[row->event];
}

/* What incomplete chains may keep from @row's total. */
static double missing_weight(const struct row *row)
{
	double all = row->incomplete ? incomplete_for(row, row->incomplete) : 0;

	/* The two sums are rounded apart. */
	return row->in_incomplete < all * (1 - 1e-9) ? all - row->in_incomplete : 0;
}

struct share ranking_share(const struct ranking *ranking, const struct row *row,
			   const struct tally *part)
{
	const struct event_summary *event = ranking_event(ranking, row);
	const struct doubt *all = &ranking->doubts[row->event];
	double own = part == &row->self ? row->doubt.self : row->doubt.total;
	double any = part == &row->self ? all->self : all->total;
	double missing = part == &row->self ? 0 : missing_weight(row);
	struct tally least = { 0 }, most;
	struct share share;

	if (row->site.function == ranking->unattributed)
		return event_share(event, part);
	if (part->weight > 0)
		tally_merge(&least, part, fmax(1 - own / part->weight, 0));
	most = least;
	tally_merge(&most, &event->all, (any + missing) / event->all.weight);
	share = event_share_between(event, &least, part, &most);
	share.is_least = missing > 0;
	return share;
}

const struct row *row_value(const struct row *row, unsigned int event)
{
	const struct row *value = row;

	while (value->event != event && value->next_event != row)
		value = value->next_event;
	return value->event == event ? value : NULL;
}

static int compare_texts(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "");
}

static int compare_sites(const struct site *a, const struct site *b)
{
	int order = compare_texts(a->function ? function_name(a->function) : NULL,
				  b->function ? function_name(b->function) : NULL);

	if (!order)
		order = compare_texts(a->object ? object_stable_name(a->object) : NULL,
				      b->object ? object_stable_name(b->object) : NULL);
	return order ?: compare_texts(a->line, b->line);
}

static const char *data_name(const struct row *row)
{
	return row->data ? function_name(row->data) : NULL;
}

int row_compare_keys(const struct row *a, const struct row *b)
{
	int order = compare_sites(&a->site, &b->site);

	order = order ?: COMPARE(a->context, b->context);
	order = order ?: compare_texts(data_name(a), data_name(b));
	order = order ?: compare_texts(a->level, b->level);
	order = order ?: compare_texts(a->cgroup, b->cgroup);
	order = order ?: compare_texts(a->task, b->task);
	order = order ?: COMPARE(a->pid, b->pid);
	order = order ?: COMPARE(a->tid, b->tid);
	return order ?: COMPARE(a->cpu, b->cpu);
}

static const char *linkage_name(const struct row *row)
{
	return row->site.function ? row->site.function->linkage_name : "";
}

/* No tie may be left to the order of an earlier snapshot. */
static int compare_functions(const struct function *a, const struct function *b)
{
	int order = strcmp(a->object->path, b->object->path);

	return order ?: COMPARE(a->start, b->start);
}

static int compare_rows(const void *left, const void *right, void *ranking)
{
	const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
	int order = COMPARE(a->event, b->event);

	order = order ?:
			COMPARE(ranking_measure(ranking, b)->weight,
				ranking_measure(ranking, a)->weight);
	order = order ?: strcmp(linkage_name(a), linkage_name(b));
	order = order ?: COMPARE(a->last_sample, b->last_sample);
	order = order ?: row_compare_keys(a, b);
	if (!order && a->site.function && b->site.function)
		order = compare_functions(a->site.function, b->site.function);
	return order;
}

static int compare_callers(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	int order = COMPARE(b->weight, a->weight);

	order = order ?: strcmp(function_name(a->step.label), function_name(b->step.label));
	return order ?: compare_functions(a->step.label, b->step.label);
}

/* A whole node in each row, as their root, would add a third to its size. */
static void sum_callers(struct row *row)
{
	struct node root = { .children = row->callers };

	tree_sum(&root, compare_callers);
	row->callers = root.children;
	row->called = root.weight;
}

/* Rows without a measure wait behind the others, as later samples may give them one. */
void ranking_snapshot(struct ranking *ranking)
{
	struct row **rows = ranking->rows;
	size_t nr = 0;

	stack_sums_settle(ranking->sums);
	summary_finish(&ranking->samples->summary, ranking->samples->info);
	for (size_t i = 0; i < ranking->by_key.nr; i++) {
		struct row *row = rows[i];

		if (ranking_measure(ranking, row)->samples > 0) {
			sum_callers(row);
			rows[i] = rows[nr];
			rows[nr++] = row;
		}
	}
	ranking->nr_rows = nr;
	if (nr)
		qsort_r(rows, nr, sizeof(struct row *), compare_rows, ranking);
}
