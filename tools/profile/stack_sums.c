// SPDX-License-Identifier: GPL-2.0
/* A stack is known by a 64-bit digest, as a path is in tree.c, and has one slot where it can be. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/stack_sums.h"

#define NR_SLOTS (1U << 16)
#define MAX_CREDIT 100
#define MAX_TARGET_BYTES (24U << 20)

struct stack_sum {
	uint64_t digest;
	struct tally sum; /* of the samples that its targets lack so far */
	uint64_t last_sample;
	void **targets; /* the route's rows, and then its nodes; NULL in a free slot */
	struct incomplete *incomplete;
	uint16_t nr_rows, nr_nodes;
	uint8_t end;
	bool lacks_kernel;
	uint8_t credit; /* so many other stacks are turned away before it must go */
};

struct stack_sums {
	struct stack_sum slots[NR_SLOTS];
	size_t target_bytes;
} __attribute__((aligned(64)));

struct stack_sums *stack_sums_new(void)
{
	size_t size = sizeof(struct stack_sums);

	return memset(allocated(aligned_alloc(_Alignof(struct stack_sums), size)), 0, size);
}

void stack_sums_free(struct stack_sums *sums)
{
	for (size_t i = 0; sums && i < NR_SLOTS; i++)
		free(sums->slots[i].targets);
	free(sums);
}

bool stack_sums_add(struct stack_sums *sums, uint64_t digest, double weight, uint64_t number,
		    enum chain_end *end)
{
	struct stack_sum *slot = &sums->slots[digest % NR_SLOTS];

	if (slot->digest != digest || !slot->targets)
		return false;
	tally_add(&slot->sum, weight, 1);
	slot->last_sample = number;
	slot->credit += slot->credit < MAX_CREDIT;
	*end = slot->end;
	return true;
}

static void settle(struct stack_sum *slot)
{
	struct tally sum = slot->sum;
	struct incomplete incomplete = { sum.weight, slot->lacks_kernel ? sum.weight : 0 };

	if (!sum.samples)
		return;
	slot->sum = (struct tally){ 0 };
	tally_merge(&((struct row *)slot->targets[0])->self, &sum, 1);
	for (size_t i = 0; i < slot->nr_rows; i++) {
		struct row *row = slot->targets[i];

		tally_merge(&row->total, &sum, 1);
		row->last_sample = MAX(row->last_sample, slot->last_sample);
		if (slot->incomplete)
			row->in_incomplete += incomplete_for(row, &incomplete);
	}
	for (size_t i = 0; i < slot->nr_nodes; i++) {
		struct node *node = slot->targets[slot->nr_rows + i];

		node->own_samples += sum.samples;
		node->own_weight += sum.weight;
	}
	if (slot->incomplete) {
		slot->incomplete->all += incomplete.all;
		slot->incomplete->in_kernel += incomplete.in_kernel;
	}
}

void stack_sums_keep(struct stack_sums *sums, uint64_t digest, const struct route *route)
{
	struct stack_sum *slot = &sums->slots[digest % NR_SLOTS];
	size_t rows = route->nr_rows * sizeof(void *), nodes = route->nr_nodes * sizeof(void *);

	/* Most stacks that miss never come again, and must not push out those that do. */
	if (slot->credit) {
		slot->credit--;
		return;
	}
	settle(slot);
	sums->target_bytes -= (slot->nr_rows + slot->nr_nodes) * sizeof(void *);
	free(slot->targets);
	*slot = (struct stack_sum){ 0 };
	if (MAX(route->nr_rows, route->nr_nodes) > MAX_ROUTE ||
	    sums->target_bytes + rows + nodes > MAX_TARGET_BYTES)
		return;
	*slot = (struct stack_sum){
		.digest = digest,
		.targets = allocated(malloc(rows + nodes)),
		.incomplete = route->incomplete,
		.nr_rows = route->nr_rows,
		.nr_nodes = route->nr_nodes,
		.end = route->end,
		.lacks_kernel = route->lacks_kernel,
	};
	memcpy(mempcpy(slot->targets, route->rows, rows), route->nodes, nodes);
	sums->target_bytes += rows + nodes;
}

void stack_sums_settle(struct stack_sums *sums)
{
	for (size_t i = 0; sums && i < NR_SLOTS; i++)
		settle(&sums->slots[i]);
}
