// SPDX-License-Identifier: GPL-2.0
/* report and export of record --topdown, on traces whose counts are made to order. */
#include <math.h>

#include "between.h"
#include "chance.h"
#include "reader-test.h"
#include "synth.h"

#define JIT 0x10000
#define FUNCTION(n) (JIT + 16 * (n))
#define NR_EVENTS 6
#define FRONTEND 1
#define INSTRUCTIONS 5

static const char *const skylake[NR_EVENTS] = {
	"cycles",
	"IDQ_UOPS_NOT_DELIVERED.CORE",
	"UOPS_ISSUED.ANY",
	"UOPS_RETIRED.RETIRE_SLOTS",
	"INT_MISC.RECOVERY_CYCLES",
	"instructions",
};

/* Samples of each. Of 4,000 slots: 10% frontend, 30% bad speculation, 40% backend, 20% retiring. */
static const unsigned int mixed[NR_EVENTS] = { 1000, 400, 1600, 800, 100, 700 };
static const unsigned int retiring[NR_EVENTS] = { 500, 0, 2000, 2000, 0, 2000 };

static struct trace_info topdown_info(const char *model, const char *const *names, unsigned int nr)
{
	struct trace_info info = synth_info();

	info.config_flags = 0;
	info.nr_events = nr;
	info.properties[TRACE_TOPDOWN] = model;
	for (unsigned int i = 0; i < nr; i++)
		info.events[i] = (struct trace_event){ names[i], { .period = SYNTH_PERIOD } };
	return info;
}

static struct synth begin_with(const struct trace_info *info)
{
	struct synth synth = synth_begin("trace", info);

	synth_symbol(&synth, SYNTH_PID, FUNCTION(0), 16, "first", "jit");
	synth_symbol(&synth, SYNTH_PID, FUNCTION(1), 16, "second", "jit");
	return synth;
}

static struct synth begin(void)
{
	struct trace_info info = topdown_info("skylake", skylake, NR_EVENTS);

	return begin_with(&info);
}

static void add_samples(struct synth *synth, uint64_t ip, const unsigned int *samples)
{
	for (synth->sample.event = 0; synth->sample.event < NR_EVENTS; synth->sample.event++)
		synth_samples(synth, samples[synth->sample.event], ip);
}

static const char *two_functions(void)
{
	struct synth synth = begin();

	add_samples(&synth, FUNCTION(0) + 8, mixed);
	add_samples(&synth, FUNCTION(1) + 8, retiring);
	synth_skid(&synth, 0);
	return synth_end(&synth);
}

static struct json_object *row_of(struct json_object *report, const char *symbol)
{
	struct json_object *row = json_find(report, "/rows", "symbol", symbol);

	MUST(row);
	return row;
}

static bool has_stalls(struct json_object *report)
{
	return json_object_object_get_ex(json_at(report, "/rows/0"), "stalls", NULL);
}

static double width_of(struct json_object *row, const char *node)
{
	return json_double_at(row, "/stalls_high/%s", node) -
	       json_double_at(row, "/stalls_low/%s", node);
}

#define EXPECT_FIGURE(row, pointer, value) \
	EXPECT_BETWEEN(json_double_at(row, pointer), (value)-1e-6, (value) + 1e-6)

static void expect_mixed(struct __test_metadata *_metadata, struct json_object *row)
{
	EXPECT_EQ(4, json_object_object_length(json_at(row, "/stalls")));
	EXPECT_FIGURE(row, "/stalls/frontend_bound", 10);
	EXPECT_FIGURE(row, "/stalls/bad_speculation", 30);
	EXPECT_FIGURE(row, "/stalls/backend_bound", 40);
	EXPECT_FIGURE(row, "/stalls/retiring", 20);
	EXPECT_FIGURE(row, "/ipc", 0.7);
}

TEST(each_function_has_the_ratios_of_its_own_samples)
{
	struct json_object *report = report_json(two_functions());

	EXPECT_EQ(2, json_object_array_length(json_at(report, "/rows")));
	EXPECT_EQ(0, json_object_array_length(json_at(report, "/warnings")));
	expect_mixed(_metadata, row_of(report, "first"));
	EXPECT_FIGURE(row_of(report, "second"), "/stalls/retiring", 100);
	EXPECT_FIGURE(row_of(report, "second"), "/stalls_high/retiring", 100);
	EXPECT_FIGURE(row_of(report, "second"), "/ipc", 4);
	/* No sample is no proof of no event. */
	EXPECT_BETWEEN(width_of(row_of(report, "second"), "frontend_bound"), 0.1, 0.5);
}

TEST(every_format_has_them)
{
	const char *trace = two_functions();
	char *text = run_reader("report", trace).out;
	char *csv = run_reader("report", "--csv", trace).out;
	char *page = run_reader("export", "--format", "html", trace).out;

	EXPECT_SAID(text, "Frontend Bad spec Backend  Retiring IPC");
	EXPECT_SAID(text, " 10 +-1   30 +-3   40 +-3   20 +-2  0.70 +-0.0");
	EXPECT_EQ(NULL, strstr(text, "UOPS_ISSUED"));
	EXPECT_SAID(csv, ",stalls_frontend_bound,stalls_bad_speculation,");
	EXPECT_SAID(csv, ",10.0000,30.0000,40.0000,20.0000,");
	EXPECT_SAID(page, "Bad speculation");
	EXPECT_SAID(page, "40% <small>±3</small>");
	EXPECT_EQ(NULL, strstr(page, "UOPS_ISSUED"));
}

TEST(other_keys_get_theirs_and_lines_and_single_events_none)
{
	const char *trace = two_functions();
	struct json_object *lines = report_json("--sort", "line", trace);
	struct json_object *one = report_json("-e", "UOPS_ISSUED.ANY", trace);

	EXPECT_FIGURE(report_json("--sort", "task", trace), "/rows/0/ipc", 1.8);
	EXPECT_FALSE(has_stalls(lines));
	EXPECT_NE(NULL, json_find(lines, "/notes", "code", "topdown-by-line"));
	EXPECT_FALSE(has_stalls(one));
	EXPECT_EQ(2000, report_samples(one, "symbol", "second"));
}

/* Each event's samples fall on the functions at random, as they do in a long run. */
TEST(the_intervals_hold_the_truth_and_are_not_loose)
{
	const int functions = 400;
	struct synth synth = begin();
	struct json_object *report;
	double squares = 0, widths = 0;
	int inside = 0;

	chance_seed(test_seed());
	for (int i = 2; i < 2 + functions; i++)
		synth_symbol(&synth, SYNTH_PID, FUNCTION(i), 16, "function", "jit");
	for (synth.sample.event = 0; synth.sample.event < NR_EVENTS; synth.sample.event++)
		for (unsigned int i = 0; i < functions * mixed[synth.sample.event] / 5; i++)
			synth_samples(&synth, 1, FUNCTION(2 + below(functions)) + 8);
	report = report_json(synth_end(&synth));
	ASSERT_EQ(functions, json_object_array_length(json_at(report, "/rows")));
	for (int i = 0; i < functions; i++) {
		struct json_object *row = json_at(report, "/rows/%d", i);

		inside += json_double_at(row, "/stalls_low/bad_speculation") <= 30 &&
			  json_double_at(row, "/stalls_high/bad_speculation") >= 30;
		squares += pow(json_double_at(row, "/stalls/bad_speculation") - 30, 2);
		widths += width_of(row, "bad_speculation");
	}
	/* Five sigma below 95%, and either side of 3.92 standard deviations. */
	EXPECT_GE(inside, 0.895 * functions);
	EXPECT_BETWEEN(widths / functions / sqrt(squares / functions), 3.2, 5.2);
}

/* The frontend's event has a counter for half of the time. */
static const char *with_turns(bool totals, uint32_t flags)
{
	struct pmustall_slice slice = { .duration = 1000, .counts_offset = sizeof(slice) };
	unsigned int samples[NR_EVENTS];
	struct synth synth = begin();

	memcpy(samples, mixed, sizeof(samples));
	samples[FRONTEND] /= 2;
	add_samples(&synth, FUNCTION(0) + 8, samples);
	synth_record(&synth, PMUSTALL_RECORD_SLICE, &slice, sizeof(slice));
	for (synth.sample.event = 0; totals && synth.sample.event < NR_EVENTS;
	     synth.sample.event++) {
		bool half = synth.sample.event == FRONTEND;

		synth_total(&synth,
			    (struct trace_total){
				    .count = (uint64_t)samples[synth.sample.event] * SYNTH_PERIOD,
				    .enabled = 2000000,
				    .running = half ? 1000000 : 2000000,
				    .flags = half ? PMUSTALL_COUNT_MULTIPLEXED | flags : 0,
			    });
	}
	return synth_end(&synth);
}

TEST(an_event_that_took_turns_is_scaled_and_less_certain)
{
	struct json_object *row = row_of(report_json(with_turns(true, 0)), "first");

	expect_mixed(_metadata, row);
	/* At least that of choosing 200 samples of 400 by chance. */
	EXPECT_BETWEEN(width_of(row, "frontend_bound"), 1.96, 3);
}

TEST(a_count_that_cannot_be_scaled_gives_none)
{
	for (int cut_short = 0; cut_short < 2; cut_short++) {
		struct json_object *report =
			report_json(with_turns(!cut_short, PMUSTALL_COUNT_INVALID));

		EXPECT_FALSE(has_stalls(report));
		EXPECT_NE(NULL, json_find(report, "/warnings", "code", "topdown-spoiled"));
	}
}

TEST(perf_may_have_taken_turns_in_a_trace_that_was_cut_short)
{
	struct trace_info info = topdown_info("skylake", skylake, NR_EVENTS);
	struct synth synth;

	info.properties[TRACE_VIA] = "perf";
	synth = begin_with(&info);
	add_samples(&synth, FUNCTION(0), mixed);
	EXPECT_FALSE(has_stalls(report_json(synth_end(&synth))));
}

/* As perf does, which throttles each event by itself. The truth is 20% frontend bound. */
TEST(an_event_that_lost_more_than_the_others_is_less_certain)
{
	struct synth synth = begin();
	struct json_object *row;

	add_samples(&synth, FUNCTION(0), mixed);
	for (synth.sample.event = 0; synth.sample.event < NR_EVENTS; synth.sample.event++) {
		uint64_t kept = mixed[synth.sample.event];
		uint64_t lost = synth.sample.event == FRONTEND ? kept : 0;

		synth_total(&synth, (struct trace_total){ .count = (kept + lost) * SYNTH_PERIOD,
							  .samples = kept,
							  .lost = lost });
	}
	row = row_of(report_json(synth_end(&synth)), "first");
	EXPECT_BETWEEN(json_double_at(row, "/stalls_high/frontend_bound"), 20, 21);
	EXPECT_BETWEEN(width_of(row, "retiring"), 0, 1);
}

TEST(too_few_samples_and_impossible_shares_are_withheld)
{
	struct synth synth = begin();
	struct json_object *report;

	add_samples(&synth, FUNCTION(0), (const unsigned int[]){ 19, 0, 40, 40, 0, 40 });
	add_samples(&synth, FUNCTION(1), (const unsigned int[]){ 500, 0, 4000, 4000, 0, 4000 });
	report = report_json(synth_end(&synth));
	for (int i = 0; i < 2; i++) {
		EXPECT_NE(NULL, json_at(report, "/rows/%d/stalls", i));
		EXPECT_EQ(NULL, json_at(report, "/rows/%d/stalls/retiring", i));
		EXPECT_EQ(NULL, json_at(report, "/rows/%d/ipc", i));
	}
	EXPECT_NE(NULL, json_find(report, "/notes", "code", "topdown-impossible"));
	EXPECT_NE(NULL, json_find(report, "/notes", "code", "topdown-skid-unknown"));
}

TEST(a_function_that_is_short_against_the_skid_is_marked)
{
	struct synth synth = begin();
	struct json_object *report;
	const char *trace;

	add_samples(&synth, FUNCTION(0) + 8, mixed);
	add_samples(&synth, FUNCTION(1) + 8,
		    (const unsigned int[]){ 1000, 400, 1600, 800, 100, 693 });
	/* One instruction in a hundred is its first. */
	synth.sample.event = INSTRUCTIONS;
	synth_samples(&synth, 7, FUNCTION(1));
	synth_skid(&synth, 19);
	trace = synth_end(&synth);
	report = report_json(trace);
	EXPECT_BETWEEN(json_double_at(row_of(report, "first"), "/skid_percent"), 2, 3);
	EXPECT_BETWEEN(json_double_at(row_of(report, "second"), "/skid_percent"), 22, 23);
	EXPECT_GT(width_of(row_of(report, "second"), "backend_bound"), 40);
	EXPECT_NE(NULL, json_find(report, "/notes", "code", "topdown-skid"));
	EXPECT_SAID(run_reader("report", trace).out, "~ jit     second");
}

TEST(each_core_type_has_its_own_formulas)
{
	static const char *const names[] = {
		"cpu_core/cycles/",
		"cpu_atom/cycles/",
		"cpu_core/TOPDOWN.SLOTS_P/",
		"cpu_core/IDQ_BUBBLES.CORE/",
		"cpu_core/TOPDOWN.BACKEND_BOUND_SLOTS/",
		"cpu_core/UOPS_RETIRED.SLOTS/",
		"cpu_core/INT_MISC.UOP_DROPPING/",
		"cpu_atom/TOPDOWN_FE_BOUND.ALL/",
		"cpu_atom/TOPDOWN_BAD_SPECULATION.ALL/",
		"cpu_atom/TOPDOWN_BE_BOUND.ALL/",
		"cpu_atom/TOPDOWN_RETIRING.ALL/",
		"cpu_core/instructions/",
		"cpu_atom/instructions/",
	};
	static const unsigned int samples[] = { 100, 200, 600, 60,  240, 300, 0,
						0,   0,	  900, 100, 300, 100 };
	struct trace_info info = topdown_info("alderlake", names, ARRAY_SIZE(names));
	struct json_object *report;
	struct synth synth;

	info.core_types[0].name = "cpu_core";
	info.core_types[1].name = "cpu_atom";
	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++)
		info.events[i].event.core_types = strstr(names[i], "cpu_core") ? 1 : 2;
	synth = begin_with(&info);
	for (; synth.sample.event < ARRAY_SIZE(names); synth.sample.event++) {
		synth_samples(&synth, samples[synth.sample.event], FUNCTION(0));
		synth_total(&synth, (struct trace_total){ .enabled = 2,
							  .running = 1,
							  .flags = PMUSTALL_COUNT_PARTIAL });
	}
	report = report_json(synth_end(&synth));
	EXPECT_EQ(0, json_object_array_length(json_at(report, "/warnings")));
	EXPECT_STREQ("cpu_core/cycles/", json_string_at(report, "/rows/0/event"));
	EXPECT_FIGURE(report, "/rows/0/stalls/retiring", 50);
	EXPECT_FIGURE(report, "/rows/0/ipc", 3);
	EXPECT_STREQ("cpu_atom/cycles/", json_string_at(report, "/rows/1/event"));
	EXPECT_FIGURE(report, "/rows/1/stalls/backend_bound", 90);
	EXPECT_FIGURE(report, "/rows/1/ipc", 0.5);
}

TEST(a_model_of_a_later_version_still_gives_a_profile)
{
	struct trace_info info = topdown_info("nextlake", skylake, NR_EVENTS);
	struct synth synth = begin_with(&info);
	struct json_object *report;

	add_samples(&synth, FUNCTION(0), mixed);
	report = report_json(synth_end(&synth));
	EXPECT_EQ(1000, report_samples(report, "symbol", "first"));
	EXPECT_NE(NULL, json_find(report, "/warnings", "code", "topdown-unknown"));
}

TEST(options_that_do_not_fit_are_refused)
{
	struct run events = run_reader("record", "--topdown", "-e", "cycles", "true");
	struct run period = run_reader("record", "--topdown", "-c", "5000000000", "true");

	EXPECT_EQ(2, events.status);
	EXPECT_SAID(events.err, "--topdown chooses its own events");
	EXPECT_EQ(2, period.status);
	EXPECT_SAID(period.err, "-c takes up to");
}

TEST_HARNESS_MAIN
