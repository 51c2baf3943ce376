// SPDX-License-Identifier: GPL-2.0
/* Finds the tasks, cgroup and CPUs that the options name. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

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

static void add_task(struct target *target, pid_t task)
{
	for (unsigned int i = 0; i < target->nr_tasks; i++)
		if (target->tasks[i] == task)
			return;
	target->tasks = array_grow(target->tasks, target->nr_tasks, sizeof(*target->tasks));
	target->tasks[target->nr_tasks++] = task;
}

/* Any thread's ID stands for its process, which must not be counted twice. */
static int find_tasks(struct target *target, const char *list, bool threads, struct error *error)
{
	struct proc_status status;

	target->kind = threads ? PMUSTALL_TARGET_THREAD : PMUSTALL_TARGET_PROCESS;
	for (struct id_range range; ranges_next(&list, &range);) {
		pid_t task = (pid_t)range.first;

		if (proc_has_exited(task, threads))
			return error_set(
				error,
				"%d: no such task is running in this pid namespace; check the pid",
				task);
		add_task(target, !threads && proc_read_status(task, &status) ? status.tgid : task);
	}
	if (target->nr_tasks > PMUSTALL_MAX_PIDS)
		return error_set(error, "a list takes up to %d tasks; measure their cgroup with -G",
				 PMUSTALL_MAX_PIDS);
	return 0;
}

/* @name is below @mount, as in /proc/PID/cgroup; or it is the whole path, as a shell completes it. */
static int open_cgroup(struct target *target, const char *mount, const char *name,
		       struct error *error)
{
	char *path = xasprintf("%s/%s", mount, name + (*name == '/'));
	struct statfs system;
	int result = 0;

	target->kind = PMUSTALL_TARGET_CGROUP;
	target->cgroup = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (target->cgroup < 0 && errno == ENOENT && *name == '/')
		target->cgroup = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (target->cgroup < 0 && errno != ENOENT && errno != ENOTDIR)
		result = error_set(error, "cannot open the cgroup %s: %s", path, strerror(errno));
	else if (fstatfs(target->cgroup, &system) || system.f_type != CGROUP2_SUPER_MAGIC)
		result = error_set(
			error,
			"there is no cgroup %s; -G takes one, by the path that follows 0:: in /proc/PID/cgroup",
			path);
	free(path);
	return result;
}

static int find_cgroup(struct target *target, const char *name, const struct machine *machine,
		       struct error *error)
{
	char *mount = proc_cgroup_mount();
	int result;

	if (!(machine->info.features & PMUSTALL_FEATURE_CGROUPS))
		result = error_set(error, "this kernel is built without cgroups; use -p or -a");
	else if (!mount)
		result = error_set(
			error,
			"cgroup v2 is not mounted, and -G does not take v1; run 'mount -t cgroup2 none DIRECTORY', or use -p");
	else
		result = open_cgroup(target, mount, name, error);
	free(mount);
	return result;
}

int target_init(struct target *target, const struct target_options *options,
		const struct machine *machine, struct error *error)
{
	*target = (struct target){ .flags = options->guests ? PMUSTALL_CONFIG_GUESTS : 0 };
	if (options->cpu_list && find_cpus(target, options->cpu_list, machine, error))
		return -1;
	if (options->task_list)
		return find_tasks(target, options->task_list, options->thread, error);
	if (options->cgroup)
		return find_cgroup(target, options->cgroup, machine, error);
	if (!target_is_cpus(options)) {
		target->kind = PMUSTALL_TARGET_PROCESS;
		target->flags |= PMUSTALL_CONFIG_ON_EXEC;
		add_task(target, 0);
	}
	return 0;
}

void target_free(struct target *target)
{
	if (target->kind == PMUSTALL_TARGET_CGROUP)
		close(target->cgroup);
	free(target->tasks);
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
	if (target->kind == PMUSTALL_TARGET_CGROUP)
		return faccessat(target->cgroup, "cgroup.procs", F_OK, 0) && errno == ENOENT;
	for (unsigned int i = 0; i < target->nr_tasks; i++)
		if (!proc_has_exited(target->tasks[i], target->kind == PMUSTALL_TARGET_THREAD))
			return false;
	return target->nr_tasks;
}

static void add_thread(struct threads *threads, pid_t pid, pid_t tid)
{
	threads->all = array_grow(threads->all, threads->nr, sizeof(*threads->all));
	threads->all[threads->nr++] = (struct listed_thread){ tid, proc_read_comm(pid, tid) };
}

int threads_list(struct threads *threads, const struct target *target, struct error *error)
{
	free(threads->all);
	*threads = (struct threads){ 0 };
	for (const pid_t *task = target->tasks; task < target->tasks + target->nr_tasks; task++) {
		size_t nr = 0;
		pid_t *tids = NULL;

		if (target->kind == PMUSTALL_TARGET_THREAD)
			add_thread(threads, *task, *task);
		else
			tids = proc_list(*task, &nr);
		for (size_t i = 0; i < nr; i++)
			add_thread(threads, *task, tids[i]);
		free(tids);
	}
	return threads->nr ? 0 : error_set(error, "/proc does not list the process's threads");
}

bool threads_are_stale(const struct threads *threads, const struct target *target)
{
	struct threads now = { 0 };
	unsigned int known = 0;
	struct error ignored;

	if (threads->nr)
		threads_list(&now, target, &ignored);
	/* /proc keeps them in the order of their birth. */
	for (unsigned int i = 0; i < threads->nr && known < now.nr; i++)
		known += threads->all[i].tid == now.all[known].tid;
	free(now.all);
	return known < now.nr;
}
