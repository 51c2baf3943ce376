/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one way to print a result. A row type is a function with a table of its columns, filled in
 * for one row. Each row is written as it comes: as a JSON object, a line of CSV or a line of an
 * aligned table. What is put outside a row reaches JSON alone.
 */
#ifndef OUTPUT_PRINTER_H
#define OUTPUT_PRINTER_H

#include "output/value.h"
#include "util/alloc.h"
#include "util/text.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
};

#define MAX_COLUMNS 64

struct column {
	const char *key; /* in JSON and CSV; NULL for a column of the text alone */
	struct value value;
	const char *heading; /* in the text, which leaves out a column with NULL; it may be "" */
	int width; /* the least; a negative one aligns left, as in printf() */
	const char *cell; /* what the text shows, if not the value with its digits grouped */
	int gap; /* spaces after it, beyond the usual one */
	int place; /* the text sorts its columns by this, then by their order here */
	bool is_name; /* of a function, and last in its row: it is shortened to fit a terminal */
	const char *style;
	const char *digits; /* how CSV writes a real number, if not as "%.9g" */
	enum format only; /* FORMAT_JSON or FORMAT_CSV, if the other lacks this key */
};

struct printer;

/* A format. @key is NULL in an array; a bracket is one of { } [ ]. */
struct printer_ops {
	void (*open)(struct printer *printer, const char *key, char bracket);
	void (*close)(struct printer *printer, char bracket);
	void (*put)(struct printer *printer, const struct column *column);
};

/* Between rows it holds no memory, so there is nothing to free. */
struct printer {
	FILE *out;
	enum format format;
	const struct printer_ops *ops;

	/* For the caller to set: */
	bool one_line; /* JSON without white space */
	bool headed; /* the headings, which otherwise come before the first row, are not wanted */
	bool headings_only; /* the next row is a blank, there only to give them */
	bool measuring; /* rows are not printed, but widen the text's columns to fit */
	int indent; /* of the text */
	int screen_width; /* that of the output, or 0 if it is no terminal */
	const char *heading_style, *row_style;

	int depth; /* open objects and arrays */
	bool has_member; /* the innermost of them */
	bool in_row;
	const char *prefix; /* CSV: the key of an open object in the row */
	struct column cells[MAX_COLUMNS]; /* the row so far */
	int widths[MAX_COLUMNS];
	size_t nr_cells;
	char **strings; /* freed at the end of the row */
	size_t nr_strings;
};

struct printer printer_for(FILE *out, enum format format);

/* In a row of CSV, an object's keys become columns named OBJECT_KEY. */
void open_object(struct printer *printer, const char *key);
void close_object(struct printer *printer);
void open_array(struct printer *printer, const char *key);
void close_array(struct printer *printer);

void put(struct printer *printer, const char *key, struct value value);
void put_some_columns(struct printer *printer, const struct column *columns, size_t nr);
#define put_columns(printer, columns) put_some_columns(printer, columns, ARRAY_SIZE(columns))

/* Every row of one table must put the same columns. */
void open_named_row(struct printer *printer, const char *key);
#define open_row(printer) open_named_row(printer, NULL)
void close_row(struct printer *printer);
#define put_row(printer, columns) \
	(open_row(printer), put_columns(printer, columns), close_row(printer))

/* Formats a column's cell, which lasts until the row is closed. It is "" in JSON and CSV. */
#define cell(printer, ...) \
	((printer)->format == FORMAT_TEXT ? printer_keep(printer, xasprintf(__VA_ARGS__)) : "")

/* Prose between the rows, as text_printf() takes it. JSON and CSV do not get it. */
#define say(printer, ...) \
	((printer)->format == FORMAT_TEXT ? text_printf((printer)->out, __VA_ARGS__) : (void)0)

/* text_shortened() for a name that begins in the column @at, if @screen_width is not 0. Free it. */
char *name_to_fit(const char *name, int at, int screen_width);

/* Opens the outermost object, whose "schema" is "pmustall.@kind/1". */
void open_document(struct printer *printer, const char *kind);

/* The rest is for the formats. */
extern const struct printer_ops json_ops, table_ops;
const char *printer_keep(struct printer *printer, char *string);
void table_print_row(struct printer *printer);

#endif
