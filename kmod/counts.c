// SPDX-License-Identifier: GPL-2.0
/*
 * READ: adds up the CPUs' totals. A CPU whose totals may be changing is asked by
 * IPI. One that the target has not touched since it was last asked is left in peace.
 */
#include "measurement.h"

static __always_inline void add_one(const struct pmustall_cpu *cpu, u64 enabled,
				    struct pmustall_count *totals)
{
	u64 slice_time = enabled - cpu->rotation.began;

	for (unsigned int i = 0; i < cpu->m->nr_events; i++) {
		const struct pmustall_slot *slot = &cpu->slots[i];
		struct pmustall_count *total = &totals[i];

		total->invalidations += slot->invalidations;
		if (unlikely(!(cpu->supported & BIT_ULL(i)))) {
			total->flags |= enabled ? PMUSTALL_COUNT_PARTIAL : 0;
			continue;
		}
		total->count += slot->count;
		total->enabled += enabled;
		total->running += slot->running;
		total->samples += slot->samples;
		total->lost += slot->lost;
	}
	for (unsigned int i = 0; i < READ_ONCE(cpu->nr_loaded); i++)
		totals[cpu->loaded[i]->event].running += slice_time;
}

static void add_here(void *data)
{
	struct pmustall_cpu *cpu = data;

	if (!pmustall_cpu_is_live(cpu)) {
		add_one(cpu, cpu->enabled, cpu->m->totals);
		return;
	}
	pmustall_cpu_enter(cpu);
	pmustall_cpu_sync(cpu);
	add_one(cpu, pmustall_enabled_time(cpu, pmustall_now()), cpu->m->totals);
	cpu->changing = cpu->on_target;
	pmustall_cpu_leave(cpu);
}

static noinline bool add_if_settled(struct pmustall_measurement *m, const struct pmustall_cpu *cpu)
{
	size_t size = m->nr_events * sizeof(*m->totals);

	/* Pairs with the release in pmustall_cpu_stop(). */
	if (smp_load_acquire(&cpu->changing))
		return false;
	memcpy(m->scratch, m->totals, size);
	add_one(cpu, cpu->enabled, m->scratch);
	/* Pairs with the barrier in enter_target(): if a total moved, the flag shows it. */
	smp_rmb();
	if (READ_ONCE(cpu->changing))
		return false;
	swap(m->totals, m->scratch);
	return true;
}

static void add_from(struct pmustall_measurement *m, struct pmustall_cpu *cpu)
{
	unsigned long flags;
	bool local;

	local_irq_save(flags);
	local = cpu->id == smp_processor_id();
	if (local)
		add_here(cpu);
	local_irq_restore(flags);
	/* The IPI fails only for a CPU that has just gone offline, and so has settled. */
	while (!local && !add_if_settled(m, cpu) &&
	       smp_call_function_single(cpu->id, add_here, cpu, true))
		cpu_relax();
}

static void set_flags(struct pmustall_measurement *m, u64 supported, u64 rotating)
{
	for (unsigned int i = 0; i < m->nr_events; i++, supported >>= 1, rotating >>= 1) {
		struct pmustall_count *total = &m->totals[i];

		if (unlikely(!(supported & 1)))
			total->flags = PMUSTALL_COUNT_UNSUPPORTED;
		if (rotating & 1)
			total->flags |= PMUSTALL_COUNT_MULTIPLEXED;
		/* A task that could not be followed leaves every count short. */
		total->invalidations += READ_ONCE(m->tasks.missed);
		if (unlikely(total->invalidations))
			total->flags |= PMUSTALL_COUNT_INVALID;
	}
}

int pmustall_gather(struct pmustall_measurement *m, int only)
{
	unsigned int first = 0, end = nr_cpu_ids;
	u64 supported = 0, rotating = 0;

	if (only != PMUSTALL_ALL_CPUS) {
		if (only < 0 || only >= nr_cpu_ids || !m->cpus[only])
			return -ENXIO;
		first = only;
		end = only + 1;
	}
	memset(m->totals, 0, m->nr_events * sizeof(*m->totals));
	for (unsigned int id = first; id < end; id++) {
		struct pmustall_cpu *cpu = m->cpus[id];

		if (!cpu)
			continue;
		add_from(m, cpu);
		supported |= cpu->supported;
		rotating |= cpu->rotating;
	}
	set_flags(m, supported, rotating);
	return 0;
}
