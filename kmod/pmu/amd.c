// SPDX-License-Identifier: GPL-2.0
/* AMD's core counters: the legacy four, the six of PerfCtrExtCore, and PerfMonV2. */
#include "pmu/x86.h"

#define AMD_GLOBAL_STATUS 0xc0000300
#define AMD_GLOBAL_CTRL 0xc0000301
#define AMD_GLOBAL_ACK 0xc0000302
#define LEAF_PERFMON 0x80000022

#define AMD_MAX_COUNTERS 16
#define AMD_COUNTER_BITS 48

#define SELECT_MERGE (0xf000000ffULL | SELECT_ENABLE)
#define MERGE_HIGH_BITS 0xffff

struct amd_state {
	u64 counters; /* the loaded ones */
	u64 selected; /* those and their merge partners */
	u64 stopped_ctrl; /* PerfMonV2: the global bits of the held counters */
	u64 saved_global_ctrl;
	u64 saved_selects[AMD_MAX_COUNTERS];
};

/* The same on every CPU. */
static struct {
	u64 counters;
	u32 first_select;
	u32 first_counter;
	u32 stride;
	bool v2;
} amd __ro_after_init;

static const struct pmustall_pmu amd_pmu;

static u32 select_msr(unsigned int counter)
{
	return amd.first_select + amd.stride * counter;
}

static u32 counter_msr(unsigned int counter)
{
	return amd.first_counter + amd.stride * counter;
}

static bool is_pair(const struct pmustall_slot *slot)
{
	return slot->hw.demand.flags & PMUSTALL_DEMAND_PAIR;
}

static void amd_probe(struct pmustall_caps *caps)
{
	*caps = (struct pmustall_caps){
		.counters = amd.counters,
		.version = amd.v2 ? 2 : 1,
		.counter_bits = AMD_COUNTER_BITS,
	};
}

static enum pmustall_reason amd_translate(const struct pmustall_cpu *cpu,
					  const struct pmustall_event *event,
					  const struct pmustall_encoding *encoding,
					  struct pmustall_hw_event *hw,
					  struct pmustall_refusal *refusal)
{
	const struct pmustall_core core = {
		.backend = PMUSTALL_BACKEND_AMD,
		.family = boot_cpu_data.x86,
		.counters = amd.counters,
	};

	hw->select = select_for(event, encoding->config);
	hw->dense = pmustall_is_dense(&core, encoding->config);
	return pmustall_demand_for(&core, encoding, &hw->demand, &refusal->value);
}

static void amd_bind(const struct pmustall_cpu *cpu, struct pmustall_slot *slot)
{
	slot->reg = counter_msr(slot->counter);
	slot->index = slot->counter;
	slot->mask = GENMASK_ULL(AMD_COUNTER_BITS - 1, 0);
	slot->max_load = PMUSTALL_MAX_LOAD;
}

static void amd_write(struct pmustall_cpu *cpu, const struct pmustall_slot *slot, u64 value)
{
	if (unlikely(is_pair(slot)))
		msr_put(counter_msr(slot->counter + 1), MERGE_HIGH_BITS);
	msr_put(slot->reg, value);
}

/* Before PerfMonV2, the only switch is each counter's own enable bit. */
static u64 select_mask(bool started)
{
	return started || amd.v2 ? U64_MAX : ~SELECT_ENABLE;
}

static void switch_counters(struct pmustall_cpu *cpu, bool on)
{
	const struct amd_state *state = cpu->state;

	if (amd.v2) {
		msr_put(AMD_GLOBAL_CTRL, state->stopped_ctrl | (on ? state->selected : 0));
		return;
	}
	for_each_bit(counter, state->counters)
		msr_put(select_msr(counter), cpu->on_counter[counter]->hw.select & select_mask(on));
}

static void amd_start(struct pmustall_cpu *cpu)
{
	switch_counters(cpu, true);
}

static void amd_stop(struct pmustall_cpu *cpu)
{
	switch_counters(cpu, false);
}

static void amd_program(struct pmustall_cpu *cpu)
{
	struct amd_state *state = cpu->state;
	u64 counters = 0, partners = 0;

	for (unsigned int i = 0; i < cpu->nr_loaded; i++) {
		const struct pmustall_slot *slot = cpu->loaded[i];

		/* The partner must be enabled first. */
		if (is_pair(slot)) {
			msr_put(select_msr(slot->counter + 1), SELECT_MERGE);
			partners |= BIT_ULL(slot->counter + 1);
		}
		msr_put(select_msr(slot->counter), slot->hw.select & select_mask(false));
		counters |= BIT_ULL(slot->counter);
	}
	for_each_bit(counter, state->selected & ~(counters | partners))
		msr_put(select_msr(counter), 0);
	state->counters = counters;
	state->selected = counters | partners;
}

/* Before PerfMonV2 there is no status register, and each counter's top bit must tell. */
static __always_inline unsigned int handle_overflows(struct pmustall_cpu *cpu)
{
	const struct amd_state *state = cpu->state;
	u64 suspects = state->counters;
	unsigned int handled = 0;

	if (amd.v2) {
		u64 status = msr_get(AMD_GLOBAL_STATUS) & state->selected;

		if (likely(status)) {
			msr_put(AMD_GLOBAL_ACK, status);
			suspects &= status | (status & ~state->counters) >> 1;
		}
	}
	for_each_bit(counter, suspects)
		handled += pmustall_overflow(&amd_pmu, cpu, cpu->on_counter[counter]);
	return handled;
}

static void amd_collect(struct pmustall_cpu *cpu, unsigned int delivered)
{
	pmustall_nmi_settle(handle_overflows(cpu), delivered);
}

/* User-only counters stand still in here by themselves. Others would count the handler. */
static int amd_interrupt(unsigned int type, struct pt_regs *regs)
{
	struct pmustall_cpu *cpu = __this_cpu_read(pmustall_live_cpu);
	unsigned int handled;
	bool pause;

	if (unlikely(!cpu || cpu->busy))
		return pmustall_nmi_aside(cpu, regs);
	pause = cpu->counts_kernel && cpu->started;
	if (pause)
		amd_stop(cpu);
	x86_locate(&cpu->site, regs);
	handled = handle_overflows(cpu);
	lvtpc_unmask();
	if (pause)
		amd_start(cpu);
	return pmustall_nmi_result(cpu, regs, handled);
}

/*
 * Before PerfMonV2 only its interrupt shows that a counter has overflowed, and that can
 * wait for the counter's stop. Should it come later still, it must not go unclaimed.
 */
static bool interrupt_comes(struct pmustall_cpu *cpu)
{
	bool came;

	amd_stop(cpu);
	came = pmustall_nmi_comes(cpu);
	switch_counters(cpu, cpu->started);
	if (!came)
		pmustall_nmi_settle(1, 0);
	return came;
}

/* Past zero without having overflowed means that it was written. */
static bool has_overflowed(struct pmustall_cpu *cpu, const struct pmustall_slot *slot)
{
	/* We have zeroed the stopped counters ourselves; see x86_rdpmc.c. */
	if (READ_ONCE(cpu->stranded))
		return true;
	if (!amd.v2)
		return interrupt_comes(cpu);
	return msr_get(AMD_GLOBAL_STATUS) & (is_pair(slot) ? 3ULL : 1ULL) << slot->counter;
}

static noinline u32 find_written(struct pmustall_cpu *cpu, u64 wrapped)
{
	for_each_bit(counter, wrapped)
		if (!has_overflowed(cpu, cpu->on_counter[counter]))
			return counter_msr(counter);
	return 0;
}

static u32 amd_sync(struct pmustall_cpu *cpu)
{
	const struct amd_state *state = cpu->state;
	u64 wrapped, mask = select_mask(cpu->started);

	if (amd.v2 && cpu->started && unlikely(~msr_get(AMD_GLOBAL_CTRL) & state->selected))
		return AMD_GLOBAL_CTRL;
	if (unlikely(!cpu->started) && pmustall_end_guest_stop())
		return amd.first_select;
	for (unsigned int i = 0; i < cpu->nr_loaded; i++) {
		const struct pmustall_slot *slot = cpu->loaded[i];
		/* In either layout, the selects lie a fixed distance from their counters. */
		u32 select = slot->reg - amd.first_counter + amd.first_select;

		if (unlikely(msr_get(select) != (slot->hw.select & mask)))
			return select;
	}
	if (unlikely(cpu->samples) && pmustall_lvtpc_repair())
		return APIC_LVTPC;
	wrapped = x86_fold(cpu);
	return unlikely(wrapped) ? find_written(cpu, wrapped) : 0;
}

static enum pmustall_reason amd_claim(void)
{
	enum pmustall_reason reason = pmustall_x86_claim(amd_interrupt);

	/* No AMD CPU escapes the reservation today. perf's handler would warn of our overflows. */
	if (!reason && pmustall_x86_needs_placeholder()) {
		pmustall_x86_release();
		return PMUSTALL_REASON_WATCHDOG_OR_PERF;
	}
	return reason;
}

static void find_held(void *data)
{
	struct pmustall_cpu *cpu = data;

	for_each_bit(counter, amd.counters) {
		u64 select = msr_get(select_msr(counter));

		if (select & SELECT_ENABLE)
			pmustall_note_held(cpu, counter, select_msr(counter), select);
	}
}

static enum pmustall_reason amd_claim_cpu(struct pmustall_cpu *cpu)
{
	smp_call_function_single(cpu->id, find_held, cpu, 1);
	return PMUSTALL_REASON_NONE;
}

static void amd_take(struct pmustall_cpu *cpu)
{
	struct amd_state *state = cpu->state;
	u64 ours = amd.counters & ~cpu->held;

	state->counters = 0;
	state->selected = 0;
	if (amd.v2) {
		state->saved_global_ctrl = msr_get(AMD_GLOBAL_CTRL);
		state->stopped_ctrl = state->saved_global_ctrl & cpu->held;
		amd_stop(cpu);
		msr_put(AMD_GLOBAL_ACK, ours);
	}
	for_each_bit(counter, ours)
		state->saved_selects[counter] = msr_get(select_msr(counter));
	pmustall_lvtpc_take();
}

static void amd_give_back(struct pmustall_cpu *cpu)
{
	const struct amd_state *state = cpu->state;
	u64 ours = amd.counters & ~cpu->held;

	for_each_bit(counter, ours) {
		msr_put(select_msr(counter), state->saved_selects[counter]);
		/* Or any task that may use RDPMC could read our counts. */
		msr_put(counter_msr(counter), 0);
	}
	if (amd.v2) {
		msr_put(AMD_GLOBAL_ACK, ours);
		msr_put(AMD_GLOBAL_CTRL, state->saved_global_ctrl);
	}
	pmustall_lvtpc_give_back();
}

static u64 silent_counters(struct pmustall_cpu *cpu, u64 counters)
{
	struct amd_state *state = cpu->state;
	u64 silent = 0;

	state->selected = counters;
	for_each_bit(counter, counters) {
		msr_put(counter_msr(counter), 0);
		msr_put(select_msr(counter), SELECT_TEST);
	}
	amd_start(cpu);
	run_test_loop();
	amd_stop(cpu);
	for_each_bit(counter, counters) {
		msr_put(select_msr(counter), 0);
		if (!test_loop_was_counted(msr_get(counter_msr(counter))))
			silent |= BIT_ULL(counter);
	}
	return silent;
}

static u64 amd_find_dead(struct pmustall_cpu *cpu)
{
	return pmustall_x86_find_dead(cpu, amd.counters & ~cpu->held, silent_counters);
}

static const struct pmustall_pmu amd_pmu = {
	.id = PMUSTALL_BACKEND_AMD,
	.cpu_state_size = sizeof(struct amd_state),
	.probe = amd_probe,
	.translate = amd_translate,
	.bind = amd_bind,
	.claim = amd_claim,
	.release = pmustall_x86_release,
	.claim_cpu = amd_claim_cpu,
	.take = amd_take,
	.give_back = amd_give_back,
	.find_dead = amd_find_dead,
	.program = amd_program,
	.start = amd_start,
	.stop = amd_stop,
	.read = x86_read,
	.write = amd_write,
	.collect = amd_collect,
	.fold = x86_fold,
	.sync = amd_sync,
};

/* No CPUID bit says that the legacy counters are absent. */
const struct pmustall_pmu *pmustall_amd_detect(void)
{
	bool extended = boot_cpu_has(X86_FEATURE_PERFCTR_CORE);
	unsigned int nr = extended ? 6 : 4;

	amd.first_select = extended ? MSR_F15H_PERF_CTL : MSR_K7_EVNTSEL0;
	amd.first_counter = extended ? MSR_F15H_PERF_CTR : MSR_K7_PERFCTR0;
	amd.stride = extended ? 2 : 1;
	amd.v2 = extended && boot_cpu_has(X86_FEATURE_PERFMON_V2);
	if (amd.v2)
		nr = cpuid_ebx(LEAF_PERFMON) & 0xf;
	amd.counters = BIT_ULL(nr) - 1;
	return nr && pmustall_x86_pmu_is_real(select_msr(nr - 1)) ? &amd_pmu : NULL;
}
