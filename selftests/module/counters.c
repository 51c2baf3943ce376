// SPDX-License-Identifier: GPL-2.0
/* Counters that cannot be trusted: held by firmware, dead, or changed behind the module's back. */
#include "lib/module-test.h"

#define TURNS 100000
#define WORK ((int64_t)SPIN_INSTRUCTIONS * TURNS)
#define FIRST_FIXED (1ULL << PMUSTALL_COUNTER_FIXED)

/* Enabled, and counting instructions in both modes. */
#define FIRMWARE_SELECT 0x4300c0
#define FIXED_BOTH_MODES 0x3
#define LVT_MASKED 0x10000

static struct plan plan_on(uint64_t counters)
{
	return thread_plan(on_counters(counters, user_only(instructions())));
}

static uint32_t global_control_msr(void)
{
	return is_intel() ? MSR_GLOBAL_CTRL : MSR_AMD_GLOBAL_CTRL;
}

TEST_F(pmu, a_held_counter_is_named_when_an_event_needs_it)
{
	REQUIRE_MODEL();
	int cpu = (int)nr_online() - 1;
	uint64_t idle = peek(cpu, select_msr(0)), writes;
	struct pmustall_refusal refusal;
	struct plan plan = plan_on(1);

	poke(cpu, select_msr(0), FIRMWARE_SELECT);
	writes = model_tally(cpu, MODEL_MSR_WRITES);
	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_COUNTER_HELD);
	EXPECT_EQ(refusal.cpu, cpu);
	EXPECT_EQ(refusal.counter, 0);
	EXPECT_EQ(refusal.value, FIRMWARE_SELECT);
	EXPECT_EQ(peek(cpu, refusal.reg), FIRMWARE_SELECT);
	/* From version 6 on, perf makes its own writes for the event that locks it out. */
	if (!is_intel() || first_cpu().version < 6)
		EXPECT_EQ(model_tally(cpu, MODEL_MSR_WRITES), writes);
	poke(cpu, select_msr(0), idle);
}

TEST_F(pmu, a_held_counter_is_avoided_and_goes_on_counting)
{
	REQUIRE_MODEL();
	struct plan plan = plan_on(PMUSTALL_GENERAL_COUNTERS);
	uint64_t idle = peek(0, select_msr(0)), firmwares;
	struct pmustall *handle;

	if (has_msr(global_control_msr()))
		poke(0, global_control_msr(), 1);
	snapshot_take(&self->before);
	poke(0, counter_msr(0), 0);
	poke(0, select_msr(0), FIRMWARE_SELECT);
	plan.events[0].period = 20011;
	plan.ring_bytes = BIG_RING;
	handle = measure(&plan);
	EXPECT_EQ(cpu_info(handle, 0).held_counters, 1);
	firmwares = peek(0, counter_msr(0));
	EXPECT_COUNT(count_of_spin(handle, 0, TURNS), WORK);
	EXPECT_GT(peek(0, counter_msr(0)), firmwares + WORK);
	EXPECT_EQ(total(handle, 0).flags, 0);
	pmustall_close(handle);
	EXPECT_EQ(peek(0, select_msr(0)), FIRMWARE_SELECT);
	poke(0, select_msr(0), idle);
}

TEST_F(pmu, a_held_fixed_counter_is_avoided)
{
	REQUIRE(on_model() && is_intel(), "needs an emulated Intel PMU");
	uint64_t idle = peek(0, MSR_FIXED_CTR_CTRL);
	struct plan plan = plan_on(0);
	struct pmustall *handle;

	/* The cycles share the control register with the counter that is held. */
	plan.events[plan.nr_events++] = cycles();
	poke(0, MSR_FIXED_CTR_CTRL, FIXED_BOTH_MODES);
	handle = measure(&plan);
	EXPECT_EQ(cpu_info(handle, 0).held_counters, FIRST_FIXED);
	EXPECT_COUNT(count_of_spin(handle, 0, TURNS), WORK);
	EXPECT_EQ(peek(0, MSR_FIXED_CTR_CTRL) & 0xf, FIXED_BOTH_MODES);
	pmustall_close(handle);
	EXPECT_EQ(peek(0, MSR_FIXED_CTR_CTRL), FIXED_BOTH_MODES);
	poke(0, MSR_FIXED_CTR_CTRL, idle);
}

static void expect_dead_avoided(struct __test_metadata *_metadata, uint64_t stuck, uint64_t zero)
{
	struct plan plan = plan_on(0);
	struct pmustall *handle;

	model_set_dead(0, stuck, zero);
	handle = measure(&plan);
	EXPECT_EQ(cpu_info(handle, 0).dead_counters, stuck | zero);
	EXPECT_COUNT(count_of_spin(handle, 0, TURNS), WORK);
	pmustall_close(handle);
}

TEST_F(pmu, dead_counters_are_avoided_and_reported)
{
	REQUIRE_MODEL();
	uint64_t first = 1 | (first_cpu().counters & FIRST_FIXED);

	expect_dead_avoided(_metadata, first, 0);
	expect_dead_avoided(_metadata, 0, first);
}

TEST_F(pmu, a_dead_counter_is_named_when_an_event_needs_it)
{
	REQUIRE_MODEL();
	int cpu = (int)nr_online() - 1;
	struct pmustall_refusal refusal;
	struct plan plan = plan_on(2);

	model_set_dead(cpu, 2, 0);
	EXPECT_EQ(try_plan(&plan, &refusal), EIO);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_COUNTER_DEAD);
	EXPECT_EQ(refusal.cpu, cpu);
	EXPECT_EQ(refusal.counter, 1);

	/* A hypervisor that offers counters and runs none. */
	model_set_dead(cpu, 0, first_cpu().counters);
	plan = plan_on(0);
	EXPECT_EQ(try_plan(&plan, &refusal), EIO);
}

/* Flips @bits of @msr under a running @plan. That must be told, and then repaired. */
static void expect_noticed(struct __test_metadata *_metadata, struct plan plan, uint32_t msr,
			   uint64_t bits)
{
	struct pmustall_count count;
	struct pmustall *handle;
	struct records records;

	plan.ring_bytes = BIG_RING;
	handle = measure(&plan);
	spin(TURNS);
	EXPECT_EQ(total(handle, 0).flags, 0);
	poke(0, msr, peek(0, msr) ^ bits);
	spin(TURNS);
	count = total(handle, 0);
	EXPECT_TRUE(count.flags & PMUSTALL_COUNT_INVALID && count.invalidations)
	TH_LOG("register %#x", msr);

	EXPECT_COUNT(count_of_spin(handle, 0, TURNS), WORK);
	if (plan.events[0].period)
		EXPECT_GT(total(handle, 0).samples, count.samples);
	records = stop_and_collect(handle);
	EXPECT_EQ(total(handle, 0).invalidations, count.invalidations);
	EXPECT_NE(find_notice(&records, PMUSTALL_NOTICE_INTERFERENCE), NULL);
	pmustall_close(handle);
}

TEST_F(pmu, a_rewritten_event_select_invalidates_the_interval)
{
	REQUIRE_MODEL();
	expect_noticed(_metadata, plan_on(1), select_msr(0), 0x04);
}

TEST_F(pmu, a_rewritten_shared_control_invalidates_the_interval)
{
	REQUIRE_MODEL();
	struct plan sampling = thread_plan(every(20011, user_work()));

	expect_noticed(_metadata, sampling, MODEL_LVTPC, LVT_MASKED);
	if (has_msr(global_control_msr()))
		expect_noticed(_metadata, plan_on(1), global_control_msr(), 1);
	if (is_intel())
		expect_noticed(_metadata, plan_on(FIRST_FIXED), MSR_FIXED_CTR_CTRL,
			       FIXED_BOTH_MODES);
}

/* Either would otherwise read as a count of half or all of the counter's range. */
TEST_F(pmu, a_counter_that_is_set_back_or_zeroed_gives_no_giant_count)
{
	REQUIRE_MODEL();
	struct plan plan = plan_on(1);

	for (int zeroed = 0; zeroed < 2; zeroed++) {
		struct pmustall *handle = measure(&plan);

		spin(TURNS);
		EXPECT_EQ(total(handle, 0).flags, 0);
		poke(0, counter_msr(0), zeroed ? 0 : peek(0, counter_msr(0)) - WORK / 2);
		EXPECT_TRUE(total(handle, 0).flags & PMUSTALL_COUNT_INVALID)
		TH_LOG("zeroed: %d", zeroed);
		EXPECT_COUNT(count_of_spin(handle, 0, TURNS), WORK);
		pmustall_close(handle);
	}
}

/* As by a tool that loads a period of its own. */
TEST_F(pmu, a_counter_that_is_set_forward_gives_no_giant_count)
{
	REQUIRE(on_model() && first_cpu().counter_bits >= 48, "needs emulated 48-bit counters");
	struct plan plan = plan_on(1);
	struct pmustall *handle = measure(&plan);
	struct pmustall_count count;

	poke(0, counter_msr(0), (1ULL << first_cpu().counter_bits) - INT32_MAX);
	count = total(handle, 0);
	EXPECT_TRUE(count.flags & PMUSTALL_COUNT_INVALID);
	EXPECT_LT(count.count, WORK);
	EXPECT_COUNT(count_of_spin(handle, 0, TURNS), WORK);
}

/* A handler that has no status register to go by sees a counter past zero, as after a wrap. */
TEST_F(pmu, a_zeroed_counter_is_no_overflow_to_another_counters_interrupt)
{
	REQUIRE_MODEL();
	struct plan plan = plan_on(1);
	struct pmustall *handle;

	plan.events[plan.nr_events++] = every(20011, on_counters(2, user_work()));
	plan.ring_bytes = BIG_RING;
	handle = measure(&plan);
	poke(0, counter_msr(0), 0);
	spin(TURNS);
	EXPECT_TRUE(total(handle, 0).flags & PMUSTALL_COUNT_INVALID);
	EXPECT_COUNT(count_of_spin(handle, 0, TURNS), WORK);
}

TEST_F(pmu, interference_is_found_with_nobody_reading_and_at_the_stop)
{
	REQUIRE_MODEL();
	struct plan plan = plan_on(1);
	const struct pmustall_notice *notice;
	struct records records = {};
	struct pmustall *handle;
	uint64_t select;

	plan.ring_bytes = BIG_RING;
	handle = measure(&plan);
	select = peek(0, select_msr(0));
	poke(0, select_msr(0), 0);
	for (int i = 0; i < 30 && peek(0, select_msr(0)) != select; i++)
		sleep_ms(100);
	EXPECT_EQ(peek(0, select_msr(0)), select);
	collect(handle, &records);
	notice = find_notice(&records, PMUSTALL_NOTICE_INTERFERENCE);
	ASSERT_NE(notice, NULL);
	EXPECT_EQ(peek(0, notice->value), select);

	poke(0, select_msr(0), 0);
	stop(handle);
	EXPECT_EQ(total(handle, 0).invalidations, 2);
}

TEST_HARNESS_MAIN
