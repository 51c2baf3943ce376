/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts records in time order without copying them. They arrive in chunks, as runs that
 * are each in order already, and a heap merges the runs. Equal times keep their order.
 */
#ifndef TRACE_ORDER_H
#define TRACE_ORDER_H

#include "trace/format.h"

struct chunk {
	struct chunk *next_spare;
	unsigned int references;
	char bytes[TRACE_BLOCK_BYTES] __attribute__((aligned(8)));
};

struct sorted_run;

/* All zero is empty. */
struct order {
	uint64_t horizon; /* the caller's: records up to this time may be taken */
	struct sorted_run *heap;
	size_t nr_runs;
	size_t capacity;
	uint64_t next_sequence;
	size_t nr_chunks; /* in use */
	struct chunk *spare;
};

/* The caller fills a chunk, adds its runs and puts it back. */
struct chunk *order_get_chunk(struct order *order);
void order_add_run(struct order *order, struct chunk *chunk, size_t start, size_t end);
void order_put_chunk(struct order *order, struct chunk *chunk);

/*
 * The oldest record, if it is not beyond the horizon or too much is held back; else
 * NULL. It stays valid until order_get_chunk().
 */
const struct pmustall_record *order_take(struct order *order);

/* The oldest record, which stays; or NULL. */
const struct pmustall_record *order_peek(const struct order *order);

/* Frees everything and leaves @order empty. */
void order_clear(struct order *order);

#endif
