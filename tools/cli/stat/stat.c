// SPDX-License-Identifier: GPL-2.0
/* pmustall-read stat: counts events, or shows counts that were saved. */
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/stat/print.h"
#include "cli/target.h"
#include "counts/live.h"
#include "counts/repeat.h"
#include "import/import.h"
#include "util/alloc.h"

#define USUAL_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

#define MOST_RUNS 100000
#define LONGEST_INTERVAL_MS (24 * 3600 * 1000)

static const char help[] =
	"Usage: pmustall-read stat [OPTION...] TARGET\n"
	"       pmustall-read stat [OPTION...] --from FILE\n\n"
	"Counts events. If there are more than counters, they take turns, and each count\n"
	"gets a 95% interval.\n\n"
	"  -e, --event LIST      such as cycles:u,r00c4,{branches,branch-misses}\n"
	"                        (default: perf's usual set)\n"
	"  -I, --interval MS     print the counts of every MS milliseconds\n"
	"  -r, --repeat N        run COMMAND N times, and give the mean\n"
	"  -A, --no-aggr         show each CPU too\n"
	"      --json, --csv     output for programs\n"
	"  -o, --output FILE     write there (default: standard error while a COMMAND\n"
	"                        runs, else standard output)\n"
	"  -i, --from FILE       read our JSON or CSV, or the output of perf stat\n\n" TARGET_HELP
	"\nExample:\n"
	"  sudo pmustall-read stat -e cycles,instructions,cache-misses -- gzip -k big.log\n";

struct stat_command {
	struct target_options target;
	const char **event_lists;
	unsigned int nr_event_lists;
	uint64_t interval_ms;
	uint64_t runs;
	const char *from;
	const char *output_path;
	void (*print)(const struct stat_output *output, const struct count_table *table);
	struct stat_output output;

	struct cpu_model *model;
	struct event_list events;
	struct live_event *live;
	struct operand *operands;
	struct repeats repeats;
	bool *obtained; /* for each event: it has had a value */
	bool spoiled; /* a count was invalid, or there is nowhere to print */
};

void stat_for_each_row(const struct stat_output *output, const struct count_table *table,
		       unsigned int event, stat_row_fn print)
{
	print(output, table, &table->total, event);
	for (unsigned int i = 0; i < table->nr_core_types; i++)
		if (!count_is_absent(&table->by_core_type[i].counts[event]))
			print(output, table, &table->by_core_type[i], event);
	for (unsigned int i = 0; output->by_cpu && i < table->nr_cpus; i++)
		if (!count_is_absent(&table->by_cpu[i].counts[event]))
			print(output, table, &table->by_cpu[i], event);
}

/* The file is opened late, so that a refused run leaves earlier results in it. */
static int open_output(void *data, struct error *error)
{
	struct stat_command *stat = data;

	if (!stat->output.out)
		stat->output.out = cli_open_output(stat->output_path,
						   stat->target.command ? stderr : stdout, error);
	return stat->output.out ? 0 : -1;
}

/* A failed write is reported when the output is closed. */
static int print_table(struct stat_command *stat, const struct count_table *table)
{
	stat->output.operands = stat->operands;
	stat->print(&stat->output, table);
	stat->output.continued = true;
	return fflush(stat->output.out);
}

static int take_saved(const struct count_table *table, void *data)
{
	struct stat_command *stat = data;
	struct error error;

	if (open_output(stat, &error)) {
		stat->spoiled = true;
		return cli_fail(&error);
	}
	stat->operands =
		xreallocarray(stat->operands, table->nr_events + 1, sizeof(*stat->operands));
	for (unsigned int i = 0; i < table->nr_events; i++)
		stat->operands[i] = operand_of_name(table->events[i].name);
	return print_table(stat, table);
}

static int take_live(const struct count_table *table, void *data)
{
	struct stat_command *stat = data;

	for (unsigned int i = 0; i < table->nr_events; i++) {
		stat->obtained[i] |= count_has_value(&table->total.counts[i]);
		stat->spoiled |= table->total.counts[i].status == COUNT_INVALID;
	}
	if (!stat->runs)
		return print_table(stat, table);
	repeats_add(&stat->repeats, table);
	return 0;
}

/* A ratio's two events take their turns together, unless the user has grouped either. */
static void group_ratios(struct stat_command *stat)
{
	unsigned int nr = stat->events.nr, group = stat->events.nr_groups;

	for (unsigned int a = 0; a < nr; a++) {
		for (unsigned int b = 0; b < nr; b++) {
			struct live_event *one = &stat->live[a], *other = &stat->live[b];

			if (one->event.group || other->event.group || other->software ||
			    !operands_make_ratio(&stat->operands[a], &stat->operands[b]))
				continue;
			one->event.group = ++group;
			one->loose = true;
			other->event.group = group;
			other->loose = true;
		}
	}
}

static int parse_events(struct stat_command *stat, struct error *error)
{
	const char *usual = target_is_cpus(&stat->target) ? "cpu-clock," USUAL_EVENTS :
							    "task-clock," USUAL_EVENTS;

	if (!stat->nr_event_lists)
		return event_list_parse(&stat->events, stat->model, usual, error);
	for (unsigned int i = 0; i < stat->nr_event_lists; i++)
		if (event_list_parse(&stat->events, stat->model, stat->event_lists[i], error))
			return -1;
	return 0;
}

static void prepare_events(struct stat_command *stat, bool has_counters)
{
	unsigned int nr = stat->events.nr;

	stat->live = xcalloc(nr, sizeof(*stat->live));
	stat->operands = xcalloc(nr, sizeof(*stat->operands));
	stat->obtained = xcalloc(nr, sizeof(*stat->obtained));
	for (unsigned int i = 0; i < nr; i++) {
		const struct event *event = &stat->events.events[i];

		stat->live[i] = live_event_from(event);
		stat->live[i].optional = !stat->nr_event_lists;
		stat->operands[i] = operand_of_event(event);
		if (event->note && has_counters)
			cli_note("%s", event->note);
		if (event->warning && has_counters)
			cli_warn("%s", event->warning);
	}
	group_ratios(stat);
}

static int run_once(struct stat_command *stat, struct session *session)
{
	struct live_request request = {
		.model = stat->model,
		.by_cpu = stat->output.by_cpu,
		.interval_ms = stat->interval_ms,
		.consume = take_live,
		.ready = open_output,
		.data = stat,
	};
	struct error error;

	if (!stat->live) {
		cpu_model_match_device(stat->model, session->handle);
		if (parse_events(stat, &error))
			return cli_usage_error("%s", error.text);
		prepare_events(stat, session->info.features & PMUSTALL_FEATURE_COUNTERS);
	}
	request.events = stat->live;
	request.nr_events = stat->events.nr;
	return counts_measure(session, &request, &error) ? cli_fail(&error) : 0;
}

/* Of the usual set, a machine may lack some; it may not lack them all. */
static bool fell_short(const struct stat_command *stat)
{
	bool any_hardware = false, all = true;

	for (unsigned int i = 0; i < stat->events.nr; i++) {
		any_hardware |= stat->obtained[i] && !stat->live[i].software;
		all &= stat->obtained[i];
	}
	return stat->spoiled || !(stat->nr_event_lists ? all : any_hardware);
}

static int measure(struct stat_command *stat)
{
	bool ended = false;
	struct error error;
	int status = 0;

	stat->model = cpu_model_open(stat->target.cpu_model, stat->target.events_dir, &error);
	if (!stat->model)
		return cli_usage_error("%s", error.text);
	for (uint64_t run = 0; run < (stat->runs ?: 1) && !ended; run++) {
		struct session *session = session_open(&stat->target, &error);
		int failure = session ? run_once(stat, session) : cli_fail(&error);

		ended = failure || !session || session->interrupted;
		status = session_close(session, failure) ?: status;
		/* Once is enough for what the session has to say. */
		stat->target.note = session_say_nothing;
	}
	if (stat->repeats.mean)
		print_table(stat, stat->repeats.mean);
	return status ?: fell_short(stat);
}

static char *describe_subject(const struct stat_command *stat)
{
	const struct target_options *target = &stat->target;
	size_t length;
	char *text;
	FILE *out = allocated(open_memstream(&text, &length));

	if (stat->from)
		fputs(strcmp(stat->from, "-") ? stat->from : "standard input", out);
	else if (target->pid)
		fprintf(out, "%s %d", target->thread ? "thread" : "process", target->pid);
	else if (target->cpu_list)
		fprintf(out, "CPU %s", target->cpu_list);
	else if (target->all_cpus)
		fputs("all CPUs", out);
	if (target->command && ftell(out))
		fputs(" during ", out);
	for (char **word = target->command; word && *word; word++)
		fprintf(out, "%c%s%s", word == target->command ? '\'' : ' ', *word,
			word[1] ? "" : "'");
	fclose(out);
	return text;
}

static int produce(struct stat_command *stat)
{
	char *subject = describe_subject(stat);
	struct error error;
	int status;

	stat->output.subject = subject;
	if (!stat->from)
		status = measure(stat);
	else
		status = import_counts(stat->from, take_saved, stat, &error) ? cli_fail(&error) :
									       stat->spoiled;
	if (stat->output.out && cli_close_output(stat->output.out, stat->output_path, &error))
		status = cli_fail(&error);
	free(subject);
	return status;
}

enum {
	OPTION_JSON = 256,
	OPTION_CSV,
};

static int take_option(struct stat_command *stat, int option, char **argv)
{
	switch (option) {
	case 'e':
		stat->event_lists = array_grow(stat->event_lists, stat->nr_event_lists,
					       sizeof(*stat->event_lists));
		stat->event_lists[stat->nr_event_lists++] = optarg;
		return 0;
	case 'I':
		return cli_parse_number("-I", optarg, 1, LONGEST_INTERVAL_MS, &stat->interval_ms);
	case 'r':
		return cli_parse_number("-r", optarg, 1, MOST_RUNS, &stat->runs);
	case 'A':
		stat->output.by_cpu = true;
		return 0;
	case 'o':
		stat->output_path = optarg;
		return 0;
	case 'i':
		stat->from = optarg;
		return 0;
	case OPTION_JSON:
	case OPTION_CSV:
		if (stat->print == (option == OPTION_JSON ? stat_print_csv : stat_print_json))
			return cli_usage_error("choose one of --json and --csv");
		stat->print = option == OPTION_JSON ? stat_print_json : stat_print_csv;
		return 0;
	default:
		return cli_target_option(&stat->target, option, argv);
	}
}

static int parse_options(struct stat_command *stat, int argc, char **argv)
{
	static const struct option options[] = {
		{ "event", required_argument, NULL, 'e' },
		{ "interval", required_argument, NULL, 'I' },
		{ "interval-print", required_argument, NULL, 'I' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "no-aggr", no_argument, NULL, 'A' },
		{ "output", required_argument, NULL, 'o' },
		{ "from", required_argument, NULL, 'i' },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "csv", no_argument, NULL, OPTION_CSV },
		TARGET_LONG_OPTIONS,
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, "+:e:I:r:Ao:i:" TARGET_SHORT_OPTIONS, options,
				     NULL)) != -1)
		if (take_option(stat, option, argv))
			return EXIT_USAGE;
	if (stat->from && (argv[optind] || cli_target_given(&stat->target) ||
			   stat->nr_event_lists || stat->interval_ms || stat->runs))
		return cli_usage_error(
			"--from shows saved counts as they are, so it takes no target, -e, -I or -r");
	if (stat->from)
		return 0;
	if (stat->runs && stat->interval_ms)
		return cli_usage_error(
			"-r gives the mean of whole runs, so it does not go with -I");
	if (stat->runs && !argv[optind])
		return cli_usage_error("-r needs a command to repeat");
	return cli_target_finish(&stat->target, argv + optind);
}

static int run_stat(int argc, char **argv)
{
	struct stat_command stat = { .print = stat_print_text };
	int status = parse_options(&stat, argc, argv) ?: produce(&stat);

	repeats_free(&stat.repeats);
	event_list_free(&stat.events);
	if (stat.model)
		cpu_model_close(stat.model);
	free(stat.obtained);
	free(stat.operands);
	free(stat.live);
	free(stat.event_lists);
	return status;
}

static const struct command stat_command = {
	.name = "stat",
	.summary = "count events, with an interval where they share counters",
	.help = help,
	.run = run_stat,
};
REGISTER_COMMAND(stat_command);
