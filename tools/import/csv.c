// SPDX-License-Identifier: GPL-2.0
/* CSV with a header: stat's and stalls', also after a spreadsheet has saved it again. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/fields.h"
#include "import/importer.h"
#include "import/number.h"
#include "util/alloc.h"

struct csv {
	struct importer *importer;
	const char *separator;
	struct fields header, row;
	const char *name_column, *count_column;
	bool malformed; /* a number of this row; the error is set */
};

static unsigned int column(const struct fields *header, const char *name)
{
	for (unsigned int i = 0; i < header->nr; i++)
		if (!strcasecmp(header->field[i], name))
			return i;
	return MAX_FIELDS;
}

static bool has_column(const struct csv *csv, const char *name)
{
	return column(&csv->header, name) < MAX_FIELDS;
}

static const char *text(const struct csv *csv, const char *name)
{
	return fields_get(&csv->row, column(&csv->header, name));
}

/* NAN for an empty cell. */
static double number(struct csv *csv, const char *name, double (*parse)(const char *))
{
	const char *cell = text(csv, name);
	double value = parse(cell);

	if (*cell && isnan(value))
		csv->malformed =
			importer_fail(csv->importer, "%s is '%.40s', not a number", name, cell);
	return value;
}

static int read_count(struct csv *csv, struct count *count)
{
	const char *unit = text(csv, "unit");
	double (*parse)(const char *) = *unit && strcmp(unit, "ns") ? number_decimal : number_count;

	*count = (struct count){
		.value = number(csv, csv->count_column, parse),
		.low = number(csv, "low", parse),
		.high = number(csv, "high", parse),
		.running = number(csv, "running", number_decimal),
		.mean_low = number(csv, "mean_low", parse),
		.mean_high = number(csv, "mean_high", parse),
	};
	return csv->malformed ? -1 :
				importer_check_count(csv->importer, count, text(csv, "status"));
}

static int add_total(struct csv *csv, const char *name, const struct count *count)
{
	struct count_table *table = csv->importer->table;
	int index = importer_add_event(csv->importer, name, text(csv, "unit"),
				       number_to_u64(number(csv, "group", number_count)));

	if (index < 0)
		return -1;
	table->total.counts[index] = *count;
	table->elapsed = number_to_u64(number(csv, "elapsed", number_count));
	table->runs = number_to_u64(number(csv, "runs", number_count));
	return csv->malformed ? -1 : 0;
}

static int add_part(struct csv *csv, const char *name, const struct count *count)
{
	const struct count_table *table = csv->importer->table;
	const char *core_type = *text(csv, "cpu") ? NULL : text(csv, "core_type");
	struct count_part *part =
		importer_part(csv->importer, number_count(text(csv, "cpu")), core_type);

	if (!part)
		return -1;
	for (unsigned int i = table->nr_events; i--;) {
		if (!strcmp(table->events[i].name, name)) {
			part->counts[i] = *count;
			return 0;
		}
	}
	return importer_fail(csv->importer, "a part of %.80s needs its total's row above it", name);
}

/* Of stalls' other rows, the figures follow from the counts. */
static void read_other_kind(struct csv *csv, const char *name)
{
	struct count_table *table = csv->importer->table;

	if (!strcasecmp(text(csv, "kind"), "cpu_model") && !table->cpu_model)
		table->cpu_model = xstrdup(name);
}

static int read_row(struct csv *csv)
{
	const char *name = text(csv, csv->name_column);
	struct count count;
	double time;

	/* Empty rows, notes, and the header again where files were joined. */
	if (!*name || !strcasecmp(text(csv, csv->count_column), csv->count_column))
		return 0;
	if (has_column(csv, "kind") && strcasecmp(text(csv, "kind"), "count") != 0) {
		read_other_kind(csv, name);
		return 0;
	}
	if (has_column(csv, "status") && !*text(csv, "status"))
		return importer_fail(csv->importer, "%.80s has no status; is the file cut short?",
				     name);
	/* The apostrophe that keeps a name from being a formula. */
	name += name[0] == '\'' && name[1] && strchr("=+-@", name[1]);
	time = number(csv, "time", number_count);
	if (read_count(csv, &count))
		return -1;
	if (!isnan(time))
		importer_enter_interval(csv->importer, number_to_u64(time));
	if (*text(csv, "cpu") || *text(csv, "core_type"))
		return add_part(csv, name, &count);
	return add_total(csv, name, &count);
}

static bool read_header(struct csv *csv, const char *line)
{
	static const char *const separators[] = { ",", ";", "\t", "|" };

	for (size_t i = 0;
	     i < ARRAY_SIZE(separators) && (strcasestr(line, "name") || strcasestr(line, "event"));
	     i++) {
		csv->separator = separators[i];
		fields_split(&csv->header, line, csv->separator);
		csv->name_column = has_column(csv, "name") ? "name" : "event";
		csv->count_column = has_column(csv, "count") ? "count" : "value";
		if (has_column(csv, csv->name_column) && has_column(csv, csv->count_column))
			return true;
		free(csv->header.text);
	}
	return false;
}

static bool find_header(struct csv *csv)
{
	struct importer *importer = csv->importer;

	for (importer->at = 0; importer->at < importer->nr_lines; importer->at++)
		if (read_header(csv, importer->lines[importer->at]))
			return true;
	return false;
}

int import_own_csv(struct importer *importer)
{
	struct csv csv = { .importer = importer };
	int status = 0;

	if (!find_header(&csv))
		return 0;
	while (!status && ++importer->at < importer->nr_lines) {
		fields_split(&csv.row, importer->lines[importer->at], csv.separator);
		status = read_row(&csv);
		free(csv.row.text);
	}
	free(csv.header.text);
	return status;
}
