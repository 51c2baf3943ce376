// SPDX-License-Identifier: GPL-2.0
/* Every target and kind of PMU through perf events, and what cannot be known that way. */
#include "cgroup.h"
#include "dumped.h"
#include "reader-test.h"
#include "scratch.h"
#include "workloads/loop.h"

#define LOOP WORKLOAD("loop")
#define STAT "$READER stat --via perf --json -o - "
#define TURNS 1000000
/* More than any PMU has counters for. */
#define MANY "rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u,rc4:u"

static struct json_object *count_worker(pid_t worker, const char *option, const char *target)
{
	struct run reader = start_reader("stat", "--via", "perf", "--json", "-e", "instructions:u",
					 option, target);

	WAIT_UNTIL(is_in_its_loop(reader.pid));
	worker_finish(worker);
	if (!strcmp(option, "-G"))
		kill(reader.pid, SIGINT);
	run_wait(&reader);
	return result_of(reader);
}

static void expect_spin(struct __test_metadata *_metadata, struct json_object *result)
{
	EXPECT_STREQ(json_string_at(result, "/events/0/status"), "exact");
	EXPECT_WITHIN(json_u64_at(result, "/events/0/count"), TURNS * SPIN_INSTRUCTIONS,
		      TURNS * SPIN_INSTRUCTIONS + 20000);
}

TEST(a_process_and_a_thread_are_counted_until_they_exit)
{
	REQUIRE_INSTRUCTIONS();
	for (int thread = 0; thread < 2; thread++) {
		pid_t worker = worker_create(spin_job, TURNS);
		char id[16];

		snprintf(id, sizeof(id), "%d", worker);
		expect_spin(_metadata, count_worker(worker, thread ? "-t" : "-p", id));
	}
}

TEST(each_thread_has_its_own_count)
{
	pid_t workers[3];
	struct run reader;

	REQUIRE_INSTRUCTIONS();
	for (int i = 0; i < 3; i++)
		workers[i] = worker_create(spin_job, (i + 1UL) * TURNS);
	/* No sanitizer runs in a guest, so have libc spoil what is freed. */
	setenv("MALLOC_PERTURB_", "85", 1);
	setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", 1);
	reader = start_reader("stat", "--via", "perf", "--json", "-e", "instructions:u",
			      "--per-thread", "-p",
			      xasprintf("%d,%d,%d", workers[0], workers[1], workers[2]));
	WAIT_UNTIL(is_in_its_loop(reader.pid));
	for (int i = 0; i < 3; i++)
		worker_finish(workers[i]);
	run_wait(&reader);
	for (int i = 0; i < 3; i++)
		EXPECT_NEAR(json_u64_at(result_of(reader), "/events/0/by_thread/%d/count", i),
			    (i + 1UL) * TURNS * SPIN_INSTRUCTIONS, 20000);
}

TEST(a_cgroup_is_counted)
{
	const char *cgroup;
	pid_t worker;

	REQUIRE_INSTRUCTIONS();
	REQUIRE(has_cgroups(), "needs cgroup v2");
	cgroup = cgroup_create(NULL);
	MUST(!run_shell(
		      "echo +pids >$(grep -m1 cgroup2 /proc/mounts | cut -d' ' -f2)/cgroup.subtree_control")
		      .status);
	worker = worker_create(spin_job, TURNS);
	MUST(cgroup_move(cgroup, worker));
	expect_spin(_metadata, count_worker(worker, "-G", cgroup));
}

TEST(children_are_counted_and_cpus_add_up)
{
	struct json_object *result;

	REQUIRE_INSTRUCTIONS();
	result = result_of(run_shell(STAT "-A -e instructions:u -- sh -c '" LOOP "; " LOOP "'"));
	EXPECT_STREQ(json_string_at(result, "/events/0/status"), "exact");
	EXPECT_WITHIN(json_u64_at(result, "/events/0/count"), 4000000, 4500000);
	EXPECT_EQ(sum_of(json_at(result, "/events/0/by_cpu"), "count"),
		  json_u64_at(result, "/events/0/count"));
}

TEST(intervals_add_up)
{
	struct json_object *intervals;
	uint64_t sum = 0;

	REQUIRE_INSTRUCTIONS();
	intervals =
		parse_json_lines(run_shell(STAT "-I 10 -e instructions:u " LOOP " 20000000").out);
	ASSERT_GE(json_object_array_length(intervals), 3);
	for (size_t i = 0; i < json_object_array_length(intervals); i++) {
		EXPECT_STREQ(json_string_at(intervals, "/%zu/events/0/status", i), "exact");
		sum += json_u64_at(intervals, "/%zu/events/0/count", i);
	}
	EXPECT_COUNT(sum, loop_program_instructions(20000000));
}

TEST(a_tasks_turns_give_intervals_and_a_cpus_do_not)
{
	struct json_object *task, *cpus;

	REQUIRE(on_model() && is_intel() && has_icount(), "needs Intel's codes, and guest time");
	task = result_of(run_shell(STAT "-e instructions:u," MANY " " LOOP " 50000000"));
	cpus = result_of(run_shell(STAT "-a -e " MANY " " LOOP " 50000000"));
	EXPECT_EQ(json_u64_at(task, "/events/0/count"), loop_program_instructions(50000000));
	for (int i = 1; i < 12; i++) {
		EXPECT_STREQ(json_string_at(task, "/events/%d/status", i), "estimated");
		EXPECT_NE(json_at(task, "/events/%d/low", i), NULL);
		EXPECT_NEAR(json_u64_at(task, "/events/%d/count", i), 50000000, 1000000);
		EXPECT_EQ(json_at(cpus, "/events/%d/low", i), NULL);
		EXPECT_NEAR(json_u64_at(cpus, "/events/%d/count", i), 50000000, 5000000);
	}
}

TEST(events_that_perf_displaces_get_no_interval)
{
	struct json_object *result;

	REQUIRE(is_profile("skylake") && has_icount(), "needs four general counters");
	result = result_of(run_shell(STAT "-e branches:u -- sh -c '" LOOP
					  "; perf stat -a -o /dev/null -e {rc4,rc4,rc4,rc4} " LOOP
					  " 10000000'"));
	EXPECT_STREQ(json_string_at(result, "/events/0/status"), "estimated");
	EXPECT_EQ(json_at(result, "/events/0/low"), NULL);
	EXPECT_SAID(json_string_at(result, "/events/0/reason") ?: "", "other perf events");
}

TEST(a_set_user_id_program_is_not_passed_over)
{
	const char *program = scratch_path("loop");
	struct run run;

	REQUIRE_INSTRUCTIONS();
	MUST(!run_shell("cp " LOOP " %s; chown nobody %s; chmod 4755 %s", program, program, program)
		      .status);
	run = run_shell(STAT "-e instructions:u -- sh -c '%s; true'", program);
	EXPECT_SAID(run.err, "set-user-ID");
	EXPECT_SAID(json_string_at(parse_json(run.out), "/events/0/reason") ?: "", "leaves out");
	EXPECT_EQ(strstr(run_shell(STAT "-e instructions:u -- sh -c '" LOOP "; true'").err,
			 "set-user"),
		  NULL);
}

TEST(each_core_type_counts_its_part)
{
	struct json_object *result;

	REQUIRE(machine()->nr_core_types > 1 && counts_instructions(), "needs a hybrid CPU");
	result = result_of(run_shell(STAT "-e instructions:u -- sh -c 'taskset -c 0 " LOOP
					  " 3000000; taskset -c %u " LOOP " 9000000'",
				     nr_online() - 1));
	EXPECT_STREQ(json_string_at(result, "/events/0/status"), "exact");
	EXPECT_STREQ(json_string_at(result, "/events/0/by_core_type/0/core_type"), "cpu_core");
	EXPECT_WITHIN(json_u64_at(result, "/events/0/by_core_type/0/count"), 6000000, 7000000);
	EXPECT_WITHIN(json_u64_at(result, "/events/0/by_core_type/1/count"), 18000000, 19000000);
}

TEST(metrics_get_slots_for_a_leader)
{
	struct json_object *alone, *with_slots;

	REQUIRE(first_cpu().counters >> PMUSTALL_COUNTER_METRICS, "needs PERF_METRICS");
	pin(0);
	alone = result_of(run_shell(STAT "-e topdown-retiring:u " LOOP));
	with_slots = result_of(run_shell(STAT "-e cycles:u,topdown-retiring:u,slots:u " LOOP));
	EXPECT_NEAR(json_u64_at(alone, "/events/0/count"), 2000000, 20000);
	EXPECT_NEAR(json_u64_at(with_slots, "/events/1/count"), 2000000, 20000);
}

TEST(branch_records_are_passed_on)
{
	const char *trace = scratch_path("trace");
	struct json_object *samples;

	REQUIRE(has_feature(PMUSTALL_FEATURE_BRANCHES), "needs branch records");
	MUST(!run_reader("record", "--via", "perf", "-b", "-e", "instructions:u", "-c", "100003",
			 "-o", trace, LOOP)
		      .status);
	samples = having(dumped(trace), "type", "sample");
	EXPECT_EQ(json_object_array_length(json_at(samples, "/5/branches")),
		  first_cpu().branch_depth);
	EXPECT_NEAR(strtoull(json_string_at(samples, "/5/branches/0/to"), NULL, 16),
		    strtoull(json_string_at(samples, "/5/ip"), NULL, 16), 4);
}

TEST(a_cpu_that_comes_back_is_missed_and_said_to_be)
{
	struct run run;

	REQUIRE_COUNTERS();
	REQUIRE_CPUS(2);
	run = run_shell(STAT "-a -e cycles -- sh -c 'for n in 0 1; do "
			     "echo $n >/sys/devices/system/cpu/cpu1/online; done'");
	EXPECT_EQ(run.status, 1);
	EXPECT_STREQ(json_string_at(parse_json(run.out), "/events/0/status"), "invalid");
}

TEST_HARNESS_MAIN
