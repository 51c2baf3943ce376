// SPDX-License-Identifier: GPL-2.0
/* diff on files of counts, ours and perf's. */
#include "diffed.h"
#include "kselftest_harness.h"
#include "require.h"
#include "scratch.h"
#include "util/alloc.h"

#define FILE_OF(name, ...) scratch_text(name, xasprintf(__VA_ARGS__))

static const char *repeated(const char *name, long cycles, double spread)
{
	return FILE_OF(name,
		       " Performance counter stats for './p' (5 runs):\n\n"
		       "  %ld  cycles  ( +-  %.2f%% )\n"
		       "  2000000000  instructions  ( +-  0.01%% )\n\n"
		       "  %.4f +- 0.0010 seconds time elapsed  ( +-  0.10%% )\n",
		       cycles, spread, (double)cycles / 1e9);
}

static const char *single(const char *name, long cycles)
{
	return FILE_OF(name, "name,count\ninstructions,2000000000\ncpu-cycles,%ld\n", cycles);
}

TEST(the_spread_between_runs_decides)
{
	struct json_object *diff =
		diff_json(repeated("a", 1000000000, 0.5), repeated("b", 900000000, 0.5));
	struct diffed cycles = diffed(diff, "cycles");

	EXPECT_TRUE(cycles.change == -1e8 && cycles.significant);
	/* The standard error is 6.73e6; with 7.9 degrees of freedom, three rows take 4.14 of them. */
	EXPECT_EQ(28, lround((cycles.high - cycles.change) / 1e6));
	EXPECT_FALSE(diffed(diff, "instructions").significant);
	EXPECT_STREQ("cycles fell by 10.0% (1.000 G to 900.0 M).",
		     json_string_at(diff, "/summary"));
	EXPECT_EQ(5, json_u64_at(diff, "/after/runs"));
	EXPECT_TRUE(json_object_get_boolean(json_at(diff, "/covers_spread")));
	EXPECT_TRUE(diffed_in(json_at(diff, "/totals/0")).significant);
	EXPECT_EQ(0, json_object_array_length(json_at(diff, "/warnings")));

	diff = diff_json(repeated("a", 1000000000, 4), repeated("b", 900000000, 4));
	EXPECT_FALSE(diffed(diff, "cycles").significant);
}

TEST(our_files_give_what_perfs_do)
{
	const char *a = repeated("a", 1000000000, 0.5), *b = repeated("b", 900000000, 0.5);
	struct json_object *theirs = diff_json(a, b), *ours;

	ASSERT_EQ(0,
		  run_reader("stat", "--from", a, "--json", "-o", scratch_path("a.json")).status);
	ASSERT_EQ(0, run_reader("stat", "--from", b, "--csv", "-o", scratch_path("b.csv")).status);
	ours = diff_json(scratch_path("a.json"), scratch_path("b.csv"));
	EXPECT_GT(100, fabs(diffed(theirs, "cycles").low - diffed(ours, "cycles").low));
	ours = diff_json(scratch_path("a.json"), b);
	EXPECT_EQ(json_double_at(theirs, "/totals/0/low"), json_double_at(ours, "/totals/0/low"));
}

TEST(single_runs_say_what_they_cannot_tell)
{
	struct json_object *diff = diff_json(single("a", 1000), single("b", 990));
	struct diffed cycles = diffed(diff, "cpu-cycles");

	EXPECT_TRUE(cycles.low == -10 && cycles.high == -10);
	EXPECT_FALSE(diffed(diff, "instructions").significant);
	EXPECT_TRUE(diff_warns(diff, "single-runs"));
	EXPECT_STREQ("Between these two single runs, cpu-cycles fell by 1.0% (1000 to 990).",
		     json_string_at(diff, "/summary"));
}

TEST(a_single_run_varies_as_the_repeated_ones_do)
{
	const char *five = repeated("a", 1000000000, 0.5);

	/* The mean's error alone would make this significant. */
	EXPECT_FALSE(diffed(diff_json(five, single("b", 950000000)), "cycles").significant);
	EXPECT_TRUE(diffed(diff_json(five, single("b", 900000000)), "cycles").significant);
}

TEST(a_rounded_mean_is_not_exact)
{
	const char *format = " Performance counter stats for 'p' (5 runs):\n %d page-faults\n";

	EXPECT_FALSE(diffed(diff_json(FILE_OF("a", format, 193), FILE_OF("b", format, 192)),
			    "page-faults")
			     .significant);
}

TEST(a_spread_without_its_runs_is_used)
{
	const char *format = "%d,,cycles,1.00%%,1000,100.00,,\n";
	const char *a = FILE_OF("a", format, 1000000), *b = FILE_OF("b", format, 950000);
	struct json_object *diff = diff_json(a, b);

	EXPECT_TRUE(diff_warns(diff, "runs-assumed") && !diffed(diff, "cycles").significant);
	diff = diff_json(a, b, "-r", "20");
	EXPECT_TRUE(!diff_warns(diff, "runs-assumed") && diffed(diff, "cycles").significant);
}

TEST(multiplexing_error_counts)
{
	const char *format = "name,count,low,high,running\ncycles,%d,%d,%d,0.5\n";
	const char *a = FILE_OF("a", format, 1000, 950, 1050);
	struct json_object *diff = diff_json(a, FILE_OF("b", "500,,cycles,1000,50.00,,\n"));

	EXPECT_TRUE(isnan(diffed(diff, "cycles").low) && !diffed(diff, "cycles").significant);
	EXPECT_TRUE(diff_warns(diff, "no-interval"));
	EXPECT_FALSE(
		diffed(diff_json(a, FILE_OF("b", format, 940, 890, 990)), "cycles").significant);
	EXPECT_TRUE(
		diffed(diff_json(a, FILE_OF("b", format, 800, 750, 850)), "cycles").significant);
}

TEST(runs_are_averaged_and_intervals_added)
{
	const char *runs =
		FILE_OF("a", "run,name,count\n1,cycles,900\n2,cycles,1000\n3,cycles,1100\n");
	const char *intervals = FILE_OF("b", "1.0,400,,cycles,9,100.00,,\n"
					     "2.0,<not counted>,,cycles,0,100.00,,\n"
					     "3.0,350,,cycles,9,100.00,,\n");
	struct json_object *diff = diff_json(runs, intervals);
	struct diffed cycles = diffed(diff, "cycles");

	EXPECT_TRUE(cycles.before == 1000 && cycles.after == 750 && !cycles.significant);
	EXPECT_EQ(3, json_u64_at(diff, "/before/runs"));
	EXPECT_FALSE(diff_warns(diff, "runs-differ"));

	runs = FILE_OF(
		"a", "run,name,count\n1.0,cycles,7\n1.0,faults,1\n2.0,cycles,10\n3.0,cycles,20\n");
	diff = diff_json(runs, runs);
	EXPECT_TRUE(diffed(diff, "cycles").before == 15 && diffed(diff, "faults").before == 1);
	EXPECT_TRUE(diff_warns(diff, "runs-differ"));
}

TEST(cgroups_stay_apart)
{
	const char *format = "cgroup,name,count\n%s,cycles,100\n%s,cycles,300\n";
	struct json_object *diff =
		diff_json(FILE_OF("a", format, "web", "db"), FILE_OF("b", format, "db", "web"));

	EXPECT_EQ(200, diffed_in(json_find(diff, "/rows", "part", "web")).change);
	EXPECT_EQ(-200, diffed_in(json_find(diff, "/rows", "part", "db")).change);
}

/* 4 G slots, of which @issued less 1 G are wasted and a tenth are not delivered. */
static const char *skylake(const char *name, const char *runs, long issued, const char *spread)
{
	return FILE_OF(name,
		       " Performance counter stats for 'p'%s:\n\n"
		       " 1000000000 cycles %s\n 400000000 idq_uops_not_delivered.core %s\n"
		       " %ld uops_issued.any %s\n 1000000000 uops_retired.retire_slots %s\n"
		       " 0 int_misc.recovery_cycles\n",
		       runs, spread, spread, issued, spread, spread);
}

TEST(top_down_nodes_change_in_points)
{
	const char *spread = "( +- 0.50% )";
	struct json_object *diff = diff_json("--cpu-model", "skylake",
					     skylake("a", " (5 runs)", 1800000000, spread),
					     skylake("b", " (5 runs)", 1200000000, spread));
	struct diffed wasted = diffed(diff, "bad_speculation"), retiring = diffed(diff, "retiring");

	EXPECT_EQ(-150, lround(10 * wasted.change));
	EXPECT_TRUE(wasted.significant && wasted.low < -16 && wasted.high > -14);
	EXPECT_EQ(250, lround(10 * retiring.before));
	EXPECT_TRUE(!retiring.significant && retiring.high > 0.5);
	EXPECT_STREQ("points",
		     json_string_at(json_find(diff, "/rows", "name", "retiring"), "/unit"));
	EXPECT_NE(NULL, strstr(json_string_at(diff, "/summary"), "by 15.0 points"));

	diff = diff_json(skylake("a", "", 1800000000, ""), skylake("b", "", 1200000000, ""));
	EXPECT_EQ(150, lround(10 * diffed(diff, "backend_bound").high));
}

TEST(deeper_nodes_follow_their_parents)
{
	const char *base = read_whole_file(skylake("a", "", 1800000000, ""), NULL);
	const char *format =
		"%s 80000000 idq_uops_not_delivered.cycles_0_uops_deliv.core\n %d decode.lcp\n";
	struct json_object *diff = diff_json("--cpu-model", "skylake",
					     FILE_OF("a", format, base, 50000000),
					     FILE_OF("b", format, base, 20000000));
	const char *text = json_object_to_json_string(json_at(diff, "/rows"));

	EXPECT_EQ(-30, lround(10 * diffed(diff, "lcp").change));
	EXPECT_LT(strstr(text, "\"fetch_latency"), strstr(text, "\"lcp"));
	EXPECT_LT(strstr(text, "\"lcp"), strstr(text, "\"bad_speculation"));
}

TEST(perfs_own_shares_are_nodes)
{
	const char *format =
		" Performance counter stats for 'p'%s:\n\n 1000000000 cycles\n"
		" TopdownL1 # %d.0 %% tma_backend_bound\n # 10.0 %% tma_bad_speculation\n"
		" # 10.0 %% tma_frontend_bound\n # %d.0 %% tma_retiring\n";
	struct json_object *diff =
		diff_json(FILE_OF("a", format, "", 50, 30), FILE_OF("b", format, "", 30, 50));

	EXPECT_EQ(5, diff_rows(diff));
	EXPECT_EQ(20, lround(diffed(diff, "retiring").change));
	/* They come without a spread. */
	diff = diff_json(FILE_OF("a", format, " (5 runs)", 50, 30),
			 FILE_OF("b", format, " (5 runs)", 49, 31));
	EXPECT_FALSE(diffed(diff, "retiring").significant);
}

TEST(what_cannot_be_compared_is_refused_or_flagged)
{
	const char *json = "{\"cpu_model\":\"%s\",\"events\":[{\"name\":\"cycles\",\"count\":5}]}";
	const char *run = " Performance counter stats for '%s':\n 5 cycles\n";
	const char *a = single("a", 1000);

	EXPECT_TRUE(is_refused(run_reader("diff", a, FILE_OF("b", "name,count\ncycles:u,5\n")), 1,
			       "no event in common"));
	EXPECT_TRUE(is_refused(run_reader("diff", a, FILE_OF("b", "nothing\n")), 1, "no counts"));
	EXPECT_TRUE(is_refused(
		run_reader("diff", a,
			   FILE_OF("b", "%s%s", xasprintf(run, "old"), xasprintf(run, "new"))),
		1, "a file of its own"));
	EXPECT_TRUE(is_refused(run_reader("diff", a, a, "--cpu-model", "none"), 1, "none"));
	EXPECT_TRUE(diff_warns(diff_json(a, FILE_OF("b", json, "skylake")), "different-events"));
	EXPECT_TRUE(
		diff_warns(diff_json(FILE_OF("b", json, "skylake"), FILE_OF("c", json, "amdzen4")),
			   "different-cpus"));
}

TEST(repeated_runs_keep_the_spread_of_their_time)
{
	const char *path = scratch_path("runs.json");
	const char *times = "name,count,run,elapsed\nc,1,1,1\nc,1,2,2\nc,1,3,3\n";
	struct diffed elapsed;

	elapsed = diffed_in(
		json_at(diff_json(FILE_OF("a", "%s", times), scratch_path("a")), "/totals/0"));
	/* 0.816 s, and 5.598 of them for two rows at 4 degrees of freedom. */
	EXPECT_EQ(457, lround(elapsed.high / 1e7));

	REQUIRE(!run_shell("$READER stat --via perf -e task-clock -r 3 --json -o %s true", path)
			 .status,
		"needs perf events");
	EXPECT_LT(0, json_double_at(diff_json(path, path), "/totals/0/high"));
}

TEST_HARNESS_MAIN
