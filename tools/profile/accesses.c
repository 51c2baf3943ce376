// SPDX-License-Identifier: GPL-2.0
/* Means go by the events that samples stand for, and the heaviest part by their weight. */
#include "profile/accesses.h"

static void add_part(struct heaviest *heaviest, struct hash_table *parts, const void *which,
		     double weight)
{
	double *sum = hash_get_or_add(parts, (uintptr_t)heaviest, (uintptr_t)which, sizeof(*sum));

	*sum += weight;
	if (*sum > heaviest->weight)
		*heaviest = (struct heaviest){ which, *sum };
}

void accesses_add(struct accesses *accesses, struct hash_table *parts, const struct sample *sample,
		  double fraction)
{
	const struct pmustall_memory *access = sample->access;
	double events = sample_events(sample->raw) * fraction, weight = sample->weight * fraction;

	accesses->loads += access->access == PMUSTALL_ACCESS_LOAD ? fraction : 0;
	accesses->stores += access_writes(access) ? fraction : 0;
	accesses->weight += weight;
	add_part(&accesses->data, parts, sample->data.place.function, weight);
	add_part(&accesses->level, parts, access_level_name(access), weight);
	accesses->timed += access->latency ? events : 0;
	accesses->cycles += access->latency * events;
	accesses->translated += access->tlb != PMUSTALL_TLB_UNKNOWN ? events : 0;
	accesses->walked += access->tlb == PMUSTALL_TLB_MISS ? events : 0;
}
