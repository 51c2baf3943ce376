/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table from two words to a pointer, and a set of strings. Zeroed ones are empty. */
#ifndef UTIL_HASH_H
#define UTIL_HASH_H

#include <stddef.h>
#include <stdint.h>

#include "util/alloc.h"

struct hash_slot {
	uint64_t a, b;
	void *value; /* NULL in a free slot */
};

struct hash_table {
	struct hash_slot *slots;
	size_t nr_slots; /* a power of two */
	size_t nr;
};

static inline size_t hash_words(uint64_t a, uint64_t b)
{
	uint64_t mixed = a * 0x9e3779b97f4a7c15ULL + b;

	return ((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93ULL) >> 32;
}

/* A 64-bit digest of any number of words, of which every bit depends on all of theirs. */
static inline uint64_t digest_add(uint64_t digest, uint64_t word)
{
	digest = (digest ^ word) * 0x9e3779b97f4a7c15ULL + 1;
	return digest ^ digest >> 32;
}

/* The slot that holds the key (@a, @b), or the free one where it would go. */
static inline struct hash_slot *hash_slot(const struct hash_table *table, uint64_t a, uint64_t b)
{
	for (size_t at = hash_words(a, b);; at++) {
		struct hash_slot *slot = &table->slots[at & (table->nr_slots - 1)];

		if (!slot->value || (slot->a == a && slot->b == b))
			return slot;
	}
}

/* A key's value, or NULL. It is inline because every frame of every sample comes here. */
static inline void *hash_get(const struct hash_table *table, uint64_t a, uint64_t b)
{
	return table->nr_slots ? hash_slot(table, a, b)->value : NULL;
}

/* Starts to bring a key's slot into the CPU's cache, with the next ones that a probe may reach. */
static __always_inline void hash_fetch(const struct hash_table *table, uint64_t a, uint64_t b)
{
	for (size_t i = 0, at = hash_words(a, b); table->nr_slots && i <= 4; i += 2)
		__builtin_prefetch(&table->slots[(at + i) & (table->nr_slots - 1)]);
}

/* Sets or replaces a key's value, and returns @value. */
void *hash_set(struct hash_table *table, uint64_t a, uint64_t b, void *value);
void hash_remove(struct hash_table *table, uint64_t a, uint64_t b);

/* A key's value, which is first set to @size zeroed bytes if it has none. Clear with free(). */
static inline void *hash_get_or_add(struct hash_table *table, uint64_t a, uint64_t b, size_t size)
{
	return hash_get(table, a, b) ?: hash_set(table, a, b, xcalloc(1, size));
}

/* Each value in no order, and then NULL: `for (size_t at = 0; (value = hash_next(t, &at));)`. */
void *hash_next(const struct hash_table *table, size_t *at);

/* Calls @release, unless it is NULL, on each value, and empties the table. */
void hash_clear(struct hash_table *table, void (*release)(void *value));

/* Drops all keys and keeps their room, for a table that will fill again. */
void hash_empty(struct hash_table *table);

uint64_t hash_text(const char *text);

/* The one copy of @text in @strings, so that equal texts have equal pointers. Clear with free(). */
const char *hash_intern(struct hash_table *strings, const char *text);

#endif
