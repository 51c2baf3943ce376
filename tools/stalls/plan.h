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
	uint64_t absent; /* the roles that the machine cannot count at all */
};

struct plan {
	const struct stalls_model *model;
	enum smt_mode smt;
	struct capacity capacity;
	uint64_t groups[2 * NR_ROLES]; /* sets of roles */
	unsigned int nr_groups;
};

/* The name that @model's entries go by: its own, unless its revision has an erratum. */
const char *plan_cpu_name(const struct cpu_model *model);

/* The preferred entry for one core type ("cpu" unless hybrid) of a CPU; else the generic one. */
const struct stalls_model *plan_model(const char *cpu_model, const char *core_type);

/* The counts of each ratio share a group wherever they fit in one. */
struct plan plan_groups(const struct stalls_model *model, const struct stalls_request *request,
			struct capacity capacity);

/* What every CPU of @model has. */
struct capacity plan_least_capacity(const struct stalls_model *model);

/* What one core type of a machine offers, which in a VM is less than its CPU model has. */
struct offer {
	uint64_t counters; /* a counter mask; 0 if it is unknown */
	bool (*has_event)(unsigned int cpu, uint64_t config); /* NULL if it has them all */
	unsigned int cpu;
};

/* What @machine has of core type @type. The counters are 0 if none is online. */
struct offer plan_offer(const struct machine *machine, unsigned int type);

/*
 * Plans with the first entry and SMT mode whose level 1 is on offer. If there is none, the plan
 * is the generic model's, and *@lacks, which the caller frees, names the events that are missing.
 */
struct plan plan_for_offer(const struct cpu_model *cpu, unsigned int type,
			   const struct stalls_request *request, const struct offer *offer,
			   char **lacks);

#endif
