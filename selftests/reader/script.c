// SPDX-License-Identifier: GPL-2.0
/* script's text, and that stock perf gives the same for the exported trace. */
#include <regex.h>

#include "kselftest_harness.h"
#include "require.h"
#include "run.h"
#include "scratch.h"
#include "synth.h"

#define JIT 0x10000
#define KERNEL 0xffffffff81000000ULL

static struct synth begin(const struct trace_info *info)
{
	struct synth synth = synth_begin("trace", info);

	synth_symbol(&synth, SYNTH_PID, JIT, 16, "JS:*fib app.js:3", "/tmp/perf-100.map");
	synth_symbol(&synth, TRACE_KERNEL_PID, KERNEL, 16, "halt", TRACE_KERNEL_NAME);
	return synth;
}

TEST(kernel_and_jit_frames_have_names)
{
	struct synth synth = begin(NULL);

	synth.cpu = 2;
	synth.tid = 101;
	synth_comm(&synth, "worker 1", 0);
	synth_samples(&synth, 1, KERNEL + 4, JIT + 2);
	synth.end = CHAIN_COMPLETE + 1;
	synth_samples(&synth, 1, JIT);
	EXPECT_STREQ("worker 1   100/101   [002]     1.000000:       1000 cycles:\n"
		     "\tffffffff81000004 halt+0x4 ([kernel.kallsyms])\n"
		     "\t           10002 JS:*fib app.js:3+0x2 (/tmp/perf-100.map)\n\n"
		     "worker 1   100/101   [002]     1.001000:       1000 cycles:\n"
		     "\t           10000 JS:*fib app.js:3+0x0 (/tmp/perf-100.map)\n"
		     "\t               0 [incomplete] ([unknown])\n\n",
		     run_reader("script", "-F", "+pid", "--header", synth_end(&synth)).out);
}

TEST(stock_perf_prints_the_same)
{
	REQUIRE(!run_command("perf", "--version").status, "perf is not installed");
	struct synth synth = synth_begin("trace", NULL);
	const char *path;
	char *theirs;

	synth_map(&synth, WORKLOAD("split"), 0);
	synth_samples(&synth, 2, synth_address(WORKLOAD("split"), "seventy") + 4);
	path = synth_end(&synth);
	theirs =
		run_shell(
			"$READER export -f perf -o - %s | perf script -i - -F +pid --no-inline | sed 's/raw.*/cycles:/' | xargs",
			path)
			.out;
	EXPECT_NE(NULL, strstr(theirs, "seventy+0x4"));
	EXPECT_STREQ(theirs, run_shell("$READER script --no-inline %s | xargs", path).out);
}

TEST(virtual_time_leaves_out_the_gaps)
{
	struct synth synth = begin(NULL);
	char *text;

	synth.sample.period = 250000;
	synth_samples(&synth, 1, JIT);
	synth.time += 5000000000;
	synth_samples(&synth, 1, JIT);
	synth.tid++;
	synth_samples(&synth, 1, JIT);
	text = run_shell("$READER script --virtual-time %s | grep -o ' [0-9.]*:' | xargs",
			 synth_end(&synth))
		       .out;
	EXPECT_STREQ("0.000125: 0.000375: 0.000125:\n", text);
}

/* The lines of @text that match @pattern. */
static int count_lines(const char *text, const char *pattern)
{
	regmatch_t match;
	regex_t regex;
	int nr = 0;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE))
		return -1;
	for (; !regexec(&regex, text, 1, &match, 0); text += match.rm_eo)
		nr++;
	regfree(&regex);
	return nr;
}

TEST(odd_names_keep_every_line_readable)
{
	static const char *const names[] = { "", "R", "#1", " x", "a\n\nb", "(sd-pam)" };
	struct trace_info info = synth_info();
	struct trace_map map;
	struct synth synth;
	char *text;

	info.config_flags = 0;
	info.events[0].name = "my event";
	synth = begin(&info);
	map = synth_describe(&synth, WORKLOAD("split"), 0);
	trace_write_map(synth.writer, &map, "/my (old) files/split");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		synth_comm(&synth, names[i], 0);
		synth_symbol(&synth, SYNTH_PID, JIT, 16, names[i][0] ? names[i] : "f", "map");
		synth_samples(&synth, 1, JIT);
		synth_samples(&synth, 1, map.start);
	}
	text = run_reader("script", synth_end(&synth)).out;
	EXPECT_EQ(12, count_lines(text, "^[^ \t#].+ +100/100 +\\[000] +[0-9.]+: +1000 [^ ]+:$"));
	EXPECT_EQ(12, count_lines(text, "^\t +[0-9a-f]+ .+ \\([^ ()]+\\)$"));
	EXPECT_EQ(24, count_lines(text, "^.+$"));
}

TEST(it_has_the_samples_that_report_has)
{
	struct trace_info info = synth_info();
	struct pmustall_lost lost = { .samples = 5 };
	struct synth synth;
	const char *path;
	struct run run;

	info.nr_events = 2;
	info.events[1] = info.events[0];
	info.events[1].name = "branches";
	synth = begin(&info);
	synth_samples(&synth, 30, JIT);
	synth_record(&synth, PMUSTALL_RECORD_LOST, &lost, sizeof(lost));
	synth.sample.event = 1;
	synth_samples(&synth, 20, JIT);
	path = synth_end(&synth);
	run = run_reader("script", "-i", path);
	EXPECT_EQ(50, count_lines(run.out, "^demo.*$"));
	EXPECT_NE(NULL, strstr(run.err, "were lost"));
	EXPECT_NE(NULL, strstr(run.err, "-e chooses one"));
	EXPECT_EQ(20, count_lines(run_reader("script", path, "-e", "branches").out, "^demo.*$"));
	EXPECT_EQ(1, run_reader("script", path, "-o", "/dev/full").status);
	EXPECT_EQ(2, run_reader("script", path, "-o", path).status);
}

TEST_HARNESS_MAIN
