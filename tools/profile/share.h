/* SPDX-License-Identifier: GPL-2.0 */
/* Weighted counts of samples, and the sampling error of a share. */
#ifndef PROFILE_SHARE_H
#define PROFILE_SHARE_H

struct tally {
	double samples; /* a fraction where attribution splits a sample */
	double weight; /* the sum of their periods */
	double squares; /* and of the periods' squares */
};

/* In percent, with a 95% confidence interval. All are NAN if the whole is empty. */
struct share {
	double percent, low, high;
	double error; /* the distance to the farther bound */
};

static inline void tally_add(struct tally *tally, double period, double fraction)
{
	tally->samples += fraction;
	tally->weight += period * fraction;
	tally->squares += period * period * fraction;
}

struct share share_of(const struct tally *part, const struct tally *whole);

/* The error rounded up to two decimals, so that no share looks exact. */
double share_error_shown(const struct share *share);

#endif
