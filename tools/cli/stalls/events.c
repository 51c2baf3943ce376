// SPDX-License-Identifier: GPL-2.0
/* Turns each core type's plan into events for the module. */
#include <stdlib.h>

#include "cli/stalls/stalls.h"
#include "stalls/plan.h"
#include "util/alloc.h"

static struct live_event *append(struct stalls_events *events)
{
	events->live = array_grow(events->live, events->nr, sizeof(*events->live));
	return &events->live[events->nr++];
}

/* @core_type is NULL unless the part is hybrid. */
static void add_group(struct stalls_events *events, const struct stalls_model *model,
		      uint64_t roles, const char *core_type, unsigned int index)
{
	events->nr_groups += !!roles;
	for_each_role(role, roles) {
		const struct stalls_event *event = model_event_for(model, role);
		struct live_event *live = append(events);

		live->name = core_type ? xasprintf("%s/%s/", core_type, event->name) :
					 xstrdup(event->name);
		live->event.group = events->nr_groups;
		live->event.core_types = core_type ? 1U << index : 0;
		live->event.encodings[index].config = event->config;
		live->event.encodings[index].counters = event->counters;
		/* Firmware or a host may turn out to hold a counter that the plan relied on. */
		live->loose = true;
		live->optional = event->counters;
	}
}

/* The module keeps the fixed counters running, so their events are counted once for all groups. */
static void add_plan(struct stalls_events *events, const struct plan *plan, const char *core_type,
		     unsigned int index)
{
	uint64_t fixed = 0;

	for (unsigned int group = 0; group < plan->nr_groups; group++)
		fixed |= plan->groups[group] & plan->capacity.fixed;
	add_group(events, plan->model, fixed, core_type, index);
	for (unsigned int group = 0; group < plan->nr_groups; group++)
		add_group(events, plan->model, plan->groups[group] & ~fixed, core_type, index);
}

/* The CPU's own catalog says what each generic name is, if anything. */
static int add_generic(struct stalls_events *events, struct cpu_model *model,
		       const struct plan *plan, struct error *error)
{
	for (unsigned int group = 0; group < plan->nr_groups; group++) {
		for_each_role(role, plan->groups[group]) {
			struct event_list list = { 0 };
			struct live_event *live;

			if (event_list_parse(&list, model, generic_model.events[role].name, error))
				return -1;
			live = append(events);
			*live = live_event_from(list.events);
			live->name = xstrdup(live->name);
			live->event.group = group + 1;
			live->loose = true;
			live->optional = true;
			event_list_free(&list);
		}
	}
	return 0;
}

/*
 * A guest's host usually holds a counter, and only a start shows which. A plan that relied on
 * it would count the two sides of a ratio at different times. Any failure recurs in the real run.
 */
static uint64_t avoided_counters(const struct target_options *target, unsigned int cpu)
{
	static const struct pmustall_event instructions = { .encodings[0].config = 0xc0 };
	static const char *const name = "instructions";
	const struct session_request request = { .events = &instructions,
						 .names = &name,
						 .nr_events = 1 };
	const struct target_options trial = {
		.all_cpus = true,
		.keep_watchdog = target->keep_watchdog,
	};
	struct error ignored;
	struct session *session = session_open(&trial, &ignored);
	uint64_t avoided = 0;

	if (!session)
		return 0;
	session_only_cpu(session, cpu);
	if (!session_configure(session, &request, &ignored) && !session_start(session, &ignored))
		avoided = session->machine.cpus[cpu].held_counters |
			  session->machine.cpus[cpu].dead_counters;
	session_close(session, 0);
	return avoided;
}

int stalls_choose_events(struct stalls_events *events, struct cpu_model *model,
			 const struct session *session, struct stalls_request *request,
			 struct error *error)
{
	struct plan plans[PMUSTALL_MAX_CORE_TYPES] = { 0 };

	if (!(session->machine.info.features & PMUSTALL_FEATURE_COUNTERS))
		return error_set(
			error,
			"this machine offers no performance counters, and a breakdown needs them. 'pmustall-read doctor' says why");
	for (unsigned int i = 0; i < model->nr_core_types; i++) {
		struct offer offer = plan_offer(&session->machine, i);

		if (!offer.counters)
			continue;
		if (model->guest)
			offer.counters &= ~avoided_counters(session->options, offer.cpu);
		plans[i] = plan_for_offer(model, i, request, &offer, &events->lacks);
		request->smt = plans[i].smt;
		request->lacks = events->lacks;
		if (plans[i].model == &generic_model)
			return add_generic(events, model, &plans[i], error);
	}
	for (unsigned int i = 0; i < model->nr_core_types; i++)
		add_plan(events, &plans[i],
			 model->nr_core_types > 1 ? model->core_types[i].name : NULL, i);
	return 0;
}

void stalls_free_events(struct stalls_events *events)
{
	for (unsigned int i = 0; i < events->nr; i++)
		free((char *)events->live[i].name);
	free(events->live);
	free(events->lacks);
}
