/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's PMUs for the cores, and which of their counters there are and are free. */
#ifndef MEASURE_PERF_PMU_H
#define MEASURE_PERF_PMU_H

#include "events/known.h"
#include "util/perf_rings.h"

#define INTEL_SLOTS 0x400
#define SLOTS_COUNTER PMUSTALL_FIXED(3)
#define METRIC_COUNTERS (~0ULL << PMUSTALL_COUNTER_METRICS)

struct perf_pmu {
	uint32_t type; /* as perf_event_attr takes it */
	struct pmustall_core core;
	bool armv7;
	bool has_extras; /* its driver knows the offcore and latency registers */
	unsigned int branch_depth;
	unsigned int max_precision; /* 0 without PEBS */
	bool filters_modes; /* IBS: the kernel can drop the samples of one mode */
};

/* Finds the PMUs, and gives each CPU of @machine its counters and, unless it has one, a type. */
void perf_pmus_find(struct machine *machine);

/* NULL for a CPU that has none. */
const struct perf_pmu *perf_pmu_of(unsigned int cpu);

/* NULL where the kernel has none. */
const struct perf_pmu *perf_ibs_pmu(void);

bool perf_has_pebs(void);

/* Gives @attr the type and the codes for @encoding. */
void perf_pmu_encode(const struct perf_pmu *pmu, const struct pmustall_encoding *encoding,
		     struct perf_event_attr *attr);

/* The counters of @cpu that the watchdog and others' events leave to a task, right now. */
uint64_t perf_pmu_free_counters(const struct machine *machine, unsigned int cpu);

#endif
