// SPDX-License-Identifier: GPL-2.0
/* A comparison as text, JSON or CSV. docs/diff.md lists the keys. */
#include <string.h>

#include "cli/diff/diff.h"
#include "output/notes.h"

enum {
	AT_MARK,
	AT_CHANGE,
	AT_PERCENT,
	AT_AMOUNTS,
	AT_PLACE,
	AT_NAME,
};

struct table {
	struct printer printer;
	const struct comparison *comparison;
	size_t top;
	bool has_objects, has_parts;
};

/* Events and nanoseconds are whole, also where they are estimates. */
static struct value as_amount(const struct compared *row, double value)
{
	return as_count(unit_is_whole(row->unit) ? round(value) : value);
}

static const char *name_cell(struct table *table, const struct compared *row)
{
	if (row->is_whole)
		return "(all)";
	return cell(&table->printer, "%*s%s", row->level ? 2 * (row->level - 1) : 0, "", row->name);
}

static const char *heading_of_names(const struct comparison *comparison)
{
	return !strcmp(comparison->row_kind, "symbol") ? "Symbol" :
	       !strcmp(comparison->row_kind, "object") ? "Object" :
	       !strcmp(comparison->row_kind, "task")   ? "Task" :
							 "Event";
}

#define AMOUNT_CELL(amount) cell(printer, "%s", (amount).text), .digits = "%.15g"

static void put_compared(struct table *table, const struct compared *row)
{
	struct printer *printer = &table->printer;
	const struct change *change = &row->change;
	const char *colour = !change->significant	    ? NULL :
			     change->after < change->before ? STYLE_GREEN :
							      STYLE_RED;
	const struct column columns[] = {
		{ "name", as_text(row->name), heading_of_names(table->comparison), -1,
		  name_cell(table, row), .place = AT_NAME, .is_name = true },
		{ "before", as_amount(row, change->before), "Before", 9,
		  AMOUNT_CELL(amount_text(change->before, row->unit)), .place = AT_AMOUNTS },
		{ "after", as_amount(row, change->after), "After", 9,
		  AMOUNT_CELL(amount_text(change->after, row->unit)), .gap = 1,
		  .place = AT_AMOUNTS },
		{ "change", as_amount(row, change_amount(change)), "Change", 9,
		  AMOUNT_CELL(change_text(row)), .place = AT_CHANGE, .style = colour },
		{ "low", as_amount(row, change->low), "99% interval", -1,
		  AMOUNT_CELL(interval_text(row)), .place = AT_CHANGE, .style = STYLE_DIM },
		{ "high", as_amount(row, change->high), .digits = "%.15g" },
		{ "significant", as_bool(change->significant), "", 1, compared_mark(row),
		  .place = AT_MARK },
		{ "percent", as_real(row->level ? NAN : change_percent(change)), "", 7,
		  cell(printer, "%s", percent_text(row).text), .place = AT_PERCENT,
		  .style = colour },
		{ "unit", as_text(row->unit) },
		{ "event", as_text(row->event) },
		{ "object", as_text(row->object), table->has_objects ? "Object" : NULL, -1,
		  .gap = 1, .place = AT_PLACE },
		{ "part", as_text(row->part), table->has_parts ? "Part" : NULL, -1, .gap = 1,
		  .place = AT_PLACE },
		{ "level", as_nonzero(row->level) },
		{ "follows_others", as_bool(row->follows_others) },
	};

	put_row(printer, columns);
}

/* Those of @event, which is NULL for counts. Returns how many --top has left out. */
static size_t put_rows_of(struct table *table, const char *event, size_t *significant)
{
	size_t seen = 0, left_out = 0;

	for_each_compared(row, &table->comparison->rows) {
		if (row->event != event)
			continue;
		if (!event || !table->top || seen++ < table->top) {
			put_compared(table, row);
			continue;
		}
		left_out++;
		*significant += row->change.significant;
	}
	return left_out;
}

static void put_rows(struct table *table)
{
	size_t ignored = 0;

	open_array(&table->printer, "rows");
	if (!table->comparison->of_traces)
		put_rows_of(table, NULL, &ignored);
	else
		for_each_compared(total, &table->comparison->totals)
			put_rows_of(table, total->event, &ignored);
	close_array(&table->printer);
}

/* @total may be NULL. */
static void print_table(struct table table, const struct compared *total)
{
	const char *event = total ? total->event : NULL;
	size_t left_out = 0, significant = 0;
	FILE *out = table.printer.out;

	fputc('\n', out);
	if (event)
		text_printf(out, STYLE_BOLD "%s" STYLE_PLAIN "\n", event);
	table.printer.heading_style = STYLE_BOLD;
	for (int pass = 0; pass < 2; pass++) {
		table.printer.measuring = !pass;
		significant = 0;
		if (total)
			put_compared(&table, total);
		left_out = put_rows_of(&table, event, &significant);
	}
	if (left_out)
		text_printf(out,
			    STYLE_DIM
			    "  %s more row%s, %s significant; --top 0 shows all" STYLE_PLAIN "\n",
			    text_grouped(left_out).text, left_out == 1 ? "" : "s",
			    significant ? text_grouped(significant).text : "none");
}

static void print_text(struct table *table, struct comparison *comparison)
{
	FILE *out = table->printer.out;

	for_each_compared(row, &comparison->rows) {
		table->has_objects |= !!row->object;
		table->has_parts |= !!row->part;
	}
	text_printf(out, STYLE_BOLD "%s" STYLE_PLAIN "\n", comparison->summary);
	put_notes(&table->printer, &comparison->notes, NULL);
	if (!comparison->totals.nr)
		print_table(*table, NULL);
	for_each_compared(total, &comparison->totals)
		print_table(*table, total);
	fputc('\n', out);
	text_wrap(out, 2, "%s", comparison_legend(comparison));
}

static void print_json(struct table *table)
{
	static const char *const keys[NR_SIDES] = { "before", "after" };
	const struct comparison *comparison = table->comparison;
	struct printer *printer = &table->printer;

	open_document(printer, "diff");
	put(printer, "summary", as_text(comparison->summary));
	put(printer, "kind", as_text(comparison->of_traces ? "traces" : "counts"));
	for_each_side(side) {
		open_object(printer, keys[side]);
		put(printer, "file", as_text(comparison->paths[side]));
		put(printer, "runs", as_u64(comparison->runs[side]));
		close_object(printer);
	}
	put(printer, "confidence", as_real(COMPARE_CONFIDENCE));
	put(printer, "covers", as_text(comparison->covers));
	put(printer, "covers_spread", as_bool(comparison->has_spread));
	put_notes(printer, &comparison->notes, NULL);
	open_array(printer, "totals");
	for_each_compared(total, &comparison->totals)
		put_compared(table, total);
	close_array(printer);
	put_rows(table);
	close_object(printer);
}

void diff_print(FILE *out, enum format format, struct comparison *comparison, size_t top)
{
	struct table table = { printer_for(out, format), comparison, top };

	if (format == FORMAT_TEXT) {
		print_text(&table, comparison);
	} else if (format == FORMAT_JSON) {
		print_json(&table);
	} else {
		put_notes(&table.printer, &comparison->notes, NULL);
		table.printer.headings_only = true;
		put_compared(&table, &(struct compared){ .name = "", .unit = "" });
		put_rows(&table);
	}
}
