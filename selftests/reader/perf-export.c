// SPDX-License-Identifier: GPL-2.0
/* Stock perf reads what `export --format perf` writes. */
#include <fnmatch.h>

#include "kselftest_harness.h"
#include "run.h"
#include "scratch.h"
#include "specimen.h"

FIXTURE(exported)
{
	const char *trace;
	const char *path;
};

FIXTURE_SETUP(exported)
{
	if (run_command("perf", "version").status)
		SKIP(return, "perf is not installed");
	self->trace = specimen_trace("trace");
	self->path = scratch_path("perf.data");
	ASSERT_EQ(0,
		  run_reader("export", "--format", "perf", "-o", self->path, self->trace).status);
}

FIXTURE_TEARDOWN(exported)
{
}

#define SQUEEZE "tr -s ' \\t\\n' ' '"

/* What perf prints with @arguments, with every run of white space as one space. */
static char *ask_perf(const char *path, const char *arguments)
{
	return run_shell("perf %s -i %s | " SQUEEZE, arguments, path).out;
}

#define FIELDS "--ns -F pid,tid,cpu,time,period,event,ip"

TEST_F(exported, samples_keep_every_field)
{
	EXPECT_STREQ(" 100/101 [000] 0.000000100: 1009 r8889:u: 400010"
		     " 100/100 [001] 0.000000200: 250000 cycles: ffffffff81000010"
		     " 0/0 [000] 0.000000300: 5 cycles: ffffffff81000030 ",
		     ask_perf(self->path, "script -G " FIELDS));
}

/* Some versions of perf print a user frame as its offset in the file. */
TEST_F(exported, call_chains_cross_into_user_code)
{
	EXPECT_EQ(0, fnmatch("*81000010 ([[]kernel*81000020 ([[]kernel*030 (/opt/*040 (/opt/*",
			     ask_perf(self->path, "script -F ip,dso"), 0));
}

TEST_F(exported, the_pipe_form_has_the_same_samples)
{
	struct run piped = run_shell("$READER export --format perf -o - %s | perf script " FIELDS
				     ",sym -i - | " SQUEEZE,
				     self->trace);

	EXPECT_NE(NULL, strstr(piped.out, "r8889:u"));
	EXPECT_STREQ(ask_perf(self->path, "script " FIELDS ",sym"), piped.out);
}

TEST_F(exported, branches_keep_their_flags)
{
	EXPECT_NE(NULL, strstr(ask_perf(self->path, "script -G -F brstack"),
			       "0x400001/0x400002/M/-/-/7"));
}

TEST_F(exported, tasks_maps_and_losses_arrive)
{
	char *text = ask_perf(self->path,
			      "script -G --show-task-events --show-mmap-events --show-lost-events");

	EXPECT_NE(NULL, strstr(text, "PERF_RECORD_COMM exec: <script>:100/100"));
	EXPECT_NE(NULL, strstr(text, "PERF_RECORD_FORK(100:101):(100:100)"));
	EXPECT_NE(NULL, strstr(text, "[0x400000(0x2000) @ 0x1000 <dead0001>]"));
	EXPECT_NE(NULL, strstr(text, "PERF_RECORD_LOST lost 17"));
}

TEST_F(exported, the_header_describes_the_machine)
{
	char *text = ask_perf(self->path, "report --header-only");

	EXPECT_NE(NULL, strstr(text, "os release : 6.12.0"));
	EXPECT_NE(NULL, strstr(text, "arch : x86_64"));
	EXPECT_NE(NULL, strstr(text, "name = r8889:u"));
	EXPECT_NE(NULL, strstr(ask_perf(self->path, "buildid-list"), "dead0001 /opt/caf"));
}

TEST_HARNESS_MAIN
