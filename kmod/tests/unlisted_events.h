/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Imitates an Arm core that QEMU lacks, by changing event numbers on their way to the PMU.
 * The software increment counts nothing, and the STALL_SLOT events count although PMCEID does
 * not list them. Only `run.sh --kernel unlisted-events` compiles the back end with this file.
 */
#include <linux/perf_event.h>

#include "pmu/arm.h"

#define TYPE_EVENT GENMASK(15, 0)
#define EVENT_NOT_IN_QEMU 0x03

static inline u64 imitated(u64 type)
{
	switch (type & TYPE_EVENT) {
	case EVENT_SOFTWARE_INCREMENT:
		return type | EVENT_NOT_IN_QEMU;
	case EVENT_STALL_SLOT_BACKEND ... EVENT_STALL_SLOT:
		return (type & ~TYPE_EVENT) | EVENT_CYCLES;
	}
	return type;
}

static inline struct perf_event_attr *imitated_attr(struct perf_event_attr *attr)
{
	attr->config = imitated(attr->config);
	return attr;
}

#define arm_type_put(counter, type) arm_type_put(counter, imitated(type))
#define perf_event_create_kernel_counter(attr, ...) \
	perf_event_create_kernel_counter(imitated_attr(attr), __VA_ARGS__)
