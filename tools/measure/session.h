/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One run, from the first look at the machine to the command's exit status:
 *
 *	session_open()		the machine is known from here on
 *	session_configure()	the command is forked, and held before its exec
 *	session_start()		the counters are ours and running; the command is still held
 *	session_run()		lets it go, and returns when the measurement has stopped
 *	session_close()		at any point; waits for a command that still runs
 *
 * Functions that return int give 0, or -1 with @error set.
 */
#ifndef MEASURE_SESSION_H
#define MEASURE_SESSION_H

#include "measure/child.h"
#include "measure/skid.h"
#include "measure/witness.h"

/* A hook ends the run by returning -1, having set @error. */
struct session_hooks {
	void *data;
	/* Optional: at the moment that the measured time begins; and once the command, if any, has begun. */
	int (*starting)(void *data, struct error *error);
	int (*started)(void *data, struct error *error);
	/* @from is an index into the session's measurements. */
	int (*record)(void *data, unsigned int from, const struct pmustall_record *record,
		      struct error *error);
	/* Optional: may take samples ahead of record(), many in one call. */
	pmustall_skim_fn skim;
	/* After each pass over all rings, whatever woke us, and after the last one. */
	int (*drained)(void *data, struct error *error);
	/* Every interval_ms, after a pass. Not for the remainder at the end. */
	int (*interval)(void *data, struct error *error);
	unsigned int interval_ms;
	/* Optional: as the measurement ends. It runs in another thread, and must not block. */
	void (*stopping)(void *data);
	/* Input on this also starts a pass; read it in drained(). It may be -1. */
	int fd;
};

struct session {
	const struct target_options *options;
	const struct measurement_ops *ops; /* the way; it may change until the start */
	struct machine machine;
	struct target target; /* it may be narrowed before session_configure() */
	bool *measured; /* for each CPU: online at the start, and in -C's list if there is one */
	bool by_cpu; /* may be set before session_configure(): a task's counts on each CPU */

	/* From session_configure() on: */
	struct event_set *set;
	struct threads
		threads; /* with per_thread, each of which has a measurement; else there is one */
	struct measurement *measurements; /* not open if it has no events, or its thread has gone */
	unsigned int nr_measurements;
	struct pmustall_refusal refusal; /* why it, or session_start(), has failed */

	/* From session_start() and session_run() on: */
	struct skid skid; /* if it was asked for */
	uint64_t start_time; /* CLOCK_MONOTONIC */
	uint64_t end_time; /* 0 until it has stopped */
	bool end_unknown; /* the target ended at some time before end_time */
	uint64_t user_time, system_time; /* of a command that is the target, else 0 */
	int exit_status; /* the command's, 128+N for a signal, 126 or 127 if it could not run */
	bool interrupted; /* by Ctrl-C, SIGTERM or SIGHUP */

	/* For measure/ alone: */
	bool way_is_settled;
	const char *why_perf; /* NULL unless perf events stand in for the module */
	struct rlimit file_limit; /* as it was; all zeroes until it is raised */
	uint64_t target_gone; /* the time of the last such notice, or 0 */
	struct child child;
	struct witness witness;
	struct watcher *watcher; /* from session_run() on */
};

/* Returns NULL on failure. @options must outlive the session. */
struct session *session_open(const struct target_options *options, struct error *error);

/*
 * @set must outlive the session. Here and at the start it is adapted to the counters that there
 * are, so its events are final only then. With no requests it only runs the target.
 */
int session_configure(struct session *session, struct event_set *set, struct error *error);

/*
 * Waits for its turn with --wait, and pauses the NMI watchdog if that is in the way. Where the
 * module must leave the counters to others, it goes on through perf events.
 */
int session_start(struct session *session, struct error *error);

/* For whoever must know the way well before the start: rehearses that, if the way is in doubt. */
int session_settle_way(struct session *session, struct error *error);

/*
 * Measures until the command exits or, without one, until the target has gone or Ctrl-C. Then it
 * stops, gives the counters back and passes on the last records; counts can still be read. From
 * here to session_close(), signals go on to the command and do not kill the reader.
 */
int session_run(struct session *session, const struct session_hooks *hooks, struct error *error);

/*
 * Undoes everything, and takes NULL. Returns the status to exit with: the command's if it
 * was not 0, else @status.
 */
int session_close(struct session *session, int status);

/* The kernel's CLOCK_MONOTONIC, which records have, in nanoseconds. */
uint64_t session_now(void);

/* The rest is for measure/ alone. */

/*
 * Takes the refusal of @measurement, and adds to its @error what that is about. Returns -1; or 0 if
 * it was of one thread among several that has just gone, whose measurement is then closed.
 */
int session_refused(struct session *session, struct measurement *measurement, struct error *error);

/* NOLINTBEGIN(bugprone-macro-parentheses): @measurement is declared here */
#define for_each_measurement(measurement, session)                      \
	for (struct measurement *measurement = (session)->measurements; \
	     measurement < (session)->measurements + (session)->nr_measurements; measurement++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* One pass over the records that wait now. */
int session_drain(struct session *session, const struct session_hooks *hooks, struct error *error);

/* Gives the counters back. */
void session_stop(struct session *session);

/* Opens them anew, for as much of the set as is not refused. */
int session_open_measurements(struct session *session, struct error *error);
void session_close_measurements(struct session *session);

/* via.c: the first choice, which describes the machine. */
int session_choose_way(struct session *session, struct error *error);

/* Changes to perf events, with no measurement open, if they may help with the session's refusal. */
bool session_fall_back(struct session *session);
void session_announce_way(const struct session *session);

#endif
