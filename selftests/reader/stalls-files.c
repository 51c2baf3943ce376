// SPDX-License-Identifier: GPL-2.0
/* stalls --from: files of several runs or cgroups, and shares that come without counts. */
#include "stalls-test.h"

static struct run stalls_of(const char *options, const char *text)
{
	return run_shell("$READER stalls %s --from %s", options, scratch_text("saved", text));
}

/* 6,000 slots of Zen 4, of which 1,200 retire. @cgroup may be "". */
static char *zen4_rows(int frontend, int backend, const char *cgroup)
{
	const struct {
		int count;
		const char *name;
	} rows[] = {
		{ 1000, "ls_not_halted_cyc" },
		{ 1200, "de_src_op_disp.all" },
		{ 1200, "ex_ret_ops" },
		{ frontend, "de_no_dispatch_per_slot.no_ops_from_frontend" },
		{ backend, "de_no_dispatch_per_slot.backend_stalls" },
		{ 0, "de_no_dispatch_per_slot.smt_contention" },
	};
	char *text = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		list_append(&text, "", "%s",
			    xasprintf("%18d      %-25s %s\n", rows[i].count, rows[i].name, cgroup));
	return text;
}

static char *run_of(const char *name, const char *rows)
{
	return xasprintf(
		"\n Performance counter stats for '%s':\n\n%s\n 0.300000000 seconds time elapsed\n\n",
		name, rows);
}

static void expect_two_parts(struct __test_metadata *_metadata, const char *file, const char *first,
			     const char *second)
{
	struct json_object *result = parse_json(stalls_of("--json --cpu-model zen4", file).out);
	struct run text = stalls_of("--cpu-model zen4", file);

	ASSERT_EQ(2, json_object_array_length(json_at(result, "/parts")));
	EXPECT_STREQ(first, json_string_at(result, "/parts/0/name"));
	EXPECT_STREQ("frontend_bound", json_string_at(result, "/parts/0/bottleneck"));
	EXPECT_STREQ(second, json_string_at(result, "/parts/1/name"));
	EXPECT_TRUE(has_shares(json_at(result, "/parts/1"), "frontend_bound=5 backend_bound=75"));
	EXPECT_SAID(strstr(text.out, "Verdict: Frontend bound") ?: "", second);
	EXPECT_SAID(strstr(text.out, second) ?: "", "Verdict: Backend bound");
	for (int i = 0; i < 2; i++) {
		const char *format = i ? "--csv" : "--json";
		struct run saved = stalls_of(xasprintf("%s --cpu-model zen4", format), file);

		EXPECT_STREQ(saved.out, stalls_of(format, saved.out).out);
	}
	EXPECT_SAID(stalls_of("--csv --cpu-model zen4", file).out,
		    xasprintf("backend_bound,75.0000,75.0000,75.0000,%%,,,,,%s\n", second));
}

TEST(each_run_has_its_own_breakdown)
{
	expect_two_parts(_metadata,
			 xasprintf("%s%s", run_of("./old", zen4_rows(4500, 300, "")),
				   run_of("./new", zen4_rows(300, 4500, ""))),
			 "./old", "./new");
}

TEST(each_cgroup_has_its_own_breakdown)
{
	expect_two_parts(_metadata,
			 run_of("system wide", xasprintf("%s%s", zen4_rows(4500, 300, "web"),
							 zen4_rows(300, 4500, "web/db"))),
			 "web", "web/db");
}

TEST(a_refused_run_is_named_and_hides_no_other)
{
	struct run run = stalls_of("--cpu-model zen4",
				   xasprintf("%s%s", run_of("./old", zen4_rows(4500, 4500, "")),
					     run_of("./new", zen4_rows(300, 4500, ""))));

	EXPECT_EQ(1, run.status);
	EXPECT_SAID(run.err, "./old: The parts exceed");
	EXPECT_SAID(run.out, "Verdict: Backend bound");
}

TEST(the_shares_that_plain_perf_stat_prints_give_a_verdict)
{
	static const char file[] =
		" 2,000,000,000  cpu_atom/cycles/        #  1.000 GHz  (0.10%)\n"
		" 6,000,000,000  cpu_core/cycles/        #  3.000 GHz  (99.80%)\n"
		" 9,000,000,000  cpu_core/instructions/  #  1.50  insn per cycle  (99.80%)\n"
		"     TopdownL1 (cpu_core)  #  11.5 %  tma_backend_bound\n"
		"                           #  48.0 %  tma_bad_speculation\n"
		"                           #  20.5 %  tma_frontend_bound\n"
		"                           #  20.0 %  tma_retiring  (99.80%)\n"
		"     TopdownL1 (cpu_atom)  #  -0.2 %  tma_bad_speculation\n"
		"                           #  40.2 %  tma_retiring  (0.10%)\n"
		"                           #  45.0 %  tma_backend_bound\n"
		"                           #  15.0 %  tma_frontend_bound  (0.10%)\n";
	struct run run = stalls_of("--json", file);
	struct json_object *result = parse_json(run.out);

	EXPECT_EQ(0, run.status);
	ASSERT_TRUE(has_shares(result, "bad_speculation=48 backend_bound=11.5 retiring=20"));
	EXPECT_STREQ("bad_speculation", json_string_at(result, "/bottleneck"));
	EXPECT_SAID(json_string_at(result, "/record_command"), "cpu_core/branch-misses/");
	EXPECT_TRUE(has_shares(json_at(result, "/by_core_type/1"), "bad_speculation=0"));
	EXPECT_EQ(NULL, json_at(result, "/by_core_type/1/bottleneck"));
	EXPECT_STREQ(run.out, stalls_of("--json", run.out).out);
}

static struct json_object *of_shares(const char *rows)
{
	return parse_json(stalls_of("--json", xasprintf("name,count,unit\n%s", rows)).out);
}

TEST(shares_are_checked_as_counts_are)
{
	struct json_object *deep = of_shares(
		"tma_frontend_bound,10,%\ntma_bad_speculation,5,%\ntma_backend_bound,65,%\ntma_retiring,20,%\ntma_memory_bound,50,%\ntma_core_bound,15,%\n");
	struct json_object *partial = of_shares("frontend_bound,30,%\nretiring,20,%\n");

	EXPECT_STREQ("memory_bound", json_string_at(deep, "/bottleneck") ?: "none");
	EXPECT_TRUE(has_shares(partial, "frontend_bound=30 backend_bound=?"));
	EXPECT_TRUE(warns(partial, "missing-event"));
	EXPECT_EQ(NULL, json_at(partial, "/bottleneck"));
	EXPECT_TRUE(warns(of_shares("frontend_bound,70,%\nretiring,60,%\n"), "parts-exceed-slots"));
}

TEST_HARNESS_MAIN
