// SPDX-License-Identifier: GPL-2.0
/* Expressions from text, by recursive descent, and back. */
#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/expr.h"
#include "util/alloc.h"

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

struct parser {
	const char *text, *at;
	unsigned int nesting;
	struct error *error;
};

/* All group to the left. */
static const struct binary {
	char sign;
	int precedence;
	enum expr_op op;
} binaries[] = {
	{ '|', 1, EXPR_OR },	   { '^', 2, EXPR_XOR },      { '&', 3, EXPR_AND },
	{ '<', 4, EXPR_LESS },	   { '>', 4, EXPR_GREATER },  { '+', 5, EXPR_ADD },
	{ '-', 5, EXPR_SUBTRACT }, { '*', 6, EXPR_MULTIPLY }, { '/', 6, EXPR_DIVIDE },
	{ '%', 6, EXPR_MODULO },
};

static const struct function {
	const char *name;
	enum expr_op op;
} functions[] = {
	{ "min", EXPR_MIN },
	{ "max", EXPR_MAX },
	{ "d_ratio", EXPR_D_RATIO },
	{ "has_event", EXPR_HAS_EVENT },
	{ "source_count", EXPR_SOURCE_COUNT },
	{ "strcmp_cpuid_str", EXPR_CPUID_IS },
};

struct expr *expr_new(enum expr_op op, struct expr *a, struct expr *b, struct expr *c)
{
	struct expr *expr = xcalloc(1, sizeof(*expr));

	*expr = (struct expr){ .op = op, .depth = 1, .args = { a, b, c } };
	for (size_t i = 0; i < EXPR_MAX_ARGS; i++)
		if (expr->args[i] && expr->args[i]->depth >= expr->depth)
			expr->depth = expr->args[i]->depth + 1;
	return expr;
}

struct expr *expr_number(double number)
{
	struct expr *expr = expr_new(EXPR_NUMBER, NULL, NULL, NULL);

	expr->number = number;
	return expr;
}

void expr_free(struct expr *expr)
{
	if (!expr)
		return;
	for (size_t i = 0; i < EXPR_MAX_ARGS; i++)
		expr_free(expr->args[i]);
	free(expr->name);
	free(expr);
}

static double apply_to_known(enum expr_op op, double a, double b)
{
	switch (op) {
	case EXPR_OR:
		return a || b;
	case EXPR_XOR:
		return !a != !b;
	case EXPR_AND:
		return a && b;
	case EXPR_ADD:
		return a + b;
	case EXPR_SUBTRACT:
		return a - b;
	case EXPR_MULTIPLY:
		return a * b;
	case EXPR_DIVIDE:
		return b ? a / b : NAN;
	case EXPR_MODULO:
		return fmod(trunc(a), trunc(b));
	case EXPR_D_RATIO:
		return b ? a / b : 0;
	case EXPR_LESS:
		return a < b;
	case EXPR_GREATER:
		return a > b;
	case EXPR_MIN:
		return fmin(a, b);
	default:
		return fmax(a, b);
	}
}

double expr_apply(enum expr_op op, double a, double b)
{
	if (!isnan(a) && !isnan(b))
		return apply_to_known(op, a, b);
	if (op == EXPR_AND && (a == 0 || b == 0))
		return 0;
	return op == EXPR_OR && (fabs(a) > 0 || fabs(b) > 0) ? 1 : NAN;
}

static struct expr *expected(struct parser *parser, const char *what)
{
	if (*parser->at)
		error_set(parser->error, "expected %s at column %td, '%.20s'", what,
			  parser->at - parser->text + 1, parser->at);
	else
		error_set(parser->error, "expected %s at the end", what);
	return NULL;
}

static struct expr *too_deep(struct parser *parser)
{
	error_set(parser->error,
		  "it is over %d operations deep at column %td; split it into several metrics",
		  EXPR_MAX_DEPTH, parser->at - parser->text + 1);
	return NULL;
}

static void advance(struct parser *parser, size_t length)
{
	parser->at += length;
	parser->at += strspn(parser->at, BLANKS);
}

static size_t name_length(const char *text)
{
	for (size_t length = 0;; length++) {
		if (text[length] == '\\' && text[length + 1] && strchr("-,=", text[length + 1]))
			length++;
		else if (!text[length] ||
			 !(isalnum((unsigned char)text[length]) || strchr("_.:@?", text[length])))
			return length;
	}
}

static size_t number_length(const char *text)
{
	size_t length = strspn(text, DIGITS), sign;

	if (text[length] == '.' && (length || isdigit((unsigned char)text[1])))
		length += 1 + strspn(text + length + 1, DIGITS);
	if (!length || text[length] != 'e')
		return length;
	sign = text[length + 1] == '-' || text[length + 1] == '+';
	if (isdigit((unsigned char)text[length + 1 + sign]))
		length += 1 + sign + strspn(text + length + 1 + sign, DIGITS);
	return length;
}

static bool is_word(const struct parser *parser, const char *word)
{
	return !strncmp(parser->at, word, strlen(word)) && name_length(parser->at) == strlen(word);
}

static bool take_word(struct parser *parser, const char *word)
{
	bool found = is_word(parser, word);

	advance(parser, found ? strlen(word) : 0);
	return found;
}

static bool take_sign(struct parser *parser, char sign)
{
	bool found = *parser->at == sign;

	advance(parser, found);
	return found;
}

/* Passes on @expr if @sign follows it. */
static struct expr *before_sign(struct parser *parser, struct expr *expr, char sign)
{
	if (!expr || take_sign(parser, sign))
		return expr;
	expr_free(expr);
	return expected(parser, (char[]){ '\'', sign, '\'', '\0' });
}

/* @last is NULL after an error. */
static struct expr *join(struct parser *parser, struct expr *expr, const struct expr *last)
{
	if (last && expr->depth <= EXPR_MAX_DEPTH)
		return expr;
	expr_free(expr);
	return last ? too_deep(parser) : NULL;
}

static struct expr *parse_name(struct parser *parser, enum expr_op op)
{
	size_t length = name_length(parser->at);
	struct expr *expr;
	char *to;

	if (!length || is_word(parser, "if") || is_word(parser, "else"))
		return expected(parser, op == EXPR_NAME ? "a number, a name or '('" : "a name");
	expr = expr_new(op, NULL, NULL, NULL);
	expr->name = xcalloc(length + 1, 1);
	to = expr->name;
	for (const char *from = parser->at; from < parser->at + length; from++)
		if (*from != '\\')
			*to++ = (char)(*from == '@' ? '/' : *from);
	advance(parser, length);
	return expr;
}

static struct expr *parse_number(struct parser *parser, size_t length)
{
	double number = strtod(parser->at, NULL);

	if (!isfinite(number))
		return expected(parser, "a smaller number");
	advance(parser, length);
	return expr_number(number);
}

static struct expr *parse_conditional(struct parser *parser);

static struct expr *parse_call(struct parser *parser, enum expr_op op)
{
	struct expr *a, *b;

	if (!take_sign(parser, '('))
		return expected(parser, "'('");
	if (op < EXPR_IF)
		return before_sign(parser, parse_name(parser, op), ')');
	a = before_sign(parser, parse_conditional(parser), ',');
	b = a ? before_sign(parser, parse_conditional(parser), ')') : NULL;
	return join(parser, expr_new(op, a, b, NULL), b);
}

static struct expr *parse_primary(struct parser *parser)
{
	size_t digits = number_length(parser->at), length = name_length(parser->at);
	const char *next = parser->at + length + strspn(parser->at + length, BLANKS);

	if (take_sign(parser, '('))
		return before_sign(parser, parse_conditional(parser), ')');
	if (take_sign(parser, '#'))
		return parse_name(parser, EXPR_LITERAL);
	/* The longer token wins, so 0x410fd493 and 4k_aliasing are names. */
	if (digits && digits >= length)
		return parse_number(parser, digits);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (take_word(parser, functions[i].name))
			return parse_call(parser, functions[i].op);
	if (length && *next == '(')
		return expected(parser, "a function such as min, max or d_ratio");
	return parse_name(parser, EXPR_NAME);
}

static struct expr *parse_unary(struct parser *parser)
{
	unsigned int nr_signs = 0;
	struct expr *expr;

	while (take_sign(parser, '-'))
		nr_signs++;
	expr = parse_primary(parser);
	while (expr && nr_signs--)
		expr = join(parser, expr_new(EXPR_SUBTRACT, expr_number(0), expr, NULL), expr);
	return expr;
}

static const struct binary *take_binary(struct parser *parser, int least)
{
	for (size_t i = 0; i < ARRAY_SIZE(binaries); i++)
		if (binaries[i].precedence >= least && take_sign(parser, binaries[i].sign))
			return &binaries[i];
	return NULL;
}

static struct expr *parse_binary(struct parser *parser, int least)
{
	struct expr *left = parse_unary(parser);
	const struct binary *binary;

	while (left && (binary = take_binary(parser, least))) {
		struct expr *right = parse_binary(parser, binary->precedence + 1);

		left = join(parser, expr_new(binary->op, left, right, NULL), right);
	}
	return left;
}

static struct expr *parse_branches(struct parser *parser, struct expr *then)
{
	struct expr *condition = parse_binary(parser, 1), *otherwise = NULL;

	if (condition)
		otherwise = take_word(parser, "else") ? parse_conditional(parser) :
							expected(parser, "'else'");
	return join(parser, expr_new(EXPR_IF, then, condition, otherwise), otherwise);
}

/* All recursion that the text can deepen goes through here. */
static struct expr *parse_conditional(struct parser *parser)
{
	struct expr *expr;

	if (++parser->nesting > EXPR_MAX_DEPTH)
		return too_deep(parser);
	expr = parse_binary(parser, 1);
	if (expr && take_word(parser, "if"))
		expr = parse_branches(parser, expr);
	parser->nesting--;
	return expr;
}

struct expr *expr_parse(const char *text, struct error *error)
{
	struct parser parser = { text, text + strspn(text, BLANKS), .error = error };
	struct expr *expr = parse_conditional(&parser);

	if (!expr || !*parser.at)
		return expr;
	expr_free(expr);
	return expected(&parser, "an operator");
}

static const struct binary *binary_for(enum expr_op op)
{
	for (size_t i = 0; i < ARRAY_SIZE(binaries); i++)
		if (binaries[i].op == op)
			return &binaries[i];
	return NULL;
}

static void print_name(FILE *out, const char *name)
{
	for (; *name; name++)
		fprintf(out, strchr("-,=", *name) ? "\\%c" : "%c", *name == '/' ? '@' : *name);
}

/* With the fewest digits that give it back. */
static void print_number(FILE *out, double number)
{
	char text[32];

	snprintf(text, sizeof(text), "%.15g", number);
	fprintf(out, strtod(text, NULL) == number ? "%.15g" : "%.17g", number);
}

static void print(FILE *out, const struct expr *expr, int least);

static void print_call(FILE *out, const struct expr *expr)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (functions[i].op == expr->op)
			fprintf(out, "%s(", functions[i].name);
	if (expr->name) {
		print_name(out, expr->name);
	} else {
		print(out, expr->args[0], 0);
		fputs(", ", out);
		print(out, expr->args[1], 0);
	}
	fputc(')', out);
}

/* In parentheses if it binds less tightly than @least. A conditional has 0. */
static void print(FILE *out, const struct expr *expr, int least)
{
	const struct binary *binary = binary_for(expr->op);
	bool enclosed = binary ? binary->precedence < least : expr->op == EXPR_IF && least;

	fputs(enclosed ? "(" : "", out);
	if (binary) {
		print(out, expr->args[0], binary->precedence);
		fprintf(out, " %c ", binary->sign);
		print(out, expr->args[1], binary->precedence + 1);
	} else if (expr->op == EXPR_IF) {
		print(out, expr->args[0], 1);
		fputs(" if ", out);
		print(out, expr->args[1], 1);
		fputs(" else ", out);
		print(out, expr->args[2], 0);
	} else if (expr->op == EXPR_NUMBER) {
		print_number(out, expr->number);
	} else if (expr->op == EXPR_NAME || expr->op == EXPR_LITERAL) {
		fputs(expr->op == EXPR_LITERAL ? "#" : "", out);
		print_name(out, expr->name);
	} else {
		print_call(out, expr);
	}
	fputs(enclosed ? ")" : "", out);
}

char *expr_text(const struct expr *expr)
{
	size_t length;
	char *text;
	FILE *out = allocated(open_memstream(&text, &length));

	print(out, expr, 0);
	fclose(out);
	return text;
}
