// SPDX-License-Identifier: GPL-2.0
/* The set of code that samples hit. */
#include <stdlib.h>

#include "symbols/hits.h"
#include "trace/sections.h"
#include "util/alloc.h"

#define GRANULE_SHIFT 8

/* Frame pointers that are none yield random addresses; beyond this many, all counts as hit. */
#define MAX_GRANULES (1U << 20)

static void add(struct hits *hits, uint64_t address)
{
	uint64_t granule = address >> GRANULE_SHIFT;

	if (!granule || hits->nr == MAX_GRANULES || hash_get(&hits->seen, granule, 0))
		return;
	hash_set(&hits->seen, granule, 0, hits);
	hits->granules = array_grow(hits->granules, hits->nr, sizeof(granule));
	hits->granules[hits->nr++] = granule;
}

static void add_sections(struct hits *hits, const struct pmustall_sample *sample)
{
	struct branch_records records = sample_branches(sample);
	struct callchain chain = sample_callchain(sample);

	for (size_t i = 0; i < chain.nr; i++)
		add(hits, chain.returns[i]);
	for (size_t i = 0; i < records.nr; i++) {
		add(hits, records.branches[i].from);
		add(hits, records.branches[i].to);
	}
	add(hits, sample_exact_ip(sample));
}

void hits_add_sample(struct hits *hits, const struct pmustall_sample *sample)
{
	add(hits, sample->ip);
	if (sample->mode == PMUSTALL_MODE_KERNEL && !(sample->flags & PMUSTALL_SAMPLE_IP_WITHHELD))
		hits->in_kernel = true;
	if (sample->header.size > sizeof(*sample))
		add_sections(hits, sample);
}

void hits_absorb(struct hits *hits, struct hits *more)
{
	for (size_t i = 0; i < more->nr; i++)
		add(hits, more->granules[i] << GRANULE_SHIFT);
	hits->in_kernel |= more->in_kernel;
	hits_free(more);
	*more = (struct hits){ 0 };
}

static int compare_granules(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return COMPARE(*a, *b);
}

void hits_sort(struct hits *hits)
{
	if (hits->nr)
		qsort(hits->granules, hits->nr, sizeof(*hits->granules), compare_granules);
}

bool hits_within(const struct hits *hits, uint64_t start, uint64_t length)
{
	size_t low = 0, high = hits->nr;

	if (hits->nr == MAX_GRANULES)
		return true;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (hits->granules[middle] < start >> GRANULE_SHIFT)
			low = middle + 1;
		else
			high = middle;
	}
	/* The end counts too: a call that never returns leaves that as its return address. */
	return low < hits->nr && hits->granules[low] <= (start + length) >> GRANULE_SHIFT;
}

void hits_free(struct hits *hits)
{
	hash_clear(&hits->seen, NULL);
	free(hits->granules);
}
