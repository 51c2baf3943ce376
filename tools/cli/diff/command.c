// SPDX-License-Identifier: GPL-2.0
/* pmustall-read diff: did a change help? */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/diff/diff.h"
#include "cli/trace_input.h"
#include "compare/counts.h"
#include "events/mapfile.h"
#include "output/export/diff.h"
#include "trace/format.h"
#include "util/file.h"

#define DEFAULT_TOP 20
#define MOST_RUNS 100000
#define UNSET UINT64_MAX

enum picture {
	NO_PICTURE,
	PICTURE_SVG,
	PICTURE_HTML,
};

static const char *const pictures[] = { [PICTURE_SVG] = "svg", [PICTURE_HTML] = "html" };

struct diff_request {
	struct trace_input input;
	struct compare_options traces;
	struct count_options counts;
	enum format format;
	enum picture picture;
	uint64_t top, runs;
};

enum file_kind {
	FILE_UNKNOWN, /* a pipe, which cannot be looked into; or its reader will say what is wrong */
	FILE_TRACE,
	FILE_COUNTS,
	FILE_PERF_DATA,
};

/* One run of the command. */
struct diff {
	const struct diff_request *request;
	struct comparison comparison;
	struct samples *samples[NR_SIDES];
};

static enum picture picture_named(const char *name)
{
	for (enum picture picture = PICTURE_SVG; picture <= PICTURE_HTML; picture++)
		if (!strcasecmp(name, pictures[picture]))
			return picture;
	return NO_PICTURE;
}

static int parse_picture(void *field, const char *name)
{
	enum picture *picture = field;

	*picture = picture_named(name);
	return *picture ? 0 : cli_usage_error("--format takes svg or html, not '%s'", name);
}

static int parse_key(void *field, const char *name)
{
	/* The second names are perf's. */
	static const char *const names[][2] = {
		[COMPARE_SYMBOLS] = { "symbol", "sym" },
		[COMPARE_OBJECTS] = { "object", "dso" },
		[COMPARE_TASKS] = { "task", "comm" },
	};
	enum compare_key *key = field;

	for (*key = 0; *key < ARRAY_SIZE(names); ++*key)
		if (!strcasecmp(name, names[*key][0]) || !strcasecmp(name, names[*key][1]))
			return 0;
	return cli_usage_error(
		"--sort takes one of symbol, object and task, which keep their names between runs; not '%s'",
		name);
}

#define SET(member) CLI_SET(struct diff_request, member)
#define PARSE(member, function) CLI_PARSE(struct diff_request, member, function)

static const struct cli_option count_options[] = {
	{ .help = "Files of counts:" },
	{ "repeat", 'r', "N", "the runs of perf stat -r, which its -x and -j leave out", SET(runs),
	  .min = 2, .max = MOST_RUNS },
	{ "cpu-model", 0, "NAME", "the CPU that they are from, for top-down nodes",
	  SET(counts.topdown.cpu_model) },
	{ "events-dir", 0, "DIR", "the vendors' lists of events and metrics",
	  SET(counts.topdown.options.events_dir) },
	{},
};

static const struct cli_option options[] = {
	{ "sort", 's', "KEY", "a row for each symbol (default), object or task",
	  PARSE(traces.key, parse_key) },
	{ "total", 0, NULL, "compare totals, which include all that a row called",
	  SET(traces.by_total) },
	{ "children", .flags = OPTION_ALIAS },
	{ "top", 'n', "N",
	  "a trace's rows of each event; 0 for all (default 20, all in JSON and CSV)", SET(top),
	  .max = UINT32_MAX },
	{ "format", 'f', "FORMAT",
	  "svg or html: a differential flame graph; the extension of -o's file can stand for it",
	  PARSE(picture, parse_picture) },
	{ CLI_GROUP(struct diff_request, format, format_options) },
	{ CLI_GROUP(struct diff_request, input, trace_input_options) },
	{ .group = count_options },
	{},
};

static enum file_kind kind_of(const char *path)
{
	char magic[8] = "";
	int fd = strcmp(path, "-") ? file_open_regular(path) : -1;

	if (fd < 0)
		return FILE_UNKNOWN;
	if (read(fd, magic, sizeof(magic)) < 0)
		*magic = '\0';
	close(fd);
	if (!memcmp(magic, TRACE_MAGIC, sizeof(magic)) ||
	    !memcmp(magic, PMUSTALL_STREAM_MAGIC, sizeof(magic)))
		return FILE_TRACE;
	return memcmp(magic, "PERFILE2", sizeof(magic)) ? FILE_COUNTS : FILE_PERF_DATA;
}

static void draw(FILE *out, const struct diff_request *request, const struct trace_pair *pair)
{
	notes_warn(&pair->comparison->notes);
	if (request->picture == PICTURE_HTML) {
		export_diff_html(out, pair, request->top);
		return;
	}
	if (pair->nr_events > 1)
		cli_note("this format holds one event, here %s; -e chooses another",
			 pair->events->name);
	export_diff_svg(out, pair);
}

/* @pair is NULL for counts. */
static int print_result(struct diff *diff, const struct trace_pair *pair, struct error *error)
{
	const struct diff_request *request = diff->request;
	FILE *out = cli_open_output(request->input.output, stdout, error);

	if (!out)
		return -1;
	if (pair && request->picture)
		draw(out, request, pair);
	else
		diff_print(out, request->format, &diff->comparison, request->top);
	return cli_close_output(out, request->input.output, error);
}

static int compare_samples(struct diff *diff, struct error *error)
{
	struct trace_pair *pair =
		trace_pair_new(&diff->comparison, diff->samples, &diff->request->traces, error);
	struct sample sample;
	int status = 0;

	if (!pair)
		return -1;
	for (enum side side = BEFORE; !status && side < NR_SIDES; side++)
		while ((status = trace_input_next(diff->samples[side], &sample, error)) > 0)
			trace_pair_add(pair, side, &sample);
	if (!status) {
		trace_pair_finish(pair);
		status = print_result(diff, pair, error);
	}
	trace_pair_free(pair);
	return status;
}

static int diff_traces(struct diff *diff, struct error *error)
{
	struct trace_input input = diff->request->input;
	int status = 0;

	/* They have no self, and finding them takes the DWARF. */
	input.options.search.no_inline |= !diff->request->traces.by_total &&
					  !diff->request->picture;
	for_each_side(side) {
		input.path = diff->comparison.paths[side];
		diff->samples[side] = status ? NULL : trace_input_open(&input, error);
		status = diff->samples[side] ? 0 : -1;
	}
	status = status ?: compare_samples(diff, error);
	for_each_side(side)
		if (diff->samples[side])
			samples_close(diff->samples[side]);
	return status;
}

static bool has_trace_options(const struct diff_request *request)
{
	const struct samples_options *filter = &request->input.options;

	return request->picture || request->traces.key || request->traces.by_total ||
	       filter->event || filter->pids.nr || filter->tids.nr || filter->cpus.nr ||
	       filter->until || filter->task_names || filter->object_names || filter->symbol_names;
}

/* A file is not of this machine, so only a model that was named counts, as for stalls --from. */
static int check_model(struct stalls_request *topdown, struct cpu_model **model,
		       struct error *error)
{
	const char *name = cpu_model_named(topdown->cpu_model), *dir = topdown->options.events_dir;

	if (dir && events_dir_check(dir, error))
		return -1;
	topdown->cpu_model = name;
	if (!name || builtin_for(name, "cpu", NULL)->cpus)
		return 0;
	*model = cpu_model_open(name, dir, error);
	topdown->cpu_model = *model ? plan_cpu_name(*model) : NULL;
	return *model ? 0 : -1;
}

static int diff_counts(struct diff *diff, struct error *error)
{
	struct count_options counts = diff->request->counts;
	struct cpu_model *model = NULL;
	int status = check_model(&counts.topdown, &model, error);

	counts.runs = diff->request->runs;
	status = status ?: compare_counts(&diff->comparison, &counts, error);
	cpu_model_close(model);
	return status ?: print_result(diff, NULL, error);
}

static int run_on_files(struct diff *diff)
{
	const char *const *paths = diff->comparison.paths;
	enum file_kind kinds[NR_SIDES], kind;
	struct error error;

	for_each_side(side) {
		kinds[side] = kind_of(paths[side]);
		if (kinds[side] != FILE_PERF_DATA)
			continue;
		error_set(&error, "%s is perf's; diff reads the traces of 'pmustall-read record'",
			  paths[side]);
		return cli_fail(&error);
	}
	kind = kinds[BEFORE] ?: kinds[AFTER];
	if (kinds[AFTER] && kinds[AFTER] != kind) {
		error_set(&error,
			  "%s is a trace and %s is not; give two traces, or two files of counts",
			  paths[kind != FILE_TRACE], paths[kind == FILE_TRACE]);
		return cli_fail(&error);
	}
	if (kind == FILE_COUNTS && has_trace_options(diff->request))
		return cli_usage_error(
			"flame graphs, --sort, --total and the filters are for traces, and these are files of counts");
	if (kind == FILE_TRACE || has_trace_options(diff->request))
		return diff_traces(diff, &error) ? cli_fail(&error) : EXIT_SUCCESS;
	return diff_counts(diff, &error) ? cli_fail(&error) : EXIT_SUCCESS;
}

/* Returns 0 or EXIT_USAGE. */
static int take_operands(struct diff_request *request, char **words, const char *paths[NR_SIDES])
{
	const char *output = request->input.output;
	const char *extension = output ? strrchr(output, '.') : NULL;

	if (request->input.path || (words[0] && (!words[1] || words[2])))
		return cli_usage_error("diff takes two files, BEFORE and AFTER");
	if (words[0]) {
		paths[BEFORE] = words[0];
		paths[AFTER] = words[1];
	}
	if (!strcmp(paths[BEFORE], "-") && !strcmp(paths[AFTER], "-"))
		return cli_usage_error("only one of the two files can be standard input");
	if (request->picture && request->format != FORMAT_TEXT)
		return cli_usage_error("choose one of --format, --json and --csv");
	if (!request->picture && request->format == FORMAT_TEXT && extension)
		request->picture = picture_named(extension + 1);
	request->traces.with_frames = request->picture;
	if (request->top == UNSET)
		request->top = request->format == FORMAT_TEXT ? DEFAULT_TOP : 0;
	return trace_input_check_output(paths[BEFORE], output) ?:
		       trace_input_check_output(paths[AFTER], output);
}

static int run_diff(char **argv)
{
	struct diff_request request = { .top = UNSET };
	/* record keeps the trace that it replaces. */
	struct diff diff = { &request,
			     { .paths = { TRACE_DEFAULT_PATH ".old", TRACE_DEFAULT_PATH } } };
	int status = take_operands(&request, cli_parse(argv, &request), diff.comparison.paths);

	status = status ?: run_on_files(&diff);
	comparison_clear(&diff.comparison);
	return status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "say what changed between two traces or two files of counts",
	.operands = "[BEFORE AFTER]",
	.description =
		"Compares events, not shares, and marks the changes that error cannot explain. The "
		"files are two traces (default: " TRACE_DEFAULT_PATH ".old and " TRACE_DEFAULT_PATH
		"), or two files of counts from stat, stalls or perf stat.",
	.example = "pmustall-read diff before.data after.data\n"
		   "  pmustall-read diff before.data after.data -o change.html",
	.options = options,
	.run = run_diff,
};
