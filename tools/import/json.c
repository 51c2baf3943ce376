// SPDX-License-Identifier: GPL-2.0
/* JSON: our own documents, and the object a line of perf stat -j. */
#include <ctype.h>
#include <json-c/json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/importer.h"
#include "import/number.h"
#include "util/alloc.h"

static struct json_object *member(struct json_object *object, const char *key)
{
	struct json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);
	return value;
}

/* These two take either type: perf's versions differ in what they quote. */
static const char *text(struct json_object *object, const char *key)
{
	return json_object_get_string(member(object, key));
}

static double number(struct json_object *object, const char *key)
{
	struct json_object *value = member(object, key);

	if (json_object_is_type(value, json_type_int) ||
	    json_object_is_type(value, json_type_double))
		return json_object_get_double(value);
	return value ? number_decimal(json_object_get_string(value)) : NAN;
}

static size_t length(struct json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

/* Null stands for "unknown", but text where a number belongs is a mistake. */
static int check_numbers(struct importer *importer, struct json_object *object)
{
	static const char *const keys[] = { "count", "low", "high", "running", "time", "interval" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (member(object, keys[i]) && !isfinite(number(object, keys[i])))
			return importer_fail(importer, "%s is '%.40s', not a number", keys[i],
					     text(object, keys[i]));
	return 0;
}

static int read_count(struct importer *importer, struct json_object *object, struct count *count)
{
	*count = (struct count){
		.reason = text(object, "reason"), /* the table is gone before the document is */
		.value = number(object, "count"),
		.low = number(object, "low"),
		.high = number(object, "high"),
		.running = number(object, "running"),
		.mean_low = number(object, "mean_low"),
		.mean_high = number(object, "mean_high"),
	};
	if (check_numbers(importer, object))
		return -1;
	return importer_check_count(importer, count, text(object, "status"));
}

static int read_parts(struct importer *importer, struct json_object *parts, int event)
{
	for (size_t i = 0; i < length(parts); i++) {
		struct json_object *object = json_object_array_get_idx(parts, i);
		struct count_part *part =
			importer_part(importer, number(object, "cpu"), text(object, "core_type"));

		if (!part || read_count(importer, object, &part->counts[event]))
			return -1;
	}
	return 0;
}

static int read_event(struct importer *importer, struct json_object *event)
{
	int index;

	if (!text(event, "name"))
		return importer_fail(importer, "an entry of \"events\" has no \"name\"");
	index = importer_add_event(importer, text(event, "name"), text(event, "unit"),
				   number_to_u64(number(event, "group")));
	if (index < 0)
		return -1;
	/* The line is only that on which the document ends. */
	if (read_count(importer, event, &importer->table->total.counts[index]) ||
	    read_parts(importer, member(event, "by_cpu"), index) ||
	    read_parts(importer, member(event, "by_core_type"), index))
		return error_set(importer->error, "%s (in the event %.80s)", importer->error->text,
				 text(event, "name"));
	return 0;
}

static int read_document(struct importer *importer, struct json_object *document)
{
	struct json_object *events = member(document, "events");
	const char *schema = text(document, "schema");
	struct count_table *table;

	if (schema && strchr(schema, '/') && strcmp(strchr(schema, '/'), "/1"))
		return importer_fail(importer, "the schema %.40s needs a newer pmustall-read",
				     schema);
	importer_flush(importer);
	table = importer->table;
	table->cpu_model = text(document, "cpu_model") ? xstrdup(text(document, "cpu_model")) :
							 NULL;
	table->is_interval = member(document, "time");
	table->time = number_to_u64(number(document, "time"));
	table->elapsed = number_to_u64(number(document, "elapsed"));
	table->user_time = number_to_u64(number(document, "user_time"));
	table->system_time = number_to_u64(number(document, "system_time"));
	table->runs = number_to_u64(number(document, "runs"));
	for (size_t i = 0; i < length(events); i++)
		if (read_event(importer, json_object_array_get_idx(events, i)))
			return -1;
	importer_flush(importer);
	return 0;
}

static char *perf_label(struct json_object *object)
{
	static const char *const keys[] = { "core",   "cache", "cluster", "die",
					    "socket", "node",  "thread" };
	const char *cpu = text(object, "cpu");

	if (cpu)
		return xasprintf("%s%s", number_is_digits(cpu) ? "CPU" : "", cpu);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (text(object, keys[i]))
			return xstrdup(text(object, keys[i]));
	return NULL;
}

static int read_perf_row(struct importer *importer, struct json_object *object)
{
	struct perf_row row = perf_row_empty();
	char *label = perf_label(object);
	int status;

	row.time = number(object, member(object, "interval") ? "interval" : "timestamp");
	row.label = label;
	row.value = text(object, "counter-value") ?: "<not counted>";
	row.unit = text(object, "unit") ?: "";
	row.name = text(object, "event");
	if (member(object, "pcnt-running"))
		row.percent_running = number(object, "pcnt-running");
	status = importer_add_row(importer, &row);
	free(label);
	return status;
}

static int read_value(struct importer *importer, struct json_object *value)
{
	if (check_numbers(importer, value))
		return -1;
	if (member(value, "events"))
		return read_document(importer, value);
	/* perf's other records hold metrics alone. */
	return member(value, "event") ? read_perf_row(importer, value) : 0;
}

/* perf's JSON is not always JSON: it has the locale's decimal commas, -nan, and open ends. */
static struct json_object *parse_perf_line(const char *line)
{
	const char *share = strstr(line, "\"pcnt-running\""), *metric = strstr(line, "\"metric-");
	int kept = (int)((metric && metric > share ? metric : strchrnul(line, '}')) - line);
	char *mended = xasprintf("%.*s}", kept, line);
	struct json_object *object;
	bool quoted = false;

	for (char *at = mended + 1; *at; at++) {
		quoted ^= *at == '"';
		if (!quoted && *at == ',' && isdigit((unsigned char)at[1]))
			*at = '.';
	}
	object = json_tokener_parse(mended);
	free(mended);
	return object;
}

static bool is_perf_line(const char *line)
{
	return *line == '{' && (strstr(line, "\"pcnt-running\"") || strstr(line, "\"metric-"));
}

/* Parses the value that begins on this line, and moves to the line where it ends. */
static struct json_object *parse_value(struct importer *importer, const char **problem)
{
	const char *line = importer->lines[importer->at];
	struct json_tokener *tokener = allocated(json_tokener_new());
	struct json_object *value = json_tokener_parse_ex(tokener, line, (int)strlen(line));

	if (!value && is_perf_line(line))
		value = parse_perf_line(line);
	while (!value && json_tokener_get_error(tokener) == json_tokener_continue &&
	       importer->at + 1 < importer->nr_lines) {
		line = importer->lines[++importer->at];
		value = json_tokener_parse_ex(tokener, line, (int)strlen(line));
	}
	*problem = json_tokener_get_error(tokener) == json_tokener_continue ?
			   "it is cut short" :
			   json_tokener_error_desc(json_tokener_get_error(tokener));
	json_tokener_free(tokener);
	return value;
}

/* A title or a command's output may begin with a bracket too. */
static bool starts_value(const char *line)
{
	size_t brackets = strspn(line, "[{ \t");

	return strcspn(line, "[{") < brackets && (!line[brackets] || line[brackets] == '"');
}

static bool mentions_counts(const struct importer *importer)
{
	for (size_t i = 0; i < importer->nr_lines; i++)
		if (strstr(importer->lines[i], "\"counter-value\"") ||
		    strstr(importer->lines[i], "\"events\"") ||
		    strstr(importer->lines[i], "\"pmustall."))
			return true;
	return false;
}

int import_json(struct importer *importer)
{
	int status = 0;

	if (!mentions_counts(importer))
		return 0;
	for (importer->at = 0; !status && importer->at < importer->nr_lines; importer->at++) {
		struct json_object *value;
		const char *problem;

		if (!starts_value(importer->lines[importer->at]))
			continue;
		value = parse_value(importer, &problem);
		if (!value)
			return importer_fail(importer, "not valid JSON: %s", problem);
		status = read_value(importer, value);
		for (size_t i = 0; !status && i < length(value); i++)
			status = read_value(importer, json_object_array_get_idx(value, i));
		json_object_put(value);
	}
	return status;
}
