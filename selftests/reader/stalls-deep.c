// SPDX-License-Identifier: GPL-2.0
/* stalls --from below level 2: the vendors' formulas, the pruned tree and the verdict. */
#include "stalls-test.h"

/*
 * A file of deep/ has four paragraphs: options, made-up counts, the shares that toplev (TMA 5.1)
 * computes from them, and the nodes that it finds over their thresholds.
 */
struct reference {
	char *options, *counts, *shares, *over_threshold;
};

static char *next_paragraph(char **rest)
{
	char *start = *rest, *end = strstr(start, "\n\n") ?: strrchr(start, '\n');

	*end = '\0';
	*rest = end + 2;
	for (char *at = start; (at = strchr(at, '\n'));)
		*at = ' ';
	return start;
}

static struct reference reference(const char *name, int level)
{
	char *rest =
		read_whole_file(xasprintf(SOURCE_PATH("selftests/reader/deep/%s.txt"), name), NULL);
	struct reference it;

	it.options = xasprintf("-l %d %s", level, next_paragraph(&rest));
	it.counts = next_paragraph(&rest);
	it.shares = next_paragraph(&rest);
	it.over_threshold = next_paragraph(&rest);
	return it;
}

static bool has_word(const char *words, const char *word, const char *after)
{
	return strstr(xasprintf(" %s ", words), xasprintf(" %s%s", word, after));
}

static const char *bottleneck(struct json_object *result)
{
	return json_string_at(result, "/bottleneck") ?: "none";
}

TEST(every_node_and_threshold_agrees_with_toplev)
{
	static const char *const cases[][3] = {
		{ "skylake-cache-smt-thread", "thread", "l3_hit_latency" },
		{ "skylakex-mispredict-smt-core", "core", "branch_mispredicts" },
		{ "skylakex-dram", "off", "local_mem" },
		{ "icelake-microcode", "off", "cisc" },
		{ "icelakex-cache-smt-thread", "thread", "l3_hit_latency" },
		{ "sapphirerapids-divider", "off", "divider" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct reference it = reference(cases[i][0], 6);
		struct json_object *result = stalls_json(it.options, it.counts);
		const char *over = json_string_at(result, "/over_threshold");

		EXPECT_TRUE(has_shares(result, it.shares)) TH_LOG("%s", cases[i][0]);
		EXPECT_STREQ(cases[i][1], json_string_at(result, "/smt"));
		EXPECT_STREQ(cases[i][2], bottleneck(result));
		json_object_object_foreach(json_at(result, "/percent"), node, share) {
			bool is_over = share && strstr(over, xasprintf("\"%s\"", node));

			if (!has_word(it.shares, node, "="))
				continue;
			EXPECT_EQ(has_word(it.over_threshold, node, " "), is_over)
			TH_LOG("%s: %s", cases[i][0], node);
		}
	}
}

TEST(the_text_is_pruned_and_nothing_is_rescaled)
{
	struct reference it = reference("skylakex-dram", 6);
	struct json_object *result = stalls_json(it.options, it.counts);
	const char *text = stalls(it.options, it.counts).out;

	EXPECT_SAID(text, "    Memory bound            69.0%  slots");
	EXPECT_SAID(text, "      DRAM bound            53.5%  cycles");
	EXPECT_SAID(text, "          Local mem         76.5%  estimate");
	/* A sibling of a node that is over its threshold stays, and its children go. */
	EXPECT_SAID(text, "Store bound");
	EXPECT_EQ(NULL, strstr(text, "Store latency"));
	EXPECT_EQ(NULL, strstr(text, "Divider"));
	EXPECT_NE(NULL, json_at(result, "/percent/store_latency"));
	EXPECT_STREQ("store_bound", json_string_at(result, "/nodes/store_latency/parent"));
	EXPECT_STREQ("uops", json_string_at(result, "/nodes/fp_vector/share_of"));
	EXPECT_SAID(stalls(xasprintf("--csv %s", it.options), it.counts).out, ",node,port_0,");
	EXPECT_STREQ("pmustall-read record -g -e MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM:pp -- COMMAND",
		     json_string_at(result, "/record_command"));
}

TEST(the_depth_is_the_one_asked_for)
{
	struct reference it = reference("skylakex-dram", 3);
	struct json_object *result = stalls_json(it.options, it.counts);
	struct run saved = stalls(xasprintf("--json %s", it.options), it.counts);

	EXPECT_EQ(3, json_u64_at(result, "/level"));
	EXPECT_STREQ("dram_bound", bottleneck(result));
	EXPECT_SAID(json_string_at(result, "/record_command"), "-e MEM_LOAD_RETIRED.L3_MISS:pp ");
	EXPECT_FALSE(json_object_object_get_ex(json_at(result, "/percent"), "mem_latency", NULL));
	EXPECT_STREQ(saved.out, run_reader("stalls", "--json", "-l", "3", "--from",
					   scratch_text("own", saved.out))
					.out);
	EXPECT_STREQ("dram_bound", bottleneck(stalls_json("-l 3", it.counts)));
}

/* Sapphire Rapids, 70% memory bound, with the stalls for L1, L2, L3 and DRAM in thousandths. */
static struct json_object *memory_bound(int l1, int l2, int l3, int dram, int error)
{
	const char *path = scratch_text(
		"counts.csv",
		xasprintf("name,count,low,high,running\nslots,6000\ncycles,1000\n"
			  "topdown-retiring,1200\ntopdown-bad-spec,0\ntopdown-fe-bound,0\n"
			  "topdown-be-bound,4800\ntopdown-mem-bound,4200\ntopdown-heavy-ops,0\n"
			  "topdown-fetch-lat,0\ntopdown-br-mispredict,0\nINT_MISC.UOP_DROPPING,0\n"
			  "EXE_ACTIVITY.BOUND_ON_STORES,0\nEXE_ACTIVITY.BOUND_ON_LOADS,%d\n"
			  "MEMORY_ACTIVITY.STALLS_L1D_MISS,%d,%d,%d,0.5\n"
			  "MEMORY_ACTIVITY.STALLS_L2_MISS,%d\nMEMORY_ACTIVITY.STALLS_L3_MISS,%d\n",
			  l1 + l2 + l3 + dram, l2 + l3 + dram, l2 + l3 + dram - error,
			  l2 + l3 + dram + error, l3 + dram, dram));

	return parse_json(
		run_reader("stalls", "--json", "-l", "3", "--cpu-model", "spr", "--from", path)
			.out);
}

TEST(the_verdict_goes_as_deep_as_the_intervals_allow)
{
	struct json_object *overlapping = memory_bound(0, 300, 0, 400, 120);

	EXPECT_STREQ("dram_bound", bottleneck(memory_bound(0, 300, 0, 400, 80)));
	EXPECT_STREQ("memory_bound", bottleneck(overlapping));
	EXPECT_SAID(json_string_at(overlapping, "/verdict"),
		    "'L2 bound' may cost as much as 'DRAM");
	/* It leads, and is over its threshold, but explains little. */
	EXPECT_STREQ("memory_bound", bottleneck(memory_bound(10, 80, 10, 10, 1)));
}

/* The node is max(x, 0), and x is -1 give or take 8. */
TEST(a_clamped_node_keeps_its_interval)
{
	struct json_object *result = memory_bound(-10, 300, 0, 400, 80);

	EXPECT_TRUE(has_shares(result, "l1_bound=0"));
	EXPECT_EQ(7, lround(json_double_at(result, "/intervals/l1_bound/high")));
}

TEST(a_node_far_below_zero_is_unknown_and_no_verdict_passes_it)
{
	struct json_object *result = memory_bound(0, 300, -100, 400, 1);

	EXPECT_TRUE(has_shares(result, "l3_bound=? dram_bound=40"));
	EXPECT_TRUE(warns(result, "negative-estimate"));
	EXPECT_TRUE(warns(result, "missing-event"));
	EXPECT_STREQ("memory_bound", bottleneck(result));
}

static char *with_count(const char *counts, const char *name, const char *value)
{
	const char *at = strstr(counts, xasprintf(" %s=", name)) + strlen(name) + 2;

	return xasprintf("%.*s%s%s", (int)(at - counts), counts, value, strchrnul(at, ' '));
}

/* Skylake divides its L2 stalls by L1 misses. */
TEST(what_never_happened_costs_nothing)
{
	static const char *const zeroes[] = { "MEM_LOAD_RETIRED.L2_HIT", "MEM_LOAD_RETIRED.FB_HIT",
					      "MEM_LOAD_RETIRED.L1_MISS",
					      "L1D_PEND_MISS.FB_FULL:c1" };
	struct reference it = reference("skylakex-dram", 3);

	for (size_t i = 0; i < ARRAY_SIZE(zeroes); i++)
		it.counts = with_count(it.counts, zeroes[i], "0");
	EXPECT_TRUE(has_shares(stalls_json(it.options, it.counts), "l2_bound=0"));
	EXPECT_STREQ("dram_bound", bottleneck(stalls_json(it.options, it.counts)));
}

/* Skylake's L2 bound is some part of the 10% that it stalls between L1 and L2. */
TEST(counts_of_zero_leave_an_interval_of_sense)
{
	const char *path = scratch_text(
		"counts.csv",
		"name,count,low,high,running\ncycles,1000\nUOPS_RETIRED.RETIRE_SLOTS,1000\n"
		"CYCLE_ACTIVITY.STALLS_L1D_MISS,100\nCYCLE_ACTIVITY.STALLS_L2_MISS,0\n"
		"MEM_LOAD_RETIRED.L2_HIT,0,0,30,0.1\nMEM_LOAD_RETIRED.FB_HIT,0,0,30,0.1\n"
		"MEM_LOAD_RETIRED.L1_MISS,0,0,30,0.1\nL1D_PEND_MISS.FB_FULL:c1,0,0,30,0.1\n");
	struct json_object *result = parse_json(
		run_reader("stalls", "--json", "-l", "3", "--cpu-model", "skylake", "--from", path)
			.out);

	EXPECT_EQ(10, lround(json_double_at(result, "/intervals/l2_bound/high")));
	EXPECT_FALSE(warns(result, "no-interval"));
}

/* The same work, spread over a run that is ten times as long. */
TEST(the_clock_rate_does_not_depend_on_the_elapsed_time)
{
	struct reference it = reference("skylakex-dram", 6);
	const char *ns = strstr(it.counts, "duration_time=") + strlen("duration_time=");
	char *sleeping = xasprintf("task-clock=%f %s0", strtod(ns, NULL) / 1e6 + 0.0001, it.counts);
	struct json_object *result = stalls_json(it.options, sleeping);

	EXPECT_TRUE(has_shares(result, it.shares));
	EXPECT_FALSE(warns(result, "tsc-rate-assumed"));
	EXPECT_TRUE(warns(stalls_json(it.options, it.counts), "tsc-rate-assumed"));
}

TEST(a_small_cores_nodes_hang_under_our_names)
{
	struct json_object *result = stalls_json(
		"-l 3 --cpu-model sierraforest",
		"cycles=1000 TOPDOWN_FE_BOUND.ALL_P=3000 TOPDOWN_FE_BOUND.FRONTEND_LATENCY=2400 TOPDOWN_FE_BOUND.ICACHE=1800");

	EXPECT_TRUE(has_shares(result, "fetch_latency=40 icache_misses=30"));
	EXPECT_STREQ("fetch_latency", json_string_at(result, "/nodes/icache_misses/parent"));
	EXPECT_STREQ("slots", json_string_at(result, "/nodes/icache_misses/share_of"));
	EXPECT_SAID(json_string_at(result, "/over_threshold"), "icache_misses");
}

TEST(a_cpu_without_deeper_levels_says_so)
{
	struct run run = stalls("--json -l 4 --cpu-model zen4", "cycles=1000 ex_ret_ops=2400");

	EXPECT_EQ(0, run.status);
	EXPECT_TRUE(warns(parse_json(run.out), "no-deeper-levels"));
	EXPECT_EQ(2, json_u64_at(parse_json(run.out), "/level"));
}

/* A copy of the reader finds no lists beside itself. */
TEST(names_need_no_event_list)
{
	const char *file = file_of(
		"cycles=1000 cpu/IDQ_UOPS_NOT_DELIVERED.CORE,cmask=4/=50 IDQ_UOPS_NOT_DELIVERED.CORE=400");
	struct run run;

	if (!access("/usr/share/pmustall", F_OK) || !access("/usr/local/share/pmustall", F_OK))
		SKIP(return, "needs a machine with no installed event lists");
	run = run_shell("cp $READER %1$s && %1$s stalls --json --cpu-model skylake --from %2$s",
			scratch_path("reader"), file);
	EXPECT_TRUE(has_shares(parse_json(run.out), "frontend_bound=10 fetch_latency=5"));
	run = run_command(scratch_path("reader"), "stalls", "--print-events", "--cpu-model",
			  "skylake");
	EXPECT_EQ(1, run.status);
	EXPECT_SAID(run.err, "--events-dir");
}

TEST_HARNESS_MAIN
