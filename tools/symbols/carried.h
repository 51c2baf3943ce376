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
	struct symtab functions; /* owns them, and is never searched */
	struct hash_table timed; /* most have no time, and the caller's map finds those */
	struct carried_symbol *waiting; /* those from next on */
	size_t next, nr;
	bool unsorted;
};

/*
 * The same function for a name that returns to its addresses. It lasts until carried_clear().
 * @timeless is the one without a time that is there already, or NULL.
 */
struct function *carried_function(struct carried *carried, struct objects *objects,
				  const struct trace_symbol *record, struct function *timeless);

void carried_defer(struct carried *carried, uint64_t time, uint32_t pid, struct function *function);

/* Takes the oldest deferred symbol that is not later than @time; NULL if there is none. */
const struct carried_symbol *carried_take_due(struct carried *carried, uint64_t time);

void carried_clear(struct carried *carried);

#endif
