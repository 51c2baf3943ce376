// SPDX-License-Identifier: GPL-2.0
/* Open addressing with linear probing. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/hash.h"

#define MANY_SLOTS (1U << 18)

/* Half full is fastest. In a large table memory counts for more. */
static bool is_full(const struct hash_table *table)
{
	return table->nr >= table->nr_slots / 4 * (table->nr_slots < MANY_SLOTS ? 2 : 3);
}

static void grow(struct hash_table *table)
{
	struct hash_table old = *table;

	table->nr_slots = old.nr_slots ? 2 * old.nr_slots : 16;
	table->slots = xcalloc_table(table->nr_slots * sizeof(*table->slots));
	for (size_t i = 0; i < old.nr_slots; i++)
		if (old.slots[i].value)
			*hash_slot(table, old.slots[i].a, old.slots[i].b) = old.slots[i];
	free(old.slots);
}

void *hash_set(struct hash_table *table, uint64_t a, uint64_t b, void *value)
{
	struct hash_slot *slot;

	if (is_full(table))
		grow(table);
	slot = hash_slot(table, a, b);
	table->nr += !slot->value;
	*slot = (struct hash_slot){ a, b, value };
	return value;
}

void hash_remove(struct hash_table *table, uint64_t a, uint64_t b)
{
	size_t mask = table->nr_slots - 1;
	struct hash_slot *slot;

	if (!hash_get(table, a, b))
		return;
	slot = hash_slot(table, a, b);
	slot->value = NULL;
	table->nr--;
	/* The keys behind the hole may have probed past it, so each is placed again. */
	for (size_t at = slot - table->slots + 1; table->slots[at & mask].value; at++) {
		struct hash_slot moved = table->slots[at & mask];

		table->slots[at & mask].value = NULL;
		*hash_slot(table, moved.a, moved.b) = moved;
	}
}

void *hash_next(const struct hash_table *table, size_t *at)
{
	void *value = NULL;

	while (!value && *at < table->nr_slots)
		value = table->slots[(*at)++].value;
	return value;
}

void hash_clear(struct hash_table *table, void (*release)(void *value))
{
	void *value;

	for (size_t at = 0; release && (value = hash_next(table, &at));)
		release(value);
	free(table->slots);
	*table = (struct hash_table){ 0 };
}

void hash_empty(struct hash_table *table)
{
	if (table->nr)
		memset(table->slots, 0, table->nr_slots * sizeof(*table->slots));
	table->nr = 0;
}

uint64_t hash_text(const char *text)
{
	uint64_t hash = 0xcbf29ce484222325ULL;

	for (const char *at = text; *at; at++)
		hash = (hash ^ (unsigned char)*at) * 0x100000001b3ULL;
	return hash;
}

const char *hash_intern(struct hash_table *strings, const char *text)
{
	uint64_t hash = hash_text(text);

	for (uint64_t collisions = 0;; collisions++) {
		const char *found = hash_get(strings, hash, collisions);

		if (!found)
			return hash_set(strings, hash, collisions, xstrdup(text));
		if (!strcmp(found, text))
			return found;
	}
}
