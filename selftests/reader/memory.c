// SPDX-License-Identifier: GPL-2.0
/* Memory samples in report, annotate, dump and export, from traces made to order. */
#include <math.h>

#include "kselftest_harness.h"
#include "run.h"
#include "scratch.h"
#include "synth.h"
#include "util/alloc.h"

#define PROGRAM WORKLOAD("data")
#define BASE 0x555500000000ULL
#define HEAP 0x555600000000ULL
#define ELSEWHERE 0x7f0000000000ULL
#define PAGE 4096ULL

#define LOAD(at, from, cycles) \
	((struct pmustall_memory){ at, cycles, 0, PMUSTALL_ACCESS_LOAD, PMUSTALL_LEVEL_##from })
#define STORE(at) ((struct pmustall_memory){ at, 0, 0, PMUSTALL_ACCESS_STORE, PMUSTALL_LEVEL_L1 })
#define EXPECT_IN(text, words) EXPECT_NE(NULL, strstr(text, words)) TH_LOG("%s", text)

static uint64_t at(const char *symbol)
{
	return BASE + synth_address(PROGRAM, symbol);
}

static void map_data(struct synth *synth, uint64_t start, uint64_t end, uint64_t offset,
		     const char *path, uint64_t shared)
{
	struct trace_data_map map = {
		{ .time = synth->time }, start, end - start, offset, shared, synth->pid
	};

	trace_write_data_map(synth->writer, &map, path);
}

/* As the kernel loads it. The bss is what readelf's sizes in memory and in the file differ by. */
static void map_program(struct synth *synth, const char *path)
{
	struct run segments = run_shell("readelf -lW " PROGRAM " | grep LOAD | grep -v 'R E'");

	synth_map(synth, path, BASE);
	for (char *line; (line = strsep(&segments.out, "\n")) && *line;) {
		unsigned long long offset, address, in_file, in_memory, end;

		if (sscanf(line, " LOAD %llx %llx %*x %llx %llx", &offset, &address, &in_file,
			   &in_memory) != 4)
			abort();
		end = BASE + ((address + in_file + PAGE - 1) & -PAGE);
		map_data(synth, BASE + (address & -PAGE), end, offset & -PAGE, path, 0);
		if (in_memory > in_file)
			map_data(synth, end, BASE + ((address + in_memory + PAGE - 1) & -PAGE), 0,
				 "//anon", 0);
	}
}

static struct synth begin_with(const char *program)
{
	struct trace_info info = synth_info();
	struct synth synth;

	info.config_flags = 0;
	info.events[0].name = "ibs_op";
	info.events[0].event.source = PMUSTALL_SOURCE_IBS_OP;
	info.events[0].event.flags = PMUSTALL_EVENT_MEMORY;
	synth = synth_begin("trace", &info);
	map_program(&synth, program);
	map_data(&synth, HEAP, HEAP + 16 * PAGE, 0, "[heap]", 0);
	synth.sample.ip = at("sum_arrays");
	return synth;
}

#define begin() begin_with(PROGRAM)

/* With an access of all zeroes, the op has none. */
static void add(struct synth *synth, unsigned int count, struct pmustall_memory access)
{
	struct {
		struct pmustall_sample sample;
		struct pmustall_section ibs;
		struct pmustall_ibs_op op;
		struct pmustall_section memory;
		struct pmustall_memory access;
	} record = {
		synth->sample,
		{ PMUSTALL_SECTION_IBS_OP, 8 + sizeof(record.op), 1 },
		{ .ip = synth->sample.ip, .flags = PMUSTALL_IBS_IP_VALID },
		{ PMUSTALL_SECTION_MEMORY, 8 + sizeof(access), 1 },
		access,
	};

	record.sample.pid = synth->pid;
	record.sample.tid = synth->tid;
	for (; count; count--, synth->time += SYNTH_STEP)
		synth_record(synth, PMUSTALL_RECORD_SAMPLE, &record,
			     sizeof(record) - (access.access ? 0 : record.memory.size));
}

static const char *two_arrays(void)
{
	struct synth synth = begin();
	struct pmustall_memory walked = LOAD(at("large_array") + 1000000, DRAM, 300);

	add(&synth, 100, LOAD(at("small_array") + 511, L1, 0));
	add(&synth, 50, (struct pmustall_memory){ 0 });
	synth.sample.ip = at("sweep");
	walked.tlb = PMUSTALL_TLB_MISS;
	add(&synth, 2, walked);
	walked = LOAD(at("large_array"), L3, 50);
	walked.tlb = PMUSTALL_TLB_HIT;
	add(&synth, 6, walked);
	synth_total(&synth, (struct trace_total){ .count = 158 * SYNTH_PERIOD, .samples = 158 });
	return synth_end(&synth);
}

TEST(rows_are_weighed_by_latency)
{
	struct json_object *report = report_json("--sort", "data", two_arrays());

	ASSERT_EQ(2, json_object_array_length(json_at(report, "/rows")));
	EXPECT_STREQ("large_array", json_string_at(report, "/rows/0/data"));
	EXPECT_STREQ(PROGRAM, json_string_at(report, "/rows/0/data_object"));
	EXPECT_EQ(90, lround(json_double_at(report, "/rows/0/percent")));
	EXPECT_STREQ("DRAM", json_string_at(report, "/rows/0/level"));
	EXPECT_EQ(67, lround(json_double_at(report, "/rows/0/level_percent")));
	EXPECT_EQ(112.5, json_double_at(report, "/rows/0/latency"));
	EXPECT_EQ(25, json_double_at(report, "/rows/0/tlb_miss_percent"));
	EXPECT_STREQ("small_array", json_string_at(report, "/rows/1/data"));
	EXPECT_STREQ("L1", json_string_at(report, "/rows/1/level"));
	EXPECT_EQ(NULL, json_at(report, "/rows/1/latency"));
	EXPECT_EQ(NULL, json_at(report, "/rows/1/tlb_miss_percent"));
	/* The ops without an access are in no row, and yet nothing is missing. */
	EXPECT_EQ(108, json_u64_at(report, "/samples"));
	EXPECT_EQ(1, json_double_at(report, "/events/0/coverage"));
}

TEST(level_splits_a_variable_and_code_shows_its_heaviest_data)
{
	const char *trace = two_arrays();
	struct json_object *report = report_json("--sort", "data,level", trace);

	EXPECT_EQ(2, report_samples(report, "level", "DRAM"));
	EXPECT_EQ(6, report_samples(report, "level", "L3"));
	EXPECT_EQ(8, report_samples(report, "data", "large_array"));
	report = report_json("--sort", "symbol", trace);
	EXPECT_STREQ("sweep", json_string_at(report, "/rows/0/symbol"));
	EXPECT_STREQ("large_array", json_string_at(report, "/rows/0/data"));
	EXPECT_IN(run_reader("report", "--sort", "data", trace).out, "DRAM (67%)");
	EXPECT_IN(run_reader("report", "--csv", trace).out,
		  ",large_array," PROGRAM ",100.0000,L3,");
}

TEST(what_is_no_variable_is_named_by_its_mapping)
{
	static const char *const names[] = {
		"constant_table", "[heap]",   "[anon]",	    "/srv/table <1>",
		"[unknown]",	  "[kernel]", "[withheld]", PROGRAM,
	};
	struct pmustall_memory withheld = LOAD(0, L2, 9);
	struct synth synth = begin();
	struct json_object *report;

	map_data(&synth, ELSEWHERE, ELSEWHERE + PAGE, 0, "//anon", 0);
	map_data(&synth, ELSEWHERE + PAGE, ELSEWHERE + 2 * PAGE, 0, "/srv/table <1>", 0);
	withheld.flags = PMUSTALL_MEMORY_WITHHELD;
	add(&synth, 1, LOAD(at("constant_table") + 5000, L2, 9));
	add(&synth, 2, LOAD(HEAP, L2, 9));
	add(&synth, 3, LOAD(ELSEWHERE, L2, 9));
	add(&synth, 4, LOAD(ELSEWHERE + PAGE, L2, 9));
	add(&synth, 5, LOAD(ELSEWHERE + 2 * PAGE, L2, 9));
	add(&synth, 6, LOAD(0xffff888000000000, L2, 9));
	add(&synth, 7, withheld);
	add(&synth, 8, LOAD(BASE + 8, L2, 9));
	report = report_json(synth_end(&synth));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_EQ(i + 1, report_samples(report, "data", names[i]))
		TH_LOG("%s", names[i]);
	}
	EXPECT_IN(run_reader("export", "-f", "html", synth.path).out, ">/srv/table &#60;1&#62;<");
}

TEST(a_stripped_program_still_has_a_bss)
{
	const char *stripped = scratch_path("stripped");
	struct json_object *report;
	struct synth synth;

	ASSERT_EQ(0, run_command("strip", "-o", stripped, PROGRAM).status);
	synth = begin_with(stripped);
	add(&synth, 1, LOAD(at("large_array") + 1000000, L2, 9));
	add(&synth, 2, LOAD(at("small_array"), L2, 9));
	setenv("PMUSTALL_BUILD_ID_CACHE", "", 1);
	report = report_json(synth_end(&synth));
	EXPECT_EQ(1, report_samples(report, "data", "[bss of stripped]"));
	EXPECT_EQ(2, report_samples(report, "data", stripped));
}

TEST(memory_in_the_place_of_an_unloaded_file_has_none_of_its_names)
{
	uint64_t small = at("small_array"), large = at("large_array") + 100 * PAGE;
	struct synth synth = begin();

	map_data(&synth, large & -PAGE, large + PAGE, 0, "//anon", 0);
	add(&synth, 1, LOAD(large, L2, 9));
	map_data(&synth, (small & -PAGE) - PAGE, large + PAGE, 0, "//anon", 0);
	add(&synth, 1, LOAD(small, L2, 9));
	add(&synth, 1, LOAD(large, L2, 9));
	EXPECT_EQ(3, report_samples(report_json(synth_end(&synth)), "data", "[anon]"));
}

TEST(a_fork_inherits_data_and_an_exec_drops_it)
{
	struct synth synth = begin();
	struct json_object *report;

	synth.pid = ++synth.tid;
	synth_task(&synth, TRACE_RECORD_FORK, SYNTH_PID);
	add(&synth, 1, LOAD(HEAP, L2, 9));
	synth_comm(&synth, "other", TRACE_COMM_EXEC);
	add(&synth, 2, LOAD(HEAP, L2, 9));
	report = report_json(synth_end(&synth));
	EXPECT_EQ(1, report_samples(report, "data", "[heap]"));
	EXPECT_EQ(2, report_samples(report, "data", "[unknown]"));
}

static void become(struct synth *synth, uint32_t pid, uint32_t tid, uint32_t cpu)
{
	synth->pid = pid;
	synth->tid = tid;
	synth->cpu = cpu;
}

/* Two threads take turns, ten times each. */
static void alternate(struct synth *synth, struct pmustall_memory first,
		      struct pmustall_memory second, uint32_t tid, uint32_t cpu)
{
	for (int i = 0; i < 10; i++) {
		become(synth, SYNTH_PID, SYNTH_PID, 0);
		add(synth, 1, first);
		become(synth, SYNTH_PID, tid, cpu);
		add(synth, 1, second);
	}
}

TEST(neighbours_share_a_line_falsely)
{
	struct synth synth = begin();
	struct json_object *lines;

	alternate(&synth, STORE(at("left_counter")), STORE(at("right_counter")), SYNTH_PID + 1, 3);
	add(&synth, 5, LOAD(at("right_counter"), L1, 0));
	alternate(&synth, STORE(HEAP + 8), LOAD(HEAP + 8, L3, 70), SYNTH_PID + 1, 3);
	lines = json_at(report_json(synth_end(&synth)), "/shared_lines");
	ASSERT_EQ(2, json_object_array_length(lines));
	EXPECT_STREQ("false sharing", json_string_at(lines, "/0/kind"));
	EXPECT_EQ(19, json_u64_at(lines, "/0/transfers"));
	EXPECT_STREQ("left_counter", json_string_at(lines, "/0/accesses/0/data"));
	EXPECT_STREQ("0", json_string_at(lines, "/0/accesses/0/cpus"));
	EXPECT_STREQ("right_counter", json_string_at(lines, "/0/accesses/1/data"));
	EXPECT_STREQ("3", json_string_at(lines, "/0/accesses/1/cpus"));
	EXPECT_EQ(8, json_u64_at(lines, "/0/accesses/1/offset"));
	EXPECT_EQ(5, json_u64_at(lines, "/0/accesses/1/loads"));
	EXPECT_STREQ("true sharing", json_string_at(lines, "/1/kind"));
	EXPECT_STREQ("0,3", json_string_at(lines, "/1/accesses/0/cpus"));
	EXPECT_IN(run_reader("report", synth.path).out, "false sharing, 19 transfers");
	EXPECT_IN(run_reader("export", "-f", "html", synth.path).out, "false sharing <small>");
}

TEST(lines_that_do_not_move_are_not_shared)
{
	struct synth synth = begin();

	/* Only read; one thread that migrates; one CPU; two lines. */
	alternate(&synth, LOAD(HEAP, L1, 0), LOAD(HEAP, L1, 0), SYNTH_PID + 1, 1);
	alternate(&synth, STORE(HEAP + 64), STORE(HEAP + 64), SYNTH_PID, 1);
	alternate(&synth, STORE(HEAP + 128), STORE(HEAP + 128), SYNTH_PID + 1, 0);
	alternate(&synth, STORE(HEAP + 255), STORE(HEAP + 256), SYNTH_PID + 1, 1);
	/* Filled once, and then read. */
	add(&synth, 10, STORE(HEAP + 512));
	alternate(&synth, LOAD(HEAP + 512, L1, 0), LOAD(HEAP + 512, L1, 0), SYNTH_PID + 1, 1);
	EXPECT_EQ(0, json_object_array_length(
			     json_at(report_json(synth_end(&synth)), "/shared_lines")));
}

TEST(processes_share_only_shared_memory)
{
	struct synth synth = begin();
	struct json_object *lines;

	map_data(&synth, ELSEWHERE, ELSEWHERE + 2 * PAGE, 0, "/dev/shm/x", TRACE_SHARED_MARK | 7);
	become(&synth, 200, 200, 1);
	synth_task(&synth, TRACE_RECORD_FORK, SYNTH_PID);
	map_data(&synth, 16 * PAGE, 17 * PAGE, PAGE, "/dev/shm/x", TRACE_SHARED_MARK | 7);
	for (int i = 0; i < 20; i++) {
		become(&synth, i % 2 ? 200 : SYNTH_PID, i % 2 ? 200 : SYNTH_PID, i % 2);
		add(&synth, 1, STORE(HEAP));
		add(&synth, 1, STORE(i % 2 ? 16 * PAGE : ELSEWHERE + PAGE));
	}
	lines = json_at(report_json(synth_end(&synth)), "/shared_lines");
	ASSERT_EQ(1, json_object_array_length(lines));
	EXPECT_STREQ("/dev/shm/x", json_string_at(lines, "/0/accesses/0/data"));
}

TEST(a_line_found_modified_needs_no_sampled_write)
{
	struct pmustall_memory access = LOAD(HEAP, L3, 80);
	struct synth synth = begin();

	access.snoop = PMUSTALL_SNOOP_MODIFIED;
	add(&synth, 5, access);
	EXPECT_STREQ("written elsewhere",
		     json_string_at(report_json(synth_end(&synth)), "/shared_lines/0/kind"));
}

TEST(annotate_and_dump_show_the_data)
{
	const char *trace = two_arrays();
	struct json_object *document = parse_json(run_reader("annotate", "--json", trace).out);

	EXPECT_STREQ("sweep", json_string_at(document, "/symbol"));
	EXPECT_STREQ("large_array", json_string_at(document, "/instructions/0/data"));
	EXPECT_STREQ("DRAM", json_string_at(document, "/instructions/0/level"));
	EXPECT_EQ(112.5, json_double_at(document, "/instructions/0/latency"));
	EXPECT_EQ(NULL, json_at(document, "/instructions/1/data"));
	EXPECT_IN(run_reader("annotate", trace).out, "large_array");
	EXPECT_IN(run_reader("dump", trace).out, "level=DRAM latency=300 tlb=miss");
}

TEST(perf_mem_reads_the_export)
{
	struct run perf =
		run_shell("$READER export %s -o %s && perf script -i %s -F data_src,weight",
			  two_arrays(), scratch_path("perf.data"), scratch_path("perf.data"));

	if (run_shell("command -v perf").status)
		SKIP(return, "needs perf");
	EXPECT_IN(perf.out, "RAM hit|SNP N/A|TLB L2 miss");
	perf = run_shell("perf report --mem-mode --stdio -q -s symbol_daddr -i %s",
			 scratch_path("perf.data"));
	EXPECT_IN(perf.out, "small_array+0x1ff");
}

TEST(other_traces_have_no_data_to_sort_by)
{
	struct synth synth = synth_begin("trace", NULL);
	struct run run;

	synth_samples(&synth, 1, BASE);
	run = run_reader("report", "--sort", "data", synth_end(&synth));
	EXPECT_EQ(1, run.status);
	EXPECT_IN(run.err, "record --mem");
}

TEST(a_trace_without_one_access_is_reported_as_empty)
{
	struct synth synth = begin();

	add(&synth, 3, (struct pmustall_memory){ 0 });
	EXPECT_EQ(0, json_u64_at(report_json(synth_end(&synth)), "/samples"));
	EXPECT_EQ(0, run_reader("export", "-f", "html", synth.path).status);
}

TEST_HARNESS_MAIN
