/* SPDX-License-Identifier: GPL-2.0 */
/* The steps from one core type's counts to its breakdown. */
#ifndef STALLS_BREAKDOWN_H
#define STALLS_BREAKDOWN_H

#include "metrics/topdown/stalls.h"

/*
 * Fills @breakdown, whose model and core type are set, by way of all the steps below.
 * @shares is NULL, or has for each node the share that perf printed, if it printed one.
 */
void breakdown_compute(struct breakdown *breakdown, const struct stalls_request *request,
		       const struct input *inputs, unsigned int nr,
		       const struct count *const *shares);
void breakdown_free(struct breakdown *breakdown);

/* Refuses what cannot be true, and clamps what is slightly off. False if nothing is left. */
bool breakdown_check(struct breakdown *breakdown);

/* Warns of what is missing or uncertain, and explains estimates that are too large. */
void breakdown_explain(struct breakdown *breakdown, const struct stalls_request *request,
		       const struct input *inputs, unsigned int nr);

/* Ranks the nodes, and gives the verdict. */
void breakdown_judge(struct breakdown *breakdown);

/* Takes back the verdict of a core type that had too little of @all_cycles, or of the time. */
void breakdown_weigh(struct breakdown *breakdown, double all_cycles);

/* The sum of the level 1 nodes that are known, and how many are not. */
double breakdown_total(const struct breakdown *breakdown, unsigned int *nr_unknown);

/* Returns the message. */
#define breakdown_warn(breakdown, ...) notes_add(&(breakdown)->warnings, NOTE_WARNING, __VA_ARGS__)

#endif
