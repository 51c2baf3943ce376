/* SPDX-License-Identifier: GPL-2.0 */
/* One address space's executable maps. A zeroed one is empty. */
#ifndef SYMBOLS_MAPS_H
#define SYMBOLS_MAPS_H

#include "symbols/object.h"

struct map {
	uint64_t start, end;
	uint64_t offset; /* of start in the file */
	void *object; /* what is mapped, in the caller's terms */
};

struct map_node;

struct maps {
	struct map_node *root;
};

/* Adds @map in place of whatever it overlaps. */
void maps_insert(struct maps *maps, const struct map *map);
const struct map *maps_find(const struct maps *maps, uint64_t address);

/* The map at @address, or else the first above it; or NULL. */
const struct map *maps_next(const struct maps *maps, uint64_t address);

/* The last map that starts below @address, or NULL. */
const struct map *maps_previous(const struct maps *maps, uint64_t address);

/* The two share their memory, and a change to one copies only a few nodes. */
struct maps maps_copy(const struct maps *maps);
void maps_clear(struct maps *maps);

#endif
