// SPDX-License-Identifier: GPL-2.0
/* pmustall-read report: where a trace's samples fell. */
#include <stdlib.h>
#include <string.h>

#include "annotate/attribute.h"
#include "cli/report/report.h"
#include "cli/trace_input.h"
#include "util/alloc.h"

#define DEFAULT_TOP 15
#define TALL_SCREEN_TOP 25
#define CALLER_ROWS 5
#define DEFAULT_DEPTH 4
#define MAX_DEPTH 256
#define UNSET UINT64_MAX

struct report_request {
	struct trace_input input;
	struct ranking_options ranking;
	enum format format;
	uint64_t top, depth, max_skid;
	double least_percent;
	bool all_callers, attributed, verbose;
};

int report_parse_keys(void *keys, const char *text)
{
	/* The second names are perf's. */
	static const struct {
		const char *name;
		unsigned int key;
	} names[] = {
		{ "symbol", KEY_SYMBOL }, { "sym", KEY_SYMBOL }, { "object", KEY_OBJECT },
		{ "dso", KEY_OBJECT },	  { "line", KEY_LINE },	 { "srcline", KEY_LINE },
		{ "task", KEY_TASK },	  { "comm", KEY_TASK },	 { "pid", KEY_PID },
		{ "tid", KEY_TID },	  { "cpu", KEY_CPU },	 { "context", KEY_CONTEXT },
		{ "cgroup", KEY_CGROUP }, { "data", KEY_DATA },	 { "symbol_daddr", KEY_DATA },
		{ "level", KEY_LEVEL },	  { "mem", KEY_LEVEL },
	};

	for (const char *at = text;; at++) {
		size_t length = strcspn(at, ","), i = 0;

		while (i < ARRAY_SIZE(names) &&
		       (strlen(names[i].name) != length || strncasecmp(at, names[i].name, length)))
			i++;
		if (i == ARRAY_SIZE(names))
			return cli_usage_error(
				"cannot sort by '%.*s'; the keys are symbol, object, line, context, cgroup, task, pid, tid, cpu, data and level",
				(int)length, at);
		*(unsigned int *)keys |= names[i].key;
		/* A number alone says little, so it brings the task's name. */
		if (names[i].key & (KEY_PID | KEY_TID))
			*(unsigned int *)keys |= KEY_TASK;
		at += length;
		if (!*at)
			return 0;
	}
}

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

/* As perf's -g takes it, such as "graph,0.5,caller". The first word tells it from a file. */
static bool is_call_graph_style(const char *text)
{
	static const char *const words[] = { "graph",	"flat",	   "fractal", "folded",
					     "none",	"caller",  "callee",  "function",
					     "address", "percent", "period",  "count" };
	size_t length = strcspn(text, ",");

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strlen(words[i]) == length && !strncmp(text, words[i], length))
			return true;
	return false;
}

static int parse_callers(void *field, const char *style)
{
	struct report_request *request = field;

	if (style && !is_call_graph_style(style))
		return cli_usage_error("-g shows the callers of every row, and has no style '%s'",
				       style);
	if (style && !strcmp(style, "none"))
		request->depth = 0;
	else
		request->all_callers = true;
	return 0;
}

static int parse_no_children(void *by_total, const char *text)
{
	*(bool *)by_total = false;
	return 0;
}

static int parse_percent(void *field, const char *text)
{
	double *percent = field;
	char *end;

	*percent = strtod(text, &end);
	if (end == text || (*end && strcmp(end, "%")) || !(*percent >= 0 && *percent <= 100))
		return cli_usage_error("%s takes a number from 0 to 100, such as 0.5, not '%s'",
				       cli_option_name, text);
	return 0;
}

#define SET(member) CLI_SET(struct report_request, member)
#define PARSE(member, function) CLI_PARSE(struct report_request, member, function)

static const struct cli_option options[] = {
	{ "sort", 's', "KEY,...",
	  "one row for each symbol, object, line, context, cgroup, task, pid, tid or cpu (default symbol,context); after record --mem also data or level (default symbol,data,level)",
	  PARSE(ranking.keys, report_parse_keys) },
	{ "attributed", 0, NULL, "rank by the code that caused the samples, as annotate finds it",
	  SET(attributed) },
	{ "max-skid", 0, "N", "as for annotate", SET(max_skid), .max = MAX_WALK },
	{ "total", 0, NULL, "rank by a row's total, which includes all that it called",
	  SET(ranking.by_total) },
	{ "children", .flags = OPTION_ALIAS },
	{ "no-children", PARSE(ranking.by_total, parse_no_children) },
	{ "callers", 'g', NULL, "show the callers of every row, not only of the first few",
	  .is_value = is_call_graph_style, .parse = parse_callers },
	{ "call-graph", 'g', "STYLE", .flags = OPTION_ARG_OPTIONAL }, /* perf's name for it */
	{ "depth", 0, "N", "levels of callers (default 4)", SET(depth), .max = MAX_DEPTH },
	{ "top", 0, "N",
	  "rows of each event; 0 for all (default: in text 15, or what fits the terminal; else all); also -n N",
	  SET(top), .max = UINT32_MAX },
	/* A bare -n is perf's, for the samples of each row, which are always shown. */
	{ NULL, 'n', "N", .flags = OPTION_ARG_OPTIONAL, .is_value = is_number, SET(top),
	  .max = UINT32_MAX },
	{ "percent-limit", 0, "P", "only rows of at least P percent",
	  PARSE(least_percent, parse_percent) },
	{ "verbose", 'v', NULL,
	  "also the skid's histogram, contexts, each CPU's idle time, and explanations",
	  SET(verbose) },
	/* perf's, where they differ from ours: */
	{ NULL, 'c', "NAME,...", PARSE(input.options.task_names, trace_input_parse_names) },
	{ NULL, 'd', "NAME,...", PARSE(input.options.object_names, trace_input_parse_names) },
	{ "tui", .instead = "'export -o profile.html' gives a page to explore" },
	{ "group", .instead = "after 'record --topdown', each row has its instructions a cycle" },
	{ "header", .instead = "'dump' begins with all that a trace says of itself" },
	{ "field-separator", .instead = "--csv and --json are for programs" },
	{ CLI_GROUP(struct report_request, format, format_options) },
	{ CLI_GROUP(struct report_request, input, trace_input_options) },
	{},
};

/* A terminal keeps the ranking and the warnings in view, unless more was asked for. */
static void choose_rows(const struct report_request *request, struct report *report, FILE *out)
{
	struct screen_size screen = text_screen(out);

	report->screen_width = request->format == FORMAT_TEXT ? screen.columns : 0;
	report->caller_rows = CALLER_ROWS;
	report->top = request->top == UNSET ? DEFAULT_TOP : request->top;
	if (request->top == UNSET && screen.rows && !request->verbose && !request->all_callers) {
		report->top = TALL_SCREEN_TOP;
		report_fit(report, screen.rows);
	}
}

static int print_report(const struct report_request *request, struct report *report,
			const struct attributor *attributor, struct error *error)
{
	const struct trace_info *info = report->samples->info;
	FILE *out = cli_open_output(request->input.output, stdout, error);

	if (!out)
		return -1;
	report->notes = notes_gather(report->samples, report->ranking);
	breakdowns_add_notes(report->breakdowns, &report->notes);
	for (unsigned int i = 0; attributor && i < info->nr_events; i++)
		if (event_is_shown(report->samples, i))
			attribution_notes(&report->notes, attributor, i);
	if ((request->all_callers || request->ranking.by_total) &&
	    !(info->config_flags & PMUSTALL_CONFIG_CALLCHAIN))
		notes_add(
			&report->notes, NOTE_WARNING, "no-call-chains",
			"The trace has no call chains, so callers and totals are unknown. Record with -g.");
	choose_rows(request, report, out);
	report_print(out, request->format, report);
	notes_clear(&report->notes);
	return cli_close_output(out, request->input.output, error);
}

static int choose_keys(unsigned int *keys, const struct trace_info *info, struct error *error)
{
	if (!*keys)
		*keys = KEY_SYMBOL | (trace_has_memory(info) ? KEYS_OF_MEMORY : KEY_CONTEXT);
	if (*keys & KEY_CGROUP && !(info->config_flags & PMUSTALL_CONFIG_CGROUP_IDS))
		return error_set(
			error,
			"cannot sort by cgroup, as this trace's samples have no cgroup IDs; record again with this version of pmustall-read and of the module, or sort by task or pid");
	if (*keys & KEYS_OF_MEMORY && !trace_has_memory(info))
		return error_set(
			error,
			"cannot sort by data or level, as this trace has no memory samples; 'pmustall-read record --mem' takes them");
	return 0;
}

static int rank(const void *asked, struct samples *samples, struct error *error)
{
	const struct report_request *request = asked;
	struct attributor *attributor = NULL;
	struct mispredicts mispredicts = { 0 };
	struct ranking_options by = request->ranking;
	struct sharing sharing = { 0 };
	struct report report = { .samples = samples,
				 .sharing = &sharing,
				 .mispredicts = &mispredicts,
				 .attributed = request->attributed,
				 .least_percent = request->least_percent,
				 .verbose = request->verbose,
				 .all_callers = request->all_callers };
	struct ranking *ranking;
	struct sample sample;
	int status;

	if (choose_keys(&by.keys, samples->info, error))
		return -1;
	ranking = ranking_new(samples, &by);
	report.breakdowns = breakdowns_new(ranking);
	if (request->attributed)
		attributor = attributor_new(samples, request->max_skid);
	while ((status = trace_input_next(samples, &sample, error)) > 0) {
		if (samples->info->config_flags & PMUSTALL_CONFIG_BRANCHES)
			mispredicts_add(&mispredicts, samples, &sample);
		breakdowns_add(report.breakdowns, &sample);
		sharing_add(&sharing, samples, &sample);
		if (attributor) {
			struct attribution causes = attribute(attributor, &sample);

			ranking_add_blamed(ranking, &sample, causes.blames, causes.nr,
					   causes.complete);
		} else {
			ranking_add(ranking, &sample);
		}
	}
	ranking_snapshot(ranking);
	mispredicts_finish(&mispredicts);
	sharing_finish(&sharing);
	report.ranking = ranking;
	status = status ?: print_report(request, &report, attributor, error);
	mispredicts_clear(&mispredicts);
	sharing_clear(&sharing);
	attributor_free(attributor);
	breakdowns_free(report.breakdowns);
	ranking_free(ranking);
	return status;
}

static int run_report(char **argv)
{
	struct report_request request = {
		.top = UNSET, .depth = DEFAULT_DEPTH, .max_skid = MEASURED_SKID, .least_percent = -1
	};
	struct ranking_options *ranking = &request.ranking;

	if (trace_input_operands(&request.input, cli_parse(argv, &request)))
		return EXIT_USAGE;
	ranking->caller_depth = request.format == FORMAT_CSV ? 0 : request.depth;
	if (request.top == UNSET && (request.format != FORMAT_TEXT || request.least_percent >= 0))
		request.top = 0;
	return trace_input_run(&request.input, rank, &request);
}

const struct command report_command = {
	.name = "report",
	.summary = "rank a trace's samples, with their error, their skid and idle time",
	.operands = "[FILE]",
	.description =
		"Shows where the samples fell, how late they were, and what the idle CPUs did.",
	.example = "pmustall-read report --sort task,symbol --time 2,5",
	.options = options,
	.last_format_wins = true,
	.run = run_report,
};
