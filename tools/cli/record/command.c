// SPDX-License-Identifier: GPL-2.0
/* pmustall-read record */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/record/run.h"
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

static int run_record(int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "output", required_argument, NULL, 'o' },
		RECORD_LONG_OPTIONS,
		{ 0 },
	};
	struct record_destination destination = { .name = TRACE_DEFAULT_PATH, .fd = -1 };
	struct record_options options = { 0 };
	int option;

	while ((option = getopt_long(argc, argv, "+:o:" RECORD_SHORT_OPTIONS, long_options,
				     NULL)) != -1) {
		if (option == 'o')
			destination.name = optarg;
		else if (record_option(&options, option, argv))
			return EXIT_USAGE;
	}
	if (cli_target_finish(&options.target, argv + optind) ||
	    (!strcmp(destination.name, "-") && take_standard_output(&destination)))
		return EXIT_USAGE;
	return record_run(&options, &destination, argv);
}

static const struct command record_command = {
	.name = "record",
	.summary = "take samples, with their skid and context, into a trace",
	.help = "Usage: pmustall-read record [-e EV,...] [-c PERIOD | -F HZ] [-g] [-b] [-o FILE] TARGET\n\n"
		"Takes samples into a trace, for report, annotate, dump and export.\n\n"
		"  -o, --output FILE     " TRACE_DEFAULT_PATH
		", or - for standard output; a previous\n"
		"                        file is kept as FILE.old\n\n" RECORD_HELP "\nExample:\n"
		"  pmustall-read record -g -e instructions:u -c 100003 -- gzip -k big.log\n",
	.run = run_record,
};

REGISTER_COMMAND(record_command);
