// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/planner.h"
#include "metrics/topdown/tree.h"
#include "util/alloc.h"

const char *plan_cpu_name(const struct cpu_model *model)
{
	uint32_t midr = model->core_types[0].core_id;
	unsigned int release = (midr >> 16 & 0xf0) | (midr & 0xf); /* 0x03 is r0p3 */

	if (!strcmp(model->name, "neoverse-n2") && midr && release < 3)
		return "neoverse-n2-r0p0";
	return model->name;
}

/* In the order of placing. Level 1 goes first, to share one group and so add up. */
enum stage {
	STAGE_LEVEL_1,
	STAGE_LEVEL_2,
	STAGE_DEEPER,
	STAGE_SPECULATION,
	NR_STAGES
};

static enum stage stage_of(const struct figure *figure)
{
	if (figure->what.kind == KIND_SPECULATION)
		return STAGE_SPECULATION;
	if (figure->level > 2)
		return STAGE_DEEPER;
	return figure->level == 1 ? STAGE_LEVEL_1 : STAGE_LEVEL_2;
}

/* What level 1 lacks goes to @lacks. Any other figure that lacks an event is left out. */
static void sort_figures(struct planner *planner, const struct figures *figures,
			 struct formulas *stages, struct inputs *lacks)
{
	for_each_figure(figure, figures) {
		struct inputs lacked = { 0 };

		if (!figure->shown || !figure->formula)
			continue;
		planner_find_lacks(planner, figure->formula, figure->level == 1 ? lacks : &lacked);
		if (!lacked.nr)
			formulas_add(&stages[stage_of(figure)], figure->formula);
		if (!lacked.nr && figure->threshold)
			formulas_add(&stages[stage_of(figure)], figure->threshold);
		free(lacked.all);
	}
}

static int report_lacks(struct planner *planner, const struct inputs *lacks, char **text,
			struct error *error)
{
	free(*text);
	*text = inputs_text(lacks, UINT_MAX);
	for (unsigned int i = 0; i < lacks->nr && planner->context.builtin->cpus; i++)
		if (!context_encoding(&planner->context, lacks->all[i]))
			return error_set(
				error,
				"a breakdown on %s needs %s, and no event list that has it was found. Name Linux's tools/perf/pmu-events or intel/perfmon with --events-dir",
				planner->set->model->name, lacks->all[i]->name);
	return 0;
}

/* Places nothing if level 1 lacks events, and then sets *@lacks, which is NULL otherwise. */
static int place_figures(struct planner *planner, struct stalls_request *request, char **lacks,
			 struct error *error)
{
	struct formulas stages[NR_STAGES] = { 0 };
	struct inputs lacked = { 0 };
	struct figures figures;
	int status = figures_make(&figures, &planner->context, request->level, error);

	sort_figures(planner, &figures, stages, &lacked);
	status = status ?: report_lacks(planner, &lacked, lacks, error);
	planner_sort(&stages[STAGE_DEEPER]);
	for (enum stage stage = 0; stage < NR_STAGES; stage++) {
		/* -l 1 rotates no more than it must. */
		if (!status && !lacked.nr)
			planner_place(planner, &stages[stage],
				      stage != STAGE_SPECULATION || request->level != 1);
		for (unsigned int i = 0; i < stages[stage].nr; i++)
			request->depends_on_smt |= stages[stage].all[i]->depends_on_smt;
		free(stages[stage].all);
	}
	free(lacked.all);
	figures_free(&figures);
	if (*planner->context.error.text)
		return error_set(error, "%s", planner->context.error.text);
	return status;
}

static int plan_model(struct event_set *set, unsigned int type, const struct builtin_model *model,
		      struct stalls_request *request, char **lacks, struct error *error)
{
	struct planner planner;
	int status;

	planner_init(&planner, set, type, model, &request->options);
	request->options.smt = planner.context.options.smt;
	status = place_figures(&planner, request, lacks, error);
	planner_clear(&planner);
	return status;
}

/* Leaves the generic model in @request if no other will do. */
static int plan_core_type(struct event_set *set, unsigned int type, struct stalls_request *request,
			  struct error *error)
{
	const char *core_type = set->model->core_types[type].name;
	const struct builtin_model *model = builtin_for(set->model->name, core_type, NULL);

	if (builtin_is(model, "generic") && vendor_has_tree(set->model, type))
		model = builtin_named("vendor");
	for (; !builtin_is(model, "generic");
	     model = builtin_for(set->model->name, core_type, model)) {
		if (plan_model(set, type, model, request, &request->lacks, error))
			return -1;
		if (!request->lacks)
			break;
	}
	request->models[type] = model;
	return 0;
}

static void set_all_generic(struct stalls_request *request)
{
	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++)
		request->models[type] = builtin_named("generic");
}

int plan_groups(struct event_set *set, struct stalls_request *request, struct error *error)
{
	bool all_have_trees = true;
	char *none = NULL;

	request->set = set;
	set_all_generic(request);
	for (unsigned int type = 0; type < set->model->nr_core_types && all_have_trees; type++) {
		if (!set->counters[type])
			continue;
		if (plan_core_type(set, type, request, error))
			return -1;
		all_have_trees = !builtin_is(request->models[type], "generic");
	}
	if (all_have_trees && set->nr)
		return 0;
	event_set_clear(set);
	set_all_generic(request);
	return plan_model(set, ALL_CORE_TYPES, request->models[0], request, &none, error);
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
		request->options.smt = trial.options.smt;
	}
	event_set_merge_fixed(set);
	return good;
}

int plan_live(struct event_set *set, struct stalls_request *request, struct error *error)
{
	request->options.this_machine = true;
	if (plan_groups(set, request, error))
		return -1;
	event_set_merge_fixed(set);
	set->replan = plan_again;
	set->replan_data = request;
	return 0;
}
