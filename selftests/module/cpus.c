// SPDX-License-Identifier: GPL-2.0
/* What the module makes of each kind of CPU, and of machines with more than one. */
#include <pthread.h>

#include "lib/module-test.h"

#define TURNS 200000
#define WORK ((int64_t)SPIN_INSTRUCTIONS * TURNS)

#define MSR_TSX_FORCE_ABORT 0x10f
#define MSR_LBR_TOP 0x1c9
#define MSR_ARCH_LBR_CONTROL 0x14ce
#define MSR_AMD_LBR_FILTER 0xc000010e
#define MSR_OFFCORE 0x1a6
#define MSR_METRICS 0x329

#define SLOTS 0x0400
#define FIRST_METRIC 0x8000

#define REQUIRE_HYBRID() REQUIRE(machine()->nr_core_types > 1, "needs two core types")

static const struct profile {
	const char *name;
	unsigned int version;
	unsigned int general;
	unsigned int fixed;
	unsigned int bits;
} profiles[] = {
	{ "core2", 2, 2, 3, 40 },	{ "snb", 3, 4, 3, 48 },
	{ "skylake", 4, 4, 3, 48 },	{ "icelake", 5, 8, 4, 48 },
	{ "spr", 5, 8, 4, 48 },		{ "hybrid", 5, 8, 4, 48 },
	{ "v6", 6, 10, 4, 48 },		{ "amd-legacy", 1, 4, 0, 48 },
	{ "zen2", 1, 6, 0, 48 },	{ "zen4", 2, 6, 0, 48 },
	{ "future", 5, 6, 3, 48 },	{ "nehalem", 3, 4, 3, 48 },
	{ "westmere", 3, 4, 3, 48 },	{ "haswell", 3, 4, 3, 48 },
	{ "alderlake-p", 5, 8, 4, 48 }, { "arrowlake-h", 5, 10, 4, 48 },
	{ "lunarlake", 6, 10, 4, 48 },	{ "kvm-skx", 2, 4, 3, 48 },
	{ "kvm-spr", 2, 8, 3, 48 },	{ "bulldozer", 1, 6, 0, 48 },
};

static unsigned int nr_fixed(uint64_t counters)
{
	return __builtin_popcount((uint16_t)(counters >> PMUSTALL_COUNTER_FIXED));
}

TEST_F(pmu, the_counters_are_those_of_the_profile)
{
	REQUIRE_MODEL();
	struct pmustall_cpu_info info = first_cpu();
	size_t i = 0;

	while (i < ARRAY_SIZE(profiles) && !is_profile(profiles[i].name))
		i++;
	ASSERT_LT(i, ARRAY_SIZE(profiles));
	EXPECT_EQ(info.version, profiles[i].version);
	EXPECT_EQ(info.counter_bits, profiles[i].bits);
	EXPECT_EQ(nr_general_counters(), profiles[i].general - has_msr(MSR_TSX_FORCE_ABORT));
	EXPECT_EQ(nr_fixed(info.counters), profiles[i].fixed);
}

/* Else the tests of these features would skip, and nobody would know. */
TEST_F(pmu, features_are_offered_unless_the_hypervisor_hides_them)
{
	REQUIRE_MODEL();
	EXPECT_EQ(has_feature(PMUSTALL_FEATURE_BRANCHES), has_msr(MSR_LBR_TOP) ||
								  has_msr(MSR_ARCH_LBR_CONTROL) ||
								  has_msr(MSR_AMD_LBR_FILTER));
	EXPECT_EQ(has_feature(PMUSTALL_FEATURE_IBS_OP), has_msr(MSR_IBS_OP_CTL));
	EXPECT_EQ(first_cpu().counters >> PMUSTALL_COUNTER_METRICS != 0, has_msr(MSR_METRICS));
	EXPECT_TRUE(has_feature(PMUSTALL_FEATURE_KERNEL_ADDRESSES));
}

TEST_F(pmu, the_counter_that_tsx_corrupts_is_not_used)
{
	REQUIRE(on_model() && has_msr(MSR_TSX_FORCE_ABORT), "needs the model's tsx-force-abort");
	struct plan plan = thread_plan(on_counters(1 << 3, instructions()));
	struct pmustall_refusal refusal;

	EXPECT_EQ(general_counters(), 0x7);
	EXPECT_EQ(try_plan(&plan, &refusal), ENOSPC);
}

TEST_F(pmu, an_offcore_event_sets_its_extra_register)
{
	REQUIRE(is_profile("skylake") || is_profile("snb"),
		"needs the emulated Skylake or Sandy Bridge");
	struct plan plan = system_plan(raw_event(0x01b7));
	struct pmustall_refusal refusal;

	plan.events[0].encodings[0].extra = 1ULL << 63 | 0x10001;
	EXPECT_EQ(try_plan(&plan, &refusal), EINVAL);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_EXTRA);
	EXPECT_EQ(refusal.value, 1ULL << 63);

	plan.events[0].encodings[0].extra = 0x10001;
	measure(&plan);
	EXPECT_EQ(peek(0, MSR_OFFCORE), 0x10001);
}

TEST_F(pmu, the_metrics_share_out_the_slots)
{
	REQUIRE_COUNTERS();
	REQUIRE(first_cpu().counters >> PMUSTALL_COUNTER_METRICS, "needs PERF_METRICS");
	struct plan plan = thread_plan(user_only(raw_event(SLOTS)));
	struct pmustall *handle;
	int64_t slots, sum = 0;

	for (int i = 0; i < 4; i++)
		plan.events[plan.nr_events++] = user_only(raw_event(FIRST_METRIC + (i << 8)));
	plan.cpus = 1;
	handle = measure(&plan);
	for (int i = 0; i < 10; i++) {
		spin(TURNS);
		sleep_ms(1);
	}
	stop(handle);
	slots = (int64_t)total(handle, 0).count;
	for (int i = 1; i <= 4; i++)
		sum += (int64_t)total(handle, i).count;
	EXPECT_GE(slots, 10 * TURNS);
	EXPECT_NEAR(sum, slots, slots / 50);
}

TEST_F(pmu, a_reader_confined_to_one_cpu_measures_them_all)
{
	REQUIRE_MODEL();
	REQUIRE_CPUS(2);
	struct plan plan = system_plan(user_only(instructions()));
	struct pmustall *handle = measure(&plan);

	for (unsigned int cpu = 1; cpu < nr_online(); cpu++) {
		pin(cpu);
		spin((unsigned long)cpu * TURNS);
	}
	pin(0);
	for (unsigned int cpu = 0; cpu < nr_online(); cpu++)
		EXPECT_NEAR(count_on(handle, (int)cpu, 0).count, cpu * WORK, 20000);
}

TEST_F(pmu, cpus_outside_the_mask_are_left_alone)
{
	REQUIRE_MODEL();
	REQUIRE_CPUS(2);
	struct plan plan = system_plan(every(20011, user_work()));
	struct pmustall *handle;
	struct records records;

	plan.cpus = 2;
	handle = measure(&plan);
	spin(TURNS);
	pin(1);
	spin(TURNS);
	records = stop_and_collect(handle);
	EXPECT_NEAR(total(handle, 0).count, WORK, 5000);
	EXPECT_GT(records.nr_samples, 0);
	for (size_t i = 0; i < records.nr_samples; i++)
		ASSERT_EQ(records.samples[i]->header.cpu, 1);
}

TEST_F(pmu, each_core_type_has_its_own_counters)
{
	REQUIRE(is_profile("hybrid"), "needs the emulated hybrid CPU");
	REQUIRE_CPUS(2);
	struct pmustall *handle = open_device();
	struct pmustall_cpu_info big = cpu_info(handle, 0), small = cpu_info(handle, 1);

	EXPECT_EQ(machine()->nr_core_types, 2);
	EXPECT_NE(big.core_type, small.core_type);
	EXPECT_EQ(big.core_id >> 24, 0x40);
	EXPECT_EQ(small.core_id >> 24, 0x20);
	EXPECT_EQ(small.counters, 0x70000003f);
}

TEST_F(pmu, each_core_type_gets_its_own_encoding_or_none)
{
	REQUIRE_MODEL();
	REQUIRE_HYBRID();
	unsigned int big = cpu_info(open_device(), 0).core_type;
	unsigned int small = cpu_info(open_device(), 1).core_type;
	struct plan plan = thread_plan(user_only(raw_event(0)));
	struct pmustall *handle;

	plan.events[0].core_types = 1 << big;
	plan.events[0].encodings[big] = instructions().encodings[0];
	plan.events[1] = plan.events[0];
	plan.events[1].core_types |= 1 << small;
	plan.events[1].encodings[small] = branches().encodings[0];
	plan.nr_events = 2;
	handle = measure(&plan);

	EXPECT_COUNT(count_of_spin(handle, 0, TURNS), WORK);
	EXPECT_COUNT(count_of_spin(handle, 1, TURNS), WORK);
	EXPECT_EQ(total(handle, 0).flags, 0);
	pin(1);
	EXPECT_COUNT(count_of_spin(handle, 0, TURNS), 0);
	EXPECT_COUNT(count_of_spin(handle, 1, TURNS), TURNS);
	EXPECT_TRUE(count_on(handle, 1, 0).flags & PMUSTALL_COUNT_UNSUPPORTED);
	EXPECT_EQ(total(handle, 0).flags, PMUSTALL_COUNT_PARTIAL);
	EXPECT_EQ(total(handle, 1).flags, 0);
}

static void *spin_on_cpu_1(void *unused)
{
	pin(1);
	spin(TURNS);
	return NULL;
}

/* The module keeps the sum of the other CPUs from one read to the next. */
TEST_F(pmu, each_read_sees_what_another_cpu_has_done_since_the_last)
{
	struct plan plan = thread_plan(user_only(instructions()));
	struct pmustall *handle;

	REQUIRE_INSTRUCTIONS();
	REQUIRE_CPUS(2);
	plan.target = PMUSTALL_TARGET_PROCESS;
	handle = measure(&plan);
	for (int round = 0; round < 3; round++) {
		int64_t first = total(handle, 0).count, before = total(handle, 0).count;
		pthread_t thread;

		EXPECT_WITHIN(before - first, 1, WORK / 10);
		MUST(!pthread_create(&thread, NULL, spin_on_cpu_1, NULL));
		pthread_join(thread, NULL);
		EXPECT_WITHIN(total(handle, 0).count - before, WORK, WORK * 11 / 10);
	}
}

TEST_HARNESS_MAIN
