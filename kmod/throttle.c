// SPDX-License-Identifier: GPL-2.0
#include "record.h"

/* Whether interrupt code may have caused many of these @events. */
static bool counts_own_interrupt(const struct pmustall_hw_event *hwc, u64 events, u64 overshoot)
{
	if (events > hwc->period)
		return true;
	/* A frequency steers clear of the overshoot itself, and an idle CPU's timer is often late. */
	return !hwc->interval && !hwc->setup.timer && overshoot > events / OVERSHOOT_MARGIN;
}

/* Whether hardly any code ran since the last sample, though the interrupt is not counted. */
static bool is_too_soon(const struct pmustall_hw_event *hwc, u64 then)
{
	if (hwc->period >= TINY_PERIOD)
		return false;
	return hwc->setup.dense || throttle_is_back_to_back(&hwc->context->throttle.budget, then,
							    pmustall_now() - then);
}

void pmustall_check_starvation(const struct pmustall_hw_event *hwc, u64 events, u64 overshoot,
			       bool wanted)
{
	struct pmustall_budget *budget = &hwc->context->throttle.budget;
	const struct pmustall_site *site = &hwc->context->hw->site;
	bool too_soon = is_too_soon(hwc, site->time);
	bool counts_kernel = !hwc->user_only || !wanted;

	if (!too_soon && !(counts_kernel && counts_own_interrupt(hwc, events, overshoot)))
		return;
	if (throttle_has_moved_on(budget, site->context))
		return;
	throttle_charge_gap(budget, site->time, too_soon || overshoot >= THROTTLE_STORM_OVERSHOOT);
}

static void set_throttled(struct pmustall_cpu_context *ctx, bool throttled, u64 now)
{
	u16 type = throttled ? PMUSTALL_RECORD_THROTTLE : PMUSTALL_RECORD_UNTHROTTLE;
	struct pmustall_throttle *record = pmustall_reserve(ctx, type, sizeof(*record), now);

	WRITE_ONCE(ctx->throttle.throttled, throttled);
	for_each_event(hwc, ctx)
		hwc->sampling = hwc->period && !throttled;
	if (!record)
		return;
	record->duration = now - ctx->throttle.since;
	pmustall_commit(&ctx->buffer, sizeof(*record));
}

void pmustall_throttle_begin(struct pmustall_cpu_context *ctx)
{
	ctx->throttle.since = ctx->hw->site.time;
	set_throttled(ctx, true, ctx->throttle.since);
	irq_work_queue(&ctx->throttle.armer);
}

/* An NMI may not start a timer, and the tick may be stopped. */
static void arm_timer(struct irq_work *work)
{
	struct pmustall_cpu_context *ctx =
		container_of(work, struct pmustall_cpu_context, throttle.armer);
	unsigned long flags;

	local_irq_save(flags);
	if (READ_ONCE(ctx->throttle.throttled))
		hrtimer_start(&ctx->throttle.timer, throttle_end(&ctx->throttle.budget),
			      HRTIMER_MODE_ABS_PINNED_HARD);
	local_irq_restore(flags);
}

/* The events of the throttled time belong to no sample, so each period starts afresh. */
static void end_throttle(struct pmustall_cpu_context *ctx)
{
	u64 now = pmustall_now();

	for_each_event(hwc, ctx) {
		hwc->left = hwc->period;
		hwc->sampled_at = pmustall_enabled_time(ctx, now);
	}
	throttle_resume(&ctx->throttle.budget, now);
	set_throttled(ctx, false, now);
}

static enum hrtimer_restart throttle_expired(struct hrtimer *timer)
{
	struct pmustall_cpu_context *ctx =
		container_of(timer, struct pmustall_cpu_context, throttle.timer);
	struct pmustall_hw *hw = ctx->hw;

	pmustall_hw_enter(hw);
	pmustall_hw_audit(hw);
	pmustall_hw_halt(hw);
	end_throttle(ctx);
	pmustall_hw_load(hw);
	pmustall_hw_leave(hw);
	return HRTIMER_NORESTART;
}

void pmustall_throttle_stop(struct pmustall_cpu_context *ctx)
{
	hrtimer_try_to_cancel(&ctx->throttle.timer);
	if (ctx->throttle.throttled)
		end_throttle(ctx);
}

void pmustall_throttle_init(struct pmustall_cpu_context *ctx)
{
	init_irq_work(&ctx->throttle.armer, arm_timer);
	hrtimer_setup(&ctx->throttle.timer, throttle_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_PINNED_HARD);
}

void pmustall_throttle_free(struct pmustall_cpu_context *ctx)
{
	irq_work_sync(&ctx->throttle.armer);
}
