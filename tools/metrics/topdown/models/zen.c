// SPDX-License-Identifier: GPL-2.0
/* Zen 4 and 5. No level 1 node is a remainder, and the sibling's slots are a fifth one. */
#include <stddef.h>

#include "metrics/topdown/model.h"

/* What is left of @whole without @part, from the counts of one group. */
static double rest(struct evaluation *e, enum role whole, enum role part)
{
	return per_slot(e, whole) - per_slot(e, part);
}

static double fetch_latency(struct evaluation *e)
{
	return per_cycle(e, EV_FRONTEND_STALLS);
}

static double fetch_bandwidth(struct evaluation *e)
{
	return per_slot(e, EV_FRONTEND_SLOTS) - fetch_latency(e);
}

static double bad_speculation(struct evaluation *e)
{
	return rest(e, EV_ISSUED, EV_RETIRED);
}

static double memory_part(struct evaluation *e)
{
	return ratio(count_of(e, EV_MEMORY_STALLS), count_of(e, EV_STALLS));
}

static double heavy(struct evaluation *e)
{
	return per_slot(e, EV_MICROCODE);
}

static double light(struct evaluation *e)
{
	return rest(e, EV_RETIRED, EV_MICROCODE);
}

static double smt_contention(struct evaluation *e)
{
	return per_slot(e, EV_SIBLING_SLOTS);
}

static const struct stalls_model zen4 = {
	.names = "amdzen4",
	.title = "Zen 4",
	.base = &topdown_model,
	.width = 6,
	.events = {
		[EV_CYCLES] = { "ls_not_halted_cyc", 0x76, "cycles cpu-cycles" },
		[EV_FRONTEND_SLOTS] = { "de_no_dispatch_per_slot.no_ops_from_frontend",
					0x1000001a0 },
		[EV_FRONTEND_STALLS] = { "de_no_dispatch_per_slot.no_ops_from_frontend:c6",
					 0x1060001a0 },
		[EV_BACKEND_SLOTS] = { "de_no_dispatch_per_slot.backend_stalls", 0x100001ea0 },
		[EV_SIBLING_SLOTS] = { "de_no_dispatch_per_slot.smt_contention", 0x1000060a0 },
		[EV_ISSUED] = { "de_src_op_disp.all", 0x7aa },
		[EV_RETIRED] = { "ex_ret_ops", 0xc1 },
		[EV_MICROCODE] = { "ex_ret_ucode_ops", 0x1000000c2 },
		[EV_MISPREDICTS] = { "ex_ret_brn_misp", 0xc3, "branch-misses" },
		[EV_MACHINE_CLEARS] = { "resyncs_or_nc_redirects", 0x96 },
		[EV_STALLS] = { "ex_no_retire.not_complete", 0x2d6 },
		[EV_MEMORY_STALLS] = { "ex_no_retire.load_not_complete", 0xa2d6 },
		[EV_L1_MISSES] = { "ls_any_fills_from_sys.all", 0xff44 },
		[EV_L2_MISSES] = { "l2_cache_req_stat.ic_dc_miss_in_l2", 0x964, "cache-misses" },
	},
	.formulas = {
		[FETCH_LATENCY] = fetch_latency,
		[FETCH_BANDWIDTH] = fetch_bandwidth,
		[BAD_SPECULATION] = bad_speculation,
		[HEAVY_OPERATIONS] = heavy,
		[LIGHT_OPERATIONS] = light,
		[SMT_CONTENTION] = smt_contention,
		[MEMORY_PART] = memory_part,
	},
};

static const struct stalls_model zen5 = {
	.names = "amdzen5",
	.title = "Zen 5",
	.base = &zen4,
	.width = 8,
	.events = {
		[EV_FRONTEND_STALLS] = { "de_no_dispatch_per_slot.no_ops_from_frontend:c8",
					 0x1080001a0 },
		[EV_MACHINE_CLEARS] = { "bp_redirects.resync", 0x19f },
	},
};

const struct stalls_model *const zen_models[] = { &zen4, &zen5, NULL };
