// SPDX-License-Identifier: GPL-2.0
/* What an Intel CPU asks of an event beyond the rules of rules.c: privilege, and periods. */
#include <linux/capability.h>

#include "pmu/intel.h"

/* Errata HSD11 and BDM11: shorter periods give wrong overflows. Nehalem needs 32 too. */
static void limit_period(struct pmustall_hw_event *hw)
{
	static const u8 nehalem[] = { 0x1a, 0x1e, 0x1f, 0x2e };
	static const u8 haswell[] = { 0x3c, 0x3f, 0x45, 0x46 };
	static const u8 broadwell[] = { 0x3d, 0x47, 0x4f, 0x56 };
	bool precise_instructions = (hw->select & 0xffff) == 0x01c0;

	if (INTEL_MODEL_IS(nehalem) || INTEL_MODEL_IS(haswell))
		hw->min_period = 32;
	if (precise_instructions && (INTEL_MODEL_IS(haswell) || INTEL_MODEL_IS(broadwell)))
		hw->min_period = 128;
	if (precise_instructions && INTEL_MODEL_IS(broadwell))
		hw->period_step = 64;
}

static enum pmustall_reason check_metric(const struct pmustall_cpu *cpu,
					 const struct pmustall_event *event,
					 struct pmustall_refusal *refusal)
{
	if (event->period || event->frequency)
		return PMUSTALL_REASON_CANNOT_SAMPLE;
	if (!pmustall_metrics_agree(cpu, event))
		return refuse_value(refusal, PMUSTALL_REASON_ENCODING, SELECT_USER | SELECT_KERNEL);
	return PMUSTALL_REASON_NONE;
}

enum pmustall_reason pmustall_intel_translate(const struct pmustall_cpu *cpu,
					      const struct pmustall_event *event,
					      const struct pmustall_encoding *encoding,
					      struct pmustall_hw_event *hw,
					      struct pmustall_refusal *refusal)
{
	const struct intel_caps *caps = per_cpu_ptr(&pmustall_intel_caps, cpu->id);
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

	if (cpu->flags & PMUSTALL_CONFIG_BRANCHES && !caps->lbr_depth)
		return PMUSTALL_REASON_NO_BRANCHES;
	reason = pmustall_demand_for(&core, encoding, &hw->demand, &refusal->value);
	if (reason)
		return reason;
	if (config & INTEL_SELECT_ANY_THREAD && !capable(CAP_SYS_ADMIN))
		return PMUSTALL_REASON_PRIVILEGE;
	hw->select = select_for(event, config);
	hw->dense = pmustall_is_dense(&core, config);
	limit_period(hw);
	if (hw->demand.counters & INTEL_TOPDOWN_COUNTERS && pmustall_metrics_wanted(cpu))
		return check_metric(cpu, event, refusal);
	return PMUSTALL_REASON_NONE;
}
