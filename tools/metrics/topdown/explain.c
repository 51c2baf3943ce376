// SPDX-License-Identifier: GPL-2.0
/* Says what a breakdown lacks, how far it can be trusted, and why estimates overshoot. */
#include <stdio.h>
#include <stdlib.h>

#include "metrics/topdown/breakdown.h"
#include "util/alloc.h"

#define RUNS_DIFFER 0.02

/* Free it. */
static char *event_names(const struct breakdown *breakdown, uint64_t roles)
{
	char *names = NULL;

	for_each_role(role, roles)
		list_append(&names, ", ", "%s", model_event_for(breakdown->model, role)->name);
	return names;
}

static uint64_t roles_not_counted(const struct input *inputs, unsigned int nr)
{
	uint64_t roles = 0;

	for (unsigned int i = 0; i < nr; i++)
		if (!count_has_value(inputs[i].count))
			roles |= MEMBER(inputs[i].role);
	return roles;
}

static bool is_unknown(const struct figure *figure)
{
	return figure->shown && !figure_known(figure);
}

/* One warning for all figures that lack the same events. */
static void warn_of_missing(struct breakdown *breakdown, uint64_t not_counted)
{
	uint64_t told = 0;

	for_each_quantity(first) {
		uint64_t missing = breakdown->figures[first].support.missing;
		char *labels = NULL, *events;

		if (!is_unknown(&breakdown->figures[first]) || !missing || (told & MEMBER(first)))
			continue;
		for_each_quantity(other) {
			if (is_unknown(&breakdown->figures[other]) &&
			    breakdown->figures[other].support.missing == missing) {
				list_append(&labels, ", ", "%s", quantities[other].label);
				told |= MEMBER(other);
			}
		}
		events = event_names(breakdown, missing);
		breakdown_warn(breakdown, "missing-event", "%s: unknown without %s%s.", labels,
			       events,
			       missing & not_counted ? " (asked for, but not counted)" : "");
		free(events);
		free(labels);
	}
}

static void warn_of_undefined(struct breakdown *breakdown)
{
	char *labels = NULL;

	for_each_quantity(quantity) {
		const struct figure *figure = &breakdown->figures[quantity];

		if (!is_unknown(figure) || figure->support.missing || quantity == MISS_COST ||
		    *quantities[quantity].label == ' ')
			continue;
		if (quantities[quantity].kind == KIND_ESTIMATE &&
		    !breakdown_event_of(breakdown, quantity))
			breakdown_warn(
				breakdown, "missing-event",
				"%s: this CPU model has no event for them. Leave %s out of --penalty.",
				quantities[quantity].label, quantities[quantity].key);
		else if (!breakdown->refusal)
			list_append(&labels, ", ", "%s", quantities[quantity].label);
	}
	if (labels && breakdown->model == &printed_model)
		breakdown_warn(breakdown, "missing-event", "%s: unknown, as the file has no share.",
			       labels);
	else if (labels)
		breakdown_warn(breakdown, "zero-denominator",
			       "%s: unknown, as the count to divide by is zero.", labels);
	free(labels);
}

static bool has_separate_runs(const struct input *inputs, unsigned int nr)
{
	double least = INFINITY, most = 0;

	for (unsigned int i = 0; i < nr; i++) {
		if (inputs[i].role == EV_CYCLES && inputs[i].count->status == COUNT_EXACT) {
			least = fmin(least, inputs[i].count->value);
			most = fmax(most, inputs[i].count->value);
		}
	}
	return most > least * (1 + RUNS_DIFFER);
}

static void warn_of_uncorrected(struct breakdown *breakdown, uint64_t roles)
{
	char *events = event_names(breakdown, roles);

	breakdown_warn(
		breakdown, "uncorrected",
		"With no count of %s, the shares lack its correction, and some bad speculation may be booked elsewhere.",
		events);
	free(events);
}

static void warn_of_support(struct breakdown *breakdown, bool separate_runs)
{
	struct support all = { 0 };
	bool unbounded = false;

	for_each_quantity(quantity) {
		const struct figure *figure = &breakdown->figures[quantity];

		if (!figure_known(figure))
			continue;
		all.uncorrected |= figure->support.uncorrected;
		all.modes |= figure->support.modes;
		all.too_short |= figure->support.too_short;
		all.borrows |= figure->support.borrows;
		unbounded |= isnan(figure->is.low);
	}
	if (all.uncorrected)
		warn_of_uncorrected(breakdown, all.uncorrected);
	if (all.modes & (all.modes - 1))
		breakdown_warn(
			breakdown, "mixed-modes",
			"Some events count only user or kernel code and others do not, so their ratios are off. Give all the same modifier.");
	if (all.too_short)
		breakdown_warn(
			breakdown, "too-short",
			"The run was too short to bound the error of taking turns on the counters. Run longer, or use -l 1.");
	else if (unbounded)
		breakdown_warn(
			breakdown, "no-interval",
			"The counts were multiplexed%s, and the file does not say how far off they may be.",
			all.borrows ? ", some ratios take theirs from different times" : "");
	if (separate_runs && all.borrows)
		breakdown_warn(
			breakdown, "separate-runs",
			"Some ratios take their counts from separate runs, whose cycles differ. Count all events in one run.");
}

static void explain_estimates(struct breakdown *breakdown)
{
	const struct figure *figures = breakdown->figures;
	enum quantity measured = figure_known(&figures[STALL_SHARE]) ? STALL_SHARE :
								       FULL_BUFFER_SHARE;
	const char *to_use = breakdown_event_of(breakdown, STALL_SHARE);
	bool has_measured = figure_known(&figures[measured]);
	char bound[128] = "all the cycles that there were", advice[160] = "";

	if (!figure_known(&figures[MISS_COST]) ||
	    figures[MISS_COST].is.value <= (has_measured ? figures[measured].is.value : 100))
		return;
	if (has_measured)
		snprintf(bound, sizeof(bound), "the %.1f%% that %s measured",
			 figures[measured].is.value, breakdown_event_of(breakdown, measured));
	if (to_use)
		snprintf(advice, sizeof(advice), " The event to use for stalled cycles is %s.",
			 to_use);
	breakdown_warn(
		breakdown, "estimate-exceeds-measured",
		"The estimate of %.1f%% exceeds %s. Both can be true: misses overlap each other and useful work, fills include prefetches, and a miss of L2 is charged again as one of L1.%s%s",
		figures[MISS_COST].is.value, bound,
		figure_known(&figures[FULL_BUFFER_SHARE]) ?
			" RESOURCE_STALLS counts only the cycles in which a buffer is full." :
			"",
		advice);
}

static void warn_of_model(struct breakdown *breakdown, const struct stalls_request *request)
{
	if (request->lacks)
		breakdown_warn(
			breakdown, "no-model",
			"This machine does not offer %s, which a top-down breakdown needs; a hypervisor may be withholding them. The rates overlap, and do not add up to the cycles.",
			request->lacks);
	else if (breakdown->model == &generic_model)
		breakdown_warn(
			breakdown, "no-model",
			"There is no top-down model for this CPU or these events. The rates are what the counters support; they overlap, and do not add up to the cycles. 'stalls --print-events' names the events that a CPU's model needs.");
	if (breakdown->smt == SMT_THREAD)
		breakdown_warn(
			breakdown, "smt-thread",
			"With SMT on, one thread's slots are an estimate. Only whole cores (-a) are exact, and a KVM guest has no AnyThread events for that.");
	if (breakdown->smt == SMT_THREAD_ANY)
		breakdown_warn(
			breakdown, "smt-thread",
			"With SMT on, one thread's slots are an estimate. These recovery cycles are half of the whole core's: where the sibling was idle, bad speculation is too low, and backend bound too high, by up to the recovery share. Count INT_MISC.RECOVERY_CYCLES instead.");
}

static const char *why_empty(const struct input *inputs, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++)
		if (inputs[i].count->status == COUNT_NOT_COUNTED)
			return "Events that take turns on the counters need a run of some milliseconds; -l 1 has the fewest.";
	for (unsigned int i = 0; i < nr; i++)
		if (inputs[i].count->status == COUNT_UNSUPPORTED)
			return "That machine does not count the events; 'pmustall-read doctor' there says what it has.";
	return "'stalls --print-events' names the events that one needs; raw codes in a file need --cpu-model.";
}

static void refuse_if_empty(struct breakdown *breakdown, const struct input *inputs,
			    unsigned int nr)
{
	for_each_quantity(quantity)
		if (figure_known(&breakdown->figures[quantity]))
			return;
	breakdown->empty = true;
	breakdown->refusal = breakdown_warn(
		breakdown, "no-counts", "The counts allow no breakdown. %s", why_empty(inputs, nr));
}

void breakdown_explain(struct breakdown *breakdown, const struct stalls_request *request,
		       const struct input *inputs, unsigned int nr)
{
	warn_of_model(breakdown, request);
	explain_estimates(breakdown);
	warn_of_missing(breakdown, roles_not_counted(inputs, nr));
	warn_of_undefined(breakdown);
	warn_of_support(breakdown, has_separate_runs(inputs, nr));
	refuse_if_empty(breakdown, inputs, nr);
}
