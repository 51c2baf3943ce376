/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the module's totals into counts, each with the status that it has earned. */
#ifndef MEASURE_HARDWARE_H
#define MEASURE_HARDWARE_H

#include "counts/estimate.h"
#include "measure/session.h"

/* The module's events are a part of the table's. */
struct hardware_counts {
	const struct session *session;
	const struct measurement *measurement;
	struct estimator *estimator;
	bool unfollowed; /* a task has left the measurement at a set-user-ID exec */
	struct pmustall_count *reported; /* totals at the last read, CPU after CPU */
	uint32_t invalidations[PMUSTALL_EVENT_LIMIT]; /* of all CPUs, at the last read */
};

/* Sets up the rest, once the session is filled in and has started. */
void hardware_init(struct hardware_counts *hardware, const struct measurement *measurement);
void hardware_free(struct hardware_counts *hardware);

/* Puts what was counted since the last call into @table and its parts. Returns 0 or -1. */
int hardware_read(struct hardware_counts *hardware, struct count_table *table, struct error *error);

/* Leaves what has been counted so far out of the next table. Returns 0 or -1. */
int hardware_skip(struct hardware_counts *hardware, struct error *error);

#endif
