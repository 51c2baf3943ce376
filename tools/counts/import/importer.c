// SPDX-License-Identifier: GPL-2.0
/* Fills the current table within the limits, and says what is wrong with a line. */
#include <string.h>

#include "counts/import/importer.h"
#include "util/alloc.h"

#define LARGEST_COUNT 0x1p64

int importer_refuse_line(struct importer *importer, const char *expected)
{
	return importer_fail(importer, "expected %s at '%.60s'; correct the line or delete it",
			     expected, importer->lines[importer->at]);
}

void importer_warn(struct importer *importer, const char *code, const char *message)
{
	if (!notes_find(&importer->warnings, code))
		notes_add(&importer->warnings, NOTE_WARNING, code, "Line %zu: %s", importer->at + 1,
			  message);
}

static int check_size(struct importer *importer)
{
	const struct count_table *table = importer->section->table;
	uint64_t parts = table->nr_cpus + table->nr_core_types + table->nr_threads ?: 1;

	if (table->nr_events > IMPORT_MAX_EVENTS)
		return importer_fail(
			importer,
			"more than %u events in one run; split the file, or save runs with perf's -o FILE --append",
			IMPORT_MAX_EVENTS);
	if (parts > IMPORT_MAX_PARTS ||
	    parts * table->nr_events * importer->nr_sections > IMPORT_MAX_COUNTS)
		return importer_fail(
			importer,
			"more than %u CPUs or threads, or %u counts, in one run; leave out -A or --per-thread",
			IMPORT_MAX_PARTS, IMPORT_MAX_COUNTS);
	return 0;
}

bool is_one_of(const char *word, const char *const *list)
{
	while (*list && strcasecmp(word, *list))
		list++;
	return *list;
}

int importer_find_event(const struct importer *importer, unsigned int from, const char *name)
{
	const struct count_table *table = importer->section->table;

	for (unsigned int i = from; i < table->nr_events; i++)
		if (!strcasecmp(table->events[i].name, name))
			return (int)i;
	return -1;
}

static bool is_clock(const char *name)
{
	size_t length = strcspn(name, ":");

	return (length == 10 && !strncasecmp(name, "task-clock", length)) ||
	       (length == 9 && !strncasecmp(name, "cpu-clock", length));
}

const char *importer_implied_unit(const char *name, double value)
{
	if (!is_clock(name))
		return "";
	return fmod(value, 1) ? "msec" : "ns";
}

int importer_add_event(struct importer *importer, const char *name, const char *unit,
		       unsigned int group)
{
	int index = (int)count_table_add_event(importer->section->table, name, *unit ? unit : NULL,
					       group);

	if (*unit && strcmp(unit, "ns") && is_clock(name))
		return importer_fail(importer,
				     "'%.40s' is no unit for %.80s; write ns, us, msec or s", unit,
				     name);
	return check_size(importer) ?: index;
}

struct count_part *importer_part(struct importer *importer, double cpu, const char *core_type)
{
	struct count_table *table = importer->section->table;
	struct count_part *part;

	if (!core_type && !(cpu >= 0 && cpu <= INT16_MAX)) {
		importer_fail(importer, "a CPU's number must be from 0 to %d", INT16_MAX);
		return NULL;
	}
	part = core_type ? count_table_core_type(table, core_type) :
			   count_table_cpu(table, (int)cpu);
	return check_size(importer) ? NULL : part;
}

struct count_part *importer_thread(struct importer *importer, double tid, const char *comm)
{
	struct count_part *part;

	if (!(tid >= 1 && tid <= INT32_MAX)) {
		importer_fail(importer, "a thread's tid must be from 1 to %d", INT32_MAX);
		return NULL;
	}
	part = count_table_thread(importer->section->table, (int)tid, comm);
	return check_size(importer) ? NULL : part;
}

static void convert_time(struct count *count, const char **unit)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "ns", 1 },     { "us", 1e3 }, { "usec", 1e3 }, { "ms", 1e6 },
		      { "msec", 1e6 }, { "s", 1e9 },  { "sec", 1e9 },  { "seconds", 1e9 } };
	double *values[] = { &count->value, &count->low, &count->high, &count->mean_low,
			     &count->mean_high };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strcasecmp(*unit, units[i].name))
			continue;
		for (size_t v = 0; v < ARRAY_SIZE(values); v++)
			*values[v] = round(*values[v] * units[i].ns);
		*unit = "ns";
	}
}

int importer_check_count(struct importer *importer, struct count *count, const char *status,
			 const char **unit)
{
	bool has_share = !isnan(count->running);

	convert_time(count, unit);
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
	/* A top-down share is a difference, which multiplexing can push below 0. */
	if (!(fabs(count->value) <= LARGEST_COUNT) || (count->value < 0 && strcmp(*unit, "%")))
		return importer_fail(importer, "a count must be a number from 0 to 2^64");
	if (count->status == COUNT_EXACT) {
		count->low = count->value;
		count->high = count->value;
	}
	if (count->low > count->value || count->high < count->value)
		return importer_fail(importer, "the count is outside its own low and high");
	return 0;
}
