// SPDX-License-Identifier: GPL-2.0
/* The text is a format for what JSON gets, as KEY=VALUE, so that the two cannot disagree. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/dump/dump.h"
#include "output/notes.h"

/* Under the type's column. */
#define DETAIL_INDENT 24

struct text {
	struct printer printer;
	const char *list; /* the key of an open list, until its first entry has shown it */
	int padding; /* owed by the last value, if another follows */
};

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

/* Each entry of a list has a line of its own. */
static void record_open(struct printer *printer, const char *key, char bracket)
{
	struct text *text = (struct text *)printer;

	if (!key && printer->depth)
		fprintf(printer->out, "\n%*s%-10s", DETAIL_INDENT, "", text->list ?: "");
	text->list = key;
	text->padding = 0;
}

static void record_close(struct printer *printer, char bracket)
{
	if (!printer->depth)
		fputc('\n', printer->out);
}

static void record_put(struct printer *printer, const struct column *column)
{
	struct text *text = (struct text *)printer;
	char buffer[VALUE_TEXT_SIZE];
	char *value = text_printable(value_text(&column->value, buffer) ?: "-");

	if (column->cell) {
		fprintf(printer->out, " [%s]", column->cell);
	} else if (!column->key) {
		record_open(printer, NULL, 0);
		fprintf(printer->out, " %s", value);
	} else if (column->value.type != VALUE_ABSENT) {
		fprintf(printer->out, "%*s %s=%s", text->padding, "", column->key, value);
		text->padding = MAX(width_of(column->key) - (int)strlen(value), 0);
	}
	free(value);
}

/* The header has a line for each value, and one for each event, which is at depth 2. */
static void header_open(struct printer *printer, const char *key, char bracket)
{
	struct text *text = (struct text *)printer;

	text->padding = 0;
	if (printer->depth == 1)
		text->list = key;
	/* An entry goes by its list's key, in the singular. */
	if (printer->depth == 2)
		fprintf(printer->out, "# %-9.*s", (int)strlen(text->list) - 1, text->list);
}

static void header_close(struct printer *printer, char bracket)
{
	if (printer->depth == 2)
		fputc('\n', printer->out);
}

static void header_put(struct printer *printer, const struct column *column)
{
	char buffer[VALUE_TEXT_SIZE];
	const char *value = column->cell ?: value_text(&column->value, buffer);

	if (printer->depth > 1)
		record_put(printer, column);
	else if (value)
		text_printf(printer->out, column->cell ? "# %-9s [%s]\n" : "# %-9s %s\n",
			    column->key, value);
}

static const struct printer_ops header_ops = { header_open, header_close, header_put };
static const struct printer_ops record_ops = { record_open, record_close, record_put };

static void print_header(struct printer *printer, const struct trace_info *info)
{
	if (printer->format == FORMAT_JSON) {
		open_document(printer, "dump");
		put(printer, "type", as_text("header"));
		put_notes(printer, NULL, NULL);
	} else {
		printer->ops = &header_ops;
		open_object(printer, NULL);
	}
	describe_header(printer, info);
	close_object(printer);
}

int dump_print(struct trace_reader *reader, FILE *out, bool json, struct error *error)
{
	struct text text = { printer_for(out, json ? FORMAT_JSON : FORMAT_TEXT) };
	struct printer *printer = &text.printer;
	const struct pmustall_record *record;
	int result = 0;

	printer->one_line = true;
	print_header(printer, trace_info(reader));
	if (!json)
		printer->ops = &record_ops;
	while (!ferror(out) && (result = trace_next(reader, &record, error)) > 0)
		describe_record(printer, trace_info(reader), record);
	if (json && trace_warning(reader)) {
		open_object(printer, NULL);
		put(printer, "type", as_text("warning"));
		put(printer, "code", as_text("cut-short"));
		put(printer, "message", as_text(trace_warning(reader)));
		close_object(printer);
	}
	return result < 0 ? -1 : 0;
}
