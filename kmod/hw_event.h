/* SPDX-License-Identifier: GPL-2.0 */
/* One event on one CPU, and the arithmetic of its counter and its period. */
#ifndef PMUSTALL_HW_EVENT_H
#define PMUSTALL_HW_EVENT_H

#include <linux/cache.h>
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

struct pmustall_cpu_context;

/* A rotation touches the first three cache lines of the events that it loads, and no more. */
struct pmustall_hw_event {
	u64 count;
	u64 previous; /* the counter when it was last read or written */
	u64 credit; /* mask while the target runs; else 0, which discards what is counted */
	u64 mask; /* of the counter's width */
	u64 sign; /* its top bit */
	u64 leap; /* bits that a difference has only after a long time, or a foreign write */
	u64 max_load; /* below half of mask, and leaves room for the overshoot */
	s64 left; /* events until the next sample */

	u64 period; /* 0 if the event is only counted */
	u64 running; /* not counting the current slice */
	u64 count_before_slice;
	struct pmustall_hw_event *next; /* in the current slice */
	struct pmustall_self_page *page; /* while a thread that measures itself runs here */
	u32 reg; /* for the back end: how to write the counter */
	u32 index; /* and how to read it, also from user space */
	u32 invalidations;
	u8 number; /* in its measurement */
	u8 counter;
	bool supported; /* by this CPU */
	bool in_slice;
	bool sampling; /* it has a period, and is not throttled */
	bool user_only;
	bool kernel_only;
	bool hides_kernel; /* lockdown */
	bool counts_guests;
	bool saw_guest;
	u8 precision; /* the level that was asked for */
	bool wants_memory;

	struct pmustall_setup setup;

	struct pmustall_cpu_context *context; /* which only overflow.h's side looks into */
	u64 elsewhere; /* with page: the thread's count on other CPUs */
	u64 samples;
	u64 lost;
	u64 interval; /* the time between samples that a frequency asks for, or 0 */
	u64 sampled_at; /* on the context's clock of enabled time */
} ____cacheline_aligned;

/* Counters are loaded with a negative value, so a clear top bit means an overflow. */
static inline bool hwc_has_wrapped(const struct pmustall_hw_event *hwc, u64 raw)
{
	return !(raw & hwc->sign);
}

/* Call once the mask is set. */
static inline void hwc_note_width(struct pmustall_hw_event *hwc)
{
	hwc->sign = hwc->mask ^ hwc->mask >> 1;
	hwc->leap = hwc->sign | U64_MAX << IMPOSSIBLE_RATE_BITS;
}

/* Whether a counter can have come this far by counting, if it was read at jiffy @since or later. */
static inline bool hwc_can_leap(const struct pmustall_hw_event *hwc, u64 delta, unsigned long since)
{
	return !(delta & hwc->sign) && delta >> IMPOSSIBLE_RATE_BITS <= (jiffies - since) / HZ;
}

/* Adds the events since the last read. False if the counter has gone back, or too far. */
static inline bool hwc_advance(struct pmustall_hw_event *hwc, u64 raw, unsigned long since)
{
	u64 delta = (raw - hwc->previous) & hwc->credit;

	hwc->previous = raw;
	if (unlikely(delta & hwc->leap) && !hwc_can_leap(hwc, delta, since))
		return false;
	hwc->count += delta;
	hwc->left -= delta;
	return true;
}

/* The count since the last READ cannot be trusted. */
static inline void hwc_invalidate(struct pmustall_hw_event *hwc)
{
	hwc->invalidations++;
	if (hwc->page) {
		hwc->page->usable = false;
		hwc->page->sequence++;
	}
}

/* The page's reader is the thread that we interrupt, so the order of the stores does not matter. */
static inline void hwc_publish(const struct pmustall_hw_event *hwc)
{
	hwc->page->counters[hwc->number] = (struct pmustall_self_counter){
		.count = hwc->elsewhere + hwc->count,
		.base = hwc->previous,
		.mask = hwc->mask,
		.index = hwc->index,
	};
	hwc->page->sequence++;
}

/* The value that makes the counter wrap after @events, or as near as the hardware allows. */
static inline u64 hwc_load_value(const struct pmustall_hw_event *hwc, s64 events)
{
	u64 load = clamp_t(s64, events, hwc->setup.min_period, hwc->max_load);

	return -round_up(load, (u64)hwc->setup.period_step) & hwc->mask;
}

/*
 * Whether the counter is nearer to zero than a load could put it. A task that has fewer events
 * in each of its turns would never be sampled if every switch to it loaded the counter again.
 */
static inline bool hwc_is_about_to_wrap(const struct pmustall_hw_event *hwc)
{
	return (-hwc->previous & hwc->mask) - 1 < hwc->setup.min_period;
}

/*
 * Ends the periods that have passed, and returns the events in them. What lies
 * beyond counts towards the next period, so that samples add up to the count.
 */
static inline u64 hwc_end_period(struct pmustall_hw_event *hwc)
{
	u64 excess = -hwc->left;
	u64 events = hwc->period;

	if (unlikely(excess >= hwc->period))
		events += div64_u64(excess, hwc->period ?: 1) * hwc->period;
	hwc->left += events;
	return events;
}

/*
 * Steers the period towards the frequency, given that @events took @elapsed. It
 * stays well above the overshoot, or the interrupt would sample its own entry code.
 */
static inline void hwc_adapt_period(struct pmustall_hw_event *hwc, u64 events, u64 elapsed,
				    u64 overshoot)
{
	u64 ratio = div64_u64(hwc->interval << 8, elapsed | 1);
	u64 ideal = (min(events, BIT_ULL(48)) * min_t(u64, ratio, 16 << 8)) >> 8;
	u64 period = hwc->period;

	/* Far off, as at the start, it goes halfway; else it smooths out the noise. */
	if (ideal > 4 * period || ideal < period / 4)
		period = (period + ideal) / 2;
	else
		period = (7 * period + ideal + 4) / 8;
	period = clamp_t(u64, max(period, min(OVERSHOOT_MARGIN * overshoot, 2 * hwc->period)),
			 hwc->setup.dense ? TINY_PERIOD : 1, PMUSTALL_MAX_PERIOD);
	hwc->left = max_t(s64, hwc->left + (s64)(period - hwc->period), 1);
	hwc->period = period;
}

#endif
