// SPDX-License-Identifier: GPL-2.0
/* Finds metrics by name and by group, and plans their events. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/planner.h"
#include "metrics/selection.h"
#include "metrics/vendor.h"
#include "util/suggest.h"

#define MOST_NAMES 4

static void add(struct selection *selection, struct selected selected)
{
	for (unsigned int i = 0; i < selection->nr; i++) {
		if (selection->all[i].metric == selected.metric) {
			selection->all[i].by_name |= selected.by_name;
			return;
		}
	}
	selection->all = array_grow(selection->all, selection->nr, sizeof(selected));
	selection->all[selection->nr++] = selected;
}

static void add_set(struct selection *selection, const struct metric_set *set, unsigned int type)
{
	for (unsigned int i = 0; i < set->nr; i++)
		if (metric_find(set, set->all[i]->name) == set->all[i])
			add(selection, (struct selected){ set->all[i], type });
}

int selection_add_all(struct selection *selection, struct cpu_model *cpu, struct error *error)
{
	selection->cpu = cpu;
	add_set(selection, generic_metrics(), ALL_CORE_TYPES);
	for (unsigned int type = 0; cpu && type < cpu->nr_core_types; type++) {
		const struct metric_set *vendor = vendor_metrics(cpu, type, error);

		if (!vendor)
			return -1;
		add_set(selection, vendor, type);
	}
	return 0;
}

void selection_clear(struct selection *selection)
{
	free(selection->all);
	*selection = (struct selection){ selection->options };
}

void selection_filter(struct selection *selection, const char *pattern, bool by_description)
{
	unsigned int nr = 0;

	for (unsigned int i = 0; i < selection->nr; i++) {
		const struct metric *metric = selection->all[i].metric;

		if (name_matches(pattern, metric->name) || match_word(metric->groups, pattern) ||
		    (by_description && name_matches(pattern, metric->description ?: "")))
			selection->all[nr++] = selection->all[i];
	}
	selection->nr = nr;
}

/* stalls leaves out the "tma_", so that is allowed here too. */
static bool is_called(const struct metric *metric, const char *name)
{
	return names_equal(metric->name, name) ||
	       (!strncmp(metric->name, "tma_", 4) && names_equal(metric->name + 4, name));
}

static int refuse_name(const struct selection *known, const char *name, struct error *error)
{
	struct suggestions near = { .typed = name };
	struct hash_table groups = { 0 };
	char *hint;

	if (!known->cpu)
		return error_set(
			error,
			"'%.200s' is no generic metric, and the file does not say of which CPU it is; give --cpu-model",
			name);
	for (unsigned int i = 0; i < known->nr; i++) {
		const struct metric *metric = known->all[i].metric;
		char *all = xstrdup(metric->groups ?: ""), *rest = all, *group;

		suggestions_offer(&near, metric->name);
		while ((group = strtok_r(NULL, " ", &rest)))
			suggestions_offer(&near, hash_intern(&groups, group));
		free(all);
	}
	hint = suggestions_text(&near);
	error_set(
		error,
		"%s has no metric or group '%.200s'.%s 'pmustall-read list --metrics' has them all",
		known->cpu->name, name, hint);
	hash_clear(&groups, free);
	free(hint);
	return -1;
}

/* A vendor's metric hides the generic one of its name. */
static bool is_hidden(const struct selection *known, const struct selected *one)
{
	for (unsigned int i = 0; one->type == ALL_CORE_TYPES && i < known->nr; i++)
		if (known->all[i].type != ALL_CORE_TYPES &&
		    names_equal(known->all[i].metric->name, one->metric->name))
			return true;
	return false;
}

static bool add_named(struct selection *selection, const struct selection *known, const char *name)
{
	bool found = false;

	for (const struct selected *one = known->all; one < known->all + known->nr; one++) {
		bool by_name = is_called(one->metric, name);

		if ((!by_name && !match_word(one->metric->groups, name)) || is_hidden(known, one))
			continue;
		add(selection, (struct selected){ one->metric, one->type, by_name });
		found = true;
	}
	return found;
}

int selection_add(struct selection *selection, struct cpu_model *cpu, const char *list,
		  struct error *error)
{
	struct selection known = { 0 };
	char *names = xstrdup(list), *rest = names, *name;
	int status = selection_add_all(&known, cpu, error);

	selection->cpu = cpu;
	while (!status && (name = strsep(&rest, ",")))
		if (!add_named(selection, &known, name) && refuse_name(&known, name, error))
			status = SELECTION_UNKNOWN;
	selection_clear(&known);
	free(names);
	return status;
}

char *inputs_obstacle(const struct inputs *lacks)
{
	static const char *const formats[] = {
		[INPUT_CORE] = "it needs %s, which this CPU or machine does not offer",
		[INPUT_CLOCK] = "it needs %s, which this CPU does not have",
		[INPUT_UNCORE] = "it needs %s, of an uncore PMU, which pmustall does not count",
		[INPUT_UNKNOWABLE] = "it needs %s, which pmustall cannot find out",
	};
	static const enum input_kind gravest_first[] = { INPUT_UNCORE, INPUT_UNKNOWABLE, INPUT_CORE,
							 INPUT_CLOCK };
	char *text = NULL;

	for (size_t k = 0; k < ARRAY_SIZE(gravest_first) && !text; k++) {
		struct inputs alike = { 0 };
		char *names;

		for (unsigned int i = 0; i < lacks->nr; i++)
			if (lacks->all[i]->kind == gravest_first[k])
				inputs_add(&alike, lacks->all[i]);
		names = inputs_text(&alike, MOST_NAMES);
		text = names ? xasprintf(formats[gravest_first[k]], names) : NULL;
		free(names);
		free(alike.all);
	}
	return text;
}

static bool lacks_events(struct planner *planner, const char *name)
{
	const struct formula *formula = formula_builtin(&planner->context, name);
	struct inputs lacks = { 0 };

	if (formula)
		planner_find_lacks(planner, formula, &lacks);
	free(lacks.all);
	return lacks.nr;
}

/* With the first built-in model whose slots the machine can count, as stalls would take. */
static void start_planner(struct planner *planner, struct event_set *set, unsigned int type,
			  const struct metric_options *options)
{
	const struct builtin_model *model = NULL;

	for (;;) {
		model = type == ALL_CORE_TYPES ?
				builtin_named("generic") :
				builtin_for(set->model->name, set->model->core_types[type].name,
					    model);
		planner_init(planner, set, type, model, options);
		if (!lacks_events(planner, "retiring"))
			return;
		planner_clear(planner);
	}
}

static int finish_planner(struct planner *planner, struct error *error)
{
	int status = *planner->context.error.text ? -1 : 0;

	if (status)
		*error = planner->context.error;
	planner_clear(planner);
	return status;
}

static struct metric_needs needs_of(struct planner *planner, const struct metric *metric)
{
	const struct formula *formula = formula_of(&planner->context, metric);
	const struct formula *builtin = formula_replacing(&planner->context, metric);
	struct inputs inputs = formula_all_inputs(formula), lacks = { 0 };
	struct metric_needs needs = { inputs_text(&inputs, UINT_MAX) };

	if (builtin)
		needs.builtin_formula = formula_text(&planner->context, builtin);
	planner_find_lacks(planner, formula, &lacks);
	needs.obstacle = inputs_obstacle(&lacks);
	for (unsigned int i = 0; i < lacks.nr; i++)
		needs.uncore |= lacks.all[i]->kind == INPUT_UNCORE;
	free(inputs.all);
	free(lacks.all);
	return needs;
}

static void needs_clear(struct metric_needs *needs)
{
	free(needs->events);
	free(needs->builtin_formula);
	free(needs->obstacle);
}

static bool has_type(const struct selection *selection, unsigned int type)
{
	for (unsigned int i = 0; i < selection->nr; i++)
		if (selection->all[i].type == type)
			return true;
	return false;
}

struct metric_needs *selection_needs(const struct selection *selection, struct error *error)
{
	struct metric_needs *needs = xcalloc(selection->nr + 1, sizeof(*needs));
	const struct metric_options options = { .this_machine = true }; /* as in a live run */
	struct event_set set;
	int status = 0;

	event_set_init(&set, selection->cpu, NULL);
	for (unsigned int type = 0; type <= ALL_CORE_TYPES && !status; type++) {
		struct planner planner;

		if (!has_type(selection, type))
			continue;
		start_planner(&planner, &set, type, &options);
		for (unsigned int i = 0; i < selection->nr; i++)
			if (selection->all[i].type == type)
				needs[i] = needs_of(&planner, selection->all[i].metric);
		status = finish_planner(&planner, error);
	}
	if (status)
		metric_needs_free(needs, selection->nr);
	return status ? NULL : needs;
}

void metric_needs_free(struct metric_needs *needs, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++)
		needs_clear(&needs[i]);
	free(needs);
}

static int refuse_metric(const struct metric *metric, const struct metric_needs *needs,
			 struct error *error)
{
	return error_set(error, "%.200s cannot be counted: %.500s%s", metric->name, needs->obstacle,
			 needs->uncore ? "; 'stat --from' computes it from a file of perf's" : "");
}

static int plan_type(struct selection *selection, struct event_set *set, unsigned int type,
		     struct error *error)
{
	struct formulas formulas = { 0 };
	struct planner planner;
	int status = 0;

	start_planner(&planner, set, type, &selection->options);
	selection->options.smt = planner.context.options.smt;
	if (type != ALL_CORE_TYPES)
		selection->models[type] = planner.context.builtin;
	for (struct selected *one = selection->all; one < selection->all + selection->nr; one++) {
		struct metric_needs needs;

		if (one->type != type || status)
			continue;
		needs = needs_of(&planner, one->metric);
		if (!needs.obstacle)
			formulas_add(&formulas, formula_of(&planner.context, one->metric));
		else if (one->by_name)
			status = refuse_metric(one->metric, &needs, error);
		needs_clear(&needs);
	}
	planner_sort(&formulas);
	planner_place(&planner, &formulas, true);
	free(formulas.all);
	return finish_planner(&planner, error) ?: status;
}

int selection_plan(struct selection *selection, struct event_set *set, struct error *error)
{
	selection->options.this_machine = true;
	for (unsigned int type = 0; type <= ALL_CORE_TYPES; type++) {
		bool offline = type != ALL_CORE_TYPES && set->model->nr_core_types > 1 &&
			       !set->counters[type];

		if (has_type(selection, type) && !offline && plan_type(selection, set, type, error))
			return -1;
	}
	event_set_merge_fixed(set);
	return 0;
}
