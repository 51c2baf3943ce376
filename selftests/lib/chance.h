/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded choices for the stress and fuzz tests, up to whole measurements. */
#ifndef SELFTESTS_CHANCE_H
#define SELFTESTS_CHANCE_H

#include "measure.h"

void chance_seed(unsigned long seed);
uint64_t any_number(void);
unsigned int below(unsigned int limit);
bool one_in(unsigned int n);

/* A measurement that this machine can nearly always run, and that mostly samples fast. */
struct plan any_plan(void);

#endif
