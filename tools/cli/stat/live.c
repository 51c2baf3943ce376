// SPDX-License-Identifier: GPL-2.0
/* stat on a target: the events to count, one run or several, and whether they gave counts. */
#include <signal.h>
#include <stdlib.h>

#include "cli/stat/stat.h"
#include "counts/repeat.h"
#include "measure/child.h"
#include "measure/live.h"
#include "measure/signals.h"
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

	const struct session *session; /* of this run */
	struct repeats repeats;
	bool spoiled; /* a count was invalid */
};

static int open_output(void *data, struct error *error)
{
	struct live_stat *stat = data;

	return counting_open_output(&stat->command->counting, error);
}

/* A shell passes on the signal that killed its child as a status in the same range. */
static enum run_outcome outcome_of(const struct session *session, bool spoiled)
{
	int status = session->exit_status;

	if (session->interrupted || (status > STATUS_SIGNAL && status < STATUS_SIGNAL + NSIG))
		return RUN_CUT_SHORT;
	if (spoiled)
		return RUN_INVALID;
	return status ? RUN_FAILED : RUN_SUCCEEDED;
}

static int take_live(const struct count_table *table, void *data)
{
	struct live_stat *stat = data;
	bool spoiled = false;

	for (unsigned int i = 0; i < table->nr_events; i++) {
		stat->obtained[i] |= count_has_value(&table->total.counts[i]);
		spoiled |= table->total.counts[i].status == COUNT_INVALID;
	}
	stat->spoiled |= spoiled;
	if (!stat->command->runs)
		return stat_print(stat->command, table, stat->operands);
	repeats_add(&stat->repeats, table, outcome_of(stat->session, spoiled));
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
		if (has_counters)
			notes_add_all(&command_notes, &event->notes);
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
		cpu_model_match_machine(stat->model, &session->machine);
		if (parse_events(stat, &error))
			return cli_usage_error("%s", error.text);
		cli_check_events_dir(stat->model);
		prepare_events(stat, session->machine.info.features & PMUSTALL_FEATURE_COUNTERS);
	}
	stat->session = session;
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

/* The output is closed first: a failed write is told at once, and a late signal loses nothing. */
static int run_single(struct live_stat *stat)
{
	struct counting *counting = &stat->command->counting;
	struct error error;
	struct session *session = session_open(&counting->target, &error);
	int status = session ? run_once(stat, session) : cli_fail(&error);

	status = counting_close_output(counting, status);
	counting->out = NULL;
	return session_close(session, status);
}

static void print_mean(struct live_stat *stat)
{
	struct count_table *mean = stat->repeats.mean;
	char *left_out = repeats_left_out(&stat->repeats);

	if (mean && left_out)
		notes_add(&mean->warnings, NOTE_WARNING, "runs-left-out", "%s", left_out);
	if (mean)
		stat_print(stat->command, mean, stat->operands);
	else if (left_out)
		cli_note("there is no mean, as a signal cut every run short");
	free(left_out);
}

static int run_repeatedly(struct live_stat *stat)
{
	struct target_options *target = &stat->command->counting.target;
	int status = 0, failure = 0;
	struct error error;

	/* Opening a FIFO waits for its reader, and Ctrl-C must end that wait. */
	if (open_output(stat, &error))
		return cli_fail(&error);
	signals_hold(true);
	for (uint64_t run = 0; run < stat->command->runs && !failure; run++) {
		struct session *session;

		if (signals_interruption()) {
			status = status ?: STATUS_SIGNAL + signals_interruption();
			break;
		}
		session = session_open(target, &error);
		failure = session ? run_once(stat, session) : cli_fail(&error);
		status = session_close(session, failure) ?: status;
	}
	signals_release();
	print_mean(stat);
	return status;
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
	status = (command->runs ? run_repeatedly(&stat) : run_single(&stat)) ?: fell_short(&stat);
	repeats_free(&stat.repeats);
	event_list_free(&stat.events);
	cpu_model_close(stat.model);
	free(stat.obtained);
	free(stat.operands);
	free(stat.live);
	return status;
}
