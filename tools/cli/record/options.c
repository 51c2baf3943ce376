// SPDX-License-Identifier: GPL-2.0
/* The sampling options. */
#include <string.h>

#include "cli/record/record.h"

static int parse_event(void *field, const char *text)
{
	struct record_options *options = field;

	if (options->nr_events == PMUSTALL_EVENT_LIMIT)
		return cli_usage_error("at most %d events can be given", PMUSTALL_EVENT_LIMIT);
	options->events[options->nr_events++] = text;
	return 0;
}

static int parse_frequency(void *frequency, const char *text)
{
	*(uint64_t *)frequency = FREQUENCY_MAX;
	return strcmp(text, "max") ? cli_parse_number(text, 1, INT32_MAX, frequency) : 0;
}

/* perf's "dwarf,SIZE" is taken too. Here a stack costs only what is in use, so the size is moot. */
static int parse_call_graph(void *field, const char *text)
{
	enum call_graph *call_graph = field;

	if (!text)
		*call_graph = *call_graph ?: CALL_GRAPH_BEST;
	else if (!strcmp(text, "fp"))
		*call_graph = CALL_GRAPH_FP;
	else if (!strcmp(text, "dwarf") || !strncmp(text, "dwarf,", strlen("dwarf,")))
		*call_graph = CALL_GRAPH_DWARF;
	else
		return cli_usage_error("--call-graph takes dwarf or fp, not '%s'; or use -g", text);
	return 0;
}

static int parse_branches(void *flags, const char *text)
{
	*(uint32_t *)flags |= PMUSTALL_CONFIG_BRANCHES;
	return 0;
}

#define SET(member) CLI_SET(struct record_options, member)
#define PARSE(member, function) CLI_PARSE(struct record_options, member, function)

const struct cli_option sampling_options[] = {
	{ "event", 'e', "EV,...", "what to sample; cycles, or without a PMU cpu-clock",
	  .parse = parse_event },
	{ "all-user", 0, NULL, "user mode only, for events without :u or :k", SET(all_user) },
	{ "count", 'c', "PERIOD", "a sample every PERIOD events", SET(period), .min = 1,
	  .max = INT64_MAX },
	{ "freq", 'F', "HZ", "adapt the period to HZ samples a second; 4000, or 'max'",
	  PARSE(frequency, parse_frequency) },
	{},
};

const struct cli_option record_options[] = {
	{ .help = "Sampling:", .group = sampling_options },
	{ "topdown", 0, NULL, "sample what report needs to give each function's top-down level 1",
	  SET(topdown) },
	{ "mem", 0, NULL, "sample loads and stores, with their data, cache level and latency",
	  SET(memory) },
	{ NULL, 'g', NULL, "call chains, unwound while recording; on ARMv7 by frame pointers",
	  PARSE(call_graph, parse_call_graph) },
	{ "call-graph", 0, "dwarf|fp",
	  "the same; fp is cheaper, and needs frame pointers in all code",
	  PARSE(call_graph, parse_call_graph) },
	{ "max-stack", 0, "N", "the most frames in a call chain", SET(max_stack), .min = 1,
	  .max = UINT16_MAX },
	{ "branch-any", 'b', NULL, "the last taken branches, where the CPU records them",
	  PARSE(flags, parse_branches) },
	{ CLI_GROUP(struct record_options, target, target_options) },
	{},
};

int record_options_finish(struct record_options *options, char **words)
{
	if (options->period && options->frequency)
		return cli_usage_error("-c fixes the period and -F adapts it: choose one");
	if (options->topdown && options->memory)
		return cli_usage_error("--topdown and --mem each choose the events: record twice");
	if (options->topdown && options->nr_events)
		return cli_usage_error("--topdown chooses its own events: leave out -e");
	if (options->topdown && options->period > UINT32_MAX)
		return cli_usage_error("with --topdown, -c takes up to %u cycles", UINT32_MAX);
	if (options->max_stack)
		parse_call_graph(&options->call_graph, NULL);
	return cli_target_finish(&options->target, words);
}

bool record_options_given(const struct record_options *options)
{
	return options->nr_events || options->topdown || options->memory || options->all_user ||
	       options->period || options->frequency || options->flags || options->call_graph ||
	       options->max_stack || cli_target_given(&options->target);
}
