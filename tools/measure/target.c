// SPDX-License-Identifier: GPL-2.0
/* Finds the tasks and CPUs that the options name. */
#include <stdlib.h>

#include "measure/target.h"
#include "util/alloc.h"
#include "util/procfs.h"
#include "util/ranges.h"

static int find_cpus(struct target *target, const char *list, const struct machine *machine,
		     struct error *error)
{
	target->nr_cpus = machine->info.nr_cpus;
	target->cpus = xcalloc(target->nr_cpus, sizeof(*target->cpus));
	for (struct id_range range; ranges_next(&list, &range);) {
		for (unsigned int cpu = range.first; cpu <= range.last; cpu++) {
			if (cpu >= target->nr_cpus || !machine->cpus[cpu].online)
				return error_set(
					error,
					"CPU %u is offline or does not exist; see /sys/devices/system/cpu/online",
					cpu);
			target->cpus[cpu] = true;
		}
	}
	return 0;
}

static int find_tasks(struct target *target, const struct target_options *options,
		      struct error *error)
{
	target->kind = options->thread ? PMUSTALL_TARGET_THREAD : PMUSTALL_TARGET_PROCESS;
	target->tasks = &options->pid;
	target->nr_tasks = 1;
	for (unsigned int i = 0; i < target->nr_tasks; i++)
		if (proc_has_exited(target->tasks[i], options->thread))
			return error_set(
				error,
				"%d: no such task is running in this pid namespace; check the pid",
				target->tasks[i]);
	return 0;
}

int target_init(struct target *target, const struct target_options *options, const pid_t *command,
		const struct machine *machine, struct error *error)
{
	*target = (struct target){ .flags = options->guests ? PMUSTALL_CONFIG_GUESTS : 0 };
	if (options->cpu_list && find_cpus(target, options->cpu_list, machine, error))
		return -1;
	if (options->pid)
		return find_tasks(target, options, error);
	if (target_is_cpus(options))
		return 0;
	target->kind = PMUSTALL_TARGET_PROCESS;
	target->flags |= PMUSTALL_CONFIG_ON_EXEC;
	target->tasks = command;
	target->nr_tasks = 1;
	return 0;
}

void target_free(struct target *target)
{
	free(target->cpus);
}

void target_only_cpu(struct target *target, unsigned int cpu)
{
	free(target->cpus);
	target->nr_cpus = cpu + 1;
	target->cpus = xcalloc(target->nr_cpus, sizeof(*target->cpus));
	target->cpus[cpu] = true;
}

bool target_has_gone(const struct target *target)
{
	for (unsigned int i = 0; i < target->nr_tasks; i++)
		if (!proc_has_exited(target->tasks[i], target->kind == PMUSTALL_TARGET_THREAD))
			return false;
	return target->nr_tasks;
}
