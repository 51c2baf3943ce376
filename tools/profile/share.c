// SPDX-License-Identifier: GPL-2.0
/* Wilson's interval, for samples of unequal weight. */
#include <math.h>

#include "profile/share.h"

#define Z_95 1.959964

/*
 * How many samples of equal weight would give the share @p as precisely. It is
 * the lesser of the whole's effective size and what the share's own variance implies.
 */
static double effective_samples(double p, const struct tally *part, const struct tally *whole)
{
	double squared_weight = whole->weight * whole->weight;
	double scatter =
		(1 - p) * (1 - p) * part->squares + p * p * (whole->squares - part->squares);
	double overall = squared_weight / whole->squares;

	if (p <= 0 || p >= 1 || scatter <= 0)
		return overall;
	return fmin(overall, p * (1 - p) * squared_weight / scatter);
}

struct share share_of(const struct tally *part, const struct tally *whole)
{
	double p, n, pull, centre, reach;

	if (whole->weight <= 0)
		return (struct share){ NAN, NAN, NAN, NAN };
	p = fmin(part->weight / whole->weight, 1);
	n = effective_samples(p, part, whole);
	pull = Z_95 * Z_95 / n;
	centre = (p + pull / 2) / (1 + pull);
	reach = sqrt(pull * p * (1 - p) + pull * pull / 4) / (1 + pull);
	return (struct share){
		.percent = 100 * p,
		.low = 100 * fmax(fmin(centre - reach, p), 0),
		.high = 100 * fmin(fmax(centre + reach, p), 1),
		.error = 100 * (reach + fabs(centre - p)),
	};
}

double share_error_shown(const struct share *share)
{
	return ceil(share->error * 100) / 100;
}
