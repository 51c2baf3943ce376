/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A live profile in windows of time. Each has only its own samples, so its intervals hold as a
 * report's do, and memory does not grow with the run.
 */
#ifndef PROFILE_WINDOWS_H
#define PROFILE_WINDOWS_H

#include "profile/ranking.h"

struct window {
	uint64_t start, end;
	struct ranking
		*rows; /* by every key that it may be ranked by; NULL if there is no window */
};

struct windows {
	struct samples *samples; /* its summary is that of the open window */
	struct window open, last;
	struct summary last_summary;
};

/* The last window by some keys. It is valid until the next record. */
struct window_ranking {
	struct samples samples; /* with that window's summary */
	struct ranking *ranking;
};

/* They can be ranked by symbol, object, context, task and pid, and by @keys. */
void windows_init(struct windows *windows, struct samples *samples, unsigned int keys);
void windows_clear(struct windows *windows);

/* Takes the next record into the open window. */
void windows_take(struct windows *windows, const struct pmustall_record *record);

/* Ends the open window at @time, and opens the next. Only with @keep does it become the last. */
void windows_turn(struct windows *windows, uint64_t time, bool keep);

/*
 * Ranks the last window's samples of the tasks whose name holds @task, or whose pid it is.
 * Shares are of all tasks. Free the result's ranking.
 */
void windows_rank(const struct windows *windows, unsigned int keys, const char *task,
		  struct window_ranking *result);

#endif
