/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A metric as it applies in a context: conditions on constants are decided, and each name has
 * become an input or a step.
 *
 * The inputs of one formula are best counted at one time. So a metric that it names is written
 * into it if that is an amount, as cycles or slots are. One that is a ratio becomes a step: a
 * formula of its own, whose inputs may be of other turns on the counters.
 */
#ifndef METRICS_FORMULA_H
#define METRICS_FORMULA_H

#include "metrics/context.h"

/* Starts zeroed; free all. */
struct formulas {
	const struct formula **all;
	unsigned int nr;
};

struct formula {
	struct expr *expr; /* with EXPR_INPUT for an index in the context, and EXPR_STEP in steps */
	struct inputs inputs;
	struct inputs lacked; /* our own formula would use these, and does without */
	struct formulas steps;
	int degree; /* 1 for an amount, 0 for a ratio of two */

	/* These hold if they do for any step. */
	bool impossible; /* the built-in model has nothing for a part of it */
	bool depends_on_smt;
	bool upper_bound; /* a limit stands in for a latency that only PEBS measures */
};

/* A vendor's node of level 1 or 2 gives the built-in model's, if that has it. */
const struct formula *formula_of(struct context *context, const struct metric *metric);

/* NULL if @metric has none. */
const struct formula *formula_of_threshold(struct context *context, const struct metric *metric);

/* The built-in model's formula @name; NULL if it has none, or an impossible one. */
const struct formula *formula_builtin(struct context *context, const char *name);

/* The one that formula_of() takes in place of the vendor's @metric, or NULL. */
const struct formula *formula_replacing(struct context *context, const struct metric *metric);

/* With all its steps written out. Free it. */
char *formula_text(const struct context *context, const struct formula *formula);

void formula_free(void *formula);

/* Unless it is there. */
void formulas_add(struct formulas *formulas, const struct formula *formula);

/* Appends all that they are computed from. */
void formulas_add_steps(struct formulas *formulas);

/* The inputs of @formula and of all its steps. */
struct inputs formula_all_inputs(const struct formula *formula);

#endif
