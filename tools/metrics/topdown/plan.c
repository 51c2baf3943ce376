// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "events/event_set.h"
#include "metrics/topdown/stalls.h"
#include "util/alloc.h"

const char *plan_cpu_name(const struct cpu_model *model)
{
	uint32_t midr = model->core_types[0].core_id;
	unsigned int release = (midr >> 16 & 0xf0) | (midr & 0xf); /* 0x03 is r0p3 */

	if (!strcmp(model->name, "neoverse-n2") && midr && release < 3)
		return "neoverse-n2-r0p0";
	return model->name;
}

const struct stalls_model *plan_model(const char *cpu_model, const char *core_type)
{
	const struct stalls_model *model;

	for (unsigned int i = 0; (model = model_at(i)); i++)
		if (model_is_for(model, cpu_model, core_type))
			return model;
	return &generic_model;
}

/* One entry on one core type. */
struct planner {
	struct event_set *set;
	const struct stalls_model *model;
	struct event events[NR_ROLES];
	uint64_t absent; /* the roles that the machine cannot count */
	struct evaluation *evaluation;
	uint64_t placed; /* quantities */
};

static void add_events(struct planner *planner, unsigned int type)
{
	const struct core_type *core = &planner->set->model->core_types[type];
	bool hybrid = planner->set->model->nr_core_types > 1;

	for_each_role(role, ~0ULL) {
		const struct stalls_event *listed = model_event_for(planner->model, role);
		struct event *event = &planner->events[role];

		if (!listed)
			continue;
		event->name = hybrid ? xasprintf("%s/%s/", core->name, listed->name) :
				       xstrdup(listed->name);
		event->request.core_types = hybrid ? 1U << type : 0;
		event->request.encodings[type].config = listed->config;
		event->request.encodings[type].counters = listed->counters;
		event->kind = event_kind_of(core->known, listed->config, listed->name);
		event->optional = listed->counters;
		if (!event_set_can_count(planner->set, event))
			planner->absent |= MEMBER(role);
	}
}

static void place_quantities(struct planner *planner, uint64_t wanted, bool may_grow)
{
	for_each_quantity(quantity)
		if (wanted & MEMBER(quantity))
			wanted |= evaluation_steps(planner->evaluation, quantity);
	for_each_quantity(quantity) {
		uint64_t roles = planner->evaluation->needs[quantity].roles & ~planner->absent;
		struct event inputs[NR_ROLES];
		unsigned int nr = 0;

		if (!(wanted & ~planner->placed & MEMBER(quantity)))
			continue;
		for_each_role(role, roles | (roles & METRIC_ROLES ? MEMBER(EV_SLOTS) : 0)) {
			inputs[nr] = planner->events[role];
			inputs[nr].role = role;
			inputs[nr++].loose = true;
		}
		event_set_add_together(planner->set, inputs, nr, may_grow);
	}
	planner->placed |= wanted;
}

/* Returns the roles that level 1 lacks, and then has placed nothing. Frees the planner's events. */
static uint64_t place_all(struct planner *planner, const struct stalls_request *request)
{
	struct evaluation *e =
		evaluation_new(planner->model, request->smt ?: SMT_OFF, request->penalties);
	uint64_t level_1 = 0, speculation = 0, rest = 0, missing = 0;

	planner->evaluation = e;
	for_each_quantity(quantity) {
		uint64_t lacked = evaluation_requires(e, quantity) & planner->absent;

		if (!stalls_wants(request, quantity) || !evaluation_can(e, quantity))
			continue;
		if (quantity_level(quantity) == 1) {
			level_1 |= MEMBER(quantity);
			missing |= lacked;
		} else if (!lacked && quantities[quantity].kind == KIND_SPECULATION) {
			speculation |= MEMBER(quantity);
		} else if (!lacked) {
			rest |= MEMBER(quantity);
		}
	}
	/* Level 1 goes first, to share one group and so add up. -l 1 rotates no more than it must. */
	if (!missing) {
		place_quantities(planner, level_1, true);
		place_quantities(planner, rest, true);
		place_quantities(planner, speculation, request->level != 1);
	}
	evaluation_free(e);
	for_each_role(role, ~0ULL)
		event_free(&planner->events[role]);
	return missing;
}

/* Returns false if no entry will do. */
static bool plan_core_type(struct event_set *set, unsigned int type, struct stalls_request *request)
{
	const struct stalls_model *model;
	uint64_t missing = 0;

	for (unsigned int i = 0; (model = model_at(i)); i++) {
		struct planner planner = { .set = set, .model = model };

		if (!model_is_for(model, set->model->name, set->model->core_types[type].name))
			continue;
		add_events(&planner, type);
		if (request->smt == SMT_CORE && planner.absent & MEMBER(EV_RECOVERY_ANY))
			request->smt = SMT_THREAD;
		request->models[type] = model;
		missing = place_all(&planner, request);
		if (!missing)
			return true;
	}
	for_each_role(role, missing)
		list_append(&request->lacks, ", ", "%s",
			    model_event_for(request->models[type], role)->name);
	return false;
}

/* For all core types at once. The CPU's own catalog says what each name is, if anything. */
static int plan_generic(struct event_set *set, struct stalls_request *request, struct error *error)
{
	struct planner planner = { .set = set, .model = &generic_model };
	int status = 0;

	event_set_clear(set);
	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++)
		request->models[type] = &generic_model;
	for_each_role(role, ~0ULL) {
		char *name = (char *)generic_model.events[role].name;
		const struct event_spec spec = { .text = name, .name = name };
		struct event *event = &planner.events[role];

		if (name && event_from_spec(event, set->model, &spec, event, error))
			status = -1;
		event->optional = true;
	}
	place_all(&planner, request);
	return status;
}

int plan_groups(struct event_set *set, struct stalls_request *request, struct error *error)
{
	request->set = set;
	for (unsigned int type = 0; type < set->model->nr_core_types; type++)
		if (set->counters[type] && !plan_core_type(set, type, request))
			return plan_generic(set, request, error);
	return set->nr ? 0 : plan_generic(set, request, error);
}

/* Better a refusal that names the counters' holder than rates in place of a breakdown. */
static bool plan_again(struct event_set *set, void *data)
{
	struct stalls_request *request = data, trial = *request;
	struct error ignored;
	bool good;

	trial.lacks = NULL;
	good = !plan_groups(set, &trial, &ignored) && (!trial.lacks || request->lacks);
	free(trial.lacks);
	if (good) {
		memcpy(request->models, trial.models, sizeof(trial.models));
		request->smt = trial.smt;
	}
	event_set_merge_fixed(set);
	return good;
}

int plan_live(struct event_set *set, struct stalls_request *request, struct error *error)
{
	if (plan_groups(set, request, error))
		return -1;
	event_set_merge_fixed(set);
	set->replan = plan_again;
	set->replan_data = request;
	return 0;
}
