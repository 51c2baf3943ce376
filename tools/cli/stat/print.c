// SPDX-License-Identifier: GPL-2.0
/* What stat prints around the rows of output/counts.c. */
#include <stdlib.h>
#include <string.h>

#include "cli/stat/stat.h"

static bool has_reason(const struct count *count, const char *reason)
{
	return count_reason(count) && !strcmp(count_reason(count), reason);
}

/* Each reason once, with the events that it applies to. */
static void print_reason(FILE *out, const struct count_table *table, unsigned int first)
{
	const char *reason = count_reason(&table->total.counts[first]);
	char *names = NULL;

	for (unsigned int i = 0; i < first; i++)
		if (has_reason(&table->total.counts[i], reason))
			return;
	for (unsigned int i = first; i < table->nr_events; i++)
		if (has_reason(&table->total.counts[i], reason))
			list_append(&names, ", ", "%s", table->events[i].name);
	text_wrap(out, 2, "%s: %s.", names, reason);
	free(names);
}

static void print_title(FILE *out, const char *subject, const struct count_table *table)
{
	text_printf(out, "\n" STYLE_BOLD "Counts for %s%s%s", table->name ?: "",
		    table->name ? " in " : "", subject);
	if (table->runs)
		fprintf(out, ", the mean of %u run%s", table->runs, table->runs == 1 ? "" : "s");
	text_printf(out, "%s" STYLE_PLAIN "\n\n",
		    table->is_interval ? ", by seconds from the start" : "");
}

static void print_times(FILE *out, const struct count_table *table)
{
	if (table->elapsed)
		fprintf(out, "\n%18.6f s  elapsed\n", (double)table->elapsed / 1e9);
	if (table->user_time || table->system_time)
		fprintf(out, "%18.6f s  user\n%18.6f s  system\n", (double)table->user_time / 1e9,
			(double)table->system_time / 1e9);
	fputc('\n', out);
}

static void print_closing(FILE *out, const struct count_table *table, bool continued)
{
	bool has_intervals = false;

	if (!table->is_interval)
		print_times(out, table);
	for (unsigned int i = 0; i < table->nr_events; i++) {
		const struct count *count = &table->total.counts[i];

		has_intervals |= count->high > count->low;
		/* Of what stays so for the whole run, the first interval has told. */
		if (count_reason(count) &&
		    (!continued || !table->is_interval || count->status == COUNT_INVALID))
			print_reason(out, table, i);
	}
	if (has_intervals && !table->is_interval)
		fputs("  Events took turns on the counters; +- is the 95% interval of that error.\n",
		      out);
}

struct document {
	const struct counts_result *result;
	struct metric_values values;
};

static void put_times_and_metrics(struct printer *printer, const void *data)
{
	const struct document *document = data;
	const struct count_table *table = document->result->table;
	bool has_usage = table->user_time || table->system_time;

	put(printer, "elapsed", as_nonzero(table->elapsed));
	put(printer, "elapsed_error",
	    absent_unless(table->runs, as_nonzero(count_round(table->elapsed_error))));
	put(printer, "user_time", null_unless(has_usage, as_u64(table->user_time)));
	put(printer, "system_time", null_unless(has_usage, as_u64(table->system_time)));
	put(printer, "runs", absent_unless(table->runs, as_u64(table->runs)));
	open_array(printer, "metrics");
	put_metric_values(printer, document->result, &document->values);
	close_array(printer);
}

static void print_metrics(FILE *out, const struct document *document)
{
	struct printer printer = printer_for(out, FORMAT_TEXT);

	if (document->values.nr && !document->result->table->is_interval)
		fputc('\n', out);
	printer.headed = true;
	printer.measuring = true;
	put_metric_values(&printer, document->result, &document->values);
	printer.measuring = false;
	put_metric_values(&printer, document->result, &document->values);
}

static void print_lines(const struct stat_command *stat, const struct document *document)
{
	const struct counts_result *result = document->result;
	struct printer printer = printer_for(stat->counting.out, stat->counting.format);
	bool text = printer.format == FORMAT_TEXT, continued = stat->output.continued;

	if (text && (!continued || result->table->name))
		print_title(printer.out, stat->output.subject, result->table);
	printer.headed = text || continued;
	put_notes(&printer, result->notes, NULL);
	put_counts(&printer, result);
	if (!text) {
		put_metric_values(&printer, result, &document->values);
		return;
	}
	print_metrics(printer.out, document);
	print_closing(printer.out, result->table, continued);
}

int stat_print(struct stat_command *stat, const struct count_table *table,
	       const struct operand *operands)
{
	struct document document = { 0 };
	const struct counts_result result = {
		.table = table,
		.operands = operands,
		.by_cpu = stat->output.by_cpu,
		.kind = "stat",
		.cpu_model = table->cpu_model,
		.notes = &document.values.warnings,
		.put_rest = put_times_and_metrics,
		.data = &document,
	};

	document.result = &result;
	notes_add_all(&document.values.warnings, &table->warnings);
	if (stat->metrics.nr)
		selection_compute(&stat->metrics, table, stat->output.by_cpu, &document.values);
	for (unsigned int i = 0; i < document.values.nr; i++)
		stat->output.has_metric |= !isnan(document.values.all[i].is.value);
	if (stat->counting.format == FORMAT_JSON)
		counts_print_json(stat->counting.out, &result, &stat->output.parts);
	else
		print_lines(stat, &document);
	metric_values_clear(&document.values);
	stat->output.continued = true;
	return cli_flush_output(stat->counting.out, stat->counting.interval_ms);
}
