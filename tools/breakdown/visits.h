/* SPDX-License-Identifier: GPL-2.0 */
/* How often control enters a function, from where the samples of retired instructions land. */
#ifndef BREAKDOWN_VISITS_H
#define BREAKDOWN_VISITS_H

#include "symbols/object.h"

/* A zeroed one is empty. */
struct visits {
	struct hash_table by_address, by_function;
};

/* Takes a sample that stands for so many @instructions. */
void visits_add(struct visits *visits, struct place place, double instructions);

/*
 * The calls of @function and the returns into it, for each instruction that it runs: 0.01 if it
 * runs a hundred at a time. Ask only after the last sample.
 */
double visits_per_instruction(struct visits *visits, struct function *function);

void visits_clear(struct visits *visits);

#endif
