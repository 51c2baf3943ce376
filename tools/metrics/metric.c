// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "events/list_files.h"
#include "metrics/metric.h"
#include "util/names.h"

/* Of a metric with all that it names written out. The vendors' largest have a tenth of each. */
#define MAX_DEPTH 1000
#define MAX_SIZE 200000

#define MAX_METRICS 10000
#define MAX_LEVEL 9

struct extent {
	unsigned int depth, size;
	bool open; /* its own extent is being found */
};

struct checker {
	const struct metric_set *set;
	struct hash_table extents; /* by metric */
	const struct metric *root;
	struct error *error;
};

static struct hash_slot key_of(const char *name)
{
	return (struct hash_slot){ name_hash(name, strlen(name)), strlen(name) };
}

const struct metric *metric_find(const struct metric_set *set, const char *name)
{
	struct hash_slot key = key_of(name);

	return hash_get(&set->by_name, key.a, key.b);
}

void metric_set_add_uncore_event(struct metric_set *set, const char *name)
{
	struct hash_slot key = key_of(name);

	hash_set(&set->uncore_events, key.a, key.b, set);
}

bool metric_set_has_uncore_event(const struct metric_set *set, const char *name)
{
	struct hash_slot key = key_of(name);

	return !strncasecmp(name, "UNC_", 4) || hash_get(&set->uncore_events, key.a, key.b);
}

static char *copy(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

static int parse(struct expr **expr, const char *text, const char *what, const char *name,
		 struct error *error)
{
	struct error cause;

	*expr = text ? expr_parse(text, &cause) : NULL;
	if (text && !*expr)
		return error_set(error, "the %s of %.200s: %.200s", what, name, cause.text);
	return 0;
}

struct metric *metric_set_add(struct metric_set *set, const char *name, const char *text,
			      struct error *error)
{
	struct hash_slot key = key_of(name);
	struct metric *metric;
	struct expr *expr;

	if (set->nr == MAX_METRICS) {
		error_set(error, "there are over %d metrics for one CPU", MAX_METRICS);
		return NULL;
	}
	if (parse(&expr, text, "formula", name, error))
		return NULL;
	metric = xcalloc(1, sizeof(*metric));
	*metric = (struct metric){ set, xstrdup(name), copy(text), .expr = expr, .scale = 1 };
	set->all = array_grow(set->all, set->nr, sizeof(struct metric *));
	set->all[set->nr++] = metric;
	if (!metric_find(set, name))
		hash_set(&set->by_name, key.a, key.b, metric);
	return metric;
}

/* "100%", "1e3per_1k_instr" */
static int read_scale(struct metric *metric, const char *text, struct error *error)
{
	char *unit;

	metric->scale = strtod(text, &unit);
	metric->unit = *unit ? xstrdup(unit) : NULL;
	if (!isnormal(metric->scale) || metric->scale < 0)
		return error_set(
			error,
			"the ScaleUnit of %.200s must begin with a positive number, not '%.40s'",
			metric->name, text);
	return 0;
}

/* Intel and Arm have TopdownL2, and AMD PipelineL2. */
static void read_groups(struct metric *metric, const char *text)
{
	char *all = xstrdup(text), *rest = all, *group;

	while ((group = strtok_r(NULL, "; ", &rest))) {
		const char *digit = group + strlen(group) - 1;

		list_append(&metric->groups, " ", "%s", group);
		if (*digit > '0' && *digit <= '0' + MAX_LEVEL &&
		    ((digit - group == 8 && !strncasecmp(group, "TopdownL", 8)) ||
		     (digit - group == 9 && !strncasecmp(group, "PipelineL", 9))))
			metric->level = *digit - '0';
	}
	free(all);
}

static const char *field(struct json_object *item, struct json_object *standard, const char *key)
{
	struct json_object *value = json_object_object_get(item, key) ?:
					    json_object_object_get(standard, key);
	const char *text = json_object_get_string(value);

	return text && *text ? text : NULL;
}

struct metric *metric_set_read(struct metric_set *set, struct json_object *item,
			       struct json_object *standard, struct error *error)
{
	const char *name = field(item, standard, "MetricName");
	const char *text = field(item, standard, "MetricExpr");
	struct metric *metric;

	if (!name || !text) {
		error_set(error, "%.200s has no %s", name ?: "a metric",
			  name ? "MetricExpr" : "MetricName");
		return NULL;
	}
	metric = metric_set_add(set, name, text, error);
	if (!metric)
		return NULL;
	metric->threshold_text = copy(field(item, standard, "MetricThreshold"));
	metric->description = copy(field(item, standard, "BriefDescription"));
	metric->long_description = copy(field(item, standard, "PublicDescription"));
	read_groups(metric, field(item, standard, "MetricGroup") ?: "");
	if (read_scale(metric, field(item, standard, "ScaleUnit") ?: "1", error) ||
	    parse(&metric->threshold, metric->threshold_text, "threshold", name, error))
		return NULL;
	return metric;
}

static int measure(struct checker *checker, const struct expr *expr, unsigned int above,
		   struct extent *extent);

static int measure_metric(struct checker *checker, const struct metric *metric, unsigned int above,
			  struct extent *extent)
{
	struct extent *own = hash_get_or_add(&checker->extents, (uintptr_t)metric, 0, sizeof(*own));
	int status = 0;

	if (own->open)
		return error_set(
			checker->error,
			"%.200s is circular: it is computed from itself, directly or through other metrics",
			metric->name);
	if (!own->size && metric->expr) {
		own->open = true;
		status = measure(checker, metric->expr, above, extent);
		*own = *extent;
	}
	*extent = *own;
	return status;
}

/* Gives the extent of @expr, which lies @above operations below the root. */
static int measure(struct checker *checker, const struct expr *expr, unsigned int above,
		   struct extent *extent)
{
	const struct metric *named = expr->op == EXPR_NAME ? metric_find(checker->set, expr->name) :
							     NULL;

	*extent = (struct extent){ 0 };
	if (named && above < MAX_DEPTH && measure_metric(checker, named, above + 1, extent))
		return -1;
	for (size_t i = 0; i < EXPR_MAX_ARGS && expr->args[i]; i++) {
		struct extent part;

		if (measure(checker, expr->args[i], above + 1, &part))
			return -1;
		extent->depth = MAX(extent->depth, part.depth);
		extent->size += part.size;
	}
	if (above + ++extent->depth > MAX_DEPTH)
		return error_set(
			checker->error,
			"%.200s is over %d operations deep, with the metrics that it names",
			checker->root->name, MAX_DEPTH);
	if (++extent->size > MAX_SIZE)
		return error_set(checker->error,
				 "%.200s has over %d operations, with the metrics that it names",
				 checker->root->name, MAX_SIZE);
	return 0;
}

int metric_set_check(const struct metric_set *set, struct error *error)
{
	struct checker checker = { set, .error = error };
	struct extent extent;
	int status = 0;

	for (unsigned int i = 0; !status && i < set->nr; i++) {
		checker.root = set->all[i];
		status = measure_metric(&checker, checker.root, 0, &extent);
		if (!status && checker.root->threshold)
			status = measure(&checker, checker.root->threshold, 0, &extent);
	}
	hash_clear(&checker.extents, free);
	return status;
}

void metric_set_clear(struct metric_set *set)
{
	for (unsigned int i = 0; i < set->nr; i++) {
		struct metric *metric = set->all[i];

		expr_free(metric->expr);
		expr_free(metric->threshold);
		free(metric->name);
		free(metric->text);
		free(metric->threshold_text);
		free(metric->description);
		free(metric->long_description);
		free(metric->groups);
		free(metric->unit);
		free(metric);
	}
	hash_clear(&set->by_name, NULL);
	hash_clear(&set->uncore_events, NULL);
	free(set->all);
	free(set->source);
	*set = (struct metric_set){ 0 };
}
