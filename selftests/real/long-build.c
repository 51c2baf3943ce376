// SPDX-License-Identifier: GPL-2.0
/* A long recording of a parallel build, with its thousands of short processes. */
#include "lib/ranking.h"
#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "util/alloc.h"

#define NR_READINGS 10
#define TIMED_OUT 124
/* A program's tables are read when it first runs, which on a busy machine can be late. */
#define GROWTH_PERCENT 10

static bool has_warning(struct json_object *report, const char *prefix)
{
	struct json_object *warnings = json_at(report, "/warnings");

	for (size_t i = 0; i < json_object_array_length(warnings); i++)
		if (!strncmp(json_string_at(warnings, "/%zu/code", i), prefix, strlen(prefix)))
			return true;
	return false;
}

static struct run start_recording(unsigned long seconds)
{
	const char *build =
		xasprintf("while make -s -B -j%u -C %s O=%s STAGE_EVENTS=no; do :; done",
			  2 * nr_online(), SOURCE_PATH("tools"), scratch_path("build"));

	unsetenv("MAKEFLAGS");
	return start_reader("record", "-g", "-e", "cpu-clock", "--", "timeout",
			    xasprintf("%lu", seconds), "nice", "sh", "-c", build);
}

FIXTURE(build){};

FIXTURE_SETUP(build)
{
	MUST(!chdir(scratch_path("")));
	REQUIRE_PERF_RECORD();
}

FIXTURE_TEARDOWN(build)
{
}

TEST_F_TIMEOUT(build, loses_nothing_and_the_recorder_does_not_grow, 900)
{
	unsigned long seconds = number_from_environment("BUILD_SECONDS", 300);
	struct run run = start_recording(seconds);
	struct json_object *report;
	long kb[NR_READINGS];

	for (int i = 0; i < NR_READINGS; i++) {
		sleep_ms(seconds * 1000 / (NR_READINGS + 1));
		kb[i] = heap_kb(run.pid);
		TH_LOG("the recorder has %ld KB", kb[i]);
	}
	run_wait(&run);
	ASSERT_EQ(run.status, TIMED_OUT) TH_LOG("%s", run.err);
	TH_LOG("%s", run.err);
	EXPECT_LE(kb[NR_READINGS - 1], kb[NR_READINGS / 2 - 1] * (100 + GROWTH_PERCENT) / 100);

	report = parse_json(run_reader("report", "--json", "--sort", "task").out);
	EXPECT_STREQ(json_string_at(report, "/rows/0/task"), "cc1");
	EXPECT_EQ(json_u64_at(report, "/lost"), 0);
	EXPECT_FALSE(has_warning(report, "lost"));
	EXPECT_FALSE(has_warning(report, "coverage"));
}

TEST_HARNESS_MAIN
