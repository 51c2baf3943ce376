/* SPDX-License-Identifier: GPL-2.0 */
/* Time, context switches and page faults, which the kernel counts for perf with no counter. */
#ifndef COUNTS_SOFTWARE_H
#define COUNTS_SOFTWARE_H

#include "counts/live.h"

struct software_counts;

/* Begins to count those of @request's events that are software. What fails is not counted. */
struct software_counts *software_open(const struct session *session,
				      const struct live_request *request);
void software_stop(struct software_counts *software);
void software_close(struct software_counts *software);

/* Puts what was counted since the last call into @table's total and its CPUs. */
void software_read(struct software_counts *software, struct count_table *table);

#endif
