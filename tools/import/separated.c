// SPDX-License-Identifier: GPL-2.0
/*
 * perf stat -x:
 *
 *	[time] [label [CPUs]] count unit name [cgroup] [spread] run-time running [metrics]
 *
 * perf quotes nothing, so the separator may also stand inside a name or be the
 * decimal mark. The fields' shapes tell which pieces belong together.
 */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "import/fields.h"
#include "import/importer.h"
#include "import/number.h"
#include "util/alloc.h"

#define LONGEST_SEPARATOR 8
#define MAX_GUESSES 32 /* on one line */

enum shape {
	SHAPE_NONE,
	SHAPE_SHORT, /* stops after the name, as old versions do */
	SHAPE_FULL,
};

struct line {
	struct fields fields;
	const char *separator;
	unsigned int at;
	struct perf_row row;
	char value[80];
	char name[512];
};

static const char *peek(const struct line *line, unsigned int ahead)
{
	return fields_get(&line->fields, line->at + ahead);
}

static const char *take(struct line *line)
{
	return fields_get(&line->fields, line->at++);
}

static bool is_value(const char *field)
{
	return !strncasecmp(field, "<not ", 5) || !strcmp(field, "nan") ||
	       !isnan(number_count(field + (*field == '-')));
}

/* Takes a number, and the next field with it if -x, has cut it at a decimal comma. */
static void take_number(struct line *line, char *number, size_t size)
{
	size_t decimals = strspn(peek(line, 1), DIGITS);
	bool cut = !strcmp(line->separator, ",") && number_is_digits(peek(line, 0)) &&
		   (decimals == 2 || decimals == 6) && strchr("%", peek(line, 1)[decimals]);

	snprintf(number, size, cut ? "%s,%s" : "%s", peek(line, 0), peek(line, 1));
	line->at += 1 + cut;
}

static double take_percent(struct line *line)
{
	char number[32];

	take_number(line, number, sizeof(number));
	number[strcspn(number, "%")] = '\0';
	return number_decimal(number);
}

static void take_time_and_label(struct line *line)
{
	bool has_cpu_count;

	if (!strcmp(peek(line, 0), "summary"))
		line->at++;
	else if (is_value(peek(line, 0)) &&
		 (perf_is_label(peek(line, 1), &has_cpu_count) ||
		  (is_value(peek(line, 1)) &&
		   (strcmp(line->separator, ",") || !number_is_digits(peek(line, 0))))))
		line->row.time = number_decimal(take(line));
	if (perf_is_label(peek(line, 0), &has_cpu_count)) {
		line->row.label = take(line);
		line->at += has_cpu_count;
	}
}

static bool has_open_terms(const char *name)
{
	return strchr(name, '/') && strchr(name, '/') == strrchr(name, '/');
}

/* A name goes on while its pmu/terms/ are open, and over the modifiers that -x: cuts off. */
static bool name_continues(const struct line *line)
{
	const char *next = peek(line, 0);

	if (line->at >= line->fields.nr)
		return false;
	if (has_open_terms(line->name))
		return true;
	if (!strcmp(line->separator, "/"))
		return !strchr(line->name, '/') && isalpha((unsigned char)*next) &&
		       !isdigit((unsigned char)*peek(line, 1));
	return strchr(":-", *line->separator) && isalpha((unsigned char)*next);
}

static void take_name(struct line *line)
{
	size_t length = snprintf(line->name, sizeof(line->name), "%s", take(line));

	while (length < sizeof(line->name) && name_continues(line))
		length += snprintf(line->name + length, sizeof(line->name) - length, "%s%s",
				   line->separator, take(line));
}

static enum shape take_running(struct line *line)
{
	if (!isdigit((unsigned char)*peek(line, 0)))
		line->at++; /* a cgroup */
	if (strchr(peek(line, 0), '%') ||
	    (!strcmp(line->separator, ",") && strspn(peek(line, 1), DIGITS) == 2 &&
	     peek(line, 1)[2] == '%'))
		line->row.percent_spread = take_percent(line);
	if (isnan(number_count(take(line))) || !isdigit((unsigned char)*peek(line, 0)))
		return SHAPE_SHORT;
	line->row.percent_running = take_percent(line);
	return SHAPE_FULL;
}

/* Free line->fields.text afterwards. */
static enum shape parse_line(struct line *line, const char *text, const char *separator)
{
	line->separator = separator;
	line->at = 0;
	line->row = perf_row_empty();
	line->row.value = line->value;
	line->row.name = line->name;
	fields_split(&line->fields, text, separator);
	take_time_and_label(line);
	if (!is_value(peek(line, 0)))
		return SHAPE_NONE;
	take_number(line, line->value, sizeof(line->value));
	if (*peek(line, 1) || !*peek(line, 0))
		line->row.unit = take(line);
	take_name(line);
	if (!isalpha((unsigned char)*line->name) ||
	    (strchr(line->name, ' ') && !strchr(line->name, '/')) ||
	    isdigit((unsigned char)*line->row.unit))
		return SHAPE_NONE;
	return take_running(line);
}

static enum shape shape_of(const char *text, const char *separator)
{
	struct line line;
	enum shape shape = parse_line(&line, text, separator);

	free(line.fields.text);
	return shape;
}

/* The run time and the running share have the separator between them, so try all such gaps. */
static bool find_separator(const char *text, char *separator)
{
	const char *gap = text;

	for (int i = 0; i < MAX_GUESSES && (gap = strpbrk(gap, DIGITS)); i++) {
		size_t padding, length;

		gap += strspn(gap, DIGITS);
		/* Blanks and quotes belong to the fields, unless there is nothing else. */
		padding = strspn(gap, " \"");
		if (gap[padding] && !isdigit((unsigned char)gap[padding]))
			gap += padding;
		length = *gap == ' ' ? strspn(gap, " ") : strcspn(gap, DIGITS " \"");
		if (!length || length > LONGEST_SEPARATOR || *gap == '.')
			continue;
		snprintf(separator, LONGEST_SEPARATOR + 1, "%.*s", (int)length, gap);
		if (shape_of(text, separator) == SHAPE_FULL)
			return true;
	}
	return false;
}

/* A word, a run time and a share: such a line is a damaged row, and not a title or a metric. */
static bool ends_like_a_row(const struct fields *fields)
{
	for (unsigned int i = 3; i + 1 < fields->nr && *fields->field[0] != '#'; i++)
		if (*fields->field[i - 1] && !is_value(fields->field[i - 1]) &&
		    number_is_digits(fields->field[i]) && is_value(fields->field[i + 1]))
			return true;
	return false;
}

static int read_line(struct importer *importer, const char *separator, enum shape wanted)
{
	struct line line;
	enum shape shape = parse_line(&line, importer->lines[importer->at], separator);
	int status = 0;

	if (shape >= wanted)
		status = importer_add_row(importer, &line.row);
	else if (shape != SHAPE_NONE && importer->found)
		status = importer_fail(
			importer, "%.80s has no run time and running share; is the file cut short?",
			line.name);
	else if (wanted == SHAPE_FULL && ends_like_a_row(&line.fields))
		status = importer_fail(importer, "expected a count, a unit and an event at '%.40s'",
				       importer->lines[importer->at]);
	free(line.fields.text);
	return status;
}

static int read_lines(struct importer *importer, const char *separator, enum shape wanted)
{
	for (importer->at = 0; importer->at < importer->nr_lines; importer->at++)
		if (read_line(importer, separator, wanted))
			return -1;
	return 0;
}

int import_separated(struct importer *importer)
{
	char separator[LONGEST_SEPARATOR + 1];

	for (size_t i = 0; i < importer->nr_lines; i++)
		if (!strchr(importer->lines[i], '#') &&
		    find_separator(importer->lines[i], separator))
			return read_lines(importer, separator, SHAPE_FULL);
	return 0;
}

int import_short_separated(struct importer *importer)
{
	static const char *const separators[] = { ";", "|", "," };

	for (size_t i = 0; i < ARRAY_SIZE(separators) && !importer->found; i++)
		if (read_lines(importer, separators[i], SHAPE_SHORT))
			return -1;
	return 0;
}
