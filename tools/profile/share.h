/* SPDX-License-Identifier: GPL-2.0 */
/* Weighted counts of samples, and the sampling error of a share. */
#ifndef PROFILE_SHARE_H
#define PROFILE_SHARE_H

#include <stdbool.h>

struct tally {
	double samples; /* a fraction where attribution splits a sample */
	double weight; /* the sum of their periods */
	double squares; /* and of the periods' squares */
};

/* In percent, with a 95% confidence interval. All are NAN if the whole is empty. */
struct share {
	double percent, low, high;
	double error; /* the distance to the farther bound */
	bool is_least; /* percent is only a lower bound, even of what was sampled */
};

static inline void tally_add(struct tally *tally, double period, double fraction)
{
	tally->samples += fraction;
	tally->weight += period * fraction;
	tally->squares += period * period * fraction;
}

static inline void tally_merge(struct tally *sum, const struct tally *part, double fraction)
{
	sum->samples += part->samples * fraction;
	sum->weight += part->weight * fraction;
	sum->squares += part->squares * fraction;
}

/*
 * The samples of @whole stand for the share @covered, from 0 to 1, of all events. The interval
 * allows for none of the others being @part's, and for all of them.
 */
struct share share_of(const struct tally *part, const struct tally *whole, double covered);

/* "[67.60, 71.62]", rounded outwards, so that no share looks exact. */
#define SHARE_INTERVAL_WIDTH 15
struct share_interval {
	char text[32];
};

struct share_interval share_interval(const struct share *share);

#endif
