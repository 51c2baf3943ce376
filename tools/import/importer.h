/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers of the formats share: the lines that come in, and the table that goes out. */
#ifndef IMPORT_IMPORTER_H
#define IMPORT_IMPORTER_H

#include <math.h>

#include "import/import.h"

/* A CPU, core, socket or thread that perf printed its own rows for. */
struct origin {
	char *label;
	unsigned int next_event; /* every origin lists the events in the same order */
};

struct importer {
	const char *name;
	char **lines; /* without line ends, mail quoting and outer spaces */
	size_t nr_lines;
	size_t at; /* the line being read */
	struct error *error;

	count_table_fn consume;
	void *data;
	bool ended; /* by consume */
	bool found; /* a count, so the format is known */
	struct count_table *table;

	/* For perf's rows: */
	bool has_intervals;
	struct origin *origins;
	unsigned int nr_origins, last_origin;
	unsigned int group, group_start;
	double group_running;
};

/* One count as perf prints it. */
struct perf_row {
	double time; /* seconds; NAN without -I */
	const char *label; /* "CPU3", "S0-D0-C1", "bash-42"; or NULL */
	const char *value; /* "1,234", "<not counted>" */
	const char *unit;
	const char *name;
	double percent_running;
	double percent_spread; /* -r: the mean's standard error; else NAN */
};

static inline struct perf_row perf_row_empty(void)
{
	return (struct perf_row){
		.time = NAN, .unit = "", .percent_running = 100, .percent_spread = NAN
	};
}

/* Functions that return int give 0, or -1 with the error set. */

/* Each reads all lines, and leaves found clear if they are not in its format. */
int import_json(struct importer *importer);
int import_own_csv(struct importer *importer);
int import_separated(struct importer *importer);
int import_plain(struct importer *importer);
int import_short_separated(struct importer *importer);

/* Sets the error, with the file's name and the line's number. */
__attribute__((format(printf, 2, 3))) int importer_fail(struct importer *importer,
							const char *format, ...);

/* Hands over the table, if it has events, and begins the next. */
void importer_flush(struct importer *importer);

/* Makes the table that of the interval which ends at @time. */
void importer_enter_interval(struct importer *importer, uint64_t time);

/* As count_table_add_event(), within the limits. Returns the index or -1. */
int importer_add_event(struct importer *importer, const char *name, const char *unit,
		       unsigned int group);

/* The part of @core_type or, if that is NULL, of @cpu. NULL past the limits. */
struct count_part *importer_part(struct importer *importer, double cpu, const char *core_type);

/* Completes a count from one of our own files, whose @status may be NULL, and checks it. */
int importer_check_count(struct importer *importer, struct count *count, const char *status);

int importer_add_row(struct importer *importer, const struct perf_row *row);

/* Whether @word is one of perf's labels, and whether a number of CPUs follows it. */
bool perf_is_label(const char *word, bool *has_cpu_count);

#endif
