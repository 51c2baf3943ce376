// SPDX-License-Identifier: GPL-2.0
/*
 * A breakdown as CSV: a row for each figure, for the verdict and for each warning. The
 * counts go with it, so that --from reads it again.
 */
#include "cli/stalls/stalls.h"

struct lines {
	struct printer printer;
	const struct count_table *table;
	const char *core_type; /* or NULL */
};

/* What is left out stays empty. */
struct line {
	const char *kind, *name;
	struct value value, low, high;
	const char *unit, *message;
	struct value running, status, group;
};

static void put_line(struct lines *lines, struct line line)
{
	const struct count_table *table = lines->table;
	const char *digits = line.status.type ? "%.6f" : "%.4f"; /* a count, or a figure */
	const struct column columns[] = {
		{ "time", null_unless(table->is_interval, as_u64(table->time)) },
		{ "core_type", as_text(lines->core_type) },
		{ "kind", as_text(line.kind) },
		{ "name", as_text(line.name) },
		{ "value", line.value, .digits = digits },
		{ "low", line.low, .digits = digits },
		{ "high", line.high, .digits = digits },
		{ "unit", as_text(line.unit) },
		{ "message", as_text(line.message) },
		{ "running", line.running },
		{ "status", line.status },
		{ "group", line.group },
		{ table->name ? "part" : NULL, as_text(table->name) },
	};

	put_row(&lines->printer, columns);
}

static void put_message(struct lines *lines, const char *kind, const char *name,
			const char *message)
{
	put_line(lines, (struct line){ kind, name, .message = message });
}

static const char *kind_of(const struct breakdown *breakdown, const struct figure *figure)
{
	static const char *const kinds[] = {
		[KIND_NODE] = "node",
		[KIND_SPECULATION] = "speculation",
		[KIND_RATE] = "measured",
		[KIND_ESTIMATE] = "estimate",
		[KIND_MEASURED_STALLS] = "measured",
	};
	enum quantity_kind kind = figure->what.kind;

	return kind == KIND_SPECULATION && breakdown->model->speculation_by_proxy ? "proxy" :
										    kinds[kind];
}

static void put_figure(struct lines *lines, const char *kind, const struct figure *figure)
{
	const struct bounded *is = &figure->is;
	const char *remark = figure->level > 2 ? figure->share_of : NULL;

	if (figure->upper_bound)
		remark = "upper bound";
	put_line(lines, (struct line){ kind, figure->what.key, as_figure(figure, is->value),
				       as_figure(figure, is->low), as_figure(figure, is->high),
				       figure->what.unit == UNIT_PERCENT ? "%" : NULL,
				       isnan(is->value) ? "unknown" : remark });
}

static void put_breakdown(struct lines *lines, const struct breakdown *breakdown)
{
	lines->core_type = breakdown->core_type;
	for_each_figure(figure, &breakdown->figures)
		if (figure->shown)
			put_figure(lines, kind_of(breakdown, figure), figure);
	for (const struct figure **node = breakdown->over_threshold; *node; node++)
		put_figure(lines, "over_threshold", *node);
	if (breakdown->verdict)
		put_message(lines, "verdict", breakdown_bottleneck_key(breakdown),
			    breakdown->verdict);
	for (size_t i = 0; i < breakdown->warnings.nr; i++) {
		const struct note *warning = &breakdown->warnings.all[i];

		put_message(lines, warning->message == breakdown->refusal ? "refusal" : "warning",
			    warning->code, warning->message);
	}
	if (breakdown->model->caveat)
		put_message(lines, "note", NULL, breakdown->model->caveat);
}

static void put_count(struct lines *lines, const struct count_part *part, unsigned int index)
{
	const struct count_event *event = &lines->table->events[index];
	const struct count *count = &part->counts[index];

	lines->core_type = part->core_type;
	put_line(lines,
		 (struct line){ "count", event->name, as_amount(event, count->value),
				as_amount(event, count->low), as_amount(event, count->high),
				event->unit, count_reason(count), as_real(count->running),
				as_text(count_status_name(count->status)), as_u64(event->group) });
}

void stalls_print_csv(struct stalls_output *output, const struct count_table *table,
		      const struct stalls_result *result)
{
	struct lines lines = { printer_for(output->out, FORMAT_CSV), table };

	lines.printer.headed = output->continued;
	for (unsigned int i = 0; i < result->nr; i++)
		put_breakdown(&lines, &result->by_core_type[i]);
	for (unsigned int event = 0; event < table->nr_events; event++) {
		put_count(&lines, &table->total, event);
		for (unsigned int i = 0; i < table->nr_core_types; i++)
			put_count(&lines, &table->by_core_type[i], event);
	}
	lines.core_type = NULL;
	if (output->request->cpu_model)
		put_message(&lines, "cpu_model", output->request->cpu_model, NULL);
}
