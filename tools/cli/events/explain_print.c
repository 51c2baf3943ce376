// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "../../../kmod/assign.h"
#include "cli/events/explain_print.h"
#include "events/fields.h"
#include "events/names.h"
#include "util/alloc.h"
#include "util/json.h"
#include "util/text.h"

static void print_field(FILE *out, const char *label, const char *value)
{
	fprintf(out, "  %-10s", label);
	text_print(out, value, 0);
	fputc('\n', out);
}

static void print_encoding(FILE *out, const struct explanation *item)
{
	char *terms = encoding_terms(item->known, &item->encoding);
	char *counters = counters_text(item->known, item->encoding.counters);

	fprintf(out, "  %-10s%s  cpu/%s/\n", "Encoding",
		encoding_hex(item->known, item->encoding.config).text, terms);
	if (item->encoding.extra)
		fprintf(out, "  %-10s0x%" PRIx64 " in MSR 0x%x\n", "Extra",
			(uint64_t)item->encoding.extra, extra_register(item->encoding.config));
	print_field(out, "Counters", counters);
	free(counters);
	free(terms);
}

static void print_item(FILE *out, const struct explanation *item)
{
	fputs(text_style(out, STYLE_BOLD), out);
	text_print(out, item->typed, 0);
	fputs(" on ", out);
	text_print(out, item->where.text, 0);
	fprintf(out, "%s\n", text_style(out, STYLE_PLAIN));
	if (*item->description)
		text_print_wrapped(out, 2, item->description);
	print_field(out, "Event", item->name ?: "not listed");
	if (item->kind == EXPLAINS_COUNTER)
		print_encoding(out, item);
	print_field(out, "Source", item->source);
	for (size_t i = 0; i < item->nr_caveats; i++) {
		fputs(i ? "\n" : "  Caveats\n", out);
		text_print_wrapped(out, 4, item->caveats[i]);
	}
}

static bool is_on_counter(const struct explanation *item, unsigned int type)
{
	return item->type == type && item->kind == EXPLAINS_COUNTER;
}

static void print_slice(FILE *out, const struct explanations *list, unsigned int type,
			unsigned int slice, const char *title)
{
	for (const struct explanation *item = list->items; item < list->items + list->nr; item++) {
		char *counter;

		if (!is_on_counter(item, type) || item->slice != slice)
			continue;
		counter = counters_text(item->known, 1ULL << item->counter);
		fprintf(out, "  %-10s%-11s", title, counter);
		text_print(out, item->typed, 0);
		fputc('\n', out);
		free(counter);
		title = "";
	}
}

static void print_sharing(FILE *out, const struct explain_report *report, unsigned int type)
{
	const struct explanations *list = &report->list;
	const struct explanation *first = NULL;
	int nr_slices = report->nr_slices[type], nr = 0;
	char title[24];

	for (size_t i = list->nr; i--;) {
		if (is_on_counter(&list->items[i], type)) {
			first = &list->items[i];
			nr++;
		}
	}
	if (nr < 2)
		return;
	fprintf(out, "\n%sOn ", text_style(out, STYLE_BOLD));
	text_print(out, first->where.text, 0);
	if (nr_slices == 1)
		fputs(" these fit in one slice, so their counts are exact", out);
	else
		fprintf(out, " these take turns in %d slices, so their counts are estimates",
			nr_slices);
	fprintf(out, "%s\n  %-10s%-11sEvent\n", text_style(out, STYLE_PLAIN), "", "Counter");
	print_slice(out, list, type, PMUSTALL_EVERY_SLICE, "Always");
	for (int slice = 0; slice < nr_slices; slice++) {
		snprintf(title, sizeof(title), "Slice %d", slice + 1);
		print_slice(out, list, type, slice, title);
	}
}

void explain_print_events(FILE *out, const struct explain_report *report)
{
	for (size_t i = 0; i < report->list.nr; i++) {
		fputs(i ? "\n" : "", out);
		print_item(out, &report->list.items[i]);
	}
	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++)
		print_sharing(out, report, type);
}

/* A raw code is a number on every CPU, but says something only of the vendors that list it. */
static bool is_relevant(const struct explain_report *report, const struct explanation *item)
{
	const struct explanations *list = &report->list;
	bool listed_anywhere = false;

	for (size_t i = 0; report->all_models && i < list->nr; i++) {
		if (!list->items[i].name)
			continue;
		if (known_model_vendor(list->items[i].known) == known_model_vendor(item->known))
			return true;
		listed_anywhere = true;
	}
	return !listed_anywhere;
}

static void print_model_row(FILE *out, const struct explanation *item, bool changed)
{
	char *counters = counters_text(item->known, item->encoding.counters);
	bool coded = item->kind == EXPLAINS_COUNTER;

	fprintf(out, "%c %-24s%-14s%-14s", changed ? '*' : ' ', item->where.text,
		coded ? encoding_hex(item->known, item->encoding.config).text : "",
		coded ? counters : "");
	text_print(out, item->name, 0);
	if (item->encoding.extra)
		fprintf(out, " (extra 0x%" PRIx64 ")", (uint64_t)item->encoding.extra);
	fputc('\n', out);
	free(counters);
}

static bool has_caveat(const struct explanation *item, const char *text)
{
	for (size_t i = 0; item->name && i < item->nr_caveats; i++)
		if (!strcmp(item->caveats[i], text))
			return true;
	return false;
}

/* Prints a caveat once, at the first model that has it. */
static void print_shared_caveat(FILE *out, const struct explanations *list, size_t first,
				const char *text)
{
	char *models = NULL;

	for (size_t i = 0; i < list->nr; i++) {
		if (!has_caveat(&list->items[i], text))
			continue;
		if (i < first)
			return;
		list_append(&models, ", ", list->items[i].where.text);
	}
	fputc('\n', out);
	list_append(&models, "", ":");
	text_print_wrapped(out, 0, models);
	text_print_wrapped(out, 4, text);
	free(models);
}

static bool means_the_same(const struct explanation *one, const struct explanation *other)
{
	return one->encoding.config == other->encoding.config &&
	       one->encoding.extra == other->encoding.extra && names_equal(one->name, other->name);
}

void explain_print_models(FILE *out, const struct explain_report *report)
{
	const struct explanations *list = &report->list;
	const struct explanation *above = NULL;
	char *unlisted = NULL;

	for (const struct explanation *item = list->items; item < list->items + list->nr; item++) {
		if (!item->name) {
			if (is_relevant(report, item))
				list_append(&unlisted, ", ", item->where.text);
			continue;
		}
		if (!above)
			fprintf(out, "  %-24s%-14s%-14sEvent\n", "Model", "Encoding", "Counters");
		print_model_row(out, item, above && !means_the_same(above, item));
		above = item;
	}
	if (above)
		fputs("\n* differs from the line above\n", out);
	if (unlisted) {
		fprintf(out, "%sNot listed on:\n", above ? "\n" : "");
		text_print_wrapped(out, 4, unlisted);
		free(unlisted);
	}
	for (size_t i = 0; i < list->nr; i++)
		for (size_t j = 0; list->items[i].name && j < list->items[i].nr_caveats; j++)
			print_shared_caveat(out, list, i, list->items[i].caveats[j]);
}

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

void explain_print_json(FILE *out, const struct explain_report *report)
{
	const struct explanations *list = &report->list;
	struct json_object *document = json_new_document("explain");
	struct json_object *models = json_add_array(document, "models");

	for (const struct explanation *item = list->items; item < list->items + list->nr; item++) {
		struct json_object *entry, *caveats;

		if (!is_relevant(report, item))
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
		for (size_t i = 0; i < item->nr_caveats; i++)
			json_object_array_add(caveats, json_new_text(item->caveats[i]));
	}
	json_print(out, document);
}
