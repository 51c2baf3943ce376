/* SPDX-License-Identifier: GPL-2.0 */
/* Counts events on a target, and gives tables of them. */
#ifndef MEASURE_LIVE_H
#define MEASURE_LIVE_H

#include "counts/table.h"
#include "events/events.h"
#include "measure/session.h"

/* What the kernel counts in software, as perf names it. These need no counter. */
enum software_count {
	SOFTWARE_NONE,
	SOFTWARE_TASK_CLOCK,
	SOFTWARE_CPU_CLOCK,
	SOFTWARE_CONTEXT_SWITCHES,
	SOFTWARE_CPU_MIGRATIONS,
	SOFTWARE_PAGE_FAULTS,
	SOFTWARE_MINOR_FAULTS,
	SOFTWARE_MAJOR_FAULTS,
};

struct live_event {
	const char *name;
	struct pmustall_event event; /* of a software event, only the flags matter */
	enum software_count software;
	bool optional; /* if the machine refuses it, it is unsupported, and the rest is counted */
	bool unsupported; /* known beforehand */
	bool loose; /* its group is only a wish, and is broken up if it does not fit */
};

/* @event as something to count. It keeps pointing at the name. */
struct live_event live_event_from(const struct event *event);

struct live_request {
	const struct live_event *events; /* the tables have these, in this order */
	unsigned int nr_events;
	const struct cpu_model *model; /* names the core types; may be NULL */
	bool by_cpu; /* split a task's software counts by CPU too, at a descriptor for each */
	unsigned int interval_ms; /* 0 for one table of the whole run */
	count_table_fn consume; /* a non-zero result ends the run, which is no failure */
	/* Optional: called before the counters are claimed, so it may block. Returns 0 or -1. */
	int (*ready)(void *data, struct error *error);
	void *data;
};

/* Configures, starts and runs @session, which is fresh from session_open(). Returns 0 or -1. */
int counts_measure(struct session *session, const struct live_request *request,
		   struct error *error);

#endif
