/* SPDX-License-Identifier: GPL-2.0 */
/* Which events a breakdown needs, in groups that fit the counters. */
#ifndef STALLS_PLAN_H
#define STALLS_PLAN_H

#include "events/model.h"
#include "stalls/stalls.h"

/* The counters of one core type. */
struct capacity {
	unsigned int general;
	uint64_t fixed; /* the roles that need none of them */
};

struct plan {
	const struct stalls_model *model;
	struct capacity capacity;
	uint64_t groups[2 * NR_ROLES]; /* sets of roles */
	unsigned int nr_groups;
};

/* The name that @model's entries go by: its own, unless its revision has an erratum. */
const char *plan_cpu_name(const struct cpu_model *model);

/* The entry for one core type ("cpu" unless hybrid) of a named CPU; else the generic one. */
const struct stalls_model *plan_model(const char *cpu_model, const char *core_type);

/* The counts of each ratio share a group wherever they fit in one. */
struct plan plan_groups(const struct stalls_model *model, const struct stalls_request *request,
			struct capacity capacity);

/* What every CPU of @model has; and what one whose counter mask is @counters has. */
struct capacity plan_least_capacity(const struct stalls_model *model);
struct capacity plan_capacity(const struct stalls_model *model, uint64_t counters);

#endif
