/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine has: its back ends, and each CPU's capabilities and core type. */
#ifndef PMUSTALL_TOPOLOGY_H
#define PMUSTALL_TOPOLOGY_H

#include "pmu/pmu.h"

struct pmustall_cpu_facts {
	struct pmustall_caps caps;
	u32 core_type; /* PMUSTALL_MAX_CORE_TYPES for a type beyond the limit */
};

void pmustall_topology_init(void);

/* Probes the online CPUs that have not been; or just @id, with the hotplug lock held. */
void pmustall_topology_update(void);
void pmustall_topology_probe(unsigned int id);

/* NULL if the machine lacks @source. */
const struct pmustall_pmu *pmustall_find_pmu(enum pmustall_source source);

/* NULL for a CPU that has not been seen online. Never changes once known. */
const struct pmustall_cpu_facts *pmustall_cpu_facts(unsigned int id);

unsigned int pmustall_nr_core_types(void);

#endif
