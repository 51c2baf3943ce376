// SPDX-License-Identifier: GPL-2.0
/* What a report makes of chains that are not complete, and how it judges those of older traces. */
#include <math.h>

#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "lib/synth.h"

#define BASE 0x555500000000ULL
#define KERNEL 0xffffffff81000000ULL
#define FOLDED(path) run_reader("export", "-f", "folded", "--samples", path).out

enum {
	START = 0x100,
	MAIN = 0x200,
	HOT = 0x300,
	COLD = 0x400,
	IN = 8
};

static struct json_object *total_of(struct json_object *report, const char *symbol)
{
	struct json_object *row = json_find(report, "/rows", "symbol", symbol);

	MUST(row);
	return json_at(row, "/total");
}

static bool is_at_least(struct json_object *total)
{
	return json_object_object_get_ex(total, "at_least", NULL);
}

/* So many samples that the sampling error is under half a point. */
static const char *trace_with_cut_chains(unsigned int nr_cut)
{
	struct synth synth = synth_begin("trace", NULL);

	synth_symbol(&synth, SYNTH_PID, START, 16, "start", "map");
	synth_symbol(&synth, SYNTH_PID, MAIN, 16, "main", "map");
	synth_symbol(&synth, SYNTH_PID, HOT, 16, "hot", "map");
	synth_symbol(&synth, SYNTH_PID, COLD, 16, "cold", "map");
	synth_symbol(&synth, TRACE_KERNEL_PID, KERNEL, 16, "syscall", TRACE_KERNEL_NAME);
	synth_samples(&synth, 30000, HOT, MAIN + IN, START + IN);
	synth_samples(&synth, 10000, COLD, START + IN);
	synth_samples(&synth, 10000, KERNEL, COLD, START + IN);
	synth.end = CHAIN_OUT_OF_STACK;
	synth_samples(&synth, nr_cut * 4 / 5, HOT);
	synth.end = CHAIN_NO_CFI;
	synth_samples(&synth, nr_cut / 5, COLD, MAIN + IN);
	return synth_end(&synth);
}

TEST(totals_are_bounds_where_chains_are_cut)
{
	const char *path = trace_with_cut_chains(50000);
	struct json_object *report = report_json("--total", path);
	const struct {
		const char *symbol;
		double least, most;
	} totals[] = { { "start", 50, 100 },
		       { "main", 40, 80 },
		       { "hot", 70, 80 },
		       { "cold", 30, 70 },
		       { "syscall", 10, 10 } };

	for (size_t i = 0; i < ARRAY_SIZE(totals); i++) {
		struct json_object *total = total_of(report, totals[i].symbol);

		EXPECT_TRUE(fabs(json_double_at(total, "/percent") - totals[i].least) < 1e-6);
		EXPECT_TRUE(fabs(json_double_at(total, "/low") - totals[i].least) < 0.5);
		EXPECT_TRUE(fabs(json_double_at(total, "/high") - totals[i].most) < 0.5)
		TH_LOG("%s: %s", totals[i].symbol, json_object_get_string(total));
		EXPECT_EQ(is_at_least(total), totals[i].most > totals[i].least);
	}
	EXPECT_TRUE(json_double_at(json_find(report, "/rows", "symbol", "hot"), "/high") < 70.5);
	EXPECT_TRUE(json_double_at(report, "/events/0/chains/complete") == 0.5);
	EXPECT_TRUE(json_double_at(report, "/events/0/chains/out_of_stack") == 0.4);
	EXPECT_TRUE(json_double_at(report, "/events/0/chains/no_cfi") == 0.1);
	EXPECT_NE(json_find(report, "/warnings", "code", "incomplete-chains"), NULL);
}

TEST(every_format_says_so)
{
	const char *path = trace_with_cut_chains(50000);
	struct run text = run_reader("report", "--total", path);
	struct run page = run_reader("export", "-f", "html", path);

	EXPECT_SAID(text.out, "50.0% of call chains complete");
	EXPECT_SAID(text.out, ">=40.00% [39.69, 80.25]");
	EXPECT_SAID(run_reader("report", "--csv", path).err, "Only 50.0% of the call chains");
	EXPECT_SAID(page.out, "50.0% of call chains complete");
	EXPECT_SAID(page.out, "&ge;70.00% <small>[69.71, 80.25]");
	EXPECT_SAID(run_reader("export", "-f", "svg", path).out, "[incomplete]");
	EXPECT_SAID(FOLDED(path), "demo;[incomplete];hot_[j] 40000\n");
	EXPECT_SAID(FOLDED(path), "demo;[incomplete];main_[j];cold_[j] 10000\n");
	EXPECT_SAID(FOLDED(path), "demo;start_[j];main_[j];hot_[j] 30000\n");
}

TEST(complete_chains_give_plain_totals)
{
	const char *path = trace_with_cut_chains(0);
	struct json_object *report = report_json("--total", path);

	EXPECT_FALSE(is_at_least(total_of(report, "main")));
	EXPECT_TRUE(json_double_at(total_of(report, "main"), "/high") < 60.5);
	EXPECT_EQ(json_find(report, "/warnings", "code", "incomplete-chains"), NULL);
	EXPECT_SAID(run_reader("report", path).out, "100.0% of call chains complete");
}

TEST(one_tasks_cut_chains_leave_anothers_totals_alone)
{
	struct synth synth = synth_begin("trace", NULL);

	synth_symbol(&synth, SYNTH_PID, MAIN, 16, "main", "map");
	synth_samples(&synth, 10, HOT, MAIN + IN);
	synth.pid = synth.tid = SYNTH_PID + 1;
	synth_comm(&synth, "other", 0);
	synth.end = CHAIN_BAD_FRAME;
	synth_samples(&synth, 10, HOT);
	synth_end(&synth);
	EXPECT_TRUE(is_at_least(total_of(report_json("--total", synth.path), "main")));
	EXPECT_FALSE(is_at_least(
		total_of(report_json("--total", "--sort", "task,symbol", synth.path), "main")));
}

#ifdef __x86_64__
static const char program_text[] =
	".macro function name, framed\n"
	".globl \\name; .type \\name, @function; \\name: .cfi_startproc\n"
	".if \\framed; .cfi_def_cfa 6, 16; .cfi_offset 6, -16; .endif\n"
	".skip 16; .cfi_endproc; .size \\name, 16\n"
	".endm\n"
	"function _start, 0; function main, 1; function framed, 1; function frameless, 0\n";

TEST(a_chain_of_frame_pointers_is_judged_by_the_code_that_it_passes)
{
	const char *program = scratch_path("program");
	struct synth synth = synth_begin("trace", NULL);
	uint64_t in_main, framed, frameless;
	struct json_object *report;

	ASSERT_EQ(0, run_command("gcc", "-static", "-nostdlib", "-o", program,
				 scratch_text("program.s", program_text))
			     .status);
	in_main = synth_address(program, "main") + IN;
	framed = synth_address(program, "framed") + IN;
	frameless = synth_address(program, "frameless") + IN;
	synth_map(&synth, program, 0);
	synth.end = CHAIN_UNCHECKED;
	synth_samples(&synth, 10, framed, in_main);
	synth_samples(&synth, 20, frameless, in_main);
	synth_samples(&synth, 30, framed, frameless, in_main);
	synth_samples(&synth, 15, framed);
	synth_samples(&synth, 25, frameless, 0x1234, in_main);
	report = report_json("--total", synth_end(&synth));

	EXPECT_STREQ(FOLDED(synth.path), "demo;[incomplete];framed 15\n"
					 "demo;[incomplete];main;[unknown];frameless 25\n"
					 "demo;main;[missing];frameless 20\n"
					 "demo;main;[missing];frameless;framed 30\n"
					 "demo;main;framed 10\n");
	EXPECT_TRUE(json_double_at(report, "/events/0/chains/complete") == 0.1);
	EXPECT_TRUE(json_double_at(report, "/events/0/chains/skips_callers") == 0.5);
	EXPECT_TRUE(json_double_at(report, "/events/0/chains/no_frame_pointer") == 0.4);
	EXPECT_TRUE(is_at_least(total_of(report, "framed")));
	EXPECT_EQ(json_find(report, "/rows", "symbol", "[missing]"), NULL);
}
#endif

TEST_HARNESS_MAIN
