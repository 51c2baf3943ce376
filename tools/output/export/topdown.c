// SPDX-License-Identifier: GPL-2.0
/* The page's table of top-down level 1 for each function. */
#include <math.h>

#include "output/export/markup.h"

#define TOP_ROWS 16

static void print_headings(FILE *out, const struct row_breakdown *breakdown)
{
	fputs("<h3>Top-down <small>shares of each function's own slots, with 95% errors</small></h3>\n",
	      out);
	fputs("<div class=\"topdown\"><table><tr><th class=\"number\">Cycles<th>Symbol<th>", out);
	for (unsigned int i = 0; i < breakdown->nr_nodes; i++) {
		fprintf(out, "<th class=\"number\"><i class=\"node%u\"></i>", i);
		markup_text(out, breakdown->nodes[i].label);
	}
	fputs("<th class=\"number\">IPC<th>\n", out);
}

static void print_figures(FILE *out, const struct row_breakdown *breakdown)
{
	fputs("<td><div class=\"slots\">", out);
	for (unsigned int i = 0; i < breakdown->nr_nodes; i++)
		fprintf(out, "<i class=\"node%u\" style=\"width:%.1f%%\"></i>", i,
			breakdown->nodes[i].percent.value);
	fputs("</div>", out);
	for (unsigned int i = 0; i < breakdown->nr_nodes; i++)
		fprintf(out, "<td class=\"number\">%.0f%% <small>±%.0f</small>",
			breakdown->nodes[i].percent.value,
			ceil(bounded_error(breakdown->nodes[i].percent)));
	fprintf(out, "<td class=\"number\">%.2f <small>±%.2f</small><td class=\"number\">%s\n",
		breakdown->ipc.value, ceil(100 * bounded_error(breakdown->ipc)) / 100,
		breakdown->skid_percent >= LARGE_SKID_PERCENT ? "~ skid" : "");
}

static void print_row(FILE *out, const struct ranking *ranking, const struct row *row,
		      const struct row_breakdown *breakdown)
{
	fprintf(out, "<tr%s><td class=\"number\">%.1f%%",
		breakdown->skid_percent >= LARGE_SKID_PERCENT ? " class=\"blurred\"" : "",
		100 * row->self.weight / ranking_event(ranking, row)->all.weight);
	markup_function(out, row->site.function);
	fputs(" <small>", out);
	markup_text(out, row->site.object->name);
	if (row->context != PMUSTALL_CONTEXT_TASK)
		fprintf(out, ", %s", trace_context_name(row->context));
	fputs("</small>", out);
	print_figures(out, breakdown);
}

void topdown_print(FILE *out, const struct export_view *view, unsigned int event)
{
	const struct ranking *ranking = view->ranking;
	size_t shown = 0;

	for (size_t i = 0; i < ranking->nr_rows && shown < TOP_ROWS; i++) {
		const struct row *row = ranking->rows[i];
		struct row_breakdown breakdown;

		if (row->event != event || !breakdown_of_row(view->breakdowns, row, &breakdown) ||
		    isnan(breakdown.ipc.value))
			continue;
		if (!shown++)
			print_headings(out, &breakdown);
		print_row(out, ranking, row, &breakdown);
	}
	if (shown)
		fputs("</table></div>\n", out);
}
