// SPDX-License-Identifier: GPL-2.0
/* What record keeps so that samples get their names, however briefly their code was there. */
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "dumped.h"
#include "kselftest_harness.h"
#include "machine.h"
#include "must.h"
#include "scratch.h"
#include "synth.h"
#include "util/alloc.h"

FIXTURE(record)
{
	const char *trace;
	const char *event;
	const char *period;
};

FIXTURE_SETUP(record)
{
	bool counters = has_feature(PMUSTALL_FEATURE_COUNTERS);

	self->trace = scratch_path("trace");
	self->event = counters ? "cycles:u" : "cpu-clock:u";
	/* At 50 kHz of the host's time, the samples as JSON can outgrow a guest's memory. */
	self->period = !counters && on_host_clock() ? "500009" : "20011";
}

FIXTURE_TEARDOWN(record)
{
}

#define RECORD(...) \
	run_reader("record", "-e", self->event, "-c", self->period, "-o", self->trace, __VA_ARGS__)

/* On the host's clock an emulated CPU is throttled for most of the time, so it needs more. */
static const char *serving_seconds(void)
{
	return has_icount() ? "0.25" : "2";
}

/* Far longer than one pause of the throttle, which would hide a short loop whole. */
static const char *loop_iterations(void)
{
	return has_icount() ? "1000000" : "20000000";
}

/* A line for sh that waits for @server to start, runs @once_up, and then lets it serve. */
static const char *serve(const char *server, const char *once_up)
{
	return xasprintf("%s | { read up; %s; sleep %s; kill $(pidof server); }", server, once_up,
			 serving_seconds());
}

static long samples_of(const char *trace, const char *key, const char *value)
{
	return (long)report_samples(report_json("--sort", key, trace), key, value);
}

static long nr_objects_with(const char *trace, const char *symbol)
{
	struct json_object *report = report_json("--sort", "object,symbol", trace);

	return count_having(json_at(report, "/rows"), "symbol", symbol);
}

static long user_samples(const char *trace)
{
	return count_having(dumped(trace), "mode", "user");
}

static long samples_without_object(const char *trace)
{
	return samples_of(trace, "object", "[unknown]");
}

TEST_F_TIMEOUT(record, fifty_short_commands_have_their_objects, 120)
{
	long without_object, all;

	ASSERT_EQ(0, RECORD("sh", "-c", "for i in $(seq 50); do /usr/bin/gzip -V; done").status);
	without_object = samples_without_object(self->trace);
	all = user_samples(self->trace);
	TH_LOG("%ld of %ld user samples have no object", without_object, all);
	EXPECT_EQ(50, count_having(dumped(self->trace), "path", "/usr/bin/gzip"));
	EXPECT_GT(all, 100);
	EXPECT_LT(without_object * 100, all);
}

TEST_F(record, other_tasks_stay_out)
{
	struct run stranger =
		start_command("sh", "-c", "while :; do /usr/bin/gzip -V; usleep 20000; done");

	EXPECT_EQ(0, RECORD("sleep", "0.2").status);
	kill(stranger.pid, SIGKILL);
	EXPECT_EQ(0, count_having(dumped(self->trace), "path", "/usr/bin/gzip"));
	EXPECT_EQ(1, count_having(dumped(self->trace), "name", "sleep"));
}

/* Two programs at one address under one pid, one after the other. */
TEST_F(record, a_reused_pid_has_new_maps)
{
	const char *first = scratch_path("first"), *second = scratch_path("second");
	const char *line = xasprintf(
		"for p in %s %s; do cp %s $p; echo 499 >/proc/sys/kernel/ns_last_pid; $p %s; done; :",
		first, second, WORKLOAD("loop"), loop_iterations());
	struct json_object *lines;

	ASSERT_EQ(0, run_command("unshare", "-pf", "--mount-proc", reader_path(), "record", "-e",
				 self->event, "-c", "20011", "-o", self->trace, "sh", "-c", line)
			     .status);
	lines = dumped(self->trace);
	EXPECT_EQ(500, json_u64_at(having(lines, "path", first), "/0/pid"));
	EXPECT_EQ(500, json_u64_at(having(lines, "path", second), "/0/pid"));
	EXPECT_GT(samples_of(self->trace, "object", first), 0);
	EXPECT_GT(samples_of(self->trace, "object", second), 0);
}

/* Runs the server as pid 1 of a new namespace, from a file system that only it sees. */
static pid_t start_contained_server(const char *directory)
{
	int ready[2];
	char line[8];
	pid_t pid;

	MUST(!mkdir(directory, 0700) && !pipe(ready));
	pid = (pid_t)syscall(SYS_clone, CLONE_NEWPID | CLONE_NEWNS | SIGCHLD, 0, 0, 0, 0);
	if (!pid) {
		MUST(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
		MUST(!mount("none", directory, "tmpfs", 0, NULL) && !chdir(directory));
		dup2(ready[1], STDOUT_FILENO);
		execlp("sh", "sh", "-c", "cp " WORKLOAD("server") " . && exec ./server", NULL);
		_exit(127);
	}
	close(ready[1]);
	MUST(pid > 0 && read(ready[0], line, sizeof(line)) > 0);
	return pid;
}

TEST_F_TIMEOUT(record, a_contained_server_reports_after_its_files_are_gone, 120)
{
	pid_t server = start_contained_server(scratch_path("root"));
	struct run run = RECORD("-p", xasprintf("%d", server), "sleep", serving_seconds());
	long named, in_server, all;

	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	ASSERT_EQ(0, run.status);
	ASSERT_NE(0, access(scratch_path("root/server"), F_OK));
	named = samples_of(self->trace, "symbol", "serve_request");
	all = user_samples(self->trace);
	TH_LOG("%ld of %ld user samples are in serve_request", named, all);
	EXPECT_GT(named, 100);
	in_server = samples_of(self->trace, "object", scratch_path("root/server"));
	EXPECT_GE(in_server, named);
	EXPECT_GT(named * 10, in_server * 9);
	/* By the host's clock, libc's share says only how fast the emulator leaves a sleep. */
	if (!on_host_clock())
		EXPECT_GT(named * 10, all * 9);
	EXPECT_EQ(200, count_having(dumped(self->trace), "name", "<script>\\x1b=1+1"));
	EXPECT_EQ(NULL, strchr(run_reader("dump", self->trace).out, '\033'));
}

/* It lives for 10 ms, and its root goes with it. */
TEST_F_TIMEOUT(record, a_short_process_in_a_container_keeps_its_symbols, 120)
{
	const char *root = scratch_path("root");
	const char *line = xasprintf(
		"mount -t tmpfs none %s && cp %s %s/svc && exec chroot %s /svc %s", root,
		WORKLOAD("loop"), root, root, has_icount() ? "5000000" : loop_iterations());

	ASSERT_EQ(0, mkdir(root, 0700));
	ASSERT_EQ(0, RECORD("unshare", "-mpf", "sh", "-c", line).status);
	EXPECT_GT(samples_of(self->trace, "symbol", "loop"), 20);
}

TEST_F_TIMEOUT(record, a_program_deleted_meanwhile_keeps_its_symbols, 120)
{
	const char *line = xasprintf("p=%s; cp %s $p; %s; rm $p", scratch_path("server"),
				     WORKLOAD("server"), serve("$p", ":"));

	ASSERT_EQ(0, RECORD("sh", "-c", line).status);
	EXPECT_GT(samples_of(self->trace, "symbol", "serve_request"), 100);
}

/* The disk has room for one program, and the recorder sees each of them. */
TEST_F_TIMEOUT(record, deleted_programs_keep_their_symbols_and_not_their_space, 120)
{
	const char *disk = scratch_disk("nr_inodes=2");
	const char *line = xasprintf(
		"for i in 1 2 3; do p=%s/$i; cp %s $p && $p %s && sleep 0.6 && rm $p || exit 9; done; umount %s",
		disk, WORKLOAD("loop"), loop_iterations(), disk);

	EXPECT_EQ(0, RECORD("sh", "-c", line).status);
	umount2(disk, MNT_DETACH);
	EXPECT_EQ(nr_objects_with(self->trace, "loop"), 3);
}

TEST_F_TIMEOUT(record, a_program_overwritten_in_place_keeps_its_symbols, 120)
{
	const char *line = xasprintf("p=%s; cp %s $p; %s; sleep 0.3; echo >$p",
				     scratch_path("server"), WORKLOAD("server"), serve("$p", ":"));

	ASSERT_EQ(0, RECORD("sh", "-c", line).status);
	EXPECT_GT(samples_of(self->trace, "symbol", "serve_request"), 100);
}

/* Padded copies fill the recorder's memory several times over, and each is deleted in turn. */
TEST_F_TIMEOUT(record, programs_beyond_the_recorders_memory_keep_their_symbols, 300)
{
	long size = sysconf(_SC_PHYS_PAGES) / 16 / 5 * getpagesize();
	const char *line = xasprintf(
		"for i in 1 2 3 4 5 6 7; do p=%s$i; cp %s $p; truncate -s %ld $p; $p %s; sleep 0.6; rm $p; done",
		scratch_path("p"), WORKLOAD("loop"), MIN(size, 50L << 20), loop_iterations());

	ASSERT_EQ(0, RECORD("sh", "-c", line).status);
	EXPECT_EQ(nr_objects_with(self->trace, "loop"), 7);
}

TEST_F_TIMEOUT(record, an_exited_container_keeps_its_jit_symbols_and_not_its_tmp, 120)
{
	struct run run;

	self->period = "20011";
	run = RECORD("sh", "-c",
		     "unshare -m sh -c 'mount -t tmpfs none /tmp; " WORKLOAD(
			     "jit") " 0 600'; "
				    "sleep 0.6; ls -lL /proc/$PPID/fd");
	EXPECT_EQ(NULL, strstr(run.out, "\nd"))
	TH_LOG("a directory is still open: %s", run.out);
	EXPECT_GT(samples_of(self->trace, "symbol", "LazyCompile:*hot loop.js:1"), 10);
}

TEST_F(record, a_time_namespace_changes_nothing)
{
	if (unshare(CLONE_NEWTIME))
		SKIP(return, "needs time namespaces");
	ASSERT_TRUE(write_setting("/proc/self/timens_offsets", "monotonic -1 0"));
	ASSERT_EQ(0, RECORD(WORKLOAD("loop"), loop_iterations()).status);
	EXPECT_GT(samples_of(self->trace, "object", WORKLOAD("loop")), 0);
}

TEST_F(record, the_proc_of_another_pid_namespace_names_no_task)
{
	ASSERT_EQ(
		0,
		run_shell(
			"unshare -pf sh -c '%s 2000000000 & $READER record -e %s -c %s -o %s -p $! sleep 0.02'",
			WORKLOAD("loop"), self->event, self->period, self->trace)
			.status);
	EXPECT_GT(samples_of(self->trace, "task", "loop"), 0);
	EXPECT_EQ(0, samples_without_object(self->trace));
}

static void remove_map(struct run *jit)
{
	MUST(!unlink(strtok(jit->out, "\n")));
}

TEST_F(record, jit_symbols_that_were_hit_travel_in_the_trace)
{
	struct run run;

	/* The loop is brief, and needs the short period on every clock. */
	self->period = "20011";
	run = RECORD(WORKLOAD("jit"));
	remove_map(&run);
	EXPECT_GT(samples_of(self->trace, "symbol", "LazyCompile:*hot loop.js:1"), 10);
	EXPECT_EQ(0, count_having(dumped(self->trace), "name", "never run"));
}

/* The time of the second line is known to within a tick, which is a tenth of the run. */
TEST_F(record, a_reused_jit_address_has_each_name_in_its_time)
{
	long first, second;
	struct run run;

	if (on_host_clock())
		SKIP(return, "needs the guest's own clock");
	run = RECORD(WORKLOAD("jit-reuse"));
	remove_map(&run);
	first = samples_of(self->trace, "symbol", "first");
	second = samples_of(self->trace, "symbol", "second");
	TH_LOG("%ld and %ld samples, for a true 1 : 3", first, second);
	EXPECT_GT(first * 100, (first + second) * 14);
	EXPECT_LT(first * 100, (first + second) * 36);
}

TEST_F(record, a_strangers_jit_map_is_refused)
{
	struct run run = RECORD(WORKLOAD("jit"), "4242");

	remove_map(&run);
	EXPECT_NE(NULL, strstr(run.err, "is left out"));
	EXPECT_EQ(0, count_having(dumped(self->trace), "name", "LazyCompile:*hot loop.js:1"));
}

/* The stopped recorder misses the new program's maps behind enough renames to fill every CPU's ring. */
TEST_F_TIMEOUT(record, lost_maps_are_said_and_read_again, 120)
{
	/* The server stands still meanwhile, or its threads could starve the recorder until it ends. */
	const char *catch_up = xasprintf(
		"s=$(pidof server); kill -STOP $s; kill -CONT $PPID; until %s dump -i %s 2>&1 | grep -q ' tasks-lost '; do sleep 0.3; done; kill -CONT $s",
		reader_path(), self->trace);
	const char *line = xasprintf(
		"kill -STOP $PPID; for i in $(seq %ld); do echo -n 123456789012345; done >/proc/$$/comm; %s",
		8000 * sysconf(_SC_NPROCESSORS_ONLN), serve(WORKLOAD("server"), catch_up));
	struct run run = run_reader("record", "-e", "cpu-clock:u", "-c", "1000003", "-o",
				    self->trace, "sh", "-c", line);

	EXPECT_NE(NULL, strstr(run.err, "records of maps and tasks were lost"));
	EXPECT_GT(count_having(dumped(self->trace), "type", "tasks-lost"), 0);
	EXPECT_GT(samples_of(self->trace, "symbol", "serve_request"), 0);
}

/* Nothing forks, maps or exits after the flood, so perf has no record to attach its notice to. */
TEST_F(record, a_loss_is_said_when_nothing_follows_it)
{
	struct run recorder = start_reader("record", "-e", "cpu-clock:u", "-F", "10", "-o",
					   self->trace, "-p", xasprintf("%d", getpid()));

	wait_until_recorded(self->trace, "comm");
	kill(recorder.pid, SIGSTOP);
	ASSERT_EQ(recorder.pid, waitpid(recorder.pid, NULL, WUNTRACED));
	for (int i = 0; i < 20000; i++)
		prctl(PR_SET_NAME, "flood");
	prctl(PR_SET_NAME, "last");
	kill(recorder.pid, SIGINT);
	kill(recorder.pid, SIGCONT);
	run_wait(&recorder);
	EXPECT_NE(NULL, strstr(recorder.err, "records of maps and tasks were lost"));
	EXPECT_EQ(0, run_shell("$READER dump %s | grep name=last", self->trace).status);
}

TEST_F_TIMEOUT(record, without_perf_events_proc_serves, 120)
{
	struct run run;

	if (read_setting("/proc/sys/kernel/perf_event_paranoid") < 3)
		SKIP(return, "needs Debian's kernel.perf_event_paranoid=3");
	ASSERT_EQ(0, prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN));
	/* The server starts after the recorder's first look at /proc. */
	run = RECORD("sh", "-c",
		     xasprintf("sleep 0.6; %s", serve(WORKLOAD("server"), "sleep 0.3")));
	EXPECT_EQ(0, run.status);
	EXPECT_NE(NULL, strstr(run.err, "cannot follow new processes"));
	EXPECT_GT(samples_of(self->trace, "symbol", "serve_request"), 0);
}

TEST_F(record, a_cpu_that_comes_back_is_watched_again)
{
	const char *line = xasprintf(
		"c=/sys/devices/system/cpu/cpu1/online; echo 0 >$c; echo 1 >$c; sleep 1; taskset 2 %s %s",
		WORKLOAD("loop"), loop_iterations());

	if (nr_online() < 2)
		SKIP(return, "needs 2 CPUs");
	ASSERT_EQ(0, RECORD("sh", "-c", line).status);
	EXPECT_GT(samples_of(self->trace, "object", WORKLOAD("loop")), 0);
}

TEST_HARNESS_MAIN
