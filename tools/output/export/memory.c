// SPDX-License-Identifier: GPL-2.0
/* The page's tables of data and of shared cache lines. */
#include <inttypes.h>
#include <stdlib.h>

#include "output/accesses.h"
#include "output/export/markup.h"

#define TOP_ROWS 16
#define TOP_LINES 8
#define TOP_USES 8

static void print_figure(FILE *out, double figure, const char *unit)
{
	fputs("<td class=\"number\">", out);
	if (!isnan(figure))
		fprintf(out, "%.0f%s", figure, unit);
}

static void print_datum(FILE *out, const struct ranking *ranking, const struct row *row,
			double heaviest)
{
	fputs("<tr>", out);
	markup_share(out, ranking_share(ranking, row, &row->self));
	markup_bar(out, 100 * row->self.weight / heaviest);
	markup_element(out, "<td class=\"name\">", function_name(row->data), "");
	markup_element(out, "<td>", row->data->end ? row->data->object->name : "", "");
	markup_element(out, "<td>", row->level, "");
	print_figure(out, accesses_latency(row->accesses), "");
	print_figure(out, accesses_tlb_miss_percent(row->accesses), "%");
	print_figure(out, row->self.samples, "\n");
}

void data_print(FILE *out, const struct export_view *view, unsigned int event)
{
	const struct ranking *ranking = view->by_data;
	double heaviest = 0;
	size_t shown = 0;

	if (!event_samples_memory(view->samples->info, event))
		return;
	fputs("<h3>Data <small>weighed by latency, with 95% intervals</small></h3>\n<table><tr>"
	      "<th class=\"number\">Share<th><th>Data<th>Object<th>Level<th class=\"number\">Latency"
	      "<th class=\"number\">TLB miss<th class=\"number\">Samples\n",
	      out);
	for (size_t i = 0; i < ranking->nr_rows && shown < TOP_ROWS; i++) {
		const struct row *row = ranking->rows[i];

		if (row->event != event)
			continue;
		heaviest = fmax(heaviest, row->self.weight);
		print_datum(out, ranking, row, heaviest);
		shown++;
	}
	fputs("</table>\n", out);
}

static void print_use(FILE *out, const struct sharing *sharing, const struct line_use *use)
{
	char *cpus = line_use_cpus(sharing, use);

	fputs("<tr>", out);
	print_figure(out, use->offset, "");
	print_figure(out, use->accesses.loads, "");
	print_figure(out, use->accesses.stores, "");
	print_figure(out, accesses_latency(&use->accesses), "");
	fprintf(out, "<td>%s", cpus);
	markup_element(out, "<td class=\"name\">", function_name(use->data.function), "");
	if (line_use_data_offset(use))
		fprintf(out, "+0x%" PRIx64, line_use_data_offset(use));
	markup_function(out, use->function);
	fputc('\n', out);
	free(cpus);
}

static void print_line(FILE *out, const struct sharing *sharing, const struct shared_line *line)
{
	uint64_t least = line_least_use(line, TOP_USES);

	fprintf(out,
		"<h3>0x%" PRIx64
		": %s <small>pid %u, %s transfers in %s samples</small></h3>\n<table class=\"line\"><tr>",
		line->address, shared_line_kind(line), line->pid,
		text_grouped(line->transfers).text, text_grouped(line->samples).text);
	fputs("<th class=\"number\">Offset<th class=\"number\">Loads<th class=\"number\">Stores"
	      "<th class=\"number\">Latency<th>CPUs<th>Data<th>Symbol\n",
	      out);
	for (const struct line_use *use = line->uses; use; use = use->next)
		if (use->samples >= least)
			print_use(out, sharing, use);
	fputs("</table>\n", out);
}

void shared_lines_print(FILE *out, const struct export_view *view)
{
	const struct sharing *sharing = view->sharing;

	if (!trace_has_memory(view->samples->info))
		return;
	fprintf(out,
		"<section><h2>Shared cache lines <small>%s seen to move between CPUs</small></h2>\n",
		sharing->nr_ranked ? text_grouped(sharing->nr_ranked).text : "none");
	for (size_t i = 0; i < sharing->nr_ranked && i < TOP_LINES; i++)
		print_line(out, sharing, sharing->ranked[i]);
	if (sharing->nr_ranked)
		fputs("<p class=\"note\">" SHARING_ADVICE "</p>\n", out);
	fputs("</section>\n", out);
}
