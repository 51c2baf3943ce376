// SPDX-License-Identifier: GPL-2.0
/* Attribution of recorded samples, against the instructions that the emulated PMU blames. */
#include <inttypes.h>
#include <sched.h>

#include "annotate/attribute.h"
#include "kernel.h"
#include "measure/session.h"
#include "measure/skid.h"
#include "reader-test.h"
#include "scratch.h"
#include "synth.h"
#include "trace/sections.h"
#include "util/alloc.h"

#define SEED 1
#define GZIP "/usr/bin/gzip"

struct range {
	unsigned int least, most;
};

static const struct range short_skid = { 0, 30 };
static const struct range skids[] = { { 0, 30 }, { 60, 90 }, { 100, 300 } };

/* All but the counts are percentages of the samples. */
struct score {
	uint64_t samples, wrongly_certain;
	uint64_t next_overflow; /* in the model's log */
	uint64_t measured_skid;
	struct hash_table caused; /* the true number of samples, by address in workloads/culprit */
	uint64_t exact, exact_and_right, exact_and_certain; /* with an address from PEBS or IBS */
	double landed; /* the raw IP is the cause */
	double just_after; /* it is the next instruction to run, as with no skid at all */
	double certain; /* the right instruction is the only one given */
	double share; /* of the samples' parts, those that went to the right one */
	double listed; /* the right one is among those given */
};

/* IBS cannot be read and stopped at once. For an op that it tags in between, the next stands in. */
static bool was_tagged_while_stopping(const struct score *score,
				      const struct model_overflow *overflow,
				      const struct sample *sample)
{
	uint64_t exact = sample_exact_ip(sample->raw);

	return exact && exact != overflow->ip && is_kernel_address(overflow->ip) &&
	       exact == model_log_entry(score->next_overflow).ip;
}

/* The log begins with the recorder's own loop, at addresses that the command has not mapped. */
static struct model_overflow next_overflow(struct score *score, struct samples *samples,
					   const struct sample *sample)
{
	struct model_overflow overflow;

	do {
		MUST(score->next_overflow < model_log_length());
		overflow = model_log_entry(score->next_overflow++);
	} while (was_tagged_while_stopping(score, &overflow, sample) ||
		 (!score->samples &&
		  samples_locate(samples, sample, overflow.ip).function == samples->unknown));
	score->samples++;
	return overflow;
}

static uint64_t *caused_at(struct score *score, uint64_t address)
{
	return hash_get(&score->caused, address, 0) ?:
		       hash_set(&score->caused, address, 0, xcalloc(1, sizeof(uint64_t)));
}

static void score_sample(struct score *score, struct attributor *attributor,
			 const struct sample *sample)
{
	struct model_overflow truth = next_overflow(score, attributor->samples, sample);
	struct place cause = samples_locate(attributor->samples, sample, truth.ip);
	struct attribution given = attribute(attributor, sample);
	uint64_t exact = sample_exact_ip(sample->raw);
	bool listed = false;

	*caused_at(score, cause.address) += !strcmp(cause.function->object->name, "culprit");
	score->exact += exact != 0;
	score->exact_and_right += exact && exact == truth.ip;
	score->landed += truth.ip == sample->raw->ip;
	score->just_after += !truth.skid;
	for (size_t i = 0; i < given.nr; i++) {
		const struct place *place = &given.blames[i].place;

		if (place->function != cause.function || place->address != cause.address)
			continue;
		listed = true;
		score->share += given.blames[i].fraction;
	}
	score->listed += listed;
	score->certain += listed && given.complete && given.nr == 1;
	score->exact_and_certain += exact && listed && given.complete && given.nr == 1;
	score->wrongly_certain += !listed && given.complete;
}

static struct score score_trace(const char *path)
{
	struct error error;
	struct trace_reader *reader = trace_open(path, TRACE_SYMBOLS_FIRST, &error);
	struct samples *samples =
		reader ? samples_open(reader, &(struct samples_options){}, &error) : NULL;
	struct attributor *attributor;
	struct score score = {};
	struct sample sample;

	if (!samples)
		errx(EXIT_FAILURE, "%s", error.text);
	attributor = attributor_new(samples, MEASURED_SKID);
	while (samples_next(samples, &sample, &error) > 0)
		score_sample(&score, attributor, &sample);
	/* Samples are paired with overflows by their order. The last may not have arrived. */
	MUST(score.samples > 100 && model_log_length() - score.next_overflow <= 1);
	score.measured_skid = samples->summary.skid.most;
	score.landed *= 100.0 / (double)score.samples;
	score.just_after *= 100.0 / (double)score.samples;
	score.certain *= 100.0 / (double)score.samples;
	score.share *= 100.0 / (double)score.samples;
	score.listed *= 100.0 / (double)score.samples;
	attributor_free(attributor);
	samples_close(samples);
	return score;
}

static struct score record(struct __test_metadata *_metadata, struct range skid,
			   const char *options, const char *command)
{
	const char *path = scratch_path("trace");
	struct score score;
	struct run run;

	model_set_random_skid(skid.least, skid.most, SEED);
	model_log_clear();
	run = run_shell("$READER record -o %s %s -- %s >/dev/null", path, options, command);
	ASSERT_EQ(0, run.status) TH_LOG("%s", run.err);
	score = score_trace(path);
	TH_LOG("skid %u-%u, %s: %" PRIu64
	       " samples; right and certain %.1f%%, right share %.1f%%, listed %.1f%%",
	       skid.least, skid.most, options, score.samples, score.certain, score.share,
	       score.listed);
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
	EXPECT_TRUE(
		record(_metadata, short_skid, "-e instructions:u -c 10007 -b", COMPRESS).certain >=
		95);
}

TEST_F(pmu, gzip_by_control_flow)
{
	struct score score;

	REQUIRE_MODEL();
	REQUIRE_COUNTERS();
	score = record(_metadata, short_skid, "-e instructions:u -c 10007", COMPRESS);
	EXPECT_TRUE(score.share > 3 * score.landed);
	/* The others have a path through an indirect branch, where control flow ends. */
	EXPECT_TRUE(score.listed >= 90);
}

TEST_F_TIMEOUT(pmu, gzip_with_a_long_skid, 200)
{
	REQUIRE_LONG_BRANCH_RECORDS();
	for (size_t i = 1; i < ARRAY_SIZE(skids); i++) {
		record(_metadata, skids[i], "-e instructions:u -c 100003 -b", COMPRESS);
		record(_metadata, skids[i], "-e instructions:u -c 100003", COMPRESS);
		record(_metadata, skids[i], "-e branch-misses:u -c 1009 -b", COMPRESS);
	}
}

TEST_F(pmu, a_countdown_is_charged_to_its_dec)
{
	struct json_object *document;

	REQUIRE_MODEL();
	REQUIRE_COUNTERS();
	record(_metadata, (struct range){ 4, 4 }, "-e instructions:u -c 4000",
	       WORKLOAD("countdown"));
	document = parse_json(run_reader("annotate", "--json", scratch_path("trace")).out);
	EXPECT_STREQ("dec %ecx", json_string_at(document, "/instructions/1/text"));
	EXPECT_EQ(4, json_u64_at(document, "/measured_skid"));
	TH_LOG("the DEC has %.2f%%",
	       json_double_at(document, "/instructions/1/attributed_percent"));
	EXPECT_TRUE(json_double_at(document, "/instructions/1/attributed_percent") >= 98);
}

TEST_F(pmu, gzip_with_ibs)
{
	struct score score;

	REQUIRE(on_model() && has_feature(PMUSTALL_FEATURE_IBS_OP), "needs the emulated IBS");
	score = record(_metadata, short_skid, "-e cycles:p -c 20000", COMPRESS);
	TH_LOG("%" PRIu64 " samples have an address", score.exact);
	EXPECT_EQ(score.exact, score.exact_and_right);
	EXPECT_EQ(score.exact, score.exact_and_certain);
	/*
	 * An op of an interrupt's entry or within a REP has none. Chance decides which samples
	 * fall on those: about 1%, with a standard deviation of 0.3.
	 */
	EXPECT_GT(score.exact, score.samples * 97 / 100);
}

TEST_F(pmu, ibs_through_perf_events)
{
	REQUIRE(on_model() && has_feature(PMUSTALL_FEATURE_IBS_OP), "needs the emulated IBS");
	struct json_object *report;

	snapshot_forget(&self->before);
	model_set_random_skid(100, 300, SEED);
	ASSERT_EQ(0, run_reader("record", "--via", "perf", "-a", "-e", "cycles:up", "-c", "20000",
				"-o", scratch_path("trace"), WORKLOAD("culprit"), "loads_called")
			     .status);
	report = report_json(scratch_path("trace"));
	/* Its one load takes most of the cycles, and no interrupt can land that soon. */
	EXPECT_STREQ("loads_called_culprit", json_string_at(report, "/rows/0/symbol"));
	EXPECT_GT(json_u64_at(report, "/events/0/exact/landed_elsewhere"),
		  json_u64_at(report, "/events/0/samples") / 2);
	EXPECT_EQ(NULL, strstr(run_reader("dump", "--json", scratch_path("trace")).out,
			       "\"exact_ip\":\"0xffff"));
}

/* The candidates that annotate lists, and the culprit's place among them: 1 is first, 0 none. */
struct verdict {
	size_t nr_candidates, rank;
	double share; /* the percentage of the samples that it gets */
};

static uint64_t address_at(struct json_object *entry, const char *pointer)
{
	return strtoull(json_string_at(entry, "%s", pointer), NULL, 16);
}

static void check_bounds(struct __test_metadata *_metadata, struct json_object *list,
			 struct score *score)
{
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		struct json_object *entry = json_object_array_get_idx(list, i);
		uint64_t truth = *caused_at(score, address_at(entry, "/address"));

		EXPECT_LE(json_u64_at(entry, "/least"), truth);
		EXPECT_GE(json_u64_at(entry, "/most"), truth);
	}
}

static struct verdict find_culprit(struct __test_metadata *_metadata, struct range skid,
				   const char *options, const char *loop)
{
	struct score score =
		record(_metadata, skid, options, xasprintf("%s %s", WORKLOAD("culprit"), loop));
	struct json_object *document =
		parse_json(run_reader("annotate", "--json", scratch_path("trace")).out);
	struct json_object *elsewhere = json_at(document, "/candidates_elsewhere");
	size_t nr_here = json_object_array_length(json_at(document, "/candidates"));
	uint64_t culprit = strtoull(run_command(WORKLOAD("culprit"), loop, "where").out, NULL, 10);
	struct verdict verdict = { .nr_candidates = nr_here + json_object_array_length(elsewhere),
				   .share = score.share };

	for (size_t i = 0; i < verdict.nr_candidates; i++)
		if (address_at(document, i < nr_here ?
						 xasprintf("/candidates/%zu", i) :
						 xasprintf("/candidates_elsewhere/%zu/address",
							   i - nr_here)) == culprit)
			verdict.rank = i + 1;
	check_bounds(_metadata, json_at(document, "/instructions"), &score);
	check_bounds(_metadata, elsewhere, &score);
	TH_LOG("%s: the culprit is candidate %zu of %zu; measured skid %" PRIu64, loop,
	       verdict.rank, verdict.nr_candidates, score.measured_skid);
	EXPECT_NE(0, verdict.rank);
	EXPECT_LE(score.measured_skid, skid.most);
	EXPECT_GE(score.measured_skid, skid.most * 9 / 10);
	return verdict;
}

static bool is_first_and_alone(struct verdict verdict)
{
	return verdict.rank == 1 && verdict.nr_candidates == 1;
}

/* With a shorter period the module would throttle, and overflows would have no sample. */
#define LOAD_MISSES "-e MEM_LOAD_RETIRED.L1_MISS:u -c 521"
#define BRANCH_MISSES "-e branch-misses:u -c 521 -b"

TEST_F_TIMEOUT(pmu, one_load_of_five_misses, 200)
{
	REQUIRE(!strcmp(model_profile(), "skylake"), "needs the emulated Skylake");
	EXPECT_TRUE(is_first_and_alone(
		find_culprit(_metadata, short_skid, LOAD_MISSES, "loads_apart")));
	for (size_t i = 1; i < ARRAY_SIZE(skids); i++)
		find_culprit(_metadata, skids[i], LOAD_MISSES, "loads_apart");
}

#define REQUIRE_PEBS() \
	REQUIRE(on_model() && has_feature(PMUSTALL_FEATURE_PRECISE), "needs the emulated PEBS")

static const char *const ways[] = { "module", "perf" };

TEST_F_TIMEOUT(pmu, gzip_with_pebs, 200)
{
	REQUIRE_PEBS();
	snapshot_forget(&self->before);
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		struct score score = record(_metadata, skids[2],
					    xasprintf("--via %s -e cycles:upp -c 40009", ways[i]),
					    COMPRESS);
		struct json_object *event =
			json_at(report_json(scratch_path("trace")), "/events/0");

		EXPECT_EQ(score.samples, score.exact_and_right);
		EXPECT_EQ(score.samples, score.exact_and_certain);
		EXPECT_TRUE(score.landed < 10);
		EXPECT_TRUE(json_double_at(event, "/coverage") > 0.99);
		EXPECT_EQ(score.samples, json_u64_at(event, "/exact/samples"));
		EXPECT_GT(json_u64_at(event, "/exact/landed_elsewhere"), 0);
		EXPECT_GT(json_u64_at(event, "/exact/bytes_apart/median"), 0);
	}
}

TEST_F_TIMEOUT(pmu, pebs_names_the_one_of_five_close_loads, 200)
{
	REQUIRE_PEBS();
	snapshot_forget(&self->before);
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		EXPECT_TRUE(is_first_and_alone(find_culprit(
			_metadata, skids[2], xasprintf("--via %s -e r20d1:upp -c 521", ways[i]),
			"loads_close")));
}

TEST_F_TIMEOUT(pmu, loads_that_are_close_or_called, 200)
{
	REQUIRE(!strcmp(model_profile(), "skylake"), "needs the emulated Skylake");
	for (size_t i = 0; i < ARRAY_SIZE(skids); i++) {
		find_culprit(_metadata, skids[i], LOAD_MISSES, "loads_close");
		find_culprit(_metadata, skids[i], LOAD_MISSES, "loads_called");
	}
}

TEST_F(pmu, one_branch_of_five_is_random)
{
	struct verdict crowded;

	REQUIRE_LONG_BRANCH_RECORDS();
	EXPECT_TRUE(is_first_and_alone(
		find_culprit(_metadata, short_skid, BRANCH_MISSES, "branches_apart")));
	crowded = find_culprit(_metadata, short_skid, BRANCH_MISSES, "branches_close");
	EXPECT_EQ(1, crowded.rank);
	EXPECT_TRUE(crowded.share >= 80);
	EXPECT_LT(90, json_u64_at(report_json(scratch_path("trace")), "/branches/rows/0/percent"));
}

TEST_F_TIMEOUT(pmu, branches_with_a_long_skid, 200)
{
	REQUIRE_LONG_BRANCH_RECORDS();
	for (size_t i = 1; i < ARRAY_SIZE(skids); i++) {
		find_culprit(_metadata, skids[i], BRANCH_MISSES, "branches_apart");
		find_culprit(_metadata, skids[i], BRANCH_MISSES, "branches_close");
		find_culprit(_metadata, skids[i], "-e branch-misses:u -c 521", "branches_apart");
	}
}

static uint64_t time_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static struct skid measure_skid(uint64_t *nanoseconds)
{
	const struct target_options target = { .all_cpus = true };
	struct error error;
	struct session *session = session_open(&target, &error);
	struct skid skid;

	MUST(session);
	*nanoseconds = time_on(CLOCK_THREAD_CPUTIME_ID);
	skid = skid_measure(session);
	*nanoseconds = time_on(CLOCK_THREAD_CPUTIME_ID) - *nanoseconds;
	session_close(session, 0);
	return skid;
}

TEST_F(pmu, measuring_the_skid_is_short_and_leaves_nothing_behind)
{
	cpu_set_t before, after;
	uint64_t nanoseconds;

	REQUIRE_COUNTERS();
	REQUIRE_ICOUNT();
	/* It uses only CPUs that we may run on, and needs one of each core type. */
	unpin();
	MUST(!sched_getaffinity(0, sizeof(before), &before));
	EXPECT_LE(100, measure_skid(&nanoseconds).samples);
	MUST(!sched_getaffinity(0, sizeof(after), &after));
	EXPECT_TRUE(CPU_EQUAL(&before, &after));
	EXPECT_EQ(0, current_owner());
	TH_LOG("it took %" PRIu64 " ns", nanoseconds);
	EXPECT_GT(5000000, nanoseconds);
}

TEST_F(pmu, a_recording_goes_on_if_the_skid_cannot_be_measured)
{
	struct json_object *document;

	REQUIRE_MODEL();
	REQUIRE_COUNTERS();
	/* So late that the loop gets too few interrupts. */
	model_set_random_skid(100000, 100000, SEED);
	ASSERT_EQ(0, run_reader("record", "-e", "instructions:u", "-c", "200003", "-o",
				scratch_path("trace"), WORKLOAD("loop"))
			     .status);
	document = parse_json(run_reader("annotate", "--json", scratch_path("trace")).out);
	EXPECT_LT(5, json_u64_at(document, "/samples"));
	EXPECT_EQ(NULL, json_at(document, "/measured_skid"));
}

TEST_HARNESS_MAIN
