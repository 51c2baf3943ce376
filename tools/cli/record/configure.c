// SPDX-License-Identifier: GPL-2.0
/* From a recording's options to a configured session. */
#include <stdlib.h>
#include <sys/param.h>

#include "cli/cli.h"
#include "cli/record/record.h"
#include "record/chains.h"
#include "symbols/unwind_rules.h"
#include "util/text.h"

/* Why cycles cannot be the default, or NULL. An Arm kernel may drive only some CPUs' counters. */
static const char *why_no_cycles(const struct session *session)
{
	if (!(session->machine.info.features & PMUSTALL_FEATURE_COUNTERS))
		return "this machine has no PMU: ";
	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++)
		if (session->measured[cpu] && !session->machine.cpus[cpu].counters)
			return "not every CPU has counters (-C chooses CPUs): ";
	return NULL;
}

static void announce_default(const struct event *event, const struct session *session)
{
	const struct pmustall_event *request = &event->request;
	bool has_stores = request->flags & PMUSTALL_EVENT_MEMORY && session->set->nr > 1;

	cli_note("%ssampling %s%s%s %s %s%s%s", why_no_cycles(session) ?: "", event->name,
		 has_stores ? " and " : "", has_stores ? event[1].name : "",
		 request->frequency ? "at" : "with a period of",
		 text_grouped(request->frequency ?: request->period).text,
		 request->frequency ? " Hz" : "",
		 session->set->topdown_model ? ", and the events of top-down level 1" : "");
}

static int choose_call_graph(struct event_set *set, enum call_graph asked,
			     const struct machine *machine)
{
	bool can_unwind = unwind_machine(CHAINS_MACHINE) &&
			  machine->info.features & PMUSTALL_FEATURE_USER_STACK;

	if (asked == CALL_GRAPH_DWARF && !can_unwind)
		return cli_usage_error(
			"--call-graph dwarf needs a 64-bit system, and a module as new as this reader; -g follows frame pointers here");
	if (asked)
		set->flags |= PMUSTALL_CONFIG_CALLCHAIN;
	if (asked && asked != CALL_GRAPH_FP && can_unwind)
		set->flags |= PMUSTALL_CONFIG_USER_STACK;
	return 0;
}

int record_configure(struct event_set *set, const struct record_options *options,
		     struct session *session)
{
	const struct target_options *target = &options->target;
	const struct machine *machine = &session->machine;
	const char *usual = why_no_cycles(session) ? "cpu-clock" : "cycles";
	struct error error;
	struct cpu_model *model = cpu_model_open(target->cpu_model, target->events_dir, &error);
	int status;

	if (!model)
		return cli_usage_error("%s", error.text);
	event_set_init(set, model, machine);
	set->user_only |= options->all_user;
	if (options->topdown && record_add_topdown(set, options, machine))
		return EXIT_FAILURE;
	for (unsigned int i = 0; i < MAX(options->nr_events, !options->topdown && !options->memory);
	     i++)
		if (event_set_parse(set, options->events[i] ?: usual, &error))
			return cli_usage_error("%s", error.text);
	status = options->memory ? record_add_memory(set, machine) : EXIT_SUCCESS;
	if (status)
		return status;
	if (set->nr > PMUSTALL_EVENT_LIMIT)
		return cli_usage_error("at most %d events can be given", PMUSTALL_EVENT_LIMIT);
	if (event_set_sample(set, machine, options->period, options->frequency, &error))
		return cli_fail(&error);
	event_set_add_notes(set, machine, &command_notes);

	set->flags = options->flags | (target_is_cpus(target) ? PMUSTALL_CONFIG_IDLE : 0);
	if (machine->info.features & PMUSTALL_FEATURE_CGROUPS)
		set->flags |= PMUSTALL_CONFIG_CGROUP_IDS;
	if (choose_call_graph(set, options->call_graph, machine))
		return EXIT_USAGE;
	set->max_stack = options->max_stack;
	set->measure_skid = set->events->request.source == PMUSTALL_SOURCE_COUNTER;
	if (session_configure(session, set, &error))
		return cli_fail(&error);
	if (!options->nr_events)
		announce_default(set->events, session);
	if (set->max_stack > machine->info.max_stack && !(set->flags & PMUSTALL_CONFIG_USER_STACK))
		cli_note("call chains end at %u frames, the limit", machine->info.max_stack);
	return EXIT_SUCCESS;
}
