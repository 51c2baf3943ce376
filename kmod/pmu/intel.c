// SPDX-License-Identifier: GPL-2.0
/* Intel: programming the counters, and their interrupt. */
#include "pmu/intel.h"
#include "pmu/x86_lbr.h"

/* Without full-width writes the CPU takes 32 bits and extends their sign. */
#define NARROW_LOAD (BIT_ULL(31) - 64)

#define LAST_HANDLER "pmustall-last"

static const struct pmustall_pmu intel_pmu;

static void intel_bind(unsigned int cpu, struct pmustall_hw_event *hwc)
{
	const struct intel_caps *caps = per_cpu_ptr(&pmustall_intel_caps, cpu);
	bool fixed = hwc->counter >= PMUSTALL_COUNTER_FIXED;

	if (hwc->setup.in_memory) {
		hwc->reg = 0;
		hwc->mask = U64_MAX;
		hwc->max_load = BIT_ULL(62);
		return;
	}
	hwc->reg = intel_counter_msr(caps, hwc->counter);
	hwc->index = intel_rdpmc_index(hwc->counter);
	hwc->mask = fixed ? caps->fixed_mask : caps->counter_mask;
	hwc->max_load = min(fixed || caps->full_width ? PMUSTALL_MAX_LOAD : NARROW_LOAD,
			    (hwc->mask >> 2) + 1);
}

static u64 intel_read(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc)
{
	if (unlikely(hwc->setup.in_memory))
		return *intel_metric_total(hw->state, hwc->counter);
	return hwc->precision ? intel_read_precise(hw, hwc) : x86_read(hw, hwc);
}

static void intel_write(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc, u64 value)
{
	if (unlikely(hwc->setup.in_memory))
		*intel_metric_total(hw->state, hwc->counter) = value;
	else
		x86_write(hw, hwc, value);
}

/* GLOBAL_CTRL's bits for @counters, which do not interrupt by themselves. */
static u64 quiet_counters(const struct intel_state *intel, u64 counters)
{
	const u64 metrics = BIT_ULL(INTEL_SLOTS_COUNTER) | BIT_ULL(PMUSTALL_COUNTER_METRICS);

	return (counters & intel->pebs.counters) | (counters & intel->pebs.paired) << 1 |
	       (counters & INTEL_TOPDOWN_COUNTERS ? metrics : 0);
}

static void intel_start(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;

	intel->running_ctrl = intel->stopped_ctrl | (hw->running & intel->interrupting);
	if (hw->running & ~intel->interrupting)
		intel->running_ctrl |= quiet_counters(intel, hw->running & ~intel->interrupting);
	msr_put(INTEL_GLOBAL_CTRL, intel->running_ctrl);
}

static void intel_stop(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;

	intel->running_ctrl = intel->stopped_ctrl;
	msr_put(INTEL_GLOBAL_CTRL, intel->stopped_ctrl);
}

static void set_register(struct intel_state *intel, u32 reg, u64 value)
{
	msr_put(reg, value);
	intel_expect(intel, reg, value);
}

/* A hypervisor may lack the register, and a CPU some of its bits. */
static bool program_extra(struct intel_state *intel, const struct pmustall_demand *demand)
{
	struct intel_extra *extra = intel->extras;

	while (extra < intel->extras + intel->nr_extras && extra->reg != demand->extra_register)
		extra++;
	if (extra == intel->extras + intel->nr_extras) {
		if (rdmsrq_safe(demand->extra_register, &extra->saved))
			return false;
		extra->reg = demand->extra_register;
		intel->nr_extras++;
	}
	if (wrmsrq_safe(extra->reg, demand->extra_value))
		return false;
	intel_expect(intel, extra->reg, demand->extra_value);
	return true;
}

static void program_general(struct pmustall_hw *hw, struct pmustall_hw_event *hwc)
{
	struct intel_state *intel = hw->state;

	if (hwc->setup.demand.extra_register && !program_extra(intel, &hwc->setup.demand))
		pmustall_invalidate(hw, hwc);
	set_register(intel, intel_select_msr(&intel->caps, hwc->counter), hwc->setup.select);
	if (unlikely(hwc->setup.demand.flags & PMUSTALL_DEMAND_PAIR))
		set_register(intel, intel_select_msr(&intel->caps, hwc->counter + 1),
			     INTEL_LOADS_AUX | SELECT_ENABLE |
				     (hwc->setup.select & (SELECT_USER | SELECT_KERNEL)));
}

static void program_fixed(struct intel_state *intel, const struct pmustall_hw_event *hwc)
{
	unsigned int counter = hwc->setup.in_memory ? INTEL_SLOTS_COUNTER : hwc->counter;
	u64 select = hwc->setup.select;
	u64 bits = (select & SELECT_KERNEL ? FIXED_KERNEL : 0) |
		   (select & SELECT_USER ? FIXED_USER : 0) |
		   (select & INTEL_SELECT_ANY_THREAD ? FIXED_ANY_THREAD : 0) |
		   (hwc->setup.in_memory || hwc->precision ? 0 : FIXED_INTERRUPT);

	intel->fixed_ctrl &= ~intel_fixed_field(counter, FIXED_FIELD);
	intel->fixed_ctrl |= intel_fixed_field(counter, bits);
}

/* Errata AAK100, AAP53 and BD53: these counters miscount until they have run this once. */
static void reset_nehalem_counters(struct pmustall_hw *hw)
{
	static const u8 events[] = { 0xb5, 0xd2, 0xb1, 0xb1 };
	struct intel_state *intel = hw->state;
	const u64 all = GENMASK_ULL(ARRAY_SIZE(events) - 1, 0);

	if (likely(!intel_is_nehalem_or_westmere()) ||
	    (intel->caps.counters & ~hw->unusable.held & all) != all)
		return;
	for_each_bit(counter, all) {
		msr_put(intel_select_msr(&intel->caps, counter),
			events[counter] | SELECT_USER | SELECT_KERNEL | SELECT_ENABLE);
		msr_put(intel_counter_msr(&intel->caps, counter), 0);
	}
	msr_put(INTEL_GLOBAL_CTRL, intel->stopped_ctrl | all);
	intel_stop(hw);
	intel->selected |= all;
}

static void intel_program(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;
	u64 counters = 0, selected;
	u8 branches = 0, precise = 0;

	if (unlikely(intel->pebs.area))
		pmustall_pebs_release(hw);
	reset_nehalem_counters(hw);
	intel->fixed_ctrl = intel->saved_fixed_ctrl;
	intel->metrics.on = false;
	intel->nr_settings = 0;
	for (unsigned int i = 0; i < hw->nr_loaded; i++) {
		struct pmustall_hw_event *hwc = hw->loaded[i];

		if (hwc->counter < PMUSTALL_COUNTER_FIXED)
			program_general(hw, hwc);
		else
			program_fixed(intel, hwc);
		if (hwc->setup.in_memory)
			intel->metrics.on = true;
		else
			counters |= BIT_ULL(hwc->counter);
		branches |= hwc->setup.branches;
		precise |= hwc->precision;
	}
	if (intel->caps.counters & INTEL_FIXED_COUNTERS)
		msr_put(INTEL_FIXED_CTRL, intel->fixed_ctrl);
	if (counters & INTEL_FIXED_COUNTERS || intel->metrics.on)
		intel_expect(intel, INTEL_FIXED_CTRL, intel->fixed_ctrl);
	if (unlikely(precise))
		pmustall_pebs_program(hw);
	/* Others may set every bit of GLOBAL_CTRL, so a counter that is not in use is turned off. */
	selected = (counters & PMUSTALL_GENERAL_COUNTERS) | intel->pebs.paired << 1;
	for_each_bit(counter, intel->selected & ~selected)
		msr_put(intel_select_msr(&intel->caps, counter), 0);
	intel->selected = selected;
	intel->interrupting = counters & ~intel->pebs.counters;
	if (intel->metrics.on)
		pmustall_metrics_clear(intel);
	if (branches != intel->lbr.modes)
		pmustall_lbr_set_modes(hw, branches);
	intel->has_more = precise || intel->lbr.freezes;
	intel->indirect = precise || intel->metrics.on;
}

/* Out of line, so that a plain sample pays one test for it all. */
static noinline unsigned int handle_more(struct pmustall_hw *hw, unsigned int handled)
{
	const struct intel_state *intel = hw->state;

	if (intel->pebs.counters)
		handled += pmustall_pebs_drain(hw, !handled);
	if (intel->lbr.freezes)
		pmustall_lbr_thaw(hw);
	return handled;
}

static bool is_pmi_pending(const struct intel_state *intel)
{
	return msr_get(INTEL_GLOBAL_STATUS) &
	       (intel->interrupting | (intel->pebs.counters ? INTEL_STATUS_PEBS : 0));
}

/*
 * Where perf's handler is live (beside a placeholder, or for Intel PT) it acknowledges
 * every status bit, ours too. The counters' own top bits cannot be taken away.
 */
static __always_inline unsigned int handle_overflows(struct pmustall_hw *hw)
{
	const struct intel_state *intel = hw->state;
	u64 status = msr_get(INTEL_GLOBAL_STATUS) & intel->interrupting;
	unsigned int handled = 0;

	if (likely(status))
		msr_put(INTEL_GLOBAL_ACK, status);
	if (unlikely(!status || hw->placeholder))
		status = intel->interrupting;
	for_each_bit(counter, status)
		handled += pmustall_overflow(&x86_plain_counters, hw, hw->on_counter[counter]);
	return unlikely(intel->has_more) ? handle_more(hw, handled) : handled;
}

static void intel_collect(struct pmustall_hw *hw, unsigned int delivered)
{
	pmustall_nmi_settle(handle_overflows(hw), delivered);
	/* handle_later() has left the entry masked. */
	if (delivered)
		lvtpc_unmask();
}

/*
 * From Haswell on, unmasking LVTPC while an overflow is pending can raise the PMI again.
 * That NMI would come before the interrupted code could leave its busy section, and so on
 * for ever. So the entry stays masked until intel_collect() has reloaded the counter.
 */
static noinline int handle_later(struct pmustall_hw *hw, struct pt_regs *regs)
{
	const struct intel_state *intel = hw ? hw->state : NULL;

	if (!intel || !is_pmi_pending(intel))
		return pmustall_nmi_aside(hw, regs);
	pmustall_defer_interrupt(hw, regs);
	return NMI_HANDLED;
}

/*
 * A late unmask comes after the counters have restarted. One that had only a few events
 * left has overflowed in between, its interrupt is lost, and it would never sample again.
 */
static noinline void recover_masked_overflow(struct pmustall_hw *hw)
{
	if (is_pmi_pending(hw->state))
		pmustall_collect_soon(hw);
}

/* User-only counters stand still in here by themselves. Others would count the handler. */
static int intel_interrupt(unsigned int type, struct pt_regs *regs)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_COUNTER);
	const struct intel_state *intel;
	unsigned int handled;

	if (unlikely(!hw || hw->busy))
		return handle_later(hw, regs);
	intel = hw->state;
	if (hw->counts_kernel)
		msr_put(INTEL_GLOBAL_CTRL, intel->stopped_ctrl);
	if (intel->caps.unmask == INTEL_UNMASK_EARLY)
		lvtpc_unmask();
	x86_locate(&hw->site, regs);
	handled = handle_overflows(hw);
	if (intel->caps.unmask == INTEL_UNMASK_MIDDLE)
		lvtpc_unmask();
	if (hw->counts_kernel)
		msr_put(INTEL_GLOBAL_CTRL, intel->running_ctrl);
	if (intel->caps.unmask == INTEL_UNMASK_LATE) {
		lvtpc_unmask();
		if (hw->counts_kernel)
			recover_masked_overflow(hw);
	}
	return pmustall_nmi_result(hw, regs, handled);
}

static noinline u64 update_indirectly(struct pmustall_hw *hw)
{
	const struct intel_state *intel = hw->state;

	if (intel->metrics.on)
		pmustall_metrics_latch(hw);
	return pmustall_update_all(&intel_pmu, hw);
}

static __always_inline u64 intel_update(struct pmustall_hw *hw)
{
	const struct intel_state *intel = hw->state;

	return unlikely(intel->indirect) ? update_indirectly(hw) : x86_update(hw);
}

/* A counter that is past zero without having overflowed was written. */
static noinline u32 find_written(const struct pmustall_hw *hw, u64 wrapped)
{
	const struct intel_state *intel = hw->state;
	u64 written = wrapped & intel->interrupting & ~msr_get(INTEL_GLOBAL_STATUS);

	/* perf's handler, if live, may have taken an overflow's status bit, but not its PMI. */
	if (!written || pmustall_nmi_comes(hw))
		return 0;
	return hw->on_counter[__ffs64(written)]->reg;
}

static noinline u32 audit_sampling(struct pmustall_hw *hw)
{
	const struct intel_state *intel = hw->state;
	u64 wrapped;
	u32 changed;

	if (pmustall_lvtpc_repair(hw))
		return APIC_LVTPC;
	wrapped = intel_update(hw);
	changed = wrapped ? find_written(hw, wrapped) : 0;
	return changed || !intel->pebs.counters ? changed : pmustall_pebs_audit(hw, wrapped);
}

static u32 intel_audit(struct pmustall_hw *hw)
{
	const struct intel_state *intel = hw->state;
	u64 wrapped;
	u32 changed;

	/* Before the update, which rewrites GLOBAL_CTRL to read the metrics. */
	if (unlikely(~msr_get(INTEL_GLOBAL_CTRL) & (intel->running_ctrl ^ intel->stopped_ctrl)) ||
	    unlikely(hw->withheld))
		return INTEL_GLOBAL_CTRL;
	changed = x86_find_changed(intel->settings, intel->nr_settings);
	if (unlikely(changed))
		return changed;
	if (unlikely(hw->samples))
		return audit_sampling(hw);
	wrapped = intel_update(hw);
	return unlikely(wrapped) ? find_written(hw, wrapped) : 0;
}

static void *intel_add_sections(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
				struct pmustall_sample *sample, void *end)
{
	if (hwc->setup.branches && !(hwc->setup.branches & LBR_UNREPORTED))
		end = pmustall_lbr_add_section(hw, hwc, end);
	return hwc->precision ? pmustall_pebs_add_sections(hw->state, hwc, end) : end;
}

/*
 * Beside a placeholder, perf's handler runs after ours. It enables the counters that it knows of
 * and no others, and a kernel that is older than the CPU does not know of all.
 */
static int undo_perfs_handler(unsigned int type, struct pt_regs *regs)
{
	const struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_COUNTER);
	const struct intel_state *intel = hw ? hw->state : NULL;

	if (intel && hw->running)
		msr_put(INTEL_GLOBAL_CTRL, intel->running_ctrl);
	return NMI_DONE;
}

static enum pmustall_reason intel_claim(void)
{
	enum pmustall_reason reason = pmustall_x86_claim(intel_interrupt);

	if (reason || !pmustall_x86_needs_placeholder() ||
	    !register_nmi_handler(NMI_LOCAL, undo_perfs_handler, 0, LAST_HANDLER))
		return reason;
	pmustall_x86_release();
	return PMUSTALL_REASON_KERNEL;
}

static void intel_release(void)
{
	if (pmustall_x86_needs_placeholder())
		unregister_nmi_handler(NMI_LOCAL, LAST_HANDLER);
	pmustall_x86_release();
}

static const struct pmustall_pmu intel_pmu = {
	.id = PMUSTALL_BACKEND_INTEL,
	.source = PMUSTALL_SOURCE_COUNTER,
	.precise = true,
	.state_size = sizeof(struct intel_state),
	.probe = pmustall_intel_probe,
	.translate = pmustall_intel_translate,
	.refine = pmustall_intel_refine,
	.sibling = pmustall_intel_sibling,
	.bind = intel_bind,
	.claim = intel_claim,
	.release = intel_release,
	.claim_cpu = pmustall_intel_claim_cpu,
	.release_cpu = pmustall_intel_release_cpu,
	.save = pmustall_intel_save,
	.restore = pmustall_intel_restore,
	.find_dead = pmustall_intel_find_dead,
	.program = intel_program,
	.start = intel_start,
	.stop = intel_stop,
	.read = intel_read,
	.write = intel_write,
	.collect = intel_collect,
	.update = intel_update,
	.audit = intel_audit,
	.withhold = pmustall_pebs_withhold,
	.add_sections = intel_add_sections,
	.test_branches = pmustall_lbr_works,
	.clear_branches = pmustall_lbr_clear,
};

/* Version 1 has no global registers, and outside VMs only 32-bit CPUs have it. */
const struct pmustall_pmu *pmustall_intel_detect(void)
{
	u32 eax = boot_cpu_data.cpuid_level >= 0xa ? cpuid_eax(0xa) : 0;
	u8 version = eax, nr_counters = eax >> 8, bits = eax >> 16;

	if (version < 2 || !nr_counters || bits < 32)
		return NULL;
	return pmustall_x86_pmu_is_real(INTEL_GLOBAL_CTRL) ? &intel_pmu : NULL;
}
