// SPDX-License-Identifier: GPL-2.0
/* Perf events where the module is absent, forbidden or in perf's way. The watchdog stays on. */
#include <math.h>

#include "dumped.h"
#include "reader-test.h"
#include "scratch.h"
#include "workloads/loop.h"

#define LOOP WORKLOAD("loop")
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define AS_NOBODY(command) "su nobody -c \"" command "\""
#define POINTS 2
#define NOTHING 0.1

enum situation {
	NO_MODULE,
	ORDINARY_USER,
	BESIDE_PERF,
};

FIXTURE(without)
{
	long paranoid;
};

FIXTURE_VARIANT(without)
{
	enum situation situation;
};

FIXTURE_VARIANT_ADD(without, the_module){ NO_MODULE };
FIXTURE_VARIANT_ADD(without, root){ ORDINARY_USER };
FIXTURE_VARIANT_ADD(without, disturbing_perf){ BESIDE_PERF };

FIXTURE_SETUP(without)
{
	self->paranoid = read_setting(PARANOID);
	MUST(write_setting(PARANOID, "2"));
}

FIXTURE_TEARDOWN_PARENT(without)
{
	MUST(!run_shell("echo %ld >" PARANOID, self->paranoid).status);
}

/* With the watchdog's, perf's usual events would take all counters on AMD and before Skylake. */
static const char *perf_events(void)
{
	if (is_amd())
		return "-e cycles,instructions,branches";
	return first_cpu().version < 4 ? "-e branches" : "";
}

static struct run read_in(enum situation situation, const char *arguments)
{
	struct run run;

	if (situation == ORDINARY_USER)
		return run_shell(AS_NOBODY("$READER %s"), arguments);
	if (situation == BESIDE_PERF)
		return run_shell("perf stat -a -x, -o %s %s -- $READER %s",
				 scratch_path("perf.csv"), perf_events(), arguments);
	MUST(!unload_module());
	run = run_shell("$READER %s", arguments);
	MUST(!load_module());
	return run;
}

/* Each of perf's events kept its counter, and it saw the loop and little else. */
static void expect_perf_undisturbed(struct __test_metadata *_metadata, int64_t iterations)
{
	const char *file = scratch_path("perf.csv");
	struct run shared = run_shell("grep '^[0-9]' %s | cut -d, -f5 | sort -u", file);
	struct run branches = run_shell("grep -m1 '[,/]branches[,/]' %s", file);

	EXPECT_STREQ(shared.out, "100.00\n");
	EXPECT_WITHIN(atoll(branches.out), iterations, iterations * 11 / 10);
}

TEST_F(without, the_loop_counts_exactly)
{
	bool beside_perf = variant->situation == BESIDE_PERF;
	int64_t iterations = beside_perf ? 100000000 : 1000000;
	struct json_object *result;
	struct run run;

	REQUIRE_INSTRUCTIONS();
	REQUIRE(!beside_perf || on_model(), "needs a PMU that perf shuts the module out of");
	run = read_in(variant->situation, beside_perf ? "stat --json -e instructions:u " LOOP
							" 100000000" :
							"stat --json -e instructions:u " LOOP);
	result = result_of_command(run);
	EXPECT_SAID(run.err, "measuring through perf events, as");
	EXPECT_STREQ(json_string_at(result, "/via"), "perf");
	EXPECT_STREQ(json_string_at(result, "/events/0/status"), "exact");
	EXPECT_COUNT(json_u64_at(result, "/events/0/count"), loop_program_instructions(iterations));
	if (beside_perf)
		expect_perf_undisturbed(_metadata, iterations);
}

TEST_F(without, the_watchdog_is_left_alone)
{
	REQUIRE_COUNTERS();
	REQUIRE(read_setting(WATCHDOG_SETTING) == 1, "needs the NMI watchdog");
	EXPECT_STREQ(read_in(variant->situation, "stat -e cycles cat " WATCHDOG_SETTING).out,
		     "1\n");
}

/* stalls has no option for user mode alone, so stat counts its events. */
static struct json_object *stalls_in_user_mode(const char *job)
{
	const char *counts = scratch_path("counts.json");
	struct run events = run_shell("$READER stalls --print-events | tr -d '\\n' | sed \"%s\"",
				      "s|perf stat||; s|/\\([,}']\\)|/u\\1|g");
	struct run stat = run_shell("$READER stat --via module --json -o %s %s -- %s", counts,
				    events.out, job);

	MUST(!stat.status);
	return result_of_command(run_shell("$READER stalls --json --from %s >&2", counts));
}

static double points_apart(struct json_object *a, struct json_object *b, const char *node)
{
	return fabs(json_double_at(a, "/percent/%s", node) -
		    json_double_at(b, "/percent/%s", node));
}

TEST_F_TIMEOUT(without, stalls_agrees_with_the_module, 200)
{
	/* perf may leave one counter for 15 events, and the chase begins with another phase. */
	bool beside_perf = variant->situation == BESIDE_PERF;
	const char *const jobs[] = {
		beside_perf ? WORKLOAD("bound") " branch 120" : WORKLOAD("bound") " branch 40",
		beside_perf ? WORKLOAD("bound") " chase 4000" : WORKLOAD("bound") " chase 300",
	};

	REQUIRE_MODEL();
	for (size_t i = 0; i < ARRAY_SIZE(jobs); i++) {
		const char *arguments = xasprintf("stalls --json -- %s", jobs[i]);
		struct json_object *ours =
			result_of_command(read_in(variant->situation, arguments));
		struct json_object *modules = result_of_command(run_shell("$READER %s", arguments));
		double worst = 0;

		EXPECT_STREQ(json_string_at(ours, "/via"), "perf");
		EXPECT_STREQ(json_string_at(modules, "/via"), "module");
		json_object_object_foreach(json_at(modules, "/percent"), node, share) {
			double apart = points_apart(ours, modules, node);

			worst = fmax(worst, apart);
			/* If no turn of one run saw a mispredict or a clear, its split is 0 / 0. */
			if (!share == !json_at(ours, "/percent/%s", node))
				continue;
			/* An ordinary user does not see those of the kernel's ticks. */
			if (apart >= NOTHING && variant->situation == ORDINARY_USER)
				apart = points_apart(ours, stalls_in_user_mode(jobs[i]), node);
			ASSERT_TRUE(apart < NOTHING) TH_LOG("%s", node);
		}
		ksft_print_msg("%s: within %.2f points\n", jobs[i], worst);
		EXPECT_TRUE(worst <= POINTS);
	}
}

TEST_F(without, samples_have_the_skid_and_no_context)
{
	const char *trace = "/tmp/via-perf.data";
	struct json_object *records, *samples, *report;
	struct run run;
	long in_user;

	REQUIRE_MODEL();
	model_set_skid(37);
	run = read_in(variant->situation,
		      "record -e instructions:u -c 10007 -o /tmp/via-perf.data " LOOP);
	model_reset();
	ASSERT_EQ(run.status, 0) TH_LOG("%s", run.err);
	records = dumped(trace);
	report = parse_json(run_reader("report", "--json", "-i", trace).out);
	unlink(trace);
	samples = having(records, "type", "sample");
	EXPECT_STREQ(json_string_at(records, "/0/via"), "perf");
	EXPECT_EQ(json_object_array_length(samples), 199);
	EXPECT_EQ(json_at(samples, "/0/context"), NULL);
	EXPECT_EQ(json_at(report, "/events/0/contexts"), NULL);
	EXPECT_EQ(json_at(report, "/idle"), NULL);
	EXPECT_STREQ(json_string_at(report, "/rows/0/symbol"), "loop");
	/* A skid that meets a tick ends in the kernel, where the event does not count. */
	samples = having(samples, "mode", "user");
	in_user = (long)json_object_array_length(samples);
	EXPECT_GE(in_user, 198);
	/* Inherited events give no count with their samples before Linux 6.12. */
	EXPECT_EQ(count_having(samples, "overshoot", "37"),
		  strcmp(getenv("PMUSTALL_KERNEL") ?: "", "6.1") ? in_user : 0);
}

TEST_F(without, doctor_names_the_way)
{
	struct json_object *result;
	struct run run;

	REQUIRE_INSTRUCTIONS();
	REQUIRE(variant->situation != BESIDE_PERF || on_model(), "needs the emulated x86 PMU");
	run = read_in(variant->situation, "doctor --json");
	ASSERT_EQ(run.status, 0) TH_LOG("%s", run.out);
	result = parse_json(run.out);
	EXPECT_STREQ(json_string_at(result, "/via"), "perf");
	EXPECT_SAID(run.out, "The module would add");
	EXPECT_COUNT(json_u64_at(result, "/counters/0/user"), 200000);
}

static void expect_refusal(struct __test_metadata *_metadata, const char *paranoid,
			   const char *arguments, const char *remedy)
{
	struct run run = run_shell(
		"was=$(cat " PARANOID "); echo %s >" PARANOID
		"; " AS_NOBODY("$READER %s echo ran") "; set $?; echo $was >" PARANOID "; exit $1",
		paranoid, arguments);

	EXPECT_EQ(run.status, 1);
	EXPECT_STREQ(run.out, "");
	EXPECT_SAID(run.err, remedy);
}

TEST(a_refusal_names_the_setting_and_its_remedy)
{
	REQUIRE_COUNTERS();
	expect_refusal(_metadata, "3", "stat", "is 3, which forbids measuring;");
	expect_refusal(_metadata, "3", "record -o /dev/null", "perf_event_paranoid=2");
	expect_refusal(_metadata, "2", "stat -e cycles:k", "perf_event_paranoid=1");
	expect_refusal(_metadata, "2", "stat -e cycles:uk", "perf_event_paranoid=1");
	expect_refusal(_metadata, "1", "stat -a", "perf_event_paranoid=0");
	expect_refusal(_metadata, "1", "stat -p 1", "another user's");
	expect_refusal(_metadata, "2", "stat --via module", "no permission");
}

TEST(keep_watchdog_goes_on_beside_it)
{
	struct run run;

	REQUIRE_MODEL();
	REQUIRE(read_setting(WATCHDOG_SETTING) == 1 && first_cpu().version < 6,
		"needs the NMI watchdog in the module's way");
	run = run_reader("stat", "--keep-watchdog", "--json", "cat", WATCHDOG_SETTING);
	EXPECT_STREQ(run.out, "1\n");
	EXPECT_STREQ(json_string_at(result_of_command(run), "/via"), "perf");
}

TEST(an_overshoot_of_a_whole_period_is_not_guessed_at)
{
	const char *trace = scratch_path("trace");
	struct json_object *samples;

	REQUIRE_MODEL();
	model_set_skid(60000);
	MUST(!run_reader("record", "--via", "perf", "-e", "instructions:u", "-c", "50021", "-o",
			 trace, LOOP)
		      .status);
	model_reset();
	samples = having(dumped(trace), "type", "sample");
	ASSERT_GT(json_object_array_length(samples), 10);
	/*
	 * A skid that meets a tick is spent in the kernel, and leaves an overshoot of less than a
	 * period. That is rightly given until one has been longer, so the first two may have one.
	 */
	for (unsigned int i = 2; i < json_object_array_length(samples); i++) {
		EXPECT_EQ(json_at(samples, "/%u/overshoot", i), NULL);
		EXPECT_SAID(json_string_at(samples, "/%u/flags", i), "no-overshoot");
	}
}

/* Holds every counter that a task could have, until it is interrupted. */
static struct run hold_all_counters(void)
{
	struct run perf =
		start_command("perf", "stat", "-a", "-e", "{rc4,rc4,rc4,rc4},{rc4,rc4,rc4,rc4}");

	WAIT_UNTIL(run_reader("stat", "--via", "perf", "-e", "branches", "true").status);
	return perf;
}

TEST(wait_queues_behind_perf_either_way)
{
	static const char *const ways[] = { "module", "perf" };

	REQUIRE(is_profile("skylake"), "needs four general counters");
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		struct run perf = hold_all_counters();
		struct run waiting = start_reader("stat", "--json", "--wait", "--via", ways[i],
						  "-e", "branches:u", LOOP);

		EXPECT_SAID(run_reader("stat", "-e", "branches", "true").err, "(--wait queues)");
		WAIT_UNTIL(has_said(&waiting, "waiting for perf"));
		interrupt(&perf);
		run_wait(&waiting);
		EXPECT_STREQ(json_string_at(result_of_command(waiting), "/via"), ways[i]);
		EXPECT_EQ(json_u64_at(result_of_command(waiting), "/events/0/count"),
			  loop_program_branches(1000000));
	}
}

TEST(a_recording_that_never_had_a_counter_says_so)
{
	REQUIRE(is_profile("skylake"), "needs four general counters");
	const char *trace = scratch_path("trace");
	pid_t worker = worker_create(spin_job, 1000000);
	struct run perf, record = start_reader("record", "--via", "perf", "-e", "branches:u", "-c",
					       "10007", "-o", trace, "-p", xasprintf("%d", worker));

	WAIT_UNTIL(!access(trace, F_OK));
	perf = hold_all_counters();
	worker_finish(worker);
	run_wait(&record);
	interrupt(&perf);
	EXPECT_SAID(record.err, "others had the counters all the time");
}

TEST(a_running_module_is_waited_for)
{
	struct run holder, waiting;

	REQUIRE_MODEL();
	holder = start_reader("stat", "-a", "-e", "branches");
	wait_until_measuring(&holder);
	EXPECT_SAID(run_reader("stat", "--via", "perf", "-e", "branches", "true").err,
		    "(--wait queues)");
	waiting =
		start_reader("stat", "--json", "--wait", "--via", "perf", "-e", "branches:u", LOOP);
	WAIT_UNTIL(has_said(&waiting, "waiting for"));
	interrupt(&holder);
	run_wait(&waiting);
	EXPECT_EQ(json_u64_at(result_of_command(waiting), "/events/0/count"),
		  loop_program_branches(1000000));
}

TEST(a_recording_of_cpus_knows_its_way_before_its_header)
{
	const char *trace = scratch_path("trace");
	struct json_object *records;
	struct run run;

	REQUIRE_MODEL();
	REQUIRE_ICOUNT();
	run = run_shell("perf stat -a -e branches -o /dev/null -- $READER record -a -o %s " LOOP,
			trace);
	ASSERT_EQ(run.status, 0) TH_LOG("%s", run.err);
	records = dumped(trace);
	EXPECT_STREQ(json_string_at(records, "/0/via"), "perf");
	EXPECT_GT(count_having(records, "type", "sample"), 0);
	EXPECT_EQ(count_having(records, "type", "idle"), 0);
}

TEST_HARNESS_MAIN
