/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a measurement's records into a trace, adding what symbols will need. */
#ifndef MEASURE_RECORDER_H
#define MEASURE_RECORDER_H

#include "measure/session.h"
#include "measure/sideband.h"
#include "record/chains.h"
#include "record/follower.h"
#include "trace/losses.h"
#include "util/output.h"

/* Starts zeroed but for the first five. */
struct recorder {
	struct session *session;
	struct output *output; /* it is committed once the command has begun; or NULL */
	int fd; /* of the output, which the writer takes over */
	struct trace_writer *writer;
	bool viewed; /* as it runs, on this machine: names and idle time come at once, and no file is kept */

	uint64_t samples; /* delivered */
	struct losses losses;
	bool starved; /* an event never had a counter */
	bool started; /* the command ran, and the trace is at its path */

	struct sideband *sideband; /* NULL if perf events are refused */
	struct follower follower;
	struct chains *chains; /* NULL unless samples bring stacks */
	uint64_t last_pass, last_round;
	uint64_t followed_until; /* the follower knows all up to this time */
	bool must_scan;
};

/* trace_writer_new() for a configured @session on this machine. @argv lacks the program. */
struct trace_writer *record_begin_trace(int fd, const char *name, const struct session *session,
					char *const *argv);

/*
 * Begins to follow the tasks of the configured session, and writes those that exist. That is
 * best done before session_start(), as reading /proc takes a while.
 */
void recorder_follow(struct recorder *recorder);

/* Runs the started session, and writes the totals. Returns 0 or -1. */
int recorder_run(struct recorder *recorder, struct error *error);

/* Adds the files that the samples hit, or their functions. It is slow, so counters have stopped. */
void recorder_write_symbols(struct recorder *recorder);

void recorder_free(struct recorder *recorder);

#endif
