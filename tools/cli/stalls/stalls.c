// SPDX-License-Identifier: GPL-2.0
/* pmustall-read stalls: where the cycles went, measured now or from saved counts. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/stalls/stalls.h"
#include "cli/target.h"
#include "import/import.h"
#include "stalls/plan.h"
#include "util/file.h"

#define LONGEST_INTERVAL_MS 86400000
#define LARGEST_PENALTY 100000

static const char help[] =
	"Usage: pmustall-read stalls [OPTION...] TARGET\n"
	"       pmustall-read stalls [OPTION...] --from FILE\n"
	"       pmustall-read stalls [OPTION...] --print-events [TARGET]\n\n"
	"Divides the cycles among their causes (top-down analysis), names the bottleneck,\n"
	"and gives the record command that finds its code.\n\n"
	"  -l, --level 1|2       how deep (default: 2 where the CPU or the file has it)\n"
	"  -I, --interval MS     a breakdown of every MS milliseconds\n"
	"      --smt MODE        off, thread or core; for Sandy Bridge to Skylake\n"
	"                        (default: as the machine or the file's events say)\n"
	"      --penalty LIST    also estimate what misses cost, given their latencies in\n"
	"                        cycles: l1=8,l2=60,l3=200\n"
	"      --json, --csv     output for programs\n"
	"  -o, --output FILE     write there (default: standard error while a COMMAND\n"
	"                        runs, else standard output)\n"
	"  -i, --from FILE       read the output of perf stat, or our JSON or CSV counts\n"
	"      --print-events    print the perf command that counts what --from needs\n\n" TARGET_HELP
	"\nExamples:\n"
	"  sudo pmustall-read stalls -- gzip -k big.log\n"
	"  pmustall-read stalls --cpu-model skylake --from perf-stat.txt\n";

struct stalls_command {
	struct target_options target;
	struct stalls_request request;
	uint64_t interval_ms;
	const char *from;
	bool print_events;
	const char *output_path;
	stalls_print_fn *print;
	struct stalls_output output;

	struct cpu_model *model;
	bool obtained; /* some table gave a breakdown */
	bool failed;
	struct error why_not; /* the first refusal; one of impossible counts if there is one */
};

/* The file is opened late, so that a refused run leaves earlier results in it. */
static int open_output(void *data, struct error *error)
{
	struct stalls_command *stalls = data;
	FILE *fallback = stalls->target.command && !stalls->print_events ? stderr : stdout;

	if (!stalls->output.out)
		stalls->output.out = cli_open_output(stalls->output_path, fallback, error);
	return stalls->output.out ? 0 : -1;
}

/* An idle interval or core type is no failure, as long as another has counts. */
static void note_outcome(struct stalls_command *stalls, const struct breakdown *breakdown)
{
	stalls->obtained |= !breakdown->refusal;
	if (!breakdown->refusal || stalls->failed)
		return;
	/* Output on standard error has said it already. */
	if (stalls->output.out != stderr)
		error_set(&stalls->why_not, "%s", breakdown->refusal);
	stalls->failed = !breakdown->empty;
}

static int take_table(const struct count_table *table, void *data)
{
	struct stalls_command *stalls = data;
	struct stalls_request request = stalls->request;
	struct stalls_result result;
	struct error error;

	request.cpu_model = request.cpu_model ?: table->cpu_model;
	if (stalls_analyse(table, &request, &result, &error) || open_output(stalls, &error)) {
		stalls_result_free(&result);
		stalls->why_not = error;
		stalls->failed = true;
		return -1;
	}
	stalls->output.request = &request;
	stalls->print(&stalls->output, table, &result);
	stalls->output.request = NULL;
	stalls->output.continued = true;
	for (unsigned int i = 0; i < result.nr; i++)
		note_outcome(stalls, &result.by_core_type[i]);
	stalls_result_free(&result);
	/* A failed write is reported when the output is closed. */
	return fflush(stalls->output.out);
}

static int outcome(const struct stalls_command *stalls)
{
	if (stalls->obtained && !stalls->failed)
		return 0;
	return *stalls->why_not.text ? cli_fail(&stalls->why_not) : EXIT_FAILURE;
}

static enum smt_mode machine_smt(const struct target_options *target)
{
	if (*file_first_line("/sys/devices/system/cpu/smt/active").text != '1')
		return SMT_OFF;
	/* A list of CPUs may have one thread of a core and not the other. */
	return target_is_cpus(target) && !target->cpu_list ? SMT_CORE : SMT_THREAD;
}

static int run_session(struct stalls_command *stalls, struct session *session)
{
	struct stalls_events events = { 0 };
	struct live_request request = {
		.model = stalls->model,
		.interval_ms = stalls->interval_ms,
		.consume = take_table,
		.ready = open_output,
		.data = stalls,
	};
	struct error error;
	int status;

	cpu_model_match_device(stalls->model, session->handle);
	stalls->request.cpu_model = plan_cpu_name(stalls->model);
	status = stalls_choose_events(&events, stalls->model, session, &stalls->request, &error);
	request.events = events.live;
	request.nr_events = events.nr;
	status = status ?: counts_measure(session, &request, &error);
	stalls_free_events(&events);
	return status ? cli_fail(&error) : outcome(stalls);
}

static int measure(struct stalls_command *stalls)
{
	struct error error;
	struct session *session = session_open(&stalls->target, &error);

	if (!session)
		return cli_fail(&error);
	if (stalls->request.smt == SMT_CORE && machine_smt(&stalls->target) == SMT_OFF) {
		cli_note("SMT is off, so each core is one thread: using --smt off");
		stalls->request.smt = SMT_OFF;
	}
	stalls->request.smt = stalls->request.smt ?: machine_smt(&stalls->target);
	return session_close(session, run_session(stalls, session));
}

static int print_events(struct stalls_command *stalls)
{
	const struct cpu_model *model = stalls->model;
	const struct stalls_model *entry = plan_model(model->name, model->core_types[0].name);
	struct error error;

	if (open_output(stalls, &error))
		return cli_fail(&error);
	if (!stalls->request.smt && *model->cpuid)
		stalls->request.smt = machine_smt(&stalls->target);
	if (!stalls->request.smt && model_event_for(entry, EV_CYCLES_ANY))
		cli_note(
			"this is for SMT off; if that machine has it on, add --smt thread or core");
	if (entry == &generic_model)
		cli_note("there is no top-down model for %s, so these are generic events",
			 model->name);
	stalls_print_perf_command(stalls->output.out, model, &stalls->request, &stalls->target);
	cli_note(
		"run that with a command and -o FILE, then: pmustall-read stalls --cpu-model %s --from FILE",
		stalls->request.cpu_model);
	return 0;
}

/* A file is not of this machine, so there only a model that was named counts. */
static int open_model(struct stalls_command *stalls)
{
	const char *name = stalls->target.cpu_model ?: getenv("PMUSTALL_CPU_MODEL");
	struct error error;

	if (stalls->from && (!name || !*name))
		return 0;
	if (stalls->from && plan_model(name, "cpu") != &generic_model) {
		stalls->request.cpu_model = name;
		return 0;
	}
	stalls->model = cpu_model_open(stalls->target.cpu_model, stalls->target.events_dir, &error);
	if (!stalls->model)
		return cli_usage_error("%s", error.text);
	stalls->request.cpu_model = plan_cpu_name(stalls->model);
	return 0;
}

static int produce(struct stalls_command *stalls)
{
	struct error error;
	int status;

	stalls->output.target = &stalls->target;
	if (stalls->print_events)
		status = print_events(stalls);
	else if (!stalls->from)
		status = measure(stalls);
	else if (import_counts(stalls->from, take_table, stalls, &error))
		status = cli_fail(&error);
	else
		status = outcome(stalls);
	if (stalls->output.out && cli_close_output(stalls->output.out, stalls->output_path, &error))
		status = cli_fail(&error);
	return status;
}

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
	OPTION_JSON = 256,
	OPTION_CSV,
	OPTION_SMT,
	OPTION_PENALTY,
	OPTION_PRINT_EVENTS,
};

static int take_option(struct stalls_command *stalls, int option, char **argv)
{
	uint64_t level;

	switch (option) {
	case 'l':
		if (cli_parse_number("-l", optarg, 1, 2, &level))
			return EXIT_USAGE;
		stalls->request.level = (int)level;
		return 0;
	case 'I':
		return cli_parse_number("-I", optarg, 1, LONGEST_INTERVAL_MS, &stalls->interval_ms);
	case 'o':
		stalls->output_path = optarg;
		return 0;
	case 'i':
		stalls->from = optarg;
		return 0;
	case OPTION_SMT:
		return parse_smt(&stalls->request.smt, optarg);
	case OPTION_PENALTY:
		return parse_penalties(stalls->request.penalties, optarg);
	case OPTION_PRINT_EVENTS:
		stalls->print_events = true;
		return 0;
	case OPTION_JSON:
	case OPTION_CSV:
		if (stalls->print == (option == OPTION_JSON ? stalls_print_csv : stalls_print_json))
			return cli_usage_error("choose one of --json and --csv");
		stalls->print = option == OPTION_JSON ? stalls_print_json : stalls_print_csv;
		return 0;
	default:
		return cli_target_option(&stalls->target, option, argv);
	}
}

static int check_options(struct stalls_command *stalls, char **words)
{
	if (stalls->from && (*words || cli_target_given(&stalls->target) || stalls->interval_ms ||
			     stalls->print_events))
		return cli_usage_error(
			"--from reads saved counts, so it takes no target, -I or --print-events");
	if (stalls->print_events && stalls->print != stalls_print_text)
		return cli_usage_error("--print-events prints a command, not JSON or CSV");
	if (stalls->from || (stalls->print_events && !*words))
		return 0;
	if (stalls->request.smt == SMT_CORE && !stalls->print_events &&
	    !target_is_cpus(&stalls->target))
		return cli_usage_error(
			"--smt core needs both threads of each core: add -a, or use --smt thread for a task");
	return cli_target_finish(&stalls->target, words);
}

static int parse_options(struct stalls_command *stalls, int argc, char **argv)
{
	static const struct option options[] = {
		{ "level", required_argument, NULL, 'l' },
		{ "interval", required_argument, NULL, 'I' },
		{ "output", required_argument, NULL, 'o' },
		{ "from", required_argument, NULL, 'i' },
		{ "smt", required_argument, NULL, OPTION_SMT },
		{ "penalty", required_argument, NULL, OPTION_PENALTY },
		{ "print-events", no_argument, NULL, OPTION_PRINT_EVENTS },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "csv", no_argument, NULL, OPTION_CSV },
		TARGET_LONG_OPTIONS,
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "+:l:I:o:i:" TARGET_SHORT_OPTIONS, options,
				     NULL)) != -1)
		if (take_option(stalls, option, argv))
			return EXIT_USAGE;
	return check_options(stalls, argv + optind);
}

static int run_stalls(int argc, char **argv)
{
	struct stalls_command stalls = { .print = stalls_print_text };
	int status = parse_options(&stalls, argc, argv) ?: open_model(&stalls);

	status = status ?: produce(&stalls);
	if (stalls.model)
		cpu_model_close(stalls.model);
	free(stalls.output.said);
	return status;
}

static const struct command stalls_command = {
	.name = "stalls",
	.summary = "say where the cycles went, and name the bottleneck",
	.help = help,
	.run = run_stalls,
};
REGISTER_COMMAND(stalls_command);
