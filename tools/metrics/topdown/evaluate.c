// SPDX-License-Identifier: GPL-2.0
/* Runs a model's formulas: first to learn what they need, and then on counts. */
#include <math.h>
#include <stdlib.h>

#include "metrics/topdown/evaluate.h"
#include "util/alloc.h"

double count_of(struct evaluation *e, enum role role)
{
	const struct input *input = e->bound[e->current][role];

	if (e->values)
		return input ? e->values[input - e->used] : NAN;
	e->needs[e->current].roles |= MEMBER(role);
	e->needs[e->current].impossible |= !model_event_for(e->model, role);
	return NAN;
}

bool has_event(const struct evaluation *e, enum role role)
{
	return model_event_for(e->model, role);
}

double correction(struct evaluation *e, enum role role)
{
	double count;

	if (!has_event(e, role))
		return 0;
	e->needs[e->current].corrections |= MEMBER(role);
	count = count_of(e, role);
	return isnan(count) ? 0 : count;
}

double value_of(struct evaluation *e, enum quantity quantity)
{
	formula_fn *formula = model_formula(e->model, quantity);
	enum quantity caller = e->current;
	double value;

	if (!e->values) {
		e->needs[caller].steps |= MEMBER(quantity);
		return NAN;
	}
	e->current = quantity;
	value = formula ? formula(e) : NAN;
	e->current = caller;
	return value;
}

double width_of(const struct evaluation *e)
{
	return model_width(e->model);
}

enum smt_mode smt_of(const struct evaluation *e)
{
	return e->smt;
}

double penalty_of(const struct evaluation *e, unsigned int cache)
{
	return e->penalties[cache];
}

double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : NAN;
}

double per_cycle(struct evaluation *e, enum role role)
{
	return ratio(count_of(e, role), count_of(e, EV_CYCLES));
}

double per_slot(struct evaluation *e, enum role role)
{
	return per_cycle(e, role) / width_of(e);
}

struct evaluation *evaluation_new(const struct stalls_model *model, enum smt_mode smt,
				  const double *penalties)
{
	struct evaluation *e = xcalloc(1, sizeof(*e));

	e->model = model;
	e->smt = smt;
	e->penalties = penalties;
	for_each_quantity(quantity) {
		formula_fn *formula = model_formula(model, quantity);

		e->current = quantity;
		e->needs[quantity].impossible = !formula;
		if (formula)
			formula(e);
	}
	return e;
}

void evaluation_free(struct evaluation *e)
{
	free(e->used);
	free(e);
}

uint64_t evaluation_steps(const struct evaluation *e, enum quantity quantity)
{
	uint64_t steps = MEMBER(quantity), before;

	do {
		before = steps;
		for_each_quantity(step)
			if (steps & MEMBER(step))
				steps |= e->needs[step].steps;
	} while (steps != before);
	return steps;
}

bool evaluation_can(const struct evaluation *e, enum quantity quantity)
{
	uint64_t steps = evaluation_steps(e, quantity);

	for_each_quantity(step)
		if ((steps & MEMBER(step)) && e->needs[step].impossible)
			return false;
	return true;
}

uint64_t evaluation_requires(const struct evaluation *e, enum quantity quantity)
{
	uint64_t steps = evaluation_steps(e, quantity), roles = 0;

	for_each_quantity(step)
		if (steps & MEMBER(step))
			roles |= e->needs[step].roles & ~e->needs[step].corrections;
	return roles;
}

/* The count of @role that ran longest, in @group or, if that is 0, anywhere. */
static const struct input *find(const struct input *inputs, unsigned int nr, enum role role,
				unsigned int group)
{
	const struct input *best = NULL;

	for (const struct input *input = inputs; input < inputs + nr; input++)
		if (input->role == role && (!group || input->group == group) &&
		    count_has_value(input->count) &&
		    (!best || input->count->running > best->count->running))
			best = input;
	return best;
}

static unsigned int best_group(const struct input *inputs, unsigned int nr, uint64_t roles)
{
	unsigned int best = 0;
	int best_score = 0;

	for (const struct input *input = inputs; input < inputs + nr; input++) {
		uint64_t held = 0;
		int score;

		if (!input->group || !(roles & MEMBER(input->role)))
			continue;
		for (const struct input *other = inputs; other < inputs + nr; other++)
			if (other->group == input->group && count_has_value(other->count))
				held |= roles & MEMBER(other->role);
		/* Every group has cycles, so they say less than another event does. */
		score = 2 * __builtin_popcountll(held) - !!(held & MEMBER(EV_CYCLES));
		if (score > best_score) {
			best = input->group;
			best_score = score;
		}
	}
	return best;
}

static const struct input *use(struct evaluation *e, struct input input)
{
	for (unsigned int i = 0; i < e->nr_used; i++)
		if (e->used[i].count == input.count)
			return &e->used[i];
	e->used[e->nr_used] = input;
	return &e->used[e->nr_used++];
}

/* The metrics are only divided by each other, and so stay exact. */
static bool follows_turns(const struct input *input)
{
	return input && !(MEMBER(input->role) & METRIC_ROLES);
}

/* Cycles never leave their fixed counter, but must be those of the other counts' turns. */
static struct input from_same_slices(struct input input, const struct input *const *found,
				     uint64_t roles)
{
	bool exact = input.count->status == COUNT_EXACT;

	for_each_role(role, follows_turns(&input) ? roles : 0) {
		if (follows_turns(found[role]) &&
		    (found[role]->count->status == COUNT_EXACT) != exact) {
			input.count = count_beside(input.part, input.event, found[role]->event);
			break;
		}
	}
	return input;
}

static void bind_formula(struct evaluation *e, enum quantity step, const struct input *inputs,
			 unsigned int nr)
{
	uint64_t roles = e->needs[step].roles;
	unsigned int group = best_group(inputs, nr, roles);
	const struct input *found[NR_ROLES] = { 0 };

	for_each_role(role, roles)
		found[role] = find(inputs, nr, role, group) ?: find(inputs, nr, role, 0);
	for_each_role(role, roles)
		if (found[role])
			e->bound[step][role] = use(e, from_same_slices(*found[role], found, roles));
}

void evaluation_bind(struct evaluation *e, const struct input *inputs, unsigned int nr)
{
	size_t most = 1;

	for_each_quantity(quantity)
		most += __builtin_popcountll(e->needs[quantity].roles);
	e->used = xcalloc(most, sizeof(*e->used));
	for_each_quantity(quantity)
		bind_formula(e, quantity, inputs, nr);
}

static double run_current(const double *values, void *data)
{
	struct evaluation *e = data;

	e->values = values;
	return value_of(e, e->current);
}

struct bounded evaluation_result(struct evaluation *e, enum quantity quantity)
{
	const struct count **counts = xcalloc(e->nr_used + 1, sizeof(const struct count *));
	struct bounded result;

	for (unsigned int i = 0; i < e->nr_used; i++)
		counts[i] = e->used[i].count;
	e->current = quantity;
	result = count_formula(counts, e->nr_used, run_current, e);
	free(counts);
	return result;
}

static void add_support(struct support *support, const struct evaluation *e, enum quantity step)
{
	const struct input *first = NULL;

	for_each_role(role, e->needs[step].roles) {
		const struct input *input = e->bound[step][role];

		if (!input && (e->needs[step].corrections & MEMBER(role))) {
			support->uncorrected |= MEMBER(role);
		} else if (!input) {
			support->missing |= MEMBER(role);
		} else {
			first = first ?: input;
			support->modes |= 1U << input->modes;
			support->too_short |= input->count->status == COUNT_TOO_SHORT;
			support->borrows |= input->group != first->group;
		}
	}
}

struct support evaluation_support(const struct evaluation *e, enum quantity quantity)
{
	uint64_t steps = evaluation_steps(e, quantity);
	struct support support = { 0 };

	for_each_quantity(step)
		if (steps & MEMBER(step))
			add_support(&support, e, step);
	return support;
}
