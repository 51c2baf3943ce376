// SPDX-License-Identifier: GPL-2.0
/* Counts as JSON. */
#include "counts/json.h"

struct entry {
	const struct count_table *table;
	const struct operand *operands;
	unsigned int event;
};

static void add_value(struct json_object *object, const char *key, const struct entry *entry,
		      double value)
{
	if (count_is_whole(&entry->table->events[entry->event], value))
		json_add_u64(object, key, (uint64_t)(value + 0.5));
	else
		json_add_double(object, key, value);
}

static void add_metric(struct json_object *parent, const struct metric *metric)
{
	struct json_object *object = json_add_object(parent, "metric");

	json_add_text(object, "name", metric->name);
	json_add_text(object, "unit", metric->unit);
	json_add_double(object, "value", metric->ratio.value);
	json_add_double(object, "low", metric->ratio.low);
	json_add_double(object, "high", metric->ratio.high);
	json_add_text(object, "reason", metric->reason);
}

static void add_count(struct json_object *object, const struct entry *entry,
		      const struct count_part *part)
{
	const struct count *count = &part->counts[entry->event];
	struct metric metric = { 0 };

	add_value(object, "count", entry, count->value);
	add_value(object, "low", entry, count->low);
	add_value(object, "high", entry, count->high);
	json_add_double(object, "running", count->running);
	json_add_text(object, "status", count_status_name(count->status));
	json_add_text(object, "reason", count_reason(count));
	if (entry->table->runs) {
		json_add_u64(object, "runs", entry->table->runs);
		add_value(object, "mean_low", entry, count->mean_low);
		add_value(object, "mean_high", entry, count->mean_high);
	}
	if (entry->operands)
		metric = metric_beside(entry->table, part, entry->operands, entry->event);
	if (metric.name)
		add_metric(object, &metric);
}

static void add_parts(struct json_object *parent, const char *key, const struct entry *entry,
		      const struct count_part *parts, unsigned int nr)
{
	struct json_object *array = NULL;

	for (unsigned int i = 0; i < nr; i++) {
		struct json_object *object;

		if (count_is_absent(&parts[i].counts[entry->event]))
			continue;
		array = array ?: json_add_array(parent, key);
		object = json_append_object(array);
		if (parts[i].core_type)
			json_add_text(object, "core_type", parts[i].core_type);
		else
			json_add_u64(object, "cpu", parts[i].cpu);
		add_count(object, entry, &parts[i]);
	}
}

void counts_add_json(struct json_object *document, const struct count_table *table,
		     const struct operand *operands)
{
	struct json_object *events = json_add_array(document, "events");

	for (unsigned int i = 0; i < table->nr_events; i++) {
		const struct entry entry = { table, operands, i };
		struct json_object *object = json_append_object(events);

		json_add_text(object, "name", table->events[i].name);
		json_add_text(object, "unit", table->events[i].unit);
		json_add_u64(object, "group", table->events[i].group);
		add_count(object, &entry, &table->total);
		add_parts(object, "by_core_type", &entry, table->by_core_type,
			  table->nr_core_types);
		add_parts(object, "by_cpu", &entry, table->by_cpu, table->nr_cpus);
	}
}
