/* SPDX-License-Identifier: GPL-2.0 */
/* Level 1 alone, from events that can be sampled, for many sets of counts such as functions'. */
#ifndef METRICS_TOPDOWN_LEVEL1_H
#define METRICS_TOPDOWN_LEVEL1_H

#include "counts/table.h"
#include "events/event_set.h"

#define LEVEL1_MOST_NODES 5

/*
 * Appends to @set the events of level 1 for each of its core types: each once, in no group, and
 * none from PERF_METRICS. With @smt_on they are those that estimate one thread's slots.
 * Returns 0, or -1 if the CPU has no top-down model or the machine lacks one of them.
 */
int level1_add_events(struct event_set *set, bool smt_on, struct error *error);

struct level1;

/*
 * For counts of the @nr events @names, among which are those that level1_add_events() gave for
 * @cpu_model (plan_cpu_name() has it). @core_type is NULL unless the CPU is hybrid.
 * Needs no event list. Returns NULL if the events do not give level 1.
 */
struct level1 *level1_open(const char *cpu_model, const char *core_type, const char *const *names,
			   unsigned int nr);
void level1_close(struct level1 *level1);

struct level1_node {
	const char *key, *label; /* "frontend_bound", "Frontend bound"; they last until the close */
	struct bounded percent; /* not checked or clamped; NAN if a divisor is 0 */
};

/*
 * @counts has one for each name. An estimated one with bounds and no errors[] is independent of
 * the others. Returns the number of @nodes, which is the same for any counts.
 */
unsigned int level1_compute(struct level1 *level1, const struct count *counts,
			    struct level1_node nodes[LEVEL1_MOST_NODES]);

#endif
