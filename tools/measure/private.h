/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that implement the session share. */
#ifndef MEASURE_PRIVATE_H
#define MEASURE_PRIVATE_H

#include "measure/child.h"
#include "measure/session.h"
#include "measure/skid.h"
#include "measure/witness.h"

struct session_private {
	struct skid skid;
	struct rlimit file_limit; /* as it was; all zeroes until it is raised */
	uint64_t target_gone; /* the time of the last such notice, or 0 */
	struct child child;
	struct witness witness;
	struct watcher *watcher; /* from session_run() on */
};

/*
 * Takes the refusal of @measurement, and adds to its @error what that is about. Returns -1; or 0 if
 * it was of one thread among several that has just gone, whose measurement is then closed.
 */
int session_refused(struct session *session, struct measurement *measurement, struct error *error);

#define for_each_measurement(measurement, session)                      \
	for (struct measurement *measurement = (session)->measurements; \
	     measurement < (session)->measurements + (session)->nr_measurements; measurement++)

/* Gives the counters back. */
void session_stop(struct session *session);

/* Opens them anew, for as much of the set as is not refused. */
int session_open_measurements(struct session *session, struct error *error);

#endif
