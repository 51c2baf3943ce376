/* SPDX-License-Identifier: GPL-2.0 */
/* The difference of two measurements, and whether their errors can explain it. */
#ifndef COMPARE_CHANGE_H
#define COMPARE_CHANGE_H

#include <stddef.h>

#include "profile/share.h"

/*
 * The chance that all intervals of one comparison hold. At the 95% of a single interval, one in
 * twenty comparisons of equal programs would name a culprit.
 */
#define COMPARE_CONFIDENCE 0.99

enum side {
	BEFORE,
	AFTER,
	NR_SIDES,
};

#define for_each_side(side) for (enum side side = BEFORE; (side) < NR_SIDES; (side)++)

struct change {
	double before, after;
	double low, high; /* bound after - before; NAN where nothing does */
	bool significant; /* they leave out 0 */
};

static inline double change_amount(const struct change *change)
{
	return change->after - change->before;
}

/* Of what it was; infinite for what is new. */
static inline double change_percent(const struct change *change)
{
	return 100 * change_amount(change) / change->before;
}

/* How one trace's samples stand for one event. */
struct sampling {
	double period; /* of a typical sample */
	double scale; /* makes up for lost and throttled samples */
	double missed; /* the weight that no sample stands for. Any row may have all of it. */
	double duty; /* the share of the time that the event had a counter */
	double burst; /* how many times the variance of independent samples its turns bring */
};

/* One row in one trace. */
struct sampled {
	const struct sampling *sampling;
	struct tally tally;
	double hidden; /* more weight that may be the row's */
};

/* The standard errors on each side of one of @nr intervals that must hold together. */
double change_reach(size_t nr, double degrees_of_freedom);

/* @reach is change_reach() for infinite degrees of freedom. */
struct change change_of_samples(const struct sampled sides[NR_SIDES], double reach);

/* Stretched to hold the change also if something else has multiplied everything by @factor. */
struct change change_allowing(struct change change, double factor);

/* A count, or a formula of counts. */
struct counted {
	double value;
	double error; /* the standard error; NAN if it is unknown */
	double degrees_of_freedom; /* of that error */
};

/* As one of @nr rows. */
struct change change_of_counts(const struct counted sides[NR_SIDES], size_t nr);

#endif
