/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one door from a PMU up to the contexts: a wrapped counter becomes a sample in its
 * context's ring. All of it may run in an NMI.
 *
 * This is the path that every sample pays for, so back ends compile it into their
 * handlers. Each passes its own constant operations table as @pmu, which turns the
 * calls through it into the register accesses themselves. What is rare is in overflow.c.
 */
#ifndef PMUSTALL_OVERFLOW_H
#define PMUSTALL_OVERFLOW_H

#include "sample.h"

void pmustall_follow_frequency(struct pmustall_hw_event *hwc, u64 now, u64 events, u64 overshoot);

/* Returns whether sampling goes on, and is not throttled. */
static __always_inline bool end_period(struct pmustall_hw *hw, struct pmustall_hw_event *hwc,
				       u64 overshoot, bool wanted)
{
	struct pmustall_cpu_context *ctx = hwc->context;
	struct pmustall_budget *budget = &ctx->throttle.budget;
	u64 events = hwc_end_period(hwc);

	throttle_renew(budget, hw->site.time);
	if (unlikely(overshoot > events / OVERSHOOT_MARGIN || events < TINY_PERIOD))
		pmustall_check_starvation(hwc, events, overshoot, wanted);
	if (wanted)
		pmustall_record_sample(ctx, &hw->site, hwc, events, overshoot);
	if (hwc->interval)
		pmustall_follow_frequency(hwc, hw->site.time, events, overshoot);
	if (unlikely(throttle_wants_timing(budget)))
		throttle_note_timing(budget, pmustall_now() - hw->site.time);
	if (likely(!throttle_charge(budget, hw->site.time)))
		return true;
	pmustall_throttle_begin(ctx);
	return false;
}

static __always_inline bool handle_overflow(const struct pmustall_pmu *pmu, struct pmustall_hw *hw,
					    struct pmustall_hw_event *hwc, bool wanted)
{
	bool sampling = hwc->sampling;
	u64 raw;

	if (likely(!hw->site.time))
		hw->site.time = pmustall_now();
	raw = pmustall_update(pmu, hw, hwc);
	if (unlikely(!hwc_has_wrapped(hwc, raw)))
		return false;
	/* Events may be left: a period longer than the counter takes several overflows. */
	if (likely(sampling && hwc->left <= 0))
		sampling = end_period(hw, hwc, raw & hwc->mask, wanted);
	if (pmu->delay && sampling)
		pmustall_write(pmu, hw, hwc, hwc_load_value(hwc, hwc->left + pmu->delay(hw, hwc)));
	else
		pmustall_reload(pmu, hw, hwc, sampling);
	return true;
}

/*
 * If @hwc's counter has wrapped: takes a sample at hw->site where one is due,
 * reloads the counter, and returns true.
 */
static __always_inline bool pmustall_overflow(const struct pmustall_pmu *pmu,
					      struct pmustall_hw *hw, struct pmustall_hw_event *hwc)
{
	return handle_overflow(pmu, hw, hwc, true);
}

/*
 * The same for the one event of a source that cannot filter by privilege itself: the sample
 * is dropped if the event excludes @mode.
 */
bool pmustall_filtered_overflow(struct pmustall_hw *hw, enum pmustall_mode mode);

/* Someone else changed register @reg while @hwc was loaded. */
void pmustall_interference(struct pmustall_hw *hw, struct pmustall_hw_event *hwc, u32 reg);

#endif
