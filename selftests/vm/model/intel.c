// SPDX-License-Identifier: GPL-2.0
/* The registers of Intel's architectural performance monitoring, versions 2 to 6. */
#include <stddef.h>

#include "pmu.h"

enum intel_msr {
	INTEL_COUNTER = 0xc1,
	INTEL_TSX_FORCE_ABORT = 0x10f,
	INTEL_SELECT = 0x186,
	INTEL_OFFCORE_0 = 0x1a6,
	INTEL_OFFCORE_1 = 0x1a7,
	INTEL_DEBUGCTL = 0x1d9,
	INTEL_FIXED_COUNTER = 0x309,
	INTEL_METRICS = 0x329,
	INTEL_CAPABILITIES = 0x345,
	INTEL_FIXED_CONTROL = 0x38d,
	INTEL_GLOBAL_STATUS = 0x38e,
	INTEL_GLOBAL_CONTROL = 0x38f,
	INTEL_STATUS_RESET = 0x390,
	INTEL_STATUS_SET = 0x391,
	INTEL_LOAD_LATENCY = 0x3f6,
	INTEL_FRONTEND = 0x3f7,
	INTEL_WIDE_COUNTER = 0x4c1,
	INTEL_V6_COUNTERS = 0x1900, /* four addresses each; the fixed ones start at the 32nd */
};

#define LEAKING_EVENTS 0xd0 /* to 0xd3 */
#define CAPABLE_OF_FULL_WIDTH PMU_BIT(13)
#define CAPABLE_OF_METRICS PMU_BIT(15)
#define DEBUGCTL_STEP_BRANCHES PMU_BIT(1)
#define DEBUGCTL_FREEZE_IN_SMM PMU_BIT(14)
#define RDPMC_FIXED PMU_BIT(30)
#define RDPMC_METRICS PMU_BIT(29)

/* A fixed counter's four bits of control */
#define FIXED_KERNEL 1
#define FIXED_USER 2
#define FIXED_INTERRUPT 8

static struct pmu_register intel_select(struct pmu_cpu *cpu, unsigned int index)
{
	uint64_t writable = PMU_MASK(32);

	if (!cpu->profile->any_thread)
		writable &= ~SELECT_ANY_THREAD;
	if (cpu->profile->version >= 6)
		writable |= SELECT_EQUAL | SELECT_HIGH_BITS;
	if (pebs_is_adaptive(cpu))
		writable |= SELECT_ADAPTIVE;
	return register_select(cpu, index, writable);
}

/* Version 6 has its ninth and later counters only at its own addresses. */
static bool has_old_address(const struct pmu_profile *profile, unsigned int index)
{
	return index < 8 || profile->version < 6;
}

static struct pmu_register narrow_counter(struct pmu_cpu *cpu, unsigned int index)
{
	struct pmu_register reg = register_counter(cpu, index);

	if (reg.kind == REGISTER_COUNTER)
		reg.kind = REGISTER_NARROW_COUNTER;
	return reg;
}

static struct pmu_register v6_register(struct pmu_cpu *cpu, unsigned int offset)
{
	bool present = cpu->profile->version >= 6 && offset % 4 < 2;

	return register_if(present, offset % 4 ? intel_select(cpu, offset / 4) :
						 register_counter(cpu, offset / 4));
}

static uint64_t *extra_value(struct pmu_cpu *cpu, enum extra_register which)
{
	bool shared = cpu->sibling && cpu->profile->shares_offcore && which <= EXTRA_OFFCORE_1;

	return &(shared && cpu->index % 2 ? cpu->sibling : cpu)->state.extra[which];
}

static struct pmu_register extra_register(struct pmu_cpu *cpu, enum extra_register which)
{
	uint64_t valid = cpu->profile->extra_valid[which];

	return register_if(valid, register_plain(extra_value(cpu, which), valid));
}

static struct pmu_register metrics_register(const struct pmu_profile *profile)
{
	struct pmu_register reg = {
		.kind = REGISTER_METRICS,
		.bits = profile->metrics == 8 ? UINT64_MAX : UINT32_MAX,
	};

	return register_if(profile->metrics, reg);
}

static uint64_t perf_capabilities(const struct pmu_cpu *cpu)
{
	const struct pmu_profile *profile = cpu->profile;

	return lbr_format(cpu) | pebs_capabilities(cpu) |
	       (profile->full_width_writes ? CAPABLE_OF_FULL_WIDTH : 0) |
	       (profile->metrics && !profile->unlisted_metrics ? CAPABLE_OF_METRICS : 0);
}

static uint64_t fixed_control_bits(const struct pmu_cpu *cpu)
{
	uint64_t bits = 0;

	for_each_bit(n, fixed_counters(cpu->profile))
		bits |= (cpu->profile->any_thread ? 0xfULL : 0xbULL) << 4 * n |
			(pebs_is_adaptive(cpu) ? FIXED_ADAPTIVE(n) : 0);
	return bits;
}

static uint64_t global_control_bits(const struct pmu_profile *profile)
{
	return counter_mask(profile) | (profile->metrics ? GLOBAL_METRICS : 0);
}

static struct pmu_register status_register(struct pmu_cpu *cpu, enum register_kind kind)
{
	/* Each version adds conditions below bit 63, down to the frozen LBR. */
	unsigned int version = cpu->profile->version;
	unsigned int lowest = version >= 4 ? 58 : 64 - version;

	return (struct pmu_register){
		.kind = kind,
		.value = &cpu->state.global_status,
		.bits = global_control_bits(cpu->profile) | ~PMU_MASK(lowest),
	};
}

static struct pmu_register intel_register(struct pmu_cpu *cpu, uint32_t msr)
{
	const struct pmu_profile *profile = cpu->profile;
	struct pmu_state *state = &cpu->state;

	switch (msr) {
	case INTEL_COUNTER ... INTEL_COUNTER + 9:
		return register_if(has_old_address(profile, msr - INTEL_COUNTER),
				   narrow_counter(cpu, msr - INTEL_COUNTER));
	case INTEL_WIDE_COUNTER ... INTEL_WIDE_COUNTER + 15:
		return register_if(profile->full_width_writes &&
					   has_old_address(profile, msr - INTEL_WIDE_COUNTER),
				   register_counter(cpu, msr - INTEL_WIDE_COUNTER));
	case INTEL_SELECT ... INTEL_SELECT + 15:
		return register_if(has_old_address(profile, msr - INTEL_SELECT),
				   intel_select(cpu, msr - INTEL_SELECT));
	case INTEL_FIXED_COUNTER ... INTEL_FIXED_COUNTER + 15:
		return register_counter(cpu, MODEL_FIXED_COUNTER(msr - INTEL_FIXED_COUNTER));
	case INTEL_V6_COUNTERS ... INTEL_V6_COUNTERS + 4 * PMU_COUNTERS - 1:
		return v6_register(cpu, msr - INTEL_V6_COUNTERS);
	case INTEL_FIXED_CONTROL:
		return register_plain(&state->fixed_control, fixed_control_bits(cpu));
	case INTEL_GLOBAL_CONTROL:
		return register_plain(&state->global_control, global_control_bits(profile));
	case INTEL_GLOBAL_STATUS:
		return register_constant(state->global_status);
	case INTEL_STATUS_RESET:
		return status_register(cpu, REGISTER_CLEARS);
	case INTEL_STATUS_SET:
		return register_if(profile->version >= 4, status_register(cpu, REGISTER_SETS));
	case INTEL_METRICS:
		return metrics_register(profile);
	case INTEL_OFFCORE_0:
	case INTEL_OFFCORE_1:
		return extra_register(cpu, EXTRA_OFFCORE_0 + msr - INTEL_OFFCORE_0);
	case INTEL_LOAD_LATENCY:
		return extra_register(cpu, EXTRA_LOAD_LATENCY);
	case INTEL_FRONTEND:
		return extra_register(cpu, EXTRA_FRONTEND);
	case INTEL_TSX_FORCE_ABORT:
		return register_if(pmu_machine.tsx_force_abort,
				   register_plain(&state->force_abort, 1));
	case PEBS_MSR_ENABLE:
	case PEBS_MSR_GROUPS:
	case PEBS_MSR_DS_AREA:
		return pebs_find_msr(cpu, msr);
	default:
		return lbr_find_msr(cpu, msr);
	}
}

static uint64_t debug_control_bits(const struct pmu_profile *profile)
{
	uint64_t freezes = DEBUGCTL_FREEZE_LBR | DEBUGCTL_FREEZE_COUNTERS | DEBUGCTL_FREEZE_IN_SMM;

	return DEBUGCTL_LBR | DEBUGCTL_STEP_BRANCHES | (profile->kvm_guest ? 0 : freezes);
}

static struct pmu_register intel_find_msr(struct pmu_cpu *cpu, uint32_t msr)
{
	struct pmu_register reg;

	if (msr == INTEL_DEBUGCTL)
		return register_plain(&cpu->state.debug_control, debug_control_bits(cpu->profile));
	if (msr == INTEL_CAPABILITIES)
		reg = register_constant(perf_capabilities(cpu));
	else
		reg = hypervisor_filter(intel_register(cpu, msr));
	return register_if(cpu->profile->version || reg.kind == REGISTER_FOREIGN, reg);
}

static struct pmu_register intel_find_pmc(struct pmu_cpu *cpu, uint32_t index)
{
	if (index == RDPMC_METRICS)
		return metrics_register(cpu->profile);
	if (index & RDPMC_FIXED)
		return register_counter(cpu, MODEL_FIXED_COUNTER(index - RDPMC_FIXED));
	return register_if(index < cpu->profile->general, register_counter(cpu, index));
}

static const struct pmu_event *general_event(struct pmu_cpu *cpu, unsigned int index)
{
	const struct pmu_state *state = &cpu->state;
	uint64_t select = state->counter[index].select & ~SELECT_ADAPTIVE;
	const struct pmu_event *event = event_find_on(cpu->profile->events, select, index);

	if (!event || (event->needs && !*extra_value(cpu, event->needs)))
		return NULL;
	/* The microcode that works around the TSX erratum has the use of counter 3. */
	if (index == 3 && pmu_machine.tsx_force_abort && !state->force_abort)
		return NULL;
	return pebs_refine_event(cpu, index, event);
}

static void configure_fixed(struct pmu_cpu *cpu, unsigned int n, uint64_t allowed)
{
	static const uint64_t codes[] = {
		CODE_INSTRUCTIONS, 0x3c, CODE_REFERENCE_CYCLES, CODE_SLOTS, 0x73, 0x019c, 0x02c2,
	};
	uint64_t control = cpu->state.fixed_control >> 4 * n;
	uint64_t select = (control & FIXED_KERNEL ? SELECT_KERNEL : 0) |
			  (control & FIXED_USER ? SELECT_USER : 0) |
			  (control & FIXED_INTERRUPT ? SELECT_INTERRUPT : 0);

	if (control & (FIXED_KERNEL | FIXED_USER))
		counter_configure(cpu, MODEL_FIXED_COUNTER(n),
				  event_find_any(cpu->profile->events, codes[n]), select,
				  allowed & PMU_BIT(MODEL_FIXED_COUNTER(n)));
}

static void configure_general(struct pmu_cpu *cpu, unsigned int index, uint64_t allowed)
{
	uint64_t select = cpu->state.counter[index].select;

	if (!(select & SELECT_ENABLE))
		return;
	counter_configure(cpu, index, general_event(cpu, index), select, allowed & PMU_BIT(index));
	if (cpu->sibling && cpu->profile->leaks_to_sibling && (select & 0xfc) == LEAKING_EVENTS)
		cpu->state.leaking |= PMU_BIT(index);
}

static void intel_configure(struct pmu_cpu *cpu)
{
	struct pmu_state *state = &cpu->state;
	uint64_t allowed = state->global_status & STATUS_COUNTERS_FROZEN ? 0 :
									   state->global_control;

	for (unsigned int i = 0; i < cpu->profile->general; i++)
		configure_general(cpu, i, allowed);
	for_each_bit(n, fixed_counters(cpu->profile) & 0x7f)
		configure_fixed(cpu, n, allowed);
	pebs_configure(cpu);
	state->recording_branches = lbr_is_recording(cpu);
}

/* Before version 4, freezing clears the enable bits. From then on it is a status to reset. */
static void intel_freeze(struct pmu_cpu *cpu)
{
	struct pmu_state *state = &cpu->state;
	bool by_status = cpu->profile->version >= 4;

	if (state->debug_control & DEBUGCTL_FREEZE_LBR) {
		if (by_status)
			state->global_status |= STATUS_LBR_FROZEN;
		else
			state->debug_control &= ~DEBUGCTL_LBR;
	}
	if (state->debug_control & DEBUGCTL_FREEZE_COUNTERS) {
		if (by_status)
			state->global_status |= STATUS_COUNTERS_FROZEN;
		else
			state->global_control = 0;
	}
}

const struct pmu_vendor intel_vendor = {
	.cpuid = intel_cpuid,
	.find_msr = intel_find_msr,
	.find_pmc = intel_find_pmc,
	.configure = intel_configure,
	.pmi_requested = intel_freeze,
	.debug_exception = lbr_turn_off,
	.masks_lvtpc = true,
};
