// SPDX-License-Identifier: GPL-2.0
/* Errors in words: the cause, and then the remedy. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "handle.h"

static const char *const plain_reasons[] = {
	[PMUSTALL_REASON_MALFORMED] =
		"the module does not understand the request: a size, flag or reserved field is wrong, or the module is older than this program",
	[PMUSTALL_REASON_STATE] =
		"out of order: configure once, then start; a running measurement cannot start again",
	[PMUSTALL_REASON_NO_PMU] =
		"this machine has no performance counters for this event, as is usual in a VM; enable its virtual PMU, or sample time with the event cpu-clock",
	[PMUSTALL_REASON_MIXED_SOURCES] =
		"cpu-clock and ibs_op cannot share a measurement with other events; measure each alone",
	[PMUSTALL_REASON_EVENT_ABSENT] =
		"the CPU says that it does not have this event; choose another from 'pmustall-read list'",
	[PMUSTALL_REASON_CANNOT_SAMPLE] = "this event cannot be sampled; count it instead",
	[PMUSTALL_REASON_MUST_SAMPLE] = "this event cannot be counted; sample it instead",
	[PMUSTALL_REASON_NO_COUNTER] =
		"no counter of this CPU is left that can take the event; 'pmustall-read explain' shows which it needs",
	[PMUSTALL_REASON_GROUP_TOO_BIG] =
		"the event's group does not fit on the counters at once; split the group",
	[PMUSTALL_REASON_NO_BRANCHES] =
		"no branch records here: they need a counter's event and an LBR (Intel, or AMD from Zen 4), which a hypervisor may hide and some Zen 4 cannot use for the kernel alone; record without them",
	[PMUSTALL_REASON_NO_TASK] = "no such task is running in this pid namespace; check the pid",
	[PMUSTALL_REASON_NO_CGROUP] =
		"that is no directory of cgroup v2, or it has been removed; see /sys/fs/cgroup",
	[PMUSTALL_REASON_PRIVILEGE] =
		"the event also counts the sibling thread, which needs CAP_SYS_ADMIN; run as root",
	[PMUSTALL_REASON_SELF] =
		"self-measurement counts the calling thread alone, with events that all fit at once and no sampling; use fewer events",
	[PMUSTALL_REASON_SIBLING] =
		"on this CPU the event would corrupt the counts of the core's other thread, and the other events leave no way around that; measure it alone, or on one thread of each core",
};

static const char *describe_imprecision(unsigned long long why)
{
	switch (why) {
	case PMUSTALL_IMPRECISE_FORMAT:
		return "the module cannot read this CPU's kind of PEBS (Core 2's, or architectural PEBS); leave out the p, or use --via perf on a kernel that can";
	case PMUSTALL_IMPRECISE_ERRATUM:
		return "an erratum makes PEBS unusable on this CPU; leave out the p, and let 'annotate' walk back over the skid";
	case PMUSTALL_IMPRECISE_MICROCODE:
		return "PEBS is broken on this CPU with its present microcode; install the intel-microcode package, or leave out the p";
	case PMUSTALL_IMPRECISE_EVENT:
		return "the CPU cannot sample this event precisely; leave out the p, or choose one that counts at retirement, as those named *_RETIRED do";
	case PMUSTALL_IMPRECISE_LEVEL:
		return "the CPU cannot sample this event that precisely; use one p fewer";
	case PMUSTALL_IMPRECISE_MEMORY:
		return "this event gives no data addresses; use mem-loads or mem-stores";
	case PMUSTALL_IMPRECISE_GUESTS:
		return "PEBS could write into a virtual machine's memory, as a hypervisor runs that the module cannot follow; use --via perf, or leave out the p";
	default:
		return "this CPU has no precise sampling, or a hypervisor hides it; leave out the p, and let 'annotate' walk back over the skid";
	}
}

static void describe_rival(const struct pmustall_refusal *refusal, char *text, size_t size)
{
	const char *what = refusal->value == PMUSTALL_RIVAL_GUEST ?
				   "runs a KVM guest whose counters" :
				   "has pinned or IBS perf events that";

	if (!refusal->value)
		snprintf(
			text, size,
			"the counters are in use by perf or a KVM guest; end it, which 'pmustall-read doctor' helps to find");
	else if (refusal->value == PMUSTALL_RIVAL_WATCHDOG)
		snprintf(
			text, size,
			"the NMI watchdog holds the counters, and pausing it takes root and a writable /proc/sys; run so, or write 0 to " PMUSTALL_WATCHDOG_SYSCTL
			" on the host");
	else if (refusal->pid > 0)
		snprintf(text, size, "pid %d %s would stop counting; end it or wait", refusal->pid,
			 what);
	else
		snprintf(
			text, size,
			"the kernel, or a task in another pid namespace, %s would stop counting; end it or wait",
			what);
}

static void describe_refusal(const struct pmustall_refusal *refusal, int error, char *text,
			     size_t size)
{
	unsigned long long value = refusal->value;

	switch (refusal->reason) {
	case PMUSTALL_REASON_EVENT_LIMIT:
		snprintf(text, size, "a measurement takes 1 to %llu events; split the list", value);
		break;
	case PMUSTALL_REASON_RING_SIZE:
		snprintf(
			text, size,
			"a ring must be a power of two from a page to %llu MiB, and sampling needs one; choose such a size",
			value >> 20);
		break;
	case PMUSTALL_REASON_RING_MEMORY:
		snprintf(text, size,
			 "all rings together may take %llu MiB; use smaller rings or fewer CPUs",
			 value >> 20);
		break;
	case PMUSTALL_REASON_SAMPLE_RATE:
		snprintf(text, size, "the limit is %llu samples a second; ask for fewer", value);
		break;
	case PMUSTALL_REASON_ENCODING:
		snprintf(text, size,
			 "bits %#llx of the encoding are not allowed on this CPU; leave them out",
			 value);
		break;
	case PMUSTALL_REASON_EXTRA:
		snprintf(
			text, size,
			"bits %#llx of the extra register are not allowed for this event on this CPU; leave them out",
			value);
		break;
	case PMUSTALL_REASON_CPU_OFFLINE:
		snprintf(text, size,
			 "CPU %d is offline or does not exist; see /sys/devices/system/cpu/online",
			 refusal->cpu);
		break;
	case PMUSTALL_REASON_OWNED:
		if (refusal->pid > 0)
			snprintf(
				text, size,
				"pid %d is measuring with counters or registers that this needs; end it or wait",
				refusal->pid);
		else
			snprintf(
				text, size,
				"a task in another pid namespace is measuring with counters or registers that this needs; end it or wait");
		break;
	case PMUSTALL_REASON_MEASUREMENT_LIMIT:
		snprintf(text, size,
			 "%llu measurements are running, which is the limit; end some or wait",
			 value);
		break;
	case PMUSTALL_REASON_WATCHDOG_OR_PERF:
		describe_rival(refusal, text, size);
		break;
	case PMUSTALL_REASON_NOT_PRECISE:
		snprintf(text, size, "%s", describe_imprecision(value));
		break;
	case PMUSTALL_REASON_COUNTER_HELD:
		snprintf(
			text, size,
			"counter %d of CPU %d is held by firmware or another tool (register %#x is %#llx); end that tool, or turn off the firmware's use of counters in its setup",
			refusal->counter, refusal->cpu, refusal->reg, value);
		break;
	case PMUSTALL_REASON_COUNTER_DEAD:
		snprintf(
			text, size,
			"counter %d of CPU %d does not count here, and the event needs it; 'pmustall-read doctor' shows which counters work",
			refusal->counter, refusal->cpu);
		break;
	default:
		snprintf(text, size, "the module failed: %s; see dmesg", strerror(-error));
	}
}

static const char *open_remedy(int error)
{
	switch (error) {
	case -ENOENT:
	case -ENODEV:
	case -ENXIO:
		return "the module is not loaded; run 'sudo modprobe pmustall', or 'sudo insmod pmustall.ko' where you built it";
	case -EACCES:
	case -EPERM:
		return "no permission; run as root, or with CAP_PERFMON and access to the device";
	default:
		return strerror(-error);
	}
}

const char *pmustall_describe_error(const struct pmustall *handle, int error, char *text,
				    size_t size)
{
	const size_t nr_plain = sizeof(plain_reasons) / sizeof(*plain_reasons);

	if (!handle && error == -EINVAL)
		snprintf(
			text, size,
			"the library knows no such event; it takes generic names, such as instructions:u, and raw codes, which 'pmustall-read explain' gives");
	else if (!handle && error == -EOPNOTSUPP)
		snprintf(
			text, size,
			"no counter of this CPU has that event; 'pmustall-read list' shows those that it has");
	else if (!handle)
		snprintf(text, size, "cannot open %s: %s", PMUSTALL_DEVICE, open_remedy(error));
	else if (handle->refusal.reason < nr_plain && plain_reasons[handle->refusal.reason])
		snprintf(text, size, "%s", plain_reasons[handle->refusal.reason]);
	else
		describe_refusal(&handle->refusal, error, text, size);
	return text;
}
