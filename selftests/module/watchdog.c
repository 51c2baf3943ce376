// SPDX-License-Identifier: GPL-2.0
/* The reader pauses the NMI watchdog only when it must, and the watchdog always comes back. */
#include <sys/stat.h>

#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "measure/watchdog.h"
#include "workloads/loop.h"

/* A test begins with the watchdog on. */
FIXTURE(watchdog)
{
	bool was_on;
};

FIXTURE_SETUP(watchdog)
{
	self->was_on = read_setting(WATCHDOG_SETTING) == 1;
	REQUIRE_MODEL();
	REQUIRE(write_setting(WATCHDOG_SETTING, "1"), "needs a kernel with the NMI watchdog");
}

FIXTURE_TEARDOWN(watchdog)
{
	EXPECT_NE(access(WATCHDOG_RECORD, F_OK), 0);
	EXPECT_TRUE(write_setting(WATCHDOG_SETTING, self->was_on ? "1" : "0"));
}

/* The setting can read 1 with no watchdog behind it. One that runs gives a custom tool EBUSY. */
static bool it_runs(void)
{
	struct plan plan = thread_plan(cycles());
	struct pmustall_refusal refusal;

	return read_setting(WATCHDOG_SETTING) == 1 && !watchdog_is_paused() &&
	       try_plan(&plan, &refusal) == EBUSY &&
	       refusal.reason == PMUSTALL_REASON_WATCHDOG_OR_PERF;
}

static struct run start_measuring(void)
{
	struct run run = start_reader("stat", "-a", "-e", "cycles");

	wait_until_measuring(&run);
	MUST(read_setting(WATCHDOG_SETTING) == 0);
	return run;
}

static bool is_queuing(const struct run *reader)
{
	char said[128] = "";

	MUST(pread(reader->err_fd, said, sizeof(said) - 1, 0) >= 0);
	return strstr(said, "waiting for pid");
}

/* With no command, a reader's only child is the supervisor. */
static pid_t supervisor_of(pid_t reader)
{
	struct run run = run_shell("cat /proc/%d/task/%d/children", reader, reader);
	pid_t pid = (pid_t)strtol(run.out, NULL, 10);

	MUST(pid > 0);
	return pid;
}

TEST_F(watchdog, is_paused_for_an_exact_count_and_says_so_once)
{
	struct run run = run_reader("stat", "--json", "-o", "-", "-r", "2", "-e", "instructions:u",
				    WORKLOAD("loop"));

	EXPECT_EQ(json_u64_at(parse_json(run.out), "/events/0/count"),
		  loop_program_instructions(LOOP_DEFAULT_ITERATIONS));
	EXPECT_STREQ(run.err,
		     "pmustall-read: the NMI watchdog is paused until this measurement ends\n");
	EXPECT_TRUE(it_runs());
}

TEST_F(watchdog, keep_watchdog_refuses)
{
	struct run run = run_reader("stat", "--keep-watchdog", "echo", "ran");

	EXPECT_EQ(run.status, 1);
	EXPECT_STREQ(run.out, "");
	EXPECT_SAID(run.err, "the NMI watchdog holds the counters");
	EXPECT_TRUE(it_runs());
}

TEST_F(watchdog, is_left_alone_by_what_needs_no_counter)
{
	const char *trace = scratch_path("trace");
	uint64_t writes;

	EXPECT_STREQ(run_reader("stat", "-e", "task-clock", "cat", WATCHDOG_SETTING).out, "1\n");
	EXPECT_STREQ(
		run_reader("record", "-o", trace, "-e", "cpu-clock", "cat", WATCHDOG_SETTING).out,
		"1\n");
	writes = model_tally(MODEL_ALL_CPUS, MODEL_MSR_WRITES);
	EXPECT_EQ(run_reader("list", "cycles").status, 0);
	EXPECT_EQ(run_reader("dump", trace).status, 0);
	/* The watchdog's own NMI, every ten seconds of cycles, reloads its counter. */
	if (!model_tally(MODEL_ALL_CPUS, MODEL_NMIS))
		EXPECT_EQ(model_tally(MODEL_ALL_CPUS, MODEL_MSR_WRITES), writes);
	EXPECT_TRUE(it_runs());
}

TEST_F(watchdog, that_was_off_stays_off)
{
	MUST(write_setting(WATCHDOG_SETTING, "0"));
	EXPECT_EQ(strstr(run_reader("stat", "true").err, "watchdog"), NULL);
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 0);
}

TEST_F(watchdog, comes_back_when_the_reader_is_killed)
{
	struct run run = start_measuring();
	struct stat status;

	MUST(!stat(WATCHDOG_RECORD, &status));
	EXPECT_EQ(status.st_mode & 0777, 0600);
	MUST(!kill(run.pid, SIGKILL));
	run_wait(&run);
	WAIT_UNTIL(!watchdog_is_paused());
	EXPECT_TRUE(it_runs());
}

TEST_F(watchdog, is_repaired_by_the_next_run_when_both_are_killed)
{
	struct run run = start_measuring();

	MUST(!kill(supervisor_of(run.pid), SIGKILL));
	MUST(!kill(run.pid, SIGKILL));
	run_wait(&run);
	sleep_ms(200);
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 0);
	run = run_reader("stat", "true");
	EXPECT_EQ(run.status, 0);
	EXPECT_SAID(run.err, "restored the NMI watchdog");
	EXPECT_TRUE(it_runs());
}

TEST_F(watchdog, stays_paused_when_a_second_reader_is_refused)
{
	struct run first = start_measuring(), second = run_reader("stat", "true");
	char owner[32];

	snprintf(owner, sizeof(owner), "pid %d is measuring", first.pid);
	EXPECT_EQ(second.status, 1);
	EXPECT_SAID(second.err, owner);
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 0);
	interrupt(&first);
	EXPECT_TRUE(it_runs());
}

TEST_F_TIMEOUT(watchdog, passes_to_a_reader_that_waited, 120)
{
	static const int endings[] = { SIGINT, SIGKILL };

	for (unsigned int i = 0; i < ARRAY_SIZE(endings); i++) {
		struct run first = start_measuring();
		struct run second = start_reader("stat", "--wait", "-a", "-e", "cycles");

		WAIT_UNTIL(is_queuing(&second));
		MUST(!kill(first.pid, endings[i]));
		run_wait(&first);
		wait_until_measuring(&second);
		EXPECT_EQ(read_setting(WATCHDOG_SETTING), 0);
		interrupt(&second);
		EXPECT_EQ(second.status, 0);
		EXPECT_TRUE(it_runs());
	}
}

TEST_F(watchdog, waits_for_a_custom_tool_that_slipped_in)
{
	struct plan plan = thread_plan(cycles());
	struct run run = start_measuring();
	pid_t supervisor = supervisor_of(run.pid);
	struct pmustall *handle;

	MUST(!kill(supervisor, SIGSTOP));
	MUST(!kill(run.pid, SIGKILL));
	run_wait(&run);
	handle = measure(&plan);
	MUST(!kill(supervisor, SIGCONT));
	sleep_ms(200);
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 0);
	pmustall_close(handle);
	WAIT_UNTIL(!watchdog_is_paused());
	EXPECT_TRUE(it_runs());
}

TEST_HARNESS_MAIN
