// SPDX-License-Identifier: GPL-2.0
/* Source lines and inlined calls from DWARF. */
#include <dwarf.h>
#include <stdlib.h>

#include "symbols/image.h"
#include "util/alloc.h"

struct unit_range {
	uint64_t start, end;
	Dwarf_Addr address; /* DWARF's own, of start */
	Dwarf_Die unit;
};

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static int compare_address(const void *key, const void *element)
{
	const struct unit_range *range = element;
	uint64_t address = *(const uint64_t *)key;

	return address < range->start ? -1 : address >= range->end;
}

/* dwfl_module_getsrc() relies on .debug_aranges, which Clang does not write. */
static void read_ranges(struct image *image)
{
	Dwarf_Addr bias, base, start, end;
	Dwarf_Die *unit = NULL;

	image->ranges_read = true;
	image->dwarf_unreadable = !dwfl_module_nextcu(image->module, NULL, &bias) &&
				  image->has_dwarf;
	while ((unit = dwfl_module_nextcu(image->module, unit, &bias))) {
		for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
			/* The linker leaves the code that it discarded at address 0. */
			if (!start || start >= end)
				continue;
			image->ranges =
				array_grow(image->ranges, image->nr_ranges, sizeof(*image->ranges));
			image->ranges[image->nr_ranges++] = (struct unit_range){
				.start = start + bias - image->bias,
				.end = end + bias - image->bias,
				.address = start,
				.unit = *unit,
			};
		}
	}
	if (image->ranges)
		qsort(image->ranges, image->nr_ranges, sizeof(*image->ranges), compare_ranges);
}

/* A relative path starts where the compiler ran, not where we do. */
static const char *full_path(struct image *image, Dwarf_Die *unit, const char *path)
{
	Dwarf_Attribute attribute;
	const char *directory;

	if (!path || *path == '/')
		return path;
	directory = dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
	if (!directory || *directory != '/')
		return path;
	return hash_get(&image->full_paths, (uintptr_t)path, 0) ?:
		       hash_set(&image->full_paths, (uintptr_t)path, 0,
				xasprintf("%s/%s", directory, path));
}

/* The range that holds *@address, which becomes DWARF's own; or NULL. */
static struct unit_range *find_range(struct image *image, uint64_t *address)
{
	struct unit_range *range;

	if (!image->ranges_read)
		read_ranges(image);
	if (!image->ranges)
		return NULL;
	range = bsearch(address, image->ranges, image->nr_ranges, sizeof(*range), compare_address);
	if (range)
		*address += range->address - range->start;
	return range;
}

const char *image_source_line(struct image *image, uint64_t address, int *line)
{
	struct unit_range *range = find_range(image, &address);
	Dwarf_Line *row = range ? dwarf_getsrc_die(&range->unit, address) : NULL;

	if (!row || dwarf_lineno(row, line))
		return NULL;
	return full_path(image, &range->unit, dwarf_linesrc(row, NULL, NULL));
}

struct inlined_call *image_inlined_call(struct image *image, uint64_t address)
{
	struct unit_range *range = find_range(image, &address);
	uintptr_t unit = range ? (uintptr_t)range->unit.addr : 0;

	if (!range)
		return NULL;
	return inlines_find(hash_get(&image->inlines, unit, 0) ?:
				    hash_set(&image->inlines, unit, 0, inlines_read(&range->unit)),
			    address);
}

const char *image_call_site(struct image *image, struct inlined_call *call, uint64_t address,
			    int *line)
{
	return full_path(image, &find_range(image, &address)->unit, inlined_call_site(call, line));
}
