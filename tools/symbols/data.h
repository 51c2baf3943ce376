/* SPDX-License-Identifier: GPL-2.0 */
/* From a data address to a variable or a mapping. Here the object of a map is a struct backing. */
#ifndef SYMBOLS_DATA_H
#define SYMBOLS_DATA_H

#include "symbols/maps.h"

/* What is mapped. */
struct backing {
	const char
		*path; /* equal paths have equal pointers; one that is no file's is in brackets */
	uint64_t shared; /* as in struct trace_data_map */
	void *code; /* in a map of an ELF file's code, that file in the caller's terms; else NULL */
};

/* A zeroed one is empty. */
struct backings {
	struct hash_table paths, all, names;
};

struct backing *backing_get(struct backings *backings, const char *path, uint64_t shared,
			    void *code);
void backings_clear(struct backings *backings);

/*
 * Two maps of one page of a file can hold different segments, and the bss is in no file at all.
 * So a variable is found by its distance from the file's code. Returns the map of that code for
 * the addresses of @map, or NULL.
 */
const struct map *maps_code_of(const struct maps *maps, const struct map *map);

/* Where @address would be in the file, if all of the file were mapped as its @code is. */
static inline uint64_t offset_beside_code(const struct map *code, uint64_t address)
{
	return address - code->start + code->offset;
}

struct datum {
	struct place place; /* its function is a variable, or has end 0 and names the mapping */
	/* Equal in all processes for one byte of memory. space is 0 where that is unknown. */
	uint64_t space, offset;
};

/* What stands for all the data of the mapping or place called @name. */
struct function *data_named(struct backings *backings, struct objects *objects, const char *name);

/* For an address of the address space @space, whose code is of struct objects. */
struct datum data_locate(struct backings *backings, struct objects *objects,
			 const struct maps *maps, uint64_t space, uint64_t address);

#endif
