// SPDX-License-Identifier: GPL-2.0
/* report on made-up traces: rows, shares, callers, filters, skid, idle and losses. */
#include <elf.h>
#include <math.h>

#include "kselftest_harness.h"
#include "run.h"
#include "scratch.h"
#include "synth.h"

/* Kernel functions, so that these tests need no file. */
#define FUNCTION(n) (0xffffffff81000000ULL + 0x100ULL * (n))
#define IN(n) (FUNCTION(n) + 8)

enum {
	HOT,
	WARM,
	PARENT,
	OTHER_PARENT,
	ROOT,
	HALT,
	NR_FUNCTIONS
};

static struct synth begin(const struct trace_info *info)
{
	static const char *const names[] = { "hot", "warm", "parent", "other", "root", "halt" };
	struct synth synth = synth_begin("trace", info);

	for (int i = 0; i < NR_FUNCTIONS; i++)
		synth_symbol(&synth, TRACE_KERNEL_PID, FUNCTION(i), 0x100, names[i],
			     TRACE_KERNEL_NAME);
	return synth;
}

/* The whole text, with its wrapped lines joined again. */
static char *report_text(const char *path)
{
	return run_shell("$READER report -v %s | tr -s ' \\n' ' '", path).out;
}

TEST(shares_are_weighted_by_period)
{
	struct synth synth = begin(NULL);
	struct json_object *report;

	synth_samples(&synth, 300, IN(WARM));
	synth.sample.period = 9 * SYNTH_PERIOD;
	synth_samples(&synth, 100, IN(HOT));
	report = report_json(synth_end(&synth));

	EXPECT_EQ(400, json_u64_at(report, "/samples"));
	EXPECT_STREQ("hot", json_string_at(report, "/rows/0/symbol"));
	EXPECT_STREQ("task", json_string_at(report, "/rows/0/context"));
	EXPECT_EQ(100, json_u64_at(report, "/rows/0/samples"));
	EXPECT_TRUE(fabs(json_double_at(report, "/rows/0/percent") - 75) < 1e-6);
}

TEST(totals_count_recursion_once_and_callers_split)
{
	struct synth synth = begin(NULL);
	struct json_object *report;

	synth_samples(&synth, 60, IN(HOT), IN(PARENT), IN(PARENT), IN(ROOT));
	/* The call is the last instruction of "other", so it returns to the start of "root". */
	synth_samples(&synth, 20, IN(HOT), FUNCTION(ROOT), IN(ROOT));
	synth_samples(&synth, 20, IN(PARENT), IN(ROOT));
	report = report_json(synth_end(&synth));

	EXPECT_EQ(2, json_object_array_length(json_at(report, "/rows")));
	EXPECT_EQ(80, json_u64_at(report, "/rows/1/total/samples"));
	EXPECT_STREQ("parent", json_string_at(report, "/rows/0/callers/0/symbol"));
	EXPECT_EQ(75, json_u64_at(report, "/rows/0/callers/0/percent"));
	EXPECT_STREQ("other", json_string_at(report, "/rows/0/callers/1/symbol"));
	EXPECT_STREQ("root", json_string_at(report, "/rows/0/callers/1/callers/0/symbol"));
	EXPECT_NE(NULL, strstr(report_text(synth.path), "hot 75.0% <- parent"));

	report = report_json(synth.path, "--total");
	EXPECT_STREQ("root", json_string_at(report, "/rows/0/symbol"));
	EXPECT_EQ(0, json_u64_at(report, "/rows/0/samples"));
	EXPECT_EQ(100, json_u64_at(report, "/rows/0/total/percent"));
	EXPECT_EQ(80, json_u64_at(json_find(report, "/rows", "symbol", "parent"),
				  "/callers/0/samples") +
			      json_u64_at(json_find(report, "/rows", "symbol", "parent"),
					  "/callers/1/samples"));
}

TEST(samples_without_a_caller_are_owned_up_to)
{
	struct synth synth = begin(NULL);

	synth_samples(&synth, 30, IN(HOT), IN(PARENT));
	synth_samples(&synth, 70, IN(HOT));
	EXPECT_NE(NULL, strstr(report_text(synth_end(&synth)),
			       "30.0% <- parent 70.0% have no known caller"));
}

/* 10 samples of "demo" on CPU 0, 20 of its thread on CPU 1, 40 of "third" on CPU 3. */
static const char *three_tasks(void)
{
	struct synth synth = begin(NULL);

	synth_samples(&synth, 10, IN(HOT));
	synth.cpu = 1;
	synth.tid++;
	synth_task(&synth, TRACE_RECORD_FORK, SYNTH_PID);
	synth_samples(&synth, 20, IN(WARM));
	synth.cpu = 3;
	synth.pid = 300;
	synth.tid = 300;
	synth_comm(&synth, "third", 0);
	synth_samples(&synth, 40, IN(HOT));
	return synth_end(&synth);
}

TEST(sort_keys)
{
	const char *path = three_tasks();
	struct json_object *both = report_json(path, "--sort", "comm,sym");

	EXPECT_EQ(30, report_samples(report_json(path, "--sort", "task"), "task", "demo"));
	EXPECT_EQ(30, report_samples(report_json(path, "--sort", "pid"), "pid", "100"));
	EXPECT_EQ(20, report_samples(report_json(path, "--sort", "tid"), "tid", "101"));
	EXPECT_EQ(40, report_samples(report_json(path, "--sort", "cpu"), "cpu", "3"));
	EXPECT_EQ(70, json_u64_at(report_json(path, "--sort", "object"), "/rows/0/samples"));
	EXPECT_EQ(70, json_u64_at(report_json(path, "--sort", "context"), "/rows/0/samples"));
	EXPECT_EQ(3, json_object_array_length(json_at(both, "/rows")));
	EXPECT_STREQ("demo", json_string_at(both, "/rows/2/task"));
	EXPECT_STREQ("hot", json_string_at(both, "/rows/2/symbol"));
}

TEST(filters)
{
	const char *path = three_tasks();
	struct json_object *late = report_json(path, "--time", "0.025,");

	EXPECT_EQ(30, json_u64_at(report_json(path, "--pid", "100"), "/samples"));
	EXPECT_EQ(60, json_u64_at(report_json(path, "--tid", "101,300"), "/samples"));
	EXPECT_EQ(60, json_u64_at(report_json(path, "--cpu", "1-3"), "/samples"));
	EXPECT_EQ(7, json_u64_at(report_json(path, "--time", "0.005,0.012"), "/samples"));
	EXPECT_EQ(25, json_u64_at(late, "/filtered_out"));
	EXPECT_EQ(5, report_samples(late, "symbol", "warm"));
	EXPECT_STREQ("no-samples",
		     json_string_at(report_json(path, "-p", "7"), "/warnings/0/code"));
}

TEST(bad_requests_are_refused)
{
	static const char *const bad[][2] = {
		{ "--sort", "colour" }, { "--sort", "symbol," }, { "--pid", "-1" },
		{ "--cpu", "3-1" },	{ "--time", "5" },	 { "--time", "2,1" },
		{ "--time", "nan," },	{ "--depth", "9999" },	 { "--symfs", "/dev/null" },
	};
	const char *path = three_tasks();
	struct run run;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(2, run_reader("report", path, bad[i][0], bad[i][1]).status);
	run = run_reader("report", path, "-e", "branches");
	EXPECT_EQ(1, run.status);
	EXPECT_NE(NULL, strstr(run.err, "it has cycles"));
	EXPECT_EQ(2, run_reader("report", path, "-o", path).status);
	EXPECT_EQ(2, run_reader("export", path, "--format", "perf", "-o", path).status);
	EXPECT_EQ(70, json_u64_at(report_json(path), "/samples"));
}

TEST(each_event_has_its_own_shares_and_overshoot)
{
	struct trace_info info = synth_info();
	struct json_object *report;
	struct synth synth;

	info.events[info.nr_events++] = (struct trace_event){ "misses", { .period = 1 } };
	synth = begin(&info);
	synth.sample.overshoot = 3;
	synth_samples(&synth, 90, IN(HOT));
	synth.sample.overshoot = 40;
	synth_samples(&synth, 10, IN(HOT));
	synth.sample = (struct pmustall_sample){ .event = 1, .period = 1 };
	synth.sample.flags = PMUSTALL_SAMPLE_NO_OVERSHOOT;
	synth_samples(&synth, 5, IN(WARM));
	report = report_json(synth_end(&synth));

	EXPECT_EQ(3, json_u64_at(report, "/events/0/overshoot/median"));
	EXPECT_EQ(40, json_u64_at(report, "/events/0/overshoot/histogram/1/low"));
	EXPECT_EQ(10, json_u64_at(report, "/events/0/overshoot/histogram/1/samples"));
	EXPECT_EQ(NULL, json_at(report, "/events/1/overshoot"));
	EXPECT_EQ(100, json_u64_at(report, "/rows/1/percent"));
	EXPECT_NE(NULL, strstr(report_text(synth.path), "of misses was not measured"));
	EXPECT_EQ(5, json_u64_at(report_json(synth.path, "-e", "misses"), "/samples"));
}

static const char *idle_machine(const struct trace_info *info)
{
	struct pmustall_idle idle = { .span = 1000, .idle = 900 };
	struct synth synth = begin(info);

	synth_samples(&synth, 50, IN(HOT));
	synth.sample.context = PMUSTALL_CONTEXT_IDLE_LOOP;
	synth_samples(&synth, 4, IN(HALT));
	synth.sample.context = PMUSTALL_CONTEXT_IDLE_WAKEUP;
	synth_samples(&synth, 2, IN(HALT));
	synth.sample.context = PMUSTALL_CONTEXT_IDLE_ENTRY;
	synth_samples(&synth, 1, IN(HALT));
	synth_record(&synth, PMUSTALL_RECORD_IDLE, &idle, sizeof(idle));
	synth.cpu = 2;
	idle.idle = 500;
	synth_record(&synth, PMUSTALL_RECORD_IDLE, &idle, sizeof(idle));
	return synth_end(&synth);
}

TEST(idle_entry_and_wakeup_have_rows_of_their_own)
{
	const char *path = idle_machine(NULL);
	struct json_object *report = report_json(path, "--sort", "symbol", "--top", "1");

	EXPECT_EQ(3, json_object_array_length(json_at(report, "/rows")));
	EXPECT_EQ(2, report_samples(report, "context", "idle-wakeup"));
	EXPECT_EQ(1, report_samples(report, "context", "idle-entry"));
	EXPECT_EQ(70, json_u64_at(report, "/idle/percent"));
	EXPECT_EQ(50, json_u64_at(report, "/idle/by_cpu/1/percent"));
	EXPECT_NE(NULL, strstr(report_text(path), "RET does execute"));
	EXPECT_NE(NULL, strstr(report_text(path), "did not cause the sample"));
}

TEST(idle_time_is_cut_to_the_time_filter)
{
	struct pmustall_idle idle = { .span = 10 * SYNTH_STEP, .idle = 5 * SYNTH_STEP };
	struct synth synth = begin(NULL);
	struct json_object *report;

	synth_samples(&synth, 10, IN(HOT));
	synth_record(&synth, PMUSTALL_RECORD_IDLE, &idle, sizeof(idle));
	report = report_json(synth_end(&synth), "--time", "0.002,0.006");

	EXPECT_EQ(4 * SYNTH_STEP, json_u64_at(report, "/idle/span"));
	EXPECT_EQ(2 * SYNTH_STEP, json_u64_at(report, "/idle/idle"));
	EXPECT_EQ(NULL, json_at(report_json(synth.path, "--time", "0.02,"), "/idle"));
}

TEST(explanations_suit_the_source)
{
	struct trace_info info = synth_info();
	const char *text;

	info.machine = EM_AARCH64;
	text = report_text(idle_machine(&info));
	EXPECT_NE(NULL, strstr(text, "shows up at its end"));
	EXPECT_NE(NULL, strstr(text, "WFI"));
	EXPECT_EQ(NULL, strstr(text, "HLT"));

	info.events[0] =
		(struct trace_event){ "cpu-clock", { PMUSTALL_SOURCE_CLOCK, .period = 1 } };
	text = report_text(idle_machine(&info));
	EXPECT_NE(NULL, strstr(text, "where time went, not what a hardware counter"));
	EXPECT_EQ(NULL, strstr(text, "counter overflowed"));
}

TEST(losses_stand_at_the_top)
{
	struct pmustall_throttle throttle = { .duration = 250000000 };
	struct pmustall_lost lost = { .samples = 25 };
	struct synth synth = begin(NULL);
	struct json_object *report;
	const char *text;

	synth_samples(&synth, 75, IN(HOT));
	synth_record(&synth, PMUSTALL_RECORD_LOST, &lost, sizeof(lost));
	synth_record(&synth, PMUSTALL_RECORD_THROTTLE, &throttle, sizeof(throttle));
	synth_record(&synth, PMUSTALL_RECORD_UNTHROTTLE, &throttle, sizeof(throttle));
	report = report_json(synth_end(&synth));

	EXPECT_EQ(25, json_u64_at(report, "/lost"));
	EXPECT_EQ(250000000, json_u64_at(report, "/throttled_time"));
	text = strsep(&(char *){ report_text(synth.path) }, "#");
	EXPECT_NE(NULL, strstr(text, "25 samples (25.0%) were lost"));
	EXPECT_NE(NULL, strstr(text, "throttled 1 time, for 0.250 s"));
	EXPECT_NE(NULL, strstr(run_reader("report", "--csv", synth.path).err, "were lost"));
}

/* 1,000 samples in hot, and a throttle. */
static const char *throttled(const struct trace_info *info, struct trace_total total)
{
	struct pmustall_throttle throttle = { .duration = 6000000 };
	struct synth synth = begin(info);

	synth_samples(&synth, 1000, IN(HOT));
	synth_record(&synth, PMUSTALL_RECORD_THROTTLE, &throttle, sizeof(throttle));
	synth_record(&synth, PMUSTALL_RECORD_UNTHROTTLE, &throttle, sizeof(throttle));
	if (total.count)
		synth_total(&synth, total);
	return synth_end(&synth);
}

TEST(every_format_gives_the_coverage_and_intervals_allow_for_the_rest)
{
	const char *path = throttled(NULL, (struct trace_total){ .count = 2000 * SYNTH_PERIOD });
	struct json_object *report = report_json(path);

	EXPECT_EQ(500, lround(1000 * json_double_at(report, "/events/0/coverage")));
	EXPECT_EQ(49, json_u64_at(report, "/rows/0/low"));
	EXPECT_STREQ("coverage", json_string_at(report, "/warnings/0/code"));
	EXPECT_NE(NULL, strstr(report_text(path), "coverage 50.0%"));
	EXPECT_NE(NULL, strstr(report_text(path), "100.00% [49.80, 100.00]"));
	EXPECT_NE(NULL, strstr(run_reader("report", "--csv", path).out, ",0.500000\n"));
	EXPECT_NE(NULL, strstr(run_reader("export", "-f", "svg", path).out, "coverage 50.0%"));
	EXPECT_NE(NULL, strstr(run_reader("export", "-f", "html", path).out, "coverage 50.0%"));
	EXPECT_NE(NULL, strstr(run_reader("export", "-f", "html", path).out, "[49.80, 100.00]"));
	EXPECT_NE(NULL, strstr(run_reader("export", "-f", "folded", path).err, "only 50%"));

	/* All that is missing may lie within the filter, which leaves a tenth of the samples. */
	report = report_json(path, "--time", ",0.1");
	EXPECT_EQ(500, lround(1000 * json_double_at(report, "/events/0/coverage")));
	EXPECT_EQ(8, json_u64_at(report, "/rows/0/low"));
}

TEST(without_a_count_throttling_leaves_no_interval)
{
	struct json_object *report =
		report_json(throttled(NULL, (struct trace_total){ .count = 0 }));

	EXPECT_EQ(NULL, json_at(report, "/events/0/coverage"));
	EXPECT_EQ(0, json_u64_at(report, "/rows/0/low"));
}

TEST(the_mode_that_a_clock_leaves_out_is_not_missing)
{
	const struct trace_total total = { .count = 2000 * SYNTH_PERIOD, .running = 60000000 };
	struct trace_info info = synth_info();

	info.events[0].event.source = PMUSTALL_SOURCE_CLOCK;
	info.events[0].event.flags = PMUSTALL_EVENT_EXCLUDE_USER;
	/* The throttle took a tenth of the time, so a tenth of the count: 1,000 of 1,200. */
	EXPECT_EQ(833, lround(1000 * json_double_at(report_json(throttled(&info, total)),
						    "/events/0/coverage")));
}

TEST(the_totals_tell_of_gaps_that_no_record_does)
{
	static const struct {
		struct trace_total total;
		const char *code;
	} gaps[] = {
		{ { .lost = 7 }, "lost" },
		{ { .flags = PMUSTALL_COUNT_INVALID }, "invalid" },
		{ { .flags = PMUSTALL_COUNT_INVALID | PMUSTALL_COUNT_INCOMPLETE }, "incomplete" },
		{ { .flags = PMUSTALL_COUNT_GUESTS }, "guests" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(gaps); i++) {
		struct synth synth = begin(NULL);
		struct json_object *report;

		synth_samples(&synth, 100, IN(HOT));
		synth_total(&synth, gaps[i].total);
		report = report_json(synth_end(&synth));
		EXPECT_NE(NULL, json_find(report, "/warnings", "code", gaps[i].code));
		EXPECT_EQ(gaps[i].total.lost, json_u64_at(report, "/lost"));
	}
}

TEST(code_without_lines_is_ranked_by_function)
{
	struct json_object *report = report_json(three_tasks(), "--sort", "line");

	EXPECT_EQ(50, report_samples(report, "symbol", "hot"));
	EXPECT_EQ(20, report_samples(report, "symbol", "warm"));
	EXPECT_EQ(NULL, strstr(run_reader("report", three_tasks(), "-s", "line").out, "[unknown]"));
}

TEST(a_precise_sample_is_ranked_by_its_exact_address)
{
	struct trace_info info = synth_info();
	struct json_object *report;
	struct synth synth;

	info.events[0].event.source = PMUSTALL_SOURCE_IBS_OP;
	synth = synth_begin("trace", &info);
	synth_symbol(&synth, SYNTH_PID, 0x100, 16, "cause", "map");
	synth_symbol(&synth, SYNTH_PID, 0x200, 16, "landing", "map");
	synth_symbol(&synth, SYNTH_PID, 0x300, 16, "outer", "map");
	synth_precise(&synth, 0x208, 0x104, 0x108);
	synth_precise(&synth, 0x208, 0x104, 0x308);
	synth_precise(&synth, 0x208, 0, 0x308);
	report = report_json(synth_end(&synth));
	EXPECT_EQ(2, report_samples(report, "symbol", "cause"));
	EXPECT_EQ(1, report_samples(report, "symbol", "landing"));
	/* The chain is the interrupt's: cause is not its own caller, nor known to be outer's callee. */
	EXPECT_STREQ("demo;cause 1\ndemo;outer;[unknown];cause 1\ndemo;outer;landing 1\n",
		     run_shell("$READER export -f folded --samples %s | sed 's/_.j.//g' | sort",
			       synth.path)
			     .out);
}

TEST(perfs_letters_do_no_harm)
{
	const char *path = three_tasks();

	EXPECT_EQ(2, json_object_array_length(json_at(report_json("-n", path), "/rows")));
	EXPECT_EQ(2, json_object_array_length(json_at(report_json(path, "-n"), "/rows")));
	EXPECT_EQ(1, json_object_array_length(json_at(report_json("-n", "1", path), "/rows")));
	EXPECT_EQ(1, json_object_array_length(json_at(report_json("-n1", path), "/rows")));
	EXPECT_EQ(0, run_reader("report", "-g", "graph,0.5,caller", "--no-children", path).status);
	EXPECT_EQ(0, run_reader("report", "-g", path).status);
}

TEST(a_trace_cut_short_is_reported_with_a_warning)
{
	struct synth synth = begin(NULL);
	struct json_object *report;
	off_t whole_blocks;

	synth_samples(&synth, 30, IN(HOT));
	trace_flush(synth.writer);
	whole_blocks = (off_t)trace_writer_size(synth.writer);
	synth_samples(&synth, 30, IN(HOT));
	ASSERT_EQ(0, truncate(synth_end(&synth), whole_blocks + 10));
	report = report_json(synth.path);

	EXPECT_EQ(30, json_u64_at(report, "/samples"));
	EXPECT_NE(NULL, json_find(report, "/warnings", "code", "cut-short"));
}

TEST_HARNESS_MAIN
