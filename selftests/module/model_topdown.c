// SPDX-License-Identifier: GPL-2.0
/* The vendors' top-down formulas, over perf's counts, must give the model's ground truth. */
#include "model_test.h"

#define STEPS 100000
#define CHAIN_LINES 65536 /* four times the last-level cache */
/* An earlier chase may have left a cache full of the chain. */
#define FEWEST_MISSES (STEPS - CHAIN_LINES / 4.0)
#define MOST_MISSES (1.01 * STEPS)
#define LEVEL_1 4
#define TOLERANCE 0.02

static struct line {
	struct line *next;
	char rest[56];
} chain[CHAIN_LINES];

static void link_chain(void)
{
	for (size_t i = 0; i < CHAIN_LINES; i++)
		chain[i].next = &chain[(i + 1) % CHAIN_LINES];
}

static void chase_pointers(void)
{
	static struct line *volatile resume = chain;
	struct line *at = resume;

	for (int i = 0; i < STEPS; i++)
		at = at->next;
	resume = at;
}

static void toss_coins(void)
{
	uint64_t random = 1;

	for (int i = 0; i < STEPS; i++) {
		random = random * 6364136223846793005ULL + 1442695040888963407ULL;
		if (random >> 63)
			__asm__ volatile("nop");
	}
}

static void do_arithmetic(void)
{
	spin(10 * STEPS);
}

static void (*work)(void);
static double truth[MODEL_ALL_SLOTS + 1];

static void work_and_note_truth(void)
{
	for (int i = 0; i <= MODEL_ALL_SLOTS; i++)
		truth[i] = (double)model_slots(MODEL_THIS_CPU, i, MODEL_USER);
	work();
	for (int i = 0; i <= MODEL_ALL_SLOTS; i++)
		truth[i] = (double)model_slots(MODEL_THIS_CPU, i, MODEL_USER) - truth[i];
}

static void count_group(const uint64_t *encodings, size_t nr, double *counts)
{
	struct perf_event_attr attrs[REFEREE_MAX_EVENTS];
	uint64_t raw[REFEREE_MAX_EVENTS];

	for (size_t i = 0; i < nr; i++)
		attrs[i] = referee_raw(encodings[i]);
	referee_count(attrs, nr, work_and_note_truth, raw);
	for (size_t i = 0; i < nr; i++)
		counts[i] = (double)raw[i];
}

#define COUNT_GROUP(counts, ...)                       \
	count_group((const uint64_t[]){ __VA_ARGS__ }, \
		    sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t), counts)

static void set_level_1(double *share, double slots, double retiring, double bad, double frontend)
{
	share[MODEL_RETIRING] = retiring / slots;
	share[MODEL_BAD_SPECULATION] = bad / slots;
	share[MODEL_FRONTEND_BOUND] = frontend / slots;
	share[MODEL_BACKEND_BOUND] = 1 - (retiring + bad + frontend) / slots;
}

static void measure_by_uops(double *share)
{
	bool skylake = core_is("skylake");
	double n[4], others[4];

	/* At most four events at once, since a KVM guest's cycles take a general counter. */
	COUNT_GROUP(others, 0x3c, 0x019c, skylake ? 0x140014a3 : 0x060006a3, 0x040004a3);
	COUNT_GROUP(n, 0x3c, 0x02c2, 0x010e, skylake ? 0x010d : 0x0100030d);
	set_level_1(share, 4 * n[0], n[1], n[2] - n[1] + 4 * n[3], others[1] * n[0] / others[0]);
	share[MODEL_MEMORY_BOUND] = share[MODEL_BACKEND_BOUND] * others[2] / others[3];
}

static void measure_icelake(double *share)
{
	double n[8];

	COUNT_GROUP(n, 0x0400, 0x8000, 0x8100, 0x8200, 0x8300, 0x0104010d, 0x140014a3, 0x040004a3);
	set_level_1(share, n[0], n[1], n[2] - 5 * n[5], n[3]);
	share[MODEL_MEMORY_BOUND] = share[MODEL_BACKEND_BOUND] * n[6] / n[7];
}

static void measure_by_metrics(double *share)
{
	double n[6];

	COUNT_GROUP(n, 0x0400, 0x8000, 0x8100, 0x8200, 0x8300, 0x8700);
	set_level_1(share, n[0], n[1], n[2], n[3]);
	share[MODEL_MEMORY_BOUND] = n[5] / n[0];
}

/* As a KVM guest must, which has neither the slots counter nor the metrics. */
static void measure_by_general_counters(double *share)
{
	double n[5];

	COUNT_GROUP(n, 0x01a4, 0x02c2, 0x04a4, 0x019c, 0x10a4);
	set_level_1(share, n[0], n[1], n[2], n[3]);
	share[MODEL_MEMORY_BOUND] = n[4] / n[0];
}

static void measure_skymont(double *share)
{
	double n[6];

	COUNT_GROUP(n, 0x3c, 0x02c2, 0x73, 0x019c, 0x02a4, 0x0174);
	set_level_1(share, 8 * n[0], n[1], n[2], n[3]);
	share[MODEL_MEMORY_BOUND] = (n[4] - n[5]) / (8 * n[0]);
}

static void measure_gracemont(double *share)
{
	double n[6];

	COUNT_GROUP(n, 0x3c, 0xc2, 0x73, 0x71, 0x74, 0x0174);
	set_level_1(share, 5 * n[0], n[1], n[2], n[3]);
	share[MODEL_MEMORY_BOUND] = (n[4] - n[5]) / (5 * n[0]);
}

static void measure_zen4(double *share)
{
	double n[6];

	COUNT_GROUP(n, 0x76, 0xc1, 0x07aa, 0x1000001a0, 0xa2d6, 0x02d6);
	set_level_1(share, 6 * n[0], n[1], n[2] - n[1], n[3]);
	share[MODEL_MEMORY_BOUND] = share[MODEL_BACKEND_BOUND] * n[4] / n[5];
}

static bool perf_offers_metrics(void)
{
	return !access("/sys/bus/event_source/devices/cpu/events/slots", F_OK) ||
	       !access("/sys/bus/event_source/devices/cpu_core/events/slots", F_OK);
}

/* False on a core that has no top-down model, or whose metrics the kernel does not know of. */
static bool measure_topdown(double *share)
{
	if (core_is("snb") || core_is("haswell") || core_is("skylake"))
		measure_by_uops(share);
	else if (core_is("icelake"))
		measure_icelake(share);
	else if (profile_is("kvm-spr"))
		measure_by_general_counters(share);
	else if ((core_is("golden-cove") || core_is("lion-cove")) && perf_offers_metrics())
		measure_by_metrics(share);
	else if (core_is("gracemont"))
		measure_gracemont(share);
	else if (core_is("skymont"))
		measure_skymont(share);
	else if (core_is("zen4"))
		measure_zen4(share);
	else
		return false;
	return true;
}

static void check_bottleneck(struct __test_metadata *_metadata, void (*workload)(void),
			     enum model_slots bottleneck)
{
	double share[MODEL_ALL_SLOTS];

	work = workload;
	ONLY_IF(measure_topdown(share), "perf has no top-down model for this core");
	EXPECT_BETWEEN(share[bottleneck], 0.5, 1 + TOLERANCE);
	for (int i = 0; i < LEVEL_1; i++) {
		double true_share = truth[i] / truth[MODEL_ALL_SLOTS];

		EXPECT_BETWEEN(share[i], true_share - TOLERANCE, true_share + TOLERANCE);
	}
}

TEST_F(model, a_pointer_chase_is_memory_bound)
{
	link_chain();
	check_bottleneck(_metadata, chase_pointers, MODEL_MEMORY_BOUND);
}

TEST_F(model, an_unpredictable_branch_is_bad_speculation)
{
	check_bottleneck(_metadata, toss_coins, MODEL_BAD_SPECULATION);
}

TEST_F(model, arithmetic_is_retiring)
{
	check_bottleneck(_metadata, do_arithmetic, MODEL_RETIRING);
}

TEST_F(model, core2_dispatches_nothing_while_it_waits_for_memory)
{
	const uint64_t no_dispatch = 0x018000a0;
	double n[3];

	ONLY_IF(core_is("core2"), "needs Core 2");
	link_chain();
	work = chase_pointers;
	COUNT_GROUP(n, 0x3c, no_dispatch, 0x08cb);
	EXPECT_BETWEEN(n[1] / n[0], 0.9, 1);
	EXPECT_BETWEEN(n[2], FEWEST_MISSES, MOST_MISSES);
	work = do_arithmetic;
	COUNT_GROUP(n, 0x3c, no_dispatch);
	EXPECT_BETWEEN(n[1] / n[0], 0, 0.01);
	work = toss_coins;
	COUNT_GROUP(n, 0x00a0, 0x0fc2);
	EXPECT_BETWEEN(n[1] / n[0], 0.1, 0.5);
}

TEST_F(model, generic_events_count_misses_of_caches_and_branches)
{
	link_chain();
	EXPECT_BETWEEN(referee_count_one(referee_generic(PERF_COUNT_HW_CACHE_MISSES),
					 chase_pointers),
		       FEWEST_MISSES, MOST_MISSES);
	EXPECT_BETWEEN(referee_count_one(referee_generic(PERF_COUNT_HW_BRANCH_MISSES), toss_coins),
		       0.45 * STEPS, 0.55 * STEPS);
	EXPECT_BETWEEN(referee_count_one(referee_generic(PERF_COUNT_HW_BRANCH_MISSES),
					 do_arithmetic),
		       0, 50);
}

TEST_F(model, an_offcore_event_needs_its_extra_register)
{
	uint64_t unused;

	ONLY_IF(model_peek(MODEL_THIS_CPU, 0x1a6, &unused), "needs offcore events");
	ONLY_IF(!setting_has("/sys/bus/event_source/devices/cpu/caps/pmu_name", "generic"),
		"the kernel is older than this core");
	bool cove = core_is("golden-cove") || core_is("lion-cove");
	struct perf_event_attr offcore = referee_raw(cove ? 0x012a : 0x01b7);

	link_chain();
	EXPECT_EQ(0, referee_count_one(offcore, chase_pointers));
	offcore.config1 = core_is("nehalem") || core_is("westmere") ? 0x4001 : 0x10001;
	EXPECT_BETWEEN(referee_count_one(offcore, chase_pointers), FEWEST_MISSES, MOST_MISSES);
}

/* The percentage that perf's own formula gives for @node, over a loop of `bound`. */
static double perf_metric(const char *node, const char *loop)
{
	struct run run = run_shell(
		"perf stat -x, -M %s -- %s %s 2>&1 | awk -F, '/ %s$/ { print $(NF - 1); exit }'",
		node, WORKLOAD("bound"), loop, node);

	ksft_print_msg("%s of %s: %s", node, loop, run.out);
	return strtod(run.out, NULL);
}

/* Each bound is the loop's share of cycles by the pipeline's costs, with room for its start. */
TEST_F(model, perf_finds_each_loop_at_level_3)
{
	ONLY_IF(profile_is("skylake") || profile_is("spr"), "needs a server that perf knows");
	/* Some of these rotate, once a tick, and so need many ticks. */
	EXPECT_BETWEEN(perf_metric("tma_dram_bound", "chase 1000"), 78, 95);
	EXPECT_BETWEEN(perf_metric("tma_l2_bound", "l2 400"), 85, 98);
	EXPECT_BETWEEN(perf_metric("tma_l3_bound", "l3 100"), 53, 60);
	EXPECT_BETWEEN(perf_metric("tma_l1_bound", "tlb 100"), 83, 95);
	EXPECT_BETWEEN(perf_metric("tma_divider", "divide 100"), 85, 96);
	/* Skylake's formula adds two cycles to the eight of each miss. */
	EXPECT_BETWEEN(perf_metric("tma_icache_misses", "icache 30"), 70, 85);
}

static void recurse_deeply(void)
{
	for (int i = 0; i < 100; i++)
		nest(100, 1);
}

TEST_F(model, returns_beyond_the_return_stack_are_mispredicted)
{
	ONLY_IF(core_is("snb"), "the encoding is Sandy Bridge's");
	EXPECT_BETWEEN(referee_count_one(referee_raw(0x8889), recurse_deeply), 100, 100 * 100);
	EXPECT_BETWEEN(referee_count_one(referee_raw(0x8889), do_arithmetic), 0, 10);
}

TEST_HARNESS_MAIN
