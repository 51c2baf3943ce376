// SPDX-License-Identifier: GPL-2.0
/* Says what a breakdown lacks, how far it can be trusted, and why estimates overshoot. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counts/turns.h"
#include "metrics/topdown/breakdown.h"
#include "util/alloc.h"

#define RUNS_DIFFER 0.02
#define MOST_NAMES 8 /* in a warning about the deeper levels */

/* The module's slices are no shorter. A run needs a few more turns than the fewest, by chance. */
#define SHORTEST_SLICE_NS 200000
#define SAFE_TURNS (1.5 * FEWEST_TURNS)

static bool has_status(const struct count_rows *rows, enum count_status status)
{
	for_each_row(row, rows)
		if (row->count->status == status && count_row_is_input(rows, row))
			return true;
	return false;
}

static const char *if_not_counted(const struct count_rows *rows, const struct inputs *missing)
{
	for (unsigned int i = 0; i < missing->nr; i++)
		if (count_rows_have(rows, missing->all[i]))
			return " (asked for, but not counted)";
	return "";
}

static bool is_unknown(const struct figure *figure)
{
	return figure->shown && !figure_known(figure);
}

static bool lack_the_same(const struct figure *one, const struct figure *other)
{
	const struct inputs *a = &one->support.missing, *b = &other->support.missing;

	return is_unknown(other) && other->level <= 2 && a->nr == b->nr &&
	       !memcmp(a->all, b->all, a->nr * sizeof(const struct input *));
}

/* One warning for all figures that lack the same events; notes_add() drops the repeats. */
static void warn_of_missing(struct breakdown *breakdown, const struct count_rows *rows)
{
	for_each_figure(first, &breakdown->figures) {
		const struct inputs *missing = &first->support.missing;
		char *labels = NULL, *events;

		if (!is_unknown(first) || !missing->nr || first->level > 2)
			continue;
		for_each_figure(other, &breakdown->figures)
			if (lack_the_same(first, other))
				list_append(&labels, ", ", "%s", other->what.label);
		events = inputs_text(missing, UINT_MAX);
		breakdown_warn(breakdown, "missing-event", "%s: unknown without %s%s.", labels,
			       events, if_not_counted(rows, missing));
		free(events);
		free(labels);
	}
}

static void warn_of_missing_below(struct breakdown *breakdown, const struct count_rows *rows)
{
	struct inputs missing = { 0 };
	char *labels = NULL, *events;
	unsigned int nr = 0;

	for_each_figure(node, &breakdown->figures) {
		if (node->level <= 2 || !is_unknown(node) || !node->support.missing.nr)
			continue;
		inputs_add_all(&missing, &node->support.missing);
		if (nr++ < MOST_NAMES)
			list_append(&labels, ", ", "%s", node->what.label);
	}
	if (nr > MOST_NAMES)
		list_append(&labels, " ", "and %u more", nr - MOST_NAMES);
	events = inputs_text(&missing, MOST_NAMES);
	if (nr)
		breakdown_warn(breakdown, "missing-event", "%s: unknown without %s%s.", labels,
			       events, if_not_counted(rows, &missing));
	free(missing.all);
	free(events);
	free(labels);
}

static void warn_of_undefined(struct breakdown *breakdown)
{
	char *labels = NULL;

	for_each_figure(figure, &breakdown->figures) {
		if (!is_unknown(figure) || figure->support.missing.nr || figure->impossible ||
		    figure == &breakdown->figures.all[MISS_COST] || *figure->what.label == ' ')
			continue;
		if (figure->what.kind == KIND_ESTIMATE && !figure->formula)
			breakdown_warn(
				breakdown, "missing-event",
				"%s: this CPU model has no event for them. Leave %s out of --penalty.",
				figure->what.label, figure->what.key);
		else if (!breakdown->refusal)
			list_append(&labels, ", ", "%s", figure->what.label);
	}
	if (labels && builtin_is(breakdown->model, "printed"))
		breakdown_warn(breakdown, "missing-event", "%s: unknown, as the file has no share.",
			       labels);
	else if (labels)
		breakdown_warn(breakdown, "zero-denominator",
			       "%s: unknown, as the count to divide by is zero.", labels);
	free(labels);
}

static bool has_separate_runs(const struct count_rows *rows)
{
	const struct input *cycles = context_input(rows->context, "cycles", INPUT_CORE);
	double least = INFINITY, most = 0;

	for_each_row(row, rows) {
		if (row->count->status == COUNT_EXACT && count_row_is(rows, row, cycles)) {
			least = fmin(least, row->count->value);
			most = fmax(most, row->count->value);
		}
	}
	return most > least * (1 + RUNS_DIFFER);
}

static void warn_of_lacked(struct breakdown *breakdown, const struct inputs *lacked)
{
	char *events = NULL;

	for (unsigned int i = 0; i < lacked->nr; i++)
		if (lacked->all[i]->kind == INPUT_CLOCK)
			breakdown_warn(breakdown, "tsc-rate-assumed", TSC_RATE_ASSUMED);
		else
			list_append(&events, ", ", "%s", lacked->all[i]->name);
	if (events)
		breakdown_warn(
			breakdown, "uncorrected",
			"With no count of %s, the shares lack its correction, and some bad speculation may be booked elsewhere.",
			events);
	free(events);
}

/* How long a live run like this one would have to be for intervals, in nanoseconds; else 0. */
static double time_needed(const struct count_rows *rows)
{
	double turns = 0, nr_groups = 0;
	struct hash_table seen = { 0 };

	for_each_row(row, rows) {
		if (!row->group || hash_get(&seen, row->group, 0) ||
		    row->count->status == COUNT_EXACT || row->count->status > COUNT_NOT_COUNTED)
			continue;
		hash_set(&seen, row->group, 0, &seen);
		turns += row->count->turns;
		nr_groups++;
	}
	hash_clear(&seen, NULL);
	if (!turns)
		return 0;
	/* Less than one round says little of how long a turn takes. */
	return fmax(nr_groups * SAFE_TURNS *
			    fmax(turns < nr_groups ? 0 : rows->elapsed.value / turns,
				 SHORTEST_SLICE_NS),
		    1.5 * rows->elapsed.value);
}

static void warn_of_short_run(struct breakdown *breakdown, const struct count_rows *rows)
{
	double needed = time_needed(rows);
	char *advice =
		needed ?
			xasprintf(
				"It took %.1f ms, and level %d needs about %.0f ms of such work. Run longer",
				rows->elapsed.value / 1e6, breakdown->level, ceil(needed / 1e6)) :
			xstrdup("Run longer");

	breakdown_warn(
		breakdown, "too-short",
		"The run was too short to bound the error of taking turns on the counters. %s, or use -l %d.",
		advice, breakdown->level > 2 ? 2 : 1);
	free(advice);
}

/* A live run's counts say why they have no interval, and a file's do not. */
static const char *why_unbounded(const struct count_rows *rows)
{
	for_each_row(row, rows)
		if (count_has_value(row->count) && isnan(row->count->low) && row->count->reason &&
		    !rows->context->options.from_file)
			return row->count->reason;
	return NULL;
}

static void warn_of_support(struct breakdown *breakdown, const struct count_rows *rows)
{
	struct support all = { 0 };
	bool unbounded = false;

	for_each_figure(figure, &breakdown->figures) {
		if (!figure_known(figure))
			continue;
		inputs_add_all(&all.lacked, &figure->support.lacked);
		all.modes |= figure->support.modes;
		all.too_short |= figure->support.too_short;
		all.borrows |= figure->support.borrows;
		unbounded |= isnan(figure->is.low);
	}
	warn_of_lacked(breakdown, &all.lacked);
	support_free(&all);
	if (all.modes & (all.modes - 1))
		breakdown_warn(breakdown, "mixed-modes", MIXED_MODES);
	if (all.too_short)
		warn_of_short_run(breakdown, rows);
	else if (unbounded && why_unbounded(rows))
		breakdown_warn(breakdown, "no-interval", "Some counts have no interval: %s.",
			       why_unbounded(rows));
	else if (unbounded)
		breakdown_warn(
			breakdown, "no-interval",
			"The counts were multiplexed%s, and the file does not say how far off they may be.",
			all.borrows ? ", some ratios take theirs from different times" : "");
	if (all.borrows && has_separate_runs(rows))
		breakdown_warn(
			breakdown, "separate-runs",
			"Some ratios take their counts from separate runs, whose cycles differ. Count all events in one run.");
}

static void explain_estimates(struct breakdown *breakdown)
{
	const struct figure *figures = breakdown->figures.all;
	enum quantity measured = figure_known(&figures[STALL_SHARE]) ? STALL_SHARE :
								       FULL_BUFFER_SHARE;
	const char *to_use = breakdown_event_of(breakdown, &figures[STALL_SHARE]);
	bool has_measured = figure_known(&figures[measured]);
	char bound[128] = "all the cycles that there were", advice[160] = "";

	if (!figure_known(&figures[MISS_COST]) ||
	    figures[MISS_COST].is.value <= (has_measured ? figures[measured].is.value : 100))
		return;
	if (has_measured)
		snprintf(bound, sizeof(bound), "the %.1f%% that %s measured",
			 figures[measured].is.value,
			 breakdown_event_of(breakdown, &figures[measured]));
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
	const struct formula *retiring = breakdown->figures.all[RETIRING].formula;
	enum smt_mode smt = retiring && retiring->depends_on_smt ? breakdown->smt : SMT_UNKNOWN;

	if (request->lacks)
		breakdown_warn(
			breakdown, "no-model",
			"This machine does not offer %s, which a top-down breakdown needs; a hypervisor may be withholding them. The rates overlap, and do not add up to the cycles.",
			request->lacks);
	else if (builtin_is(breakdown->model, "generic"))
		breakdown_warn(
			breakdown, "no-model",
			"There is no top-down model for this CPU or these events. The rates are what the counters support; they overlap, and do not add up to the cycles. 'stalls --print-events' names the events that a CPU's model needs.");
	else if (request->level > 2 && breakdown->level <= 2)
		breakdown_warn(
			breakdown, "no-deeper-levels", "%s, so the breakdown ends at level %d.",
			builtin_is(breakdown->model, "printed") ?
				"The file has shares without their counts" :
				"The vendor's metrics for this CPU have no level 3, or are not installed (see --events-dir)",
			breakdown->level);
	if (smt == SMT_THREAD)
		breakdown_warn(
			breakdown, "smt-thread",
			"With SMT on, one thread's slots are an estimate. Only whole cores (-a) are exact, and a KVM guest has no AnyThread events for that.");
	if (smt == SMT_THREAD_ANY)
		breakdown_warn(
			breakdown, "smt-thread",
			"With SMT on, one thread's slots are an estimate. These recovery cycles are half of the whole core's: where the sibling was idle, bad speculation is too low, and backend bound too high, by up to the recovery share. Count INT_MISC.RECOVERY_CYCLES instead.");
}

static const char *why_empty(const struct count_rows *rows)
{
	if (has_status(rows, COUNT_NOT_COUNTED))
		return "Events that take turns on the counters need a run of some milliseconds; -l 1 has the fewest.";
	if (has_status(rows, COUNT_UNSUPPORTED))
		return "That machine does not count the events; 'pmustall-read doctor' there says what it has.";
	return "'stalls --print-events' names the events that one needs; raw codes in a file need --cpu-model.";
}

static void refuse_if_empty(struct breakdown *breakdown, const struct count_rows *rows)
{
	for_each_figure(figure, &breakdown->figures)
		if (figure_known(figure) && !figure->constant)
			return;
	breakdown->empty = true;
	breakdown->refusal = breakdown_warn(breakdown, "no-counts",
					    "The counts allow no breakdown. %s", why_empty(rows));
}

void breakdown_explain(struct breakdown *breakdown, const struct analysis *analysis)
{
	warn_of_model(breakdown, analysis->request);
	explain_estimates(breakdown);
	/* Of the many groups of a deep run, a short one leaves most without a turn. */
	if (breakdown->level > 2 && has_status(&analysis->rows, COUNT_TOO_SHORT) &&
	    has_status(&analysis->rows, COUNT_NOT_COUNTED)) {
		warn_of_short_run(breakdown, &analysis->rows);
	} else {
		warn_of_missing(breakdown, &analysis->rows);
		warn_of_missing_below(breakdown, &analysis->rows);
	}
	warn_of_undefined(breakdown);
	warn_of_support(breakdown, &analysis->rows);
	refuse_if_empty(breakdown, &analysis->rows);
}
