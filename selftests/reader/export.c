// SPDX-License-Identifier: GPL-2.0
/* Folded stacks, the flame graph and the page; and users' text in every output. */
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "must.h"
#include "require.h"
#include "run.h"
#include "scratch.h"
#include "synth.h"

#define JIT 0x10000
#define KERNEL 0xffffffff81000000ULL

#define REQUIRE_XMLLINT() \
	REQUIRE(!run_command("xmllint", "--version").status, "xmllint is not installed")

static const char *small_trace(void)
{
	struct pmustall_idle idle = { .span = 1000, .idle = 875 };
	struct pmustall_lost lost = { .samples = 9 };
	struct synth synth = synth_begin("trace", NULL);

	synth_map(&synth, WORKLOAD("split"), 0);
	synth_symbol(&synth, SYNTH_PID, JIT, 16, "a;b", "map");
	synth_symbol(&synth, TRACE_KERNEL_PID, KERNEL, 16, "halt", TRACE_KERNEL_NAME);
	synth.sample.overshoot = 37;
	synth_samples(&synth, 2, synth_address(WORKLOAD("split"), "main"));
	synth_samples(&synth, 5, JIT, synth_address(WORKLOAD("split"), "main") + 8);
	synth.cpu = 3;
	synth.pid = 0;
	synth.tid = 0;
	synth.sample.context = PMUSTALL_CONTEXT_IDLE_WAKEUP;
	synth.sample.period *= 3;
	synth_samples(&synth, 1, KERNEL);
	synth_record(&synth, PMUSTALL_RECORD_IDLE, &idle, sizeof(idle));
	synth_record(&synth, PMUSTALL_RECORD_LOST, &lost, sizeof(lost));
	return synth_end(&synth);
}

TEST(folded)
{
	const char *path = small_trace();
	struct run run = run_reader("export", path, "--format", "folded");

	EXPECT_STREQ(
		"demo;main 2000\ndemo;main;a:b_[j] 5000\nswapper;halt_[k];[idle-wakeup] 3000\n",
		run.out);
	EXPECT_NE(NULL, strstr(run.err, "were lost"));
	run = run_reader("export", path, "--format", "folded", "--samples", "--pid", "100");
	EXPECT_STREQ("demo;main 2\ndemo;main;a:b_[j] 5\n", run.out);
}

TEST(flame_graph_has_the_widths_of_the_report)
{
	REQUIRE_XMLLINT();
	const char *output = scratch_path("flame.svg");
	char *svg;

	ASSERT_EQ(0, run_reader("export", small_trace(), "-o", output).status);
	EXPECT_EQ(0, run_command("xmllint", "--noout", output).status);
	svg = read_whole_file(output, NULL);
	EXPECT_NE(NULL, strstr(svg, "width=\"70.0000%\" height=\"18\"><title>main: 70.00%"));
	EXPECT_NE(NULL, strstr(svg, "kernel s2\" x=\"70.0000%\""));
	EXPECT_NE(NULL, strstr(svg, "were lost"));
}

TEST(page_is_whole_and_offline)
{
	static const char *const parts[] = {
		"class=\"flame\"", "<b>CPU 3</b>",     "87.5% idle",
		"median 37",	   "RET does execute", "were lost",
	};
	struct run run = run_reader("export", small_trace(), "--format", "html");

	ASSERT_EQ(0, run.status);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		EXPECT_NE(NULL, strstr(run.out, parts[i]));
	EXPECT_EQ(NULL, strstr(run.out, "http"));
	EXPECT_EQ(NULL, strstr(run.out, "src="));
}

TEST(perf_data_is_private_and_whole)
{
	const char *path = small_trace(), *output = scratch_path("perf.data");
	struct stat status;

	EXPECT_EQ(2, run_reader("export", path, "-o", output, "--pid", "1").status);
	ASSERT_EQ(0, run_reader("export", path, "-o", output).status);
	ASSERT_EQ(0, stat(output, &status));
	EXPECT_EQ(0600, status.st_mode & 0777);
	EXPECT_EQ(0, memcmp(read_whole_file(output, NULL), "PERFILE2", 8));
}

TEST(an_export_is_private_over_any_file_and_a_failed_one_changes_nothing)
{
	const char *trace = small_trace(), *out = scratch_path("out.data");
	struct run run = run_shell(
		"echo old >%2$s && chmod 644 %2$s && cp %1$s %1$s.bad && echo more >>%1$s.bad && "
		"! $READER export %1$s.bad -o %2$s && cat %2$s && "
		"$READER export %1$s -o %2$s && stat -c %%a %2$s",
		trace, out);

	EXPECT_STREQ("old\n600\n", run.out);
}

/* The path of CPU 0's user mode. */
static char *user_columns(const char *page)
{
	char *path = strstr(page, "<path class=\"user\" d=\"");

	MUST(path);
	return strndup(path, strcspn(path, ">"));
}

TEST(a_busy_cpu_is_level_in_the_timeline_whatever_its_samples_rate)
{
	struct trace_info info = synth_info();
	struct synth synth;
	char *page, *columns;
	int full = 0;

	info.events[info.nr_events++] = (struct trace_event){ "misses", info.events[0].event };
	synth = synth_begin("trace", &info);
	/* 1,000 cycles a millisecond: in 100 samples, and then in 10. */
	synth_samples(&synth, 101, JIT);
	for (int i = 0; i < 10; i++) {
		synth.sample.event = 1;
		synth_samples(&synth, 9, JIT);
		synth.sample.event = 0;
		synth.sample.period = 10 * SYNTH_PERIOD;
		synth_samples(&synth, 1, JIT);
	}
	page = run_reader("export", "-f", "html", synth_end(&synth)).out;
	EXPECT_NE(NULL, strstr(page, "the cycles of 8.39 ms; the tallest has 9,389."));
	/* All but the first, which has the events from before the start, and the last. */
	for (columns = user_columns(page); (columns = strstr(columns, "v-35.7h")); columns++)
		full++;
	EXPECT_EQ(22, full);
}

TEST(page_has_the_source_of_the_hottest_functions)
{
	struct run built = run_shell(
		"cd %s && printf 'int main(int n)\\n{ return n < 2; } // <hot>\\n' >p.c && "
		"touch -d yesterday p.c && cc -w -O2 -g -no-pie p.c -o p",
		scratch_path(""));
	const char *program = scratch_path("p");
	struct synth synth = synth_begin("trace", NULL);
	char *page;

	REQUIRE(!built.status, "needs a compiler");
	synth_map(&synth, program, 0);
	synth_samples(&synth, 3, synth_address(program, "main"));
	synth_samples(&synth, 1, JIT);
	page = run_reader("export", "-f", "html", synth_end(&synth)).out;
	page = strstr(page, "<table class=\"source\">");
	ASSERT_NE(NULL, page);
	EXPECT_NE(NULL, strstr(page, "75.00%"));
	EXPECT_NE(NULL, strstr(page, "p.c:2<td class=\"name\">{ return n &#60; 2; } // &#60;hot"));

	run_shell("touch -d tomorrow %s", scratch_path("p.c"));
	page = run_reader("export", "-f", "html", synth.path).out;
	EXPECT_EQ(NULL, strstr(page, "return n &#60;"));
	EXPECT_NE(NULL, strstr(page, "changed after the build"));
}

TEST(failures_are_reported)
{
	const char *path = small_trace(), *output = scratch_text("old.svg", "kept");

	EXPECT_EQ(2, run_reader("export", path).status);
	EXPECT_EQ(2, run_reader("export", path, "--format", "pdf").status);
	EXPECT_EQ(1, run_reader("export", path, "--format", "html", "-o", "/dev/full").status);
	EXPECT_EQ(1, run_reader("export", scratch_text("junk", "junk"), "-o", output).status);
	EXPECT_STREQ("kept", read_whole_file(output, NULL));
}

/* Every text that a trace holds is @name. */
static const char *trace_of_name(const char *name)
{
	struct trace_info info = synth_info();
	struct trace_map map;
	struct synth synth;
	char path[128];

	info.events[0].name = name;
	for (int i = 0; i < TRACE_NR_PROPERTIES; i++)
		info.properties[i] = name;
	synth = synth_begin("trace", &info);
	synth_comm(&synth, name, 0);
	synth_symbol(&synth, SYNTH_PID, JIT, 16, name, name);
	map = synth_describe(&synth, WORKLOAD("split"), 0);
	snprintf(path, sizeof(path), "/%s", name);
	trace_write_map(synth.writer, &map, path);
	synth_samples(&synth, 3, JIT, JIT + 1);
	synth_samples(&synth, 2, map.start, JIT + 1);
	return synth_end(&synth);
}

/* Standard output and error of every form. */
static char *all_outputs(const char *path)
{
	return run_shell(
		       "for form in report 'report -s task,object,line' 'report --csv -s task,sym' "
		       "'report --json' 'export -f folded' 'export -f svg' 'export -f html'; do "
		       "$READER $form %s 2>&1 || echo FAILED; done",
		       path)
		.out;
}

TEST(markup_stays_text)
{
	REQUIRE_XMLLINT();
	const char *name = "<script>x</script>]]>\"'&";
	const char *path = trace_of_name(name);
	char *page = run_reader("export", path, "--format", "html").out;
	struct run title = run_shell(
		"$READER export -f svg %s | xmllint --xpath \"string((//*[local-name()='title'])[2])\" -",
		path);

	EXPECT_EQ(NULL, strstr(page, "<script>x"));
	EXPECT_NE(NULL, strstr(page, "&#60;script&#62;x"));
	EXPECT_EQ(0, strncmp(title.out, name, strlen(name)));
	EXPECT_STREQ(name, json_string_at(report_json(path, "--sort", "task"), "/rows/0/task"));
}

TEST(a_formula_stays_text)
{
	char *csv =
		run_reader("report", "--csv", "--sort", "task,symbol", trace_of_name("=1+1")).out;

	EXPECT_NE(NULL, strstr(csv, ",\"'=1+1\","));
	EXPECT_EQ(NULL, strstr(csv, ",="));
	EXPECT_EQ(NULL, strstr(csv, "\n="));
}

TEST(control_and_stray_bytes_stay_text)
{
	REQUIRE_XMLLINT();
	const char *path = trace_of_name("\033[2J\r\n\a\xff\xc2\x9b");
	char *outputs = all_outputs(path);

	EXPECT_EQ(NULL, strpbrk(outputs, "\033\r\a\xff\x9b"));
	EXPECT_EQ(NULL, strstr(outputs, "FAILED"));
	EXPECT_NE(NULL, strstr(outputs, "\\x1b[2J"));
	EXPECT_EQ(0, run_shell("$READER export -f svg %s | xmllint --noout -", path).status);
}

TEST_HARNESS_MAIN
