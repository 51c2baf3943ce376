/* SPDX-License-Identifier: GPL-2.0 */
/* Moving the calling thread to a CPU, and back. */
#ifndef MEASURE_AFFINITY_H
#define MEASURE_AFFINITY_H

#include <sched.h>
#include <stdbool.h>

struct affinity {
	cpu_set_t *set; /* empty if the kernel does not say */
	size_t size;
};

/* The CPUs that the thread may run on now. Each needs one affinity_restore(). */
struct affinity affinity_save(unsigned int nr_cpus);
void affinity_restore(struct affinity *affinity);

static inline bool affinity_allows(const struct affinity *affinity, unsigned int cpu)
{
	return CPU_ISSET_S(cpu, affinity->size, affinity->set);
}

/* Confines the calling thread to @cpu. */
bool move_to_cpu(unsigned int cpu);

#endif
