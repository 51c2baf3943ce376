// SPDX-License-Identifier: GPL-2.0
/* Attribution of recorded samples, against the instructions that the emulated PMU blames. */
#include <inttypes.h>

#include "annotate/attribute.h"
#include "reader-test.h"
#include "scratch.h"
#include "synth.h"
#include "trace/sections.h"
#include "util/alloc.h"

#define MAX_SKID 30
#define SEED 1
#define GZIP "/usr/bin/gzip"

/* All but the counts are percentages of the samples. */
struct score {
	uint64_t samples, wrongly_certain;
	uint64_t exact, exact_and_right, exact_and_certain; /* with a valid address from IBS */
	double landed; /* the raw IP is the cause */
	double just_after; /* it is the next instruction to run, as with no skid at all */
	double certain; /* the right instruction is the only one given */
	double share; /* of the samples' parts, those that went to the right one */
	double listed; /* the right one is among those given */
};

static void score_sample(struct score *score, struct attributor *attributor,
			 const struct sample *sample)
{
	struct model_overflow truth = model_log_entry(score->samples++);
	struct place cause = samples_locate(attributor->samples, sample, truth.ip);
	struct attribution given = attribute(attributor, sample);
	uint64_t exact = sample_exact_ip(sample->raw);

	score->exact += exact != 0;
	score->exact_and_right += exact && exact == truth.ip;
	score->landed += truth.ip == sample->raw->ip;
	score->just_after += !truth.skid;
	for (size_t i = 0; i < given.nr; i++) {
		const struct place *place = &given.blames[i].place;
		bool right = place->function == cause.function && place->address == cause.address;

		score->listed += right;
		score->share += right ? given.blames[i].fraction : 0;
		score->certain += right && given.method != METHOD_SPLIT;
		score->exact_and_certain += exact && right && given.method != METHOD_SPLIT;
		score->wrongly_certain += !right && given.method != METHOD_SPLIT;
	}
}

static struct score score_trace(const char *path)
{
	struct error error;
	struct trace_reader *reader = trace_open(path, TRACE_SYMBOLS_FIRST, &error);
	struct samples *samples =
		reader ? samples_open(reader, &(struct samples_options){}, &error) : NULL;
	struct attributor *attributor = attributor_new(samples, DEFAULT_MAX_SKID);
	struct score score = {};
	struct sample sample;

	MUST(samples);
	while (samples_next(samples, &sample, &error) > 0)
		score_sample(&score, attributor, &sample);
	/* Samples are paired with overflows by their order. The last may not have arrived. */
	MUST(score.samples > 100 && model_log_length() - score.samples <= 1);
	score.landed *= 100.0 / (double)score.samples;
	score.just_after *= 100.0 / (double)score.samples;
	score.certain *= 100.0 / (double)score.samples;
	score.share *= 100.0 / (double)score.samples;
	score.listed *= 100.0 / (double)score.samples;
	attributor_free(attributor);
	samples_close(samples);
	return score;
}

static struct score record(struct __test_metadata *_metadata, const char *options,
			   const char *command)
{
	const char *path = scratch_path("trace");
	struct score score;
	struct run run;

	model_set_random_skid(0, MAX_SKID, SEED);
	model_log_clear();
	run = run_shell("$READER record -o %s %s -- %s >/dev/null", path, options, command);
	ASSERT_EQ(0, run.status) TH_LOG("%s", run.err);
	score = score_trace(path);
	TH_LOG("%s: %" PRIu64
	       " samples; right and certain %.1f%%, right share %.1f%%, listed %.1f%%",
	       options, score.samples, score.certain, score.share, score.listed);
	TH_LOG("the raw IP is the cause in %.1f%%, and just after it in %.1f%%", score.landed,
	       score.just_after);
	EXPECT_EQ(0, score.wrongly_certain);
	return score;
}

#define COMPRESS GZIP " -c " GZIP

#define REQUIRE_LONG_BRANCH_RECORDS()                                   \
	REQUIRE(on_model() && has_feature(PMUSTALL_FEATURE_BRANCHES) && \
			first_cpu().branch_depth >= 16,                 \
		"needs the emulated PMU, with branch records that can be filtered")

TEST_F(pmu, gzip_with_branch_records)
{
	REQUIRE_LONG_BRANCH_RECORDS();
	EXPECT_TRUE(record(_metadata, "-e instructions:u -c 10007 -b", COMPRESS).certain >= 95);
}

TEST_F(pmu, gzip_by_control_flow)
{
	struct score score;

	REQUIRE_MODEL();
	REQUIRE_COUNTERS();
	score = record(_metadata, "-e instructions:u -c 10007", COMPRESS);
	EXPECT_TRUE(score.share > 3 * score.landed);
	/* The others have a path that leaves the function, where control flow ends. */
	EXPECT_TRUE(score.listed >= 75);
}

TEST_F(pmu, gzip_with_ibs)
{
	struct score score;

	REQUIRE(on_model() && has_feature(PMUSTALL_FEATURE_IBS_OP), "needs the emulated IBS");
	score = record(_metadata, "-e cycles:p -c 20000", COMPRESS);
	TH_LOG("%" PRIu64 " samples have an address", score.exact);
	EXPECT_EQ(score.exact, score.exact_and_right);
	EXPECT_EQ(score.exact, score.exact_and_certain);
	/*
	 * An op of an interrupt's entry or within a REP has none. Chance decides which samples
	 * fall on those: about 1%, with a standard deviation of 0.3.
	 */
	EXPECT_GT(score.exact, score.samples * 97 / 100);
}

/* The candidates that annotate lists, and the culprit's place among them: 1 is first, 0 none. */
struct verdict {
	size_t nr_candidates, rank;
	double share; /* the percentage of the samples that it gets */
};

static struct verdict find_culprit(struct __test_metadata *_metadata, const char *options,
				   const char *loop)
{
	struct score score =
		record(_metadata, options, xasprintf("%s %s", WORKLOAD("culprit"), loop));
	struct json_object *document =
		parse_json(run_reader("annotate", "--json", scratch_path("trace")).out);
	uint64_t culprit = strtoull(json_string_at(document, "/instructions/0/address"), NULL, 16) +
			   strtoull(run_command(WORKLOAD("culprit"), loop, "where").out, NULL, 10);
	struct verdict verdict = { .nr_candidates = json_object_array_length(
					   json_at(document, "/candidates")),
				   .share = score.share };

	for (size_t i = 0; i < verdict.nr_candidates; i++)
		if (strtoull(json_string_at(document, "/candidates/%zu", i), NULL, 16) == culprit)
			verdict.rank = i + 1;
	TH_LOG("%s: the culprit is candidate %zu of %zu", loop, verdict.rank,
	       verdict.nr_candidates);
	EXPECT_STREQ(loop, json_string_at(document, "/symbol"));
	EXPECT_TRUE(score.listed >= 95);
	return verdict;
}

static bool is_first_and_alone(struct verdict verdict)
{
	return verdict.rank == 1 && verdict.nr_candidates == 1;
}

/* With a shorter period the module would throttle, and overflows would have no sample. */
#define LOAD_MISSES "-e MEM_LOAD_RETIRED.L1_MISS:u -c 521"
#define BRANCH_MISSES "-e branch-misses:u -c 521 -b"

TEST_F(pmu, one_load_of_five_misses)
{
	REQUIRE(!strcmp(model_profile(), "skylake"), "needs the emulated Skylake");
	EXPECT_TRUE(is_first_and_alone(find_culprit(_metadata, LOAD_MISSES, "loads_apart")));
	EXPECT_NE(0, find_culprit(_metadata, LOAD_MISSES, "loads_close").rank);
}

TEST_F(pmu, one_branch_of_five_is_random)
{
	struct verdict crowded;

	REQUIRE_LONG_BRANCH_RECORDS();
	EXPECT_TRUE(is_first_and_alone(find_culprit(_metadata, BRANCH_MISSES, "branches_apart")));
	crowded = find_culprit(_metadata, BRANCH_MISSES, "branches_close");
	EXPECT_EQ(1, crowded.rank);
	EXPECT_TRUE(crowded.share >= 80);
	EXPECT_LT(90, json_u64_at(report_json(scratch_path("trace")), "/branches/rows/0/percent"));
}

TEST_HARNESS_MAIN
