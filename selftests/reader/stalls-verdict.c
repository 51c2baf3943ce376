// SPDX-License-Identifier: GPL-2.0
/* stalls --from: the ranking, the verdict, and the checks that withhold it. */
#include "stalls-test.h"

#define SPR "--cpu-model sapphirerapids"

/* Level 1 and the first child of each node, in tenths of a percent. */
struct tree {
	int frontend, latency, speculation, mispredicts, backend, memory, retiring, heavy;
};

static char *counts_of(struct tree tree)
{
	return xasprintf(
		"slots=1000 INT_MISC.UOP_DROPPING=0 topdown-fe-bound=%d topdown-fetch-lat=%d topdown-bad-spec=%d topdown-br-mispredict=%d topdown-be-bound=%d topdown-mem-bound=%d topdown-retiring=%d topdown-heavy-ops=%d",
		tree.frontend, tree.latency, tree.speculation, tree.mispredicts, tree.backend,
		tree.memory, tree.retiring, tree.heavy);
}

static const char *ranking(struct json_object *result)
{
	char *keys = NULL;

	for (size_t i = 0; i < json_object_array_length(json_at(result, "/over_threshold")); i++)
		list_append(&keys, " ", "%s", json_string_at(result, "/over_threshold/%zu", i));
	return keys ?: "";
}

static const char *bottleneck(struct json_object *result)
{
	return json_string_at(result, "/bottleneck") ?: "none";
}

static const struct {
	struct tree tree;
	const char *bottleneck, *ranking;
} verdicts[] = {
	/* The only child over its threshold is smaller than its sibling, and than mispredicts. */
	{ { 100, 50, 246, 246, 296, 164, 358, 10 },
	  "backend_bound",
	  "backend_bound bad_speculation branch_mispredicts core_bound" },
	/* It is the larger child, but another level 1 node is larger still. */
	{ { 100, 50, 280, 270, 300, 220, 320, 10 },
	  "backend_bound",
	  "backend_bound bad_speculation branch_mispredicts memory_bound" },
	{ { 100, 50, 160, 150, 500, 380, 240, 10 },
	  "memory_bound",
	  "backend_bound memory_bound bad_speculation branch_mispredicts core_bound" },
	/* Heavy operations put Retiring on the list, but it is no cause for that. */
	{ { 100, 50, 50, 40, 300, 280, 550, 120 },
	  "memory_bound",
	  "retiring backend_bound memory_bound heavy_operations" },
	{ { 100, 50, 50, 40, 150, 100, 700, 300 },
	  "heavy_operations",
	  "retiring heavy_operations" },
	/* The backend is under its threshold, and yet costs more. */
	{ { 160, 150, 50, 40, 190, 100, 600, 10 }, "none", "frontend_bound fetch_latency" },
	/* A child is not over its threshold unless its parent is. */
	{ { 140, 130, 140, 130, 190, 20, 530, 10 }, "none", "" },
};

TEST(the_verdict_is_never_a_smaller_cause_beside_a_larger)
{
	for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++) {
		EXPECT_STREQ(verdicts[i].bottleneck,
			     bottleneck(stalls_json(SPR, counts_of(verdicts[i].tree))))
		TH_LOG("case %zu", i);
	}
}

TEST(every_node_over_its_threshold_is_ranked)
{
	char *counts = counts_of(verdicts[0].tree);

	for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++)
		EXPECT_STREQ(verdicts[i].ranking,
			     ranking(stalls_json(SPR, counts_of(verdicts[i].tree))));
	EXPECT_SAID(stalls(SPR, counts).out, "Branch mispredicts      24.6%  > 10%\n  Core bound");
	EXPECT_SAID(stalls("--csv " SPR, counts).out, ",over_threshold,core_bound,13.2");
	EXPECT_STREQ("backend_bound bad_speculation", ranking(stalls_json("-l 1 " SPR, counts)));
}

/* On Zen 4 no node is a remainder, so nothing comes out negative. Retiring is 70%. */
static char *zen4(int retired_later)
{
	return xasprintf(
		"r76=1000@50.00 r1000001a0=600@50.00 r100001ea0=1200@50.00 r1000060a0=0@50.00 r7aa=4200@50.00 rc1=4200@50.00 r76=1000@40.00 rc1=%d@40.00 r1000000c2=0@40.00",
		retired_later);
}

TEST(a_child_above_its_parent_is_flagged_in_every_format)
{
	const char *const cases[][3] = {
		{ SPR, counts_of((struct tree){ 690, 704, 100, 50, 110, 50, 100, 10 }),
		  "Fetch latency, at 70.40%, is above its parent Frontend bound, at 69.00%" },
		{ "--cpu-model amdzen4", zen4(4320),
		  "Light operations, at 72.00%, is above its parent Retiring, at 70.00%" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct run csv = stalls(xasprintf("--csv %s", cases[i][0]), cases[i][1]);

		EXPECT_TRUE(warns(stalls_json(cases[i][0], cases[i][1]), "child-exceeds-parent"));
		EXPECT_SAID(stalls(cases[i][0], cases[i][1]).out, "above its parent");
		EXPECT_SAID(csv.out, cases[i][2]);
		EXPECT_EQ(0, csv.status);
	}
	EXPECT_FALSE(warns(stalls_json("--cpu-model amdzen4", zen4(4200)), "child-exceeds-parent"));
}

TEST(children_that_miss_their_parent_are_flagged_and_not_blamed)
{
	struct json_object *above = stalls_json("--cpu-model amdzen4", zen4(5400));

	EXPECT_TRUE(warns(stalls_json("--cpu-model amdzen4", zen4(3000)), "children-disagree"));
	EXPECT_TRUE(warns(above, "child-exceeds-parent"));
	EXPECT_STRNE("light_operations", bottleneck(above));
	EXPECT_STREQ("light_operations",
		     bottleneck(stalls_json("--cpu-model amdzen4", zen4(4230))));
}

/* Fetch latency is 18% beside a frontend of 10%, give or take @points. */
static struct run with_uncertain_child(int points)
{
	const char *path = scratch_text(
		"counts.csv",
		xasprintf(
			"name,count,low,high,running\ncycles,1000,,,1\nr19c,400,,,1\nr10e,600,,,1\nr2c2,600,,,1\nr10d,0,,,1\nr400019c,180,%d,%d,0.5\n",
			180 - 10 * points, 180 + 10 * points));

	return run_reader("stalls", "--cpu-model", "skylake", "--from", path);
}

TEST(what_the_interval_explains_is_no_refusal)
{
	EXPECT_EQ(1, with_uncertain_child(1).status);
	EXPECT_EQ(0, with_uncertain_child(9).status);
	EXPECT_SAID(with_uncertain_child(9).out, "above its parent");
}

/* Level 1 adds up to 110%. The frontend has 40 of them, give or take @points. */
static struct json_object *with_uncertain_total(int points)
{
	const char *path = scratch_text(
		"counts.csv",
		xasprintf(
			"name,count,low,high,running\nr76,1000,,,1\nr7aa,1200,,,1\nrc1,1200,,,1\nr100001ea0,3000,,,1\nr1000060a0,0,,,1\nr1000001a0,2400,%d,%d,0.5\n",
			2400 - 60 * points, 2400 + 60 * points));

	return parse_json(
		run_reader("stalls", "--json", "--cpu-model", "zen4", "--from", path).out);
}

TEST(a_total_within_its_interval_is_flagged_and_not_refused)
{
	EXPECT_TRUE(warns(with_uncertain_total(2), "parts-exceed-slots"));
	EXPECT_TRUE(warns(with_uncertain_total(8), "parts-imprecise"));
	EXPECT_EQ(NULL, json_at(with_uncertain_total(8), "/refused"));
}

/* The small cores' counts are scaled up from @running percent of the run, as perf does. */
static char *hybrid(const char *running, int cycles, int backend)
{
	return xasprintf(
		"cpu_core/slots/=6000000 cpu_core/topdown-retiring/=1200000 cpu_core/topdown-bad-spec/=600000 cpu_core/topdown-fe-bound/=600000 cpu_core/topdown-be-bound/=3600000 cpu_atom/cycles/=%2$d@%1$s cpu_atom/TOPDOWN_RETIRING.ALL/=%2$d@%1$s cpu_atom/TOPDOWN_FE_BOUND.ALL/=%2$d@%1$s cpu_atom/TOPDOWN_BE_BOUND.ALL/=%3$d@%1$s",
		running, cycles, backend);
}

TEST(a_core_type_that_was_hardly_counted_has_no_verdict)
{
	const char *const hardly[] = { hybrid("0.30", 900000, 2000000),
				       hybrid("100.00", 900, 2000) };

	for (size_t i = 0; i < ARRAY_SIZE(hardly); i++) {
		struct json_object *result = stalls_json("--cpu-model alderlake", hardly[i]);
		struct json_object *small = json_at(result, "/by_core_type/1");

		EXPECT_STREQ("backend_bound", bottleneck(result));
		EXPECT_STREQ("none", bottleneck(small));
		EXPECT_EQ(NULL, json_at(small, "/record_command"));
		EXPECT_TRUE(warns(small, "hardly-counted"));
	}
	EXPECT_STREQ("backend_bound",
		     bottleneck(json_at(stalls_json("--cpu-model alderlake",
						    hybrid("30.00", 900000, 2000000)),
					"/by_core_type/1")));
	/* Nor do its impossible counts fail the run. */
	EXPECT_EQ(0, stalls("--cpu-model alderlake", hybrid("0.30", 900000, 9000000)).status);
}

TEST_HARNESS_MAIN
