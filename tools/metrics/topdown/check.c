// SPDX-License-Identifier: GPL-2.0
/* Refuses breakdowns that cannot be true, and clamps those that are only slightly off. */
#include <stdlib.h>

#include "metrics/topdown/breakdown.h"

/* In points. Counts taken at different times disagree by up to this much. */
#define TOLERANCE 5
#define ROUNDING 0.005

static const char *likely_cause(const struct breakdown *breakdown)
{
	return breakdown->model->erratum ?:
		       "The counts are of another CPU model or SMT mode, or from times when the workload differed.";
}

static double share(const struct breakdown *breakdown, enum quantity quantity)
{
	return breakdown->figures.all[quantity].is.value;
}

static void forget(struct figure *figure)
{
	figure->is = (struct bounded){ NAN, NAN, NAN };
	figure->impossible = true;
}

/* What the error of multiplexing can explain is no reason to refuse. */
static bool is_below_tolerance(const struct breakdown *breakdown, enum quantity node)
{
	const struct figure *figure = &breakdown->figures.all[node];

	return figure->shown && figure_high(figure) < -TOLERANCE;
}

static const char *find_dead_counter(struct breakdown *breakdown)
{
	if (share(breakdown, RETIRING) != 0 && share(breakdown, RETIRE_RATE) != 0)
		return NULL;
	return breakdown_warn(
		breakdown, "nothing-retires",
		"Nothing retires while cycles run, so the counter of retired uops is dead or has the wrong event. Check the CPU model, and run 'pmustall-read doctor' on that machine.");
}

/* A negative remainder hides in the total what the other parts have too much. */
static const char *find_excess(struct breakdown *breakdown)
{
	double parts = 0, error = 0;

	for_each_quantity(node) {
		const struct figure *figure = &breakdown->figures.all[node];

		if (quantity_level(node) == 1 && share(breakdown, node) > 0) {
			parts += share(breakdown, node);
			error = hypot(error, share(breakdown, node) - figure_low(figure));
		}
	}
	/* Retired uops above those issued have a message of their own. */
	if (share(breakdown, BAD_SPECULATION) < 0 && share(breakdown, WASTED_UOPS) < 0)
		parts += share(breakdown, BAD_SPECULATION);
	parts = fmax(parts, share(breakdown, SLOTS_ACCOUNTED));
	if (parts - error <= 100 + TOLERANCE + ROUNDING)
		return NULL;
	return breakdown_warn(breakdown, "parts-exceed-slots",
			      "The parts exceed the %s: they add up to %.1f%% of them. %s",
			      breakdown->figures.all[STALLED].shown ? "cycles" : "slots", parts,
			      likely_cause(breakdown));
}

static const char *how_negative(const struct breakdown *breakdown, enum quantity node)
{
	if (quantity_level(node) == 2)
		return ": its sibling exceeds their parent";
	if (node == BAD_SPECULATION && share(breakdown, WASTED_UOPS) < 0)
		return ": more uops retired than were issued";
	return "";
}

static const char *find_negative(struct breakdown *breakdown, int level)
{
	for_each_quantity(node)
		if (quantity_level(node) == level && is_below_tolerance(breakdown, node))
			return breakdown_warn(breakdown, "negative",
					      "%s comes out negative, at %.1f%%%s. %s",
					      quantities[node].label, share(breakdown, node),
					      how_negative(breakdown, node),
					      likely_cause(breakdown));
	return NULL;
}

/* Level 1 stands, as it rests on other events. */
static void refuse_impossible_children(struct breakdown *breakdown)
{
	breakdown->refusal = find_negative(breakdown, 2);
	for_each_quantity(node) {
		if (quantity_level(node) != 2 || !is_below_tolerance(breakdown, node))
			continue;
		for_each_quantity(child)
			if (quantities[child].parent == quantities[node].parent)
				forget(&breakdown->figures.all[child]);
	}
}

/*
 * Some of the vendors' deeper nodes are what is left of a count after estimates. One that is far
 * below 0 says that those are wrong for this program, and nothing against the counts.
 */
static void drop_negative_nodes(struct breakdown *breakdown)
{
	char *labels = NULL;

	for_each_figure(node, &breakdown->figures) {
		if (node->level <= 2 || !(figure_high(node) < -TOLERANCE))
			continue;
		list_append(&labels, ", ", "%s (%.1f%%)", node->what.label, node->is.value);
		forget(node);
	}
	if (labels)
		breakdown_warn(
			breakdown, "negative-estimate",
			"%s: unknown, as the vendor's formula comes out negative. Its estimates do not hold for this program, or its counts are from times when the workload differed.",
			labels);
	free(labels);
}

static void check_children(struct breakdown *breakdown, enum quantity parent)
{
	double whole = fmax(share(breakdown, parent), 0), sum = 0;
	unsigned int nr_known = 0;
	bool above = false;

	for_each_quantity(node) {
		struct figure *child = &breakdown->figures.all[node];

		if (quantities[node].parent != parent || !figure_known(child))
			continue;
		nr_known++;
		sum += child->is.value;
		child->above_parent = child->is.value > whole + ROUNDING;
		above |= child->above_parent;
		if (child->above_parent)
			breakdown_warn(
				breakdown, "child-exceeds-parent",
				"%s, at %.2f%%, is above its parent %s, at %.2f%%: their counts were rounded, or taken at different times.",
				quantities[node].label, child->is.value, quantities[parent].label,
				whole);
	}
	if (nr_known > 1 && !above && fabs(sum - whole) > TOLERANCE)
		breakdown_warn(breakdown, "children-disagree",
			       "The children of %s add up to %.1f%%, and not to its %.1f%%. %s",
			       quantities[parent].label, sum, whole, likely_cause(breakdown));
}

static void warn_of_clamping(struct breakdown *breakdown)
{
	for_each_quantity(node) {
		enum quantity parent = quantities[node].parent;

		/* The children of a negative node need no word of their own. */
		if (parent && share(breakdown, parent) < 0)
			continue;
		if (quantity_level(node) && breakdown->figures.all[node].shown &&
		    share(breakdown, node) < -ROUNDING)
			breakdown_warn(
				breakdown, "clamped", "%s came out at %.2f%% and is shown as 0%s.",
				quantities[node].label, share(breakdown, node),
				parent ? "" :
					 ": its counts were rounded, or taken at different times");
	}
	if (share(breakdown, KEPT_PART) > 100 + ROUNDING)
		breakdown_warn(
			breakdown, "clamped",
			"Retired uops came out at %.1f%% of those dispatched, so wasted is shown as 0: a fused compare and branch counts twice.",
			share(breakdown, KEPT_PART));
	else if (share(breakdown, WASTED_UOPS) < 0 && !(share(breakdown, BAD_SPECULATION) < 0))
		breakdown_warn(
			breakdown, "clamped",
			"More uops retired than were issued, so those thrown away are shown as 0: the counts were taken at different times.");
	if (share(breakdown, WRONG_PATH_BRANCHES) < 0)
		breakdown_warn(
			breakdown, "clamped",
			"More branches retired than were executed, so those on the wrong path are shown as 0.");
}

static double clamp(double value, double most)
{
	return value <= 0 ? 0 : value > most ? most : value;
}

static void clamp_all(struct breakdown *breakdown)
{
	for_each_figure(figure, &breakdown->figures) {
		struct bounded *is = &figure->is;
		/* An estimate that exceeds its bound keeps its value, and so does a deeper node. */
		double most = figure->level == 1 || figure->level == 2 ? 100 : INFINITY;

		*is = (struct bounded){ clamp(is->value, most), clamp(is->low, most),
					clamp(is->high, most) };
	}
}

static void warn_of_total(struct breakdown *breakdown)
{
	unsigned int nr_unknown;
	double total = breakdown_total(breakdown, &nr_unknown);

	if (total > 100 + TOLERANCE + ROUNDING)
		breakdown_warn(
			breakdown, "parts-imprecise",
			"The parts add up to %.1f%% of the slots, which their intervals allow for. A longer run narrows them.",
			total);
	else if (!nr_unknown && total > 0 && total < 100 - TOLERANCE)
		breakdown_warn(breakdown, "parts-fall-short",
			       "The parts add up to only %.1f%% of the slots. %s", total,
			       likely_cause(breakdown));
}

bool breakdown_check(struct breakdown *breakdown)
{
	breakdown->refusal = find_dead_counter(breakdown) ?: find_excess(breakdown);
	if (!breakdown->refusal)
		breakdown->refusal = find_negative(breakdown, 1);
	if (breakdown->refusal) {
		for_each_figure(figure, &breakdown->figures) {
			forget(figure);
			figure->shown &= figure->level > 0;
		}
		return false;
	}
	refuse_impossible_children(breakdown);
	drop_negative_nodes(breakdown);
	for_each_quantity(node)
		if (quantity_level(node) == 1 && figure_known(&breakdown->figures.all[node]))
			check_children(breakdown, node);
	warn_of_clamping(breakdown);
	warn_of_total(breakdown);
	clamp_all(breakdown);
	return true;
}
