/* SPDX-License-Identifier: GPL-2.0 */
/* The counts of a live run or of an imported file, and how far each can be trusted. */
#ifndef COUNTS_TABLE_H
#define COUNTS_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "util/notes.h"

/* From best to worst. The first three have a value. */
enum count_status {
	COUNT_EXACT,
	COUNT_ESTIMATED,
	COUNT_TOO_SHORT, /* scaled from too few slices to say how far off it is */
	COUNT_NOT_COUNTED,
	COUNT_UNSUPPORTED,
	COUNT_INVALID,
};

#define COUNT_REPLICATES 32

/* Whatever is unknown is NAN. */
struct count {
	enum count_status status;
	const char *reason; /* static text that says more than the status, or NULL */
	double value; /* scaled to the whole time */
	double low, high; /* 95% bounds of the multiplexing error; value itself if exact */
	double running; /* the share of the time on a counter, 0 to 1 */
	double turns; /* that it had on a counter, if it took turns in a live run; else 0 */
	double mean_low, mean_high; /* 95% bounds of the mean, where value is one of several runs */
	double spread; /* perf stat -r's standard error of that mean, as a share of it; else 0 */
	double disturbed; /* how much of value may be the rotation's own doing; low allows for it */
	/*
	 * The multiplexing error as independent parts: the sum over r of a.errors[r] * b.errors[r]
	 * estimates the covariance of a and b. See count_formula().
	 */
	float errors[COUNT_REPLICATES];
};

struct count_event {
	char *name; /* as typed, or as the file has it; names may repeat */
	char *unit; /* NULL for a plain count; time is always in "ns" */
	unsigned int group; /* events of one non-zero group were counted at the same time */
};

/* What one kind of multiplexing slice alone says about each of its events. */
struct count_slice {
	struct count *
		counts; /* of every event, the others' absent; NULL if repeated runs differ in it */
};

/* The whole, or one CPU's, core type's or thread's share of it. */
struct count_part {
	int cpu; /* -1 unless in by_cpu */
	char *core_type; /* "cpu_core", "cpu_atom"; NULL unless in by_core_type */
	int tid; /* 0 unless in by_thread */
	char *comm; /* that thread's name */
	struct count *counts; /* one for each event of the table */
	struct count_slice *slices; /* only for a live run that multiplexed */
	unsigned int nr_slices;
};

/* Where a table stands in its file. */
struct count_origin {
	unsigned int run; /* from 1 */
	const char *command, *cgroup; /* NULL where the file names none */
};

/* A whole run, or one interval of -I; of one cgroup, if a file has several. */
struct count_table {
	char *name; /* of its run or cgroup; either all tables of a file have one, or none */
	struct count_origin origin;
	bool has_sibling; /* the next table is another run, or another cgroup of this interval */
	struct notes warnings; /* freed with the table */
	struct count_event *events;
	unsigned int nr_events;
	struct count_part total;
	struct count_part *by_cpu;
	unsigned int nr_cpus;
	struct count_part *by_core_type; /* hybrid machines only */
	unsigned int nr_core_types;
	struct count_part *by_thread; /* with --per-thread only */
	unsigned int nr_threads;
	char *cpu_model; /* as --cpu-model takes it, or NULL; freed with the table */
	const char *via; /* the way that it was measured, or NULL for a file's */
	bool is_interval;
	uint64_t time; /* an interval's end, in nanoseconds from the start */
	uint64_t elapsed, user_time, system_time; /* nanoseconds; 0 if unknown */
	unsigned int runs; /* that the values are the mean of; 0 unless repeated */
	double elapsed_error; /* the standard error of the mean of elapsed; 0 if unknown */
};

/*
 * Tables reach their consumer one at a time, and are valid only during the call: each
 * interval if there are any, else each run. A non-zero result ends the series.
 */
typedef int (*count_table_fn)(const struct count_table *table, void *data);

/* "exact", "too-short" and so on. The second returns false for an unknown name. */
const char *count_status_name(enum count_status status);
bool count_status_parse(const char *name, enum count_status *status);

/* A count with no value; an exact one; and one that is @value after scaling by 1 / @running. */
struct count count_missing(enum count_status status, const char *reason);
struct count count_exact(double value);
struct count count_scaled(double value, double running);

static inline bool count_has_value(const struct count *count)
{
	return count->status <= COUNT_TOO_SHORT;
}

/* Whether nothing at all is known of it, as for a software event in a core type's part. */
static inline bool count_is_absent(const struct count *count)
{
	return count->status == COUNT_NOT_COUNTED && !count->reason;
}

static inline bool count_slice_has(const struct count_slice *slice, unsigned int event)
{
	return slice->counts && !count_is_absent(&slice->counts[event]);
}

/* What a reader should know of @count beyond its status, or NULL. */
const char *count_reason(const struct count *count);

/* Whether @value is written as an integer: events and nanoseconds are, joules are not. */
bool count_is_whole(const struct count_event *event, double value);

/* The nearest integer that fits; 0 for NAN. */
uint64_t count_round(double value);

/*
 * Whether it is a top-down share that perf printed without its counts: "tma_retiring" or
 * "cpu_core/tma_retiring/". The value is in percent, and perf's may be a little below 0.
 */
bool count_is_share(const struct count_event *event);

/* Adds an independent part, such as another CPU's. Parts that lack the event add nothing. */
void count_add(struct count *sum, const struct count *part);

/* @whole less @part, which were counted at the same time. */
struct count count_difference(const struct count *whole, const struct count *part);

struct count_table *count_table_new(void);
struct count_table *count_table_like(const struct count_table *like); /* its events and its CPU */
void count_table_free(struct count_table *table);

/* Appends an event, not counted in any part, and returns its index. Copies the strings. */
unsigned int count_table_add_event(struct count_table *table, const char *name, const char *unit,
				   unsigned int group);

/* These find the part or append it. The pointer lasts until the next call. */
struct count_part *count_table_cpu(struct count_table *table, int cpu);
struct count_part *count_table_core_type(struct count_table *table, const char *core_type);
struct count_part *count_table_thread(struct count_table *table, int tid, const char *comm);

/* Makes @event, in every part, the next event's count less that of the one after. */
void count_table_subtract(struct count_table *table, unsigned int event);

/* Likewise, the count of the event @from. */
void count_table_copy(struct count_table *table, unsigned int event, unsigned int from);

/*
 * The count of @event to set against that of @other. If one of them rotates and the other does
 * not, it is the estimate from the finished slices that have both; else it is the event's own.
 */
const struct count *count_beside(const struct count_part *part, unsigned int event,
				 unsigned int other);

struct bounded {
	double value;
	double low, high; /* 95%; NAN unless every input that matters has an interval */
};

/*
 * Evaluates @formula on the values of @nr @inputs, and bounds its multiplexing error.
 * Errors that inputs from the same slices share cancel as they should. An input that
 * is NULL or has no value is passed as NAN.
 */
typedef double (*count_formula_fn)(const double *values, void *data);
struct bounded count_formula(const struct count *const *inputs, unsigned int nr,
			     count_formula_fn formula, void *data);

#endif
