// SPDX-License-Identifier: GPL-2.0
/* Builds the tables, within the limits, and hands them over. */
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "import/importer.h"

#define LARGEST_COUNT 0x1p64

int importer_fail(struct importer *importer, const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	return error_set(importer->error, "%s, line %zu: %s", importer->name, importer->at + 1,
			 text);
}

void importer_flush(struct importer *importer)
{
	if (importer->table->nr_events && !importer->ended)
		importer->ended = importer->consume(importer->table, importer->data);
	count_table_free(importer->table);
	importer->table = count_table_new();
	while (importer->nr_origins)
		free(importer->origins[--importer->nr_origins].label);
	free(importer->origins);
	importer->origins = NULL;
	importer->group = 0;
}

void importer_enter_interval(struct importer *importer, uint64_t time)
{
	uint64_t start = importer->table->time;

	if (importer->table->is_interval && time == start)
		return;
	importer_flush(importer);
	importer->table->is_interval = true;
	importer->table->time = time;
	/* An excerpt does not say when its first interval began. */
	if (importer->has_intervals && time > start)
		importer->table->elapsed = time - start;
	importer->has_intervals = true;
}

static int check_size(struct importer *importer)
{
	const struct count_table *table = importer->table;
	unsigned int parts = table->nr_cpus + table->nr_core_types;

	if (table->nr_events > IMPORT_MAX_EVENTS)
		return importer_fail(importer, "more than %u events in one run; split the file",
				     IMPORT_MAX_EVENTS);
	if (parts > IMPORT_MAX_PARTS || parts * table->nr_events > IMPORT_MAX_COUNTS)
		return importer_fail(importer,
				     "more than %u CPUs or %u counts in one run; leave out -A",
				     IMPORT_MAX_PARTS, IMPORT_MAX_COUNTS);
	return 0;
}

int importer_add_event(struct importer *importer, const char *name, const char *unit,
		       unsigned int group)
{
	int index = (int)count_table_add_event(importer->table, name, unit && *unit ? unit : NULL,
					       group);

	importer->found = true;
	return check_size(importer) ?: index;
}

struct count_part *importer_part(struct importer *importer, double cpu, const char *core_type)
{
	struct count_part *part;

	if (!core_type && !(cpu >= 0 && cpu <= INT16_MAX)) {
		importer_fail(importer, "a CPU's number must be from 0 to %d", INT16_MAX);
		return NULL;
	}
	part = core_type ? count_table_core_type(importer->table, core_type) :
			   count_table_cpu(importer->table, (int)cpu);
	return check_size(importer) ? NULL : part;
}

int importer_check_count(struct importer *importer, struct count *count, const char *status)
{
	bool has_share = !isnan(count->running);

	if (!has_share)
		count->running = !isnan(count->value);
	if (!status || !*status)
		count->status = isnan(count->value) ? COUNT_NOT_COUNTED :
						      count_scaled(0, count->running).status;
	else if (!count_status_parse(status, &count->status))
		return importer_fail(importer, "'%.40s' is not a count's status", status);
	if (!(count->running >= 0 && count->running <= 1))
		return importer_fail(importer, "the running share is outside 0 to 100%%");
	if (!count_has_value(count)) {
		*count = count_missing(count->status, count->reason);
		return 0;
	}
	if (!has_share && count->status != COUNT_EXACT)
		return importer_fail(importer, "an estimate needs its running share");
	if (!(count->value >= 0 && count->value <= LARGEST_COUNT))
		return importer_fail(importer, "a count must be a number from 0 to 2^64");
	if (count->status == COUNT_EXACT) {
		count->low = count->value;
		count->high = count->value;
	}
	if (count->low > count->value || count->high < count->value)
		return importer_fail(importer, "the count is outside its own low and high");
	return 0;
}
