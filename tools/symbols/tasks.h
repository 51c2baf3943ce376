/* SPDX-License-Identifier: GPL-2.0 */
/* The threads and address spaces of a trace, as they are at the record last seen. */
#ifndef SYMBOLS_TASKS_H
#define SYMBOLS_TASKS_H

#include "symbols/data.h"

struct process;
struct tasks;

struct thread {
	uint32_t tid;
	const char *name; /* equal names have equal pointers, which outlast the thread */
	struct process *process;
	uint64_t exit_number; /* 0 while it lives */
};

/* Only @with_data does it keep what tasks_locate_data() needs. */
struct tasks *tasks_new(struct objects *objects, bool with_data);
void tasks_free(struct tasks *tasks);

/* Applies a record of maps, tasks, names or cgroups, and ignores others. */
void tasks_apply(struct tasks *tasks, const struct pmustall_record *record);

/* Brings the symbols up to @time, that of the next sample. */
void tasks_advance(struct tasks *tasks, uint64_t time);

/* Never NULL; valid until the next tasks_apply(). */
struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid);

/* The path of the cgroup @id, or a name made of the ID. It lasts as a thread's name does. */
const char *tasks_cgroup(struct tasks *tasks, uint64_t id);

/* Resolves @places, which hold addresses of @thread, or of the kernel if @thread is NULL. */
void tasks_locate(struct tasks *tasks, const struct thread *thread, struct place *places,
		  size_t nr);

/* @sample's thread, if that is known yet. Starts to bring the place of its IP into the CPU's cache. */
const struct thread *tasks_foresee(struct tasks *tasks, const struct pmustall_sample *sample);

/* While this stays the same, so do the answers of tasks_locate(), also for another thread. */
uint64_t tasks_version(const struct tasks *tasks, const struct thread *thread);

/*
 * So that a live run does not grow: frees the functions of the files whose last_needed is earlier,
 * and in time those files themselves, if no process has them mapped.
 */
void tasks_forget_functions(struct tasks *tasks, uint64_t needed_since);

/* What @thread's @access has touched. The names of mappings last as a thread's name does. */
struct datum tasks_locate_data(struct tasks *tasks, const struct thread *thread,
			       const struct pmustall_memory *access);

#endif
