// SPDX-License-Identifier: GPL-2.0
/* pmustall-read export: a trace in the formats of other tools, or as a page. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/trace_input.h"
#include "output/export/export.h"
#include "util/alloc.h"

static const struct export_format {
	const char *name;
	const char *extension;
	void (*print)(FILE *out, const struct export_view *view); /* NULL for perf.data */
} formats[] = {
	{ "perf", ".data", NULL },
	{ "folded", ".folded", export_folded },
	{ "svg", ".svg", export_svg },
	{ "html", ".html", export_html },
};

struct export_request {
	struct trace_input input;
	const char *format_name;
	const struct export_format *format;
	bool count_samples;
};

static int choose_format(struct export_request *request)
{
	const char *name = request->format_name;
	const char *extension = request->input.output ? strrchr(request->input.output, '.') : NULL;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (name ? !strcasecmp(name, formats[i].name) :
			   extension && !strcasecmp(extension, formats[i].extension)) {
			request->format = &formats[i];
			return 0;
		}
	}
	return name ? cli_usage_error("--format takes perf, folded, svg or html, not '%s'", name) :
		      cli_usage_error("export needs --format perf, folded, svg or html");
}

static int check_request(const struct export_request *request)
{
	const struct samples_options *options = &request->input.options;
	bool to_stdout = !request->input.output || !strcmp(request->input.output, "-");

	if (request->count_samples && request->format->print != export_folded)
		return cli_usage_error("--samples is for --format folded");
	if (request->format->print)
		return 0;
	if (options->event || options->pids.nr || options->tids.nr || options->cpus.nr ||
	    options->task_names || options->object_names || options->symbol_names ||
	    options->until || options->search.symfs || options->search.debuginfod)
		return cli_usage_error(
			"--format perf converts the whole trace; give filters and --symfs to perf");
	if (to_stdout && isatty(STDOUT_FILENO))
		return cli_usage_error("perf.data is binary; name a file with -o");
	return 0;
}

static const struct cli_option options[] = {
	{ "format", 'f', "FORMAT", "see above; the extension of -o's file can stand for it",
	  CLI_SET(struct export_request, format_name) },
	{ "samples", 0, NULL, "folded: count samples, not the events that they stand for",
	  CLI_SET(struct export_request, count_samples) },
	{ CLI_GROUP(struct export_request, input, trace_input_options) },
	{},
};

static int convert_to_perf(const struct export_request *request, struct error *error)
{
	struct trace_reader *reader = trace_open(request->input.path, TRACE_SYMBOLS_FIRST, error);
	/* A perf.data holds addresses as the trace does, so it is as private. */
	FILE *out = reader ? cli_open_private_output(request->input.output, error) : NULL;
	int status = out ? export_perf(reader, out, error) : -1;

	if (!status && trace_warning(reader))
		notes_add(&command_notes, NOTE_WARNING, "cut-short", "%s", trace_warning(reader));
	if (!status)
		status = cli_close_output(out, request->input.output, error);
	else if (out)
		cli_discard_output(out);
	trace_close(reader);
	return status;
}

/* The first event that has samples. */
static unsigned int choose_event(const struct export_request *request,
				 const struct samples *samples)
{
	const struct event_summary *events = samples->summary.events;
	unsigned int event = 0;

	if (!samples->summary.samples)
		return samples->only_event < 0 ? 0 : samples->only_event;
	while (events[event].all.samples <= 0)
		event++;
	if (request->format->print != export_html &&
	    events[event].all.samples < (double)samples->summary.samples)
		cli_note("this format holds one event, here %s; -e chooses another",
			 samples->info->events[event].name);
	return event;
}

static int print_view(const struct export_request *request, struct export_view view,
		      struct error *error)
{
	FILE *out = cli_open_output(request->input.output, stdout, error);
	struct notes notes;

	if (!out)
		return -1;
	notes = notes_gather(view.samples, view.ranking);
	breakdowns_add_notes(view.breakdowns, &notes);
	notes_warn(&notes);
	view.notes = &notes;
	view.count_samples = request->count_samples;
	view.event = choose_event(request, view.samples);
	request->format->print(out, &view);
	notes_clear(&notes);
	return cli_close_output(out, request->input.output, error);
}

static int draw(const void *asked, struct samples *samples, struct error *error)
{
	const struct ranking_options by_symbol = { .keys = KEY_SYMBOL | KEY_CONTEXT };
	const struct export_request *request = asked;
	bool page = request->format->print == export_html;
	struct ranking *ranking = ranking_new(samples, &by_symbol);
	struct ranking *by_data =
		ranking_new(samples, &(struct ranking_options){ .keys = KEYS_OF_MEMORY });
	struct sharing sharing = { 0 };
	struct timeline *timeline = xcalloc(1, sizeof(*timeline));
	struct stacks stacks = { 0 };
	struct lines lines = { 0 };
	struct export_view view = { .samples = samples,
				    .stacks = &stacks,
				    .ranking = ranking,
				    .by_data = by_data,
				    .sharing = &sharing,
				    .lines = &lines,
				    .timeline = timeline };
	struct sample sample;
	int status;

	view.breakdowns = page ? breakdowns_new(ranking) : NULL;
	if (page)
		timeline_observe(timeline, samples);
	while ((status = trace_input_next(samples, &sample, error)) > 0) {
		stacks_add(&stacks, samples, &sample);
		if (page && sample.access) {
			ranking_add(by_data, &sample);
			sharing_add(&sharing, samples, &sample);
		}
		breakdowns_add(view.breakdowns, &sample);
		if (page) {
			ranking_add(ranking, &sample);
			lines_add(&lines, &sample);
		}
	}
	stacks_snapshot(&stacks);
	ranking_snapshot(ranking);
	ranking_snapshot(by_data);
	sharing_finish(&sharing);
	timeline_finish(timeline);
	status = status ?: print_view(request, view, error);
	stacks_clear(&stacks);
	lines_clear(&lines);
	timeline_clear(timeline);
	breakdowns_free(view.breakdowns);
	ranking_free(ranking);
	ranking_free(by_data);
	sharing_clear(&sharing);
	free(timeline);
	return status;
}

static int run_export(char **argv)
{
	struct export_request request = { 0 };
	char **words = cli_parse(argv, &request);
	struct error error;

	if (choose_format(&request) || check_request(&request) ||
	    trace_input_operands(&request.input, words))
		return EXIT_USAGE;
	if (request.format->print)
		return trace_input_run(&request.input, draw, &request);
	return convert_to_perf(&request, &error) ? cli_fail(&error) : EXIT_SUCCESS;
}

const struct command export_command = {
	.name = "export",
	.summary = "turn a trace into a perf.data, folded stacks, a flame graph or a web page",
	.operands = "[FILE] --format FORMAT",
	.description = "Writes a trace as FORMAT:\n"
		       "  perf     a perf.data for perf report, script and annotate\n"
		       "  folded   a line for each stack, for flame graph tools\n"
		       "  svg      a flame graph\n"
		       "  html     one offline page: flame graph, timeline, source, skid and idle",
	.example = "pmustall-read export --format html -o profile.html",
	.options = options,
	.run = run_export,
};
