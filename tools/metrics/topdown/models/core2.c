// SPDX-License-Identifier: GPL-2.0
/* Core 2 cannot count slots, so its cycles are divided by whether they dispatch a uop. */
#include <stddef.h>

#include "metrics/topdown/model.h"

/* A fused uop retires as one and is dispatched as two. */
static double retired_uops(struct evaluation *e)
{
	return count_of(e, EV_RETIRED) + count_of(e, EV_FUSED);
}

/* The three events do not fit two counters, so each side is first set against its own cycles. */
static double dispatch_rate(struct evaluation *e)
{
	return per_cycle(e, EV_ISSUED);
}

static double retire_rate(struct evaluation *e)
{
	return ratio(retired_uops(e), count_of(e, EV_CYCLES));
}

static double kept_part(struct evaluation *e)
{
	return ratio(value_of(e, RETIRE_RATE), value_of(e, DISPATCH_RATE));
}

static double stalled(struct evaluation *e)
{
	return per_cycle(e, EV_STALLS);
}

static double useful(struct evaluation *e)
{
	return (1 - value_of(e, STALLED)) * at_most(value_of(e, KEPT_PART), 1);
}

static double wasted(struct evaluation *e)
{
	return (1 - value_of(e, STALLED)) * (1 - at_most(value_of(e, KEPT_PART), 1));
}

static double wasted_uops_share(struct evaluation *e)
{
	return 1 - value_of(e, KEPT_PART);
}

static double wasted_uops(struct evaluation *e)
{
	return count_of(e, EV_ISSUED) * (1 - value_of(e, KEPT_PART));
}

static double wrong_path_branches(struct evaluation *e)
{
	return count_of(e, EV_BRANCHES_EXECUTED) - count_of(e, EV_BRANCHES);
}

static const struct stalls_model core2 = {
	.names = "core2",
	.title = "Core 2",
	.caveat = "Stalled is measured. Useful and wasted divide the other cycles by the share of dispatched uops that retire.",
	.speculation_by_proxy = true,
	.base = &common_model,
	.events = {
		[EV_CYCLES] = { "CPU_CLK_UNHALTED.CORE", 0x3c,
				"cycles cpu-cycles CPU_CLK_UNHALTED UNHALTED_CORE_CYCLES" },
		[EV_STALLS] = { "RS_UOPS_DISPATCHED.NONE", 0x18000a0,
				"RS_UOPS_DISPATCHED.CYCLES_NONE" },
		[EV_ISSUED] = { "RS_UOPS_DISPATCHED", 0xa0 },
		[EV_RETIRED] = { "UOPS_RETIRED.ANY", 0xfc2, "UOPS_RETIRED" },
		[EV_FUSED] = { "UOPS_RETIRED.FUSED", 0x7c2 },
		[EV_RECOVERY] = { "RESOURCE_STALLS.BR_MISS_CLEAR", 0x10dc },
		[EV_BRANCHES] = { "BR_INST_RETIRED.ANY", 0xc4, "branches branch-instructions" },
		[EV_BRANCHES_EXECUTED] = { "BR_INST_EXEC", 0x88 },
		[EV_MISPREDICTS] = { "BR_INST_RETIRED_MISPRED", 0xc5,
				     "branch-misses BR_INST_RETIRED.MISPRED" },
		[EV_FULL_BUFFER_STALLS] = { "RESOURCE_STALLS.ANY", 0x1fdc, "RESOURCE_STALLS" },
		[EV_L1_MISSES] = { "L1D_REPL", 0xf45 },
		[EV_L2_MISSES] = { "L2_LINES_IN", 0x7024,
				   "L2_LINES_IN.SELF L2_LINES_IN.ANY L2_LINES_IN.SELF.ANY" },
	},
	.formulas = {
		[STALLED] = stalled,
		[USEFUL] = useful,
		[WASTED] = wasted,
		[WASTED_UOPS] = wasted_uops,
		[WASTED_UOPS_SHARE] = wasted_uops_share,
		[WRONG_PATH_BRANCHES] = wrong_path_branches,
		[DISPATCH_RATE] = dispatch_rate,
		[RETIRE_RATE] = retire_rate,
		[KEPT_PART] = kept_part,
	},
};

const struct stalls_model *const core2_models[] = { &core2, NULL };
