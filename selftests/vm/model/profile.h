/* SPDX-License-Identifier: GPL-2.0 */
/* What sets one emulated PMU apart from another. */
#ifndef PMU_MODEL_PROFILE_H
#define PMU_MODEL_PROFILE_H

#include "events.h"

/* The values are those of the format field in PERF_CAPABILITIES, which AMD lacks. */
enum lbr_format {
	LBR_NONE = 0,
	LBR_ADDRESSES = 2,
	LBR_FLAG_IN_FROM = 3,
	LBR_TSX_FLAGS_IN_FROM = 4,
	LBR_WITH_INFO = 5,
	LBR_ARCHITECTURAL = 0x3f,
	LBR_AMD,
};

/* Whose PEBS it is. Those from Ice Lake on have adaptive records. */
enum pebs_kind {
	PEBS_NONE,
	PEBS_ARCHITECTURAL, /* only announced */
	PEBS_NEHALEM,
	PEBS_SANDY_BRIDGE,
	PEBS_HASWELL,
	PEBS_SKYLAKE,
	PEBS_ICE_LAKE,
	PEBS_GOLDEN_COVE,
	PEBS_LION_COVE,
	PEBS_GRACEMONT,
	PEBS_SKYMONT,
};

struct pmu_profile {
	const char *name;
	const struct pmu_vendor *vendor;
	const struct core_events *events;
	const struct pmu_profile *odd_cpus; /* on a hybrid part */
	unsigned int version; /* of Intel's perfmon; 2 for AMD's PerfMonV2 */
	unsigned int general;
	unsigned int fixed;
	unsigned int counter_bits;
	bool kvm_guest;
	enum lbr_format lbr_format;
	unsigned int lbr_depth;

	/* Intel */
	unsigned int listed_general; /* what CPUID leaf 0xA admits to, where that is less */
	unsigned int listed_fixed;
	unsigned int listed_events; /* the length of leaf 0xA's mask of architectural events */
	unsigned int absent_events; /* and the mask */
	unsigned int extended_events; /* those that leaf 0x23 has; 0: no such leaf */
	unsigned int core_type; /* in CPUID leaf 0x1A */
	unsigned int core_model; /* likewise */
	unsigned int metrics; /* bytes of PERF_METRICS */
	bool unlisted_metrics; /* PERF_CAPABILITIES denies them */
	bool topdown_counters; /* fixed counters 4 to 6 */
	bool leaks_to_sibling; /* errata BJ122, BV98 and HSD29 */
	bool shares_offcore; /* the registers, with the sibling */
	bool full_width_writes;
	bool any_thread;
	bool restart_is_speculation; /* in PERF_METRICS; Ice Lake's formulas move it back */
	uint64_t extra_valid[EXTRA_REGISTERS]; /* 0: no such register */
	enum pebs_kind pebs;
	unsigned int pebs_format;
	bool loads_need_aux; /* their source is valid only while event 0x8203 counts */

	/* AMD */
	bool core_counters; /* six at their own addresses, and IBS */
	bool merges_pairs;
	bool ibs_zen4; /* IBS has the later list of data sources */
	bool halt_loses_ibs_valid; /* erratum 1215 */
};

/* NULL for an unknown name. */
const struct pmu_profile *profile_find(const char *name);

#endif
