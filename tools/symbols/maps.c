// SPDX-License-Identifier: GPL-2.0
/*
 * Maps that never overlap, in a treap whose nodes forked processes share. A function that
 * takes or returns a node passes one reference with it.
 */
#include <stdlib.h>

#include "symbols/maps.h"
#include "util/alloc.h"

struct map_node {
	struct map map;
	struct map_node *below, *above;
	uint32_t references;
	uint32_t priority; /* random, and highest at the root, which keeps the tree shallow */
};

static struct map_node *hold(struct map_node *node)
{
	if (node)
		node->references++;
	return node;
}

static void drop(struct map_node *node)
{
	if (!node || --node->references)
		return;
	drop(node->below);
	drop(node->above);
	free(node);
}

/* NULL for an empty map. */
static struct map_node *new_node(struct map map)
{
	struct map_node *node;

	if (map.start >= map.end)
		return NULL;
	node = xcalloc(1, sizeof(*node));
	*node = (struct map_node){ map, .references = 1, .priority = random() };
	return node;
}

/* Returns a node that may be changed. */
static struct map_node *unshare_node(struct map_node *node)
{
	struct map_node *copy;

	if (node->references == 1)
		return node;
	node->references--;
	copy = xcalloc(1, sizeof(*copy));
	*copy = (struct map_node){ node->map, hold(node->below), hold(node->above), 1,
				   node->priority };
	return copy;
}

/* Into the maps that start below @address, and the others. */
static void split(struct map_node *node, uint64_t address, struct map_node **below,
		  struct map_node **above)
{
	while (node) {
		node = unshare_node(node);
		if (node->map.start < address) {
			*below = node;
			below = &node->above;
			node = node->above;
		} else {
			*above = node;
			above = &node->below;
			node = node->below;
		}
	}
	*below = NULL;
	*above = NULL;
}

static struct map_node *join(struct map_node *below, struct map_node *above)
{
	if (!below || !above)
		return below ?: above;
	if (below->priority > above->priority) {
		below = unshare_node(below);
		below->above = join(below->above, above);
		return below;
	}
	above = unshare_node(above);
	above->below = join(below, above->below);
	return above;
}

const struct map *maps_find(const struct maps *maps, uint64_t address)
{
	const struct map_node *node = maps->root;

	while (node && (address < node->map.start || address >= node->map.end))
		node = address < node->map.start ? node->below : node->above;
	return node ? &node->map : NULL;
}

const struct map *maps_next(const struct maps *maps, uint64_t address)
{
	const struct map *next = NULL;

	for (const struct map_node *node = maps->root; node;) {
		if (address < node->map.end)
			next = &node->map;
		node = address < node->map.end ? node->below : node->above;
	}
	return next;
}

const struct map *maps_previous(const struct maps *maps, uint64_t address)
{
	const struct map *previous = NULL;

	for (const struct map_node *node = maps->root; node;) {
		if (node->map.start < address)
			previous = &node->map;
		node = node->map.start < address ? node->above : node->below;
	}
	return previous;
}

void maps_insert(struct maps *maps, const struct map *map)
{
	const struct map *first = maps_find(maps, map->start),
			 *last = maps_find(maps, map->end - 1);
	/* What remains of the maps at its two ends. */
	struct map head = first ? *first : *map, tail = last ? *last : *map;
	struct map_node *below, *replaced, *above;

	if (map->start >= map->end)
		return;
	head.end = map->start;
	tail.offset += map->end - tail.start;
	tail.start = map->end;
	split(maps->root, head.start, &below, &above);
	split(above, map->end, &replaced, &above);
	drop(replaced);
	below = join(join(below, new_node(head)), new_node(*map));
	maps->root = join(below, join(new_node(tail), above));
}

struct maps maps_copy(const struct maps *maps)
{
	return (struct maps){ hold(maps->root) };
}

void maps_clear(struct maps *maps)
{
	drop(maps->root);
	maps->root = NULL;
}
