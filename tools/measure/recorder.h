/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a measurement's records into a trace, adding what symbols will need. */
#ifndef MEASURE_RECORDER_H
#define MEASURE_RECORDER_H

#include "measure/session.h"
#include "trace/losses.h"
#include "trace/writer.h"
#include "util/error.h"
#include "util/output.h"

struct record_summary {
	uint64_t samples; /* delivered */
	struct losses losses;
	bool started; /* the command ran, and the trace is at its path */
};

struct recorder;

/*
 * Begins to follow the tasks of a configured @session, and writes those that exist. The
 * trace is best begun before session_start(), as reading /proc takes a while.
 */
struct recorder *recorder_new(struct session *session, struct trace_writer *writer);

/*
 * Runs the started session, and writes the totals. Once the command has begun, it commits
 * @output, which the writer's @fd is of, unless that is NULL. Returns 0 or -1.
 */
int recorder_run(struct recorder *recorder, struct output *output, int fd, struct error *error);

/* Adds the symbols and files that the samples hit. It is slow, so counters have stopped. */
void recorder_write_symbols(struct recorder *recorder);

const struct record_summary *recorder_summary(const struct recorder *recorder);
void recorder_free(struct recorder *recorder);

#endif
