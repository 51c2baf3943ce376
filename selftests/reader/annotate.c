// SPDX-License-Identifier: GPL-2.0
/* Attribution, on traces made to order over workloads/paths.S. */
#include <elf.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>

#include "kselftest_harness.h"
#include "run.h"
#include "scratch.h"
#include "synth.h"
#include "util/alloc.h"

#define INSTRUCTIONS 0x00c0
#define CYCLES 0x003c
#define BRANCHES 0x00c4
#define BRANCH_MISSES 0x00c5
#define LOAD_MISSES 0x08d1
#define KERNEL_ADDRESS 0xffffffff81000000ULL

#define MISSED PMUSTALL_BRANCH_MISPREDICTED
#define PREDICTED PMUSTALL_BRANCH_PREDICTED

static const char *program = WORKLOAD("paths");
static bool frozen;

static uint64_t at(const char *mark)
{
	return synth_address(program, mark) & (strstr(program, "thumb") ? ~1ULL : ~0ULL);
}

static struct trace_info info_for(uint64_t config)
{
	struct trace_info info = synth_info();

	info.config_flags = PMUSTALL_CONFIG_BRANCHES;
	info.properties[TRACE_CPU_MODEL] = "skylake";
	info.events[0].name = config == LOAD_MISSES ? "MEM_LOAD_RETIRED.L1_MISS:u" : "event:u";
	info.events[0].event.flags = PMUSTALL_EVENT_EXCLUDE_KERNEL;
	info.events[0].event.encodings[0].config = config;
	return info;
}

static struct synth begin_with(struct trace_info info)
{
	struct synth synth = synth_begin("trace", &info);

	synth_map(&synth, program, 0);
	return synth;
}

#define begin(config) begin_with(info_for(config))

static void add_with_branches(struct synth *synth, uint64_t ip,
			      const struct pmustall_branch *branches, size_t nr)
{
	size_t size = nr * sizeof(*branches);
	struct {
		struct pmustall_sample sample;
		struct pmustall_section section;
		struct pmustall_branch payload[8];
	} record = { synth->sample,
		     { PMUSTALL_SECTION_BRANCHES, sizeof(record.section) + size, nr, frozen } };

	record.sample.ip = ip;
	record.sample.pid = synth->pid;
	record.sample.tid = synth->tid;
	memcpy(record.payload, branches, size);
	synth_record(synth, PMUSTALL_RECORD_SAMPLE, &record,
		     sizeof(record.sample) + record.section.size);
}

static void add(struct synth *synth, const char *mark, uint64_t overshoot,
		const struct pmustall_branch *branches, size_t nr)
{
	synth->sample.overshoot = overshoot;
	if (nr)
		add_with_branches(synth, at(mark), branches, nr);
	else
		synth_samples(synth, 1, at(mark));
}

static struct json_object *annotate(struct synth *synth, const char *symbol)
{
	return parse_json(run_reader("annotate", "--json", "-s", symbol, synth_end(synth)).out);
}

static struct json_object *row(struct json_object *document, const char *mark)
{
	return json_find(document, "/instructions", "address", xasprintf("0x%" PRIx64, at(mark)));
}

/* In thousandths of a sample. */
static long attributed(struct json_object *document, const char *mark)
{
	return lround(1000 * json_double_at(row(document, mark), "/attributed"));
}

static const char *method(struct json_object *document, const char *mark)
{
	return json_string_at(row(document, mark), "/method") ?: "none";
}

TEST(steps_back_by_the_overshoot)
{
	struct synth synth = begin(INSTRUCTIONS);
	struct json_object *document;

	add(&synth, "at_jump", 0, NULL, 0);
	add(&synth, "at_store", 2, NULL, 0);
	document = annotate(&synth, "_start");
	EXPECT_EQ(1, json_u64_at(row(document, "at_jump"), "/sampled"));
	EXPECT_EQ(0, attributed(document, "at_jump"));
	EXPECT_EQ(1000, attributed(document, "at_left"));
	/* The padding before at_right is no way in. */
	EXPECT_EQ(1000, attributed(document, "at_test"));
	EXPECT_STREQ("control-flow", method(document, "at_test"));
	EXPECT_STREQ("test %edi, %edi", json_string_at(row(document, "at_test"), "/text"));
	EXPECT_NE(NULL, strstr(json_string_at(row(document, "at_call"), "/text"), "<callee>"));
}

TEST(splits_where_paths_join)
{
	struct synth synth = begin(INSTRUCTIONS);
	struct json_object *document;

	add(&synth, "at_call", 2, NULL, 0);
	document = annotate(&synth, "_start");
	EXPECT_EQ(500, attributed(document, "at_left"));
	EXPECT_EQ(500, attributed(document, "at_right"));
	EXPECT_STREQ("split", method(document, "at_left"));
	EXPECT_EQ(0, json_u64_at(row(document, "at_left"), "/least"));
	EXPECT_EQ(2, json_object_array_length(json_at(document, "/candidates")));
}

static size_t nr_candidates(unsigned int on_left, unsigned int on_test)
{
	struct synth synth = begin(INSTRUCTIONS);

	synth_samples(&synth, on_left, at("at_jump"));
	synth_samples(&synth, on_test, at("at_branch"));
	return json_object_array_length(json_at(annotate(&synth, "_start"), "/candidates"));
}

TEST(a_lead_within_the_sampling_error_is_none)
{
	EXPECT_EQ(2, nr_candidates(8, 6));
	EXPECT_EQ(1, nr_candidates(800, 600));
}

TEST(a_hot_loop_outweighs_the_way_into_it)
{
	struct synth synth = begin(INSTRUCTIONS);
	struct json_object *document;

	synth.sample.overshoot = 6;
	synth_samples(&synth, 20, at("in_loop"));
	document = annotate(&synth, "spinner");
	EXPECT_EQ(20000, attributed(document, "at_loop"));
	EXPECT_STREQ("split", method(document, "at_loop"));
}

TEST(cycles_lead_with_lines_and_give_a_prologue_nothing)
{
	struct synth synth = begin(CYCLES);
	struct json_object *document;
	char *text;

	synth_skid(&synth, 30);
	synth_samples(&synth, 10, at("at_loop"));
	synth_samples(&synth, 30, at("in_loop"));
	document = annotate(&synth, "spinner");
	for (int i = 0; i < 8; i++)
		EXPECT_GT(0.005,
			  json_double_at(document, "/instructions/%d/attributed_percent", i));
	EXPECT_EQ(30, json_u64_at(document, "/lines/0/sampled"));
	EXPECT_EQ(json_u64_at(row(document, "in_loop"), "/line"),
		  json_u64_at(document, "/lines/0/line"));
	text = run_reader("annotate", synth.path).out;
	EXPECT_EQ(0, fnmatch("*landed*\n  75.00% *paths.S:*  dec %edi\n  25.00% *", text, 0));
	EXPECT_EQ(NULL, strstr(text, "At least"));
	EXPECT_EQ(NULL, strstr(text, "Attributed"));
}

TEST(a_walk_goes_through_a_callee_and_back_to_its_call)
{
	struct synth synth = begin(INSTRUCTIONS);
	struct json_object *document;

	add(&synth, "at_resume", 0, NULL, 0);
	add(&synth, "at_resume", 3, NULL, 0);
	add(&synth, "at_resume", 3, NULL, 0);
	document = annotate(&synth, "_start");
	EXPECT_EQ(2, json_u64_at(row(document, "at_join"), "/least"));
	document = parse_json(run_reader("annotate", "--json", synth.path).out);
	EXPECT_STREQ("callee", json_string_at(document, "/candidates_elsewhere/0/symbol"));
	EXPECT_STREQ("ret", json_string_at(document, "/candidates_elsewhere/0/text"));
}

TEST(what_has_no_path_is_unattributed)
{
	struct synth synth = begin(INSTRUCTIONS);
	struct json_object *document;

	add(&synth, "at_branch", 2, NULL, 0);
	add(&synth, "after_unknown", 0, NULL, 0);
	add(&synth, "at_call", UINT64_MAX, NULL, 0);
	document = annotate(&synth, "_start");
	EXPECT_EQ(3, json_u64_at(document, "/methods/no-path"));
	EXPECT_EQ(3, json_u64_at(document, "/unattributed"));
	EXPECT_EQ(3, json_u64_at(row(document, "at_left"), "/most"));
	EXPECT_EQ(3, report_samples(report_json("--attributed", synth.path), "symbol",
				    "[unattributed]"));
}

TEST(hidden_ways_in_make_nothing_certain)
{
	struct synth synth = begin(INSTRUCTIONS);

	add(&synth, "at_next_case", 0, NULL, 0);
	EXPECT_STREQ("split", method(annotate(&synth, "with_table"), "at_case"));
	synth = begin(INSTRUCTIONS);
	add(&synth, "at_rejoin", 0, NULL, 0);
	EXPECT_EQ(1, json_u64_at(annotate(&synth, "with_cold_part"), "/methods/split"));
	synth = begin(INSTRUCTIONS);
	add(&synth, "at_shared", 0, NULL, 0);
	EXPECT_EQ(1, json_u64_at(annotate(&synth, "lender"), "/methods/split"));
	synth = begin(INSTRUCTIONS);
	add(&synth, "at_copy", 0, NULL, 0);
	add(&synth, "far_borrower", 0, NULL, 0);
	EXPECT_STREQ("split", method(annotate(&synth, "copier"), "at_length"));
	synth = begin(INSTRUCTIONS);
	add(&synth, "after_too_new", 0, NULL, 0);
	EXPECT_EQ(1, json_u64_at(annotate(&synth, "too_new"), "/methods/split"));
}

static void add_through_the_call(struct synth *synth, uint64_t overshoot)
{
	const struct pmustall_branch branches[] = {
		{ at("in_callee"), at("at_resume"), PREDICTED },
		{ 0, at("callee") }, /* back from an interrupt */
		{ at("at_call"), at("callee"), PREDICTED },
		{ at("at_branch"), at("at_right"), MISSED },
	};

	add(synth, "at_last", overshoot, branches, ARRAY_SIZE(branches));
}

TEST(follows_branch_records)
{
	struct synth synth = begin(INSTRUCTIONS);
	struct json_object *document;

	add_through_the_call(&synth, 2);
	add_through_the_call(&synth, 6);
	add_through_the_call(&synth, 8);
	document = annotate(&synth, "_start");
	EXPECT_EQ(1000, attributed(document, "at_right"));
	EXPECT_STREQ("branch-records", method(document, "at_right"));
	EXPECT_STREQ("control-flow", method(document, "at_test"));
	EXPECT_EQ(1, report_samples(report_json("--attributed", synth.path), "symbol", "callee"));
	EXPECT_EQ(0, report_samples(report_json(synth.path), "symbol", "callee"));
}

TEST(a_record_of_a_fused_pair_stands_for_its_branch)
{
	const struct pmustall_branch fused = { at("at_test"), at("at_right"), MISSED };
	struct synth synth = begin(BRANCH_MISSES);

	add(&synth, "at_right", 0, &fused, 1);
	EXPECT_EQ(1000, attributed(annotate(&synth, "_start"), "at_branch"));
}

TEST(records_that_do_not_reach_the_ip_are_ignored)
{
	const struct pmustall_branch stale = { at("in_callee"), at("at_left"), PREDICTED };
	struct synth synth = begin(INSTRUCTIONS);

	add(&synth, "at_store", 2, &stale, 1);
	frozen = true;
	add_through_the_call(&synth, 6);
	EXPECT_STREQ("control-flow", method(annotate(&synth, "_start"), "at_test"));
	/* With the records, the second would have had one path. */
	EXPECT_EQ(1, json_u64_at(parse_json(run_reader("annotate", "--json", synth.path).out),
				 "/methods/split"));
}

TEST(counts_branches_and_mispredictions)
{
	struct synth synth = begin(BRANCHES);
	struct json_object *report;

	add_through_the_call(&synth, 1);
	EXPECT_EQ(1000, attributed(annotate(&synth, "_start"), "at_call"));
	synth = begin(BRANCH_MISSES);
	add_through_the_call(&synth, 0);
	EXPECT_STREQ("branch-records", method(annotate(&synth, "_start"), "at_branch"));

	report = report_json(synth.path);
	EXPECT_EQ(3, json_u64_at(report, "/branches/taken"));
	EXPECT_EQ(1, json_object_array_length(json_at(report, "/branches/rows")));
	EXPECT_EQ(at("at_branch"),
		  strtoull(json_string_at(report, "/branches/rows/0/address"), NULL, 16));
	EXPECT_NE(NULL, strstr(run_reader("report", synth.path).out, "_start+0x4  paths.S:"));
}

TEST(a_load_miss_goes_to_a_load)
{
	struct synth synth = begin(LOAD_MISSES);
	struct json_object *document;

	add(&synth, "at_call", 0, NULL, 0);
	document =
		parse_json(run_reader("annotate", "--json", "--max-skid=3", synth_end(&synth)).out);
	EXPECT_EQ(1000, attributed(document, "at_left"));
	EXPECT_STREQ("only-candidate", method(document, "at_left"));
	EXPECT_NE(NULL, json_find(document, "/notes", "code", "assumed-skid"));
	/* Further back lies the caller, which may have had loads too. */
	document = parse_json(run_reader("annotate", "--json", synth.path).out);
	EXPECT_STREQ("split", method(document, "at_left"));
}

/* The lower bound of the only load within 3 instructions. A @skid of -1 was not measured. */
static uint64_t least(struct trace_info info, int skid, const char *option)
{
	struct synth synth = begin_with(info);
	struct run run;

	if (skid >= 0)
		synth_skid(&synth, skid);
	synth_samples(&synth, 100, at("at_call"));
	run = run_reader("annotate", "--json", option, synth_end(&synth));
	return json_u64_at(row(parse_json(run.out), "at_left"), "/least");
}

TEST(a_lower_bound_needs_a_measured_skid_within_the_walk)
{
	struct trace_info info = info_for(LOAD_MISSES);

	EXPECT_EQ(100, least(info, 1, "--all"));
	EXPECT_EQ(100, least(info, 1, "--max-skid=3"));
	EXPECT_EQ(0, least(info, 90, "--all"));
	EXPECT_EQ(0, least(info, 90, "--max-skid=3"));
	EXPECT_EQ(0, least(info, -1, "--all"));
	EXPECT_EQ(0, least(info, -1, "--max-skid=3"));
	info.events[0].event.flags = 0;
	EXPECT_EQ(0, least(info, 1, "--all"));
}

TEST(a_measurement_of_few_samples_gets_a_wide_margin)
{
	struct trace_skid skid = { .most = 100, .samples = 16 };
	struct synth synth = begin(LOAD_MISSES);

	synth_record(&synth, TRACE_RECORD_SKID, &skid, sizeof(skid));
	add(&synth, "at_call", 0, NULL, 0);
	EXPECT_EQ(202, json_u64_at(annotate(&synth, "_start"), "/max_skid"));
}

TEST(a_report_by_cause_is_only_as_sure_as_the_attribution)
{
	struct synth synth = begin(INSTRUCTIONS);
	struct json_object *report;

	synth_samples(&synth, 500, at("at_resume")); /* surely the callee's RET */
	synth_samples(&synth, 500, at("at_next_case")); /* perhaps the INC before it */
	report = report_json("--attributed", synth_end(&synth));
	EXPECT_EQ(46, json_u64_at(json_find(report, "/rows", "symbol", "callee"), "/low"));
	EXPECT_EQ(100, json_u64_at(json_find(report, "/rows", "symbol", "callee"), "/high"));
	EXPECT_EQ(50, json_u64_at(json_find(report, "/rows", "symbol", "with_table"), "/percent"));
	EXPECT_EQ(0, json_u64_at(json_find(report, "/rows", "symbol", "with_table"), "/low"));
}

TEST(a_string_instruction_can_cause_the_sample_that_lands_on_it)
{
	struct synth synth = begin(LOAD_MISSES);

	add(&synth, "at_copy", 0, NULL, 0);
	EXPECT_LT(0, attributed(annotate(&synth, "copier"), "at_copy"));
}

TEST(guests_and_kernel_events_are_not_charged_to_user_code)
{
	struct trace_info info = info_for(INSTRUCTIONS);
	struct synth synth = begin_with(info);

	synth.sample.flags = PMUSTALL_SAMPLE_SKID_INTO_KERNEL;
	synth.sample.context = PMUSTALL_CONTEXT_GUEST;
	synth_samples(&synth, 1, KERNEL_ADDRESS, KERNEL_ADDRESS + 8, at("at_jump"));
	EXPECT_STREQ("[unattributed]",
		     json_string_at(report_json("--attributed", synth_end(&synth)),
				    "/rows/0/symbol"));
	info.events[0].event.flags = PMUSTALL_EVENT_EXCLUDE_USER;
	synth = begin_with(info);
	add(&synth, "at_jump", 0, NULL, 0);
	EXPECT_EQ(0, attributed(annotate(&synth, "_start"), "at_left"));
}

TEST(source_that_is_newer_than_the_program_is_not_shown)
{
	const char *source = scratch_path("paths.S");
	struct synth synth;
	struct run run;

	program = scratch_path("paths");
	ASSERT_EQ(0, run_shell("cp %s %s && gcc -g -static -nostdlib -o %s %s",
			       SOURCE_PATH("selftests/workloads/paths.S"), source, program, source)
			     .status);
	synth = begin(INSTRUCTIONS);
	add(&synth, "at_jump", 0, NULL, 0);
	EXPECT_EQ(NULL, json_find(annotate(&synth, "_start"), "/warnings", "code", "source-newer"));
	EXPECT_NE(NULL, strstr(run_reader("annotate", synth.path).out, "jmp at_join"));
	run = run_shell("touch -r %s -d '+1 second' %s && $READER annotate %s", program, source,
			synth.path);
	EXPECT_NE(NULL, strstr(run.out, "Warning: Source that is newer"));
	EXPECT_EQ(NULL, strstr(run.out, "jmp at_join"));
}

TEST(the_function_can_be_an_operand)
{
	static const char *const forms[] = { "spinner", "pmustall.data spinner",
					     "-i pmustall.data spinner" };
	struct trace_info info = info_for(INSTRUCTIONS);
	struct synth synth = synth_begin("pmustall.data", &info);

	synth_map(&synth, program, 0);
	synth_samples(&synth, 9, at("at_jump"));
	synth_samples(&synth, 1, at("in_loop"));
	synth_end(&synth);
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		EXPECT_EQ(0, strncmp("spinner in",
				     run_shell("cd %s && $READER annotate %s", scratch_path(""),
					       forms[i])
					     .out,
				     10));
	EXPECT_NE(NULL,
		  strstr(run_shell("cd %s && $READER annotate typo.data", scratch_path("")).err,
			 "cannot open typo.data"));
}

TEST(an_overshoot_with_the_kernel_in_it_is_no_distance)
{
	struct trace_info info = info_for(INSTRUCTIONS);
	struct json_object *document;
	struct synth synth;

	info.events[0].event.flags = 0;
	synth = begin_with(info);
	add(&synth, "at_jump", 0, NULL, 0);
	document = annotate(&synth, "_start");
	EXPECT_STREQ("split", method(document, "at_left"));
	EXPECT_NE(NULL, json_find(document, "/notes", "code", "kernel-counted"));
}

TEST(skid_into_the_kernel_starts_from_the_call_chain)
{
	struct synth synth = begin(INSTRUCTIONS);

	synth.sample.flags = PMUSTALL_SAMPLE_SKID_INTO_KERNEL;
	synth_samples(&synth, 1, KERNEL_ADDRESS, KERNEL_ADDRESS + 8, at("at_jump"));
	EXPECT_EQ(1000, attributed(annotate(&synth, "_start"), "at_left"));
}

TEST(skid_into_the_kernel_has_no_path_without_a_call_chain)
{
	struct synth synth = begin(INSTRUCTIONS);
	struct json_object *document;

	add(&synth, "at_jump", 0, NULL, 0);
	synth.sample.flags = PMUSTALL_SAMPLE_SKID_INTO_KERNEL;
	synth_samples(&synth, 1, KERNEL_ADDRESS);
	document = annotate(&synth, "_start");
	EXPECT_EQ(1, json_u64_at(document, "/methods/no-path"));
	EXPECT_EQ(0, json_u64_at(document, "/methods/no-code"));
}

TEST(a_wakeup_is_not_charged_to_the_return)
{
	struct synth synth = begin(BRANCH_MISSES);
	struct json_object *document, *report;

	synth_symbol(&synth, TRACE_KERNEL_PID, KERNEL_ADDRESS, 16, "safe_halt", TRACE_KERNEL_NAME);
	synth.sample.context = PMUSTALL_CONTEXT_IDLE_WAKEUP;
	synth_samples(&synth, 5, KERNEL_ADDRESS + 2);
	document = annotate(&synth, "safe_halt");
	EXPECT_EQ(5, json_u64_at(document, "/instructions/0/idle"));
	EXPECT_EQ(0, json_u64_at(document, "/instructions/0/attributed"));
	EXPECT_EQ(NULL, json_at(document, "/instructions/0/text"));
	report = report_json("--attributed", synth.path);
	EXPECT_STREQ("[unattributed]", json_string_at(report, "/rows/0/symbol"));
	EXPECT_STREQ("idle-wakeup", json_string_at(report, "/rows/0/context"));
}

TEST(ibs_gives_the_address)
{
	struct trace_info info = info_for(0);
	struct json_object *document, *note;
	struct synth synth;

	info.events[0].event.source = PMUSTALL_SOURCE_IBS_OP;
	synth = begin_with(info);
	synth_precise(&synth, at("at_last"), at("at_left"), 0);
	synth_precise(&synth, at("at_last"), at("in_callee"), 0);
	synth_precise(&synth, at("at_last"), 0, 0);
	document = annotate(&synth, "_start");
	EXPECT_STREQ("ibs", method(document, "at_left"));
	EXPECT_EQ(3, json_u64_at(row(document, "at_last"), "/sampled"));
	EXPECT_EQ(1000, attributed(document, "at_left"));
	EXPECT_EQ(1, json_u64_at(document, "/unattributed"));
	note = json_find(report_json(synth.path), "/notes", "code", "ibs");
	EXPECT_NE(NULL, strstr(json_string_at(note, "/message"), "of 2 samples. In 50.0% of them"));
}

TEST(text_csv_and_refusals)
{
	struct synth synth = begin(INSTRUCTIONS);
	struct run text, csv, unknown;

	add(&synth, "at_jump", 0, NULL, 0);
	text = run_reader("annotate", synth_end(&synth));
	csv = run_reader("annotate", "--csv", synth.path);
	unknown = run_reader("annotate", "--symbol", "_strat", synth.path);
	EXPECT_NE(NULL, strstr(text.out, "First, however the samples are split"));
	EXPECT_NE(NULL, strstr(strstr(text.out, "paths.S:"), "  mov (%rsi), %eax"));
	EXPECT_NE(NULL, strstr(csv.out, ",0,1.000,control-flow,1,1,0\n"));
	EXPECT_EQ(1, unknown.status);
	EXPECT_NE(NULL, strstr(unknown.err, "Did you mean _start?"));
	EXPECT_EQ(2, run_reader("annotate", "--max-skid", "99999", synth.path).status);
}

/* clang-format off */
FIXTURE(arm) {};
FIXTURE_SETUP(arm) {}
FIXTURE_TEARDOWN(arm) {}
/* clang-format on */

FIXTURE_VARIANT(arm)
{
	const char *compiler, *name, *load;
	const char *recording, *countdown;
	unsigned int machine;
};

FIXTURE_VARIANT_ADD(arm, a64){ "aarch64-linux-gnu-gcc", "a64",	   "ldr x2, [x1]", "arm64.data",
			       "subs x0, x0, #1",	EM_AARCH64 };
FIXTURE_VARIANT_ADD(arm, thumb){ "arm-linux-gnueabihf-gcc", "thumb", "ldr r2, [r1]", "armhf.data",
				 "subs r0, r0, #1",	    EM_ARM };

TEST_F(arm, is_listed_and_walked)
{
	struct trace_info info = info_for(0x08);
	struct json_object *document;
	struct synth synth;

	program = scratch_path(variant->name);
	if (run_shell("%s -g -static -nostdlib -o %s %s", variant->compiler, program,
		      SOURCE_PATH("selftests/workloads/paths.S"))
		    .status == 127)
		SKIP(return, "needs %s", variant->compiler);
	info.machine = variant->machine;
	info.backend = PMUSTALL_BACKEND_ARM;
	info.properties[TRACE_CPU_MODEL] = "cortex-a53";
	synth = begin_with(info);
	add(&synth, "at_join", 1, NULL, 0);
	add(&synth, "at_store", 1, NULL, 0);
	add(&synth, "at_jump", 1, NULL, 0);
	document = annotate(&synth, "_start");
	EXPECT_STREQ(variant->load, json_string_at(row(document, "at_left"), "/text"));
	EXPECT_EQ(500, attributed(document, "at_left"));
	EXPECT_EQ(500, attributed(document, "at_right"));
	EXPECT_STREQ("control-flow", method(document, "at_branch"));
}

/* Recorded in a guest. workloads/loop was deleted there, so the trace carries its code. */
TEST_F(arm, a_guests_recording_opens)
{
	const char *path = xasprintf(SOURCE_PATH("selftests/data/traces/%s"), variant->recording);
	struct json_object *document = parse_json(run_reader("annotate", "--json", path).out);
	struct json_object *report = report_json(path);

	EXPECT_STREQ("loop", json_string_at(document, "/symbol"));
	EXPECT_STREQ(variant->countdown, json_string_at(document, "/instructions/0/text"));
	EXPECT_LT(10, json_u64_at(document, "/instructions/0/attributed"));
	EXPECT_NE(NULL, json_find(document, "/notes", "code", "no-distance"));
	EXPECT_LT(0, report_samples(report, "object", TRACE_KERNEL_NAME));
	EXPECT_STRNE("[unknown]",
		     json_string_at(json_find(report, "/rows", "object", TRACE_KERNEL_NAME),
				    "/symbol"));
}

TEST_HARNESS_MAIN
