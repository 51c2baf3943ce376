// SPDX-License-Identifier: GPL-2.0
/* record and a live dump as a user runs them: defaults, files, pipes, and bad ends. */
#include <signal.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "dumped.h"
#include "machine.h"
#include "measure.h"
#include "reader-test.h"
#include "scratch.h"
#include "util/alloc.h"
#include "util/text.h"

#define LOOP WORKLOAD("loop")
#define FOR_EVER "2000000000"

/* Kernel samples would have each test read /proc/kallsyms, which is slow in a guest. */
static const char *user_event(void)
{
	return has_feature(PMUSTALL_FEATURE_COUNTERS) ? "cycles:u" : "cpu-clock:u";
}

static long samples_in(const char *trace)
{
	return count_having(dumped(trace), "type", "sample");
}

TEST(defaults_are_said_and_the_summary_is_true)
{
	const char *trace = scratch_path("pmustall.data");
	bool counters = has_feature(PMUSTALL_FEATURE_COUNTERS);
	struct run run =
		run_shell("cd $(dirname %s) && umask 0 && $READER record %s 5000000", trace, LOOP);
	struct json_object *lines = dumped(trace);
	long nr = count_having(lines, "type", "sample");
	struct stat status;

	EXPECT_EQ(0, run.status);
	EXPECT_NE(NULL, strstr(run.err, counters ? "sampling cycles at 4,000 Hz" :
						   "no PMU: sampling cpu-clock at 4,000 Hz"));
	EXPECT_GT(nr, 0);
	EXPECT_NE(NULL, strstr(run.err, xasprintf(" %s samples, 0 lost", text_grouped(nr).text)));
	EXPECT_EQ(nr, sum_of(having(lines, "type", "total"), "samples"));
	EXPECT_EQ(1, count_having(having(lines, "type", "comm"), "name", "loop"));
	EXPECT_EQ(1, count_having(lines, "path", LOOP));
	ASSERT_EQ(0, stat(trace, &status));
	EXPECT_EQ(0600, status.st_mode & 0777);
}

TEST(the_previous_file_is_kept_and_the_status_passed_on)
{
	const char *trace = scratch_text("t", "the previous one");

	EXPECT_EQ(
		7,
		run_reader("record", "-e", user_event(), "-o", trace, "sh", "-c", "exit 7").status);
	EXPECT_STREQ("the previous one", read_whole_file(scratch_path("t.old"), NULL));
	EXPECT_EQ(1, count_having(dumped(trace), "type", "total"));
}

TEST(a_refused_run_touches_no_file)
{
	const char *trace = scratch_text("t", "the previous one");
	struct plan plan;

	if (!has_feature(PMUSTALL_FEATURE_COUNTERS))
		SKIP(return, "needs a PMU");
	plan = every_counter_plan();
	plan.target = PMUSTALL_TARGET_CPUS;
	measure(&plan);
	EXPECT_EQ(1, run_reader("record", "-e", user_event(), "-o", trace, "true").status);
	EXPECT_STREQ("the previous one", read_whole_file(trace, NULL));
	EXPECT_STREQ("t\n", run_shell("ls $(dirname %s)", trace).out);
}

TEST(a_pipe_carries_the_trace_and_not_the_commands_output)
{
	struct run run = run_shell(
		"$READER record -e %s -c 100003 -o - -- sh -c 'echo chatter; %s' | $READER dump --json -",
		user_event(), LOOP);

	EXPECT_EQ(0, run.status);
	EXPECT_NE(NULL, strstr(run.err, "chatter"));
	EXPECT_SAID(json_string_at(parse_json_lines(run.out), "/0/command"),
		    "pmustall-read record -e");
	EXPECT_GT(count_having(parse_json_lines(run.out), "type", "sample"), 0);
}

TEST(a_live_dump_prints_while_it_measures)
{
	struct run run =
		run_reader("dump", "--json", "-e", user_event(), "-c", "100003", "--", LOOP);
	struct json_object *lines = parse_json_lines(run.out);

	EXPECT_EQ(0, run.status);
	EXPECT_GT(count_having(lines, "type", "sample"), 0);
	EXPECT_EQ(count_having(lines, "type", "sample"),
		  sum_of(having(lines, "type", "total"), "samples"));

	/* Nothing but the reader's going ends this one. */
	run = run_shell("$READER dump -a | grep -m1 ' sample '");
	EXPECT_EQ(0, run.status);
	EXPECT_EQ(NULL, strstr(run.err, "cannot"));
}

TEST(whole_cpus_bring_idle_time_and_kernel_symbols)
{
	const char *trace = scratch_path("t");
	struct json_object *lines;

	ASSERT_EQ(0, run_reader("record", "-a", "-o", trace, "sleep", "0.3").status);
	lines = dumped(trace);
	EXPECT_GT(sum_of(having(lines, "type", "idle"), "idle"), 0);
	EXPECT_GT(count_having(having(lines, "type", "comm"), "pid", "1"), 0);
	EXPECT_GT(count_having(lines, "object", "[kernel.kallsyms]"), 0);
	EXPECT_LT(count_having(lines, "type", "symbol"), 20000);
	EXPECT_NE(NULL, json_at(having(lines, "path", "[kernel.kallsyms]"), "/0/build_id"));
}

TEST(sigkill_leaves_a_trace_that_opens)
{
	const char *trace = scratch_path("t");
	struct run spinner =
		start_command("sh", "-c", "while :; do " LOOP " 100000; usleep 10000; done");
	struct run recorder = start_reader("record", "-e", user_event(), "-c", "10007", "-o", trace,
					   "-p", xasprintf("%d", spinner.pid));
	struct run dump;

	wait_until_recorded(trace, "sample");
	kill(recorder.pid, SIGKILL);
	kill(spinner.pid, SIGKILL);
	run_wait(&recorder);
	dump = run_reader("dump", trace);
	EXPECT_EQ(0, dump.status);
	EXPECT_NE(NULL, strstr(dump.err, "was cut short"));
	EXPECT_GT(samples_in(trace), 0);
}

TEST(a_full_disk_is_said_and_the_rest_opens)
{
	const char *disk = scratch_disk("size=64k"), *trace = scratch_path("disk/t");
	struct run spinner = start_command(LOOP, FOR_EVER);
	struct run run;

	run = run_reader("record", "-e", user_event(), "-c", "10007", "-m", "64K", "-o", trace,
			 "-p", xasprintf("%d", spinner.pid));
	kill(spinner.pid, SIGKILL);
	EXPECT_EQ(1, run.status);
	EXPECT_NE(NULL, strstr(run.err, "No space left on device"));
	run = run_shell("$READER dump %s | grep -m1 ' sample '", trace);
	EXPECT_EQ(0, run.status);
	EXPECT_EQ(0, umount2(disk, MNT_DETACH));
}

TEST(the_examples_stream_decodes)
{
	bool watchdog = read_setting(WATCHDOG_SETTING) == 1;
	struct run run;

	write_setting(WATCHDOG_SETTING, "0");
	run = run_shell("(while :; do usleep 5000; done) & %s >%s; s=$?; kill $!; exit $s",
			EXAMPLE("save-stream"), scratch_path("s"));
	if (watchdog)
		write_setting(WATCHDOG_SETTING, "1");
	ASSERT_EQ(0, run.status);
	EXPECT_STREQ("stream", json_string_at(dumped(scratch_path("s")), "/0/format"));
	TH_LOG("%ld samples", samples_in(scratch_path("s")));
	EXPECT_GT(samples_in(scratch_path("s")), 10);
}

/*
 * With a nanosecond an instruction, of which a sample itself takes about a thousand. A
 * shorter run would fit in the ring, and prove nothing.
 */
TEST(a_fast_rate_loses_none)
{
	const char *trace = scratch_path("t");
	struct json_object *report;
	double rate;

	if (!has_icount() || !counts_instructions())
		SKIP(return, "needs a guest whose clock counts instructions");
	ASSERT_EQ(0, run_reader("record", "-g", "-e", "instructions:u", "-c", "16000", "-o", trace,
				LOOP, "600000000")
			     .status);
	report = parse_json(run_reader("report", "--json", trace).out);
	rate = 1e9 * json_double_at(report, "/samples") / json_double_at(report, "/duration");
	TH_LOG("%s samples, %.0f a second", json_string_at(report, "/samples"), rate);
	EXPECT_GE(rate, 50000);
	EXPECT_EQ(0, json_u64_at(report, "/lost"));
	EXPECT_EQ(0, json_u64_at(report, "/throttles"));
}

TEST_HARNESS_MAIN
