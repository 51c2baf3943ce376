// SPDX-License-Identifier: GPL-2.0
/* The text form is the JSON form laid out for people, so that the two cannot disagree. */
#include <inttypes.h>
#include <string.h>

#include "cli/dump/describe.h"
#include "cli/dump/print.h"
#include "util/alloc.h"

/* "type", "cpu" and "time" have columns of their own. */
#define COMMON_KEYS 3

/* Under the type's column. */
#define DETAIL_INDENT 24

/* Keys whose values are padded, so that consecutive samples line up. */
static int width_of(const char *key)
{
	static const struct {
		const char *key;
		int width;
	} columns[] = {
		{ "pid", 7 },  { "tid", 7 },	{ "ip", 18 },
		{ "mode", 6 }, { "period", 8 }, { "overshoot", 4 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		if (!strcmp(key, columns[i].key))
			return columns[i].width;
	return 0;
}

static bool is_list(struct json_object *value)
{
	return json_object_is_type(value, json_type_array);
}

/* Strings have been made printable already. */
static const char *scalar_text(struct json_object *value)
{
	return value ? json_object_get_string(value) : "-";
}

static void print_flags(FILE *out, struct json_object *flags)
{
	for (size_t i = 0; i < json_object_array_length(flags); i++)
		fprintf(out, " [%s]", scalar_text(json_object_array_get_idx(flags, i)));
}

/* Prints the scalars and flags of @object from its @first member on. */
static void print_members(FILE *out, struct json_object *object, int first)
{
	int padding = 0;

	json_object_object_foreach(object, key, value) {
		if (first-- > 0 || !strcmp(key, "event_index"))
			continue;
		if (!strcmp(key, "flags")) {
			print_flags(out, value);
		} else if (!is_list(value)) {
			fprintf(out, "%*s %s=%s", padding, "", key, scalar_text(value));
			padding = width_of(key) - (int)strlen(scalar_text(value));
			padding = padding > 0 ? padding : 0;
		}
	}
}

static void print_lists(FILE *out, struct json_object *object)
{
	json_object_object_foreach(object, key, list) {
		if (!is_list(list) || !strcmp(key, "flags"))
			continue;
		for (size_t i = 0; i < json_object_array_length(list); i++) {
			struct json_object *entry = json_object_array_get_idx(list, i);

			fprintf(out, "%*s%-10s", DETAIL_INDENT, "", i ? "" : key);
			if (json_object_is_type(entry, json_type_object))
				print_members(out, entry, 0);
			else
				fprintf(out, " %s", scalar_text(entry));
			fputc('\n', out);
		}
	}
}

static void print_record(FILE *out, const struct pmustall_record *record,
			 struct json_object *object)
{
	fprintf(out, "%7llu.%09llu [%03u] %-*s", record->time / 1000000000,
		record->time % 1000000000, record->cpu,
		json_object_object_length(object) > COMMON_KEYS ? 10 : 0,
		scalar_text(json_object_object_get(object, "type")));
	print_members(out, object, COMMON_KEYS);
	fputc('\n', out);
	print_lists(out, object);
	json_object_put(object);
}

static void print_events(FILE *out, struct json_object *events)
{
	for (size_t i = 0; i < json_object_array_length(events); i++) {
		struct json_object *event = json_object_array_get_idx(events, i);
		struct json_object *encodings = json_object_object_get(event, "encodings");

		fprintf(out, "# %-9s", "event");
		print_members(out, event, 0);
		for (size_t j = 0; j < json_object_array_length(encodings); j++)
			print_members(out, json_object_array_get_idx(encodings, j), 0);
		fputc('\n', out);
	}
}

static void print_header(FILE *out, struct json_object *header)
{
	json_object_object_foreach(header, key, value) {
		if (!value || !strcmp(key, "schema") || !strcmp(key, "type"))
			continue;
		if (!strcmp(key, "events")) {
			print_events(out, value);
		} else if (!is_list(value)) {
			fprintf(out, "# %-9s %s\n", key, scalar_text(value));
		} else if (json_object_array_length(value)) {
			fprintf(out, "# %-9s", key);
			print_flags(out, value);
			fputc('\n', out);
		}
	}
	json_object_put(header);
}

int dump_print(struct trace_reader *reader, FILE *out, bool json, struct error *error)
{
	const struct trace_info *info = trace_info(reader);
	const struct pmustall_record *record;
	int result = 0;

	if (json)
		json_print_line(out, describe_header(info));
	else
		print_header(out, describe_header(info));
	while (!ferror(out) && (result = trace_next(reader, &record, error)) > 0) {
		if (json)
			json_print_line(out, describe_record(info, record));
		else
			print_record(out, record, describe_record(info, record));
	}
	if (json && trace_warning(reader)) {
		struct json_object *warning = allocated(json_object_new_object());

		json_add_text(warning, "type", "warning");
		json_add_text(warning, "code", "cut-short");
		json_add_text(warning, "message", trace_warning(reader));
		json_print_line(out, warning);
	}
	return result < 0 ? -1 : 0;
}
