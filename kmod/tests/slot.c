// SPDX-License-Identifier: GPL-2.0
/* Counter arithmetic and period reload. */
#include <kunit/test.h>

#include "slot.h"

static struct pmustall_slot slot_of(unsigned int bits, u64 period)
{
	struct pmustall_slot slot = {
		.mask = GENMASK_ULL(bits - 1, 0),
		.max_load = BIT_ULL(31) - 64,
		.period = period,
		.left = period,
		.hw = { .min_period = 2, .period_step = 1 },
	};

	slot_note_width(&slot);
	return slot;
}

/* Loads the counter, runs it @overshoot past zero, and returns what a sample would stand for. */
static u64 overflow(struct pmustall_slot *slot, u64 overshoot)
{
	slot->previous = slot_load_value(slot, slot->left);
	slot_advance(slot, overshoot, jiffies);
	return slot->left <= 0 ? slot_end_period(slot) : 0;
}

static void differences_wrap_at_the_width(struct kunit *test)
{
	static const unsigned int widths[] = { 32, 40, 48, 64 };

	for (int i = 0; i < ARRAY_SIZE(widths); i++) {
		struct pmustall_slot slot = slot_of(widths[i], 0);

		slot.previous = slot.mask - 0xf;
		KUNIT_EXPECT_FALSE(test, slot_has_wrapped(&slot, slot.previous));
		KUNIT_EXPECT_TRUE(test, slot_advance(&slot, 0x10, jiffies));
		KUNIT_EXPECT_TRUE(test, slot_has_wrapped(&slot, 0x10));
		KUNIT_EXPECT_EQ(test, slot.count, 32);
	}
}

static void counter_that_went_back_adds_nothing(struct kunit *test)
{
	struct pmustall_slot slot = slot_of(48, 0);

	slot.previous = 1000;
	KUNIT_EXPECT_FALSE(test, slot_advance(&slot, 999, jiffies));
	KUNIT_EXPECT_TRUE(test, slot_advance(&slot, 1004, jiffies));
	KUNIT_EXPECT_EQ(test, slot.count, 5);
}

static void leap_is_believed_only_with_time_for_it(struct kunit *test)
{
	struct pmustall_slot slot = slot_of(48, 0);

	slot.previous = -PMUSTALL_MAX_LOAD & slot.mask;
	KUNIT_EXPECT_FALSE(test, slot_advance(&slot, 0, jiffies - 30 * HZ));
	KUNIT_EXPECT_EQ(test, slot.count, 0);

	/* A CPU without a tick may go for hours with no audit. */
	slot.previous = -PMUSTALL_MAX_LOAD & slot.mask;
	KUNIT_EXPECT_TRUE(test, slot_advance(&slot, 0, jiffies - 3600 * HZ));
	KUNIT_EXPECT_EQ(test, slot.count, PMUSTALL_MAX_LOAD);
}

static void overshoot_is_carried(struct kunit *test)
{
	struct pmustall_slot slot = slot_of(40, 1000);

	for (int i = 0; i < 100; i++)
		KUNIT_EXPECT_EQ(test, overflow(&slot, 40), 1000);
	KUNIT_EXPECT_EQ(test, slot.count, 100 * 1000 + 40);
	KUNIT_EXPECT_EQ(test, slot_load_value(&slot, slot.left), BIT_ULL(40) - 960);
}

static void overshoot_beyond_the_period_joins_the_sample(struct kunit *test)
{
	struct pmustall_slot slot = slot_of(48, 10000);

	KUNIT_EXPECT_EQ(test, overflow(&slot, 50123), 60000);
	KUNIT_EXPECT_EQ(test, slot.left, 10000 - 123);
}

static void long_period_takes_several_loads(struct kunit *test)
{
	struct pmustall_slot slot = slot_of(40, 5000000000);

	KUNIT_EXPECT_EQ(test, overflow(&slot, 7), 0);
	KUNIT_EXPECT_EQ(test, overflow(&slot, 7), 0);
	KUNIT_EXPECT_EQ(test, overflow(&slot, 7), 5000000000);
	KUNIT_EXPECT_EQ(test, slot.count, 5000000007);
}

static void loads_respect_the_hardware(struct kunit *test)
{
	struct pmustall_slot slot = slot_of(48, 1);

	KUNIT_EXPECT_EQ(test, slot_load_value(&slot, -5), BIT_ULL(48) - 2);
	slot.hw.min_period = 128;
	slot.hw.period_step = 64;
	KUNIT_EXPECT_EQ(test, slot_load_value(&slot, 1), BIT_ULL(48) - 128);
	KUNIT_EXPECT_EQ(test, slot_load_value(&slot, 129), BIT_ULL(48) - 192);
}

static u64 settled_period(u64 first, u64 events_a_second, u64 overshoot)
{
	struct pmustall_slot slot = slot_of(48, first);

	slot.interval = NSEC_PER_MSEC;
	for (int i = 0; i < 60; i++)
		slot_adapt_period(&slot, slot.period,
				  div64_u64(slot.period * NSEC_PER_SEC, events_a_second),
				  overshoot);
	return slot.period;
}

static void period_follows_the_frequency(struct kunit *test)
{
	KUNIT_EXPECT_LT(test, abs((s64)settled_period(2000, 3000000000, 0) - 3000000), 60000);
	KUNIT_EXPECT_LT(test, abs((s64)settled_period(1000000000, 500000, 0) - 500), 15);
	KUNIT_EXPECT_EQ(test, settled_period(2000, 1000, 300), 2400);
}

static void no_frequency_leads_to_a_tiny_period_of_cycles(struct kunit *test)
{
	struct pmustall_slot slot = slot_of(48, 2000);

	slot.interval = NSEC_PER_MSEC;
	slot.hw.dense = true;
	for (int i = 0; i < 60; i++)
		slot_adapt_period(&slot, slot.period, NSEC_PER_SEC, 0);
	KUNIT_EXPECT_EQ(test, slot.period, TINY_PERIOD);
}

static struct kunit_case slot_cases[] = {
	KUNIT_CASE(differences_wrap_at_the_width),
	KUNIT_CASE(counter_that_went_back_adds_nothing),
	KUNIT_CASE(leap_is_believed_only_with_time_for_it),
	KUNIT_CASE(overshoot_is_carried),
	KUNIT_CASE(overshoot_beyond_the_period_joins_the_sample),
	KUNIT_CASE(long_period_takes_several_loads),
	KUNIT_CASE(loads_respect_the_hardware),
	KUNIT_CASE(period_follows_the_frequency),
	KUNIT_CASE(no_frequency_leads_to_a_tiny_period_of_cycles),
	{},
};

static struct kunit_suite slot_suite = { .name = "pmustall-slot", .test_cases = slot_cases };

kunit_test_suite(slot_suite);
