// SPDX-License-Identifier: GPL-2.0
/* Parses the options that choose samples, and opens the trace. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "cli/trace_input.h"
#include "util/file.h"
#include "util/ranges.h"

#define MAX_SECONDS 1e10

static bool progress_shown;

static int parse_ids(void *field, const char *text)
{
	struct id_filter *filter = field;

	if (!ranges_are_valid(text))
		return cli_usage_error("%s takes numbers and ranges, such as 0,2-3, not '%s'",
				       cli_option_name, text);
	for (struct id_range range; ranges_next(&text, &range); filter->nr++) {
		if (filter->nr == MAX_FILTER_IDS)
			return cli_usage_error("%s takes at most %d numbers or ranges",
					       cli_option_name, MAX_FILTER_IDS);
		filter->ranges[filter->nr].first = range.first;
		filter->ranges[filter->nr].last = range.last;
	}
	return 0;
}

/* An empty field leaves *@nanoseconds alone. Returns what follows, or NULL. */
static const char *parse_seconds(const char *text, uint64_t *nanoseconds)
{
	char *end;
	double seconds = strtod(text, &end);

	if (!(seconds >= 0 && seconds <= MAX_SECONDS))
		return NULL;
	if (end != text)
		*nanoseconds = (uint64_t)(seconds * 1e9 + 0.5);
	return end;
}

static int parse_time(void *field, const char *text)
{
	struct samples_options *options = field;
	const char *at;

	options->from = 0;
	options->until = UINT64_MAX;
	at = parse_seconds(text, &options->from);
	at = at && *at == ',' ? parse_seconds(at + 1, &options->until) : NULL;
	if (!at || *at || options->until <= options->from)
		return cli_usage_error(
			"--time takes FROM,TO in seconds since the recording began, such as 1.5,3 or 2, or ,0.25; not '%s'",
			text);
	return 0;
}

int trace_input_parse_names(void *field, const char *text)
{
	const char **names = field;

	if (*names || !*text)
		return cli_usage_error("give %s once, with names that have commas between",
				       cli_option_name);
	*names = text;
	return 0;
}

static int parse_symfs(void *symfs, const char *path)
{
	struct stat status;

	if (stat(path, &status))
		return cli_usage_error("--symfs %s: %s", path, strerror(errno));
	if (!S_ISDIR(status.st_mode))
		return cli_usage_error("--symfs takes a folder, which %s is not", path);
	*(const char **)symfs = path;
	return 0;
}

static int parse_debuginfod(void *wanted, const char *text)
{
	if (!getenv("DEBUGINFOD_URLS"))
		return cli_usage_error("--debuginfod needs a server in DEBUGINFOD_URLS");
	*(bool *)wanted = true;
	return 0;
}

#define SET(member) CLI_SET(struct trace_input, member)
#define PARSE(member, function) CLI_PARSE(struct trace_input, member, function)

const struct cli_option trace_input_options[] = {
	{ "output", 'o', "FILE", "write there instead of to standard output", SET(output) },
	{ .name = "stdio" }, /* perf's, and all that we do */
	{ .help = "Samples and symbols:" },
	{ "input", 'i', "FILE",
	  "the trace, or - for standard input (default " TRACE_DEFAULT_PATH ")", SET(path) },
	{ "event", 'e', "NAME", "only this event", SET(options.event) },
	{ "pid", 'p', "LIST", "only these processes, such as 812,900-910",
	  PARSE(options.pids, parse_ids) },
	{ "tid", 't', "LIST", "only these threads", PARSE(options.tids, parse_ids) },
	{ "cpu", 'C', "LIST", "only these CPUs", PARSE(options.cpus, parse_ids) },
	{ "comms", 0, "NAME,...", "only tasks with these names",
	  PARSE(options.task_names, trace_input_parse_names) },
	{ "dsos", 0, "NAME,...", "only code in these objects, such as libc.so.6",
	  PARSE(options.object_names, trace_input_parse_names) },
	{ "symbols", 'S', "NAME,...", "only these functions",
	  PARSE(options.symbol_names, trace_input_parse_names) },
	{ "time", 0, "FROM,TO", "only these seconds of the recording; either may be left out",
	  PARSE(options, parse_time) },
	{ "symfs", 0, "DIR", "look for programs and debug files below DIR",
	  PARSE(options.search.symfs, parse_symfs) },
	{ "debuginfod", 0, NULL, "fetch debug files from the servers in DEBUGINFOD_URLS",
	  PARSE(options.search.debuginfod, parse_debuginfod) },
	{ "no-inline", 0, NULL, "count inlined functions as the function that holds them",
	  SET(options.search.no_inline) },
	{ .name = "inline" }, /* perf's, and our default */
	{},
};

int trace_input_check_output(const char *path, const char *output)
{
	struct stat from, to;

	if (!output || stat(output, &to) || !S_ISREG(to.st_mode) ||
	    (strcmp(path, "-") ? stat(path, &from) : fstat(STDIN_FILENO, &from)))
		return 0;
	if (file_is_same(&from, &to))
		return cli_usage_error("-o %s would overwrite the trace; choose another file",
				       output);
	return 0;
}

int trace_input_operands(struct trace_input *input, char **words)
{
	if (*words && !input->path)
		input->path = *words++;
	if (*words)
		return cli_usage_error("%s reads one trace, so '%s' is one too many",
				       cli_command->name, *words);
	if (!input->path)
		input->path = TRACE_DEFAULT_PATH;
	return trace_input_check_output(input->path, input->output);
}

/* Silent for the first half second, and then five times a second. */
static void show_progress(double share)
{
	static double next;
	struct timespec clock;
	double now;

	clock_gettime(CLOCK_MONOTONIC, &clock);
	now = (double)clock.tv_sec + (double)clock.tv_nsec / 1e9;
	if (next == 0)
		next = now + 0.5;
	if (now < next)
		return;
	next = now + 0.2;
	progress_shown = true;
	fprintf(stderr, "\rReading the trace: %3.0f%%", 100 * share);
}

int trace_input_next(struct samples *samples, struct sample *sample, struct error *error)
{
	int status = samples_next(samples, sample, error);

	if (status <= 0 && progress_shown)
		fputs("\r\033[K", stderr);
	return status;
}

struct samples *trace_input_open(const struct trace_input *input, struct error *error)
{
	struct trace_reader *reader = trace_open(input->path, TRACE_SYMBOLS_FIRST, error);
	struct samples *samples = reader ? samples_open(reader, &input->options, error) : NULL;

	if (samples)
		samples->options.progress = isatty(STDERR_FILENO) ? show_progress : NULL;
	return samples;
}

int trace_input_run(const struct trace_input *input, trace_input_job job, const void *request)
{
	struct error error;
	struct samples *samples = trace_input_open(input, &error);
	int status;

	if (!samples)
		return cli_fail(&error);
	status = job(request, samples, &error);
	samples_close(samples);
	return status ? cli_fail(&error) : EXIT_SUCCESS;
}
