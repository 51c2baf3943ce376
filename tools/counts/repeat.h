/* SPDX-License-Identifier: GPL-2.0 */
/* The mean of repeated runs, and how well it is known. */
#ifndef COUNTS_REPEAT_H
#define COUNTS_REPEAT_H

#include "counts/table.h"

/* Starts zeroed. */
struct repeats {
	struct count_table *mean; /* of the runs so far; NULL before the first */
	struct count_table *squares; /* each value is a sum of squared deviations from the mean */
};

/* Every @run has the same events. An event that one run lacks has no mean. */
void repeats_add(struct repeats *repeats, const struct count_table *run);
void repeats_free(struct repeats *repeats);

#endif
