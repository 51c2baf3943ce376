/* SPDX-License-Identifier: GPL-2.0 */
/* The memory section of a sample, and the names that every output uses for it. */
#ifndef TRACE_MEMORY_H
#define TRACE_MEMORY_H

#include <libpmustall.h>

#include "trace/info.h"

static inline const struct pmustall_memory *sample_memory(const struct pmustall_sample *sample)
{
	const struct pmustall_section *section =
		pmustall_find_section(sample, PMUSTALL_SECTION_MEMORY);

	return section ? (const void *)(section + 1) : NULL;
}

/* Intel samples a locked instruction as a load. */
static inline bool access_writes(const struct pmustall_memory *access)
{
	return access->access == PMUSTALL_ACCESS_STORE ||
	       access->flags & (PMUSTALL_MEMORY_LOCKED | PMUSTALL_MEMORY_ALSO_STORES);
}

static inline bool event_samples_memory(const struct trace_info *info, unsigned int event)
{
	return info->events[event].event.flags & PMUSTALL_EVENT_MEMORY;
}

bool trace_has_memory(const struct trace_info *info);

/* "L2", "remote DRAM"; "unknown" also for a level of a later version. Equal names are one pointer. */
const char *access_level_name(const struct pmustall_memory *access);

#endif
