/* SPDX-License-Identifier: GPL-2.0 */
/* Where the cycles went: from a table of counts to a checked breakdown and its verdict. */
#ifndef STALLS_STALLS_H
#define STALLS_STALLS_H

#include <math.h>
#include <stddef.h>

#include "events/event_set.h"
#include "metrics/evaluate.h"
#include "metrics/topdown/quantity.h"
#include "util/error.h"
#include "util/notes.h"

#define DEEPEST_LEVEL 6

struct stalls_request {
	const char *cpu_model; /* NULL: tell it from the events' names */
	struct metric_options options;
	int level; /* 0: 2, if the counts allow */

	/* From the plan, for counts that are ours. */
	const struct event_set *set;
	const struct builtin_model *models[PMUSTALL_MAX_CORE_TYPES];
	char *lacks; /* events of the CPU's model that this machine does not offer, or NULL; free it */
	bool depends_on_smt;
};

struct figure {
	struct quantity_info what;
	int level; /* of a node; else 0 */
	const char *share_of; /* "slots", "cycles", "uops", or "estimate" for no whole */
	bool shown; /* the model has it, and the request or the counts call for it */
	bool pruned; /* below level 2, and neither it nor a sibling leads to a node over its threshold */
	struct bounded is; /* the value is NAN if unknown; the bounds, if there are none */
	bool upper_bound;
	bool constant; /* it cannot occur on this machine, as stalls on persistent memory may not */
	bool above_parent;
	bool impossible; /* it is unknown because a check has refused it */
	bool over_threshold;

	/* While it is being planned or computed: */
	const struct metric *metric; /* the vendor's, or NULL */
	const struct formula *formula, *threshold;
	struct support support;
};

/* Each quantity under its own number, and then the vendor's deeper nodes, parents first. */
struct figures {
	struct figure *all;
	unsigned int nr;
};

#define for_each_figure(f, figures) \
	for (struct figure *f = (figures)->all + 1; (f) < (figures)->all + (figures)->nr; (f)++)

struct breakdown {
	const char *core_type; /* NULL unless hybrid */
	const struct builtin_model *model;
	enum smt_mode smt;
	int level;
	double cycles; /* that this core type ran; 0 if unknown */
	double running; /* the largest share of the time that one of its events was counted */
	struct figures figures;

	const struct figure **over_threshold; /* largest first; NULL ends it */
	const struct figure *bottleneck; /* or NULL */
	char *verdict; /* a sentence, also where there is no bottleneck; NULL with no tree */
	char *event_to_sample; /* that finds the bottleneck's code */
	const char *precision; /* the modifier that samples it precisely, or NULL */

	const char *refusal; /* the message of the warning that makes this a failure, or NULL */
	bool empty; /* the failure is only that nothing, or hardly anything, was counted */
	struct notes warnings;
};

struct stalls_result {
	struct breakdown by_core_type[PMUSTALL_MAX_CORE_TYPES]; /* the busiest first */
	unsigned int nr;
};

/*
 * Returns 0, also for counts that are refused, or -1 if they fit CPUs whose breakdowns
 * differ or a file of events or metrics is bad. The result refers to @table.
 */
int stalls_analyse(const struct count_table *table, const struct stalls_request *request,
		   struct stalls_result *result, struct error *error);
void stalls_result_free(struct stalls_result *result);

/* The event that an estimate or a measured stall is made of; else NULL. */
const char *breakdown_event_of(const struct breakdown *breakdown, const struct figure *figure);

static inline const char *breakdown_bottleneck_key(const struct breakdown *breakdown)
{
	return breakdown->bottleneck ? breakdown->bottleneck->what.key : NULL;
}

static inline bool figure_known(const struct figure *figure)
{
	return figure->shown && !isnan(figure->is.value);
}

/* A multiplexed file has no bounds, and is taken at its word. */
static inline double figure_low(const struct figure *figure)
{
	return fmin(figure->is.low, figure->is.value);
}

static inline double figure_high(const struct figure *figure)
{
	return fmax(figure->is.high, figure->is.value);
}

/* plan.c */

/* The name that @model's entries go by: its own, unless its revision has an erratum. */
const char *plan_cpu_name(const struct cpu_model *model);

/*
 * Fills the empty @set, and tells @request of it. Each core type gets the first model whose level 1
 * it can count; else all get the generic one. The counts of each ratio share a group wherever they
 * fit in one, and each group has the events on fixed counters that it needs. Returns 0 or -1.
 */
int plan_groups(struct event_set *set, struct stalls_request *request, struct error *error);

/* The same for a live run, which plans again if it finds fewer counters. @request must last. */
int plan_live(struct event_set *set, struct stalls_request *request, struct error *error);

#endif
