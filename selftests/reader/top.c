// SPDX-License-Identifier: GPL-2.0
/* top without a terminal, and the windows that it shows. Each test waits for what it expects. */
#include <math.h>

#include "live-top.h"
#include "profile/windows.h"
#include "synth.h"
#include "util/alloc.h"

#define TIME_LIMIT 120
#define SECOND 1000000000ULL
#define SPLIT WORKLOAD("split")

FIXTURE(top){};

FIXTURE_SETUP(top)
{
	REQUIRE_SAMPLING();
	MUST(!chdir(scratch_path("")));
}

FIXTURE_TEARDOWN(top)
{
}

/* A command that runs @script again and again. */
static struct run start_top(const char *sort, const char *script)
{
	return start_reader("top", "-d", "0.25", "-n", "0", "-s", sort, "sh", "-c",
			    xasprintf("until [ -e end ]; do %s; sleep 0.05; done", script));
}

static void end_top(struct run *top)
{
	scratch_text("end", "");
	run_wait(top);
	MUST(!top->status);
}

TEST_F_TIMEOUT(top, a_program_that_starts_later_is_shown_while_it_runs, TIME_LIMIT)
{
	struct run top;

	top = start_top("task,symbol", "[ -e go ] && " SPLIT);
	WAIT_UNTIL(has_shown(&top, "samples, 0 lost, over 0.25 s"));
	EXPECT_FALSE(has_shown(&top, "seventy"));
	scratch_text("go", "");
	WAIT_UNTIL(has_shown(&top, "^ +[0-9.]+% \\[[0-9.]+, [0-9.]+\\].* split +split +seventy$"));
	WAIT_UNTIL(has_shown(&top, "libsplit.so +twenty$"));
	end_top(&top);
	EXPECT_EQ(NULL, strchr(top.out, '\033'));
}

TEST_F_TIMEOUT(top, jit_code_is_named, TIME_LIMIT)
{
	struct run top;

	top = start_top("symbol", "rm $(" WORKLOAD("jit") " $(id -u) 300)");
	WAIT_UNTIL(has_shown(&top, "LazyCompile:\\*hot loop.js:1$"));
	end_top(&top);
}

TEST_F_TIMEOUT(top, a_deleted_program_and_the_kernel_are_named, TIME_LIMIT)
{
	struct run program, top;

	REQUIRE(!geteuid() && !run_shell("grep -q '^0*[1-9a-f].* _stext' /proc/kallsyms").status,
		"needs root, and the kernel's addresses");
	MUST(!run_shell("cp " SPLIT " " WORKLOAD("libsplit.so") " %s", scratch_path("")).status);
	program = start_command(scratch_path("split"), "1000000000");
	WAIT_UNTIL(!run_shell("grep -q libsplit /proc/%d/maps", program.pid).status);
	MUST(!unlink(scratch_path("split")));
	top = start_reader("top", "-d", "0.25", "-n", "0", "-p", xasprintf("%d", program.pid));
	WAIT_UNTIL(has_shown(&top, "split +seventy$"));
	/* It ends with its target. */
	kill(program.pid, SIGKILL);
	run_wait(&program);
	run_wait(&top);
	EXPECT_EQ(0, top.status);

	top = start_top("symbol", "head -c 20000000 /dev/urandom >/dev/null");
	WAIT_UNTIL(has_shown(&top, "\\[kernel.kallsyms\\] +[a-z_]*(chacha|random)"));
	end_top(&top);
}

TEST_F_TIMEOUT(top, it_ends_as_the_other_commands_do, TIME_LIMIT)
{
	const char *file = scratch_text("blocks", "earlier");
	struct run run;

	EXPECT_EQ(127, run_reader("top", "-o", file, "/nonexistent").status);
	EXPECT_STREQ("earlier", read_whole_file(file, NULL));
	EXPECT_EQ(3, run_reader("top", "-o", file, "sh", "-c", "exit 3").status);
	EXPECT_SAID(read_whole_file(file, NULL), " 0 lost");

	run = run_shell("$READER top true >/dev/full");
	EXPECT_EQ(1, run.status);
	EXPECT_SAID(run.err, "No space left");
	/* Only the closed pipe can end this one. */
	run = run_shell(
		"sleep 1000 & ($READER top -d 0.25 -p $!; echo status $? >&2) | head -1; kill $!");
	EXPECT_SAID(run.err, "status 0");
	EXPECT_EQ(NULL, strstr(run.err, "cannot"));
}

TEST(bad_options_are_refused)
{
	static const char *const cases[][2] = {
		{ "-d 0", "-d takes from 0.25" },    { "-d 1s", "not '1s'" },
		{ "-d nan", "not 'nan'" },	     { "-s line", "top has no lines" },
		{ "-s nonsense", "cannot sort by" }, { "-g", "'record -g' and 'report'" },
		{ "-c 1000 -F 100", "choose one" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct run run = run_shell("$READER top %s true", cases[i][0]);

		EXPECT_EQ(2, run.status);
		EXPECT_SAID(run.err, cases[i][1]);
	}
}

/* Feeds the records of a made-up trace, and turns after each second of them. */
static void feed(struct windows *windows, const char *path)
{
	struct error error;
	struct trace_reader *reader = trace_open(path, 0, &error);
	const struct samples_options options = { .search.live = true };
	const struct pmustall_record *record;

	windows_init(windows, samples_open(reader, &options, &error), 0);
	windows->open.start = SYNTH_START;
	while (trace_next(reader, &record, &error) > 0) {
		while (record->time >= windows->open.start + SECOND)
			windows_turn(windows, windows->open.start + SECOND, true);
		windows_take(windows, record);
	}
	windows_turn(windows, windows->open.start + SECOND, true);
}

static struct synth begin_split(void)
{
	struct trace_info info = synth_info();
	struct synth synth;

	info.config_flags = 0;
	synth = synth_begin("trace", &info);
	synth_map(&synth, SPLIT, 0);
	return synth;
}

static double percent_of(const struct window_ranking *ranked, size_t index)
{
	const struct row *row = ranked->ranking->rows[index];

	return ranking_share(ranked->ranking, row, &row->self).percent;
}

TEST(a_window_has_its_own_samples_by_any_keys)
{
	struct synth synth = begin_split();
	struct window_ranking ranked;
	struct windows windows;

	synth_samples(&synth, 500, synth_address(SPLIT, "ten"));
	synth.time = SYNTH_START + SECOND;
	synth_samples(&synth, 30, synth_address(SPLIT, "seventy"));
	synth_samples(&synth, 10, synth_address(SPLIT, "ten"));
	synth.pid = synth.tid = 200;
	synth_comm(&synth, "other", 0);
	synth_map(&synth, SPLIT, 0);
	synth_samples(&synth, 60, synth_address(SPLIT, "seventy"));
	synth_total(&synth, (struct trace_total){ .count = 600 * SYNTH_PERIOD });
	feed(&windows, synth_end(&synth));

	windows_rank(&windows, KEY_SYMBOL, "", &ranked);
	ASSERT_EQ(2, ranked.ranking->nr_rows);
	EXPECT_STREQ("seventy", function_name(ranked.ranking->rows[0]->site.function));
	EXPECT_EQ(90, lround(percent_of(&ranked, 0)));
	EXPECT_EQ(1, ranked.samples.summary.events->covered);
	windows_rank(&windows, KEY_TASK, "", &ranked);
	EXPECT_STREQ("other", ranked.ranking->rows[0]->task);
	EXPECT_EQ(40, lround(percent_of(&ranked, 1)));
	windows_rank(&windows, KEY_OBJECT, "emo", &ranked);
	EXPECT_EQ(40, lround(percent_of(&ranked, 0)));
	windows_rank(&windows, KEY_SYMBOL, "200", &ranked);
	ASSERT_EQ(1, ranked.ranking->nr_rows);
	EXPECT_EQ(60, lround(percent_of(&ranked, 0)));
}

TEST(functions_are_freed_when_no_longer_hit)
{
	struct synth synth = begin_split();
	struct window_ranking ranked;
	struct windows windows;
	struct object *split;

	synth_samples(&synth, 1, synth_address(SPLIT, "seventy"));
	synth.time += 100 * SECOND;
	synth_samples(&synth, 1, synth_address(SPLIT, "seventy"));
	feed(&windows, synth_end(&synth));
	split = windows.last.rows->rows[0]->site.object;

	/* A paused view still shows them. */
	windows_turn(&windows, 1000 * SECOND, false);
	windows_rank(&windows, KEY_SYMBOL, "", &ranked);
	EXPECT_STREQ("seventy", function_name(ranked.ranking->rows[0]->site.function));
	EXPECT_EQ(NULL, split->image);
	windows_turn(&windows, 2000 * SECOND, true);
	EXPECT_EQ(0, split->symtab.nr);
}

TEST(files_that_nothing_maps_any_more_are_forgotten)
{
	struct synth synth = begin_split();
	struct window_ranking ranked;
	struct windows windows;

	synth_samples(&synth, 1, synth_address(SPLIT, "seventy"));
	synth.pid = synth.tid = 200;
	for (int i = 0; i < 5000; i++) {
		struct trace_map map = { .header.time = synth.time += SECOND / 50,
					 .start = 0x1000,
					 .length = 0x1000,
					 .pid = synth.pid };

		synth_comm(&synth, "once", TRACE_COMM_EXEC);
		trace_write_map(synth.writer, &map, xasprintf("/nonexistent/%d", i));
	}
	synth.pid = synth.tid = SYNTH_PID;
	synth_samples(&synth, 1, synth_address(SPLIT, "seventy"));
	feed(&windows, synth_end(&synth));

	EXPECT_GT(1000, windows.samples->objects.nr);
	windows_rank(&windows, KEY_SYMBOL, "", &ranked);
	EXPECT_STREQ("seventy", function_name(ranked.ranking->rows[0]->site.function));
}

TEST_HARNESS_MAIN
