/* SPDX-License-Identifier: GPL-2.0 */
/* Which of a CPU's entries a machine can serve, and which events its breakdown needs. */
#ifndef STALLS_PLAN_H
#define STALLS_PLAN_H

#include "stalls/stalls.h"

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
