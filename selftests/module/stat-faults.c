// SPDX-License-Identifier: GPL-2.0
/* What stat and doctor say when the machine lets them down. */
#include "lib/reader-test.h"
#include "workloads/loop.h"

#define LOOP WORKLOAD("loop")
#define STAT_JSON "stat", "--json", "-o", "-"
#define FIXED_CYCLES (1ULL << MODEL_FIXED_COUNTER(1))

#define REQUIRE_INTEL_MODEL() REQUIRE(on_model() && is_intel(), "needs an emulated Intel PMU")

TEST_F(pmu, without_permission_the_reader_says_what_to_do)
{
	REQUIRE_COUNTERS();
	struct run run = run_reader("stat", "--user", "nobody", reader_path(), "stat", "true");

	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.err, "no permission; run as root");
	run = run_reader("stat", "--user", "nobody", reader_path(), "doctor");
	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.out, "CAP_PERFMON");
}

TEST_F(pmu, a_dead_fixed_counter_is_replaced_and_the_reason_given)
{
	REQUIRE_INTEL_MODEL();
	struct run run;

	model_set_dead(0, FIXED_CYCLES, 0);
	run = run_reader(STAT_JSON, "-e", "cycles:u", LOOP);
	EXPECT_EQ(run.status, 0);
	EXPECT_GT(json_u64_at(parse_json(run.out), "/events/0/count"), 100000);
	EXPECT_SAID(run.err, "fixed counter 1 does not count on CPU 0");
	run = run_reader("doctor");
	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.out, "does not count here");
}

TEST_F(pmu, cycles_that_stay_at_zero_are_no_count)
{
	REQUIRE_INTEL_MODEL();
	pid_t worker = worker_create(spin_job, 100000);
	char pid[16];
	struct run run;

	snprintf(pid, sizeof(pid), "%d", worker);
	run = start_reader(STAT_JSON, "-e", "cycles", "-p", pid);
	wait_until_measuring(&run);
	model_set_dead(0, first_cpu().counters, 0);
	worker_finish(worker);
	run_wait(&run);
	EXPECT_EQ(run.status, 1);
	EXPECT_EQ(json_at(parse_json(run.out), "/events/0/count"), NULL);
	EXPECT_SAID(run.out, "does not count here");
}

TEST_F(pmu, a_rewritten_counter_spoils_its_interval_and_the_ratio_alone)
{
	REQUIRE_INTEL_MODEL();
	struct run run = start_reader(STAT_JSON, "-a", "-I", "20", "-e", "branches,branch-misses");
	unsigned int invalid = 0, nr;
	struct json_object *lines;

	wait_until_measuring(&run);
	sleep_ms(50);
	for (unsigned int counter = 0; counter < 2; counter++)
		poke(0, select_msr(counter), peek(0, select_msr(counter)) ^ 0x04);
	sleep_ms(100);
	interrupt(&run);
	lines = parse_json_lines(run.out);
	nr = json_object_array_length(lines);
	for (unsigned int i = 0; i < nr; i++) {
		if (strcmp(json_string_at(lines, "/%u/events/1/status", i), "invalid") != 0)
			continue;
		invalid++;
		EXPECT_EQ(json_at(lines, "/%u/events/1/count", i), NULL);
		EXPECT_EQ(json_at(lines, "/%u/events/1/metric/value", i), NULL);
	}
	EXPECT_WITHIN(invalid, 1, 2);
	EXPECT_STREQ(json_string_at(lines, "/0/events/1/status"), "exact");
	EXPECT_STREQ(json_string_at(lines, "/%u/events/1/status", nr - 1), "exact");
	EXPECT_EQ(run.status, 1);
}

TEST_F(pmu, lost_slices_cost_the_interval_and_not_the_total)
{
	REQUIRE_INTEL_MODEL();
	pid_t worker = worker_create(spin_job, 20000000);
	struct json_object *result;
	char pid[16];
	struct run run;

	snprintf(pid, sizeof(pid), "%d", worker);
	run = start_reader(STAT_JSON, "-m", "1", "-p", pid, "-e",
			   "rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u");
	wait_until_measuring(&run);
	MUST(!kill(run.pid, SIGSTOP));
	worker_finish(worker);
	MUST(!kill(run.pid, SIGCONT));
	run_wait(&run);
	result = parse_json(run.out);
	EXPECT_NEAR(json_u64_at(result, "/events/0/count"), 20000000, 1000000);
	EXPECT_EQ(json_at(result, "/events/0/low"), NULL);
	EXPECT_SAID(run.out, "slices were lost");
}

TEST_F(pmu, doctor_measures_the_overshoot)
{
	REQUIRE_INTEL_MODEL();
	struct json_object *result;

	model_set_skid(40);
	result = parse_json(run_reader("doctor", "--json").out);
	EXPECT_EQ(json_u64_at(result, "/overshoot/instructions/median"), 40);
}

TEST_F(pmu, perf_is_named_as_the_owner)
{
	REQUIRE_COUNTERS();
	REQUIRE(perf_is_there(), "needs perf's driver for the PMU");
	char pid[32];
	struct run run;

	snapshot_forget(&self->before);
	ASSERT_GE(perf_open_pinned(0, 0), 0);
	run = run_reader("stat", "--via", "module", "true");
	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.err, "in use by perf");
	run = run_reader("doctor", "--via", "module");
	snprintf(pid, sizeof(pid), "(pid %d)", getpid());
	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.out, pid);
}

TEST_HARNESS_MAIN
