// SPDX-License-Identifier: GPL-2.0
/* Arm: what each CPU can count. The core types of a big.LITTLE machine differ in all of it. */
#include "pmu/arm.h"
#include "refusal.h"
#include "rules.h"
#include "topology.h"

/* Another 2^30 events may pass before the interrupt is taken, and the count is still exact. */
#define MAX_NARROW_LOAD BIT_ULL(30)

static DEFINE_PER_CPU(struct pmustall_core, cores);

/* The two architectures number the PMU's versions differently. */
static enum pmustall_arm_version common_version(u32 version)
{
	if (version >= ARM_PMU_V3)
		return version >= ARM_PMU_V3P1 ? PMUSTALL_ARM_V3P1 : PMUSTALL_ARM_V3;
	return version >= ARM_PMU_V2 ? PMUSTALL_ARM_V2 : PMUSTALL_ARM_V1;
}

void pmustall_arm_probe(struct pmustall_caps *caps)
{
	struct pmustall_core *core = this_cpu_ptr(&cores);
	unsigned int id = smp_processor_id();
	u32 version = pmustall_arm_has_interrupt(id) ? arm_pmu_version() : 0;

	*caps = (struct pmustall_caps){ .core_id = read_cpuid_id(), .version = version };
	if (!version)
		return;
	caps->counters = BIT_ULL(FIELD_GET(PMCR_NR_COUNTERS, arm_get(PMCR))) - 1;
	if (!arm_cycle_counter_runs_idle())
		caps->counters |= ARM_CYCLES_BIT;
	caps->counter_bits = arm_long_counters(version) & PMCR_LONG_EVENTS ? 64 : 32;

	core->backend = PMUSTALL_BACKEND_ARM;
	core->version = common_version(version);
	core->counters = caps->counters;
	/* Before PMUv3 the registers are optional, and reading a missing one is fatal. */
	core->absent_events[0] = version >= ARM_PMU_V3 ? ~arm_common_events(false) : 0;
	core->absent_events[1] = version >= ARM_PMU_V3P1 ? ~arm_common_events(true) : U64_MAX;
	if (cpumask_test_cpu(id, &pmustall_arm_survey.hides_slots))
		core->absent_events[0] &= ~GENMASK_ULL(EVENT_STALL_SLOT, EVENT_STALL_SLOT_BACKEND);
}

/* With the Virtualization Host Extensions the kernel runs at EL2, which has its own bit. */
static u32 filter_for(u32 flags)
{
	return (flags & PMUSTALL_EVENT_EXCLUDE_USER ? TYPE_NO_USER : 0) |
	       (flags & PMUSTALL_EVENT_EXCLUDE_KERNEL ? TYPE_NO_KERNEL : TYPE_EL2);
}

enum pmustall_reason pmustall_arm_translate(unsigned int cpu, const struct pmustall_event *event,
					    const struct pmustall_encoding *encoding,
					    struct pmustall_setup *setup,
					    struct pmustall_refusal *refusal)
{
	const struct pmustall_caps *caps = &pmustall_cpu_facts(cpu)->caps;
	const struct pmustall_core *core = per_cpu_ptr(&cores, cpu);
	u32 filter = filter_for(event->flags);

	if (!caps->version)
		return PMUSTALL_REASON_NO_PMU;
	/* PMUv1 counts every mode alike. */
	if (caps->version < ARM_PMU_V2) {
		if (filter & ~TYPE_EL2)
			return refuse_value(refusal, PMUSTALL_REASON_ENCODING, filter & ~TYPE_EL2);
		filter = 0;
	}
	setup->select = filter | encoding->config;
	setup->dense = pmustall_is_dense(core, encoding->config);
	return pmustall_demand_for(core, encoding, &setup->demand, &refusal->value);
}

void pmustall_arm_bind(unsigned int cpu, struct pmustall_hw_event *hwc)
{
	bool cycles = hwc->counter == PMUSTALL_COUNTER_FIXED;
	bool wide = arm_long_counters(pmustall_cpu_facts(cpu)->caps.version) &
		    (cycles ? PMCR_LONG_CYCLES : PMCR_LONG_EVENTS);

	hwc->index = arm_index(hwc->counter);
	hwc->reg = cycles ? NAME_PMCCNTR : NAME_PMEVCNTR0 + hwc->index;
	hwc->mask = wide ? U64_MAX : U32_MAX;
	hwc->max_load = wide ? PMUSTALL_MAX_LOAD : MAX_NARROW_LOAD;
}
