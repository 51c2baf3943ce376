// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "events/catalog.h"
#include "events/list_files.h"
#include "events/mapfile.h"
#include "metrics/spelling.h"
#include "metrics/vendor.h"
#include "util/embed.h"

extern const char corrections_json[];
EMBED(corrections_json, "metrics/data/corrections.json");

struct loader {
	struct metric_set *set;
	const struct core_type *core;
	struct json_object *corrections;
	struct json_object *standard; /* by name, what Arm's ArchStdEvent refers to */
};

/* Returns whether the formula has changed. */
static bool correct(const struct loader *loader, struct json_object *item,
		    struct json_object *correction)
{
	const char *cpus = listed_text(correction, "cpus"), *key = listed_text(correction, "field");
	const char *wrong = listed_text(correction, "wrong"), *text = listed_text(item, key) ?: "";
	const char *at = strstr(text, wrong);
	char *right;

	if (!at || (cpus && !match_word(cpus, loader->core->model)) ||
	    strcmp(listed_text(correction, "metric"), listed_text(item, "MetricName") ?: "") != 0)
		return false;
	right = xasprintf("%.*s%s%s", (int)(at - text), text, listed_text(correction, "right"),
			  at + strlen(wrong));
	json_object_object_add(item, key, allocated(json_object_new_string(right)));
	free(right);
	return !strcmp(key, "MetricExpr");
}

static int take_standard(struct list_reader *reader, struct json_object *item)
{
	const struct loader *loader = reader->data;

	if (listed_text(item, "MetricName"))
		json_object_object_add(loader->standard, listed_text(item, "MetricName"),
				       json_object_get(item));
	return 0;
}

static int take_metric(struct list_reader *reader, struct json_object *item)
{
	const struct loader *loader = reader->data;
	struct json_object *standard =
		json_object_object_get(loader->standard, listed_text(item, "ArchStdEvent") ?: "");
	const char *unit = listed_text(item, "Unit") ?: "cpu";
	bool corrected = false;
	struct metric *metric;
	struct error cause;

	if (strncmp(unit, "cpu", 3) != 0 && listed_text(item, "EventName"))
		metric_set_add_uncore_event(loader->set, listed_text(item, "EventName"));
	if (!standard && !listed_text(item, "MetricName") && !listed_text(item, "MetricExpr"))
		return 0;
	if (!strncmp(unit, "cpu", 3) && !listed_is_for(item, loader->core->name))
		return 0;
	for (size_t i = 0; i < json_object_array_length(loader->corrections); i++)
		corrected |=
			correct(loader, item, json_object_array_get_idx(loader->corrections, i));
	metric = metric_set_read(loader->set, item, standard, &cause);
	if (!metric)
		return error_set(reader->error, "%.400s: %.600s", reader->path, cause.text);
	metric->corrected = corrected;
	return 0;
}

static int read_files(struct loader *loader, const struct event_files *files, struct error *error)
{
	struct list_reader reader = { true, NULL, take_standard, loader, error };
	struct error cause;

	if (loader->core->known->family & ANY_ARM && list_read(&reader, files->root))
		return -1;
	/* Intel's uncore events are told by their names, so its long lists need no parsing. */
	if (loader->core->known->family & ANY_INTEL)
		reader.wanted = "MetricExpr";
	reader.take = take_metric;
	if (list_read(&reader, files->path))
		return -1;
	if (metric_set_check(loader->set, &cause))
		return error_set(error, "%.400s: %.600s", files->path, cause.text);
	return 0;
}

static int load(struct metric_set *set, const char *events_dir, const struct core_type *core,
		struct error *error)
{
	struct loader loader = { set, core };
	struct event_files files;
	int status = catalog_find_files(&files, events_dir, core, core->name, error);

	if (status <= 0)
		return status;
	loader.corrections = allocated(json_tokener_parse(corrections_json));
	loader.standard = allocated(json_object_new_object());
	status = read_files(&loader, &files, error);
	if (set->nr)
		set->source = xstrdup(files.source);
	json_object_put(loader.standard);
	json_object_put(loader.corrections);
	event_files_free(&files);
	/* The user's lists may be of events alone, as intel/perfmon's are. */
	return status || set->nr || files.staged ? status : load(set, NULL, core, error);
}

const struct metric_set *vendor_metrics(const struct cpu_model *model, unsigned int type,
					struct error *error)
{
	static struct hash_table keys, sets;
	const struct core_type *core = &model->core_types[type];
	char *text = xasprintf("%s %s %s %s", core->model, core->name, core->map_key,
			       model->events_dir ?: "");
	uintptr_t key = (uintptr_t)hash_intern(&keys, text);
	struct metric_set *set = hash_get(&sets, key, 0);

	free(text);
	if (set)
		return set;
	set = xcalloc(1, sizeof(*set));
	if (!load(set, model->events_dir, core, error))
		return hash_set(&sets, key, 0, set);
	metric_set_clear(set);
	free(set);
	return NULL;
}

const char *vendor_node_key(const char *name)
{
	static const char *const renamed[][2] = {
		{ "ifetch_latency", "fetch_latency" },
		{ "ifetch_bandwidth", "fetch_bandwidth" },
		{ "resource_bound", "memory_bound" },
	};

	name += strncmp(name, "tma_", 4) ? 0 : 4;
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++)
		if (!strcmp(name, renamed[i][0]))
			return renamed[i][1];
	return name;
}

double vendor_node_scale(const struct metric *metric)
{
	return metric->unit ? metric->scale / 100 : 1;
}
