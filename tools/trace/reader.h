/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads a trace, or a saved stream of the device, in time order and bounded memory.
 *
 * Every record has been checked: its size, its sections, its texts, a CPU below
 * nr_cpus, an event below nr_events, and ranges that do not wrap. Types, modes and
 * contexts from a later version are passed on, so check before indexing by them.
 */
#ifndef TRACE_READER_H
#define TRACE_READER_H

#include "trace/info.h"
#include "util/error.h"

#define TRACE_DEFAULT_PATH "pmustall.data"

enum trace_open_flag {
	/*
	 * Give the SYMBOL records and the kernel's MAP records first, though they are
	 * written last, and allow trace_open_copy(). For that a trace in a pipe is saved
	 * to a temporary file. Anything else is read as it arrives.
	 */
	TRACE_SYMBOLS_FIRST = 1 << 0,
	/* trace_next() gives TRACE_NOT_YET where it would wait for a pipe's writer. */
	TRACE_NO_WAIT = 1 << 1,
};

struct trace_reader;

/* "-" is standard input. The second takes over @fd, and calls it @name. NULL on failure. */
struct trace_reader *trace_open(const char *path, unsigned int flags, struct error *error);
struct trace_reader *trace_open_fd(int fd, const char *name, unsigned int flags,
				   struct error *error);
void trace_close(struct trace_reader *reader);

const struct trace_info *trace_info(const struct trace_reader *reader);

/* Returns 1 with a record that is valid until the next call, 0 at the end, or -1. */
int trace_next(struct trace_reader *reader, const struct pmustall_record **record,
	       struct error *error);

/* The record that is likely to come next, or NULL. It is valid as long as the last one. */
const struct pmustall_record *trace_peek(const struct trace_reader *reader);

/* After this result, every record up to the time of trace_horizon() has been given. */
#define TRACE_NOT_YET 2
uint64_t trace_horizon(const struct trace_reader *reader);

/* Starts again, for a second pass, unless trace_is_pipe(). */
void trace_rewind(struct trace_reader *reader);

/* After the end: what to tell the user if the recording was cut short, else NULL. Takes NULL. */
const char *trace_warning(const struct trace_reader *reader);

/* Whether records arrive as they are written, so that output should not be held back. */
bool trace_is_pipe(const struct trace_reader *reader);

/* The share of the input that has been read, from 0 to 1; 0 for a pipe. */
double trace_progress(const struct trace_reader *reader);

/*
 * The trace's copy of a trace_map's @object, as a descriptor for the caller to close,
 * or -1 if there is none. A trace has copies of the vDSO and of the files that samples
 * hit in another mount namespace, or that were gone when the recording ended.
 */
int trace_open_copy(struct trace_reader *reader, uint32_t object);

#endif
