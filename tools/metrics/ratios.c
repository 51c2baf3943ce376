// SPDX-License-Identifier: GPL-2.0
/* Ratios of counts, and the reasons why there may be none. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "events/generic.h"
#include "events/syntax.h"
#include "metrics/evaluate.h"
#include "metrics/ratios.h"

/* A metric of generic.json that stands beside an event. */
struct recipe {
	const struct metric *metric;
	const struct formula *formula;
	const struct input *numerator, *denominator;
};

static struct context context;

struct operand operand_of_event(const struct event *event)
{
	const struct pmustall_event *request = &event->request;
	unsigned int modes = request->flags &
			     (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL);
	struct operand operand = { .generic = event_is_time(event) ? "task-clock" :
								     event->generic };

	/* "cpu_core/cycles/" is not "cycles", whichever types have an encoding for either. */
	snprintf(operand.scope, sizeof(operand.scope), "%u %x", modes,
		 strchr(event->name, '/') ? request->core_types : 0);
	return operand;
}

/* Files have the vendors' names too, and no CPU to look them up on. */
static const char *generic_of_saved(const char *name)
{
	if (match_word("task-clock cpu-clock", name))
		return "task-clock";
	return generic_name(builtin_respell(builtin_named("generic"), spelling_parse(name)).name);
}

struct operand operand_of_name(const char *name)
{
	struct operand operand = { 0 };
	struct event_spec spec;

	if (spec_parse_saved(&spec, name) && spec.name && !spec.nr_terms)
		operand.generic = generic_of_saved(spec.name);
	snprintf(operand.scope, sizeof(operand.scope), "%d %s", spec.user - spec.kernel,
		 spec.pmu ?: "cpu");
	spec_free(&spec);
	return operand;
}

static const struct expr *first_name(const struct expr *expr)
{
	return expr->args[0] ? first_name(expr->args[0]) : expr;
}

/* Its metric is NULL if no ratio stands beside @numerator. */
static struct recipe recipe_for(const struct operand *numerator)
{
	const struct metric_set *set = generic_metrics();

	if (!context.builtin)
		context_init(&context, builtin_named("generic"), &(struct metric_options){ 0 });
	for (unsigned int i = 0; numerator->generic && i < set->nr; i++) {
		const struct metric *metric = set->all[i];
		const struct formula *formula;
		bool second;

		if (strcmp(first_name(metric->expr)->name, numerator->generic) != 0 ||
		    !generic_metric_beside(metric))
			continue;
		formula = formula_of(&context, metric);
		second = strcmp(formula->inputs.all[0]->name, numerator->generic);
		return (struct recipe){ metric, formula, formula->inputs.all[second],
					formula->inputs.all[!second] };
	}
	return (struct recipe){ 0 };
}

static bool operands_make_ratio(const struct operand *a, const struct operand *b)
{
	struct recipe recipe = recipe_for(a);

	return recipe.metric && b->generic && !strcmp(b->generic, recipe.denominator->name) &&
	       !strcmp(a->scope, b->scope);
}

void operands_group_ratios(const struct operand *operands, struct event_set *set)
{
	for (unsigned int a = 0; a < set->nr; a++) {
		for (unsigned int b = 0; b < set->nr; b++) {
			struct event *one = &set->events[a], *other = &set->events[b];

			if (one->request.group || other->request.group || other->software ||
			    !operands_make_ratio(&operands[a], &operands[b]))
				continue;
			one->request.group = ++set->nr_groups;
			one->loose = true;
			other->request.group = set->nr_groups;
			other->loose = true;
		}
	}
}

/* One that has a value, and then one from the numerator's group; -1 if there is none at all. */
static int find_denominator(const struct count_table *table, const struct operand *operands,
			    unsigned int event)
{
	int best = -1, best_score = -1;

	for (unsigned int i = 0; i < table->nr_events; i++) {
		int score = 2 * count_has_value(&table->total.counts[i]) +
			    (table->events[i].group == table->events[event].group);

		if (score > best_score && operands_make_ratio(&operands[event], &operands[i])) {
			best = (int)i;
			best_score = score;
		}
	}
	return best;
}

/* A saved file has no slices to tell by. */
static bool took_different_turns(const struct count_part *part, unsigned int a, unsigned int b)
{
	if (part->counts[a].status == COUNT_EXACT || part->counts[b].status == COUNT_EXACT)
		return false;
	for (unsigned int i = 0; i < part->nr_slices; i++)
		if (!part->slices[i].counts ||
		    (count_slice_has(&part->slices[i], a) && count_slice_has(&part->slices[i], b)))
			return false;
	return part->nr_slices;
}

static struct count_row row_for(const struct input *input, const struct count_part *part,
				unsigned int event)
{
	return (struct count_row){ input->spelling, .count = &part->counts[event], .part = part,
				   .event = event };
}

/* @pair is the numerator and the denominator. */
static void compute(struct ratio *ratio, const struct recipe *recipe, struct count_row *pair)
{
	struct evaluation evaluation = { &(struct count_rows){ &context, pair, 2 } };
	struct bounded is = evaluate(&evaluation, recipe->formula, false);
	double scale = recipe->metric->scale;

	evaluation_clear(&evaluation);
	if (!count_has_value(pair[0].count) || !count_has_value(pair[1].count))
		ratio->reason = "a count that it needs has no value";
	else if (isnan(is.value))
		ratio->reason = "the denominator is 0";
	else if (*ratio->unit == '%' && is.value > 1)
		ratio->reason =
			"it would exceed 100%, so the two events do not count the same things";
	else
		ratio->is = (struct bounded){ scale * is.value, is.low < 0 ? 0 : scale * is.low,
					      scale * is.high };
}

struct ratio ratio_beside(const struct count_table *table, const struct count_part *part,
			  const struct operand *operands, unsigned int event)
{
	struct recipe recipe = recipe_for(&operands[event]);
	struct ratio ratio = { .is = { NAN, NAN, NAN } };
	struct count elapsed = count_exact((double)table->elapsed);
	bool over_time = recipe.metric && !strcmp(recipe.denominator->name, "duration_time");
	int other = recipe.metric && !over_time ? find_denominator(table, operands, event) : -1;
	struct count_row pair[2];

	if (over_time ? !table->elapsed : other < 0)
		return ratio;
	/* Time is not kept by core type, nor by CPU unless asked for. */
	if (other >= 0 && part != &table->total && count_is_absent(&part->counts[other]))
		return ratio;
	ratio.name = generic_metric_beside(recipe.metric);
	ratio.unit = recipe.metric->unit;
	pair[0] = row_for(recipe.numerator, part, event);
	pair[1] = over_time ?
			  (struct count_row){ recipe.denominator->spelling, .count = &elapsed } :
			  row_for(recipe.denominator, part, other);
	if (!over_time && took_different_turns(part, event, other))
		ratio.reason = "its two events took different turns; group them as {a,b}";
	else
		compute(&ratio, &recipe, pair);
	return ratio;
}
