// SPDX-License-Identifier: GPL-2.0
/* JSON, written as it comes. json-c would hold the whole document, at 7 KB a row of a report. */
#include <stdlib.h>
#include <string.h>

#include "output/printer.h"

/* Printable text has no control characters, which leaves two to escape. */
static void print_string(FILE *out, const char *bytes)
{
	char *text = text_printable(bytes);

	fputc('"', out);
	for (const char *at = text; *at;) {
		size_t plain = strcspn(at, "\"\\");

		fwrite(at, 1, plain, out);
		at += plain;
		if (*at)
			fprintf(out, "\\%c", *at++);
	}
	fputc('"', out);
	free(text);
}

static void break_line(const struct printer *printer)
{
	if (!printer->one_line)
		fprintf(printer->out, "\n%*s", 2 * printer->depth, "");
}

static void begin_member(struct printer *printer, const char *key)
{
	if (!printer->depth)
		return;
	if (printer->has_member)
		fputc(',', printer->out);
	printer->has_member = true;
	break_line(printer);
	if (key) {
		print_string(printer->out, key);
		fputs(printer->one_line ? ":" : ": ", printer->out);
	}
}

static void json_open(struct printer *printer, const char *key, char bracket)
{
	begin_member(printer, key);
	fputc(bracket, printer->out);
}

static void json_close(struct printer *printer, char bracket)
{
	if (printer->has_member)
		break_line(printer);
	fprintf(printer->out, printer->depth ? "%c" : "%c\n", bracket);
}

static void json_put(struct printer *printer, const struct column *column)
{
	char buffer[VALUE_TEXT_SIZE];
	const char *text = value_text(&column->value, buffer);

	if (column->value.type == VALUE_ABSENT)
		return;
	begin_member(printer, column->key);
	if (column->value.type == VALUE_TEXT || column->value.type == VALUE_HEX)
		print_string(printer->out, text);
	else
		fputs(text ?: "null", printer->out);
}

const struct printer_ops json_ops = { json_open, json_close, json_put };
