/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The throttle keeps sampling from starving a CPU. The watchdog that would report such a
 * livelock is paused while we measure, so the interrupt handler enforces a budget itself.
 *
 * In each window of 4 ms a context may take so many samples, and spend so much time on them.
 * Past either limit it goes on counting but takes no samples, until a timer lets it again.
 * Each context has its own budget, so one measurement's storm does not silence another.
 *
 * The handler can time its own work, but not the way into the interrupt and out of it. If a
 * sample looks as though that was all the CPU did since the one before, the whole gap between
 * them is charged. Gaps can also be idle time, so little of each is charged, until sixteen
 * suspect samples in a row show a storm.
 *
 * The arithmetic is inline here, since every sample runs it.
 */
#ifndef PMUSTALL_THROTTLE_H
#define PMUSTALL_THROTTLE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/minmax.h>
#include <linux/time64.h>

struct pmustall_cpu_context;
struct pmustall_hw_event;

#define PMUSTALL_MAX_SAMPLE_RATE 100000

#define THROTTLE_WINDOW (4 * NSEC_PER_MSEC)
/* With a tenth to spare, so that a frequency at the limit is not throttled for its jitter. */
#define THROTTLE_SAMPLES (PMUSTALL_MAX_SAMPLE_RATE / (NSEC_PER_SEC / THROTTLE_WINDOW) * 11 / 10)
#define THROTTLE_TIME (THROTTLE_WINDOW / 4)
#define THROTTLE_MAX_HALVINGS 6U
/* A second look at the clock costs, so only one sample in this many is timed. */
#define THROTTLE_TIMING_STRIDE 16
/* A whole interrupt takes up to this many times as long as reading a counter and the clock. */
#define THROTTLE_UNSEEN_COST 64
/* The most that one gap is charged: a longer one is more likely idle time or a rare event. */
#define THROTTLE_GAP (THROTTLE_TIME / 4)
/* But not after this many samples of a storm. */
#define THROTTLE_STORM_SAMPLES 16
#define THROTTLE_STORM_GAP (25 * NSEC_PER_MSEC)
/* More overshoot than a burst of a rare event has. */
#define THROTTLE_STORM_OVERSHOOT 32

struct pmustall_budget {
	u64 window_start;
	u64 last_sample;
	u64 spent; /* in this window */
	u32 samples; /* likewise */
	u32 cost; /* of a sample */
	u32 last_timing;
	u32 until_timing;
	u32 storm_samples; /* in a row */
	u32 context; /* of the last sample that was suspect */
	u64 last_storm_sample;
	u32 halvings; /* of its time */
	u32 forgone; /* the time that they take away, with which each window starts */
};

struct pmustall_throttler {
	struct pmustall_budget budget;
	bool throttled;
	u64 since;
	struct irq_work armer;
	struct hrtimer timer;
};

/*
 * A context that shares its CPU with @nr_older sampling ones gets half the time for each. So
 * a newcomer takes nothing from them, and together they leave the CPU most of its time.
 */
static inline void throttle_share(struct pmustall_budget *budget, unsigned int nr_older)
{
	budget->halvings = min(nr_older, THROTTLE_MAX_HALVINGS);
	budget->forgone = THROTTLE_TIME - (THROTTLE_TIME >> budget->halvings);
	budget->window_start = 0;
}

static inline bool throttle_wants_timing(struct pmustall_budget *budget)
{
	return !(budget->until_timing++ % THROTTLE_TIMING_STRIDE);
}

/* The lesser of two timings, since an SMI or a hypervisor can stretch any single one. */
static inline void throttle_note_timing(struct pmustall_budget *budget, u64 duration)
{
	u32 timing = min_t(u64, duration, THROTTLE_TIME);

	budget->cost = min(timing, budget->last_timing);
	budget->last_timing = timing;
}

/*
 * Whether the time since the last sample may all have gone into leaving one interrupt and
 * entering the next. We cannot time those, but they are slow where @reading is, as in a VM.
 */
static inline bool throttle_is_back_to_back(const struct pmustall_budget *budget, u64 now,
					    u64 reading)
{
	return now - budget->last_sample < budget->cost + reading * THROTTLE_UNSEEN_COST;
}

/* Call first for each sample. */
static inline void throttle_renew(struct pmustall_budget *budget, u64 now)
{
	if (unlikely(now - budget->window_start >= THROTTLE_WINDOW)) {
		budget->window_start = now;
		budget->spent = budget->forgone;
		budget->samples = 0;
	}
}

/* A CPU that has left one context for another is not stuck, and may well have slept. */
static inline bool throttle_has_moved_on(struct pmustall_budget *budget, u32 context)
{
	if (budget->context == context)
		return false;
	budget->context = context;
	budget->storm_samples = 0;
	return true;
}

/*
 * Counts a sample that left the CPU no time for anything else, and says if enough came in a
 * row. Not by time, since a machine can be so slow that no window ever holds enough of them.
 */
static inline bool throttle_storm_lasts(struct pmustall_budget *budget, u64 now)
{
	/* An ordinary sample of another counter in this same interrupt does not end a storm. */
	if (budget->last_sample != budget->last_storm_sample && budget->last_sample != now)
		budget->storm_samples = 0;
	if (budget->storm_samples < THROTTLE_STORM_SAMPLES)
		budget->storm_samples++;
	budget->last_storm_sample = now;
	return budget->storm_samples == THROTTLE_STORM_SAMPLES;
}

/*
 * The CPU may have done nothing since the last sample but leave one interrupt and enter
 * the next. @storm says that the sample shows as much.
 */
static inline void throttle_charge_gap(struct pmustall_budget *budget, u64 now, bool storm)
{
	u64 most = storm && throttle_storm_lasts(budget, now) ? THROTTLE_STORM_GAP : THROTTLE_GAP;

	budget->spent += min(now - budget->last_sample, most);
}

/* Charges a sample, and returns true once the budget is spent. */
static inline bool throttle_charge(struct pmustall_budget *budget, u64 now)
{
	budget->last_sample = now;
	budget->spent += budget->cost;
	return ++budget->samples > THROTTLE_SAMPLES || budget->spent > THROTTLE_TIME;
}

/* When sampling may go on: at the window's end, and later if the time was overdrawn. */
static inline u64 throttle_end(const struct pmustall_budget *budget)
{
	u64 spent = budget->spent - budget->forgone;
	u64 earned_in = spent * (THROTTLE_WINDOW / THROTTLE_TIME) << budget->halvings;

	return max(budget->window_start + max_t(u64, THROTTLE_WINDOW, earned_in),
		   budget->last_sample + spent);
}

/* Time spent throttled is not charged as a gap, and does not reset the count of a storm. */
static inline void throttle_resume(struct pmustall_budget *budget, u64 now)
{
	if (budget->last_storm_sample == budget->last_sample)
		budget->last_storm_sample = now;
	budget->last_sample = now;
}

void pmustall_throttle_init(struct pmustall_cpu_context *ctx);
void pmustall_throttle_free(struct pmustall_cpu_context *ctx);

/* From the interrupt: charges the time since the last sample, if it may all have been ours. */
void pmustall_check_starvation(const struct pmustall_hw_event *hwc, u64 events, u64 overshoot,
			       bool wanted);

/* From the interrupt: the budget is spent. */
void pmustall_throttle_begin(struct pmustall_cpu_context *ctx);

/* With the PMU entered, as the context stops. */
void pmustall_throttle_stop(struct pmustall_cpu_context *ctx);

#endif
