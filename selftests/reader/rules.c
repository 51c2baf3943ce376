// SPDX-License-Identifier: GPL-2.0
/* The counter rules that module and reader share, asked as the reader asks them: by model. */
#include "kselftest_harness.h"

#include "events/fields.h"

static const struct pmustall_core *core(const char *model)
{
	return known_model_core(known_model_by_name(model));
}

static uint64_t counters(const char *model, uint64_t config, uint64_t extra)
{
	const struct pmustall_encoding encoding = { .config = config, .extra = extra };

	return counters_for_encoding(known_model_by_name(model), &encoding);
}

TEST(a_fixed_counter_takes_only_the_plain_event)
{
	EXPECT_EQ(0xf | PMUSTALL_FIXED(0), counters("skylake", 0xc0, 0));
	EXPECT_EQ(0xf, counters("skylake", 0x010000c0, 0));
	EXPECT_EQ(PMUSTALL_FIXED(3), counters("icelake", 0x400, 0));
	EXPECT_EQ(0, counters("skylake", 0x400, 0));
	EXPECT_EQ(PMUSTALL_FIXED(6), pmustall_fixed_counter(core("clearwaterforest"), 0x700));
}

TEST(amds_constraints)
{
	EXPECT_EQ(0x08, counters("bulldozer", 0x0003, 0));
	EXPECT_EQ(0x3f, counters("bulldozer", 0x00c0, 0));
	EXPECT_EQ(0, counters("amd-before-zen", 0x00e0, 0));
	EXPECT_EQ(0x15, counters("amdzen2", 0xff03, 0));
}

TEST(arms_first_pmu_counts_cycles_on_the_cycle_counter_alone)
{
	EXPECT_EQ(PMUSTALL_FIXED(0), counters("cortex-a8", 0x11, 0));
	EXPECT_EQ(0x3f | PMUSTALL_FIXED(0), counters("cortex-a53", 0x11, 0));
	EXPECT_EQ(0, counters("cortex-a53", 0x1e, 0));
	EXPECT_EQ(0, counters("cortex-a15", 0x111, 0));
}

TEST(extra_registers_go_by_the_model)
{
	EXPECT_EQ(INTEL_OFFCORE_0, pmustall_extra_register(core("skylake"), 0x01b7));
	EXPECT_EQ(0, pmustall_extra_register(core("sapphirerapids"), 0x01b7));
	EXPECT_EQ(0, counters("haswell", 0x01c6, 0x11));
	EXPECT_EQ(0x010001bb, pmustall_offcore_twin(core("skylake"), 0x010001b7));
	EXPECT_EQ(0x01b7, pmustall_offcore_twin(core("goldmont"), 0x02b7));
	EXPECT_EQ(0x01b7, pmustall_offcore_twin(core("nehalemep"), 0x01b7));
}

TEST_HARNESS_MAIN
