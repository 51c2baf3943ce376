// SPDX-License-Identifier: GPL-2.0
/* A sorted array of maps that never overlap. */
#include <stdlib.h>
#include <string.h>

#include "profile/maps.h"
#include "util/alloc.h"

static size_t first_ending_after(const struct maps *maps, uint64_t address)
{
	size_t low = 0, high = maps->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (maps->sorted[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct map *maps_find(const struct maps *maps, uint64_t address)
{
	size_t at = first_ending_after(maps, address);

	return at < maps->nr && maps->sorted[at].start <= address ? &maps->sorted[at] : NULL;
}

void maps_insert(struct maps *maps, const struct map *map)
{
	size_t first = first_ending_after(maps, map->start);
	size_t rest = first_ending_after(maps, map->end);
	struct map pieces[3];
	size_t nr = 0;

	if (map->start >= map->end)
		return;
	if (first < maps->nr && maps->sorted[first].start < map->start) {
		pieces[nr] = maps->sorted[first];
		pieces[nr++].end = map->start;
	}
	pieces[nr++] = *map;
	if (rest < maps->nr && maps->sorted[rest].start < map->end) {
		pieces[nr] = maps->sorted[rest++];
		pieces[nr].offset += map->end - pieces[nr].start;
		pieces[nr++].start = map->end;
	}
	maps->sorted = xreallocarray(maps->sorted, maps->nr + nr, sizeof(*map));
	memmove(maps->sorted + first + nr, maps->sorted + rest, (maps->nr - rest) * sizeof(*map));
	memcpy(maps->sorted + first, pieces, nr * sizeof(*map));
	maps->nr = first + nr + maps->nr - rest;
}

struct maps maps_copy(const struct maps *maps)
{
	struct maps copy = { xcalloc(maps->nr, sizeof(*maps->sorted)), maps->nr };

	if (maps->nr)
		memcpy(copy.sorted, maps->sorted, maps->nr * sizeof(*maps->sorted));
	return copy;
}

void maps_clear(struct maps *maps)
{
	free(maps->sorted);
	*maps = (struct maps){ 0 };
}
