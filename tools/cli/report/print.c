// SPDX-License-Identifier: GPL-2.0
/* A whole report. The text has warnings first, then each event, then the idle CPUs. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/report/report.h"
#include "output/notes.h"
#include "profile/chains.h"

/* On a short screen, callers give way to this many rows; and those never go below that many. */
#define ROWS_BEFORE_CALLERS 10
#define FEWEST_ROWS 5

static void print_opening(FILE *out, const struct samples *samples)
{
	const struct summary *summary = &samples->summary;
	const char *model = samples->info->properties[TRACE_CPU_MODEL];
	const char *command = samples->info->properties[TRACE_COMMAND];
	const char *via = samples->info->properties[TRACE_VIA];

	text_printf(out, STYLE_BOLD "%s sample%s" STYLE_PLAIN, text_grouped(summary->samples).text,
		    summary->samples == 1 ? "" : "s");
	if (summary->without_access)
		fprintf(out, " (%s more neither load nor store)",
			text_grouped(summary->without_access).text);
	if (summary->filtered_out)
		fprintf(out, " (%s more filtered out)", text_grouped(summary->filtered_out).text);
	text_printf(out, ", %s lost, %s, over %.3f s%s%s%s\n",
		    text_grouped(summary->losses.samples).text,
		    summary->losses.throttles ? "throttled" : "not throttled",
		    (double)(summary->end - summary->start) / 1e9, model ? " on " : "", model ?: "",
		    via && !strcmp(via, "perf") ? ", via perf" : "");
	if (command)
		text_printf(out, STYLE_DIM "%s" STYLE_PLAIN "\n", command);
}

void report_print_amount(FILE *out, const struct samples *samples, unsigned int index)
{
	const struct event_summary *event = &samples->summary.events[index];
	const struct tally *all = &event->all;

	text_printf(out, STYLE_BOLD "%s" STYLE_PLAIN ": %s sample%s%s",
		    samples->info->events[index].name, text_grouped((uint64_t)all->samples).text,
		    (uint64_t)all->samples == 1 ? "" : "s", event->of_memory ? "" : " stand for ");
	if (event->of_memory)
		fputs(" of memory, weighed by latency where known", out);
	else if (event_is_clock(samples, index))
		fprintf(out, "%.3f s", all->weight / 1e9);
	else
		fprintf(out, "%s events", text_grouped((uint64_t)fmin(all->weight, 1e19)).text);
}

static void print_event(FILE *out, const struct report *report, int index)
{
	const struct event_summary *event = &report->samples->summary.events[index];
	struct coverage_text chains = chains_text(event);

	fputc('\n', out);
	report_print_amount(out, report->samples, index);
	fprintf(out, "; %s%s%s%s\n", event_coverage_text(event).text, *chains.text ? "; " : "",
		chains.text, report->attributed ? "; by cause" : "");
	report_print_table(out, report, index);
	report_print_callers(out, report, index);
}

static void print_text(struct printer *printer, const struct report *report)
{
	const struct samples *samples = report->samples;
	int nr_events = (int)samples->info->nr_events;

	print_opening(printer->out, samples);
	put_notes(printer, &report->notes, NULL);
	for (int i = 0; i < nr_events; i++)
		if (event_has_profile(samples, i))
			print_event(printer->out, report, i);
	notes_print_text(printer->out, &report->notes, NOTE_PROFILE);
	if (report->verbose)
		notes_print_text(printer->out, &report->notes, NOTE_METHOD);
	report_put_shared_lines(printer, report);
	printer->indent = 2;
	report_put_branches(printer, report);
	printer->headed = true;
	report_print_summary(printer, report);
}

/* Lines that are too long count as the terminal will wrap them. */
static int text_rows(const struct report *report)
{
	char *text, *rest;
	size_t size;
	FILE *out = allocated(open_memstream(&text, &size));
	int rows = 0;

	report_print(out, FORMAT_TEXT, report);
	fclose(out);
	for (rest = text; *rest;)
		rows += 1 + (text_width(strsep(&rest, "\n")) - 1) / MAX(report->screen_width, 2);
	free(text);
	return rows;
}

static void shed_rows(struct report *report, int rows, uint64_t fewest)
{
	while (report->top > fewest && text_rows(report) >= rows)
		report->top--;
}

void report_fit(struct report *report, int rows)
{
	shed_rows(report, rows, ROWS_BEFORE_CALLERS);
	while (report->caller_rows && text_rows(report) >= rows)
		report->caller_rows--;
	shed_rows(report, rows, FEWEST_ROWS);
}

static void put_chains(struct printer *printer, const struct event_summary *event)
{
	if (isnan(chains_share(event, CHAIN_COMPLETE))) {
		put(printer, "chains", NULL_VALUE);
		return;
	}
	open_object(printer, "chains");
	for (unsigned int end = CHAIN_COMPLETE; end < NR_CHAIN_ENDS; end++)
		put(printer, chain_end_name(end), as_real(chains_share(event, end)));
	close_object(printer);
}

static void put_event(struct printer *printer, const struct samples *samples, unsigned int index)
{
	const struct event_summary *event = &samples->summary.events[index];

	open_object(printer, NULL);
	put(printer, "name", as_text(samples->info->events[index].name));
	put(printer, "unit",
	    as_text(event->of_memory		   ? "cycles" :
		    event_is_clock(samples, index) ? "ns" :
						     "events"));
	put(printer, "samples", as_count(event->all.samples));
	put(printer, "period", as_count(event->all.weight));
	put(printer, "coverage", as_real(event->coverage));
	put_chains(printer, event);
	report_put_overshoot(printer, samples, index);
	report_put_contexts(printer, samples, index);
	close_object(printer);
}

static void print_json(struct printer *printer, const struct report *report)
{
	const struct samples *samples = report->samples;
	const struct summary *summary = &samples->summary;

	open_document(printer, "report");
	put(printer, "via", as_text(samples->info->properties[TRACE_VIA]));
	put(printer, "samples", as_u64(summary->samples));
	put(printer, "filtered_out", as_u64(summary->filtered_out));
	put(printer, "lost", as_u64(summary->losses.samples));
	put(printer, "throttles", as_u64(summary->losses.throttles));
	put(printer, "throttled_time", as_u64(summary->losses.throttled_time));
	put(printer, "start", as_u64(summary->start));
	put(printer, "duration", as_u64(summary->end - summary->start));
	put(printer, "attributed", as_bool(report->attributed));
	put_notes(printer, &report->notes, NULL);
	open_array(printer, "events");
	for (unsigned int i = 0; i < samples->info->nr_events; i++)
		if (event_is_shown(samples, i))
			put_event(printer, samples, i);
	close_array(printer);
	report_put_idle(printer, samples);
	report_put_rows(printer, report);
	report_put_shared_lines(printer, report);
	report_put_branches(printer, report);
	close_object(printer);
}

void report_print(FILE *out, enum format format, const struct report *report)
{
	struct printer printer = printer_for(out, format);

	printer.screen_width = report->screen_width;
	if (format == FORMAT_TEXT) {
		print_text(&printer, report);
	} else if (format == FORMAT_JSON) {
		print_json(&printer, report);
	} else {
		put_notes(&printer, &report->notes, NULL);
		report_put_rows(&printer, report);
	}
}
