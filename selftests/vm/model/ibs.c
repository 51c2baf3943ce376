// SPDX-License-Identifier: GPL-2.0
/* AMD's instruction-based sampling of ops. Inside, it is one more counter that overflows. */
#include "pmu.h"

#define IBS_MSR_FETCH_CONTROL 0xc0011030
#define IBS_MSR_OP_CONTROL 0xc0011033
#define IBS_MSR_OP_RIP 0xc0011034
#define IBS_MSR_OP_DATA 0xc0011035
#define IBS_MSR_OP_DATA_2 0xc0011036
#define IBS_MSR_DATA_ADDRESS 0xc0011038
#define IBS_MSR_CONTROL 0xc001103a
#define IBS_MSR_BRANCH_TARGET 0xc001103b
#define IBS_MSR_OP_CONTROL_2 0xc001103e
#define IBS_MSR_FETCH_CONTROL_2 0xc001103f

#define IBS_LVT_0_IS_VALID 0x100

#define IBS_MAX_COUNT_LOW 0xffffULL /* in units of 16 */
#define IBS_ENABLE PMU_BIT(17)
#define IBS_VALID PMU_BIT(18)
#define IBS_COUNT_OPS PMU_BIT(19)
#define IBS_MAX_COUNT_HIGH (0x7fULL << 20)
#define IBS_CURRENT_COUNT (PMU_MASK(27) << 32)
#define IBS_RANDOM_COUNTS 128

#define IBS_DISABLE PMU_BIT(0) /* in the second control register */

#define IBS_DATA_RETURN PMU_BIT(34)
#define IBS_DATA_TAKEN PMU_BIT(35)
#define IBS_DATA_MISPREDICTED PMU_BIT(36)
#define IBS_DATA_BRANCH PMU_BIT(37)
#define IBS_DATA_RIP_INVALID PMU_BIT(38)

#define IBS_SOURCE_ZEN4_L3 1 /* in the second data register */
#define IBS_SOURCE_CACHE 2
#define IBS_SOURCE_DRAM 3

#define IBS_LOAD PMU_BIT(0) /* in the third */
#define IBS_STORE PMU_BIT(1)
#define IBS_MISSED_BOTH_TLBS (PMU_BIT(2) | PMU_BIT(3))
#define IBS_L1_MISS PMU_BIT(7)
#define IBS_ADDRESS_VALID PMU_BIT(17)
#define IBS_L2_MISS PMU_BIT(20)
#define IBS_LATENCY_SHIFT 32

bool ibs_present(const struct pmu_cpu *cpu)
{
	return cpu->profile->core_counters && !pmu_machine.hide_precise;
}

static struct pmu_register ibs_register(struct pmu_cpu *cpu, uint32_t msr)
{
	uint64_t *ibs = cpu->state.ibs;

	switch (msr) {
	case IBS_MSR_OP_CONTROL:
		return (struct pmu_register){
			.kind = REGISTER_IBS_CONTROL,
			.bits = IBS_MAX_COUNT_LOW | IBS_ENABLE | IBS_VALID | IBS_COUNT_OPS |
				IBS_MAX_COUNT_HIGH | IBS_CURRENT_COUNT,
		};
	case IBS_MSR_OP_RIP:
		return register_plain(&ibs[IBS_OP_RIP], UINT64_MAX);
	case IBS_MSR_OP_DATA:
		return register_plain(&ibs[IBS_OP_DATA], PMU_MASK(41));
	case IBS_MSR_OP_DATA_2 ... IBS_MSR_DATA_ADDRESS:
		return register_plain(&ibs[IBS_OP_DATA_2 + msr - IBS_MSR_OP_DATA_2], UINT64_MAX);
	case IBS_MSR_BRANCH_TARGET:
		return register_plain(&ibs[IBS_BRANCH_TARGET], UINT64_MAX);
	case IBS_MSR_CONTROL:
		return register_constant(IBS_LVT_0_IS_VALID);
	case IBS_MSR_FETCH_CONTROL: /* CPUID denies fetch sampling, so it cannot be enabled */
		return register_plain(&ibs[IBS_FETCH_CONTROL], 0);
	case IBS_MSR_OP_CONTROL_2:
	case IBS_MSR_FETCH_CONTROL_2:
		return register_if(
			pmu_machine.ibs_control_2,
			register_plain(&ibs[IBS_OP_CONTROL_2 + msr - IBS_MSR_OP_CONTROL_2],
				       IBS_DISABLE));
	default: /* physical addresses, and the details of fetches */
		return register_constant(0);
	}
}

struct pmu_register ibs_find_msr(struct pmu_cpu *cpu, uint32_t msr)
{
	if (msr < IBS_MSR_FETCH_CONTROL || msr > IBS_MSR_FETCH_CONTROL_2)
		return (struct pmu_register){ .kind = REGISTER_FOREIGN };
	return register_if(ibs_present(cpu), ibs_register(cpu, msr));
}

static uint64_t ibs_period(uint64_t control)
{
	return (control & IBS_MAX_COUNT_LOW) << 4 | (control & IBS_MAX_COUNT_HIGH);
}

static bool ibs_is_counting(uint64_t control)
{
	return control & IBS_ENABLE && !(control & IBS_VALID) && ibs_period(control);
}

uint64_t ibs_read_control(const struct pmu_cpu *cpu)
{
	uint64_t control = cpu->state.ibs[IBS_OP_CONTROL];
	uint64_t count = cpu->state.counter[MODEL_IBS_COUNTER].value + ibs_period(control);

	if (!ibs_is_counting(control))
		return control;
	return (control & ~IBS_CURRENT_COUNT) | (count << 32 & IBS_CURRENT_COUNT);
}

void ibs_write_control(struct pmu_cpu *cpu, uint64_t value)
{
	uint64_t period = ibs_period(value), count = value >> 32;
	uint64_t left = count < period ? period - count : 1;

	if (cpu->late_pmi == MODEL_IBS_AFTER_STOP && !(value & IBS_ENABLE) &&
	    ibs_is_counting(cpu->state.ibs[IBS_OP_CONTROL])) {
		cpu->late_pmi = MODEL_PMI_ON_TIME;
		signal_send(cpu, SIGNAL_IBS, cpu->late_delay);
	}
	cpu->state.ibs[IBS_OP_CONTROL] = value;
	cpu->state.counter[MODEL_IBS_COUNTER].value = PMU_BIT(cpu->profile->counter_bits) - left;
}

/* IBS has no privilege filter. */
void ibs_configure(struct pmu_cpu *cpu)
{
	uint64_t control = cpu->state.ibs[IBS_OP_CONTROL];
	uint64_t code = control & IBS_COUNT_OPS ? CODE_INSTRUCTIONS : CODE_REFERENCE_CYCLES;

	if (control & IBS_ENABLE && !(cpu->state.ibs[IBS_OP_CONTROL_2] & IBS_DISABLE))
		counter_configure(cpu, MODEL_IBS_COUNTER,
				  event_find_any(cpu->profile->events, code),
				  SELECT_USER | SELECT_KERNEL | SELECT_INTERRUPT,
				  ibs_is_counting(control));
}

static uint64_t ibs_branch_data(const struct branch *branch)
{
	return IBS_DATA_BRANCH | (branch->taken ? IBS_DATA_TAKEN : 0) |
	       (branch->mispredicted ? IBS_DATA_MISPREDICTED : 0) |
	       (branch->kind == KIND_RETURN ? IBS_DATA_RETURN : 0);
}

/* The address and the source keep their old values for an op that has none. */
static void ibs_describe_access(struct pmu_cpu *cpu, const struct access *access)
{
	uint64_t *ibs = cpu->state.ibs;

	ibs[IBS_DATA_ADDRESS] = access->address;
	ibs[IBS_OP_DATA_3] = IBS_ADDRESS_VALID | (access->store ? 0 : IBS_LOAD) |
			     (access->store || access->modifies ? IBS_STORE : 0) |
			     (access->walked ? IBS_MISSED_BOTH_TLBS : 0) |
			     (access->level > LEVEL_L1 ? IBS_L1_MISS : 0) |
			     (access->level > LEVEL_L2 ? IBS_L2_MISS : 0);
	if (access->store || access->level == LEVEL_L1)
		return;
	ibs[IBS_OP_DATA_3] |= (uint64_t)access_latency(access) << IBS_LATENCY_SHIFT;
	if (access->level == LEVEL_LLC)
		ibs[IBS_OP_DATA_2] = cpu->profile->ibs_zen4 ? IBS_SOURCE_ZEN4_L3 : IBS_SOURCE_CACHE;
	else
		ibs[IBS_OP_DATA_2] = access->level == LEVEL_MEMORY ? IBS_SOURCE_DRAM : 0;
}

void ibs_tag(struct pmu_cpu *cpu)
{
	const struct branch *branch = &cpu->pipe.last_branch;
	uint64_t *ibs = cpu->state.ibs;

	ibs[IBS_OP_CONTROL] = (ibs[IBS_OP_CONTROL] & ~IBS_CURRENT_COUNT) | IBS_VALID;
	if (ibs[IBS_OP_CONTROL] & IBS_COUNT_OPS)
		ibs[IBS_OP_CONTROL] |= (uint64_t)draw_random(cpu, IBS_RANDOM_COUNTS) << 32;
	ibs[IBS_OP_RIP] = cpu->retired_ip;
	ibs[IBS_OP_DATA] = 0;
	ibs[IBS_OP_DATA_3] = 0;
	ibs[IBS_BRANCH_TARGET] = 0;
	if (cpu->retired_instruction && cpu->pipe.last_access.level != LEVEL_NONE)
		ibs_describe_access(cpu, &cpu->pipe.last_access);
	if (!cpu->retired_instruction) {
		/* The op belongs to an interrupt's entry, or to the middle of a REP. */
		ibs[IBS_OP_DATA] = IBS_DATA_RIP_INVALID;
	} else if (branch->from == cpu->retired_ip && branch->kind <= KIND_RETURN) {
		ibs[IBS_OP_DATA] = ibs_branch_data(branch);
		ibs[IBS_BRANCH_TARGET] = branch->to;
	}
	signal_overflow(cpu, SIGNAL_IBS, MODEL_IBS_COUNTER);
}

/* The core saves its state too early to include the valid bit. The NMI comes all the same. */
void ibs_halt(struct pmu_cpu *cpu)
{
	if (!cpu->profile->halt_loses_ibs_valid || !(cpu->state.in_flight & PMU_BIT(SIGNAL_IBS)))
		return;
	ibs_write_control(cpu, cpu->state.ibs[IBS_OP_CONTROL] & ~IBS_VALID);
	counters_configure(cpu);
}
