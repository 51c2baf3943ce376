/* SPDX-License-Identifier: GPL-2.0 */
/* The language of perf's metrics, which docs/metrics.md describes. NAN stands for "unknown". */
#ifndef METRICS_EXPR_H
#define METRICS_EXPR_H

#include "util/error.h"

#define EXPR_MAX_ARGS 3
#define EXPR_MAX_DEPTH 200

enum expr_op {
	EXPR_NUMBER,
	EXPR_NAME, /* a metric or an event */
	EXPR_LITERAL, /* #SMT_on */
	/* Functions of a name */
	EXPR_HAS_EVENT,
	EXPR_SOURCE_COUNT,
	EXPR_CPUID_IS,
	/* What formula.c makes of a name */
	EXPR_INPUT,
	EXPR_STEP,

	EXPR_IF, /* args[0] if args[1] else args[2] */
	/* The rest have two arguments. -x is 0 - x. */
	EXPR_OR,
	EXPR_XOR,
	EXPR_AND,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_MODULO,
	EXPR_D_RATIO,
	/* These choose by the sign of args[0] - args[1]. */
	EXPR_LESS,
	EXPR_GREATER,
	EXPR_MIN,
	EXPR_MAX,
};

struct expr {
	enum expr_op op;
	unsigned int depth; /* 1 with no arguments */
	unsigned int index; /* of an input or a step */
	double number;
	char *name; /* without its escapes, and with perf's '/' for each '@' */
	struct expr *args[EXPR_MAX_ARGS];
};

/* NULL, with the cause and the place in @error, if @text is malformed or too deep. */
struct expr *expr_parse(const char *text, struct error *error);
void expr_free(struct expr *expr);

/* Takes over the arguments, of which the last may be NULL. */
struct expr *expr_new(enum expr_op op, struct expr *a, struct expr *b, struct expr *c);
struct expr *expr_number(double number);

/* Text that parses to the same, if @expr has no inputs or steps. Free it. */
char *expr_text(const struct expr *expr);

/* An operator of two arguments. The result is unknown where that of either could change it. */
double expr_apply(enum expr_op op, double a, double b);

#endif
