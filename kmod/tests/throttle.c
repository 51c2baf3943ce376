// SPDX-License-Identifier: GPL-2.0
/* The budget for samples. */
#include <kunit/test.h>
#include <linux/math64.h>

#include "throttle.h"

#define MANY 10000

static bool take_sample(struct pmustall_budget *budget, u64 now, bool starving)
{
	throttle_renew(budget, now);
	if (starving)
		throttle_charge_gap(budget, now, false);
	return throttle_charge(budget, now);
}

/* How many samples, @gap apart, pass before the budget is spent; at most MANY. */
static unsigned int samples_allowed(struct pmustall_budget *budget, u64 gap, bool starving)
{
	unsigned int nr = 0;

	while (nr < MANY && !take_sample(budget, NSEC_PER_SEC + nr * gap, starving))
		nr++;
	return nr;
}

static void the_stated_rate_passes(struct kunit *test)
{
	struct pmustall_budget budget = { .cost = 500 };

	KUNIT_EXPECT_EQ(test,
			samples_allowed(&budget, NSEC_PER_SEC / PMUSTALL_MAX_SAMPLE_RATE, false),
			MANY);
}

static void a_higher_rate_rests_for_the_window(struct kunit *test)
{
	struct pmustall_budget budget = {};

	KUNIT_EXPECT_EQ(test, samples_allowed(&budget, 1000, false), THROTTLE_SAMPLES);
	KUNIT_EXPECT_EQ(test, throttle_end(&budget), NSEC_PER_SEC + THROTTLE_WINDOW);
	KUNIT_EXPECT_FALSE(test, take_sample(&budget, throttle_end(&budget), false));
}

static void slow_samples_spend_the_time(struct kunit *test)
{
	struct pmustall_budget budget = {};

	throttle_note_timing(&budget, THROTTLE_TIME / 10);
	throttle_note_timing(&budget, THROTTLE_TIME / 10);
	KUNIT_EXPECT_EQ(test, samples_allowed(&budget, THROTTLE_TIME / 5, false), 10);
}

static void one_stretched_timing_is_ignored(struct kunit *test)
{
	struct pmustall_budget budget = {};

	throttle_note_timing(&budget, 300);
	throttle_note_timing(&budget, NSEC_PER_SEC);
	KUNIT_EXPECT_EQ(test, budget.cost, 300);
}

static void slow_livelock_is_caught(struct kunit *test)
{
	struct pmustall_budget budget = {};

	KUNIT_EXPECT_LT(test, samples_allowed(&budget, THROTTLE_TIME / 20, true), 20);
}

static bool take_storm_sample(struct pmustall_budget *budget, u64 now)
{
	throttle_renew(budget, now);
	throttle_charge_gap(budget, now, true);
	return throttle_charge(budget, now);
}

/* The percentage of the time that is left to tasks, if each interrupt of a storm takes @round. */
static u64 share_left_by_storm(u64 round)
{
	struct pmustall_budget budget = {};
	u64 now = NSEC_PER_SEC, rested = 0;

	for (unsigned int nr = 0; nr < MANY; nr++) {
		now += round;
		if (!take_storm_sample(&budget, now))
			continue;
		rested += throttle_end(&budget) - now;
		now = throttle_end(&budget);
		throttle_resume(&budget, now);
	}
	return div64_u64(100 * rested, now - NSEC_PER_SEC);
}

static void a_storm_leaves_most_of_the_time(struct kunit *test)
{
	for (u64 round = 3 * NSEC_PER_USEC; round < THROTTLE_STORM_GAP; round += round / 2) {
		KUNIT_EXPECT_GE_MSG(test, share_left_by_storm(round), 60, "at %llu ns", round);
		KUNIT_EXPECT_LE_MSG(test, share_left_by_storm(round), 85, "at %llu ns", round);
	}
}

/* Beyond the longest gap that is charged the share shrinks, but tasks still get to run. */
static void a_crawling_storm_still_rests(struct kunit *test)
{
	for (u64 round = THROTTLE_STORM_GAP; round <= NSEC_PER_SEC; round *= 2)
		KUNIT_EXPECT_GE_MSG(test, share_left_by_storm(round), 8, "at %llu ns", round);
}

static void a_rare_event_is_no_storm(struct kunit *test)
{
	struct pmustall_budget budget = {};

	KUNIT_EXPECT_EQ(test, samples_allowed(&budget, THROTTLE_WINDOW, true), MANY);
}

static void an_ordinary_sample_ends_a_storm(struct kunit *test)
{
	struct pmustall_budget budget = {};

	for (u64 nr = 1; nr < 10 * THROTTLE_STORM_SAMPLES; nr++) {
		u64 now = nr * THROTTLE_WINDOW;

		if (nr % THROTTLE_STORM_SAMPLES)
			KUNIT_ASSERT_FALSE(test, take_storm_sample(&budget, now));
		else
			KUNIT_ASSERT_FALSE(test, take_sample(&budget, now, false));
	}
}

static void a_change_of_context_ends_a_storm(struct kunit *test)
{
	struct pmustall_budget budget = {};

	for (u64 nr = 1; nr < 10 * THROTTLE_STORM_SAMPLES; nr++)
		if (!throttle_has_moved_on(&budget, nr / THROTTLE_STORM_SAMPLES))
			KUNIT_ASSERT_FALSE(test, take_storm_sample(&budget, nr * THROTTLE_WINDOW));
}

static void back_to_back_depends_on_the_machine(struct kunit *test)
{
	struct pmustall_budget budget = { .last_sample = NSEC_PER_SEC, .cost = 1000 };

	KUNIT_EXPECT_TRUE(test, throttle_is_back_to_back(&budget, NSEC_PER_SEC + 20000, 1000));
	KUNIT_EXPECT_FALSE(test, throttle_is_back_to_back(&budget, NSEC_PER_SEC + 20000, 50));
}

static struct kunit_case throttle_cases[] = {
	KUNIT_CASE(the_stated_rate_passes),
	KUNIT_CASE(a_higher_rate_rests_for_the_window),
	KUNIT_CASE(slow_samples_spend_the_time),
	KUNIT_CASE(one_stretched_timing_is_ignored),
	KUNIT_CASE(slow_livelock_is_caught),
	KUNIT_CASE(a_storm_leaves_most_of_the_time),
	KUNIT_CASE(a_crawling_storm_still_rests),
	KUNIT_CASE(a_rare_event_is_no_storm),
	KUNIT_CASE(an_ordinary_sample_ends_a_storm),
	KUNIT_CASE(a_change_of_context_ends_a_storm),
	KUNIT_CASE(back_to_back_depends_on_the_machine),
	{},
};

static struct kunit_suite throttle_suite = {
	.name = "pmustall-throttle",
	.test_cases = throttle_cases,
};

kunit_test_suite(throttle_suite);
