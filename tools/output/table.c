// SPDX-License-Identifier: GPL-2.0
/* The formats with a line for each row: CSV, and aligned text. One row is held at a time. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/printer.h"

/* A cell that is wider pushes the rest of its row to the right. */
#define MAX_FITTED_WIDTH 40
/* Less of a name would say too little, so its line wraps instead. */
#define LEAST_NAME_WIDTH 16

static void table_open(struct printer *printer, const char *key, char bracket)
{
	printer->prefix = key;
}

static void table_close(struct printer *printer, char bracket)
{
	printer->prefix = NULL;
}

static char *text_of(const struct printer *printer, const struct column *column)
{
	char buffer[VALUE_TEXT_SIZE];

	if (printer->format == FORMAT_TEXT && column->cell)
		return text_printable(column->cell);
	if (printer->format == FORMAT_TEXT && column->value.type == VALUE_U64)
		return xstrdup(text_grouped(column->value.number).text);
	if (printer->format == FORMAT_CSV && column->value.type == VALUE_REAL)
		return xasprintf(column->digits ?: "%.9g", column->value.real);
	return text_printable(value_text(&column->value, buffer) ?: "");
}

static void table_put(struct printer *printer, const struct column *column)
{
	bool csv = printer->format == FORMAT_CSV;
	struct column *kept = &printer->cells[printer->nr_cells];

	if (!printer->in_row || (!csv && !column->heading))
		return;
	assert(printer->nr_cells < MAX_COLUMNS);
	printer->nr_cells++;
	for (; !csv && kept > printer->cells && kept[-1].place > column->place; kept--)
		kept[0] = kept[-1];
	*kept = *column;
	kept->cell = printer_keep(printer, text_of(printer, column));
	if (csv && printer->prefix)
		kept->key = printer_keep(printer, xasprintf("%s_%s", printer->prefix, column->key));
}

const struct printer_ops table_ops = { table_open, table_close, table_put };

/* An apostrophe keeps a spreadsheet from taking text for a formula. */
static void print_csv_text(FILE *out, const char *text)
{
	bool formula = *text && strchr("=+-@", *text);

	if (!formula && !strpbrk(text, ",;\"")) {
		fputs(text, out);
		return;
	}
	fputs(formula ? "\"'" : "\"", out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fputc('"', out);
}

static void print_csv(const struct printer *printer, bool headings)
{
	for (size_t i = 0; i < printer->nr_cells; i++) {
		const struct column *column = &printer->cells[i];

		if (!headings && column->value.type == VALUE_TEXT)
			print_csv_text(printer->out, column->cell);
		else
			fputs(headings ? column->key : column->cell, printer->out);
		fputc(i + 1 < printer->nr_cells ? ',' : '\n', printer->out);
	}
}

char *name_to_fit(const char *name, int at, int screen_width)
{
	return screen_width ? text_shortened(name, MAX(screen_width - at, LEAST_NAME_WIDTH)) :
			      text_printable(name);
}

/* Spaces wait for the next cell that has text, so no line ends in them. */
static void print_text(const struct printer *printer, bool headings)
{
	int spaces = printer->indent, used = 0;
	FILE *out = printer->out;

	for (size_t i = 0; i < printer->nr_cells; i++) {
		const struct column *column = &printer->cells[i];
		const char *text = headings ? column->heading : column->cell;
		const char *style = headings	  ? printer->heading_style :
				    column->style ?:
						    printer->row_style;
		char *fitted = column->is_name && printer->screen_width ?
				       name_to_fit(text, used + spaces, printer->screen_width) :
				       NULL;
		int width = text_width(fitted ?: text);
		int padding = MAX(MAX(abs(column->width), printer->widths[i]) - width, 0);

		spaces += column->width < 0 ? 0 : padding;
		if (*text) {
			fprintf(out, "%*s%s%s%s", spaces, "", style ? text_style(out, style) : "",
				fitted ?: text, style ? text_style(out, STYLE_PLAIN) : "");
			used += spaces + width;
			spaces = 0;
		}
		free(fitted);
		spaces += (column->width < 0 ? padding : 0) + 1 + column->gap;
	}
	fputc('\n', out);
}

static void measure(struct printer *printer)
{
	for (size_t i = 0; i < printer->nr_cells; i++) {
		int width = MAX(text_width(printer->cells[i].cell),
				text_width(printer->cells[i].heading));

		printer->widths[i] = MAX(printer->widths[i], MIN(width, MAX_FITTED_WIDTH));
	}
}

void table_print_row(struct printer *printer)
{
	void (*print)(const struct printer *printer, bool headings) =
		printer->format == FORMAT_CSV ? print_csv : print_text;

	if (printer->measuring) {
		measure(printer);
	} else {
		if (!printer->headed)
			print(printer, true);
		if (!printer->headings_only)
			print(printer, false);
		printer->headed = true;
		printer->headings_only = false;
	}
	printer->nr_cells = 0;
}
