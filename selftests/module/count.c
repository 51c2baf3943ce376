// SPDX-License-Identifier: GPL-2.0
/* Counting: known loops give known counts, on every counter and in both modes. */
#include "lib/module-test.h"

#define TURNS 500000

TEST_F(pmu, counts_a_known_loop)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = thread_plan(user_only(instructions()));
	struct pmustall *handle;

	plan.events[plan.nr_events++] = user_only(is_arm() ? instructions() : branches());
	handle = measure(&plan);
	EXPECT_COUNT(count_of_spin(handle, 0, TURNS), SPIN_INSTRUCTIONS * TURNS);
	EXPECT_COUNT(count_of_spin(handle, 1, TURNS), is_arm() ? SPIN_INSTRUCTIONS * TURNS : TURNS);
}

TEST_F(pmu, every_general_counter_counts)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = { .target = PMUSTALL_TARGET_THREAD };
	struct pmustall *handle;

	/* On Arm one of them is taken by the placeholder that keeps perf away. */
	for (uint64_t left = general_counters(); left; left &= left - 1)
		plan.events[plan.nr_events++] =
			on_counters(is_arm() ? 0 : left & -left, user_only(instructions()));
	plan.nr_events -= is_arm();
	plan.cpus = 1;
	handle = measure(&plan);
	for (unsigned int i = 0; i < plan.nr_events; i++) {
		EXPECT_COUNT(count_of_spin(handle, i, TURNS / 5), SPIN_INSTRUCTIONS * TURNS / 5);
		EXPECT_EQ(total(handle, i).flags, 0);
	}
}

TEST_F(pmu, fixed_counters_count)
{
	REQUIRE_COUNTERS();
	REQUIRE(first_cpu().counters >> PMUSTALL_COUNTER_FIXED, "needs fixed counters");
	struct pmustall_event first = user_work();
	struct plan plan = thread_plan(on_counters(1ULL << PMUSTALL_COUNTER_FIXED, first));
	struct pmustall *handle;
	int64_t general;

	plan.events[plan.nr_events++] = on_counters(PMUSTALL_GENERAL_COUNTERS, first);
	handle = measure(&plan);
	spin(TURNS);
	stop(handle);
	general = (int64_t)total(handle, 1).count;
	EXPECT_GT(general, TURNS / 8);
	EXPECT_COUNT(total(handle, 0).count, general);
}

TEST_F(pmu, modes_are_kept_apart)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = thread_plan(user_only(instructions()));
	struct pmustall_count before[2], after[2];
	struct pmustall *handle;

	plan.events[plan.nr_events++] = kernel_only(instructions());
	handle = measure(&plan);
	spin(4 * TURNS);
	MUST(!pmustall_read_counts(handle, PMUSTALL_ALL_CPUS, before, 2, sizeof(*before)));
	make_system_calls(2000);
	MUST(!pmustall_read_counts(handle, PMUSTALL_ALL_CPUS, after, 2, sizeof(*after)));

	EXPECT_NEAR(before[0].count, SPIN_INSTRUCTIONS * 4 * TURNS, 20000);
	EXPECT_WITHIN(after[0].count - before[0].count, 2000, 2000 * 40);
	EXPECT_GT(after[1].count - before[1].count, 2000 * 50);
}

TEST_F(pmu, both_modes_count_together)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = thread_plan(instructions());
	struct pmustall *handle = measure(&plan);

	spin(TURNS);
	make_system_calls(2000);
	EXPECT_GT(total(handle, 0).count, SPIN_INSTRUCTIONS * TURNS + 2000ULL * 50);
}

TEST_F(pmu, totals_carry_over_a_stop)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = thread_plan(user_only(instructions()));
	struct pmustall *handle = configure(&plan);
	struct pmustall_count stopped;

	EXPECT_EQ(total(handle, 0).count, 0);
	for (unsigned int round = 1; round <= 2; round++) {
		start(handle);
		spin(TURNS);
		stop(handle);
		stopped = total(handle, 0);
		EXPECT_NEAR(stopped.count, round * SPIN_INSTRUCTIONS * TURNS, 5000);
		spin(TURNS);
		EXPECT_EQ(total(handle, 0).count, stopped.count);
		EXPECT_EQ(total(handle, 0).enabled, stopped.enabled);
	}
}

TEST_F(pmu, times_are_those_of_the_target)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(user_work());
	struct pmustall *handle = configure(&plan);
	uint64_t began = now_ns();
	struct pmustall_count count;

	start(handle);
	spin_for_ms(5);
	sleep_ms(50);
	count = total(handle, 0);
	EXPECT_WITHIN(count.enabled, NS_PER_MS, now_ns() - began - 45 * NS_PER_MS);
	EXPECT_EQ(count.running, count.enabled);
	EXPECT_EQ(count.samples + count.lost + count.flags + count.invalidations, 0);
}

TEST_F(pmu, a_cpu_target_counts_every_task)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = system_plan(user_only(instructions()));
	pid_t worker = worker_create(spin_job, TURNS);
	struct pmustall *handle = measure(&plan);
	uint64_t sum = 0;

	worker_finish(worker);
	spin(TURNS);
	stop(handle);
	for (unsigned int cpu = 0; cpu < nr_online(); cpu++)
		sum += count_on(handle, (int)cpu, 0).count;
	EXPECT_EQ(total(handle, 0).count, sum);
	EXPECT_GE(count_on(handle, 0, 0).count, SPIN_INSTRUCTIONS * 2 * TURNS);
	if (on_model())
		EXPECT_NEAR(sum, SPIN_INSTRUCTIONS * 2 * TURNS, 20000);
}

TEST_HARNESS_MAIN
