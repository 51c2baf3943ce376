// SPDX-License-Identifier: GPL-2.0
/* Arithmetic on counts that carries their uncertainty along. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "counts/student.h"
#include "counts/table.h"
#include "util/alloc.h"

static const char *const status_names[] = {
	[COUNT_EXACT] = "exact",
	[COUNT_ESTIMATED] = "estimated",
	[COUNT_TOO_SHORT] = "too-short",
	[COUNT_NOT_COUNTED] = "not-counted",
	[COUNT_UNSUPPORTED] = "unsupported",
	[COUNT_INVALID] = "invalid",
};

const char *count_status_name(enum count_status status)
{
	return status_names[status];
}

bool count_status_parse(const char *name, enum count_status *status)
{
	for (*status = 0; *status < ARRAY_SIZE(status_names); (*status)++)
		if (!strcasecmp(name, status_names[*status]))
			return true;
	return false;
}

struct count count_missing(enum count_status status, const char *reason)
{
	return (struct count){
		.status = status,
		.reason = reason,
		.value = NAN,
		.low = NAN,
		.high = NAN,
		.mean_low = NAN,
		.mean_high = NAN,
	};
}

struct count count_scaled(double value, double running)
{
	struct count count = count_missing(running >= 1 ? COUNT_EXACT : COUNT_ESTIMATED, NULL);

	count.value = value;
	count.running = running;
	if (count.status == COUNT_EXACT) {
		count.low = value;
		count.high = value;
	}
	return count;
}

struct count count_exact(double value)
{
	return count_scaled(value, 1);
}

const char *count_reason(const struct count *count)
{
	if (!count->reason && count->status == COUNT_TOO_SHORT)
		return "too short to estimate: it had too few turns on a counter for an interval";
	return count->reason;
}

bool count_is_whole(const struct count_event *event, double value)
{
	return (!event->unit || !strcmp(event->unit, "ns")) && value >= 0 && value <= 0x1p64;
}

uint64_t count_round(double value)
{
	/* The double nearest to the largest count is 2^64. */
	return value >= 0x1p64 ? UINT64_MAX : value > 0 ? (uint64_t)round(value) : 0;
}

bool count_is_share(const struct count_event *event)
{
	return event->unit && !strcmp(event->unit, "%");
}

static bool is_empty(const struct count *count)
{
	return count->status == COUNT_UNSUPPORTED || count_is_absent(count);
}

void count_add(struct count *sum, const struct count *part)
{
	double value = sum->value + part->value;

	if (is_empty(part) && !is_empty(sum))
		return;
	if (is_empty(sum) || (!count_has_value(part) && part->status > sum->status)) {
		*sum = *part;
		return;
	}
	if (!count_has_value(sum))
		return;
	if (part->status > sum->status) {
		sum->status = part->status;
		sum->reason = part->reason;
	}
	if (value > 0 && sum->running != part->running)
		sum->running = (sum->running * sum->value + part->running * part->value) / value;
	/* The parts of a run tend to vary together, and that gives the widest spread. */
	if (value > 0)
		sum->spread = (sum->spread * sum->value + part->spread * part->value) / value;
	sum->low = value - hypot(sum->value - sum->low, part->value - part->low);
	sum->high = value + hypot(sum->high - sum->value, part->high - part->value);
	sum->value = value;
	sum->mean_low = NAN;
	sum->mean_high = NAN;
	sum->disturbed += part->disturbed;
	for (unsigned int r = 0; r < COUNT_REPLICATES; r++)
		sum->errors[r] += part->errors[r];
}

/*
 * Formulas are taken as linear around the values. The slope of a divisor is wrong by the
 * relative step, and that share of its error fails to cancel in a ratio. The floor keeps the
 * step of a small count from being rounded away beside a large one.
 */
#define RELATIVE_STEP 1e-6
#define SMALLEST_STEP 1e-3

static double slope(double *values, unsigned int index, double high, double base,
		    count_formula_fn formula, void *data)
{
	double value = values[index], step = fmax(RELATIVE_STEP * fabs(value), SMALLEST_STEP);
	double moved;

	/* a / (a + b) leaps where both are 0, so a count of 0 takes all of its interval as a step. */
	if (value == 0 && high > 0)
		step = high;
	values[index] = value + step;
	moved = formula(values, data);
	values[index] = value;
	return (moved - base) / step;
}

static bool has_errors(const struct count *count)
{
	for (unsigned int r = 0; r < COUNT_REPLICATES; r++)
		if (count->errors[r] != 0)
			return true;
	return false;
}

struct bounded count_formula(const struct count *const *inputs, unsigned int nr,
			     count_formula_fn formula, void *data)
{
	double *values = xcalloc(nr + 1, sizeof(*values));
	double errors[COUNT_REPLICATES] = { 0 };
	double value, half_width = 0, raised = 0, lowered = 0;

	for (unsigned int i = 0; i < nr; i++)
		values[i] = inputs[i] && count_has_value(inputs[i]) ? inputs[i]->value : NAN;
	value = formula(values, data);
	for (unsigned int i = 0; i < nr; i++) {
		const struct count *input = inputs[i];
		double weight;

		if (!input || !count_has_value(input) || input->status == COUNT_EXACT)
			continue;
		weight = slope(values, i, input->high, value, formula, data);
		if (weight == 0)
			continue;
		/* A count read from a file has its bounds at most, and counts as independent. */
		if (isnan(input->low) || !has_errors(input))
			half_width = hypot(half_width, weight * (input->high - input->value));
		for (unsigned int r = 0; r < COUNT_REPLICATES; r++)
			errors[r] += weight * input->errors[r];
		raised += fmax(weight, 0) * input->disturbed;
		lowered -= fmin(weight, 0) * input->disturbed;
	}
	for (unsigned int r = 0; r < COUNT_REPLICATES; r++)
		half_width = hypot(half_width, student_t95(COUNT_REPLICATES) * errors[r]);
	/* That is a bias, which adds to the noise, and unequal for each event, so it never cancels. */
	half_width += fmax(raised, lowered);
	free(values);
	return (struct bounded){ value, value - half_width, value + half_width };
}

static double subtract(const double *values, void *unused)
{
	return values[0] - values[1];
}

struct count count_difference(const struct count *whole, const struct count *part)
{
	struct bounded is =
		count_formula((const struct count *[]){ whole, part }, 2, subtract, NULL);
	struct count count = part->status > whole->status ? *part : *whole;

	if (!count_has_value(&count))
		return count;
	if (fmax(is.value, is.high) < 0)
		return count_missing(
			COUNT_INVALID,
			"it is a difference of two events, and the second was the larger");
	count.value = fmax(is.value, 0);
	count.low = is.low < 0 ? 0 : is.low;
	count.high = is.high;
	count.disturbed = fmax(whole->disturbed, part->disturbed);
	for (unsigned int r = 0; r < COUNT_REPLICATES; r++)
		count.errors[r] = whole->errors[r] - part->errors[r];
	return count;
}
