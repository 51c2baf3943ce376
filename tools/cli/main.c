// SPDX-License-Identifier: GPL-2.0
/* pmustall-read: finds the command and runs it. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "events/names.h"

static void print_overview(FILE *out)
{
	fputs("Usage: pmustall-read COMMAND [OPTION...]\n\n"
	      "Where a CPU's cycles went, and how far each number can be trusted.\n\n",
	      out);
	for (const struct command *const *at = first_command; at < end_of_commands; at++)
		fprintf(out, "  %-10s%s\n", (*at)->name, (*at)->summary);
	fputs("\n'pmustall-read COMMAND --help' gives its options and an example.\n", out);
}

static int refuse_command(const char *name)
{
	struct suggestions near = { .typed = name };
	char *hint;

	for (const struct command *const *at = first_command; at < end_of_commands; at++)
		suggestions_offer(&near, (*at)->name);
	hint = suggestions_text(&near);
	cli_usage_error("unknown command '%s'.%s", name, hint);
	free(hint);
	return EXIT_USAGE;
}

static const struct command *find_command(const char *name)
{
	for (const struct command *const *at = first_command; at < end_of_commands; at++)
		if (!strcmp(name, (*at)->name))
			return *at;
	return NULL;
}

/* @name is NULL for the overview. */
static int print_help(const char *name)
{
	const struct command *command = name ? find_command(name) : NULL;

	if (name && !command)
		return refuse_command(name);
	if (command)
		fputs(command->help, stdout);
	else
		print_overview(stdout);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	const struct command *command;

	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		return print_help(argv[2]);
	if (!strcmp(argv[1], "--version")) {
		puts("pmustall-read " PMUSTALL_VERSION);
		return EXIT_SUCCESS;
	}
	command = find_command(argv[1]);
	return command ? cli_run(command, argc - 1, argv + 1) : refuse_command(argv[1]);
}
