// SPDX-License-Identifier: GPL-2.0
#include "measure/affinity.h"
#include "util/alloc.h"

static struct affinity empty_affinity(unsigned int nr_cpus)
{
	struct affinity affinity = { allocated(CPU_ALLOC(nr_cpus)), CPU_ALLOC_SIZE(nr_cpus) };

	CPU_ZERO_S(affinity.size, affinity.set);
	return affinity;
}

struct affinity affinity_save(unsigned int nr_cpus)
{
	struct affinity affinity = empty_affinity(nr_cpus);

	sched_getaffinity(0, affinity.size, affinity.set);
	return affinity;
}

void affinity_restore(struct affinity *affinity)
{
	sched_setaffinity(0, affinity->size, affinity->set);
	CPU_FREE(affinity->set);
}

bool move_to_cpu(unsigned int cpu)
{
	struct affinity only = empty_affinity(cpu + 1);
	bool moved;

	CPU_SET_S(cpu, only.size, only.set);
	moved = !sched_setaffinity(0, only.size, only.set);
	CPU_FREE(only.set);
	return moved;
}
