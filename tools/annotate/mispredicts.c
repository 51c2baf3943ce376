// SPDX-License-Identifier: GPL-2.0
/* Counts how often each branch was taken, and how often that was a surprise. */
#include <stdlib.h>
#include <string.h>

#include "annotate/mispredicts.h"
#include "trace/sections.h"
#include "util/alloc.h"

static void add_branch(struct mispredicts *all, struct place place, bool missed)
{
	struct branch_site *site = hash_get(&all->sites, (uintptr_t)place.function, place.address);

	if (!site) {
		site = xcalloc(1, sizeof(*site));
		site->place = place;
		hash_set(&all->sites, (uintptr_t)place.function, place.address, site);
	}
	site->taken++;
	site->mispredicted += missed;
	all->taken++;
	all->mispredicted += missed;
}

void mispredicts_add(struct mispredicts *all, struct samples *samples, const struct sample *sample)
{
	struct branch_records records = sample_branches(sample->raw);

	for (size_t i = 0; i < records.nr; i++) {
		const struct pmustall_branch *branch = &records.branches[i];
		bool missed = branch->flags & PMUSTALL_BRANCH_MISPREDICTED;

		if (branch->from && (missed || branch->flags & PMUSTALL_BRANCH_PREDICTED))
			add_branch(all, samples_locate(samples, sample, branch->from), missed);
	}
}

static int most_missed_first(const void *one, const void *other)
{
	const struct branch_site *a = *(struct branch_site *const *)one;
	const struct branch_site *b = *(struct branch_site *const *)other;

	if (a->mispredicted != b->mispredicted)
		return a->mispredicted > b->mispredicted ? -1 : 1;
	if (a->place.address != b->place.address)
		return a->place.address < b->place.address ? -1 : 1;
	return strcmp(a->place.function->object->path, b->place.function->object->path);
}

void mispredicts_finish(struct mispredicts *all)
{
	all->ranked = xcalloc(all->sites.nr + 1, sizeof(struct branch_site *));
	for (size_t i = 0; i < all->sites.nr_slots; i++) {
		struct branch_site *site = all->sites.slots[i].value;

		if (site && site->mispredicted)
			all->ranked[all->nr_ranked++] = site;
	}
	qsort(all->ranked, all->nr_ranked, sizeof(struct branch_site *), most_missed_first);
}

void mispredicts_clear(struct mispredicts *all)
{
	hash_clear(&all->sites, free);
	free(all->ranked);
}
