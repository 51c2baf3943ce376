// SPDX-License-Identifier: GPL-2.0
/* record and report together, on workloads whose profile is known. */
#include <math.h>

#include "kselftest_harness.h"
#include "run.h"
#include "scratch.h"
#include "synth.h"

#define TIME_LIMIT 200

static const struct {
	const char *symbol, *object, *caller;
	double percent;
} split[] = {
	{ "seventy", WORKLOAD("split"), "first_caller", 70 },
	{ "twenty", WORKLOAD("libsplit.so"), "second_caller", 20 },
	{ "ten", WORKLOAD("split"), "work::Queue<int>::drain", 10 },
};

/* Every function of perf's report must have as many samples in ours. Returns their sum. */
static uint64_t compare_with_perf(struct __test_metadata *_metadata, struct json_object *report)
{
	struct run perf = run_shell(
		"cd %s && $READER export trace -o perf.data && perf report --stdio -q -g none "
		"--no-children -t '|' -F sample,sym -w 20,100 | sed -n 's/ *| *\\[\\.\\] / /p'",
		scratch_path(""));
	uint64_t sum = 0;

	for (char *line; (line = strsep(&perf.out, "\n")) && *line;) {
		uint64_t samples = strtoull(line, &line, 10);
		const char *symbol = strtok(line, " ");

		/* Code without a symbol is a row for each address there, or in the PLT is _init. */
		if (!strncmp(symbol, "0x", 2) || !strcmp(symbol, "_init"))
			continue;
		EXPECT_EQ(samples, report_samples(report, "symbol", symbol))
		TH_LOG("for %s", symbol);
		sum += samples;
	}
	return sum;
}

FIXTURE(recording)
{
	const char *trace;
};

FIXTURE_SETUP(recording)
{
	self->trace = scratch_path("trace");
}

FIXTURE_TEARDOWN(recording)
{
}

TEST_F_TIMEOUT(recording, known_split_with_callers, TIME_LIMIT)
{
	struct run record = run_reader("record", "-g", "-e", "instructions:u", "-c", "10007", "-o",
				       self->trace, "--", WORKLOAD("split"));
	struct json_object *report;
	uint64_t in_split = 0;

	ASSERT_EQ(0, record.status)
	TH_LOG("%s", record.err);
	report = report_json(self->trace);
	for (size_t i = 0; i < ARRAY_SIZE(split); i++) {
		struct json_object *row = json_at(report, "/rows/%zu", i);

		TH_LOG("%s: %.2f%% +- %.2f", json_string_at(row, "/symbol"),
		       json_double_at(row, "/percent"), json_double_at(row, "/error"));
		EXPECT_STREQ(split[i].symbol, json_string_at(row, "/symbol"));
		EXPECT_STREQ(split[i].object, json_string_at(row, "/object"));
		EXPECT_TRUE(json_double_at(row, "/low") <= split[i].percent);
		EXPECT_TRUE(json_double_at(row, "/high") >= split[i].percent);
		EXPECT_STREQ(split[i].caller, json_string_at(row, "/callers/0/symbol"));
		EXPECT_STREQ("main", json_string_at(row, "/callers/0/callers/0/symbol"));
		in_split += json_u64_at(row, "/samples");
	}
	/* On the host's clock, a slow host can make the module throttle. */
	EXPECT_TRUE(json_u64_at(report, "/throttles") ||
		    json_double_at(report, "/events/0/coverage") > 0.99);
	EXPECT_STREQ("second_caller", json_string_at(report, "/rows/0/callers/1/symbol"));
	EXPECT_TRUE(fabs(json_double_at(report, "/rows/0/callers/1/percent") - 30) < 3);
	EXPECT_LE(in_split, compare_with_perf(_metadata, report));
}

TEST_F_TIMEOUT(recording, mispredicted_returns_are_not_charged_to_the_ret, TIME_LIMIT)
{
	struct run record, text;

	if (strcmp(getenv("PMUSTALL_PROFILE") ?: "", "snb"))
		SKIP(return, "needs the emulated Sandy Bridge, with a long skid");
	record = run_reader("record", "-a", "-e", "r8889", "-c", "53", "-o", self->trace, "--",
			    WORKLOAD("naps"));
	ASSERT_EQ(0, record.status)
	TH_LOG("%s", record.err);
	EXPECT_LT(0, report_samples(report_json(self->trace), "context", "idle-wakeup"));
	text = run_shell("$READER report -v %s | tr -s ' \\n' ' '", self->trace);
	EXPECT_NE(NULL, strstr(text.out, "halt"));
	EXPECT_NE(NULL, strstr(text.out, "RET does execute"));
	EXPECT_NE(NULL, strstr(text.out, "did not cause the sample"));
}

TEST_F_TIMEOUT(recording, intervals_hold_however_much_is_throttled, TIME_LIMIT)
{
	struct json_object *report;

	run_reader("record", "-e", "instructions:u", "-c", "1009", "-o", self->trace, "--",
		   WORKLOAD("split"));
	report = report_json(self->trace);
	TH_LOG("coverage %.3f", json_double_at(report, "/events/0/coverage"));
	EXPECT_LT(0, json_u64_at(report, "/throttles"));
	EXPECT_NE(NULL, json_find(report, "/warnings", "code", "coverage"));
	for (size_t i = 0; i < ARRAY_SIZE(split); i++) {
		struct json_object *row = json_find(report, "/rows", "symbol", split[i].symbol);

		EXPECT_TRUE(!row || (json_double_at(row, "/low") <= split[i].percent &&
				     json_double_at(row, "/high") >= split[i].percent));
	}
}

TEST_HARNESS_MAIN
