// SPDX-License-Identifier: GPL-2.0
/* What stat's counts and times are of: one window, the target alone, and whole runs. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>

#include "lib/dumped.h"
#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "util/alloc.h"

#define LOOP WORKLOAD("loop")
#define STAT "$READER stat --json -o - "
#define SECOND 1000000000LL

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

/* A process that spins beside @nr sleeping threads. */
static pid_t start_spinner(unsigned int nr)
{
	int ready[2];
	pthread_t thread;
	char byte;
	pid_t pid;

	MUST(!pipe(ready));
	pid = fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (unsigned int i = 0; i < nr; i++)
			MUST(!pthread_create(&thread, NULL, sleep_for_ever, NULL));
		/* The emulator need not run it for all of the reader's start. */
		MUST(nice(10) >= 0 && write(ready[1], "", 1) == 1);
		for (;;)
			continue;
	}
	MUST(read(ready[0], &byte, 1) == 1);
	return pid;
}

TEST_F_TIMEOUT(pmu, hardware_and_software_events_share_one_window, 120)
{
	REQUIRE_INSTRUCTIONS();
	REQUIRE_ICOUNT();
	for (unsigned int threads = 0; threads <= 200; threads += 200) {
		pid_t pid = start_spinner(threads);
		struct run run = run_shell(
			STAT "-e task-clock,instructions,page-faults -p %d sleep 0.02", pid);
		struct json_object *result = parse_json(run.out);
		int64_t time = json_u64_at(result, "/events/0/count");

		kill(pid, SIGKILL);
		EXPECT_NEAR(json_u64_at(result, "/events/1/count"), time, time / 50);
		/* The window holds the whole sleep, of which the reader takes a little. */
		EXPECT_GE(json_u64_at(result, "/elapsed"), 20 * NS_PER_MS);
		EXPECT_WITHIN(time, 18 * NS_PER_MS, json_u64_at(result, "/elapsed"));
	}
}

TEST_F(pmu, only_a_target_has_user_and_system_time)
{
	static const char busy[] = "-e task-clock " LOOP " 10000000";

	EXPECT_NE(json_at(parse_json(run_shell(STAT "%s", busy).out), "/user_time"), NULL);
	EXPECT_EQ(json_at(parse_json(run_shell(STAT "-p 1 %s", busy).out), "/user_time"), NULL);
	EXPECT_EQ(json_at(parse_json(run_shell(STAT "-a %s", busy).out), "/user_time"), NULL);
}

static struct json_object *result_after_a_pause(const char *event)
{
	struct run run = start_reader("stat", "--json", "-o", "-", "-e", event, "sh", "-c",
				      "sleep 0.1; kill -STOP $PPID");

	MUST(waitpid(run.pid, NULL, WUNTRACED) == run.pid);
	sleep_ms(3000);
	MUST(!kill(run.pid, SIGCONT));
	run_wait(&run);
	return parse_json(run.out);
}

TEST_F(pmu, a_stopped_readers_pause_is_not_elapsed_time)
{
	REQUIRE_COUNTERS();
	EXPECT_WITHIN(json_u64_at(result_after_a_pause("cycles"), "/elapsed"), SECOND / 10, SECOND);
	EXPECT_EQ(json_at(result_after_a_pause("task-clock"), "/elapsed"), NULL);
}

TEST_F(pmu, a_zombie_has_ended)
{
	struct run target = start_command("sleep", "1");
	struct run run = run_shell("timeout 10 " STAT "-e task-clock -p %d", target.pid);

	EXPECT_WITHIN(json_u64_at(parse_json(run.out), "/elapsed"), 1, 2 * SECOND);
}

TEST_F_TIMEOUT(pmu, too_few_descriptors_cost_only_the_events_that_lack_them, 120)
{
	REQUIRE_COUNTERS();
	pid_t pid = start_spinner(60);
	struct run run = run_shell(
		"ulimit -n 128; " STAT "-e cycles,task-clock,page-faults,cs -p %d sleep 0.01", pid);
	struct json_object *result = parse_json(run.out);

	kill(pid, SIGKILL);
	EXPECT_GT(json_u64_at(result, "/events/0/count"), 0);
	EXPECT_GT(json_u64_at(result, "/events/1/count"), 0);
	EXPECT_STREQ(json_string_at(result, "/events/2/status"), "not-counted");
	EXPECT_SAID(run.out, "raise ulimit -n");
}

TEST_F(pmu, a_mode_that_the_kernel_ignores_gives_no_count)
{
	struct run run = run_shell(STAT "-e task-clock:u,cpu-clock:k,cs:u,cs:k,page-faults:u true");
	struct json_object *result = parse_json(run.out);

	for (int i = 0; i < 5; i++)
		EXPECT_STREQ(json_string_at(result, "/events/%d/status", i),
			     i < 3 ? "unsupported" : "exact");
	EXPECT_EQ(run.status, 1);
}

/* Repeats a loop four times. The run @which does @fault first. */
static struct run repeat_with(unsigned int which, const char *fault)
{
	return run_shell(STAT "-r 4 -e instructions:u sh -c 'echo >>%1$s; "
			      "if [ $(wc -l <%1$s) = %2$u ]; then %3$s; fi; exec " LOOP " 5000000'",
			 scratch_text("runs", ""), which, fault);
}

TEST_F_TIMEOUT(pmu, broken_runs_are_left_out_of_the_mean, 120)
{
	REQUIRE_INSTRUCTIONS();
	static const struct {
		unsigned int which, runs, status;
		const char *fault, *said;
	} cases[] = {
		{ 2, 3, 128 + SIGKILL, "kill -KILL $$", "1 run that a signal cut short" },
		{ 1, 3, 3, "exit 3", "1 run that failed" },
		{ 3, 2, 128 + SIGTERM, "kill $PPID; exec sleep 9",
		  "1 run that a signal cut short" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct run run = repeat_with(cases[i].which, cases[i].fault);
		struct json_object *result = parse_json(run.out);

		EXPECT_EQ(run.status, cases[i].status);
		EXPECT_EQ(json_u64_at(result, "/events/0/runs"), cases[i].runs);
		EXPECT_GT(json_u64_at(result, "/events/0/count"), 10000000);
		EXPECT_SAID(run.out, cases[i].said);
	}
}

TEST_F(pmu, runs_that_all_fail_have_a_mean_and_those_that_are_all_killed_none)
{
	struct run run = run_shell(STAT "-r 2 -e page-faults false");

	EXPECT_EQ(json_u64_at(parse_json(run.out), "/events/0/runs"), 2);
	run = run_shell(STAT "-r 2 -e page-faults sh -c 'kill -KILL $$'");
	EXPECT_STREQ(run.out, "");
	EXPECT_SAID(run.err, "there is no mean");
}

TEST_F(pmu, threads_are_found_under_the_proc_of_another_pid_namespace)
{
	struct run run =
		run_shell("unshare -pf sh -c 'echo 29999 >/proc/sys/kernel/ns_last_pid; " LOOP
			  " 2000000000 & " STAT "-e task-clock -p $! sleep 0.02'");

	EXPECT_GT(json_u64_at(parse_json(run.out), "/events/0/count"), 10000000);
}

TEST_F_TIMEOUT(pmu, software_counts_go_on_after_hotplug, 120)
{
	REQUIRE_CPUS(2);
	struct json_object *result;

	for (int starts_online = 0; starts_online < 2; starts_online++) {
		MUST(set_online(1, starts_online));
		result = parse_json(
			run_shell(STAT
				  "-a -e page-faults sh -c 'c=/sys/devices/system/cpu/cpu1/online; "
				  "echo 0 >$c; echo 1 >$c; sleep 1; taskset 2 sh -c \"for i in "
				  "1 2 3 4 5 6 7 8 9 10; do /bin/true; done\"'")
				.out);
		EXPECT_GT(json_u64_at(having(json_at(result, "/events/0/by_cpu"), "cpu", "1"),
				      "/0/count"),
			  200);
		EXPECT_STREQ(json_string_at(result, "/warnings/0/code"), "cpu-online");
	}
}

/* Runs the reader's @command on all CPUs, while one with dead counters comes online. */
static struct run run_with_a_missing_cpu(const char *command)
{
	model_reset();
	MUST(set_online(1, false));
	model_set_dead(1, UINT64_MAX, 0);
	return run_shell(
		"$READER %s -a sh -c 'echo 1 >/sys/devices/system/cpu/cpu1/online; sleep 1'",
		command);
}

TEST_F_TIMEOUT(pmu, a_cpu_that_cannot_be_measured_is_said_by_every_command, 200)
{
	REQUIRE_MODEL();
	REQUIRE_CPUS(2);
	struct json_object *lines;
	struct run run;
	size_t last;

	snapshot_forget(&self->before);
	run = run_with_a_missing_cpu("stat --json -o - -I 200 -e cycles");
	lines = parse_json_lines(run.out);
	last = json_object_array_length(lines) - 1;
	EXPECT_EQ(run.status, 1);
	EXPECT_STREQ(json_string_at(lines, "/%zu/events/0/status", last), "invalid");
	EXPECT_SAID(json_string_at(lines, "/%zu/events/0/reason", last), "leaves out a CPU");
	EXPECT_STREQ(json_string_at(lines, "/%zu/warnings/0/code", last), "incomplete");
	EXPECT_SAID(run_with_a_missing_cpu("stalls --json -o - -l 1").out, "\"incomplete\"");
	EXPECT_SAID(run_with_a_missing_cpu("record -e cycles:u -F 100 -o /dev/null").err,
		    "a part of the target has no samples");
}

TEST_F(pmu, a_queued_reader_waits_behind_perf)
{
	REQUIRE_COUNTERS();
	REQUIRE(perf_is_there(), "needs perf's driver for the PMU");
	struct run run;
	int fd;

	snapshot_forget(&self->before);
	fd = perf_open_pinned(0, 0);
	ASSERT_GE(fd, 0);
	MUST(!fcntl(fd, F_SETFD, FD_CLOEXEC) && write_setting(WATCHDOG_SETTING, "1"));
	run = start_reader("stat", "--wait", "-e", "cycles:u", LOOP);
	sleep_ms(1000);
	close(fd);
	run_wait(&run);
	EXPECT_EQ(run.status, 0);
	EXPECT_SAID(run.err, "waiting for");
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 1);
	MUST(write_setting(WATCHDOG_SETTING, "0"));
}

TEST_HARNESS_MAIN
