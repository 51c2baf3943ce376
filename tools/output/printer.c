// SPDX-License-Identifier: GPL-2.0
/* What all formats share. */
#include <inttypes.h>
#include <stdlib.h>

#include "output/printer.h"

const char *value_text(const struct value *value, char buffer[VALUE_TEXT_SIZE])
{
	switch (value->type) {
	case VALUE_TEXT:
		return value->text;
	case VALUE_BOOL:
		return value->number ? "true" : "false";
	case VALUE_U64:
		snprintf(buffer, VALUE_TEXT_SIZE, "%" PRIu64, value->number);
		return buffer;
	case VALUE_ID:
		snprintf(buffer, VALUE_TEXT_SIZE, "%" PRId64, (int64_t)value->number);
		return buffer;
	case VALUE_HEX:
		snprintf(buffer, VALUE_TEXT_SIZE, "0x%" PRIx64, value->number);
		return buffer;
	case VALUE_REAL:
		snprintf(buffer, VALUE_TEXT_SIZE, "%.15g", value->real);
		return buffer;
	default:
		return NULL;
	}
}

struct printer printer_for(FILE *out, enum format format)
{
	return (struct printer){ out, format, format == FORMAT_JSON ? &json_ops : &table_ops,
				 .screen_width = text_screen(out).columns };
}

static void open_bracket(struct printer *printer, const char *key, char bracket)
{
	printer->ops->open(printer, key, bracket);
	printer->depth++;
	printer->has_member = false;
}

static void close_bracket(struct printer *printer, char bracket)
{
	printer->depth--;
	printer->ops->close(printer, bracket);
	printer->has_member = true;
}

void open_object(struct printer *printer, const char *key)
{
	open_bracket(printer, key, '{');
}

void close_object(struct printer *printer)
{
	close_bracket(printer, '}');
}

void open_array(struct printer *printer, const char *key)
{
	open_bracket(printer, key, '[');
}

void close_array(struct printer *printer)
{
	close_bracket(printer, ']');
}

void put(struct printer *printer, const char *key, struct value value)
{
	printer->ops->put(printer, &(struct column){ key, value });
}

void put_some_columns(struct printer *printer, const struct column *columns, size_t nr)
{
	for (const struct column *column = columns; column < columns + nr; column++)
		if (printer->format == FORMAT_TEXT ||
		    (column->key && (!column->only || column->only == printer->format)))
			printer->ops->put(printer, column);
}

void open_named_row(struct printer *printer, const char *key)
{
	open_object(printer, key);
	printer->in_row = true;
}

void close_row(struct printer *printer)
{
	close_object(printer);
	if (printer->ops == &table_ops)
		table_print_row(printer);
	printer->in_row = false;
	while (printer->nr_strings)
		free(printer->strings[--printer->nr_strings]);
	free(printer->strings);
	printer->strings = NULL;
}

const char *printer_keep(struct printer *printer, char *string)
{
	printer->strings = array_grow(printer->strings, printer->nr_strings, sizeof(string));
	return printer->strings[printer->nr_strings++] = string;
}

void open_document(struct printer *printer, const char *kind)
{
	char *schema = xasprintf("pmustall.%s/1", kind);

	open_object(printer, NULL);
	put(printer, "schema", as_text(schema));
	free(schema);
}
