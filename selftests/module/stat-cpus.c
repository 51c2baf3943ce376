// SPDX-License-Identifier: GPL-2.0
/* stat on several CPUs: some offline, and of two types. Meant for the hybrid profile. */
#include "lib/reader-test.h"
#include "workloads/loop.h"

#define LOOP WORKLOAD("loop")
#define STAT "$READER stat --json -o - "
#define REQUIRE_HYBRID() \
	REQUIRE(on_model() && machine()->nr_core_types == 2, "needs the hybrid profile")

static size_t nr_rows(struct json_object *result, const char *key)
{
	return json_object_array_length(json_at(result, "/events/0/%s", key));
}

TEST_F(pmu, a_confined_reader_has_a_row_for_each_cpu)
{
	REQUIRE_COUNTERS();
	REQUIRE_CPUS(2);
	struct json_object *result = parse_json(run_shell(STAT "-a -e cycles,cpu-clock true").out);
	uint64_t sum = 0;

	ASSERT_EQ(nr_rows(result, "by_cpu"), nr_online());
	for (unsigned int cpu = 0; cpu < nr_online(); cpu++) {
		EXPECT_GT(json_u64_at(result, "/events/0/by_cpu/%u/count", cpu), 0);
		EXPECT_GT(json_u64_at(result, "/events/1/by_cpu/%u/count", cpu), 0);
		sum += json_u64_at(result, "/events/0/by_cpu/%u/count", cpu);
	}
	EXPECT_EQ(sum, json_u64_at(result, "/events/0/count"));
}

TEST_F(pmu, an_offline_cpu_has_no_row_and_cannot_be_asked_for)
{
	REQUIRE_COUNTERS();
	REQUIRE_CPUS(3);
	struct json_object *result;
	struct run run;

	MUST(set_online(1, false));
	result = parse_json(run_shell(STAT "-a -e cycles true").out);
	EXPECT_EQ(nr_rows(result, "by_cpu"), self->nr_online - 1);
	EXPECT_EQ(json_u64_at(result, "/events/0/by_cpu/1/cpu"), 2);
	run = run_reader("stat", "-C", "0-1", "true");
	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.err, "CPU 1 is offline");
	result = parse_json(run_shell(STAT "-C 2 -e cycles true").out);
	EXPECT_EQ(nr_rows(result, "by_cpu"), 1);
	EXPECT_EQ(json_u64_at(result, "/events/0/by_cpu/0/cpu"), 2);
}

TEST_F(pmu, a_task_that_moves_is_counted_on_each_core_type)
{
	REQUIRE_HYBRID();
	struct run run = run_shell(STAT "-e instructions:u,cpu_core/instructions/u sh -c '" LOOP
					"; taskset 2 " LOOP " 3000000'");
	struct json_object *result = parse_json(run.out);
	uint64_t core = json_u64_at(result, "/events/0/by_core_type/0/count");
	uint64_t atom = json_u64_at(result, "/events/0/by_core_type/1/count");

	EXPECT_STREQ(json_string_at(result, "/events/0/by_core_type/1/core_type"), "cpu_atom");
	EXPECT_WITHIN(core, 2000000, 2500000);
	EXPECT_WITHIN(atom, 6000000, 6500000);
	EXPECT_EQ(json_u64_at(result, "/events/0/count"), core + atom);
	EXPECT_EQ(json_u64_at(result, "/events/1/count"), core);
	EXPECT_STREQ(json_string_at(result, "/events/1/by_core_type/1/status"), "unsupported");
	EXPECT_SAID(json_string_at(result, "/events/1/reason") ?: "", "leaves out");
}

TEST_F(pmu, an_event_of_the_other_core_type_is_no_zero)
{
	REQUIRE_HYBRID();
	struct run run;

	pin(1);
	run = run_shell(STAT "-e cpu_core/instructions/u " LOOP);
	EXPECT_EQ(run.status, 1);
	EXPECT_STREQ(json_string_at(parse_json(run.out), "/events/0/status"), "unsupported");
	EXPECT_EQ(json_at(parse_json(run.out), "/events/0/count"), NULL);
}

TEST_HARNESS_MAIN
