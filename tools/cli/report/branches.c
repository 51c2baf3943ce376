// SPDX-License-Identifier: GPL-2.0
/* The part of a report that ranks mispredicted branches by their address. */
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "cli/report/report.h"
#include "util/json.h"
#include "util/text.h"

static size_t nr_shown(const struct report *report)
{
	size_t nr = report->mispredicts->nr_ranked;

	return report->top ? MIN(nr, report->top) : nr;
}

static double percent(uint64_t part, uint64_t whole)
{
	return 100 * (double)part / (double)whole;
}

static const char *source_of(const struct branch_site *site, int *line)
{
	return object_source_line(site->place.function->object, site->place.address, line);
}

static void print_site(FILE *out, const struct branch_site *site, uint64_t all_mispredicted)
{
	struct function *function = site->place.function;
	int line;
	const char *file = source_of(site, &line);

	fprintf(out, "  %6.2f%% %12s", percent(site->mispredicted, all_mispredicted),
		text_grouped(site->mispredicted).text);
	fprintf(out, " %12s %6.1f%%  0x%-10" PRIx64 " ", text_grouped(site->taken).text,
		percent(site->mispredicted, site->taken), site->place.address);
	text_print(out, function_name(function), 0);
	if (function->end)
		fprintf(out, "+0x%" PRIx64, site->place.address - function->start);
	fputs("  ", out);
	text_print(out, file ? basename(file) : function->object->name, 0);
	if (file)
		fprintf(out, ":%d", line);
	fputc('\n', out);
}

void report_print_branches(FILE *out, const struct report *report)
{
	const struct mispredicts *all = report->mispredicts;

	if (!(report->samples->info->config_flags & PMUSTALL_CONFIG_BRANCHES))
		return;
	fprintf(out, "\n%sMispredicted branches%s", text_style(out, STYLE_BOLD),
		text_style(out, STYLE_PLAIN));
	if (!all->taken) {
		fputs(": unknown, as no branch record says how it was predicted\n", out);
		return;
	}
	fprintf(out, ": %s of", text_grouped(all->mispredicted).text);
	fprintf(out, " %s branch records\n", text_grouped(all->taken).text);
	if (all->mispredicted)
		fprintf(out, "  %7s %12s %12s %7s  %-12s Branch\n", "Share", "Mispredicted",
			"Taken", "Rate", "Address");
	for (size_t i = 0; i < nr_shown(report); i++)
		print_site(out, all->ranked[i], all->mispredicted);
	fputc('\n', out);
	text_print_wrapped(
		out, 2,
		"Only taken branches leave a record, so one that was wrongly expected to be taken is missing here. The records are those just before each sample: sampling instructions gives fair rates, sampling mispredictions does not.");
}

void report_add_branches(struct json_object *document, const struct report *report)
{
	const struct mispredicts *all = report->mispredicts;
	struct json_object *branches, *rows;

	if (!all->taken) {
		json_add_null(document, "branches");
		return;
	}
	branches = json_add_object(document, "branches");
	json_add_u64(branches, "taken", all->taken);
	json_add_u64(branches, "mispredicted", all->mispredicted);
	rows = json_add_array(branches, "rows");
	for (size_t i = 0; i < nr_shown(report); i++) {
		const struct branch_site *site = all->ranked[i];
		struct json_object *row = json_append_object(rows);
		int line;
		const char *file = source_of(site, &line);

		json_add_hex(row, "address", site->place.address);
		json_add_text(row, "symbol", function_name(site->place.function));
		json_add_text(row, "object", site->place.function->object->path);
		json_add_text(row, "file", file);
		json_object_object_add(row, "line", file ? json_object_new_int(line) : NULL);
		json_add_u64(row, "taken", site->taken);
		json_add_u64(row, "mispredicted", site->mispredicted);
		json_add_double(row, "percent", percent(site->mispredicted, all->mispredicted));
	}
}
