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
#include <stdio.h>
#include <string.h>

#include "counts/import/row.h"

#define LONGEST_SEPARATOR 8
#define MAX_GUESSES 32 /* on one line */
#define MAX_LABEL_PIECES 8

struct pieces {
	struct fields fields;
	const char *separator;
	unsigned int at;
	struct perf_row row;
	char value[80];
	char name[512];
};

static const char *peek(const struct pieces *line, unsigned int ahead)
{
	return fields_get(&line->fields, line->at + ahead);
}

static const char *take(struct pieces *line)
{
	return fields_get(&line->fields, line->at++);
}

static bool is_value(const char *field)
{
	return !strncasecmp(field, "<not", 4) || !strcmp(field, "nan") ||
	       !isnan(number_count(field));
}

/* Takes a number, and the next field with it if -x, has cut it at a decimal comma. */
static void take_number(struct pieces *line, char *number, size_t size)
{
	size_t decimals = strspn(peek(line, 1), DIGITS);
	bool cut = !strcmp(line->separator, ",") && number_is_digits(peek(line, 0)) &&
		   (decimals == 2 || decimals == 6) && strchr("%", peek(line, 1)[decimals]);

	snprintf(number, size, cut ? "%s,%s" : "%s", peek(line, 0), peek(line, 1));
	line->at += 1 + cut;
}

static double take_percent(struct pieces *line)
{
	char number[32];

	take_number(line, number, sizeof(number));
	number[strcspn(number, "%")] = '\0';
	return number_decimal(number);
}

/* A thread's name may hold the separator: @skip is how many pieces come before that with its id. */
static bool take_time_and_label(struct pieces *line, unsigned int skip)
{
	const char *first = peek(line, 0);
	bool is_aggregate;

	if (!strcmp(first, "summary"))
		line->at++;
	else if (is_value(first) && *first != '-' &&
		 (perf_is_label(peek(line, 1 + skip), &is_aggregate) ||
		  ((is_value(peek(line, 1)) || (!*peek(line, 1) && !*peek(line, 2)) ||
		    strlen(strchrnul(first, '.')) == 10) &&
		   (strcmp(line->separator, ",") || !number_is_digits(first)))))
		line->row.time = number_decimal(take(line));
	if (!perf_is_label(peek(line, skip), &is_aggregate))
		return !skip;
	line->at += skip;
	line->row.label = take(line);
	/* The number of CPUs follows, except for an event with percore=1. */
	line->at += is_aggregate && number_is_digits(peek(line, 0)) &&
		    (is_value(peek(line, 1)) || !*peek(line, 2));
	return true;
}

static bool has_open_terms(const char *name)
{
	return strchr(name, '/') && strchr(name, '/') == strrchr(name, '/');
}

/* A name goes on while its pmu/terms/ are open, and over the modifiers that -x: cuts off. */
static bool name_continues(const struct pieces *line)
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

static void take_name(struct pieces *line)
{
	size_t length = snprintf(line->name, sizeof(line->name), "%s", take(line));

	while (length < sizeof(line->name) && name_continues(line))
		length += snprintf(line->name + length, sizeof(line->name) - length, "%s%s",
				   line->separator, take(line));
}

static bool take_running(struct pieces *line)
{
	if (!is_value(peek(line, 0)) && !strchr(peek(line, 0), '%'))
		line->row.cgroup = take(line);
	if (strchr(peek(line, 0), '%') ||
	    (!strcmp(line->separator, ",") && strspn(peek(line, 1), DIGITS) == 2 &&
	     peek(line, 1)[2] == '%'))
		line->row.percent_spread = take_percent(line);
	if (isnan(number_count(take(line))) || strchr(peek(line, 0), '%'))
		return false;
	line->row.percent_running = take_percent(line);
	return !isnan(line->row.percent_running);
}

static bool is_name(const char *name)
{
	const char *blank = strchr(name, ' ');

	return (isalpha((unsigned char)*name) || strchr(name, ':')) &&
	       (!blank || blank[1] == '[' || strchr(name, '/'));
}

static bool begin(struct pieces *line, unsigned int skip)
{
	line->at = 0;
	line->row = perf_row_empty();
	return take_time_and_label(line, skip);
}

static bool take_row(struct pieces *line)
{
	if (!is_value(peek(line, 0)))
		return false;
	line->row.value = line->value;
	line->row.name = line->name;
	take_number(line, line->value, sizeof(line->value));
	if (*peek(line, 1) || !*peek(line, 0))
		line->row.unit = take(line);
	take_name(line);
	return is_name(line->name) && !isdigit((unsigned char)*line->row.unit) &&
	       take_running(line);
}

/* Whether @text is a row. */
static bool parse_line(struct pieces *line, const char *text, const char *separator)
{
	line->separator = separator;
	fields_split(&line->fields, text, separator);
	for (unsigned int skip = 0; skip < MAX_LABEL_PIECES; skip++)
		if (begin(line, skip) && take_row(line))
			return true;
	return false;
}

/* The run time and the running share have the separator between them, so try all such gaps. */
static bool find_separator(const char *text, char *separator)
{
	const char *gap = text;
	struct pieces line;

	if (strstr(text, " # "))
		return false;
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
		if (parse_line(&line, text, separator))
			return true;
	}
	return false;
}

/* A line of metrics alone has no count or name; the last two fields are a value and its unit. */
static int read_metric(struct importer *importer, struct pieces *line, double *running)
{
	unsigned int last = line->fields.nr - 1;

	if (is_value(peek(line, 1)) && is_value(peek(line, 2))) {
		line->at += 2;
		*running = take_percent(line);
	}
	while (last > 1 && !*line->fields.field[last])
		last--;
	line->row.percent_running = *running;
	line->row.unit = fields_get(&line->fields, last);
	line->row.value = fields_get(&line->fields, last - 1);
	return perf_add_metric(importer, line->row.unit, &line->row);
}

/* A word, a run time and a share. */
static bool ends_like_a_row(const struct fields *fields)
{
	for (unsigned int i = 2; i + 1 < fields->nr; i++)
		if (*fields->field[i - 1] && !is_value(fields->field[i - 1]) &&
		    number_is_digits(fields->field[i]) && is_value(fields->field[i + 1]))
			return true;
	return false;
}

static int read_other(struct importer *importer, struct pieces *line, double *running)
{
	const char *first = fields_get(&line->fields, 0);
	bool is_damaged = *first != '#' && ends_like_a_row(&line->fields);

	if (importer_pass_over(importer))
		return -1;
	begin(line, 0);
	if (!is_damaged && !*peek(line, 0) && line->fields.nr > line->at + 3 &&
	    (is_value(peek(line, 1)) || (!*peek(line, 1) && !*peek(line, 2))))
		return read_metric(importer, line, running);
	/*
	 * Prose can end as a thread's label does: perf -v prints "Using CPUID GenuineIntel-6-55-4".
	 * Only at the end of the file may it be a row that was cut short.
	 */
	if (line->fields.nr == 1 && !is_value(first) && importer->at + 1 < importer->nr_lines)
		return 0;
	/* A title may begin with a number too, but has no time, label or column of units. */
	if (is_damaged || line->at || (is_value(first) && (importer->run.begun || *peek(line, 2))))
		return importer_refuse_line(
			importer, "a count, a unit, an event, its run time and its running share");
	return 0;
}

static int read_separated(struct importer *importer)
{
	char separator[LONGEST_SEPARATOR + 1];
	double running = NAN; /* of the last line of metrics that gave one */
	int status = 0;

	for (size_t i = 0; !find_separator(importer->lines[i], separator); i++)
		;
	for (importer->at = 0; !status && importer->at < importer->nr_lines; importer->at++) {
		struct pieces line;

		if (parse_line(&line, importer->lines[importer->at], separator))
			status = perf_add_row(importer, &line.row);
		else
			status = read_other(importer, &line, &running);
	}
	return status;
}

static bool is_separated(const char *line)
{
	char separator[LONGEST_SEPARATOR + 1];

	return find_separator(line, separator);
}

const struct import_format separated_format = { "the output of perf stat -x", is_separated,
						read_separated };
