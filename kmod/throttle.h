/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each CPU's budget for samples: a number, and a share of its time. The watchdog that
 * would report a livelock is off while we measure, so the handler enforces it itself.
 */
#ifndef PMUSTALL_THROTTLE_H
#define PMUSTALL_THROTTLE_H

#include <linux/minmax.h>
#include <linux/time64.h>

#define PMUSTALL_MAX_SAMPLE_RATE 100000

#define THROTTLE_WINDOW (4 * NSEC_PER_MSEC)
/* With a tenth to spare, so that a frequency at the limit is not throttled for its jitter. */
#define THROTTLE_SAMPLES (PMUSTALL_MAX_SAMPLE_RATE / (NSEC_PER_SEC / THROTTLE_WINDOW) * 11 / 10)
#define THROTTLE_TIME (THROTTLE_WINDOW / 4)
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

struct pmustall_throttle_state {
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
};

static inline bool throttle_wants_timing(struct pmustall_throttle_state *state)
{
	return !(state->until_timing++ % THROTTLE_TIMING_STRIDE);
}

/* The lesser of two timings, since an SMI or a hypervisor can stretch any single one. */
static inline void throttle_note_timing(struct pmustall_throttle_state *state, u64 duration)
{
	u32 timing = min_t(u64, duration, THROTTLE_TIME);

	state->cost = min(timing, state->last_timing);
	state->last_timing = timing;
}

/*
 * Whether the time since the last sample may all have gone into leaving one interrupt and
 * entering the next. We cannot time those, but they are slow where @reading is, as in a VM.
 */
static inline bool throttle_is_back_to_back(const struct pmustall_throttle_state *state, u64 now,
					    u64 reading)
{
	return now - state->last_sample < state->cost + reading * THROTTLE_UNSEEN_COST;
}

/* Call first for each sample. */
static inline void throttle_renew(struct pmustall_throttle_state *state, u64 now)
{
	if (unlikely(now - state->window_start >= THROTTLE_WINDOW)) {
		state->window_start = now;
		state->spent = 0;
		state->samples = 0;
	}
}

/* A CPU that has left one context for another is not stuck, and may well have slept. */
static inline bool throttle_has_moved_on(struct pmustall_throttle_state *state, u32 context)
{
	if (state->context == context)
		return false;
	state->context = context;
	state->storm_samples = 0;
	return true;
}

/*
 * Counts a sample that left the CPU no time for anything else, and says if enough came in a
 * row. Not by time, since a machine can be so slow that no window ever holds enough of them.
 */
static inline bool throttle_storm_lasts(struct pmustall_throttle_state *state, u64 now)
{
	/* An ordinary sample of another counter in this same interrupt does not end a storm. */
	if (state->last_sample != state->last_storm_sample && state->last_sample != now)
		state->storm_samples = 0;
	if (state->storm_samples < THROTTLE_STORM_SAMPLES)
		state->storm_samples++;
	state->last_storm_sample = now;
	return state->storm_samples == THROTTLE_STORM_SAMPLES;
}

/*
 * The CPU may have done nothing since the last sample but leave one interrupt and enter
 * the next. @storm says that the sample shows as much.
 */
static inline void throttle_charge_gap(struct pmustall_throttle_state *state, u64 now, bool storm)
{
	u64 most = storm && throttle_storm_lasts(state, now) ? THROTTLE_STORM_GAP : THROTTLE_GAP;

	state->spent += min(now - state->last_sample, most);
}

/* Charges a sample, and returns true once the budget is spent. */
static inline bool throttle_charge(struct pmustall_throttle_state *state, u64 now)
{
	state->last_sample = now;
	state->spent += state->cost;
	return ++state->samples > THROTTLE_SAMPLES || state->spent > THROTTLE_TIME;
}

/* When sampling may go on: at the window's end, and later if the time was overdrawn. */
static inline u64 throttle_end(const struct pmustall_throttle_state *state)
{
	u64 window = max_t(u64, THROTTLE_WINDOW, state->spent * (THROTTLE_WINDOW / THROTTLE_TIME));

	return max(state->window_start + window, state->last_sample + state->spent);
}

/* The rest is no gap to charge, and no proof that a storm is over. */
static inline void throttle_resume(struct pmustall_throttle_state *state, u64 now)
{
	if (state->last_storm_sample == state->last_sample)
		state->last_storm_sample = now;
	state->last_sample = now;
}

#endif
