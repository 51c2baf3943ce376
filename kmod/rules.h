/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an encoding needs of a core: which bits it may have, which counters can take it, and
 * which extra register goes with it. Like assign.c, this is compiled into the module and into
 * the reader, and has no state.
 */
#ifndef PMUSTALL_RULES_H
#define PMUSTALL_RULES_H

#ifndef __KERNEL__
#include <stddef.h>
#endif

#include "assign.h"

#define PMUSTALL_FIXED(n) (1ULL << (PMUSTALL_COUNTER_FIXED + (n)))

/* Intel's event-select bits that only some CPUs have. */
#define INTEL_SELECT_ANY_THREAD (1ULL << 21)
#define INTEL_SELECT_EQUAL (1ULL << 36) /* compare the counter mask for equality */
#define INTEL_SELECT_UMASK2 (0xffULL << 40)

#define INTEL_NR_METRICS 8

#define INTEL_OFFCORE_0 0x1a6
#define INTEL_OFFCORE_1 0x1a7
#define INTEL_LOAD_LATENCY 0x3f6
#define INTEL_FRONTEND 0x3f7

#define SPARC_PCR 16 /* its number among the ancillary state registers */

enum pmustall_arm_version {
	PMUSTALL_ARM_V1 = 1,
	PMUSTALL_ARM_V2,
	PMUSTALL_ARM_V3,
	PMUSTALL_ARM_V3P1,
};

/* One type of core. The module asks the CPU, and the reader its table of models. */
struct pmustall_core {
	enum pmustall_backend backend; /* with NONE, any general counter takes any event */
	__u8 family; /* x86 */
	__u8 model; /* Intel */
	__u8 version; /* Intel's perfmon version, or enum pmustall_arm_version */
	bool small; /* Intel: an Atom */
	__u64 counters;
	__u64 optional_bits; /* the INTEL_SELECT_* bits that it has */
	/* Intel: a bit for each architectural event. Arm: events from 0, and from 0x4000. */
	__u64 absent_events[2];
};

/*
 * Fills in @demand, but for its group. Returns PMUSTALL_REASON_NONE or _EVENT_ABSENT; or
 * _ENCODING or _EXTRA, with the bits that are not allowed in *@excess.
 */
enum pmustall_reason pmustall_demand_for(const struct pmustall_core *core,
					 const struct pmustall_encoding *encoding,
					 struct pmustall_demand *demand, __u64 *excess);

/* Adds to @demand what the modes in an event's @flags need. */
void pmustall_demand_modes(const struct pmustall_core *core, __u32 flags,
			   struct pmustall_demand *demand);

/* The fixed counter or PERF_METRICS byte for @config, as a mask, even if @core lacks it; or 0. */
__u64 pmustall_fixed_counter(const struct pmustall_core *core, __u64 config);

/* Whether @config counts instructions, cycles or slots, and so rises whenever code runs. */
bool pmustall_is_dense(const struct pmustall_core *core, __u64 config);

/* The MSR that takes the extra value of @config, or 0. */
__u32 pmustall_extra_register(const struct pmustall_core *core, __u64 config);

/* The same offcore event on the other MSR, or @config itself if there is none. */
__u64 pmustall_offcore_twin(const struct pmustall_core *core, __u64 config);

#endif
