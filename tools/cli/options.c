// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"

#define MAX_OPTIONS 96
#define FIRST_LONG_KEY 256

/* A command's table and its groups, as one table for argp. */
struct parser {
	struct argp_option table[MAX_OPTIONS + 1];
	const struct cli_option *rows[MAX_OPTIONS];
	void *fields[MAX_OPTIONS];
	int nr;
};

const struct command *cli_command;
char cli_option_name[32];

int cli_point_to_help(void)
{
	fprintf(stderr, "Try 'pmustall-read %s%s--help'.\n", cli_command ? cli_command->name : "",
		cli_command ? " " : "");
	return EXIT_USAGE;
}

int cli_parse_number(const char *text, uint64_t min, uint64_t max, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || *value < min || *value > max)
		return cli_usage_error("%s takes a whole number from %" PRIu64 " to %" PRIu64
				       ", not '%s'",
				       cli_option_name, min, max, text);
	return 0;
}

int cli_parse_format(void *field, const char *text)
{
	enum format *format = field;
	enum format chosen = strcmp(cli_option_name, "--csv") ? FORMAT_JSON : FORMAT_CSV;

	if (*format != FORMAT_TEXT && *format != chosen && !cli_command->last_format_wins)
		return cli_usage_error("choose one of --json and --csv");
	*format = chosen;
	return 0;
}

const struct cli_option format_options[] = {
	{ "json", 0, NULL, "output for programs", .parse = cli_parse_format },
	{ "csv", 0, NULL, "output for spreadsheets", .parse = cli_parse_format },
	{},
};

static int store(const struct cli_option *row, void *field, const char *text)
{
	if (row->key)
		snprintf(cli_option_name, sizeof(cli_option_name), "-%c", row->key);
	else
		snprintf(cli_option_name, sizeof(cli_option_name), "--%s", row->name);
	if (row->instead)
		return cli_usage_error("%s has no %s; %s", cli_command->name, cli_option_name,
				       row->instead);
	if (row->type == CLI_FLAG)
		*(bool *)field = true;
	else if (row->type == CLI_STRING)
		*(const char **)field = text;
	else if (row->type == CLI_NUMBER && text)
		return cli_parse_number(text, row->min, row->max, field);
	return row->parse ? row->parse(field, text) : 0;
}

static void print_help(const struct argp *argp)
{
	char name[64];

	snprintf(name, sizeof(name), "pmustall-read %s", cli_command->name);
	argp_help(argp, stdout, ARGP_HELP_SHORT_USAGE | ARGP_HELP_DOC | ARGP_HELP_LONG, name);
	printf("\nExample:\n  %s\n", cli_command->example);
}

static error_t take_option(int key, char *text, struct argp_state *state)
{
	struct parser *parser = state->input;
	char *next = state->argv[state->next];

	/* getopt still names a bad option, but argp's hint would name a --usage that we lack. */
	state->err_stream = NULL;
	if (key == 'h') {
		print_help(state->root_argp);
		exit(EXIT_SUCCESS);
	}
	for (int i = 0; key != ARGP_KEY_ARG && i < parser->nr; i++) {
		const struct cli_option *row = parser->rows[i];

		if (parser->table[i].key != key)
			continue;
		if (!text && next && row->is_value && row->is_value(next))
			text = state->argv[state->next++];
		if (store(row, parser->fields[i], text))
			exit(EXIT_USAGE);
		return 0;
	}
	return ARGP_ERR_UNKNOWN;
}

static void add_options(struct parser *parser, const struct cli_option *row, char *owner)
{
	for (; row->name || row->key || row->help || row->group; row++) {
		bool needs_key = row->name && !row->key && !(row->flags & OPTION_ALIAS);

		if (row->name || row->key || row->help) {
			assert(parser->nr < MAX_OPTIONS);
			parser->table[parser->nr] = (struct argp_option){
				.name = row->name,
				.key = needs_key ? FIRST_LONG_KEY + parser->nr : row->key,
				.arg = row->instead ? "ANY" : row->value,
				.flags = row->flags | (row->help ? 0 : OPTION_HIDDEN) |
					 (row->instead ? OPTION_ARG_OPTIONAL : 0),
				.doc = row->help,
			};
			parser->rows[parser->nr] = row;
			parser->fields[parser->nr++] = owner + row->offset;
		}
		if (row->group)
			add_options(parser, row->group, owner + row->offset);
	}
}

char **cli_parse(char **argv, void *options)
{
	static const struct cli_option help[] = { { .name = "help", .key = 'h' }, {} };
	struct parser parser = {};
	struct argp argp = { .options = parser.table,
			     .parser = take_option,
			     .args_doc = cli_command->operands,
			     .doc = cli_command->description };
	char *name = argv[0];
	int argc = 0, end;

	add_options(&parser, help, options);
	add_options(&parser, cli_command->options, options);
	while (argv[argc])
		argc++;
	argv[0] = "pmustall-read"; /* for getopt's messages */
	if (argp_parse(&argp, argc, argv,
		       ARGP_NO_HELP | (cli_command->runs_command ? ARGP_NO_ARGS : 0), &end,
		       &parser))
		exit(cli_point_to_help());
	argv[0] = name;
	return argv + end;
}
