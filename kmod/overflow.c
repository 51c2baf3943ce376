// SPDX-License-Identifier: GPL-2.0
#include "overflow.h"
#include "record.h"

void pmustall_follow_frequency(struct pmustall_hw_event *hwc, u64 now, u64 events, u64 overshoot)
{
	u64 enabled = pmustall_enabled_time(hwc->context, now);

	hwc_adapt_period(hwc, events, enabled - hwc->sampled_at, overshoot);
	hwc->sampled_at = enabled;
}

bool pmustall_filtered_overflow(struct pmustall_hw *hw, enum pmustall_mode mode)
{
	struct pmustall_hw_event *hwc = hw->loaded[0];

	if (!hw->nr_loaded)
		return false;
	return handle_overflow(hw->pmu, hw, hwc,
			       mode == PMUSTALL_MODE_USER ? !hwc->kernel_only : !hwc->user_only);
}

/* Nothing says when the register changed, so everything since the last READ is suspect. */
void pmustall_interference(struct pmustall_hw *hw, struct pmustall_hw_event *hwc, u32 reg)
{
	struct pmustall_cpu_context *ctx = hwc->context;

	if (ctx->changing) {
		pmustall_invalidate(hw, hwc);
		/* Or the next sample would stand for events that never happened. */
		hwc->left = hwc->period;
	}
	if (hwc == ctx->slice)
		pmustall_notice(ctx, PMUSTALL_NOTICE_INTERFERENCE, reg);
}
