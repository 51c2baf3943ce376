/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols that a JIT compiler lists for perf, in /tmp/perf-PID.map. */
#ifndef SYMBOLS_JIT_H
#define SYMBOLS_JIT_H

#include <sys/types.h>

#include "symbols/hits.h"
#include "trace/writer.h"
#include "util/notes.h"

struct jit_process;

/* Starts zeroed. */
struct jit {
	struct jit_process *processes;
	size_t nr;
	uid_t usual_uid; /* the caller's guess for a process that has gone before it is seen */
};

/* Notes, while it lives, the user, inner pid and /tmp of a process that makes its own code. */
void jit_add_process(struct jit *jit, pid_t pid);

/* Reads the maps of contained processes that have exited, and lets go of their /tmp. */
void jit_release_exited(struct jit *jit, struct notes *notes);

void jit_write_symbols(const struct jit *jit, const struct hits *hits, struct trace_writer *writer,
		       struct notes *notes);
void jit_free(struct jit *jit);

#endif
