// SPDX-License-Identifier: GPL-2.0
/* One page that needs no network: flame graphs, functions, skid, contexts and timeline. */
#include <math.h>

#include "output/export/flame.h"
#include "output/export/markup.h"
#include "profile/chains.h"
#include "util/alloc.h"
#include "util/text.h"

#define TOP_ROWS 16

static void print_header(FILE *out, const struct export_view *view)
{
	static const unsigned int facts[] = { TRACE_HOST, TRACE_CPU_MODEL, TRACE_RELEASE,
					      TRACE_DATE };
	const struct summary *summary = &view->samples->summary;
	const struct trace_info *info = view->samples->info;
	const char *title = info->properties[TRACE_COMMAND] ?: "pmustall profile";

	markup_open_page(out, title);
	fprintf(out, "<p class=\"facts\"><b>%s samples</b>", text_grouped(summary->samples).text);
	if (summary->filtered_out)
		fprintf(out, " <span>%s filtered out</span>",
			text_grouped(summary->filtered_out).text);
	fprintf(out, " <span>%s lost</span> <span>%.3f s</span> <span>%s</span>",
		text_grouped(summary->losses.samples).text,
		(double)(summary->end - summary->start) / 1e9, trace_machine_name(info->machine));
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		if (info->properties[facts[i]])
			markup_element(out, " <span>", info->properties[facts[i]], "</span>");
	fputs("</p>\n", out);
	markup_notes(out, view->notes, NOTE_WARNING);
}

static void print_function(FILE *out, const struct ranking *ranking, const struct row *row,
			   double heaviest, bool total)
{
	fputs(is_idle_edge(row->context) ? "<tr class=\"edge\">" : "<tr>", out);
	markup_share(out, ranking_share(ranking, row, &row->self));
	markup_bar(out, 100 * row->self.weight / heaviest);
	if (total)
		markup_share(out, ranking_share(ranking, row, &row->total));
	markup_function(out, row->site.function);
	markup_element(out, "<td>", row->site.object->name, "");
	markup_element(out, "<td>",
		       row->context == ANY_CONTEXT ? "" : trace_context_name(row->context), "\n");
}

static void print_functions(FILE *out, const struct export_view *view, unsigned int event)
{
	bool total = view->samples->info->config_flags & PMUSTALL_CONFIG_CALLCHAIN;
	const struct ranking *ranking = view->ranking;
	double heaviest = 0;
	size_t seen = 0;

	fprintf(out,
		"<h3>Functions <small>with 95%% intervals</small></h3>\n<table><tr><th class=\"number\">Self<th>%s<th>Symbol<th>Object<th>Context\n",
		total ? "<th class=\"number\">Total" : "");
	for (size_t i = 0; i < ranking->nr_rows; i++) {
		const struct row *row = ranking->rows[i];

		if (row->event != event)
			continue;
		heaviest = fmax(heaviest, row->self.weight);
		if (seen++ < TOP_ROWS || is_idle_edge(row->context))
			print_function(out, ranking, row, heaviest, total);
	}
	fputs("</table>\n", out);
	markup_notes(out, view->notes, NOTE_PROFILE);
	markup_notes(out, view->notes, NOTE_METHOD);
}

static void print_skid(FILE *out, const struct export_view *view, unsigned int event)
{
	const struct overshoot *overshoot = &view->samples->summary.events[event].overshoot;
	struct overshoot_bin bins[OVERSHOOT_MAX_BINS];
	size_t nr = overshoot_histogram(overshoot, bins);
	uint64_t most = 0;

	if (!nr) {
		fputs("<h3>Skid</h3>\n<p class=\"note\">Overshoot was not measured.</p>\n", out);
		markup_notes(out, view->notes, NOTE_OVERSHOOT);
		return;
	}
	fprintf(out,
		"<h3>Skid <small>overshoot in %s: median %s, 99th percentile %s</small></h3>\n<table class=\"skid\">\n",
		event_is_clock(view->samples, event) ? "ns" : "events",
		text_grouped(overshoot_quantile(overshoot, 0.5)).text,
		text_grouped(overshoot_quantile(overshoot, 0.99)).text);
	for (size_t i = 0; i < nr; i++)
		if (bins[i].samples > most)
			most = bins[i].samples;
	for (size_t i = 0; i < nr; i++) {
		fprintf(out, "<tr><td class=\"number\">%s", overshoot_bin_name(&bins[i]).text);
		markup_bar(out, 100 * (double)bins[i].samples / (double)most);
		fprintf(out, "<td class=\"number\">%.1f%%\n",
			100 * (double)bins[i].samples / (double)overshoot->nr);
	}
	fputs("</table>\n", out);
	markup_notes(out, view->notes, NOTE_OVERSHOOT);
}

static void print_contexts(FILE *out, const struct export_view *view, unsigned int index)
{
	const struct summary *summary = &view->samples->summary;
	const struct event_summary *event = &summary->events[index];

	fputs("<h3>Idle attribution", out);
	if (summary->residency.span)
		fprintf(out, " <small>the CPUs were idle for %.1f%% of the time</small>",
			residency_percent(&summary->residency));
	fputs("</h3>\n<table>\n", out);
	for (unsigned int context = 0; context < NR_CONTEXTS; context++) {
		const struct tally *tally = &event->by_context[context];

		if (tally->samples <= 0)
			continue;
		fputs(is_idle_edge(context) ? "<tr class=\"edge\">" : "<tr>", out);
		markup_share(out, event_share(event, tally));
		markup_bar(out, 100 * tally->weight / event->all.weight);
		fprintf(out, "<td>%s<td class=\"words\">%s\n", trace_context_name(context),
			context_meaning(context));
	}
	fputs("</table>\n", out);
	markup_notes(out, view->notes, NOTE_IDLE);
}

static void print_event(FILE *out, const struct export_view *view, unsigned int event)
{
	const struct event_summary *summary = &view->samples->summary.events[event];
	struct coverage_text chains = chains_text(summary);
	struct flame flame = flame_of_profile(view, event);

	markup_element(out, "<section><h2>", view->samples->info->events[event].name, "");
	fprintf(out, " <small>%s samples, %s%s%s</small></h2>\n",
		text_grouped((uint64_t)summary->all.samples).text,
		event_coverage_text(summary).text, *chains.text ? ", " : "", chains.text);
	fputs("<div class=\"window\">", out);
	flame_draw(out, &flame, 0);
	fputs("</div>\n", out);
	topdown_print(out, view, event);
	fputs("<div class=\"columns\"><div>\n", out);
	data_print(out, view, event);
	print_functions(out, view, event);
	source_print(out, view, event);
	if (summary->overshoot.nr || summary->exact || has_contexts(summary)) {
		fputs("</div><div>\n", out);
		print_skid(out, view, event);
	}
	if (has_contexts(summary))
		print_contexts(out, view, event);
	fputs("</div></div></section>\n", out);
}

void export_html(FILE *out, const struct export_view *view)
{
	print_header(out, view);
	if (view->timeline->nr_bins) {
		fputs("<section><h2>CPUs over time</h2>\n", out);
		timeline_print(out, view);
		fputs("</section>\n", out);
	}
	for (unsigned int i = 0; i < view->samples->info->nr_events; i++)
		if (event_has_profile(view->samples, i))
			print_event(out, view, i);
	shared_lines_print(out, view);
	fprintf(out, "<script>\n%s</script>\n</html>\n", flame_js);
}
