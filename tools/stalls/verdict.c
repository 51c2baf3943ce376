// SPDX-License-Identifier: GPL-2.0
/* Names the bottleneck, where the figures leave no doubt, and the event that finds its code. */

#include "stalls/breakdown.h"
#include "util/alloc.h"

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

/* A multiplexed file has no bounds, and is taken at its word. */
static double low(const struct figure *figure)
{
	return fmin(figure->is.low, figure->is.value);
}

static double high(const struct figure *figure)
{
	return fmax(figure->is.high, figure->is.value);
}

static bool may_stand_out(const struct breakdown *breakdown, enum quantity node,
			  double (*bound)(const struct figure *))
{
	const struct figure *figures = breakdown->figures;

	if (!figure_known(&figures[node]))
		return false;
	/* Heavy operations are worth a look however little retires. */
	if (node == RETIRING && figure_known(&figures[HEAVY_OPERATIONS]) &&
	    bound(&figures[HEAVY_OPERATIONS]) > quantities[HEAVY_OPERATIONS].threshold)
		return true;
	return bound(&figures[node]) > quantities[node].threshold;
}

static double value(const struct figure *figure)
{
	return figure->is.value;
}

static bool is_child(enum quantity node, enum quantity parent)
{
	return quantity_level(node) && quantities[node].parent == parent;
}

/* The largest child of @parent above its threshold. */
static enum quantity leader(const struct breakdown *breakdown, enum quantity parent)
{
	const struct figure *figures = breakdown->figures;
	enum quantity best = NO_QUANTITY;

	for_each_quantity(node)
		if (is_child(node, parent) && may_stand_out(breakdown, node, value) &&
		    (!best || value(&figures[node]) > value(&figures[best])))
			best = node;
	return best;
}

/* A sibling that could be the leader instead. */
static enum quantity rival(const struct breakdown *breakdown, enum quantity best)
{
	const struct figure *figures = breakdown->figures;

	for_each_quantity(node)
		if (node != best && is_child(node, quantities[best].parent) &&
		    may_stand_out(breakdown, node, high) &&
		    high(&figures[node]) >= low(&figures[best]))
			return node;
	return NO_QUANTITY;
}

static char *doubt_about(const struct breakdown *breakdown, enum quantity best)
{
	unsigned int nr_unknown;
	double unaccounted = 100 - breakdown_total(breakdown, &nr_unknown);

	if (nr_unknown && (!best || unaccounted >= low(&breakdown->figures[best])))
		return xstrdup("No verdict: the nodes that are unknown could be the largest.");
	if (!best)
		return xstrdup("No bottleneck: no node is above its threshold.");
	if (breakdown->figures[best].support.too_short)
		return xstrdup("No verdict: the run was too short to give intervals.");
	if (rival(breakdown, best))
		return xasprintf(
			"No verdict: the intervals of '%s' and '%s' overlap, so either could be the larger.",
			quantities[best].label, quantities[rival(breakdown, best)].label);
	return NULL;
}

void breakdown_judge(struct breakdown *breakdown)
{
	enum quantity node = leader(breakdown, NO_QUANTITY), child;

	if (breakdown->model == &generic_model)
		return;
	breakdown->verdict = doubt_about(breakdown, node);
	if (breakdown->verdict)
		return;
	child = leader(breakdown, node);
	if (child && !breakdown->figures[child].support.too_short && !rival(breakdown, child))
		node = child;
	breakdown->bottleneck = node;
	breakdown->event_to_sample = event_to_sample(breakdown->model, node);
	breakdown->verdict = xasprintf("%s, %.1f%% of the %s: %s.", quantities[node].label,
				       value(&breakdown->figures[node]),
				       breakdown->figures[STALLED].shown ? "cycles" : "slots",
				       quantities[node].meaning);
}
