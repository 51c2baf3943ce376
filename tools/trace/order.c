// SPDX-License-Identifier: GPL-2.0
/* Merges the CPUs' runs of records. */
#include <stdlib.h>

#include "trace/order.h"
#include "util/alloc.h"

/* Beyond either, the oldest record is passed on although an older one might still come. */
#define MAX_CHUNKS ((64U << 20) / TRACE_BLOCK_BYTES)
#define MAX_RUNS (1U << 17)

struct sorted_run {
	uint64_t time; /* of the record at @at */
	uint64_t sequence;
	struct chunk *chunk;
	uint32_t at;
	uint32_t end;
};

static const struct pmustall_record *first_record(const struct sorted_run *run)
{
	return (const void *)(run->chunk->bytes + run->at);
}

static bool is_before(const struct sorted_run *a, const struct sorted_run *b)
{
	return a->time < b->time || (a->time == b->time && a->sequence < b->sequence);
}

struct chunk *order_get_chunk(struct order *order)
{
	struct chunk *chunk = order->spare;

	if (chunk)
		order->spare = chunk->next_spare;
	else
		chunk = allocated(malloc(sizeof(*chunk)));
	chunk->references = 1;
	order->nr_chunks++;
	return chunk;
}

void order_put_chunk(struct order *order, struct chunk *chunk)
{
	if (--chunk->references)
		return;
	chunk->next_spare = order->spare;
	order->spare = chunk;
	order->nr_chunks--;
}

void order_add_run(struct order *order, struct chunk *chunk, size_t start, size_t end)
{
	struct sorted_run run = { .chunk = chunk, .at = start, .end = end };
	size_t hole;

	if (start == end)
		return;
	if (order->nr_runs == order->capacity) {
		order->capacity = 2 * order->capacity + 16;
		order->heap = xreallocarray(order->heap, order->capacity, sizeof(run));
	}
	run.time = first_record(&run)->time;
	run.sequence = order->next_sequence++;
	chunk->references++;

	for (hole = order->nr_runs++; hole; hole = (hole - 1) / 2) {
		if (!is_before(&run, &order->heap[(hole - 1) / 2]))
			break;
		order->heap[hole] = order->heap[(hole - 1) / 2];
	}
	order->heap[hole] = run;
}

static void replace_root(struct order *order, struct sorted_run run)
{
	struct sorted_run *heap = order->heap;
	size_t hole = 0;

	for (size_t child = 1; child < order->nr_runs; child = 2 * hole + 1) {
		if (child + 1 < order->nr_runs && is_before(&heap[child + 1], &heap[child]))
			child++;
		if (!is_before(&heap[child], &run))
			break;
		heap[hole] = heap[child];
		hole = child;
	}
	heap[hole] = run;
}

const struct pmustall_record *order_take(struct order *order)
{
	const struct pmustall_record *record;
	struct sorted_run run;

	if (!order->nr_runs)
		return NULL;
	run = order->heap[0];
	if (run.time > order->horizon && order->nr_chunks < MAX_CHUNKS && order->nr_runs < MAX_RUNS)
		return NULL;

	record = first_record(&run);
	run.at += record->size;
	if (run.at < run.end) {
		run.time = first_record(&run)->time;
	} else {
		order_put_chunk(order, run.chunk);
		run = order->heap[--order->nr_runs];
	}
	replace_root(order, run);
	return record;
}

const struct pmustall_record *order_peek(const struct order *order)
{
	return order->nr_runs ? first_record(order->heap) : NULL;
}

void order_clear(struct order *order)
{
	for (size_t i = 0; i < order->nr_runs; i++)
		order_put_chunk(order, order->heap[i].chunk);
	while (order->spare) {
		struct chunk *chunk = order->spare;

		order->spare = chunk->next_spare;
		free(chunk);
	}
	free(order->heap);
	*order = (struct order){ 0 };
}
