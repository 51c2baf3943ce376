/* SPDX-License-Identifier: GPL-2.0 */
/* What the loads and stores of a row, an instruction or a cache line have in common. */
#ifndef PROFILE_ACCESSES_H
#define PROFILE_ACCESSES_H

#include "profile/samples.h"

/* Of several things, the one with most weight. */
struct heaviest {
	const void *which;
	double weight;
};

/* A zeroed one is empty. */
struct accesses {
	double loads, stores; /* samples; one that does both is in both */
	double weight;
	struct heaviest data, level; /* a struct function, and a level's name */
	/* In events: those with a known latency and their sum, and the same for the TLB. */
	double timed, cycles;
	double translated, walked;
};

/* Adds @fraction of @sample. @parts serves any number of them; clear it with free(). */
void accesses_add(struct accesses *accesses, struct hash_table *parts, const struct sample *sample,
		  double fraction);

/* These are NAN where the CPU has not told. */
static inline double accesses_latency(const struct accesses *accesses)
{
	return accesses->cycles / accesses->timed;
}

static inline double accesses_tlb_miss_percent(const struct accesses *accesses)
{
	return 100 * accesses->walked / accesses->translated;
}

static inline double accesses_percent(const struct accesses *accesses, struct heaviest part)
{
	return 100 * part.weight / accesses->weight;
}

#endif
