// SPDX-License-Identifier: GPL-2.0
/* Overflows, skid, branch records and IBS on the emulated PMU, as Linux's own driver sees them. */
#include <sys/mman.h>

#include "model_test.h"

#define PERIOD 20011
#define SLED_LENGTH 1000 /* one-byte NOPs, so that an address counts instructions */
#define SLED_CALLS 410
#define SAMPLES 20 /* the whole periods in that many calls */

static void (*sled)(void);

static void slide(void)
{
	for (int i = 0; i < SLED_CALLS; i++)
		sled();
}

static void build_sled(void)
{
	uint8_t *code = mmap(NULL, SLED_LENGTH + 1, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(code != MAP_FAILED);
	memset(code, 0x90, SLED_LENGTH);
	code[SLED_LENGTH] = 0xc3;
	sled = (void *)code;
}

/* Returns how many different skids the samples had. */
static int check_skid(struct __test_metadata *_metadata, uint32_t min, uint32_t max)
{
	struct referee_sample *samples;
	uint64_t skids_seen = 0;
	size_t nr, checked = 0;

	model_set_random_skid(min, max, 1);
	model_log_clear();
	nr = referee_sample(referee_raw(0xc0), PERIOD, slide, &samples);
	EXPECT_BETWEEN(nr, SAMPLES, SAMPLES + 1);
	EXPECT_EQ(model_log_length(), nr);
	for (size_t i = 0; i < nr; i++) {
		struct model_overflow cause = model_log_entry(i);

		/* An interrupt during the skid takes the PMI into the kernel; Linux 7 then gives 0. */
		if (cause.ip - (uintptr_t)sled >= SLED_LENGTH - max || (int64_t)samples[i].ip <= 0)
			continue;
		EXPECT_BETWEEN(cause.skid, min, max);
		EXPECT_EQ(cause.ip + 1 + cause.skid, samples[i].ip);
		skids_seen |= 1ULL << cause.skid;
		checked++;
	}
	EXPECT_GT(checked, SAMPLES / 2);
	return __builtin_popcountll(skids_seen);
}

TEST_F(model, a_sample_lands_its_skid_after_the_overflow)
{
	build_sled();
	check_skid(_metadata, 0, 0);
	check_skid(_metadata, 3, 3);
	check_skid(_metadata, 40, 40);
	EXPECT_GT(check_skid(_metadata, 0, 30), 5);
}

static void spin_a_while(void)
{
	spin(1000000);
}

TEST_F(model, cycles_overflow_once_a_period)
{
	struct perf_event_attr cycles = referee_raw(cycles_encoding());
	uint64_t periods = referee_count_one(cycles, spin_a_while) / PERIOD;
	uint64_t nmis = true_tally(MODEL_NMIS), inside = true_tally(MODEL_NMI_INSTRUCTIONS);
	struct referee_sample *samples;
	size_t nr = referee_sample(cycles, PERIOD, spin_a_while, &samples);

	EXPECT_BETWEEN(nr, periods - 1, periods + 1);
	ASSERT_EQ(nr, true_tally(MODEL_NMIS) - nmis);
	EXPECT_BETWEEN((double)(true_tally(MODEL_NMI_INSTRUCTIONS) - inside) / nr, 1000, 4000);
	EXPECT_TRUE(in_spin(samples[nr / 2].ip));
}

static bool precise_is_hidden(void)
{
	uint64_t unused;

	/* Every form of LBR has a top of stack or a depth; IBS has a control register. */
	return !model_peek(MODEL_THIS_CPU, 0x1c9, &unused) &&
	       !model_peek(MODEL_THIS_CPU, 0x14cf, &unused) &&
	       !model_peek(MODEL_THIS_CPU, 0xc0011033, &unused);
}

static struct perf_event_attr with_branches(struct perf_event_attr attr)
{
	attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	return attr;
}

#define ONLY_WITH_LBR() ONLY_IF(this_core()->lbr_depth && !precise_is_hidden(), "needs an LBR")
#define ONLY_WITH_IBS()                                                      \
	ONLY_IF(this_core()->amd && !precise_is_hidden() && !on_linux_6_1(), \
		"needs IBS, and a perf that can keep it to one task")

TEST_F(model, branch_records_fill_the_stack)
{
	ONLY_WITH_LBR();
	struct referee_sample *samples, *sample;
	size_t nr = referee_sample(with_branches(referee_raw(0xc0)), 5 * PERIOD, spin_a_while,
				   &samples);

	ASSERT_GT(nr, 10);
	sample = &samples[nr / 2];
	ASSERT_EQ(this_core()->lbr_depth, sample->nr_branches);
	for (size_t i = 0; i < sample->nr_branches; i++) {
		uint64_t from = sample->branches[i].from, to = sample->branches[i].to;

		EXPECT_TRUE(in_spin(from) && in_spin(to) && to < from);
		EXPECT_FALSE((bool)sample->branches[i].mispred);
	}
}

/* Each call goes somewhere else than the last, so each is mispredicted. */
static void enter_sled_anywhere(void)
{
	for (int i = 0; i < 20000; i++)
		((void (*)(void))((uintptr_t)sled + SLED_LENGTH - 1 - i % 7))();
}

TEST_F(model, branch_records_freeze_at_the_overflow_not_at_the_pmi)
{
	ONLY_WITH_LBR();
	uint64_t mispredicts = core_is("nehalem") ? 0x7f89 : this_core()->amd ? 0xc3 : 0xc5;
	struct referee_sample *samples;
	size_t nr;

	build_sled();
	model_set_skid(100);
	nr = referee_sample(with_branches(referee_raw(mispredicts)), 1009, enter_sled_anywhere,
			    &samples);
	ASSERT_GT(nr, 10);
	for (size_t i = 0; i < nr; i++) {
		ASSERT_GT(samples[i].nr_branches, 0);
		EXPECT_EQ(model_log_entry(i).ip, samples[i].branches[0].from);
		EXPECT_EQ(!core_is("core2"), (bool)samples[i].branches[0].mispred);
	}
}

TEST_F(model, ibs_gives_the_tagged_instruction_whatever_the_skid)
{
	ONLY_WITH_IBS();
	const uint64_t count_ops = 1 << 19;
	struct perf_event_attr ibs = { .type = referee_pmu_type("ibs_op"), .config = count_ops };
	struct referee_sample *samples;
	size_t nr, exact = 0;

	build_sled();
	model_set_skid(25);
	nr = referee_sample(ibs, PERIOD & ~0xf, slide, &samples);
	ASSERT_GE(nr, SAMPLES - 1);
	for (size_t i = 0; i < nr; i++)
		exact += samples[i].ip == model_log_entry(i).ip;
	/* One sample may be of an interrupt's entry, which has no valid address. */
	EXPECT_GE(exact, nr - 1);
}

TEST_F(model, perf_offers_only_the_precise_sources_that_are_there)
{
	struct perf_event_attr lbr = with_branches(referee_raw(0xc0));
	bool there = !precise_is_hidden();

	lbr.sample_period = PERIOD;
	lbr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	EXPECT_EQ(there && this_core()->lbr_depth, referee_open(lbr, -1) >= 0);
	EXPECT_EQ(there && this_core()->amd, referee_pmu_type("ibs_op") >= 0);
}

/* How many lines of `perf script -F @field` have @pattern, after a `perf record @options`. */
static long lines_from_stock_perf(const char *options, const char *field, const char *pattern)
{
	struct run run = run_shell("perf record -q --no-bpf-event -B -N -o /tmp/model.data %s %s &&"
				   "perf script -i /tmp/model.data -F %s | grep -c '%s'",
				   options, WORKLOAD("loop"), field, pattern);

	fputs(run.err, stderr);
	return strtol(run.out, NULL, 10);
}

#define ONLY_WHEN_LONG() ONLY_IF(getenv("PMUSTALL_LONG"), "slow: set PMUSTALL_LONG")

TEST_F_TIMEOUT(model, stock_perf_records_branches, 120)
{
	ONLY_WITH_LBR();
	ONLY_WHEN_LONG();
	EXPECT_EQ(20, lines_from_stock_perf("-b -e instructions:u -c 100000", "brstacksym",
					    "^ *loop+0x3/loop+0x0/"));
}

TEST_F_TIMEOUT(model, stock_perf_records_ibs, 120)
{
	ONLY_WITH_IBS();
	ONLY_WHEN_LONG();
	/* The loop's two million instructions issue four a cycle on Bulldozer, and six on Zen. */
	long expected = 2000000 / (core_is("bulldozer") ? 4 : 6) / 16000;

	EXPECT_BETWEEN(lines_from_stock_perf("-e ibs_op// -c 16000", "ip,sym", " loop$"),
		       expected - 2, expected + 4);
}

TEST_HARNESS_MAIN
