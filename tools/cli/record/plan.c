// SPDX-License-Identifier: GPL-2.0
/* The defaults of a recording, and what is checked before it starts. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/record/plan.h"
#include "util/text.h"

#define DEFAULT_FREQUENCY 4000

/* At 50,000 samples a second with call chains, the reader may be a sixth of a second late. */
#define DEFAULT_RING_BYTES (2U << 20)

static bool has_counters(const struct session *session)
{
	return session->machine.info.features & PMUSTALL_FEATURE_COUNTERS;
}

/* Why cycles cannot be the default, or NULL. An Arm kernel may drive only some CPUs' counters. */
static const char *why_no_cycles(const struct session *session)
{
	if (!has_counters(session))
		return "this machine has no PMU: ";
	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++)
		if (session->measured[cpu] && !session->machine.cpus[cpu].counters)
			return "not every CPU has counters (-C chooses CPUs): ";
	return NULL;
}

static int parse_events(struct record_plan *plan, const struct record_options *options,
			const struct session *session, struct error *error)
{
	if (!options->nr_events)
		return event_list_parse(&plan->list, plan->model,
					why_no_cycles(session) ? "cpu-clock" : "cycles", error);
	for (unsigned int i = 0; i < options->nr_events; i++)
		if (event_list_parse(&plan->list, plan->model, options->events[i], error))
			return -1;
	cli_check_events_dir(plan->model);
	if (plan->list.nr > PMUSTALL_MAX_EVENTS)
		return error_set(error, "at most %d events can be given", PMUSTALL_MAX_EVENTS);
	return 0;
}

/* An event's own period= or freq= term comes first. */
static void set_rate(struct pmustall_event *event, const struct record_options *options,
		     uint32_t limit)
{
	if (event->period || event->frequency)
		return;
	if (options->period)
		event->period = options->period;
	else if (options->frequency == FREQUENCY_MAX)
		event->frequency = limit;
	else
		event->frequency = options->frequency ?: MIN(DEFAULT_FREQUENCY, limit);
}

static int check_event(const struct event *event, const struct session *session,
		       struct error *error)
{
	if (event->kind == EVENT_UNSUPPORTED && !has_counters(session))
		return error_set(error, "%s: this machine has no PMU; sample with -e cpu-clock",
				 event->name);
	if (event->kind == EVENT_UNSUPPORTED)
		return error_set(error, "%s", notes_find(&event->notes, "unsupported")->message);
	if (event->kind != EVENT_MEASURED && event->kind != EVENT_TASK_CLOCK)
		return error_set(error, "%s can only be counted; use 'pmustall-read stat'",
				 event->name);
	notes_add_all(&command_notes, &event->notes);
	return 0;
}

static void announce_default(const struct record_plan *plan, const struct session *session)
{
	const struct pmustall_event *event = plan->events;

	cli_note("%ssampling %s %s %s%s", why_no_cycles(session) ?: "", plan->names[0],
		 event->frequency ? "at" : "with a period of",
		 text_grouped(event->frequency ?: event->period).text,
		 event->frequency ? " Hz" : "");
}

/* Leaves half of the module's memory to others, who may be waiting their turn. */
static uint32_t ring_bytes(const struct pmustall_info *info)
{
	uint64_t most = MIN(info->max_ring_bytes, info->max_total_ring_bytes / 2 / info->nr_cpus);
	uint32_t bytes = DEFAULT_RING_BYTES;

	while (bytes > most && bytes > (uint32_t)getpagesize())
		bytes /= 2;
	return bytes;
}

int record_configure(struct record_plan *plan, const struct record_options *options,
		     struct session *session)
{
	const struct target_options *target = &options->target;
	struct session_request request = {
		.events = plan->events,
		.names = plan->names,
		.flags = options->flags | (target_is_cpus(target) ? PMUSTALL_CONFIG_IDLE : 0),
		.ring_bytes = ring_bytes(&session->machine.info),
		.max_stack = MIN(options->max_stack, session->machine.info.max_stack),
	};
	struct error error;

	if (session->machine.info.features & PMUSTALL_FEATURE_CGROUPS)
		request.flags |= PMUSTALL_CONFIG_CGROUP_IDS;
	plan->model = cpu_model_open(target->cpu_model, target->events_dir, &error);
	if (!plan->model)
		return cli_usage_error("%s", error.text);
	cpu_model_match_machine(plan->model, &session->machine);
	if (parse_events(plan, options, session, &error))
		return cli_usage_error("%s", error.text);

	for (unsigned int i = 0; i < plan->list.nr; i++) {
		if (check_event(&plan->list.events[i], session, &error))
			return cli_fail(&error);
		plan->names[i] = plan->list.events[i].name;
		plan->events[i] = plan->list.events[i].request;
		set_rate(&plan->events[i], options, session->machine.info.max_sample_rate);
	}
	request.nr_events = plan->list.nr;
	request.measure_skid = plan->events[0].source == PMUSTALL_SOURCE_COUNTER;
	if (session_configure(session, &request, &error))
		return cli_fail(&error);
	if (!options->nr_events)
		announce_default(plan, session);
	if (options->max_stack > request.max_stack)
		cli_note("call chains end at %u frames, the module's limit", request.max_stack);
	return EXIT_SUCCESS;
}

void record_plan_free(struct record_plan *plan)
{
	event_list_free(&plan->list);
	if (plan->model)
		cpu_model_close(plan->model);
}
