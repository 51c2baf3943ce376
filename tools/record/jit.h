/* SPDX-License-Identifier: GPL-2.0 */
/* The processes that make their own code, and the maps in which they list it for perf. */
#ifndef RECORD_JIT_H
#define RECORD_JIT_H

#include <sys/types.h>

#include "trace/writer.h"
#include "util/hash.h"
#include "util/notes.h"

struct jit_process;

/* Starts zeroed but for the first four. */
struct jit {
	struct trace_writer *writer;
	uint64_t start; /* of the recording */
	uid_t usual_uid; /* the caller's guess for a process that has gone before it is seen */
	int epoll; /* is given input when a map grows; or -1 */

	int inotify; /* 0 until a process makes code */
	struct hash_table by_pid; /* the latest of each */
	struct jit_process *watched; /* those that make code, and those that have ended */
};

/* A fork or an exec, and the exit of a process's first thread. In time order. */
void jit_begin_process(struct jit *jit, pid_t pid, uint64_t time);
void jit_end_process(struct jit *jit, pid_t pid, uint64_t time);

/* The process has code outside ELF files. Notes its user, inner pid and /tmp while it lives. */
void jit_watch(struct jit *jit, pid_t pid, uint64_t time);

/* A sample outside ELF files. @mapped says that it is at least within executable memory. */
void jit_hit(struct jit *jit, pid_t pid, uint64_t time, uint64_t address, bool mapped);

/* Reads what the maps have gained, and lets go of processes that ended before @horizon. */
void jit_pass(struct jit *jit, uint64_t horizon, uint64_t now, struct notes *notes);

/* Reads all maps a last time. */
void jit_finish(struct jit *jit, uint64_t now, struct notes *notes);
void jit_free(struct jit *jit);

#endif
