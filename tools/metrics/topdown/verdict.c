// SPDX-License-Identifier: GPL-2.0
/* Ranks the nodes, names the bottleneck where the figures leave no doubt, and its event. */
#include <stdlib.h>

#include "events/fields.h"
#include "metrics/topdown/breakdown.h"
#include "metrics/topdown/tree.h"
#include "util/alloc.h"

/* Below this share of the run, a core type's counts are mostly of start-up and migrations. */
#define LEAST_COUNTED 0.02

#define SLACK 1 /* points; the bytes of PERF_METRICS are rounded to 0.4 */

/* A deeper node that is a smaller part of its parent does not explain it. */
#define LEAST_PART (1.0 / 3)

static double share(const struct breakdown *breakdown, enum quantity node)
{
	return breakdown->figures.all[node].is.value;
}

static bool exceeds(const struct breakdown *breakdown, enum quantity node)
{
	return quantity_level(node) && figure_known(&breakdown->figures.all[node]) &&
	       share(breakdown, node) > quantities[node].threshold;
}

/* Intel's rules. Heavy operations are worth a look however little retires. */
static bool is_over_threshold(const struct breakdown *breakdown, enum quantity node)
{
	enum quantity parent = quantities[node].parent;

	if (node == RETIRING && exceeds(breakdown, HEAVY_OPERATIONS))
		return figure_known(&breakdown->figures.all[node]);
	return exceeds(breakdown, node) &&
	       (!parent || parent == RETIRING || exceeds(breakdown, parent));
}

/* The vendor's thresholds have been evaluated, but know nothing of what the checks have refused. */
static bool stays_over_threshold(const struct figures *figures, const struct figure *node)
{
	for (const struct figure *above = node; above->level;
	     above = &figures->all[above->what.parent])
		if (above->impossible)
			return false;
	return node->over_threshold && figure_known(node);
}

/* A node stays if it or a sibling is over its threshold, or has such a node below it. */
static void prune(struct figures *figures)
{
	for_each_figure(node, figures)
		node->pruned = node->level > 2;
	for_each_figure(node, figures)
		for (const struct figure *on_path = node;
		     node->over_threshold && on_path->level > 2;
		     on_path = &figures->all[on_path->what.parent])
			for_each_figure(sibling, figures)
				sibling->pruned &= sibling->constant ||
						   sibling->what.parent != on_path->what.parent;
}

void breakdown_rank(struct breakdown *breakdown)
{
	struct figures *figures = &breakdown->figures;
	const struct figure **ranked = xcalloc(figures->nr, sizeof(const struct figure *));
	unsigned int nr = 0, at;

	for_each_figure(node, figures) {
		node->over_threshold = node->level > 2 ?
					       stays_over_threshold(figures, node) :
					       is_over_threshold(breakdown, node - figures->all);
		if (!node->over_threshold)
			continue;
		for (at = nr++; at && ranked[at - 1]->is.value < node->is.value; at--)
			ranked[at] = ranked[at - 1];
		ranked[at] = node;
	}
	breakdown->over_threshold = ranked;
	prune(figures);
}

/* Lost slots are a cause at any size. Useful work is one only above its own threshold. */
static bool is_cause(const struct breakdown *breakdown, enum quantity node)
{
	if (node == RETIRING || node == LIGHT_OPERATIONS)
		return exceeds(breakdown, node);
	return quantity_level(node) && figure_known(&breakdown->figures.all[node]);
}

/* A child that is all of its parent comes out above it by chance in every other run. */
static bool contradicts_parent(const struct breakdown *breakdown, enum quantity node)
{
	const struct figure *figures = breakdown->figures.all;

	return figures[node].above_parent &&
	       figure_low(&figures[node]) > figure_high(&figures[quantities[node].parent]) + SLACK;
}

/* The largest cause over its threshold below @parent; for NO_QUANTITY, below no other cause. */
static enum quantity leader(const struct breakdown *breakdown, enum quantity parent)
{
	for (const struct figure **ranked = breakdown->over_threshold; *ranked; ranked++) {
		enum quantity node = *ranked - breakdown->figures.all;
		enum quantity above = (*ranked)->what.parent;

		if ((*ranked)->level <= 2 && is_cause(breakdown, node) &&
		    !contradicts_parent(breakdown, node) &&
		    parent == (is_cause(breakdown, above) ? above : NO_QUANTITY))
			return node;
	}
	return NO_QUANTITY;
}

/* The largest other cause that may be as large as @best, whatever its threshold. */
static enum quantity rival(const struct breakdown *breakdown, enum quantity best)
{
	const struct figure *figures = breakdown->figures.all;
	enum quantity largest = NO_QUANTITY;

	for_each_quantity(node) {
		if (node == best || node == quantities[best].parent ||
		    quantities[node].parent == best || !is_cause(breakdown, node))
			continue;
		/* Level 1 is compared with level 1, whose intervals are the narrower. */
		if (quantity_level(best) == 1 && is_cause(breakdown, quantities[node].parent))
			continue;
		if (figure_high(&figures[node]) >= figure_low(&figures[best]) &&
		    (!largest || share(breakdown, node) > share(breakdown, largest)))
			largest = node;
	}
	return largest;
}

static char *doubt_about(const struct breakdown *breakdown, enum quantity best)
{
	unsigned int nr_unknown;
	double unaccounted = 100 - breakdown_total(breakdown, &nr_unknown);
	enum quantity other;

	if (nr_unknown && (!best || unaccounted >= figure_low(&breakdown->figures.all[best])))
		return xstrdup("No verdict: the nodes that are unknown could be the largest.");
	for_each_quantity(node)
		if (!best && breakdown->figures.all[node].over_threshold)
			return xstrdup(
				"No verdict: the node that is over its threshold exceeds its parent.");
	if (!best)
		return xasprintf("No bottleneck: no node%s is above its threshold.",
				 breakdown->over_threshold[0] ? " of level 1 or 2" : "");
	if (breakdown->figures.all[best].support.too_short)
		return xstrdup("No verdict: the run was too short to give intervals.");
	other = rival(breakdown, best);
	if (!other)
		return NULL;
	if (figure_low(&breakdown->figures.all[other]) >=
	    figure_high(&breakdown->figures.all[best]))
		return xasprintf(
			"No single bottleneck: '%s' costs at least as much as '%s', which is over its threshold.",
			quantities[other].label, quantities[best].label);
	return xasprintf(
		"No verdict: the intervals of '%s' and '%s' overlap, so either could be the larger.",
		quantities[best].label, quantities[other].label);
}

/* The rest of its parent counts as a rival too, since the sibling may be unknown. */
static bool stands_alone(const struct breakdown *breakdown, enum quantity child)
{
	enum quantity parent = quantities[child].parent;

	return !breakdown->figures.all[child].support.too_short && !rival(breakdown, child) &&
	       2 * share(breakdown, child) > share(breakdown, parent);
}

static bool is_child(const struct figures *figures, const struct figure *node,
		     const struct figure *parent)
{
	return node->level > 2 && &figures->all[node->what.parent] == parent;
}

/* Why the largest child over its threshold, @best, is not sure to be the cause; or NULL. */
static char *doubt_below(const struct figures *figures, const struct figure *best)
{
	const struct figure *parent = &figures->all[best->what.parent];

	if (best->support.too_short)
		return xstrdup("The run was too short to go deeper.");
	if (best->upper_bound)
		return xasprintf("Below it, '%s' leads, but is only an upper bound.",
				 best->what.label);
	if (best->is.value < LEAST_PART * fmin(parent->is.value, 100))
		return xstrdup("No one node below it explains much of it.");
	if (figure_low(best) <= best->what.threshold)
		return xasprintf(
			"Below it, '%s' leads, but its interval reaches under its threshold.",
			best->what.label);
	for_each_figure(other, figures) {
		if (other == best || !is_child(figures, other, parent))
			continue;
		if (!figure_known(other))
			return xasprintf("Below it, '%s' leads, but '%s' is unknown.",
					 best->what.label, other->what.label);
		if (other->support.too_short || figure_high(other) >= figure_low(best))
			return xasprintf("Below it, '%s' may cost as much as '%s'.",
					 other->what.label, best->what.label);
	}
	return NULL;
}

/* Follows the vendor's tree down from @node. *@doubt says why it went no further, or is NULL. */
static const struct figure *descend(const struct breakdown *breakdown, const struct figure *node,
				    char **doubt)
{
	for (const struct figure **child = breakdown->over_threshold; *child; child++) {
		if (!is_child(&breakdown->figures, *child, node))
			continue;
		*doubt = doubt_below(&breakdown->figures, *child);
		return *doubt ? node : descend(breakdown, *child, doubt);
	}
	return node;
}

/* "Backend bound > Memory bound > DRAM bound" */
static void append_path(char **text, const struct figures *figures, const struct figure *node)
{
	if (node->what.parent)
		append_path(text, figures, &figures->all[node->what.parent]);
	list_append(text, " > ", "%s", node->what.label);
}

static char *describe(const struct figures *figures, const struct figure *node)
{
	const char *meaning = node->what.meaning ?: "";
	char *text = NULL;

	if (node->level <= 2)
		return xasprintf("%s, %.1f%% of the %s: %s.", node->what.label, node->is.value,
				 node->share_of, meaning);
	append_path(&text, figures, node);
	if (strcmp(node->share_of, "estimate") != 0)
		list_append(&text, ", ", "%.1f%% of the %s.", node->is.value, node->share_of);
	else
		list_append(&text, ", ", "at an estimate of %.1f%%.", node->is.value);
	if (*meaning)
		list_append(&text, " ", "%s%s", meaning,
			    meaning[strlen(meaning) - 1] == '.' ? "" : ".");
	return text;
}

static const char *precision_of(const char *event, struct context *context)
{
	const struct known_model *known =
		context->cpu ? context->cpu->core_types[context->type].known : NULL;
	const struct encoded *encoded =
		known ? context_encoding(context, context_input(context, event, INPUT_CORE)) : NULL;

	return encoded ? precise_modifier(known, &encoded->encoding) : NULL;
}

void breakdown_judge(struct breakdown *breakdown, struct context *context)
{
	const struct figures *figures = &breakdown->figures;
	enum quantity node, child;
	char *doubt = NULL;

	if (builtin_is(breakdown->model, "generic"))
		return;
	node = leader(breakdown, NO_QUANTITY);
	breakdown->verdict = doubt_about(breakdown, node);
	if (breakdown->verdict)
		return;
	child = leader(breakdown, node);
	if (child && stands_alone(breakdown, child))
		node = child;
	breakdown->bottleneck = descend(breakdown, &figures->all[node], &doubt);
	breakdown->event_to_sample = figure_sample_event(figures, breakdown->bottleneck, context);
	breakdown->precision = precision_of(breakdown->event_to_sample, context);
	breakdown->verdict = describe(figures, breakdown->bottleneck);
	if (doubt)
		list_take(&breakdown->verdict, " ", doubt);
}

void breakdown_weigh(struct breakdown *breakdown, double all_cycles)
{
	double part = breakdown->running;

	if (breakdown->cycles > 0)
		part = fmin(part, breakdown->cycles / all_cycles);
	if (!breakdown->core_type || breakdown->empty || part >= LEAST_COUNTED)
		return;
	breakdown_warn(
		breakdown, "hardly-counted",
		"Only %.2g%% of the run was counted on this core type, too little to say anything of the program. To measure it there, pin it with taskset.",
		100 * part);
	breakdown->empty = breakdown->refusal;
	for_each_figure(node, &breakdown->figures)
		node->over_threshold = false;
	prune(&breakdown->figures);
	breakdown->over_threshold[0] = NULL;
	breakdown->bottleneck = NULL;
	free(breakdown->event_to_sample);
	breakdown->event_to_sample = NULL;
	if (breakdown->verdict) {
		free(breakdown->verdict);
		breakdown->verdict = xstrdup("No verdict: this core type was hardly counted.");
	}
}
