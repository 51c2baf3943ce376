// SPDX-License-Identifier: GPL-2.0
/* Pairs the readings of two files, and says what they show. */
#include <stdlib.h>
#include <string.h>

#include "compare/counts.h"
#include "metrics/builtin.h"
#include "metrics/spelling.h"

struct reading_pair {
	const struct reading *sides[NR_SIDES];
};

static bool is_same(const struct compared *a, const struct compared *b, bool spelt_alike)
{
	if (a->part != b->part || a->unit != b->unit)
		return false;
	return spelt_alike || a->level ? a->name == b->name : is_same_event(a->name, b->name);
}

static struct reading *find_partner(const struct readings *after, const struct reading *reading,
				    bool spelt_alike)
{
	for (size_t i = 0; i < after->nr; i++)
		if (!after->all[i].paired &&
		    is_same(&reading->row, &after->all[i].row, spelt_alike))
			return &after->all[i];
	return NULL;
}

/* Returns their number. They are in the order of the first file. */
static size_t pair_readings(struct readings files[NR_SIDES], struct reading_pair *pairs)
{
	size_t nr = 0;

	for (size_t i = 0; i < files[BEFORE].nr; i++) {
		struct reading *before = &files[BEFORE].all[i];
		struct reading *after = find_partner(&files[AFTER], before, true) ?:
						find_partner(&files[AFTER], before, false);

		if (!after)
			continue;
		before->paired = true;
		after->paired = true;
		pairs[nr++] = (struct reading_pair){ { before, after } };
	}
	return nr;
}

/* The events, not the nodes that follow from them. NULL if there are none; free it. */
static char *unpaired_names(const struct readings *file)
{
	char *names = NULL;

	for (size_t i = 0; i < file->nr; i++) {
		const struct compared *row = &file->all[i].row;

		if (!file->all[i].paired && !row->level)
			list_append(&names, ", ", "%s%s%s", row->name, row->part ? " in " : "",
				    row->part ?: "");
	}
	return names;
}

static void add_pair(struct comparison *comparison, struct compared_list *list,
		     struct reading_pair pair, size_t nr_rows)
{
	struct compared row = pair.sides[BEFORE]->row;
	struct counted sides[NR_SIDES];

	for_each_side(side) {
		const struct reading *reading = pair.sides[side];

		sides[side] = reading->is;
		/* A single run beside repeated ones is taken to vary as they do. */
		if (reading->runs > 1 && pair.sides[!side]->runs == 1)
			sides[side].error *= sqrt(reading->runs + 1);
		if (!comparison->runs[side] || reading->runs < comparison->runs[side])
			comparison->runs[side] = reading->runs;
	}
	row.change = change_of_counts(sides, nr_rows);
	compared_add(list, &row);
}

static void warn_of_unbounded(struct comparison *comparison)
{
	char *names = NULL;

	for_each_compared(row, &comparison->rows)
		if (isnan(row->change.low) && !row->level)
			list_append(&names, ", ", "%s", row->name);
	if (names)
		notes_add(
			&comparison->notes, NOTE_WARNING, "no-interval",
			"Scaled from a part of the time with an unknown error, so never significant: %s. Repeat the runs with -r, or count fewer events.",
			names);
	free(names);
}

static bool is_cost(const struct compared *row)
{
	return match_word(
		"cycles cpu_cycles cpu_clk_unhalted.thread ls_not_halted_cyc slots topdown.slots task-clock cpu-clock",
		spelling_parse(row->name).name);
}

static bool tells_more(const struct compared *row, const struct compared *other)
{
	int order = COMPARE(is_cost(row), is_cost(other));

	order = order ?: COMPARE(!isnan(row->change.low), !isnan(other->change.low));
	order = order ?:
			COMPARE(!strcmp(row->unit, EVENTS_UNIT), !strcmp(other->unit, EVENTS_UNIT));
	/* Of a hybrid CPU's cycles, those of the busier core type. */
	if (!order && is_cost(row) &&
	    !strcmp(spelling_parse(row->name).name, spelling_parse(other->name).name))
		order = COMPARE(row->change.before, other->change.before);
	return order > 0;
}

/* What tells best whether a change helped: cycles, else CPU time, else the first event. */
static const struct compared *find_cost(const struct comparison *comparison)
{
	const struct compared *cost = comparison->rows.all;

	for_each_compared(row, &comparison->rows)
		if (tells_more(row, cost))
			cost = row;
	return cost;
}

/* Nodes of levels 1 and 2 that moved by a point or more come first, then what surely moved farthest. */
static double weight_of(const struct compared *row)
{
	const struct change *change = &row->change;

	if (!change->significant || row->level > 2)
		return 0;
	if (row->level)
		return fabs(change_amount(change)) >= 1 ? 1 + fabs(change_amount(change)) : 0;
	return fmin(fabs(change->low), fabs(change->high)) / (change->before + change->after);
}

static const char *describe(struct comparison *comparison, const struct compared *row)
{
	const struct change *change = &row->change;
	bool unbounded = isnan(change->low) && change->before != change->after;

	return comparison_text(comparison, "%s%s%s %s (%s to %s%s)", row->name,
			       row->part ? " in " : "", row->part ?: "",
			       change->significant || unbounded ? movement_text(row).text :
								  "shows no significant change",
			       amount_text(change->before, row->unit).text,
			       amount_text(change->after, row->unit).text,
			       unbounded ? ", with an unknown error" : "");
}

static void summarise(struct comparison *comparison)
{
	const struct compared *cost = find_cost(comparison), *other = NULL;
	const char *rest = "";

	for_each_compared(row, &comparison->rows)
		if (row != cost && weight_of(row) > (other ? weight_of(other) : 0))
			other = row;
	for_each_compared(row, &comparison->totals)
		if (weight_of(row) > (other ? weight_of(other) : 0) && !cost->change.significant)
			other = row;
	/* Between two single runs some small count always differs by much. */
	if (other && (other->level || comparison->has_spread))
		rest = comparison_text(comparison, ", %s %s",
				       cost->change.significant ? "and" : "but",
				       describe(comparison, other));
	comparison->summary =
		comparison_text(comparison, "%s%s%s.",
				comparison->has_spread ? "" : "Between these two single runs, ",
				describe(comparison, cost), rest);
}

static void explain(struct comparison *comparison)
{
	const unsigned int *runs = comparison->runs;

	comparison->has_spread = runs[BEFORE] > 1 || runs[AFTER] > 1;
	if (runs[BEFORE] > 1 && runs[AFTER] > 1)
		comparison->covers = comparison_text(
			comparison,
			"The intervals cover multiplexing error and the spread between runs, %u before and %u after.",
			runs[BEFORE], runs[AFTER]);
	else if (comparison->has_spread)
		comparison->covers = comparison_text(
			comparison,
			"The intervals cover multiplexing error and the spread between the %u runs of %s, which the other file's single run is taken to share.",
			runs[runs[AFTER] > 1], comparison->paths[runs[AFTER] > 1]);
	else
		comparison->covers =
			"The intervals cover multiplexing error only, not the spread between runs.";
	if (!comparison->has_spread)
		notes_add(
			&comparison->notes, NOTE_WARNING, "single-runs",
			"Each file is a single run, and two runs of one program differ too. Only files of 'stat -r 5' or more can tell a change from that noise.");
}

static void compare_pairs(struct comparison *comparison, const struct readings files[NR_SIDES],
			  const struct reading_pair *pairs, size_t nr)
{
	struct reading_pair elapsed = { { &files[BEFORE].elapsed, &files[AFTER].elapsed } };
	bool timed = files[BEFORE].elapsed.row.name && files[AFTER].elapsed.row.name;

	comparison->row_kind = "event";
	for (size_t i = 0; i < nr; i++)
		add_pair(comparison, &comparison->rows, pairs[i], nr + timed);
	if (timed)
		add_pair(comparison, &comparison->totals, elapsed, nr + timed);
	comparison_check_cpus(comparison, files[BEFORE].cpu_model, files[AFTER].cpu_model);
	if (files[BEFORE].model && files[AFTER].model &&
	    !notes_find(&comparison->notes, "different-cpus"))
		comparison_check_cpus(comparison, files[BEFORE].model->title,
				      files[AFTER].model->title);
	warn_of_unbounded(comparison);
	explain(comparison);
	summarise(comparison);
}

static int compare_files(struct comparison *comparison, struct readings files[NR_SIDES],
			 struct error *error)
{
	struct reading_pair *pairs = xcalloc(files[BEFORE].nr + 1, sizeof(*pairs));
	size_t nr = pair_readings(files, pairs);
	char *names[NR_SIDES];
	int status;

	for_each_side(side)
		names[side] = unpaired_names(&files[side]);
	status = comparison_check_events(comparison, nr, names, error);
	if (!status)
		compare_pairs(comparison, files, pairs, nr);
	free(pairs);
	return status;
}

int compare_counts(struct comparison *comparison, const struct count_options *options,
		   struct error *error)
{
	struct readings files[NR_SIDES] = { 0 };
	struct notes warnings[NR_SIDES] = { 0 };
	int status = 0;

	for_each_side(side)
		status = status ?:
				  readings_take(&files[side], comparison, side, options,
						&warnings[side], error);
	comparison_take_warnings(comparison, warnings);
	status = status ?: compare_files(comparison, files, error);
	for_each_side(side)
		free(files[side].all);
	return status;
}
