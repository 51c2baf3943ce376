// SPDX-License-Identifier: GPL-2.0
/* The part of a report that lists the cache lines that move between CPUs. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/report/report.h"
#include "output/accesses.h"

#define USES_IN_TEXT 8

static void put_use(struct printer *printer, const struct sharing *sharing,
		    const struct line_use *use)
{
	const struct function *data = use->data.function;
	const char *name = function_name(use->data.function);
	uint64_t into = line_use_data_offset(use);
	char *cpus = line_use_cpus(sharing, use);
	const struct column columns[] = {
		{ "offset", as_u64(use->offset), "Offset", 6 },
		{ "loads", as_count(use->accesses.loads), "Loads", 7 },
		{ "stores", as_count(use->accesses.stores), "Stores", 7 },
		latency_column(printer, &use->accesses, "Latency", 0),
		{ "cpus", as_text(cpus), "CPUs", -1, .gap = 1 },
		{ "data", as_text(name), "Data", -1,
		  into ? cell(printer, "%s+0x%" PRIx64, name, into) : NULL, .gap = 1 },
		{ "data_offset", null_unless(data->end, as_u64(into)) },
		{ "symbol", as_text(function_name(use->function)), "Symbol", -1 },
		{ "object", as_text(use->function->object->path) },
	};

	put_row(printer, columns);
	free(cpus);
}

static void print_uses(FILE *out, const struct report *report, const struct shared_line *line)
{
	struct printer printer = printer_for(out, FORMAT_TEXT);
	uint64_t least = report->top ? line_least_use(line, USES_IN_TEXT) : 0;
	size_t hidden = 0;

	printer.indent = 4;
	for (int pass = 0; pass < 2; pass++) {
		printer.measuring = !pass;
		for (const struct line_use *use = line->uses; use; use = use->next)
			if (use->samples >= least)
				put_use(&printer, report->sharing, use);
			else
				hidden += pass;
	}
	if (hidden)
		text_printf(out, STYLE_DIM "    and %zu rarer; --top 0 shows all" STYLE_PLAIN "\n",
			    hidden);
}

static void put_line(struct printer *printer, const struct report *report,
		     const struct shared_line *line)
{
	if (printer->format == FORMAT_TEXT) {
		say(printer, "\n  0x%" PRIx64 " in pid %u: %s, %s transfers in %s samples\n",
		    line->address, line->pid, shared_line_kind(line),
		    text_grouped(line->transfers).text, text_grouped(line->samples).text);
		print_uses(printer->out, report, line);
		return;
	}
	open_object(printer, NULL);
	put(printer, "address", as_hex(line->address));
	put(printer, "pid", as_id(line->pid));
	put(printer, "kind", as_text(shared_line_kind(line)));
	put(printer, "transfers", as_u64(line->transfers));
	put(printer, "samples", as_u64(line->samples));
	open_array(printer, "accesses");
	for (const struct line_use *use = line->uses; use; use = use->next)
		put_use(printer, report->sharing, use);
	close_array(printer);
	close_object(printer);
}

void report_put_shared_lines(struct printer *printer, const struct report *report)
{
	const struct sharing *sharing = report->sharing;
	size_t nr = sharing->nr_ranked;

	if (!trace_has_memory(report->samples->info))
		return;
	if (report->top && nr > report->top)
		nr = report->top;
	say(printer, HEADING("Shared cache lines") ": %s seen to move between CPUs%s\n",
	    nr ? text_grouped(sharing->nr_ranked).text : "none",
	    nr < sharing->nr_ranked ? "; --top 0 shows all" : "");
	open_array(printer, "shared_lines");
	for (size_t i = 0; i < nr; i++)
		put_line(printer, report, sharing->ranked[i]);
	close_array(printer);
	if (nr && printer->format == FORMAT_TEXT) {
		fputc('\n', printer->out);
		text_wrap(printer->out, 2, SHARING_ADVICE);
	}
}
