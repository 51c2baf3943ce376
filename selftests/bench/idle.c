// SPDX-License-Identifier: GPL-2.0
/*
 * `stat -a` with eleven events, and `stalls -a`, on a CPU that is mostly idle. The truth is what
 * the same job counts without multiplexing, so whatever rotating adds is held against it. Needs
 * one Skylake CPU under -icount. "--short" judges only the mean, which chance moves little.
 */
#include <kselftest.h>
#include <math.h>
#include <string.h>

#include "lib/machine.h"
#include "lib/must.h"
#include "lib/run.h"
#include "vm/model/control.h"

#define NR_ROTATING 10
#define PER_RUN 4
/* Misses differ by a tenth from run to run, with the addresses that the kernel picks. */
#define TRUTH_RUNS 16

static const char *const rotating[NR_ROTATING] = {
	"instructions:u",  "instructions:k",  "branches:u",   "branches:k",
	"branch-misses:u", "branch-misses:k", "cache-misses", "cache-references",
	"L1-dcache-loads", "r010e",
};

static const char *const nodes[] = { "frontend_bound", "bad_speculation", "backend_bound",
				     "retiring" };

struct job {
	unsigned int rate, wake_ups, long_every;
};

struct tally {
	unsigned int nr, covered;
	double ratios;
};

static struct json_object *measure(const char *command, struct job job)
{
	struct run run = run_shell(
		"$READER %s -a --json -o /tmp/idle.json %s %u %u %u && cat /tmp/idle.json", command,
		WORKLOAD("wakeups"), job.rate, job.wake_ups, job.long_every);

	if (run.status)
		ksft_exit_fail_msg("%s failed: %s\n", command, run.err);
	return parse_json(run.out);
}

/* Instructions come first, and so take their fixed counter. */
static struct json_object *count(unsigned int first, unsigned int end, struct job job)
{
	char command[512] = "stat -e instructions", *next = strchr(command, 0);

	for (unsigned int i = first; i < end && i < NR_ROTATING; i++)
		next = stpcpy(stpcpy(next, ","), rotating[i]);
	return measure(command, job);
}

static void find_truth(struct job job, unsigned int runs, double *truth)
{
	for (unsigned int run = 0; run < runs; run++) {
		struct json_object *counts = NULL;

		for (unsigned int i = 0; i < NR_ROTATING; i++) {
			if (i % PER_RUN == 0)
				counts = count(i, i + PER_RUN, job);
			MUST(!strcmp(json_string_at(counts, "/events/%u/status", 1 + i % PER_RUN),
				     "exact"));
			truth[i] +=
				json_double_at(counts, "/events/%u/count", 1 + i % PER_RUN) / runs;
		}
	}
}

static bool holds(struct json_object *interval, double truth)
{
	return json_double_at(interval, "/low") <= truth &&
	       truth <= json_double_at(interval, "/high");
}

static void score(struct tally *tally, struct json_object *event, double truth)
{
	tally->nr++;
	tally->ratios += json_double_at(event, "/count") / truth;
	tally->covered += holds(event, truth);
}

static void judge_stat(struct job job, unsigned int runs, bool is_short)
{
	struct tally all = { 0 }, each[NR_ROTATING] = { 0 };
	double truth[NR_ROTATING] = { 0 }, mean;

	find_truth(job, is_short ? 1 : TRUTH_RUNS, truth);
	while (runs--) {
		struct json_object *counts = count(0, NR_ROTATING, job);

		for (unsigned int i = 0; i < NR_ROTATING; i++) {
			score(&all, json_at(counts, "/events/%u", 1 + i), truth[i]);
			score(&each[i], json_at(counts, "/events/%u", 1 + i), truth[i]);
		}
	}
	for (unsigned int i = 0; i < NR_ROTATING; i++)
		ksft_print_msg("%-18s %2u of %u intervals hold; the mean is %.3f of the truth\n",
			       rotating[i], each[i].covered, each[i].nr,
			       each[i].ratios / each[i].nr);
	mean = is_short ? each[1].ratios / each[1].nr : all.ratios / all.nr;
	/* A long wake-up is a busy CPU, whose few kernel events the rotation's interrupts add to. */
	if (job.long_every)
		ksft_print_msg("with long wake-ups, the mean estimate is %.3f of the truth\n",
			       mean);
	else
		ksft_test_result(fabs(mean - 1) <= (is_short ? 0.25 : 0.05),
				 "%u wake-ups a second: the mean estimate is %.3f of the truth\n",
				 job.rate, mean);
	if (!is_short)
		ksft_test_result(all.covered >= 0.9 * all.nr, "%u of %u intervals hold the truth\n",
				 all.covered, all.nr);
}

static void judge_stalls(struct job job, unsigned int runs)
{
	double truth[ARRAY_SIZE(nodes)] = { 0 }, means[ARRAY_SIZE(nodes)] = { 0 };
	unsigned int covered = 0, nr = runs * ARRAY_SIZE(nodes);

	for (unsigned int run = 0; run < TRUTH_RUNS; run++) {
		struct json_object *exact = measure("stalls -l 1", job);

		for (unsigned int i = 0; i < ARRAY_SIZE(nodes); i++)
			truth[i] += json_double_at(exact, "/percent/%s", nodes[i]) / TRUTH_RUNS;
	}
	for (unsigned int run = 0; run < runs; run++) {
		struct json_object *deeper = measure("stalls", job);

		for (unsigned int i = 0; i < ARRAY_SIZE(nodes); i++) {
			means[i] += json_double_at(deeper, "/percent/%s", nodes[i]) / runs;
			covered += holds(json_at(deeper, "/intervals/%s", nodes[i]), truth[i]);
		}
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(nodes); i++)
		ksft_print_msg("%-18s %.1f%%, and %.1f%% with -l 1\n", nodes[i], means[i],
			       truth[i]);
	ksft_test_result(covered >= 0.9 * nr, "%u of %u of stalls' intervals hold -l 1's share\n",
			 covered, nr);
}

int main(int argc, char **argv)
{
	/* In the last, a few long wake-ups do most of the work, and each must take many turns. */
	static const struct job jobs[] = {
		{ 10, 100 }, { 100, 200 }, { 1000, 300 }, { 1000, 400, 100 }
	};
	bool is_short = argc > 1 && !strcmp(argv[1], "--short");

	ksft_print_header();
	if (strcmp(model_profile(), "skylake") != 0 || !has_icount())
		ksft_exit_skip("needs the skylake profile with one CPU\n");
	ksft_set_plan(is_short ? 1 : 3 * ARRAY_SIZE(jobs) - 1);
	write_setting(WATCHDOG_SETTING, "0");
	if (is_short)
		judge_stat(jobs[1], 3, true);
	for (unsigned int i = 0; !is_short && i < ARRAY_SIZE(jobs); i++) {
		judge_stat(jobs[i], 20, false);
		judge_stalls(jobs[i], 10);
	}
	write_setting(WATCHDOG_SETTING, "1");
	ksft_finished();
}
