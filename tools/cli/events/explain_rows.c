// SPDX-License-Identifier: GPL-2.0
/* The row of an explained event: JSON, CSV, and the table of --all-models. */
#include <inttypes.h>
#include <stdlib.h>

#include "../../../kmod/assign.h"
#include "cli/events/events.h"
#include "events/fields.h"
#include "output/notes.h"

static void put_caveats(struct printer *printer, const struct notes *caveats)
{
	char *joined = NULL;

	open_array(printer, "caveats");
	for (size_t i = 0; i < caveats->nr; i++)
		if (printer->format == FORMAT_JSON)
			put(printer, NULL, as_text(caveats->all[i].message));
		else
			list_append(&joined, " ", "%s", caveats->all[i].message);
	close_array(printer);
	if (printer->format == FORMAT_CSV)
		put(printer, "caveats", as_text(joined));
	free(joined);
}

void explain_put_row(struct printer *printer, const struct explain_report *report,
		     const struct explanation *item, bool marked)
{
	bool coded = item->kind == EXPLAINS_COUNTER,
	     placed = explanation_has_counter(item) && !report->all_models;
	struct hex_text code = encoding_hex(item->known, item->encoding.config);
	char *counters = counters_text(item->known, item->encoding.counters);
	uint64_t extra = item->encoding.extra;
	const struct column columns[] = {
		{ NULL, as_text(marked ? "*" : ""), "", 1 },
		{ "model", as_text(item->model), "Model", -23, item->where.text },
		{ "core_type", as_text(item->core_type) },
		{ "event", as_text(item->typed) },
		{ "name", as_text(item->name), "Event", .place = 1 },
		{ "encoding", null_unless(coded, as_text(code.text)), "Encoding", -13 },
		{ "extra", null_unless(coded, as_hex(extra)), "", 0,
		  extra ? cell(printer, "(extra 0x%" PRIx64 ")", extra) : "", .place = 1 },
		{ "counters", null_unless(coded, as_hex(item->encoding.counters)), "Counters", -13,
		  coded ? counters : "" },
		{ "counter", absent_unless(placed, as_u64(item->counter)) },
		{ "slice", absent_unless(placed, null_unless(item->slice != PMUSTALL_EVERY_SLICE,
							     as_u64(item->slice))) },
		{ "slices", absent_unless(placed, as_u64(report->nr_slices[item->type])) },
		{ "description", as_text(item->description) },
		{ "source", as_text(item->source) },
	};

	open_row(printer);
	put_columns(printer, columns);
	put_caveats(printer, &item->caveats);
	close_row(printer);
	free(counters);
}

void explain_print(FILE *out, enum format format, const struct explain_report *report)
{
	struct printer printer = printer_for(out, format);

	if (format == FORMAT_TEXT) {
		(report->all_models ? explain_print_models : explain_print_events)(out, report);
		return;
	}
	open_document(&printer, "explain");
	put_notes(&printer, NULL, NULL);
	open_array(&printer, "models");
	for (size_t i = 0; i < report->list.nr; i++)
		if (explain_is_relevant(report, &report->list.items[i]))
			explain_put_row(&printer, report, &report->list.items[i], false);
	close_array(&printer);
	close_object(&printer);
}
