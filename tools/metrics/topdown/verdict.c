// SPDX-License-Identifier: GPL-2.0
/* Ranks the nodes, names the bottleneck where the figures leave no doubt, and its event. */
#include <stdlib.h>

#include "metrics/topdown/breakdown.h"
#include "util/alloc.h"

/* Below this share of the run, a core type's counts are mostly of start-up and migrations. */
#define LEAST_COUNTED 0.02

#define SLACK 1 /* points; the bytes of PERF_METRICS are rounded to 0.4 */

/* The first of these that the model has; else cycles. EV_SLOTS, which is 0, ends a row. */
static const enum role to_sample[NR_QUANTITIES][2] = {
	[FRONTEND_BOUND] = { EV_FRONTEND_SLOTS },
	[FETCH_LATENCY] = { EV_LATENCY_SLOTS, EV_FRONTEND_SLOTS },
	[FETCH_BANDWIDTH] = { EV_BANDWIDTH_SLOTS, EV_FRONTEND_SLOTS },
	[BAD_SPECULATION] = { EV_MISPREDICTS },
	[BRANCH_MISPREDICTS] = { EV_MISPREDICTS },
	[MACHINE_CLEARS] = { EV_CLEAR_SLOTS, EV_MACHINE_CLEARS },
	[BACKEND_BOUND] = { EV_BACKEND_SLOTS, EV_STALLS },
	[MEMORY_BOUND] = { EV_MEMORY_STALLS, EV_BACKEND_SLOTS },
	[CORE_BOUND] = { EV_CORE_SLOTS },
	[RETIRING] = { EV_INSTRUCTIONS, EV_RETIRED },
	[HEAVY_OPERATIONS] = { EV_MICROCODE },
	[LIGHT_OPERATIONS] = { EV_INSTRUCTIONS, EV_RETIRED },
	[STALLED] = { EV_STALLS },
	[USEFUL] = { EV_RETIRED },
	[WASTED] = { EV_MISPREDICTS },
};

static const char *event_to_sample(const struct stalls_model *model, enum quantity node)
{
	const enum role *roles = to_sample[node];

	/* The kernel's own top-down events cannot be sampled. */
	if (model == &kernel_topdown_model)
		return "cycles";
	for (size_t i = 0; i < ARRAY_SIZE(*to_sample) && roles[i]; i++)
		if (model_event_for(model, roles[i]))
			return model_event_for(model, roles[i])->name;
	return "cycles";
}

static double share(const struct breakdown *breakdown, enum quantity node)
{
	return breakdown->figures[node].is.value;
}

static bool exceeds(const struct breakdown *breakdown, enum quantity node)
{
	return quantity_level(node) && figure_known(&breakdown->figures[node]) &&
	       share(breakdown, node) > quantities[node].threshold;
}

/* Intel's rules. Heavy operations are worth a look however little retires. */
static bool is_over_threshold(const struct breakdown *breakdown, enum quantity node)
{
	enum quantity parent = quantities[node].parent;

	if (node == RETIRING && exceeds(breakdown, HEAVY_OPERATIONS))
		return figure_known(&breakdown->figures[node]);
	return exceeds(breakdown, node) &&
	       (!parent || parent == RETIRING || exceeds(breakdown, parent));
}

static void rank(struct breakdown *breakdown)
{
	enum quantity *ranked = breakdown->over_threshold;
	unsigned int nr = 0, at;

	for_each_quantity(node) {
		if (!is_over_threshold(breakdown, node))
			continue;
		for (at = nr++; at && share(breakdown, ranked[at - 1]) < share(breakdown, node);
		     at--)
			ranked[at] = ranked[at - 1];
		ranked[at] = node;
	}
}

/* Lost slots are a cause at any size. Useful work is one only above its own threshold. */
static bool is_cause(const struct breakdown *breakdown, enum quantity node)
{
	if (node == RETIRING || node == LIGHT_OPERATIONS)
		return exceeds(breakdown, node);
	return quantity_level(node) && figure_known(&breakdown->figures[node]);
}

/* A child that is all of its parent comes out above it by chance in every other run. */
static bool contradicts_parent(const struct breakdown *breakdown, enum quantity node)
{
	const struct figure *figures = breakdown->figures;

	return figures[node].above_parent &&
	       figure_low(&figures[node]) > figure_high(&figures[quantities[node].parent]) + SLACK;
}

/* The largest cause over its threshold below @parent; for NO_QUANTITY, below no other cause. */
static enum quantity leader(const struct breakdown *breakdown, enum quantity parent)
{
	for (const enum quantity *node = breakdown->over_threshold; *node; node++) {
		enum quantity above = quantities[*node].parent;

		if (is_cause(breakdown, *node) && !contradicts_parent(breakdown, *node) &&
		    parent == (is_cause(breakdown, above) ? above : NO_QUANTITY))
			return *node;
	}
	return NO_QUANTITY;
}

/* The largest other cause that may be as large as @best, whatever its threshold. */
static enum quantity rival(const struct breakdown *breakdown, enum quantity best)
{
	const struct figure *figures = breakdown->figures;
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

	if (nr_unknown && (!best || unaccounted >= figure_low(&breakdown->figures[best])))
		return xstrdup("No verdict: the nodes that are unknown could be the largest.");
	if (!best && breakdown->over_threshold[0])
		return xstrdup(
			"No verdict: the node that is over its threshold exceeds its parent.");
	if (!best)
		return xstrdup("No bottleneck: no node is above its threshold.");
	if (breakdown->figures[best].support.too_short)
		return xstrdup("No verdict: the run was too short to give intervals.");
	other = rival(breakdown, best);
	if (!other)
		return NULL;
	if (figure_low(&breakdown->figures[other]) >= figure_high(&breakdown->figures[best]))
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

	return !breakdown->figures[child].support.too_short && !rival(breakdown, child) &&
	       2 * share(breakdown, child) > share(breakdown, parent);
}

void breakdown_judge(struct breakdown *breakdown)
{
	enum quantity node, child;

	if (breakdown->model == &generic_model)
		return;
	rank(breakdown);
	node = leader(breakdown, NO_QUANTITY);
	breakdown->verdict = doubt_about(breakdown, node);
	if (breakdown->verdict)
		return;
	child = leader(breakdown, node);
	if (child && stands_alone(breakdown, child))
		node = child;
	breakdown->bottleneck = node;
	breakdown->event_to_sample = event_to_sample(breakdown->model, node);
	breakdown->verdict = xasprintf("%s, %.1f%% of the %s: %s.", quantities[node].label,
				       share(breakdown, node),
				       breakdown->figures[STALLED].shown ? "cycles" : "slots",
				       quantities[node].meaning);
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
	breakdown->over_threshold[0] = NO_QUANTITY;
	breakdown->bottleneck = NO_QUANTITY;
	breakdown->event_to_sample = NULL;
	if (breakdown->verdict) {
		free(breakdown->verdict);
		breakdown->verdict = xstrdup("No verdict: this core type was hardly counted.");
	}
}
