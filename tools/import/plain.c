// SPDX-License-Identifier: GPL-2.0
/*
 * perf stat's output for people:
 *
 *	[time] [label [CPUs]] count [unit] name [cgroup] [# metric] [( +- spread )] [(running)]
 */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "import/importer.h"
#include "import/number.h"
#include "util/alloc.h"

#define HEADER "Performance counter stats"
#define BLANKS " \t"
#define LONGEST_THREAD_NAME 15

struct plain {
	struct importer *importer;
	bool in_table; /* what stands outside is the shell's, the command's or the sender's */
	bool has_columns; /* perf's layout has survived, so a line without it is no first row */
	unsigned int nr_tables;
	/* A row waits here, as its running share may stand on a later line. */
	struct perf_row row;
	char *row_text;
	size_t row_line;
};

/* The lines keep their leading tabs, which in other formats are empty fields. */
static const char *line_at(const struct importer *importer, size_t at)
{
	return importer->lines[at] + strspn(importer->lines[at], BLANKS);
}

static char *next_word(char **text)
{
	char *word = *text + strspn(*text, BLANKS);

	*text = word + strcspn(word, BLANKS);
	if (**text)
		*(*text)++ = '\0';
	*text += strspn(*text, BLANKS);
	return word;
}

/* perf gives a time nine decimals and a point, in every locale. */
static size_t time_length(const char *text)
{
	size_t whole = strspn(text, DIGITS);

	if (!whole || text[whole] != '.' || strspn(text + whole + 1, DIGITS) != 9)
		return 0;
	return whole + 10 + strspn(text + whole + 10, BLANKS);
}

static double leading_decimal(const char *text)
{
	char number[32];

	text += strspn(text, BLANKS);
	snprintf(number, sizeof(number), "%.*s", (int)strspn(text, DIGITS ".,"), text);
	return number_decimal(number);
}

/* Takes "(57.12%)", the older "[57.12%]" and "( +- 0.12% )" from anywhere in @text. */
static void read_marks(struct perf_row *row, const char *text)
{
	for (text = strpbrk(text, "(["); text; text = strpbrk(text, "([")) {
		const char *end;

		text += 1 + strspn(text + 1, BLANKS);
		end = text + strspn(text, DIGITS ".,");
		if (!strncmp(text, "+-", 2))
			row->percent_spread = leading_decimal(text + 2);
		else if (end > text && end[0] == '%' && (end[1] == ')' || end[1] == ']'))
			row->percent_running = leading_decimal(text);
		else if (!strncmp(text, "scaled from", 11))
			row->percent_running = leading_decimal(text + 11);
	}
}

static bool is_unit(const char *word)
{
	static const char *const units[] = { "msec", "ns", "us", "Joules", "MiB", "MB", "Bytes" };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcasecmp(word, units[i]))
			return true;
	return false;
}

/* Takes in what only resembles a count too, so that it is reported and not passed over. */
static size_t value_length(const char *text)
{
	size_t length = *text == '-';

	if (!strncasecmp(text, "<not ", 5))
		return strchr(text, '>') ? strcspn(text, ">") + 1 : 0;
	if (!strncmp(text, "nan ", 4))
		return 3;
	if (!isdigit((unsigned char)text[length]))
		return 0;
	length += number_length(text + length);
	while (text[length] & 0x80 || (text[length] && strchr(DIGITS ".,eE+", text[length])))
		length++;
	/* "1. Baseline" is a title. */
	if (!isdigit((unsigned char)text[length - 1]))
		return 0;
	return strchr(BLANKS, text[length]) ? length : 0;
}

static bool read_name(struct perf_row *row, char *text, bool aligned)
{
	const char *rest;

	row->name = next_word(&text);
	if (is_unit(row->name) || (!strchr(row->name, '/') && *text != '/' &&
				   strchr(text, '/') != strrchr(text, '/') && !aligned)) {
		row->unit = row->name;
		row->name = *text ? next_word(&text) : NULL;
		if (!row->name)
			return true;
		aligned = true;
	}
	if (!strncmp(text, "(msec)", 6))
		row->unit = "msec";
	text[strcspn(text, "([")] = '\0';
	/* One more word is a cgroup where perf set the columns; anything else is prose. */
	rest = next_word(&text);
	if (isdigit((unsigned char)*row->name))
		return aligned && !*rest && row->name[strspn(row->name, DIGITS ".,%")];
	return (isalpha((unsigned char)*row->name) || *row->name == '{') && !*text &&
	       (aligned || !*rest);
}

/* A thread's name may have spaces in it, but ends at the id that the count's column follows. */
static char *next_label(char **text)
{
	char *label = *text, *gap = strstr(label, "  ");
	char *dash = gap ? memrchr(label, '-', gap - label) : NULL;

	if (!dash || dash - label > LONGEST_THREAD_NAME ||
	    dash + 1 + strspn(dash + 1, DIGITS) != gap)
		return next_word(text);
	*gap = '\0';
	*text = gap + 1 + strspn(gap + 1, BLANKS);
	return label;
}

/* Cuts @text into @row's strings. A row that stops after its count has no name. */
static bool read_row(struct perf_row *row, char *text)
{
	bool has_cpu_count;
	size_t length;

	read_marks(row, text);
	text[strcspn(text, "#")] = '\0';
	if (time_length(text))
		row->time = number_decimal(next_word(&text));
	if (!value_length(text)) {
		row->label = next_label(&text);
		if (!perf_is_label(row->label, &has_cpu_count) ||
		    (has_cpu_count && !number_is_digits(next_word(&text))))
			return false;
	}
	length = value_length(text);
	row->value = text;
	if (!length || !text[length])
		return length;
	text[length++] = '\0';
	return read_name(row, text + length, isblank((unsigned char)text[length]));
}

static int finish_row(struct plain *plain)
{
	struct importer *importer = plain->importer;
	size_t at = importer->at;
	int status;

	if (!plain->row_text)
		return 0;
	importer->at = plain->row_line;
	status = importer_add_row(importer, &plain->row);
	importer->at = at;
	free(plain->row_text);
	plain->row_text = NULL;
	return status;
}

/* Runs pasted one after the other make one table, in which no group spans two of them. */
static void read_header(struct plain *plain, const char *line)
{
	struct importer *importer = plain->importer;
	const char *runs = strrchr(line, '(');

	plain->in_table = true;
	plain->nr_tables++;
	importer->group_running = NAN;
	if (runs && strstr(runs, " runs)") && !importer->has_intervals)
		importer->table->runs = number_to_u64(leading_decimal(runs + 1));
}

static void read_footer(struct plain *plain, const char *line, const char *seconds)
{
	struct count_table *table = plain->importer->table;
	uint64_t time = plain->nr_tables > 1 ? 0 : number_to_u64(1e9 * leading_decimal(line));

	if (plain->nr_tables)
		plain->in_table = false;
	if (table->is_interval)
		return;
	if (strstr(seconds, "user"))
		table->user_time = time;
	else if (strstr(seconds, "sys"))
		table->system_time = time;
	else
		table->elapsed = time;
}

/* A mail client may have broken the line after the count, or after the "#". */
static char *join_wrapped(struct importer *importer)
{
	const char *line = line_at(importer, importer->at);
	const char *count = line + time_length(line), *next;
	bool continues;

	if (importer->at + 1 == importer->nr_lines || !*count)
		return xstrdup(line);
	next = line_at(importer, importer->at + 1);
	if (line[strlen(line) - 1] == '#')
		continues = !strstr(next, "   ") || strchr(next, '%');
	else
		continues = !count[value_length(count)] && isalpha((unsigned char)*next);
	importer->at += continues;
	return continues ? xasprintf("%s  %s", line, next) : xstrdup(line);
}

static int read_table_line(struct plain *plain)
{
	struct importer *importer = plain->importer;
	size_t at = importer->at;
	const char *line = line_at(importer, at);
	struct perf_row row = perf_row_empty();
	char *text = join_wrapped(importer);
	bool is_row = read_row(&row, text);
	int status = 0;

	if (is_row && row.name) {
		status = finish_row(plain);
		plain->row = row;
		plain->row_text = text;
		plain->row_line = at;
		return status;
	}
	line += time_length(line);
	if (is_row && plain->row_text)
		status = importer_fail(importer,
				       "the count %.40s has no event; is the file cut short?",
				       row.value);
	else if (*line != '#' && strchr(line, '#'))
		status = finish_row(plain); /* a row of metrics alone, whose marks are its own */
	else if (plain->row.percent_running == 100 && row.percent_running != 100)
		plain->row.percent_running = row.percent_running;
	free(text);
	return status;
}

static int read_line(struct plain *plain)
{
	const char *line = line_at(plain->importer, plain->importer->at);
	const char *seconds = strcasestr(line, " seconds");
	bool is_header = strcasestr(line, HEADER);

	if (is_header || (seconds && seconds < line + strspn(line, DIGITS "., +-"))) {
		if (finish_row(plain))
			return -1;
		if (is_header)
			read_header(plain, line);
		else
			read_footer(plain, line, seconds);
		return 0;
	}
	if (plain->has_columns && !plain->row_text && !plain->importer->found &&
	    !strstr(line, "  ") && !plain->nr_tables)
		return 0;
	return plain->in_table || time_length(line) ? read_table_line(plain) : 0;
}

static bool has_margin(const char *line, const char *margin, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (line[i] != margin[i] &&
		    !(isdigit((unsigned char)line[i]) && isdigit((unsigned char)margin[i])))
			return false;
	return strchr(BLANKS, line[length]);
}

/* What stands before the header stands before every line: a comment's " * ", a log's time. */
static void remove_margin(struct importer *importer, const char *header_line)
{
	size_t length = strcasestr(header_line, HEADER) - header_line;

	while (length && isblank((unsigned char)header_line[length - 1]))
		length--;
	if (length <= strspn(header_line, DIGITS))
		return;
	for (size_t i = 0; i < importer->nr_lines; i++)
		if (has_margin(importer->lines[i], header_line, length))
			importer->lines[i] += length + strspn(importer->lines[i] + length, BLANKS);
}

int import_plain(struct importer *importer)
{
	struct plain plain = { .importer = importer, .in_table = true };
	int status = 0;

	for (size_t i = 0; i < importer->nr_lines; i++) {
		if (plain.in_table && strcasestr(importer->lines[i], HEADER)) {
			plain.in_table = false;
			remove_margin(importer, importer->lines[i]);
		}
		plain.has_columns |= !!strstr(importer->lines[i], "   # ");
	}
	for (importer->at = 0; !status && importer->at < importer->nr_lines; importer->at++)
		status = read_line(&plain);
	status = status ?: finish_row(&plain);
	free(plain.row_text);
	return status;
}
