// SPDX-License-Identifier: GPL-2.0
/*
 * Each gap is filled at the rate of the turns on its two sides. How much those two rates
 * differ says how wrong that may be.
 *
 * A turn's actual length depends on its work: a lone interrupt makes a short turn with a high
 * rate, and filling longer gaps at that rate would count it many times over. So a turn stands
 * for its neighbours by planned length, which is drawn blind. Actual length only corrects for
 * turns that were shorter or longer than the gap's, at the usual rate of earlier turns. This is
 * the difference estimator of survey sampling: unbiased, whatever that rate is.
 */
#include <math.h>

#include "counts/student.h"
#include "counts/turns.h"

/*
 * A change of rate that is noise says that the whole gap is as noisy. A change that lasts
 * leaves open only where in the gap it came, which has this share of that variance at most.
 */
#define LASTING_CHANGE_SHARE 0.25

/* After n trials with no success, the rate is below 3 / n with 95% confidence. */
#define RULE_OF_THREE 3

/*
 * A CPU's first and last slices have neighbours on one side only, and so weigh too little by
 * about this much of a turn. That is a bias: it adds up over CPUs, where noise would cancel.
 */
#define EDGE_SHARE 0.25

/* What the usual rate keeps of its past at each turn. */
#define FADING (31.0 / 32)

/* Over a slice's length at least, or one lone interrupt would set it. */
static double usual_rate(const struct turns *turns)
{
	double time = fmax(turns->earlier_time, turns->last.time.planned);

	return time > 0 ? turns->earlier_count / time : 0;
}

/* The events of @turn beyond the usual rate. */
static double surplus(const struct turns *turns, const struct turn *turn)
{
	return turn->count - usual_rate(turns) * turn->time.actual;
}

/* The events in @gap, which lies between the latest turn and @next. Either may be empty. */
static double fill(const struct turns *turns, const struct turn *next, struct span gap)
{
	double planned = turns->last.time.planned + next->time.planned;

	return usual_rate(turns) * gap.actual +
	       (surplus(turns, &turns->last) + surplus(turns, next)) * gap.planned / planned;
}

static void add_change(struct turns *turns, const struct turn *turn, struct span gap,
		       unsigned int random)
{
	struct turn_sums *sums = &turns->sums;
	double length = turn->time.planned, last_length = turns->last.time.planned;
	double mean = (length + last_length) / 2;
	double change = surplus(turns, turn) / length - surplus(turns, &turns->last) / last_length;
	/* The rate of a short turn is less certain. */
	double step = change * sqrt(length * last_length) / mean;
	/* For noise, the square of this estimates what the gap adds to the variance. */
	double error = step * sqrt(gap.planned * (gap.planned + mean) / 2);

	sums->changes++;
	sums->changes_time += gap.actual;
	sums->squares += error * error;
	sums->fourths += error * error * error * error;
	sums->errors[random / 2 % COUNT_REPLICATES] += (float)(random % 2 ? error : -error);
	sums->step_squares += step * step;
	/* The first change has none before it to tell by, and is taken for noise. */
	sums->step_products += step * (turns->earlier_time > 0 ? turns->last_step : -step / 2);
	turns->last_step = step;
}

void turns_add(struct turns *turns, struct turn turn, struct span gap, unsigned int random)
{
	struct turn_sums *sums = &turns->sums;

	if (turns->last.time.planned > 0)
		add_change(turns, &turn, gap, random);
	else
		sums->outer += fill(turns, &turn, gap);
	sums->turns++;
	sums->counted += turn.count;
	sums->counted_time += turn.time.actual;
	sums->filled += fill(turns, &turn, gap);
	sums->filled_time += gap.actual;
	turns->earlier_count = FADING * turns->earlier_count + turns->last.count;
	turns->earlier_time = FADING * turns->earlier_time + turns->last.time.actual;
	turns->last = turn;
}

void turns_collect(const struct turns *turns, struct span gap, double overhead,
		   struct turn_sums *sums)
{
	const struct turn_sums *own = &turns->sums;

	sums->turns += own->turns;
	sums->counted += own->counted;
	sums->counted_time += own->counted_time;
	sums->filled += own->filled;
	sums->filled_time += own->filled_time;
	sums->outer += own->outer;
	sums->disturbed += overhead * fmax(own->counted + own->filled, 0);
	sums->changes += own->changes;
	sums->changes_time += own->changes_time;
	sums->squares += own->squares;
	sums->fourths += own->fourths;
	sums->step_squares += own->step_squares;
	sums->step_products += own->step_products;
	for (unsigned int r = 0; r < COUNT_REPLICATES; r++)
		sums->errors[r] += own->errors[r];
	if (turns->last.time.planned > 0) {
		double after = fill(turns, &(struct turn){ 0 }, gap);

		sums->filled += after;
		sums->outer += after;
		sums->filled_time += gap.actual;
		sums->edges += EDGE_SHARE * fabs(surplus(turns, &turns->last));
	}
}

static double half_width(const struct turn_sums *sums)
{
	double noise, variance, freedom;

	if (sums->squares <= 0)
		return 0;
	/* Noise goes up and comes down again, so its changes have a correlation of -1/2. */
	noise = fmax(-2 * sums->step_products / sums->step_squares, 0);
	/* Squared, since phases that span a few turns also come down again, with little harm. */
	variance = sums->squares * (LASTING_CHANGE_SHARE + noise * noise);
	/* Satterthwaite: where a few bursts make up the variance, it is poorly known. */
	freedom = 2 * sums->squares * sums->squares / sums->fourths;
	return student_t95(freedom) * sqrt(variance);
}

struct count turns_estimate(const struct turn_sums *sums, double counted, double unseen_time)
{
	struct count count = count_scaled(0, 0);
	double rate = sums->filled_time > 0 ? sums->filled / sums->filled_time :
					      sums->counted / sums->counted_time;
	double spread, width;

	count.value = counted + fmax(rate, 0) * unseen_time;
	if (sums->changes < FEWEST_TURNS - 1) {
		count.status = COUNT_TOO_SHORT;
		return count;
	}
	/* A CPU's first and last gaps, and CPUs without a turn, are as uncertain as the rest. */
	spread = sums->changes_time > 0 ? sqrt(fmax(unseen_time / sums->changes_time, 1)) : 1;
	width = spread * half_width(sums) + sums->edges;
	count.low = fmax(count.value - width, counted) - sums->disturbed;
	count.low = fmax(count.low, 0);
	count.high = count.value + hypot(width, RULE_OF_THREE * unseen_time / sums->counted_time);
	for (unsigned int r = 0; r < COUNT_REPLICATES; r++)
		count.errors[r] = (float)spread * sums->errors[r];
	count.disturbed = sums->disturbed;
	return count;
}
