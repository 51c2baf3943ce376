// SPDX-License-Identifier: GPL-2.0
/* perf stat's output for people, among whatever a terminal, a log or a mail has put around it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "counts/import/row.h"
#include "util/alloc.h"

#define HEADER "Performance counter stats"

struct plain {
	struct importer *importer;
	bool has_header; /* so what stands outside a table is the shell's or the command's */
	bool in_table, after_footer;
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

static int finish_row(struct plain *plain)
{
	struct importer *importer = plain->importer;
	size_t at = importer->at;
	int status;

	if (!plain->row_text)
		return 0;
	importer->at = plain->row_line;
	status = perf_add_row(importer, &plain->row);
	importer->at = at;
	free(plain->row_text);
	plain->row_text = NULL;
	return status;
}

/* A command may have several lines, and a mail client may wrap it. Moves to the last. */
static const char *header_end(struct importer *importer)
{
	for (size_t at = importer->at; at < importer->nr_lines && *importer->lines[at]; at++) {
		const char *line = importer->lines[at];

		if (at > importer->at && (strcasestr(line, HEADER) || strstr(line, "   ")))
			break;
		if (line[strlen(line) - 1] == ':') {
			importer->at = at;
			break;
		}
	}
	return importer->lines[importer->at];
}

/* "... for 'gzip -k data' (5 runs):", or "... for process id '42':". */
static void read_header(struct plain *plain, const char *header)
{
	struct importer *importer = plain->importer;
	const char *title = strcasestr(header, " for "), *end = strrchr(header, '\'');
	const char *runs = strrchr(header_end(importer), '(');
	char *name = NULL;

	plain->in_table = true;
	plain->after_footer = false;
	/* --summary has one too. */
	if (importer->run.has_intervals)
		return;
	if (title && end && end - title > 6)
		name = allocated(title[5] == '\'' ? strndup(title + 6, end - title - 6) :
						    strndup(title + 5, end - title - 4));
	importer_mark_run(importer, name);
	free(name);
	if (runs && strcasestr(runs, " runs)"))
		importer->run.repeats = count_round(number_leading(runs + 1));
}

static void read_footer(struct plain *plain, const char *line)
{
	struct importer *importer = plain->importer;
	uint64_t time = count_round(1e9 * number_leading(line));
	const char *spread = strstr(line, "+-");

	plain->in_table = false;
	plain->after_footer = true;
	importer->runs_are_marked |= importer->run.begun;
	for (unsigned int i = 0; i < importer->nr_sections && !importer->run.has_intervals; i++) {
		struct count_table *table = importer->sections[i].table;
		uint64_t *field = strcasestr(line, "user") ? &table->user_time :
				  strcasestr(line, "sys")  ? &table->system_time :
							     &table->elapsed;

		/* "1.25 +- 0.01 seconds time elapsed ( +- 0.80% )"; older versions have only the last. */
		if (spread && field == &table->elapsed && !*field)
			table->elapsed_error =
				fmax(number_leading(spread + 2), 0) *
				(spread < strcasestr(line, "seconds") ? 1e9 : (double)time / 100);
		*field = *field ?: time;
	}
}

static bool is_footer(const char *line)
{
	const char *words = line + strspn(line, DIGITS "., +-");

	return words > line &&
	       (!strncasecmp(words, "seconds time", 12) || !strcasecmp(words, "seconds user") ||
		!strcasecmp(words, "seconds sys"));
}

/* A mail client may have broken the line after the count, or after the "#". */
static bool is_wrapped(const struct plain *plain, const char *line)
{
	const struct importer *importer = plain->importer;
	const char *next;

	if (importer->at + 1 == importer->nr_lines || !*line)
		return false;
	next = line_at(importer, importer->at + 1);
	if (strcasestr(next, HEADER) || is_footer(next) || perf_is_heading(next))
		return false;
	if (line[strlen(line) - 1] == '#')
		return (*line != '#' || plain->in_table) && !strchr(next, '#') &&
		       (plain_likeness(next) < LIKELY_ROW || !strstr(next, "  ") ||
			(!strstr(next, "   ") && strchr(next, '%')));
	return isalpha((unsigned char)*next) && plain_likeness(line) == COUNT_ALONE &&
	       plain_likeness(next) == NO_ROW;
}

/* The metric or heading that is all of @line after its time and @label; or NULL. */
static const char *find_metric(const char *line, const char *label)
{
	line += plain_time_length(line);
	if (label && !strncmp(line, label, strlen(label))) {
		line += strlen(label);
		line += strspn(line, BLANKS DIGITS); /* its number of CPUs */
	}
	return *line == '#' || perf_is_heading(line) ? line : NULL;
}

static void take_marks(struct plain *plain, const struct perf_row *row)
{
	if (isnan(plain->row.percent_running))
		plain->row.percent_running = row->percent_running;
	if (isnan(plain->row.percent_spread))
		plain->row.percent_spread = row->percent_spread;
}

static int read_metric(struct plain *plain, const char *text, struct perf_row *row)
{
	const char *mark = strchr(text, '#');

	if (*text == '#' && plain->row_text) {
		take_marks(plain, row);
		return 0;
	}
	if (*text != '#' && finish_row(plain))
		return -1;
	row->value = mark ? mark + 1 + strspn(mark + 1, BLANKS) : NULL;
	if (row->value)
		row->unit = row->value + strcspn(row->value, BLANKS "%");
	return perf_add_metric(plain->importer, text, row);
}

/* Whether a column's gap follows a word like a count, before the metric and the marks. */
static bool has_count_column(const char *line)
{
	while (*line && *line != '#') {
		size_t length = strcspn(line, BLANKS), gap = strspn(line + length, BLANKS);

		if (strcspn(line, DIGITS ">") < length && gap > 1 &&
		    !strchr("#([" DIGITS, line[length + gap]))
			return true;
		line += length + gap;
	}
	return false;
}

/* A line that is no row is a title, a note or the rest of a wrapped line, or else damage. */
static int read_other(struct plain *plain, const char *line, const struct perf_row *row)
{
	bool among_rows = plain->in_table && (plain->has_header || plain->row_text);
	bool has_marks = !isnan(row->percent_running) || !isnan(row->percent_spread);
	const char *after_digits = line + strspn(line, DIGITS);
	bool is_list_item = !strncmp(after_digits, ". ", 2) || !strncmp(after_digits, ") ", 2);
	bool has_metric = strstr(line, " # "),
	     has_count = strchr(DIGITS "<", *line) && !is_list_item;
	bool is_damaged;

	if (among_rows)
		is_damaged = has_count || has_metric || has_count_column(line) ||
			     (strstr(line, "   ") && !has_marks);
	else if (has_count_column(line))
		is_damaged = has_metric || !plain->has_header;
	else
		is_damaged = has_count && has_metric;
	if (importer_pass_over(plain->importer))
		return -1;
	if (is_damaged || !isnan(row->time))
		return importer_refuse_line(
			plain->importer, plain->importer->nr_runs || plain->row_text ?
						 "a count and an event" :
						 "a count and an event (--metric-only has none)");
	take_marks(plain, row);
	return 0;
}

/* Takes over @text, which holds @row's strings. */
static int begin_row(struct plain *plain, const struct perf_row *row, char *text, size_t at)
{
	int status = finish_row(plain);

	if (plain->after_footer)
		importer_mark_run(plain->importer, NULL);
	plain->after_footer = false;
	/* A command's output may come between intervals. */
	plain->in_table = isnan(row->time);
	plain->row = *row;
	plain->row_text = text;
	plain->row_line = at;
	return status;
}

static enum likeness likeness_needed(const struct plain *plain)
{
	if (plain->in_table)
		return POSSIBLE_ROW;
	return plain->has_header ? CERTAIN_ROW : LIKELY_ROW;
}

static int read_body(struct plain *plain, const char *line, size_t at)
{
	/* A further metric of the waiting row repeats its label. */
	const char *metric = plain->row_text && plain->row.label && strstr(line, plain->row.label) ?
				     find_metric(line, plain->row.label) :
				     NULL;
	char *text = xstrdup(metric && *metric == '#' ? metric : line);
	struct perf_row row;
	enum likeness likeness = plain_read_row(&row, text);
	int status = 0;

	if (likeness >= likeness_needed(plain))
		return begin_row(plain, &row, text, at);
	metric = metric ?: find_metric(line, row.label);
	if (metric)
		status = read_metric(plain, metric, &row);
	else if (likeness == COUNT_ALONE && plain->in_table && plain->row_text)
		status = importer_fail(plain->importer,
				       "the count %.40s has no event; is the file cut short?",
				       row.value);
	else if (likeness <= COUNT_ALONE)
		status = read_other(plain, line, &row);
	else if (!plain->has_header)
		importer_warn(plain->importer, "title_left_out", "taken for a title, not a count.");
	free(text);
	return status;
}

static int read_line(struct plain *plain)
{
	struct importer *importer = plain->importer;
	size_t at = importer->at;
	const char *line = line_at(importer, at), *header = strcasestr(line, HEADER);
	char *joined;
	int status = 0;

	if (header || !strncasecmp(line, PERF_START, strlen(PERF_START))) {
		status = finish_row(plain);
		if (header)
			read_header(plain, header);
		else
			importer_mark_run(importer, NULL);
	} else if (is_footer(line)) {
		status = finish_row(plain);
		read_footer(plain, line);
	} else if (!strncasecmp(line, "# Table of individual", 21)) {
		/* --table lists each run's seconds, with a bar of "#". */
		while (importer->at + 1 < importer->nr_lines &&
		       strstr(line_at(importer, importer->at + 1), ") #"))
			importer->at++;
	} else if (is_wrapped(plain, line)) {
		joined = xasprintf("%s  %s", line, line_at(importer, ++importer->at));
		status = read_body(plain, joined, at);
		free(joined);
	} else if (*line) {
		status = read_body(plain, line, at);
	}
	return status;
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

static int read_plain(struct importer *importer)
{
	struct plain plain = { .importer = importer, .row = perf_row_empty() };
	bool has_columns = false;
	int status = 0;

	for (size_t i = 0; i < importer->nr_lines; i++) {
		if (strcasestr(importer->lines[i], HEADER)) {
			plain.has_header = true;
			if (!importer->surveyed)
				remove_margin(importer, importer->lines[i]);
		}
		has_columns |= !!strstr(importer->lines[i], "   # ");
	}
	/* Where nothing of perf's layout has survived, any line may be the first row. */
	plain.in_table = !plain.has_header && !has_columns;
	for (importer->at = 0; !status && importer->at < importer->nr_lines; importer->at++)
		status = read_line(&plain);
	status = status ?: finish_row(&plain);
	free(plain.row_text);
	return status;
}

static bool is_plain(const char *line)
{
	return strcasestr(line, HEADER) ||
	       (strstr(line, "  ") && plain_likeness(line) == CERTAIN_ROW);
}

const struct import_format plain_format = { "perf stat's plain output", is_plain, read_plain };
