// SPDX-License-Identifier: GPL-2.0
/* Which rows of two traces matter, and the sentence that says so. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/traces.h"
#include "util/text.h"

/* The factor that most rows share is taken from those with this many samples in both traces. */
#define ENOUGH_SAMPLES 50
#define ENOUGH_ROWS 4

/* How much slower a shared or throttled machine may run the same code. */
#define MOST_DRIFT 1.5

/* A caller that holds this much of the largest change of a total explains it as well. */
#define MOST_OF_A_CHANGE 0.8

#define LONGEST_NAME 60

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
}

/* The median of after / before; but 1 if sampling error explains that. */
static double common_factor(const struct compared_list *rows, const struct event_pair *event)
{
	double *factors = xcalloc(rows->nr, sizeof(*factors)), median = 1, precision = 0;
	size_t nr = 0;

	for_each_compared(row, rows) {
		double before = row->change.before / event->sampling[BEFORE].period;
		double after = row->change.after / event->sampling[AFTER].period;

		if (before > ENOUGH_SAMPLES && after > ENOUGH_SAMPLES) {
			factors[nr++] = row->change.after / row->change.before;
			precision += 1 / sqrt(1 / before + 1 / after);
		}
	}
	qsort(factors, nr, sizeof(*factors), compare_numbers);
	if (nr >= ENOUGH_ROWS)
		median = (factors[nr / 2] + factors[(nr - 1) / 2]) / 2;
	free(factors);
	/* The standard error of a median of normal values with unequal errors. */
	if (fabs(log(median)) * precision <=
	    change_reach(rows->nr, INFINITY) * sqrt(M_PI_2 * (double)nr))
		return 1;
	return median;
}

static int rank_of(const struct compared *row)
{
	return row->follows_others ? 1 : row->change.significant ? 2 : 0;
}

static double size_of(const struct compared *row)
{
	return fabs(change_amount(&row->change));
}

static int compare_rows(const void *left, const void *right)
{
	const struct compared *a = left, *b = right;
	int order = COMPARE(rank_of(b), rank_of(a));

	order = order ?: COMPARE(size_of(b), size_of(a));
	order = order ?: strcmp(a->name, b->name);
	return order ?: strcmp(a->object ?: "", b->object ?: "");
}

/*
 * A machine's speed differs from run to run, and two single runs cannot tell that from a change
 * of the whole program. But they can tell which rows merely went along with the rest. For time, the
 * machine is the likelier cause, so the intervals allow for it.
 */
void rank_changes(struct comparison *comparison, size_t first, struct event_pair *event)
{
	struct compared_list rows;
	size_t followers = 0;
	double factor;

	event->drift = 1;
	if (first == comparison->rows.nr)
		return;
	rows = (struct compared_list){ comparison->rows.all + first, comparison->rows.nr - first };
	factor = common_factor(&rows, event);
	if (!strcmp(event->unit, TIME_UNIT) && fmax(factor, 1 / factor) <= MOST_DRIFT)
		event->drift = factor;
	for_each_compared(row, &rows) {
		row->follows_others = row->change.significant &&
				      !change_allowing(row->change, factor).significant;
		followers += row->follows_others;
		row->change = change_allowing(row->change, event->drift);
	}
	qsort(rows.all, rows.nr, sizeof(*rows.all), compare_rows);
	if (followers || event->drift != 1)
		notes_add(
			&comparison->notes, NOTE_WARNING, "common-change",
			"Most rows of %s %s by about %.0f%%, as they do when the machine's speed or the amount of work differs.%s%s",
			event->name, factor < 1 ? "fell" : "rose", 100 * fabs(factor - 1),
			event->drift != 1 ? " The rows' intervals allow for that." : "",
			followers ? " Rows marked ~ may have done no more." : "");
}

/* Of totals, the innermost function in both traces that holds most of the change, as main() does. */
static const struct compared *find_culprit(const struct trace_pair *pair, const char *event)
{
	const struct compared *largest = NULL, *culprit = NULL;

	for_each_compared(row, &pair->comparison->rows) {
		if (row->event != event || rank_of(row) < 2)
			continue;
		largest = largest ?: row;
		if (!culprit || (pair->options.by_total &&
				 size_of(row) >= MOST_OF_A_CHANGE * size_of(largest) &&
				 row->change.before > 0 && row->change.after > 0 &&
				 row->change.before + row->change.after <
					 culprit->change.before + culprit->change.after))
			culprit = row;
	}
	return culprit;
}

static const char *describe_total(struct comparison *comparison, const struct compared *total)
{
	const struct change *change = &total->change;
	struct amount before = amount_text(change->before, total->unit);
	struct amount after = amount_text(change->after, total->unit);

	if (!change->significant)
		return comparison_text(comparison,
				       "%s shows no significant change in all (%s to %s)",
				       total->name, before.text, after.text);
	return comparison_text(comparison, "%s %s (%s to %s)", total->name,
			       movement_text(total).text, before.text, after.text);
}

static const char *short_name(struct comparison *comparison, const struct compared *row)
{
	char *name = text_shortened(row->name, LONGEST_NAME);
	const char *kept = *name == '[' && row->object ?
				   comparison_text(comparison, "%s of %s", name, row->object) :
				   comparison_text(comparison, "%s", name);

	free(name);
	return kept;
}

static const char *describe_rows(const struct trace_pair *pair, const struct compared *total,
				 const struct compared *culprit)
{
	struct comparison *comparison = pair->comparison;
	const char *kind = pair->options.key == COMPARE_SYMBOLS ? "function" : comparison->row_kind;

	if (!culprit &&
	    (total->change.significant || notes_find(&comparison->notes, "common-change")))
		return comparison_text(
			comparison,
			"; no %s stands out, so the cause may be the machine's speed or the amount of work",
			kind);
	if (!culprit)
		return comparison_text(comparison, ", nor in any %s", kind);
	return comparison_text(comparison, "%s %s, which %s",
			       total->change.significant ? "; the largest change is in" :
							   ", but there is one in",
			       short_name(comparison, culprit), movement_text(culprit).text);
}

/* It is about the first event that changed, or else the first. */
void summarise_traces(const struct trace_pair *pair)
{
	struct comparison *comparison = pair->comparison;
	const struct compared *subject = comparison->totals.all;

	for_each_compared(total, &comparison->totals) {
		if (total->change.significant || find_culprit(pair, total->event)) {
			subject = total;
			break;
		}
	}
	comparison->summary =
		comparison_text(comparison, "%s%s.", describe_total(comparison, subject),
				describe_rows(pair, subject, find_culprit(pair, subject->event)));
	comparison->covers =
		"The intervals cover sampling and multiplexing error and the events without a sample, but not the spread between runs: each trace is a single run.";
}
