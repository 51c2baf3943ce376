// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "metrics/topdown/level1.h"
#include "metrics/topdown/match.h"
#include "metrics/topdown/stalls.h"
#include "util/alloc.h"

struct level1 {
	struct evaluation *evaluation;
	struct count *counts;
	unsigned int nr;
};

static bool has_name(const struct event_set *set, const char *name)
{
	for (unsigned int i = 0; i < set->nr; i++)
		if (!strcmp(set->events[i].name, name))
			return true;
	return false;
}

int level1_add_events(struct event_set *set, bool smt_on, struct error *error)
{
	struct stalls_request request = { .level = 1, .smt = smt_on ? SMT_THREAD : SMT_OFF };
	struct event_set plan = { .model = set->model, .has_event = set->has_event };
	int status;

	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++) {
		plan.cpus[type] = set->cpus[type];
		plan.counters[type] = set->counters[type] & (PMUSTALL_FIXED(3) - 1);
	}
	status = plan_groups(&plan, &request, error);
	if (!status && (request.lacks || request.models[0] == &generic_model))
		status = error_set(error, "%s has no top-down events that can be sampled here",
				   set->model->name);
	for (unsigned int i = 0; !status && i < plan.nr; i++) {
		plan.events[i].request.group = 0;
		if (!has_name(set, plan.events[i].name))
			event_set_add(set, &plan.events[i]);
	}
	event_set_clear(&plan);
	free(request.lacks);
	return status;
}

static bool try_model(struct level1 *level1, const struct stalls_model *model,
		      const char *core_type, const char *const *names)
{
	static const double no_penalties[NR_PENALTIES];
	struct input *inputs = xcalloc(level1->nr + 1, sizeof(*inputs));
	uint64_t present = 0, needed = 0;
	unsigned int nr = 0;

	for (unsigned int i = 0; i < level1->nr; i++) {
		struct spelling spelling = match_parse(names[i]);
		enum role role = match_role(model, &spelling, true);

		level1->counts[i] = count_exact(1);
		if (role == NR_ROLES ||
		    (core_type && spelling.core_type && strcmp(core_type, spelling.core_type)))
			continue;
		inputs[nr++] = (struct input){ .role = role, .count = &level1->counts[i] };
		present |= MEMBER(role);
	}
	level1->evaluation = evaluation_new(
		model, present & MEMBER(EV_ONE_THREAD_ACTIVE) ? SMT_THREAD : SMT_OFF, no_penalties);
	evaluation_bind(level1->evaluation, inputs, nr);
	free(inputs);
	for_each_quantity(node)
		if (quantity_level(node) == 1 && evaluation_can(level1->evaluation, node))
			needed |= evaluation_requires(level1->evaluation, node);
	if (needed & ~present)
		evaluation_free(level1->evaluation);
	return !(needed & ~present);
}

struct level1 *level1_open(const char *cpu_model, const char *core_type, const char *const *names,
			   unsigned int nr)
{
	struct level1 *level1 = xcalloc(1, sizeof(*level1));
	const struct stalls_model *model;

	level1->counts = xcalloc(nr + 1, sizeof(*level1->counts));
	level1->nr = nr;
	for (unsigned int i = 0; (model = model_at(i)); i++)
		if (model_is_for(model, cpu_model, core_type) &&
		    try_model(level1, model, core_type, names))
			return level1;
	free(level1->counts);
	free(level1);
	return NULL;
}

void level1_close(struct level1 *level1)
{
	if (!level1)
		return;
	evaluation_free(level1->evaluation);
	free(level1->counts);
	free(level1);
}

unsigned int level1_compute(struct level1 *level1, const struct count *counts,
			    struct level1_node nodes[LEVEL1_MOST_NODES])
{
	unsigned int nr = 0;

	memcpy(level1->counts, counts, level1->nr * sizeof(*counts));
	for_each_quantity(node) {
		struct bounded is;

		if (quantity_level(node) != 1 || !evaluation_can(level1->evaluation, node))
			continue;
		is = evaluation_result(level1->evaluation, node);
		nodes[nr++] = (struct level1_node){
			quantities[node].key,
			quantities[node].label,
			{ 100 * is.value, 100 * is.low, 100 * is.high },
		};
	}
	return nr;
}
