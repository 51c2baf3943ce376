// SPDX-License-Identifier: GPL-2.0
/* stat and doctor on a machine with no PMU. */
#include "lib/reader-test.h"

#define REQUIRE_NO_PMU() REQUIRE(!has_feature(PMUSTALL_FEATURE_COUNTERS), "needs no PMU")

TEST_F(pmu, counting_is_refused_with_one_diagnosis)
{
	REQUIRE_NO_PMU();
	struct run runs[] = {
		run_reader("stat", "echo", "ran"),
		run_reader("stat", "-e", "instructions:u", "echo", "ran"),
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(runs); i++) {
		EXPECT_EQ(runs[i].status, 1);
		EXPECT_STREQ(runs[i].out, "");
		EXPECT_SAID(runs[i].err, "no performance counters");
		EXPECT_STREQ(strchr(runs[i].err, '\n'), "\n");
	}
}

TEST_F(pmu, software_events_still_count)
{
	REQUIRE_NO_PMU();
	struct run run = run_reader("stat", "--json", "-e", "task-clock,page-faults", "true");

	EXPECT_EQ(run.status, 0);
	EXPECT_GT(json_u64_at(parse_json(run.err), "/events/1/count"), 0);
}

TEST_F(pmu, doctor_gives_the_remedy)
{
	REQUIRE_NO_PMU();
	REQUIRE(model_present(), "needs the emulated x86 machine");
	struct run run = run_reader("doctor");

	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.out, "no performance counters");
	EXPECT_SAID(run.out, "pmu=on");
}

TEST_HARNESS_MAIN
