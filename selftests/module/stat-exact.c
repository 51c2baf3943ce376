// SPDX-License-Identifier: GPL-2.0
/* stat and doctor on a known loop, with stock perf as the referee. Meant for every profile. */
#include "counts/import/import.h"
#include "lib/reader-test.h"
#include "workloads/loop.h"

#define ITERATIONS 1000000
#define EVENTS "instructions:u,branches:u"

struct totals {
	int64_t instructions, branches;
};

/* On a hybrid part perf has a row for each core type. */
static int add_up(const struct count_table *table, void *data)
{
	struct totals *totals = data;

	for (unsigned int i = 0; i < table->nr_events; i++) {
		bool is_branches = strstr(table->events[i].name, "branches");

		if (table->total.counts[i].status == COUNT_EXACT)
			*(is_branches ? &totals->branches : &totals->instructions) +=
				(int64_t)table->total.counts[i].value;
	}
	return 0;
}

static void expect_the_loop(struct __test_metadata *_metadata, struct run run)
{
	struct totals totals = { 0 };
	struct error error;

	ASSERT_EQ(run.status, 0) TH_LOG("%s", run.err);
	ASSERT_EQ(import_text("output", run.out, run.out_size, add_up, &totals, &error), 0)
	TH_LOG("%s", error.text);
	EXPECT_COUNT(totals.instructions, loop_program_instructions(ITERATIONS));
	if (!is_arm())
		EXPECT_COUNT(totals.branches, loop_program_branches(ITERATIONS));
}

static struct run by_stat(void)
{
	return run_reader("stat", "--json", "-o", "-", "-e", is_arm() ? "instructions:u" : EVENTS,
			  WORKLOAD("loop"));
}

static struct run by_perf(void)
{
	return run_shell("perf stat -x, -e " EVENTS " -- " WORKLOAD("loop") " 2>&1");
}

TEST_F(pmu, stat_counts_the_loop_exactly)
{
	REQUIRE_INSTRUCTIONS();
	expect_the_loop(_metadata, by_stat());
}

TEST_F_TIMEOUT(pmu, stock_perf_agrees_before_the_load_and_after_the_unload, 120)
{
	REQUIRE_MODEL();
	REQUIRE_COUNTERS();
	REQUIRE(module_path(), "needs the module's path in $PMUSTALL_KO");
	snapshot_forget(&self->before);
	ASSERT_EQ(unload_module(), 0);
	expect_the_loop(_metadata, by_perf());
	ASSERT_EQ(load_module(), 0);
	expect_the_loop(_metadata, by_stat());
	ASSERT_EQ(unload_module(), 0);
	expect_the_loop(_metadata, by_perf());
	ASSERT_EQ(load_module(), 0);
}

TEST_F_TIMEOUT(pmu, doctor_passes_every_counter, 120)
{
	REQUIRE_INSTRUCTIONS();
	/* On Arm, counter 0 may be the one that keeps perf away. */
	unsigned int first = __builtin_ctzll(general_counters());
	struct json_object *result;
	struct run run;

	unpin();
	run = run_reader("doctor", "--json");
	ASSERT_EQ(run.status, 0) TH_LOG("%s", run.out);
	result = parse_json(run.out);
	ASSERT_GE(json_object_array_length(json_at(result, "/counters")), nr_general_counters());
	for (unsigned int i = 0; i < nr_general_counters(); i++) {
		EXPECT_EQ(json_u64_at(result, "/counters/%u/counter", i), first + i);
		EXPECT_COUNT(json_u64_at(result, "/counters/%u/user", i), 200000);
		EXPECT_GT(json_u64_at(result, "/counters/%u/kernel", i), 0);
		EXPECT_GT(json_u64_at(result, "/counters/%u/samples", i), 0);
	}
}

TEST_HARNESS_MAIN
