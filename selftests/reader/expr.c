// SPDX-License-Identifier: GPL-2.0
/* The language of metrics: examples, properties over seeded expressions, and refusals. */
#include <math.h>

#include "chance.h"
#include "metrics/metric.h"
#include "reader-test.h"

#define NR_SEEDS 3000

static struct error error;

/* Every name is unknown. */
static double value_of(const struct expr *expr)
{
	double condition;

	if (expr->op < EXPR_IF)
		return expr->op == EXPR_NUMBER ? expr->number : NAN;
	if (expr->op != EXPR_IF)
		return expr_apply(expr->op, value_of(expr->args[0]), value_of(expr->args[1]));
	condition = value_of(expr->args[1]);
	return isnan(condition) ? NAN : value_of(expr->args[condition ? 0 : 2]);
}

TEST(operators_bind_as_in_perf)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{ "1 + 2 * 3", 7 },
		{ "8 - 4 - 2", 2 },
		{ "8 / 4 / 2", 1 },
		{ "7.9 % 4 * 2", 6 },
		{ "2 - -3 * -.5", 0.5 },
		{ "1e3 + 1e-3", 1000.001 },
		{ "3 > 2 + 2", 0 },
		{ "2 > 1 & 3 > 2", 1 },
		{ "1 | 1 ^ 1", 1 },
		{ "1 ^ 1 & 0", 1 },
		{ "2 & 4", 1 },
		{ "1 + 1 if 0 else 3 + 4", 7 },
		{ "1 if 1 else 2 if 0 else 3", 1 },
		{ "min(2, 3) + max(2, 3 if 1 else 0) + d_ratio(1, 0) + d_ratio(1, 4)", 5.25 },
		/* What is unknown stays so, unless it cannot matter. */
		{ "1 / 0", NAN },
		{ "max(x, 0)", NAN },
		{ "1 if x else 1", NAN },
		{ "x if 0 else 2", 2 },
		{ "x & 0", 0 },
		{ "x & 1", NAN },
		{ "x | 1", 1 },
		{ "x | 0", NAN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct expr *expr = expr_parse(cases[i].text, &error);

		ASSERT_NE(NULL, expr) TH_LOG("%s: %s", cases[i].text, error.text);
		EXPECT_TRUE(isnan(cases[i].value) ? isnan(value_of(expr)) :
						    fabs(value_of(expr) - cases[i].value) < 1e-9)
		TH_LOG("%s is %g", cases[i].text, value_of(expr));
	}
}

TEST(the_longest_token_wins)
{
	static const char *const names[][2] = {
		{ "0x410fd493", "0x410fd493" },
		{ "4k_aliasing", "4k_aliasing" },
		{ "1e", "1e" },
		{ "iffy", "iffy" },
		{ "min_latency", "min_latency" },
		{ "topdown\\-fe\\-bound", "topdown-fe-bound" },
		{ "cpu@A.B\\,cmask\\=1\\,edge@k", "cpu/A.B,cmask=1,edge/k" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		EXPECT_STREQ(names[i][1], expr_parse(names[i][0], &error)->name ?: "no name");
}

static struct expr *any_expr(unsigned int depth)
{
	static const char *const names[] = { "A.B", "a-b", "cpu/X,cmask=1/k", "4k", "elsewhere" };
	static const enum expr_op leaves[] = { EXPR_NAME, EXPR_LITERAL, EXPR_HAS_EVENT,
					       EXPR_SOURCE_COUNT, EXPR_CPUID_IS };
	enum expr_op op = EXPR_IF + below(EXPR_MAX - EXPR_IF + 1);
	struct expr *args[3] = { 0 }, *expr;

	if (depth && !one_in(5)) {
		for (int i = 0; i < (op == EXPR_IF ? 3 : 2); i++)
			args[i] = any_expr(depth - 1);
		return expr_new(op, args[0], args[1], args[2]);
	}
	if (one_in(2))
		return expr_number(ldexp(below(1000), (int)below(100) - 50));
	expr = expr_new(leaves[below(ARRAY_SIZE(leaves))], NULL, NULL, NULL);
	expr->name = xstrdup(names[below(ARRAY_SIZE(names))]);
	return expr;
}

static bool are_equal(const struct expr *a, const struct expr *b)
{
	if (!a || !b)
		return a == b;
	return a->op == b->op && a->number == b->number && !strcmp(a->name ?: "", b->name ?: "") &&
	       are_equal(a->args[0], b->args[0]) && are_equal(a->args[1], b->args[1]) &&
	       are_equal(a->args[2], b->args[2]);
}

TEST(any_expression_parses_back_from_its_text)
{
	for (unsigned long seed = test_seed(); seed < test_seed() + NR_SEEDS; seed++) {
		struct expr *expr, *parsed;
		char *text;

		chance_seed(seed);
		expr = any_expr(6);
		text = expr_text(expr);
		parsed = expr_parse(text, &error);
		ASSERT_TRUE(are_equal(expr, parsed)) TH_LOG("seed %lu: %s", seed, text);
		expr_free(parsed);
		expr_free(expr);
		free(text);
	}
}

TEST(damaged_text_is_refused_with_its_place_or_means_something)
{
	static const char letters[] = "()@\\,#-+*/<>&|^% .e1ia\x80";
	unsigned int nr_refused = 0;

	for (unsigned long seed = test_seed(); seed < test_seed() + NR_SEEDS; seed++) {
		struct expr *expr;
		char *text;

		chance_seed(seed);
		text = expr_text(any_expr(4));
		/* The letters' NUL cuts the text short. */
		text[below(strlen(text))] = letters[below(sizeof(letters))];
		expr = expr_parse(text, &error);
		nr_refused += !expr;
		ASSERT_TRUE(expr ? are_equal(expr, expr_parse(expr_text(expr), &error)) :
				   strstr(error.text, "at column") ||
					    strstr(error.text, "at the end"))
		TH_LOG("seed %lu: %s", seed, text);
	}
	EXPECT_WITHIN(nr_refused, NR_SEEDS / 4, NR_SEEDS * 9 / 10);
}

static char *repeated(const char *before, const char *middle, const char *after, size_t nr)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	for (size_t i = 0; i < 2 * nr + 1; i++)
		fputs(i < nr ? before : i == nr ? middle : after, out);
	fclose(out);
	return text;
}

TEST(malformed_and_very_deep_expressions_are_refused)
{
	const char *const cases[][2] = {
		{ "", "expected a number, a name or '(' at the end" },
		{ "a + * b", "at column 5, '* b'" },
		{ "(a + b", "expected ')' at the end" },
		{ "a b", "expected an operator at column 3" },
		{ "a >= b", "at column 4" },
		{ "a if b", "expected 'else'" },
		{ "min(a)", "expected ','" },
		{ "sqrt(a)", "expected a function" },
		{ "has_event(1 + a)", "expected ')'" },
		{ "1e999", "a smaller number" },
		{ "a\\", "expected an operator" },
		{ repeated("(", "a", ")", 1000000), "operations deep" },
		{ repeated("-", "a", "", 1000000), "operations deep" },
		{ repeated("a + ", "a", "", 1000000), "operations deep" },
		{ repeated("a if b else ", "a", "", 1000000), "operations deep" },
		{ repeated("max(1, ", "a", ")", 1000000), "operations deep" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(NULL, expr_parse(cases[i][0], &error)) TH_LOG("%.40s", cases[i][0]);
		EXPECT_SAID(error.text, cases[i][1]);
	}
	EXPECT_NE(NULL, expr_parse(repeated("(1 + ", "a", ")", EXPR_MAX_DEPTH - 1), &error));
}

/* The metrics m0 to m@last, each of which is @format with the number of the next. */
static const char *refusal_of_chain(const char *format, int last, const char *end, bool backwards)
{
	struct metric_set set = { 0 };

	for (int n = 0; n <= last; n++) {
		int i = backwards ? last - n : n;

		MUST(metric_set_add(&set, xasprintf("m%d", i),
				    i < last ? xasprintf(format, i + 1, i + 1) : end, &error));
	}
	return metric_set_check(&set, &error) ? error.text : "accepted";
}

TEST(circles_and_endless_chains_of_metrics_are_refused)
{
	for (int backwards = 0; backwards < 2; backwards++) {
		EXPECT_SAID(refusal_of_chain("", 0, "1 + m0", backwards), "m0 is circular");
		EXPECT_SAID(refusal_of_chain("m%d", 50, "1 if 1 else M7", backwards),
			    "is circular");
		EXPECT_SAID(refusal_of_chain("m%d", 9000, "cycles", backwards), "operations deep");
		/* Shallow, but 2^60 operations long. */
		EXPECT_SAID(refusal_of_chain("m%d + m%d", 60, "cycles", backwards), "has over");
		EXPECT_STREQ("accepted", refusal_of_chain("m%d + 1", 100, "cycles", backwards));
	}
}

TEST_HARNESS_MAIN
