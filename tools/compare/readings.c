// SPDX-License-Identifier: GPL-2.0
/* From a file of counts to values with standard errors. */
#include <stdlib.h>
#include <string.h>

#include "compare/counts.h"
#include "counts/series.h"
#include "counts/student.h"

/* Two would make every interval useless, and hardly anyone asks perf for so few. */
#define ASSUMED_RUNS 3

/* The standard error of rounding a mean to whole events. */
#define ROUNDING_ERROR 0.3

struct taking {
	struct readings *readings;
	struct comparison *comparison;
	const struct count_options *options;
	struct notes *warnings;
};

static double freedom_of(const struct count_table *table)
{
	return table->runs > 1 ? table->runs - 1 : COUNT_REPLICATES;
}

static double error_of_bounds(double value, double low, double high)
{
	return isnan(low) || isnan(high) ?
		       NAN :
		       fmax(high - value, value - low) / student_t95(COUNT_REPLICATES);
}

/* Multiplexing errors differ from run to run, so the spread holds them. */
static double error_of(const struct count_table *table, unsigned int index,
		       const struct count *count)
{
	double spread;

	if (table->runs < 2)
		return error_of_bounds(count->value, count->low, count->high);
	/* perf gives no spread for its top-down shares, and leaves out one of 0. */
	if (count_is_share(&table->events[index]))
		return NAN;
	spread = fmax((count->mean_high - count->value) / student_t95(table->runs - 1),
		      count->spread * count->value);
	return fmax(spread, table->events[index].unit ? 0 : ROUNDING_ERROR);
}

static void find_runs(const struct taking *taking, struct count_table *table)
{
	for (unsigned int i = 0; !table->runs && i < table->nr_events; i++) {
		if (table->total.counts[i].spread <= 0)
			continue;
		table->runs = taking->options->runs ?: ASSUMED_RUNS;
		if (!taking->options->runs)
			notes_add(
				taking->warnings, NOTE_WARNING, "runs-assumed",
				"perf stat -x and -j do not say how many runs a mean is of, so %d are assumed. If there were more, -r N gives narrower intervals.",
				ASSUMED_RUNS);
	}
}

static bool is_better(const struct reading *reading, const struct reading *other)
{
	return (COMPARE(reading->runs, other->runs) ?: COMPARE(reading->running, other->running)) >
	       0;
}

/* Of an event that several groups count, the one that was counted longest stands for all. */
static void add_reading(struct readings *readings, const struct reading *reading)
{
	for (size_t i = 0; i < readings->nr; i++) {
		struct reading *other = &readings->all[i];

		if (other->row.name == reading->row.name && other->row.part == reading->row.part &&
		    other->row.unit == reading->row.unit) {
			*other = is_better(reading, other) ? *reading : *other;
			return;
		}
	}
	readings->all = array_grow(readings->all, readings->nr, sizeof(*reading));
	readings->all[readings->nr++] = *reading;
}

static const char *keep(const struct taking *taking, const char *text)
{
	return text ? comparison_text(taking->comparison, "%s", text) : NULL;
}

static struct reading reading_of(const struct taking *taking, const struct count_table *table,
				 const char *name, const char *unit, double value, double error)
{
	return (struct reading){
		.row = { keep(taking, name), keep(taking, unit),
			 .part = keep(taking, table->name) },
		.is = { value, error, freedom_of(table) },
		.runs = table->runs ?: 1,
	};
}

static void take_counts(const struct taking *taking, const struct count_table *table)
{
	for (unsigned int i = 0; i < table->nr_events; i++) {
		const struct count_event *event = &table->events[i];
		const struct count *count = &table->total.counts[i];
		struct reading reading = reading_of(taking, table, event->name,
						    event->unit ?: EVENTS_UNIT, count->value,
						    error_of(table, i, count));

		reading.running = count->running;
		/* The shares come back as nodes. */
		if (count_has_value(count) && !count_is_share(event))
			add_reading(taking->readings, &reading);
	}
}

static void take_elapsed(const struct taking *taking, const struct count_table *table)
{
	struct reading *elapsed = &taking->readings->elapsed;

	if (!table->elapsed || elapsed->row.name)
		return;
	*elapsed = reading_of(taking, table, "elapsed", TIME_UNIT, (double)table->elapsed,
			      table->runs > 1 ? table->elapsed_error ?: NAN : 0);
	elapsed->row.part = NULL;
}

static void take_node(const struct taking *taking, const struct count_table *table,
		      const struct breakdown *breakdown, const struct figure *figure)
{
	const struct bounded *is = &figure->is;
	struct reading reading = reading_of(taking, table, figure->what.key, POINTS_UNIT, is->value,
					    error_of_bounds(is->value, is->low, is->high));

	reading.row.level = figure->level;
	if (breakdown->core_type)
		reading.row.part = comparison_text(taking->comparison, "%s%s%s", table->name ?: "",
						   table->name ? ": " : "", breakdown->core_type);
	add_reading(taking->readings, &reading);
	taking->readings->model = breakdown->model;
}

/* Each node is followed by those below it. */
static void take_subtree(const struct taking *taking, const struct count_table *table,
			 const struct breakdown *breakdown, unsigned int parent)
{
	for_each_figure(figure, &breakdown->figures) {
		if (!figure->level || figure->what.parent != parent)
			continue;
		if (figure_known(figure) && !figure->constant)
			take_node(taking, table, breakdown, figure);
		take_subtree(taking, table, breakdown, figure - breakdown->figures.all);
	}
}

/* Formulas carry a count's bounds along, so those become the bounds of its whole error. */
static void widen_part(const struct count_table *table, struct count_part *part)
{
	for (unsigned int i = 0; i < table->nr_events; i++) {
		struct count *count = &part->counts[i];
		double margin = student_t95(COUNT_REPLICATES) * error_of(table, i, count);

		if (!count_has_value(count))
			continue;
		count->status = COUNT_ESTIMATED;
		count->low = count->value - margin;
		count->high = count->value + margin;
	}
}

static void widen(struct count_table *table)
{
	widen_part(table, &table->total);
	for (unsigned int i = 0; i < table->nr_core_types; i++)
		widen_part(table, &table->by_core_type[i]);
}

static bool has_nodes(const struct breakdown *breakdown)
{
	for_each_figure(figure, &breakdown->figures)
		if (figure->level && figure_known(figure))
			return true;
	return false;
}

/* What stalls says of the breakdown that it shows by default holds here too. Returns whether there is one. */
static bool check_nodes(const struct taking *taking, const struct count_table *table,
			const struct stalls_request *request)
{
	struct stalls_result result;
	struct error error;
	bool any = false;

	if (stalls_analyse(table, request, &result, &error)) {
		notes_add(taking->warnings, NOTE_WARNING, "no-topdown",
			  "Top-down nodes are left out: %s.", error.text);
		return false;
	}
	for (unsigned int i = 0; i < result.nr; i++) {
		const struct breakdown *breakdown = &result.by_core_type[i];

		if (has_nodes(breakdown) || (breakdown->refusal && breakdown->model->cpus))
			notes_add_all(taking->warnings, &breakdown->warnings);
		any |= has_nodes(breakdown);
	}
	stalls_result_free(&result);
	return any;
}

static int take_nodes(const struct taking *taking, struct count_table *table, struct error *error)
{
	struct stalls_request request = taking->options->topdown;
	struct stalls_result result;

	request.cpu_model = request.cpu_model ?: table->cpu_model;
	if (table->runs > 1)
		widen(table);
	if (!check_nodes(taking, table, &request))
		return 0;
	request.level = DEEPEST_LEVEL;
	if (stalls_analyse(table, &request, &result, error))
		return -1;
	for (unsigned int i = 0; i < result.nr; i++)
		take_subtree(taking, table, &result.by_core_type[i], NO_QUANTITY);
	stalls_result_free(&result);
	return 0;
}

int readings_take(struct readings *readings, struct comparison *comparison, enum side side,
		  const struct count_options *options, struct notes *warnings, struct error *error)
{
	struct file_series file = { 0 };
	struct taking taking = { readings, comparison, options, warnings };
	int status = series_read(&file, comparison->paths[side], error);

	/* find_runs() has the remedy for this one. */
	for (size_t i = 0; i < file.warnings.nr; i++)
		if (strcmp(file.warnings.all[i].code, "runs_unknown"))
			notes_add(warnings, NOTE_WARNING, file.warnings.all[i].code, "%s",
				  file.warnings.all[i].message);
	for (size_t i = 0; !status && i < file.nr; i++) {
		struct count_table *table = file.all[i].table;

		readings->cpu_model = readings->cpu_model ?: keep(&taking, table->cpu_model);
		find_runs(&taking, table);
		take_counts(&taking, table);
		take_elapsed(&taking, table);
		status = take_nodes(&taking, table, error);
	}
	series_clear(&file);
	return status;
}
