// SPDX-License-Identifier: GPL-2.0
/* The row of a count. docs/counting.md lists the keys, and --from reads them back. */
#include <string.h>
#include <sys/param.h>

#include "output/counts.h"

#define WIDEST_NAME 48
#define THREAD_WIDTH 25 /* an indented name of 15 characters, a dash and 7 digits */

struct rows {
	struct printer *printer;
	const struct counts_result *result;
	int name_width;
	bool has_errors; /* the text needs that column */
};

static const char *amount_cell(struct printer *printer, const struct count_event *event,
			       const struct count *count)
{
	static const char *const missing[] = {
		[COUNT_NOT_COUNTED] = "<not counted>",
		[COUNT_UNSUPPORTED] = "<unsupported>",
		[COUNT_INVALID] = "<invalid>",
	};

	if (!count_has_value(count))
		return missing[count->status];
	if (event->unit && !strcmp(event->unit, "ns"))
		return cell(printer, "%.2f", count->value / 1e6);
	return count_is_whole(event, count->value) ? NULL : cell(printer, "%.2f", count->value);
}

static const char *unit_cell(const struct count_event *event, const struct count *count)
{
	if (!count_has_value(count) || !event->unit)
		return "";
	return strcmp(event->unit, "ns") ? event->unit : "ms";
}

static const char *margin(struct printer *printer, double value, double low, double high)
{
	if (high == 0)
		return "+-0";
	if (high >= 2 * value && high < 0x1p64)
		return cell(printer, "up to %s", text_grouped((uint64_t)ceil(high)).text);
	return cell(printer, "+-%.*f%%", high - value < 0.01 * value ? 2 : 1,
		    100 * fmax(high - value, value - low) / value);
}

static const char *error_cell(struct printer *printer, const struct count *count)
{
	const char *error = "too short";

	if (count->status == COUNT_ESTIMATED)
		error = isnan(count->high) ? "scaled" :
					     margin(printer, count->value, count->low, count->high);
	else if (count->status != COUNT_TOO_SHORT)
		return "";
	if (isnan(count->running))
		return error;
	return cell(printer, "%-9s (%2.*f%% counted)", error,
		    count->running < 0.01 || count->running > 0.99 ? 2 : 0, 100 * count->running);
}

static const char *spread_cell(struct printer *printer, const struct count *count)
{
	if (isnan(count->mean_high))
		return "";
	return cell(printer, "%s over runs",
		    margin(printer, count->value, count->mean_low, count->mean_high));
}

static const char *metric_cell(struct printer *printer, const struct ratio *metric)
{
	const struct bounded *ratio = &metric->is;

	if (metric->reason)
		return cell(printer, "%6s %s: %s", "n/a", metric->unit, metric->reason);
	return cell(printer, "%6.2f%s%s%s", ratio->value, *metric->unit == '%' ? "" : " ",
		    metric->unit,
		    ratio->high > ratio->low ?
			    cell(printer, " (%.2f to %.2f)", ratio->low, ratio->high) :
			    "");
}

static const char *part_cell(struct printer *printer, const struct count_part *part)
{
	if (part->tid)
		return cell(printer, "  %s-%d", part->comm, part->tid);
	return part->core_type ? cell(printer, "  %s", part->core_type) :
				 cell(printer, "  CPU%d", part->cpu);
}

static void put_metric(struct printer *printer, const struct ratio *metric)
{
	open_object(printer, "metric");
	put(printer, "name", as_text(metric->name));
	put(printer, "unit", as_text(metric->unit));
	put(printer, "value", as_real(metric->is.value));
	put(printer, "low", as_real(metric->is.low));
	put(printer, "high", as_real(metric->is.high));
	put(printer, "reason", as_text(metric->reason));
	close_object(printer);
}

/* What a row is made of. That of a metric in CSV has no count. */
struct row {
	const struct count_event *event;
	const struct count *count;
	const char *status, *core_type;
	struct ratio metric;
};

static void put_cells(const struct rows *rows, const struct count_part *part, struct row row)
{
	struct printer *printer = rows->printer;
	const struct count_table *table = rows->result->table;
	const struct count_event *event = row.event;
	const struct count *count = row.count;
	const struct ratio metric = row.metric;
	bool total = part == &table->total;
	enum format of_total = total ? 0 : FORMAT_CSV; /* JSON does not repeat it in the parts */
	bool is_idle_thread = part->tid && metric.reason && count->value == 0;
	const char *error = error_cell(printer, count);
	const char *name = total ? event->name : part_cell(printer, part);
	const struct column columns[] = {
		{ "time", null_unless(table->is_interval, as_u64(table->time)),
		  table->is_interval ? "" : NULL, 10,
		  cell(printer, "%.3f", (double)table->time / 1e9), .place = -1,
		  .only = FORMAT_CSV },
		{ "cpu", absent_unless(part->cpu >= 0, as_u64(part->cpu)) },
		{ "core_type", absent_unless(row.core_type, as_text(row.core_type)) },
		{ "name", as_text(event->name), "", -rows->name_width, name, .gap = 1,
		  .only = of_total },
		{ "unit", absent_unless(total, as_text(event->unit)), .only = FORMAT_JSON },
		{ "group", absent_unless(total, as_u64(event->group)), .only = FORMAT_JSON },
		{ "count", as_amount(event, count->value), "", table->is_interval ? 17 : 18,
		  amount_cell(printer, event, count), .place = -1 },
		{ "unit", as_text(event->unit), "", -2, unit_cell(event, count), .place = -1,
		  .only = FORMAT_CSV },
		{ "low", as_amount(event, count->low) },
		{ "high", as_amount(event, count->high) },
		{ "running", as_real(count->running), rows->has_errors || *error ? "" : NULL,
		  rows->has_errors ? -27 : 0, error },
		{ "status", as_text(row.status) },
		{ "reason", as_text(count_reason(count)), .only = FORMAT_JSON },
		{ "runs", absent_unless(table->runs, as_u64(table->runs)), table->runs ? "" : NULL,
		  -21, spread_cell(printer, count) },
		{ "mean_low", absent_unless(table->runs, as_amount(event, count->mean_low)) },
		{ "mean_high", absent_unless(table->runs, as_amount(event, count->mean_high)) },
		{ "metric", as_real(metric.is.value), "", 0,
		  metric.name && count_has_value(count) && !is_idle_thread ?
			  metric_cell(printer, &metric) :
			  "",
		  .only = FORMAT_CSV },
		{ "metric_unit", as_text(metric.unit), .only = FORMAT_CSV },
		{ "metric_low", as_real(metric.is.low), .only = FORMAT_CSV },
		{ "metric_high", as_real(metric.is.high), .only = FORMAT_CSV },
		{ "group", as_nonzero(event->group), .only = FORMAT_CSV },
		{ "elapsed", as_nonzero(table->elapsed), .only = FORMAT_CSV },
		{ "reason", as_text(count_reason(count) ?: metric.reason), .only = FORMAT_CSV },
		{ table->name ? "part" : NULL, as_text(table->name), .only = of_total },
		{ table->nr_threads ? "tid" : NULL, absent_unless(part->tid, as_id(part->tid)) },
		{ table->nr_threads ? "comm" : NULL,
		  absent_unless(part->tid, as_text(part->comm)) },
	};

	printer->row_style = total ? NULL : STYLE_DIM;
	if (count->status >= COUNT_TOO_SHORT)
		printer->row_style = count->status == COUNT_INVALID ? STYLE_RED : STYLE_YELLOW;
	put_columns(printer, columns);
	if (printer->format == FORMAT_JSON && metric.name)
		put_metric(printer, &metric);
}

static void put_count(const struct rows *rows, const struct count_part *part, unsigned int index)
{
	const struct counts_result *result = rows->result;
	const struct count *count = &part->counts[index];
	struct row row = { &result->table->events[index], count, count_status_name(count->status),
			   part->core_type };

	if (result->operands)
		row.metric = ratio_beside(result->table, part, result->operands, index);
	put_cells(rows, part, row);
}

static void put_parts(const struct rows *rows, const char *key, const struct count_part *parts,
		      unsigned int nr, unsigned int event)
{
	unsigned int shown = 0;

	for (unsigned int i = 0; i < nr; i++) {
		if (count_is_absent(&parts[i].counts[event]))
			continue;
		if (!shown++)
			open_array(rows->printer, key);
		open_row(rows->printer);
		put_count(rows, &parts[i], event);
		close_row(rows->printer);
	}
	if (shown)
		close_array(rows->printer);
}

void put_counts(struct printer *printer, const struct counts_result *result)
{
	const struct count_table *table = result->table;
	struct rows rows = { printer, result, .name_width = table->nr_threads ? THREAD_WIDTH : 12 };
	bool nested = printer->format == FORMAT_JSON;

	for (unsigned int i = 0; i < table->nr_events; i++) {
		enum count_status status = table->total.counts[i].status;
		int width = text_width(table->events[i].name);

		rows.name_width = MAX(rows.name_width, MIN(width, WIDEST_NAME));
		rows.has_errors |= status == COUNT_ESTIMATED || status == COUNT_TOO_SHORT;
	}
	for (unsigned int i = 0; i < table->nr_events; i++) {
		open_row(printer);
		put_count(&rows, &table->total, i);
		if (!nested)
			close_row(printer);
		put_parts(&rows, "by_core_type", table->by_core_type, table->nr_core_types, i);
		if (nested || result->by_cpu)
			put_parts(&rows, "by_cpu", table->by_cpu, table->nr_cpus, i);
		put_parts(&rows, "by_thread", table->by_thread, table->nr_threads, i);
		if (nested)
			close_row(printer);
	}
}

static void put_value_as_csv(struct printer *printer, const struct counts_result *result,
			     const struct metric_value *value)
{
	const struct metric *metric = value->metric;
	struct count none = count_missing(COUNT_NOT_COUNTED, NULL);

	none.running = NAN;
	put_cells(&(struct rows){ printer, result }, value->part ?: &result->table->total,
		  (struct row){ &(struct count_event){ metric->name },
				&none,
				"metric",
				value->core_type,
				{ metric->name, metric->unit ?: "", value->is,
				  value->upper_bound ? "upper bound" : value->reason } });
}

/* Four digits at least, and no exponent for what people read at a glance. */
static const char *number_cell(struct printer *printer, double value)
{
	if (fabs(value) >= 1e5 && fabs(value) < 0x1p63)
		return cell(printer, "%s%s", value < 0 ? "-" : "",
			    text_grouped(count_round(fabs(value))).text);
	return cell(printer, fabs(value) >= 0.1 || value == 0 ? "%.2f" : "%.2g", value);
}

static const char *remark_cell(struct printer *printer, const struct metric_value *value)
{
	const char *bound = value->upper_bound ? "at most " : "";

	if (value->reason)
		return cell(printer, "%s(%s)", bound, value->reason);
	if (!(value->is.high > value->is.low))
		return bound;
	return cell(printer, "%s(%s to %s)", bound, number_cell(printer, value->is.low),
		    number_cell(printer, value->is.high));
}

static void put_value(struct printer *printer, const struct count_table *table,
		      const struct metric_value *value)
{
	const struct metric *metric = value->metric;
	const struct count_part *part = value->part;
	const char *name = value->core_type ?
				   cell(printer, "%s [%s]", metric->name, value->core_type) :
				   metric->name;
	const struct column columns[] = {
		{ NULL, NULL_VALUE, table->is_interval ? "" : NULL, 10,
		  cell(printer, "%.3f", (double)table->time / 1e9), .place = -1 },
		{ "name", absent_unless(!part, as_text(metric->name)), "", -12,
		  part ? part_cell(printer, part) : name, .gap = 1 },
		{ "core_type",
		  absent_unless(!part && value->core_type, as_text(value->core_type)) },
		{ "cpu", absent_unless(part && part->cpu >= 0, as_u64(part->cpu)) },
		{ "tid", absent_unless(part && part->tid, as_id(part->tid)) },
		{ "value", as_real(value->is.value), "", table->is_interval ? 17 : 18,
		  isnan(value->is.value) ? "n/a" : number_cell(printer, value->is.value),
		  .place = -1 },
		{ "unit", absent_unless(!part, as_text(metric->unit)), "", -2, metric->unit ?: "",
		  .place = -1 },
		{ "low", as_real(value->is.low) },
		{ "high", as_real(value->is.high) },
		{ "upper_bound", absent_unless(value->upper_bound, as_bool(true)) },
		{ "reason", as_text(value->reason), "", -1, remark_cell(printer, value) },
	};

	printer->row_style = part ? STYLE_DIM : NULL;
	put_columns(printer, columns);
}

/* Returns the value after those parts of one metric that are, or are not, @of_threads. */
static const struct metric_value *nest_parts(struct printer *printer,
					     const struct count_table *table,
					     const struct metric_value *value,
					     const struct metric_value *end, bool of_threads)
{
	const struct metric_value *first = value;

	for (; value < end && value->part && !!value->part->tid == of_threads; value++) {
		if (value == first)
			open_array(printer, of_threads ? "by_thread" : "by_cpu");
		open_row(printer);
		put_value(printer, table, value);
		close_row(printer);
	}
	if (value > first)
		close_array(printer);
	return value;
}

void put_metric_values(struct printer *printer, const struct counts_result *result,
		       const struct metric_values *values)
{
	const struct metric_value *value = values->all, *end = values->all + values->nr;

	while (value < end) {
		open_row(printer);
		if (printer->format == FORMAT_CSV)
			put_value_as_csv(printer, result, value++);
		else
			put_value(printer, result->table, value++);
		for (int i = 0; i < 2 && printer->format == FORMAT_JSON; i++)
			value = nest_parts(printer, result->table, value, end, i);
		close_row(printer);
	}
}
