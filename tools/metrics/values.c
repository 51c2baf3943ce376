// SPDX-License-Identifier: GPL-2.0
/* The values of selected metrics on a table's counts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/evaluate.h"
#include "metrics/selection.h"
#include "metrics/vendor.h"

#define MOST_NAMES 4
#define TOLERANCE 0.05 /* Counts of different times put a node this far below 0. */

/* The counts of one core type in one part of a table. It must stay where it is. */
struct view {
	const char *core_type;
	const struct count_part *part; /* NULL for the whole */
	struct context context;
	struct count_rows rows;
	struct evaluation evaluation;
};

static void view_clear(struct view *view)
{
	evaluation_clear(&view->evaluation);
	count_rows_clear(&view->rows);
	context_clear(&view->context);
}

static void view_with(struct view *view, const struct selection *selection,
		      const struct count_source *source, const struct builtin_model *model)
{
	bool live = selection->options.this_machine;

	*view = (struct view){ source->core_type, .evaluation.rows = &view->rows };
	context_init(&view->context, model, &selection->options);
	context_set_cpu(&view->context, selection->cpu, source->core_type);
	view->context.options.from_file = !live;
	count_rows_init(&view->rows, &view->context, source, selection->cpu && !live);
	view->context.options.smt = count_rows_smt(&view->rows, selection->options.smt);
}

static bool gives_retiring(struct view *view)
{
	const struct formula *retiring = formula_builtin(&view->context, "retiring");

	return retiring && !isnan(evaluate(&view->evaluation, retiring, false).value);
}

/* A file is read with the first built-in model that it has the slots of; else with the first. */
static void view_init(struct view *view, const struct selection *selection,
		      const struct count_source *source, unsigned int type)
{
	const struct builtin_model *first = builtin_named("generic");

	if (type != ALL_CORE_TYPES)
		first = selection->models[type] ?:
				builtin_for(selection->cpu->name, source->core_type, NULL);
	for (const struct builtin_model *model = first;
	     model->cpus && !selection->options.this_machine;
	     model = builtin_for(selection->cpu->name, source->core_type, model)) {
		view_with(view, selection, source, model);
		if (gives_retiring(view))
			return;
		view_clear(view);
	}
	view_with(view, selection, source, first);
}

static char *why_missing(const struct view *view, const struct inputs *missing)
{
	bool asked_for = false;
	char *names, *reason;

	for (unsigned int i = 0; i < missing->nr; i++)
		asked_for |= count_rows_have(&view->rows, missing->all[i]) &&
			     view->context.options.this_machine;
	if (view->context.options.this_machine && !asked_for)
		return inputs_obstacle(missing);
	names = inputs_text(missing, MOST_NAMES);
	reason = xasprintf("there is no count of %s", names);
	free(names);
	return reason;
}

static char *why_doubtful(const struct view *view, const struct bounded *is,
			  const struct support *support)
{
	if (isnan(is->value))
		return support->missing.nr ? why_missing(view, &support->missing) :
					     xstrdup("a count to divide by is 0");
	if (support->too_short)
		return xstrdup("the run was too short for an interval");
	return isnan(is->low) ? xstrdup("its counts were scaled, and have no interval") : NULL;
}

static void warn_of_support(struct notes *warnings, const struct support *support)
{
	for (unsigned int i = 0; i < support->lacked.nr; i++)
		if (support->lacked.all[i]->kind == INPUT_CLOCK)
			notes_add(warnings, NOTE_WARNING, "tsc-rate-assumed", TSC_RATE_ASSUMED);
		else
			notes_add(warnings, NOTE_WARNING, "uncorrected",
				  "With no count of %s, the top-down shares lack its correction.",
				  support->lacked.all[i]->name);
	if (support->modes & (support->modes - 1))
		notes_add(warnings, NOTE_WARNING, "mixed-modes", MIXED_MODES);
}

/* As stalls does, a node is 0 where it is a little below, and unknown where it is far. */
static void check_node(struct metric_value *value)
{
	const struct metric *metric = value->metric;
	struct bounded *is = &value->is;

	if (fmax(is->value, is->high) * vendor_node_scale(metric) < -TOLERANCE * metric->scale) {
		free(value->reason);
		value->reason = xasprintf("it comes out negative, at %.3g", is->value);
		*is = (struct bounded){ NAN, NAN, NAN };
	}
	*is = (struct bounded){ is->value < 0 ? 0 : is->value, is->low < 0 ? 0 : is->low,
				is->high < 0 ? 0 : is->high };
}

static void add_value(struct metric_values *values, struct view *view, const struct metric *metric)
{
	const struct formula *formula = formula_of(&view->context, metric);
	struct bounded is = evaluate(&view->evaluation, formula, metric->level > 2);
	struct support support = evaluation_support(&view->evaluation, formula);
	struct metric_value value = {
		.metric = metric,
		.core_type = view->core_type,
		.part = view->part,
		.is = { metric->scale * is.value, metric->scale * is.low, metric->scale * is.high },
		.upper_bound = formula->upper_bound,
		.reason = why_doubtful(view, &is, &support),
	};

	if (metric->level)
		check_node(&value);
	if (!isnan(is.value))
		warn_of_support(&values->warnings, &support);
	support_free(&support);
	/* A CPU of another type, or a thread that never ran, has nothing to say. */
	if (view->part && isnan(is.value)) {
		free(value.reason);
		return;
	}
	values->all = array_grow(values->all, values->nr, sizeof(value));
	values->all[values->nr++] = value;
}

static void compute_source(const struct selection *selection, const struct count_source *source,
			   unsigned int type, bool by_cpu, struct metric_values *values)
{
	const struct count_table *table = source->table;
	unsigned int nr_cpus = by_cpu ? table->nr_cpus : 0, nr = 1 + nr_cpus + table->nr_threads;
	struct view *views = xcalloc(nr, sizeof(*views));

	view_init(views, selection, source, type);
	for (unsigned int i = 1; i < nr; i++) {
		struct count_source part = *source;

		part.part = i <= nr_cpus ? &table->by_cpu[i - 1] :
					   &table->by_thread[i - 1 - nr_cpus];
		view_with(&views[i], selection, &part, views->context.builtin);
		views[i].part = part.part;
	}
	for (unsigned int m = 0; m < selection->nr; m++)
		for (unsigned int i = 0; i < nr && selection->all[m].type == type; i++)
			add_value(values, &views[i], selection->all[m].metric);
	for (unsigned int i = 0; i < nr; i++)
		view_clear(&views[i]);
	free(views);
}

void selection_compute(const struct selection *selection, const struct count_table *table,
		       bool by_cpu, struct metric_values *values)
{
	const struct count_source whole = { table, &table->total };
	struct count_source sources[PMUSTALL_MAX_CORE_TYPES];
	unsigned int nr = count_sources(table, sources);

	/* Our own tables have each generic event's sum over the core types, and perf's do not. */
	if (table->nr_core_types)
		compute_source(selection, &whole, ALL_CORE_TYPES, by_cpu, values);
	for (unsigned int i = 0; i < nr; i++) {
		if (!table->nr_core_types)
			compute_source(selection, &sources[i], ALL_CORE_TYPES, by_cpu, values);
		if (selection->cpu)
			compute_source(selection, &sources[i],
				       cpu_type_named(selection->cpu, sources[i].core_type), by_cpu,
				       values);
	}
}

void metric_values_clear(struct metric_values *values)
{
	for (unsigned int i = 0; i < values->nr; i++)
		free(values->all[i].reason);
	free(values->all);
	notes_clear(&values->warnings);
}
