// SPDX-License-Identifier: GPL-2.0
/* The ways in which the emulated machines are unkind: hypervisors, siblings and errata. */
#include <signal.h>
#include <ucontext.h>

#include "model_test.h"

#define TURNS 100000
#define MSR_DEBUGCTL 0x1d9
#define MSR_LBR_CONTROL 0x14ce
#define MSR_FIXED_CONTROL 0x38d
#define MSR_GLOBAL_CONTROL 0x38f
#define MSR_STATUS_RESET 0x390
#define TRAP_FLAG 0x100

static bool is_kvm_guest(void)
{
	return profile_is("kvm-skx") || profile_is("kvm-spr");
}

static bool has_sibling(void)
{
	return setting_has("/sys/devices/system/cpu/cpu1/topology/thread_siblings_list", "0-1");
}

static void spin_a_while(void)
{
	spin(TURNS);
}

TEST_F(model, a_pending_overflow_interrupts_again_from_haswell_on)
{
	ONLY_IF(!this_core()->amd, "needs Intel");
	const struct core *core = this_core();
	bool older = core_is("core2") || core_is("nehalem") || core_is("westmere") ||
		     core_is("snb");
	uint64_t saved = peek(MODEL_LVTPC), pmis = true_tally(MODEL_PMIS);

	enable_globally();
	poke(MODEL_LVTPC, HARMLESS_VECTOR | LVT_MASKED);
	poke(core->counter_msr, (1ULL << core->counter_bits) - 1);
	poke(core->select_msr, 0xc0 | COUNT_USER | INTERRUPT);
	spin_a_while();
	poke(MODEL_LVTPC, HARMLESS_VECTOR);
	expect_unknown_nmi();
	model_raise_nmi(MODEL_THIS_CPU, 0);
	poke(core->select_msr, 0);
	poke(MSR_STATUS_RESET, 1);
	poke(MODEL_LVTPC, saved);
	EXPECT_EQ(!older && !is_kvm_guest(), true_tally(MODEL_PMIS) - pmis);
}

TEST_F(model, perf_sees_through_a_hollow_pmu)
{
	const char *form = getenv("HOLLOW");
	uint64_t value = 1;

	ONLY_IF(form, "needs --pmu hollow=FORM, and HOLLOW=FORM");
	EXPECT_EQ(-1, referee_pmu_type("cpu"));
	EXPECT_EQ(!strcmp(form, "zero"), write_msr(this_core()->counter_msr, 5));
	EXPECT_EQ(!strcmp(form, "zero"),
		  model_peek(MODEL_THIS_CPU, this_core()->counter_msr, &value));
	EXPECT_EQ(0, value);
}

TEST_F(model, a_guests_cycles_find_no_counter_beside_a_full_set)
{
	ONLY_IF(is_kvm_guest(), "needs a KVM guest");
	struct perf_event_attr attrs[REFEREE_MAX_EVENTS] = { referee_raw(0x3c) };
	unsigned int general = this_core()->general;
	uint64_t counts[REFEREE_MAX_EVENTS];

	for (unsigned int i = 1; i <= general; i++)
		attrs[i] = referee_raw(0xc4);
	referee_count(attrs, general, spin_a_while, counts);
	EXPECT_GT(counts[0], TURNS / 4);
	referee_count(attrs, general + 1, spin_a_while, counts);
	EXPECT_EQ(0, counts[0]);
	EXPECT_GE(counts[general], TURNS);
}

static void execute_cpuid(void)
{
#ifdef __x86_64__
	uint32_t leaf = 0;

	asm volatile("cpuid" : "+a"(leaf) : : "ebx", "ecx", "edx");
#endif
}

TEST_F(model, the_last_counter_to_start_counts_only_what_kvm_emulates)
{
	ONLY_IF(is_kvm_guest(), "needs a KVM guest");
	const struct core *core = this_core();

	poke(MSR_GLOBAL_CONTROL, 1ULL << MODEL_FIXED_COUNTER(1) | ((1 << core->general) - 1));
	poke(MSR_FIXED_CONTROL, 0x20);
	for (unsigned int i = 0; i < core->general; i++) {
		poke(core->counter_msr + i, 0);
		poke(core->select_msr + i, 0xc0 | COUNT_USER);
	}
	spin_a_while();
	execute_cpuid();
	poke(MSR_FIXED_CONTROL, 0);
	for (unsigned int i = 0; i < core->general; i++)
		poke(core->select_msr + i, 0);
	EXPECT_GT(peek(core->counter_msr + core->general - 2), 2 * TURNS);
	EXPECT_EQ(1, peek(core->counter_msr + core->general - 1));
}

/* What the sibling's counter 0, whose own event never happens, gets of loads counted as @event. */
static uint64_t leaked_by(uint64_t event)
{
	const struct core *core = this_core();
	volatile int source = 0;
	uint64_t leaked;

	MUST(model_poke(0, MSR_GLOBAL_CONTROL, 1));
	MUST(model_poke(0, core->counter_msr, 0));
	MUST(model_poke(0, core->select_msr, 0xff | COUNT_USER));
	enable_globally();
	poke(core->select_msr, event | COUNT_USER);
	for (int i = 0; i < TURNS; i++)
		(void)source;
	poke(core->select_msr, 0);
	MUST(model_poke(0, core->select_msr, 0));
	MUST(model_peek(0, core->counter_msr, &leaked));
	return leaked;
}

TEST_F(model, memory_events_leak_into_the_sibling_up_to_haswell)
{
	ONLY_IF(has_sibling() && nr_online() == 2, "needs --cpus 2 --pmu smt=on");
	double leaks = core_is("snb") || core_is("haswell") ? TURNS / 4.0 : 0;

	EXPECT_BETWEEN(leaked_by(0x81d0), 0.98 * leaks, 1.02 * leaks);
	EXPECT_EQ(0, leaked_by(0xc0));
}

TEST_F(model, siblings_share_the_offcore_register_before_sandy_bridge)
{
	uint64_t siblings;

	ONLY_IF(has_sibling() && nr_online() == 2 && model_poke(0, 0x1a6, 1),
		"needs --cpus 2 --pmu smt=on, and offcore events");
	poke(0x1a6, 2);
	ASSERT_TRUE(model_peek(0, 0x1a6, &siblings));
	EXPECT_EQ(core_is("nehalem") || core_is("westmere") ? 2 : 1, siblings);
	poke(0x1a6, 0);
	MUST(model_poke(0, 0x1a6, 0));
}

#ifdef __x86_64__
static void end_stepping(int signal, siginfo_t *info, void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

TEST_F(model, a_debug_exception_turns_the_lbr_off)
{
	ONLY_IF(this_core()->lbr_depth && !this_core()->amd, "needs Intel's LBR");
	struct sigaction action = { .sa_sigaction = end_stepping, .sa_flags = SA_SIGINFO };
	uint32_t control = model_poke(MODEL_THIS_CPU, MSR_LBR_CONTROL, 0) ? MSR_LBR_CONTROL :
									    MSR_DEBUGCTL;

	ASSERT_EQ(0, sigaction(SIGTRAP, &action, NULL));
	poke(control, 1);
	make_system_calls(1);
	EXPECT_EQ(1, peek(control));
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
	make_system_calls(1);
	EXPECT_EQ(0, peek(control));
}
#endif

/* The least of several, since an interrupt may add to one. */
static uint64_t time_to_write(uint32_t msr)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 5; i++) {
		uint64_t began = now_ns(), took;

		MUST(write_msr(msr, 0));
		took = now_ns() - began;
		least = took < least ? took : least;
	}
	return least;
}

TEST_F(model, only_a_write_of_an_event_select_costs_time)
{
	ONLY_IF(has_icount(), "needs QEMU's -icount");
	double cost = (double)number_from_environment("WRITE_COST", 0);
	double counter = (double)time_to_write(this_core()->counter_msr);

	EXPECT_BETWEEN((double)time_to_write(this_core()->select_msr) - counter, cost - 100,
		       cost + 100);
}

TEST_HARNESS_MAIN
