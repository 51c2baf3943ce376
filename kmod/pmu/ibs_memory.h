/* SPDX-License-Identifier: GPL-2.0 */
/* What IBS knows of a tagged load or store. It touches no register, so a host test can run it. */
#ifndef PMUSTALL_IBS_MEMORY_H
#define PMUSTALL_IBS_MEMORY_H

#ifndef __KERNEL__
#include <stdbool.h>
#endif

#include <pmustall.h>

/* IbsOpData2, which holds only for loads */
#define DATA2_SOURCE(data) (((data)&7) | ((data) >> 3 & 0x18))
#define DATA2_SOURCE_BEFORE_ZEN4(data) ((data)&7)
#define DATA2_OTHER_NODE (1 << 4)
#define DATA2_OWNED (1 << 5) /* and not modified, in the cache that had it */

/* IbsOpData3 */
#define DATA3_LOAD (1 << 0)
#define DATA3_STORE (1 << 1)
#define DATA3_BOTH_TLBS_MISSED (3 << 2)
#define DATA3_L1_MISS (1 << 7)
#define DATA3_UNCACHED (1 << 14)
#define DATA3_LOCKED (1 << 15)
#define DATA3_JOINED_MISS (1 << 16)
#define DATA3_ADDRESS_VALID (1 << 17)
#define DATA3_L2_MISS (1 << 20)
#define DATA3_PREFETCH (1 << 21)
#define DATA3_LATENCY(data) ((data) >> 32 & 0xffff)

struct ibs_memory_quirks {
	bool zen4_sources;
	bool has_l2_bit; /* trusted from Zen on */
	bool has_line_state;
	bool erratum_1293; /* a prefetch or a joined miss spoils IbsOpData2 and the L2 bit */
};

struct ibs_source {
	__u8 level;
	bool is_cache; /* another core can have written the line */
	bool is_remote;
};

static inline struct ibs_source ibs_source(__u64 data2, bool zen4)
{
	static const struct ibs_source early[8] = {
		[2] = { PMUSTALL_LEVEL_L3, true },
		[3] = { PMUSTALL_LEVEL_DRAM },
		[4] = { PMUSTALL_LEVEL_OTHER_CACHE, true, true },
		[7] = { PMUSTALL_LEVEL_IO },
	}, later[32] = {
		[1] = { PMUSTALL_LEVEL_L3, true },
		[2] = { PMUSTALL_LEVEL_OTHER_CACHE, true },
		[3] = { PMUSTALL_LEVEL_DRAM },
		[5] = { PMUSTALL_LEVEL_OTHER_CACHE, true, true },
		[6] = { PMUSTALL_LEVEL_SLOW_MEMORY },
		[7] = { PMUSTALL_LEVEL_IO },
		[8] = { PMUSTALL_LEVEL_SLOW_MEMORY },
		[12] = { PMUSTALL_LEVEL_SLOW_MEMORY },
	};
	struct ibs_source source = zen4 ? later[DATA2_SOURCE(data2)] :
					  early[DATA2_SOURCE_BEFORE_ZEN4(data2)];

	if (source.level == PMUSTALL_LEVEL_DRAM || source.level == PMUSTALL_LEVEL_SLOW_MEMORY)
		source.is_remote = data2 & DATA2_OTHER_NODE;
	return source;
}

static inline void ibs_decode_miss(struct pmustall_memory *access, __u64 data2, __u64 data3,
				   struct ibs_memory_quirks quirks)
{
	bool spoiled = quirks.erratum_1293 && data3 & (DATA3_PREFETCH | DATA3_JOINED_MISS);
	struct ibs_source source =
		ibs_source(data3 & DATA3_LOAD && !spoiled ? data2 : 0, quirks.zen4_sources);

	if (data3 & DATA3_LOAD)
		access->latency = DATA3_LATENCY(data3);
	if (quirks.has_l2_bit && !spoiled && !(data3 & DATA3_L2_MISS)) {
		access->level = PMUSTALL_LEVEL_L2;
		return;
	}
	access->level = source.level			  ?:
				data3 & DATA3_JOINED_MISS ? PMUSTALL_LEVEL_FILL_BUFFER :
							    PMUSTALL_LEVEL_BEYOND_L1;
	access->flags |= source.is_remote ? PMUSTALL_MEMORY_REMOTE : 0;
	if (source.is_cache && quirks.has_line_state && !(data2 & DATA2_OWNED))
		access->snoop = PMUSTALL_SNOOP_MODIFIED;
}

/* For an op that loads, stores or both. */
static inline struct pmustall_memory ibs_decode_access(__u64 data2, __u64 data3, __u64 address,
						       struct ibs_memory_quirks quirks)
{
	struct pmustall_memory access = {
		.access = data3 & DATA3_LOAD ? PMUSTALL_ACCESS_LOAD : PMUSTALL_ACCESS_STORE,
		.flags = data3 & DATA3_LOCKED ? PMUSTALL_MEMORY_LOCKED : 0,
		.level = PMUSTALL_LEVEL_L1,
	};

	if (data3 & DATA3_LOAD && data3 & DATA3_STORE)
		access.flags |= PMUSTALL_MEMORY_ALSO_STORES;
	if (data3 & DATA3_ADDRESS_VALID) {
		access.address = address;
		access.tlb = ~data3 & DATA3_BOTH_TLBS_MISSED ? PMUSTALL_TLB_HIT : PMUSTALL_TLB_MISS;
	}
	if (data3 & DATA3_UNCACHED)
		access.level = PMUSTALL_LEVEL_UNCACHED;
	else if (data3 & DATA3_L1_MISS)
		ibs_decode_miss(&access, data2, data3, quirks);
	return access;
}

#endif
