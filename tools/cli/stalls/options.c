// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/stalls/options.h"

#define LARGEST_PENALTY 100000

const char stalls_help[] =
	"Usage: pmustall-read stalls [OPTION...] TARGET\n"
	"       pmustall-read stalls [OPTION...] --from FILE\n"
	"       pmustall-read stalls [OPTION...] --print-events [TARGET]\n\n"
	"Divides the cycles among their causes (top-down analysis), names the bottleneck,\n"
	"and gives the record command that finds its code.\n\n"
	"  -l, --level 1|2       how deep (default: 2 where the CPU or the file has it)\n"
	"      --smt MODE        off, thread or core; for Sandy Bridge to Skylake\n"
	"                        (default: as the machine or the file's events say)\n"
	"      --penalty LIST    also estimate what misses cost, given their latencies in\n"
	"                        cycles: l1=8,l2=60,l3=200\n"
	"      --print-events    print the perf command that counts what --from needs\n" COUNTING_HELP
	"\nExamples:\n"
	"  sudo pmustall-read stalls -- gzip -k big.log\n"
	"  pmustall-read stalls --cpu-model skylake --from perf-stat.txt\n";

static int parse_penalties(double *penalties, const char *list)
{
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

static int parse_smt(enum smt_mode *smt, const char *name)
{
	for (*smt = SMT_OFF; *smt <= SMT_CORE; ++*smt)
		if (!strcmp(name, smt_mode_name(*smt)))
			return 0;
	return cli_usage_error("--smt takes off, thread or core, not '%s'", name);
}

enum {
	OPTION_SMT = 256,
	OPTION_PENALTY,
	OPTION_PRINT_EVENTS,
};

static int take_option(struct stalls_options *options, int option, char **argv)
{
	uint64_t level;

	switch (option) {
	case 'l':
		if (cli_parse_number("-l", optarg, 1, 2, &level))
			return EXIT_USAGE;
		options->request.level = (int)level;
		return 0;
	case OPTION_SMT:
		return parse_smt(&options->request.smt, optarg);
	case OPTION_PENALTY:
		return parse_penalties(options->request.penalties, optarg);
	case OPTION_PRINT_EVENTS:
		options->print_events = true;
		return 0;
	default:
		return counting_option(&options->counting, option, argv);
	}
}

static int check_options(struct stalls_options *options, char **words)
{
	struct counting *counting = &options->counting;

	if (options->print_events && (counting->from || counting->format != CLI_TEXT))
		return cli_usage_error(
			"--print-events prints a command, so it takes no --from, --json or --csv");
	if (options->print_events)
		return *words ? cli_target_finish(&counting->target, words) : 0;
	if (options->request.smt == SMT_CORE && !counting->from &&
	    !target_is_cpus(&counting->target))
		return cli_usage_error(
			"--smt core needs both threads of each core: add -a, or use --smt thread for a task");
	return counting_finish(counting, words);
}

int stalls_parse_options(struct stalls_options *options, int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "level", required_argument, NULL, 'l' },
		{ "smt", required_argument, NULL, OPTION_SMT },
		{ "penalty", required_argument, NULL, OPTION_PENALTY },
		{ "print-events", no_argument, NULL, OPTION_PRINT_EVENTS },
		COUNTING_LONG_OPTIONS,
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "+:l:" COUNTING_SHORT_OPTIONS, long_options,
				     NULL)) != -1)
		if (take_option(options, option, argv))
			return EXIT_USAGE;
	return check_options(options, argv + optind);
}
