// SPDX-License-Identifier: GPL-2.0
/*
 * Each gap is filled at the rate of the turns on its two sides. How much those two rates
 * differ says how wrong that may be.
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

static void add_change(struct turns *turns, double count, double duration, double gap,
		       unsigned int random)
{
	struct turn_sums *sums = &turns->sums;
	double mean = (duration + turns->last_duration) / 2;
	double change = count / duration - turns->last_count / turns->last_duration;
	/* The rate of a turn that was cut short is less certain. */
	double step = change * sqrt(duration * turns->last_duration) / mean;
	/* For noise, the square of this estimates what the gap adds to the variance. */
	double error = step * sqrt(gap * (gap + mean) / 2);

	sums->squares += error * error;
	sums->fourths += error * error * error * error;
	sums->errors[random / 2 % COUNT_REPLICATES] += (float)(random % 2 ? error : -error);
	sums->step_squares += step * step;
	sums->step_products += step * turns->last_step;
	turns->last_step = step;
}

void turns_add(struct turns *turns, double count, double duration, double gap, unsigned int random)
{
	struct turn_sums *sums = &turns->sums;

	if (turns->last_duration > 0)
		add_change(turns, count, duration, gap, random);
	sums->turns++;
	sums->counted += count;
	sums->counted_time += duration;
	sums->filled += gap * (count + turns->last_count) / (duration + turns->last_duration);
	sums->filled_time += gap;
	turns->last_count = count;
	turns->last_duration = duration;
}

void turns_collect(const struct turns *turns, double gap, struct turn_sums *sums)
{
	const struct turn_sums *own = &turns->sums;

	sums->turns += own->turns;
	sums->counted += own->counted;
	sums->counted_time += own->counted_time;
	sums->filled += own->filled;
	sums->filled_time += own->filled_time;
	sums->squares += own->squares;
	sums->fourths += own->fourths;
	sums->step_squares += own->step_squares;
	sums->step_products += own->step_products;
	for (unsigned int r = 0; r < COUNT_REPLICATES; r++)
		sums->errors[r] += own->errors[r];
	if (turns->last_duration > 0) {
		sums->filled += gap * turns->last_count / turns->last_duration;
		sums->filled_time += gap;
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
	double width = half_width(sums);

	count.value = counted + rate * unseen_time;
	if (sums->turns < FEWEST_TURNS) {
		count.status = COUNT_TOO_SHORT;
		return count;
	}
	count.low = fmax(count.value - width, counted);
	count.high = count.value + hypot(width, RULE_OF_THREE * unseen_time / sums->counted_time);
	for (unsigned int r = 0; r < COUNT_REPLICATES; r++)
		count.errors[r] = sums->errors[r];
	return count;
}
