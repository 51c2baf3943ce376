/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which tasks belong in a trace, and writes their names and maps to it. */
#ifndef RECORD_TASKS_H
#define RECORD_TASKS_H

#include "record/jit.h"
#include "record/objects.h"

struct tasks {
	struct trace_writer *writer;
	struct objects *objects;
	struct jit jit;
	unsigned char *followed; /* a bit for each pid; NULL for all */
};

/* Follows the process of the task @pid and its future children or, for 0, everything. */
void tasks_init(struct tasks *tasks, pid_t pid, struct trace_writer *writer);
void tasks_free(struct tasks *tasks);

/* These must come in time order. @mapping's path may end in " (deleted)". */
void tasks_map(struct tasks *tasks, struct mapping *mapping);
void tasks_comm(struct tasks *tasks, const struct trace_comm *comm, const char *name);
void tasks_fork_or_exit(struct tasks *tasks, const struct trace_task *task);

/*
 * Writes what /proc has on the followed processes, as of @time. With @adopt, also on
 * their children, whose FORK may have been missed.
 */
void tasks_scan(struct tasks *tasks, uint64_t time, bool adopt);

#endif
