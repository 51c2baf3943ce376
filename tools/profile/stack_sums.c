// SPDX-License-Identifier: GPL-2.0
/*
 * A stack is known by a 64-bit digest, as a path is in tree.c. The sums are too many for the
 * CPU's caches, so they are found through a small table of tags, and added to once fetched.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/stack_sums.h"

#define SET_BITS 13
#define NR_SETS (1U << SET_BITS)
#define NR_WAYS 8
#define NR_SLOTS (NR_SETS * NR_WAYS)
#define NR_PENDING 4
#define FIRST_CREDIT 2 /* or each miss would evict the one before */
#define MAX_CREDIT 100
#define MAX_TARGET_BYTES (24U << 20)

struct tag {
	uint64_t credit : 7; /* so many other stacks are turned away before it must go */
	uint64_t end : SET_BITS - 7;
	uint64_t rest : 64 - SET_BITS; /* of the digest; 0 in a free slot */
};

struct stack_sum {
	struct tally sum; /* of the samples that its targets lack so far */
	uint64_t last_sample;
};

/* Apart from the sum, so that more of those stay in the caches. */
struct kept_route {
	void **targets; /* the route's rows, and then its nodes */
	struct incomplete *incomplete;
	uint16_t nr_rows, nr_nodes;
	bool lacks_kernel;
};

struct pending {
	struct stack_sum *slot; /* or NULL */
	double weight;
	uint64_t number;
};

struct stack_sums {
	struct stack_sum slots[NR_SLOTS];
	struct tag tags[NR_SLOTS];
	struct kept_route routes[NR_SLOTS];
	struct pending pending[NR_PENDING];
	unsigned int nr_added, nr_missed;
	size_t target_bytes;
};

struct stack_sums *stack_sums_new(void)
{
	return xcalloc_table(sizeof(struct stack_sums));
}

void stack_sums_free(struct stack_sums *sums)
{
	for (size_t i = 0; sums && i < NR_SLOTS; i++)
		free(sums->routes[i].targets);
	free(sums);
}

uint64_t stack_sums_key(uint64_t hint, uint64_t digest)
{
	return digest << SET_BITS | hint % NR_SETS;
}

void stack_sums_fetch(const struct stack_sums *sums, uint64_t hint)
{
	__builtin_prefetch(&sums->tags[hint % NR_SETS * NR_WAYS], 1);
}

static uint64_t rest_of(uint64_t digest)
{
	return digest >> SET_BITS ?: 1;
}

static void add_pending(struct pending *pending)
{
	if (!pending->slot)
		return;
	tally_add(&pending->slot->sum, pending->weight, 1);
	pending->slot->last_sample = MAX(pending->slot->last_sample, pending->number);
	pending->slot = NULL;
}

bool stack_sums_add(struct stack_sums *sums, uint64_t digest, double weight, uint64_t number,
		    enum chain_end *end)
{
	size_t first = digest % NR_SETS * NR_WAYS, at = NR_SLOTS;
	struct pending *pending = &sums->pending[sums->nr_added % NR_PENDING];
	struct tag tag;

	/* Leaving early would be a branch that cannot be predicted. */
	for (size_t i = first; i < first + NR_WAYS; i++)
		at = sums->tags[i].rest == rest_of(digest) ? i : at;
	if (at == NR_SLOTS)
		return false;
	__builtin_prefetch(&sums->slots[at], 1);
	add_pending(pending);
	*pending = (struct pending){ &sums->slots[at], weight, number };
	sums->nr_added++;
	/* On a copy, as loading one field just after storing another would stall. */
	tag = sums->tags[at];
	*end = tag.end;
	tag.credit += tag.credit < MAX_CREDIT;
	sums->tags[at] = tag;
	return true;
}

static void add_all_pending(struct stack_sums *sums)
{
	for (size_t i = 0; i < NR_PENDING; i++)
		add_pending(&sums->pending[(sums->nr_added + i) % NR_PENDING]);
}

static void settle(struct stack_sum *slot, const struct kept_route *kept)
{
	struct tally sum = slot->sum;
	struct incomplete incomplete = { sum.weight, kept->lacks_kernel ? sum.weight : 0 };

	if (!sum.samples)
		return;
	slot->sum = (struct tally){ 0 };
	tally_merge(&((struct row *)kept->targets[0])->self, &sum, 1);
	for (size_t i = 0; i < kept->nr_rows; i++) {
		struct row *row = kept->targets[i];

		tally_merge(&row->total, &sum, 1);
		row->last_sample = MAX(row->last_sample, slot->last_sample);
		if (kept->incomplete)
			row->in_incomplete += incomplete_for(row, &incomplete);
	}
	for (size_t i = 0; i < kept->nr_nodes; i++)
		node_add(kept->targets[kept->nr_rows + i], sum.samples, sum.weight);
	if (kept->incomplete) {
		kept->incomplete->all += incomplete.all;
		kept->incomplete->in_kernel += incomplete.in_kernel;
	}
}

void stack_sums_keep(struct stack_sums *sums, uint64_t digest, const struct route *route)
{
	size_t at = digest % NR_SETS * NR_WAYS + sums->nr_missed++ % NR_WAYS;
	struct stack_sum *slot = &sums->slots[at];
	struct kept_route *kept = &sums->routes[at];
	struct tag *tag = &sums->tags[at];
	size_t rows = route->nr_rows * sizeof(void *), nodes = route->nr_nodes * sizeof(void *);

	/* Most stacks that miss never come again, and must not push out those that do. */
	if (tag->credit) {
		tag->credit--;
		return;
	}
	add_all_pending(sums);
	settle(slot, kept);
	sums->target_bytes -= (kept->nr_rows + kept->nr_nodes) * sizeof(void *);
	free(kept->targets);
	slot->last_sample = 0;
	*kept = (struct kept_route){ 0 };
	*tag = (struct tag){ 0 };
	if (MAX(route->nr_rows, route->nr_nodes) > MAX_ROUTE ||
	    sums->target_bytes + rows + nodes > MAX_TARGET_BYTES)
		return;
	*tag = (struct tag){ .credit = FIRST_CREDIT, .end = route->end, .rest = rest_of(digest) };
	*kept = (struct kept_route){
		.targets = allocated(malloc(rows + nodes)),
		.incomplete = route->incomplete,
		.nr_rows = route->nr_rows,
		.nr_nodes = route->nr_nodes,
		.lacks_kernel = route->lacks_kernel,
	};
	memcpy(mempcpy(kept->targets, route->rows, rows), route->nodes, nodes);
	sums->target_bytes += rows + nodes;
}

void stack_sums_settle(struct stack_sums *sums)
{
	if (!sums)
		return;
	add_all_pending(sums);
	for (size_t i = 0; i < NR_SLOTS; i++)
		settle(&sums->slots[i], &sums->routes[i]);
}
