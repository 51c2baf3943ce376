// SPDX-License-Identifier: GPL-2.0
/* record --mem on the emulated PMU, whose caches are known, beside perf mem. */
#include <math.h>

#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "lib/synth.h"

#define TIME_LIMIT 300
#define PROGRAM WORKLOAD("data")
/* The model's, in cycles. */
#define DRAM_LATENCY 72

#define REQUIRE_MEMORY()                                               \
	REQUIRE(on_model() && (has_feature(PMUSTALL_FEATURE_IBS_OP) || \
			       has_feature(PMUSTALL_FEATURE_PRECISE)), \
		"needs the emulated PMU, with PEBS or IBS")

/* Not the module's fixture, which would take what perf leaves in the registers for a fault. */
FIXTURE(memory)
{
	int unused;
};

FIXTURE_SETUP(memory)
{
}

FIXTURE_TEARDOWN(memory)
{
	if (on_model())
		model_reset();
}

/* Every load counts, not only the slow ones. */
static const char *all_accesses(void)
{
	return is_intel() ? "-e mem-loads/ldlat=3/u,mem-stores:u -c 10007" :
			    "-e ibs_op/cnt_ctl=1/u -c 30011";
}

static const char *record(const char *options, const char *command)
{
	const char *trace = scratch_path("trace");
	struct run run = run_shell("$READER record --mem %s -o %s -- %s", options, trace, command);

	if (run.status)
		errx(EXIT_FAILURE, "%s", run.err);
	return trace;
}

static void expect_large_array_first(struct __test_metadata *_metadata, const char *trace)
{
	struct json_object *report = report_json("--sort", "data", trace);

	EXPECT_STREQ("large_array", json_string_at(report, "/rows/0/data"));
	EXPECT_STREQ("DRAM", json_string_at(report, "/rows/0/level"));
	EXPECT_EQ(DRAM_LATENCY, lround(json_double_at(report, "/rows/0/latency")));
	EXPECT_GT(json_double_at(report, "/rows/0/percent"), 70);
	EXPECT_GT(json_double_at(report, "/events/0/coverage"), 0.95);
}

TEST_F_TIMEOUT(memory, the_array_that_misses_comes_first, TIME_LIMIT)
{
	REQUIRE_MEMORY();
	model_set_random_skid(100, 300, 1);
	expect_large_array_first(_metadata, record("", PROGRAM " arrays 4000000"));
}

TEST_F_TIMEOUT(memory, perf_events_give_the_same, TIME_LIMIT)
{
	REQUIRE_MEMORY();
	expect_large_array_first(_metadata, record("--via perf", PROGRAM " arrays 4000000"));
}

/* This perf mem cannot record on AMD, so there perf record does. */
TEST_F_TIMEOUT(memory, perf_mem_agrees, TIME_LIMIT)
{
	REQUIRE_MEMORY();
	struct run perf = run_shell(
		"cd %s && perf %s -q --no-bpf-event -B -N -o perf.data -- %s arrays 1000000 && "
		"perf mem report -i perf.data --stdio -q -s mem,dso_daddr,symbol | grep -m 1 %%",
		scratch_path(""),
		is_intel() ? "mem -t load record -c 10007" :
			     "record -d -W -e ibs_op/cnt_ctl=1/ -c 30000",
		PROGRAM);
	struct json_object *report = report_json("--sort", "level,symbol",
						 record(all_accesses(), PROGRAM " arrays 1000000"));

	EXPECT_SAID(perf.out, "RAM");
	EXPECT_SAID(perf.out, "sum_arrays");
	EXPECT_STREQ("DRAM", json_string_at(report, "/rows/0/level"));
	EXPECT_STREQ("sum_arrays", json_string_at(report, "/rows/0/symbol"));
}

TEST_F_TIMEOUT(memory, names_outlast_the_program, TIME_LIMIT)
{
	REQUIRE_MEMORY();
	const char *copy = scratch_path("data");
	struct json_object *report, *small;
	char *command;

	ASSERT_EQ(0, run_command("cp", PROGRAM, copy).status);
	ASSERT_GT(asprintf(&command, "%s arrays 1000000", copy), 0);
	setenv("PMUSTALL_BUILD_ID_CACHE", "", 1);
	record(all_accesses(), command);
	ASSERT_EQ(0, unlink(copy));
	expect_large_array_first(_metadata, scratch_path("trace"));
	report = report_json("--sort", "data", scratch_path("trace"));
	small = json_find(report, "/rows", "data", "small_array");
	ASSERT_NE(NULL, small);
	EXPECT_STREQ("L1", json_string_at(small, "/level"));
}

TEST_F_TIMEOUT(memory, mappings_name_the_rest, TIME_LIMIT)
{
	REQUIRE_MEMORY();
	static const char *const names[] = { "[heap]", "[stack]", "[anon]", "constant_table" };
	struct json_object *report = report_json(record(all_accesses(), PROGRAM " places 4000000"));

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_GT(report_samples(report, "data", names[i]), 20)
		TH_LOG("%s", names[i]);
	}
	EXPECT_EQ(0, report_samples(report, "data", "[unknown]"));
	report = report_json(record(all_accesses(), PROGRAM " moved 4000000"));
	EXPECT_GT(report_samples(report, "data", "[anon]"), 20);
	EXPECT_EQ(0, report_samples(report, "data", "[unknown]"));
}

TEST_F_TIMEOUT(memory, a_running_process_has_its_data_too, TIME_LIMIT)
{
	REQUIRE_MEMORY();
	struct run run = run_shell("%s arrays 1000000000 & sleep 0.02; "
				   "$READER record --mem -o %s -p $! -- sleep 0.05; kill $!",
				   PROGRAM, scratch_path("trace"));

	ASSERT_EQ(0, run.status)
	TH_LOG("%s", run.err);
	expect_large_array_first(_metadata, scratch_path("trace"));
}

TEST_F_TIMEOUT(memory, neighbours_share_one_line, TIME_LIMIT)
{
	REQUIRE_MEMORY();
	REQUIRE(nr_online() > 1, "needs two CPUs");
	struct json_object *report =
		report_json(record(all_accesses(), PROGRAM " neighbours 2000000"));
	struct json_object *line = json_at(report, "/shared_lines/0");

	EXPECT_STREQ("false sharing", json_string_at(line, "/kind"));
	EXPECT_STREQ("0",
		     json_string_at(json_find(line, "/accesses", "data", "left_counter"), "/cpus"));
	EXPECT_STREQ("1", json_string_at(json_find(line, "/accesses", "data", "right_counter"),
					 "/cpus"));
	EXPECT_GT(report_samples(report, "data", "left_alone"), 20);
	EXPECT_EQ(NULL, strstr(json_string_at(report, "/shared_lines"), "_alone"));
}

TEST_HARNESS_MAIN
