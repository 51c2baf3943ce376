// SPDX-License-Identifier: GPL-2.0
/* Makes the functions of SYMBOL records, and holds them back until their time. */
#include <stdlib.h>

#include "symbols/carried.h"

struct function *carried_function(struct carried *carried, struct objects *objects,
				  const struct trace_symbol *record)
{
	enum object_kind kind = record->pid == TRACE_KERNEL_PID ? OBJECT_KERNEL : OBJECT_ANONYMOUS;
	const char *name = trace_text(record, record->name);
	const char *path = trace_text(record, record->object);
	char *text = xasprintf("%llx %s %s", record->length, path, name);
	uintptr_t identity = (uintptr_t)hash_intern(&carried->names, text);
	struct function *function = hash_get(&carried->functions, identity, record->start);

	free(text);
	if (function)
		return function;
	function = function_new(objects_get_named(objects, kind, path), name);
	function->start = record->start;
	function->end = record->start + record->length;
	function->rank = RANK_GLOBAL;
	return hash_set(&carried->functions, identity, record->start, function);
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
	hash_clear(&carried->functions, function_free);
	hash_clear(&carried->names, free);
	free(carried->waiting);
}
