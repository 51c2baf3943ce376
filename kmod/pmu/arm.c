// SPDX-License-Identifier: GPL-2.0
/*
 * The PMU of ARMv7 and ARMv8: programming the counters, and their interrupt.
 *
 * perf sets and clears PMCR's enable bit as it schedules its placeholder, so counters
 * are switched by their own enable bits. Masks in this file are the hardware's.
 */
#include <linux/delay.h>
#include <asm/irq_regs.h>

#include "overflow.h"
#include "pmu/arm.h"
#include "topology.h"

#define TYPE_FILTER GENMASK(31, 24)

struct arm_state {
	u32 ours; /* those not held */
	u32 held;
	u32 loaded;
	u32 version;
	u32 control; /* PMCR, as we need it */
	u32 saved_control;
	u32 types[ARM_CYCLE_COUNTER + 1]; /* as they read back */
	u32 blind; /* to the guest that is running */
};

static const struct pmustall_pmu arm_backend;

static u32 hardware_mask(u64 counters)
{
	return (u32)counters | (counters & ARM_CYCLES_BIT ? BIT(ARM_CYCLE_COUNTER) : 0);
}

static u64 arm_read(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc)
{
	return arm_counter_get(hwc->index);
}

static void arm_write(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc, u64 value)
{
	arm_counter_put(hwc->index, value);
}

static void enable_only(const struct arm_state *state, u32 counters)
{
	/* The events and values must be in place first. */
	isb();
	arm_put(PMCNTENCLR, state->ours & ~counters);
	arm_put(PMCNTENSET, counters);
	isb();
}

static void arm_start(struct pmustall_hw *hw)
{
	enable_only(hw->state, hardware_mask(hw->running));
}

static void arm_stop(struct pmustall_hw *hw)
{
	const struct arm_state *state = hw->state;

	arm_put(PMCNTENCLR, state->ours);
	isb();
}

/* PMUv1's cycle counter has no filter, and selecting it is unpredictable. */
static bool has_type(const struct arm_state *state, unsigned int index)
{
	return index != ARM_CYCLE_COUNTER || state->version >= ARM_PMU_V2;
}

static u32 get_type(const struct arm_state *state, unsigned int index)
{
	return has_type(state, index) ? arm_type_get(index) : 0;
}

static void set_type(struct arm_state *state, unsigned int index, u32 type)
{
	if (index == ARM_CYCLE_COUNTER)
		type &= TYPE_FILTER;
	if (state->blind & BIT(index))
		type |= TYPE_NO_USER | TYPE_NO_KERNEL;
	if (has_type(state, index))
		state->types[index] = arm_type_put(index, type);
}

static void set_types(struct pmustall_hw *hw)
{
	for (unsigned int i = 0; i < hw->nr_loaded; i++)
		set_type(hw->state, hw->loaded[i]->index, hw->loaded[i]->setup.select);
}

void pmustall_arm_set_in_guest(struct pmustall_hw *hw, bool in_guest)
{
	u32 blind = in_guest ? hardware_mask(pmustall_hw_meet_guest(hw)) : 0;
	struct arm_state *state = hw->state;

	if (state->blind == blind)
		return;
	pmustall_hw_enter(hw);
	state->blind = blind;
	set_types(hw);
	pmustall_hw_leave(hw);
}

/* The interrupt is level-triggered, and stays raised until the flags are clear. */
static void silence(u32 counters)
{
	arm_put(PMCNTENCLR, counters);
	arm_put(PMINTENCLR, counters);
	isb();
	arm_put(PMOVSCLR, counters);
	isb();
}

/* Counters that only count interrupt too: that is what extends 32 bits to 64. */
static void arm_program(struct pmustall_hw *hw)
{
	struct arm_state *state = hw->state;

	silence(state->ours);
	set_types(hw);
	state->loaded = 0;
	for (unsigned int i = 0; i < hw->nr_loaded; i++)
		state->loaded |= BIT(hw->loaded[i]->index);
	arm_put(PMINTENSET, state->loaded);
	arm_put(PMCR, state->control);
}

/* Returns the counters that had overflowed. Any flag left set would interrupt for ever. */
static u32 acknowledge(void)
{
	u32 flags = arm_get(PMOVSCLR);

	arm_put(PMOVSCLR, flags);
	isb();
	return flags;
}

static void handle_overflows(struct pmustall_hw *hw, u32 suspects)
{
	for (unsigned int i = 0; i < hw->nr_loaded; i++)
		if (suspects & BIT(hw->loaded[i]->index))
			pmustall_overflow(&arm_backend, hw, hw->loaded[i]);
}

static void arm_collect(struct pmustall_hw *hw, unsigned int delivered)
{
	acknowledge();
	handle_overflows(hw, U32_MAX);
}

/* User-only counters stand still in here by themselves. Others would count the handler. */
void pmustall_arm_interrupt(struct pmustall_hw *hw)
{
	bool pause = hw->counts_kernel && hw->running;

	/* Only where the kernel has made this interrupt a pseudo-NMI. */
	if (unlikely(hw->busy)) {
		acknowledge();
		pmustall_defer_interrupt(hw, get_irq_regs());
		return;
	}
	if (pause)
		arm_stop(hw);
	pmustall_locate(&hw->site, get_irq_regs());
	handle_overflows(hw, acknowledge());
	if (pause)
		arm_start(hw);
}

/* The flag is read last, so that an overflow in between is not taken for a write. */
static bool was_written(const struct pmustall_hw *hw, const struct pmustall_hw_event *hwc)
{
	if (!hwc_has_wrapped(hwc, arm_counter_get(hwc->index)))
		return false;
	isb();
	return !(arm_get(PMOVSCLR) & BIT(hwc->index)) && !READ_ONCE(hw->missed);
}

static u64 arm_update(struct pmustall_hw *hw)
{
	return pmustall_update_all(&arm_backend, hw);
}

static u32 arm_audit(struct pmustall_hw *hw)
{
	const struct arm_state *state = hw->state;

	if (arm_get(PMCR) != state->control)
		return NAME_PMCR;
	if ((arm_get(PMCNTENSET) & state->ours) != hardware_mask(hw->running))
		return NAME_PMCNTENSET;
	if ((arm_get(PMINTENSET) & state->ours) != state->loaded)
		return NAME_PMINTENSET;
	for (unsigned int i = 0; i < hw->nr_loaded; i++) {
		const struct pmustall_hw_event *hwc = hw->loaded[i];

		if (get_type(state, hwc->index) != state->types[hwc->index])
			return NAME_PMEVTYPER0 + hwc->index;
		if (was_written(hw, hwc))
			return hwc->reg;
	}
	arm_update(hw);
	return 0;
}

/* With no driver nobody has reset the PMU, and its enable bits are unknown after power-up. */
static void enable_pmu(struct arm_state *state)
{
	u32 control = arm_get(PMCR);

	silence(control & PMCR_ENABLE ? state->ours : ~state->held);
	control &= ~(PMCR_DIVIDE_CYCLES | PMCR_LONG_CYCLES | PMCR_LONG_EVENTS);
	arm_put(PMCR, control | arm_long_counters(state->version) | PMCR_ENABLE);
	isb();
	state->control = arm_get(PMCR);
}

static void arm_save(struct pmustall_hw *hw)
{
	const struct pmustall_caps *caps = &pmustall_cpu_facts(hw->cpu)->caps;
	struct arm_state *state = hw->state;

	*state = (struct arm_state){
		.ours = hardware_mask(caps->counters & ~hw->unusable.held),
		.held = hardware_mask(hw->unusable.held),
		.version = caps->version,
		.saved_control = arm_get(PMCR),
	};
	enable_pmu(state);
}

/* perf sets a counter's type and value whenever it takes one, so those need no restoring. */
static void arm_restore(struct pmustall_hw *hw)
{
	const struct arm_state *state = hw->state;
	unsigned long ours = state->ours;
	unsigned int index;

	silence(ours);
	/* Or a task that may read counters could read our counts. */
	for_each_set_bit(index, &ours, ARM_CYCLE_COUNTER + 1)
		arm_counter_put(index, 0);
	arm_put(PMCR, state->saved_control);
	isb();
}

/* Returns those of @counters that do not count @event. */
static u32 try_counters(struct pmustall_hw *hw, unsigned long counters, u32 event)
{
	struct arm_state *state = hw->state;
	unsigned int index;
	u32 silent = 0;

	for_each_set_bit(index, &counters, ARM_CYCLE_COUNTER + 1) {
		set_type(state, index, event | (state->version >= ARM_PMU_V2 ? TYPE_EL2 : 0));
		arm_counter_put(index, 0);
	}
	enable_only(state, counters);
	arm_put(PMSWINC, counters & ~BIT(ARM_CYCLE_COUNTER));
	udelay(1);
	arm_stop(hw);
	for_each_set_bit(index, &counters, ARM_CYCLE_COUNTER + 1)
		if (!arm_counter_get(index))
			silent |= BIT(index);
	return silent;
}

/* No event is on every core: Arm lists no software increment for A17 and A510, nor cycles for A9. */
static u64 arm_find_dead(struct pmustall_hw *hw)
{
	const struct arm_state *state = hw->state;
	u32 dead = try_counters(hw, state->ours, EVENT_SOFTWARE_INCREMENT);

	return dead ? arm_abi_mask(try_counters(hw, dead, EVENT_CYCLES)) : 0;
}

void pmustall_arm_power_down(struct pmustall_hw *hw)
{
	pmustall_hw_enter(hw);
	pmustall_hw_halt(hw);
	pmustall_hw_leave(hw);
}

void pmustall_arm_power_up(struct pmustall_hw *hw)
{
	pmustall_hw_enter(hw);
	enable_pmu(hw->state);
	pmustall_hw_load(hw);
	pmustall_hw_leave(hw);
}

static const struct pmustall_pmu arm_backend = {
	.id = PMUSTALL_BACKEND_ARM,
	.source = PMUSTALL_SOURCE_COUNTER,
	.state_size = sizeof(struct arm_state),
	.probe = pmustall_arm_probe,
	.translate = pmustall_arm_translate,
	.bind = pmustall_arm_bind,
	.claim = pmustall_arm_claim,
	.release = pmustall_arm_release,
	.claim_cpu = pmustall_arm_claim_cpu,
	.release_cpu = pmustall_arm_release_cpu,
	.save = arm_save,
	.restore = arm_restore,
	.find_dead = arm_find_dead,
	.program = arm_program,
	.start = arm_start,
	.stop = arm_stop,
	.read = arm_read,
	.write = arm_write,
	.collect = arm_collect,
	.update = arm_update,
	.audit = arm_audit,
};

const struct pmustall_pmu *pmustall_arm_detect(void)
{
	return arm_pmu_version() && pmustall_arm_find_interrupt() ? &arm_backend : NULL;
}
