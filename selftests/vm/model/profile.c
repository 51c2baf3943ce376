// SPDX-License-Identifier: GPL-2.0
/* The PMU of each profile. The file "profiles" gives the CPU model that goes with it. */
#include <string.h>

#include "pmu.h"

#define INTEL(perfmon, general_counters, fixed_counters)                              \
	.vendor = &intel_vendor, .version = (perfmon), .general = (general_counters), \
	.fixed = (fixed_counters), .counter_bits = 48

#define EXTRA_BITS(offcore, frontend)                   \
	.extra_valid = { [EXTRA_OFFCORE_0] = (offcore), \
			 [EXTRA_OFFCORE_1] = (offcore), \
			 [EXTRA_LOAD_LATENCY] = 0xffff, \
			 [EXTRA_FRONTEND] = (frontend) }

#define GOLDEN_COVE                                                             \
	.events = &golden_cove_events, .metrics = 8, .full_width_writes = true, \
	.lbr_format = LBR_ARCHITECTURAL, .lbr_depth = 32, EXTRA_BITS(0x3fffffffff, 0x7fff1f)

static const struct pmu_profile efficient_core = {
	INTEL(5, 6, 3),
	.events = &gracemont_events,
	.core_type = 0x20,
	.full_width_writes = true,
	.lbr_format = LBR_ARCHITECTURAL,
	.lbr_depth = 32,
	EXTRA_BITS(0x3fffffffff, 0),
};

static const struct pmu_profile profiles[] = {
	{
		.name = "core2",
		.vendor = &intel_vendor,
		.version = 2,
		.general = 2,
		.fixed = 3,
		.counter_bits = 40,
		.events = &core2_events,
		.lbr_format = LBR_ADDRESSES,
		.lbr_depth = 4,
	},
	{
		.name = "snb",
		INTEL(3, 4, 3),
		.events = &snb_events,
		.full_width_writes = true,
		.any_thread = true,
		.lbr_format = LBR_FLAG_IN_FROM,
		.lbr_depth = 16,
		EXTRA_BITS(0x3fffff8fff, 0),
	},
	{
		.name = "skylake",
		INTEL(4, 4, 3),
		.events = &skylake_events,
		.full_width_writes = true,
		.any_thread = true,
		.lbr_format = LBR_WITH_INFO,
		.lbr_depth = 32,
		EXTRA_BITS(0x3fffff8fff, 0x7fff17),
	},
	{
		.name = "icelake",
		INTEL(5, 8, 4),
		.events = &icelake_events,
		.metrics = 4,
		.restart_is_speculation = true,
		.full_width_writes = true,
		.lbr_format = LBR_WITH_INFO,
		.lbr_depth = 32,
		EXTRA_BITS(0x3fffffbfff, 0x7fff17),
	},
	{
		.name = "spr",
		INTEL(5, 8, 4),
		GOLDEN_COVE,
	},
	{
		/* Like Alder Lake, it enumerates only what both kinds of core have. */
		.name = "hybrid",
		INTEL(5, 8, 4),
		GOLDEN_COVE,
		.listed_general = 6,
		.listed_fixed = 3,
		.core_type = 0x40,
		.odd_cpus = &efficient_core,
	},
	{
		.name = "v6",
		INTEL(6, 10, 4),
		GOLDEN_COVE,
		.listed_general = 8,
	},
	{
		.name = "future",
		INTEL(5, 6, 3),
		.events = &architectural_events,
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
		.name = "zen2",
		.vendor = &amd_vendor,
		.general = 6,
		.counter_bits = 48,
		.events = &zen2_events,
		.zen = true,
	},
	{
		.name = "zen4",
		.vendor = &amd_vendor,
		.version = 2,
		.general = 6,
		.counter_bits = 48,
		.events = &zen4_events,
		.zen = true,
	},
	{
		.name = "none",
		INTEL(0, 0, 0),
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
