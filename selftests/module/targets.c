// SPDX-License-Identifier: GPL-2.0
/* The reader's targets: lists of tasks, each thread by itself, and cgroups. */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "lib/cgroup.h"
#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "util/alloc.h"
#include "util/procfs.h"

#define STAT_JSON "stat", "--json", "-o", "-"
#define MILLION 1000000

/* A worker's own instructions, around its loop. */
#define OVERHEAD 10000

/* More than any CPU has counters for. */
#define MANY_INSTRUCTIONS                                                             \
	"instructions:u,instructions:u,instructions:u,instructions:u,instructions:u," \
	"instructions:u,instructions:u,instructions:u,instructions:u,instructions:u," \
	"instructions:u,instructions:u"

#define start_measuring(...) once_measuring(start_reader(__VA_ARGS__))

static struct run once_measuring(struct run reader)
{
	wait_until_measuring(&reader);
	return reader;
}

static struct run finished(struct run *reader)
{
	run_wait(reader);
	if (reader->status)
		errx(EXIT_FAILURE, "the reader exited with %d: %s%s", reader->status, reader->err,
		     reader->out);
	return *reader;
}

static char *decimal(pid_t pid)
{
	return xasprintf("%d", pid);
}

TEST_F(pmu, listed_processes_are_counted_once_each_until_the_last_exits)
{
	REQUIRE_INSTRUCTIONS();
	for (int threads = 0; threads < 2; threads++) {
		pid_t first = worker_create(spin_job, MILLION);
		pid_t second = worker_create(spin_job, 2 * MILLION);
		pid_t outsider = worker_create(spin_job, 4 * MILLION);
		struct run run = start_measuring(STAT_JSON, "-e", "instructions:u,task-clock",
						 threads ? "-t" : "-p",
						 xasprintf("%d,%d,%d", first, second, first));
		struct json_object *result;

		worker_finish(first);
		worker_finish(outsider);
		worker_finish(second);
		result = parse_json(finished(&run).out);
		EXPECT_NEAR(json_u64_at(result, "/events/0/count"), 6 * MILLION, OVERHEAD);
		if (has_icount())
			EXPECT_WITHIN(json_u64_at(result, "/events/1/count"), 6 * MILLION, 7500000);
	}
}

TEST_F(pmu, the_missing_one_of_a_list_is_named)
{
	struct run run = run_reader("stat", "-p", xasprintf("%d,4194303", getpid()));

	EXPECT_EQ(1, run.status);
	EXPECT_SAID(run.err, "4194303: no such task");
}

static size_t nr_rows(const char *trace, const char *key)
{
	struct run report = run_reader("report", "--json", "--sort", key, "-i", trace);

	return json_object_array_length(json_at(parse_json(report.out), "/rows"));
}

TEST_F(pmu, listed_processes_are_recorded_with_their_symbols)
{
	REQUIRE_INSTRUCTIONS();
	pid_t first = worker_create(spin_job, MILLION), second = worker_create(spin_job, MILLION);
	const char *trace = scratch_path("trace");
	struct run run = start_measuring("record", "-e", USER_WORK, "-c", "100003", "-o", trace,
					 "-p", xasprintf("%d,%d", first, second));

	worker_finish(first);
	worker_finish(second);
	finished(&run);
	EXPECT_EQ(2, nr_rows(trace, "pid"));
	EXPECT_EQ(1, nr_rows(trace, "symbol"));
}

#define ODD_NAME "a,\"b\n"

static pthread_barrier_t barrier;
static unsigned long thread_turns;

static void *run_thread(void *share)
{
	prctl(PR_SET_NAME, (uintptr_t)share == 2 ? ODD_NAME : "third");
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	spin((uintptr_t)share * thread_turns);
	return NULL;
}

/* Three threads, of which the nth spins n times @turns. */
static void threads_job(unsigned long turns)
{
	pthread_t threads[2];

	thread_turns = turns;
	pthread_barrier_init(&barrier, NULL, 3);
	for (uintptr_t i = 0; i < 2; i++)
		MUST(!pthread_create(&threads[i], NULL, run_thread, (void *)(i + 2)));
	pthread_barrier_wait(&barrier);
	worker_pause();
	pthread_barrier_wait(&barrier);
	spin(turns);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
}

static void late_threads_job(unsigned long turns)
{
	worker_pause();
	threads_job(turns);
}

static char *count_threads(const char *format, const char *events, const char *interval)
{
	pid_t worker = worker_create(threads_job, 5 * MILLION);
	struct run run = start_measuring("stat", "--per-thread", "-p", decimal(worker), "-e",
					 events, format, interval);

	worker_finish(worker);
	return finished(&run).out;
}

TEST_F(pmu, each_thread_has_its_own_count)
{
	REQUIRE_INSTRUCTIONS();
	struct json_object *result =
		parse_json(count_threads("--json", "instructions:u,task-clock", NULL));

	ASSERT_EQ(3, json_object_array_length(json_at(result, "/events/0/by_thread")));
	for (int i = 0; i < 3; i++) {
		uint64_t count = json_u64_at(result, "/events/0/by_thread/%d/count", i);

		EXPECT_NEAR(count, (i + 1) * 10 * MILLION, 5 * OVERHEAD);
		if (has_icount())
			EXPECT_WITHIN(json_u64_at(result, "/events/1/by_thread/%d/count", i), count,
				      count * 5 / 4);
	}
	EXPECT_STREQ("a,\"b\\x0a", json_string_at(result, "/events/0/by_thread/1/comm"));
	EXPECT_NEAR(json_u64_at(result, "/events/0/count"), 60 * MILLION, 5 * OVERHEAD);
}

TEST_F(pmu, each_threads_intervals_add_up)
{
	REQUIRE_INSTRUCTIONS();
	struct json_object *lines =
		parse_json_lines(count_threads("--json", "instructions:u", "-I10"));
	uint64_t sums[3] = { 0 };

	for (size_t line = 0; line < json_object_array_length(lines); line++)
		for (int i = 0; i < 3; i++)
			sums[i] += json_u64_at(lines, "/%zu/events/0/by_thread/%d/count", line, i);
	EXPECT_LT(1, json_object_array_length(lines));
	for (int i = 0; i < 3; i++)
		EXPECT_NEAR(sums[i], (i + 1) * 10 * MILLION, 5 * OVERHEAD);
}

TEST_F(pmu, each_thread_multiplexes_with_an_interval_of_its_own)
{
	REQUIRE_INSTRUCTIONS();
	REQUIRE_ICOUNT();
	struct json_object *result = parse_json(count_threads("--json", MANY_INSTRUCTIONS, NULL));

	for (int i = 0; i < 3; i++) {
		struct json_object *thread = json_at(result, "/events/11/by_thread/%d", i);

		EXPECT_STREQ("estimated", json_string_at(thread, "/status"));
		EXPECT_NEAR(json_u64_at(thread, "/count"), (i + 1) * 10 * MILLION, MILLION / 2);
	}
	EXPECT_STREQ("estimated", json_string_at(result, "/events/11/status"));
	EXPECT_NEAR(json_u64_at(result, "/events/11/count"), 60 * MILLION, MILLION);
}

TEST_F(pmu, threads_are_named_in_text_and_survive_saving)
{
	REQUIRE_INSTRUCTIONS();
	EXPECT_SAID(count_threads(NULL, "instructions:u", NULL), "third-");
	for (int json = 0; json < 2; json++) {
		const char *saved = scratch_text("saved", count_threads(json ? "--json" : "--csv",
									"instructions:u", NULL));
		struct json_object *result =
			parse_json(run_reader("stat", "--json", "--from", saved).out);

		EXPECT_EQ(1, json_object_array_length(json_at(result, "/events")));
		EXPECT_NEAR(json_u64_at(result, "/events/0/count"), 60 * MILLION, 5 * OVERHEAD);
	}
}

static void *sleep_for_ever(void *unused)
{
	pause();
	return NULL;
}

static void sleepers_job(unsigned long nr)
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 256 << 10);
	while (nr--)
		MUST(!pthread_create(&thread, &small, sleep_for_ever, NULL));
	/* The leader is a zombie from here on, which /proc still lists. */
	worker_pause();
	pthread_exit(NULL);
}

static struct run count_sleepers(unsigned long nr)
{
	pid_t worker = worker_create(sleepers_job, nr);
	struct run run;

	worker_release(worker);
	WAIT_UNTIL(proc_has_exited(worker, true));
	run = run_shell(
		"ulimit -Sn 64; $READER stat --json -o - --per-thread -e instructions:u -p %d true",
		worker);
	worker_kill(worker);
	return run;
}

TEST_F(pmu, many_threads_are_counted_without_their_dead_leader)
{
	REQUIRE_INSTRUCTIONS();
	struct run run = count_sleepers(100);

	ASSERT_EQ(0, run.status) TH_LOG("%s", run.err);
	EXPECT_EQ(100,
		  json_object_array_length(json_at(parse_json(run.out), "/events/0/by_thread")));
}

TEST_F_TIMEOUT(pmu, more_threads_than_measurements_are_refused, 120)
{
	REQUIRE_INSTRUCTIONS();
	struct run run = count_sleepers(machine()->max_measurements + 1);

	EXPECT_EQ(1, run.status);
	EXPECT_SAID(run.err, "name fewer with -t");
}

/* Leaves @reader stopped where it has listed the threads and is about to ask for the counters. */
static void stop_before_start(pid_t reader)
{
	struct __ptrace_syscall_info call = { 0 };

	MUST(!ptrace(PTRACE_SEIZE, reader, 0, PTRACE_O_TRACESYSGOOD));
	MUST(!ptrace(PTRACE_INTERRUPT, reader, 0, 0) && waitpid(reader, NULL, 0) == reader);
	while (call.op != PTRACE_SYSCALL_INFO_ENTRY ||
	       (uint32_t)call.entry.args[1] != PMUSTALL_IOC_START) {
		MUST(!ptrace(PTRACE_SYSCALL, reader, 0, 0) && waitpid(reader, NULL, 0) == reader);
		MUST(ptrace(PTRACE_GET_SYSCALL_INFO, reader, sizeof(call), &call) > 0);
	}
}

TEST_F(pmu, threads_are_listed_when_the_wait_is_over)
{
	REQUIRE_INSTRUCTIONS();
	pid_t worker = worker_create(late_threads_job, MILLION);
	struct plan plan = every_counter_plan();
	struct pmustall *holder;
	struct run run;

	plan.target = PMUSTALL_TARGET_CPUS;
	plan.cpus = 1;
	holder = measure(&plan);
	run = start_reader(STAT_JSON, "--wait", "--per-thread", "-e", "instructions:u", "-p",
			   decimal(worker));
	WAIT_UNTIL(has_said(&run, "waiting for pid"));
	stop_before_start(run.pid);
	worker_release(worker);
	MUST(waitpid(worker, NULL, WUNTRACED) == worker);
	pmustall_close(holder);
	MUST(!ptrace(PTRACE_DETACH, run.pid, 0, 0));
	wait_until_measuring(&run);
	worker_finish(worker);
	EXPECT_NEAR(json_u64_at(parse_json(finished(&run).out), "/events/0/by_thread/2/count"),
		    6 * MILLION, 5 * OVERHEAD);
}

#define REQUIRE_CGROUPS() \
	REQUIRE(has_cgroups() && has_feature(PMUSTALL_FEATURE_CGROUPS), "needs cgroups")

/* The kernel gives cgroups the perf_event controller only after a first write to this file. */
static char *new_cgroup(void)
{
	write_setting(xasprintf("%s/cgroup.subtree_control", proc_cgroup_mount()), "+pids");
	return cgroup_create(NULL);
}

static pid_t worker_in(const char *cgroup, unsigned long turns)
{
	pid_t worker = worker_create(spin_job, turns);

	MUST(cgroup_move(cgroup, worker));
	return worker;
}

/* Runs 2 million instructions in a cgroup, 4 in a newcomer to its child, and 8 outside. */
static struct run measure_cgroup(const char *arguments)
{
	char *cgroup = new_cgroup(), *child = cgroup_create(cgroup);
	pid_t resident = worker_in(cgroup, MILLION);
	const char *name = strstr(run_shell("cat /proc/%d/cgroup", resident).out, "0::");
	struct run run = start_command(
		"sh", "-c", xasprintf("exec %s %s -G %s", reader_path(), arguments, name + 3));

	WAIT_UNTIL(is_in_its_loop(run.pid));
	worker_finish(resident);
	worker_finish(worker_create(spin_job, 4 * MILLION));
	worker_finish(worker_in(child, 2 * MILLION));
	MUST(!rmdir(child) && !rmdir(cgroup));
	return finished(&run);
}

TEST_F(pmu, a_cgroup_is_counted_with_its_descendants_until_it_is_removed)
{
	REQUIRE_INSTRUCTIONS();
	REQUIRE_CGROUPS();
	struct json_object *result =
		parse_json(measure_cgroup("stat --json -e instructions:u,task-clock").out);

	EXPECT_NEAR(json_u64_at(result, "/events/0/count"), 6 * MILLION, OVERHEAD);
	if (has_icount())
		EXPECT_WITHIN(json_u64_at(result, "/events/1/count"), 6 * MILLION, 8 * MILLION);
	/* With software events alone, the module is not there to tell of the removal. */
	result = parse_json(measure_cgroup("stat --json -e task-clock -a").out);
	if (has_icount())
		EXPECT_WITHIN(json_u64_at(result, "/events/0/count"), 6 * MILLION, 8 * MILLION);
}

TEST_F(pmu, a_cgroup_is_recorded_with_the_symbols_of_newcomers)
{
	REQUIRE_INSTRUCTIONS();
	REQUIRE_CGROUPS();
	const char *trace = scratch_path("trace");

	measure_cgroup(xasprintf("record -e %s -c 100003 -o %s", USER_WORK, trace));
	EXPECT_EQ(2, nr_rows(trace, "pid"));
	EXPECT_EQ(2, nr_rows(trace, "cgroup"));
	EXPECT_EQ(1, nr_rows(trace, "symbol"));
	EXPECT_SAID(run_reader("report", "-i", trace).out, "spin");
	EXPECT_SAID(measure_cgroup("dump -e instructions:u -c 1000003").out, "sample");
}

TEST_F(pmu, stalls_takes_a_cgroup_and_passes_it_on_to_perf)
{
	REQUIRE_MODEL();
	REQUIRE_CGROUPS();
	EXPECT_SAID(measure_cgroup("stalls -l 1").out, "Retiring");
	EXPECT_SAID(run_reader("stalls", "--print-events", "-G", "a b").out, "-a -G 'a b'");
}

TEST_F(pmu, what_is_no_cgroup_is_refused)
{
	REQUIRE_CGROUPS();
	static const char *const names[] = { "none", "..", "cgroup.procs", "/tmp" };
	struct run run;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		run = run_reader("stat", "-G", names[i], "echo", "ran");
		EXPECT_EQ(1, run.status);
		EXPECT_SAID(run.err, "there is no cgroup");
		EXPECT_STREQ("", run.out);
	}
	run = run_reader("stat", "-e", "page-faults", "-G", new_cgroup(), "true");
	EXPECT_EQ(0, run.status);
	run = run_shell("unshare -m sh -c 'umount -a -t cgroup2; $READER stat -G x true'");
	EXPECT_SAID(run.err, "cgroup v2 is not mounted");
}

TEST_HARNESS_MAIN
