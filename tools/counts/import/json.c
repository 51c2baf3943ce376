// SPDX-License-Identifier: GPL-2.0
/* JSON: our own documents, and the object a line of perf stat -j. */
#include <ctype.h>
#include <json-c/json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counts/import/row.h"
#include "util/alloc.h"

/* These two take either type: perf's versions differ in what they quote. */
static const char *text(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static double number(struct json_object *object, const char *key)
{
	struct json_object *value = json_object_object_get(object, key);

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
	static const char *const keys[] = { "count", "low",	 "high",	"running",
					    "time",  "interval", "pcnt-running" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (json_object_object_get(object, keys[i]) && !isfinite(number(object, keys[i])))
			return importer_fail(importer, "%s is '%.40s', not a number", keys[i],
					     text(object, keys[i]));
	return 0;
}

static bool has(struct json_object *object, const char *key)
{
	return json_object_object_get_ex(object, key, NULL);
}

static int read_count(struct importer *importer, struct json_object *object, const char **unit,
		      struct count *count)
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
	if (!has(object, "count") && !has(object, "status"))
		return importer_fail(importer, "an entry has no \"count\"");
	if (check_numbers(importer, object))
		return -1;
	return importer_check_count(importer, count, text(object, "status"), unit);
}

static int read_parts(struct importer *importer, struct json_object *event, const char *key,
		      int index)
{
	struct json_object *parts = json_object_object_get(event, key);

	for (size_t i = 0; i < length(parts); i++) {
		struct json_object *object = json_object_array_get_idx(parts, i);
		const char *unit = text(event, "unit") ?: "";
		struct count_part *part = !strcmp(key, "by_thread") ?
						  importer_thread(importer, number(object, "tid"),
								  text(object, "comm") ?: "") :
						  importer_part(importer, number(object, "cpu"),
								text(object, "core_type"));

		if (!part || read_count(importer, object, &unit, &part->counts[index]))
			return -1;
	}
	return 0;
}

static int add_event(struct importer *importer, struct json_object *event)
{
	const char *unit = text(event, "unit") ?: "";
	struct count count;
	int index;

	if (read_count(importer, event, &unit, &count))
		return -1;
	index = importer_add_event(importer, text(event, "name"), unit,
				   count_round(number(event, "group")));
	if (index < 0)
		return -1;
	importer->section->table->total.counts[index] = count;
	return read_parts(importer, event, "by_cpu", index)		  ?:
		       read_parts(importer, event, "by_core_type", index) ?:
		       read_parts(importer, event, "by_thread", index);
}

static int read_event(struct importer *importer, struct json_object *event)
{
	if (!text(event, "name"))
		return importer_fail(importer, "an entry of \"events\" has no \"name\"");
	/* The line is only that on which the document ends. */
	if (add_event(importer, event))
		return error_set(importer->error, "%s (in the event %.80s)", importer->error->text,
				 text(event, "name"));
	return 0;
}

static void read_warnings(struct count_table *table, struct json_object *warnings)
{
	for (size_t i = 0; i < length(warnings); i++) {
		struct json_object *warning = json_object_array_get_idx(warnings, i);

		notes_add(&table->warnings, NOTE_WARNING, text(warning, "code") ?: "", "%s",
			  text(warning, "message") ?: "");
	}
}

static int read_table(struct importer *importer, struct json_object *object, double time)
{
	struct json_object *events = json_object_object_get(object, "events");
	const char *cpu_model = text(object, "cpu_model");
	struct count_table *table;

	if (!length(events))
		return importer_fail(importer, "\"events\" must be a list of counts");
	if (importer_enter(importer, time, text(object, "name")))
		return -1;
	table = importer->section->table;
	if (table->nr_events)
		return importer_fail(importer, "each of \"parts\" needs a \"name\" of its own");
	table->cpu_model = cpu_model ? xstrdup(cpu_model) : NULL;
	table->elapsed = count_round(number(object, "elapsed"));
	table->elapsed_error = fmax(number(object, "elapsed_error"), 0);
	table->user_time = count_round(number(object, "user_time"));
	table->system_time = count_round(number(object, "system_time"));
	table->runs = count_round(number(object, "runs"));
	/* Those of stalls follow from the counts. */
	if (!has(object, "percent"))
		read_warnings(table, json_object_object_get(object, "warnings"));
	for (size_t i = 0; i < length(events); i++)
		if (read_event(importer, json_object_array_get_idx(events, i)))
			return -1;
	return 0;
}

static int check_schema(struct importer *importer, const char *schema)
{
	if (!schema || IS_ONE_OF(schema, "pmustall.stat/1", "pmustall.stalls/1"))
		return 0;
	if (!strncasecmp(schema, "pmustall.sta", 12))
		return importer_fail(importer, "the schema %.40s needs a newer pmustall-read",
				     schema);
	return importer_fail(importer, "%.40s holds no counts; give the JSON of stat or stalls",
			     schema);
}

static int read_document(struct importer *importer, struct json_object *document)
{
	struct json_object *parts = json_object_object_get(document, "parts");
	double time = number(document, "time");
	int status = check_schema(importer, text(document, "schema"));

	/* Parts have their names already, so their time may begin again within one run. */
	if (isnan(time) || !importer->run.begun || (!length(parts) && time <= importer->run.time))
		importer_mark_run(importer, NULL);
	if (!status && !length(parts))
		status = read_table(importer, document, time);
	for (size_t i = 0; !status && i < length(parts); i++)
		status = read_table(importer, json_object_array_get_idx(parts, i), time);
	importer_flush(importer);
	return status;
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

/* @running is that of the last record which gave one; lines of metrics go by it. */
static int read_perf_row(struct importer *importer, struct json_object *object, double *running)
{
	struct perf_row row = perf_row_empty();
	char *label = perf_label(object);
	int status;

	row.time = number(object, has(object, "interval") ? "interval" : "timestamp");
	row.label = label;
	row.cgroup = text(object, "cgroup");
	row.name = text(object, "event");
	row.percent_spread = number(object, "variance");
	row.percent_running = number(object, "pcnt-running");
	if (has(object, "pcnt-running"))
		*running = row.percent_running;
	if (row.name && *row.name && has(object, "counter-value")) {
		row.value = text(object, "counter-value") ?: "<not counted>";
		row.unit = text(object, "unit") ?: "";
		status = perf_add_row(importer, &row);
	} else if (has(object, "event") || has(object, "counter-value") || has(object, "count")) {
		status = importer_refuse_line(importer, "an \"event\" and its \"counter-value\"");
	} else {
		row.value = text(object, "metric-value");
		row.unit = text(object, "metric-unit") ?: "";
		row.percent_running = *running;
		status = perf_add_metric(importer, text(object, "metricgroup"), &row);
	}
	free(label);
	return status;
}

static int read_value(struct importer *importer, struct json_object *value, double *running)
{
	for (size_t i = 0; i < length(value); i++)
		if (read_value(importer, json_object_array_get_idx(value, i), running))
			return -1;
	if (check_numbers(importer, value))
		return -1;
	if (has(value, "events") || has(value, "parts") || has(value, "schema"))
		return read_document(importer, value);
	return read_perf_row(importer, value, running);
}

/*
 * perf's JSON is not always JSON: it has the locale's decimal commas, -nan, quotes in threads'
 * names, missing commas and open ends. But it always has `"key" : value`.
 */
static struct json_object *parse_perf_line(const char *line)
{
	struct json_object *object = allocated(json_object_new_object());
	char key[32], value[512];
	int start = 0;

	for (; sscanf(line += strspn(line, "{, "), "\"%31[^\"]\" : %n", key, &start) == 1 && start;
	     start = 0) {
		bool quoted = line[start] == '"';
		const char *from = line + start + quoted, *end = from;

		while (*end &&
		       (quoted ? *end != '"' || !strchr("\",}", end[1]) :
				 *end != '}' && (*end != ',' || isdigit((unsigned char)end[1]))))
			end++;
		snprintf(value, sizeof(value), "%.*s", (int)(end - from), from);
		/* With nothing after it, a value may have been cut. */
		if (*end)
			json_object_object_add(object, key, json_object_new_string(value));
		line = end + (quoted && *end);
	}
	if (!has(object, "event") || has(object, "pcnt-running"))
		return object;
	json_object_put(object);
	return NULL;
}

/* Parses the value that begins on this line, and moves to the line where it ends. */
static struct json_object *parse_value(struct importer *importer, const char **problem)
{
	const char *line = importer->lines[importer->at];
	struct json_tokener *tokener = allocated(json_tokener_new());
	struct json_object *value = json_tokener_parse_ex(tokener, line, (int)strlen(line));

	if (!value && *line == '{' &&
	    (strstr(line, "\"pcnt-running\" : ") || strstr(line, "\"metric-")))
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

static bool is_json(const char *line)
{
	return strstr(line, "counter-value") || strstr(line, "\"pmustall.") ||
	       (strstr(line, "\"events\"") && strchr(line, ':'));
}

static int read_json(struct importer *importer)
{
	double running = NAN;
	int status = 0;

	for (importer->at = 0; !status && importer->at < importer->nr_lines; importer->at++) {
		const char *line = importer->lines[importer->at], *problem;
		struct json_object *value;

		if (!starts_value(line)) {
			status = is_json(line) ? importer_refuse_line(importer, "a JSON object") :
						 importer_pass_over(importer);
			continue;
		}
		value = parse_value(importer, &problem);
		if (!value)
			return importer_fail(importer,
					     "not valid JSON: %s; correct it or save it again",
					     problem);
		status = read_value(importer, value, &running);
		json_object_put(value);
	}
	return status;
}

const struct import_format json_format = { "JSON", is_json, read_json };
