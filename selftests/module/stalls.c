// SPDX-License-Identifier: GPL-2.0
/* stalls, live: known bottlenecks, against the emulated PMU's truth and against stock perf. */
#include <math.h>

#include "reader-test.h"
#include "scratch.h"
#include "util/alloc.h"

#define BOUND WORKLOAD("bound")
#define POINTS 2

static bool on(const char *profile)
{
	return !strcmp(model_profile(), profile);
}

static bool has_breakdown(void)
{
	return on_model() && !on("future") && !on("zen2") && !on("amd-legacy") && !on("nehalem") &&
	       !on("westmere");
}

static bool is_hybrid(void)
{
	return on("hybrid") || on("lunarlake") || on("arrowlake-h");
}

static bool is_kvm_guest(void)
{
	return on("kvm-skx") || on("kvm-spr");
}

/* Debian 12's perf does not know the later CPUs, nor can it see that a host holds a counter. */
static bool perf_can_referee(void)
{
	return !is_hybrid() && !on("v6") && !on("alderlake-p") && !on("kvm-skx");
}

static struct json_object *stalls(const char *arguments, struct json_object **truth)
{
	return measure_command(xasprintf("stalls --json %s", arguments), truth);
}

static void expect_shares(struct __test_metadata *_metadata, struct json_object *result,
			  struct json_object *nodes, struct json_object *reference, const char *of)
{
	double worst = 0;

	json_object_object_foreach(nodes, node, unused) {
		double share = json_double_at(result, "/percent/%s", node);
		double expected = json_double_at(reference, "/%s", node);

		ASSERT_TRUE(unused && json_at(result, "/percent/%s", node) &&
			    json_at(reference, "/%s", node))
		TH_LOG("%s is unknown", node);
		EXPECT_TRUE(fabs(share - expected) <= POINTS)
		TH_LOG("%s is %.2f, and by %s %.2f", node, share, of, expected);
		worst = fmax(worst, fabs(share - expected));
	}
	ksft_print_msg("%s: level 1 is within %.2f points of %s\n", _metadata->name, worst, of);
}

/* The same workload under the perf command that --print-events gives. */
static struct json_object *by_perf(const char *workload)
{
	const char *file = scratch_path("perf.txt");
	struct run run = run_shell(
		"eval \"$($READER stalls -l 1 --print-events) -o %s -- %s %s\" >&2 && $READER stalls --json --from %s",
		file, BOUND, workload, file);

	if (run.status)
		ksft_exit_fail_msg("perf: status %d: %s", run.status, run.err);
	return json_at(parse_json(run.out), "/percent");
}

static struct json_object *undisturbed_truth(const char *workload)
{
	struct json_object *truth;

	measure_command(xasprintf("stat --json -e cycles -- %s %s", BOUND, workload), &truth);
	return truth;
}

/*
 * The truth of a run that rotates has all of the rotation's work, and a run that does not has
 * none. The counters stand still for about half of it, so they see what lies between the two.
 */
static struct json_object *halfway(struct json_object *truth, struct json_object *undisturbed)
{
	struct json_object *between = json_object_new_object();

	json_object_object_foreach(truth, node, share) {
		double sum =
			json_object_get_double(share) + json_double_at(undisturbed, "/%s", node);

		json_object_object_add(between, node, json_object_new_double(sum / 2));
	}
	return between;
}

/* These run without the fixture, as perf leaves its event selects behind. */
static void expect_bottleneck(struct __test_metadata *_metadata, const char *workload,
			      const char *bottleneck)
{
	struct json_object *truth, *result, *perfs;
	bool watchdog_was_on = read_setting(WATCHDOG_SETTING) == 1;
	/* With two counters, or beside the host's, even level 1 needs turns. */
	bool rotates = on("core2") || on("kvm-skx");
	char arguments[512];

	REQUIRE(has_breakdown(), "needs an emulated PMU with a top-down model");
	pin(0);
	snprintf(arguments, sizeof(arguments), "-- %s %s", BOUND, workload);
	result = stalls(arguments, NULL);
	EXPECT_STREQ(bottleneck, json_string_at(result, "/bottleneck") ?: "none");
	/* A group that did not fit would have been broken up. */
	for (size_t i = 0; i < json_object_array_length(json_at(result, "/events")); i++)
		EXPECT_NE(0, json_u64_at(result, "/events/%zu/group", i));
	/* Level 2 rotates, which is work that the truth includes, and that perf's run lacks. */
	snprintf(arguments, sizeof(arguments), "-l 1 -- %s %s", BOUND, workload);
	result = stalls(arguments, &truth);
	expect_shares(_metadata, result, truth,
		      rotates ? halfway(truth, undisturbed_truth(workload)) : truth, "the truth");
	if (!perf_can_referee())
		return;
	/* With one counter fewer perf would rotate once a tick, and be no referee. */
	MUST(write_setting(WATCHDOG_SETTING, "0"));
	perfs = by_perf(workload);
	expect_shares(_metadata, result, truth, rotates ? halfway(truth, perfs) : perfs, "perf");
	MUST(write_setting(WATCHDOG_SETTING, watchdog_was_on ? "1" : "0"));
}

TEST(a_pointer_chase_is_memory_bound)
{
	expect_bottleneck(_metadata, "chase", on("core2") ? "stalled" : "memory_bound");
}

TEST(an_unpredictable_branch_is_bad_speculation)
{
	expect_bottleneck(_metadata, "branch", on("core2") ? "wasted" : "branch_mispredicts");
}

TEST(an_arithmetic_loop_retires)
{
	expect_bottleneck(_metadata, "arithmetic", on("core2") ? "useful" : "light_operations");
}

TEST(the_perf_command_works_beside_the_nmi_watchdog)
{
	REQUIRE(has_breakdown() && perf_can_referee(), "needs an emulated PMU that perf knows");
	REQUIRE(read_setting(WATCHDOG_SETTING) == 1, "needs the NMI watchdog");
	EXPECT_WITHIN(json_double_at(by_perf("arithmetic"), on("core2") ? "/useful" : "/retiring"),
		      85, 100);
}

TEST_F(pmu, the_suggested_record_command_finds_the_code)
{
	struct json_object *result;
	struct run run;

	REQUIRE(has_breakdown(), "needs an emulated PMU with a top-down model");
	result = stalls("-- " BOUND " chase", NULL);
	ASSERT_NE(NULL, json_string_at(result, "/record_command"));
	run = run_shell("cd %s && $READER %s >&2 && $READER report --json", scratch_path(""),
			json_string_at(result, "/record_command") + strlen("pmustall-read "));
	ASSERT_EQ(0, run.status) TH_LOG("%s", run.err);
	EXPECT_STREQ("chase", json_string_at(parse_json(run.out), "/rows/0/symbol"));
}

TEST_F(pmu, every_smt_mode_agrees_where_there_is_no_sibling)
{
	struct json_object *truth, *result;

	REQUIRE(on("skylake") || on("snb"), "needs an emulated CPU with SMT modes");
	result = stalls("-l 1 --smt core -a -- " BOUND " branch 5", NULL);
	EXPECT_STREQ("off", json_string_at(result, "/smt"));
	/* The truth includes rotations, which are not counted; beside pure arithmetic they show. */
	result = stalls("-l 1 --smt thread -- " BOUND " branch 40", &truth);
	expect_shares(_metadata, result, truth, truth, "the truth");
}

TEST_F(pmu, smt_needs_no_any_thread_events)
{
	struct json_object *truth, *result;

	REQUIRE(on("kvm-skx"), "needs an emulated KVM guest on Skylake");
	result = stalls("-l 1 --smt thread -- " BOUND " branch 40", &truth);
	expect_shares(_metadata, result, truth, truth, "the truth");
	EXPECT_SAID(json_string_at(result, "/warnings"), "no AnyThread");
	EXPECT_SAID(run_reader("stalls", "--print-events", "--smt", "thread").out,
		    "name=INT_MISC.RECOVERY_CYCLES/");
	if (read_setting("/sys/devices/system/cpu/smt/active") != 1)
		return;
	result = stalls("-a -- " BOUND " branch 20", NULL);
	EXPECT_STREQ("thread", json_string_at(result, "/smt"));
	EXPECT_NE(NULL, json_at(result, "/percent/bad_speculation"));
}

TEST_F(pmu, the_plan_leaves_out_the_hosts_counter)
{
	struct json_object *truth, *result;

	REQUIRE(is_kvm_guest(), "needs an emulated KVM guest");
	result = stalls("-- " BOUND " branch 20", &truth);
	/* With the cycles in a turn of their own, the interval is 7 points wide. */
	EXPECT_TRUE(fabs(json_double_at(result, "/percent/backend_bound") -
			 json_double_at(truth, "/backend_bound")) <= POINTS);
	EXPECT_LT(json_double_at(result, "/intervals/backend_bound/high") -
			  json_double_at(result, "/intervals/backend_bound/low"),
		  2.0 * POINTS);
}

static void expect_regrouped(struct __test_metadata *_metadata, const char *recorded)
{
	struct run recorder = start_reader("record", "-a", "-c", "100000000", "-e", recorded, "-o",
					   scratch_path("trace"));
	struct json_object *truth, *result;

	wait_until_measuring(&recorder);
	result = stalls("-l 1 -- " BOUND " branch 20", &truth);
	expect_shares(_metadata, result, truth, truth, "the truth");
	/* A group that did not fit would have been broken up. */
	for (size_t i = 0; i < json_object_array_length(json_at(result, "/events")); i++)
		EXPECT_NE(0, json_u64_at(result, "/events/%zu/group", i));
	interrupt(&recorder);
	EXPECT_EQ(0, recorder.status);
}

TEST_F(pmu, beside_a_recording_it_regroups_on_the_counters_that_are_left)
{
	REQUIRE(has_breakdown() && !on("core2"), "needs a top-down model and four counters");
	expect_regrouped(_metadata, "cycles");
	expect_regrouped(_metadata, "cycles,branches");
}

TEST_F(pmu, an_absent_event_leaves_the_rates)
{
	struct json_object *result;

	/* QEMU's Arm cores count no stalled slots. */
	REQUIRE(!on_model() && counts_instructions(), "needs an emulated Arm PMU");
	result = stalls("--cpu-model neoverse-v2 -- " WORKLOAD("loop"), NULL);
	EXPECT_STREQ("no-model", json_string_at(result, "/warnings/0/code"));
	EXPECT_SAID(json_string_at(result, "/warnings/0/message"), "OP_RETIRED");
	EXPECT_TRUE(json_double_at(result, "/rates/ipc") > 0);
}

TEST_F(pmu, doctor_does_not_fail_a_counter_that_is_in_use)
{
	struct plan plan = { .events = { cycles() }, .nr_events = 1 };
	struct pmustall *other;
	struct run run;

	REQUIRE_COUNTERS();
	other = measure(&plan);
	run = run_reader("doctor");
	pmustall_close(other);
	EXPECT_EQ(0, run.status) TH_LOG("%s", run.out);
	EXPECT_SAID(run.out, "Another measurement is using");
	EXPECT_EQ(NULL, strstr(run.out, "firmware"));
}

TEST_F(pmu, doctor_says_what_a_guest_lacks)
{
	struct run run;

	REQUIRE(is_kvm_guest(), "needs an emulated KVM guest");
	run = run_reader("doctor");
	EXPECT_EQ(0, run.status) TH_LOG("%s", run.out);
	EXPECT_SAID(run.out, "avoid counter fixed 1");
	EXPECT_SAID(run.out, "NMI watchdog is");
	EXPECT_SAID(run.out, on("kvm-spr") ? "10 of 10 pass" : "6 of 6 pass");
	EXPECT_SAID(run.out, on("kvm-spr") ? "without PERF_METRICS" : "no AnyThread");
}

/* Without the fixture, so that the watchdog is on. It is meant for a host that leaves one counter. */
TEST(a_busy_host_leaves_doctor_and_level_1_working)
{
	struct json_object *result;
	struct run run;

	REQUIRE(is_kvm_guest(), "needs an emulated KVM guest");
	run = run_reader("doctor");
	EXPECT_EQ(0, run.status) TH_LOG("%s", run.out);
	result = stalls("-l 1 -- " BOUND " branch 40", NULL);
	EXPECT_STREQ("bad_speculation", json_string_at(result, "/bottleneck") ?: "none");
}

/* Without the fixture, which tries perf on CPU 0. */
TEST(doctor_names_the_only_cpus_that_have_counters)
{
	struct run run;

	REQUIRE(nr_online() > 1 && has_feature(PMUSTALL_FEATURE_COUNTERS) && !first_cpu().counters,
		"needs a PMU that the kernel drives on CPU 1 only");
	run = run_reader("doctor");
	EXPECT_SAID(run.out, "counters of CPUs 1 only");
	/* With two CPUs, QEMU counts no instructions. */
	EXPECT_SAID(run.out, "  1  general 1  cycles");
	run = run_reader("stalls", "--json", "-C", "1", "--", "taskset", "2", WORKLOAD("loop"));
	EXPECT_GT(json_u64_at(parse_json(run.err), "/events/0/count"), 0);
	EXPECT_SAID(run.err, "does not count the events");
}

TEST_F(pmu, without_counters_it_is_refused_before_the_command_runs)
{
	struct run run;

	REQUIRE(!has_feature(PMUSTALL_FEATURE_COUNTERS), "needs no PMU, or a hollow one");
	run = run_reader("stalls", "echo", "ran");
	EXPECT_EQ(1, run.status);
	EXPECT_STREQ("", run.out);
	EXPECT_SAID(run.err, "no performance counters");
	run = run_reader("doctor");
	EXPECT_EQ(1, run.status);
	EXPECT_SAID(run.out, "no performance counters");
	EXPECT_SAID(run.out, "pmu=on");
}

TEST_F(pmu, intervals_and_estimates)
{
	struct json_object *lines;
	struct run run;

	REQUIRE(on("core2") || on("skylake"), "needs an emulated CPU that counts its misses");
	run = run_reader("stalls", "--json", "-l", "1", "-I", "4", "--penalty", "l3=1,l1=60", "--",
			 BOUND, "chase", "100");
	ASSERT_EQ(0, run.status) TH_LOG("%s", run.err);
	lines = parse_json_lines(run.err);
	ASSERT_GE(json_object_array_length(lines), 3);
	EXPECT_GT(json_u64_at(lines, "/2/time"), json_u64_at(lines, "/1/time"));
	/* Each load of the chase misses both caches, and waits about 60 cycles. */
	EXPECT_WITHIN(json_double_at(lines, "/1/estimates/l1/percent"), 70, 110);
	EXPECT_WITHIN(json_double_at(lines, "/1/estimates/stall_cycles/percent"), 90, 100);
}

TEST_F(pmu, each_core_type_has_its_own_breakdown)
{
	struct json_object *truth, *result;

	REQUIRE(is_hybrid() && nr_online() > 1, "needs the emulated hybrid CPU");
	pin(1);
	result = stalls("-- " BOUND " chase", &truth);
	EXPECT_STREQ("cpu_atom", json_string_at(result, "/by_core_type/0/core_type"));
	EXPECT_STREQ(on("hybrid") ? "Gracemont" : "Skymont", json_string_at(result, "/model"));
	EXPECT_STREQ(on("hybrid") ? "memory_bound" : "backend_bound",
		     json_string_at(result, "/bottleneck") ?: "none");
	expect_shares(_metadata, result, truth, truth, "the truth");
}

TEST_F(pmu, another_cpu_gets_rates_and_is_told_so)
{
	struct json_object *result;

	REQUIRE_INSTRUCTIONS();
	result = stalls("-- " BOUND " arithmetic", NULL);
	REQUIRE(!json_object_object_length(json_at(result, "/percent")),
		"needs a CPU with no top-down model");
	EXPECT_STREQ("no-model", json_string_at(result, "/warnings/0/code"));
	EXPECT_TRUE(json_double_at(result, "/rates/ipc") > 0);
	/* Nehalem lacks the architectural event. */
	if (on_model())
		EXPECT_TRUE(json_double_at(result, "/rates/branch_miss_percent") > 0);
}

TEST_HARNESS_MAIN
