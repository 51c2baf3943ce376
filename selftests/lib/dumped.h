/* SPDX-License-Identifier: GPL-2.0 */
/* Questions to the JSON of dump. A reader that fails ends the test as failed. */
#ifndef SELFTESTS_DUMPED_H
#define SELFTESTS_DUMPED_H

#include "run.h"

/* The lines of `dump --json`, as an array. */
struct json_object *dumped(const char *trace);

/* Returns once @trace, which is being recorded, holds a record of @type. */
void wait_until_recorded(const char *trace, const char *type);

/* The elements of @array whose @key, as text, is @value. */
struct json_object *having(struct json_object *array, const char *key, const char *value);
#define count_having(...) ((long)json_object_array_length(having(__VA_ARGS__)))

/* The sum of @key over @array. */
long sum_of(struct json_object *array, const char *key);

#endif
