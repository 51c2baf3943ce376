/* SPDX-License-Identifier: GPL-2.0 */
/* Roughly where samples hit, so that a trace carries only the symbols and files it needs. */
#ifndef SYMBOLS_HITS_H
#define SYMBOLS_HITS_H

#include <pmustall.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/hash.h"

/* All zero is empty. Address spaces are not told apart: a symbol too many does no harm. */
struct hits {
	struct hash_table seen;
	uint64_t *granules;
	size_t nr;
	bool in_kernel;
};

/* Adds every code address in @sample. */
void hits_add_sample(struct hits *hits, const struct pmustall_sample *sample);

/* Adds what is in @more, and empties that. */
void hits_absorb(struct hits *hits, struct hits *more);

/* Allows hits_within(), until more is added. */
void hits_sort(struct hits *hits);
bool hits_within(const struct hits *hits, uint64_t start, uint64_t length);

void hits_free(struct hits *hits);

#endif
