/* SPDX-License-Identifier: GPL-2.0 */
/* An access as perf's PERF_SAMPLE_DATA_SRC has it. */
#ifndef EXPORT_PERF_MEMORY_H
#define EXPORT_PERF_MEMORY_H

#include <linux/perf_event.h>

#include "trace/memory.h"
#include "util/alloc.h"

/* perf has an older and a newer field for the level, and versions differ in which they read. */
static inline uint64_t perf_level(const struct pmustall_memory *access)
{
#define HIT(old, new) (PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, old) | PERF_MEM_S(LVLNUM, new))
	static const struct {
		uint64_t local, remote;
	} levels[] = {
		[PMUSTALL_LEVEL_UNKNOWN] = { PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA) },
		[PMUSTALL_LEVEL_L1] = { HIT(L1, L1) },
		[PMUSTALL_LEVEL_FILL_BUFFER] = { HIT(LFB, LFB) },
		[PMUSTALL_LEVEL_L2] = { HIT(L2, L2) },
		[PMUSTALL_LEVEL_L3] = { HIT(L3, L3), HIT(REM_CCE1, L3) },
		[PMUSTALL_LEVEL_OTHER_CACHE] = { HIT(HIT, ANY_CACHE), HIT(REM_CCE1, ANY_CACHE) },
		[PMUSTALL_LEVEL_DRAM] = { HIT(LOC_RAM, RAM), HIT(REM_RAM1, RAM) },
		[PMUSTALL_LEVEL_SLOW_MEMORY] = { HIT(HIT, PMEM), HIT(HIT, PMEM) },
		[PMUSTALL_LEVEL_IO] = { HIT(IO, NA) },
		[PMUSTALL_LEVEL_UNCACHED] = { HIT(UNC, NA) },
		[PMUSTALL_LEVEL_BEYOND_L1] = { PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L1) },
		[PMUSTALL_LEVEL_BEYOND_L3] = { PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L3) },
	};
#undef HIT
	unsigned int level = access->level < ARRAY_SIZE(levels) ? access->level : 0;

	if (access->flags & PMUSTALL_MEMORY_REMOTE && levels[level].remote)
		return levels[level].remote | PERF_MEM_S(REMOTE, REMOTE);
	return levels[level].local;
}

/* Each of the enums begins with "unknown". */
static inline uint64_t perf_data_source(const struct pmustall_memory *access)
{
	static const uint64_t ops[] = { PERF_MEM_S(OP, NA), PERF_MEM_S(OP, LOAD),
					PERF_MEM_S(OP, STORE) };
	static const uint64_t snoops[] = { PERF_MEM_S(SNOOP, NA), PERF_MEM_S(SNOOP, NONE),
					   PERF_MEM_S(SNOOP, HIT), PERF_MEM_S(SNOOP, HITM) };
	static const uint64_t tlbs[] = {
		PERF_MEM_S(TLB, NA),
		PERF_MEM_S(TLB, HIT) | PERF_MEM_S(TLB, L1) | PERF_MEM_S(TLB, L2),
		PERF_MEM_S(TLB, MISS) | PERF_MEM_S(TLB, L2),
	};

	return perf_level(access) | ops[access->access < ARRAY_SIZE(ops) ? access->access : 0] |
	       snoops[access->snoop < ARRAY_SIZE(snoops) ? access->snoop : 0] |
	       tlbs[access->tlb < ARRAY_SIZE(tlbs) ? access->tlb : 0] |
	       (access->flags & PMUSTALL_MEMORY_LOCKED ? PERF_MEM_S(LOCK, LOCKED) : 0);
}

#endif
