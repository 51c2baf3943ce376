// SPDX-License-Identifier: GPL-2.0
/* A sorted array of functions, indexed when it is first searched. */
#include <stdlib.h>
#include <string.h>

#include "symbols/symtab.h"
#include "util/alloc.h"

/* Assembly can nest one symbol in another; this many are looked past. */
#define MAX_NESTED 4

struct function *function_new(struct object *object, const char *name)
{
	size_t size = strlen(name) + 1;
	struct function *function = xcalloc(1, sizeof(*function) + size);

	function->object = object;
	memcpy(function->linkage_name, name, size);
	return function;
}

void function_free(void *memory)
{
	struct function *function = memory;

	if (function)
		free(function->name);
	free(function);
}

struct function *symtab_add(struct symtab *symtab, struct object *object, const char *name,
			    uint64_t start, uint64_t end)
{
	struct function *function = function_new(object, name);

	function->start = start;
	function->end = end;
	function->rank = RANK_GLOBAL;
	symtab->functions = array_grow(symtab->functions, symtab->nr, sizeof(struct function *));
	symtab->functions[symtab->nr++] = function;
	free(symtab->starts);
	symtab->starts = NULL;
	return function;
}

/* Aliases sort with the best name last, by perf's rules so that both tools agree. */
static int compare_functions(const void *left, const void *right)
{
	const struct function *a = *(struct function *const *)left;
	const struct function *b = *(struct function *const *)right;
	int order;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	order = b->size_unknown - a->size_unknown;
	if (!order)
		order = a->rank - b->rank;
	if (!order)
		order = (int)strspn(b->linkage_name, "_") - (int)strspn(a->linkage_name, "_");
	if (!order)
		order = (int)strlen(a->linkage_name) - (int)strlen(b->linkage_name);
	return order ?: strcmp(b->linkage_name, a->linkage_name);
}

/* Moves the best name of each address to the front. The others stay, as rows may refer to them. */
static void build_index(struct symtab *symtab)
{
	struct function **functions = symtab->functions;
	size_t nr = 0;

	qsort(functions, symtab->nr, sizeof(struct function *), compare_functions);
	symtab->starts = xcalloc(symtab->nr, sizeof(*symtab->starts));
	for (size_t i = 0; i < symtab->nr; i++) {
		struct function *function = functions[i];
		uint64_t next = i + 1 < symtab->nr ? functions[i + 1]->start : UINT64_MAX;

		if (next == function->start)
			continue;
		if (function->size_unknown && next < function->end)
			function->end = next;
		functions[i] = functions[nr];
		functions[nr] = function;
		symtab->starts[nr++] = function->start;
	}
	symtab->nr_indexed = nr;
}

size_t symtab_sort(struct symtab *symtab)
{
	if (symtab->nr && !symtab->starts)
		build_index(symtab);
	return symtab->nr_indexed;
}

/* How many functions start at @address or before it. */
static size_t rank_of(struct symtab *symtab, uint64_t address)
{
	size_t low = 0, high = symtab_sort(symtab);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symtab->starts[middle] <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct function *symtab_find(struct symtab *symtab, uint64_t address)
{
	size_t rank = rank_of(symtab, address);

	for (size_t back = 1; back <= rank && back <= MAX_NESTED; back++)
		if (address < symtab->functions[rank - back]->end)
			return symtab->functions[rank - back];
	return NULL;
}

struct function *symtab_neighbour(struct symtab *symtab, const struct function *function,
				  int distance)
{
	size_t index = rank_of(symtab, function->start) - 1 + distance;

	return index < symtab->nr_indexed ? symtab->functions[index] : NULL;
}

void symtab_clear(struct symtab *symtab)
{
	for (size_t i = 0; i < symtab->nr; i++)
		function_free(symtab->functions[i]);
	free(symtab->functions);
	free(symtab->starts);
	*symtab = (struct symtab){ 0 };
}
