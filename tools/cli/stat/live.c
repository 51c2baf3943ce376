// SPDX-License-Identifier: GPL-2.0
/* stat on a target: the events to count, one run or several, and whether they gave counts. */
#include <signal.h>
#include <stdlib.h>

#include "cli/stat/stat.h"
#include "counts/repeat.h"
#include "measure/child.h"
#include "measure/live.h"
#include "util/alloc.h"
#include "util/signals.h"

#define USUAL_EVENTS \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

/* For -d and -dd: those of perf's that some CPU has. */
static const char *const detailed_events[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	"L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
};

struct live_stat {
	struct stat_command *command;
	struct event_set set;
	/* For each event: */
	struct operand *operands;
	bool *obtained; /* it has had a value */

	const struct session *session; /* of this run */
	struct repeats repeats;
	bool spoiled; /* a count was invalid */
};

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

static int add_optional(struct event_set *set, const char *list, struct error *error)
{
	unsigned int first = set->nr;
	int status = event_set_parse(set, list, error);

	for (unsigned int i = first; i < set->nr; i++)
		set->events[i].optional = true;
	return status;
}

/* They come first, as their plan takes the whole set to be its own. */
static int add_metrics(struct stat_command *command, struct event_set *set, struct error *error)
{
	command->metrics.options.smt = counting_machine_smt(&command->counting);
	if (selection_add(&command->metrics, set->model, command->metric_list, error) ||
	    selection_plan(&command->metrics, set, error))
		return -1;
	for (unsigned int i = 0; i < set->nr; i++)
		set->events[i].optional = true;
	/* A metric may need no more than the elapsed time, or a group have none that can be counted. */
	return set->nr ? 0 : add_optional(set, "task-clock", error);
}

static int add_events(struct stat_command *command, struct event_set *set, struct error *error)
{
	const char *usual = target_is_cpus(&command->counting.target) ? "cpu-clock," USUAL_EVENTS :
									"task-clock," USUAL_EVENTS;

	if (command->metric_list && add_metrics(command, set, error))
		return -1;
	if (!command->metric_list && !command->nr_event_lists && add_optional(set, usual, error))
		return -1;
	for (unsigned int i = 0; i < command->nr_event_lists; i++)
		if (event_set_parse(set, command->event_lists[i], error))
			return -1;
	for (unsigned int i = 0; i < command->detail && i < ARRAY_SIZE(detailed_events); i++)
		if (add_optional(set, detailed_events[i], error))
			return -1;
	return 0;
}

static int choose_events(struct live_stat *stat, const struct machine *machine, struct error *error)
{
	struct event_set *set = &stat->set;

	event_set_init(set, stat->command->model, machine);
	if (add_events(stat->command, set, error))
		return -1;
	event_set_add_notes(set, machine, &command_notes);

	stat->operands = xcalloc(set->nr, sizeof(*stat->operands));
	stat->obtained = xcalloc(set->nr, sizeof(*stat->obtained));
	for (unsigned int i = 0; i < set->nr; i++)
		stat->operands[i] = operand_of_event(&set->events[i]);
	operands_group_ratios(stat->operands, set);
	return 0;
}

static int run_once(struct live_stat *stat, struct session *session)
{
	struct live_request request = {
		.set = &stat->set,
		.by_cpu = stat->command->output.by_cpu,
		.interval_ms = stat->command->counting.interval_ms,
		.consume = take_live,
		.data = stat,
	};
	struct error error;

	if (!stat->operands && choose_events(stat, &session->machine, &error))
		return cli_usage_error("%s", error.text);
	stat->session = session;
	/* Opening the output may block, so it comes before the counters are claimed. */
	if (counting_open_output(&stat->command->counting, &error) ||
	    counts_measure(session, &request, &error))
		return cli_fail(&error);
	return 0;
}

/* Of the usual set, a machine may lack some; it may not lack them all. */
static bool fell_short(const struct live_stat *stat)
{
	bool any_hardware = false, all = true;

	for (unsigned int i = 0; i < stat->set.nr; i++) {
		any_hardware |= stat->obtained[i] && !stat->set.events[i].software;
		all &= stat->obtained[i] || stat->set.events[i].optional;
	}
	return stat->spoiled ||
	       !(stat->command->nr_event_lists || stat->command->metric_list ? all : any_hardware);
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

static int run_repeatedly(struct live_stat *stat)
{
	struct target_options *target = &stat->command->counting.target;
	int status = 0, failure = 0;
	struct error error;

	/* Opening a FIFO waits for its reader, and Ctrl-C must end that wait. */
	if (counting_open_output(&stat->command->counting, &error))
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
	if (stat->repeats.mean) {
		repeats_warn(&stat->repeats);
		stat_print(stat->command, stat->repeats.mean, stat->operands);
	} else if (stat->repeats.runs[RUN_CUT_SHORT]) {
		cli_note("there is no mean, as a signal cut every run short");
	}
	return status;
}

int stat_measure(struct stat_command *command)
{
	const struct target_options *target = &command->counting.target;
	struct live_stat stat = { .command = command };
	struct error error;
	int status;

	command->model = cpu_model_open(target->cpu_model, target->events_dir, &error);
	if (!command->model)
		return cli_usage_error("%s", error.text);
	status = (command->runs ? run_repeatedly(&stat) : run_single(&stat)) ?: fell_short(&stat);
	repeats_free(&stat.repeats);
	event_set_clear(&stat.set);
	free(stat.obtained);
	free(stat.operands);
	return status;
}
