/* SPDX-License-Identifier: GPL-2.0 */
/* The statistics of one event's turns on a counter, and of the gaps between them. */
#ifndef COUNTS_TURNS_H
#define COUNTS_TURNS_H

#include "counts/table.h"

/* With fewer, a count is too short to estimate. */
#define FEWEST_TURNS 10

/*
 * Nanoseconds of enabled time: as they passed, and as the module planned them. They differ
 * where a slice ends early because its CPU goes idle, or late because no timer could end it.
 */
struct span {
	double actual, planned;
};

struct turn {
	double count;
	struct span time;
};

/* Sums that can be added up over CPUs. Times are actual ones. */
struct turn_sums {
	double turns;
	double counted, counted_time;
	double filled, filled_time; /* the estimate for the gaps */
	double edges; /* how far off it may be for want of turns before the start and after the end */
	double outer; /* of filled, the part before the first turn and after the last */
	double disturbed; /* how much of the count may be the measurement's own doing */
	double changes, changes_time; /* the gaps that have a turn on both sides */
	double squares; /* weighted squares of the change in rate from one turn to the next */
	double fourths; /* the squares of those */
	double step_squares; /* the same changes, not weighted by their gaps */
	double step_products; /* of each of those and the one before it */
	float errors[COUNT_REPLICATES];
};

/* Starts zeroed. */
struct turns {
	struct turn_sums sums;
	struct turn last;
	double last_step;
	double earlier_count, earlier_time; /* fading sums of the turns before the last */
};

/*
 * Adds a @turn that came @gap after the one before. Events of one slice must get the same
 * @random, which is how their errors stay correlated.
 */
void turns_add(struct turns *turns, struct turn turn, struct span gap, unsigned int random);

/*
 * Adds the sums of @turns to @sums, with the @gap that has passed since the latest turn.
 * The module's own work was the share @overhead of all that this CPU did.
 */
void turns_collect(const struct turns *turns, struct span gap, double overhead,
		   struct turn_sums *sums);

/* The whole count: @counted was seen, and @unseen_time was spent off the counter. */
struct count turns_estimate(const struct turn_sums *sums, double counted, double unseen_time);

#endif
