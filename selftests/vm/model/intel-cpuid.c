// SPDX-License-Identifier: GPL-2.0
/* How an Intel profile announces its PMU. */
#include <string.h>

#include "pmu.h"

#define LEAF1_ECX_DS_64 PMU_BIT(2)
#define LEAF1_EDX_DS PMU_BIT(21)
#define LEAF1_ECX_PDCM PMU_BIT(15)
#define LEAF7_EDX_TSX_FORCE_ABORT PMU_BIT(13)
#define LEAF7_EDX_HYBRID PMU_BIT(15)
#define LEAF7_EDX_ARCH_LBR PMU_BIT(19)
#define LEAF7_1_EAX_PERFMON_EXT PMU_BIT(8)
#define LEAFA_EDX_NO_ANY_THREAD PMU_BIT(15)

static void describe_basics(const struct pmu_cpu *cpu, uint32_t *regs)
{
	regs[CPUID_ECX] |= LEAF1_ECX_PDCM;
	if (pebs_kind(cpu) == PEBS_NONE)
		return;
	regs[CPUID_ECX] |= LEAF1_ECX_DS_64;
	regs[CPUID_EDX] |= LEAF1_EDX_DS;
}

static void describe_features(const struct pmu_cpu *cpu, uint32_t subleaf, uint32_t *regs)
{
	if (subleaf == 1 && cpu->profile->extended_events)
		regs[CPUID_EAX] |= LEAF7_1_EAX_PERFMON_EXT;
	if (subleaf)
		return;
	if (cpu->profile->extended_events)
		regs[CPUID_EAX] = 1;
	if (pmu_machine.tsx_force_abort)
		regs[CPUID_EDX] |= LEAF7_EDX_TSX_FORCE_ABORT;
	if (cpu->profile->core_type)
		regs[CPUID_EDX] |= LEAF7_EDX_HYBRID;
	if (lbr_format(cpu) == LBR_ARCHITECTURAL)
		regs[CPUID_EDX] |= LEAF7_EDX_ARCH_LBR;
}

static void describe_perfmon(const struct pmu_profile *profile, uint32_t *regs)
{
	unsigned int general = profile->listed_general ? profile->listed_general : profile->general;
	unsigned int fixed = profile->listed_fixed ? profile->listed_fixed : profile->fixed;

	regs[CPUID_EAX] = profile->version | general << 8 | profile->counter_bits << 16 |
			  profile->listed_events << 24;
	regs[CPUID_EBX] = profile->absent_events;
	regs[CPUID_EDX] = fixed | profile->counter_bits << 5;
	if (profile->version >= 5)
		regs[CPUID_ECX] = PMU_MASK(fixed);
	if (profile->version >= 5 || profile->kvm_guest)
		regs[CPUID_EDX] |= LEAFA_EDX_NO_ANY_THREAD;
}

static void describe_perfmon_extension(const struct pmu_profile *profile, uint32_t subleaf,
				       uint32_t *regs)
{
	if (subleaf == 0) {
		regs[CPUID_EAX] = 0xb; /* the subleaves */
		/* A second unit mask, and the "equal" bit */
		regs[CPUID_EBX] = profile->version >= 6 ? 0x3 : 0;
	} else if (subleaf == 1) {
		regs[CPUID_EAX] = PMU_MASK(profile->general);
		regs[CPUID_EBX] = fixed_counters(profile);
	} else if (subleaf == 3) {
		regs[CPUID_EAX] = profile->extended_events;
	}
}

static void describe_lbr(const struct pmu_cpu *cpu, uint32_t *regs)
{
	memset(regs, 0, 4 * sizeof(*regs));
	if (lbr_format(cpu) != LBR_ARCHITECTURAL)
		return;
	regs[CPUID_EAX] = 0xb; /* depths of 8, 16 and 32 */
	regs[CPUID_EBX] = 0x3; /* filters by privilege and by kind, no call-stack mode */
	regs[CPUID_ECX] = 0x5; /* mispredictions and kinds, no cycle counts */
}

void intel_cpuid(const struct pmu_cpu *cpu, uint32_t leaf, uint32_t subleaf, uint32_t *regs)
{
	const struct pmu_profile *profile = cpu->profile;

	if (!profile->version)
		return;
	if (leaf == 0x1)
		describe_basics(cpu, regs);
	else if (leaf == 0x7 && profile->version >= 4)
		describe_features(cpu, subleaf, regs);
	else if (leaf == 0xa)
		describe_perfmon(profile, regs);
	else if (leaf == 0x1a && profile->core_type)
		regs[CPUID_EAX] = profile->core_type << 24 | profile->core_model;
	else if (leaf == 0x1c && profile->lbr_format == LBR_ARCHITECTURAL)
		describe_lbr(cpu, regs);
	else if (leaf == 0x23 && profile->extended_events)
		describe_perfmon_extension(profile, subleaf, regs);
}
