// SPDX-License-Identifier: GPL-2.0
/* A breakdown for people: a tree with bars, or with -I a line for each interval. */
#include <stdlib.h>
#include <string.h>

#include "cli/stalls/stalls.h"
#include "metrics/topdown/match.h"

#define LABEL_WIDTH 24
#define BAR_WIDTH 25

static void print_number(FILE *out, enum quantity quantity, double value, int width)
{
	if (quantities[quantity].unit == UNIT_COUNT)
		fprintf(out, "%*s", width, text_grouped(count_round(value)).text);
	else
		fprintf(out, quantities[quantity].unit == UNIT_RATIO ? "%*.2f" : "%*.1f", width,
			value);
}

static bool has_width(const struct bounded *is)
{
	return is->low < is->high;
}

static void print_value(FILE *out, enum quantity quantity, const struct bounded *is, int width)
{
	if (isnan(is->value)) {
		fprintf(out, "%*s", width, "n/a");
		return;
	}
	print_number(out, quantity, is->value, width - (quantities[quantity].unit == UNIT_PERCENT));
	if (quantities[quantity].unit == UNIT_PERCENT)
		fputc('%', out);
}

static void print_bounds(FILE *out, enum quantity quantity, const struct bounded *is, int width)
{
	fputs("  [", out);
	print_number(out, quantity, is->low, width);
	fputs(", ", out);
	print_number(out, quantity, is->high, width);
	fputc(']', out);
}

static bool has_intervals(const struct breakdown *breakdown)
{
	for_each_quantity(node)
		if (quantity_level(node) && breakdown->figures[node].shown &&
		    has_width(&breakdown->figures[node].is))
			return true;
	return false;
}

static void print_node(FILE *out, const struct breakdown *breakdown, enum quantity node)
{
	const struct bounded *is = &breakdown->figures[node].is;
	int indent = 2 * quantity_level(node);
	const char *bar = text_bar(is->value / 100, BAR_WIDTH);
	bool marked = node == breakdown->bottleneck;

	fprintf(out, "%s%*s%-*s", marked ? text_style(out, STYLE_RED) : "", indent, "",
		LABEL_WIDTH - indent, quantities[node].label);
	print_value(out, node, is, 7);
	if (has_intervals(breakdown) && !isnan(is->low))
		print_bounds(out, node, is, 5);
	else if (has_intervals(breakdown) && !isnan(is->value))
		fprintf(out, "  %14s", "no interval");
	if (*bar)
		fprintf(out, "  %s", bar);
	if (breakdown->figures[node].above_parent)
		fputs("  (above its parent)", out);
	if (marked)
		fprintf(out, "  <==%s", text_style(out, STYLE_PLAIN));
	fputc('\n', out);
}

static bool has_kind(const struct breakdown *breakdown, enum quantity_kind kind)
{
	for_each_quantity(quantity)
		if (quantities[quantity].kind == kind && breakdown->figures[quantity].shown)
			return true;
	return false;
}

static void print_figures(const struct stalls_output *output, const struct breakdown *breakdown,
			  enum quantity_kind kind, const char *title)
{
	FILE *out = output->out;

	if (!has_kind(breakdown, kind))
		return;
	fprintf(out, "\n%s\n", title);
	for_each_quantity(quantity) {
		const struct figure *figure = &breakdown->figures[quantity];
		const char *event = breakdown_event_of(breakdown, quantity);

		if (quantities[quantity].kind != kind || !figure->shown)
			continue;
		fprintf(out, "  %-*s", LABEL_WIDTH - 2, quantities[quantity].label);
		print_value(out, quantity, &figure->is, kind == KIND_SPECULATION ? 15 : 7);
		if (has_width(&figure->is))
			print_bounds(out, quantity, &figure->is, 0);
		if (event)
			fprintf(out, "  %s", event);
		if (event && kind == KIND_ESTIMATE)
			fprintf(out, " x %g cycles",
				output->request->penalties[quantity - L1_COST]);
		fputc('\n', out);
	}
}

static void print_title(FILE *out, const char *part, const struct breakdown *breakdown)
{
	if (part)
		text_printf(out, STYLE_BOLD "%s\n", part);
	text_printf(out, STYLE_BOLD "%s%s%s", breakdown->core_type ?: "",
		    breakdown->core_type ? ": " : "", breakdown->model->title);
	if (breakdown->smt)
		fprintf(out, ", --smt %s", smt_mode_name(breakdown->smt));
	fputs(text_style(out, STYLE_PLAIN), out);
	if (has_kind(breakdown, KIND_NODE))
		fprintf(out, ": share of %s%s",
			breakdown->figures[STALLED].shown ? "cycles" : "slots",
			has_intervals(breakdown) ? " [95% interval]" : "");
	fputc('\n', out);
}

static void print_ranking(FILE *out, const struct breakdown *breakdown)
{
	if (breakdown->over_threshold[0] && !breakdown->figures[STALLED].shown)
		fputs("\nOver their thresholds, largest first\n", out);
	for (const enum quantity *node = breakdown->over_threshold; *node; node++) {
		const struct bounded *is = &breakdown->figures[*node].is;

		if (!quantities[*node].threshold)
			continue;
		fprintf(out, "  %-*s", LABEL_WIDTH - 2, quantities[*node].label);
		print_value(out, *node, is, 7);
		if (is->value > quantities[*node].threshold)
			fprintf(out, "  > %g%%\n", quantities[*node].threshold);
		else
			fputs("  for its heavy operations\n", out);
	}
}

static void print_verdict(const struct stalls_output *output, const struct breakdown *breakdown)
{
	char *command = stalls_record_command(breakdown, output->target);

	fputc('\n', output->out);
	text_wrap(output->out, 0, "%s%s", command ? "Verdict: " : "", breakdown->verdict);
	if (command)
		text_printf(output->out, "To find the code responsible:\n  %s\n", command);
	free(command);
}

static void print_breakdown(const struct stalls_output *output, const char *part,
			    const struct breakdown *breakdown)
{
	FILE *out = output->out;
	const char *caveat = breakdown->verdict ? breakdown->model->caveat : NULL;

	print_title(out, part, breakdown);
	if (has_kind(breakdown, KIND_NODE))
		fputc('\n', out);
	for_each_quantity(node)
		if (quantity_level(node) && breakdown->figures[node].shown)
			print_node(out, breakdown, node);
	print_ranking(out, breakdown);
	if (breakdown->verdict)
		print_verdict(output, breakdown);
	print_figures(output, breakdown, KIND_RATE, "Measured");
	print_figures(
		output, breakdown, KIND_SPECULATION,
		breakdown->model->speculation_by_proxy ?
			"Speculation, by proxies: this CPU counts neither wasted uops nor recovery" :
			"Speculation");
	print_figures(output, breakdown, KIND_ESTIMATE,
		      "Estimated, not measured: misses times a latency, as a share of cycles");
	print_figures(output, breakdown, KIND_MEASURED_STALLS, "Measured, as a share of cycles");
	if (breakdown->warnings.nr || caveat)
		fputc('\n', out);
	for (size_t i = 0; i < breakdown->warnings.nr; i++) {
		const char *message = breakdown->warnings.all[i].message;

		text_wrap(out, 0, "%s: %s", message == breakdown->refusal ? "Refused" : "Warning",
			  message);
	}
	if (caveat)
		text_wrap(out, 0, "Note: %s", caveat);
}

/* An interval names its warnings by code; the message is given the first time. */
static void print_new_warnings(struct stalls_output *output, const struct breakdown *breakdown)
{
	for (size_t i = 0; i < breakdown->warnings.nr; i++) {
		const struct note *warning = &breakdown->warnings.all[i];

		if (match_word(output->said, warning->code))
			continue;
		text_wrap(output->out, 0, "%s: %s", warning->code, warning->message);
		list_append(&output->said, " ", "%s", warning->code);
	}
}

static bool is_column(const struct breakdown *breakdown, enum quantity quantity, int asked_level)
{
	enum quantity_kind kind = quantities[quantity].kind;

	/* Level 2 makes the line long, so only -l 2 shows more of it than the bottleneck. */
	if (quantity_level(quantity) == 2)
		return asked_level == 2 && breakdown->figures[quantity].shown;
	return breakdown->figures[quantity].shown && kind != KIND_SPECULATION &&
	       (kind != KIND_ESTIMATE || quantity == MISS_COST);
}

static void print_interval(struct stalls_output *output, const struct count_table *table,
			   const struct breakdown *breakdown)
{
	const struct note *warnings = breakdown->warnings.all;
	FILE *out = output->out;

	fprintf(out, "%9.3f s", (double)table->time / 1e9);
	if (table->name)
		text_printf(out, "  %s", table->name);
	if (breakdown->core_type)
		text_printf(out, "  %s", breakdown->core_type);
	for_each_quantity(quantity) {
		const struct bounded *is = &breakdown->figures[quantity].is;

		if (!is_column(breakdown, quantity, output->request->level))
			continue;
		fprintf(out, "  %s ",
			quantity == MISS_COST ? "estimate" : quantities[quantity].key);
		print_value(out, quantity, is, 6);
		if (has_width(is))
			fprintf(out, " +-%.1f", (is->high - is->low) / 2);
	}
	if (breakdown->bottleneck)
		fprintf(out, "  <== %s", quantities[breakdown->bottleneck].key);
	for (size_t i = 0; i < breakdown->warnings.nr; i++)
		if (!i || strcmp(warnings[i].code, warnings[i - 1].code))
			fprintf(out, "  (%s)", warnings[i].code);
	fputc('\n', out);
	print_new_warnings(output, breakdown);
}

void stalls_print_text(struct stalls_output *output, const struct count_table *table,
		       const struct stalls_result *result)
{
	for (unsigned int i = 0; i < result->nr; i++) {
		if (table->is_interval) {
			print_interval(output, table, &result->by_core_type[i]);
			continue;
		}
		if (i || output->continued || output->out == stderr)
			fputc('\n', output->out);
		print_breakdown(output, table->name, &result->by_core_type[i]);
	}
}
