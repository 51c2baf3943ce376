// SPDX-License-Identifier: GPL-2.0
/* Overflows at their worst: wraps, huge and tiny periods, late PMIs and NMIs that are not ours. */
#include "lib/kernel.h"
#include "lib/module-test.h"
#include "workloads/loop.h"

#define PERIOD 100003
#define LVT_NMI 0x400

/* The model is sped up so that a counter wraps every 2^21 instructions. */
static void expect_exact_over_wraps(struct __test_metadata *_metadata, struct plan plan)
{
	uint32_t step = 1U << (first_cpu().counter_bits - 21);
	unsigned long turns = 3500000;
	struct pmustall *handle = measure(&plan);

	model_set_step(step);
	EXPECT_EQ(count_of_spin(handle, 0, turns), SPIN_INSTRUCTIONS * turns * step);
	model_set_step(1);
	EXPECT_EQ(total(handle, 0).flags, 0);
	EXPECT_EQ(total(handle, 0).samples, 0);
	pmustall_close(handle);
}

TEST_F(pmu, three_wraps_with_nobody_reading_give_the_exact_total)
{
	REQUIRE_NARROW_MODEL();
	struct pmustall_event event = user_only(instructions());

	expect_exact_over_wraps(_metadata, thread_plan(on_counters(1, event)));
	/* On Intel this one goes to a fixed counter. */
	expect_exact_over_wraps(_metadata, thread_plan(event));
}

/* Each spin stays short of what the module takes for a leap, so it takes many. */
TEST_F(pmu, three_wraps_between_reads_give_the_exact_total)
{
	REQUIRE_MODEL();
	const int64_t step = 1LL << (first_cpu().counter_bits - 22), turns = 6007;
	struct plan plan = thread_plan(on_counters(1, user_only(instructions())));
	struct pmustall *handle = measure(&plan);
	struct pmustall_count count = {};

	while (count.count >> first_cpu().counter_bits < 3) {
		int64_t counted;

		model_set_step(step);
		counted = count_of_spin(handle, 0, turns);
		model_set_step(1);
		ASSERT_EQ(counted, SPIN_INSTRUCTIONS * turns * step);
		count = total(handle, 0);
	}
	EXPECT_EQ(count.flags, 0);
}

TEST_F(pmu, a_32_bit_counter_gives_a_64_bit_total)
{
	REQUIRE(is_arm(), "needs Arm's 32-bit counters");
	struct plan plan = system_plan(on_counters(PMUSTALL_GENERAL_COUNTERS, cycles()));
	struct pmustall *handle;

	/* Where time is instructions it passes at once in sleep, and the cycles with it. */
	REQUIRE_ICOUNT();
	plan.events[plan.nr_events++] = cycles();
	handle = measure(&plan);
	sleep_ms(14000);
	for (int i = 0; i < 2; i++) {
		struct pmustall_count count = total(handle, i);

		EXPECT_NEAR(count.count, count.running, count.running / 100);
		EXPECT_GT(count.count, 3ULL << 32);
	}
}

TEST_F(pmu, a_period_above_2_to_the_31_gives_one_sample_each)
{
	REQUIRE_MODEL();
	static const uint64_t periods[] = { 3000000000, 10000000000 };

	for (size_t i = 0; i < ARRAY_SIZE(periods); i++) {
		struct plan plan = thread_plan(every(periods[i], on_counters(1, user_work())));
		struct pmustall *handle = measure(&plan);
		struct records records;

		model_set_step(periods[i] / 500000);
		spin(1375000);
		model_set_step(1);
		records = stop_and_collect(handle);
		EXPECT_EQ(total(handle, 0).count / periods[i], 5);
		EXPECT_EQ(records.nr_samples, 5);
		EXPECT_EQ(records.periods, 5 * periods[i]);
		pmustall_close(handle);
	}
}

static void expect_throttled(struct __test_metadata *_metadata, struct plan plan)
{
	struct pmustall *handle = measure(&plan);
	struct pmustall_count count;
	struct records records;
	size_t throttles;

	spin_for_ms(25);
	sleep_ms(100);
	records = stop_and_collect(handle);
	count = count_on(handle, 0, 0);
	throttles = nr_of_type(&records, PMUSTALL_RECORD_THROTTLE);
	EXPECT_GT(throttles, 1);
	EXPECT_WITHIN(nr_of_type(&records, PMUSTALL_RECORD_UNTHROTTLE), 1, throttles);
	EXPECT_WITHIN(count.samples, 2,
		      2 * count.enabled * machine()->max_sample_rate / (1000 * NS_PER_MS));
	EXPECT_EQ(count.flags, 0);
	pmustall_close(handle);
}

TEST_F(pmu, a_period_of_one_is_throttled_and_the_next_run_is_not)
{
	REQUIRE_COUNTERS();
	struct plan plan = system_plan(every(1, cycles()));
	struct pmustall *handle;
	struct records records;

	plan.ring_bytes = 4 * BIG_RING;
	expect_throttled(_metadata, plan);

	plan = thread_plan(every(10 * PERIOD, user_work()));
	handle = measure(&plan);
	spin(50UL * PERIOD);
	records = stop_and_collect(handle);
	EXPECT_GT(records.nr_samples, 0);
	EXPECT_EQ(nr_of_type(&records, PMUSTALL_RECORD_THROTTLE), 0);
}

static void expect_progress(struct __test_metadata *_metadata, struct pmustall_event event)
{
	const unsigned long turns = 1000000;
	struct plan plan = thread_plan(event);
	struct pmustall *handle = measure(&plan);
	uint64_t with_interrupts = count_of_spin(handle, 0, turns);

	EXPECT_LT(with_interrupts, 3 * SPIN_INSTRUCTIONS * turns)
	TH_LOG("at a period of %u", (unsigned int)event.period);
	pmustall_close(handle);
}

/*
 * Somewhere in this range the interrupt's own instructions fill the period without
 * overrunning it. A slow machine, as without -icount, also stays under the limit on the rate.
 */
TEST_F(pmu, no_period_lets_interrupts_crowd_out_the_task)
{
	REQUIRE_INSTRUCTIONS();
	struct pmustall_event fastest = instructions();

	for (uint64_t period = 200; period < 20000; period += period / 4)
		expect_progress(_metadata, every(period, instructions()));
	fastest.frequency = machine()->max_sample_rate;
	expect_progress(_metadata, fastest);
}

TEST_F(pmu, a_throttled_event_still_counts_exactly)
{
	REQUIRE_MODEL();
	struct plan plan = thread_plan(every(1, user_work()));
	struct pmustall *handle = measure(&plan);
	struct records records;

	EXPECT_COUNT(count_of_spin(handle, 0, 5000000), SPIN_INSTRUCTIONS * 5000000);
	records = stop_and_collect(handle);
	EXPECT_GT(nr_of_type(&records, PMUSTALL_RECORD_THROTTLE), 0);
	EXPECT_EQ(records.nr_samples + records.lost, total(handle, 0).samples);
}

TEST_F(pmu, a_pmi_that_arrives_after_the_stop_is_absorbed)
{
	REQUIRE_MODEL();
	static const uint32_t delays[] = { 1, 300, 5000, 40000 };
	struct plan plan = system_plan(every(PERIOD, user_work()));
	unsigned int unknown = unknown_nmis();
	uint64_t pmis = model_tally(0, MODEL_PMIS);

	/* As perf leaves it: were it masked after the stop, the PMI would just be dropped. */
	poke(0, MODEL_LVTPC, LVT_NMI);
	snapshot_take(&self->before);
	plan.cpus = 1;
	for (size_t i = 0; i < ARRAY_SIZE(delays); i++) {
		struct pmustall *handle = measure(&plan);
		struct records records;

		model_make_pmi_late(0, MODEL_PMI_AFTER_STOP, delays[i]);
		spin(PERIOD * 3 / 4);
		records = stop_and_collect(handle);
		spin(PERIOD);
		EXPECT_EQ(records.nr_samples, 1);
		EXPECT_EQ(total(handle, 0).count / PERIOD, 1);
		pmustall_close(handle);
		EXPECT_EQ(unknown_nmis(), unknown);
		EXPECT_TRUE(snapshot_restore(&self->before));
	}
	EXPECT_GT(model_tally(0, MODEL_PMIS), pmis);
}

TEST_F(pmu, a_pmi_whose_overflow_was_already_served_is_absorbed)
{
	REQUIRE_MODEL();
	REQUIRE_ICOUNT();
	static const uint32_t delays[] = { 1, 100, 1000 };
	struct plan plan = thread_plan(every(PERIOD, user_work()));
	unsigned int unknown = unknown_nmis();
	struct pmustall *handle = measure(&plan);
	uint64_t pmis = model_tally(0, MODEL_PMIS);
	struct records records;

	for (size_t i = 0; i < ARRAY_SIZE(delays); i++) {
		model_make_pmi_late(0, MODEL_PMI_AFTER_SERVICE, delays[i]);
		spin(2UL * PERIOD);
	}
	records = stop_and_collect(handle);
	EXPECT_EQ(unknown_nmis(), unknown);
	EXPECT_EQ(records.nr_samples, total(handle, 0).count / PERIOD);
	EXPECT_EQ(model_tally(0, MODEL_PMIS) - pmis, records.nr_samples + ARRAY_SIZE(delays));
}

/* Not in spin(): after perf has claimed an NMI for two causes, Linux swallows NMIs at that address. */
static void raise_foreign_nmi(void)
{
	expect_unknown_nmi();
	model_raise_nmi(0, 100);
	known_loop(1000);
}

TEST_F(pmu, someone_elses_nmi_is_passed_on)
{
	REQUIRE_MODEL();
	/* The model has PEBS without BTS, and Linux then takes every NMI for a full BTS buffer. */
	REQUIRE(first_cpu().version < 6 || !perf_pebs_precision(),
		"perf's handler, which is live on perfmon v6, claims it");
	struct plan plan = thread_plan(every(30 * PERIOD, user_work()));
	unsigned int unknown = unknown_nmis();
	struct pmustall *handle = measure(&plan);
	struct records records;

	/* Before the first sample, between two, and after the stop. */
	spin(PERIOD);
	raise_foreign_nmi();
	spin(22UL * PERIOD);
	raise_foreign_nmi();
	spin(15UL * PERIOD);
	records = stop_and_collect(handle);
	raise_foreign_nmi();

	EXPECT_EQ(unknown_nmis(), unknown + 3);
	EXPECT_EQ(records.nr_samples, 2);
	EXPECT_EQ(total(handle, 0).flags, 0);
}

TEST_HARNESS_MAIN
