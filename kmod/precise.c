// SPDX-License-Identifier: GPL-2.0
#include "precise.h"

#define LENGTH(array) (sizeof(array) / sizeof(*(array)))

#define CYCLES 0x003c
#define INSTRUCTIONS 0x00c0
#define FIXED_INSTRUCTIONS 0x0100
#define FIRST_RETIREMENT_EVENT 0xc0

/* Cycles in which fewer than 16 retire, which is all of them. */
#define CYCLES_BY_INSTRUCTIONS 0x108000c0
#define CYCLES_BY_UOPS 0x108001c2
#define CYCLES_UNBIASED 0x108001c0

#define ALL_COUNTERS (PMUSTALL_GENERAL_COUNTERS | (PMUSTALL_FIXED(3) - PMUSTALL_FIXED(0)))
#define FIRST_COUNTERS (1 | PMUSTALL_FIXED(0))
#define AT_ONCE_MIN_PERIOD 128

#define SANDY_BRIDGE                                                                 \
	.counters = 0xf, .cycles = { CYCLES_BY_UOPS, CYCLES_UNBIASED },              \
	.sources = PEBS_SOURCES_SANDY_BRIDGE, .loads = 0x01cd, .load_counters = 0x8, \
	.stores = 0x02cd, .store_counters = 0x8, .store_detail = PEBS_STORE_STATUS

#define SINCE_HASWELL                                                             \
	.max_level = 3, .has_addresses = true, .loads = 0x01cd, .stores = 0x82d0, \
	.store_counters = 0xf, .store_detail = PEBS_STORE_HIT

#define SKYLAKE                                               \
	SINCE_HASWELL, .counters = 0xf, .load_counters = 0xf, \
		       .cycles = { CYCLES_BY_INSTRUCTIONS, CYCLES_UNBIASED }

#define ICE_LAKE SINCE_HASWELL, .any_event = true, .counters = ALL_COUNTERS, .load_counters = 0xff

#define SINCE_2021                                                                 \
	.max_level = 3, .any_event = true, .at_once = true, .split_latency = true, \
	.has_addresses = true, .counters = ALL_COUNTERS, .store_detail = PEBS_STORE_LATENCY

#define GOLDEN_COVE                                                                             \
	SINCE_2021, .level_3_counters = FIRST_COUNTERS, .loads = 0x01cd, .load_counters = 0xfe, \
		    .stores = 0x02cd, .store_counters = 0x1

#define SMALL_CORE \
	SINCE_2021, .loads = 0x05d0, .load_counters = 0x3, .stores = 0x06d0, .store_counters = 0x3f

/* The first match counts. The last two also serve models that are later than this list. */
static const struct pebs_core cores[] = {
	{ /* Nehalem and Westmere */
	  .models = { 0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f },
	  .max_level = 2,
	  .counters = 0xf,
	  .cycles = { CYCLES_BY_INSTRUCTIONS },
	  .sources = PEBS_SOURCES_NEHALEM,
	  .loads = 0x100b,
	  .load_counters = 0xf },
	{ .models = { 0x2a, 0x2d }, SANDY_BRIDGE, .max_level = 2, .loads_alone = true },
	{ /* Ivy Bridge */
	  .models = { 0x3a, 0x3e },
	  SANDY_BRIDGE,
	  .max_level = 3 },
	{ /* Haswell and Broadwell */
	  .models = { 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56 },
	  SINCE_HASWELL,
	  .counters = 0xf,
	  .load_counters = 0xf,
	  .cycles = { CYCLES_BY_UOPS, CYCLES_UNBIASED },
	  .sources = PEBS_SOURCES_SANDY_BRIDGE },
	{ .models = { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 },
	  SKYLAKE,
	  .sources = PEBS_SOURCES_SKYLAKE },
	{ .models = { 0x55 }, SKYLAKE, .sources = PEBS_SOURCES_SKYLAKE_SERVER },
	{ .models = { 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 }, ICE_LAKE, .sources = PEBS_SOURCES_SKYLAKE },
	{ .models = { 0x6a, 0x6c }, ICE_LAKE, .sources = PEBS_SOURCES_SKYLAKE_SERVER },
	{ /* Silvermont, Airmont and Xeon Phi */
	  .models = { 0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75, 0x57, 0x85 },
	  .max_level = 2,
	  .counters = 0x1,
	  .cycles = { CYCLES_BY_INSTRUCTIONS } },
	{ /* Goldmont */
	  .models = { 0x5c, 0x5f },
	  .max_level = 3,
	  .any_event = true,
	  .counters = 0x1 },
	{ /* Goldmont Plus and Tremont */
	  .models = { 0x7a, 0x86, 0x96, 0x9c },
	  .max_level = 3,
	  .any_event = true,
	  .counters = ALL_COUNTERS,
	  .level_3_counters = FIRST_COUNTERS },
	{ .models = { 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xbe },
	  .small = true,
	  SMALL_CORE,
	  .level_3_counters = FIRST_COUNTERS,
	  .sources = PEBS_SOURCES_GRACEMONT },
	{ /* Alder Lake and Raptor Lake */
	  .models = { 0x97, 0x9a, 0xb7, 0xba, 0xbf },
	  GOLDEN_COVE,
	  .loads_need_aux = true,
	  .sources = PEBS_SOURCES_SKYLAKE },
	{ /* Sapphire Rapids and Emerald Rapids */
	  .models = { 0x8f, 0xcf },
	  GOLDEN_COVE,
	  .loads_need_aux = true,
	  .sources = PEBS_SOURCES_SKYLAKE_SERVER },
	{ /* Meteor Lake */
	  .models = { 0xaa, 0xac, 0xb5 },
	  GOLDEN_COVE,
	  .sources = PEBS_SOURCES_SKYLAKE },
	{ .models = { 0xbd, 0xc5, 0xc6, 0xcc },
	  SINCE_2021,
	  .level_3_counters = FIRST_COUNTERS,
	  .loads = 0x01cd,
	  .load_counters = 0x3fc,
	  .stores = 0x02cd,
	  .store_counters = 0x3,
	  .sources = PEBS_SOURCES_LION_COVE },
	{ /* Granite Rapids */
	  .models = { 0xad, 0xae },
	  GOLDEN_COVE,
	  .sources = PEBS_SOURCES_SKYLAKE_SERVER },
	{ .small = true,
	  SMALL_CORE,
	  .level_3_counters = FIRST_COUNTERS | 0x2,
	  .sources = PEBS_SOURCES_CRESTMONT },
};

static bool is_listed(const struct pebs_core *pebs, const struct pmustall_core *core)
{
	/* The Atoms before the hybrids need not say that they are small. */
	if (pebs->at_once && pebs->small != core->small)
		return false;
	for (unsigned int i = 0; i < LENGTH(pebs->models) && pebs->models[i]; i++)
		if (pebs->models[i] == core->model)
			return true;
	return false;
}

const struct pebs_core *pmustall_pebs_core(const struct pmustall_core *core)
{
	if (core->backend != PMUSTALL_BACKEND_INTEL)
		return NULL;
	for (unsigned int i = 0; core->family == 6 && i < LENGTH(cores); i++)
		if (is_listed(&cores[i], core))
			return &cores[i];
	return core->version >= 5 ? &cores[LENGTH(cores) - (core->small ? 1 : 2)] : NULL;
}

bool pmustall_pebs_is_exact(__u64 config)
{
	__u8 event = config;

	/* Nehalem has three of its memory events further down. */
	return event >= FIRST_RETIREMENT_EVENT || event == 0x0b || event == 0x0c || event == 0x0f ||
	       config == FIXED_INSTRUCTIONS;
}

static enum pebs_detail detail_of(const struct pebs_core *pebs, __u16 code)
{
	__u8 event = code, umask = code >> 8;

	if (pebs->loads && code == pebs->loads)
		return PEBS_LOAD_LATENCY;
	if (pebs->stores && code == pebs->stores)
		return pebs->store_detail;
	if (!pebs->has_addresses || event < 0xd0 || event > 0xd4)
		return PEBS_NO_MEMORY;
	if (event != 0xd0 || (umask & 3) == 1)
		return PEBS_LOAD_ADDRESS;
	return (umask & 3) == 2 && !pebs->small ? PEBS_STORE_HIT : PEBS_ACCESS_ADDRESS;
}

static __u64 counters_for(const struct pebs_core *pebs, __u16 code)
{
	/* The auxiliary event takes the next counter, and must be on one of the first four. */
	if (pebs->loads && code == pebs->loads)
		return pebs->loads_need_aux ? 0x4 : pebs->load_counters;
	if (pebs->stores && code == pebs->stores)
		return pebs->store_counters;
	if (code == (CYCLES_UNBIASED & 0xffff) && !pebs->any_event)
		return pebs->counters & 0x2;
	if ((code & 0xff) == INSTRUCTIONS && pebs->at_once && !pebs->small)
		return pebs->counters & ~1ULL;
	return pebs->counters;
}

static __u64 unbiased_counters(const struct pebs_core *pebs, __u64 config)
{
	if (config == INSTRUCTIONS && pebs->any_event && pebs->counters & PMUSTALL_FIXED(0))
		return PMUSTALL_FIXED(0);
	return pebs->level_3_counters ?: pebs->counters;
}

static enum pmustall_reason imprecise(__u64 *value, enum pmustall_imprecision why)
{
	*value = why;
	return PMUSTALL_REASON_NOT_PRECISE;
}

enum pmustall_reason pmustall_pebs_demand(const struct pmustall_core *core,
					  const struct pmustall_encoding *encoding, __u32 flags,
					  struct pmustall_demand *demand, struct pebs_event *event,
					  __u64 *value)
{
	const struct pebs_core *pebs = pmustall_pebs_core(core);
	unsigned int level = PMUSTALL_PRECISION_OF(flags);
	struct pmustall_encoding used = *encoding;
	enum pmustall_reason reason;

	if (!pebs)
		return imprecise(value, PMUSTALL_IMPRECISE_CPU);
	if (level > pebs->max_level)
		return imprecise(value, PMUSTALL_IMPRECISE_LEVEL);
	if (used.config == CYCLES)
		used.config = pebs->cycles[level == 3] ?: CYCLES;
	*event = (struct pebs_event){ .config = used.config,
				      .detail = detail_of(pebs, used.config) };
	reason = pmustall_demand_for(core, &used, demand, value);
	if (reason)
		return reason;
	demand->counters &= counters_for(pebs, used.config);
	if (!demand->counters || !(pebs->any_event || pmustall_pebs_is_exact(used.config)))
		return imprecise(value, PMUSTALL_IMPRECISE_EVENT);
	if (flags & PMUSTALL_EVENT_MEMORY && event->detail == PEBS_NO_MEMORY)
		return imprecise(value, PMUSTALL_IMPRECISE_MEMORY);
	if (level == 3) {
		demand->counters &= unbiased_counters(pebs, used.config);
		event->min_period = pebs->at_once ? AT_ONCE_MIN_PERIOD : 0;
	}
	if (event->detail == PEBS_LOAD_LATENCY)
		demand->flags |= (pebs->loads_need_aux ? PMUSTALL_DEMAND_PAIR : 0) |
				 (pebs->loads_alone ? PMUSTALL_DEMAND_ALONE : 0);
	return demand->counters ? PMUSTALL_REASON_NONE : imprecise(value, PMUSTALL_IMPRECISE_LEVEL);
}
