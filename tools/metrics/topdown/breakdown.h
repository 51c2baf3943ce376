/* SPDX-License-Identifier: GPL-2.0 */
/* The steps from one core type's counts to its breakdown. */
#ifndef STALLS_BREAKDOWN_H
#define STALLS_BREAKDOWN_H

#include "metrics/topdown/stalls.h"

/* A table's counts as one model sees them. It must stay where it is. */
struct analysis {
	const struct stalls_request *request;
	struct context context;
	struct count_rows rows;
	struct evaluation evaluation;
};

/* @cpu may be NULL. */
void analysis_init(struct analysis *analysis, const struct stalls_request *request,
		   const struct count_source *source, const struct builtin_model *model,
		   struct cpu_model *cpu);
void analysis_clear(struct analysis *analysis);

/*
 * Fills @breakdown, whose core type is set, by way of all the steps below. @shares is NULL, or has
 * for each node the share that perf printed, if it printed one. Returns 0 or -1; free it either way.
 */
int breakdown_compute(struct breakdown *breakdown, struct analysis *analysis,
		      const struct count *const *shares, struct error *error);
void breakdown_free(struct breakdown *breakdown);

/* Refuses what cannot be true, and clamps what is slightly off. False if nothing is left. */
bool breakdown_check(struct breakdown *breakdown);

/* Warns of what is missing or uncertain, and explains estimates that are too large. */
void breakdown_explain(struct breakdown *breakdown, const struct analysis *analysis);

/* Ranks the nodes that are over their thresholds, and prunes the others. */
void breakdown_rank(struct breakdown *breakdown);

/* Gives the verdict. */
void breakdown_judge(struct breakdown *breakdown, struct context *context);

/* Takes back the verdict of a core type that had too little of @all_cycles, or of the time. */
void breakdown_weigh(struct breakdown *breakdown, double all_cycles);

/* The sum of the level 1 nodes that are known, and how many are not. */
double breakdown_total(const struct breakdown *breakdown, unsigned int *nr_unknown);

/* Returns the message. */
#define breakdown_warn(breakdown, ...) notes_add(&(breakdown)->warnings, NOTE_WARNING, __VA_ARGS__)

#endif
