// SPDX-License-Identifier: GPL-2.0
/* stat -M and -d, and how long stalls says that its deeper levels need. */
#include <math.h>

#include "reader-test.h"

#define BOUND WORKLOAD("bound")

static bool has_vendor_metrics(void)
{
	return !strcmp(model_profile(), "skylake") || !strcmp(model_profile(), "spr");
}

static struct json_object *named(struct json_object *list, const char *name)
{
	for (size_t i = 0; i < json_object_array_length(list); i++)
		if (!strcmp(json_string_at(list, "/%zu/name", i), name))
			return json_at(list, "/%zu", i);
	ksft_exit_fail_msg("no %s in %s\n", name, json_object_to_json_string(list));
}

TEST_F(pmu, a_group_of_metrics_agrees_with_the_truth)
{
	struct json_object *truth, *result, *metrics;

	REQUIRE(has_vendor_metrics(), "needs an emulated Skylake or Sapphire Rapids");
	result = measure_command(
		"stat --json -M TopdownL1,ipc,tsc_frequency -- " BOUND " branch 10", &truth);
	metrics = json_at(result, "/metrics");
	json_object_object_foreach(truth, node, share) {
		char name[64];

		snprintf(name, sizeof(name), "tma_%s", node);
		EXPECT_NEAR(json_double_at(named(metrics, name), "/value"),
			    json_object_get_double(share), 2);
	}
	/* The generic ratio shares the vendor's events, so level 1 still takes no turns. */
	for (size_t i = 0; i < json_object_array_length(json_at(result, "/events")); i++)
		EXPECT_STREQ("exact", json_string_at(result, "/events/%zu/status", i));
	EXPECT_TRUE(json_double_at(named(metrics, "ipc"), "/value") > 0);
	/* On guest time, a tick is a nanosecond. */
	EXPECT_WITHIN(1000 * json_double_at(named(metrics, "tsc_frequency"), "/value"), 990, 1010);
}

TEST_F(pmu, metrics_that_take_turns_have_intervals)
{
	struct json_object *metrics, *dram;

	REQUIRE(has_vendor_metrics(), "needs an emulated Skylake or Sapphire Rapids");
	metrics = json_at(
		measure_command(
			"stat --json -M tma_memory_bound_group,tma_core_bound_group -- " BOUND
			" chase 120",
			NULL),
		"/metrics");
	dram = named(metrics, "tma_dram_bound");
	EXPECT_WITHIN(json_double_at(dram, "/value"), 80, 95);
	EXPECT_TRUE(json_double_at(dram, "/low") < json_double_at(dram, "/value") &&
		    json_double_at(dram, "/value") < json_double_at(dram, "/high"));
	EXPECT_WITHIN(json_double_at(named(metrics, "tma_divider"), "/value"), 0, 1);
}

TEST_F(pmu, an_uncore_metric_is_refused_before_the_command_runs)
{
	struct run run;

	REQUIRE(has_vendor_metrics(), "needs an emulated Skylake or Sapphire Rapids");
	run = run_reader("stat", "-M", "memory_bandwidth_read", "echo", "ran");
	EXPECT_EQ(2, run.status);
	EXPECT_STREQ("", run.out);
	EXPECT_SAID(run.err, "of an uncore PMU");
}

TEST_F(pmu, detail_adds_the_caches)
{
	struct json_object *events;

	REQUIRE(has_vendor_metrics(), "needs an emulated Skylake or Sapphire Rapids");
	events = json_at(measure_command("stat --json -d -- " BOUND " l2", NULL), "/events");
	EXPECT_EQ(12, json_object_array_length(events));
	EXPECT_WITHIN(json_double_at(named(events, "L1-dcache-load-misses"), "/metric/value"), 80,
		      100);
	events = json_at(measure_command("stat --json -dd -e cycles -- " BOUND " l2", NULL),
			 "/events");
	EXPECT_EQ(10, json_object_array_length(events));
}

/* Only the plumbing: on x86 these codes count nothing. */
TEST_F(pmu, a_difference_has_a_count)
{
	struct json_object *result;

	REQUIRE(on_model(), "needs an emulated PMU");
	result = measure_command("stat --json --cpu-model ultrasparc-ii -e cache-misses -- true",
				 NULL);
	EXPECT_STREQ("exact", json_string_at(result, "/events/0/status"));
	EXPECT_STREQ("EC_hit", json_string_at(result, "/events/2/name"));
}

TEST_F(pmu, a_short_run_says_how_long_its_depth_needs)
{
	struct json_object *result;
	const char *message;
	double took, needed;
	char arguments[256];

	REQUIRE(has_vendor_metrics(), "needs an emulated Skylake or Sapphire Rapids");
	result = measure_command("stalls --json -l 4 -- " BOUND " branch 8", NULL);
	message = strstr(json_string_at(result, "/warnings"), "It took") ?: "";
	ASSERT_EQ(2,
		  sscanf(message, "It took %lf ms, and level 4 needs about %lf", &took, &needed));
	EXPECT_EQ(NULL, json_at(result, "/bottleneck"));

	snprintf(arguments, sizeof(arguments), "stalls --json -l 4 -- %s branch %.0f", BOUND,
		 ceil(8 * needed / took));
	result = measure_command(arguments, NULL);
	EXPECT_EQ(NULL, strstr(json_string_at(result, "/warnings"), "too-short"));
	EXPECT_STREQ("branch_mispredicts", json_string_at(result, "/bottleneck") ?: "none");
}

TEST_HARNESS_MAIN
