// SPDX-License-Identifier: GPL-2.0
/* pmustall-read: finds the command and runs it. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"

static void print_overview(FILE *out)
{
	fputs("Usage: pmustall-read COMMAND [OPTION...]\n\n"
	      "Where a CPU's cycles went, and how far each number can be trusted.\n\n",
	      out);
	for (const struct command *const *at = first_command; at < end_of_commands; at++)
		fprintf(out, "  %-10s%s\n", (*at)->name, (*at)->summary);
	fputs("\n'pmustall-read COMMAND --help' gives its options and an example.\n", out);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_overview(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("pmustall-read " PMUSTALL_VERSION);
		return EXIT_SUCCESS;
	}
	for (const struct command *const *at = first_command; at < end_of_commands; at++)
		if (!strcmp(argv[1], (*at)->name))
			return cli_run(*at, argc - 1, argv + 1);
	return cli_usage_error("unknown command '%s'", argv[1]);
}
