// SPDX-License-Identifier: GPL-2.0
/* The set of code that samples hit. */
#include <libpmustall.h>
#include <stdlib.h>

#include "record/hits.h"
#include "util/alloc.h"

#define GRANULE_SHIFT 8

/* Frame pointers that are none yield random addresses; beyond this many, all counts as hit. */
#define MAX_GRANULES (1U << 21)

static void insert(struct hits *hits, uint64_t granule)
{
	size_t at = (granule * 0x9e3779b97f4a7c15ULL) >> 32;

	for (;; at++) {
		uint64_t *slot = &hits->granules[at & (hits->capacity - 1)];

		if (*slot == granule)
			return;
		if (!*slot) {
			*slot = granule;
			hits->nr++;
			return;
		}
	}
}

static void grow(struct hits *hits)
{
	struct hits old = *hits;

	hits->capacity = old.capacity ? 2 * old.capacity : 1024;
	hits->granules = xcalloc(hits->capacity, sizeof(*hits->granules));
	hits->nr = 0;
	for (size_t i = 0; i < old.capacity; i++)
		if (old.granules[i])
			insert(hits, old.granules[i]);
	free(old.granules);
}

static void add(struct hits *hits, uint64_t address)
{
	if (hits->nr == MAX_GRANULES)
		return;
	if (2 * hits->nr >= hits->capacity)
		grow(hits);
	insert(hits, address >> GRANULE_SHIFT);
}

static void add_sections(struct hits *hits, const struct pmustall_sample *sample)
{
	const struct pmustall_section *section;

	section = pmustall_find_section(sample, PMUSTALL_SECTION_CALLCHAIN);
	for (size_t i = 0; section && i < section->nr; i++)
		add(hits, ((const uint64_t *)(section + 1))[i]);

	section = pmustall_find_section(sample, PMUSTALL_SECTION_BRANCHES);
	for (size_t i = 0; section && i < section->nr; i++) {
		const struct pmustall_branch *branches = (const void *)(section + 1);

		add(hits, branches[i].from);
		add(hits, branches[i].to);
	}

	section = pmustall_find_section(sample, PMUSTALL_SECTION_IBS_OP);
	if (section)
		add(hits, ((const struct pmustall_ibs_op *)(section + 1))->ip);
}

void hits_add_sample(struct hits *hits, const struct pmustall_sample *sample)
{
	add(hits, sample->ip);
	if (sample->mode == PMUSTALL_MODE_KERNEL && !(sample->flags & PMUSTALL_SAMPLE_IP_WITHHELD))
		hits->in_kernel = true;
	if (sample->header.size > sizeof(*sample))
		add_sections(hits, sample);
}

static int compare_granules(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

void hits_sort(struct hits *hits)
{
	size_t nr = 0;

	for (size_t i = 0; i < hits->capacity; i++)
		if (hits->granules[i])
			hits->granules[nr++] = hits->granules[i];
	if (nr)
		qsort(hits->granules, nr, sizeof(*hits->granules), compare_granules);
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
	free(hits->granules);
}
