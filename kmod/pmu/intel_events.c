// SPDX-License-Identifier: GPL-2.0
/* What an Intel CPU asks of an event beyond the rules of rules.c: privilege, and periods. */
#include <linux/capability.h>

#include "pmu/intel.h"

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

enum pmustall_reason pmustall_intel_translate(unsigned int cpu, const struct pmustall_event *event,
					      const struct pmustall_encoding *encoding,
					      struct pmustall_setup *setup,
					      struct pmustall_refusal *refusal)
{
	const struct intel_caps *caps = per_cpu_ptr(&pmustall_intel_caps, cpu);
	const struct pmustall_core core = {
		.backend = PMUSTALL_BACKEND_INTEL,
		.family = boot_cpu_data.x86,
		.model = boot_cpu_data.x86_model,
		.version = caps->version,
		.small = caps->small_core,
		.counters = caps->counters,
		.optional_bits = caps->optional_bits,
		.absent_events = { caps->absent_events },
	};
	u64 config = encoding->config;
	enum pmustall_reason reason;

	reason = pmustall_demand_for(&core, encoding, &setup->demand, &refusal->value);
	if (reason)
		return reason;
	if (config & INTEL_SELECT_ANY_THREAD && !capable(CAP_SYS_ADMIN))
		return PMUSTALL_REASON_PRIVILEGE;
	setup->select = select_for(event, config);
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
