// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_METRICS holds top-down shares of the slots counter, a byte each. Shares cannot
 * be subtracted, so each read turns them into slots, adds those to totals that stand
 * in for counters, and zeroes both registers.
 */
#include "pmu/intel.h"

static const struct pmustall_hw_event *first_metric(const struct pmustall_plan *plan)
{
	for (unsigned int i = 0; i < plan->nr; i++)
		if (plan->demands[i].counters & INTEL_METRIC_COUNTERS)
			return &plan->events[i];
	return NULL;
}

/* With any metric, the slots counter serves them all, and its privilege levels are theirs. */
enum pmustall_reason pmustall_metrics_plan(struct pmustall_plan *plan,
					   struct pmustall_refusal *refusal)
{
	const struct pmustall_hw_event *first = first_metric(plan);
	const u64 modes = SELECT_USER | SELECT_KERNEL;

	for (unsigned int i = 0; first && i < plan->nr; i++) {
		struct pmustall_hw_event *hwc = &plan->events[i];

		if (!(plan->demands[i].counters & INTEL_TOPDOWN_COUNTERS))
			continue;
		hwc->setup.in_memory = true;
		hwc->setup.needs |= INTEL_TOPDOWN_COUNTERS;
		if (!hwc->period && !((hwc->setup.select ^ first->setup.select) & modes))
			continue;
		refusal->event = i;
		return hwc->period ? PMUSTALL_REASON_CANNOT_SAMPLE :
				     refuse_value(refusal, PMUSTALL_REASON_ENCODING, modes);
	}
	return PMUSTALL_REASON_NONE;
}

/* The manual wants the slots counter zeroed first, with both stopped. */
void pmustall_metrics_clear(struct intel_state *intel)
{
	msr_put(intel_counter_msr(&intel->caps, INTEL_SLOTS_COUNTER), 0);
	msr_put(INTEL_METRICS, 0);
}

void pmustall_metrics_latch(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;
	u64 slots, shares;

	msr_put(INTEL_GLOBAL_CTRL, intel->stopped_ctrl);
	slots = counter_get(intel_rdpmc_index(INTEL_SLOTS_COUNTER));
	shares = counter_get(INTEL_RDPMC_METRICS);
	pmustall_metrics_clear(intel);
	if (intel->running_ctrl != intel->stopped_ctrl)
		msr_put(INTEL_GLOBAL_CTRL, intel->running_ctrl);

	intel->metrics.totals[0] += slots;
	for (int i = 1; i <= INTEL_NR_METRICS; i++, shares >>= BITS_PER_BYTE)
		intel->metrics.totals[i] += slots * (u8)shares / U8_MAX;
}
