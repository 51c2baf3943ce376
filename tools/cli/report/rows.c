// SPDX-License-Identifier: GPL-2.0
/* The rows of a report. docs/profiles.md lists the keys. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/report/report.h"
#include "output/accesses.h"

#define BAR_WIDTH 10
/* On a screen with less than this for the names, the bar and the samples make way for them. */
#define WANTED_FOR_NAMES 55
#define SHARE_WIDTH (9 + SHARE_INTERVAL_WIDTH)
#define WIDTH_FOR_TWO_INTERVALS 100
#define NARROW_OBJECT_WIDTH 16

/* The order of the text. The last column has no padding, so the longest come last. */
enum {
	AT_MEASURE,
	AT_BAR,
	AT_OTHER_SHARE,
	AT_SAMPLES,
	AT_TOPDOWN,
	AT_LATENCY,
	AT_DATA,
	AT_CPU,
	AT_PID,
	AT_TASK,
	AT_CGROUP,
	AT_CONTEXT,
	AT_CODE,
	AT_SYMBOL,
};

void put_share(struct printer *printer, const struct tally *part, struct share share,
	       const char *heading, int place)
{
	bool has_room = place != AT_OTHER_SHARE || !printer->screen_width ||
			printer->screen_width >= WIDTH_FOR_TWO_INTERVALS;
	const struct column columns[] = {
		{ "samples", as_count(part->samples), .digits = "%.15g" },
		{ "period", as_count(part->weight), .digits = "%.0f" },
		{ "percent", as_real(share.percent), heading, 7,
		  cell(printer, "%s%.2f%%", share.is_least ? ">=" : "", share.percent),
		  .place = place, .digits = "%.4f" },
		{ "low", as_real(share.low), heading && has_room ? "95% interval" : NULL,
		  -SHARE_INTERVAL_WIDTH, cell(printer, "%s", share_interval(&share).text),
		  .place = place, .style = STYLE_DIM, .digits = "%.4f" },
		{ "high", as_real(share.high), .digits = "%.4f" },
		{ "error", as_real(share.error), .only = FORMAT_JSON },
		{ "at_least", absent_unless(share.is_least, as_bool(true)), .only = FORMAT_JSON },
	};

	put_columns(printer, columns);
}

static void put_shares(struct printer *printer, const struct report *report, const struct row *row)
{
	const struct ranking *ranking = report->ranking;
	bool chains = report_has_chains(report), by_total = ranking->options.by_total;
	const char *self = chains ? "Self" : "Share";

	put_share(printer, &row->self, ranking_share(ranking, row, &row->self), self,
		  by_total ? AT_OTHER_SHARE : AT_MEASURE);
	if (!chains && printer->format != FORMAT_CSV) {
		put(printer, "total", NULL_VALUE);
		return;
	}
	open_object(printer, "total");
	if (chains)
		put_share(printer, &row->total, ranking_share(ranking, row, &row->total), "Total",
			  by_total ? AT_MEASURE : AT_OTHER_SHARE);
	else
		put_share(printer, &(struct tally){ NAN, NAN }, (struct share){ NAN, NAN, NAN },
			  NULL, 0);
	close_object(printer);
}

static bool is_narrow(const struct report *report)
{
	int figures = (1 + report_has_chains(report)) * SHARE_WIDTH + 2 * BAR_WIDTH;

	return report->screen_width && report->screen_width < figures + WANTED_FOR_NAMES;
}

/* On a narrow screen, "libc" and "[kernel]". */
static const char *object_cell(struct printer *printer, const struct report *report,
			       const struct object *object)
{
	const char *suffix;

	if (!object || !is_narrow(report))
		return object ? object->name : NULL;
	if (!strcmp(object->name, TRACE_KERNEL_NAME))
		return "[kernel]";
	suffix = strstr(object->name, ".so") ?: strchr(object->name, '\0');
	return cell(printer, "%.*s", (int)MIN(suffix - object->name, NARROW_OBJECT_WIDTH),
		    object->name);
}

/* The text has a column for each of the keys in @shown. */
#define KEY_COLUMN(key, heading, at) \
	((shown & (key)) ? (heading) : NULL), -1, .gap = 1, .place = (at)

static void put_ranked(struct printer *printer, const struct report *report, const struct row *row,
		       unsigned int shown)
{
	const struct event_summary *event = ranking_event(report->ranking, row);
	const struct tally *measure = ranking_measure(report->ranking, row);
	const struct object *object = row->site.object;
	const char *symbol = row->site.function ? function_name(row->site.function) : NULL;
	bool inlined = row->site.function && row->site.function->inlined;
	const char *line = row->site.line;
	unsigned int keys = report->ranking->options.keys;
	struct row_breakdown breakdown;
	bool topdown = breakdown_of_row(report->breakdowns, row, &breakdown);
	const struct column before_shares[] = {
		{ "event", as_text(report->samples->info->events[row->event].name) },
		{ "symbol", as_text(symbol), KEY_COLUMN(KEY_SYMBOL, "Symbol", AT_SYMBOL),
		  .cell = inlined ? cell(printer, "%s" INLINED_MARK, symbol) : NULL,
		  .is_name = true },
		{ "object", null_unless(object, as_text(object->path)),
		  KEY_COLUMN(KEY_OBJECT, "Object", AT_CODE),
		  .cell = object_cell(printer, report, object) },
		{ "line", absent_unless(keys & KEY_LINE, as_text(line)),
		  KEY_COLUMN(KEY_LINE, "Source line", AT_CODE),
		  .cell = line ? basename(line) : symbol, .is_name = !(shown & KEY_SYMBOL) },
		{ "context",
		  null_unless(row->context != ANY_CONTEXT,
			      as_text(trace_context_name(row->context))),
		  KEY_COLUMN(KEY_CONTEXT, "Context", AT_CONTEXT) },
		{ "task", absent_unless(keys & KEY_TASK, as_text(row->task)),
		  KEY_COLUMN(KEY_TASK, "Task", AT_TASK) },
		{ "pid", absent_unless(keys & KEY_PID, as_id(row->pid)),
		  KEY_COLUMN(KEY_PID, "Pid", AT_PID) },
		{ "tid", absent_unless(keys & KEY_TID, as_id(row->tid)),
		  KEY_COLUMN(KEY_TID, "Tid", AT_PID) },
		{ "cpu", absent_unless(keys & KEY_CPU, as_id(row->cpu)),
		  KEY_COLUMN(KEY_CPU, "CPU", AT_CPU) },
	};
	const struct column after_shares[] = {
		{ NULL, .heading = topdown || is_narrow(report) ? NULL : "", -BAR_WIDTH,
		  text_bar(measure->weight / event->all.weight, BAR_WIDTH), .place = AT_BAR,
		  .style = STYLE_GREEN },
		{ NULL, as_count(round(measure->samples)), is_narrow(report) ? NULL : "Samples",
		  1 + MAX(7, strlen(text_grouped((uint64_t)llround(event->all.samples)).text)),
		  .gap = 1, .place = AT_SAMPLES },
		{ "coverage", as_real(event->coverage), .digits = "%.6f", .only = FORMAT_CSV },
		{ keys & KEY_CGROUP ? "cgroup" : NULL, as_text(row->cgroup),
		  KEY_COLUMN(KEY_CGROUP, "Cgroup", AT_CGROUP) },
		{ report->ranking->options.by_total ? "inlined" : NULL, as_bool(inlined) },
	};

	printer->row_style = is_idle_edge(row->context) ? STYLE_YELLOW : NULL;
	open_row(printer);
	put_columns(printer, before_shares);
	put_shares(printer, report, row);
	put_columns(printer, after_shares);
	if (printer->format == FORMAT_TEXT ? event->of_memory :
					     trace_has_memory(report->samples->info))
		put_accesses(printer, row->accesses, (struct access_key){ row->data, row->level },
			     AT_LATENCY, AT_DATA);
	if (topdown)
		report_put_topdown(printer, &breakdown, AT_TOPDOWN);
	if (printer->format == FORMAT_JSON)
		report_put_callers(printer, report, row);
}

static void put_rows(struct printer *printer, const struct report *report, int event,
		     unsigned int shown)
{
	for (size_t i = 0; i < report->ranking->nr_rows; i++) {
		if (!report_shows_row(report, i, event))
			continue;
		put_ranked(printer, report, report->ranking->rows[i], shown);
		close_row(printer);
	}
}

void report_put_rows(struct printer *printer, const struct report *report)
{
	if (printer->format == FORMAT_CSV) {
		struct row blank = { .next_event = &blank };

		printer->headings_only = true;
		put_ranked(printer, report, &blank, 0);
		close_row(printer);
	}
	open_array(printer, "rows");
	put_rows(printer, report, ALL_EVENTS, 0);
	close_array(printer);
}

static bool is_outside_tasks(const struct row *row)
{
	return row->context != ANY_CONTEXT && row->context != PMUSTALL_CONTEXT_TASK;
}

void report_print_table(FILE *out, const struct report *report, int event)
{
	const struct ranking *ranking = report->ranking;
	struct printer printer = report_text_printer(out, report);
	unsigned int keys = ranking->options.keys;
	/* A column that reads "task" all the way down says nothing. */
	unsigned int shown = keys == KEY_CONTEXT ? keys : keys & ~KEY_CONTEXT;
	double hidden_share = 0;
	size_t hidden = 0;

	for (size_t i = 0; i < ranking->nr_rows; i++) {
		const struct row *row = ranking->rows[i];

		if (report_shows_row(report, i, event)) {
			shown |= is_outside_tasks(row) ? KEY_CONTEXT : 0;
		} else if ((int)row->event == event) {
			hidden++;
			hidden_share += row->self.weight / ranking_event(ranking, row)->all.weight;
		}
	}
	shown |= keys & KEYS_OF_CODE ? KEY_OBJECT : 0;
	printer.indent = 1;
	printer.heading_style = STYLE_BOLD;
	printer.measuring = true;
	put_rows(&printer, report, event, shown);
	printer.measuring = false;
	put_rows(&printer, report, event, shown);
	if (hidden)
		text_printf(out, STYLE_DIM " %6.2f%% %sin %s more row%s%s" STYLE_PLAIN "\n",
			    100 * hidden_share, ranking->options.by_total ? "self " : "",
			    text_grouped(hidden).text, hidden == 1 ? "" : "s",
			    report->is_live || report->least_percent > 0 ? "" :
									   "; --top 0 shows all");
}

/* The cells of its keys, the most telling first. */
void report_print_row_name(FILE *out, const struct report *report, const struct row *row)
{
	unsigned int shown = report->ranking->options.keys & ~(KEY_OBJECT | KEY_CONTEXT);
	struct printer printer = printer_for(out, FORMAT_TEXT);
	char *name = NULL;

	/* The object is named only where nothing else names the code. */
	if (!row->site.function || !row->site.function->end)
		shown |= KEY_OBJECT;
	if (shown & KEY_SYMBOL && !row->site.line)
		shown &= ~KEY_LINE;
	printer.measuring = true;
	put_ranked(&printer, report, row, shown | (is_outside_tasks(row) ? KEY_CONTEXT : 0));
	for (size_t i = printer.nr_cells - 1; printer.cells[i].place > AT_LATENCY; i--)
		if (*printer.cells[i].cell)
			list_append(&name, ", ", "%s", printer.cells[i].cell);
	fprintf(out, "  %s\n",
		printer_keep(&printer, name_to_fit(name ?: "", 2, report->screen_width)));
	free(name);
	close_row(&printer);
}
