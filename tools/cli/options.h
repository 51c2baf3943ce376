/* SPDX-License-Identifier: GPL-2.0 */
/* Commands and their options, as tables that glibc's argp parses and prints as --help. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <argp.h>
#include <stddef.h>

#include "cli/cli.h"

/* A table of these describes one struct, and ends with an empty row. */
struct cli_option {
	const char *name;
	int key; /* the short option, or 0 */
	const char *value; /* its name in the help; NULL if the option takes none */
	const char *help; /* NULL hides the option; for a group, a heading */
	int flags; /* argp's OPTION_* */
	/* Whether the next word is the value, where that is optional. */
	bool (*is_value)(const char *word);

	/* A row has one of these four, or is accepted and ignored. */
	enum {
		CLI_FLAG = 1,
		CLI_STRING,
		CLI_NUMBER
	} type;
	int (*parse)(void *field, const char *text); /* returns 0 or EXIT_USAGE */
	const char *instead; /* for an option of perf's that we lack: what to type */
	const struct cli_option *group; /* a shared table, after the rows of this one */

	size_t offset; /* of the field; by default, the whole struct is meant */
	uint64_t min, max;
};

/* An option that stores into a bool, a string, or a number from .min to .max. */
#define CLI_SET(owner, member) \
	.offset = offsetof(owner, member), .type = CLI_TYPE(((owner *)0)->member)
#define CLI_TYPE(x) _Generic(x, bool : CLI_FLAG, const char * : CLI_STRING, uint64_t : CLI_NUMBER)
#define CLI_PARSE(owner, member, function) .offset = offsetof(owner, member), .parse = (function)
#define CLI_GROUP(owner, member, table) .offset = offsetof(owner, member), .group = (table)

struct command {
	const char *name;
	const char *summary; /* one line of the overview */
	const char *operands; /* a line for each form */
	const char *description;
	const char *example;
	const struct cli_option *options;
	bool runs_command; /* options end at the first operand */
	bool last_format_wins; /* --json with --csv is no error */
	int (*run)(char **argv); /* argv[0] is the name; returns the exit status */
};

/* --json and --csv, for an enum format. The function takes any other option for --json. */
extern const struct cli_option format_options[];
int cli_parse_format(void *field, const char *text);

/* The command that runs, and for a parse function the option at hand, such as "-p". */
extern const struct command *cli_command;
extern char cli_option_name[];

/*
 * Parses the options after argv[0] into @options, the struct of the command's table.
 * Returns the operands. Exits after --help or a usage error.
 */
char **cli_parse(char **argv, void *options);

/* For a parse function. Returns 0 or EXIT_USAGE. */
int cli_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *value);

#endif
