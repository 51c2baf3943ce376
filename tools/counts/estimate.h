/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What multiplexed events did while they were off the counters, estimated from their turns.
 * Memory does not grow with the run. docs/counting.md gives the method and its assumptions.
 */
#ifndef COUNTS_ESTIMATE_H
#define COUNTS_ESTIMATE_H

#include <pmustall.h>

#include "counts/table.h"

struct estimator;

/* Counts that are added up, as those of repeated runs, need estimators with different @seeds. */
struct estimator *estimator_new(unsigned int nr_cpus, unsigned int nr_events, uint32_t seed);
void estimator_free(struct estimator *estimator);

/*
 * For turns so long that a program's start or its exit fits between two of an event's, and
 * leaves no trace in them: what is estimated before the first and after the last may all be wrong.
 */
void estimator_doubt_ends(struct estimator *estimator);

/*
 * Takes any record of @cpu, in order. Slices and losses matter. Where several measurements are
 * estimated together, each has CPU numbers of its own.
 */
void estimator_take(struct estimator *estimator, unsigned int cpu,
		    const struct pmustall_record *record);

/* Begins the next interval. */
void estimator_restart(struct estimator *estimator);

/*
 * The count of @event over the CPUs marked in @cpus, given the module's @total for those
 * CPUs in this interval, whose running time is not 0.
 */
struct count estimator_count(const struct estimator *estimator, const bool *cpus,
			     unsigned int event, const struct pmustall_count *total);

/* Gives @part its slices, where all of @cpus share one plan. @totals has each event's. */
void estimator_add_slices(const struct estimator *estimator, const bool *cpus,
			  const struct pmustall_count *totals, struct count_part *part);

#endif
