/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the measurements' totals into counts, each with the status that it has earned. */
#ifndef MEASURE_HARDWARE_H
#define MEASURE_HARDWARE_H

#include "counts/estimate.h"
#include "measure/session.h"

/* A context is one measurement on one CPU. They are numbered measurement after measurement. */
struct hardware_counts {
	const struct session *session;
	struct estimator *estimator;
	bool unfollowed; /* a task has left the measurement at a set-user-ID exec */
	bool lumps_cpus;
	const char *no_interval; /* why multiplexed counts get none, or NULL */
	size_t nr_events, nr_cpus, nr_contexts;
	struct pmustall_count *reported,
		*deltas; /* each context's total at the last read, and since */
	/* Each measurement's total on all CPUs, at this read and at the last: */
	struct pmustall_count *wholes, *earlier_wholes;
	bool *present; /* the contexts that have run, or were there to run from the start */
	bool *chosen; /* those of the part being filled */
};

/* Once @session has started. */
void hardware_init(struct hardware_counts *hardware, const struct session *session);
void hardware_free(struct hardware_counts *hardware);

/* Takes any record of the session's measurement @from. */
void hardware_take(struct hardware_counts *hardware, unsigned int from,
		   const struct pmustall_record *record);

/*
 * Puts what was counted since the last call into @table, whose threads are the session's. With
 * no @table, that is left out of the next one. Returns 0 or -1.
 */
int hardware_read(struct hardware_counts *hardware, struct count_table *table, struct error *error);

#endif
