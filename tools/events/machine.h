/* SPDX-License-Identifier: GPL-2.0 */
/* What this machine offers to a measurement, which in a VM is less than its CPU model has. */
#ifndef EVENTS_MACHINE_H
#define EVENTS_MACHINE_H

#include <pmustall.h>
#include <stdbool.h>
#include <stdint.h>

struct machine {
	struct pmustall_info info;
	struct pmustall_cpu_info *cpus; /* info.nr_cpus of them */
	bool user_only; /* this user may not measure the kernel */
	/* False only if @config itself would be refused on @cpu. No counter is touched. */
	bool (*has_event)(unsigned int cpu, uint64_t config);
};

#endif
