// SPDX-License-Identifier: GPL-2.0
/* AMD's core counters: the legacy four, the six of PerfCtrExtCore, and PerfMonV2. */
#include "pmu/amd.h"

#define AMD_COUNTER_BITS 48

#define SELECT_MERGE (0xf000000ffULL | SELECT_ENABLE)
#define MERGE_HIGH_BITS 0xffff

/* The same on every CPU. */
static struct {
	u64 counters;
	u32 first_select;
	u32 first_counter;
	u32 stride;
	u32 branch_depth;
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

static bool is_pair(const struct pmustall_hw_event *hwc)
{
	return hwc->setup.demand.flags & PMUSTALL_DEMAND_PAIR;
}

static void amd_probe(struct pmustall_caps *caps)
{
	*caps = (struct pmustall_caps){
		.counters = amd.counters,
		.version = amd.v2 ? 2 : 1,
		.counter_bits = AMD_COUNTER_BITS,
		.branch_depth = amd.branch_depth,
	};
}

static enum pmustall_reason amd_translate(unsigned int cpu, const struct pmustall_event *event,
					  const struct pmustall_encoding *encoding,
					  struct pmustall_setup *setup,
					  struct pmustall_refusal *refusal)
{
	const struct pmustall_core core = {
		.backend = PMUSTALL_BACKEND_AMD,
		.family = boot_cpu_data.x86,
		.counters = amd.counters,
	};

	setup->select = select_for(event, encoding->config);
	setup->dense = pmustall_is_dense(&core, encoding->config);
	return pmustall_demand_for(&core, encoding, &setup->demand, &refusal->value);
}

static void amd_bind(unsigned int cpu, struct pmustall_hw_event *hwc)
{
	hwc->reg = counter_msr(hwc->counter);
	hwc->index = hwc->counter;
	hwc->mask = GENMASK_ULL(AMD_COUNTER_BITS - 1, 0);
	hwc->max_load = PMUSTALL_MAX_LOAD;
}

static void amd_write(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc, u64 value)
{
	if (unlikely(is_pair(hwc)))
		msr_put(counter_msr(hwc->counter + 1), MERGE_HIGH_BITS);
	msr_put(hwc->reg, value);
}

/* Before PerfMonV2, the only switch is each counter's own enable bit. */
static void switch_selects(struct pmustall_hw *hw, u64 counters)
{
	struct amd_state *state = hw->state;

	for (unsigned int i = 0; i < hw->nr_loaded; i++) {
		struct x86_setting *select = &state->selects[i];
		u64 enable = counters & BIT_ULL(hw->loaded[i]->counter) ? SELECT_ENABLE : 0;

		if ((select->value & SELECT_ENABLE) == enable)
			continue;
		select->value ^= SELECT_ENABLE;
		msr_put(select->reg, select->value);
	}
}

static void switch_counters(struct pmustall_hw *hw, u64 counters)
{
	struct amd_state *state = hw->state;
	u64 partners = state->selected & ~state->counters;

	state->running = counters | (counters << 1 & partners);
	if (amd.v2)
		msr_put(AMD_GLOBAL_CTRL, state->stopped_ctrl | state->running);
	else
		switch_selects(hw, counters);
}

static void amd_start(struct pmustall_hw *hw)
{
	switch_counters(hw, hw->running);
}

static void amd_stop(struct pmustall_hw *hw)
{
	switch_counters(hw, 0);
}

static void amd_program(struct pmustall_hw *hw)
{
	struct amd_state *state = hw->state;
	u64 counters = 0, partners = 0;
	u8 branches = 0;

	for (unsigned int i = 0; i < hw->nr_loaded; i++) {
		const struct pmustall_hw_event *hwc = hw->loaded[i];

		/* The partner must be enabled first. */
		if (is_pair(hwc)) {
			msr_put(select_msr(hwc->counter + 1), SELECT_MERGE);
			partners |= BIT_ULL(hwc->counter + 1);
		}
		state->selects[i].reg = select_msr(hwc->counter);
		state->selects[i].value = hwc->setup.select & (amd.v2 ? U64_MAX : ~SELECT_ENABLE);
		msr_put(state->selects[i].reg, state->selects[i].value);
		counters |= BIT_ULL(hwc->counter);
		branches |= hwc->setup.branches;
	}
	for_each_bit(counter, state->selected & ~(counters | partners))
		msr_put(select_msr(counter), 0);
	state->counters = counters;
	state->selected = counters | partners;
	if (branches != state->lbr.modes)
		pmustall_amd_lbr_set_modes(hw, branches);
}

/* Before PerfMonV2 there is no status register, and each counter's top bit must tell. */
static __always_inline unsigned int handle_overflows(struct pmustall_hw *hw)
{
	const struct amd_state *state = hw->state;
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
		handled += pmustall_overflow(&amd_pmu, hw, hw->on_counter[counter]);
	if (unlikely(state->lbr.freezes))
		msr_put(AMD_GLOBAL_ACK, AMD_STATUS_LBR_FROZEN);
	return handled;
}

static void amd_collect(struct pmustall_hw *hw, unsigned int delivered)
{
	pmustall_nmi_settle(handle_overflows(hw), delivered);
}

/* User-only counters stand still in here by themselves. Others would count the handler. */
static int amd_interrupt(unsigned int type, struct pt_regs *regs)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_COUNTER);
	unsigned int handled;
	bool pause;

	if (unlikely(!hw || hw->busy))
		return pmustall_nmi_aside(hw, regs);
	pause = hw->counts_kernel && hw->running;
	if (pause)
		amd_stop(hw);
	x86_locate(&hw->site, regs);
	handled = handle_overflows(hw);
	lvtpc_unmask();
	if (pause)
		amd_start(hw);
	return pmustall_nmi_result(hw, regs, handled);
}

/*
 * Before PerfMonV2 only its interrupt shows that a counter has overflowed, and that can
 * wait for the counter's stop. Should it come later still, it must not go unclaimed.
 */
static bool interrupt_comes(struct pmustall_hw *hw)
{
	bool came;

	amd_stop(hw);
	came = pmustall_nmi_comes(hw);
	switch_counters(hw, hw->running);
	if (!came)
		pmustall_nmi_settle(1, 0);
	return came;
}

/* Past zero without having overflowed means that it was written. */
static bool has_overflowed(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc)
{
	/* We have zeroed the stopped counters ourselves; see x86_rdpmc.c. */
	if (READ_ONCE(hw->stranded))
		return true;
	if (!amd.v2)
		return interrupt_comes(hw);
	return msr_get(AMD_GLOBAL_STATUS) & (is_pair(hwc) ? 3ULL : 1ULL) << hwc->counter;
}

static noinline u32 find_written(struct pmustall_hw *hw, u64 wrapped)
{
	for_each_bit(counter, wrapped)
		if (!has_overflowed(hw, hw->on_counter[counter]))
			return counter_msr(counter);
	return 0;
}

static u32 amd_audit(struct pmustall_hw *hw)
{
	const struct amd_state *state = hw->state;
	u64 wrapped;
	u32 changed;

	if (amd.v2 && unlikely(~msr_get(AMD_GLOBAL_CTRL) & state->running))
		return AMD_GLOBAL_CTRL;
	if (unlikely(hw->withheld))
		return amd.first_select;
	changed = x86_find_changed(state->selects, hw->nr_loaded);
	if (unlikely(changed))
		return changed;
	if (unlikely(hw->samples) && pmustall_lvtpc_repair(hw))
		return APIC_LVTPC;
	wrapped = x86_update(hw);
	return unlikely(wrapped) ? find_written(hw, wrapped) : 0;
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
	struct pmustall_hw *hw = data;

	for_each_bit(counter, amd.counters) {
		u64 select = msr_get(select_msr(counter));

		if (select & SELECT_ENABLE)
			pmustall_note_held(hw, counter, select_msr(counter), select);
	}
}

static enum pmustall_reason amd_claim_cpu(struct pmustall_hw *hw)
{
	smp_call_function_single(hw->cpu, find_held, hw, 1);
	return PMUSTALL_REASON_NONE;
}

static void amd_save(struct pmustall_hw *hw)
{
	struct amd_state *state = hw->state;
	u64 ours = amd.counters & ~hw->unusable.held;

	state->counters = 0;
	state->selected = 0;
	if (amd.v2) {
		state->saved_global_ctrl = msr_get(AMD_GLOBAL_CTRL);
		state->stopped_ctrl = state->saved_global_ctrl & hw->unusable.held;
		amd_stop(hw);
		msr_put(AMD_GLOBAL_ACK, ours);
	}
	for_each_bit(counter, ours)
		state->saved_selects[counter] = msr_get(select_msr(counter));
	pmustall_lvtpc_save();
}

static void amd_restore(struct pmustall_hw *hw)
{
	const struct amd_state *state = hw->state;
	u64 ours = amd.counters & ~hw->unusable.held;

	pmustall_amd_lbr_set_modes(hw, 0);
	for_each_bit(counter, ours) {
		msr_put(select_msr(counter), state->saved_selects[counter]);
		/* Or any task that may use RDPMC could read our counts. */
		msr_put(counter_msr(counter), 0);
	}
	if (amd.v2) {
		msr_put(AMD_GLOBAL_ACK, ours);
		msr_put(AMD_GLOBAL_CTRL, state->saved_global_ctrl);
	}
	pmustall_lvtpc_restore();
}

static u64 silent_counters(struct pmustall_hw *hw, u64 counters)
{
	u64 silent = 0;

	for_each_bit(counter, counters) {
		msr_put(counter_msr(counter), 0);
		msr_put(select_msr(counter), SELECT_TEST);
	}
	switch_counters(hw, counters);
	run_test_loop();
	amd_stop(hw);
	for_each_bit(counter, counters) {
		msr_put(select_msr(counter), 0);
		if (!test_loop_was_counted(msr_get(counter_msr(counter))))
			silent |= BIT_ULL(counter);
	}
	return silent;
}

static u64 amd_find_dead(struct pmustall_hw *hw)
{
	return pmustall_x86_find_dead(hw, amd.counters & ~hw->unusable.held, silent_counters);
}

static const struct pmustall_pmu amd_pmu = {
	.id = PMUSTALL_BACKEND_AMD,
	.source = PMUSTALL_SOURCE_COUNTER,
	.state_size = sizeof(struct amd_state),
	.probe = amd_probe,
	.translate = amd_translate,
	.refine = pmustall_amd_lbr_plan,
	.bind = amd_bind,
	.claim = amd_claim,
	.release = pmustall_x86_release,
	.claim_cpu = amd_claim_cpu,
	.save = amd_save,
	.restore = amd_restore,
	.find_dead = amd_find_dead,
	.program = amd_program,
	.start = amd_start,
	.stop = amd_stop,
	.read = x86_read,
	.write = amd_write,
	.collect = amd_collect,
	.update = x86_update,
	.audit = amd_audit,
	.add_sections = pmustall_amd_lbr_add_section,
	.test_branches = pmustall_amd_lbr_works,
	.clear_branches = pmustall_amd_lbr_clear,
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
	if (amd.v2) {
		nr = cpuid_ebx(AMD_LEAF_PERFMON) & 0xf;
		amd.branch_depth = pmustall_amd_lbr_detect();
	}
	amd.counters = BIT_ULL(nr) - 1;
	return nr && pmustall_x86_pmu_is_real(select_msr(nr - 1)) ? &amd_pmu : NULL;
}
