// SPDX-License-Identifier: GPL-2.0
/* Parses the options that choose samples, and opens the trace. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/trace_input.h"
#include "util/alloc.h"
#include "util/json.h"
#include "util/text.h"

#define MAX_SECONDS 1e10

static bool progress_shown;

static const char *parse_id(const char *text, uint32_t *id)
{
	unsigned long long value;
	char *end;

	if (!isdigit((unsigned char)*text))
		return NULL;
	value = strtoull(text, &end, 10);
	*id = value;
	return value <= UINT32_MAX ? end : NULL;
}

static int parse_ids(const char *option, const char *text, struct id_filter *filter)
{
	for (const char *at = text;; at++) {
		uint32_t first = 0, last;

		at = parse_id(at, &first);
		last = first;
		if (at && *at == '-')
			at = parse_id(at + 1, &last);
		if (!at || (*at && *at != ',') || last < first)
			return cli_usage_error(
				"%s takes numbers and ranges, such as 0,2-3, not '%s'", option,
				text);
		if (filter->nr == MAX_FILTER_IDS)
			return cli_usage_error("%s takes at most %d numbers or ranges", option,
					       MAX_FILTER_IDS);
		filter->ranges[filter->nr].first = first;
		filter->ranges[filter->nr++].last = last;
		if (!*at)
			return 0;
	}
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

static int parse_time(const char *text, struct samples_options *options)
{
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

static int set_symfs(const char *path, struct search_options *search)
{
	struct stat status;

	if (stat(path, &status))
		return cli_usage_error("--symfs %s: %s", path, strerror(errno));
	if (!S_ISDIR(status.st_mode))
		return cli_usage_error("--symfs takes a folder, which %s is not", path);
	search->symfs = path;
	return 0;
}

int trace_input_option(struct trace_input *input, int option, char **argv)
{
	struct samples_options *options = &input->options;

	switch (option) {
	case 'i':
		input->path = optarg;
		return 0;
	case 'e':
		options->event = optarg;
		return 0;
	case 'p':
		return parse_ids("--pid", optarg, &options->pids);
	case 't':
		return parse_ids("--tid", optarg, &options->tids);
	case 'C':
		return parse_ids("--cpu", optarg, &options->cpus);
	case TRACE_INPUT_TIME:
		return parse_time(optarg, options);
	case TRACE_INPUT_SYMFS:
		return set_symfs(optarg, &options->search);
	case TRACE_INPUT_DEBUGINFOD:
		if (!getenv("DEBUGINFOD_URLS"))
			return cli_usage_error("--debuginfod needs a server in DEBUGINFOD_URLS");
		options->search.debuginfod = true;
		return 0;
	default:
		return cli_other_option(option, argv);
	}
}

int trace_input_operands(struct trace_input *input, int argc, char **argv)
{
	if (optind < argc && !input->path)
		input->path = argv[optind++];
	if (optind < argc)
		return cli_usage_error("%s reads one trace, so '%s' is one too many", argv[0],
				       argv[optind]);
	if (!input->path)
		input->path = TRACE_DEFAULT_PATH;
	return 0;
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

struct samples *trace_input_open(struct trace_input *input, struct error *error)
{
	struct trace_reader *reader = trace_open(input->path, TRACE_SYMBOLS_FIRST, error);

	if (isatty(STDERR_FILENO))
		input->options.progress = show_progress;
	return reader ? samples_open(reader, &input->options, error) : NULL;
}

void trace_input_done(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

int trace_input_check_output(const struct trace_input *input, const char *output,
			     struct error *error)
{
	struct stat from, to;

	if (!output || stat(output, &to) || !S_ISREG(to.st_mode) ||
	    (strcmp(input->path, "-") ? stat(input->path, &from) : fstat(STDIN_FILENO, &from)))
		return 0;
	if (from.st_dev == to.st_dev && from.st_ino == to.st_ino)
		return error_set(error, "%s is the trace being read; choose another file with -o",
				 output);
	return 0;
}

void trace_input_warn(const struct notes *notes)
{
	for (size_t i = 0; i < notes->nr; i++)
		if (notes->all[i].topic == NOTE_WARNING)
			cli_warn("%s", notes->all[i].message);
}

void notes_print_text(FILE *out, const struct notes *notes, enum note_topic topic)
{
	for (size_t i = 0; i < notes->nr; i++) {
		const struct note *note = &notes->all[i];
		bool warning = topic == NOTE_WARNING;
		char *text;

		if (note->topic != topic)
			continue;
		text = xasprintf("%s%s", warning ? "Warning: " : "", note->message);
		fputs(warning ? text_style(out, STYLE_RED) : "\n", out);
		text_print_wrapped(out, warning ? 0 : 2, text);
		fputs(text_style(out, STYLE_PLAIN), out);
		free(text);
	}
}

void notes_add_json(struct json_object *document, const struct notes *notes)
{
	struct json_object *warnings = json_add_array(document, "warnings");
	struct json_object *others = json_add_array(document, "notes");

	for (size_t i = 0; i < notes->nr; i++) {
		const struct note *note = &notes->all[i];
		struct json_object *entry =
			json_append_object(note->topic == NOTE_WARNING ? warnings : others);

		json_add_text(entry, "code", note->code);
		json_add_text(entry, "message", note->message);
	}
}
