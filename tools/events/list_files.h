/* SPDX-License-Identifier: GPL-2.0 */
/* Reads vendors' files: Linux's arrays of events and metrics, and intel/perfmon's objects. */
#ifndef EVENTS_LIST_FILES_H
#define EVENTS_LIST_FILES_H

#include <json-c/json.h>
#include <stdbool.h>

#include "util/error.h"

struct list_reader {
	bool with_metrics; /* also the files that have nothing else */
	const char *wanted; /* unless it is NULL, the other files are read only if they have it */
	int (*take)(struct list_reader *reader, struct json_object *item); /* returns 0 or -1 */
	void *data;
	struct error *error;
	const char *path; /* of the file at hand */
};

/* Gives the reader each item of the file @path, or of that directory's files. Returns 0 or -1. */
int list_read(struct list_reader *reader, const char *path);

/* NULL for a value that is missing, or that is one of the files' ways to say so. */
const char *listed_text(struct json_object *item, const char *key);

/* Whether @item is of the core type @name, and not of another, or of an uncore PMU. */
bool listed_is_for(struct json_object *item, const char *name);

#endif
