// SPDX-License-Identifier: GPL-2.0
/* explain's output for programs: JSON and CSV. */
#include "../../../kmod/assign.h"
#include "cli/events/explain_print.h"
#include "events/fields.h"
#include "util/json.h"

static void add_encoding(struct json_object *entry, const struct explanation *item)
{
	if (item->kind != EXPLAINS_COUNTER) {
		json_add_null(entry, "encoding");
		json_add_null(entry, "extra");
		json_add_null(entry, "counters");
		return;
	}
	json_add_text(entry, "encoding", encoding_hex(item->known, item->encoding.config).text);
	json_add_hex(entry, "extra", item->encoding.extra);
	json_add_hex(entry, "counters", item->encoding.counters);
}

static void add_place(struct json_object *entry, const struct explanation *item, int nr_slices)
{
	json_add_u64(entry, "counter", item->counter);
	json_add_u64_if(entry, "slice", item->slice != PMUSTALL_EVERY_SLICE, item->slice);
	json_add_u64(entry, "slices", nr_slices);
}

static struct json_object *document_of(const struct explain_report *report)
{
	const struct explanations *list = &report->list;
	struct json_object *document = json_new_document("explain");
	struct json_object *models = json_add_array(document, "models");

	for (const struct explanation *item = list->items; item < list->items + list->nr; item++) {
		struct json_object *entry, *caveats;

		if (!explain_is_relevant(report, item))
			continue;
		entry = json_append_object(models);
		json_add_text(entry, "model", item->model);
		json_add_text(entry, "core_type", item->core_type);
		json_add_text(entry, "event", item->typed);
		json_add_text(entry, "name", item->name);
		add_encoding(entry, item);
		if (!report->all_models && item->kind == EXPLAINS_COUNTER)
			add_place(entry, item, report->nr_slices[item->type]);
		json_add_text(entry, "description", item->description);
		json_add_text(entry, "source", item->source);
		caveats = json_add_array(entry, "caveats");
		for (size_t i = 0; i < item->caveats.nr; i++)
			json_object_array_add(caveats, json_new_text(item->caveats.all[i].message));
	}
	return document;
}

void explain_print_json(FILE *out, const struct explain_report *report)
{
	json_print(out, document_of(report));
}

void explain_print_csv(FILE *out, const struct explain_report *report)
{
	static const char *const columns[] = {
		"model",   "core_type", "event",  "name",	 "encoding", "extra",	"counters",
		"counter", "slice",	"slices", "description", "source",   "caveats", NULL,
	};

	json_print_as_csv(out, document_of(report), "models", columns);
}
