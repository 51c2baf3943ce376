// SPDX-License-Identifier: GPL-2.0
/* The module pauses the NMI watchdog only when it must and may, and it always comes back. */
#include <sched.h>
#include <sys/mount.h>

#include "lib/chance.h"
#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "workloads/loop.h"

#define NOBODY 65534
#define THRESHOLD_SETTING "/proc/sys/kernel/watchdog_thresh"
#define MAIN_SETTING "/proc/sys/kernel/watchdog"
#define SOFT_SETTING "/proc/sys/kernel/soft_watchdog"
#define CPUS_SETTING "/proc/sys/kernel/watchdog_cpumask"
#define PAUSED_NOTE "pmustall-read: the NMI watchdog is paused until this measurement ends\n"

static bool is_paused(void)
{
	return current_info().features & PMUSTALL_FEATURE_WATCHDOG_PAUSED;
}

/* The setting can read 1 with no watchdog behind it. One that runs has the counters of @cpu. */
static bool runs_on(unsigned int cpu)
{
	struct plan plan = system_plan(cycles());
	struct pmustall_refusal refusal;

	plan.cpus = 1 << cpu;
	return try_plan(&plan, &refusal) == EBUSY && refusal.value == PMUSTALL_RIVAL_WATCHDOG;
}

static bool it_runs(void)
{
	return read_setting(WATCHDOG_SETTING) == 1 && !is_paused() && runs_on(0);
}

/* A test begins with the watchdog running, and must end so, with the registers as they were. */
FIXTURE(watchdog)
{
	bool was_on;
	struct snapshot before;
};

FIXTURE_SETUP(watchdog)
{
	self->was_on = read_setting(WATCHDOG_SETTING) == 1;
	REQUIRE_MODEL();
	REQUIRE(write_setting(WATCHDOG_SETTING, "1"), "needs a kernel with the NMI watchdog");
	MUST(it_runs());
	snapshot_take(&self->before);
}

FIXTURE_TEARDOWN_PARENT(watchdog)
{
	EXPECT_TRUE(it_runs());
	EXPECT_TRUE(snapshot_restore(&self->before));
	EXPECT_TRUE(write_setting(WATCHDOG_SETTING, "0") && write_setting(THRESHOLD_SETTING, "10"));
	EXPECT_TRUE(write_setting(WATCHDOG_SETTING, self->was_on ? "1" : "0"));
}

static struct pmustall *configure_cycles(void)
{
	struct plan plan = thread_plan(cycles());

	return configure(&plan);
}

static struct pmustall *measure_cycles(void)
{
	struct pmustall *handle = configure_cycles();

	start(handle);
	return handle;
}

static void expect_refused(struct __test_metadata *_metadata, struct pmustall *handle,
			   const char *words)
{
	char why[256];

	ASSERT_EQ(pmustall_start(handle), -EBUSY);
	EXPECT_EQ(pmustall_last_refusal(handle)->reason, PMUSTALL_REASON_WATCHDOG_OR_PERF);
	EXPECT_SAID(pmustall_describe_error(handle, -EBUSY, why, sizeof(why)), words);
}

#define EXPECT_MAY_NOT_PAUSE(handle) \
	expect_refused(_metadata, handle, "pausing it takes root and a writable /proc/sys")
#define EXPECT_PERF_BLAMED(handle) expect_refused(_metadata, handle, "in use by perf")

TEST_F(watchdog, is_paused_for_an_exact_count_and_says_so_once)
{
	struct run run = run_reader("stat", "--json", "-o", "-", "-r", "2", "-e", "instructions:u",
				    WORKLOAD("loop"));

	EXPECT_EQ(json_u64_at(parse_json(run.out), "/events/0/count"),
		  loop_program_instructions(LOOP_DEFAULT_ITERATIONS));
	EXPECT_STREQ(run.err, PAUSED_NOTE);
}

TEST_F(watchdog, both_examples_work_as_built)
{
	struct run run = run_command(EXAMPLE("count-region"));

	EXPECT_EQ(run.status, 0);
	EXPECT_SAID(run.out, "111 steps took");
	EXPECT_TRUE(it_runs());
	run = run_command(EXAMPLE("save-stream"));
	EXPECT_EQ(run.status, 0);
	EXPECT_STREQ(run.out, PMUSTALL_STREAM_MAGIC);
}

TEST_F(watchdog, is_paused_from_the_start_to_the_stop)
{
	struct pmustall *handle = configure_cycles();

	for (int round = 0; round < 2; round++) {
		EXPECT_TRUE(it_runs());
		start(handle);
		EXPECT_TRUE(is_paused());
		EXPECT_EQ(read_setting(WATCHDOG_SETTING), 0);
		stop(handle);
	}
	EXPECT_TRUE(it_runs());
}

TEST_F(watchdog, stays_paused_until_the_last_user_of_the_counters_ends)
{
	struct plan clock = thread_plan(clock_event());
	struct pmustall *first = measure_cycles(), *second = configure_cycles();

	/* It needs no privilege to join, and a clock does not keep the pause going. */
	ASSERT_EQ(pmustall_start_with(second, 0), 0);
	measure(&clock);
	pmustall_close(first);
	EXPECT_TRUE(is_paused());
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 0);
	EXPECT_GT(count_of_spin(second, 0, 100000), 0);
	pmustall_close(second);
	EXPECT_TRUE(it_runs());
	pmustall_close(measure_cycles());
	EXPECT_TRUE(it_runs());
}

static uint64_t register_writes(void)
{
	/* The watchdog's own NMI, every ten seconds of cycles, reloads its counter. */
	return model_tally(MODEL_ALL_CPUS, MODEL_NMIS) ?
		       0 :
		       model_tally(MODEL_ALL_CPUS, MODEL_MSR_WRITES);
}

TEST_F(watchdog, keep_watchdog_refuses_and_never_pauses_it)
{
	uint64_t writes = register_writes();
	struct run run = run_reader("stat", "--via", "module", "--keep-watchdog", "echo", "ran");

	EXPECT_EQ(run.status, 1);
	EXPECT_STREQ(run.out, "");
	EXPECT_SAID(run.err, "the NMI watchdog holds the counters; leave out --keep-watchdog");
	run = run_reader("record", "--via", "module", "--keep-watchdog", "-o",
			 scratch_path("trace"), "true");
	EXPECT_SAID(run.err, "leave out --keep-watchdog");
	/* With perfmon v6, the attempt itself goes through perf. */
	if (first_cpu().version < 6)
		EXPECT_LE(register_writes(), writes);
}

TEST_F(watchdog, is_left_alone_by_what_needs_no_counter)
{
	const char *trace = scratch_path("trace");
	uint64_t writes = register_writes();

	EXPECT_STREQ(run_reader("stat", "-e", "task-clock", "cat", WATCHDOG_SETTING).out, "1\n");
	EXPECT_STREQ(
		run_reader("record", "-o", trace, "-e", "cpu-clock:u", "cat", WATCHDOG_SETTING).out,
		"1\n");
	EXPECT_EQ(run_reader("list", "cycles").status, 0);
	EXPECT_EQ(run_reader("dump", trace).status, 0);
	EXPECT_LE(register_writes(), writes);
}

TEST_F(watchdog, that_was_off_stays_off)
{
	MUST(write_setting(WATCHDOG_SETTING, "0"));
	EXPECT_EQ(strstr(run_reader("stat", "true").err, "watchdog"), NULL);
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 0);
	MUST(write_setting(WATCHDOG_SETTING, "1"));
}

/* Until Linux 6.13, a read of one of these settings stores its effective value as the choice. */
TEST_F(watchdog, is_not_forgotten_while_all_detectors_are_switched_off)
{
	struct plan plan = thread_plan(cycles());
	struct pmustall_refusal refusal;
	int fd;

	MUST(write_setting(MAIN_SETTING, "0"));
	pmustall_close(measure_cycles());
	fd = perf_open_pinned(PERF_COUNT_HW_CPU_CYCLES, 0);
	MUST(fd >= 0);
	snapshot_forget(&self->before);
	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	close(fd);
	MUST(write_setting(MAIN_SETTING, "1"));
	EXPECT_TRUE(it_runs());
	MUST(write_setting(WATCHDOG_SETTING, "1"));
}

TEST_F(watchdog, nor_is_the_main_switch_while_each_detector_is_off)
{
	MUST(write_setting(SOFT_SETTING, "0") && write_setting(WATCHDOG_SETTING, "0"));
	pmustall_close(measure_cycles());
	MUST(write_setting(SOFT_SETTING, "1") && write_setting(WATCHDOG_SETTING, "1"));
	EXPECT_TRUE(it_runs());
	MUST(write_setting(MAIN_SETTING, "1") && write_setting(WATCHDOG_SETTING, "1"));
}

TEST_F(watchdog, comes_back_when_the_start_fails)
{
	struct plan plan = thread_plan(on_counters(1, branches()));
	struct pmustall *handle = configure(&plan);
	int fd;

	model_set_dead(0, 1, 0);
	EXPECT_EQ(pmustall_start(handle), -EIO);
	model_reset();
	EXPECT_TRUE(it_runs());

	fd = perf_open_pinned(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0);
	MUST(fd >= 0);
	snapshot_forget(&self->before);
	EXPECT_EQ(pmustall_start(handle), -EBUSY);
	EXPECT_NE(pmustall_last_refusal(handle)->value, PMUSTALL_RIVAL_WATCHDOG);
	close(fd);
	EXPECT_TRUE(it_runs());
}

static long nr_restarts(void)
{
	return strtol(run_shell("dmesg | grep -c 'NMI watchdog: Enabled'").out, NULL, 10);
}

TEST_F_TIMEOUT(watchdog, a_reader_that_queues_behind_perf_does_not_flood_the_kernels_log, 120)
{
	int fd = perf_open_pinned(PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 0);
	long before = nr_restarts();
	struct run run = start_reader("stat", "--wait", "-e", "cycles", "true");

	MUST(fd >= 0);
	snapshot_forget(&self->before);
	WAIT_UNTIL(has_said(&run, "waiting for"));
	sleep_ms(10000);
	close(fd);
	run_wait(&run);
	EXPECT_EQ(run.status, 0);
	EXPECT_WITHIN(nr_restarts() - before, 1, 60);
}

TEST_F(watchdog, only_root_may_pause_it_and_the_rest_hear_of_it_only_if_it_is_in_the_way)
{
	struct pmustall *handle = configure_cycles();
	/* From perfmon v6 on, the module names perf's process. */
	bool perf_is_unnamed = first_cpu().version < 6;
	int fd;

	MUST(!seteuid(NOBODY));
	EXPECT_MAY_NOT_PAUSE(handle);
	MUST(!seteuid(0) && write_setting(THRESHOLD_SETTING, "0") && !seteuid(NOBODY));
	EXPECT_EQ(pmustall_start(handle), 0);
	stop(handle);

	MUST(!seteuid(0));
	fd = perf_open_pinned(PERF_COUNT_HW_CPU_CYCLES, 0);
	MUST(fd >= 0 && !seteuid(NOBODY));
	if (perf_is_unnamed)
		EXPECT_PERF_BLAMED(handle);
	close(fd);
	MUST(!seteuid(0) && write_setting(THRESHOLD_SETTING, "10"));
}

static void enter_container(void)
{
	MUST(!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
}

TEST_F(watchdog, a_container_that_may_not_write_the_sysctl_may_not_pause_it)
{
	struct pmustall *handle = configure_cycles();

	enter_container();
	MUST(!mount("/proc/sys", "/proc/sys", NULL, MS_BIND, NULL) &&
	     !mount(NULL, "/proc/sys", NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL));
	EXPECT_MAY_NOT_PAUSE(handle);
	EXPECT_SAID(run_reader("doctor", "--via", "module").out, "you may not pause it");
	MUST(!mount("/dev/null", WATCHDOG_SETTING, NULL, MS_BIND, NULL));
	EXPECT_MAY_NOT_PAUSE(handle);
	MUST(!umount2("/proc", MNT_DETACH));
	EXPECT_MAY_NOT_PAUSE(handle);
}

TEST_F(watchdog, is_restored_by_a_dying_task_with_no_proc_and_no_privilege)
{
	pid_t child = fork();
	int status;

	if (!child) {
		enter_container();
		measure_cycles();
		MUST(!umount2("/proc", MNT_DETACH) && !setuid(NOBODY));
		raise(SIGKILL);
	}
	MUST(waitpid(child, &status, 0) == child);
	EXPECT_TRUE(WIFSIGNALED(status));
	EXPECT_TRUE(it_runs());
}

TEST_F(watchdog, is_back_before_the_module_can_go)
{
	REQUIRE(module_path(), "needs the module's path in $PMUSTALL_KO");
	pmustall_close(measure_cycles());
	ASSERT_EQ(unload_module(), 0);
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 1);
	ASSERT_EQ(load_module(), 0);
}

/* The kernel accepts the 1, and silently gets no counter. */
TEST_F(watchdog, that_is_switched_on_in_mid_measurement_runs_afterwards)
{
	for (int was_on = 0; was_on < 2; was_on++) {
		struct pmustall *handle;

		MUST(write_setting(WATCHDOG_SETTING, was_on ? "1" : "0"));
		handle = measure_cycles();
		MUST(write_setting(WATCHDOG_SETTING, "1"));
		EXPECT_GT(count_of_spin(handle, 0, 100000), 0);
		pmustall_close(handle);
		EXPECT_TRUE(it_runs());
	}
}

TEST_F(watchdog, comes_back_on_the_cpus_that_the_administrator_chose)
{
	REQUIRE_CPUS(2);
	struct pmustall *handle = measure_cycles();
	struct snapshot chosen;

	MUST(write_setting(CPUS_SETTING, "1"));
	pmustall_close(handle);
	EXPECT_EQ(read_setting(CPUS_SETTING), 1);
	EXPECT_TRUE(runs_on(1));
	snapshot_take(&chosen);
	pmustall_close(measure_cycles());
	EXPECT_TRUE(snapshot_restore(&chosen));
	MUST(write_setting(CPUS_SETTING, "0-1"));
}

TEST_F_TIMEOUT(watchdog, stays_paused_through_a_suspend, 90)
{
	REQUIRE(!access("/vmlinuz", F_OK), "needs a guest that can wake up: --kaslr");
	struct pmustall *handle = measure_cycles();

	snapshot_forget(&self->before);
	ASSERT_TRUE(suspend_to_ram());
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 0);
	EXPECT_GT(count_of_spin(handle, 0, 100000), 0);
	EXPECT_EQ(total(handle, 0).flags, 0);
}

/* Starts and stops for ever, asking for a pause if @flags says so. */
static void restarting_job(unsigned long flags)
{
	struct pmustall *handle = configure_cycles();

	worker_pause();
	for (;;) {
		if (!pmustall_start_with(handle, flags))
			sleep_ms(1);
		stop(handle);
		sleep_ms(1);
	}
}

static unsigned int nr_rounds(void)
{
	return getenv("PMUSTALL_LONG") ? 60 : 8;
}

TEST_F_TIMEOUT(watchdog, comes_back_when_everyone_is_killed_at_any_moment, 600)
{
	for (unsigned int round = nr_rounds(); round; round--) {
		pid_t tool = worker_create(restarting_job, PMUSTALL_START_PAUSE_WATCHDOG);
		struct run reader = start_reader("stat", "--wait", "-a", "-e", "cycles");

		worker_release(tool);
		usleep(below(round % 2 ? 10000 : 200000));
		MUST(!kill(reader.pid, SIGKILL));
		worker_kill(tool);
		run_wait(&reader);
		ASSERT_TRUE(it_runs());
		ASSERT_TRUE(snapshot_restore(&self->before));
	}
}

/* A tool that never pauses it gets the counters in another's pause, and may end last. */
TEST_F_TIMEOUT(watchdog, is_not_left_dead_by_a_start_that_races_with_its_return, 600)
{
	for (unsigned int round = nr_rounds(); round; round--) {
		pid_t tool = worker_create(restarting_job, 0);
		struct pmustall *handle = configure_cycles();

		worker_release(tool);
		WAIT_UNTIL(!pmustall_start(handle));
		usleep(below(5000));
		pmustall_close(handle);
		usleep(below(5000));
		worker_kill(tool);
		ASSERT_TRUE(it_runs());
	}
}

/* Debian's Arm kernels have each CPU watch its neighbour. */
TEST(a_detector_that_needs_no_counter_is_left_running)
{
	REQUIRE(is_arm() && read_setting(WATCHDOG_SETTING) == 1, "needs Arm's buddy detector");
	measure_cycles();
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 1);
	EXPECT_FALSE(is_paused());
}

TEST_HARNESS_MAIN
