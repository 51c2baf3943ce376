/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that a trace holds, as JSON objects. */
#ifndef CLI_DUMP_DESCRIBE_H
#define CLI_DUMP_DESCRIBE_H

#include "trace/info.h"
#include "util/json.h"

struct json_object *describe_header(const struct trace_info *info);

/* Begins with "type", "cpu" and "time". */
struct json_object *describe_record(const struct trace_info *info,
				    const struct pmustall_record *record);

/* Adds a sample's other keys to @object. */
void describe_sample(struct json_object *object, const struct trace_info *info,
		     const struct pmustall_sample *sample);

/* Adds an array of the names of the bits in @flags; bit n is @names[n]. */
void describe_flags(struct json_object *object, const char *key, uint32_t flags,
		    const char *const *names, size_t nr);

#endif
