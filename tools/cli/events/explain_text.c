// SPDX-License-Identifier: GPL-2.0
/* explain on one model, for people. */
#include <inttypes.h>
#include <stdlib.h>

#include "../../../kmod/assign.h"
#include "cli/events/events.h"
#include "events/fields.h"

static void print_field(FILE *out, const char *label, const char *value)
{
	text_printf(out, "  %-10s%s\n", label, value);
}

static void print_encoding(FILE *out, const struct explanation *item)
{
	char *terms = encoding_terms(item->known, &item->encoding);
	char *counters = counters_text(item->known, item->encoding.counters);

	fprintf(out, "  %-10s%s  cpu/%s/\n", "Encoding",
		encoding_hex(item->known, item->encoding.config).text, terms);
	if (item->encoding.extra && item->encoding.counters)
		fprintf(out, "  %-10s0x%" PRIx64 " in MSR 0x%x\n", "Extra",
			(uint64_t)item->encoding.extra,
			pmustall_extra_register(known_model_core(item->known),
						item->encoding.config));
	print_field(out, "Counters", counters);
	free(counters);
	free(terms);
}

static void print_item(FILE *out, const struct explanation *item)
{
	text_printf(out, STYLE_BOLD "%s on %s" STYLE_PLAIN "\n", item->typed, item->where.text);
	text_wrap(out, 2, "%s", item->description);
	print_field(out, "Event", item->name ?: "not listed");
	if (item->kind == EXPLAINS_COUNTER)
		print_encoding(out, item);
	print_field(out, "Source", item->source);
	for (size_t i = 0; i < item->caveats.nr; i++) {
		fputs(i ? "\n" : "  Caveats\n", out);
		text_wrap(out, 4, "%s", item->caveats.all[i].message);
	}
}

static bool is_on_counter(const struct explanation *item, unsigned int type)
{
	return item->type == type && explanation_has_counter(item);
}

static void print_slice(FILE *out, const struct explanations *list, unsigned int type,
			unsigned int slice, const char *title)
{
	for (const struct explanation *item = list->items; item < list->items + list->nr; item++) {
		char *counter;

		if (!is_on_counter(item, type) || item->slice != slice)
			continue;
		counter = counters_text(item->known, 1ULL << item->counter);
		text_printf(out, "  %-10s%-11s%s\n", title, counter, item->typed);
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
	text_printf(out, "\n" STYLE_BOLD "On %s", first->where.text);
	if (nr_slices == 1)
		fputs(" these fit in one slice, so their counts are exact", out);
	else
		fprintf(out, " these take turns in %d slices, so their counts are estimates",
			nr_slices);
	text_printf(out, STYLE_PLAIN "\n  %-10s%-11sEvent\n", "", "Counter");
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
