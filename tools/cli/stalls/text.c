// SPDX-License-Identifier: GPL-2.0
/* A breakdown for people: a tree with bars, or with -I a line for each interval. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/stalls/stalls.h"

#define LABEL_WIDTH 24
#define BAR_WIDTH 25
#define DEEP_BAR_WIDTH 15 /* the labels are longer, and each has its kind */

/* What all lines of one tree have in common. */
struct layout {
	FILE *out;
	const struct breakdown *breakdown;
	int label_width; /* with the indent */
	bool intervals;
};

static void print_number(FILE *out, const struct figure *figure, double value, int width)
{
	if (figure->what.unit == UNIT_COUNT)
		fprintf(out, "%*s", width, text_grouped(count_round(value)).text);
	else
		fprintf(out, figure->what.unit == UNIT_RATIO ? "%*.2f" : "%*.1f", width, value);
}

static bool has_width(const struct bounded *is)
{
	return is->low < is->high;
}

static void print_value(FILE *out, const struct figure *figure, int width)
{
	bool percent = figure->what.unit == UNIT_PERCENT;

	if (isnan(figure->is.value)) {
		fprintf(out, "%*s", width, "n/a");
		return;
	}
	print_number(out, figure, figure->is.value, width - percent);
	if (percent)
		fputc('%', out);
}

static void print_bounds(FILE *out, const struct figure *figure, int width)
{
	fputs("  [", out);
	print_number(out, figure, figure->is.low, width);
	fputs(", ", out);
	print_number(out, figure, figure->is.high, width);
	fputc(']', out);
}

static bool is_in_tree(const struct figure *figure)
{
	return figure->level && figure->shown && !figure->pruned;
}

static struct layout lay_out(FILE *out, const struct breakdown *breakdown)
{
	struct layout layout = { out, breakdown, LABEL_WIDTH };

	for_each_figure(node, &breakdown->figures) {
		if (!is_in_tree(node))
			continue;
		layout.intervals |= has_width(&node->is);
		layout.label_width =
			MAX(layout.label_width, 2 * node->level + text_width(node->what.label));
	}
	return layout;
}

static void print_node(const struct layout *layout, const struct figure *node)
{
	bool marked = node == layout->breakdown->bottleneck, deep = layout->breakdown->level > 2;
	const char *bar = text_bar(node->is.value > 100 ? 1 : node->is.value / 100,
				   deep ? DEEP_BAR_WIDTH : BAR_WIDTH);
	int indent = 2 * node->level;
	FILE *out = layout->out;

	fputs(marked ? text_style(out, STYLE_RED) : "", out);
	text_printf(out, "%*s%-*s", indent, "", layout->label_width - indent, node->what.label);
	print_value(out, node, 7);
	if (layout->intervals && !isnan(node->is.low))
		print_bounds(out, node, 5);
	else if (layout->intervals && !isnan(node->is.value))
		fprintf(out, "  %14s", "no interval");
	if (deep && figure_known(node))
		fprintf(out, "  %-*s", *bar ? 8 : 0,
			node->upper_bound ? "at most" : node->share_of);
	if (*bar)
		fprintf(out, "  %s", bar);
	if (node->above_parent)
		fputs("  (above its parent)", out);
	if (marked)
		fprintf(out, "  <==%s", text_style(out, STYLE_PLAIN));
	fputc('\n', out);
}

/* The vendors list their nodes by name, so those go by size. */
static int in_printing_order(const void *one, const void *other)
{
	const struct figure *a = *(const struct figure *const *)one;
	const struct figure *b = *(const struct figure *const *)other;

	if (a->level <= 2 || b->level <= 2)
		return COMPARE(a, b);
	return COMPARE(fmax(b->is.value, -1), fmax(a->is.value, -1)) ?: COMPARE(a, b);
}

static void print_children(const struct layout *layout, unsigned int parent)
{
	const struct figures *figures = &layout->breakdown->figures;
	const struct figure **children = xcalloc(figures->nr, sizeof(const struct figure *));
	unsigned int nr = 0;

	for_each_figure(node, figures)
		if (is_in_tree(node) && node->what.parent == parent)
			children[nr++] = node;
	qsort(children, nr, sizeof(const struct figure *), in_printing_order);
	for (unsigned int i = 0; i < nr; i++) {
		print_node(layout, children[i]);
		print_children(layout, children[i] - figures->all);
	}
	free(children);
}

static bool has_kind(const struct breakdown *breakdown, enum quantity_kind kind)
{
	for_each_figure(figure, &breakdown->figures)
		if (figure->what.kind == kind && figure->shown)
			return true;
	return false;
}

static void print_figures(const struct stalls_output *output, const struct breakdown *breakdown,
			  enum quantity_kind kind, const char *title)
{
	const double *penalties = output->request->options.penalties;
	FILE *out = output->out;

	if (!has_kind(breakdown, kind))
		return;
	fprintf(out, "\n%s\n", title);
	for_each_figure(figure, &breakdown->figures) {
		const char *event = breakdown_event_of(breakdown, figure);

		if (figure->what.kind != kind || !figure->shown)
			continue;
		fprintf(out, "  %-*s", LABEL_WIDTH - 2, figure->what.label);
		print_value(out, figure, kind == KIND_SPECULATION ? 15 : 7);
		if (has_width(&figure->is))
			print_bounds(out, figure, 0);
		if (event)
			fprintf(out, "  %s", event);
		if (event && kind == KIND_ESTIMATE)
			fprintf(out, " x %g cycles",
				penalties[figure - &breakdown->figures.all[L1_COST]]);
		fputc('\n', out);
	}
}

static void print_title(const struct layout *layout, const char *part)
{
	const struct breakdown *breakdown = layout->breakdown;
	const char *whole = breakdown->figures.all[STALLED].shown ? "cycles" : "slots";
	FILE *out = layout->out;

	if (part)
		text_printf(out, STYLE_BOLD "%s\n", part);
	text_printf(out, STYLE_BOLD "%s%s%s", breakdown->core_type ?: "",
		    breakdown->core_type ? ": " : "", breakdown->model->title);
	if (breakdown->smt)
		fprintf(out, ", --smt %s", smt_mode_name(breakdown->smt));
	fputs(text_style(out, STYLE_PLAIN), out);
	if (breakdown->level > 2)
		fprintf(out, ", to level %d: each node's share%s, and of what", breakdown->level,
			layout->intervals ? " [95% interval]" : "");
	else if (has_kind(breakdown, KIND_NODE))
		fprintf(out, ": share of %s%s", whole, layout->intervals ? " [95% interval]" : "");
	fputc('\n', out);
}

static void print_tree(const struct layout *layout)
{
	if (has_kind(layout->breakdown, KIND_NODE))
		fputc('\n', layout->out);
	print_children(layout, NO_QUANTITY);
	if (layout->breakdown->level <= 2 || layout->breakdown->refusal)
		return;
	fputc('\n', layout->out);
	text_wrap(
		layout->out, 2,
		"Below level 2, these are the nodes over their thresholds and their siblings; --json has all. Shares of cycles overlap and estimates are counts times a latency, so they need not add up to their parent.");
}

static void print_ranking(const struct layout *layout)
{
	const struct breakdown *breakdown = layout->breakdown;
	FILE *out = layout->out;

	if (breakdown->over_threshold[0] && !breakdown->figures.all[STALLED].shown)
		fputs("\nOver their thresholds, largest first\n", out);
	for (const struct figure **ranked = breakdown->over_threshold; *ranked; ranked++) {
		const struct figure *node = *ranked;

		if (!node->what.threshold)
			continue;
		text_printf(out, "  %-*s", layout->label_width - 2, node->what.label);
		print_value(out, node, 7);
		if (node->is.value > node->what.threshold)
			fprintf(out, "  > %g%%", node->what.threshold);
		else if (node->level == 1)
			fputs("  for its heavy operations", out);
		fputc('\n', out);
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
	const struct layout layout = lay_out(out, breakdown);

	print_title(&layout, part);
	print_tree(&layout);
	print_ranking(&layout);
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

static bool is_column(const struct breakdown *breakdown, const struct figure *figure,
		      int asked_level)
{
	enum quantity_kind kind = figure->what.kind;

	/* The lower levels make the line long, so they show only when asked for, and then pruned. */
	if (figure->level > 1)
		return asked_level == 2 ? figure->shown : asked_level && figure->over_threshold;
	return figure->shown && kind != KIND_SPECULATION &&
	       (kind != KIND_ESTIMATE || figure == &breakdown->figures.all[MISS_COST]);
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
	for_each_figure(figure, &breakdown->figures) {
		if (!is_column(breakdown, figure, output->request->level))
			continue;
		text_printf(out, "  %s ",
			    figure->what.kind == KIND_ESTIMATE ? "estimate" : figure->what.key);
		print_value(out, figure, 6);
		if (has_width(&figure->is))
			fprintf(out, " +-%.1f", (figure->is.high - figure->is.low) / 2);
	}
	if (breakdown->bottleneck)
		text_printf(out, "  <== %s", breakdown->bottleneck->what.key);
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
