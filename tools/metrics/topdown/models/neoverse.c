// SPDX-License-Identifier: GPL-2.0
/* Level 1 for Arm's Neoverse cores. They differ in where the slots after a misprediction fall. */
#include <stddef.h>

#include "metrics/topdown/model.h"

static double correction_per_cycle(struct evaluation *e, enum role role)
{
	return ratio(correction(e, role), count_of(e, EV_CYCLES));
}

/* These are counted as stalls, and belong to bad speculation. */
static double frontend_flushes(struct evaluation *e)
{
	return correction_per_cycle(e, EV_ALL_CLEARS);
}

static double mispredict_cycles(struct evaluation *e)
{
	return correction_per_cycle(e, EV_MISPREDICTS);
}

/* N2 before r0p3 counts one stalled frontend slot too many in each cycle. */
static double erratum(struct evaluation *e)
{
	return 1 / width_of(e);
}

static double kept(struct evaluation *e)
{
	return ratio(count_of(e, EV_RETIRED), count_of(e, EV_ISSUED));
}

static double used(struct evaluation *e)
{
	return 1 - per_slot(e, EV_STALL_SLOTS);
}

static double retiring(struct evaluation *e)
{
	return kept(e) * used(e);
}

static double thrown_away(struct evaluation *e)
{
	return (1 - kept(e)) * used(e);
}

static double bad_speculation(struct evaluation *e)
{
	return thrown_away(e) + 4 * mispredict_cycles(e);
}

static double v1_frontend(struct evaluation *e)
{
	return per_slot(e, EV_FRONTEND_SLOTS) - 4 * mispredict_cycles(e);
}

static double n2_frontend(struct evaluation *e)
{
	return per_slot(e, EV_FRONTEND_SLOTS) - mispredict_cycles(e);
}

static double n2_backend(struct evaluation *e)
{
	return per_slot(e, EV_BACKEND_SLOTS) - 3 * mispredict_cycles(e);
}

static double early_n2_frontend(struct evaluation *e)
{
	return n2_frontend(e) - erratum(e);
}

static double early_n2_retiring(struct evaluation *e)
{
	return retiring(e) + kept(e) * erratum(e);
}

static double early_n2_bad_speculation(struct evaluation *e)
{
	return bad_speculation(e) + (1 - kept(e)) * erratum(e);
}

static double v3_frontend(struct evaluation *e)
{
	return per_slot(e, EV_FRONTEND_SLOTS) - frontend_flushes(e);
}

static double v3_bad_speculation(struct evaluation *e)
{
	return thrown_away(e) + frontend_flushes(e);
}

static const struct stalls_model v1 = {
	.names = "neoverse-v1",
	.title = "Neoverse V1",
	.base = &topdown_model,
	.width = 8,
	.events = {
		[EV_CYCLES] = { "CPU_CYCLES", 0x11, "cycles" },
		[EV_STALL_SLOTS] = { "STALL_SLOT", 0x3f },
		[EV_FRONTEND_SLOTS] = { "STALL_SLOT_FRONTEND", 0x3e },
		[EV_BACKEND_SLOTS] = { "STALL_SLOT_BACKEND", 0x3d },
		[EV_ISSUED] = { "OP_SPEC", 0x3b },
		[EV_RETIRED] = { "OP_RETIRED", 0x3a },
		[EV_MISPREDICTS] = { "BR_MIS_PRED", 0x10 },
		[EV_STALLS] = { "STALL_BACKEND", 0x24, "stalled-cycles-backend" },
		[EV_L1_MISSES] = { "L1D_CACHE_REFILL", 0x03 },
		[EV_L2_MISSES] = { "L2D_CACHE_REFILL", 0x17 },
	},
	.formulas = {
		[FRONTEND_BOUND] = v1_frontend,
		[BAD_SPECULATION] = bad_speculation,
		[RETIRING] = retiring,
	},
};

static const struct stalls_model n2 = {
	.names = "neoverse-n2 neoverse-n2-v2",
	.title = "Neoverse N2",
	.erratum = "Before r0p3, an erratum makes N2 count one stalled slot too many in each cycle: try --cpu-model neoverse-n2-r0p0.",
	.base = &v1,
	.width = 5,
	.formulas = {
		[FRONTEND_BOUND] = n2_frontend,
		[BACKEND_BOUND] = n2_backend,
	},
};

static const struct stalls_model early_n2 = {
	.names = "neoverse-n2-r0p0 neoverse-n2-r0p1 neoverse-n2-r0p2 neoverse-n2-erratum neoverse-n2-v2",
	.title = "Neoverse N2 before r0p3",
	.base = &n2,
	.formulas = {
		[FRONTEND_BOUND] = early_n2_frontend,
		[BAD_SPECULATION] = early_n2_bad_speculation,
		[RETIRING] = early_n2_retiring,
	},
};

static const struct stalls_model v2 = {
	.names = "neoverse-v2 neoverse-n2-v2",
	.title = "Neoverse V2",
	.base = &n2,
	.width = 8,
};

static const struct stalls_model v3 = {
	.names = "neoverse-v3",
	.title = "Neoverse V3",
	.base = &v1,
	.width = 10,
	.events = { [EV_ALL_CLEARS] = { "STALL_FRONTEND_FLUSH", 0x8162 } },
	.formulas = {
		[FRONTEND_BOUND] = v3_frontend,
		[BAD_SPECULATION] = v3_bad_speculation,
	},
};

const struct stalls_model *const neoverse_models[] = { &v1, &n2, &early_n2, &v2, &v3, NULL };
