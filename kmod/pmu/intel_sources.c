// SPDX-License-Identifier: GPL-2.0
#include "intel_sources.h"

#define NR_CODES 0x12

#define STORE_HIT_L1 0x01
#define STORE_MISSED_TLB 0x10
#define STORE_LOCKED 0x20

struct source {
	__u8 level;
	__u8 snoop;
	__u8 flags;
};

/* clang-format off */
#define LOCAL(level, snoop) { PMUSTALL_LEVEL_##level, PMUSTALL_SNOOP_##snoop }
#define REMOTE(level, snoop) \
	{ PMUSTALL_LEVEL_##level, PMUSTALL_SNOOP_##snoop, PMUSTALL_MEMORY_REMOTE }

#define COMMON \
	[0x0] = LOCAL(BEYOND_L3, UNKNOWN), [0x1] = LOCAL(L1, NONE), \
	[0x2] = LOCAL(FILL_BUFFER, NONE), [0x3] = LOCAL(L2, NONE), [0x4] = LOCAL(L3, NONE), \
	[0xe] = LOCAL(IO, NONE), [0xf] = LOCAL(UNCACHED, NONE)

#define EARLY_SNOOPS \
	[0x5] = LOCAL(L3, HIT), [0x6] = LOCAL(L3, MODIFIED), [0x7] = LOCAL(L3, MODIFIED)
#define LATER_SNOOPS \
	[0x5] = LOCAL(L3, NONE), [0x6] = LOCAL(L3, HIT), [0x7] = LOCAL(L3, MODIFIED)

#define EARLY_MEMORY \
	[0x9] = REMOTE(OTHER_CACHE, MODIFIED), [0xa] = LOCAL(DRAM, HIT), \
	[0xb] = REMOTE(DRAM, HIT), [0xc] = LOCAL(DRAM, NONE), [0xd] = REMOTE(DRAM, NONE)
#define LATER_MEMORY \
	[0xa] = LOCAL(DRAM, NONE), [0xb] = REMOTE(DRAM, NONE), \
	[0xc] = REMOTE(OTHER_CACHE, HIT), [0xd] = REMOTE(OTHER_CACHE, MODIFIED)

static const struct encoding {
	__u8 code_mask;
	__u16 missed_tlb, locked; /* bits; 0 if the core does not say */
	struct source codes[NR_CODES];
} encodings[] = {
	[PEBS_SOURCES_NEHALEM] = { 0xf, 0, 0, {
		COMMON, EARLY_SNOOPS, EARLY_MEMORY, [0x8] = REMOTE(OTHER_CACHE, HIT) } },
	[PEBS_SOURCES_SANDY_BRIDGE] = { 0xf, 0x10, 0x20, {
		COMMON, LATER_SNOOPS, EARLY_MEMORY, [0x8] = REMOTE(OTHER_CACHE, HIT) } },
	[PEBS_SOURCES_SKYLAKE] = { 0xf, 0x10, 0x20, {
		COMMON, LATER_SNOOPS, LATER_MEMORY,
		[0x8] = LOCAL(OTHER_CACHE, NONE), [0x9] = REMOTE(OTHER_CACHE, NONE) } },
	[PEBS_SOURCES_SKYLAKE_SERVER] = { 0xf, 0x10, 0x20, {
		COMMON, LATER_SNOOPS, LATER_MEMORY,
		[0x8] = LOCAL(SLOW_MEMORY, NONE), [0x9] = REMOTE(SLOW_MEMORY, NONE) } },
	[PEBS_SOURCES_LION_COVE] = { 0xff, 0x400, 0x800, {
		[0x0] = LOCAL(BEYOND_L3, UNKNOWN), [0x1] = LOCAL(L1, NONE), [0x2] = LOCAL(L1, NONE),
		[0x3] = LOCAL(FILL_BUFFER, NONE), [0x5] = LOCAL(L2, NONE),
		[0x6] = LOCAL(FILL_BUFFER, NONE), [0x8] = LOCAL(L3, NONE), [0xc] = LOCAL(L3, HIT),
		[0xd] = LOCAL(L3, MODIFIED), [0xf] = LOCAL(OTHER_CACHE, MODIFIED),
		[0x10] = LOCAL(OTHER_CACHE, NONE), [0x11] = LOCAL(DRAM, NONE) } },
	[PEBS_SOURCES_GRACEMONT] = { 0xf, 0x20, 0x10, {
		COMMON, EARLY_SNOOPS, EARLY_MEMORY, [0x8] = LOCAL(L3, HIT) } },
	[PEBS_SOURCES_CRESTMONT] = { 0xf, 0x40, 0x20, {
		COMMON, LATER_MEMORY, [0x5] = LOCAL(L3, NONE), [0x6] = LOCAL(L3, HIT),
		[0x7] = LOCAL(L3, HIT), [0x8] = LOCAL(L3, MODIFIED),
		[0x9] = REMOTE(OTHER_CACHE, MODIFIED) } },
};
/* clang-format on */

static void add_source(struct pmustall_memory *access, const struct pebs_core *pebs,
		       const struct pebs_memory *words)
{
	const struct encoding *encoding = &encodings[pebs->sources];
	unsigned int code = words->source & encoding->code_mask;

	if (code < NR_CODES) {
		access->level = encoding->codes[code].level;
		access->snoop = encoding->codes[code].snoop;
		access->flags = encoding->codes[code].flags;
	}
	if (encoding->missed_tlb)
		access->tlb = words->source & encoding->missed_tlb ? PMUSTALL_TLB_MISS :
								     PMUSTALL_TLB_HIT;
	if (words->source & encoding->locked)
		access->flags |= PMUSTALL_MEMORY_LOCKED;
	access->latency = pebs->split_latency ? words->latency >> 32 & 0xffff : words->latency;
}

static void add_store_status(struct pmustall_memory *access, enum pebs_detail detail, __u64 status)
{
	access->level = status & STORE_HIT_L1 ? PMUSTALL_LEVEL_L1 : PMUSTALL_LEVEL_BEYOND_L1;
	if (detail != PEBS_STORE_STATUS)
		return;
	access->tlb = status & STORE_MISSED_TLB ? PMUSTALL_TLB_MISS : PMUSTALL_TLB_HIT;
	access->flags = status & STORE_LOCKED ? PMUSTALL_MEMORY_LOCKED : 0;
}

struct pmustall_memory pmustall_pebs_access(const struct pebs_core *pebs, enum pebs_detail detail,
					    const struct pebs_memory *words)
{
	struct pmustall_memory access = { .address = words->address };

	if (detail == PEBS_LOAD_ADDRESS || detail == PEBS_LOAD_LATENCY)
		access.access = PMUSTALL_ACCESS_LOAD;
	else if (detail != PEBS_ACCESS_ADDRESS)
		access.access = PMUSTALL_ACCESS_STORE;
	if (detail == PEBS_LOAD_LATENCY || detail == PEBS_STORE_LATENCY)
		add_source(&access, pebs, words);
	else if (detail == PEBS_STORE_HIT || detail == PEBS_STORE_STATUS)
		add_store_status(&access, detail, words->source);
	return access;
}
