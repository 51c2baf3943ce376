/* SPDX-License-Identifier: GPL-2.0 */
/* What to measure: as the user has put it, and as a measurement takes it. */
#ifndef MEASURE_TARGET_H
#define MEASURE_TARGET_H

#include <sys/types.h>

#include "events/machine.h"
#include "util/error.h"
#include "util/notes.h"

struct target_options {
	char **command; /* NULL-terminated, or NULL; beside the next three it only sets the end */
	pid_t pid; /* -p or -t, else 0 */
	bool thread; /* -t */
	bool all_cpus; /* -a */
	const char *cpu_list; /* -C */
	const char *user;
	bool wait;
	bool keep_watchdog;
	bool guests;
	uint32_t ring_bytes; /* -m, else 0 */
	const char *cpu_model;
	const char *events_dir;
	struct notes
		*notes; /* gets what the user should hear of although nothing failed; or NULL */
};

/* Whether whole CPUs are measured, and not a task. */
static inline bool target_is_cpus(const struct target_options *options)
{
	return !options->pid && (options->all_cpus || options->cpu_list);
}

/* A zeroed one is everything that runs. */
struct target {
	enum pmustall_target kind;
	uint32_t flags; /* PMUSTALL_CONFIG_ON_EXEC for a command, and PMUSTALL_CONFIG_GUESTS */
	const pid_t *tasks; /* the processes or threads */
	unsigned int nr_tasks;
	bool *cpus; /* whether it is measured on each of the first nr_cpus; NULL for all CPUs */
	unsigned int nr_cpus;
};

/* Checks that all of it exists. A command's pid is read from *@command, once it is forked. */
int target_init(struct target *target, const struct target_options *options, const pid_t *command,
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

/* Whether all its tasks have exited. */
bool target_has_gone(const struct target *target);

#endif
