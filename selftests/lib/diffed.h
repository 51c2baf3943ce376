/* SPDX-License-Identifier: GPL-2.0 */
/* Reading what `diff --json` prints. */
#ifndef SELFTESTS_DIFFED_H
#define SELFTESTS_DIFFED_H

#include <err.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "run.h"
#include "synth.h"

static inline struct json_object *diff_document(struct run run)
{
	if (run.status)
		errx(1, "diff failed: %s", run.err);
	return parse_json(run.out);
}

#define diff_json(...) diff_document(run_reader("diff", "--json", __VA_ARGS__))

/* NAN stands for null. */
struct diffed {
	double before, after, change, low, high;
	bool significant, follows_others;
};

static inline double diffed_number(struct json_object *row, const char *key)
{
	return json_at(row, "/%s", key) ? json_double_at(row, "/%s", key) : NAN;
}

static inline struct diffed diffed_in(struct json_object *row)
{
	return (struct diffed){
		diffed_number(row, "before"),
		diffed_number(row, "after"),
		diffed_number(row, "change"),
		diffed_number(row, "low"),
		diffed_number(row, "high"),
		json_object_get_boolean(json_at(row, "/significant")),
		json_object_get_boolean(json_at(row, "/follows_others")),
	};
}

/* The first row of @name, which must exist. */
static inline struct diffed diffed(struct json_object *diff, const char *name)
{
	struct json_object *row = json_find(diff, "/rows", "name", name);

	if (!row)
		errx(1, "no row %s in %s", name, json_object_to_json_string(diff));
	return diffed_in(row);
}

static inline size_t diff_rows(struct json_object *diff)
{
	return json_object_array_length(json_at(diff, "/rows"));
}

static inline bool diff_warns(struct json_object *diff, const char *code)
{
	return json_find(diff, "/warnings", "code", code);
}

/* Whether it fails with @status, says @words, and prints no result. */
static inline bool is_refused(struct run run, int status, const char *words)
{
	return run.status == status && strstr(run.err, words) && !*run.out;
}

#endif
