// SPDX-License-Identifier: GPL-2.0
/* More events than counters: turns, groups, slice records, and what never rotates. */
#include "lib/module-test.h"

#define TURNS 8000000

/* @rounds times as many events as there are general counters, all the same. */
static struct plan crowded_plan(unsigned int rounds)
{
	struct plan plan = { .target = PMUSTALL_TARGET_THREAD, .ring_bytes = BIG_RING };
	unsigned int nr = rounds * nr_general_counters();

	while (plan.nr_events < nr)
		plan.events[plan.nr_events++] =
			on_counters(PMUSTALL_GENERAL_COUNTERS, user_only(instructions()));
	return plan;
}

/* Spins long enough for many turns. Returns the instructions that this took. */
static int64_t spin_for_turns(void)
{
	uint64_t end = now_ns() + 40 * NS_PER_MS;
	int64_t done = 0;

	do {
		spin(TURNS / 8);
		done += SPIN_INSTRUCTIONS * TURNS / 8;
	} while (now_ns() < end || done < TURNS);
	return done;
}

static const struct pmustall_slice *as_slice(const struct pmustall_record *record)
{
	return record->type == PMUSTALL_RECORD_SLICE ? (const void *)record : NULL;
}

static bool slice_has(const struct pmustall_slice *slice, unsigned int event)
{
	if (event < 64)
		return slice->events >> event & 1;
	return slice->counts_offset >= sizeof(*slice) &&
	       slice->more_events[event / 64 - 1] >> event % 64 & 1;
}

static uint64_t slice_count(const struct pmustall_slice *slice, unsigned int event)
{
	const uint64_t *count = (const void *)((const char *)slice + slice->counts_offset);

	while (event--)
		count += slice_has(slice, event);
	MUST((const char *)(count + 1) <= (const char *)slice + slice->header.size);
	return *count;
}

TEST_F(pmu, every_event_gets_turns_and_scales_to_the_truth)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = crowded_plan(2);
	struct pmustall *handle = measure(&plan);
	int64_t truth = spin_for_turns();

	stop(handle);
	for (unsigned int i = 0; i < plan.nr_events; i++) {
		struct pmustall_count count = total(handle, i);

		EXPECT_EQ(count.flags, PMUSTALL_COUNT_MULTIPLEXED);
		EXPECT_EQ(count.enabled, total(handle, 0).enabled);
		ASSERT_GT(count.running, 0);
		EXPECT_WITHIN(count.running, count.enabled / 5, count.enabled * 2 / 3);
		EXPECT_NEAR((int64_t)((double)count.count * (double)count.enabled /
				      (double)count.running),
			    truth, truth / 5);
	}
}

static void expect_slices_add_up(struct __test_metadata *_metadata, struct pmustall *handle,
				 unsigned int nr_events)
{
	struct records records = stop_and_collect(handle);

	ASSERT_GT(nr_of_type(&records, PMUSTALL_RECORD_SLICE), 4);
	for (unsigned int event = 0; event < nr_events; event++) {
		uint64_t count = 0, running = 0;
		int64_t sequence = -1;

		for (size_t i = 0; i < records.nr; i++) {
			const struct pmustall_slice *slice = as_slice(records.all[i]);

			if (!slice || slice->header.cpu)
				continue;
			if (sequence >= 0)
				ASSERT_EQ(slice->sequence, sequence + 1);
			sequence = slice->sequence;
			if (slice_has(slice, event)) {
				count += slice_count(slice, event);
				running += slice->duration;
			}
		}
		EXPECT_EQ(count, total(handle, event).count);
		EXPECT_EQ(running, total(handle, event).running);
	}
}

TEST_F(pmu, slices_add_up_to_the_totals)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = crowded_plan(2);
	struct pmustall *handle = measure(&plan);

	spin_for_turns();
	expect_slices_add_up(_metadata, handle, plan.nr_events);
}

/* Every third event counts the kernel, so that a count in the wrong place shows. */
TEST_F_TIMEOUT(pmu, the_most_events_each_get_turns_and_a_place_in_the_slices, 300)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = crowded_plan(0);
	struct pmustall *handle;

	while (plan.nr_events < PMUSTALL_EVENT_LIMIT) {
		struct pmustall_event event =
			on_counters(PMUSTALL_GENERAL_COUNTERS, instructions());

		plan.events[plan.nr_events] = (plan.nr_events % 3 ? user_only : kernel_only)(event);
		plan.nr_events++;
	}
	handle = measure(&plan);
	for (unsigned int i = 0; i < plan.nr_events; i++)
		while (!total(handle, i).running)
			spin_for_turns();
	spin_for_turns();
	expect_slices_add_up(_metadata, handle, plan.nr_events);
	for (unsigned int i = 0; i < plan.nr_events; i++) {
		struct pmustall_count count = total(handle, i);

		EXPECT_EQ(count.flags, PMUSTALL_COUNT_MULTIPLEXED);
		if (has_icount())
			EXPECT_EQ(count.count > count.running / 2, i % 3 != 0)
		TH_LOG("event %u", i);
	}
}

/* Events that each want all the counters take strict turns, so between them they miss nothing. */
TEST_F(pmu, turns_leave_no_gap_and_reads_never_go_back)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = thread_plan(on_counters(PMUSTALL_GENERAL_COUNTERS, instructions()));
	struct pmustall_count counts[3], last[3] = {};
	struct pmustall *handle;
	int64_t truth = 0, sum = 0;

	plan.events[0].flags = PMUSTALL_EVENT_EXCLUDE_KERNEL | PMUSTALL_EVENT_ALONE;
	plan.events[1] = plan.events[0];
	plan.events[2] = plan.events[0];
	plan.nr_events = 3;
	handle = measure(&plan);
	for (int round = 0; round < 100; round++) {
		spin(TURNS / 100);
		truth += SPIN_INSTRUCTIONS * TURNS / 100;
		MUST(!pmustall_read_counts(handle, PMUSTALL_ALL_CPUS, counts, 3, sizeof(*counts)));
		for (int i = 0; i < 3; i++) {
			ASSERT_GE(counts[i].count, last[i].count);
			ASSERT_GE(counts[i].running, last[i].running);
			last[i] = counts[i];
		}
	}
	for (int i = 0; i < 3; i++) {
		EXPECT_GT(counts[i].count, 0);
		sum += (int64_t)counts[i].count;
	}
	EXPECT_WITHIN(sum, truth - count_slack(truth), truth + 100L * 400 + count_slack(truth));
}

TEST_F(pmu, a_group_takes_its_turns_together)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = crowded_plan(2);
	unsigned int last = plan.nr_events - 1;
	struct pmustall *handle;
	struct records records;

	plan.events[0].group = 7;
	plan.events[last].group = 7;
	handle = measure(&plan);
	spin_for_turns();
	records = stop_and_collect(handle);
	EXPECT_GT(total(handle, 0).running, 0);
	EXPECT_EQ(total(handle, 0).running, total(handle, last).running);
	EXPECT_COUNT(total(handle, 0).count, total(handle, last).count);
	for (size_t i = 0; i < records.nr; i++) {
		const struct pmustall_slice *slice = as_slice(records.all[i]);

		if (slice)
			ASSERT_EQ(slice->events & 1, slice->events >> last & 1);
	}
}

TEST_F(pmu, a_group_that_cannot_fit_is_refused)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = crowded_plan(2);
	struct pmustall_refusal refusal;

	for (unsigned int i = 1; i < plan.nr_events; i++)
		plan.events[i].group = 1;
	EXPECT_EQ(try_plan(&plan, &refusal), ENOSPC);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_GROUP_TOO_BIG);
	EXPECT_WITHIN(refusal.event, 1, plan.nr_events - 1);
}

TEST_F(pmu, a_fixed_counter_never_rotates)
{
	REQUIRE_INSTRUCTIONS();
	REQUIRE(first_cpu().counters >> PMUSTALL_COUNTER_FIXED, "needs fixed counters");
	struct plan plan = crowded_plan(2);
	unsigned int fixed = plan.nr_events++;
	struct pmustall_count count;
	struct pmustall *handle;
	struct records records;

	plan.events[fixed] = user_work();
	handle = measure(&plan);
	if (is_intel())
		EXPECT_COUNT(count_of_spin(handle, fixed, TURNS / 2),
			     SPIN_INSTRUCTIONS * TURNS / 2);
	spin_for_turns();
	records = stop_and_collect(handle);
	count = total(handle, fixed);
	EXPECT_EQ(count.flags, 0);
	EXPECT_EQ(count.running, count.enabled);
	EXPECT_GT(nr_of_type(&records, PMUSTALL_RECORD_SLICE), 4);
	for (size_t i = 0; i < records.nr; i++) {
		const struct pmustall_slice *slice = as_slice(records.all[i]);

		if (slice)
			ASSERT_TRUE(slice->events >> fixed & 1);
	}
}

TEST_F(pmu, an_idle_cpu_is_not_woken_to_rotate)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = crowded_plan(2);
	struct records busy = {}, idle;
	struct pmustall *handle;
	uint64_t began, busy_ns;
	size_t if_woken;

	plan.target = PMUSTALL_TARGET_CPUS;
	plan.cpus = 1;
	handle = measure(&plan);
	began = now_ns();
	spin_for_turns();
	busy_ns = now_ns() - began;
	collect(handle, &busy);
	began = now_ns();
	sleep_ms(500);
	if_woken = nr_of_type(&busy, PMUSTALL_RECORD_SLICE) * (now_ns() - began) / busy_ns;
	idle = stop_and_collect(handle);
	EXPECT_LT(nr_of_type(&idle, PMUSTALL_RECORD_SLICE), if_woken / 4);
	EXPECT_LT(total(handle, 0).enabled, busy_ns + 250 * NS_PER_MS);
}

TEST_F(pmu, nor_when_a_dead_counter_is_why_events_take_turns)
{
	REQUIRE_MODEL();
	struct plan plan = crowded_plan(1);
	struct pmustall *handle;

	plan.target = PMUSTALL_TARGET_CPUS;
	plan.cpus = 1;
	model_set_dead(0, 1, 0);
	handle = measure(&plan);
	sleep_ms(200);
	EXPECT_EQ(total(handle, 0).flags, PMUSTALL_COUNT_MULTIPLEXED);
	EXPECT_LT(total(handle, 0).enabled, 100 * NS_PER_MS);
}

/* Under a hypervisor each write of an event select may take tens of microseconds. */
TEST_F(pmu, rotating_takes_a_small_share_of_the_time)
{
	REQUIRE_INSTRUCTIONS();
	REQUIRE_ICOUNT();
	struct plan plan = crowded_plan(2);
	uint64_t began;

	measure(&plan);
	began = now_ns();
	spin(2 * TURNS);
	EXPECT_WITHIN(now_ns() - began, 0, SPIN_INSTRUCTIONS * 2 * TURNS * 106 / 100);
}

TEST_F(pmu, a_sampled_event_keeps_its_period_between_turns)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = crowded_plan(2);
	struct pmustall *handle;
	struct records records;

	plan.events[0].period = 300007;
	handle = measure(&plan);
	spin_for_turns();
	records = stop_and_collect(handle);
	EXPECT_GT(records.nr_samples, 0);
	EXPECT_WITHIN(total(handle, 0).count - records.periods, 0, 2 * 300007);
}

TEST_HARNESS_MAIN
