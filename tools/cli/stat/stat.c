// SPDX-License-Identifier: GPL-2.0
/* pmustall-read stat: counts events, or shows counts that were saved. */
#include <stdlib.h>
#include <string.h>

#include "cli/stat/stat.h"
#include "counts/import/import.h"
#include "util/alloc.h"

#define MOST_RUNS 100000

struct saved {
	struct stat_command *stat;
	struct error error;
	bool failed;
};

/* A file is not of this machine, so only a CPU that it or the user names counts. */
static int choose_metrics(struct stat_command *stat, const struct count_table *table,
			  struct error *error)
{
	const struct target_options *target = &stat->counting.target;
	const char *name = cpu_model_named(target->cpu_model) ?: table->cpu_model;

	stat->model = name ? cpu_model_open(name, target->events_dir, error) : NULL;
	if (name && !stat->model)
		return -1;
	return selection_add(&stat->metrics, stat->model, stat->metric_list, error);
}

static int take_saved(const struct count_table *table, void *data)
{
	struct saved *saved = data;
	struct operand *operands;
	int status;

	saved->failed = (saved->stat->metric_list && !saved->stat->metrics.nr &&
			 choose_metrics(saved->stat, table, &saved->error)) ||
			counting_open_output(&saved->stat->counting, &saved->error);
	if (saved->failed)
		return -1;
	operands = xcalloc(table->nr_events, sizeof(*operands));
	for (unsigned int i = 0; i < table->nr_events; i++)
		operands[i] = operand_of_name(table->events[i].name);
	status = stat_print(saved->stat, table, operands);
	free(operands);
	return status;
}

static char *describe_subject(const struct counting *counting)
{
	const struct target_options *target = &counting->target;
	size_t length;
	char *text;
	FILE *out = allocated(open_memstream(&text, &length));

	if (counting->from)
		fputs(strcmp(counting->from, "-") ? counting->from : "standard input", out);
	else if (target->task_list && strchr(target->task_list, ','))
		fprintf(out, "%s %s", target->thread ? "threads" : "processes", target->task_list);
	else if (target->task_list)
		fprintf(out, "%s %s", target->thread ? "thread" : "process", target->task_list);
	else if (target->cgroup)
		fprintf(out, "cgroup %s", target->cgroup);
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

static int add_events(void *field, const char *list)
{
	struct stat_command *stat = field;

	stat->event_lists =
		array_grow(stat->event_lists, stat->nr_event_lists, sizeof(*stat->event_lists));
	stat->event_lists[stat->nr_event_lists++] = list;
	return 0;
}

static int add_metrics(void *list, const char *names)
{
	list_append(list, ",", "%s", names);
	return 0;
}

static int add_detail(void *detail, const char *none)
{
	++*(unsigned int *)detail;
	return 0;
}

static const struct cli_option options[] = {
	{ "event", 'e', "LIST",
	  "such as 'cycles:u,r00c4,{branches,branch-misses}' (default: perf's usual set)",
	  .parse = add_events },
	{ "metrics", 'M', "LIST",
	  "metrics or groups of them, such as 'ipc,TopdownL1'; 'list --metrics' has them",
	  CLI_PARSE(struct stat_command, metric_list, add_metrics) },
	{ "detailed", 'd', NULL, "also the data caches; twice, the instruction cache and the TLBs",
	  CLI_PARSE(struct stat_command, detail, add_detail) },
	{ "repeat", 'r', "N", "run COMMAND N times, and give the mean",
	  CLI_SET(struct stat_command, runs), .min = 1, .max = MOST_RUNS },
	{ "no-aggr", 'A', NULL, "show each CPU too", CLI_SET(struct stat_command, output.by_cpu) },
	{ "per-thread", 0, NULL, "with -p or -t, show each thread too",
	  CLI_SET(struct stat_command, counting.target.per_thread) },
	/* perf's: */
	{ NULL, 'j', CLI_PARSE(struct stat_command, counting.format, cli_parse_format) },
	{ "field-separator", 'x',
	  .instead = "type --csv, whose columns have names and are not perf's" },
	{ "topdown",
	  .instead = "type 'pmustall-read stalls', or -M TopdownL1 for the shares alone" },
	{ "td-level", .instead = "type 'pmustall-read stalls -l N'" },
	{ "delay", 'D',
	  .instead =
		  "-I MS counts the start apart from the rest, and -p PID joins a program that runs" },
	{ "per-core", .instead = "-A shows each CPU" },
	{ "per-socket", .instead = "-A shows each CPU, and -C counts on a socket's" },
	{ "timeout",
	  .instead = "put 'sleep SECONDS' after -a or -p, or 'timeout SECONDS' before COMMAND" },
	{ CLI_GROUP(struct stat_command, counting, counting_options) },
	{},
};

static int check_options(struct stat_command *stat, char **words)
{
	if (stat->counting.from && (stat->nr_event_lists || stat->detail || stat->runs))
		return cli_usage_error(
			"--from shows saved counts as they are, so it takes no -e, -d or -r");
	if (stat->runs && stat->counting.interval_ms)
		return cli_usage_error(
			"-r gives the mean of whole runs, so it does not go with -I");
	if (stat->counting.target.per_thread && !stat->counting.target.task_list)
		return cli_usage_error(
			"--per-thread counts threads that run already, so it needs -p or -t; for any other target, 'record' and 'report --sort tid' give each thread's share");
	if (stat->counting.target.per_thread && stat->runs)
		return cli_usage_error(
			"threads come and go between runs, so --per-thread does not go with -r");
	if (stat->runs && !*words)
		return cli_usage_error("-r needs a command to repeat");
	return counting_finish(&stat->counting, words);
}

static int run_stat(char **argv)
{
	struct stat_command stat = { 0 };
	struct saved saved = { .stat = &stat };
	int status = check_options(&stat, cli_parse(argv, &stat));
	char *subject = describe_subject(&stat.counting);

	stat.output.subject = subject;
	stat.metrics.options.events_dir = stat.counting.target.events_dir;
	if (!status && !stat.counting.from)
		status = stat_measure(&stat);
	else if (!status && (import_counts(stat.counting.from, take_saved, &saved, &saved.error) ||
			     saved.failed))
		status = cli_fail(&saved.error);
	status = counting_close_output(&stat.counting, status);
	if (!status && stat.metric_list && !stat.output.has_metric)
		status = EXIT_FAILURE;
	selection_clear(&stat.metrics);
	cpu_model_close(stat.model);
	free(stat.metric_list);
	free(subject);
	parts_free(stat.output.parts);
	free(stat.event_lists);
	return status;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "count events, with an interval where they share counters",
	.operands = "TARGET\n--from FILE",
	.description =
		"Counts events. If there are more than counters, they take turns, and each count "
		"gets a 95% interval.",
	.example = "sudo pmustall-read stat -e cycles,instructions,cache-misses -- gzip -k big.log",
	.options = options,
	.runs_command = true,
	.run = run_stat,
};
