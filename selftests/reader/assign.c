// SPDX-License-Identifier: GPL-2.0
/* Counter assignment against a search of every placement, on seeded random problems. */
#include "kselftest_harness.h"

#include "../../kmod/assign.h"

#define MOST_EVENTS 6
#define NR_SEEDS 20000
#define FIXED(n) (1ULL << (PMUSTALL_COUNTER_FIXED + (n)))

struct problem {
	struct pmustall_demand demands[PMUSTALL_EVENT_LIMIT];
	unsigned int nr;
	__u64 usable;
};

static __u64 counters_taken(const struct pmustall_demand *demand, unsigned int counter)
{
	return (demand->flags & PMUSTALL_DEMAND_PAIR ? 3ULL : 1ULL) << counter;
}

static bool can_coexist(const struct pmustall_demand *one, struct pmustall_placement here,
			const struct pmustall_demand *other, struct pmustall_placement there)
{
	bool grouped = one->group && one->group == other->group;
	bool collide = counters_taken(one, here.counter) & counters_taken(other, there.counter);

	if (here.slice == PMUSTALL_EVERY_SLICE || there.slice == PMUSTALL_EVERY_SLICE)
		return !collide;
	if (here.slice != there.slice)
		return !grouped;
	if ((one->flags | other->flags) & PMUSTALL_DEMAND_ALONE && !grouped)
		return false;
	return !collide && (!one->extra_register || one->extra_register != other->extra_register ||
			    one->extra_value == other->extra_value);
}

/* Whether event @i may stand where it does, given those before it. */
static bool is_legal(const struct problem *p, const struct pmustall_placement *places,
		     unsigned int i)
{
	const struct pmustall_demand *demand = &p->demands[i];
	unsigned int counter = places[i].counter;

	if (demand->flags & PMUSTALL_DEMAND_ABSENT)
		return true;
	if (counter > 63 || !(demand->counters >> counter & 1) ||
	    counters_taken(demand, counter) & ~p->usable ||
	    (demand->flags & PMUSTALL_DEMAND_PAIR && counter % 2) ||
	    (counter >= PMUSTALL_COUNTER_FIXED) != (places[i].slice == PMUSTALL_EVERY_SLICE))
		return false;
	for (unsigned int j = 0; j < i; j++)
		if (!(p->demands[j].flags & PMUSTALL_DEMAND_ABSENT) &&
		    !can_coexist(demand, places[i], &p->demands[j], places[j]))
			return false;
	return true;
}

/* Slices are alike, so an event tries those in use and one more. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool search(const struct problem *p, struct pmustall_placement *places, unsigned int i,
		   unsigned int in_use, unsigned int nr_slices)
{
	if (i == p->nr)
		return true;
	if (p->demands[i].flags & PMUSTALL_DEMAND_ABSENT)
		return search(p, places, i + 1, in_use, nr_slices);
	for (__u64 rest = p->demands[i].counters; rest; rest &= rest - 1) {
		bool fixed = __builtin_ctzll(rest) >= PMUSTALL_COUNTER_FIXED;

		places[i].counter = __builtin_ctzll(rest);
		for (unsigned int slice = 0; slice <= (fixed ? 0 : in_use) && slice < nr_slices;
		     slice++) {
			places[i].slice = fixed ? PMUSTALL_EVERY_SLICE : slice;
			if (is_legal(p, places, i) &&
			    search(p, places, i + 1, in_use + (!fixed && slice == in_use),
				   nr_slices))
				return true;
		}
	}
	return false;
}

/* 0 if there is no placement. */
static unsigned int fewest_slices(const struct problem *p)
{
	struct pmustall_placement places[MOST_EVENTS];

	for (unsigned int nr_slices = 1; nr_slices <= p->nr; nr_slices++)
		if (search(p, places, 0, 0, nr_slices))
			return nr_slices;
	return 0;
}

static unsigned int below(unsigned int *seed, unsigned int limit)
{
	return rand_r(seed) % limit;
}

/* Like AMD, with pairs and no fixed counters, or like Intel, with the reverse. */
static struct problem make_problem(unsigned int seed)
{
	bool pairs = seed % 4 == 0;
	__u64 general = (1U << (2 + below(&seed, pairs ? 4 : 3))) - 1;
	struct problem p = { .nr = 1 + below(&seed, MOST_EVENTS) };

	p.usable = general | (pairs ? 0 : FIXED(0) | FIXED(1));
	if (!below(&seed, 6))
		p.usable &= ~(1ULL << below(&seed, 3));
	for (struct pmustall_demand *demand = p.demands; demand < p.demands + p.nr; demand++) {
		unsigned int kind = below(&seed, 20);

		demand->counters = below(&seed, 2) ? general : 1 + below(&seed, general);
		demand->group = below(&seed, 2) ? 0 : 1 + below(&seed, 2);
		if (kind < 6 && pairs) {
			demand->flags = PMUSTALL_DEMAND_PAIR;
		} else if (kind < 6) {
			demand->counters = FIXED(below(&seed, 2)) | (kind ? demand->counters : 0);
		} else if (kind < 9) {
			demand->extra_register = 1 + below(&seed, 2);
			demand->extra_value = below(&seed, 2);
		} else if (kind < 11) {
			demand->flags = kind == 9 ? PMUSTALL_DEMAND_ALONE : PMUSTALL_DEMAND_ABSENT;
		}
		demand->counters &= p.usable;
	}
	return p;
}

TEST(agrees_with_exhaustive_search)
{
	unsigned int refused = 0, rotating = 0, fewest_found = 0;

	for (unsigned int seed = 0; seed < NR_SEEDS; seed++) {
		struct problem p = make_problem(seed);
		unsigned int fewest = fewest_slices(&p);
		struct pmustall_assignment result;
		bool placed = !pmustall_assign(p.demands, p.nr, p.usable, &result);

		ASSERT_EQ(fewest > 0, placed) TH_LOG("seed %u", seed);
		if (!placed) {
			ASSERT_LT(result.refused, p.nr);
			refused++;
			continue;
		}
		for (unsigned int i = 0; i < p.nr; i++) {
			ASSERT_TRUE(is_legal(&p, result.places, i)) TH_LOG("seed %u", seed);
			if (result.places[i].counter < PMUSTALL_COUNTER_FIXED)
				ASSERT_LT(result.places[i].slice, result.nr_slices);
		}
		ASSERT_EQ(fewest == 1, result.nr_slices == 1) TH_LOG("seed %u", seed);
		ASSERT_LE(result.nr_slices, fewest + 1) TH_LOG("seed %u", seed);
		rotating += fewest > 1;
		fewest_found += fewest > 1 && result.nr_slices == fewest;
	}
	TH_LOG("%u refused; of %u that rotate, %u have the fewest slices", refused, rotating,
	       fewest_found);
	EXPECT_GT(refused, NR_SEEDS / 20);
	EXPECT_GT(rotating, NR_SEEDS / 5);
	EXPECT_GT(fewest_found, rotating * 98 / 100);
}

TEST(places_the_most_events)
{
	struct problem p = { .nr = PMUSTALL_EVENT_LIMIT, .usable = 0xff | FIXED(0) };
	struct pmustall_assignment result;

	for (unsigned int i = 0; i < p.nr; i++)
		p.demands[i].counters = i < p.nr / 2 ? 0xff | FIXED(0) : 0x0f;
	ASSERT_EQ(PMUSTALL_REASON_NONE, pmustall_assign(p.demands, p.nr, p.usable, &result));
	EXPECT_EQ(32, result.nr_slices);
	for (unsigned int i = 0; i < p.nr; i++)
		EXPECT_TRUE(is_legal(&p, result.places, i));
}

TEST(the_most_events_on_one_counter_take_a_slice_each)
{
	struct problem p = { .nr = PMUSTALL_EVENT_LIMIT, .usable = 0x1 };
	struct pmustall_assignment result;

	for (unsigned int i = 0; i < p.nr; i++)
		p.demands[i].counters = 0x1;
	ASSERT_EQ(PMUSTALL_REASON_NONE, pmustall_assign(p.demands, p.nr, p.usable, &result));
	EXPECT_EQ(p.nr, result.nr_slices);
	for (unsigned int i = 0; i < p.nr; i++)
		EXPECT_EQ(i, result.places[i].slice);
}

TEST(groups_and_refusals_reach_over_all_the_events)
{
	struct problem p = { .nr = PMUSTALL_EVENT_LIMIT, .usable = 0xf };
	struct pmustall_assignment result;

	for (unsigned int i = 0; i < p.nr; i++)
		p.demands[i] = (struct pmustall_demand){ .counters = 0xf, .group = 1 + i % 64 };
	ASSERT_EQ(PMUSTALL_REASON_NONE, pmustall_assign(p.demands, p.nr, p.usable, &result));
	EXPECT_EQ(64, result.nr_slices);
	for (unsigned int i = 0; i < p.nr; i++)
		EXPECT_TRUE(is_legal(&p, result.places, i));

	p.demands[p.nr - 1].group = 1;
	EXPECT_EQ(PMUSTALL_REASON_GROUP_TOO_BIG,
		  pmustall_assign(p.demands, p.nr, p.usable, &result));
	EXPECT_EQ(p.nr - 1, result.refused);
}

TEST_HARNESS_MAIN
