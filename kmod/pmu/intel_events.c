// SPDX-License-Identifier: GPL-2.0
/* What an Intel CPU asks of an event beyond the rules of rules.c: privilege, periods, PEBS. */
#include <linux/capability.h>

#include "pmu/intel.h"

#define SELECT_ADAPTIVE BIT_ULL(34)

/* Errata HSD11 and BDM11: shorter periods give wrong overflows. Nehalem needs 32 too. */
static void limit_period(struct pmustall_setup *setup)
{
	static const u8 nehalem[] = { 0x1a, 0x1e, 0x1f, 0x2e };
	static const u8 haswell[] = { 0x3c, 0x3f, 0x45, 0x46 };
	static const u8 broadwell[] = { 0x3d, 0x47, 0x4f, 0x56 };
	bool precise_instructions = (setup->select & 0xffff) == 0x01c0;

	if (INTEL_MODEL_IS(nehalem) || INTEL_MODEL_IS(haswell))
		setup->min_period = 32;
	if (precise_instructions && (INTEL_MODEL_IS(haswell) || INTEL_MODEL_IS(broadwell)))
		setup->min_period = 128;
	if (precise_instructions && INTEL_MODEL_IS(broadwell))
		setup->period_step = 64;
}

static u64 extra_resource(u32 reg)
{
	static const u32 registers[INTEL_MAX_EXTRAS] = { INTEL_OFFCORE_0, INTEL_OFFCORE_1,
							 INTEL_LOAD_LATENCY, INTEL_FRONTEND };

	for (int i = 0; i < INTEL_MAX_EXTRAS; i++)
		if (registers[i] == reg)
			return INTEL_EXTRA_RESOURCE(i);
	return 0;
}

/* What is left of a core's PEBS here, where a hypervisor may offer only a part. */
static enum pmustall_reason check_pebs(const struct intel_caps *caps, u32 flags,
				       struct pmustall_refusal *refusal)
{
	bool basic_only = caps->pebs_format >= INTEL_PEBS_ADAPTIVE && !caps->pebs_groups;
	bool cannot_rewind = caps->pebs_format == 1 && caps->pebs_traps && !caps->lbr_depth;

	if (!pmustall_intel_has_pebs(caps, &refusal->value))
		return PMUSTALL_REASON_NOT_PRECISE;
	if (!pmustall_guests_are_followed())
		return refuse_value(refusal, PMUSTALL_REASON_NOT_PRECISE,
				    PMUSTALL_IMPRECISE_GUESTS);
	if (basic_only && flags & PMUSTALL_EVENT_MEMORY)
		return refuse_value(refusal, PMUSTALL_REASON_NOT_PRECISE, PMUSTALL_IMPRECISE_CPU);
	if (cannot_rewind && PMUSTALL_PRECISION_OF(flags) > 1)
		return refuse_value(refusal, PMUSTALL_REASON_NOT_PRECISE, PMUSTALL_IMPRECISE_LEVEL);
	if (!caps->foreign_pebs)
		return PMUSTALL_REASON_NONE;
	refusal->counter = __ffs64(caps->foreign_pebs);
	refusal->reg = INTEL_PEBS_ENABLE;
	return refuse_value(refusal, PMUSTALL_REASON_COUNTER_HELD, caps->foreign_pebs);
}

static enum pmustall_reason translate_precise(const struct intel_caps *caps,
					      const struct pmustall_event *event,
					      const struct pmustall_encoding *encoding,
					      struct pmustall_setup *setup,
					      struct pmustall_refusal *refusal)
{
	const struct pmustall_core core = pmustall_intel_core(caps);
	enum pmustall_reason reason = check_pebs(caps, event->flags, refusal);
	struct pebs_event pebs;

	reason = reason ?:
			  pmustall_pebs_demand(&core, encoding, event->flags, &setup->demand, &pebs,
					       &refusal->value);
	if (reason)
		return reason;
	/* The record interrupts, and the overflow must not as well. */
	setup->select = select_for(event, pebs.config) & ~SELECT_INTERRUPT;
	if (caps->pebs_groups && event->flags & PMUSTALL_EVENT_MEMORY)
		setup->select |= SELECT_ADAPTIVE;
	if (caps->pebs_format >= INTEL_PEBS_ADAPTIVE && !caps->pebs_groups)
		setup->demand.counters &= PMUSTALL_GENERAL_COUNTERS;
	setup->min_period = max(setup->min_period, pebs.min_period);
	setup->detail = pebs.detail;
	return PMUSTALL_REASON_NONE;
}

enum pmustall_reason pmustall_intel_translate(unsigned int cpu, const struct pmustall_event *event,
					      const struct pmustall_encoding *encoding,
					      struct pmustall_setup *setup,
					      struct pmustall_refusal *refusal)
{
	const struct intel_caps *caps = per_cpu_ptr(&pmustall_intel_caps, cpu);
	const struct pmustall_core core = pmustall_intel_core(caps);
	u64 config = encoding->config;
	enum pmustall_reason reason;

	setup->select = select_for(event, config);
	if (event->flags & PMUSTALL_EVENT_PRECISION)
		reason = translate_precise(caps, event, encoding, setup, refusal);
	else
		reason = pmustall_demand_for(&core, encoding, &setup->demand, &refusal->value);
	if (reason)
		return reason;
	if (config & INTEL_SELECT_ANY_THREAD && !capable(CAP_SYS_ADMIN))
		return PMUSTALL_REASON_PRIVILEGE;
	setup->dense = pmustall_is_dense(&core, config);
	limit_period(setup);
	setup->needs = extra_resource(setup->demand.extra_register);
	return PMUSTALL_REASON_NONE;
}

enum pmustall_reason pmustall_intel_refine(struct pmustall_plan *plan,
					   struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = pmustall_lbr_plan(plan);

	reason = reason ?: pmustall_metrics_plan(plan, refusal);
	return reason ?: pmustall_intel_share_core(plan, refusal);
}
