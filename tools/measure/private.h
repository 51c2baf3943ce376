/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that implement the session share. */
#ifndef MEASURE_PRIVATE_H
#define MEASURE_PRIVATE_H

#include "measure/child.h"
#include "measure/session.h"
#include "measure/skid.h"
#include "measure/witness.h"

struct session_private {
	const char *const *names;
	uint8_t *cpu_mask; /* NULL for all */
	bool measure_skid;
	struct skid skid;
	bool configured;
	bool started;
	struct child child;
	struct witness witness;
	struct watcher *watcher; /* from session_run() on */
};

static inline unsigned int session_start_flags(const struct session *session)
{
	return session->target->keep_watchdog ? 0 : PMUSTALL_START_PAUSE_WATCHDOG;
}

/* Puts the module's refusal, or failure @code, into words. Returns -1. */
int session_refused(const struct session *session, int code, struct error *error);

/* Reads cpus[] from the module. Returns 0 or -1. */
int session_read_cpus(struct session *session, struct error *error);

/* Gives the counters back. */
void session_stop(struct session *session);

#endif
