// SPDX-License-Identifier: GPL-2.0
/* The formulas that vendors share, and the models that belong to no one CPU. */
#include "metrics/topdown/model.h"

static double cost(struct evaluation *e, unsigned int cache)
{
	return penalty_of(e, cache) * per_cycle(e, EV_L1_MISSES + cache);
}

static double miss_cost(struct evaluation *e)
{
	double sum = 0;

	for (unsigned int cache = 0; cache < NR_PENALTIES; cache++)
		if (penalty_of(e, cache) > 0)
			sum += value_of(e, L1_COST + cache);
	return sum;
}

static double l1_cost(struct evaluation *e)
{
	return cost(e, 0);
}

static double l2_cost(struct evaluation *e)
{
	return cost(e, 1);
}

static double l3_cost(struct evaluation *e)
{
	return cost(e, 2);
}

static double stall_share(struct evaluation *e)
{
	return per_cycle(e, EV_STALLS);
}

static double full_buffer_share(struct evaluation *e)
{
	return per_cycle(e, EV_FULL_BUFFER_STALLS);
}

static double recovery_cycles(struct evaluation *e)
{
	return count_of(e, EV_RECOVERY);
}

static double recovery_share(struct evaluation *e)
{
	return per_cycle(e, EV_RECOVERY);
}

const struct stalls_model common_model = {
	.formulas = {
		[RECOVERY_CYCLES] = recovery_cycles,
		[RECOVERY_SHARE] = recovery_share,
		[L1_COST] = l1_cost,
		[L2_COST] = l2_cost,
		[L3_COST] = l3_cost,
		[MISS_COST] = miss_cost,
		[STALL_SHARE] = stall_share,
		[FULL_BUFFER_SHARE] = full_buffer_share,
	},
};

static double mispredict_part(struct evaluation *e)
{
	double mispredicts = count_of(e, EV_MISPREDICTS);

	return ratio(mispredicts, mispredicts + count_of(e, EV_MACHINE_CLEARS));
}

static double frontend(struct evaluation *e)
{
	return per_slot(e, EV_FRONTEND_SLOTS);
}

static double backend(struct evaluation *e)
{
	return per_slot(e, EV_BACKEND_SLOTS);
}

static double retiring(struct evaluation *e)
{
	return per_slot(e, EV_RETIRED);
}

static double bad_speculation(struct evaluation *e)
{
	return 1 - value_of(e, FRONTEND_BOUND) - value_of(e, BACKEND_BOUND) - value_of(e, RETIRING);
}

static double fetch_bandwidth(struct evaluation *e)
{
	return value_of(e, FRONTEND_BOUND) - value_of(e, FETCH_LATENCY);
}

static double mispredicts(struct evaluation *e)
{
	return value_of(e, MISPREDICT_PART) * value_of(e, BAD_SPECULATION);
}

static double machine_clears(struct evaluation *e)
{
	return value_of(e, BAD_SPECULATION) - value_of(e, BRANCH_MISPREDICTS);
}

static double memory_bound(struct evaluation *e)
{
	return value_of(e, MEMORY_PART) * value_of(e, BACKEND_BOUND);
}

static double core_bound(struct evaluation *e)
{
	return value_of(e, BACKEND_BOUND) - value_of(e, MEMORY_BOUND);
}

static double light_operations(struct evaluation *e)
{
	return value_of(e, RETIRING) - value_of(e, HEAVY_OPERATIONS);
}

static double wasted_uops(struct evaluation *e)
{
	return count_of(e, EV_ISSUED) - count_of(e, EV_RETIRED);
}

static double wasted_uops_share(struct evaluation *e)
{
	return ratio(wasted_uops(e), count_of(e, EV_ISSUED));
}

/* A model has those of these whose events and steps it has. */
const struct stalls_model topdown_model = {
	.base = &common_model,
	.formulas = {
		[FRONTEND_BOUND] = frontend,
		[FETCH_BANDWIDTH] = fetch_bandwidth,
		[BAD_SPECULATION] = bad_speculation,
		[BRANCH_MISPREDICTS] = mispredicts,
		[MACHINE_CLEARS] = machine_clears,
		[BACKEND_BOUND] = backend,
		[MEMORY_BOUND] = memory_bound,
		[CORE_BOUND] = core_bound,
		[RETIRING] = retiring,
		[LIGHT_OPERATIONS] = light_operations,
		[WASTED_UOPS] = wasted_uops,
		[WASTED_UOPS_SHARE] = wasted_uops_share,
		[MISPREDICT_PART] = mispredict_part,
	},
};

/* The kernel has scaled these events to slots already, SMT included. */
static double kernel_frontend(struct evaluation *e)
{
	return ratio(count_of(e, EV_FRONTEND_SLOTS), count_of(e, EV_SLOTS));
}

static double kernel_retiring(struct evaluation *e)
{
	return ratio(count_of(e, EV_RETIRED), count_of(e, EV_SLOTS));
}

static double kernel_bad_speculation(struct evaluation *e)
{
	return ratio(wasted_uops(e) + count_of(e, EV_SPECULATION_SLOTS), count_of(e, EV_SLOTS));
}

static double kernel_backend(struct evaluation *e)
{
	return 1 - value_of(e, FRONTEND_BOUND) - value_of(e, BAD_SPECULATION) -
	       value_of(e, RETIRING);
}

const struct stalls_model kernel_topdown_model = {
	.title = "perf stat --topdown",
	.base = &topdown_model,
	.events = {
		[EV_SLOTS] = { "topdown-total-slots" },
		[EV_FRONTEND_SLOTS] = { "topdown-fetch-bubbles" },
		[EV_SPECULATION_SLOTS] = { "topdown-recovery-bubbles" },
		[EV_ISSUED] = { "topdown-slots-issued" },
		[EV_RETIRED] = { "topdown-slots-retired" },
	},
	.formulas = {
		[FRONTEND_BOUND] = kernel_frontend,
		[BAD_SPECULATION] = kernel_bad_speculation,
		[BACKEND_BOUND] = kernel_backend,
		[RETIRING] = kernel_retiring,
	},
};

static double ipc(struct evaluation *e)
{
	return per_cycle(e, EV_INSTRUCTIONS);
}

static double frontend_stall_share(struct evaluation *e)
{
	return per_cycle(e, EV_FRONTEND_STALLS);
}

static double backend_stall_share(struct evaluation *e)
{
	return per_cycle(e, EV_BACKEND_STALLS);
}

static double branch_miss_rate(struct evaluation *e)
{
	return ratio(count_of(e, EV_MISPREDICTS), count_of(e, EV_BRANCHES));
}

static double cache_miss_rate(struct evaluation *e)
{
	return ratio(count_of(e, EV_L3_MISSES), count_of(e, EV_CACHE_REFERENCES));
}

/* perf's generic names, with no encodings: the CPU's catalog has those. */
const struct stalls_model generic_model = {
	.title = "No top-down model",
	.base = &common_model,
	.events = {
		[EV_CYCLES] = { "cycles", 0, "cpu-cycles CPU_CLK_UNHALTED.THREAD" },
		[EV_INSTRUCTIONS] = { "instructions", 0, "INST_RETIRED INST_RETIRED.ANY" },
		[EV_FRONTEND_STALLS] = { "stalled-cycles-frontend", 0, "STALL_FRONTEND" },
		[EV_BACKEND_STALLS] = { "stalled-cycles-backend", 0, "STALL_BACKEND" },
		[EV_BRANCHES] = { "branches", 0, "branch-instructions" },
		[EV_MISPREDICTS] = { "branch-misses" },
		[EV_L1_MISSES] = { "L1-dcache-load-misses" },
		[EV_L3_MISSES] = { "cache-misses" },
		[EV_CACHE_REFERENCES] = { "cache-references" },
	},
	.formulas = {
		[IPC] = ipc,
		[FRONTEND_STALL_SHARE] = frontend_stall_share,
		[BACKEND_STALL_SHARE] = backend_stall_share,
		[BRANCH_MISS_RATE] = branch_miss_rate,
		[CACHE_MISS_RATE] = cache_miss_rate,
	},
};

const struct stalls_model printed_model = {
	.title = "As perf printed it",
	.base = &generic_model,
};
