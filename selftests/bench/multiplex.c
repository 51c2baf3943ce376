// SPDX-License-Identifier: GPL-2.0
/*
 * Six events on Core 2's two counters: our error beside stock perf's, what the rotation costs,
 * and how often our intervals hold the truth, which the emulated PMU knows. Needs one CPU under
 * -icount. With "--short" it runs fewer and smaller cases. With "--via-perf" it judges only
 * the intervals, of our turns through perf events. The plans follow from $TEST_SEED.
 */
#include <kselftest.h>
#include <math.h>
#include <string.h>

#include "counts/import/import.h"
#include "lib/chance.h"
#include "lib/machine.h"
#include "lib/must.h"
#include "lib/run.h"
#include "lib/scratch.h"
#include "vm/model/control.h"
#include "workloads/phases.h"

/* Branches, loads, stores, returns, mispredicts and L1 fills. None needs a certain counter. */
#define EVENTS "r00c4:u,r01c0:u,r02c0:u,r008f:u,r00c5:u,r0f45:u"
#define ENCODINGS                                              \
	{                                                      \
		0x00c4, 0x01c0, 0x02c0, 0x008f, 0x00c5, 0x0f45 \
	}

#define BY_STAT "$READER stat --json -e " EVENTS " -o %s --"
#define BY_STAT_VIA_PERF "$READER stat --via perf --json -e " EVENTS " -o %s --"
#define BY_PERF "perf stat -x, -e " EVENTS " -o %s --"
#define BY_NOBODY ": %s;"

/* With ten, chance alone takes the width over its limit now and then. */
#define MOST_RUNS 40
#define SHORT_RUNS 6
#define SHORT_RUNS_OF_PERF 2

enum shape {
	PHASED,
	STEADY,
	BURSTY,
	PERIODIC,
	NR_SHAPES,
};

static const char *const shape_names[] = { "phased", "steady", "bursty", "periodic" };

/* Errors and widths are shares of the true count. */
struct tally {
	unsigned int nr, given, covered;
	double errors, squares, worst;
	double half_widths[MOST_RUNS * PHASES_EVENTS];
	double instructions;
	struct phases_truth truth; /* of the latest run */
};

static struct phase next_phase(enum shape shape, unsigned int index, unsigned int seed)
{
	/* Whole periods, in microseconds: about one, two and three slices. */
	static const unsigned int periods[] = { 200, 400, 600, 190, 210, 1000 };
	unsigned int period = periods[seed % (sizeof(periods) / sizeof(*periods))];

	if (shape == STEADY)
		return (struct phase){ index % NR_BEHAVIOURS, 10 * ITERATIONS_PER_US };
	if (shape == PERIODIC)
		return (struct phase){ index % NR_BEHAVIOURS,
				       period * ITERATIONS_PER_US / NR_BEHAVIOURS };
	if (shape == PHASED)
		return (struct phase){ below(NR_BEHAVIOURS),
				       (500 + below(3501)) * ITERATIONS_PER_US };
	if (index % 2)
		return (struct phase){ 1 + below(NR_BEHAVIOURS - 1),
				       (20 + below(61)) * ITERATIONS_PER_US };
	return (struct phase){ ARITHMETIC, (1 + below(1000)) * ITERATIONS_PER_US };
}

static const char *write_plan(enum shape shape, unsigned int seed, unsigned int milliseconds)
{
	static struct phases_plan plan = { .encodings = ENCODINGS };

	chance_seed((test_seed() - 1) * MOST_RUNS + seed + 1);
	plan.iterations = (uint64_t)milliseconds * 1000 * ITERATIONS_PER_US;
	plan.nr_phases = MOST_PHASES - MOST_PHASES % (2 * NR_BEHAVIOURS);
	for (unsigned int i = 0; i < plan.nr_phases; i++)
		plan.phases[i] = next_phase(shape, i, seed);
	return scratch_file("plan", &plan, sizeof(plan));
}

static int score(const struct count_table *table, void *data)
{
	struct tally *tally = data;

	MUST(table->nr_events == PHASES_EVENTS);
	for (unsigned int i = 0; i < PHASES_EVENTS; i++) {
		const struct count *count = &table->total.counts[i];
		double truth = (double)tally->truth.counts[i];
		double error = fabs(count->value / truth - 1);

		MUST(count_has_value(count) && truth > 0);
		tally->given += !isnan(count->low);
		tally->covered += count->low <= truth && truth <= count->high;
		tally->errors += error;
		tally->squares += error * error;
		tally->worst = fmax(tally->worst, error);
		tally->half_widths[tally->nr++] = (count->high - count->low) / 2 / truth;
	}
	return 0;
}

static void run_plan(const char *tool, const char *plan, struct tally *tally)
{
	const char *counts = scratch_path("counts");
	struct error error;
	char prefix[512];
	struct run run;

	snprintf(prefix, sizeof(prefix), tool, counts);
	run = run_shell("%s %s <%s", prefix, WORKLOAD("phases"), plan);
	if (run.status || run.out_size != sizeof(tally->truth))
		ksft_exit_fail_msg("%s failed: %s\n", prefix, run.err);
	memcpy(&tally->truth, run.out, sizeof(tally->truth));
	tally->instructions += (double)tally->truth.instructions;
	run_free(&run);
	if (strcmp(tool, BY_NOBODY) != 0 && import_counts(counts, score, tally, &error))
		ksft_exit_fail_msg("%s\n", error.text);
}

static int compare_doubles(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double width_to_error(struct tally *tally)
{
	qsort(tally->half_widths, tally->nr, sizeof(double), compare_doubles);
	return tally->half_widths[tally->nr / 2] / sqrt(tally->squares / tally->nr);
}

static void compare_with_perf(const struct tally *ours, unsigned int runs, unsigned int length)
{
	struct tally perf = { 0 }, bare = { 0 };
	double cost, ratio;

	for (unsigned int seed = 0; seed < runs; seed++)
		run_plan(BY_PERF, write_plan(PHASED, seed, length), &perf);
	/* Every plan has the same number of instructions. */
	run_plan(BY_NOBODY, write_plan(PHASED, 0, length), &bare);
	cost = ours->instructions * PHASES_EVENTS / ours->nr / bare.instructions - 1;
	ratio = (ours->errors / ours->nr) / (perf.errors / perf.nr);
	ksft_print_msg("pmustall: mean error %.2f%%, worst %.2f%%, %.2f%% more instructions\n",
		       100 * ours->errors / ours->nr, 100 * ours->worst, 100 * cost);
	ksft_print_msg("perf:     mean error %.2f%%, worst %.2f%%, %.2f%% more instructions\n",
		       100 * perf.errors / perf.nr, 100 * perf.worst,
		       100 * (perf.instructions / runs / bare.instructions - 1));
	ksft_test_result(ratio <= 0.25, "the mean error is %.3f of perf's, at most 0.25\n", ratio);
	ksft_test_result(cost <= 0.02, "rotating costs at most 2%% more instructions\n");
}

/* Of @nr true 95% intervals, fewer than this hold the truth less than once in 100 tries. */
static unsigned int least_covered(unsigned int nr)
{
	double chance = pow(0.95, nr), sum = chance;
	unsigned int misses = 0;

	for (; sum < 0.99; sum += chance, misses++)
		chance *= 0.05 / 0.95 * (nr - misses) / (misses + 1);
	return nr - misses;
}

static void judge_intervals(struct tally *tallies, double widest)
{
	unsigned int covered = 0, nr = 0;

	for (enum shape shape = 0; shape < NR_SHAPES; shape++) {
		struct tally *tally = &tallies[shape];

		ksft_print_msg(
			"%-8s  %3u of %3u intervals hold the truth; RMS error %5.2f%%; median half-width %.2f times that\n",
			shape_names[shape], tally->covered, tally->nr,
			100 * sqrt(tally->squares / tally->nr), width_to_error(tally));
		covered += tally->covered;
		nr += tally->nr;
	}
	ksft_test_result(covered >= least_covered(nr),
			 "%u of %u intervals hold the truth, at least %u\n", covered, nr,
			 least_covered(nr));
	ksft_test_result(width_to_error(&tallies[PHASED]) <= widest,
			 "the phased half-width is at most %.0f times the RMS error\n", widest);
}

/* The reader's turns are longer than the module's, so the runs are too. */
static void judge_via_perf(struct tally *tallies)
{
	ksft_set_plan(NR_SHAPES);
	for (enum shape shape = 0; shape < NR_SHAPES; shape++) {
		struct tally *tally = &tallies[shape];

		for (unsigned int seed = 0; seed < MOST_RUNS; seed++)
			run_plan(BY_STAT_VIA_PERF,
				 write_plan(shape, seed, shape == PHASED ? 200 : 100), tally);
		ksft_test_result(
			tally->given && tally->covered >= 0.9 * tally->given,
			"%s: %u of %u intervals hold the truth, at least 90%%; %u counts have none; RMS error %.2f%%\n",
			shape_names[shape], tally->covered, tally->given, tally->nr - tally->given,
			100 * sqrt(tally->squares / tally->nr));
	}
}

static void judge_module(struct tally *tallies, bool is_short)
{
	unsigned int runs = is_short ? SHORT_RUNS : MOST_RUNS;
	unsigned int phased_ms = is_short ? 80 : 200, other_ms = is_short ? 30 : 80;

	ksft_set_plan(4);
	for (enum shape shape = 0; shape < NR_SHAPES; shape++)
		for (unsigned int seed = 0; seed < runs; seed++)
			run_plan(BY_STAT,
				 write_plan(shape, seed, shape == PHASED ? phased_ms : other_ms),
				 &tallies[shape]);
	compare_with_perf(&tallies[PHASED], is_short ? SHORT_RUNS_OF_PERF : runs, phased_ms);
	judge_intervals(tallies, is_short ? 4 : 3);
}

int main(int argc, char **argv)
{
	const char *option = argc > 1 ? argv[1] : "";
	static struct tally tallies[NR_SHAPES];

	ksft_print_header();
	if (strcmp(model_profile(), "core2") != 0 || !has_icount())
		ksft_exit_skip("needs the core2 profile with one CPU\n");
	/* perf would have a counter fewer, or a fixed one taken. */
	write_setting(WATCHDOG_SETTING, "0");
	model_force_tracing(true);
	if (!strcmp(option, "--via-perf"))
		judge_via_perf(tallies);
	else
		judge_module(tallies, !strcmp(option, "--short"));
	model_force_tracing(false);
	write_setting(WATCHDOG_SETTING, "1");
	ksft_finished();
}
