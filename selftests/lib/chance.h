/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded choices for the stress and fuzz tests, up to whole measurements. */
#ifndef SELFTESTS_CHANCE_H
#define SELFTESTS_CHANCE_H

#include "measure.h"

/* $TEST_SEED, or 1. Every test starts from it, also where it calls lrand48() itself. */
unsigned long test_seed(void);
void chance_seed(unsigned long seed);
uint64_t any_number(void);
unsigned int below(unsigned int limit);
bool one_in(unsigned int n);

/* A measurement that this machine can nearly always run, and that mostly samples fast. */
struct plan any_plan(void);

#endif
