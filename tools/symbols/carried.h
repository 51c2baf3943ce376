/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's and JIT symbols that a trace carries, which may come long before their time. */
#ifndef SYMBOLS_CARRIED_H
#define SYMBOLS_CARRIED_H

#include "symbols/object.h"

struct carried_symbol {
	uint64_t time; /* from which it names its addresses */
	uint64_t sequence;
	uint32_t pid;
	struct function *function;
};

/* A zeroed one is empty. */
struct carried {
	struct hash_table functions, names;
	struct carried_symbol *waiting; /* those from next on */
	size_t next, nr;
	bool unsorted;
};

/* The same function for a name that returns to its addresses. It lasts until carried_clear(). */
struct function *carried_function(struct carried *carried, struct objects *objects,
				  const struct trace_symbol *record);

void carried_defer(struct carried *carried, uint64_t time, uint32_t pid, struct function *function);

/* Takes the oldest deferred symbol that is not later than @time; NULL if there is none. */
const struct carried_symbol *carried_take_due(struct carried *carried, uint64_t time);

void carried_clear(struct carried *carried);

#endif
