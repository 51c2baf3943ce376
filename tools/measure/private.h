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
	struct child child;
	struct witness witness;
	struct watcher *watcher; /* from session_run() on */
};

/* Takes the refusal of @measurement, and adds to its @error what that is about. Returns -1. */
int session_refused(struct session *session, const struct measurement *measurement,
		    struct error *error);

#define for_each_measurement(measurement, session)                      \
	for (struct measurement *measurement = (session)->measurements; \
	     measurement < (session)->measurements + (session)->nr_measurements; measurement++)

/* Gives the counters back. */
void session_stop(struct session *session);

/* Opens them anew, for as much of the set as is not refused. */
int session_open_measurements(struct session *session, struct error *error);

#endif
