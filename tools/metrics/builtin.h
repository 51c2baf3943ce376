/* SPDX-License-Identifier: GPL-2.0 */
/* Our own formulas, from data/. They are read when first needed, and never freed. */
#ifndef METRICS_BUILTIN_H
#define METRICS_BUILTIN_H

#include <string.h>

#include "metrics/metric.h"
#include "metrics/spelling.h"

struct alias {
	struct spelling other, usual;
};

/* An entry of models.json, with all that it takes from its bases. */
struct builtin_model {
	const char *id;
	const char *cpus; /* for --cpu-model, with spaces between; NULL if it is of no one CPU */
	char *first_cpu; /* whose event list is sure to have its events */
	const char *title;
	const char *core_type; /* its kind of core in a hybrid part */
	const char *caveat;
	const char *erratum; /* a known cause of impossible counts, and what to do about it */
	bool speculation_by_proxy;
	unsigned int width; /* slots a cycle, or 0 */
	struct metric_set metrics;
	struct alias *aliases;
	unsigned int nr_aliases;
	struct json_object *samples;
};

/* The models for CPUs, one by one, and then NULL. */
const struct builtin_model *builtin_at(unsigned int index);

/* "generic", "vendor", "kernel" or "printed" */
const struct builtin_model *builtin_named(const char *id);

static inline bool builtin_is(const struct builtin_model *model, const char *id)
{
	return !strcmp(model->id, id);
}

/* Whether it is for that core type of that CPU. Either may be NULL for any. */
bool builtin_is_for(const struct builtin_model *model, const char *cpu_model,
		    const char *core_type);

/*
 * The preferred one for a core type ("cpu" unless hybrid) of a CPU, or with @after the next best.
 * The generic one if there is none.
 */
const struct builtin_model *builtin_for(const char *cpu_model, const char *core_type,
					const struct builtin_model *after);

/* @spelling under the name that @model has for it. */
struct spelling builtin_respell(const struct builtin_model *model, struct spelling spelling);

/* The event that the formula @name is no more than, or NULL. */
const char *builtin_event(const struct builtin_model *model, const char *name);

/* The event whose samples find the code behind the node @key, or NULL. */
const char *builtin_sample_event(const struct builtin_model *model, const char *key);

/* Those of generic.json. */
const struct metric_set *generic_metrics(void);

/* What stat calls the generic @metric beside its event; NULL if it is never shown there. */
const char *generic_metric_beside(const struct metric *metric);

#endif
