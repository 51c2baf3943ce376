// SPDX-License-Identifier: GPL-2.0
/* CSV with a header: that of stat and stalls, which has a column "status", or a user's own. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "counts/import/importer.h"
#include "util/alloc.h"

/* Nothing that is measured is shorter than this in nanoseconds, or longer in seconds. */
#define SHORTEST_NS 100000

struct header {
	struct fields fields;
	const char *separator;
	const char *name, *count; /* what these columns are called */
};

struct csv {
	struct importer *importer;
	struct header header;
	struct fields row;
	bool ours;
	bool after_header;
	bool malformed; /* a number of this row; the error is set */
};

static unsigned int column(const struct header *header, const char *name)
{
	for (unsigned int i = 0; i < header->fields.nr; i++)
		if (!strcasecmp(header->fields.field[i], name))
			return i;
	return MAX_FIELDS;
}

static bool has_column(const struct header *header, const char *name)
{
	return column(header, name) < MAX_FIELDS;
}

static const char *text(const struct csv *csv, const char *name)
{
	const char *cell = fields_get(&csv->row, column(&csv->header, name));

	/* The apostrophe that keeps text from being a formula. */
	return cell + (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]));
}

/* NAN for an empty cell. */
static double number(struct csv *csv, const char *name, double (*parse)(const char *))
{
	const char *cell = text(csv, name);
	double value = parse(cell);

	if (*cell && isnan(value))
		csv->malformed = importer_fail(
			csv->importer, "%s is '%.40s', not a number; correct it or delete the line",
			name, cell);
	return value;
}

static double nanoseconds(struct csv *csv, const char *name)
{
	double value = number(csv, name, number_count);

	if (value < 0)
		csv->malformed = importer_fail(csv->importer, "%s must not be negative", name);
	return value < SHORTEST_NS && !csv->ours ? 1e9 * number(csv, name, number_decimal) : value;
}

static int check_unit(struct csv *csv, const char *name, const char **unit)
{
	const char *cell = text(csv, csv->header.count);
	double value = number_count(cell);

	if (csv->ours || isnan(value))
		return 0;
	if (isdigit((unsigned char)**unit) || (strlen(*unit) == 1 && strchr("kKMG", **unit)))
		return importer_fail(csv->importer,
				     "'%.40s' is no unit; write the count out, without commas",
				     *unit);
	if (**unit && strcmp(*unit, "ns") && value != number_decimal(cell) &&
	    (strchr(cell, ',') || *csv->header.separator != ','))
		return importer_fail(
			csv->importer,
			"%.40s may be %.15g or %.15g; write it without grouping, or with a fourth decimal",
			cell, number_decimal(cell), value);
	if (**unit)
		return 0;
	*unit = importer_implied_unit(name, value);
	if (**unit == 'n' && value < 1e6)
		return importer_fail(
			csv->importer,
			"%.80s may be in ns or msec; add a column 'unit' that says which", name);
	return 0;
}

static int read_count(struct csv *csv, const char **unit, struct count *count)
{
	double (*parse)(const char *) = **unit && strcmp(*unit, "ns") ? number_decimal :
									number_count;

	*count = (struct count){
		.value = number(csv, csv->header.count, parse),
		.low = number(csv, "low", parse),
		.high = number(csv, "high", parse),
		.running = number(csv, "running", number_decimal),
		.mean_low = number(csv, "mean_low", parse),
		.mean_high = number(csv, "mean_high", parse),
	};
	return csv->malformed ?
		       -1 :
		       importer_check_count(csv->importer, count, text(csv, "status"), unit);
}

static int add_total(struct csv *csv, const char *name, const char *unit, const struct count *count)
{
	struct count_table *table = csv->importer->section->table;
	int index;

	if (!has_column(&csv->header, "group") && importer_find_event(csv->importer, 0, name) >= 0)
		return importer_fail(
			csv->importer,
			"%.80s comes twice; tell the rows apart by a column 'run' or 'time'", name);
	index = importer_add_event(csv->importer, name, unit,
				   count_round(number(csv, "group", number_count)));
	if (index < 0)
		return -1;
	table->total.counts[index] = *count;
	table->elapsed = count_round(nanoseconds(csv, "elapsed"));
	table->runs = count_round(number(csv, "runs", number_count));
	return csv->malformed ? -1 : 0;
}

static int add_to_part(struct csv *csv, struct count_part *part, const char *name,
		       const struct count *count)
{
	const struct count_table *table = csv->importer->section->table;
	unsigned int i = table->nr_events;

	if (!part)
		return -1;
	while (i && strcmp(table->events[i - 1].name, name))
		i--;
	if (!i || count_has_value(&part->counts[i - 1]))
		return importer_fail(
			csv->importer,
			"this part of %.80s needs a row above it with the total, and no cpu, core_type or tid",
			name);
	part->counts[i - 1] = *count;
	return 0;
}

static bool is_out_of_order(const struct run_state *run, double time)
{
	return run->begun && (run->has_intervals ? !(time >= run->time) : !isnan(time));
}

/* Files may have been joined at a header; but a user's may merely top another page. */
static bool begins_run(const struct csv *csv, const char *name, double time, bool has_part)
{
	const struct importer *importer = csv->importer;

	if (is_out_of_order(&importer->run, time))
		return csv->after_header || (csv->ours && !has_part);
	return csv->after_header && importer->section &&
	       (csv->ours || (isnan(time) && importer_find_event(importer, 0, name) >= 0));
}

/* Numbered runs repeat one command. Any other label, such as "old" or "new", stands for its own. */
static void note_origin(struct csv *csv, const char *run)
{
	struct importer *importer = csv->importer;
	const char *cgroup = text(csv, "cgroup");
	double index = number_count(run);

	importer->section->table->origin = (struct count_origin){
		.run = (unsigned int)count_round(index) + 1,
		.command = isnan(index) ? hash_intern(&importer->names, run) : NULL,
		.cgroup = *cgroup ? hash_intern(&importer->names, cgroup) : NULL,
	};
}

static int enter(struct csv *csv, const char *name)
{
	struct importer *importer = csv->importer;
	const char *part = *text(csv, "part") ? text(csv, "part") : text(csv, "run");
	double time = nanoseconds(csv, "time");
	char *section;
	int status;

	if (csv->malformed)
		return -1;
	if (begins_run(csv, name, time, *part))
		importer_end_run(importer);
	csv->after_header = false;
	if (is_out_of_order(&importer->run, time) && !*part)
		return importer_fail(
			importer,
			"the time is missing or goes back; give every row one, in order, or add a column 'run'");
	section = xasprintf("%s%s%s", part, *part && *text(csv, "cgroup") ? ": " : "",
			    text(csv, "cgroup"));
	status = importer_enter(importer, time, section);
	free(section);
	if (!status && isnan(time) && !*text(csv, "part") && *part)
		note_origin(csv, part);
	return status;
}

static bool is_sum(const char *name)
{
	static const char *const words[] = { "total", "totals", "subtotal", "grand total",
					     "sum",   "mean",	"average" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (!strncasecmp(name, words[i], strlen(words[i])) &&
		    strchr(":", name[strlen(words[i])]))
			return true;
	return false;
}

/* A rule, a fence, a remark or our own message; not a row that lost its separator or count. */
static bool is_note(const struct csv *csv, const char *line, const char *name)
{
	const char *last_word = strrchr(line, ' ');

	if (!line[strspn(line, BLANKS ",;|\"-:=")] || !strncmp(line, "# ", 2) ||
	    !strncmp(line, "pmustall-read: ", 15))
		return true;
	if (*text(csv, csv->header.count) || *text(csv, "status") || *text(csv, "kind") ||
	    strchr(DIGITS "{", *line))
		return false;
	if (!last_word)
		return !strpbrk(line, DIGITS) && (csv->row.nr == 1 || !*name);
	return isnan(number_count(last_word + 1)) && (!*name || strchr(name, ' '));
}

static int check_fields(struct csv *csv, const char *name)
{
	const struct header *header = &csv->header;
	unsigned int named = header->fields.nr, next = column(header, header->count) + 1;

	while (!*header->fields.field[named - 1])
		named--;
	for (unsigned int i = named; i < csv->row.nr; i++)
		if (*csv->row.field[i] || (i >= header->fields.nr && !csv->ours &&
					   number_is_digits(csv->row.field[next])))
			return importer_fail(
				csv->importer,
				"%u fields under a header of %u; put quotes round a number or name that holds '%s'",
				csv->row.nr, named, header->separator);
	if (!*name || csv->row.nr < next)
		return importer_refuse_line(csv->importer, "a name and a count under the header's");
	if (csv->ours && !*text(csv, "status"))
		return importer_fail(csv->importer, "%.80s has no status; is the file cut short?",
				     name);
	return 0;
}

static int read_row(struct csv *csv, const char *line)
{
	struct importer *importer = csv->importer;
	const char *name = text(csv, csv->header.name), *unit = text(csv, "unit");
	const char *kind = csv->ours ? text(csv, "kind") : "";
	struct count_part *part;
	struct count count;

	/* The metrics of stat -M follow from the counts. */
	if (is_note(csv, line, name) || !strcmp(text(csv, "status"), "metric"))
		return 0;
	/* Of stalls' other rows, the figures follow from the counts. */
	if (*kind && strcasecmp(kind, "count") && !*text(csv, "status")) {
		if (!strcasecmp(kind, "cpu_model") && importer->section &&
		    !importer->section->table->cpu_model)
			importer->section->table->cpu_model = xstrdup(name);
		return 0;
	}
	if ((is_sum(name) || (!*name && is_sum(csv->row.field[0]))) && !*text(csv, "status")) {
		importer_warn(importer, "sum_left_out",
			      "a total or a mean of other rows is no event, and is left out.");
		return 0;
	}
	if (check_fields(csv, name) || check_unit(csv, name, &unit) ||
	    read_count(csv, &unit, &count) || enter(csv, name))
		return -1;
	if (*text(csv, "cpu"))
		part = importer_part(importer, number_count(text(csv, "cpu")), NULL);
	else if (*text(csv, "core_type"))
		part = importer_part(importer, NAN, text(csv, "core_type"));
	else if (csv->ours && *text(csv, "tid"))
		part = importer_thread(importer, number_count(text(csv, "tid")), text(csv, "comm"));
	else
		return add_total(csv, name, unit, &count);
	return add_to_part(csv, part, name, &count);
}

static bool read_header(struct header *header, const char *line)
{
	static const char *const separators[] = { ",", ";", "\t", "|" };

	if (!strcasestr(line, "name") && !strcasestr(line, "event"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(separators); i++) {
		header->separator = separators[i];
		fields_split(&header->fields, line, header->separator);
		header->name = has_column(header, "event") ? "event" : "name";
		header->count = has_column(header, "count") ? "count" : "value";
		if (has_column(header, header->name) && has_column(header, header->count))
			return true;
	}
	return false;
}

static bool is_header(const char *line)
{
	struct header header;

	return read_header(&header, line);
}

static int read_csv(struct importer *importer)
{
	struct csv csv = { .importer = importer };
	int status = 0;

	importer_mark_run(importer, NULL);
	for (importer->at = 0; !status && importer->at < importer->nr_lines; importer->at++) {
		const char *line = importer->lines[importer->at];

		if (is_header(line)) {
			read_header(&csv.header, line);
			csv.ours = has_column(&csv.header, "status");
			csv.after_header = true;
		} else if (csv.header.separator) {
			fields_split(&csv.row, line, csv.header.separator);
			status = read_row(&csv, line);
		}
	}
	return status;
}

const struct import_format csv_format = { "CSV with a header", is_header, read_csv };
