// SPDX-License-Identifier: GPL-2.0
/*
 * The JSON document of a table of counts. That of several runs or cgroups has each as one of its
 * "parts", and lists the warnings and events of them all. These three lists grow together, so they
 * wait in memory, as text.
 */
#include <stdlib.h>

#include "output/counts.h"
#include "output/notes.h"

enum {
	WARNINGS,
	EVENTS,
	PARTS,
	NR_LISTS
};

struct parts {
	struct list {
		struct printer printer;
		char *text;
		size_t size;
	} lists[NR_LISTS];
};

static struct parts *parts_new(const struct printer *whole)
{
	struct parts *parts = xcalloc(1, sizeof(*parts));

	for (struct list *list = parts->lists; list < parts->lists + NR_LISTS; list++) {
		list->printer = *whole;
		list->printer.out = allocated(open_memstream(&list->text, &list->size));
		list->printer.depth = 2;
	}
	return parts;
}

void parts_free(struct parts *parts)
{
	for (int i = 0; parts && i < NR_LISTS; i++) {
		fclose(parts->lists[i].printer.out);
		free(parts->lists[i].text);
	}
	free(parts);
}

static void put_list(struct printer *printer, const char *key, struct list *list)
{
	if (fflush(list->printer.out) || ferror(list->printer.out))
		allocated(NULL);
	open_array(printer, key);
	fputs(list->text, printer->out);
	printer->has_member = list->size;
	close_array(printer);
}

static void open_counts(struct printer *printer, const struct counts_result *result)
{
	open_document(printer, result->kind);
	put(printer, "time",
	    absent_unless(result->table->is_interval, as_u64(result->table->time)));
	put(printer, "cpu_model", as_text(result->cpu_model));
	put(printer, "via", absent_unless(result->table->via, as_text(result->table->via)));
}

static void put_result(struct printer *printer, const struct counts_result *result)
{
	const char *name = result->table->name;

	put(printer, "name", absent_unless(name, as_text(name)));
	result->put_rest(printer, result->data);
	put_notes(printer, result->notes, name);
	open_array(printer, "events");
	put_counts(printer, result);
	close_array(printer);
}

static void add_part(struct list *lists, const struct counts_result *result)
{
	put_warnings(&lists[WARNINGS].printer, result->notes, result->table->name);
	put_counts(&lists[EVENTS].printer, result);
	open_counts(&lists[PARTS].printer, result);
	put_result(&lists[PARTS].printer, result);
	close_object(&lists[PARTS].printer);
}

void counts_print_json(FILE *out, const struct counts_result *result, struct parts **parts)
{
	struct printer printer = printer_for(out, FORMAT_JSON);
	bool several = *parts;

	printer.one_line = result->table->is_interval;
	if (result->table->name) {
		*parts = *parts ?: parts_new(&printer);
		add_part((*parts)->lists, result);
		if (result->table->has_sibling)
			return;
	}
	open_counts(&printer, result);
	if (several) {
		put_warnings(&(*parts)->lists[WARNINGS].printer, &command_notes, NULL);
		put_list(&printer, "warnings", &(*parts)->lists[WARNINGS]);
		put_list(&printer, "events", &(*parts)->lists[EVENTS]);
	} else {
		/* An only part's figures are the whole's too. */
		put_result(&printer, result);
	}
	if (*parts)
		put_list(&printer, "parts", &(*parts)->lists[PARTS]);
	close_object(&printer);
	parts_free(*parts);
	*parts = NULL;
}
