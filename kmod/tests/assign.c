// SPDX-License-Identifier: GPL-2.0
/* Counter assignment, as the kernel compiles it. selftests/reader/assign.c has the search. */
#include <kunit/test.h>

#include "../assign.c"

#define FIXED(n) BIT_ULL(PMUSTALL_COUNTER_FIXED + (n))
#define CORE2 (0x3 | FIXED(0) | FIXED(1) | FIXED(2))

#define ASSIGN(demands, usable, result) \
	pmustall_assign(demands, ARRAY_SIZE(demands), usable, result)

static void earlier_events_make_way(struct kunit *test)
{
	static const struct pmustall_demand demands[] = {
		{ .counters = 0x3 },
		{ .counters = 0x6 },
		{ .counters = 0x1 },
	};
	struct pmustall_assignment result;

	KUNIT_ASSERT_EQ(test, ASSIGN(demands, 0x7, &result), PMUSTALL_REASON_NONE);
	KUNIT_EXPECT_EQ(test, result.nr_slices, 1);
	KUNIT_EXPECT_EQ(test, result.places[0].counter, 1);
	KUNIT_EXPECT_EQ(test, result.places[1].counter, 2);
	KUNIT_EXPECT_EQ(test, result.places[2].counter, 0);
}

static void fixed_counter_goes_to_the_group_in_need(struct kunit *test)
{
	static const struct pmustall_demand demands[] = {
		{ .counters = 0x3 | FIXED(1) },
		{ .counters = 0x3, .group = 7 },
		{ .counters = 0x3, .group = 7 },
		{ .counters = 0x3 | FIXED(1), .group = 7 },
	};
	struct pmustall_assignment result;

	KUNIT_ASSERT_EQ(test, ASSIGN(demands, CORE2, &result), PMUSTALL_REASON_NONE);
	KUNIT_EXPECT_EQ(test, result.nr_slices, 2);
	KUNIT_EXPECT_EQ(test, result.places[3].counter, PMUSTALL_COUNTER_FIXED + 1);
	KUNIT_EXPECT_EQ(test, result.places[3].slice, PMUSTALL_EVERY_SLICE);
	KUNIT_EXPECT_EQ(test, result.places[1].slice, result.places[2].slice);
}

static void neighbours_share_a_slice(struct kunit *test)
{
	static const struct pmustall_demand demands[] = {
		{ .counters = 0x1 },
		{ .counters = 0x2 },
		{ .counters = 0x1 },
		{ .counters = 0x2 },
	};
	struct pmustall_assignment result;

	KUNIT_ASSERT_EQ(test, ASSIGN(demands, 0x3, &result), PMUSTALL_REASON_NONE);
	for (unsigned int i = 0; i < ARRAY_SIZE(demands); i++)
		KUNIT_EXPECT_EQ(test, result.places[i].slice, i / 2);
}

static void neighbours_part_to_save_a_slice(struct kunit *test)
{
	static const struct pmustall_demand demands[] = {
		{ .counters = 0x3 },
		{ .counters = 0x3 },
		{ .counters = 0x1 },
		{ .counters = 0x1 },
	};
	struct pmustall_assignment result;

	KUNIT_ASSERT_EQ(test, ASSIGN(demands, 0x3, &result), PMUSTALL_REASON_NONE);
	KUNIT_EXPECT_EQ(test, result.nr_slices, 2);
}

static void pair_avoids_a_missing_neighbour(struct kunit *test)
{
	static const struct pmustall_demand demands[] = {
		{ .counters = 0x3d },
		{ .counters = 0x3d, .flags = PMUSTALL_DEMAND_PAIR },
		{ .counters = 0x04 },
	};
	struct pmustall_assignment result;

	KUNIT_ASSERT_EQ(test, ASSIGN(demands, 0x3d, &result), PMUSTALL_REASON_NONE);
	KUNIT_EXPECT_EQ(test, result.nr_slices, 1);
	KUNIT_EXPECT_EQ(test, result.places[1].counter, 4);
}

static void extra_registers_and_loners_take_turns(struct kunit *test)
{
	static const struct pmustall_demand demands[] = {
		{ .counters = 0xf, .extra_register = 0x1a6, .extra_value = 1 },
		{ .counters = 0xf, .extra_register = 0x1a6, .extra_value = 2 },
		{ .counters = 0xf, .flags = PMUSTALL_DEMAND_ALONE },
		{ .counters = 0xf, .extra_register = 0x1a6, .extra_value = 1 },
	};
	struct pmustall_assignment result;

	KUNIT_ASSERT_EQ(test, ASSIGN(demands, 0xf, &result), PMUSTALL_REASON_NONE);
	KUNIT_EXPECT_EQ(test, result.nr_slices, 3);
	KUNIT_EXPECT_EQ(test, result.places[0].slice, result.places[3].slice);
}

static void refusals_name_the_event(struct kunit *test)
{
	static const struct pmustall_demand big_group[] = {
		{ .flags = PMUSTALL_DEMAND_ABSENT, .group = 1 },
		{ .counters = 0x1, .group = 1 },
		{ .counters = 0x1, .group = 1 },
	};
	static const struct pmustall_demand fixed_twice[] = {
		{ .counters = FIXED(2) },
		{ .counters = FIXED(2) },
	};
	struct pmustall_assignment result;

	KUNIT_EXPECT_EQ(test, ASSIGN(big_group, CORE2, &result), PMUSTALL_REASON_GROUP_TOO_BIG);
	KUNIT_EXPECT_EQ(test, result.refused, 2);
	KUNIT_EXPECT_EQ(test, ASSIGN(fixed_twice, CORE2, &result), PMUSTALL_REASON_NO_COUNTER);
	KUNIT_EXPECT_EQ(test, result.refused, 1);
}

static void most_events_on_one_counter(struct kunit *test)
{
	struct pmustall_demand *demands =
		kunit_kcalloc(test, PMUSTALL_MAX_EVENTS, sizeof(*demands), GFP_KERNEL);
	struct pmustall_assignment result;

	KUNIT_ASSERT_NOT_NULL(test, demands);
	for (unsigned int i = 0; i < PMUSTALL_MAX_EVENTS; i++)
		demands[i].counters = 0x2;
	KUNIT_ASSERT_EQ(test, pmustall_assign(demands, PMUSTALL_MAX_EVENTS, 0x3, &result),
			PMUSTALL_REASON_NONE);
	KUNIT_EXPECT_EQ(test, result.nr_slices, PMUSTALL_MAX_EVENTS);
	KUNIT_EXPECT_EQ(test, result.places[63].slice, 63);
}

static struct kunit_case assign_cases[] = {
	KUNIT_CASE(earlier_events_make_way),
	KUNIT_CASE(fixed_counter_goes_to_the_group_in_need),
	KUNIT_CASE(neighbours_share_a_slice),
	KUNIT_CASE(neighbours_part_to_save_a_slice),
	KUNIT_CASE(pair_avoids_a_missing_neighbour),
	KUNIT_CASE(extra_registers_and_loners_take_turns),
	KUNIT_CASE(refusals_name_the_event),
	KUNIT_CASE(most_events_on_one_counter),
	{},
};

static struct kunit_suite assign_suite = {
	.name = "pmustall-assign",
	.test_cases = assign_cases,
};

kunit_test_suite(assign_suite);
