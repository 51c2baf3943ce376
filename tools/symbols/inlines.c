// SPDX-License-Identifier: GPL-2.0
/* A unit is walked once, into sorted ranges. dwarf_getscopes() would walk it for each address. */
#include <dwarf.h>
#include <stdlib.h>

#include "symbols/inlines.h"
#include "util/alloc.h"

/* Bounds the recursion, whatever the file holds. */
#define MAX_NESTING 512

struct call_range {
	Dwarf_Addr start, end;
	struct inlined_call *call;
	const struct call_range *around; /* the nearest earlier one that reaches past start */
	unsigned int nesting;
};

struct inlines {
	struct call_range *ranges;
	size_t nr_ranges;
	struct inlined_call **calls;
	size_t nr_calls;
};

static struct inlined_call *add_call(struct inlines *inlines, Dwarf_Die *entry,
				     struct inlined_call *outer, unsigned int nesting)
{
	struct inlined_call *call = xcalloc(1, sizeof(*call));
	Dwarf_Addr base, start, end;

	*call = (struct inlined_call){ *entry, outer };
	inlines->calls =
		array_grow(inlines->calls, inlines->nr_calls, sizeof(struct inlined_call *));
	inlines->calls[inlines->nr_calls++] = call;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
		if (start >= end)
			continue;
		inlines->ranges =
			array_grow(inlines->ranges, inlines->nr_ranges, sizeof(*inlines->ranges));
		inlines->ranges[inlines->nr_ranges++] =
			(struct call_range){ start, end, call, .nesting = nesting };
	}
	return call;
}

/* The linker leaves such a function at address 0, from where its calls can reach into real code. */
static bool is_discarded(Dwarf_Die *function)
{
	Dwarf_Addr start;

	return !dwarf_lowpc(function, &start) && !start;
}

/* A function can be defined within a namespace, a class or another function. */
static void walk(struct inlines *inlines, Dwarf_Die *parent, struct inlined_call *outer,
		 unsigned int nesting)
{
	Dwarf_Die entry;

	if (nesting == MAX_NESTING || dwarf_child(parent, &entry))
		return;
	do {
		int tag = dwarf_tag(&entry);

		if (tag == DW_TAG_inlined_subroutine)
			walk(inlines, &entry, add_call(inlines, &entry, outer, nesting),
			     nesting + 1);
		else if (tag != DW_TAG_subprogram)
			walk(inlines, &entry, outer, nesting + 1);
		else if (!is_discarded(&entry))
			walk(inlines, &entry, NULL, nesting + 1);
	} while (!dwarf_siblingof(&entry, &entry));
}

static int compare_ranges(const void *left, const void *right)
{
	const struct call_range *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->nesting, b->nesting);
}

static const struct call_range *reaching(const struct call_range *range, Dwarf_Addr address)
{
	while (range && range->end <= address)
		range = range->around;
	return range;
}

struct inlines *inlines_read(Dwarf_Die *unit)
{
	struct inlines *inlines = xcalloc(1, sizeof(*inlines));
	struct call_range *ranges;
	Dwarf_Die split;
	uint8_t type;

	/* With -gsplit-dwarf the entries are in a .dwo file. */
	if (!dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton && split.cu)
		unit = &split;
	walk(inlines, unit, NULL, 0);
	ranges = inlines->ranges;
	if (!ranges)
		return inlines;
	qsort(ranges, inlines->nr_ranges, sizeof(*ranges), compare_ranges);
	for (size_t i = 1; i < inlines->nr_ranges; i++)
		ranges[i].around = reaching(&ranges[i - 1], ranges[i].start);
	return inlines;
}

void inlines_free(struct inlines *inlines)
{
	for (size_t i = 0; i < inlines->nr_calls; i++)
		free(inlines->calls[i]);
	free(inlines->calls);
	free(inlines->ranges);
	free(inlines);
}

struct inlined_call *inlines_find(const struct inlines *inlines, Dwarf_Addr address)
{
	size_t low = 0, high = inlines->nr_ranges;
	const struct call_range *range;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (inlines->ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	range = low ? reaching(&inlines->ranges[low - 1], address) : NULL;
	return range ? range->call : NULL;
}

const char *inlined_callee(struct inlined_call *call)
{
	static const unsigned int names[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name };
	Dwarf_Attribute attribute;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *name =
			dwarf_formstring(dwarf_attr_integrate(&call->entry, names[i], &attribute));

		/* In C it is an assembler name, such as glibc's __GI_memchr. */
		if (name && name[0] == '_' && (name[1] == 'Z' || name[1] == 'R'))
			return name;
	}
	return dwarf_diename(&call->entry);
}

const char *inlined_call_site(struct inlined_call *call, int *line)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, number;
	Dwarf_Files *files;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr(&call->entry, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(&call->entry, DW_AT_call_line, &attribute), &number) ||
	    dwarf_getsrcfiles(dwarf_diecu(&call->entry, &unit, NULL, NULL), &files, NULL))
		return NULL;
	*line = (int)number;
	return dwarf_filesrc(files, file, NULL, NULL);
}
