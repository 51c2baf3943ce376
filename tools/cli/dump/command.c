// SPDX-License-Identifier: GPL-2.0
/* pmustall-read dump */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/dump/dump.h"
#include "cli/record/record.h"
#include "cli/trace_input.h"

#define LIVE_NAME "the measurement"

struct dump_options {
	struct record_options record;
	const char *input;
	const char *output;
	bool json;
};

static int print_and_close(struct trace_reader *reader, const struct dump_options *options)
{
	struct error error;
	FILE *out = cli_open_output(options->output, stdout, &error);
	int status;

	if (!out) {
		trace_close(reader);
		return cli_fail(&error);
	}
	if (trace_is_pipe(reader)) {
		setlinebuf(out);
		cli_flush_output(out, true);
	}
	status = dump_print(reader, out, options->json, &error);
	if (status)
		cli_discard_output(out);
	if (status || cli_close_output(out, options->output, &error))
		status = cli_fail(&error);
	else if (trace_warning(reader))
		notes_add(&command_notes, NOTE_WARNING, "cut-short", "%s", trace_warning(reader));
	trace_close(reader);
	return status;
}

static int dump_file(const struct dump_options *options)
{
	const char *path = options->input ?: TRACE_DEFAULT_PATH;
	struct trace_reader *reader;
	struct error error;

	if (trace_input_check_output(path, options->output))
		return EXIT_USAGE;
	reader = trace_open(path, 0, &error);
	return reader ? print_and_close(reader, options) : cli_fail(&error);
}

static int print_live(int fd, const struct dump_options *options)
{
	struct pollfd input = { .fd = fd, .events = POLLIN };
	struct trace_reader *reader;
	struct error error;

	/* Ctrl-C is for the recorder, which then ends the trace. */
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	/* If it fails before it writes anything, it says why itself. */
	if (poll(&input, 1, -1) > 0 && !(input.revents & POLLIN))
		return EXIT_SUCCESS;
	reader = trace_open_fd(fd, LIVE_NAME, 0, &error);
	return reader ? print_and_close(reader, options) : cli_fail(&error);
}

/* A second process prints, so that the rings are drained while it does. */
static int dump_live(const struct dump_options *options, char **argv)
{
	struct record_destination destination = { .name = LIVE_NAME, .live = true };
	int ends[2], status, printed = 0;
	struct error error;
	pid_t printer = pipe2(ends, O_CLOEXEC) ? -1 : fork();

	if (printer < 0) {
		error_set(&error, "cannot start a process to print: %s", strerror(errno));
		return cli_fail(&error);
	}
	if (!printer) {
		close(ends[1]);
		exit(print_live(ends[0], options));
	}
	close(ends[0]);
	destination.fd = ends[1];
	fcntl(destination.fd, F_SETPIPE_SZ, LIVE_PIPE_BYTES);
	status = record_run(&options->record, &destination, argv);
	TEMP_FAILURE_RETRY(waitpid(printer, &printed, 0));
	return status ?: WEXITSTATUS(printed);
}

static int parse_input(void *field, const char *path)
{
	const char **input = field;

	if (*input)
		return cli_usage_error(
			"one trace is read at a time; to run a command, put -- before it");
	*input = path;
	return 0;
}

static const struct cli_option dump_options[] = {
	{ "input", 'i', "FILE", "the same as FILE",
	  CLI_PARSE(struct dump_options, input, parse_input) },
	{ "output", 'o', "FILE", "instead of standard output",
	  CLI_SET(struct dump_options, output) },
	{ "json", 0, NULL, "an object a line", CLI_SET(struct dump_options, json) },
	{ CLI_GROUP(struct dump_options, record, record_options) },
	{},
};

static int run_dump(char **argv)
{
	struct dump_options options = { 0 };
	char **words = cli_parse(argv, &options);

	/* A word is a command after "--" or a measuring option, and otherwise the file. */
	while (*words && strcmp(words[-1], "--") && !record_options_given(&options.record)) {
		if (parse_input(&options.input, *words))
			return EXIT_USAGE;
		words = cli_parse(words, &options);
	}
	if (!*words && !record_options_given(&options.record))
		return dump_file(&options);
	if (options.input)
		return cli_usage_error("give a trace to read or something to measure, not both");
	return record_options_finish(&options.record, words) ?: dump_live(&options, argv);
}

const struct command dump_command = {
	.name = "dump",
	.summary = "print every record of a trace, a stream or a live measurement",
	.operands = "[FILE | -]\nTARGET",
	.description = "Prints the records of a trace (by default " TRACE_DEFAULT_PATH
		       "), of a stream saved from " PMUSTALL_DEVICE
		       ", or of a live measurement, in time order.",
	.example = "pmustall-read dump -e branch-misses -c 10007 -a -- sleep 1",
	.options = dump_options,
	.runs_command = true,
	.run = run_dump,
};
