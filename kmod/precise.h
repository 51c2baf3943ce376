/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What precise sampling asks of an event, beyond rules.c. Like that file, this is compiled into
 * the module and into the reader.
 */
#ifndef PMUSTALL_PRECISE_H
#define PMUSTALL_PRECISE_H

#include "rules.h"

/* The auxiliary event without which some cores misreport where a load was served from. */
#define INTEL_LOADS_AUX 0x8203

/* How a core encodes the source of an access. */
enum pebs_sources {
	PEBS_SOURCES_NONE,
	PEBS_SOURCES_NEHALEM,
	PEBS_SOURCES_SANDY_BRIDGE,
	PEBS_SOURCES_SKYLAKE,
	PEBS_SOURCES_SKYLAKE_SERVER,
	PEBS_SOURCES_LION_COVE,
	PEBS_SOURCES_GRACEMONT,
	PEBS_SOURCES_CRESTMONT,
};

/* What an event's records say of memory. */
enum pebs_detail {
	PEBS_NO_MEMORY,
	PEBS_ACCESS_ADDRESS,
	PEBS_LOAD_ADDRESS,
	PEBS_STORE_HIT, /* and whether it hit L1 */
	PEBS_STORE_STATUS, /* that, the TLB and the lock; it has an enable bit of its own */
	PEBS_STORE_LATENCY, /* the source and the latency */
	PEBS_LOAD_LATENCY,
};

struct pebs_core {
	__u8 models[12];
	bool small; /* the small core of a hybrid, whose big one has the same model number */
	__u8 max_level;
	bool any_event; /* not only those that count at retirement */
	/* Counter 0 and fixed counter 0 record the event that overflows them, and not the next. */
	bool at_once;
	bool split_latency; /* the instruction's and the cache's, in one word */
	bool loads_need_aux;
	bool loads_alone;
	bool has_addresses; /* for the events 0xd0 to 0xd4 */
	__u8 sources; /* enum pebs_sources */
	__u8 store_detail; /* enum pebs_detail */
	__u16 loads, load_counters;
	__u16 stores, store_counters;
	__u32 cycles[2]; /* what stands in for cycles below level 3, and at it; 0 if nothing must */
	__u64 counters;
	__u64 level_3_counters; /* 0 if the level restricts nothing */
};

struct pebs_event {
	__u64 config; /* to program in place of the event's own */
	__u32 min_period; /* or 0 */
	enum pebs_detail detail;
};

/* NULL for a core without PEBS of a format from 1 on. */
const struct pebs_core *pmustall_pebs_core(const struct pmustall_core *core);

/*
 * pmustall_demand_for(), for an event whose @flags ask for precision. It may also return
 * PMUSTALL_REASON_NOT_PRECISE, with an enum pmustall_imprecision in *@value.
 */
enum pmustall_reason pmustall_pebs_demand(const struct pmustall_core *core,
					  const struct pmustall_encoding *encoding, __u32 flags,
					  struct pmustall_demand *demand, struct pebs_event *event,
					  __u64 *value);

/* Whether @config counts at retirement, so that a record names the instruction that caused it. */
bool pmustall_pebs_is_exact(__u64 config);

#endif
