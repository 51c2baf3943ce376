// SPDX-License-Identifier: GPL-2.0
/* From addresses to names: ELF files in every state, address spaces, and carried symbols. */
#include <limits.h>

#include "kselftest_harness.h"
#include "run.h"
#include "scratch.h"
#include "synth.h"
#include "util/alloc.h"

#define SPLIT WORKLOAD("split")
#define LIBRARY WORKLOAD("libsplit.so")
#define BASE 0x555500000000ULL
#define LIBRARY_BASE 0x7f0000000000ULL

static uint64_t in_split(const char *symbol)
{
	return BASE + synth_address(SPLIT, symbol) + 4;
}

static uint64_t samples_in(struct json_object *report, const char *symbol)
{
	return report_samples(report, "symbol", symbol);
}

static bool warns(struct json_object *report, const char *code, const char *path)
{
	struct json_object *warning = json_find(report, "/warnings", "code", code);

	return warning && strstr(json_string_at(warning, "/message"), path);
}

/* Runs @commands in the scratch folder, beside a copy of the workload called "program". */
static int with_copy(const char *commands)
{
	return run_shell("cd %s && cp -n " SPLIT " program && %s", scratch_path(""), commands)
		.status;
}

/* Five samples in seventy() of the scratch folder's program. */
static const char *trace_of_copy(void)
{
	struct synth synth = synth_begin("trace", NULL);

	synth_map(&synth, scratch_path("program"), BASE);
	synth_samples(&synth, 5, in_split("seventy"));
	return synth_end(&synth);
}

TEST(program_library_plt_and_cplusplus)
{
	struct synth synth = synth_begin("trace", NULL);
	struct json_object *report;

	synth_map(&synth, SPLIT, BASE);
	synth_map(&synth, LIBRARY, LIBRARY_BASE);
	synth_samples(&synth, 7, in_split("seventy"));
	synth_samples(&synth, 4, LIBRARY_BASE + synth_address(LIBRARY, "twenty"));
	synth_samples(&synth, 3, in_split("_ZN4work5QueueIiE5drainEv"));
	synth_samples(&synth, 2, in_split("twenty@plt"));
	synth_samples(&synth, 1, 0x1234);
	report = report_json(synth_end(&synth));

	EXPECT_EQ(7, samples_in(report, "seventy"));
	EXPECT_EQ(4, samples_in(report, "twenty"));
	EXPECT_STREQ(LIBRARY, json_string_at(report, "/rows/1/object"));
	EXPECT_EQ(3, samples_in(report, "work::Queue<int>::drain"));
	EXPECT_EQ(2, samples_in(report, "twenty@plt"));
	EXPECT_EQ(1, report_samples(report, "object", "[unknown]"));
	EXPECT_EQ(0, json_object_array_length(json_at(report, "/warnings")));
}

TEST(many_samples_in_no_map_are_a_warning)
{
	struct synth synth = synth_begin("trace", NULL);

	synth_map(&synth, SPLIT, BASE);
	synth_samples(&synth, 1, in_split("seventy"));
	synth_samples(&synth, 3, 0x1234);
	EXPECT_TRUE(warns(report_json(synth_end(&synth)), "unmapped", "75%"));
}

TEST(source_lines_need_no_address_index)
{
	char *wanted =
		run_shell("addr2line -e " SPLIT " %llx | tr -d '\\n'", in_split("seventy") - BASE)
			.out;

	ASSERT_EQ(0, with_copy("objcopy --remove-section .debug_aranges program"));
	ASSERT_NE(NULL, strstr(wanted, "split.c:"));
	EXPECT_STREQ(strrchr(wanted, '/'),
		     strrchr(json_string_at(report_json(trace_of_copy(), "--sort", "line"),
					    "/rows/0/line"),
			     '/'));
}

TEST(more_files_than_descriptors_have_their_lines)
{
	struct synth synth = synth_begin("trace", NULL);
	uint64_t seventy = in_split("seventy");
	struct run run;

	ASSERT_EQ(0, with_copy("for i in $(seq 40); do ln program $i; done"));
	for (int i = 1; i <= 40; i++) {
		synth_map(&synth, scratch_path(xasprintf("%d", i)), BASE);
		synth_samples(&synth, 1, seventy);
	}
	run = run_shell("ulimit -n 20; $READER report --sort line --csv %s | grep -c split.c:",
			synth_end(&synth));
	EXPECT_STREQ("40\n", run.out);
}

TEST(dwarf_that_libdw_cannot_read_is_named)
{
	struct json_object *report;

	ASSERT_EQ(0, with_copy("objcopy --compress-debug-sections=zstd program"));
	report = report_json(trace_of_copy(), "--sort", "line");
	/* A newer libdw reads it. */
	EXPECT_NE(warns(report, "dwarf-unreadable", "program"), !!json_at(report, "/rows/0/line"));
	ASSERT_EQ(0, with_copy("strip program"));
	EXPECT_FALSE(warns(report_json(trace_of_copy(), "--sort", "line"), "dwarf-unreadable", ""));
}

TEST(dwzs_shared_file_is_found_below_symfs)
{
	struct synth synth = synth_begin("trace", NULL);
	const char *program = scratch_path("one");

	if (run_command("dwz", "--version").status)
		SKIP(return, "dwz is not installed");
	/* With DWARF 4, the source's folder is among the strings that move to the shared file. */
	ASSERT_EQ(0, with_copy("echo 'struct s { long a, b, c; } s; int main(void) { return s.a; }'"
			       " >q.c && gcc -gdwarf-4 -o one q.c && cp one two && "
			       "dwz -m shared -M $PWD/shared one two"));
	synth_map(&synth, program, BASE);
	synth_samples(&synth, 1, BASE + synth_address(program, "main"));
	ASSERT_EQ(0, with_copy("mkdir -p root/$PWD && mv one shared root/$PWD"));
	EXPECT_STREQ(scratch_path("q.c:1"),
		     json_string_at(report_json(synth_end(&synth), "--sort", "line", "--symfs",
						scratch_path("root")),
				    "/rows/0/line"));
}

TEST(a_stripped_file_still_has_functions)
{
	char name[64];

	ASSERT_EQ(0, with_copy("strip program"));
	snprintf(name, sizeof(name), "program+0x%llx",
		 (unsigned long long)synth_address(SPLIT, "seventy"));
	EXPECT_EQ(5, samples_in(report_json(trace_of_copy()), name));
}

#define SPLIT_DEBUG "objcopy --only-keep-debug program debug && strip program && "
#define BUILD_ID "id=$(readelf -n program | sed -n 's/.*Build ID: //p') && "

TEST(debug_file_by_build_id_below_symfs)
{
	const char *path;

	ASSERT_EQ(0, with_copy(SPLIT_DEBUG "true"));
	path = trace_of_copy();
	ASSERT_EQ(0, with_copy(BUILD_ID "to=root/usr/lib/debug/.build-id/${id%${id#??}} && "
					"mkdir -p $to root/$PWD && mv debug $to/${id#??}.debug && "
					"mv program root/$PWD"));
	EXPECT_TRUE(warns(report_json(path), "object-missing", scratch_path("program")));
	EXPECT_EQ(5, samples_in(report_json(path, "--symfs", scratch_path("root")), "seventy"));
}

TEST(debug_file_by_link_must_be_of_the_same_build)
{
	ASSERT_EQ(0, with_copy(SPLIT_DEBUG "objcopy --add-gnu-debuglink=debug program"));
	EXPECT_EQ(5, samples_in(report_json(trace_of_copy()), "seventy"));
	ASSERT_EQ(0, with_copy("objcopy --remove-section .note.gnu.build-id " SPLIT " debug"));
	EXPECT_EQ(0, samples_in(report_json(trace_of_copy()), "seventy"));
}

TEST(without_a_build_id_a_debug_link_goes_by_its_crc)
{
	ASSERT_EQ(0, with_copy("objcopy --remove-section .note.gnu.build-id program && " SPLIT_DEBUG
			       "objcopy --add-gnu-debuglink=debug program"));
	EXPECT_EQ(5, samples_in(report_json(trace_of_copy()), "seventy"));
	ASSERT_EQ(0, with_copy("echo >>debug"));
	EXPECT_EQ(0, samples_in(report_json(trace_of_copy()), "seventy"));
}

TEST(a_debug_file_may_have_the_programs_name)
{
	ASSERT_EQ(0, with_copy(SPLIT_DEBUG "mkdir .debug && mv debug .debug/program && "
					   "objcopy --add-gnu-debuglink=.debug/program program"));
	EXPECT_EQ(5, samples_in(report_json(trace_of_copy()), "seventy"));
}

TEST(debuginfod_only_when_asked)
{
	char url[PATH_MAX];

	ASSERT_EQ(0, with_copy(SPLIT_DEBUG BUILD_ID "mkdir -p server/buildid/$id && "
						    "mv debug server/buildid/$id/debuginfo"));
	snprintf(url, sizeof(url), "file://%s", scratch_path("server"));
	setenv("DEBUGINFOD_URLS", url, 1);
	setenv("DEBUGINFOD_CACHE_PATH", scratch_path("cache"), 1);
	EXPECT_EQ(0, samples_in(report_json(trace_of_copy()), "seventy"));
	EXPECT_EQ(5, samples_in(report_json(trace_of_copy(), "--debuginfod"), "seventy"));
}

TEST(a_changed_file_is_named_and_not_used)
{
	struct json_object *report;
	const char *path;

	ASSERT_EQ(0, with_copy("true"));
	path = trace_of_copy();
	ASSERT_EQ(0, with_copy("cp " LIBRARY " program"));
	report = report_json(path);
	EXPECT_TRUE(warns(report, "object-changed", scratch_path("program")));
	EXPECT_EQ(5, samples_in(report, "[unknown]"));
}

TEST(without_a_build_id_the_date_tells)
{
	const char *path;

	ASSERT_EQ(0, with_copy("objcopy --remove-section .note.gnu.build-id program"));
	path = trace_of_copy();
	EXPECT_EQ(5, samples_in(report_json(path), "seventy"));
	ASSERT_EQ(0, with_copy("touch -d 2001-01-01 program"));
	EXPECT_TRUE(warns(report_json(path), "object-changed", "program"));
	EXPECT_TRUE(warns(report_json(path, "--symfs", "/"), "object-unverified", "program"));
}

TEST(only_regular_files_are_opened)
{
	const char *path;

	ASSERT_EQ(0, with_copy("true"));
	path = trace_of_copy();
	ASSERT_EQ(0, with_copy("rm program && mkfifo program"));
	EXPECT_TRUE(warns(report_json(path), "object-unusable", "program"));
}

TEST(the_trace_carries_what_is_gone)
{
	struct synth synth = synth_begin("trace", NULL);
	struct trace_map map = synth_describe(&synth, SPLIT, BASE);
	struct trace_map anonymous = { map.header, .start = 0x1000, .length = 0x1000,
				       .pid = map.pid };
	struct json_object *report;
	size_t size;
	char *bytes = read_whole_file(SPLIT, &size);

	map.object = 1;
	trace_write_map(synth.writer, &map, "/gone/server");
	trace_write_map(synth.writer, &anonymous, "//anon");
	synth_samples(&synth, 4, in_split("seventy"));
	synth_samples(&synth, 3, 0x1010);
	synth_samples(&synth, 2, 0xffffffffc0000010);
	synth_samples(&synth, 1, 0x1800);
	trace_write_copy(synth.writer, 1, bytes, size);
	synth_symbol(&synth, SYNTH_PID, 0x1000, 0x20, "JS:*render", "/tmp/perf-100.map");
	synth_symbol(&synth, SYNTH_PID + 1, 0x1800, 0x20, "of another process",
		     "/tmp/perf-101.map");
	synth_symbol(&synth, TRACE_KERNEL_PID, 0xffffffffc0000000, 0x20, "ext4_read", "[ext4]");
	report = report_json(synth_end(&synth));

	EXPECT_EQ(4, samples_in(report, "seventy"));
	EXPECT_STREQ("/gone/server", json_string_at(report, "/rows/0/object"));
	EXPECT_EQ(3, samples_in(report, "JS:*render"));
	EXPECT_EQ(2, report_samples(report, "object", "[ext4]"));
	EXPECT_EQ(1, report_samples(report, "object", "[anonymous]"));
}

TEST(fork_exec_exit_and_a_reused_pid)
{
	struct synth synth = synth_begin("trace", NULL);
	uint64_t seventy = in_split("seventy");
	struct json_object *report;

	synth_map(&synth, SPLIT, BASE);
	/* More than are remembered after their exit, over few enough pids to come round again. */
	for (int child = 0; child < 10000; child++) {
		synth.pid = 1000 + child % 6000;
		synth.tid = synth.pid;
		synth_task(&synth, TRACE_RECORD_FORK, SYNTH_PID);
		synth_samples(&synth, 1, seventy);
		synth_comm(&synth, "child", TRACE_COMM_EXEC);
		synth_samples(&synth, 2, seventy);
		synth_task(&synth, TRACE_RECORD_EXIT, SYNTH_PID);
		synth_samples(&synth, 1, seventy);
	}
	report = report_json(synth_end(&synth), "--sort", "task,symbol");

	ASSERT_EQ(2, json_object_array_length(json_at(report, "/rows")));
	EXPECT_EQ(30000, report_samples(report, "task", "child"));
	EXPECT_EQ(10000, samples_in(report, "seventy"));
}

TEST_HARNESS_MAIN
