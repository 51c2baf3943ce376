// SPDX-License-Identifier: GPL-2.0
/* A breakdown as JSON. The counts go with it, so that --from reads it again. */
#include <stdlib.h>

#include "cli/stalls/stalls.h"
#include "output/notes.h"

struct document {
	const struct stalls_output *output;
	const struct stalls_result *result;
};

static bool is_estimate(const struct figure *figure)
{
	return figure->what.kind == KIND_ESTIMATE || figure->what.kind == KIND_MEASURED_STALLS;
}

static void put_figures(struct printer *printer, const char *key, const struct breakdown *breakdown,
			enum quantity_kind kind)
{
	open_object(printer, key);
	if (kind == KIND_SPECULATION)
		put(printer, "proxy", as_bool(breakdown->model->speculation_by_proxy));
	for_each_figure(figure, &breakdown->figures)
		if (figure->what.kind == kind && figure->shown)
			put(printer, figure->what.key, as_figure(figure, figure->is.value));
	close_object(printer);
}

static void put_estimate(struct printer *printer, const struct breakdown *breakdown,
			 const struct figure *figure, const struct stalls_request *request)
{
	enum quantity quantity = figure - breakdown->figures.all;
	bool measured = figure->what.kind == KIND_MEASURED_STALLS;

	put(printer, "kind", as_text(measured ? "measured" : "estimate"));
	put(printer, "percent", as_real(figure->is.value));
	put(printer, "event", as_text(breakdown_event_of(breakdown, figure)));
	if (!measured && quantity != MISS_COST)
		put(printer, "penalty", as_real(request->options.penalties[quantity - L1_COST]));
}

/* An estimate has its value beside its bounds; the other figures have theirs elsewhere. */
static void put_bounds(struct printer *printer, const struct breakdown *breakdown, bool estimates,
		       const struct stalls_request *request)
{
	open_object(printer, estimates ? "estimates" : "intervals");
	for_each_figure(figure, &breakdown->figures) {
		if (!figure->shown || is_estimate(figure) != estimates)
			continue;
		open_object(printer, figure->what.key);
		if (estimates)
			put_estimate(printer, breakdown, figure, request);
		put(printer, "low", as_figure(figure, figure->is.low));
		put(printer, "high", as_figure(figure, figure->is.high));
		close_object(printer);
	}
	close_object(printer);
}

static void put_tree(struct printer *printer, const struct figures *figures)
{
	open_object(printer, "nodes");
	for_each_figure(node, figures) {
		if (!node->level || !node->shown)
			continue;
		open_object(printer, node->what.key);
		put(printer, "level", as_u64(node->level));
		put(printer, "parent", as_text(figures->all[node->what.parent].what.key));
		put(printer, "share_of", as_text(node->share_of));
		put(printer, "upper_bound", absent_unless(node->upper_bound, as_bool(true)));
		close_object(printer);
	}
	close_object(printer);
}

static void put_breakdown(struct printer *printer, const struct breakdown *breakdown,
			  const struct stalls_output *output)
{
	char *command = stalls_record_command(breakdown, output->target);

	put(printer, "core_type", as_text(breakdown->core_type));
	put(printer, "model", as_text(breakdown->model->title));
	put(printer, "smt", as_text(smt_mode_name(breakdown->smt)));
	put(printer, "level", as_u64(breakdown->level));
	put_figures(printer, "percent", breakdown, KIND_NODE);
	put_bounds(printer, breakdown, false, output->request);
	put_tree(printer, &breakdown->figures);
	open_array(printer, "over_threshold");
	for (const struct figure **node = breakdown->over_threshold; *node; node++)
		put(printer, NULL, as_text((*node)->what.key));
	close_array(printer);
	put(printer, "bottleneck", as_text(breakdown_bottleneck_key(breakdown)));
	put(printer, "verdict", as_text(breakdown->verdict));
	put(printer, "record_command", as_text(command));
	put_figures(printer, "rates", breakdown, KIND_RATE);
	put_figures(printer, "speculation", breakdown, KIND_SPECULATION);
	put_bounds(printer, breakdown, true, output->request);
	put(printer, "note", as_text(breakdown->model->caveat));
	put(printer, "refused", as_text(breakdown->refusal));
	free(command);
}

static void put_breakdowns(struct printer *printer, const void *data)
{
	const struct document *document = data;
	const struct breakdown *all = document->result->by_core_type;

	put_breakdown(printer, all, document->output);
	if (!all->core_type)
		return;
	open_array(printer, "by_core_type");
	for (unsigned int i = 0; i < document->result->nr; i++) {
		open_object(printer, NULL);
		put_breakdown(printer, &all[i], document->output);
		put_notes(printer, &all[i].warnings, NULL);
		close_object(printer);
	}
	close_array(printer);
}

void stalls_print_json(struct stalls_output *output, const struct count_table *table,
		       const struct stalls_result *result)
{
	const struct counts_result counts = {
		.table = table,
		.kind = "stalls",
		.cpu_model = output->request->cpu_model,
		.notes = &result->by_core_type->warnings,
		.put_rest = put_breakdowns,
		.data = &(struct document){ output, result },
	};

	counts_print_json(output->out, &counts, &output->parts);
}
