// SPDX-License-Identifier: GPL-2.0
/* The part of a report that ranks mispredicted branches by their address. */
#include <inttypes.h>
#include <string.h>

#include "cli/report/report.h"

static void put_site(struct printer *printer, const struct branch_site *site, uint64_t of_all)
{
	struct function *function = site->place.function;
	uint64_t address = site->place.address;
	double percent = 100 * (double)site->mispredicted / (double)of_all;
	double rate = 100 * (double)site->mispredicted / (double)site->taken;
	int line;
	const char *file = object_source_line(function->object, address, &line);
	const struct column columns[] = {
		{ "percent", as_real(percent), "Share", 7, cell(printer, "%.2f%%", percent) },
		{ "mispredicted", as_u64(site->mispredicted), "Mispredicted", 12 },
		{ "taken", as_u64(site->taken), "Taken", 12 },
		{ .heading = "Rate", 7, cell(printer, "%.1f%%", rate), .gap = 1 },
		{ "address", as_hex(address), "Address", -12 },
		{ "symbol", as_text(function_name(function)), "Branch", -1,
		  function->end ? cell(printer, "%s+0x%" PRIx64, function_name(function),
				       address - function->start) :
				  NULL,
		  .gap = 1 },
		{ "object", as_text(function->object->path) },
		{ "file", as_text(file), "", 0,
		  file ? cell(printer, "%s:%d", basename(file), line) : function->object->name },
		{ "line", null_unless(file, as_id(line)) },
	};

	put_row(printer, columns);
}

void report_put_branches(struct printer *printer, const struct report *report)
{
	const struct mispredicts *all = report->mispredicts;

	if (!all->taken) {
		if (report->samples->info->config_flags & PMUSTALL_CONFIG_BRANCHES)
			say(printer,
			    HEADING("Mispredicted branches") ": unknown, as no branch record says how it was predicted\n");
		put(printer, "branches", NULL_VALUE);
		return;
	}
	say(printer, HEADING("Mispredicted branches") ": %s of %s branch records\n",
	    text_grouped(all->mispredicted).text, text_grouped(all->taken).text);
	open_object(printer, "branches");
	put(printer, "taken", as_u64(all->taken));
	put(printer, "mispredicted", as_u64(all->mispredicted));
	open_array(printer, "rows");
	for (size_t i = 0; i < all->nr_ranked && (!report->top || i < report->top); i++)
		put_site(printer, all->ranked[i], all->mispredicted);
	close_array(printer);
	close_object(printer);
	say(printer, "\n");
	if (printer->format == FORMAT_TEXT)
		text_wrap(
			printer->out, 2,
			"Only taken branches leave a record, so one that was wrongly expected to be taken is missing here. The records are those just before each sample: sampling instructions gives fair rates, sampling mispredictions does not.");
}
