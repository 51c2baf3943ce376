// SPDX-License-Identifier: GPL-2.0
/*
 * Time in place of a counter, for machines without a PMU. The "counter" is the
 * clock, and an hrtimer is its interrupt, so code with interrupts off is never
 * sampled, and the overshoot is the timer's lateness in nanoseconds.
 */
#include <asm/irq_regs.h>

#include "overflow.h"
#include "refusal.h"

#define MIN_CLOCK_PERIOD (NSEC_PER_SEC / PMUSTALL_MAX_SAMPLE_RATE)

struct clock_state {
	struct hrtimer timer;
	struct pmustall_hw *hw;
	u64 value; /* of the counter, at the time read_at */
	u64 read_at;
};

static enum pmustall_reason clock_translate(unsigned int cpu, const struct pmustall_event *event,
					    const struct pmustall_encoding *encoding,
					    struct pmustall_setup *setup,
					    struct pmustall_refusal *refusal)
{
	if (encoding->config)
		return refuse_value(refusal, PMUSTALL_REASON_ENCODING, encoding->config);
	if (encoding->extra)
		return refuse_value(refusal, PMUSTALL_REASON_EXTRA, encoding->extra);
	/* Samples can be told apart by mode, but time cannot. */
	if (event->flags & (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL) &&
	    !event->period && !event->frequency)
		return PMUSTALL_REASON_MUST_SAMPLE;
	setup->demand.counters = BIT(0);
	setup->min_period = MIN_CLOCK_PERIOD;
	setup->timer = true;
	return PMUSTALL_REASON_NONE;
}

static void clock_bind(unsigned int cpu, struct pmustall_hw_event *hwc)
{
	hwc->mask = U64_MAX;
	hwc->max_load = PMUSTALL_MAX_PERIOD;
}

static void advance(struct clock_state *clock)
{
	u64 now = pmustall_now();

	clock->value += now - clock->read_at;
	clock->read_at = now;
}

static u64 clock_read(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc)
{
	struct clock_state *clock = hw->state;

	if (hw->running)
		advance(clock);
	return clock->value;
}

static void arm_timer(struct clock_state *clock)
{
	hrtimer_start(&clock->timer, clock->read_at - clock->value, HRTIMER_MODE_ABS_PINNED_HARD);
}

/* The value holds as of the last read, so that the handler's own time is not lost. */
static void clock_write(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc, u64 value)
{
	struct clock_state *clock = hw->state;

	clock->value = value;
}

static void clock_start(struct pmustall_hw *hw)
{
	struct clock_state *clock = hw->state;

	clock->read_at = pmustall_now();
	arm_timer(clock);
}

static void clock_stop(struct pmustall_hw *hw)
{
	struct clock_state *clock = hw->state;

	advance(clock);
	hrtimer_try_to_cancel(&clock->timer);
}

static void clock_collect(struct pmustall_hw *hw, unsigned int delivered)
{
	pmustall_filtered_overflow(hw, hw->site.mode);
}

static u64 clock_update(struct pmustall_hw *hw)
{
	return pmustall_update_all(&pmustall_clock_pmu, hw);
}

static u32 clock_audit(struct pmustall_hw *hw)
{
	clock_update(hw);
	return 0;
}

static enum hrtimer_restart clock_interrupt(struct hrtimer *timer)
{
	struct clock_state *clock = container_of(timer, struct clock_state, timer);
	struct pmustall_hw *hw = clock->hw;
	struct pt_regs *regs = get_irq_regs();
	u64 soonest;

	if (regs)
		pmustall_locate(&hw->site, regs);
	else
		pmustall_locate_without_interrupt(&hw->site, _THIS_IP_);
	clock_collect(hw, 1);
	/* Never already due, or a slow machine would not leave this interrupt. */
	soonest = pmustall_now() + MIN_CLOCK_PERIOD / 2;
	hrtimer_set_expires(timer, max(clock->read_at - clock->value, soonest));
	return HRTIMER_RESTART;
}

static void clock_save(struct pmustall_hw *hw)
{
	struct clock_state *clock = hw->state;

	clock->hw = hw;
	hrtimer_setup(&clock->timer, clock_interrupt, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_PINNED_HARD);
}

static void clock_has_no_registers(struct pmustall_hw *hw)
{
}

const struct pmustall_pmu pmustall_clock_pmu = {
	.id = PMUSTALL_BACKEND_CLOCK,
	.source = PMUSTALL_SOURCE_CLOCK,
	.unlimited = true,
	.state_size = sizeof(struct clock_state),
	.translate = clock_translate,
	.bind = clock_bind,
	.save = clock_save,
	.restore = clock_has_no_registers,
	.program = clock_has_no_registers,
	.start = clock_start,
	.stop = clock_stop,
	.read = clock_read,
	.write = clock_write,
	.collect = clock_collect,
	.update = clock_update,
	.audit = clock_audit,
};
