// SPDX-License-Identifier: GPL-2.0
/* Record, edit, rebuild, report. The recordings are real ones, through perf events. */
#include <pwd.h>
#include <sys/stat.h>

#include "must.h"
#include "require.h"
#include "run.h"
#include "scratch.h"
#include "symbols/cache.h"
#include "synth.h"
#include "util/alloc.h"

#define IN_SCRATCH(format, ...) run_shell("cd %s && " format, scratch_path(""), ##__VA_ARGS__)

/* It runs for 0.1 s of CPU time, which is 400 samples, nearly all on line 2. */
static const char source[] = "#include <time.h>\n"
			     "void NAME(void) { for (volatile int i = 0; i < 1000000; i++); }\n"
			     "int main(void) { while (clock() < CLOCKS_PER_SEC / 10) NAME(); }\n";

#define PLENTY 50

static int build(const char *name, const char *flags)
{
	scratch_text("p.c", source);
	return IN_SCRATCH("gcc -g -DNAME=%s -o p p.c %s", name, flags).status;
}

static struct run record(void)
{
	return IN_SCRATCH("$READER record --via perf -e cpu-clock:u -o trace ./p");
}

FIXTURE(rebuild)
{
	const char *trace;
};

FIXTURE_SETUP(rebuild)
{
	REQUIRE(!run_shell("$READER stat --via perf -e task-clock true").status,
		"needs perf events");
	self->trace = scratch_path("trace");
	setenv(CACHE_VARIABLE, scratch_path("cache"), 1);
	unsetenv("SUDO_UID");
}

FIXTURE_TEARDOWN(rebuild)
{
}

static bool has_names(const char *trace)
{
	struct json_object *report = report_json(trace);

	return report_samples(report, "symbol", "before") > PLENTY &&
	       !json_find(report, "/warnings", "code", "object-changed");
}

static bool has_lines(const char *trace)
{
	return report_samples(report_json("--sort", "line", trace), "line", scratch_path("p.c:2")) >
	       PLENTY;
}

TEST_F(rebuild, the_trace_alone_has_the_names)
{
	setenv(CACHE_VARIABLE, "", 1);
	ASSERT_EQ(0, build("before", "") ?: record().status ?: build("after", "-O1"));
	EXPECT_TRUE(has_names(self->trace));
	EXPECT_FALSE(has_lines(self->trace));
	EXPECT_NE(NULL, json_find(report_json(self->trace), "/notes", "code", "object-names-only"));
	unlink(scratch_path("p"));
	EXPECT_TRUE(has_names(self->trace));
}

TEST_F(rebuild, overloads_stay_apart_though_only_one_was_hit)
{
	setenv(CACHE_VARIABLE, "", 1);
	scratch_text("other.c", "void _Z4workd(void) {}\n");
	ASSERT_EQ(0, build("_Z4worki", "other.c") ?: record().status);
	unlink(scratch_path("p"));
	EXPECT_GT(report_samples(report_json(self->trace), "symbol", "work(int)"), PLENTY);
}

TEST_F(rebuild, names_outlast_a_strip)
{
	setenv(CACHE_VARIABLE, "", 1);
	ASSERT_EQ(0, build("before", "") ?: record().status ?: IN_SCRATCH("strip p").status);
	EXPECT_TRUE(has_names(self->trace));
}

TEST_F(rebuild, the_cache_has_code_and_lines)
{
	ASSERT_EQ(0, build("before", "") ?: record().status ?: IN_SCRATCH("cat /bin/sh >p").status);
	EXPECT_TRUE(has_lines(self->trace));
	EXPECT_NE(NULL, strstr(run_reader("annotate", "-s", "before", self->trace).out, "cmp"));
}

TEST_F(rebuild, a_file_without_a_build_id_is_cached_too)
{
	ASSERT_EQ(0, build("before", "-Wl,--build-id=none") ?: record().status);
	unlink(scratch_path("p"));
	EXPECT_TRUE(has_lines(self->trace));
}

TEST_F(rebuild, a_linked_debug_file_is_cached_too)
{
	ASSERT_EQ(0, build("before", "&& objcopy --only-keep-debug p d && "
				     "objcopy --strip-all --add-gnu-debuglink=d p") ?:
			     record().status);
	ASSERT_EQ(0, IN_SCRATCH("rm p d").status);
	EXPECT_TRUE(has_lines(self->trace));
}

TEST_F(rebuild, perfs_cache_is_read)
{
	REQUIRE(!run_shell("perf --version").status, "needs perf");
	setenv(CACHE_VARIABLE, "", 1);
	ASSERT_EQ(0, build("before", "") ?: record().status);
	unsetenv(CACHE_VARIABLE);
	unsetenv("XDG_CACHE_HOME");
	setenv("HOME", scratch_path(""), 1);
	ASSERT_EQ(0, IN_SCRATCH("perf buildid-cache --add p && rm p").status);
	EXPECT_TRUE(has_lines(self->trace));
}

TEST_F(rebuild, symfs_takes_a_flat_folder_and_loses_no_other_file)
{
	struct json_object *report;

	setenv(CACHE_VARIABLE, "", 1);
	ASSERT_EQ(0, build("before", "") ?: record().status);
	ASSERT_EQ(0, IN_SCRATCH("mkdir old empty").status);
	report = report_json("--symfs", scratch_path("empty"), self->trace);
	EXPECT_EQ(NULL, json_find(report, "/notes", "code", "object-names-only"));
	ASSERT_EQ(0, IN_SCRATCH("mv p old").status);
	report = report_json("--sort", "line", "--symfs", scratch_path("old"), self->trace);
	EXPECT_GT(report_samples(report, "line", scratch_path("p.c:2")), PLENTY);
}

static struct json_object *report_of_script(const char *script)
{
	scratch_text("script", script);
	MUST(!IN_SCRATCH("$READER record --via perf -e cpu-clock:u -o trace sh script").status);
	return report_json(scratch_path("trace"));
}

/* cp keeps the inode, so the two maps look alike. */
TEST_F(rebuild, a_program_overwritten_between_runs_has_both_names)
{
	static const char *const flags[] = { "-Wl,--build-id", "-Wl,--build-id=none" };

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		struct json_object *report;

		ASSERT_EQ(0, build("after", flags[i]) ?: IN_SCRATCH("mv p new").status);
		ASSERT_EQ(0, build("before", flags[i]));
		report = report_of_script("./p; cp new p; ./p");
		EXPECT_GT(report_samples(report, "symbol", "before"), PLENTY);
		EXPECT_GT(report_samples(report, "symbol", "after"), PLENTY);
	}
}

TEST_F(rebuild, a_program_overwritten_before_record_looks_gets_no_wrong_names)
{
	struct json_object *report;

	ASSERT_EQ(0, build("after", "") ?: IN_SCRATCH("mv p new").status ?: build("before", ""));
	report = report_of_script("kill -STOP $PPID; ./p; cp new p; kill -CONT $PPID");
	EXPECT_EQ(report_samples(report, "symbol", "after"), 0);
	EXPECT_NE(NULL, json_find(report, "/warnings", "code", "object-changed"));
}

TEST_F(rebuild, a_program_dated_in_the_future_has_its_names)
{
	ASSERT_EQ(0, build("before", "") ?: IN_SCRATCH("touch -d tomorrow p").status);
	EXPECT_GT(report_samples(report_of_script("./p"), "symbol", "before"), PLENTY);
}

/* The side band says nothing of mremap(). The program runs on until the trace has the new map. */
TEST_F(rebuild, code_that_was_moved_has_its_names)
{
	scratch_text(
		"moved.c",
		"#define _GNU_SOURCE\n#include <stdlib.h>\n#include <sys/mman.h>\n"
		"__attribute__((aligned(4096), section(\"own\")))\n"
		"void before(void) { for (volatile int i = 0; i < 200000000; i++); }\n"
		"__attribute__((aligned(4096), section(\"own\"))) void pad(void) {}\n"
		"int main(void) {\n"
		"  void (*moved)(void) = mremap(before, 4096, 4096, MREMAP_MAYMOVE | MREMAP_FIXED,\n"
		"    mmap(0, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));\n"
		"  for (int i = 0; i < 50; i++) { moved();\n"
		"    if (!system(\"[ $($READER dump trace | grep -c path=$PWD/p) -gt 1 ]\")) break; }\n"
		"}\n");
	ASSERT_EQ(0, IN_SCRATCH("gcc -o p moved.c").status ?: record().status);
	EXPECT_TRUE(has_names(self->trace));
}

TEST_F(rebuild, the_oldest_give_way_and_other_files_stay)
{
	ASSERT_EQ(0, IN_SCRATCH("mkdir cache && cd cache && "
				"truncate -s 1G 0000000000000001 0000000000000002 holiday.mp4 && "
				"touch -d 2001-01-01 0000000000000001 holiday.mp4")
			     .status);
	ASSERT_EQ(0, build("before", "") ?: record().status);
	EXPECT_NE(0, access(scratch_path("cache/0000000000000001"), F_OK));
	EXPECT_EQ(0, access(scratch_path("cache/0000000000000002"), F_OK));
	EXPECT_EQ(0, access(scratch_path("cache/holiday.mp4"), F_OK));
}

TEST_F(rebuild, under_sudo_the_cache_is_the_callers)
{
	const struct passwd *caller = getpwnam("nobody");
	struct stat status;

	REQUIRE(!geteuid() && caller, "needs root");
	setenv("SUDO_UID", xasprintf("%u", caller->pw_uid), 1);
	ASSERT_EQ(0, build("before", ""));
	/* The caller may not write there, so root does not either. */
	EXPECT_NE(NULL, strstr(record().err, "cannot put"));
	EXPECT_TRUE(has_names(self->trace));
	ASSERT_EQ(0, chmod(scratch_path(""), 0777));
	EXPECT_EQ(NULL, strstr(record().err, "cannot put"));
	ASSERT_EQ(0, stat(scratch_path("cache"), &status));
	EXPECT_EQ(caller->pw_uid, status.st_uid);
}

TEST_HARNESS_MAIN
