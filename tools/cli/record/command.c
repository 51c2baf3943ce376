// SPDX-License-Identifier: GPL-2.0
/* pmustall-read record */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/record/record.h"
#include "trace/reader.h"

/* The command's own output would land in the trace, so it goes to standard error. */
static int take_standard_output(struct record_destination *destination)
{
	if (isatty(STDOUT_FILENO))
		return cli_usage_error(
			"a trace is not for a terminal; pipe it, or watch with 'pmustall-read dump'");
	destination->name = "standard output";
	destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (destination->fd < 0)
		return cli_usage_error("-o - needs standard output, which is closed");
	dup2(STDERR_FILENO, STDOUT_FILENO);
	return 0;
}

struct record_request {
	struct record_options record;
	struct record_destination destination;
};

static const struct cli_option options[] = {
	{ "output", 'o', "FILE",
	  TRACE_DEFAULT_PATH ", or - for standard output; a previous file is kept as FILE.old",
	  CLI_SET(struct record_request, destination.name) },
	/* perf's: */
	{ "delay", 'D',
	  .instead = "record it all, and skip the start with 'report --time SECONDS,'" },
	{ "branch-filter", 'j', .instead = "-b records every taken branch" },
	{ "data", 'd', .instead = "--mem samples loads and stores with their addresses" },
	{ "uid", 'u',
	  .instead = "type -G user.slice/user-UID.slice, or -p \"$(pgrep -d, -u NAME)\"" },
	{ CLI_GROUP(struct record_request, record, record_options) },
	{},
};

static int run_record(char **argv)
{
	struct record_request request = { .destination = { .name = TRACE_DEFAULT_PATH, .fd = -1 } };

	if (record_options_finish(&request.record, cli_parse(argv, &request)) ||
	    (!strcmp(request.destination.name, "-") && take_standard_output(&request.destination)))
		return EXIT_USAGE;
	return record_run(&request.record, &request.destination, argv);
}

const struct command record_command = {
	.name = "record",
	.summary = "take samples, with their skid and context, into a trace",
	.operands = "TARGET",
	.description = "Takes samples into a trace, for report, annotate, dump and export.",
	.example = "pmustall-read record -g -e instructions:u -c 100003 -- gzip -k big.log",
	.options = options,
	.runs_command = true,
	.run = run_record,
};
