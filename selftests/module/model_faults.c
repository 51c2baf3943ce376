// SPDX-License-Identifier: GPL-2.0
/* The emulated PMU's strictness, and the faults that control.h injects. */
#include "model_test.h"
#include "workloads/loop.h"

#define LVT_MASKED_BY_PMI (this_core()->amd ? 0 : LVT_MASKED)
#define TURNS 1000

/* What counter 0 holds after a loop of TURNS, from @start. */
static uint64_t count_loop(uint64_t select, uint64_t start)
{
	const struct core *core = this_core();

	enable_globally();
	poke(core->counter_msr, start & ((1ULL << core->counter_bits) - 1));
	poke(core->select_msr, select | COUNT_USER);
	known_loop(TURNS);
	poke(core->select_msr, 0);
	model_poke(MODEL_THIS_CPU, core->amd ? 0xc0000302 : 0x390, 1);
	return peek(core->counter_msr);
}

TEST_F(model, reserved_bits_and_absent_registers_fault)
{
	const struct core *core = this_core();
	uint64_t writes = true_tally(MODEL_MSR_WRITES);

	EXPECT_TRUE(write_msr(core->select_msr, 0xc0));
	EXPECT_FALSE(write_msr(core->select_msr, 1ULL << 63));
	EXPECT_EQ(0xc0, peek(core->select_msr));
	EXPECT_EQ(2, true_tally(MODEL_MSR_WRITES) - writes);
	if (core->amd) {
		EXPECT_EQ(core->general > 4, write_msr(0xc001020a, 0));
		EXPECT_FALSE(write_msr(0xc001020c, 0));
		EXPECT_EQ(core_is("zen4"), write_msr(0xc0000301, 0));
		return;
	}
	EXPECT_FALSE(write_msr(0x186 + core->general, 0));
	EXPECT_FALSE(write_msr(0x309, 1ULL << core->counter_bits));
	EXPECT_FALSE(write_msr(0x38f, 1 << 20));
	EXPECT_FALSE(write_msr(0x38e, 0));
	EXPECT_FALSE(write_msr(0x1a6, 1ULL << 62));
	EXPECT_EQ(core->select_msr == 0x1901 && core->general == 10, write_msr(0x1925, 0));
	EXPECT_EQ(core->select_msr == 0x186 && core->general == 10, write_msr(0x18f, 0));
}

TEST_F(model, an_amd_counter_drops_the_bits_above_its_width)
{
	ONLY_IF(this_core()->amd, "needs AMD");
	ASSERT_TRUE(write_msr(this_core()->counter_msr, -2));
	EXPECT_EQ((1ULL << 48) - 2, peek(this_core()->counter_msr));
}

TEST_F(model, the_legacy_counter_address_takes_32_bits_and_their_sign)
{
	ONLY_IF(!this_core()->amd, "needs Intel");
	ASSERT_TRUE(write_msr(0xc1, 0x1200000005));
	EXPECT_EQ(5, peek(this_core()->counter_msr));
	ASSERT_TRUE(write_msr(0xc1, 0xfffffffe));
	EXPECT_EQ((1ULL << this_core()->counter_bits) - 2, peek(this_core()->counter_msr));
}

TEST_F(model, an_event_on_the_wrong_counter_counts_nothing)
{
	const uint64_t divides_on_counter_0 = 0x14, divides_on_counter_1 = 0x13;
	volatile unsigned int dividend = 7;

	ONLY_IF(core_is("core2"), "the constraints are Core 2's");
	enable_globally();
	for (int swapped = 0; swapped < 2; swapped++) {
		poke(0xc1, 0);
		poke(0xc2, 0);
		poke(0x186 + swapped, divides_on_counter_0 | COUNT_USER);
		poke(0x187 - swapped, divides_on_counter_1 | COUNT_USER);
		dividend = 1000 / dividend;
		poke(0x186, 0);
		poke(0x187, 0);
		EXPECT_EQ(!swapped, peek(0xc1) > 0);
		EXPECT_EQ(!swapped, peek(0xc2) > 0);
	}
}

TEST_F(model, counter_3_needs_tsx_force_abort)
{
	uint64_t unused;

	ONLY_IF(model_peek(MODEL_THIS_CPU, 0x10f, &unused), "needs tsx-force-abort=on");
	enable_globally();
	for (int forced = 1; forced >= 0; forced--) {
		poke(0x10f, forced);
		poke(0xc4, 0);
		poke(0x189, 0xc0 | COUNT_USER);
		poke(0x189, 0);
		EXPECT_EQ(forced, peek(0xc4) > 0);
	}
}

TEST_F(model, a_dead_counter_does_not_count)
{
	EXPECT_BETWEEN(count_loop(branches_encoding(), 7), TURNS + 7, TURNS + 50);
	model_set_dead(MODEL_THIS_CPU, 1, 0);
	EXPECT_EQ(7, count_loop(branches_encoding(), 7));
	model_set_dead(MODEL_THIS_CPU, 0, 1);
	EXPECT_EQ(0, count_loop(branches_encoding(), 7));
}

TEST_F(model, a_larger_step_wraps_at_the_counters_width)
{
	uint64_t plain = count_loop(branches_encoding(), 0);

	model_set_step(1U << 31);
	EXPECT_EQ(((plain << 31) - 1) % (1ULL << this_core()->counter_bits),
		  count_loop(branches_encoding(), -1));
}

static uint64_t pmis_from_overflow(void)
{
	uint64_t pmis = true_tally(MODEL_PMIS);

	count_loop(branches_encoding() | INTERRUPT, -TURNS / 2);
	return true_tally(MODEL_PMIS) - pmis;
}

TEST_F(model, intel_masks_lvtpc_at_each_pmi)
{
	uint64_t saved = peek(MODEL_LVTPC), dropped = true_tally(MODEL_MASKED_PMIS);

	poke(MODEL_LVTPC, HARMLESS_VECTOR);
	EXPECT_EQ(1, pmis_from_overflow());
	EXPECT_EQ(HARMLESS_VECTOR | LVT_MASKED_BY_PMI, peek(MODEL_LVTPC));
	poke(MODEL_LVTPC, HARMLESS_VECTOR | LVT_MASKED);
	EXPECT_EQ(0, pmis_from_overflow());
	EXPECT_EQ(1, true_tally(MODEL_MASKED_PMIS) - dropped);
	poke(MODEL_LVTPC, saved);
}

/* The PMI is still on its way when pmis_from_overflow() has stopped the counter. */
static void expect_pmi_during(struct __test_metadata *_metadata, void (*wait)(void))
{
	uint64_t saved = peek(MODEL_LVTPC), pmis = true_tally(MODEL_PMIS);

	poke(MODEL_LVTPC, HARMLESS_VECTOR);
	EXPECT_EQ(0, pmis_from_overflow());
	wait();
	EXPECT_EQ(1, true_tally(MODEL_PMIS) - pmis);
	poke(MODEL_LVTPC, saved);
}

static void spin_a_while(void)
{
	spin(500000);
}

static void go_idle(void)
{
	sleep_ms(20);
}

TEST_F(model, a_pmi_in_flight_outlives_its_counter)
{
	model_set_skid(500000);
	expect_pmi_during(_metadata, spin_a_while);
}

TEST_F(model, a_pmi_in_flight_ends_a_halt)
{
	model_set_skid(UINT32_MAX);
	expect_pmi_during(_metadata, go_idle);
}

TEST_F(model, a_pmi_can_wait_for_the_stop)
{
	model_make_pmi_late(MODEL_THIS_CPU, MODEL_PMI_AFTER_STOP, 500000);
	expect_pmi_during(_metadata, spin_a_while);
}

TEST_F(model, a_pmi_can_come_again_after_its_service)
{
	uint64_t pmis = true_tally(MODEL_PMIS);
	unsigned int unknown = unknown_nmis();
	struct referee_sample *samples;

	model_make_pmi_late(MODEL_THIS_CPU, MODEL_PMI_AFTER_SERVICE, 101);
	EXPECT_EQ(1, referee_sample(referee_raw(0xc0), 600000, spin_a_while, &samples));
	EXPECT_EQ(2, true_tally(MODEL_PMIS) - pmis);
	/* Linux's driver for AMD expects such NMIs. Some versions of Intel's take them for BTS's. */
	if (!this_core()->amd && unknown_nmis() > unknown)
		expect_unknown_nmi();
}

TEST_F(model, a_foreign_nmi_is_no_pmi)
{
	uint64_t nmis = true_tally(MODEL_NMIS), pmis = true_tally(MODEL_PMIS);

	expect_unknown_nmi();
	model_raise_nmi(MODEL_THIS_CPU, 0);
	EXPECT_EQ(1, true_tally(MODEL_NMIS) - nmis);
	EXPECT_EQ(0, true_tally(MODEL_PMIS) - pmis);
}

TEST_F(model, nothing_is_traced_unless_it_is_needed)
{
	uint64_t before = model_instructions(MODEL_THIS_CPU, MODEL_USER);

	known_loop(TURNS);
	EXPECT_EQ(before, model_instructions(MODEL_THIS_CPU, MODEL_USER));
	model_force_tracing(true);
	known_loop(TURNS);
	EXPECT_GE(model_instructions(MODEL_THIS_CPU, MODEL_USER) - before, 2 * TURNS);
}

#ifdef __x86_64__
#define ARITHMETIC_FLAGS 0x8d5
#define ZERO_FLAG 0x40

/*
 * POPF leaves QEMU's lazy flags as IRET does. The addition then clears every flag, with an
 * operand that would read as carry and overflow. The stack steps over the red zone.
 */
#define FLAGS_AFTER(exchange)                                                                \
	({                                                                                   \
		unsigned __int128 zero = 0;                                                  \
		uint64_t flags = 0;                                                          \
		asm volatile("lea -128(%%rsp), %%rsp; pushf; popf; add $0x801, %0;" exchange \
			     " (%1); pushf; pop %0; lea 128(%%rsp), %%rsp"                   \
			     : "+&r"(flags)                                                  \
			     : "r"(&zero), "a"(0L), "b"(0L), "c"(0L), "d"(0L)                \
			     : "cc", "memory");                                              \
		flags;                                                                       \
	})

TEST_F(model, a_wide_compare_and_exchange_sets_only_the_zero_flag)
{
	uint64_t after_8_bytes = FLAGS_AFTER("cmpxchg8b");
	uint64_t after_16_bytes = FLAGS_AFTER("cmpxchg16b");

	EXPECT_EQ(ZERO_FLAG, after_8_bytes & ARITHMETIC_FLAGS);
	EXPECT_EQ(ZERO_FLAG, after_16_bytes & ARITHMETIC_FLAGS);
}
#endif

TEST_HARNESS_MAIN
