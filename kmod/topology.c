// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/mutex.h>

#include "arch/arch.h"
#include "topology.h"

static const struct pmustall_pmu *pmus[PMUSTALL_NR_SOURCES];

static DEFINE_MUTEX(probe_lock);
static DEFINE_PER_CPU(struct pmustall_cpu_facts, facts);
static DEFINE_PER_CPU(bool, known);
static u32 core_ids[PMUSTALL_MAX_CORE_TYPES];
static unsigned int nr_core_types;

static u32 core_type_of(u32 core_id)
{
	u32 type = 0;

	while (type < nr_core_types && core_ids[type] != core_id)
		type++;
	if (type == nr_core_types && type < PMUSTALL_MAX_CORE_TYPES) {
		core_ids[type] = core_id;
		WRITE_ONCE(nr_core_types, type + 1);
	}
	return type;
}

static void probe_here(void *caps)
{
	const struct pmustall_pmu *pmu = pmus[PMUSTALL_SOURCE_COUNTER];

	if (pmu)
		pmu->probe(caps);
}

void pmustall_topology_probe(unsigned int id)
{
	struct pmustall_cpu_facts *cpu = per_cpu_ptr(&facts, id);

	mutex_lock(&probe_lock);
	if (!per_cpu(known, id) && !smp_call_function_single(id, probe_here, &cpu->caps, true)) {
		cpu->core_type = core_type_of(cpu->caps.core_id);
		/* Pairs with the acquire in pmustall_cpu_facts(). */
		smp_store_release(per_cpu_ptr(&known, id), true);
	}
	mutex_unlock(&probe_lock);
}

void pmustall_topology_update(void)
{
	unsigned int id;

	cpus_read_lock();
	for_each_online_cpu(id)
		pmustall_topology_probe(id);
	cpus_read_unlock();
}

const struct pmustall_cpu_facts *pmustall_cpu_facts(unsigned int id)
{
	/* Pairs with the release in pmustall_topology_probe(). */
	if (!cpu_possible(id) || !smp_load_acquire(per_cpu_ptr(&known, id)))
		return NULL;
	return per_cpu_ptr(&facts, id);
}

unsigned int pmustall_nr_core_types(void)
{
	return READ_ONCE(nr_core_types);
}

const struct pmustall_pmu *pmustall_find_pmu(enum pmustall_source source)
{
	return pmus[source];
}

void pmustall_topology_init(void)
{
	pmus[PMUSTALL_SOURCE_COUNTER] = pmustall_arch_find_pmu(PMUSTALL_SOURCE_COUNTER);
	pmus[PMUSTALL_SOURCE_CLOCK] = &pmustall_clock_pmu;
	pmus[PMUSTALL_SOURCE_IBS_OP] = pmustall_arch_find_pmu(PMUSTALL_SOURCE_IBS_OP);
}
