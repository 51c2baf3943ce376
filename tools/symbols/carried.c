// SPDX-License-Identifier: GPL-2.0
/* Makes the functions of SYMBOL records, and holds them back until their time. */
#include <stdlib.h>
#include <string.h>

#include "symbols/carried.h"

static bool describes(const struct trace_symbol *record, const struct object *object,
		      const struct function *function)
{
	return function && function->object == object && function->start == record->start &&
	       function->end == record->start + record->length &&
	       !strcmp(function->linkage_name, trace_text(record, record->name));
}

struct function *carried_function(struct carried *carried, struct objects *objects,
				  const struct trace_symbol *record, struct function *timeless)
{
	enum object_kind kind = record->pid == TRACE_KERNEL_PID ? OBJECT_KERNEL : OBJECT_ANONYMOUS;
	struct object *object =
		objects_get_named(objects, kind, trace_text(record, record->object));
	const char *name = trace_text(record, record->name);
	uint64_t key = hash_text(name) ^ hash_words((uintptr_t)object, record->length);
	struct function *function = hash_get(&carried->timed, key, record->start);

	if (describes(record, object, function))
		return function;
	if (describes(record, object, timeless))
		return timeless;
	function = symtab_add(&carried->functions, object, name, record->start,
			      record->start + record->length);
	if (record->header.time)
		hash_set(&carried->timed, key, record->start, function);
	return function;
}

void carried_defer(struct carried *carried, uint64_t time, uint32_t pid, struct function *function)
{
	carried->waiting = array_grow(carried->waiting, carried->nr, sizeof(*carried->waiting));
	carried->waiting[carried->nr] = (struct carried_symbol){ time, carried->nr, pid, function };
	carried->nr++;
	carried->unsorted = true;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct carried_symbol *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->sequence, b->sequence);
}

const struct carried_symbol *carried_take_due(struct carried *carried, uint64_t time)
{
	if (carried->next == carried->nr)
		return NULL;
	if (carried->unsorted)
		qsort(carried->waiting + carried->next, carried->nr - carried->next,
		      sizeof(*carried->waiting), compare_symbols);
	carried->unsorted = false;
	return carried->waiting[carried->next].time <= time ? &carried->waiting[carried->next++] :
							      NULL;
}

void carried_clear(struct carried *carried)
{
	symtab_clear(&carried->functions);
	hash_clear(&carried->timed, NULL);
	free(carried->waiting);
}
