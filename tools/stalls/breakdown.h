/* SPDX-License-Identifier: GPL-2.0 */
/* The steps from one core type's counts to its breakdown. */
#ifndef STALLS_BREAKDOWN_H
#define STALLS_BREAKDOWN_H

#include "stalls/stalls.h"

/* Fills @breakdown, whose model and core type are set, by way of all the steps below. */
void breakdown_compute(struct breakdown *breakdown, const struct stalls_request *request,
		       const struct input *inputs, unsigned int nr);
void breakdown_free(struct breakdown *breakdown);

/* Refuses what cannot be true, and clamps what is slightly off. False if nothing is left. */
bool breakdown_check(struct breakdown *breakdown);

/* Warns of what is missing or uncertain, and explains estimates that are too large. */
void breakdown_explain(struct breakdown *breakdown, const struct input *inputs, unsigned int nr);

void breakdown_judge(struct breakdown *breakdown);

/* The sum of the level 1 nodes that are known, and how many are not. */
double breakdown_total(const struct breakdown *breakdown, unsigned int *nr_unknown);

/* Returns the message. */
__attribute__((format(printf, 3, 4))) const char *breakdown_warn(struct breakdown *breakdown,
								 const char *code,
								 const char *format, ...);

#endif
