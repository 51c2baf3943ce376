/* SPDX-License-Identifier: GPL-2.0 */
/* From formulas to the events that they need, in groups. */
#ifndef METRICS_PLANNER_H
#define METRICS_PLANNER_H

#include "events/event_set.h"
#include "metrics/formula.h"

/* For one core type of a set's CPU. It must stay where it is. */
struct planner {
	struct context context;
	struct event_set *set;
	unsigned int type;
	struct hash_table events; /* by the inputs' indexes */
	struct formulas placed;
};

/* Where whole cores cannot be counted, as in a guest, the context's SMT mode is that of a thread. */
void planner_init(struct planner *planner, struct event_set *set, unsigned int type,
		  const struct builtin_model *builtin, const struct metric_options *options);
void planner_clear(struct planner *planner);

/* Adds to @lacks what @formula and its steps need, and the machine cannot count. */
void planner_find_lacks(struct planner *planner, const struct formula *formula,
			struct inputs *lacks);

/* Adds their steps, and puts those with the most inputs first, which takes the fewest groups. */
void planner_sort(struct formulas *formulas);

/*
 * Adds the events of @formulas, and then of their steps. Those of each share a group wherever
 * they fit in one, with the events on fixed counters that it needs. Unless @may_grow, a formula
 * that fits no group that is there is left out.
 */
void planner_place(struct planner *planner, struct formulas *formulas, bool may_grow);

#endif
