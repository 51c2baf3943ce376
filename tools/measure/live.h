/* SPDX-License-Identifier: GPL-2.0 */
/* Counts events on a target, and gives tables of them. */
#ifndef MEASURE_LIVE_H
#define MEASURE_LIVE_H

#include "counts/table.h"
#include "measure/session.h"

struct live_request {
	struct event_set *set;
	bool by_cpu; /* split a task's software counts by CPU too, at a descriptor for each */
	unsigned int interval_ms; /* 0 for one table of the whole run */
	count_table_fn consume; /* a non-zero result ends the run, which is no failure */
	void *data;
};

/* Configures, starts and runs @session, which is fresh from session_open(). Returns 0 or -1. */
int counts_measure(struct session *session, const struct live_request *request,
		   struct error *error);

#endif
