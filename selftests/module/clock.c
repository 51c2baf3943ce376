// SPDX-License-Identifier: GPL-2.0
/* The clock back end, which samples by timer on any machine. */
#include "lib/module-test.h"

#define PERIOD NS_PER_MS

TEST_F(pmu, the_clock_counts_the_targets_time_on_a_cpu)
{
	struct plan plan = thread_plan(clock_event());
	struct pmustall *handle = configure(&plan);
	uint64_t began = now_ns();
	struct pmustall_count count;

	start(handle);
	spin_for_ms(10);
	sleep_ms(100);
	count = total(handle, 0);
	EXPECT_WITHIN(count.count, 5 * NS_PER_MS, now_ns() - began - 90 * NS_PER_MS);
	EXPECT_NEAR(count.count, count.running, NS_PER_MS);
}

TEST_F(pmu, the_clock_samples_a_task_and_no_other)
{
	struct plan plan = thread_plan(every(PERIOD, clock_event()));
	uint64_t writes = model_tally(MODEL_ALL_CPUS, MODEL_MSR_WRITES);
	pid_t rival = worker_create(endless_job, 100000);
	struct pmustall *handle = measure(&plan);
	struct pmustall_count count;
	struct records records;
	size_t in_loop = 0;

	worker_release(rival);
	while (total(handle, 0).samples < 40)
		spin(200000);
	records = stop_and_collect(handle);
	worker_kill(rival);

	count = total(handle, 0);
	EXPECT_EQ(records.nr_samples, count.samples);
	EXPECT_NEAR(records.periods, count.count, 2 * PERIOD);
	for (size_t i = 0; i < records.nr_samples; i++) {
		ASSERT_EQ(records.samples[i]->tid, gettid());
		in_loop += in_spin(records.samples[i]->ip);
	}
	EXPECT_GT(in_loop, records.nr_samples / 3);
	EXPECT_EQ(model_tally(MODEL_ALL_CPUS, MODEL_MSR_WRITES), writes);
}

TEST_F(pmu, the_clock_takes_a_frequency_and_call_chains)
{
	struct plan plan = thread_plan(user_only(clock_event()));
	struct pmustall *handle;
	struct records records;
	size_t deep = 0;

	plan.events[0].frequency = 2000;
	plan.ring_bytes = BIG_RING;
	plan.flags = PMUSTALL_CONFIG_CALLCHAIN;
	handle = measure(&plan);
	while (total(handle, 0).samples < 20)
		nest(10, 1000000);
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_section *chain =
			pmustall_find_section(records.samples[i], PMUSTALL_SECTION_CALLCHAIN);

		ASSERT_EQ(records.samples[i]->period % (NS_PER_MS / 2), 0);
		deep += chain && chain->nr > 10;
	}
	EXPECT_GT(deep, records.nr_samples / 2);
}

TEST_F(pmu, a_period_of_one_nanosecond_leaves_the_machine_alive)
{
	struct plan plan = system_plan(every(1, clock_event()));
	struct pmustall *handle = measure(&plan);
	struct pmustall_count count;

	spin_for_ms(20);
	stop(handle);
	count = count_on(handle, 0, 0);
	EXPECT_WITHIN(count.samples, 1,
		      2 * count.enabled * machine()->max_sample_rate / (1000 * NS_PER_MS));
}

TEST_F(pmu, the_clock_needs_no_counter)
{
	REQUIRE_COUNTERS();
	struct plan plan = system_plan(every(PERIOD, clock_event()));
	struct pmustall_refusal refusal;

	ASSERT_GE(perf_open_pinned(0, 0), 0);
	EXPECT_EQ(try_plan(&plan, &refusal), 0);
	snapshot_forget(&self->before);
}

TEST_HARNESS_MAIN
