/* SPDX-License-Identifier: GPL-2.0 */
/* The value of a formula on a table's counts, its interval, and what they rest on. */
#ifndef METRICS_EVALUATE_H
#define METRICS_EVALUATE_H

#include "metrics/formula.h"
#include "metrics/rows.h"

/*
 * Each formula takes the group that has most of its counts, and for the rest those that ran
 * longest. It keeps those rows, whose counts may then change. Starts zeroed, but for rows.
 */
struct evaluation {
	const struct count_rows *rows;
	struct hash_table bindings; /* by formula */
	unsigned long nr_passes;
};

void evaluation_clear(struct evaluation *evaluation);

/*
 * The value is NAN if it is unknown, and the bounds if there are none. In a @share, 0 / 0 is 0 as
 * long as anything was counted: what never happened costs nothing.
 */
struct bounded evaluate(struct evaluation *evaluation, const struct formula *formula, bool share);

/* What it means that a support lacks a clock. */
#define TSC_RATE_ASSUMED \
	"With no count of task-clock, the clock rate is taken from TSC over duration_time, which holds only for one CPU that was busy all the time. Count task-clock too."

/* And that it has several modes. */
#define MIXED_MODES \
	"Some events count only user or kernel code and others do not, so their ratios are off. Give all the same modifier."

/* Of a formula with its steps. */
struct support {
	struct inputs missing; /* those with no count */
	struct inputs lacked; /* corrections with no count */
	unsigned int modes; /* a bit for each COUNTS_* combination that it did not ask for */
	bool too_short;
	bool borrows; /* some ratio takes counts from two groups */
};

struct support evaluation_support(struct evaluation *evaluation, const struct formula *formula);
void support_free(struct support *support);

#endif
