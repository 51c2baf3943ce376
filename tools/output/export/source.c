// SPDX-License-Identifier: GPL-2.0
/* The page's source lines of the hottest functions. */
#include <stdlib.h>
#include <string.h>

#include "annotate/source.h"
#include "output/export/markup.h"

/* Of the functions with at least this percentage, so many, each with so many lines. */
#define LEAST_PERCENT 1
#define NR_FUNCTIONS 5
#define NR_LINES 8

static void print_line(FILE *out, const struct event_summary *event, const struct row *row,
		       const struct hit_line *line, struct sources *sources)
{
	char *text = source_line(sources, line->path, line->number);

	fputs("<tr>", out);
	markup_share(out, event_share(event, &line->samples));
	markup_bar(out, 100 * line->samples.weight / row->self.weight);
	markup_element(out, "<td class=\"place\" title=\"", line->path, "\">");
	markup_text(out, basename(line->path));
	fprintf(out, ":%d", line->number);
	markup_element(out, "<td class=\"name\">", text, "\n");
	free(text);
}

static void print_lines(FILE *out, const struct ranking *ranking, const struct row *row,
			const struct hit_line *lines, size_t nr)
{
	struct sources sources = { row->site.object };

	fputs("<tr class=\"function\">", out);
	markup_share(out, ranking_share(ranking, row, &row->self));
	fputs("<td><td>", out);
	markup_function(out, row->site.function);
	fputc('\n', out);
	for (size_t i = 0; i < nr; i++)
		print_line(out, ranking_event(ranking, row), row, &lines[i], &sources);
	if (sources.newer)
		markup_element(out, "<tr><td><td colspan=\"3\" class=\"words\">", sources.newer,
			       " changed after the build, so its text is left out.\n");
	sources_clear(&sources);
}

void source_print(FILE *out, const struct export_view *view, unsigned int event)
{
	const struct ranking *ranking = view->ranking;
	size_t printed = 0, nr;

	for (size_t i = 0; i < ranking->nr_rows && printed < NR_FUNCTIONS; i++) {
		const struct row *row = ranking->rows[i];
		struct hit_line *lines;

		if (row->event != event ||
		    100 * row->self.weight <
			    LEAST_PERCENT * ranking_event(ranking, row)->all.weight)
			continue;
		lines = lines_hottest(view->lines, row->site.function, event, NR_LINES, &nr);
		if (nr && !printed++)
			fputs("<h3>Source <small>where the samples of the hottest functions landed</small></h3>\n<table class=\"source\">\n",
			      out);
		if (nr)
			print_lines(out, ranking, row, lines, nr);
		free(lines);
	}
	if (printed)
		fputs("</table>\n", out);
}
