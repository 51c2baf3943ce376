// SPDX-License-Identifier: GPL-2.0
/* The PMU of each profile. The file "profiles" gives the CPU model that goes with it. */
#include <string.h>

#include "pmu.h"

#define INTEL(perfmon, general_counters, fixed_counters, architectural_events)        \
	.vendor = &intel_vendor, .version = (perfmon), .general = (general_counters), \
	.fixed = (fixed_counters), .listed_events = (architectural_events), .counter_bits = 48

#define EXTRA_BITS(offcore, frontend)                   \
	.extra_valid = { [EXTRA_OFFCORE_0] = (offcore), \
			 [EXTRA_OFFCORE_1] = (offcore), \
			 [EXTRA_LOAD_LATENCY] = 0xffff, \
			 [EXTRA_FRONTEND] = (frontend) }

#define PEBS(kind, format) .pebs = PEBS_##kind, .pebs_format = (format)

#define GOLDEN_COVE                                                             \
	.events = &golden_cove_events, .metrics = 8, .full_width_writes = true, \
	.lbr_format = LBR_ARCHITECTURAL, .lbr_depth = 32, EXTRA_BITS(0x3fffffffff, 0x7fff1f)

/* Leaf 0xA has what both kinds of core have in common: neither slots nor back-end bound slots. */
#define LUNAR_LAKE_CORE                                                                  \
	.listed_general = 8, .listed_fixed = 3, .core_model = 3, .absent_events = 0x280, \
	.full_width_writes = true, .lbr_format = LBR_ARCHITECTURAL, .lbr_depth = 32

#define LION_COVE                                                                \
	LUNAR_LAKE_CORE, .events = &lion_cove_events, .extended_events = 0x1dff, \
			 .core_type = 0x40, .metrics = 8, EXTRA_BITS(0xfffffffffff, 0x7fff1f)

#define SKYMONT                                                                                   \
	LUNAR_LAKE_CORE, .events = &skymont_events, .extended_events = 0x1f7f, .core_type = 0x20, \
			 .topdown_counters = true, EXTRA_BITS(0x3ff3ffffffffff, 0)

static const struct pmu_profile skymont_v5 = { INTEL(5, 8, 3, 13), SKYMONT, PEBS(SKYMONT, 5) };
static const struct pmu_profile skymont_v6 = { INTEL(6, 8, 3, 13), SKYMONT, PEBS(SKYMONT, 6) };

static const struct pmu_profile gracemont_core = {
	INTEL(5, 6, 3, 7), .events = &gracemont_events, .core_type = 0x20,
	.core_model = 1,   .full_width_writes = true,	.lbr_format = LBR_ARCHITECTURAL,
	.lbr_depth = 32,   EXTRA_BITS(0x3fffffffff, 0), PEBS(GRACEMONT, 4),
};

static const struct pmu_profile profiles[] = {
	{
		.name = "core2",
		.vendor = &intel_vendor,
		.version = 2,
		.general = 2,
		.fixed = 3,
		.listed_events = 7,
		.counter_bits = 40,
		.events = &core2_events,
		.lbr_format = LBR_ADDRESSES,
		.lbr_depth = 4,
		PEBS(NEHALEM, 0),
	},
	{
		/* Lynnfield denies the reference clock and mispredicted branches. */
		.name = "nehalem",
		INTEL(3, 4, 3, 7),
		.absent_events = 0x44,
		.events = &nehalem_events,
		.shares_offcore = true,
		.any_thread = true,
		.lbr_format = LBR_FLAG_IN_FROM,
		.lbr_depth = 16,
		.extra_valid = { [EXTRA_OFFCORE_0] = 0xffff, [EXTRA_LOAD_LATENCY] = 0xffff },
		PEBS(NEHALEM, 1),
	},
	{
		.name = "westmere",
		INTEL(3, 4, 3, 7),
		.absent_events = 0x4,
		.events = &westmere_events,
		.shares_offcore = true,
		.full_width_writes = true,
		.any_thread = true,
		.lbr_format = LBR_FLAG_IN_FROM,
		.lbr_depth = 16,
		EXTRA_BITS(0xffff, 0),
		PEBS(NEHALEM, 1),
	},
	{
		.name = "snb",
		INTEL(3, 4, 3, 7),
		.events = &snb_events,
		.leaks_to_sibling = true,
		.full_width_writes = true,
		.any_thread = true,
		.lbr_format = LBR_FLAG_IN_FROM,
		.lbr_depth = 16,
		EXTRA_BITS(0x3fffff8fff, 0),
		PEBS(SANDY_BRIDGE, 1),
	},
	{
		.name = "haswell",
		INTEL(3, 4, 3, 7),
		.events = &haswell_events,
		.leaks_to_sibling = true,
		.full_width_writes = true,
		.any_thread = true,
		.lbr_format = LBR_TSX_FLAGS_IN_FROM,
		.lbr_depth = 16,
		EXTRA_BITS(0x3fffff8fff, 0),
		PEBS(HASWELL, 2),
	},
	{
		.name = "skylake",
		INTEL(4, 4, 3, 7),
		.events = &skylake_events,
		.full_width_writes = true,
		.any_thread = true,
		.lbr_format = LBR_WITH_INFO,
		.lbr_depth = 32,
		EXTRA_BITS(0x3fffff8fff, 0x7fff17),
		PEBS(SKYLAKE, 3),
	},
	{
		.name = "icelake",
		INTEL(5, 8, 4, 8),
		.events = &icelake_events,
		.metrics = 4,
		.restart_is_speculation = true,
		.full_width_writes = true,
		.lbr_format = LBR_WITH_INFO,
		.lbr_depth = 32,
		EXTRA_BITS(0x3fffffbfff, 0x7fff17),
		PEBS(ICE_LAKE, 4),
	},
	{
		.name = "spr",
		INTEL(5, 8, 4, 8),
		GOLDEN_COVE,
		PEBS(GOLDEN_COVE, 4),
		.loads_need_aux = true,
	},
	{
		/* Like Alder Lake, it enumerates only what both kinds of core have. */
		.name = "hybrid",
		INTEL(5, 8, 4, 7),
		GOLDEN_COVE,
		.listed_general = 6,
		.listed_fixed = 3,
		.core_type = 0x40,
		.core_model = 1,
		.unlisted_metrics = true,
		.odd_cpus = &gracemont_core,
		PEBS(GOLDEN_COVE, 4),
		.loads_need_aux = true,
	},
	{
		.name = "alderlake-p",
		INTEL(5, 8, 4, 8),
		GOLDEN_COVE,
		.unlisted_metrics = true,
		PEBS(GOLDEN_COVE, 4),
		.loads_need_aux = true,
	},
	{
		.name = "arrowlake-h",
		INTEL(5, 10, 4, 13),
		LION_COVE,
		.odd_cpus = &skymont_v5,
		PEBS(LION_COVE, 5),
	},
	{
		.name = "lunarlake",
		INTEL(6, 10, 4, 13),
		LION_COVE,
		.odd_cpus = &skymont_v6,
		PEBS(LION_COVE, 6),
	},
	{
		.name = "v6",
		INTEL(6, 10, 4, 8),
		GOLDEN_COVE,
		.listed_general = 8,
		.extended_events = 0xff,
		PEBS(GOLDEN_COVE, 5),
	},
	{
		.name = "future",
		INTEL(5, 6, 3, 7),
		.events = &architectural_events,
		.full_width_writes = true,
		PEBS(ARCHITECTURAL, 15),
	},
	{
		.name = "kvm-skx",
		INTEL(2, 4, 3, 7),
		.kvm_guest = true,
		.events = &skylake_events,
		.full_width_writes = true,
	},
	{
		.name = "kvm-spr",
		INTEL(2, 8, 3, 8),
		.kvm_guest = true,
		.events = &golden_cove_events,
		.full_width_writes = true,
	},
	{
		.name = "amd-legacy",
		.vendor = &amd_vendor,
		.general = 4,
		.counter_bits = 48,
		.events = &k10_events,
	},
	{
		.name = "bulldozer",
		.vendor = &amd_vendor,
		.general = 6,
		.counter_bits = 48,
		.events = &bulldozer_events,
		.core_counters = true,
	},
	{
		.name = "zen2",
		.vendor = &amd_vendor,
		.general = 6,
		.counter_bits = 48,
		.events = &zen2_events,
		.halt_loses_ibs_valid = true,
		.core_counters = true,
		.merges_pairs = true,
	},
	{
		.name = "zen4",
		.vendor = &amd_vendor,
		.version = 2,
		.general = 6,
		.counter_bits = 48,
		.events = &zen4_events,
		.lbr_format = LBR_AMD,
		.lbr_depth = 16,
		.ibs_zen4 = true,
		.core_counters = true,
		.merges_pairs = true,
	},
	{
		.name = "none",
		INTEL(0, 0, 0, 0),
		.events = &architectural_events,
	},
	{}
};

const struct pmu_profile *profile_find(const char *name)
{
	for (const struct pmu_profile *profile = profiles; profile->name; profile++) {
		if (!strcmp(profile->name, name))
			return profile;
	}
	return NULL;
}
