// SPDX-License-Identifier: GPL-2.0
/* The multiplexing estimator, on simulated slices of workloads whose true counts are known. */
#include <kselftest_harness.h>
#include <math.h>

#include "counts/estimate.h"
#include "counts/repeat.h"

#define LENGTH_US 200000
#define NR_KINDS 3
#define TRIALS 100

/* Events 0 and 1 share the first kind of slice, and event 2 is in every slice. */
#define NR_EVENTS 5
static const uint64_t kinds[NR_KINDS] = { 0x07, 0x0c, 0x14 };

enum shape {
	STEADY,
	PHASED,
	BURSTY,
	PERIODIC,
	WAKE_UPS,
	NR_SHAPES,
};

/* The count of event 0 until each microsecond. Event n counts n + 1 times as much. */
static uint64_t so_far[LENGTH_US + 1];

/* The microseconds at which the CPU goes idle, and the module ends a slice early. */
static bool goes_idle[LENGTH_US + 1];

struct simulation {
	struct estimator *estimator;
	struct pmustall_count totals[NR_EVENTS];
	uint32_t cpu;
	uint32_t sequence;
	uint32_t dropped; /* the sequence number of a slice that is lost, or 0 */
	uint64_t idle_work; /* in each slice */
};

static const bool one_cpu[] = { true };

static struct estimator *new_estimator(unsigned int nr_cpus, unsigned int nr_events)
{
	return estimator_new(nr_cpus, nr_events, lrand48());
}

static unsigned int between(unsigned int low, unsigned int high)
{
	return low + lrand48() % (high - low + 1);
}

static void make_workload(enum shape shape)
{
	unsigned int time = 0;

	memset(goes_idle, 0, sizeof(goes_idle));
	for (bool busy = false; time < LENGTH_US; busy = !busy) {
		unsigned int length = busy ? 130 : 260, rate = busy ? 300 : 1;

		if (shape == STEADY) {
			length = 20;
			rate = between(100, 110);
		} else if (shape == PHASED) {
			length = between(500, 4000);
			rate = between(0, 2) ? 10 : 300;
		} else if (shape == BURSTY) {
			length = busy ? between(20, 80) : between(1, 4000);
		} else if (shape == WAKE_UPS) {
			/* Lone interrupts, in which the event is frequent, and spells of a task. */
			length = between(0, 1) ? between(2, 6) : between(60, 90);
			rate = length < 10 ? 300 : 20;
			goes_idle[time] = true;
		}
		for (; length && time < LENGTH_US; length--, time++)
			so_far[time + 1] = so_far[time] + rate;
	}
}

static void run_slice(struct simulation *simulation, uint64_t events, unsigned int from,
		      unsigned int to, unsigned int planned)
{
	struct {
		struct pmustall_slice slice;
		uint64_t counts[NR_EVENTS];
	} record = { .slice = {
			     .header.type = PMUSTALL_RECORD_SLICE,
			     .duration = 1000ULL * (to - from),
			     .planned = 1000ULL * planned,
			     .idle_work = simulation->idle_work,
			     .events = events,
			     .sequence = ++simulation->sequence,
			     .counts_offset = sizeof(record.slice),
		     } };

	for (unsigned int event = 0, nr = 0; event < NR_EVENTS; event++) {
		simulation->totals[event].enabled += record.slice.duration;
		if (!(events >> event & 1))
			continue;
		record.counts[nr] = (event + 1) * (so_far[to] - so_far[from]);
		simulation->totals[event].count += record.counts[nr++];
		simulation->totals[event].running += record.slice.duration;
	}
	if (simulation->sequence != simulation->dropped)
		estimator_take(simulation->estimator, simulation->cpu, &record.slice.header);
}

/* Rounds in a fresh order, with jittered lengths, as the module runs them. */
static void rotate(struct simulation *simulation, unsigned int from, unsigned int to)
{
	unsigned int order[NR_KINDS] = { 0 };

	simulation->estimator = simulation->estimator ?: new_estimator(1, NR_EVENTS);
	for (unsigned int turn = 0; from < to; turn = (turn + 1) % NR_KINDS) {
		unsigned int planned = between(100, 300), end = from + 1;

		while (end < from + planned && end < to && !goes_idle[end])
			end++;
		for (unsigned int i = 0; !turn && i < NR_KINDS; i++) {
			unsigned int other = between(0, i);

			order[i] = order[other];
			order[other] = i;
		}
		run_slice(simulation, kinds[order[turn]], from, end,
			  end < from + planned ? 200 : planned);
		from = end;
	}
}

static struct count count_of(const struct simulation *simulation, unsigned int event)
{
	return estimator_count(simulation->estimator, one_cpu, event, &simulation->totals[event]);
}

static struct count_table *measure(enum shape shape)
{
	struct count_table *table = count_table_new();
	struct simulation simulation = { 0 };

	make_workload(shape);
	rotate(&simulation, 0, LENGTH_US);
	for (unsigned int event = 0; event < NR_EVENTS; event++) {
		count_table_add_event(table, "event", NULL, 0);
		table->total.counts[event] = count_of(&simulation, event);
	}
	estimator_add_slices(simulation.estimator, one_cpu, simulation.totals, &table->total);
	estimator_free(simulation.estimator);
	return table;
}

TEST(intervals_hold_the_truth_and_are_not_too_wide)
{
	for (enum shape shape = 0; shape < NR_SHAPES; shape++) {
		double squares = 0, widths = 0;
		unsigned int covered = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			struct count_table *table = measure(shape);
			const struct count *count = &table->total.counts[0];
			double truth = (double)so_far[LENGTH_US];

			covered += count->low <= truth && truth <= count->high;
			squares += pow(count->value / truth - 1, 2);
			widths += (count->high - count->low) / 2 / truth;
			count_table_free(table);
		}
		EXPECT_GE(covered, 90 * TRIALS / 100);
		EXPECT_TRUE(widths / TRIALS <= 3 * sqrt(squares / TRIALS));
	}
}

/* A steady program, in whose first 150 microseconds the event does not occur. */
static unsigned int covered_after_a_quiet_start(bool doubt_ends)
{
	const unsigned int length = LENGTH_US / 10;
	unsigned int covered = 0;

	memset(goes_idle, 0, sizeof(goes_idle));
	for (unsigned int time = 0; time < LENGTH_US; time++)
		so_far[time + 1] = so_far[time] + (time < 150 ? 0 : 100);
	for (int trial = 0; trial < TRIALS; trial++) {
		struct simulation simulation = { new_estimator(1, NR_EVENTS) };

		if (doubt_ends)
			estimator_doubt_ends(simulation.estimator);
		rotate(&simulation, 0, length);
		covered += count_of(&simulation, 0).low <= (double)so_far[length];
		estimator_free(simulation.estimator);
	}
	return covered;
}

TEST(a_start_that_no_turn_saw_is_allowed_for_where_turns_are_long)
{
	EXPECT_GE(covered_after_a_quiet_start(true), 95 * TRIALS / 100);
	EXPECT_LT(covered_after_a_quiet_start(false), 80 * TRIALS / 100);
}

static double ratio(const double *values, void *data)
{
	return values[0] / values[1];
}

static double difference(const double *values, void *data)
{
	return 4 * values[0] - values[1];
}

static struct bounded evaluate(count_formula_fn formula, const struct count *a,
			       const struct count *b)
{
	return count_formula((const struct count *[]){ a, b }, 2, formula, NULL);
}

TEST(errors_of_the_same_slices_cancel_in_a_ratio)
{
	const struct count_part *part = &measure(BURSTY)->total;
	struct bounded together = evaluate(ratio, &part->counts[1], &part->counts[0]);
	struct bounded beside = evaluate(ratio, count_beside(part, 2, 0), &part->counts[0]);
	struct bounded apart = evaluate(ratio, &part->counts[3], &part->counts[0]);

	EXPECT_EQ(part->counts[2].status, COUNT_EXACT);
	EXPECT_TRUE(together.low > 1.99999 && together.high < 2.00001);
	EXPECT_TRUE(beside.low > 2.99999 && beside.high < 3.00001);
	EXPECT_TRUE(apart.high - apart.low > 0.5);
}

TEST(our_own_work_around_idle_does_not_cancel_in_a_ratio)
{
	struct simulation simulation = { .idle_work = 10000 };
	struct count counts[2];
	struct bounded is;

	make_workload(STEADY);
	rotate(&simulation, 0, LENGTH_US);
	counts[0] = count_of(&simulation, 0);
	counts[1] = count_of(&simulation, 1);
	is = evaluate(ratio, &counts[1], &counts[0]);
	/* 10 us of a slice's 200: either count may be 5% too high. */
	EXPECT_TRUE(is.low > 1.89 && is.low < 1.91);
	EXPECT_TRUE(is.high > 2.09 && is.high < 2.11);
}

TEST(a_difference_that_is_truly_zero_has_zero_in_its_interval)
{
	unsigned int covered = 0, negative = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct count_table *table = measure(PHASED);
		struct bounded result =
			evaluate(difference, &table->total.counts[0], &table->total.counts[3]);

		covered += result.low <= 0 && result.high >= 0;
		negative += result.value < 0;
		count_table_free(table);
	}
	EXPECT_GT(negative, TRIALS / 4);
	EXPECT_GE(covered, 95 * TRIALS / 100);
}

/* A large machine that is nearly idle: an event has two or three turns on each CPU. */
TEST(many_cpus_with_few_turns_get_an_honest_interval)
{
	enum {
		MANY = 64,
		SHARE = LENGTH_US / MANY / 10
	};
	unsigned int covered = 0;
	bool all[MANY];

	memset(all, true, sizeof(all));
	for (int trial = 0; trial < TRIALS; trial++) {
		struct simulation simulation = { .estimator = new_estimator(MANY, NR_EVENTS) };
		double truth;
		struct count count;

		make_workload(WAKE_UPS);
		truth = (double)so_far[MANY * SHARE];
		for (; simulation.cpu < MANY; simulation.cpu++)
			rotate(&simulation, simulation.cpu * SHARE, (simulation.cpu + 1) * SHARE);
		count = estimator_count(simulation.estimator, all, 0, &simulation.totals[0]);
		covered += count.low <= truth && truth <= count.high;
		estimator_free(simulation.estimator);
	}
	EXPECT_GE(covered, 90 * TRIALS / 100);
}

TEST(few_turns_are_too_short)
{
	struct simulation simulation = { 0 };

	make_workload(STEADY);
	rotate(&simulation, 0, 3000);
	EXPECT_EQ(count_of(&simulation, 0).status, COUNT_TOO_SHORT);
	EXPECT_TRUE(fabs(count_of(&simulation, 0).value / (double)so_far[3000] - 1) < 0.05);
	EXPECT_TRUE(isnan(count_of(&simulation, 0).low));
}

TEST(a_lost_slice_costs_its_interval_alone)
{
	struct simulation simulation = { .dropped = 50 };
	double half;

	make_workload(STEADY);
	half = (double)so_far[LENGTH_US] / 2;

	rotate(&simulation, 0, LENGTH_US / 2);
	EXPECT_TRUE(isnan(count_of(&simulation, 0).high));
	EXPECT_TRUE(fabs(count_of(&simulation, 0).value / half - 1) < 0.01);

	estimator_restart(simulation.estimator);
	memset(simulation.totals, 0, sizeof(simulation.totals));
	rotate(&simulation, LENGTH_US / 2, LENGTH_US);
	EXPECT_TRUE(fabs(count_of(&simulation, 0).high / half - 1) < 0.01);
}

TEST(an_event_never_seen_may_still_have_happened)
{
	struct simulation simulation = { 0 };

	memset(so_far, 0, sizeof(so_far));
	rotate(&simulation, 0, LENGTH_US);
	EXPECT_TRUE(count_of(&simulation, 0).low == 0 && count_of(&simulation, 0).high > 3);
}

/* Events 3 and 200 take turns with 70 and 255, and event n counts n in each slice. */
TEST(slices_name_events_beyond_the_first_64)
{
	struct estimator *estimator = new_estimator(1, PMUSTALL_EVENT_LIMIT);
	static struct pmustall_count totals[PMUSTALL_EVENT_LIMIT];
	struct count_table *table = count_table_new();
	struct {
		struct pmustall_slice slice;
		uint64_t counts[2];
	} turns[] = {
		{ { .events = 1 << 3, .more_events = { 0, 0, 1 << 8 } }, { 3, 200 } },
		{ { .more_events = { 1 << 6, 0, 1ULL << 63 } }, { 70, 255 } },
	};

	for (unsigned int i = 0; i < 100; i++) {
		struct pmustall_slice *slice = &turns[i % 2].slice;

		slice->header.type = PMUSTALL_RECORD_SLICE;
		slice->duration = 1000;
		slice->planned = 1000;
		slice->sequence = i;
		slice->counts_offset = sizeof(*slice);
		estimator_take(estimator, 0, &slice->header);
	}
	for (unsigned int i = 0; i < 4; i++) {
		uint64_t event = turns[i / 2].counts[i % 2];
		struct count count;

		totals[event] = (struct pmustall_count){ 50 * event, 100000, 50000 };
		count = estimator_count(estimator, one_cpu, event, &totals[event]);
		EXPECT_EQ(COUNT_ESTIMATED, count.status);
		EXPECT_EQ(100 * event, count_round(count.value));
	}
	estimator_add_slices(estimator, one_cpu, totals, &table->total);
	ASSERT_EQ(2, table->total.nr_slices);
	EXPECT_TRUE(count_slice_has(&table->total.slices[0], 200));
	EXPECT_FALSE(count_slice_has(&table->total.slices[0], 255));
	count_table_free(table);
	estimator_free(estimator);
}

TEST(the_mean_of_runs_has_students_interval)
{
	static const double values[] = { 90, 100, 110, 100 };
	struct repeats repeats = { 0 };
	const struct count *mean;

	for (unsigned int i = 0; i < ARRAY_SIZE(values); i++) {
		struct count_table *run = count_table_new();

		count_table_add_event(run, "steady", NULL, 0);
		count_table_add_event(run, "spoilt", NULL, 0);
		run->total.counts[0] = count_exact(values[i]);
		run->total.counts[1] = i == 2 ? count_missing(COUNT_INVALID, NULL) : count_exact(1);
		repeats_add(&repeats, run, RUN_SUCCEEDED);
	}
	mean = repeats.mean->total.counts;
	/* 3.182 * sqrt(200 / 3 / 4) is 12.99. */
	EXPECT_TRUE(mean->value == 100 && mean->low == 100 && fabs(mean->mean_high - 112.99) < 0.1);
	EXPECT_EQ(mean[1].status, COUNT_INVALID);
	EXPECT_TRUE(isnan(mean[1].value));
}

/* An interval's total has the slice in progress, of which the fixed counter's part is unknown. */
TEST(both_sides_of_a_ratio_come_from_the_finished_slices)
{
	struct count totals[] = { count_exact(1000), count_scaled(1020, 0.5) };
	struct count finished[] = { count_scaled(990, 0.4), count_scaled(980, 0.4) };
	struct count_slice slice = { .counts = finished };
	struct count_part part = { .counts = totals, .slices = &slice, .nr_slices = 1 };

	EXPECT_EQ(&finished[0], count_beside(&part, 0, 1));
	EXPECT_EQ(&finished[1], count_beside(&part, 1, 0));
	totals[1].reason = "slices were lost";
	EXPECT_EQ(&totals[1], count_beside(&part, 1, 0));
}

TEST_HARNESS_MAIN
