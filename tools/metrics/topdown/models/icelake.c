// SPDX-License-Identifier: GPL-2.0
/* Ice Lake and later, which count each thread's own slots and divide them in PERF_METRICS. */
#include <stddef.h>

#include "metrics/topdown/models/intel.h"

#define ICE_LAKES "icelake icelakex tigerlake rocketlake"
#define GOLDEN_COVES "sapphirerapids emeraldrapids graniterapids alderlake meteorlake"

static double level_1_slots(struct evaluation *e)
{
	return count_of(e, EV_METRIC_RETIRING) + count_of(e, EV_METRIC_BAD_SPECULATION) +
	       count_of(e, EV_METRIC_FRONTEND) + count_of(e, EV_METRIC_BACKEND);
}

static double metric(struct evaluation *e, enum role role)
{
	/* The events that Intel's formulas take where there is no PERF_METRICS. */
	static const enum role substitutes[] = {
		[EV_METRIC_RETIRING] = EV_RETIRED,
		[EV_METRIC_FRONTEND] = EV_FRONTEND_SLOTS,
		[EV_METRIC_BACKEND] = EV_BACKEND_SLOTS,
		[EV_METRIC_HEAVY] = EV_MICROCODE,
		[EV_METRIC_MISPREDICTS] = EV_MISPREDICT_SLOTS,
		[EV_METRIC_MEMORY] = EV_MEMORY_STALLS,
	};

	if (!has_event(e, role))
		return ratio(count_of(e, substitutes[role]), count_of(e, EV_SLOTS));
	/* The bytes are rounded, so their own sum is a better whole than the slots are. */
	return ratio(count_of(e, role), level_1_slots(e));
}

/* With no correction there is no need for the slots either. */
static double corrected(struct evaluation *e, enum role role)
{
	double events = correction(e, role), share = ratio(events, count_of(e, EV_SLOTS));

	return events > 0 ? share : 0;
}

static double slots_accounted(struct evaluation *e)
{
	return ratio(level_1_slots(e), count_of(e, EV_SLOTS));
}

static double frontend(struct evaluation *e)
{
	return metric(e, EV_METRIC_FRONTEND) - corrected(e, EV_DROPPED_SLOTS);
}

static double backend(struct evaluation *e)
{
	return metric(e, EV_METRIC_BACKEND) + width_of(e) * corrected(e, EV_ALL_CLEARS);
}

static double retiring(struct evaluation *e)
{
	return metric(e, EV_METRIC_RETIRING);
}

static double icelake_fetch_latency(struct evaluation *e)
{
	return ratio(width_of(e) * count_of(e, EV_FRONTEND_STALLS), count_of(e, EV_SLOTS)) -
	       corrected(e, EV_DROPPED_SLOTS);
}

static double icelake_heavy(struct evaluation *e)
{
	double kept = ratio(count_of(e, EV_RETIRED), count_of(e, EV_ISSUED));
	double microcode = ratio(kept * count_of(e, EV_MICROCODE), count_of(e, EV_SLOTS));
	/* Only the first decoder makes several uops of one instruction. */
	double extra = count_of(e, EV_DECODED_FIRST) - count_of(e, EV_DECODED_FIRST_CYCLES);
	double decoded = count_of(e, EV_DECODED), retired = value_of(e, RETIRING);

	return microcode + (decoded == 0 ? 0 : retired * ratio(extra, decoded));
}

static const struct stalls_model icelake = {
	.names = ICE_LAKES,
	.title = "Ice Lake",
	.base = &intel_model,
	.width = 5,
	.events = {
		[EV_SLOTS] = { "slots", 0x400, "TOPDOWN.SLOTS" },
		[EV_METRIC_RETIRING] = { "topdown-retiring", 0x8000, "PERF_METRICS.RETIRING" },
		[EV_METRIC_BAD_SPECULATION] = { "topdown-bad-spec", 0x8100,
						"PERF_METRICS.BAD_SPECULATION" },
		[EV_METRIC_FRONTEND] = { "topdown-fe-bound", 0x8200,
					 "PERF_METRICS.FRONTEND_BOUND" },
		[EV_METRIC_BACKEND] = { "topdown-be-bound", 0x8300, "PERF_METRICS.BACKEND_BOUND" },
		[EV_FRONTEND_SLOTS] = { "IDQ_UOPS_NOT_DELIVERED.CORE", 0x19c },
		[EV_FRONTEND_STALLS] = { "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE",
					 0x500019c },
		[EV_DROPPED_SLOTS] = { "INT_MISC.UOP_DROPPING", 0x100d },
		[EV_ISSUED] = { "UOPS_ISSUED.ANY", 0x10e },
		[EV_RETIRED] = { "UOPS_RETIRED.SLOTS", 0x2c2 },
		[EV_MICROCODE] = { "IDQ.MS_UOPS", 0x3079, .counters = 0xf },
		[EV_DECODED] = { "IDQ.MITE_UOPS", 0x479, .counters = 0xf },
		[EV_DECODED_FIRST] = { "UOPS_DECODED.DEC0", 0x156, .counters = 0xf },
		[EV_DECODED_FIRST_CYCLES] = { "UOPS_DECODED.DEC0:c1", 0x1000156, .counters = 0xf },
		[EV_RECOVERY] = { "INT_MISC.RECOVERY_CYCLES", 0x10d },
		[EV_MACHINE_CLEARS] = { "MACHINE_CLEARS.COUNT", 0x10401c3 },
		[EV_ALL_CLEARS] = { "INT_MISC.CLEARS_COUNT", 0x104010d },
		[EV_STALLS] = { "CYCLE_ACTIVITY.STALLS_TOTAL", 0x40004a3 },
		[EV_MEMORY_STALLS] = { "CYCLE_ACTIVITY.STALLS_MEM_ANY", 0x140014a3 },
		[EV_STORE_STALLS] = { "EXE_ACTIVITY.BOUND_ON_STORES", 0x20040a6 },
		[EV_EXECUTED_1] = { "EXE_ACTIVITY.1_PORTS_UTIL", 0x2a6 },
		[EV_EXECUTED_2] = { "EXE_ACTIVITY.2_PORTS_UTIL", 0x4a6 },
		[EV_L1_MISSES] = { "L1D.REPLACEMENT", 0x151, "L1-dcache-load-misses", .counters = 0xf },
		[EV_L2_MISSES] = { "L2_LINES_IN.ALL", 0x1ff1, .counters = 0xf },
	},
	.formulas = {
		[FRONTEND_BOUND] = frontend,
		[FETCH_LATENCY] = icelake_fetch_latency,
		[BACKEND_BOUND] = backend,
		[RETIRING] = retiring,
		[HEAVY_OPERATIONS] = icelake_heavy,
		[MEMORY_PART] = skylake_memory_part,
		[SLOTS_ACCOUNTED] = slots_accounted,
	},
};

static double fetch_latency(struct evaluation *e)
{
	return metric(e, EV_METRIC_FETCH_LATENCY) - corrected(e, EV_DROPPED_SLOTS);
}

static double mispredicts(struct evaluation *e)
{
	return metric(e, EV_METRIC_MISPREDICTS);
}

static double memory_bound(struct evaluation *e)
{
	return metric(e, EV_METRIC_MEMORY);
}

static double heavy(struct evaluation *e)
{
	return metric(e, EV_METRIC_HEAVY);
}

static const struct stalls_model golden_cove = {
	.names = GOLDEN_COVES,
	.title = "Golden Cove or Redwood Cove",
	.core_type = "cpu_core",
	.base = &icelake,
	.width = 6,
	.events = {
		[EV_METRIC_HEAVY] = { "topdown-heavy-ops", 0x8400, "PERF_METRICS.HEAVY_OPERATIONS" },
		[EV_METRIC_MISPREDICTS] = { "topdown-br-mispredict", 0x8500,
					    "PERF_METRICS.BRANCH_MISPREDICTS" },
		[EV_METRIC_FETCH_LATENCY] = { "topdown-fetch-lat", 0x8600,
					      "PERF_METRICS.FETCH_LATENCY" },
		[EV_METRIC_MEMORY] = { "topdown-mem-bound", 0x8700, "PERF_METRICS.MEMORY_BOUND" },
		[EV_FRONTEND_SLOTS] = { "IDQ_BUBBLES.CORE", 0x19c },
		[EV_FRONTEND_STALLS] = { "IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE", 0x600019c },
		[EV_DROPPED_SLOTS] = { "INT_MISC.UOP_DROPPING", 0x10ad },
		[EV_ISSUED] = { "UOPS_ISSUED.ANY", 0x1ae },
		[EV_MICROCODE] = { "UOPS_RETIRED.HEAVY", 0x1c2 },
		[EV_DECODED] = NO_EVENT,
		[EV_DECODED_FIRST] = NO_EVENT,
		[EV_DECODED_FIRST_CYCLES] = NO_EVENT,
		[EV_RECOVERY] = { "INT_MISC.RECOVERY_CYCLES", 0x1ad },
		[EV_ALL_CLEARS] = NO_EVENT,
		[EV_MEMORY_STALLS] = { "TOPDOWN.MEMORY_BOUND_SLOTS", 0x10a4 },
		[EV_STORE_STALLS] = NO_EVENT,
		[EV_L2_MISSES] = { "L2_LINES_IN.ALL", 0x1f25, .counters = 0xf },
	},
	.formulas = {
		[FETCH_LATENCY] = fetch_latency,
		[BRANCH_MISPREDICTS] = mispredicts,
		[MEMORY_BOUND] = memory_bound,
		[HEAVY_OPERATIONS] = heavy,
	},
};

/* Only those events that Linux 6.12 lists for it. */
static const struct stalls_model lion_cove = {
	.names = "lunarlake arrowlake pantherlake",
	.title = "Lion Cove",
	.core_type = "cpu_core",
	.base = &golden_cove,
	.width = 8,
	.events = {
		[EV_FRONTEND_STALLS] = NO_EVENT,
		[EV_DROPPED_SLOTS] = NO_EVENT,
		[EV_ISSUED] = NO_EVENT,
		[EV_MICROCODE] = NO_EVENT,
		[EV_RECOVERY] = NO_EVENT,
		[EV_MACHINE_CLEARS] = NO_EVENT,
		[EV_STALLS] = NO_EVENT,
		[EV_MEMORY_STALLS] = { "TOPDOWN.BACKEND_BOUND_SLOTS", 0x2a4 },
		[EV_EXECUTED_1] = NO_EVENT,
		[EV_EXECUTED_2] = NO_EVENT,
		[EV_L1_MISSES] = NO_EVENT,
		[EV_L2_MISSES] = NO_EVENT,
	},
};

/* KVM gives its guests neither PERF_METRICS nor the fixed counter of slots. */
/* clang-format off */
#define GENERAL_COUNTER_EVENTS						\
	[EV_SLOTS] = { "TOPDOWN.SLOTS_P", 0x1a4, "slots" },		\
	[EV_METRIC_RETIRING ... EV_METRIC_MEMORY] = NO_EVENT,		\
	[EV_BACKEND_SLOTS] = { "TOPDOWN.BACKEND_BOUND_SLOTS", 0x2a4 }
/* clang-format on */

static const struct stalls_model icelake_guest = {
	.names = ICE_LAKES,
	.title = "Ice Lake, without PERF_METRICS",
	.base = &icelake,
	.events = { GENERAL_COUNTER_EVENTS },
};

static const struct stalls_model golden_cove_guest = {
	.names = GOLDEN_COVES,
	.title = "Golden Cove or Redwood Cove, without PERF_METRICS",
	.core_type = "cpu_core",
	.base = &golden_cove,
	.events = {
		GENERAL_COUNTER_EVENTS,
		[EV_MISPREDICT_SLOTS] = { "TOPDOWN.BR_MISPREDICT_SLOTS", 0x8a4, .counters = 0x1 },
	},
	.formulas = { [FETCH_LATENCY] = icelake_fetch_latency },
};

const struct stalls_model *const icelake_models[] = {
	&golden_cove, &icelake, &lion_cove, &golden_cove_guest, &icelake_guest, NULL,
};
