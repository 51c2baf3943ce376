// SPDX-License-Identifier: GPL-2.0
/* Intel's efficiency cores, which have an event for nearly every node. */
#include <stddef.h>

#include "metrics/topdown/models/intel.h"

static double fetch_latency(struct evaluation *e)
{
	return per_slot(e, EV_LATENCY_SLOTS);
}

static double fetch_bandwidth(struct evaluation *e)
{
	return per_slot(e, EV_BANDWIDTH_SLOTS);
}

static double bad_speculation(struct evaluation *e)
{
	return per_slot(e, EV_SPECULATION_SLOTS);
}

static double mispredicts(struct evaluation *e)
{
	return per_slot(e, EV_MISPREDICT_SLOTS);
}

static double machine_clears(struct evaluation *e)
{
	return per_slot(e, EV_CLEAR_SLOTS);
}

static double core_bound(struct evaluation *e)
{
	return per_slot(e, EV_CORE_SLOTS);
}

static double memory_bound(struct evaluation *e)
{
	return value_of(e, BACKEND_BOUND) - value_of(e, CORE_BOUND);
}

#define RESOURCE_BOUND \
	"On this core, memory bound is what Intel calls resource bound: every backend stall but an allocation restriction."

static const struct stalls_model gracemont = {
	.names = "alderlake alderlaken",
	.title = "Gracemont",
	.core_type = "cpu_atom",
	.caveat = RESOURCE_BOUND,
	.base = &intel_model,
	.width = 5,
	.events = {
		[EV_CYCLES] = { "CPU_CLK_UNHALTED.CORE", 0x3c,
				"cycles cpu-cycles CPU_CLK_UNHALTED.THREAD" },
		[EV_FRONTEND_SLOTS] = { "TOPDOWN_FE_BOUND.ALL", 0x71, "topdown-fe-bound" },
		[EV_LATENCY_SLOTS] = { "TOPDOWN_FE_BOUND.FRONTEND_LATENCY", 0x7271 },
		[EV_BANDWIDTH_SLOTS] = { "TOPDOWN_FE_BOUND.FRONTEND_BANDWIDTH", 0x8d71 },
		[EV_MISPREDICT_SLOTS] = { "TOPDOWN_BAD_SPECULATION.MISPREDICT", 0x473 },
		[EV_CLEAR_SLOTS] = { "TOPDOWN_BAD_SPECULATION.MACHINE_CLEARS", 0x373 },
		[EV_BACKEND_SLOTS] = { "TOPDOWN_BE_BOUND.ALL", 0x74, "topdown-be-bound" },
		[EV_CORE_SLOTS] = { "TOPDOWN_BE_BOUND.ALLOC_RESTRICTIONS", 0x174 },
		[EV_RETIRED] = { "TOPDOWN_RETIRING.ALL", 0xc2, "topdown-retiring" },
	},
	.formulas = {
		[FETCH_LATENCY] = fetch_latency,
		[FETCH_BANDWIDTH] = fetch_bandwidth,
		[BRANCH_MISPREDICTS] = mispredicts,
		[MACHINE_CLEARS] = machine_clears,
		[MEMORY_BOUND] = memory_bound,
		[CORE_BOUND] = core_bound,
	},
};

static const struct stalls_model crestmont = {
	.names = "meteorlake sierraforest grandridge",
	.title = "Crestmont",
	.core_type = "cpu_atom",
	.caveat = RESOURCE_BOUND,
	.base = &gracemont,
	.width = 6,
	.events = {
		[EV_SPECULATION_SLOTS] = { "TOPDOWN_BAD_SPECULATION.ALL", 0x73, "topdown-bad-spec" },
		[EV_RETIRED] = { "TOPDOWN_RETIRING.ALL", 0x72, "topdown-retiring" },
	},
	.formulas = { [BAD_SPECULATION] = bad_speculation },
};

static const struct stalls_model skymont = {
	.names = "lunarlake arrowlake pantherlake",
	.title = "Skymont",
	.core_type = "cpu_atom",
	.base = &crestmont,
	.width = 8,
	.events = {
		[EV_FRONTEND_SLOTS] = { "TOPDOWN_FE_BOUND.ALL_P", 0x19c, "topdown-fe-bound" },
		[EV_LATENCY_SLOTS] = NO_EVENT,
		[EV_BANDWIDTH_SLOTS] = NO_EVENT,
		[EV_MISPREDICT_SLOTS] = NO_EVENT,
		[EV_CLEAR_SLOTS] = NO_EVENT,
		[EV_BACKEND_SLOTS] = { "TOPDOWN_BE_BOUND.ALL_P", 0x2a4, "topdown-be-bound" },
		[EV_CORE_SLOTS] = NO_EVENT,
		[EV_RETIRED] = { "TOPDOWN_RETIRING.ALL_P", 0x2c2, "topdown-retiring" },
	},
};

const struct stalls_model *const atom_models[] = { &gracemont, &crestmont, &skymont, NULL };
