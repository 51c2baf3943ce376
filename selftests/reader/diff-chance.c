// SPDX-License-Identifier: GPL-2.0
/*
 * How often a comparison is wrong, over many seeded pairs of made-up runs. The method should
 * be wrong in one pair of a hundred at most, far within the bounds, so they hold for any seed.
 */
#include <math.h>

#include "compare/traces.h"
#include "counts/student.h"
#include "kselftest_harness.h"
#include "synth.h"

#define NR_PAIRS 200
#define NR_FUNCTIONS 50
#define HOT_SAMPLES 10000
#define CODE 0x10000

struct program {
	double samples[NR_FUNCTIONS]; /* expected, at the usual period */
	bool adapts; /* the period differs between functions and from sample to sample, as with -F */
	double lost; /* the share of the first function's samples that is */
};

/* One has 10,000 samples, and the others from 2,500 down to 4. */
static struct program usual_program(void)
{
	struct program program = { 0 };

	for (int i = 0; i < NR_FUNCTIONS; i++)
		program.samples[i] = HOT_SAMPLES / pow(i + 1, 2);
	return program;
}

static void take(struct trace_pair *pair, enum side side, const struct pmustall_record *record)
{
	struct sample sample;

	if (samples_take(pair->samples[side], record, &sample))
		trace_pair_add(pair, side, &sample);
}

static void name_function(struct trace_pair *pair, enum side side, int index)
{
	struct {
		struct trace_symbol symbol;
		char name[16];
	} record = { { .header = { .type = TRACE_RECORD_SYMBOL, .size = sizeof(record) },
		       .start = CODE + 16 * index,
		       .length = 16,
		       .pid = SYNTH_PID,
		       .name = sizeof(record.symbol),
		       .object = sizeof(record.symbol) } };

	snprintf(record.name, sizeof(record.name), "f%d", index);
	take(pair, side, &record.symbol.header);
}

/* Samples arrive as a Poisson process, which is more scatter than a steady period gives. */
static void run_program(struct trace_pair *pair, enum side side, const struct program *program)
{
	struct pmustall_sample sample = { .header = { PMUSTALL_RECORD_SAMPLE,
						      .size = sizeof(sample), .time = SYNTH_START },
					  .pid = SYNTH_PID,
					  .tid = SYNTH_PID,
					  .mode = PMUSTALL_MODE_USER };
	struct trace_total total = { .header = { TRACE_RECORD_TOTAL, .size = sizeof(total) } };

	for (int i = 0; i < NR_FUNCTIONS; i++) {
		double period = SYNTH_PERIOD * (program->adapts ? 0.5 + 4 * drand48() : 1);
		double left = program->samples[i] * SYNTH_PERIOD / period;

		name_function(pair, side, i);
		sample.ip = CODE + 16 * i;
		while ((left += log(1 - drand48())) > 0) {
			sample.period = lround(period * (program->adapts ? 2 * drand48() : 1)) ?: 1;
			total.count += sample.period;
			if (!i && program->lost > 0 && drand48() < program->lost)
				total.lost++;
			else
				take(pair, side, &sample.header);
		}
	}
	take(pair, side, &total.header);
	summary_finish(&pair->samples[side]->summary, pair->samples[side]->info);
}

/* In how many pairs each of these was so. */
struct outcomes {
	int any_significant, only_first_significant, all_hold;
	int found; /* only the first was significant, and its interval held */
};

static void judge(struct outcomes *outcomes, const struct comparison *comparison,
		  const struct program programs[NR_SIDES])
{
	bool others = false, first = false, first_holds = false, all_hold = true;

	for_each_compared(row, &comparison->rows) {
		long i = strtol(row->name + 1, NULL, 10);
		double truth =
			SYNTH_PERIOD * (programs[AFTER].samples[i] - programs[BEFORE].samples[i]);
		bool holds = row->change.low <= truth && truth <= row->change.high;

		*(i ? &others : &first) |= row->change.significant;
		first_holds |= !i && holds;
		all_hold &= holds;
	}
	outcomes->any_significant += first || others;
	outcomes->only_first_significant += first && !others;
	outcomes->found += first && !others && first_holds;
	outcomes->all_hold += all_hold;
}

static struct outcomes compare_pairs(struct program before, struct program after)
{
	const struct program programs[NR_SIDES] = { before, after };
	struct trace_info info = synth_info();
	struct outcomes outcomes = { 0 };
	struct error error;

	/* The clock has the widest intervals, as they may allow for the machine's speed. */
	info.events[0].event.source = PMUSTALL_SOURCE_CLOCK;
	info.config_flags = 0;
	for (int i = 0; i < NR_PAIRS; i++) {
		struct comparison comparison = { .paths = { "before", "after" } };
		struct samples *samples[NR_SIDES];
		struct trace_pair *pair;

		for_each_side(side)
			samples[side] = samples_new(&info, &(struct samples_options){ 0 }, &error);
		pair = trace_pair_new(&comparison, samples, &(struct compare_options){ 0 }, &error);
		for_each_side(side)
			run_program(pair, side, &programs[side]);
		trace_pair_finish(pair);
		judge(&outcomes, &comparison, programs);
		trace_pair_free(pair);
		for_each_side(side)
			samples_close(samples[side]);
		comparison_clear(&comparison);
	}
	printf("# of %d pairs: any row significant %d, the first alone %d, with the truth %d; all intervals hold %d\n",
	       NR_PAIRS, outcomes.any_significant, outcomes.only_first_significant, outcomes.found,
	       outcomes.all_hold);
	return outcomes;
}

FIXTURE(pairs){};

FIXTURE_SETUP(pairs)
{
}

FIXTURE_TEARDOWN(pairs)
{
}

TEST_F_TIMEOUT(pairs, equal_programs_seldom_differ, 600)
{
	EXPECT_GE(NR_PAIRS / 20, compare_pairs(usual_program(), usual_program()).any_significant);
}

TEST_F_TIMEOUT(pairs, a_tenth_off_one_function_is_found, 600)
{
	struct program faster = usual_program();

	faster.samples[0] *= 0.9;
	EXPECT_LE(NR_PAIRS * 9 / 10, compare_pairs(usual_program(), faster).found);
}

TEST_F_TIMEOUT(pairs, intervals_hold_while_the_period_adapts, 600)
{
	struct program before = usual_program(), after;

	before.adapts = true;
	after = before;
	after.samples[1] /= 2;
	after.samples[9] = 0;
	EXPECT_LE(NR_PAIRS * 19 / 20, compare_pairs(before, after).all_hold);
}

TEST_F_TIMEOUT(pairs, samples_lost_in_one_function_are_no_change, 600)
{
	struct program whole = usual_program(), lossy;

	whole.samples[0] /= 4;
	lossy = whole;
	lossy.lost = 0.6;
	EXPECT_LE(NR_PAIRS * 19 / 20, compare_pairs(whole, lossy).all_hold);
}

TEST(quantiles_are_those_of_the_tables)
{
	static const struct {
		double chance, freedom, t;
	} known[] = {
		{ 0.05, 1, 12.706 },   { 0.001, 1, 636.62 },	    { 0.001, 2, 31.599 },
		{ 0.01, 5, 4.032 },    { 0.001, 8, 5.041 },	    { 0.001, 120, 3.373 },
		{ 0.05, 0.5, 12.706 }, { 0.0001, INFINITY, 3.891 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		EXPECT_GT(0.0005,
			  fabs(student_t(known[i].chance, known[i].freedom) / known[i].t - 1))
		TH_LOG("line %zu", i);
	}
}

/* The mean of @runs normal numbers around 0. */
static struct counted repeat(int runs, double deviation)
{
	double sum = 0, squares = 0;

	for (int i = 0; i < runs; i++) {
		double x = deviation * sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());

		sum += x;
		squares += x * x;
	}
	return (struct counted){ sum / runs, sqrt((squares - sum * sum / runs) / (runs - 1) / runs),
				 runs - 1 };
}

TEST(few_runs_of_equal_programs_seldom_differ)
{
	int wrong = 0;

	for (int i = 0; i < 2000; i++)
		wrong += change_of_counts((struct counted[]){ repeat(5, 1), repeat(4, 2) }, 1)
				 .significant;
	/* A normal quantile would give about 100, and the method about 20. */
	EXPECT_GE(55, wrong);
	EXPECT_LE(2, wrong);
}

TEST_HARNESS_MAIN
