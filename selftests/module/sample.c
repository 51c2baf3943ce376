// SPDX-License-Identifier: GPL-2.0
/* Sampling: how many samples there are, and what each says. */
#include "lib/kernel.h"
#include "lib/module-test.h"

#define PERIOD 100003
#define TURNS 5000000

/*
 * The model takes any skid. Arm's in QEMU comes by itself: the overflow of an event counter
 * waits for the next exception, and that of the cycle counter for the way into the handler.
 */
#define REQUIRE_SKID() REQUIRE(on_model() || has_icount(), "needs an emulator")

static struct pmustall *sample_spin(const struct plan *plan, unsigned long turns,
				    struct records *records)
{
	struct pmustall *handle = measure(plan);

	spin(turns);
	*records = stop_and_collect(handle);
	return handle;
}

/* QEMU's Arm cycle counter can miss a period at a timer tick. */
static int64_t sample_slack(int64_t expected)
{
	return is_arm() ? 1 + expected / 50 : 1;
}

TEST_F(pmu, one_sample_a_period)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(PERIOD, user_work()));
	struct records records;
	struct pmustall_count count = total(sample_spin(&plan, TURNS, &records), 0);
	int64_t expected = (int64_t)count.count / PERIOD;

	if (!is_arm())
		EXPECT_NEAR(count.count, SPIN_INSTRUCTIONS * TURNS, 2000 + count_slack(TURNS));
	EXPECT_GT(expected, 10);
	EXPECT_NEAR(records.nr_samples, expected, sample_slack(expected));
	EXPECT_WITHIN(count.count - records.periods, 0, 2 * PERIOD);
	EXPECT_EQ(count.samples, records.nr_samples);
	EXPECT_EQ(count.lost + records.lost, 0);
}

TEST_F(pmu, a_sample_says_who_where_and_when)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(PERIOD, user_work()));
	uint64_t began = now_ns();
	struct records records;
	size_t in_loop = 0;

	pin(nr_online() - 1);
	sample_spin(&plan, TURNS / 2, &records);
	ASSERT_GT(records.nr_samples, 10);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_sample *sample = records.samples[i];

		ASSERT_EQ(sample->header.size, sizeof(*sample));
		ASSERT_EQ(sample->header.cpu, nr_online() - 1);
		ASSERT_EQ(sample->pid, getpid());
		ASSERT_EQ(sample->tid, gettid());
		ASSERT_EQ(sample->event, 0);
		EXPECT_WITHIN(sample->header.time, began, now_ns());
		in_loop += in_spin(sample->ip) && sample->mode == PMUSTALL_MODE_USER &&
			   sample->context == PMUSTALL_CONTEXT_TASK && !sample->flags;
	}
	EXPECT_GE(in_loop, records.nr_samples * 9 / 10);
}

static void expect_way_into_handler(struct __test_metadata *_metadata)
{
	struct plan plan = thread_plan(every(20011, cycles()));
	struct records records;
	struct pmustall_count count = total(sample_spin(&plan, TURNS, &records), 0);

	ASSERT_GT(records.nr_samples, 400);
	EXPECT_WITHIN(records.samples[records.nr_samples / 2]->overshoot, 50, 2000);
	EXPECT_WITHIN(count.count - records.periods, 0, 20011);
}

/* Were the overshoot dropped, a skid of 40 at this period would cost 3 of the 832 samples. */
static void expect_skids_of_model(struct __test_metadata *_metadata)
{
	static const unsigned int skids[] = { 0, 3, 40 };
	struct plan plan = thread_plan(every(12007, user_work()));

	for (size_t i = 0; i < ARRAY_SIZE(skids); i++) {
		struct records records;
		size_t in_user = 0;

		model_set_skid(skids[i]);
		pmustall_close(sample_spin(&plan, TURNS, &records));
		EXPECT_EQ(nr_of_type(&records, PMUSTALL_RECORD_THROTTLE), 0);
		EXPECT_NEAR(records.nr_samples, SPIN_INSTRUCTIONS * TURNS / 12007, 1);
		for (size_t j = 0; j < records.nr_samples; j++) {
			const struct pmustall_sample *sample = records.samples[j];

			ASSERT_LE(sample->overshoot, skids[i]);
			if (in_spin(sample->ip)) {
				ASSERT_EQ(sample->overshoot, skids[i]);
				in_user++;
			}
		}
		EXPECT_GT(in_user, records.nr_samples * 9 / 10);
	}
}

TEST_F(pmu, overshoot_is_the_skid_and_is_carried)
{
	REQUIRE_ICOUNT();
	if (is_arm())
		expect_way_into_handler(_metadata);
	else
		expect_skids_of_model(_metadata);
}

TEST_F(pmu, overshoot_beyond_the_period_is_recorded_in_full)
{
	REQUIRE_SKID();
	struct plan plan = thread_plan(every(10000, user_only(instructions())));
	struct pmustall_count count;
	struct records records;
	size_t in_full = 0;

	model_set_skid(50000);
	count = total(sample_spin(&plan, TURNS / 2, &records), 0);
	for (size_t i = 0; i < records.nr_samples; i++)
		in_full += is_arm() ? records.samples[i]->overshoot > 50000 :
				      records.samples[i]->overshoot == 50000;
	EXPECT_GT(in_full, records.nr_samples / 4);
	EXPECT_NEAR(count.count, SPIN_INSTRUCTIONS * TURNS / 2, 2000);
	EXPECT_WITHIN(count.count - records.periods, 0, 10000);
}

/* Equal periods, so that both counters overflow in the same instruction. */
TEST_F(pmu, two_overflows_in_one_interrupt_give_two_samples)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(PERIOD, user_work()));
	uint64_t periods[2] = {};
	struct pmustall *handle;
	struct records records;

	plan.events[plan.nr_events++] = plan.events[0];
	handle = sample_spin(&plan, TURNS / 2, &records);
	for (size_t i = 0; i < records.nr_samples; i++) {
		ASSERT_LT(records.samples[i]->event, 2);
		periods[records.samples[i]->event] += records.samples[i]->period;
	}
	for (int i = 0; i < 2; i++) {
		EXPECT_GT(periods[i], 10 * PERIOD);
		EXPECT_WITHIN(total(handle, i).count - periods[i], 0, 2 * PERIOD);
		if (!is_arm())
			EXPECT_EQ(total(handle, i).samples, periods[i] / PERIOD);
	}
}

TEST_F(pmu, a_count_beside_a_sampled_event_stays_exact)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = thread_plan(every(PERIOD, user_work()));
	struct pmustall *handle;

	plan.events[plan.nr_events++] = user_only(instructions());
	handle = measure(&plan);
	EXPECT_COUNT(count_of_spin(handle, 1, TURNS / 5), SPIN_INSTRUCTIONS * TURNS / 5);
	EXPECT_GT(total(handle, 0).samples, 0);
	EXPECT_EQ(total(handle, 1).samples, 0);
}

/* Each turn on the CPU is shorter than the period, and on the model PMIs straddle the switches. */
TEST_F(pmu, the_period_carries_over_context_switches)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(is_arm() ? 20011 : 5003, user_work()));
	pid_t rival = worker_create(endless_job, 777);
	struct pmustall *handle;
	struct records records;
	int64_t expected;

	if (on_model())
		model_set_skid(2500);
	plan.pid = worker_create(yielding_job, 1700);
	handle = measure(&plan);
	worker_release(rival);
	worker_finish(plan.pid);
	worker_kill(rival);
	records = stop_and_collect(handle);

	expected = (int64_t)(total(handle, 0).count / plan.events[0].period);
	EXPECT_GT(expected, 10);
	EXPECT_NEAR(records.nr_samples, expected, sample_slack(expected));
	for (size_t i = 0; i < records.nr_samples; i++)
		ASSERT_EQ(records.samples[i]->tid, plan.pid);
}

TEST_F(pmu, a_user_event_that_skids_into_the_kernel_is_kept_and_flagged)
{
	REQUIRE_SKID();
	struct plan plan = thread_plan(every(1009, user_only(instructions())));
	struct pmustall *handle;
	struct records records;

	model_set_skid(40);
	handle = measure(&plan);
	make_system_calls(5000);
	records = stop_and_collect(handle);
	EXPECT_NEAR(records.nr_samples, total(handle, 0).count / 1009, 1);
	EXPECT_GT(nr_flagged(&records, PMUSTALL_SAMPLE_SKID_INTO_KERNEL), 10);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_sample *sample = records.samples[i];

		if (sample->flags & PMUSTALL_SAMPLE_NO_INTERRUPT)
			continue;
		ASSERT_EQ(!!(sample->flags & PMUSTALL_SAMPLE_SKID_INTO_KERNEL),
			  is_kernel_address(sample->ip));
		ASSERT_EQ(sample->mode == PMUSTALL_MODE_KERNEL, is_kernel_address(sample->ip));
	}
}

TEST_F(pmu, kernel_code_is_sampled)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(50021, kernel_only(cycles())));
	struct pmustall *handle = measure(&plan);
	struct records records;
	size_t in_kernel = 0;

	/* Half of an empty system call has interrupts masked on Arm, and is sampled after it. */
	while (total(handle, 0).samples < 40)
		for (int i = 0; i < 100; i++)
			MUST(!access("/proc/self/stat", F_OK));
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr_samples; i++)
		in_kernel += records.samples[i]->mode == PMUSTALL_MODE_KERNEL &&
			     is_kernel_address(records.samples[i]->ip);
	EXPECT_GT(in_kernel, records.nr_samples / 2);
	EXPECT_EQ(nr_flagged(&records, PMUSTALL_SAMPLE_SKID_INTO_KERNEL), 0);
}

TEST_F(pmu, a_frequency_finds_its_period)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(user_work());
	struct pmustall_count settled, count;
	struct pmustall *handle;
	struct records records;
	int64_t expected;

	plan.events[0].frequency = 4000;
	plan.ring_bytes = BIG_RING;
	handle = measure(&plan);
	spin_for_ms(15);
	settled = total(handle, 0);
	spin_for_ms(25);
	records = stop_and_collect(handle);
	count = total(handle, 0);

	expected = (int64_t)((count.running - settled.running) * 4 / NS_PER_MS);
	EXPECT_NEAR(count.samples - settled.samples, expected, expected / 4);
	ASSERT_GT(records.nr_samples, 0);
	EXPECT_WITHIN(count.count - records.periods, 0,
		      4 * records.samples[records.nr_samples - 1]->period);
}

TEST_HARNESS_MAIN
