/* SPDX-License-Identifier: GPL-2.0 */
/* The metrics that a user names, from their events to their values. */
#ifndef METRICS_SELECTION_H
#define METRICS_SELECTION_H

#include "counts/table.h"
#include "events/event_set.h"
#include "metrics/formula.h"

struct selected {
	const struct metric *metric;
	unsigned int type; /* of the CPU's cores; ALL_CORE_TYPES for a generic metric */
	bool by_name; /* and not only through its group */
};

/* Starts zeroed, but for the options. */
struct selection {
	struct metric_options options;
	struct cpu_model
		*cpu; /* NULL if it is not known; there are then only the generic metrics */
	struct selected *all;
	unsigned int nr;
	const struct builtin_model *models[PMUSTALL_MAX_CORE_TYPES]; /* from the plan, if any */
};

/* Adds each metric of @cpu: the generic ones, then the vendor's by core type. Returns 0 or -1. */
int selection_add_all(struct selection *selection, struct cpu_model *cpu, struct error *error);

/*
 * Adds the metrics and the groups of @cpu in @list, which has commas between them. Returns 0,
 * SELECTION_UNKNOWN for a name that is neither, or -1 for a bad file.
 */
#define SELECTION_UNKNOWN 1
int selection_add(struct selection *selection, struct cpu_model *cpu, const char *list,
		  struct error *error);

/* Keeps those whose name, group or, with @by_description, description matches as in list. */
void selection_filter(struct selection *selection, const char *pattern, bool by_description);

void selection_clear(struct selection *selection);

/*
 * Fills the empty @set. A metric that the machine cannot count is left out, and is an error if it
 * was asked for by name. Returns 0 or -1.
 */
int selection_plan(struct selection *selection, struct event_set *set, struct error *error);

/* What one metric would take on a CPU with all its counters. */
struct metric_needs {
	char *events; /* all of its inputs, with commas between; NULL if it has none */
	char *builtin_formula; /* which takes the place of the vendor's; or NULL */
	char *obstacle; /* why it cannot be counted: "it needs ..."; or NULL */
	bool uncore;
};

/* One for each of the selection's metrics. Returns NULL for a bad file. */
struct metric_needs *selection_needs(const struct selection *selection, struct error *error);
void metric_needs_free(struct metric_needs *needs, unsigned int nr);

struct metric_value {
	const struct metric *metric;
	const char *core_type; /* NULL unless it is of one type of a hybrid part */
	const struct count_part *part; /* a CPU's or a thread's; NULL for the whole */
	struct bounded is; /* in the metric's unit */
	bool upper_bound;
	char *reason; /* why it has no value, or no interval; or NULL */
};

/* Starts zeroed. */
struct metric_values {
	struct metric_value *all; /* each metric's whole, and then its parts */
	unsigned int nr;
	struct notes warnings;
};

/* Also for each thread of @table, and with @by_cpu for each CPU. The values refer to @table. */
void selection_compute(const struct selection *selection, const struct count_table *table,
		       bool by_cpu, struct metric_values *values);
void metric_values_clear(struct metric_values *values);

/* Why no run of ours counts a metric that @lacks these: "it needs ...". Free it. */
char *inputs_obstacle(const struct inputs *lacks);

#endif
