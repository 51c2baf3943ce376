// SPDX-License-Identifier: GPL-2.0
/* Intervals of differences, with Bonferroni's allowance for their number. docs/diff.md explains. */
#include "compare/change.h"
#include "counts/student.h"

double change_reach(size_t nr, double degrees_of_freedom)
{
	return student_t((1 - COMPARE_CONFIDENCE) / (double)(nr ?: 1), degrees_of_freedom);
}

static struct change bounded_change(double before, double after, double below, double above)
{
	struct change change = { before, after, after - before - below, after - before + above };

	if (!isfinite(change.low) || !isfinite(change.high))
		return (struct change){ before, after, NAN, NAN };
	change.significant = change.low > 0 || change.high < 0;
	return change;
}

/* How far the truth may lie from an estimate. */
struct distance {
	double random; /* adds to the other side's in quadrature */
	double bias; /* adds in full */
};

struct estimate {
	double value;
	struct distance below, above;
};

/*
 * The score interval of a Poisson count, in units of a period. A row with few samples says little
 * of the period that more would have had, so the upper bound takes at least the typical one.
 */
static struct estimate estimate_events(const struct sampled *row, double reach)
{
	const struct sampling *sampling = row->sampling;
	double weight = row->tally.weight, duty = sampling->duty;
	double variance = row->tally.squares * sampling->burst;
	double period = weight > 0 ? variance / weight : 0;
	double down = reach * period / 2;
	double up = reach * fmax(period, sampling->period * sampling->burst) / 2;
	double added = weight * (sampling->scale - 1);

	return (struct estimate){
		.value = (weight + added) / duty,
		.below = { reach * (sqrt(variance + down * down) - down) / duty, added / duty },
		.above = { reach * (sqrt(variance + up * up) + up) / duty,
			   (fmax(sampling->missed - added, 0) + row->hidden) / duty },
	};
}

static double together(struct distance a, struct distance b)
{
	return hypot(a.random, b.random) + a.bias + b.bias;
}

struct change change_of_samples(const struct sampled sides[NR_SIDES], double reach)
{
	struct estimate before = estimate_events(&sides[BEFORE], reach);
	struct estimate after = estimate_events(&sides[AFTER], reach);

	return bounded_change(before.value, after.value, together(after.below, before.above),
			      together(after.above, before.below));
}

struct change change_allowing(struct change change, double factor)
{
	double common = change.before * (factor - 1);

	return bounded_change(change.before, change.after,
			      change_amount(&change) - change.low + fmax(common, 0),
			      change.high - change_amount(&change) + fmax(-common, 0));
}

/* Welch's interval. */
struct change change_of_counts(const struct counted sides[NR_SIDES], size_t nr)
{
	double error = hypot(sides[BEFORE].error, sides[AFTER].error), inverse = 0;

	if (error > 0) {
		for_each_side(side)
			inverse +=
				pow(sides[side].error / error, 4) / sides[side].degrees_of_freedom;
		error *= change_reach(nr, 1 / inverse);
	}
	return bounded_change(sides[BEFORE].value, sides[AFTER].value, error, error);
}
