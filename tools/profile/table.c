// SPDX-License-Identifier: GPL-2.0
/* Open addressing with linear probing, at most half full. */
#include <stdlib.h>
#include <string.h>

#include "profile/table.h"
#include "util/alloc.h"

static void grow(struct table *table)
{
	struct table old = *table;

	table->nr_slots = old.nr_slots ? 2 * old.nr_slots : 16;
	table->slots = xcalloc(table->nr_slots, sizeof(*table->slots));
	for (size_t i = 0; i < old.nr_slots; i++)
		if (old.slots[i].value)
			*table_slot(table, old.slots[i].a, old.slots[i].b) = old.slots[i];
	free(old.slots);
}

void *table_set(struct table *table, uint64_t a, uint64_t b, void *value)
{
	struct table_slot *slot;

	if (2 * table->nr >= table->nr_slots)
		grow(table);
	slot = table_slot(table, a, b);
	table->nr += !slot->value;
	*slot = (struct table_slot){ a, b, value };
	return value;
}

void table_remove(struct table *table, uint64_t a, uint64_t b)
{
	size_t mask = table->nr_slots - 1;
	struct table_slot *slot;

	if (!table_get(table, a, b))
		return;
	slot = table_slot(table, a, b);
	slot->value = NULL;
	table->nr--;
	/* The keys behind the hole may have probed past it, so each is placed again. */
	for (size_t at = slot - table->slots + 1; table->slots[at & mask].value; at++) {
		struct table_slot moved = table->slots[at & mask];

		table->slots[at & mask].value = NULL;
		*table_slot(table, moved.a, moved.b) = moved;
	}
}

void table_clear(struct table *table, void (*release)(void *value))
{
	for (size_t i = 0; release && i < table->nr_slots; i++)
		if (table->slots[i].value)
			release(table->slots[i].value);
	free(table->slots);
	*table = (struct table){ 0 };
}

const char *table_intern(struct table *strings, const char *text)
{
	uint64_t hash = 0xcbf29ce484222325ULL;

	for (const char *at = text; *at; at++)
		hash = (hash ^ (unsigned char)*at) * 0x100000001b3ULL;
	for (uint64_t collisions = 0;; collisions++) {
		const char *found = table_get(strings, hash, collisions);

		if (!found)
			return table_set(strings, hash, collisions, xstrdup(text));
		if (!strcmp(found, text))
			return found;
	}
}
