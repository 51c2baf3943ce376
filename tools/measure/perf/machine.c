// SPDX-License-Identifier: GPL-2.0
/* What perf events offer this user here, and why they refuse. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/handle.h"
#include "measure/perf/perf.h"
#include "util/procfs.h"

#define SYSCTL "/proc/sys/kernel/perf_event_"

/* The highest settings at which an ordinary user may measure these. */
enum paranoia {
	ALLOWS_CPUS,
	ALLOWS_KERNEL,
	ALLOWS_OWN_TASKS,
};

static long setting(const char *path)
{
	return strtol(proc_read(path).text, NULL, 10);
}

static int refuse_paranoid(const char *what, enum paranoia needed, struct error *error)
{
	long paranoid = setting(SYSCTL "paranoid");

	if (paranoid <= (long)needed || !geteuid())
		return error_set(
			error,
			"a security policy forbids %s through perf events; in a container, add CAP_PERFMON and allow perf_event_open in its seccomp profile",
			what);
	return error_set(
		error,
		"kernel.perf_event_paranoid is %ld, which forbids %s; run as root, or 'sudo sysctl kernel.perf_event_paranoid=%d'",
		paranoid, what, needed);
}

int perf_refuse(struct measurement *measurement, struct pmustall_refusal refusal,
		struct error *error)
{
	measurement->refusal = refusal;
	pmustall_describe_error(&(struct pmustall){ .refusal = refusal }, 0, error->text,
				sizeof(error->text));
	return -1;
}

static int refuse_access(const struct measurement *measurement, int event, struct error *error)
{
	if (!measurement->target.nr_tasks)
		return refuse_paranoid("measuring whole CPUs or a cgroup", ALLOWS_CPUS, error);
	if (event < 0)
		return error_set(
			error,
			"the task is another user's, or has run a set-user-ID program; run as root");
	if (measurement->set->requests[event].flags & PMUSTALL_EVENT_EXCLUDE_KERNEL)
		return refuse_paranoid("counting the core's other thread", ALLOWS_CPUS, error);
	return refuse_paranoid("measuring kernel mode", ALLOWS_KERNEL, error);
}

int perf_refuse_open(struct measurement *measurement, int event, int code, struct error *error)
{
	struct pmustall_refusal *refusal = &measurement->refusal;

	*refusal = (struct pmustall_refusal){ PMUSTALL_REASON_KERNEL, event, -1, -1, -1 };
	if (event >= 0 && measurement->set->requests[event].source == PMUSTALL_SOURCE_IBS_OP &&
	    (code == EINVAL || code == EACCES) && measurement->target.nr_tasks)
		return error_set(
			error,
			"this kernel's perf events %s; load the module, or sample cycles without the p",
			code == EINVAL ?
				"have IBS only for whole CPUs (-a)" :
				"cannot keep IBS to user mode, which is all that this user may see");
	if (code == EACCES || code == EPERM) {
		refusal->reason = PMUSTALL_REASON_PRIVILEGE;
		return refuse_access(measurement, event, error);
	}
	if (code == ESRCH) {
		refusal->reason = PMUSTALL_REASON_NO_TASK;
		return perf_refuse(measurement, *refusal, error);
	}
	if (code == EMFILE || code == ENFILE)
		return error_set(
			error,
			"perf events take a descriptor for each event, thread and CPU, and there are too few; raise ulimit -n, or measure the cgroup with -G");
	if (event < 0 && measurement->target.kind == PMUSTALL_TARGET_CGROUP)
		return error_set(error, PERF_NO_CONTROLLER);
	if (event >= 0 && (code == EINVAL || code == ENOENT || code == EOPNOTSUPP))
		refusal->reason = PMUSTALL_REASON_ENCODING;
	return error_set(error, "the kernel refuses the perf event (%s); the module may take it",
			 strerror(code));
}

static int try_dummy(bool kernel, bool cgroups)
{
	struct perf_event_attr attr = perf_dummy();
	int fd;

	attr.exclude_kernel = !kernel;
	attr.sample_type = cgroups ? PERF_SAMPLE_CGROUP : 0;
	fd = perf_open(&attr, 0, -1, -1, 0);
	close(fd);
	return fd < 0 ? -fd : 0;
}

static bool has_event(unsigned int cpu, uint64_t config)
{
	const struct perf_pmu *pmu = perf_pmu_of(cpu);
	struct pmustall_demand demand;
	__u64 excess;

	return !pmu || !pmustall_demand_for(&pmu->core, &(struct pmustall_encoding){ config },
					    &demand, &excess);
}

static void describe_cpus(struct machine *machine)
{
	bool *online = proc_read_cpus(PROC_ONLINE_CPUS, machine->info.nr_cpus);

	for (unsigned int cpu = 0; cpu < machine->info.nr_cpus; cpu++) {
		const struct perf_pmu *pmu = perf_pmu_of(cpu);
		struct pmustall_cpu_info *info = &machine->cpus[cpu];

		*info = (struct pmustall_cpu_info){
			.cpu = cpu,
			.online = !online || online[cpu],
			.core_type = info->core_type,
			.core_id = info->core_id,
			.branch_depth = pmu ? pmu->branch_depth : 0,
			.counters = pmu ? pmu->core.counters : 0,
		};
		if (!pmu)
			continue;
		machine->info.backend = pmu->core.backend;
		machine->info.features |= PMUSTALL_FEATURE_COUNTERS;
		machine->info.features |= pmu->branch_depth ? PMUSTALL_FEATURE_BRANCHES : 0;
		machine->info.features |= pmu->max_precision ? PMUSTALL_FEATURE_PRECISE : 0;
	}
	machine->info.features |= perf_ibs_pmu() ? PMUSTALL_FEATURE_IBS_OP : 0;
	free(online);
}

int perf_describe(struct machine *machine, struct error *error)
{
	int code = try_dummy(false, false);

	if (code == EACCES || code == EPERM)
		return refuse_paranoid("measuring", ALLOWS_OWN_TASKS, error);
	if (code)
		return error_set(error, "perf events do not work here (%s); they need Linux 6.1",
				 strerror(code));
	machine->user_only = try_dummy(true, false);
	machine->has_event = has_event;
	machine->info = (struct pmustall_info){
		.features = PMUSTALL_FEATURE_CLOCK | PMUSTALL_FEATURE_CALLCHAIN |
			    (sizeof(long) == 8 ? PMUSTALL_FEATURE_USER_STACK : 0) |
			    (machine->user_only ? 0 : PMUSTALL_FEATURE_KERNEL_ADDRESSES) |
			    (try_dummy(false, true) ? 0 : PMUSTALL_FEATURE_CGROUPS),
		.nr_cpus = machine->info.nr_cpus ?: proc_nr_possible_cpus(),
		.nr_core_types = machine->info.nr_core_types,
		.max_events = PMUSTALL_EVENT_LIMIT,
		.max_sample_rate = setting(SYSCTL "max_sample_rate"),
		/* The kernel's limit includes the sample's own address. */
		.max_stack = MAX(setting(SYSCTL "max_stack"), 2) - 1,
		.max_ring_bytes = 1U << 30,
		.max_total_ring_bytes = 1U << 30,
		.max_measurements = PMUSTALL_MAX_PIDS,
	};
	machine->cpus = machine->cpus ?: xcalloc(machine->info.nr_cpus, sizeof(*machine->cpus));
	perf_pmus_find(machine);
	describe_cpus(machine);
	return 0;
}
