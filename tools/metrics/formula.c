// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "metrics/formula.h"
#include "metrics/vendor.h"

#define MIDR_RELEASE 0x00f0000f /* variant and revision */

struct compiler {
	struct context *context;
	struct formula *formula;
	const struct metric_set *set; /* in which names are looked up */
};

/* A part of a formula. */
struct part {
	struct expr *expr;
	int degree;
};

static struct part compile(const struct compiler *compiler, const struct expr *expr);

void formulas_add(struct formulas *formulas, const struct formula *formula)
{
	for (unsigned int i = 0; i < formulas->nr; i++)
		if (formulas->all[i] == formula)
			return;
	formulas->all = array_grow(formulas->all, formulas->nr, sizeof(const struct formula *));
	formulas->all[formulas->nr++] = formula;
}

void formulas_add_steps(struct formulas *formulas)
{
	for (unsigned int i = 0; i < formulas->nr; i++)
		for (unsigned int step = 0; step < formulas->all[i]->steps.nr; step++)
			formulas_add(formulas, formulas->all[i]->steps.all[step]);
}

struct inputs formula_all_inputs(const struct formula *formula)
{
	struct formulas steps = { 0 };
	struct inputs inputs = { 0 };

	formulas_add(&steps, formula);
	formulas_add_steps(&steps);
	for (unsigned int i = 0; i < steps.nr; i++)
		inputs_add_all(&inputs, &steps.all[i]->inputs);
	free(steps.all);
	return inputs;
}

void formula_free(void *memory)
{
	struct formula *formula = memory;

	expr_free(formula->expr);
	free(formula->inputs.all);
	free(formula->lacked.all);
	free(formula->steps.all);
	free(formula);
}

static struct part number(double value)
{
	return (struct part){ expr_number(value) };
}

static struct part leaf(enum expr_op op, unsigned int index, int degree)
{
	struct part part = { expr_new(op, NULL, NULL, NULL), degree };

	part.expr->index = index;
	return part;
}

static struct part combine(enum expr_op op, struct part a, struct part b)
{
	struct part part = { expr_new(op, a.expr, b.expr, NULL) };

	if (a.expr->op == EXPR_NUMBER && b.expr->op == EXPR_NUMBER) {
		double value = expr_apply(op, a.expr->number, b.expr->number);

		expr_free(part.expr);
		return number(value);
	}
	if (op == EXPR_MULTIPLY)
		part.degree = a.degree + b.degree;
	else if (op == EXPR_DIVIDE || op == EXPR_D_RATIO)
		part.degree = a.degree - b.degree;
	else if (op == EXPR_ADD || op == EXPR_SUBTRACT || op == EXPR_MIN || op == EXPR_MAX)
		part.degree = MAX(a.degree, b.degree);
	return part;
}

static struct part use_input(const struct compiler *compiler, const char *name,
			     enum input_kind kind)
{
	const struct input *input = context_input(compiler->context, name, kind);
	struct part part = leaf(EXPR_INPUT, input->index, kind != INPUT_UNKNOWABLE);

	inputs_add(&compiler->formula->inputs, input);
	/* It is counted in nanoseconds. */
	if (!strcmp(input->name, "duration_time"))
		return combine(EXPR_DIVIDE, part, number(1e9));
	return part;
}

static struct part use_step(const struct compiler *compiler, const struct formula *step)
{
	struct formula *formula = compiler->formula;
	unsigned int index = 0;

	formulas_add(&formula->steps, step);
	while (formula->steps.all[index] != step)
		index++;
	formula->impossible |= step->impossible;
	formula->depends_on_smt |= step->depends_on_smt;
	formula->upper_bound |= step->upper_bound;
	return leaf(EXPR_STEP, index, 0);
}

static struct part use_metric(const struct compiler *compiler, const struct metric *metric)
{
	const struct compiler inside = { compiler->context, compiler->formula, metric->set };
	const struct formula *step;

	if (!metric->expr) {
		compiler->formula->impossible = true;
		return number(NAN);
	}
	step = formula_of(compiler->context, metric);
	if (step->expr->op != EXPR_NUMBER && (metric->level || !step->degree))
		return use_step(compiler, step);
	return compile(&inside, metric->expr);
}

static bool is_retire_latency(const struct expr *expr)
{
	size_t length = expr->op == EXPR_NAME ? strlen(expr->name) : 0;

	return length > 2 && expr->name[length - 1] == 'R' && strchr(":/", expr->name[length - 2]);
}

static enum input_kind kind_of(const struct compiler *compiler, const struct expr *expr)
{
	if (is_retire_latency(expr))
		return INPUT_UNKNOWABLE;
	return metric_set_has_uncore_event(compiler->set, expr->name) ? INPUT_UNCORE : INPUT_CORE;
}

static struct part compile_name(const struct compiler *compiler, const struct expr *expr)
{
	const struct metric *metric = metric_find(compiler->set, expr->name);

	return metric ? use_metric(compiler, metric) :
			use_input(compiler, expr->name, kind_of(compiler, expr));
}

static struct part unknowable(const struct compiler *compiler, const char *format, const char *name)
{
	char *text = xasprintf(format, name);
	struct part part = use_input(compiler, text, INPUT_UNKNOWABLE);

	free(text);
	return part;
}

static struct part compile_literal(const struct compiler *compiler, const char *name)
{
	double value = context_literal(compiler->context, name);

	if (!strcasecmp(name, "SYSTEM_TSC_FREQ"))
		return use_metric(compiler, metric_find(generic_metrics(), "tsc_frequency"));
	compiler->formula->depends_on_smt |= match_word("SMT_on core_wide core_recovery", name);
	return isnan(value) ? unknowable(compiler, "#%s", name) : number(value);
}

static bool has_event(const struct compiler *compiler, const struct expr *expr)
{
	struct context *context = compiler->context;
	const struct input *input = context_input(context, expr->name, kind_of(compiler, expr));
	bool has = context->has(context, input);

	if (!has && (compiler->set == &context->builtin->metrics || input->kind == INPUT_CLOCK))
		inputs_add(&compiler->formula->lacked, input);
	return has;
}

/* Whether the core is Arm's part @id, in that release or a later one. */
static bool is_cpu(const struct context *context, const char *id)
{
	uint64_t wanted = strtoull(id, NULL, 16), midr = 0;

	if (context->cpu)
		midr = strtoull(context->cpu->core_types[context->type].map_key, NULL, 16);
	return !((midr ^ wanted) & ~MIDR_RELEASE) && midr >= wanted;
}

static struct part compile_if(const struct compiler *compiler, const struct expr *expr)
{
	struct part condition = compile(compiler, expr->args[1]), then, otherwise;
	double known = condition.expr->op == EXPR_NUMBER ? condition.expr->number : NAN;

	if (!isnan(known)) {
		expr_free(condition.expr);
		return compile(compiler, expr->args[known ? 0 : 2]);
	}
	then = compile(compiler, expr->args[0]);
	otherwise = compile(compiler, expr->args[2]);
	return (struct part){ expr_new(EXPR_IF, then.expr, condition.expr, otherwise.expr),
			      MAX(then.degree, otherwise.degree) };
}

static struct part compile_operator(const struct compiler *compiler, const struct expr *expr)
{
	struct part first;

	if (expr->op == EXPR_MIN && is_retire_latency(expr->args[0])) {
		compiler->formula->upper_bound = true;
		return compile(compiler, expr->args[1]);
	}
	first = compile(compiler, expr->args[0]);
	return combine(expr->op, first, compile(compiler, expr->args[1]));
}

static struct part compile(const struct compiler *compiler, const struct expr *expr)
{
	switch (expr->op) {
	case EXPR_NUMBER:
		return number(expr->number);
	case EXPR_NAME:
		return compile_name(compiler, expr);
	case EXPR_LITERAL:
		return compile_literal(compiler, expr->name);
	case EXPR_HAS_EVENT:
		return number(has_event(compiler, expr));
	case EXPR_SOURCE_COUNT:
		return unknowable(compiler, "source_count(%s)", expr->name);
	case EXPR_CPUID_IS:
		return number(is_cpu(compiler->context, expr->name));
	case EXPR_IF:
		return compile_if(compiler, expr);
	default:
		return compile_operator(compiler, expr);
	}
}

/* With @builtin, the formula is that one, in the units of @metric. */
static const struct formula *make(struct context *context, const struct metric *metric,
				  const struct expr *expr, const struct formula *builtin)
{
	struct formula *formula = hash_get(&context->formulas, (uintptr_t)expr, 0);
	struct compiler compiler = { context, .set = metric->set };
	struct part part;

	if (formula)
		return formula;
	formula = xcalloc(1, sizeof(*formula));
	compiler.formula = formula;
	if (builtin)
		part = combine(EXPR_DIVIDE, use_step(&compiler, builtin),
			       number(vendor_node_scale(metric)));
	else
		part = compile(&compiler, expr);
	formula->expr = part.expr;
	formula->degree = part.degree;
	return hash_set(&context->formulas, (uintptr_t)expr, 0, formula);
}

const struct formula *formula_replacing(struct context *context, const struct metric *metric)
{
	if (metric->level != 1 && metric->level != 2)
		return NULL;
	return formula_builtin(context, vendor_node_key(metric->name));
}

const struct formula *formula_of(struct context *context, const struct metric *metric)
{
	return make(context, metric, metric->expr, formula_replacing(context, metric));
}

const struct formula *formula_of_threshold(struct context *context, const struct metric *metric)
{
	return metric->threshold ? make(context, metric, metric->threshold, NULL) : NULL;
}

const struct formula *formula_builtin(struct context *context, const char *name)
{
	const struct metric *metric = metric_find(&context->builtin->metrics, name);
	const struct formula *formula = metric && metric->expr ? formula_of(context, metric) : NULL;

	return formula && !formula->impossible ? formula : NULL;
}

static struct expr *written_out(const struct context *context, const struct formula *formula,
				const struct expr *expr)
{
	struct expr *args[EXPR_MAX_ARGS] = { 0 }, *copy;

	if (expr->op == EXPR_STEP) {
		formula = formula->steps.all[expr->index];
		return written_out(context, formula, formula->expr);
	}
	for (size_t i = 0; i < EXPR_MAX_ARGS && expr->args[i]; i++)
		args[i] = written_out(context, formula, expr->args[i]);
	copy = expr_new(expr->op == EXPR_INPUT ? EXPR_NAME : expr->op, args[0], args[1], args[2]);
	copy->number = expr->number;
	if (expr->op == EXPR_INPUT)
		copy->name = xstrdup(context->inputs.all[expr->index]->name);
	return copy;
}

char *formula_text(const struct context *context, const struct formula *formula)
{
	struct expr *expr = written_out(context, formula, formula->expr);
	char *text = expr_text(expr);

	expr_free(expr);
	return text;
}
