// SPDX-License-Identifier: GPL-2.0
/*
 * Events that make the two threads of a core disturb each other.
 *
 * The threads rotate their events independently, so what one may use is settled when it is
 * planned. Within a measurement each decides alone, from the events only, and so both decide
 * alike. Other measurements' counters on the sibling are known, and are kept clear of.
 */
#include <linux/topology.h>

#include "pmu/intel.h"

/* The events concerned can use the first four counters only. */
#define NR_SHARED_OUT 4

/*
 * Errata BJ122, BV98 and HSD29: some memory events also add to the sibling's counter of
 * the same number, whatever that counts.
 */
static bool has_leaks(void)
{
	static const u8 affected[] = { 0x2a, 0x2d, 0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46 };

	return INTEL_MODEL_IS(affected);
}

/* The extra registers belong to the core. */
static bool shares_extras(void)
{
	return intel_is_nehalem_or_westmere();
}

int pmustall_intel_sibling(unsigned int cpu)
{
	unsigned int sibling;

	if (!has_leaks() && !shares_extras())
		return -1;
	sibling = cpumask_any_but(topology_sibling_cpumask(cpu), cpu);
	return sibling < nr_cpu_ids ? sibling : -1;
}

bool pmustall_intel_sibling_uses_extras(unsigned int cpu)
{
	int sibling = shares_extras() ? pmustall_intel_sibling(cpu) : -1;

	return sibling >= 0 &&
	       READ_ONCE(per_cpu(pmustall_live_hw[PMUSTALL_SOURCE_COUNTER], sibling));
}

/* Returns the first of them, or -1. */
static int mark_leaking_events(struct pmustall_plan *plan)
{
	int first = -1;

	for (int i = plan->nr - 1; i >= 0 && has_leaks(); i--) {
		struct pmustall_setup *setup = &plan->events[i].setup;
		u8 event = setup->select;

		setup->leaks = event >= 0xd0 && event <= 0xd3;
		if (setup->leaks)
			first = i;
	}
	return first;
}

/* The second of two events that would take turns on one extra register, or -1. */
static int rival_for_extra_register(const struct pmustall_plan *plan)
{
	for (unsigned int i = 0; i < plan->nr; i++)
		for (unsigned int j = 0; j < i; j++)
			if (pmustall_extras_clash(&plan->demands[i], &plan->demands[j]))
				return i;
	return -1;
}

/* The @nr counters that the other thread leaves idle. Those in the middle take most events. */
static u64 own_counters(bool second_thread, unsigned int nr)
{
	return GENMASK_ULL(nr - 1, 0) << (second_thread ? NR_SHARED_OUT - nr : 0);
}

static void narrow(struct pmustall_plan *plan, bool second_thread, unsigned int nr_own)
{
	for (unsigned int i = 0; i < plan->nr; i++) {
		const struct pmustall_setup *setup = &plan->events[i].setup;

		plan->demands[i].counters = setup->demand.counters &
					    (setup->leaks ? own_counters(second_thread, nr_own) :
							    ~own_counters(!second_thread, nr_own));
	}
}

static bool fits(struct pmustall_plan *plan)
{
	return !pmustall_assign(plan->demands, plan->nr, U64_MAX, plan->trial);
}

/* How many slices the two threads need together, or UINT_MAX if the events do not fit on one. */
static unsigned int slices_needed(struct pmustall_plan *plan, unsigned int nr_own)
{
	unsigned int slices = 0;

	for (int thread = 0; thread < 2; thread++) {
		narrow(plan, thread, nr_own);
		if (!fits(plan))
			return UINT_MAX;
		slices += plan->trial->nr_slices;
	}
	return slices;
}

/* A thread with one counter of its own has three in all. With two of its own, it has only those. */
static bool keep_leaks_apart(struct pmustall_plan *plan)
{
	unsigned int with_one = slices_needed(plan, 1);
	unsigned int with_two = slices_needed(plan, 2);

	narrow(plan, plan->thread == PMUSTALL_SECOND_THREAD, with_two < with_one ? 2 : 1);
	return min(with_one, with_two) != UINT_MAX;
}

static void avoid_other_measurements(struct pmustall_plan *plan)
{
	for (unsigned int i = 0; i < plan->nr; i++) {
		const struct pmustall_setup *setup = &plan->events[i].setup;

		plan->demands[i].counters &=
			~(setup->leaks ? plan->sibling_uses : plan->sibling_leaks);
		if (shares_extras() && setup->needs & plan->sibling_uses & INTEL_EXTRA_RESOURCES)
			plan->demands[i].counters = 0;
	}
}

enum pmustall_reason pmustall_intel_share_core(struct pmustall_plan *plan,
					       struct pmustall_refusal *refusal)
{
	bool has_both = plan->thread != PMUSTALL_ONLY_THREAD;
	int rival = has_both && shares_extras() ? rival_for_extra_register(plan) : -1;
	int leaking = mark_leaking_events(plan);

	/* What would not fit on a core of its own is the caller's to refuse. */
	if (has_both && leaking >= 0 && fits(plan) &&
	    (plan->sibling_runs_alone || !keep_leaks_apart(plan)))
		rival = leaking;
	if (rival >= 0) {
		refusal->event = rival;
		return PMUSTALL_REASON_SIBLING;
	}
	avoid_other_measurements(plan);
	return PMUSTALL_REASON_NONE;
}
