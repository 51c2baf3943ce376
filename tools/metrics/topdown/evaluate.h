/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a model's formulas: first to learn what they need, and then on counts. */
#ifndef STALLS_EVALUATE_H
#define STALLS_EVALUATE_H

#include "counts/table.h"
#include "metrics/topdown/model.h"

/* One of a table's counts that plays a role. */
struct input {
	enum role role;
	unsigned int group;
	unsigned int modes; /* COUNTS_* */
	const struct count *count;
	const struct count_part *part; /* which has it as event number @event */
	unsigned int event;
};

/* What one formula asks for itself. */
struct needs {
	uint64_t roles;
	uint64_t corrections; /* those of the roles that it can do without */
	uint64_t steps; /* quantities */
	bool impossible; /* on this model */
};

struct evaluation {
	const struct stalls_model *model;
	enum smt_mode smt;
	const double *penalties;
	struct needs needs[NR_QUANTITIES];

	/* The rest is private. */
	const struct input *bound[NR_QUANTITIES][NR_ROLES];
	struct input *used; /* in the order of values */
	unsigned int nr_used;
	const double *values; /* NULL while learning the needs */
	enum quantity current;
};

/* What a quantity rests on, its steps included. */
struct support {
	uint64_t missing; /* roles with no count */
	uint64_t uncorrected; /* corrections with no count */
	unsigned int modes; /* a bit for each COUNTS_* combination */
	bool too_short;
	bool borrows; /* some ratio takes counts from two groups */
};

struct evaluation *evaluation_new(const struct stalls_model *model, enum smt_mode smt,
				  const double *penalties);
void evaluation_free(struct evaluation *e);

/* @quantity and all that it is computed from. */
uint64_t evaluation_steps(const struct evaluation *e, enum quantity quantity);

/* Whether the model has all formulas and events that @quantity needs. */
bool evaluation_can(const struct evaluation *e, enum quantity quantity);

/* The roles without which @quantity is unknown. */
uint64_t evaluation_requires(const struct evaluation *e, enum quantity quantity);

/* Gives each formula the group that has most of its counts, and the best of all for the rest. */
void evaluation_bind(struct evaluation *e, const struct input *inputs, unsigned int nr);

struct bounded evaluation_result(struct evaluation *e, enum quantity quantity);
struct support evaluation_support(const struct evaluation *e, enum quantity quantity);

#endif
