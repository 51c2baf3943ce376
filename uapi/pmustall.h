/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The whole interface of /dev/pmustall. One open file is one measurement:
 * CONFIGURE once, then START, STOP and READ at will. Closing undoes everything.
 *
 * Each ioctl argument begins with its own size. The kernel reads a shorter
 * struct as if zeroes followed, and takes a longer one if the excess is zero.
 * Reserved fields and unknown flags must be zero. The layout is the same for
 * 32-bit and 64-bit callers, and times are nanoseconds of CLOCK_MONOTONIC.
 */
#ifndef _UAPI_PMUSTALL_H
#define _UAPI_PMUSTALL_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PMUSTALL_DEVICE "/dev/pmustall"
#define PMUSTALL_WATCHDOG_SYSCTL "/proc/sys/kernel/nmi_watchdog"
#define PMUSTALL_ABI_VERSION 1

/* The numbers carry no size, so that the structs can grow. */
#define PMUSTALL_IOC_TYPE 0xb9
#define PMUSTALL_IOC_INFO _IO(PMUSTALL_IOC_TYPE, 0x40) /* struct pmustall_info */
#define PMUSTALL_IOC_CPU_INFO _IO(PMUSTALL_IOC_TYPE, 0x41) /* struct pmustall_cpu_info */
#define PMUSTALL_IOC_CONFIGURE _IO(PMUSTALL_IOC_TYPE, 0x42) /* struct pmustall_config */
#define PMUSTALL_IOC_START _IO(PMUSTALL_IOC_TYPE, 0x43) /* struct pmustall_start */
#define PMUSTALL_IOC_STOP _IO(PMUSTALL_IOC_TYPE, 0x44) /* 0 */
#define PMUSTALL_IOC_READ _IO(PMUSTALL_IOC_TYPE, 0x45) /* struct pmustall_read */
#define PMUSTALL_IOC_LAYOUT _IO(PMUSTALL_IOC_TYPE, 0x46) /* struct pmustall_layout */
#define PMUSTALL_IOC_SYMBOL _IO(PMUSTALL_IOC_TYPE, 0x47) /* struct pmustall_symbol */

#define PMUSTALL_EVENT_LIMIT 256 /* events in a measurement */
#define PMUSTALL_MAX_EVENTS 64 /* events in the self page, and in one word of a slice's mask */
#define PMUSTALL_MAX_CORE_TYPES 4
#define PMUSTALL_MAX_PIDS 4096

/*
 * Counter masks. Bit n is general counter n. The fixed counters start at bit 32
 * (Arm's cycle counter is the first), the bytes of Intel's PERF_METRICS at 48.
 */
#define PMUSTALL_COUNTER_FIXED 32
#define PMUSTALL_COUNTER_METRICS 48
#define PMUSTALL_GENERAL_COUNTERS 0xffffffffULL

/* What the machine offers */

enum pmustall_backend {
	PMUSTALL_BACKEND_NONE,
	PMUSTALL_BACKEND_INTEL,
	PMUSTALL_BACKEND_AMD,
	PMUSTALL_BACKEND_ARM,
	PMUSTALL_BACKEND_CLOCK,
	PMUSTALL_BACKEND_IBS,
	PMUSTALL_BACKEND_SPARC,
};

enum pmustall_feature {
	PMUSTALL_FEATURE_COUNTERS = 1 << 0, /* PMUSTALL_SOURCE_COUNTER works */
	PMUSTALL_FEATURE_CLOCK = 1 << 1,
	PMUSTALL_FEATURE_IBS_OP = 1 << 2,
	PMUSTALL_FEATURE_CALLCHAIN = 1 << 3,
	PMUSTALL_FEATURE_BRANCHES = 1 << 4,
	PMUSTALL_FEATURE_RDPMC = 1 << 5, /* user code may read counters right now */
	PMUSTALL_FEATURE_KERNEL_ADDRESSES = 1 << 6, /* clear under lockdown=confidentiality */
	PMUSTALL_FEATURE_CGROUPS = 1 << 7,
	PMUSTALL_FEATURE_WATCHDOG_PAUSED = 1 << 8, /* by the module, right now */
	PMUSTALL_FEATURE_USER_STACK = 1 << 9,
	PMUSTALL_FEATURE_PRECISE = 1 << 10, /* counters take PMUSTALL_EVENT_PRECISE() */
};

struct pmustall_info {
	__u32 size;
	__u32 abi_version;
	__aligned_u64 features;
	__u32 backend; /* the one that drives the counters, or NONE */
	__u32 nr_cpus; /* every CPU number is below this */
	__u32 nr_core_types;
	__s32 owner_pid; /* of the oldest running measurement; 0: none; -1: in another namespace */
	__u32 max_events;
	__u32 max_sample_rate; /* a second on each CPU; the module throttles beyond it */
	__u32 max_stack; /* frames in a call chain */
	__u32 max_ring_bytes; /* of one ring */
	__aligned_u64 max_total_ring_bytes; /* of all open files together */
	__u32 max_measurements; /* that run at once */
	__u32 nr_measurements; /* that run now */
};

struct pmustall_cpu_info {
	__u32 size;
	__u32 cpu; /* in; the rest is out, and zero for a CPU not yet seen online */
	__u32 online;
	__u32 core_type; /* index into pmustall_event.encodings */
	__u32 core_id; /* EAX of CPUID 0x1a on a hybrid x86, MIDR on Arm, else 0 */
	__u32 version; /* Intel: perfmon version; AMD: 2 with PerfMonV2, else 1; Arm: PMUVer */
	__u32 counter_bits;
	__u32 branch_depth;
	__aligned_u64 counters;
	/* What this file's last START found unusable, and avoided: */
	__aligned_u64 held_counters; /* enabled by firmware or another owner */
	__aligned_u64 dead_counters; /* did not count */
	__aligned_u64 host_counters; /* of those, the ones that count alone: the host has too few */
	__aligned_u64 taken_counters; /* by measurements whose targets can meet this one's */
};

/* Refusals: CONFIGURE and START fill one in beside the errno */

enum pmustall_reason {
	PMUSTALL_REASON_NONE,
	PMUSTALL_REASON_MALFORMED, /* EINVAL: a size, flag or reserved field */
	PMUSTALL_REASON_STATE, /* EINVAL: not configured, configured twice, or running */
	PMUSTALL_REASON_EVENT_LIMIT, /* E2BIG: value is the limit */
	PMUSTALL_REASON_RING_SIZE, /* EINVAL: value is the largest size */
	PMUSTALL_REASON_RING_MEMORY, /* ENOMEM: value is the limit */
	PMUSTALL_REASON_SAMPLE_RATE, /* ERANGE: value is the limit */
	PMUSTALL_REASON_NO_PMU, /* ENODEV: the machine lacks the event's source */
	PMUSTALL_REASON_MIXED_SOURCES, /* EINVAL */
	PMUSTALL_REASON_ENCODING, /* EINVAL: value has the bits that are not allowed */
	PMUSTALL_REASON_EXTRA, /* EINVAL: value has the extra's bits that are not allowed */
	PMUSTALL_REASON_EVENT_ABSENT, /* ENOENT: the CPU says that it lacks this event */
	PMUSTALL_REASON_CANNOT_SAMPLE, /* EOPNOTSUPP: this event can only be counted */
	PMUSTALL_REASON_MUST_SAMPLE, /* EOPNOTSUPP: this event can only be sampled */
	PMUSTALL_REASON_NO_COUNTER, /* ENOSPC: no counter of this CPU can take the event */
	PMUSTALL_REASON_GROUP_TOO_BIG, /* ENOSPC: the event's group does not fit at once */
	PMUSTALL_REASON_NO_BRANCHES, /* EOPNOTSUPP */
	PMUSTALL_REASON_CPU_OFFLINE, /* ENXIO */
	PMUSTALL_REASON_NO_TASK, /* ESRCH */
	PMUSTALL_REASON_OWNED, /* EBUSY: pid's measurement has counters or registers that it needs */
	PMUSTALL_REASON_WATCHDOG_OR_PERF, /* EBUSY: the NMI watchdog, perf or a KVM guest */
	PMUSTALL_REASON_COUNTER_HELD, /* EBUSY: on cpu, counter's register reg holds value */
	PMUSTALL_REASON_COUNTER_DEAD, /* EIO: on cpu, counter does not count */
	PMUSTALL_REASON_PRIVILEGE, /* EPERM: the event sees a sibling thread; needs CAP_SYS_ADMIN */
	PMUSTALL_REASON_SELF, /* EINVAL: PMUSTALL_CONFIG_SELF's conditions are not met */
	PMUSTALL_REASON_KERNEL, /* ENOMEM and others: a kernel facility failed */
	PMUSTALL_REASON_SIBLING, /* ENOSPC: the event would disturb the core's other thread */
	PMUSTALL_REASON_MEASUREMENT_LIMIT, /* EBUSY: value is the limit */
	PMUSTALL_REASON_NO_CGROUP, /* EBADF: cgroup_fd is no live directory of cgroup v2 */
	PMUSTALL_REASON_NOT_PRECISE, /* EOPNOTSUPP: value is an enum pmustall_imprecision */
};

enum pmustall_imprecision {
	PMUSTALL_IMPRECISE_CPU, /* it has no precise sampling, or a hypervisor hides it */
	PMUSTALL_IMPRECISE_FORMAT, /* its records are of a kind that the module cannot read */
	PMUSTALL_IMPRECISE_ERRATUM,
	PMUSTALL_IMPRECISE_MICROCODE, /* an erratum that later microcode mends */
	PMUSTALL_IMPRECISE_EVENT, /* this event cannot be sampled precisely */
	PMUSTALL_IMPRECISE_LEVEL, /* it can, but at a lower level */
	PMUSTALL_IMPRECISE_MEMORY, /* it can, but says nothing of memory */
	PMUSTALL_IMPRECISE_GUESTS, /* records could be written into a virtual machine's memory */
};

/*
 * The value of WATCHDOG_OR_PERF, if not 0. With the first two a start would have ended someone's
 * events for good; pid is then their process, or 0 if it has none in the opener's namespace.
 */
enum pmustall_rival {
	PMUSTALL_RIVAL_PERF = 1, /* a pinned perf event, or one that uses IBS */
	PMUSTALL_RIVAL_GUEST, /* a counter of a KVM guest */
	PMUSTALL_RIVAL_WATCHDOG, /* START did not ask to pause it, or its caller may not */
};

struct pmustall_refusal {
	__u32 reason;
	__s32 event; /* index; this and the next three are -1 where they do not apply */
	__s32 cpu;
	__s32 counter;
	__s32 pid;
	__u32 reg;
	__aligned_u64 value;
};

/* What to measure */

/* All events of a measurement have the same source. */
enum pmustall_source {
	PMUSTALL_SOURCE_COUNTER,
	PMUSTALL_SOURCE_CLOCK, /* nanoseconds; config is 0; one event only */
	PMUSTALL_SOURCE_IBS_OP, /* config is 0 for cycles, 1 << 19 for ops; one event only */
};

enum pmustall_event_flag {
	PMUSTALL_EVENT_EXCLUDE_USER = 1 << 0,
	PMUSTALL_EVENT_EXCLUDE_KERNEL = 1 << 1,
	PMUSTALL_EVENT_ALONE = 1 << 2, /* shares the general counters with its group only */
	PMUSTALL_EVENT_PRECISION = 3 << 3, /* a field: see PMUSTALL_EVENT_PRECISE() */
	PMUSTALL_EVENT_MEMORY = 1 << 5, /* PMUSTALL_SECTION_MEMORY; for a precise event or IBS */
};

/*
 * The CPU itself notes the instruction, for PMUSTALL_SECTION_PRECISE. The levels are perf's:
 * 1 allows a constant skid, 2 asks for none, and 3 also for an unbiased choice among events.
 * IBS is precise without being asked.
 */
#define PMUSTALL_EVENT_PRECISE(level) ((level) << 3)
#define PMUSTALL_PRECISION_OF(flags) (((flags)&PMUSTALL_EVENT_PRECISION) >> 3)

/*
 * config is the event-select value without enable, interrupt or privilege bits.
 * On Intel 0x00c0 and 0x003c may go to a fixed counter. 0x0300 is reference
 * cycles, 0x0400 slots, and 0x8000 to 0x8700 the slots of each PERF_METRICS byte.
 * On UltraSPARC a code above 1 is PIC0's event, unless counters names PIC1 alone.
 */
struct pmustall_encoding {
	__aligned_u64 config;
	__aligned_u64 extra; /* for the offcore, load latency or front-end register of config */
	__aligned_u64 counters; /* those that may take the event; 0 for any */
};

struct pmustall_event {
	__u32 source;
	__u32 flags;
	__u32 group; /* events of the same non-zero group count at the same time */
	__u32 core_types; /* bit n: encodings[n] serves core type n; 0: encodings[0] serves all */
	__aligned_u64 period; /* events a sample; with frequency, the first period or 0 */
	__u32 frequency; /* samples a second; 0 and no period: count only */
	__u32 reserved;
	struct pmustall_encoding encodings[PMUSTALL_MAX_CORE_TYPES];
};

enum pmustall_target {
	PMUSTALL_TARGET_CPUS, /* whatever runs */
	PMUSTALL_TARGET_PROCESS, /* every thread of pid, and the tasks that they create */
	PMUSTALL_TARGET_THREAD, /* the thread pid, and the tasks that it creates */
	PMUSTALL_TARGET_CGROUP, /* the tasks that are in cgroup_fd or below it */
};

enum pmustall_config_flag {
	PMUSTALL_CONFIG_ON_EXEC = 1 << 0, /* begin at the target's next exec */
	PMUSTALL_CONFIG_NO_INHERIT = 1 << 1, /* leave out tasks created later */
	PMUSTALL_CONFIG_CALLCHAIN = 1 << 2,
	PMUSTALL_CONFIG_BRANCHES = 1 << 3,
	PMUSTALL_CONFIG_IDLE = 1 << 4, /* PMUSTALL_RECORD_IDLE; CPU targets only */
	/* Offer the self page. Needs the calling thread as target, NO_INHERIT and no sampling. */
	PMUSTALL_CONFIG_SELF = 1 << 5,
	PMUSTALL_CONFIG_GUESTS = 1 << 6, /* count and sample in KVM's guests too */
	PMUSTALL_CONFIG_CGROUP_IDS = 1 << 7, /* PMUSTALL_SECTION_CGROUP in each sample */
	/* PMUSTALL_SECTION_USER_STACK. It holds whatever the target keeps on its stack, secrets too. */
	PMUSTALL_CONFIG_USER_STACK = 1 << 8,
};

struct pmustall_config {
	__u32 size;
	__u32 flags;
	__aligned_u64 events; /* pointer to nr_events structs of event_size bytes */
	__u32 nr_events;
	__u32 event_size;
	__u32 target;
	__s32 pid; /* in the opener's namespace; 0 for the caller */
	__aligned_u64 cpus; /* pointer to a mask, CPU n in bit n % 8 of byte n / 8; 0 for all */
	__u32 cpus_size;
	__u32 ring_bytes; /* for each CPU: a power of two, a page or more; 0: no records */
	__u32 watermark; /* bytes in a ring that wake a reader; 0 for a quarter */
	__u32 max_stack; /* 0 for the limit */
	struct pmustall_refusal refusal; /* out */
	__aligned_u64 pids; /* pointer to nr_pids __s32, which take the place of pid */
	__u32 nr_pids; /* at most PMUSTALL_MAX_PIDS */
	__s32 cgroup_fd; /* for PMUSTALL_TARGET_CGROUP; it may be closed afterwards */
};

enum pmustall_start_flag {
	/*
	 * If the NMI watchdog holds the counters, pause it until no measurement uses them.
	 * The caller must then be able to write to PMUSTALL_WATCHDOG_SYSCTL.
	 */
	PMUSTALL_START_PAUSE_WATCHDOG = 1 << 0,
};

struct pmustall_start {
	__u32 size;
	__u32 flags;
	struct pmustall_refusal refusal; /* out */
};

/* Counts: totals since CONFIGURE, readable while running and after the target's exit */

enum pmustall_count_flag {
	PMUSTALL_COUNT_UNSUPPORTED = 1 << 0, /* no CPU that was read has the event */
	PMUSTALL_COUNT_PARTIAL = 1 << 1, /* the target also ran on CPUs that lack it */
	PMUSTALL_COUNT_MULTIPLEXED = 1 << 2, /* it takes turns; scale by enabled / running */
	PMUSTALL_COUNT_INVALID = 1 << 3, /* invalidations is not 0 */
	/* A CPU or a task could not be measured. While that lasts, each READ raises invalidations. */
	PMUSTALL_COUNT_INCOMPLETE = 1 << 4,
	PMUSTALL_COUNT_GUESTS = 1 << 5, /* it includes code that ran in a virtual machine */
};

struct pmustall_count {
	__aligned_u64 count; /* never scaled */
	/*
	 * How long the target ran on CPUs that have the event, and how much of
	 * that on a counter. While a CPU target multiplexes, idle time is in neither.
	 */
	__aligned_u64 enabled;
	__aligned_u64 running;
	__aligned_u64 samples; /* produced, so delivered plus lost */
	__aligned_u64 lost;
	__u32 flags;
	__u32 invalidations; /* an interval over which this grew has no valid count */
};

#define PMUSTALL_ALL_CPUS (-1)

struct pmustall_read {
	__u32 size;
	__s32 cpu; /* or PMUSTALL_ALL_CPUS for the sum */
	__aligned_u64 counts; /* pointer to nr_counts structs of count_size bytes */
	__u32 nr_counts; /* the first events, in the order of CONFIGURE */
	__u32 count_size;
};

/*
 * Mappings, all MAP_SHARED; a child inherits none of them.
 *
 * A CPU's ring is a control page, mapped for writing, and read-only data.
 * Positions are byte counts modulo 2^32, so one at p is at p % data_bytes. A
 * record may wrap; map twice data_bytes and the second half repeats the first.
 * Load head with acquire, read the records up to it, store tail with release.
 *
 * poll() gives POLLIN at the watermark, and POLLHUP once the measurement has
 * stopped, its last task has gone, or its cgroup has been removed.
 */
struct pmustall_layout {
	__u32 size;
	__u32 cpu; /* in */
	__aligned_u64 control_offset; /* for mmap() */
	__aligned_u64 data_offset;
	__aligned_u64 self_offset; /* one read-only page, with PMUSTALL_CONFIG_SELF */
	__u32 data_bytes; /* 0 if this CPU has no ring */
	__u32 head_offset; /* of a __u32 within the control page */
	__u32 tail_offset;
	__u32 reserved;
};

/* The kernel's function at an address, as of now. It needs CAP_SYSLOG, and no measurement. */
struct pmustall_symbol {
	__u32 size;
	__u32 reserved;
	__aligned_u64 address; /* in */
	__aligned_u64 start;
	__aligned_u64 length;
	char module[64]; /* empty for the kernel itself, and for BPF programs */
	char name[512];
};

/*
 * The self page, for the measured thread alone. An event's value is
 * count + ((RDPMC(index) - base) & mask); start again if sequence has changed.
 * While usable is 0, PMUSTALL_IOC_READ must serve instead.
 */
struct pmustall_self_counter {
	__aligned_u64 count;
	__aligned_u64 base;
	__aligned_u64 mask;
	__u32 index;
	__u32 reserved;
};

struct pmustall_self_page {
	__u32 sequence;
	__u32 usable;
	__aligned_u64 reserved[7];
	struct pmustall_self_counter counters[PMUSTALL_MAX_EVENTS];
};

/*
 * Records. Each ring is in time order. Readers skip types and sections that they
 * do not know. Every record but the sample may grow at its end; samples grow by
 * sections. Types from PMUSTALL_RECORD_USER up are for trace files.
 */
enum pmustall_record_type {
	PMUSTALL_RECORD_SAMPLE = 1,
	PMUSTALL_RECORD_LOST,
	PMUSTALL_RECORD_THROTTLE,
	PMUSTALL_RECORD_UNTHROTTLE,
	PMUSTALL_RECORD_SLICE,
	PMUSTALL_RECORD_IDLE,
	PMUSTALL_RECORD_NOTICE,
	PMUSTALL_RECORD_EVENT,
	PMUSTALL_RECORD_USER = 0x1000,
};

struct pmustall_record {
	__u16 type;
	__u16 size; /* of the whole record; a multiple of 8 */
	__u32 cpu;
	__aligned_u64 time;
};

enum pmustall_mode {
	PMUSTALL_MODE_USER,
	PMUSTALL_MODE_KERNEL,
};

enum pmustall_context {
	PMUSTALL_CONTEXT_TASK,
	PMUSTALL_CONTEXT_IRQ, /* interrupt work, also on an idle CPU */
	PMUSTALL_CONTEXT_IDLE_ENTRY, /* between STI and the sleep instruction */
	PMUSTALL_CONTEXT_IDLE_WAKEUP, /* just after the sleep instruction */
	PMUSTALL_CONTEXT_IDLE_LOOP,
	PMUSTALL_CONTEXT_GUEST,
};

enum pmustall_sample_flag {
	PMUSTALL_SAMPLE_NO_OVERSHOOT = 1 << 0, /* overshoot was not measured */
	PMUSTALL_SAMPLE_SKID_INTO_KERNEL = 1 << 1, /* a user-only event; ip is the kernel's */
	PMUSTALL_SAMPLE_IP_WITHHELD = 1 << 2, /* lockdown: kernel addresses read as 0 */
	/* The counter was stopped before its interrupt came; ip is where the task then stood. */
	PMUSTALL_SAMPLE_NO_INTERRUPT = 1 << 3,
	PMUSTALL_SAMPLE_IRQS_OFF = 1 << 4,
	PMUSTALL_SAMPLE_COMPAT = 1 << 5, /* 32-bit user code on a 64-bit kernel */
};

struct pmustall_sample {
	struct pmustall_record header;
	__aligned_u64 ip; /* raw: where the interrupt landed */
	__aligned_u64 period; /* the events that it stands for */
	__aligned_u64 overshoot; /* events between the overflow and the handler's read */
	__u32 pid; /* 0 for the idle task and for tasks outside the opener's namespace */
	__u32 tid;
	__u16 event;
	__u8 mode;
	__u8 context;
	__u32 flags;
	/* Sections follow, up to header.size. */
};

enum pmustall_section_type {
	/* nr __u64 return addresses, innermost first, without ip; the first info are kernel's */
	PMUSTALL_SECTION_CALLCHAIN = 1,
	/* nr struct pmustall_branch, newest first; info is 1 if frozen when the PMI was raised */
	PMUSTALL_SECTION_BRANCHES,
	/* one struct pmustall_ibs_op */
	PMUSTALL_SECTION_IBS_OP,
	/* one __u64: the ID of the task's cgroup v2, which is its directory's inode number */
	PMUSTALL_SECTION_CGROUP,
	/*
	 * One struct pmustall_user_stack and nr bytes of the stack; info has pmustall_stack_flags.
	 * Absent unless the task runs 64-bit user code and its registers are known.
	 */
	PMUSTALL_SECTION_USER_STACK,
	/*
	 * One __u64: the instruction that the CPU noted; info has pmustall_precise_flags. Absent
	 * if it noted none, or one of the kernel's that the event excludes or lockdown hides.
	 */
	PMUSTALL_SECTION_PRECISE,
	/* one struct pmustall_memory; absent if the instruction is not known to load or store */
	PMUSTALL_SECTION_MEMORY,
	PMUSTALL_SECTION_USER = 0x1000, /* from here up, for trace files */
};

struct pmustall_section {
	__u16 type;
	__u16 size; /* with this header; a multiple of 8 */
	__u16 nr;
	__u16 info;
};

enum pmustall_branch_flag {
	PMUSTALL_BRANCH_MISPREDICTED = 1 << 0,
	PMUSTALL_BRANCH_PREDICTED = 1 << 1, /* neither: the CPU does not say */
};

/* A taken branch. A kernel address that the event excludes, or lockdown hides, is 0. */
struct pmustall_branch {
	__aligned_u64 from;
	__aligned_u64 to;
	__u32 flags;
	__u32 cycles; /* since the branch before; 0 if unknown */
};

enum pmustall_ibs_flag {
	PMUSTALL_IBS_IP_VALID = 1 << 0,
};

struct pmustall_ibs_op {
	__aligned_u64 ip; /* of the tagged op */
	__aligned_u64 data; /* IbsOpData */
	__u32 flags;
	__u32 reserved;
};

enum pmustall_precise_flag {
	PMUSTALL_PRECISE_NEXT = 1 << 0, /* it is the instruction that ran after the event's */
	PMUSTALL_PRECISE_NO_LANDING =
		1 << 1, /* where the interrupt landed is unknown: ip is a copy */
};

enum pmustall_access {
	PMUSTALL_ACCESS_UNKNOWN,
	PMUSTALL_ACCESS_LOAD,
	PMUSTALL_ACCESS_STORE,
};

/* What served an access. */
enum pmustall_level {
	PMUSTALL_LEVEL_UNKNOWN,
	PMUSTALL_LEVEL_L1,
	PMUSTALL_LEVEL_FILL_BUFFER, /* it joined an earlier miss */
	PMUSTALL_LEVEL_L2,
	PMUSTALL_LEVEL_L3,
	PMUSTALL_LEVEL_OTHER_CACHE, /* of another cluster or socket, or on the memory's side */
	PMUSTALL_LEVEL_DRAM,
	PMUSTALL_LEVEL_SLOW_MEMORY, /* persistent, or behind CXL */
	PMUSTALL_LEVEL_IO,
	PMUSTALL_LEVEL_UNCACHED,
	PMUSTALL_LEVEL_BEYOND_L1, /* it missed that level, and the CPU says no more */
	PMUSTALL_LEVEL_BEYOND_L3,
};

enum pmustall_snoop {
	PMUSTALL_SNOOP_UNKNOWN,
	PMUSTALL_SNOOP_NONE, /* no other core was asked, or none had the line */
	PMUSTALL_SNOOP_HIT, /* another core had it, not known to be modified */
	PMUSTALL_SNOOP_MODIFIED, /* another core had written it */
};

enum pmustall_tlb {
	PMUSTALL_TLB_UNKNOWN,
	PMUSTALL_TLB_HIT, /* at either level */
	PMUSTALL_TLB_MISS, /* the page tables were walked */
};

enum pmustall_memory_flag {
	PMUSTALL_MEMORY_REMOTE = 1 << 0, /* the level is another node's */
	PMUSTALL_MEMORY_LOCKED = 1 << 1,
	PMUSTALL_MEMORY_WITHHELD = 1 << 2, /* a kernel address that lockdown or the event hides */
	PMUSTALL_MEMORY_ALSO_STORES = 1 << 3, /* a load that modifies its operand; only IBS tells */
};

struct pmustall_memory {
	__aligned_u64 address; /* virtual; 0 if unknown or withheld */
	__u32 latency; /* in core cycles; 0 if unknown */
	__u32 flags;
	__u8 access;
	__u8 level;
	__u8 snoop;
	__u8 tlb;
	__u32 reserved;
};

/*
 * The most that is copied, from the stack pointer up. On x86-64 the red zone comes on top.
 * Programs keep 32 KiB of buffers on the stack, and their callers lie beyond those.
 */
#define PMUSTALL_USER_STACK_BYTES 49152

enum pmustall_stack_flag {
	PMUSTALL_STACK_SHORTENED = 1 << 0, /* the ring was nearly full */
};

/* Where user code was interrupted, or entered the kernel. */
struct pmustall_user_stack {
	__aligned_u64 ip;
	__aligned_u64 start; /* the address of the first byte that follows */
	/* By DWARF's numbers: AX DX CX BX SI DI BP SP R8-R15 and zeroes; or X0-X30 and SP. */
	__aligned_u64 regs[32];
};

/* What did not fit since the last such record. STOP writes one if any is owed. */
struct pmustall_lost {
	struct pmustall_record header;
	__aligned_u64 samples;
	__aligned_u64 others;
};

/* Between THROTTLE and UNTHROTTLE this CPU counts, but takes no samples. */
struct pmustall_throttle {
	struct pmustall_record header;
	__aligned_u64 duration; /* UNTHROTTLE only */
};

/* One turn of multiplexing, written as it ends. Events that never rotate are in every one. */
struct pmustall_slice {
	struct pmustall_record header;
	__aligned_u64 duration; /* on the scale of pmustall_count.running */
	__aligned_u64 events; /* bit n: event n was on a counter */
	__u32 sequence; /* counts up on each CPU */
	__u32 counts_offset; /* from the record's start to a __u64 for each bit, lowest first */
	/*
	 * Its weight in an estimate, which unlike duration does not follow its work: the length
	 * that was drawn for it, or the mean of such lengths if it was cut short.
	 */
	__aligned_u64 planned;
	__aligned_u64 idle_work; /* the module's own time, as the CPU slept and woke */
	/* Events from 64 up, if counts_offset leaves room for this. Their counts come last. */
	__aligned_u64 more_events[PMUSTALL_EVENT_LIMIT / 64 - 1];
};

/* Of the span that ends at header.time, the CPU spent idle in an idle state. */
struct pmustall_idle {
	struct pmustall_record header;
	__aligned_u64 span;
	__aligned_u64 idle;
};

enum pmustall_notice_kind {
	PMUSTALL_NOTICE_CPU_OFFLINE = 1,
	PMUSTALL_NOTICE_CPU_ONLINE,
	PMUSTALL_NOTICE_SUSPEND,
	PMUSTALL_NOTICE_RESUME,
	PMUSTALL_NOTICE_INTERFERENCE, /* someone else changed register value; it was set again */
	PMUSTALL_NOTICE_UNFOLLOWED, /* the task became non-dumpable at an exec */
	PMUSTALL_NOTICE_TARGET_GONE, /* the last task has exited or is unfollowed */
	PMUSTALL_NOTICE_CPU_MISSING, /* it came online and is not measured; value is the reason */
	PMUSTALL_NOTICE_TASK_MISSING, /* there was no memory to follow a task that tid created */
};

struct pmustall_notice {
	struct pmustall_record header;
	__u32 kind;
	__u32 tid; /* the task that was running */
	__aligned_u64 value;
};

/* Describes one event; only in the stream. */
struct pmustall_event_record {
	struct pmustall_record header;
	__u32 index;
	__u32 reserved;
	struct pmustall_event event;
};

/*
 * read() gives this header, an EVENT record for each event, and then the rings'
 * records, in order for each CPU only. It is a byte stream: any buffer size
 * works. It ends once poll() would give POLLHUP and the rings are empty.
 * A file is either read() or has its rings mapped; the second kind gets EBUSY.
 */
#define PMUSTALL_STREAM_MAGIC "PMUSTRM"

struct pmustall_stream_header {
	char magic[8];
	__u32 size; /* the first record starts here */
	__u32 abi_version;
	__u32 machine; /* ELF's e_machine */
	__u32 backend;
	__u32 nr_cpus;
	__u32 nr_events;
	__u32 config_flags;
	__u32 target;
};

#endif /* _UAPI_PMUSTALL_H */
