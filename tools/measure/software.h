/* SPDX-License-Identifier: GPL-2.0 */
/* Time, context switches and page faults, which the kernel counts for perf with no counter. */
#ifndef MEASURE_SOFTWARE_H
#define MEASURE_SOFTWARE_H

#include "counts/table.h"
#include "measure/session.h"

struct software_counts;

/* Opens the session's software events. What fails is not counted. */
struct software_counts *software_open(const struct session *session);

/* A command's events start by themselves, at its exec. Returns whether there are any. */
bool software_start(struct software_counts *software);

/* Any thread may call it. */
void software_stop(struct software_counts *software);
void software_close(struct software_counts *software);

/* The kernel drops a CPU's events when it goes offline. Call the second when the first has input. */
int software_hotplug_fd(const struct software_counts *software);
void software_follow_hotplug(struct software_counts *software);
void software_rejoin_cpu(struct software_counts *software, unsigned int cpu);

/* Puts what was counted since the last call into @table's total and its CPUs. */
void software_read(struct software_counts *software, struct count_table *table);

#endif
