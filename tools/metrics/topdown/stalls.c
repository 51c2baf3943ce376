// SPDX-License-Identifier: GPL-2.0
/* Divides a table by core type, and for a file finds the model that fits each. */
#include <stdlib.h>
#include <string.h>

#include "metrics/topdown/breakdown.h"
#include "metrics/topdown/match.h"
#include "util/alloc.h"

#define MAX_MODELS 64
#define SAME_SHARE 0.05 /* points */

/* Events that perf counts by default say nothing about the CPU. */
#define EVERY_CPU_HAS                                                        \
	(MEMBER(EV_CYCLES) | MEMBER(EV_INSTRUCTIONS) | MEMBER(EV_BRANCHES) | \
	 MEMBER(EV_MISPREDICTS) | MEMBER(EV_L3_MISSES))

/* The counts of one core type. */
struct source {
	const struct stalls_request *request;
	const struct count_table *table;
	const struct spelling *spellings;
	const struct count_part *part;
	const char *core_type;
	struct input *inputs; /* as the model last tried sees them */
	unsigned int nr_inputs;
};

static bool is_of_source(const struct source *source, const struct spelling *spelling)
{
	return !spelling->core_type || !source->core_type ||
	       !strcmp(spelling->core_type, source->core_type);
}

static void add_input(struct source *source, unsigned int event, enum role role, unsigned int modes)
{
	source->inputs[source->nr_inputs++] = (struct input){
		.role = role,
		.group = source->table->events[event].group,
		.modes = modes,
		.count = &source->part->counts[event],
		.part = source->part,
		.event = event,
	};
}

/* Returns how many of the events are particular to @model. */
static int gather_inputs(struct source *source, const struct stalls_model *model)
{
	uint64_t particular = 0;

	source->nr_inputs = 0;
	for (unsigned int i = 0; i < source->table->nr_events; i++) {
		const struct spelling *spelling = &source->spellings[i];
		enum role role = match_role(model, spelling, source->request->cpu_model);

		if (role == NR_ROLES || !is_of_source(source, spelling))
			continue;
		add_input(source, i, role, spelling->modes);
		if (match_role(&generic_model, spelling, false) == NR_ROLES)
			particular |= MEMBER(role);
	}
	return __builtin_popcountll(particular & ~EVERY_CPU_HAS);
}

/* Those that recognise the most events. */
static unsigned int find_models(struct source *source, const struct stalls_model **models)
{
	const struct stalls_model *model;
	unsigned int nr = 0;
	int most = 0;

	for (unsigned int i = 0; (model = model_at(i)) && nr < MAX_MODELS; i++) {
		bool candidate = model_is_for(model, source->request->cpu_model, source->core_type);
		int recognised = candidate ? gather_inputs(source, model) : 0;

		if (recognised > most)
			nr = 0;
		if (recognised && recognised >= most) {
			models[nr++] = model;
			most = recognised;
		}
	}
	if (gather_inputs(source, &kernel_topdown_model) > most || !nr) {
		models[0] = source->nr_inputs ? &kernel_topdown_model : &generic_model;
		nr = 1;
	}
	return nr;
}

/* Lower is better: not refused, then complete, then adding up. */
static unsigned int misfit(const struct breakdown *breakdown)
{
	unsigned int nr_unknown;
	double total = breakdown_total(breakdown, &nr_unknown);

	if (!total)
		return NR_QUANTITIES;
	return 2 * nr_unknown + (!nr_unknown && fabs(total - 100) > 5);
}

static bool agree(const struct breakdown *a, const struct breakdown *b)
{
	for_each_quantity(node)
		if (quantity_level(node) &&
		    fabs(a->figures[node].is.value - b->figures[node].is.value) > SAME_SHARE)
			return false;
	return true;
}

static void append_name(char **names, const struct stalls_model *model)
{
	list_append(names, ", ", "%.*s", (int)strcspn(model->names, " "), model->names);
}

/* Moves the best of @tried to @result. Fails if another fits as well, and says otherwise. */
static int choose(struct breakdown *tried, unsigned int nr, struct breakdown *result,
		  struct error *error)
{
	struct breakdown *best = tried;
	bool ambiguous = false;
	char *names = NULL;

	for (unsigned int i = 1; i < nr; i++)
		if (misfit(&tried[i]) < misfit(best))
			best = &tried[i];
	for (unsigned int i = 0; i < nr && nr > 1; i++) {
		if (misfit(&tried[i]) == misfit(best)) {
			append_name(&names, tried[i].model);
			ambiguous |= !agree(&tried[i], best);
		}
	}
	*result = *best;
	*best = (struct breakdown){ 0 };
	if (ambiguous)
		error_set(
			error,
			"these events fit several CPUs, whose breakdowns differ. Give --cpu-model one of: %s",
			names);
	free(names);
	return ambiguous ? -1 : 0;
}

/* Returns whether perf printed the share of any node. */
static bool gather_shares(const struct source *source, const struct count **shares)
{
	bool any = false;

	for (unsigned int i = 0; i < source->table->nr_events; i++) {
		const char *name = source->spellings[i].name;

		if (!count_is_share(&source->table->events[i]) ||
		    !is_of_source(source, &source->spellings[i]))
			continue;
		name += strncmp(name, "tma_", 4) ? 0 : 4;
		for_each_quantity(node) {
			if (quantity_level(node) && !strcmp(name, quantities[node].key)) {
				shares[node] = &source->part->counts[i];
				any = true;
			}
		}
	}
	return any;
}

static int analyse_counts(struct source *source, struct breakdown *breakdown, struct error *error)
{
	const struct stalls_model *models[MAX_MODELS];
	unsigned int nr = find_models(source, models);
	struct breakdown *tried = xcalloc(nr, sizeof(*tried));
	int status;

	for (unsigned int i = 0; i < nr; i++) {
		tried[i].model = models[i];
		tried[i].core_type = source->core_type;
		gather_inputs(source, models[i]);
		breakdown_compute(&tried[i], source->request, source->inputs, source->nr_inputs,
				  NULL);
	}
	status = choose(tried, nr, breakdown, error);
	if (!source->request->cpu_model && breakdown->model->names)
		breakdown_warn(breakdown, "model-assumed",
			       "The events' names suggest %s; --cpu-model names another CPU.",
			       breakdown->model->title);
	for (unsigned int i = 0; i < nr; i++)
		breakdown_free(&tried[i]);
	free(tried);
	return status;
}

static void analyse_planned(struct source *source, struct breakdown *breakdown)
{
	const struct event_set *set = source->request->set;
	unsigned int type = set->model->nr_core_types - 1;

	while (type && strcmp(set->model->core_types[type].name, source->core_type ?: ""))
		type--;
	source->nr_inputs = 0;
	for (unsigned int i = 0; i < set->nr; i++)
		if (event_encoding(&set->events[i].request, type))
			add_input(source, i, set->events[i].role, COUNTS_USER | COUNTS_KERNEL);
	breakdown->model = source->request->models[type] ?: &generic_model;
	breakdown->core_type = source->core_type;
	breakdown_compute(breakdown, source->request, source->inputs, source->nr_inputs, NULL);
}

static int analyse_source(struct source *source, struct stalls_result *result, struct error *error)
{
	struct breakdown *breakdown = &result->by_core_type[result->nr++];
	const struct count *shares[NR_QUANTITIES] = { 0 };

	if (source->request->set) {
		analyse_planned(source, breakdown);
		return 0;
	}
	if (!gather_shares(source, shares))
		return analyse_counts(source, breakdown, error);
	breakdown->model = &printed_model;
	breakdown->core_type = source->core_type;
	gather_inputs(source, &printed_model);
	breakdown_compute(breakdown, source->request, source->inputs, source->nr_inputs, shares);
	return 0;
}

/* perf tells a hybrid part's core types by the names, and our own tables by their parts. */
static int analyse_core_types(struct source *source, struct stalls_result *result,
			      struct error *error)
{
	static const char *const prefixes[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	const struct count_table *table = source->table;

	for (unsigned int i = 0; i < table->nr_core_types && i < PMUSTALL_MAX_CORE_TYPES; i++) {
		source->part = &table->by_core_type[i];
		source->core_type = source->part->core_type;
		if (analyse_source(source, result, error))
			return -1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(prefixes) && !table->nr_core_types; i++) {
		bool present = false;

		for (unsigned int event = 0; event < table->nr_events; event++)
			present |= !strcmp(source->spellings[event].core_type ?: "", prefixes[i]);
		source->core_type = prefixes[i];
		if (present && analyse_source(source, result, error))
			return -1;
	}
	source->core_type = NULL;
	return result->nr ? 0 : analyse_source(source, result, error);
}

static int busiest_first(const void *a, const void *b)
{
	const struct breakdown *first = a, *second = b;

	if (first->cycles == second->cycles)
		return (first->running < second->running) - (first->running > second->running);
	return first->cycles < second->cycles ? 1 : -1;
}

static void compare_core_types(struct stalls_result *result)
{
	double all_cycles = 0;

	qsort(result->by_core_type, result->nr, sizeof(struct breakdown), busiest_first);
	for (unsigned int i = 0; i < result->nr; i++)
		all_cycles += result->by_core_type[i].cycles;
	for (unsigned int i = 0; i < result->nr; i++)
		breakdown_weigh(&result->by_core_type[i], all_cycles);
}

int stalls_analyse(const struct count_table *table, const struct stalls_request *request,
		   struct stalls_result *result, struct error *error)
{
	struct spelling *spellings = xcalloc(table->nr_events + 1, sizeof(*spellings));
	struct source source = {
		.request = request,
		.table = table,
		.spellings = spellings,
		.part = &table->total,
		.inputs = xcalloc(table->nr_events + 1, sizeof(*source.inputs)),
	};
	int status;

	*result = (struct stalls_result){ 0 };
	for (unsigned int i = 0; i < table->nr_events && !request->set; i++)
		spellings[i] = match_parse(table->events[i].name);
	status = analyse_core_types(&source, result, error);
	compare_core_types(result);
	notes_add_all(&result->by_core_type->warnings, &table->warnings);
	if (status)
		stalls_result_free(result);
	free(source.inputs);
	free(spellings);
	return status;
}

void stalls_result_free(struct stalls_result *result)
{
	while (result->nr)
		breakdown_free(&result->by_core_type[--result->nr]);
}
