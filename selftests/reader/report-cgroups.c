// SPDX-License-Identifier: GPL-2.0
/* report --sort cgroup, and dump, on traces whose samples have cgroup IDs. */
#include "dumped.h"
#include "kselftest_harness.h"
#include "run.h"
#include "synth.h"

#define LARGE_ID 0x100000007ULL /* as on a 32-bit kernel; its low half is another's */
#define HOSTILE "/=a,\"b\033[2J"

static void name(struct synth *synth, uint64_t id, const char *path)
{
	struct trace_cgroup record = { .header.time = synth->time, .id = id };

	trace_write_cgroup(synth->writer, &record, path);
}

static void sample_in(struct synth *synth, uint64_t id, unsigned int count)
{
	struct {
		struct pmustall_sample sample;
		struct pmustall_section section;
		uint64_t id;
	} record = { synth->sample, { PMUSTALL_SECTION_CGROUP, 16, 1 }, id };

	record.sample.pid = synth->pid;
	record.sample.tid = synth->tid;
	for (; count; count--, synth->time += SYNTH_STEP)
		synth_record(synth, PMUSTALL_RECORD_SAMPLE, &record, sizeof(record));
}

/* "demo" moves from /web to /web/db. /web is made again for "other", which then moves on too. */
static const char *containers(void)
{
	struct trace_info info = synth_info();
	struct synth synth;

	info.config_flags = PMUSTALL_CONFIG_CGROUP_IDS;
	synth = synth_begin("trace", &info);
	name(&synth, 7, "/web");
	sample_in(&synth, 7, 40);
	name(&synth, LARGE_ID, "/web/db");
	sample_in(&synth, LARGE_ID, 30);
	synth.pid = ++synth.tid;
	synth_comm(&synth, "other", 0);
	name(&synth, 9, "/web");
	sample_in(&synth, 9, 20);
	sample_in(&synth, 4711, 7);
	name(&synth, 12, HOSTILE);
	sample_in(&synth, 12, 3);
	return synth_end(&synth);
}

TEST(each_path_is_a_row)
{
	struct json_object *report = report_json(containers(), "--sort", "cgroup");

	ASSERT_EQ(4, json_object_array_length(json_at(report, "/rows")));
	EXPECT_EQ(60, report_samples(report, "cgroup", "/web"));
	EXPECT_EQ(30, report_samples(report, "cgroup", "/web/db"));
	EXPECT_EQ(7, report_samples(report, "cgroup", "[cgroup 4711]"));
}

TEST(it_combines_with_other_keys)
{
	struct json_object *report = report_json(containers(), "--sort", "cgroup,task");
	const char *const expected[] = { "/web demo 40", "/web/db demo 30", "/web other 20" };

	ASSERT_EQ(5, json_object_array_length(json_at(report, "/rows")));
	for (int i = 0; i < 3; i++) {
		char row[64];

		snprintf(row, sizeof(row), "%s %s %s", json_string_at(report, "/rows/%d/cgroup", i),
			 json_string_at(report, "/rows/%d/task", i),
			 json_string_at(report, "/rows/%d/samples", i));
		EXPECT_STREQ(expected[i], row);
	}
}

TEST(a_path_stays_text)
{
	const char *trace = containers();
	char *text = run_reader("report", trace, "--sort", "cgroup").out;
	char *csv = run_reader("report", trace, "--sort", "cgroup", "--csv").out;

	EXPECT_NE(NULL, strstr(text, "Cgroup\n")) TH_LOG("%s", text);
	EXPECT_NE(NULL, strstr(text, " /=a,\"b\\x1b[2J\n")) TH_LOG("%s", text);
	EXPECT_NE(NULL, strstr(csv, ",coverage,cgroup\n")) TH_LOG("%s", csv);
	EXPECT_NE(NULL, strstr(csv, ",\"/=a,\"\"b\\x1b[2J\"\n")) TH_LOG("%s", csv);
}

TEST(dump_shows_ids_and_paths)
{
	struct json_object *lines = dumped(containers());
	struct json_object *names = having(lines, "type", "cgroup");

	EXPECT_STREQ("cgroup-ids", json_string_at(lines, "/0/flags/0"));
	EXPECT_EQ(LARGE_ID, json_u64_at(names, "/1/id"));
	EXPECT_STREQ("/web/db", json_string_at(names, "/1/path"));
	EXPECT_EQ(LARGE_ID, json_u64_at(having(lines, "type", "sample"), "/40/cgroup"));
}

TEST(a_trace_without_ids_is_refused)
{
	struct run run = run_reader("report", SOURCE_PATH("selftests/data/traces/specimen.data"),
				    "--sort", "cgroup");

	EXPECT_EQ(1, run.status);
	EXPECT_STREQ("", run.out);
	EXPECT_NE(NULL, strstr(run.err, "no cgroup IDs; record again")) TH_LOG("%s", run.err);
}

TEST(a_path_must_end_within_its_record)
{
	struct synth synth = synth_begin("damaged", NULL);
	struct trace_cgroup record = { .id = 7, .path = sizeof(record) };
	struct run run;

	synth_record(&synth, TRACE_RECORD_CGROUP, &record, sizeof(record));
	run = run_reader("report", synth_end(&synth));
	EXPECT_EQ(1, run.status);
	EXPECT_NE(NULL, strstr(run.err, "a text does not end")) TH_LOG("%s", run.err);
}

TEST_HARNESS_MAIN
