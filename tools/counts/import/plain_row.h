/* SPDX-License-Identifier: GPL-2.0 */
/* One line of perf stat's output for people. */
#ifndef COUNTS_IMPORT_PLAIN_ROW_H
#define COUNTS_IMPORT_PLAIN_ROW_H

#include "counts/import/row.h"

/* How far a line is a row, and not prose or a command's output that begins with a number. */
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
