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

static uint64_t counters_of(const struct session *session, unsigned int core_type)
{
	for (unsigned int cpu = 0; cpu < session->info.nr_cpus; cpu++)
		if (session->cpus[cpu].online && session->cpus[cpu].core_type == core_type)
			return session->cpus[cpu].counters;
	return 0;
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
		/* Firmware may turn out to hold a counter that the plan relied on. */
		live->loose = true;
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
		       const struct stalls_request *request, struct error *error)
{
	struct plan plan =
		plan_groups(&generic_model, request, plan_least_capacity(&generic_model));

	for (unsigned int group = 0; group < plan.nr_groups; group++) {
		for_each_role(role, plan.groups[group]) {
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

int stalls_choose_events(struct stalls_events *events, struct cpu_model *model,
			 const struct session *session, const struct stalls_request *request,
			 struct error *error)
{
	if (!(session->info.features & PMUSTALL_FEATURE_COUNTERS))
		return error_set(
			error,
			"this machine offers no performance counters, and a breakdown needs them. 'pmustall-read doctor' says why");
	for (unsigned int i = 0; i < model->nr_core_types; i++)
		if (plan_model(model->name, model->core_types[i].name) == &generic_model)
			return add_generic(events, model, request, error);
	for (unsigned int i = 0; i < model->nr_core_types; i++) {
		const char *core_type = model->core_types[i].name;
		const struct stalls_model *entry = plan_model(model->name, core_type);
		uint64_t counters = counters_of(session, i);
		struct plan plan = plan_groups(entry, request, plan_capacity(entry, counters));

		if (counters)
			add_plan(events, &plan, model->nr_core_types > 1 ? core_type : NULL, i);
	}
	return 0;
}

void stalls_free_events(struct stalls_events *events)
{
	for (unsigned int i = 0; i < events->nr; i++)
		free((char *)events->live[i].name);
	free(events->live);
}
