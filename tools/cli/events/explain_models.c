// SPDX-License-Identifier: GPL-2.0
/* explain --all-models, for people: a row for each model, and each caveat once. */
#include <stdlib.h>
#include <string.h>

#include "cli/events/events.h"
#include "util/names.h"

/* A raw code is a number on every CPU, but says something only of the vendors that list it. */
bool explain_is_relevant(const struct explain_report *report, const struct explanation *item)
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

static bool has_caveat(const struct explanation *item, const char *text)
{
	for (size_t i = 0; item->name && i < item->caveats.nr; i++)
		if (!strcmp(item->caveats.all[i].message, text))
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
		list_append(&models, ", ", "%s", list->items[i].where.text);
	}
	fputc('\n', out);
	text_wrap(out, 0, "%s:", models);
	text_wrap(out, 4, "%s", text);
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
	struct printer printer = printer_for(out, FORMAT_TEXT);
	char *unlisted = NULL;

	for (const struct explanation *item = list->items; item < list->items + list->nr; item++) {
		if (!item->name) {
			if (explain_is_relevant(report, item))
				list_append(&unlisted, ", ", "%s", item->where.text);
			continue;
		}
		explain_put_row(&printer, report, item, above && !means_the_same(above, item));
		above = item;
	}
	if (above)
		fputs("\n* differs from the line above\n", out);
	if (unlisted) {
		fprintf(out, "%sNot listed on:\n", above ? "\n" : "");
		text_wrap(out, 4, "%s", unlisted);
		free(unlisted);
	}
	for (size_t i = 0; i < list->nr; i++)
		for (size_t j = 0; list->items[i].name && j < list->items[i].caveats.nr; j++)
			print_shared_caveat(out, list, i, list->items[i].caveats.all[j].message);
}
