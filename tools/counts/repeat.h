/* SPDX-License-Identifier: GPL-2.0 */
/* The mean of repeated runs, and how well it is known. */
#ifndef COUNTS_REPEAT_H
#define COUNTS_REPEAT_H

#include "counts/table.h"

/* From best to worst. */
enum run_outcome {
	RUN_SUCCEEDED,
	RUN_FAILED, /* the command ran to its end, and its status was not 0 */
	RUN_INVALID, /* a count was */
	RUN_CUT_SHORT, /* by a signal */
};

/* Starts zeroed. */
struct repeats {
	struct count_table *mean; /* of the runs that count so far; NULL before the first */
	struct count_table *squares; /* each value is a sum of squared deviations from the mean */
	enum run_outcome outcome; /* of those runs */
	unsigned int runs[RUN_CUT_SHORT + 1]; /* with each outcome */
};

/*
 * Only the runs with the best outcome make the mean, and never those that were cut short. Every
 * @run has the same events. An event that one run lacks has no mean.
 */
void repeats_add(struct repeats *repeats, const struct count_table *run, enum run_outcome outcome);

/* Tells the mean, which must exist, how many runs were left out and why. */
void repeats_warn(const struct repeats *repeats);

void repeats_free(struct repeats *repeats);

#endif
