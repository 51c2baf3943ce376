// SPDX-License-Identifier: GPL-2.0
/* Counter arithmetic and period reload. */
#include <kunit/test.h>

#include "hw_event.h"

static struct pmustall_hw_event hwc_of(unsigned int bits, u64 period)
{
	struct pmustall_hw_event hwc = {
		.mask = GENMASK_ULL(bits - 1, 0),
		.credit = GENMASK_ULL(bits - 1, 0),
		.max_load = BIT_ULL(31) - 64,
		.period = period,
		.left = period,
		.setup = { .min_period = 2, .period_step = 1 },
	};

	hwc_note_width(&hwc);
	return hwc;
}

/* Loads the counter, runs it @overshoot past zero, and returns what a sample would stand for. */
static u64 overflow(struct pmustall_hw_event *hwc, u64 overshoot)
{
	hwc->previous = hwc_load_value(hwc, hwc->left);
	hwc_advance(hwc, overshoot, jiffies);
	return hwc->left <= 0 ? hwc_end_period(hwc) : 0;
}

static void differences_wrap_at_the_width(struct kunit *test)
{
	static const unsigned int widths[] = { 32, 40, 48, 64 };

	for (int i = 0; i < ARRAY_SIZE(widths); i++) {
		struct pmustall_hw_event hwc = hwc_of(widths[i], 0);

		hwc.previous = hwc.mask - 0xf;
		KUNIT_EXPECT_FALSE(test, hwc_has_wrapped(&hwc, hwc.previous));
		KUNIT_EXPECT_TRUE(test, hwc_advance(&hwc, 0x10, jiffies));
		KUNIT_EXPECT_TRUE(test, hwc_has_wrapped(&hwc, 0x10));
		KUNIT_EXPECT_EQ(test, hwc.count, 32);
	}
}

static void counter_that_went_back_adds_nothing(struct kunit *test)
{
	struct pmustall_hw_event hwc = hwc_of(48, 0);

	hwc.previous = 1000;
	KUNIT_EXPECT_FALSE(test, hwc_advance(&hwc, 999, jiffies));
	KUNIT_EXPECT_TRUE(test, hwc_advance(&hwc, 1004, jiffies));
	KUNIT_EXPECT_EQ(test, hwc.count, 5);
}

static void leap_is_believed_only_with_time_for_it(struct kunit *test)
{
	struct pmustall_hw_event hwc = hwc_of(48, 0);

	hwc.previous = -PMUSTALL_MAX_LOAD & hwc.mask;
	KUNIT_EXPECT_FALSE(test, hwc_advance(&hwc, 0, jiffies - 30 * HZ));
	KUNIT_EXPECT_EQ(test, hwc.count, 0);

	/* A CPU without a tick may go for hours with no audit. */
	hwc.previous = -PMUSTALL_MAX_LOAD & hwc.mask;
	KUNIT_EXPECT_TRUE(test, hwc_advance(&hwc, 0, jiffies - 3600 * HZ));
	KUNIT_EXPECT_EQ(test, hwc.count, PMUSTALL_MAX_LOAD);
}

static void overshoot_is_carried(struct kunit *test)
{
	struct pmustall_hw_event hwc = hwc_of(40, 1000);

	for (int i = 0; i < 100; i++)
		KUNIT_EXPECT_EQ(test, overflow(&hwc, 40), 1000);
	KUNIT_EXPECT_EQ(test, hwc.count, 100 * 1000 + 40);
	KUNIT_EXPECT_EQ(test, hwc_load_value(&hwc, hwc.left), BIT_ULL(40) - 960);
}

static void overshoot_beyond_the_period_joins_the_sample(struct kunit *test)
{
	struct pmustall_hw_event hwc = hwc_of(48, 10000);

	KUNIT_EXPECT_EQ(test, overflow(&hwc, 50123), 60000);
	KUNIT_EXPECT_EQ(test, hwc.left, 10000 - 123);
}

static void long_period_takes_several_loads(struct kunit *test)
{
	struct pmustall_hw_event hwc = hwc_of(40, 5000000000);

	KUNIT_EXPECT_EQ(test, overflow(&hwc, 7), 0);
	KUNIT_EXPECT_EQ(test, overflow(&hwc, 7), 0);
	KUNIT_EXPECT_EQ(test, overflow(&hwc, 7), 5000000000);
	KUNIT_EXPECT_EQ(test, hwc.count, 5000000007);
}

static void loads_respect_the_hardware(struct kunit *test)
{
	struct pmustall_hw_event hwc = hwc_of(48, 1);

	KUNIT_EXPECT_EQ(test, hwc_load_value(&hwc, -5), BIT_ULL(48) - 2);
	hwc.setup.min_period = 128;
	hwc.setup.period_step = 64;
	KUNIT_EXPECT_EQ(test, hwc_load_value(&hwc, 1), BIT_ULL(48) - 128);
	KUNIT_EXPECT_EQ(test, hwc_load_value(&hwc, 129), BIT_ULL(48) - 192);
}

static u64 settled_period(u64 first, u64 events_a_second, u64 overshoot)
{
	struct pmustall_hw_event hwc = hwc_of(48, first);

	hwc.interval = NSEC_PER_MSEC;
	for (int i = 0; i < 60; i++)
		hwc_adapt_period(&hwc, hwc.period,
				 div64_u64(hwc.period * NSEC_PER_SEC, events_a_second), overshoot);
	return hwc.period;
}

static void period_follows_the_frequency(struct kunit *test)
{
	KUNIT_EXPECT_LT(test, abs((s64)settled_period(2000, 3000000000, 0) - 3000000), 60000);
	KUNIT_EXPECT_LT(test, abs((s64)settled_period(1000000000, 500000, 0) - 500), 15);
	KUNIT_EXPECT_EQ(test, settled_period(2000, 1000, 300), 2400);
}

static void no_frequency_leads_to_a_tiny_period_of_cycles(struct kunit *test)
{
	struct pmustall_hw_event hwc = hwc_of(48, 2000);

	hwc.interval = NSEC_PER_MSEC;
	hwc.setup.dense = true;
	for (int i = 0; i < 60; i++)
		hwc_adapt_period(&hwc, hwc.period, NSEC_PER_SEC, 0);
	KUNIT_EXPECT_EQ(test, hwc.period, TINY_PERIOD);
}

static struct kunit_case hwc_cases[] = {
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

static struct kunit_suite hwc_suite = { .name = "pmustall-hwc", .test_cases = hwc_cases };

kunit_test_suite(hwc_suite);
