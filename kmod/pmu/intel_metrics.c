// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_METRICS holds top-down shares of the slots counter, a byte each. Shares cannot
 * be subtracted, so each read turns them into slots, adds those to totals that stand
 * in for counters, and zeroes both registers.
 */
#include "pmu/intel.h"

#define PRIVILEGE_FLAGS (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL)

static const struct pmustall_event *first_metric(const struct pmustall_cpu *cpu)
{
	for (unsigned int i = 0; i < cpu->m->nr_events; i++) {
		const struct pmustall_encoding *encoding = pmustall_encoding(cpu, i);

		if (encoding && (encoding->config & 0xf8ff) == 0x8000)
			return &cpu->m->events[i];
	}
	return NULL;
}

bool pmustall_metrics_wanted(const struct pmustall_cpu *cpu)
{
	return first_metric(cpu);
}

/* The slots counter's privilege levels serve all the metrics. */
bool pmustall_metrics_agree(const struct pmustall_cpu *cpu, const struct pmustall_event *event)
{
	return !((first_metric(cpu)->flags ^ event->flags) & PRIVILEGE_FLAGS);
}

/* The manual wants the slots counter zeroed first, with both stopped. */
void pmustall_metrics_clear(struct intel_state *intel)
{
	msr_put(intel_counter_msr(&intel->caps, INTEL_SLOTS_COUNTER), 0);
	msr_put(INTEL_METRICS, 0);
}

void pmustall_metrics_latch(struct pmustall_cpu *cpu)
{
	struct intel_state *intel = cpu->state;
	u64 slots, shares;

	msr_put(INTEL_GLOBAL_CTRL, intel->stopped_ctrl);
	slots = counter_get(intel_rdpmc_index(INTEL_SLOTS_COUNTER));
	shares = counter_get(INTEL_RDPMC_METRICS);
	pmustall_metrics_clear(intel);
	if (cpu->started)
		msr_put(INTEL_GLOBAL_CTRL, intel->running_ctrl);

	intel->metrics.totals[0] += slots;
	for (int i = 1; i <= INTEL_NR_METRICS; i++, shares >>= BITS_PER_BYTE)
		intel->metrics.totals[i] += slots * (u8)shares / U8_MAX;
}
