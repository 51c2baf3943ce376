// SPDX-License-Identifier: GPL-2.0
/* A breakdown as CSV: a row for each figure, for the verdict and for each warning. */
#include <inttypes.h>

#include "cli/stalls/stalls.h"
#include "util/text.h"

struct rows {
	FILE *out;
	const struct count_table *table;
	const struct breakdown *breakdown;
};

static void begin_row(const struct rows *rows, const char *kind, const char *name)
{
	if (rows->table->is_interval)
		fprintf(rows->out, "%" PRIu64, rows->table->time);
	fputc(',', rows->out);
	text_print_csv(rows->out, rows->breakdown->core_type ?: "");
	fprintf(rows->out, ",%s,%s,", kind, name ?: "");
}

static void print_message(const struct rows *rows, const char *kind, const char *name,
			  const char *message)
{
	begin_row(rows, kind, name);
	fputs(",,,,", rows->out);
	text_print_csv(rows->out, message);
	fputc('\n', rows->out);
}

static void print_figure(const struct rows *rows, enum quantity quantity)
{
	static const char *const kinds[] = {
		[KIND_NODE] = "node",
		[KIND_SPECULATION] = "speculation",
		[KIND_RATE] = "measured",
		[KIND_ESTIMATE] = "estimate",
		[KIND_MEASURED_STALLS] = "measured",
	};
	const struct quantity_info *info = &quantities[quantity];
	const struct bounded *is = &rows->breakdown->figures[quantity].is;
	const double cells[] = { is->value, is->low, is->high };
	bool proxy = info->kind == KIND_SPECULATION && rows->breakdown->model->speculation_by_proxy;

	begin_row(rows, proxy ? "proxy" : kinds[info->kind], info->key);
	for (int i = 0; i < 3; i++) {
		if (!isnan(cells[i]))
			fprintf(rows->out, "%.*f", info->unit == UNIT_COUNT ? 0 : 4, cells[i]);
		fputc(',', rows->out);
	}
	fprintf(rows->out, "%s,%s\n", info->unit == UNIT_PERCENT ? "%" : "",
		isnan(is->value) ? "unknown" : "");
}

static void print_breakdown(const struct rows *rows)
{
	const struct breakdown *breakdown = rows->breakdown;

	for_each_quantity(quantity)
		if (breakdown->figures[quantity].shown)
			print_figure(rows, quantity);
	if (breakdown->verdict)
		print_message(rows, "verdict", quantities[breakdown->bottleneck].key,
			      breakdown->verdict);
	for (unsigned int i = 0; i < breakdown->nr_warnings; i++) {
		const struct warning *warning = &breakdown->warnings[i];

		print_message(rows, warning->message == breakdown->refusal ? "refusal" : "warning",
			      warning->code, warning->message);
	}
	if (breakdown->model->caveat)
		print_message(rows, "note", NULL, breakdown->model->caveat);
}

void stalls_print_csv(struct stalls_output *output, const struct count_table *table,
		      const struct stalls_result *result)
{
	if (!output->continued)
		fputs("time,core_type,kind,name,value,low,high,unit,message\n", output->out);
	for (unsigned int i = 0; i < result->nr; i++)
		print_breakdown(&(struct rows){ output->out, table, &result->by_core_type[i] });
}
