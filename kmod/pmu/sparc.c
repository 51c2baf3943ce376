// SPDX-License-Identifier: GPL-2.0
/*
 * UltraSPARC I and II: two 32-bit counters in the halves of PIC, with their events and one pair
 * of mode bits for both in PCR. Nothing else in Linux uses them, and they cannot interrupt.
 *
 * So they only count. PIC is never written: the core sees 64-bit counters in memory, to which
 * each poll adds what PIC has advanced by. A timer polls often enough to miss no wrap.
 */
#include <asm/pcr.h>

#include "hw.h"
#include "pmu/sparc.h"
#include "rules.h"

#define NR_COUNTERS 2
#define PCR_SELECT_SHIFT(counter) ((counter) ? 11 : 4)
#define PCR_MODES (PCR_STRACE | PCR_UTRACE)

/* The mode bits cannot serve two measurements. */
#define RESOURCE_PCR BIT_ULL(PMUSTALL_FIRST_RESOURCE)

/* At four instructions a cycle, the fastest part (650 MHz) wraps a counter in 1.65 s. */
#define SHORTEST_WRAP (1600 * NSEC_PER_MSEC)
#define POLL_INTERVAL (250 * NSEC_PER_MSEC)

struct sparc_state {
	u64 values[NR_COUNTERS];
	u64 pic; /* at the last poll */
	u64 polled_at;
	u64 pcr; /* for the loaded events, while they run */
	u64 saved_pcr;
	struct hrtimer timer;
	struct pmustall_hw *hw;
};

static const struct pmustall_core core = {
	.backend = PMUSTALL_BACKEND_SPARC,
	.counters = BIT(NR_COUNTERS) - 1,
};

static u64 read_pic(void)
{
	u64 value;

	asm volatile("rd %%pic, %0" : "=r"(value));
	return value;
}

static u64 read_pcr(void)
{
	u64 value;

	asm volatile("rd %%pcr, %0" : "=r"(value));
	return value;
}

static void write_pcr(u64 value)
{
	asm volatile("wr %0, 0, %%pcr" : : "r"(value));
}

static void sparc_probe(struct pmustall_caps *caps)
{
	*caps = (struct pmustall_caps){ .counters = core.counters, .counter_bits = 32 };
}

static enum pmustall_reason sparc_translate(unsigned int cpu, const struct pmustall_event *event,
					    const struct pmustall_encoding *encoding,
					    struct pmustall_setup *setup,
					    struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason;

	if (event->period || event->frequency)
		return PMUSTALL_REASON_CANNOT_SAMPLE;
	reason = pmustall_demand_for(&core, encoding, &setup->demand, &refusal->value);
	pmustall_demand_modes(&core, event->flags, &setup->demand);
	setup->select = encoding->config;
	setup->needs = RESOURCE_PCR;
	setup->in_memory = true;
	return reason;
}

static void sparc_bind(unsigned int cpu, struct pmustall_hw_event *hwc)
{
	hwc->mask = U64_MAX;
	hwc->max_load = PMUSTALL_MAX_LOAD;
}

/* One read serves both counters, so the difference of two events is exact. */
static void poll_pic(struct pmustall_hw *hw)
{
	struct sparc_state *state = hw->state;
	u64 pic = read_pic(), now = pmustall_now();

	state->values[0] += lower_32_bits(pic) - lower_32_bits(state->pic);
	state->values[1] += upper_32_bits(pic) - upper_32_bits(state->pic);
	/* Interrupts were off for so long that a wrap may have gone unseen. */
	if (now - state->polled_at > SHORTEST_WRAP)
		for (unsigned int i = 0; i < hw->nr_loaded; i++)
			pmustall_invalidate(hw, hw->loaded[i]);
	state->pic = pic;
	state->polled_at = now;
}

static enum hrtimer_restart poll_periodically(struct hrtimer *timer)
{
	poll_pic(container_of(timer, struct sparc_state, timer)->hw);
	hrtimer_forward_now(timer, POLL_INTERVAL);
	return HRTIMER_RESTART;
}

static u64 sparc_read(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc)
{
	const struct sparc_state *state = hw->state;

	return state->values[hwc->counter];
}

static void sparc_write(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc, u64 value)
{
	struct sparc_state *state = hw->state;

	state->values[hwc->counter] = value;
}

static u64 sparc_update(struct pmustall_hw *hw)
{
	poll_pic(hw);
	return pmustall_update_all(&pmustall_sparc_pmu, hw);
}

/* A 64-bit counter that has passed zero just goes on. */
static void sparc_collect(struct pmustall_hw *hw, unsigned int delivered)
{
}

static u64 wanted_pcr(const struct pmustall_hw *hw)
{
	const struct sparc_state *state = hw->state;

	return hw->running ? state->pcr : state->pcr & ~PCR_MODES;
}

/* Both counters start and stop together. Only a sampling event would need one alone. */
static void sparc_set_pcr(struct pmustall_hw *hw)
{
	write_pcr(wanted_pcr(hw));
}

/* The events of a slice agree on their modes. Other tasks must not read PIC. */
static void sparc_program(struct pmustall_hw *hw)
{
	struct sparc_state *state = hw->state;

	state->pcr = PCR_PIC_PRIV;
	for (unsigned int i = 0; i < hw->nr_loaded; i++) {
		const struct pmustall_hw_event *hwc = hw->loaded[i];

		state->pcr |= hwc->setup.select << PCR_SELECT_SHIFT(hwc->counter) |
			      (hwc->user_only ? 0 : PCR_STRACE) |
			      (hwc->kernel_only ? 0 : PCR_UTRACE);
	}
	sparc_set_pcr(hw);
	/* What a foreign PCR has counted must not go to these events. */
	poll_pic(hw);
}

static u32 sparc_audit(struct pmustall_hw *hw)
{
	if (read_pcr() != wanted_pcr(hw))
		return SPARC_PCR;
	sparc_update(hw);
	return 0;
}

static void sparc_save(struct pmustall_hw *hw)
{
	struct sparc_state *state = hw->state;

	state->hw = hw;
	state->saved_pcr = read_pcr();
	state->polled_at = pmustall_now();
	sparc_program(hw);
	hrtimer_setup(&state->timer, poll_periodically, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&state->timer, POLL_INTERVAL, HRTIMER_MODE_REL_PINNED_HARD);
}

static void sparc_restore(struct pmustall_hw *hw)
{
	struct sparc_state *state = hw->state;

	hrtimer_try_to_cancel(&state->timer);
	write_pcr(state->saved_pcr);
}

const struct pmustall_pmu pmustall_sparc_pmu = {
	.id = PMUSTALL_BACKEND_SPARC,
	.source = PMUSTALL_SOURCE_COUNTER,
	.counts_while_idle = true,
	.state_size = sizeof(struct sparc_state),
	.probe = sparc_probe,
	.translate = sparc_translate,
	.bind = sparc_bind,
	.save = sparc_save,
	.restore = sparc_restore,
	.program = sparc_program,
	.start = sparc_set_pcr,
	.stop = sparc_set_pcr,
	.read = sparc_read,
	.write = sparc_write,
	.collect = sparc_collect,
	.update = sparc_update,
	.audit = sparc_audit,
};
