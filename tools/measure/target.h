/* SPDX-License-Identifier: GPL-2.0 */
/* What to measure: as the user has put it, and as a measurement takes it. */
#ifndef MEASURE_TARGET_H
#define MEASURE_TARGET_H

#include <sys/types.h>

#include "events/machine.h"
#include "util/error.h"
#include "util/notes.h"
#include "util/procfs.h"

enum via {
	VIA_ANY, /* the module where it can measure, and harms nobody */
	VIA_MODULE,
	VIA_PERF,
};

struct target_options {
	char **command; /* NULL-terminated, or NULL; beside a target below it only sets the end */
	const char *task_list; /* -p or -t */
	bool thread; /* -t */
	bool per_thread; /* of those, each thread by itself */
	const char *cgroup; /* -G */
	bool all_cpus; /* -a */
	const char *cpu_list; /* -C */
	const char *user;
	enum via via;
	bool wait;
	bool keep_watchdog;
	bool guests;
	uint32_t ring_bytes; /* -m, else 0 */
	const char *cpu_model;
	const char *events_dir;
	struct notes
		*notes; /* gets what the user should hear of although nothing failed; or NULL */
};

/* Whether whole CPUs are measured, and not tasks. */
static inline bool target_is_cpus(const struct target_options *options)
{
	return !options->task_list && !options->cgroup && (options->all_cpus || options->cpu_list);
}

/* Whether they name anything to measure but the command. */
static inline bool target_is_named(const struct target_options *options)
{
	return options->task_list || options->cgroup || options->all_cpus || options->cpu_list;
}

/* A zeroed one is everything that runs. */
struct target {
	enum pmustall_target kind;
	uint32_t flags; /* PMUSTALL_CONFIG_ON_EXEC for a command, and PMUSTALL_CONFIG_GUESTS */
	pid_t *tasks; /* the processes or threads, each once; a command's is filled in at its fork */
	unsigned int nr_tasks;
	int cgroup; /* its directory */
	bool *cpus; /* whether it is measured on each of the first nr_cpus; NULL for all CPUs */
	unsigned int nr_cpus;
};

/* Checks that all of it exists. Returns 0 or -1, and needs target_free() either way. */
int target_init(struct target *target, const struct target_options *options,
		const struct machine *machine, struct error *error);
void target_free(struct target *target);

/* Narrows it to @cpu. */
void target_only_cpu(struct target *target, unsigned int cpu);

static inline bool target_is_command(const struct target *target)
{
	return target->flags & PMUSTALL_CONFIG_ON_EXEC;
}

/* A CPU that comes online in mid-run is measured too, unless -C has left it out. */
static inline bool target_has_cpu(const struct target *target, unsigned int cpu)
{
	return !target->cpus || (cpu < target->nr_cpus && target->cpus[cpu]);
}

/* Whether all its tasks have exited, or its cgroup has been removed. */
bool target_has_gone(const struct target *target);

/* The threads of a target of running tasks, as they were at one moment. Starts zeroed. */
struct threads {
	struct listed_thread {
		pid_t tid;
		struct proc_text comm;
	} * all;
	unsigned int nr;
};

/* Replaces the list. Returns -1 if there are none. */
int threads_list(struct threads *threads, const struct target *target, struct error *error);

/* Whether @target has a thread that was not there when it was listed, if it was. */
bool threads_are_stale(const struct threads *threads, const struct target *target);

/* How often to start again for new threads. A process may never stop making them. */
#define THREAD_LISTINGS 3

#endif
