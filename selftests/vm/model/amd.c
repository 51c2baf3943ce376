// SPDX-License-Identifier: GPL-2.0
/* AMD's core counters: the legacy four, the later six, and PerfMonV2's global registers. */
#include <stddef.h>

#include "pmu.h"

#define AMD_GLOBAL_STATUS 0xc0000300
#define AMD_GLOBAL_CONTROL 0xc0000301
#define AMD_STATUS_CLEAR 0xc0000302
#define AMD_STATUS_SET 0xc0000303
#define AMD_LEGACY_SELECT 0xc0010000
#define AMD_LEGACY_COUNTER 0xc0010004
#define AMD_CORE_COUNTERS 0xc0010200 /* select and counter, alternately */

#define SELECT_GUEST_OR_HOST (3ULL << 40)
#define EVENT_NEEDS_PAIR 0x003
#define EVENT_MERGE SELECT_AMD_EVENT

#define EXTENDED_ECX_IBS PMU_BIT(10)
#define EXTENDED_ECX_CORE_COUNTERS PMU_BIT(23)
/* Op sampling, by cycles or ops, with a long counter that can be written, and branch targets */
#define IBS_CAPABILITIES 0xfd
#define IBS_ZEN4_EXTENSIONS PMU_BIT(11)
#define IBS_HAS_CONTROL_2 PMU_BIT(13)
#define PERFMON_EAX_LBR PMU_BIT(1)
#define PERFMON_EAX_LBR_FREEZE PMU_BIT(2)

static void amd_cpuid(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf, uint32_t *regs)
{
	if (leaf == 0x80000001 && cpu->profile->core_counters) {
		regs[CPUID_ECX] |= EXTENDED_ECX_CORE_COUNTERS;
		regs[CPUID_ECX] |= ibs_present(cpu) ? EXTENDED_ECX_IBS : 0;
	} else if (leaf == 0x8000001b && ibs_present(cpu)) {
		regs[CPUID_EAX] = IBS_CAPABILITIES;
		regs[CPUID_EAX] |= cpu->profile->ibs_zen4 ? IBS_ZEN4_EXTENSIONS : 0;
		regs[CPUID_EAX] |= pmu_machine.ibs_control_2 ? IBS_HAS_CONTROL_2 : 0;
	} else if (leaf == 0x80000022 && cpu->profile->version >= 2) {
		regs[CPUID_EAX] = 1;
		regs[CPUID_EBX] = cpu->profile->general;
		if (lbr_format(cpu) == LBR_NONE)
			return;
		regs[CPUID_EAX] |= PERFMON_EAX_LBR;
		regs[CPUID_EAX] |= pmu_machine.lbr_freeze ? PERFMON_EAX_LBR_FREEZE : 0;
		regs[CPUID_EBX] |= cpu->profile->lbr_depth << 4;
	}
}

static struct pmu_register amd_select(struct pmu_cpu *cpu, unsigned int index)
{
	uint64_t writable = (PMU_MASK(36) & ~(SELECT_PIN | SELECT_ANY_THREAD)) |
			    SELECT_GUEST_OR_HOST;

	return register_select(cpu, index, writable);
}

static struct pmu_register amd_counter(struct pmu_cpu *cpu, unsigned int index)
{
	struct pmu_register reg = register_counter(cpu, index);

	reg.ignored = ~reg.bits;
	return reg;
}

static struct pmu_register amd_global(struct pmu_cpu *cpu, uint32_t msr)
{
	uint64_t counters = counter_mask(cpu->profile);

	if (msr == AMD_GLOBAL_STATUS)
		return register_constant(cpu->state.global_status);
	if (msr == AMD_GLOBAL_CONTROL)
		return register_plain(&cpu->state.global_control, counters);
	return (struct pmu_register){
		.kind = msr == AMD_STATUS_CLEAR ? REGISTER_CLEARS : REGISTER_SETS,
		.value = &cpu->state.global_status,
		/* Linux clears every bit, for the sake of microcode that sets reserved ones. */
		.bits = msr == AMD_STATUS_CLEAR ? UINT64_MAX : counters,
	};
}

static struct pmu_register amd_register(struct pmu_cpu *cpu, uint32_t msr)
{
	struct pmu_register lbr = lbr_find_amd_msr(cpu, msr);
	unsigned int index = (msr - AMD_CORE_COUNTERS) / 2;

	switch (msr) {
	case AMD_LEGACY_SELECT ... AMD_LEGACY_SELECT + 3:
		return amd_select(cpu, msr - AMD_LEGACY_SELECT);
	case AMD_LEGACY_COUNTER ... AMD_LEGACY_COUNTER + 3:
		return amd_counter(cpu, msr - AMD_LEGACY_COUNTER);
	case AMD_CORE_COUNTERS ... AMD_CORE_COUNTERS + 31:
		return register_if(cpu->profile->core_counters,
				   msr % 2 ? amd_counter(cpu, index) : amd_select(cpu, index));
	case AMD_GLOBAL_STATUS ... AMD_STATUS_SET:
		return register_if(cpu->profile->version >= 2, amd_global(cpu, msr));
	default:
		return lbr.kind == REGISTER_FOREIGN ? ibs_find_msr(cpu, msr) : lbr;
	}
}

static struct pmu_register amd_find_msr(struct pmu_cpu *cpu, uint32_t msr)
{
	return hypervisor_filter(amd_register(cpu, msr));
}

static bool is_paired(const struct pmu_state *state, unsigned int index)
{
	uint64_t next = state->counter[index + 1].select;

	return index % 2 == 0 && next & SELECT_ENABLE && (next & SELECT_AMD_EVENT) == EVENT_MERGE;
}

static void amd_configure_counter(struct pmu_cpu *cpu, unsigned int index)
{
	struct pmu_state *state = &cpu->state;
	uint64_t select = state->counter[index].select;
	const struct pmu_event *event;

	/* Outside a virtual machine's host, either filter alone lets nothing through. */
	if ((select & SELECT_GUEST_OR_HOST) == SELECT_GUEST_OR_HOST)
		select &= ~SELECT_GUEST_OR_HOST;
	event = event_find_on(cpu->profile->events, select, index);

	if (cpu->profile->merges_pairs && is_paired(state, index))
		state->merged |= PMU_BIT(index);
	else if ((select & SELECT_AMD_EVENT) == EVENT_NEEDS_PAIR)
		event = NULL;
	counter_configure(cpu, index, event, select, state->global_control & PMU_BIT(index));
}

static void amd_configure(struct pmu_cpu *cpu)
{
	for (unsigned int i = 0; i < cpu->profile->general; i++) {
		if (cpu->state.counter[i].select & SELECT_ENABLE)
			amd_configure_counter(cpu, i);
	}
	ibs_configure(cpu);
	cpu->state.recording_branches = lbr_is_recording(cpu);
}

static void amd_freeze(struct pmu_cpu *cpu)
{
	if (cpu->state.debug_control & DEBUGCTL_FREEZE_LBR)
		cpu->state.global_status |= STATUS_LBR_FROZEN;
}

const struct pmu_vendor amd_vendor = {
	.cpuid = amd_cpuid,
	.find_msr = amd_find_msr,
	.find_pmc = register_counter,
	.configure = amd_configure,
	.pmi_requested = amd_freeze,
};
