// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/stalls/stalls.h"

#define LARGEST_PENALTY 100000

static int parse_penalties(void *field, const char *list)
{
	double *penalties = field;

	for (const char *item = list;; item++) {
		unsigned int cache = tolower((unsigned char)*item) == 'l' ? item[1] - '1' : -1;
		char *end = NULL;

		if (cache < NR_PENALTIES && item[2] == '=' && isdigit((unsigned char)item[3]))
			penalties[cache] = strtod(item + 3, &end);
		if (!end || (*end && *end != ',') || penalties[cache] <= 0 ||
		    penalties[cache] > LARGEST_PENALTY)
			return cli_usage_error(
				"--penalty takes latencies of up to %d cycles, as in l1=8,l2=60,l3=200, not '%s'",
				LARGEST_PENALTY, list);
		if (!*end)
			return 0;
		item = end;
	}
}

static int parse_smt(void *field, const char *name)
{
	enum smt_mode *smt = field;

	for (*smt = SMT_OFF; *smt <= SMT_CORE; ++*smt)
		if (!strcmp(name, smt_mode_name(*smt)))
			return 0;
	return cli_usage_error("--smt takes off, thread or core, not '%s'", name);
}

static int parse_level(void *field, const char *text)
{
	uint64_t level;
	int status = cli_parse_number(text, 1, DEEPEST_LEVEL, &level);

	*(int *)field = (int)level;
	return status;
}

#define PARSE(member, function) CLI_PARSE(struct stalls_options, member, function)

const struct cli_option stalls_options[] = {
	{ "level", 'l', "N", "how deep, 1 to 6 (default: 2 where the CPU or the file has it)",
	  PARSE(request.level, parse_level) },
	{ "smt", 0, "MODE",
	  "off, thread or core; for Sandy Bridge to Skylake, and below level 2 for later cores (default: as the machine or the file's events say)",
	  PARSE(request.options.smt, parse_smt) },
	{ "penalty", 0, "LIST",
	  "also estimate what misses cost, given their latencies in cycles: l1=8,l2=60,l3=200",
	  PARSE(request.options.penalties, parse_penalties) },
	{ "print-events", 0, NULL, "print the perf command that counts what --from needs",
	  CLI_SET(struct stalls_options, print_events) },
	{ CLI_GROUP(struct stalls_options, counting, counting_options) },
	{},
};

int stalls_parse_options(struct stalls_options *options, char **argv)
{
	char **words = cli_parse(argv, options);
	struct counting *counting = &options->counting;

	options->request.options.events_dir = counting->target.events_dir;
	if (options->print_events && (counting->from || counting->format != FORMAT_TEXT))
		return cli_usage_error(
			"--print-events prints a command, so it takes no --from, --json or --csv");
	if (options->print_events)
		return *words ? cli_target_finish(&counting->target, words) : 0;
	if (options->request.options.smt == SMT_CORE && !counting->from &&
	    !target_is_cpus(&counting->target))
		return cli_usage_error(
			"--smt core needs both threads of each core: add -a, or use --smt thread for a task");
	return counting_finish(counting, words);
}
