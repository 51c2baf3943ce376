// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "metrics/topdown/breakdown.h"
#include "metrics/topdown/level1.h"
#include "metrics/topdown/tree.h"

struct level1 {
	struct stalls_request request;
	struct count_table *table;
	struct analysis analysis;
	struct figures figures;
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
	struct stalls_request request = { .level = 1,
					  .options.smt = smt_on ? SMT_THREAD : SMT_OFF };
	struct event_set plan = { .model = set->model, .has_event = set->has_event };
	int status;

	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++) {
		plan.cpus[type] = set->cpus[type];
		plan.counters[type] = set->counters[type] & (PMUSTALL_FIXED(3) - 1);
	}
	status = plan_groups(&plan, &request, error);
	if (!status && builtin_is(request.models[0], "generic"))
		status = error_set(error, "%s has no top-down events that can be sampled here",
				   set->model->name);
	for (unsigned int i = 0; !status && i < plan.nr; i++) {
		plan.events[i].request.group = 0;
		if (!has_name(set, plan.events[i].name) &&
		    (smt_on || !match_word(builtin_event(request.models[0], "sibling_slots"),
					   plan.events[i].name)))
			event_set_add(set, &plan.events[i]);
	}
	event_set_clear(&plan);
	free(request.lacks);
	return status;
}

/* Leaves @level1 cleared unless the counts give all of @model's level 1. */
static bool try_model(struct level1 *level1, const struct builtin_model *model,
		      const char *core_type)
{
	const struct count_source source = { level1->table, &level1->table->total, core_type };
	bool of_vendor = builtin_is(model, "vendor"), complete;
	struct analysis *analysis = &level1->analysis;
	struct error ignored;

	analysis_init(analysis, &level1->request, &source, model,
		      of_vendor ? context_open_cpu(level1->request.cpu_model, NULL) : NULL);
	figures_make(&level1->figures, &analysis->context, 1, &ignored);
	complete = level1->figures.all[RETIRING].formula || level1->figures.all[USEFUL].formula;
	for_each_figure(node, &level1->figures) {
		if (node->level != 1 || !node->formula)
			continue;
		node->support = evaluation_support(&analysis->evaluation, node->formula);
		/* With SMT off, nothing contends. */
		if (node->support.missing.nr && node == &level1->figures.all[SMT_CONTENTION])
			node->formula = NULL;
		else
			complete &= !node->support.missing.nr;
	}
	if (!complete) {
		figures_free(&level1->figures);
		analysis_clear(analysis);
	}
	return complete;
}

struct level1 *level1_open(const char *cpu_model, const char *core_type, const char *const *names,
			   unsigned int nr)
{
	const struct builtin_model *model = builtin_for(cpu_model, core_type, NULL);
	struct level1 *level1 = xcalloc(1, sizeof(*level1));

	level1->request = (struct stalls_request){ .cpu_model = cpu_model, .level = 1 };
	level1->table = count_table_new();
	for (unsigned int i = 0; i < nr; i++) {
		count_table_add_event(level1->table, names[i], NULL, 0);
		level1->table->total.counts[i] = count_exact(1);
	}
	if (builtin_is(model, "generic") && cpu_model)
		model = builtin_named("vendor");
	for (; !builtin_is(model, "generic"); model = builtin_for(cpu_model, core_type, model))
		if (try_model(level1, model, core_type))
			return level1;
	count_table_free(level1->table);
	free(level1);
	return NULL;
}

void level1_close(struct level1 *level1)
{
	if (!level1)
		return;
	figures_free(&level1->figures);
	analysis_clear(&level1->analysis);
	count_table_free(level1->table);
	free(level1);
}

unsigned int level1_compute(struct level1 *level1, const struct count *counts,
			    struct level1_node nodes[LEVEL1_MOST_NODES])
{
	unsigned int nr = 0;

	memcpy(level1->table->total.counts, counts, level1->table->nr_events * sizeof(*counts));
	for_each_figure(node, &level1->figures)
		if (node->level == 1 && node->formula)
			nodes[nr++] = (struct level1_node){
				node->what.key,
				node->what.label,
				figure_evaluate(node, &level1->analysis.evaluation),
			};
	return nr;
}
