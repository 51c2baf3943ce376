/* SPDX-License-Identifier: GPL-2.0 */
/* Where the cycles went: from a table of counts to a checked breakdown and its verdict. */
#ifndef STALLS_STALLS_H
#define STALLS_STALLS_H

#include <math.h>
#include <stddef.h>

#include "events/event_set.h"
#include "metrics/topdown/evaluate.h"
#include "util/error.h"
#include "util/notes.h"

struct stalls_request {
	const char *cpu_model; /* NULL: tell it from the events' names */
	enum smt_mode smt;
	int level; /* 0: as deep as the counts allow */
	double penalties[NR_PENALTIES]; /* cycles for a miss of L1, L2 and L3; 0 for none */

	/* From plan.h, for counts that are ours. Each event of the set has its role. */
	const struct event_set *set;
	const struct stalls_model *models[PMUSTALL_MAX_CORE_TYPES];
	char *lacks; /* events of the CPU's model that this machine does not offer, or NULL; free it */
};

struct figure {
	bool shown; /* the model has it, and the request or the counts call for it */
	struct bounded is; /* the value is NAN if unknown; the bounds, if there are none */
	struct support support;
	bool above_parent;
};

struct breakdown {
	const char *core_type; /* NULL unless hybrid */
	const struct stalls_model *model;
	enum smt_mode smt;
	int level;
	double cycles; /* that this core type ran; 0 if unknown */
	double running; /* the largest share of the time that one of its events was counted */
	struct figure figures[NR_QUANTITIES];

	enum quantity over_threshold[NR_QUANTITIES]; /* largest first; NO_QUANTITY ends it */
	enum quantity bottleneck; /* or NO_QUANTITY */
	char *verdict; /* a sentence, also where there is no bottleneck; NULL with no tree */
	const char *event_to_sample; /* that finds the bottleneck's code */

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
 * differ. The result refers to @table.
 */
int stalls_analyse(const struct count_table *table, const struct stalls_request *request,
		   struct stalls_result *result, struct error *error);
void stalls_result_free(struct stalls_result *result);

/* "off", "thread" or "core"; NULL for SMT_UNKNOWN. */
const char *smt_mode_name(enum smt_mode smt);

/* Whether the request calls for @quantity, whatever it takes to count. */
bool stalls_wants(const struct stalls_request *request, enum quantity quantity);

/* The event that an estimate or a measured stall is made of; else NULL. */
const char *breakdown_event_of(const struct breakdown *breakdown, enum quantity quantity);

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

/* The preferred entry for one core type ("cpu" unless hybrid) of a CPU; else the generic one. */
const struct stalls_model *plan_model(const char *cpu_model, const char *core_type);

/*
 * Fills the empty @set, and tells @request of it. Each core type gets the first entry whose level 1
 * it can count; else all get the generic one. The counts of each ratio share a group wherever they
 * fit in one, and each group has the events on fixed counters that it needs. Returns 0 or -1.
 */
int plan_groups(struct event_set *set, struct stalls_request *request, struct error *error);

/* The same for a live run, which plans again if it finds fewer counters. @request must last. */
int plan_live(struct event_set *set, struct stalls_request *request, struct error *error);

#endif
