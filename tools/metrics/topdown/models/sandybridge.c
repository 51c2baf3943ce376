// SPDX-License-Identifier: GPL-2.0
/* Sandy Bridge to Skylake, where two threads share four slots a cycle and nothing counts them. */
#include <math.h>
#include <stddef.h>

#include "metrics/topdown/models/intel.h"

const struct stalls_model intel_model = {
	.base = &topdown_model,
	.events = {
		[EV_CYCLES] = { "CPU_CLK_UNHALTED.THREAD", 0x3c,
				"cycles cpu-cycles CPU_CLK_UNHALTED.CORE UNHALTED_CORE_CYCLES" },
		[EV_INSTRUCTIONS] = { "INST_RETIRED.ANY", 0xc0, "instructions INSTRUCTION_RETIRED" },
		[EV_MISPREDICTS] = { "BR_MISP_RETIRED.ALL_BRANCHES", 0xc5, "branch-misses" },
		[EV_L3_MISSES] = { "LONGEST_LAT_CACHE.MISS", 0x412e, "cache-misses" },
	},
};

/* A thread has the whole core while its sibling sleeps, and half of it otherwise. */
static double sibling_factor(struct evaluation *e)
{
	return (1 + ratio(count_of(e, EV_ONE_THREAD_ACTIVE), count_of(e, EV_REFERENCE_CLOCK))) / 2;
}

static double core_cycles(struct evaluation *e)
{
	if (smt_of(e) == SMT_CORE)
		return count_of(e, EV_CYCLES_ANY) / 2;
	return count_of(e, EV_CYCLES) * (smt_of(e) == SMT_OFF ? 1 : value_of(e, SIBLING_FACTOR));
}

static double of_slots(struct evaluation *e, double slots)
{
	return ratio(slots, width_of(e) * core_cycles(e));
}

/* Intel halves the core's also for one thread, which is wrong by half while its sibling sleeps. */
static double recovery_cycles(struct evaluation *e)
{
	if (smt_of(e) == SMT_OFF || smt_of(e) == SMT_THREAD)
		return count_of(e, EV_RECOVERY);
	return count_of(e, EV_RECOVERY_ANY) / 2;
}

static double recovery_share(struct evaluation *e)
{
	return ratio(recovery_cycles(e), core_cycles(e));
}

/* Slots that took a uop or were lost to a recovery. */
static double issue_slots(struct evaluation *e)
{
	return count_of(e, EV_ISSUED) + width_of(e) * recovery_cycles(e);
}

static double frontend(struct evaluation *e)
{
	return of_slots(e, count_of(e, EV_FRONTEND_SLOTS));
}

static double retiring(struct evaluation *e)
{
	return of_slots(e, count_of(e, EV_RETIRED));
}

static double bad_speculation(struct evaluation *e)
{
	return of_slots(e, issue_slots(e) - count_of(e, EV_RETIRED));
}

static double backend(struct evaluation *e)
{
	return 1 - of_slots(e, count_of(e, EV_FRONTEND_SLOTS) + issue_slots(e));
}

/* Before Broadwell, events with a counter mask can count more cycles than there were. */
static double limited(struct evaluation *e, enum role role)
{
	return at_most(count_of(e, role), count_of(e, EV_CYCLES));
}

static double limited_fetch_latency(struct evaluation *e)
{
	return of_slots(e, width_of(e) * limited(e, EV_FRONTEND_STALLS));
}

static double fetch_latency(struct evaluation *e)
{
	return of_slots(e, width_of(e) * count_of(e, EV_FRONTEND_STALLS));
}

static double microcode(struct evaluation *e)
{
	return of_slots(e, ratio(count_of(e, EV_RETIRED), count_of(e, EV_ISSUED)) *
				   count_of(e, EV_MICROCODE));
}

static double extra_uops(struct evaluation *e)
{
	return of_slots(e, count_of(e, EV_RETIRED) + count_of(e, EV_FUSED) -
				   count_of(e, EV_INSTRUCTIONS));
}

/* Cycles that executed something, but less than this code could have. */
static double few_uops_cycles(struct evaluation *e)
{
	double ipc = per_cycle(e, EV_INSTRUCTIONS);
	double two = count_of(e, EV_EXECUTED_2), three = count_of(e, EV_EXECUTED_3);

	return count_of(e, EV_EXECUTED_1) - (isnan(ipc) ? NAN : ipc > 1.8 ? three : two);
}

static double memory_part(struct evaluation *e, double loads, double unproductive)
{
	double stores = count_of(e, EV_STORE_STALLS), empty = count_of(e, EV_SCHEDULER_EMPTY);
	double latency = value_of(e, FETCH_LATENCY);
	/* An empty scheduler is the frontend's fault, if that is slow. */
	double starved = isnan(latency) ? NAN : latency > 0.1 ? empty : 0;

	return ratio(loads + stores, unproductive - starved + stores);
}

static double sandybridge_memory_part(struct evaluation *e)
{
	return memory_part(e, limited(e, EV_MEMORY_STALLS),
			   limited(e, EV_STALLS) + few_uops_cycles(e));
}

/* Haswell counts executed uops for the whole core. */
static double haswell_memory_part(struct evaluation *e)
{
	return memory_part(e, limited(e, EV_MEMORY_STALLS),
			   limited(e, EV_STALLS) +
				   few_uops_cycles(e) / (smt_of(e) == SMT_OFF ? 1 : 2));
}

static double broadwell_memory_part(struct evaluation *e)
{
	return memory_part(e, count_of(e, EV_MEMORY_STALLS),
			   count_of(e, EV_STALLS) + few_uops_cycles(e));
}

double skylake_memory_part(struct evaluation *e)
{
	double stores = count_of(e, EV_STORE_STALLS);
	double few_uops =
		count_of(e, EV_EXECUTED_1) + value_of(e, RETIRING) * count_of(e, EV_EXECUTED_2);

	return ratio(count_of(e, EV_MEMORY_STALLS) + stores,
		     count_of(e, EV_STALLS) + few_uops + stores);
}

static const struct stalls_model sandybridge = {
	.names = "sandybridge jaketown",
	.title = "Sandy Bridge",
	.caveat = "Intel describes Sandy Bridge's recovery event as leaving out branch mispredictions, yet uses it for them: recovery cycles may be too few.",
	.base = &intel_model,
	.width = 4,
	.events = {
		[EV_CYCLES_ANY] = { "CPU_CLK_UNHALTED.THREAD_ANY", 0x20003c,
				    "CPU_CLK_UNHALTED.THREAD_P_ANY" },
		[EV_ONE_THREAD_ACTIVE] = { "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", 0x23c,
					   "CPU_CLK_THREAD_UNHALTED.ONE_THREAD_ACTIVE" },
		[EV_REFERENCE_CLOCK] = { "CPU_CLK_UNHALTED.REF_XCLK", 0x13c,
					 "CPU_CLK_THREAD_UNHALTED.REF_XCLK" },
		[EV_FRONTEND_SLOTS] = { "IDQ_UOPS_NOT_DELIVERED.CORE", 0x19c },
		[EV_FRONTEND_STALLS] = { "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE",
					 0x400019c },
		[EV_ISSUED] = { "UOPS_ISSUED.ANY", 0x10e },
		[EV_RETIRED] = { "UOPS_RETIRED.RETIRE_SLOTS", 0x2c2 },
		[EV_MICROCODE] = { "IDQ.MS_UOPS", 0x3079 },
		[EV_RECOVERY] = { "INT_MISC.RECOVERY_CYCLES", 0x100030d },
		[EV_RECOVERY_ANY] = { "INT_MISC.RECOVERY_CYCLES_ANY", 0x120030d },
		[EV_MACHINE_CLEARS] = { "MACHINE_CLEARS.COUNT", 0x10401c3 },
		[EV_STALLS] = { "CYCLE_ACTIVITY.CYCLES_NO_DISPATCH", 0x40004a3, .counters = 0xf },
		[EV_MEMORY_STALLS] = { "CYCLE_ACTIVITY.STALLS_L1D_PENDING", 0x60006a3, .counters = 0x4 },
		[EV_STORE_STALLS] = { "RESOURCE_STALLS.SB", 0x8a2 },
		[EV_FULL_BUFFER_STALLS] = { "RESOURCE_STALLS.ANY", 0x1a2 },
		[EV_SCHEDULER_EMPTY] = { "RS_EVENTS.EMPTY_CYCLES", 0x15e },
		[EV_EXECUTED_1] = { "UOPS_DISPATCHED.THREAD:c1", 0x10001b1 },
		[EV_EXECUTED_2] = { "UOPS_DISPATCHED.THREAD:c2", 0x20001b1 },
		[EV_EXECUTED_3] = { "UOPS_DISPATCHED.THREAD:c3", 0x30001b1 },
		[EV_L1_MISSES] = { "L1D.REPLACEMENT", 0x151, "L1-dcache-load-misses" },
		[EV_L2_MISSES] = { "L2_LINES_IN.ALL", 0x7f1 },
	},
	.formulas = {
		[FRONTEND_BOUND] = frontend,
		[FETCH_LATENCY] = limited_fetch_latency,
		[BAD_SPECULATION] = bad_speculation,
		[BACKEND_BOUND] = backend,
		[RETIRING] = retiring,
		[HEAVY_OPERATIONS] = microcode,
		[RECOVERY_CYCLES] = recovery_cycles,
		[RECOVERY_SHARE] = recovery_share,
		[SIBLING_FACTOR] = sibling_factor,
		[MEMORY_PART] = sandybridge_memory_part,
	},
};

static const struct stalls_model ivybridge = {
	.names = "ivybridge ivytown",
	.title = "Ivy Bridge",
	.base = &sandybridge,
	.events = {
		[EV_STALLS] = { "CYCLE_ACTIVITY.CYCLES_NO_EXECUTE", 0x40004a3, .counters = 0xf },
		[EV_MEMORY_STALLS] = { "CYCLE_ACTIVITY.STALLS_LDM_PENDING", 0x60006a3, .counters = 0xf },
		[EV_EXECUTED_1] = { "UOPS_EXECUTED.CYCLES_GE_1_UOP_EXEC", 0x10001b1 },
		[EV_EXECUTED_2] = { "UOPS_EXECUTED.CYCLES_GE_2_UOPS_EXEC", 0x20001b1 },
		[EV_EXECUTED_3] = { "UOPS_EXECUTED.CYCLES_GE_3_UOPS_EXEC", 0x30001b1 },
	},
};

static const struct stalls_model haswell = {
	.names = "haswell haswellx",
	.title = "Haswell",
	.base = &ivybridge,
	.events = {
		[EV_EXECUTED_1] = { "UOPS_EXECUTED.CORE:c1", 0x10002b1 },
		[EV_EXECUTED_2] = { "UOPS_EXECUTED.CORE:c2", 0x20002b1 },
		[EV_EXECUTED_3] = { "UOPS_EXECUTED.CORE:c3", 0x30002b1 },
	},
	.formulas = { [MEMORY_PART] = haswell_memory_part },
};

static const struct stalls_model broadwell = {
	.names = "broadwell broadwellde broadwellx",
	.title = "Broadwell",
	.base = &ivybridge,
	.events = {
		[EV_STALLS] = { "CYCLE_ACTIVITY.STALLS_TOTAL", 0x40004a3 },
		[EV_MEMORY_STALLS] = { "CYCLE_ACTIVITY.STALLS_MEM_ANY", 0x60006a3 },
	},
	.formulas = {
		[FETCH_LATENCY] = fetch_latency,
		[MEMORY_PART] = broadwell_memory_part,
	},
};

static const struct stalls_model skylake = {
	.names = "skylake skylakex cascadelakex",
	.title = "Skylake",
	.base = &broadwell,
	.events = {
		[EV_FUSED] = { "UOPS_RETIRED.MACRO_FUSED", 0x4c2 },
		[EV_RECOVERY] = { "INT_MISC.RECOVERY_CYCLES", 0x10d },
		[EV_RECOVERY_ANY] = { "INT_MISC.RECOVERY_CYCLES_ANY", 0x20010d },
		[EV_MEMORY_STALLS] = { "CYCLE_ACTIVITY.STALLS_MEM_ANY", 0x140014a3 },
		[EV_STORE_STALLS] = { "EXE_ACTIVITY.BOUND_ON_STORES", 0x40a6 },
		[EV_EXECUTED_1] = { "EXE_ACTIVITY.1_PORTS_UTIL", 0x2a6 },
		[EV_EXECUTED_2] = { "EXE_ACTIVITY.2_PORTS_UTIL", 0x4a6 },
		[EV_EXECUTED_3] = NO_EVENT,
		[EV_L2_MISSES] = { "L2_LINES_IN.ALL", 0x1ff1 },
	},
	.formulas = {
		[HEAVY_OPERATIONS] = extra_uops,
		[MEMORY_PART] = skylake_memory_part,
	},
};

/* Level 1 events alone do not tell them apart, so the commonest stands first. */
const struct stalls_model *const sandybridge_models[] = {
	&skylake, &broadwell, &haswell, &ivybridge, &sandybridge, NULL,
};
