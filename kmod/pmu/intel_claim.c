// SPDX-License-Identifier: GPL-2.0
/* Finds out whose an Intel CPU's registers are, and gives them back as they were. */
#include <linux/perf_event.h>

#include "pmu/intel.h"

/* perf schedules this pseudo-event without giving it a counter. */
#define PLACEHOLDER_CONFIG 0x1b00

static void note_held_counters(void *data)
{
	struct pmustall_hw *hw = data;
	const struct intel_state *intel = hw->state;
	u64 fixed_ctrl = 0;

	hw->unusable.held = 0;
	for_each_bit(counter, intel->caps.counters & PMUSTALL_GENERAL_COUNTERS) {
		u32 reg = intel_select_msr(&intel->caps, counter);
		u64 select = msr_get(reg);

		if (select & SELECT_ENABLE)
			pmustall_note_held(hw, counter, reg, select);
	}
	if (intel->caps.counters & INTEL_FIXED_COUNTERS)
		fixed_ctrl = msr_get(INTEL_FIXED_CTRL);
	for_each_bit(counter, intel->caps.counters & ~PMUSTALL_GENERAL_COUNTERS) {
		/* The metrics are shares of the slots counter. */
		unsigned int source = counter < PMUSTALL_COUNTER_METRICS ? counter :
									   INTEL_SLOTS_COUNTER;

		if (fixed_ctrl & intel_fixed_field(source, FIXED_BOTH_MODES))
			pmustall_note_held(hw, counter, INTEL_FIXED_CTRL, fixed_ctrl);
	}
}

static void inspect_registers(void *data)
{
	struct pmustall_hw *hw = data;
	struct intel_state *intel = hw->state;
	u64 why;

	intel->ctrl_before_placeholder = msr_get(INTEL_GLOBAL_CTRL);
	intel->lvtpc_before_placeholder = lvtpc_read();
	note_held_counters(hw);
	if (hw->unusable.held && pmustall_intel_has_pebs(&intel->caps, &why))
		this_cpu_write(pmustall_intel_caps.foreign_pebs,
			       msr_get(INTEL_PEBS_ENABLE) & hw->unusable.held);
}

enum pmustall_reason pmustall_intel_claim_cpu(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;
	u64 held_before;

	intel->caps = per_cpu(pmustall_intel_caps, hw->cpu);
	smp_call_function_single(hw->cpu, inspect_registers, hw, true);
	if (!pmustall_x86_needs_placeholder())
		return PMUSTALL_REASON_NONE;

	held_before = hw->unusable.held;
	hw->placeholder = pmustall_x86_place_holder(hw->cpu, PLACEHOLDER_CONFIG);
	smp_call_function_single(hw->cpu, note_held_counters, hw, true);
	/* A counter that the placeholder has freed was in use by perf, which came first. */
	if (hw->placeholder && hw->unusable.held == held_before)
		return PMUSTALL_REASON_NONE;
	pmustall_intel_release_cpu(hw);
	return PMUSTALL_REASON_WATCHDOG_OR_PERF;
}

/* perf sets two registers for any event and leaves them so. It sets them again for its next. */
static void undo_placeholder(void *data)
{
	struct pmustall_hw *hw = data;
	const struct intel_state *intel = hw->state;
	u64 held_before = hw->unusable.held;

	note_held_counters(hw);
	/* Or that next event has already come. */
	if (hw->unusable.held == held_before) {
		msr_put(INTEL_GLOBAL_CTRL, intel->ctrl_before_placeholder);
		apic->write(APIC_LVTPC, intel->lvtpc_before_placeholder);
	}
}

void pmustall_intel_release_cpu(struct pmustall_hw *hw)
{
	per_cpu(pmustall_intel_caps, hw->cpu).foreign_pebs = 0;
	if (!hw->placeholder)
		return;
	perf_event_release_kernel(hw->placeholder);
	hw->placeholder = NULL;
	smp_call_function_single(hw->cpu, undo_placeholder, hw, true);
}

/* The counters that are ours and that exist as registers. */
static u64 our_counters(const struct pmustall_hw *hw)
{
	const struct intel_state *intel = hw->state;

	return intel->caps.counters & ~hw->unusable.held & ~INTEL_METRIC_COUNTERS;
}

void pmustall_intel_save(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;

	intel->saved_global_ctrl = msr_get(INTEL_GLOBAL_CTRL);
	intel->stopped_ctrl = intel->saved_global_ctrl & hw->unusable.held;
	intel->running_ctrl = intel->stopped_ctrl;
	msr_put(INTEL_GLOBAL_CTRL, intel->stopped_ctrl);
	if (intel->caps.counters & INTEL_FIXED_COUNTERS)
		intel->saved_fixed_ctrl = msr_get(INTEL_FIXED_CTRL);
	for_each_bit(counter, our_counters(hw) & PMUSTALL_GENERAL_COUNTERS)
		intel->saved_selects[counter] = msr_get(intel_select_msr(&intel->caps, counter));
	msr_put(INTEL_GLOBAL_ACK, our_counters(hw));
	intel->interrupting = 0;
	intel->selected = 0;
	intel->nr_extras = 0;
	intel->metrics.on = false;
	intel->has_more = false;
	intel->indirect = false;
	pmustall_lvtpc_save();
}

void pmustall_intel_restore(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;

	pmustall_pebs_release(hw);
	pmustall_lbr_set_modes(hw, 0);
	for_each_bit(counter, our_counters(hw) & PMUSTALL_GENERAL_COUNTERS)
		msr_put(intel_select_msr(&intel->caps, counter), intel->saved_selects[counter]);
	if (intel->caps.counters & INTEL_FIXED_COUNTERS)
		msr_put(INTEL_FIXED_CTRL, intel->saved_fixed_ctrl);
	/* The sibling may still be using them. Alone they do nothing, and perf sets them anew. */
	if (pmustall_intel_sibling_uses_extras(hw->cpu))
		intel->nr_extras = 0;
	for (unsigned int i = 0; i < intel->nr_extras; i++)
		wrmsrq_safe(intel->extras[i].reg, intel->extras[i].saved);
	/* Or any task that may use RDPMC could read our counts. */
	for_each_bit(counter, our_counters(hw))
		msr_put(intel_counter_msr(&intel->caps, counter), 0);
	msr_put(INTEL_GLOBAL_ACK, our_counters(hw));
	msr_put(INTEL_GLOBAL_CTRL, intel->saved_global_ctrl);
	pmustall_lvtpc_restore();
}

static bool has_counted(unsigned int counter)
{
	u64 count = counter_get(intel_rdpmc_index(counter));

	/* The general counters and the first fixed one count instructions. */
	return counter <= PMUSTALL_COUNTER_FIXED ? test_loop_was_counted(count) : count != 0;
}

static u64 find_silent(struct pmustall_hw *hw, u64 counters)
{
	const struct intel_state *intel = hw->state;
	u64 fixed_ctrl = intel->saved_fixed_ctrl;
	u64 silent = 0;

	for_each_bit(counter, counters) {
		msr_put(intel_counter_msr(&intel->caps, counter), 0);
		if (counter < PMUSTALL_COUNTER_FIXED)
			msr_put(intel_select_msr(&intel->caps, counter), SELECT_TEST);
		else
			fixed_ctrl = (fixed_ctrl & ~intel_fixed_field(counter, FIXED_FIELD)) |
				     intel_fixed_field(counter, FIXED_BOTH_MODES);
	}
	if (counters & INTEL_FIXED_COUNTERS)
		msr_put(INTEL_FIXED_CTRL, fixed_ctrl);
	msr_put(INTEL_GLOBAL_CTRL, intel->stopped_ctrl | counters);
	run_test_loop();
	msr_put(INTEL_GLOBAL_CTRL, intel->stopped_ctrl);
	for_each_bit(counter, counters)
		if (!has_counted(counter))
			silent |= BIT_ULL(counter);
	return silent;
}

u64 pmustall_intel_find_dead(struct pmustall_hw *hw)
{
	const struct intel_state *intel = hw->state;
	u64 metrics = intel->caps.counters & INTEL_METRIC_COUNTERS;
	/* Later fixed counters count stalls, of which the loop need have none. */
	u64 tested = our_counters(hw) & GENMASK_ULL(INTEL_SLOTS_COUNTER, 0);
	u64 dead = pmustall_x86_find_dead(hw, tested, find_silent);

	if (hw->unusable.host_held & BIT_ULL(INTEL_SLOTS_COUNTER))
		hw->unusable.host_held |= metrics;
	return dead & BIT_ULL(INTEL_SLOTS_COUNTER) ? dead | metrics : dead;
}
