// SPDX-License-Identifier: GPL-2.0
/* The tree of a row's callers. --depth bounds its depth, and so the recursion here. */
#include <stdlib.h>
#include <string.h>

#include "cli/report/report.h"

/* Without --callers, the text has them only for rows of at least this share. */
#define CALLER_ROW_PERCENT 2
/* Callers with less of their row are summed up in the text, and left out of JSON's deeper levels. */
#define TEXT_PERCENT 5
#define JSON_PERCENT 0.5

static void put_callers(struct printer *printer, const struct node *caller, double row_weight,
			double least)
{
	open_array(printer, "callers");
	for (; caller && caller->weight >= least; caller = caller->next) {
		struct function *function = caller->step.label;

		open_object(printer, NULL);
		put(printer, "symbol", as_text(function_name(function)));
		put(printer, "object", as_text(function->object->path));
		put(printer, "inlined", as_bool(function->inlined));
		put(printer, "samples", as_count(caller->samples));
		put(printer, "percent", as_real(100 * caller->weight / row_weight));
		put_callers(printer, caller->children, row_weight, JSON_PERCENT / 100 * row_weight);
		close_object(printer);
	}
	close_array(printer);
}

void report_put_callers(struct printer *printer, const struct report *report, const struct row *row)
{
	if (report_has_chains(report))
		put_callers(printer, row->callers, ranking_measure(report->ranking, row)->weight,
			    0);
	else
		put(printer, "callers", NULL_VALUE);
}

static void print_caller(FILE *out, const struct report *report, struct function *function,
			 double percent, int depth)
{
	const struct object *object = function->object;
	bool nameless = function == object->unknown && object->kind != OBJECT_NONE;
	const char *mark = function->inlined ? INLINED_MARK : "";
	int others = (int)(strlen("   100.0%  <- ") + strlen(mark)) + 3 * depth;
	char *name = name_to_fit(function_name(function), others, report->screen_width);

	text_printf(out, "   %5.1f%%  %*s" STYLE_DIM "<-" STYLE_PLAIN " %s%s%s%s\n", percent,
		    3 * depth, "", name, nameless ? " in " : "", nameless ? object->name : "",
		    mark);
	free(name);
}

static void print_callers_of(FILE *out, const struct report *report, const struct node *caller,
			     double row_weight, int depth)
{
	double rest = 0;
	size_t nr = 0;

	for (; caller && 100 * caller->weight >= TEXT_PERCENT * row_weight; caller = caller->next) {
		print_caller(out, report, caller->step.label, 100 * caller->weight / row_weight,
			     depth);
		print_callers_of(out, report, caller->children, row_weight, depth + 1);
	}
	for (; caller; caller = caller->next, nr++)
		rest += caller->weight;
	if (nr && (!depth || 100 * rest >= TEXT_PERCENT * row_weight))
		text_printf(out, STYLE_DIM "   %5.1f%%  %*s<- %zu lesser caller%s" STYLE_PLAIN "\n",
			    100 * rest / row_weight, 3 * depth, "", nr, nr == 1 ? "" : "s");
}

void report_print_callers(FILE *out, const struct report *report, int event)
{
	const struct ranking *ranking = report->ranking;
	size_t printed = 0;

	for (size_t i = 0; i < ranking->nr_rows; i++) {
		const struct row *row = ranking->rows[i];
		double weight = ranking_measure(ranking, row)->weight;
		double uncalled = 100 * (1 - row->called / weight);
		bool major = 100 * weight >=
			     CALLER_ROW_PERCENT * ranking_event(ranking, row)->all.weight;

		if (!report_shows_row(report, i, event) || !row->callers ||
		    !(report->all_callers || (major && printed < report->caller_rows)))
			continue;
		if (!printed++)
			text_printf(out, "\n" STYLE_BOLD "Callers" STYLE_PLAIN
					 ", as shares of each row\n");
		report_print_row_name(out, report, row);
		print_callers_of(out, report, row->callers, weight, 0);
		if (uncalled >= TEXT_PERCENT)
			text_printf(out,
				    STYLE_DIM "   %5.1f%%  have no known caller" STYLE_PLAIN "\n",
				    uncalled);
	}
}
