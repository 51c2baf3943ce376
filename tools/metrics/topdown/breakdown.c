// SPDX-License-Identifier: GPL-2.0
/* Computes the figures of one core type with one model. */
#include <stdlib.h>

#include "metrics/topdown/breakdown.h"
#include "metrics/topdown/tree.h"

void analysis_init(struct analysis *analysis, const struct stalls_request *request,
		   const struct count_source *source, const struct builtin_model *model,
		   struct cpu_model *cpu)
{
	struct context *context = &analysis->context;

	*analysis = (struct analysis){ request, .evaluation.rows = &analysis->rows };
	context_init(context, model, &request->options);
	context_set_cpu(context, cpu, source->core_type);
	context->options.from_file = !request->set;
	count_rows_init(&analysis->rows, context, source, request->cpu_model && !request->set);
	context->options.smt = count_rows_smt(&analysis->rows, request->options.smt);
}

void analysis_clear(struct analysis *analysis)
{
	evaluation_clear(&analysis->evaluation);
	count_rows_clear(&analysis->rows);
	context_clear(&analysis->context);
}

const char *breakdown_event_of(const struct breakdown *breakdown, const struct figure *figure)
{
	return figure->what.count ? builtin_event(breakdown->model, figure->what.count) : NULL;
}

double breakdown_total(const struct breakdown *breakdown, unsigned int *nr_unknown)
{
	double total = 0;

	*nr_unknown = 0;
	for_each_figure(figure, &breakdown->figures) {
		if (figure->level == 1 && figure_known(figure))
			total += figure->is.value;
		else if (figure->level == 1 && figure->shown)
			++*nr_unknown;
	}
	return total;
}

/* For a task, perf scales each core type's count up to the whole run; this undoes that. */
static double most_counted(const struct count_rows *rows, const char *name)
{
	const struct input *input = context_input(rows->context, name, INPUT_CORE);
	double most = 0;

	for_each_row(row, rows) {
		const struct count *count = row->count;
		bool from_perf = count->status == COUNT_ESTIMATED && isnan(count->low);

		if (count_row_is(rows, row, input))
			most = fmax(most, count->value * (from_perf ? count->running : 1));
	}
	return most;
}

static void measure_activity(struct breakdown *breakdown, const struct count_rows *rows)
{
	const char *slots = builtin_event(breakdown->model, "all_slots");

	breakdown->cycles = fmax(most_counted(rows, "cycles"),
				 most_counted(rows, "CPU_CLK_UNHALTED.THREAD_ANY"));
	if (slots)
		breakdown->cycles =
			fmax(breakdown->cycles,
			     most_counted(rows, slots) / fmax(breakdown->model->width, 1));
	for_each_row(row, rows)
		if (count_row_is_input(rows, row))
			breakdown->running = fmax(breakdown->running, row->count->running);
}

static void compute_figure(struct figure *figure, struct evaluation *evaluation)
{
	figure->is = figure_evaluate(figure, evaluation);
	figure->support = evaluation_support(evaluation, figure->formula);
	figure->over_threshold = figure->threshold &&
				 evaluate(evaluation, figure->threshold, true).value > 0;
}

static void take_shares(struct breakdown *breakdown, const struct stalls_request *request,
			const struct count *const *shares)
{
	for_each_quantity(node) {
		struct figure *figure = &breakdown->figures.all[node];
		const struct count *share = shares[node];

		if (!share && (quantity_level(node) != 1 || node > RETIRING))
			continue;
		figure->shown = quantity_is_wanted(node, request->level, &request->options);
		if (share && count_has_value(share)) {
			figure->is = (struct bounded){ share->value, share->low, share->high };
			breakdown->running = fmax(breakdown->running, share->running);
		}
	}
}

/* Of what was not asked for by name, show only what the counts have something to say about. */
static void hide_unasked(struct breakdown *breakdown, const struct stalls_request *request)
{
	breakdown->level = 1;
	for_each_figure(node, &breakdown->figures)
		if (node->level > breakdown->level &&
		    (request->level ? node->shown : figure_known(node)))
			breakdown->level = node->level;
	for_each_figure(figure, &breakdown->figures) {
		enum quantity_kind kind = figure->what.kind;

		if (figure->level > breakdown->level ||
		    ((kind == KIND_SPECULATION || kind == KIND_RATE ||
		      figure == &breakdown->figures.all[FULL_BUFFER_SHARE]) &&
		     figure->support.missing.nr))
			figure->shown = false;
	}
}

int breakdown_compute(struct breakdown *breakdown, struct analysis *analysis,
		      const struct count *const *shares, struct error *error)
{
	struct context *context = &analysis->context;
	bool sound;

	breakdown->model = context->builtin;
	if (figures_make(&breakdown->figures, context, analysis->request->level, error))
		return -1;
	for_each_figure(figure, &breakdown->figures) {
		if (!figure->formula)
			continue;
		compute_figure(figure, &analysis->evaluation);
		if (figure->shown && figure->formula->depends_on_smt)
			breakdown->smt = context->options.smt;
	}
	measure_activity(breakdown, &analysis->rows);
	if (shares)
		take_shares(breakdown, analysis->request, shares);
	hide_unasked(breakdown, analysis->request);
	sound = breakdown_check(breakdown);
	breakdown_rank(breakdown);
	if (sound) {
		breakdown_explain(breakdown, analysis);
		breakdown_judge(breakdown, context);
	}
	return *context->error.text ? error_set(error, "%s", context->error.text) : 0;
}

void breakdown_free(struct breakdown *breakdown)
{
	figures_free(&breakdown->figures);
	notes_clear(&breakdown->warnings);
	free(breakdown->over_threshold);
	free(breakdown->verdict);
	free(breakdown->event_to_sample);
}
