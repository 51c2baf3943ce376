// SPDX-License-Identifier: GPL-2.0
/* Divides a table by core type, and for a file finds the model that fits each. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "metrics/topdown/breakdown.h"
#include "metrics/topdown/tree.h"
#include "metrics/vendor.h"
#include "util/alloc.h"

#define MAX_MODELS 64
#define SAME_SHARE 0.05 /* points */

/* The counts of one core type. */
struct source {
	const struct stalls_request *request;
	struct count_source counts;
	struct cpu_model *cpu; /* NULL unless it is known */
};

/* Events that perf counts by default say nothing about the CPU. */
static bool every_cpu_has(struct context *context, const struct input *input)
{
	static const char *const formulas[] = {
		"clks", "insts", "all_branches", "mispredicts", "l3_misses",
	};

	for (size_t i = 0; i < ARRAY_SIZE(formulas); i++) {
		const char *event = builtin_event(context->builtin, formulas[i]);

		if (event && context_input(context, event, INPUT_CORE) == input)
			return true;
	}
	return false;
}

/* How many of the events are particular to @model. @generic has the same rows. */
static int recognise(const struct source *source, const struct builtin_model *model,
		     const bool *generic)
{
	struct analysis analysis;
	const struct count_rows *rows = &analysis.rows;
	int nr = 0;

	analysis_init(&analysis, source->request, &source->counts, model, source->cpu);
	for (unsigned int i = 0; i < analysis.context.nr_builtin; i++) {
		const struct input *input = analysis.context.inputs.all[i];
		bool found = false;

		for (unsigned int row = 0; row < rows->nr && !found; row++)
			found = !generic[row] && count_row_is(rows, &rows->all[row], input);
		nr += found && !every_cpu_has(&analysis.context, input);
	}
	analysis_clear(&analysis);
	return nr;
}

/* For each row, whether its name is a generic one. Free it. */
static bool *find_generic_rows(const struct source *source)
{
	struct context context;
	struct count_rows rows;
	bool *generic;

	context_init(&context, builtin_named("generic"), &source->request->options);
	count_rows_init(&rows, &context, &source->counts, false);
	generic = xcalloc(rows.nr + 1, sizeof(*generic));
	for (unsigned int row = 0; row < rows.nr; row++)
		generic[row] = count_row_is_input(&rows, &rows.all[row]);
	count_rows_clear(&rows);
	context_clear(&context);
	return generic;
}

static bool has_vendor_tree(const struct source *source)
{
	const char *core_type = source->counts.core_type;

	return source->cpu && !builtin_for(source->request->cpu_model, core_type, NULL)->cpus &&
	       vendor_has_tree(source->cpu, cpu_type_named(source->cpu, core_type));
}

/* Those that recognise the most events. */
static unsigned int find_models(const struct source *source, const struct builtin_model **models)
{
	bool *generic = find_generic_rows(source);
	const struct builtin_model *model;
	unsigned int nr = 0;
	int most = 0;

	for (unsigned int i = 0; (model = builtin_at(i)) && nr < MAX_MODELS; i++) {
		bool candidate =
			builtin_is_for(model, source->request->cpu_model, source->counts.core_type);
		int recognised = candidate ? recognise(source, model, generic) : 0;

		if (recognised > most)
			nr = 0;
		if (recognised && recognised >= most) {
			models[nr++] = model;
			most = recognised;
		}
	}
	if (recognise(source, builtin_named("kernel"), generic) > most) {
		models[0] = builtin_named("kernel");
		nr = 1;
	} else if (!nr) {
		models[nr++] = builtin_named("generic");
		if (has_vendor_tree(source))
			models[nr++] = builtin_named("vendor");
	}
	free(generic);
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
		if (quantity_level(node) && fabs(a->figures.all[node].is.value -
						 b->figures.all[node].is.value) > SAME_SHARE)
			return false;
	return true;
}

/* The best of @tried. NULL if another fits as well, and says otherwise. */
static const struct builtin_model *choose(const struct breakdown *tried, unsigned int nr,
					  struct error *error)
{
	const struct breakdown *best = tried;
	bool ambiguous = false;
	char *names = NULL;

	for (unsigned int i = 1; i < nr; i++)
		if (misfit(&tried[i]) < misfit(best))
			best = &tried[i];
	for (unsigned int i = 0; i < nr; i++) {
		if (misfit(&tried[i]) == misfit(best) && tried[i].model->cpus) {
			list_append(&names, ", ", "%s", tried[i].model->first_cpu);
			ambiguous |= !agree(&tried[i], best);
		}
	}
	if (ambiguous)
		error_set(
			error,
			"these events fit several CPUs, whose breakdowns differ. Give --cpu-model one of: %s",
			names);
	free(names);
	return ambiguous ? NULL : best->model;
}

/* Returns whether perf printed the share of any node. */
static bool gather_shares(const struct count_source *source, const struct count **shares)
{
	bool any = false;

	for (unsigned int i = 0; i < source->table->nr_events; i++) {
		struct spelling spelling = spelling_parse(source->table->events[i].name);

		if (!count_is_share(&source->table->events[i]) ||
		    !count_source_has(source, &spelling))
			continue;
		for_each_quantity(node) {
			if (quantity_level(node) &&
			    !strcmp(vendor_node_key(spelling.name), quantities[node].key)) {
				shares[node] = &source->part->counts[i];
				any = true;
			}
		}
	}
	return any;
}

static int analyse(const struct source *source, const struct builtin_model *model,
		   const struct count *const *shares, struct breakdown *breakdown,
		   struct error *error)
{
	struct analysis analysis;
	int status;

	analysis_init(&analysis, source->request, &source->counts, model, source->cpu);
	breakdown->core_type = source->counts.core_type;
	status = breakdown_compute(breakdown, &analysis, shares, error);
	analysis_clear(&analysis);
	return status;
}

/* Levels 1 and 2 decide. */
static const struct builtin_model *guess_model(struct source source, struct error *error)
{
	const struct builtin_model *models[MAX_MODELS], *best = NULL;
	unsigned int nr = find_models(&source, models);
	struct stalls_request request = *source.request;
	struct breakdown *tried;
	int status = 0;

	if (nr == 1)
		return models[0];
	request.level = MIN(request.level, 2);
	source.request = &request;
	tried = xcalloc(nr, sizeof(*tried));
	for (unsigned int i = 0; i < nr && !status; i++)
		status = analyse(&source, models[i], NULL, &tried[i], error);
	if (!status)
		best = choose(tried, nr, error);
	for (unsigned int i = 0; i < nr; i++)
		breakdown_free(&tried[i]);
	free(tried);
	return best;
}

/* The first of @model's CPUs that is hybrid if the counts are, or NULL. */
static struct cpu_model *guess_cpu(const struct source *source, const struct builtin_model *model)
{
	char *names = xstrdup(model->cpus ?: ""), *rest = names, *name;
	struct cpu_model *cpu = NULL;

	while (!cpu && (name = strtok_r(NULL, " ", &rest))) {
		cpu = context_open_cpu(name, source->request->options.events_dir);
		if (cpu && (cpu->nr_core_types > 1) != !!source->counts.core_type)
			cpu = NULL;
	}
	free(names);
	return cpu;
}

static int analyse_counts(struct source *source, struct breakdown *breakdown, struct error *error)
{
	const struct builtin_model *model = guess_model(*source, error);

	if (!model)
		return -1;
	if (!source->cpu && source->request->level > 2)
		source->cpu = guess_cpu(source, model);
	if (analyse(source, model, NULL, breakdown, error))
		return -1;
	if (!source->request->cpu_model && model->cpus)
		breakdown_warn(breakdown, "model-assumed",
			       "The events' names suggest %s%s%s; --cpu-model names another CPU.",
			       model->title,
			       source->cpu ? ", and the deeper levels are those of " : "",
			       source->cpu ? source->cpu->name : "");
	return 0;
}

static int analyse_source(const struct stalls_request *request, const struct count_source *counts,
			  struct breakdown *breakdown, struct error *error)
{
	const struct count *shares[NR_QUANTITIES] = { 0 };
	struct source source = { request, *counts };

	if (request->set) {
		source.cpu = request->set->model;
		return analyse(&source,
			       request->models[cpu_type_named(source.cpu, counts->core_type)], NULL,
			       breakdown, error);
	}
	if (gather_shares(counts, shares))
		return analyse(&source, builtin_named("printed"), shares, breakdown, error);
	if (request->cpu_model)
		source.cpu = context_open_cpu(request->cpu_model, request->options.events_dir);
	return analyse_counts(&source, breakdown, error);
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
	struct count_source sources[PMUSTALL_MAX_CORE_TYPES];
	unsigned int nr = count_sources(table, sources);

	*result = (struct stalls_result){ 0 };
	for (unsigned int i = 0; i < nr; i++) {
		if (analyse_source(request, &sources[i], &result->by_core_type[result->nr++],
				   error)) {
			stalls_result_free(result);
			return -1;
		}
	}
	compare_core_types(result);
	notes_add_all(&result->by_core_type->warnings, &table->warnings);
	return 0;
}

void stalls_result_free(struct stalls_result *result)
{
	while (result->nr)
		breakdown_free(&result->by_core_type[--result->nr]);
}
