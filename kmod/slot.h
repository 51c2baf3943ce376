/* SPDX-License-Identifier: GPL-2.0 */
/* One event on one CPU, and the arithmetic of its counter and its period. */
#ifndef PMUSTALL_SLOT_H
#define PMUSTALL_SLOT_H

#include <linux/jiffies.h>
#include <linux/math64.h>
#include <linux/minmax.h>

#include "pmu/pmu.h"

#define PMUSTALL_MAX_PERIOD BIT_ULL(56)

/* No event counts 2 to this power in a second: that is 180 a cycle at 6 GHz. */
#define IMPOSSIBLE_RATE_BITS 40

/*
 * The most that a counter is loaded with. It is then so far from zero, and from any period,
 * that the leap to a value which someone else writes would take a minute at that rate.
 */
#define PMUSTALL_MAX_LOAD BIT_ULL(IMPOSSIBLE_RATE_BITS + 6)

/*
 * Overshoot is the way into the handler, and the way out is about twice as long. In a
 * period of fewer overshoots than this, interrupts crowd out the code that they sample.
 */
#define OVERSHOOT_MARGIN 8

/* Fewer events than an interrupt has instructions. */
#define TINY_PERIOD 512

struct pmustall_slot {
	u64 count;
	u64 previous; /* the counter when it was last read or written */
	u64 mask; /* of the counter's width */
	u64 sign; /* its top bit */
	u64 leap; /* the bits that an everyday difference does not have */
	u64 max_load; /* below half of mask, and leaves room for the overshoot */
	s64 left; /* events until the next sample */
	u64 period; /* 0 if the event is only counted */
	u32 reg; /* for the back end: how to write the counter */
	u32 index; /* and how to read it, also from user space */
	u8 event;
	u8 counter;
	u16 slice;
	bool user_only;
	bool loaded; /* it is on its counter */
	u32 invalidations;
	struct pmustall_hw_event hw;

	u64 samples;
	u64 lost;
	u64 interval; /* the time between samples that a frequency asks for, or 0 */
	u64 sampled_at; /* on the CPU's clock of enabled time */
	u64 running; /* not counting the current slice */
	u64 count_before_slice;
};

/* Counters are loaded with a negative value, so a clear top bit means an overflow. */
static inline bool slot_has_wrapped(const struct pmustall_slot *slot, u64 raw)
{
	return !(raw & slot->sign);
}

/* Call once the mask is set. */
static inline void slot_note_width(struct pmustall_slot *slot)
{
	slot->sign = slot->mask ^ slot->mask >> 1;
	slot->leap = slot->sign | U64_MAX << IMPOSSIBLE_RATE_BITS;
}

/* Whether a counter can have come this far by counting, if it was read at jiffy @since or later. */
static inline bool slot_can_leap(const struct pmustall_slot *slot, u64 delta, unsigned long since)
{
	return !(delta & slot->sign) && delta >> IMPOSSIBLE_RATE_BITS <= (jiffies - since) / HZ;
}

/* Adds the events since the last read. False if the counter has gone back, or too far. */
static inline bool slot_advance(struct pmustall_slot *slot, u64 raw, unsigned long since)
{
	u64 delta = (raw - slot->previous) & slot->mask;

	slot->previous = raw;
	if (unlikely(delta & slot->leap) && !slot_can_leap(slot, delta, since))
		return false;
	slot->count += delta;
	slot->left -= delta;
	return true;
}

/* The value that makes the counter wrap after @events, or as near as the hardware allows. */
static inline u64 slot_load_value(const struct pmustall_slot *slot, s64 events)
{
	u64 load = clamp_t(s64, events, slot->hw.min_period, slot->max_load);

	return -round_up(load, (u64)slot->hw.period_step) & slot->mask;
}

/*
 * Whether the counter is nearer to zero than a load could put it. A task that has fewer events
 * in each of its turns would never be sampled if every switch to it loaded the counter again.
 */
static inline bool slot_is_about_to_wrap(const struct pmustall_slot *slot)
{
	return (-slot->previous & slot->mask) - 1 < slot->hw.min_period;
}

/*
 * Ends the periods that have passed, and returns the events in them. What lies
 * beyond counts towards the next period, so that samples add up to the count.
 */
static inline u64 slot_end_period(struct pmustall_slot *slot)
{
	u64 excess = -slot->left;
	u64 events = slot->period;

	if (unlikely(excess >= slot->period))
		events += div64_u64(excess, slot->period) * slot->period;
	slot->left += events;
	return events;
}

/*
 * Steers the period towards the frequency, given that @events took @elapsed. It
 * stays well above the overshoot, or the interrupt would sample its own entry code.
 */
static inline void slot_adapt_period(struct pmustall_slot *slot, u64 events, u64 elapsed,
				     u64 overshoot)
{
	u64 ratio = div64_u64(slot->interval << 8, elapsed | 1);
	u64 ideal = (min(events, BIT_ULL(48)) * min_t(u64, ratio, 16 << 8)) >> 8;
	u64 period = slot->period;

	/* Far off, as at the start, it goes halfway; else it smooths out the noise. */
	if (ideal > 4 * period || ideal < period / 4)
		period = (period + ideal) / 2;
	else
		period = (7 * period + ideal + 4) / 8;
	period = clamp_t(u64, max(period, min(OVERSHOOT_MARGIN * overshoot, 2 * slot->period)),
			 slot->hw.dense ? TINY_PERIOD : 1, PMUSTALL_MAX_PERIOD);
	slot->left = max_t(s64, slot->left + (s64)(period - slot->period), 1);
	slot->period = period;
}

#endif
