/* SPDX-License-Identifier: GPL-2.0 */
/* Metrics as they are written, in sets whose formulas may name each other. */
#ifndef METRICS_METRIC_H
#define METRICS_METRIC_H

#include <stdbool.h>

#include "metrics/expr.h"
#include "util/hash.h"

struct json_object;

/* Whatever text it lacks is NULL. */
struct metric {
	const struct metric_set *set;
	char *name;
	char *text, *threshold_text;
	struct expr *expr; /* NULL where a built-in model has taken its base's metric away */
	struct expr *threshold; /* true where the value deserves attention; or NULL */
	char *description, *long_description;
	char *groups; /* with spaces between */
	double scale; /* for display; formulas and thresholds see the value without it */
	char *unit;
	int level; /* in the top-down tree, or 0 */
	bool corrected; /* the text is not the vendor's, which is wrong */
};

/* Starts zeroed. */
struct metric_set {
	struct metric **all;
	unsigned int nr;
	struct hash_table by_name, uncore_events; /* by a hash of the folded name */
	char *source; /* for people */
};

/* @text may be NULL. Returns NULL if it is malformed. Of two with one name, the first is found. */
struct metric *metric_set_add(struct metric_set *set, const char *name, const char *text,
			      struct error *error);

/* The same for an item of Linux's JSON. What it lacks is taken from @standard, if that is one. */
struct metric *metric_set_read(struct metric_set *set, struct json_object *item,
			       struct json_object *standard, struct error *error);

/* Refuses metrics that refer to themselves, or that are too deep or too large. Returns 0 or -1. */
int metric_set_check(const struct metric_set *set, struct error *error);

void metric_set_clear(struct metric_set *set);

/* Names compare as in util/names.h. */
const struct metric *metric_find(const struct metric_set *set, const char *name);

void metric_set_add_uncore_event(struct metric_set *set, const char *name);
bool metric_set_has_uncore_event(const struct metric_set *set, const char *name);

#endif
