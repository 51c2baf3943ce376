// SPDX-License-Identifier: GPL-2.0
/* Inlined functions as frames, and the lines that stand for them. */
#include "kselftest_harness.h"
#include "run.h"
#include "scratch.h"
#include "synth.h"
#include "util/alloc.h"

#define BASE 0x555500000000ULL

/* The labels give the test its addresses. "hot" is on line 2 of the header. */
static const char header[] = "static inline __attribute__((always_inline)) void lookup(void)\n"
			     "{ asm volatile(\"hot: nop\"); }\n";
static const char source[] =
	"#include \"usr/include/library.h\"\n"
	"#define INLINE static inline __attribute__((always_inline))\n"
	"INLINE void inner(void) { lookup(); asm volatile(\"warm: nop\"); }\n"
	"__attribute__((noinline)) void leaf(void) { inner(); asm volatile(\"own: nop\"); }\n"
	"INLINE void middle(void) { leaf(); asm volatile(\"back: nop\"); }\n"
	"INLINE void outer(void) { middle(); }\n"
	"int main(void) { outer(); return 0; }\n";

FIXTURE(inlined)
{
	const char *trace;
};

FIXTURE_VARIANT(inlined)
{
	const char *compiler, *flags;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(inlined, gcc) { "gcc", "-O1 -g" };
FIXTURE_VARIANT_ADD(inlined, dwarf4) { "gcc", "-O1 -gdwarf-4" };
FIXTURE_VARIANT_ADD(inlined, lto) { "gcc", "-O1 -g -flto" };
FIXTURE_VARIANT_ADD(inlined, split) { "gcc", "-O1 -g -gsplit-dwarf" };
FIXTURE_VARIANT_ADD(inlined, clang) { "clang", "-O1 -g" };
/* clang-format on */

FIXTURE_SETUP(inlined)
{
	const char *program = scratch_path("program");
	struct synth synth = synth_begin("trace", NULL);
	uint64_t back;

	if (run_shell("%s --version", variant->compiler).status)
		SKIP(return, "%s is not installed", variant->compiler);
	ASSERT_EQ(0, run_command("mkdir", "-p", scratch_path("usr/include")).status);
	scratch_text("usr/include/library.h", header);
	scratch_text("p.c", source);
	ASSERT_EQ(0, run_shell("cd %s && %s %s -o program p.c", scratch_path(""), variant->compiler,
			       variant->flags)
			     .status);
	back = BASE + synth_address(program, "back");
	synth_map(&synth, program, BASE);
	synth_samples(&synth, 5, BASE + synth_address(program, "hot"), back);
	synth_samples(&synth, 3, BASE + synth_address(program, "warm"), back);
	synth_samples(&synth, 2, BASE + synth_address(program, "own"), back);
	self->trace = synth_end(&synth);
	/* Labels would count as functions. */
	ASSERT_EQ(0, run_shell("strip -N hot -N warm -N own -N back %s", program).status);
}

FIXTURE_TEARDOWN(inlined)
{
}

#define FOLDED(...) run_reader("export", "-f", "folded", "--samples", __VA_ARGS__).out

TEST_F(inlined, folded_stacks_have_the_frames)
{
	const char *folded = FOLDED(self->trace);

	EXPECT_NE(NULL, strstr(folded, ";main;outer_[i];middle_[i];leaf 2\n"));
	EXPECT_NE(NULL, strstr(folded, ";main;outer_[i];middle_[i];leaf;inner_[i] 3\n"));
	EXPECT_NE(NULL, strstr(folded, ";main;outer_[i];middle_[i];leaf;inner_[i];lookup_[i] 5\n"));
	EXPECT_NE(NULL, strstr(FOLDED("--no-inline", self->trace), ";main;leaf 10\n"));
}

static uint64_t total_of(struct json_object *report, const char *key, const char *value)
{
	return json_u64_at(json_find(report, "/rows", key, value), "/total/samples");
}

TEST_F(inlined, they_are_callers_and_have_totals)
{
	struct json_object *report = report_json(self->trace, "--depth", "1");

	ASSERT_EQ(1, json_object_array_length(json_at(report, "/rows")));
	EXPECT_EQ(10, report_samples(report, "symbol", "leaf"));
	EXPECT_STREQ("middle", json_string_at(report, "/rows/0/callers/0/symbol"));
	EXPECT_STREQ("main",
		     json_string_at(report, "/rows/0/callers/0/callers/0/callers/0/symbol"));
	EXPECT_NE(NULL, strstr(run_reader("report", self->trace).out, "<- middle (inlined)\n"));

	report = report_json(self->trace, "--total");
	EXPECT_EQ(10, total_of(report, "symbol", "leaf"));
	EXPECT_EQ(10, total_of(report, "symbol", "outer"));
	EXPECT_EQ(8, total_of(report, "symbol", "inner"));
	EXPECT_EQ(5, total_of(report, "symbol", "lookup"));
	EXPECT_STREQ("inner", json_string_at(json_find(report, "/rows", "symbol", "lookup"),
					     "/callers/0/symbol"));
}

TEST_F(inlined, lines_are_the_users_own)
{
	const char *in_header = scratch_path("usr/include/library.h:2");
	struct json_object *report = report_json(self->trace, "--sort", "line");

	EXPECT_EQ(8, report_samples(report, "line", scratch_path("p.c:3")));
	EXPECT_EQ(2, report_samples(report, "line", scratch_path("p.c:4")));

	report = report_json(self->trace, "--sort", "line", "--total");
	for (int line = 4; line <= 7; line++)
		EXPECT_EQ(10, total_of(report, "line", scratch_path(xasprintf("p.c:%d", line))));
	EXPECT_EQ(8, total_of(report, "line", scratch_path("p.c:3")));

	report = report_json(self->trace, "--sort", "line", "--no-inline");
	EXPECT_STREQ(basename(in_header), basename(json_string_at(report, "/rows/0/line")));
	EXPECT_EQ(5, json_u64_at(report, "/rows/0/samples"));
}

TEST_HARNESS_MAIN
