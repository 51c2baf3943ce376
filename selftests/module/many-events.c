// SPDX-License-Identifier: GPL-2.0
/* The reader with as many events as a measurement takes. */
#include "reader-test.h"
#include "scratch.h"
#include "util/alloc.h"

#define LAST (PMUSTALL_EVENT_LIMIT - 1)

/* The last one counts instructions, and the others the loop's branches, which are half as many. */
static char *event_list(unsigned int nr)
{
	char *list = NULL;

	for (unsigned int i = 1; i < nr; i++)
		list_append(&list, ",", "branches:u");
	list_append(&list, ",", "cpu/event=0xc0,name=last/u");
	return list;
}

TEST_F(pmu, stat_estimates_each_of_them)
{
	REQUIRE_MODEL();
	struct run run = run_shell("$READER stat --json -o - -e faults,%s -- %s 100000000",
				   event_list(PMUSTALL_EVENT_LIMIT), WORKLOAD("loop"));
	struct json_object *result;

	ASSERT_EQ(0, run.status) TH_LOG("%s", run.err);
	result = parse_json(run.out);
	for (unsigned int i = 1; i <= LAST; i++)
		EXPECT_NEAR(json_u64_at(result, "/events/%u/count", i), 100000000, 5000000);
	EXPECT_NEAR(json_u64_at(result, "/events/%u/count", LAST + 1), 200000000, 10000000);
}

TEST_F(pmu, record_and_report_reach_the_last)
{
	REQUIRE_MODEL();
	const char *trace = scratch_path("trace");
	struct run run = run_shell("$READER record -c 1000000 -o %s -e %s -- %s 100000000", trace,
				   event_list(PMUSTALL_EVENT_LIMIT), WORKLOAD("loop"));
	struct json_object *result;

	ASSERT_EQ(0, run.status) TH_LOG("%s", run.err);
	result = parse_json(run_reader("report", "--json", trace).out);
	EXPECT_STREQ("last", json_string_at(result, "/events/%u/name", LAST));
	EXPECT_GT(json_u64_at(result, "/events/%u/samples", LAST), 0);
	EXPECT_EQ(0, run_reader("annotate", "-e", "last", trace).status);
	EXPECT_EQ(0, run_reader("dump", trace).status);
}

TEST_F(pmu, one_more_is_refused)
{
	REQUIRE_MODEL();
	const char *list = event_list(PMUSTALL_EVENT_LIMIT + 1);

	EXPECT_SAID(run_reader("stat", "-e", list, "true").err, "up to 256 hardware events");
	EXPECT_SAID(run_reader("record", "-e", list, "true").err, "at most 256 events");
}

TEST_HARNESS_MAIN
