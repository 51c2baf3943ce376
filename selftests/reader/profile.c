// SPDX-License-Identifier: GPL-2.0
/* Seeded properties of the parts that a profile is built from. */
#include <malloc.h>
#include <math.h>

#include "kselftest_harness.h"
#include "profile/ranking.h"
#include "symbols/maps.h"
#include "synth.h"

TEST(table_agrees_with_an_array)
{
	static char model[500];
	struct hash_table table = { 0 };

	for (int step = 0; step < 100000; step++) {
		size_t key = lrand48() % sizeof(model);

		ASSERT_EQ(model[key] ? &model[key] : NULL, hash_get(&table, key / 7, key % 7));
		model[key] = (char)(lrand48() % 2);
		if (model[key])
			hash_set(&table, key / 7, key % 7, &model[key]);
		else
			hash_remove(&table, key / 7, key % 7);
	}
}

TEST(a_map_replaces_what_it_overlaps)
{
	uint64_t offsets[240] = { 0 };
	struct maps maps = { 0 };

	for (uint64_t step = 1; step < 2000; step++) {
		struct map map = { .start = lrand48() % 200, .offset = 1000 * step };

		map.end = map.start + lrand48() % 30;
		maps_insert(&maps, &map);
		for (uint64_t at = map.start; at < map.end; at++)
			offsets[at] = map.offset + at - map.start;
		for (uint64_t at = 0; at < ARRAY_SIZE(offsets); at++) {
			const struct map *found = maps_find(&maps, at);

			ASSERT_EQ(offsets[at], found ? found->offset + at - found->start : 0);
		}
	}
}

TEST(a_fork_shares_maps_until_either_changes)
{
	struct maps parent = { 0 }, children[100];
	size_t before;

	for (uint64_t i = 6000; i--;)
		maps_insert(&parent, &(struct map){ 16 * i, 16 * i + 16, .offset = 1 });
	before = mallinfo2().uordblks + mallinfo2().hblkhd;
	for (uint64_t i = 0; i < ARRAY_SIZE(children); i++) {
		children[i] = maps_copy(&parent);
		maps_insert(&children[i], &(struct map){ 160 * i + 4, 160 * i + 40, .offset = 2 });
	}
	/* A whole copy would take 192 KB. */
	EXPECT_GT(ARRAY_SIZE(children) * 10000, mallinfo2().uordblks + mallinfo2().hblkhd - before);
	EXPECT_EQ(1, maps_find(&parent, 164)->offset);
	maps_clear(&parent);
	for (uint64_t i = 0; i < ARRAY_SIZE(children); i++) {
		EXPECT_EQ(2, maps_find(&children[i], 160 * i + 20)->offset);
		EXPECT_EQ(1, maps_find(&children[i], 160 * i + 180)->offset);
		maps_clear(&children[i]);
	}
}

/* In how many of 1,000 profiles of 400 samples the interval holds the true share. */
static int coverage(double chance, double period_inside)
{
	double truth = 100 * chance * period_inside / (chance * period_inside + 1 - chance);
	int covered = 0;

	for (int profile = 0; profile < 1000; profile++) {
		struct tally part = { 0 }, whole = { 0 };
		struct share share;

		for (int i = 0; i < 400; i++) {
			bool inside = drand48() < chance;
			double period = (inside ? period_inside : 1) * (0.5 + drand48());

			tally_add(&whole, period, 1);
			if (inside)
				tally_add(&part, period, 1);
		}
		share = share_of(&part, &whole, 1);
		covered += share.low <= truth && truth <= share.high;
	}
	return covered;
}

TEST(intervals_hold_the_true_share)
{
	EXPECT_LE(930, coverage(0.7, 1));
	EXPECT_GE(980, coverage(0.7, 1));
	EXPECT_LE(930, coverage(0.01, 1));
	EXPECT_LE(930, coverage(0.1, 8));
	EXPECT_LE(930, coverage(0.5, 0.1));
}

TEST(a_histogram_holds_every_sample)
{
	for (int bits = 1; bits <= 64; bits++) {
		struct overshoot_bin bins[OVERSHOOT_MAX_BINS];
		struct overshoot overshoot = { 0 };
		uint64_t sum = 0;
		size_t nr;

		for (int i = 0; i < 500; i++)
			overshoot_add(&overshoot,
				      ((uint64_t)mrand48() << 32 ^ lrand48()) >> (64 - bits));
		nr = overshoot_histogram(&overshoot, bins);
		ASSERT_GE(OVERSHOOT_MAX_BINS, nr);
		for (size_t i = 0; i < nr; i++) {
			sum += bins[i].samples;
			ASSERT_LE(bins[i].low, bins[i].high);
			ASSERT_TRUE(!i || bins[i - 1].high < bins[i].low);
		}
		ASSERT_EQ(500, sum);
		ASSERT_EQ(overshoot.min, bins[0].low);
		ASSERT_EQ(overshoot.max, bins[nr - 1].high);
		overshoot_clear(&overshoot);
	}
}

TEST(quantiles)
{
	struct overshoot overshoot = { 0 };

	for (uint64_t value = 1; value <= 100000; value++)
		overshoot_add(&overshoot, value);
	EXPECT_EQ(2000, overshoot_quantile(&overshoot, 0.02));
	EXPECT_GE(50, 50000 - overshoot_quantile(&overshoot, 0.5));
}

TEST(blame_splits_a_sample)
{
	struct ranking_options by_symbol = { .keys = KEY_SYMBOL };
	struct synth synth = synth_begin("trace", NULL);
	struct samples_options all = { 0 };
	struct ranking *ranking;
	struct samples *samples;
	struct sample sample;
	struct error error;

	synth_symbol(&synth, SYNTH_PID, 0x100, 16, "cause", "map");
	synth_symbol(&synth, SYNTH_PID, 0x200, 16, "landing", "map");
	synth_samples(&synth, 8, 0x200);
	samples = samples_open(trace_open(synth_end(&synth), TRACE_SYMBOLS_FIRST, &error), &all,
			       &error);
	ranking = ranking_new(samples, &by_symbol);
	while (samples_next(samples, &sample, &error) > 0) {
		struct blame blame = { samples_locate(samples, &sample, 0x100), 0.75 };

		ranking_add_blamed(ranking, &sample, &blame, 1, false);
	}
	ranking_snapshot(ranking);

	ASSERT_EQ(2, ranking->nr_rows);
	EXPECT_STREQ("cause", function_name(ranking->rows[0]->site.function));
	EXPECT_EQ(6, lround(ranking->rows[0]->self.samples));
	EXPECT_STREQ("[unattributed]", function_name(ranking->rows[1]->site.function));
	EXPECT_EQ(2 * SYNTH_PERIOD, lround(ranking->rows[1]->self.weight));
}

TEST_HARNESS_MAIN
