/* SPDX-License-Identifier: GPL-2.0 */
/* The sums that READ returns. */
#ifndef PMUSTALL_COUNTS_H
#define PMUSTALL_COUNTS_H

#include <linux/spinlock.h>
#include <pmustall.h>

struct pmustall_cpu_context;
struct pmustall_measurement;

/* Each array has a count for each event. All but @stale is under the measurement's lock. */
struct pmustall_sums {
	struct pmustall_count *totals; /* the result */
	struct pmustall_count *scratch;
	/* The sum of all CPUs but the one that the last reader ran on, unless it is stale. */
	struct pmustall_count *others;
	struct pmustall_cpu_context *reader;
	int reader_cpu; /* -1 unless reader was live */
	bool stale;
	raw_spinlock_t adding; /* the CPUs that are asked add to the totals one at a time */
};

int pmustall_sums_init(struct pmustall_sums *sums, unsigned int nr_events);
void pmustall_sums_free(struct pmustall_sums *sums);

/* Call after a change to what READ adds up. Pairs with the barrier in sum_afresh(). */
static inline void pmustall_sums_outdate(struct pmustall_sums *sums)
{
	/* The change comes first, so that a reader who lowers the flag sees it. */
	smp_store_release(&sums->stale, true);
}

/* Fills m->sums.totals for one CPU or for PMUSTALL_ALL_CPUS. Needs m->lock. */
int pmustall_gather(struct pmustall_measurement *m, int cpu);

#endif
