// SPDX-License-Identifier: GPL-2.0
/* pmustall-read: finds the command and runs it. */
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "util/suggest.h"

static void print_overview(FILE *out)
{
	fputs("Usage: pmustall-read COMMAND [OPTION...]\n\n"
	      "Where a CPU's cycles went, and how far each number can be trusted.\n\n",
	      out);
	for (size_t i = 0; commands[i]; i++)
		fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'pmustall-read COMMAND --help' gives its options and an example.\n", out);
}

static const char *instead_of_perfs(const char *name)
{
	if (!strcmp(name, "mem") || !strcmp(name, "c2c"))
		return " Type 'record --mem', and then 'report'.";
	if (!strcmp(name, "evlist") || !strcmp(name, "buildid-list"))
		return " 'dump' gives a trace's events and its files' build IDs.";
	return NULL;
}

static int run_command(char **argv)
{
	struct suggestions near = { .typed = argv[0] };
	char *hint;

	for (size_t i = 0; commands[i]; i++) {
		if (!strcmp(argv[0], commands[i]->name)) {
			cli_command = commands[i];
			return cli_command->run(argv);
		}
		suggestions_offer(&near, commands[i]->name);
	}
	hint = suggestions_text(&near);
	cli_usage_error("unknown command '%s'.%s", argv[0], instead_of_perfs(argv[0]) ?: hint);
	free(hint);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	/* Results go there too, and the measured command's lines must not land inside ours. */
	setvbuf(stderr, NULL, _IOLBF, 0);
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		if (argv[2])
			return run_command((char *[]){ argv[2], "--help", NULL });
		print_overview(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("pmustall-read " PMUSTALL_VERSION);
		return EXIT_SUCCESS;
	}
	return run_command(argv + 1);
}
