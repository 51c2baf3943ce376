// SPDX-License-Identifier: GPL-2.0
/* Selects and sums in the reader's JSON. */
#include <err.h>
#include <string.h>
#include <unistd.h>

#include "dumped.h"

struct json_object *dumped(const char *trace)
{
	struct run run = run_reader("dump", "--json", trace);

	if (run.status)
		errx(1, "dump ended with status %d: %s", run.status, run.err);
	return parse_json_lines(run.out);
}

void wait_until_recorded(const char *trace, const char *type)
{
	/* Until the file has its header, dump fails and prints no line. */
	while (!count_having(parse_json_lines(run_reader("dump", "--json", trace).out), "type",
			     type))
		usleep(100000);
}

struct json_object *having(struct json_object *array, const char *key, const char *value)
{
	struct json_object *chosen = json_object_new_array();

	for (size_t i = 0; i < json_object_array_length(array); i++) {
		struct json_object *element = json_object_array_get_idx(array, i);
		const char *text = json_object_get_string(json_object_object_get(element, key));

		if (text && !strcmp(text, value))
			json_object_array_add(chosen, json_object_get(element));
	}
	return chosen;
}

long sum_of(struct json_object *array, const char *key)
{
	long sum = 0;

	for (size_t i = 0; i < json_object_array_length(array); i++)
		sum += (long)json_u64_at(array, "/%zu/%s", i, key);
	return sum;
}
