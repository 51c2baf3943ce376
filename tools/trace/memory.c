// SPDX-License-Identifier: GPL-2.0
/* docs/memory.md says what the levels mean. */
#include "trace/memory.h"
#include "util/alloc.h"

bool trace_has_memory(const struct trace_info *info)
{
	for (unsigned int i = 0; i < info->nr_events; i++)
		if (event_samples_memory(info, i))
			return true;
	return false;
}

const char *access_level_name(const struct pmustall_memory *access)
{
	static const struct {
		const char *local, *remote;
	} names[] = {
		[PMUSTALL_LEVEL_UNKNOWN] = { "unknown" },
		[PMUSTALL_LEVEL_L1] = { "L1" },
		[PMUSTALL_LEVEL_FILL_BUFFER] = { "fill buffer" },
		[PMUSTALL_LEVEL_L2] = { "L2" },
		[PMUSTALL_LEVEL_L3] = { "L3", "remote L3" },
		[PMUSTALL_LEVEL_OTHER_CACHE] = { "other cache", "remote cache" },
		[PMUSTALL_LEVEL_DRAM] = { "DRAM", "remote DRAM" },
		[PMUSTALL_LEVEL_SLOW_MEMORY] = { "slow memory", "remote slow memory" },
		[PMUSTALL_LEVEL_IO] = { "I/O" },
		[PMUSTALL_LEVEL_UNCACHED] = { "uncached" },
		[PMUSTALL_LEVEL_BEYOND_L1] = { "beyond L1" },
		[PMUSTALL_LEVEL_BEYOND_L3] = { "beyond L3" },
	};
	unsigned int level = access->level < ARRAY_SIZE(names) ? access->level :
								 PMUSTALL_LEVEL_UNKNOWN;

	if (access->flags & PMUSTALL_MEMORY_REMOTE && names[level].remote)
		return names[level].remote;
	return names[level].local;
}
