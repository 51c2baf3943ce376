// SPDX-License-Identifier: GPL-2.0
/* Top-down for each function, and to level 3, against the emulated PMU's truth. */
#include <math.h>

#include "between.h"
#include "reader-test.h"
#include "scratch.h"
#include "synth.h"
#include "workloads/alternate.h"

#define TIME_LIMIT 3000
#define POINTS 5
#define CALLS_ALONE 2000

static const struct {
	const char *key;
	enum model_slots category;
} nodes[] = {
	{ "frontend_bound", MODEL_FRONTEND_BOUND },
	{ "bad_speculation", MODEL_BAD_SPECULATION },
	{ "backend_bound", MODEL_BACKEND_BOUND },
	{ "retiring", MODEL_RETIRING },
};

static const struct function_under_test {
	const char *name;
	void (*run)(void);
	enum model_slots bottleneck;
} functions[] = {
	{ "waits_for_memory", waits_for_memory, MODEL_BACKEND_BOUND },
	{ "mispredicts", mispredicts, MODEL_BAD_SPECULATION },
	{ "retires", retires, MODEL_RETIRING },
};

struct truth {
	double slots[MODEL_ALL_SLOTS + 1], instructions, cycles;
};

static void add_truth(struct truth *truth, double sign)
{
	uint64_t cycles = strncmp(model_profile(), "zen", 3) ? 0x3c : 0x76;

	for (int i = 0; i <= MODEL_ALL_SLOTS; i++)
		truth->slots[i] += sign * (double)model_slots(MODEL_THIS_CPU, i, MODEL_USER);
	truth->instructions += sign * (double)model_instructions(MODEL_THIS_CPU, MODEL_USER);
	truth->cycles += sign * (double)model_event(MODEL_THIS_CPU, cycles, MODEL_USER);
}

static struct truth run_alone(void (*function)(void))
{
	struct truth truth = { 0 };

	link_ring();
	model_force_tracing(true);
	/* Until the caches hold nothing from before. */
	for (int i = 0; i < 3 * CALLS_ALONE; i++)
		function();
	add_truth(&truth, -1);
	for (int i = 0; i < CALLS_ALONE; i++)
		function();
	add_truth(&truth, 1);
	model_force_tracing(false);
	return truth;
}

static double true_percent(const struct truth *truth, enum model_slots category)
{
	return 100 * truth->slots[category] / truth->slots[MODEL_ALL_SLOTS];
}

static struct json_object *record_alternation(const char *options, int millions)
{
	const char *trace = scratch_path("trace");
	struct run run = run_shell("$READER record --topdown %s -o %s -- %s %d", options, trace,
				   WORKLOAD("alternate"), millions);

	if (run.status)
		ksft_exit_fail_msg("record: status %d: %s", run.status, run.err);
	return report_json(trace);
}

/* Each figure must be within @points of the function alone, or with 0 within its own interval. */
static void expect_as_alone(struct __test_metadata *_metadata, struct json_object *report,
			    const struct function_under_test *function, double points)
{
	struct json_object *row = json_find(report, "/rows", "symbol", function->name);
	struct truth alone = run_alone(function->run);
	double ipc = alone.instructions / alone.cycles, worst = 0;

	ASSERT_NE(NULL, json_at(row, "/stalls/retiring"))
	TH_LOG("%s has no top-down", function->name);
	EXPECT_GT(true_percent(&alone, function->bottleneck), 50);
	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++) {
		double truth = true_percent(&alone, nodes[i].category);
		double seen = json_double_at(row, "/stalls/%s", nodes[i].key);
		double error = fmax(json_double_at(row, "/stalls_high/%s", nodes[i].key) - seen,
				    seen - json_double_at(row, "/stalls_low/%s", nodes[i].key));

		/* An error is two sigma. */
		error = points ?: 2.5 * error + 1;
		EXPECT_BETWEEN(seen, truth - error, truth + error);
		worst = fmax(worst, fabs(seen - truth));
	}
	ksft_print_msg("%s: within %.1f points; IPC %.2f, alone %.2f; skid %.1f%%\n",
		       function->name, worst, json_double_at(row, "/ipc"), ipc,
		       json_object_get_double(json_at(row, "/skid_percent")));
	if (!points)
		return;
	EXPECT_BETWEEN(json_double_at(row, "/ipc"), 0.9 * ipc, 1.1 * ipc);
	EXPECT_BETWEEN(json_double_at(row, "/skid_percent"), 0, 1);
}

static bool has_level_1(void)
{
	static const char *const without[] = { "nehalem",   "westmere", "future", "amd-legacy",
					       "bulldozer", "zen2",	"none" };

	for (size_t i = 0; i < ARRAY_SIZE(without); i++)
		if (!strcmp(model_profile(), without[i]))
			return false;
	return on_model();
}

#define REQUIRE_LEVEL_1()                                          \
	REQUIRE(has_level_1() && strcmp(model_profile(), "core2"), \
		"needs an emulated PMU that counts slots")

/* Ten seconds with the defaults. The largest standard error is then about 1.3 points. */
TEST_F_TIMEOUT(pmu, alternating_functions_are_within_five_points_of_alone, TIME_LIMIT)
{
	struct json_object *report;

	REQUIRE_LEVEL_1();
	report = record_alternation("", 20000);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		expect_as_alone(_metadata, report, &functions[i], POINTS);
	/* It runs an instruction or two between calls, which is short even against no skid. */
	EXPECT_GE(json_double_at(json_find(report, "/rows", "symbol", "main"), "/skid_percent"),
		  10);
}

TEST_F_TIMEOUT(pmu, a_short_run_is_within_its_errors, TIME_LIMIT)
{
	struct json_object *report;

	REQUIRE_LEVEL_1();
	pin(nr_online() - 1);
	report = record_alternation("-c 50000", 200);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		expect_as_alone(_metadata, report, &functions[i], 0);
}

/* Without the fixture, as perf leaves its event selects behind. */
TEST(through_perf_events_it_is_within_its_errors)
{
	struct json_object *report;

	REQUIRE_LEVEL_1();
	report = record_alternation("--via perf --all-user -c 50000", 200);
	EXPECT_STREQ("perf", json_string_at(report, "/via"));
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		expect_as_alone(_metadata, report, &functions[i], 0);
}

/* A third of each function's samples then land in the next. */
TEST_F_TIMEOUT(pmu, a_long_skid_is_said_and_is_in_the_errors, TIME_LIMIT)
{
	struct json_object *report;

	REQUIRE_LEVEL_1();
	model_set_skid(300);
	report = record_alternation("--all-user -c 20000", 100);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		expect_as_alone(_metadata, report, &functions[i], 0);
	EXPECT_NE(NULL, json_find(report, "/notes", "code", "topdown-skid"));
}

TEST_F(pmu, without_level_1_it_is_refused_before_the_command_runs)
{
	struct run run;

	REQUIRE(on_model() ? !has_level_1() : !has_feature(PMUSTALL_FEATURE_COUNTERS),
		"needs an emulated CPU without a top-down model");
	run = run_reader("record", "--topdown", "-o", scratch_path("trace"), "echo", "ran");
	EXPECT_EQ(1, run.status);
	EXPECT_SAID(run.err, "--topdown");
	EXPECT_STREQ("", run.out);
	EXPECT_NE(0, access(scratch_path("trace"), F_OK));
}

static void expect_at_level_3(struct __test_metadata *_metadata, const char *loop, size_t expected)
{
	static const char *const causes[] = { "dram_bound", "l2_bound", "divider",
					      "icache_misses" };
	struct run run = run_shell("$READER stalls -l 3 --json -- %s %s", WORKLOAD("bound"), loop);
	struct json_object *result;

	ASSERT_EQ(0, run.status)
	TH_LOG("%s", run.err);
	result = parse_json(strchr(run.err, '{'));
	EXPECT_STREQ(causes[expected], json_string_at(result, "/bottleneck") ?: "none");
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		double percent = json_double_at(result, "/percent/%s", causes[i]);

		ksft_print_msg("%s: %s is %.1f\n", loop, causes[i], percent);
		EXPECT_BETWEEN(percent, i == expected ? 60 : 0, i == expected ? 100 : 20);
	}
}

TEST_F_TIMEOUT(pmu, one_run_at_level_3_tells_four_loops_apart, TIME_LIMIT)
{
	REQUIRE(!strcmp(model_profile(), "skylake") || !strcmp(model_profile(), "spr"),
		"needs an emulated PMU with the events of level 3");
	expect_at_level_3(_metadata, "chase 500", 0);
	expect_at_level_3(_metadata, "l2 400", 1);
	expect_at_level_3(_metadata, "divide 300", 2);
	expect_at_level_3(_metadata, "icache 200", 3);
}

TEST_HARNESS_MAIN
