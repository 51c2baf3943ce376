// SPDX-License-Identifier: GPL-2.0
/*
 * Time in place of a counter, for machines without a PMU. The "counter" is the
 * clock, and an hrtimer is its interrupt, so code with interrupts off is never
 * sampled, and the overshoot is the timer's lateness in nanoseconds.
 */
#include <asm/irq_regs.h>

#include "measurement.h"
#include "sample.h"

#define MIN_CLOCK_PERIOD (NSEC_PER_SEC / PMUSTALL_MAX_SAMPLE_RATE)

struct clock_state {
	struct hrtimer timer;
	struct pmustall_cpu *cpu;
	u64 value; /* of the counter, at the time read_at */
	u64 read_at;
};

static enum pmustall_reason clock_translate(const struct pmustall_cpu *cpu,
					    const struct pmustall_event *event,
					    const struct pmustall_encoding *encoding,
					    struct pmustall_hw_event *hw,
					    struct pmustall_refusal *refusal)
{
	if (encoding->config)
		return refuse_value(refusal, PMUSTALL_REASON_ENCODING, encoding->config);
	if (encoding->extra)
		return refuse_value(refusal, PMUSTALL_REASON_EXTRA, encoding->extra);
	/* Samples can be told apart by mode, but time cannot. */
	if (event->flags & (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL) &&
	    !cpu->samples)
		return PMUSTALL_REASON_MUST_SAMPLE;
	hw->demand.counters = BIT(0);
	hw->min_period = MIN_CLOCK_PERIOD;
	hw->timer = true;
	return PMUSTALL_REASON_NONE;
}

static void clock_bind(const struct pmustall_cpu *cpu, struct pmustall_slot *slot)
{
	slot->mask = U64_MAX;
	slot->max_load = PMUSTALL_MAX_PERIOD;
}

static void advance(struct clock_state *clock)
{
	u64 now = pmustall_now();

	clock->value += now - clock->read_at;
	clock->read_at = now;
}

static u64 clock_read(struct pmustall_cpu *cpu, const struct pmustall_slot *slot)
{
	struct clock_state *clock = cpu->state;

	if (cpu->started)
		advance(clock);
	return clock->value;
}

static void arm_timer(struct clock_state *clock)
{
	hrtimer_start(&clock->timer, clock->read_at - clock->value, HRTIMER_MODE_ABS_PINNED_HARD);
}

/* The value holds as of the last read, so that the handler's own time is not lost. */
static void clock_write(struct pmustall_cpu *cpu, const struct pmustall_slot *slot, u64 value)
{
	struct clock_state *clock = cpu->state;

	clock->value = value;
}

static void clock_start(struct pmustall_cpu *cpu)
{
	struct clock_state *clock = cpu->state;

	clock->read_at = pmustall_now();
	if (cpu->nr_loaded)
		arm_timer(clock);
}

static void clock_stop(struct pmustall_cpu *cpu)
{
	struct clock_state *clock = cpu->state;

	advance(clock);
	hrtimer_try_to_cancel(&clock->timer);
}

static void clock_collect(struct pmustall_cpu *cpu, unsigned int delivered)
{
	pmustall_filtered_overflow(cpu, cpu->site.mode);
}

static u64 clock_fold(struct pmustall_cpu *cpu)
{
	return pmustall_fold_all(&pmustall_clock_pmu, cpu);
}

static u32 clock_sync(struct pmustall_cpu *cpu)
{
	clock_fold(cpu);
	return 0;
}

static enum hrtimer_restart clock_interrupt(struct hrtimer *timer)
{
	struct clock_state *clock = container_of(timer, struct clock_state, timer);
	struct pmustall_cpu *cpu = clock->cpu;
	struct pt_regs *regs = get_irq_regs();
	u64 soonest;

	if (regs)
		pmustall_locate(&cpu->site, regs);
	else
		pmustall_locate_without_interrupt(&cpu->site, _THIS_IP_);
	clock_collect(cpu, 1);
	/* Never already due, or a slow machine would not leave this interrupt. */
	soonest = pmustall_now() + MIN_CLOCK_PERIOD / 2;
	hrtimer_set_expires(timer, max(clock->read_at - clock->value, soonest));
	return HRTIMER_RESTART;
}

static void clock_take(struct pmustall_cpu *cpu)
{
	struct clock_state *clock = cpu->state;

	clock->cpu = cpu;
	hrtimer_setup(&clock->timer, clock_interrupt, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_PINNED_HARD);
}

static void clock_has_no_registers(struct pmustall_cpu *cpu)
{
}

const struct pmustall_pmu pmustall_clock_pmu = {
	.id = PMUSTALL_BACKEND_CLOCK,
	.cpu_state_size = sizeof(struct clock_state),
	.translate = clock_translate,
	.bind = clock_bind,
	.take = clock_take,
	.give_back = clock_has_no_registers,
	.program = clock_has_no_registers,
	.start = clock_start,
	.stop = clock_stop,
	.read = clock_read,
	.write = clock_write,
	.collect = clock_collect,
	.fold = clock_fold,
	.sync = clock_sync,
};
