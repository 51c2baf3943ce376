/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the readers of the formats share: the lines that come in, and the tables that go out.
 *
 * A file is read twice. The survey finds its runs and its errors, and drops the tables. The
 * delivery can then name each table and say whether another follows, with only one run or
 * interval in memory.
 */
#ifndef COUNTS_IMPORT_IMPORTER_H
#define COUNTS_IMPORT_IMPORTER_H

#include <math.h>

#include "counts/import/import.h"
#include "counts/import/number.h"
#include "util/hash.h"

#define PERF_START "# started on " /* each run of perf stat -o FILE */

/* The table of one cgroup or other named part, while it fills. Most files have one, unnamed. */
struct section {
	const char *name;
	struct count_table *table;
	/* For perf's rows: */
	struct hash_table next_event; /* by label: each CPU or thread has the events in one order */
	unsigned int group, group_start;
	double group_running;
};

struct saved_run {
	const char *title; /* perf's, or NULL */
	bool has_intervals;
};

/* The run that is being read. */
struct run_state {
	bool begun; /* it has a row */
	bool has_intervals;
	const char *title;
	double time; /* of the current interval, once begun */
	uint64_t elapsed;
	unsigned int repeats; /* perf stat -r */
	/* Under a heading such as "TopdownL1 (cpu_core)": */
	bool in_shares;
	char share_pmu[32];
	unsigned int unmarked_shares; /* whose running share is still to come */
};

struct importer {
	const char *name;
	char **lines; /* without line ends, mail quoting and outer spaces */
	size_t nr_lines;
	size_t at; /* the line being read */
	const struct import_format *format;
	struct error *error;
	count_table_fn consume; /* NULL in the survey, and once it has had enough */
	void *data;
	struct hash_table names; /* the one copy of each title, label and cgroup */

	/* What the survey found: */
	bool surveyed;
	struct saved_run *runs;
	unsigned int nr_runs;
	bool has_section_names;
	unsigned int run_length; /* in events, where nothing else shows where a run ends */

	unsigned int runs_begun;
	bool runs_are_marked; /* by a header, a footer or "# started on" */
	struct run_state run;
	struct section *sections, *section; /* of this run or interval, and the current one */
	unsigned int nr_sections;
	struct notes warnings;
	size_t nr_warnings_given;
};

struct import_format {
	const char *name;
	bool (*recognises)(const char *line); /* as certainly its own */
	int (*read)(struct importer *importer);
};

#define MAX_FIELDS 64

struct fields {
	const char *field[MAX_FIELDS];
	unsigned int nr; /* 1 or more */
	char text[IMPORT_MAX_LINE + 1]; /* holds them all */
};

/* Fields lose their outer blanks and CSV's quotes. Those past MAX_FIELDS are dropped. */
void fields_split(struct fields *fields, const char *line, const char *separator);

static inline const char *fields_get(const struct fields *fields, unsigned int index)
{
	return index < fields->nr ? fields->field[index] : "";
}

extern const struct import_format json_format, csv_format, separated_format, plain_format;

/* Functions that return int give 0, or -1 with the error set. */

/* Surveys and delivers, in importer->format. */
int importer_read(struct importer *importer, count_table_fn consume);

/* Sets the error, with the file's name and the line's number. */
#define importer_fail(importer, format, ...)                                    \
	error_set((importer)->error, "%s, line %zu: " format, (importer)->name, \
		  (importer)->at + 1, ##__VA_ARGS__)

/* Fails on the current line, which may be a row but cannot be read as one. */
int importer_refuse_line(struct importer *importer, const char *expected);

/*
 * For a line that a reader takes for a title or a command's output. Fails if it is a row of
 * another format, and begins a run if it is PERF_START.
 */
int importer_pass_over(struct importer *importer);

/* Warns of the current line, unless the file has had a warning with @code. */
void importer_warn(struct importer *importer, const char *code, const char *message);

/* Hands over the tables of this run or interval. */
void importer_flush(struct importer *importer);

/* The next row begins a run. The second is for where the file says so. */
void importer_end_run(struct importer *importer);
void importer_mark_run(struct importer *importer, const char *title);

/* Makes the current section @name's (or NULL) in the interval that ends at @time ns (or NAN). */
int importer_enter(struct importer *importer, double time, const char *name);

/* Whether @word is one of the words in the NULL-terminated @list, in any case. */
bool is_one_of(const char *word, const char *const *list);
#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){ __VA_ARGS__, NULL })

/* The index of the first event called @name from @from on, or -1. */
int importer_find_event(const struct importer *importer, unsigned int from, const char *name);

/*
 * The unit of a @value that is given with none. Old versions of perf print the clocks in
 * milliseconds, and the newest in whole nanoseconds.
 */
const char *importer_implied_unit(const char *name, double value);

/* As count_table_add_event(), within the limits. Returns the index or -1. */
int importer_add_event(struct importer *importer, const char *name, const char *unit,
		       unsigned int group);

/* The part of @core_type or, if that is NULL, of @cpu; and of a thread. NULL past the limits. */
struct count_part *importer_part(struct importer *importer, double cpu, const char *core_type);
struct count_part *importer_thread(struct importer *importer, double tid, const char *comm);

/*
 * Completes a count, whose @status may be NULL, and checks it. If *@unit is one of time, it
 * becomes "ns".
 */
int importer_check_count(struct importer *importer, struct count *count, const char *status,
			 const char **unit);

#endif
