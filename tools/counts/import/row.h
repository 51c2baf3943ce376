/* SPDX-License-Identifier: GPL-2.0 */
/* What perf's three formats have in common. */
#ifndef COUNTS_IMPORT_ROW_H
#define COUNTS_IMPORT_ROW_H

#include "counts/import/importer.h"

/* One count as perf prints it. */
struct perf_row {
	double time; /* seconds; NAN without -I */
	const char *label; /* "CPU3", "S0-D0-C1", "bash-42"; or NULL */
	const char *value; /* "1,234", "<not counted>" */
	const char *unit;
	const char *name; /* "cycles", "cycles [cpu]" */
	const char *cgroup; /* or NULL */
	double percent_running; /* NAN if the line has none */
	double percent_spread; /* -r: the mean's standard error; else NAN */
};

static inline struct perf_row perf_row_empty(void)
{
	return (struct perf_row){
		.time = NAN, .unit = "", .percent_running = NAN, .percent_spread = NAN
	};
}

int perf_add_row(struct importer *importer, const struct perf_row *row);

/*
 * A line with no count. It may have a @heading, under which perf gives top-down shares in place
 * of their counts, and a metric in @row's value and unit: "9.3" and "%  tma_backend_bound".
 */
int perf_add_metric(struct importer *importer, const char *heading, const struct perf_row *row);
bool perf_is_heading(const char *text);

/* Whether @word is one of perf's labels, and whether it is of several CPUs: a socket, a core. */
bool perf_is_label(const char *word, bool *is_aggregate);

/* How far a line of the output for people is a row, and not prose or a command's output that begins with a number. */
enum likeness {
	NO_ROW,
	COUNT_ALONE,
	POSSIBLE_ROW, /* "12 files" */
	LIKELY_ROW, /* it has perf's columns, or an event's kind of name */
	CERTAIN_ROW, /* both; or a time, or a metric */
};

/* Cuts @text into @row's strings. The time and the marks are read from any line. */
enum likeness plain_read_row(struct perf_row *row, char *text);
enum likeness plain_likeness(const char *line);

/* The length of the time that @text begins with, and of the blanks after it; or 0. */
size_t plain_time_length(const char *text);

#endif
