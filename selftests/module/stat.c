// SPDX-License-Identifier: GPL-2.0
/* stat's targets, options and exit status. */
#include "lib/chance.h"
#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "workloads/loop.h"

#define LOOP WORKLOAD("loop")
#define LOOP_INSTRUCTIONS loop_program_instructions(LOOP_DEFAULT_ITERATIONS)
#define STAT_JSON "stat", "--json", "-o", "-"

/* More than any CPU has counters for. */
#define MANY "rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u"

static struct run start_on_task(const char *events, pid_t task)
{
	char pid[16];
	struct run run;

	snprintf(pid, sizeof(pid), "%d", task);
	run = start_reader(STAT_JSON, "-e", events, "-p", pid);
	wait_until_measuring(&run);
	return run;
}

TEST_F(pmu, the_usual_set_has_software_counts_and_ratios)
{
	REQUIRE_INSTRUCTIONS();
	struct json_object *result = result_of(run_reader(STAT_JSON, LOOP));
	double cycles = json_double_at(result, "/events/4/count");

	EXPECT_STREQ(json_string_at(result, "/events/0/name"), "task-clock");
	EXPECT_WITHIN(json_u64_at(result, "/events/0/count"), 1, json_u64_at(result, "/elapsed"));
	EXPECT_STREQ(json_string_at(result, "/events/3/name"), "page-faults");
	EXPECT_WITHIN(json_u64_at(result, "/events/3/count"), 1, 100);
	EXPECT_STREQ(json_string_at(result, "/events/5/metric/name"), "ipc");
	EXPECT_NEAR(json_double_at(result, "/events/5/metric/value") * cycles,
		    json_u64_at(result, "/events/5/count"), 100);
}

TEST_F(pmu, the_commands_status_is_passed_on)
{
	REQUIRE_COUNTERS();
	struct run missing = run_reader("stat", "no-such-program");

	EXPECT_EQ(run_reader("stat", "sh", "-c", "exit 7").status, 7);
	EXPECT_EQ(run_reader("stat", "--", "sh", "-c", "kill -9 $$").status, 128 + SIGKILL);
	EXPECT_EQ(run_reader("stat", "/dev/null").status, 126);
	EXPECT_EQ(missing.status, 127);
	EXPECT_SAID(missing.err, "no-such-program: command not found");
	EXPECT_EQ(strstr(missing.err, "Counts"), NULL);
}

TEST_F(pmu, a_command_inherits_nothing_of_ours)
{
	REQUIRE_COUNTERS();
	const char *probe = "ls /proc/$$/fd; grep SigBlk /proc/self/status; ulimit -n";
	struct run run =
		run_reader("stat", "-r", "1", "-o", scratch_path("out"), "sh", "-c", probe);

	EXPECT_STREQ(run.out, run_command("sh", "-c", probe).out);
	EXPECT_SAID(read_whole_file(scratch_path("out"), NULL), "cycles");
}

TEST_F(pmu, a_command_runs_as_the_user_named_and_is_counted)
{
	REQUIRE_INSTRUCTIONS();
	struct run run = run_reader("stat", "--user", "nobody", "sh", "-c", "id -u; id -G");

	EXPECT_STREQ(run.out, "65534\n65534\n");
	EXPECT_EQ(run.status, 0);
	run = run_reader("stat", "--user", "no-such-user", "true");
	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.err, "no user 'no-such-user'");
}

TEST_F(pmu, a_set_user_id_program_gives_no_silent_zero)
{
	REQUIRE_INSTRUCTIONS();
	const char *copy = scratch_path("loop");
	struct json_object *result;
	struct run run;

	MUST(!run_shell("cp %s %s && chmod 4755 %s && chmod 755 %s", LOOP, copy, copy,
			scratch_path(""))
		      .status);
	run = run_reader(STAT_JSON, "--user", "nobody", "-e", "instructions:u,page-faults", copy);
	result = parse_json(run.out);
	EXPECT_EQ(run.status, 1);
	EXPECT_STREQ(json_string_at(result, "/events/0/status"), "not-counted");
	EXPECT_SAID(json_string_at(result, "/events/1/reason") ?: "", "set-user-ID");
}

TEST_F(pmu, a_task_that_is_not_there_is_named)
{
	REQUIRE_COUNTERS();
	EXPECT_SAID(run_reader("stat", "-p", "4194303").err, "4194303: no such task");
	EXPECT_SAID(run_reader("stat", "-p", "4194303", "-e", "page-faults").err,
		    "4194303: no such task");
}

TEST_F(pmu, a_refused_run_leaves_the_output_file_and_runs_nothing)
{
	REQUIRE_COUNTERS();
	const char *earlier = scratch_text("out", "earlier");
	struct run run = run_reader("stat", "-o", earlier, "-e", "{" MANY "}", "echo", "ran");

	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.err, "rc4:u: the event's group does not fit");
	EXPECT_STREQ(run.out, "");
	EXPECT_STREQ(read_whole_file(earlier, NULL), "earlier");
}

TEST_F(pmu, a_running_process_is_counted_until_it_exits)
{
	REQUIRE_INSTRUCTIONS();
	pid_t worker = worker_create(spin_job, 1000000);
	struct run run = start_on_task("instructions:u,task-clock", worker);

	worker_finish(worker);
	run_wait(&run);
	EXPECT_NEAR(json_u64_at(result_of(run), "/events/0/count"), 2000000, 5000);
	EXPECT_GT(json_u64_at(result_of(run), "/events/1/count"), 0);
}

TEST_F(pmu, an_interrupt_ends_the_measurement_and_the_command)
{
	REQUIRE_COUNTERS();
	struct run run = start_reader(STAT_JSON, "-e", "cycles", "-a");

	wait_until_measuring(&run);
	interrupt(&run);
	EXPECT_GT(json_u64_at(result_of(run), "/events/0/count"), 0);

	run = start_reader(STAT_JSON, "-e", "cycles", "sleep", "1000");
	wait_until_measuring(&run);
	MUST(!kill(run.pid, SIGTERM));
	run_wait(&run);
	EXPECT_EQ(run.status, 128 + SIGTERM);
	EXPECT_STREQ(json_string_at(parse_json(run.out), "/events/0/status"), "exact");
}

TEST_F(pmu, intervals_add_up_to_the_whole)
{
	REQUIRE_INSTRUCTIONS();
	struct run run = run_reader(STAT_JSON, "-I", "2", "-e", "instructions:u", LOOP, "10000000");
	struct json_object *lines = parse_json_lines(run.out);
	uint64_t sum = 0, time = 0;

	for (unsigned int i = 0; i < json_object_array_length(lines); i++) {
		sum += json_u64_at(lines, "/%u/events/0/count", i);
		time += json_u64_at(lines, "/%u/elapsed", i);
		EXPECT_EQ(json_u64_at(lines, "/%u/time", i), time);
	}
	EXPECT_GE(json_object_array_length(lines), 2);
	EXPECT_COUNT(sum, loop_program_instructions(10000000));
}

TEST_F(pmu, repeated_runs_give_their_mean)
{
	REQUIRE_INSTRUCTIONS();
	struct json_object *result =
		result_of(run_reader(STAT_JSON, "-r", "3", "-e", "instructions:u", LOOP));

	EXPECT_EQ(json_u64_at(result, "/events/0/runs"), 3);
	EXPECT_COUNT(json_u64_at(result, "/events/0/count"), LOOP_INSTRUCTIONS);
	EXPECT_COUNT(json_u64_at(result, "/events/0/mean_low"), LOOP_INSTRUCTIONS);
	EXPECT_COUNT(json_u64_at(result, "/events/0/mean_high"), LOOP_INSTRUCTIONS);
}

TEST_F(pmu, events_that_take_turns_get_an_interval_and_ratios_share_their_slices)
{
	REQUIRE_MODEL();
	REQUIRE_COUNTERS();
	struct json_object *result = result_of(
		run_reader(STAT_JSON, "-e", "branch-misses:u,branches:u," MANY, LOOP, "15000000"));
	int64_t truth = (int64_t)loop_program_branches(15000000);

	for (int i = 1; i <= 12; i++) {
		EXPECT_STREQ(json_string_at(result, "/events/%d/status", i), "estimated");
		EXPECT_NEAR(json_u64_at(result, "/events/%d/count", i), truth, truth / 20);
		EXPECT_WITHIN(json_u64_at(result, "/events/%d/count", i),
			      json_u64_at(result, "/events/%d/low", i) + 1,
			      json_u64_at(result, "/events/%d/high", i) - 1);
	}
	EXPECT_EQ(json_double_at(result, "/events/0/running"),
		  json_double_at(result, "/events/1/running"));
	EXPECT_NE(json_at(result, "/events/0/metric/high"), NULL);
}

TEST_F(pmu, a_run_of_few_turns_is_too_short_and_one_of_none_fails)
{
	REQUIRE_MODEL();
	REQUIRE_COUNTERS();
	REQUIRE(has_icount(), "needs -icount");
	struct run run = run_reader("stat", "-e", MANY, LOOP, "1500000");

	EXPECT_EQ(run.status, 0);
	EXPECT_SAID(run.err, "too short to estimate");
	EXPECT_EQ(strstr(run.err, "+-"), NULL);
	run = run_reader("stat", "-e", MANY "," MANY "," MANY "," MANY, LOOP, "1");
	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.err, "<not counted>");
}

TEST_F(pmu, events_that_differ_in_a_term_keep_their_labels)
{
	REQUIRE(is_intel() || is_amd(), "needs an x86 PMU");
	struct json_object *result = result_of(run_reader(
		STAT_JSON, "-e", "cpu/event=0xc0,cmask=1/,cpu/event=0xc0,cmask=2/", LOOP));

	EXPECT_STREQ(json_string_at(result, "/events/0/name"), "cpu/event=0xc0,cmask=1/");
	EXPECT_STREQ(json_string_at(result, "/events/1/name"), "cpu/event=0xc0,cmask=2/");
}

TEST_HARNESS_MAIN
