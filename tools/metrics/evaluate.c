// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/evaluate.h"

struct bound_input {
	const struct count_row *row; /* NULL if there is no count */
	const struct count *count; /* the row's, or its estimate from the others' turns */
	unsigned int place; /* in the values of the run at hand */
};

struct binding {
	double value;
	unsigned long pass; /* in which it had that value */
	struct bound_input inputs[]; /* as the formula lists them */
};

/* One result. count_formula() goes through its formula many times. */
struct run {
	struct evaluation *evaluation;
	const struct formula *formula;
	const struct count **counts;
	unsigned int nr_counts;
	bool share;

	const double *values;
	unsigned long pass, first_pass; /* the first has the counts as they are */
	const struct expr *flipped; /* a choice that is made the other way */
	const struct expr *probed; /* a choice whose margin is the result */
	double margin;
};

/* The rows that may serve @input. Free it; NULL ends it. */
static const struct count_row **candidates(const struct count_rows *rows, const struct input *input)
{
	const struct count_row **found = xcalloc(rows->nr + 1, sizeof(const struct count_row *));
	/* perf gives every event :u for a user who may not count the kernel. */
	int nr_tries = input->spelling.modes == COUNTS_BOTH ? 2 : 1;

	for (int try = 0, nr = 0; try < nr_tries && !nr; try++)
		for_each_row(row, rows)
			if ((try || row->spelling.modes == input->spelling.modes) &&
			    count_has_value(row->count) && count_row_is(rows, row, input))
				found[nr++] = row;
	return found;
}

/* The one that ran longest, in @group or, if that is 0, anywhere. */
static const struct count_row *find(const struct count_row *const *rows, unsigned int group)
{
	const struct count_row *best = NULL;

	for (; *rows; rows++)
		if ((!group || (*rows)->group == group) &&
		    (!best || (*rows)->count->running > best->count->running))
			best = *rows;
	return best;
}

static unsigned int best_group(const struct count_rows *rows, const struct inputs *inputs,
			       const struct count_row **const *choices)
{
	const struct input *cycles = context_input(rows->context, "cycles", INPUT_CORE);
	unsigned int best = 0, best_score = 0;

	for_each_row(row, rows) {
		unsigned int score = 0;

		/* Every group has cycles, so they say less than another event does. */
		for (unsigned int i = 0; row->group && i < inputs->nr; i++)
			if (find(choices[i], row->group))
				score += inputs->all[i] == cycles ? 1 : 2;
		if (score > best_score) {
			best = row->group;
			best_score = score;
		}
	}
	return best;
}

/* The bytes of PERF_METRICS are only divided by each other, and so stay exact. */
static bool follows_turns(const struct count_row *row)
{
	return row && row->part && strncmp(row->spelling.name, "topdown-", 8) != 0;
}

/* Cycles never leave their fixed counter, but must be those of the other counts' turns. */
static const struct count *from_same_slices(const struct count_row *row,
					    const struct bound_input *inputs, unsigned int nr)
{
	for (unsigned int i = 0; i < nr && follows_turns(row); i++) {
		const struct count_row *other = inputs[i].row;

		if (follows_turns(other) && other->part == row->part &&
		    (other->count->status == COUNT_EXACT) != (row->count->status == COUNT_EXACT))
			return count_beside(row->part, row->event, other->event);
	}
	return row->count;
}

static void bind(const struct count_rows *rows, const struct inputs *inputs,
		 struct bound_input *bound)
{
	const struct count_row ***choices = xcalloc(inputs->nr + 1, sizeof(*choices));
	unsigned int group;

	for (unsigned int i = 0; i < inputs->nr; i++)
		choices[i] = candidates(rows, inputs->all[i]);
	group = best_group(rows, inputs, choices);
	for (unsigned int i = 0; i < inputs->nr; i++) {
		bound[i].row = find(choices[i], group) ?: find(choices[i], 0);
		free(choices[i]);
	}
	for (unsigned int i = 0; i < inputs->nr; i++)
		if (bound[i].row)
			bound[i].count = from_same_slices(bound[i].row, bound, inputs->nr);
	free(choices);
}

static struct binding *binding_of(struct evaluation *evaluation, const struct formula *formula)
{
	struct binding *binding = hash_get(&evaluation->bindings, (uintptr_t)formula, 0);

	if (binding)
		return binding;
	binding = xcalloc(1, sizeof(*binding) + formula->inputs.nr * sizeof(*binding->inputs));
	bind(evaluation->rows, &formula->inputs, binding->inputs);
	return hash_set(&evaluation->bindings, (uintptr_t)formula, 0, binding);
}

void evaluation_clear(struct evaluation *evaluation)
{
	hash_clear(&evaluation->bindings, free);
}

static double value_of_step(struct run *run, const struct formula *formula);

static double value_of_input(const struct run *run, const struct formula *formula,
			     unsigned int index)
{
	const struct bound_input *bound = binding_of(run->evaluation, formula)->inputs;

	for (unsigned int i = 0; formula->inputs.all[i]->index != index; i++)
		bound++;
	return bound->row ? run->values[bound->place] : NAN;
}

static double operate(struct run *run, const struct expr *expr, double a, double b)
{
	if (expr == run->probed)
		run->margin = a - b;
	if (expr == run->flipped && expr->op >= EXPR_MIN)
		return expr_apply(expr->op == EXPR_MIN ? EXPR_MAX : EXPR_MIN, a, b);
	if (expr == run->flipped)
		return 1 - expr_apply(expr->op, a, b);
	/* A 0 / 0 stays 0 while its first count is moved to find the slope. */
	if (run->share && expr->op == EXPR_DIVIDE && b == 0 &&
	    (a == 0 || run->pass > run->first_pass))
		return 0;
	return expr_apply(expr->op, a, b);
}

static double value_of(struct run *run, const struct formula *formula, const struct expr *expr)
{
	double first;

	switch (expr->op) {
	case EXPR_NUMBER:
		return expr->number;
	case EXPR_INPUT:
		return value_of_input(run, formula, expr->index);
	case EXPR_STEP:
		return value_of_step(run, formula->steps.all[expr->index]);
	case EXPR_IF:
		first = value_of(run, formula, expr->args[1]);
		return isnan(first) ? NAN : value_of(run, formula, expr->args[first ? 0 : 2]);
	default:
		first = value_of(run, formula, expr->args[0]);
		return operate(run, expr, first, value_of(run, formula, expr->args[1]));
	}
}

static double value_of_step(struct run *run, const struct formula *formula)
{
	struct binding *binding = binding_of(run->evaluation, formula);

	if (binding->pass != run->pass)
		binding->value = value_of(run, formula, formula->expr);
	binding->pass = run->pass;
	return binding->value;
}

static double run_once(const double *values, void *data)
{
	struct run *run = data;
	double value;

	run->values = values;
	run->margin = NAN;
	run->pass = ++run->evaluation->nr_passes;
	value = value_of_step(run, run->formula);
	if (run->probed)
		return run->margin;
	return isfinite(value) ? value : NAN;
}

static struct bounded run_linear(struct run *run, const struct expr *probed,
				 const struct expr *flipped)
{
	run->probed = probed;
	run->flipped = flipped;
	run->first_pass = run->evaluation->nr_passes + 1;
	return count_formula(run->counts, run->nr_counts, run_once, run);
}

/*
 * count_formula() takes a formula as linear, so max(x, 0) would be exactly 0 wherever x is a little
 * below. Where the counts' errors leave a choice open, the interval must hold either outcome.
 */
static void widen_for_choices(struct run *run, const struct expr *expr, struct bounded *result)
{
	struct bounded margin, other;

	for (size_t i = 0; i < EXPR_MAX_ARGS && expr->args[i]; i++)
		widen_for_choices(run, expr->args[i], result);
	if (expr->op < EXPR_LESS)
		return;
	margin = run_linear(run, expr, NULL);
	if (!(margin.low < 0 && margin.high > 0))
		return;
	other = run_linear(run, NULL, expr);
	result->low = fmin(result->low, other.low);
	result->high = fmax(result->high, other.high);
}

static void place_counts(struct run *run, const struct formula *formula)
{
	struct bound_input *inputs = binding_of(run->evaluation, formula)->inputs;

	for (struct bound_input *bound = inputs; bound < inputs + formula->inputs.nr; bound++) {
		if (!bound->row)
			continue;
		for (bound->place = 0; bound->place < run->nr_counts; bound->place++)
			if (run->counts[bound->place] == bound->count)
				break;
		if (bound->place < run->nr_counts)
			continue;
		run->counts = array_grow(run->counts, run->nr_counts, sizeof(const struct count *));
		run->counts[run->nr_counts++] = bound->count;
	}
}

struct bounded evaluate(struct evaluation *evaluation, const struct formula *formula, bool share)
{
	struct run run = { evaluation, formula };
	struct formulas steps = { 0 };
	struct bounded result;
	bool uncertain = false;

	formulas_add(&steps, formula);
	formulas_add_steps(&steps);
	for (unsigned int i = 0; i < steps.nr; i++)
		place_counts(&run, steps.all[i]);
	for (unsigned int i = 0; i < run.nr_counts; i++) {
		run.share |= share && run.counts[i]->value > 0;
		uncertain |= run.counts[i]->high > run.counts[i]->low;
	}
	result = run_linear(&run, NULL, NULL);
	for (unsigned int i = 0; i < steps.nr && uncertain && !isnan(result.low); i++)
		widen_for_choices(&run, steps.all[i]->expr, &result);
	free(run.counts);
	free(steps.all);
	return result;
}

static void add_support(struct support *support, const struct formula *step,
			const struct bound_input *bound)
{
	const struct count_row *first = NULL;

	inputs_add_all(&support->lacked, &step->lacked);
	for (unsigned int i = 0; i < step->inputs.nr; i++) {
		const struct input *input = step->inputs.all[i];
		const struct count_row *row = bound[i].row;

		if (!row)
			inputs_add(&support->missing, input);
		if (!row || input->kind != INPUT_CORE)
			continue;
		first = first ?: row;
		if (input->spelling.modes == COUNTS_BOTH)
			support->modes |= 1U << row->spelling.modes;
		support->too_short |= bound[i].count->status == COUNT_TOO_SHORT;
		support->borrows |= row->group != first->group;
	}
}

struct support evaluation_support(struct evaluation *evaluation, const struct formula *formula)
{
	struct support support = { 0 };
	struct formulas steps = { 0 };

	formulas_add(&steps, formula);
	formulas_add_steps(&steps);
	for (unsigned int i = 0; i < steps.nr; i++)
		add_support(&support, steps.all[i], binding_of(evaluation, steps.all[i])->inputs);
	free(steps.all);
	return support;
}

void support_free(struct support *support)
{
	free(support->missing.all);
	free(support->lacked.all);
}
