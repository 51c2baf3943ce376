// SPDX-License-Identifier: GPL-2.0
/* Counts how often each branch was taken, and how often that was a surprise. */
#include <stdlib.h>
#include <string.h>

#include "annotate/mispredicts.h"
#include "trace/sections.h"
#include "util/alloc.h"

static void add_branch(struct mispredicts *all, struct place place, bool missed)
{
	struct branch_site *site = hash_get_or_add(&all->sites, (uintptr_t)place.function,
						   place.address, sizeof(*site));

	site->place = place;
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
	int order = COMPARE(b->mispredicted, a->mispredicted);

	order = order ?: COMPARE(a->place.address, b->place.address);
	return order ?: strcmp(a->place.function->object->path, b->place.function->object->path);
}

void mispredicts_finish(struct mispredicts *all)
{
	struct branch_site *site;

	all->ranked = xcalloc(all->sites.nr + 1, sizeof(struct branch_site *));
	for (size_t at = 0; (site = hash_next(&all->sites, &at));)
		if (site->mispredicted)
			all->ranked[all->nr_ranked++] = site;
	qsort(all->ranked, all->nr_ranked, sizeof(struct branch_site *), most_missed_first);
}

void mispredicts_clear(struct mispredicts *all)
{
	hash_clear(&all->sites, free);
	free(all->ranked);
}
