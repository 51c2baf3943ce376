// SPDX-License-Identifier: GPL-2.0
/* stat on a target: the events to count, one run or several, and whether they gave counts. */
#include <stdlib.h>

#include "cli/stat/stat.h"
#include "counts/live.h"
#include "counts/repeat.h"
#include "util/alloc.h"

#define USUAL_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

struct live_stat {
	struct stat_command *command;
	struct cpu_model *model;
	struct event_list events;
	/* For each event: */
	struct live_event *live;
	struct operand *operands;
	bool *obtained; /* it has had a value */

	struct repeats repeats;
	bool spoiled; /* a count was invalid */
};

static int open_output(void *data, struct error *error)
{
	struct live_stat *stat = data;

	return counting_open_output(&stat->command->counting, error);
}

static int take_live(const struct count_table *table, void *data)
{
	struct live_stat *stat = data;

	for (unsigned int i = 0; i < table->nr_events; i++) {
		stat->obtained[i] |= count_has_value(&table->total.counts[i]);
		stat->spoiled |= table->total.counts[i].status == COUNT_INVALID;
	}
	if (!stat->command->runs)
		return stat_print(stat->command, table, stat->operands);
	repeats_add(&stat->repeats, table);
	return 0;
}

/* A ratio's two events take their turns together, unless the user has grouped either. */
static void group_ratios(struct live_stat *stat)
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

static int parse_events(struct live_stat *stat, struct error *error)
{
	const char *usual = target_is_cpus(&stat->command->counting.target) ?
				    "cpu-clock," USUAL_EVENTS :
				    "task-clock," USUAL_EVENTS;

	if (!stat->command->nr_event_lists)
		return event_list_parse(&stat->events, stat->model, usual, error);
	for (unsigned int i = 0; i < stat->command->nr_event_lists; i++)
		if (event_list_parse(&stat->events, stat->model, stat->command->event_lists[i],
				     error))
			return -1;
	return 0;
}

static void prepare_events(struct live_stat *stat, bool has_counters)
{
	unsigned int nr = stat->events.nr;

	stat->live = xcalloc(nr, sizeof(*stat->live));
	stat->operands = xcalloc(nr, sizeof(*stat->operands));
	stat->obtained = xcalloc(nr, sizeof(*stat->obtained));
	for (unsigned int i = 0; i < nr; i++) {
		const struct event *event = &stat->events.events[i];

		stat->live[i] = live_event_from(event);
		stat->live[i].optional = !stat->command->nr_event_lists;
		stat->operands[i] = operand_of_event(event);
		if (event->note && has_counters)
			cli_note("%s", event->note);
		if (event->warning && has_counters)
			cli_warn("%s", event->warning);
	}
	group_ratios(stat);
}

static int run_once(struct live_stat *stat, struct session *session)
{
	struct live_request request = {
		.model = stat->model,
		.by_cpu = stat->command->output.by_cpu,
		.interval_ms = stat->command->counting.interval_ms,
		.consume = take_live,
		.ready = open_output,
		.data = stat,
	};
	struct error error;

	if (!stat->live) {
		cpu_model_match_device(stat->model, session->handle);
		if (parse_events(stat, &error))
			return cli_usage_error("%s", error.text);
		cli_check_events_dir(stat->model);
		prepare_events(stat, session->info.features & PMUSTALL_FEATURE_COUNTERS);
	}
	request.events = stat->live;
	request.nr_events = stat->events.nr;
	return counts_measure(session, &request, &error) ? cli_fail(&error) : 0;
}

/* Of the usual set, a machine may lack some; it may not lack them all. */
static bool fell_short(const struct live_stat *stat)
{
	bool any_hardware = false, all = true;

	for (unsigned int i = 0; i < stat->events.nr; i++) {
		any_hardware |= stat->obtained[i] && !stat->live[i].software;
		all &= stat->obtained[i];
	}
	return stat->spoiled || !(stat->command->nr_event_lists ? all : any_hardware);
}

static int run_all(struct live_stat *stat)
{
	struct target_options *target = &stat->command->counting.target;
	bool ended = false;
	int status = 0;

	for (uint64_t run = 0; run < (stat->command->runs ?: 1) && !ended; run++) {
		struct error error;
		struct session *session = session_open(target, &error);
		int failure = session ? run_once(stat, session) : cli_fail(&error);

		ended = failure || !session || session->interrupted;
		status = session_close(session, failure) ?: status;
		/* Once is enough for what the session has to say. */
		target->note = session_say_nothing;
	}
	if (stat->repeats.mean)
		stat_print(stat->command, stat->repeats.mean, stat->operands);
	return status ?: fell_short(stat);
}

int stat_measure(struct stat_command *command)
{
	const struct target_options *target = &command->counting.target;
	struct live_stat stat = { .command = command };
	struct error error;
	int status;

	stat.model = cpu_model_open(target->cpu_model, target->events_dir, &error);
	if (!stat.model)
		return cli_usage_error("%s", error.text);
	status = run_all(&stat);
	repeats_free(&stat.repeats);
	event_list_free(&stat.events);
	cpu_model_close(stat.model);
	free(stat.obtained);
	free(stat.operands);
	free(stat.live);
	return status;
}
