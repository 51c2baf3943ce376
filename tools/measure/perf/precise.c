// SPDX-License-Identifier: GPL-2.0
/* PEBS and IBS through perf events: what to ask for, and what their data source means. */
#include <sys/param.h>

#include "measure/perf/perf.h"

#define X86_FLAGS_REGISTER 9

#define IBS_PERIOD_STEP 16
#define IBS_MIN_PERIOD 0x90
#define IBS_FILTER_IN_SOFTWARE 1 /* in config2 */

/* Newer than some kernels' headers. */
#define LEVEL_L2_MISS_BUFFER 0x5
#define LEVEL_MEMORY_SIDE_CACHE 0x6
#define LEVEL_UNCACHED 0x8
#define LEVEL_CXL 0x9
#define LEVEL_IO 0xa

/* IBS counts in every mode. Before Linux 6.14 it is for us to drop the samples of one. */
static void ask_ibs(const struct perf_pmu *pmu, struct perf_event_attr *attr)
{
	if (pmu->filters_modes && (attr->exclude_user || attr->exclude_kernel))
		attr->config2 = IBS_FILTER_IN_SOFTWARE;
	else
		attr->exclude_user = attr->exclude_kernel = 0;
	attr->exclude_hv = attr->exclude_guest = 0;
	attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (!attr->freq)
		attr->sample_period =
			MAX(roundup(attr->sample_period, IBS_PERIOD_STEP), IBS_MIN_PERIOD);
}

void perf_ask_for_precision(const struct perf_pmu *pmu, const struct pmustall_event *event,
			    struct perf_event_attr *attr)
{
	if (event->source == PMUSTALL_SOURCE_IBS_OP) {
		ask_ibs(pmu, attr);
	} else {
		/* At level 1 the kernel withholds the exact address, even where it has it. */
		attr->precise_ip =
			MAX(PMUSTALL_PRECISION_OF(event->flags), MIN(pmu->max_precision, 2));
		attr->exclude_guest = 1;
		/* Or some kernels give the record's IP with the interrupt's other registers. */
		if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
			attr->sample_type |= PERF_SAMPLE_REGS_INTR;
			attr->sample_regs_intr = 1ULL << X86_FLAGS_REGISTER;
		}
	}
	/* Only a call chain still has the address where the interrupt landed. */
	if (!(attr->sample_type & PERF_SAMPLE_CALLCHAIN)) {
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		attr->exclude_callchain_kernel = !!(event->flags & PMUSTALL_EVENT_EXCLUDE_KERNEL);
		attr->sample_max_stack = 1;
	}
	if (event->flags & PMUSTALL_EVENT_MEMORY)
		attr->sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
}

/* Drivers fill in the old bits, the newer number, or both; where they differ, the bits are right. */
static enum pmustall_level level_of(union perf_mem_data_src source)
{
	static const struct {
		uint16_t bits;
		uint8_t level;
	} by_bit[] = {
		{ PERF_MEM_LVL_L1, PMUSTALL_LEVEL_L1 },
		{ PERF_MEM_LVL_LFB, PMUSTALL_LEVEL_FILL_BUFFER },
		{ PERF_MEM_LVL_L2, PMUSTALL_LEVEL_L2 },
		{ PERF_MEM_LVL_L3, PMUSTALL_LEVEL_L3 },
		{ PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2, PMUSTALL_LEVEL_OTHER_CACHE },
		{ PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2,
		  PMUSTALL_LEVEL_DRAM },
		{ PERF_MEM_LVL_IO, PMUSTALL_LEVEL_IO },
		{ PERF_MEM_LVL_UNC, PMUSTALL_LEVEL_UNCACHED },
	};
	static const uint8_t by_number[PERF_MEM_LVLNUM_NA + 1] = {
		[PERF_MEM_LVLNUM_L1] = PMUSTALL_LEVEL_L1,
		[PERF_MEM_LVLNUM_L2] = PMUSTALL_LEVEL_L2,
		[PERF_MEM_LVLNUM_L3] = PMUSTALL_LEVEL_L3,
		[PERF_MEM_LVLNUM_L4] = PMUSTALL_LEVEL_OTHER_CACHE,
		[LEVEL_L2_MISS_BUFFER] = PMUSTALL_LEVEL_FILL_BUFFER,
		[LEVEL_MEMORY_SIDE_CACHE] = PMUSTALL_LEVEL_OTHER_CACHE,
		[LEVEL_UNCACHED] = PMUSTALL_LEVEL_UNCACHED,
		[LEVEL_CXL] = PMUSTALL_LEVEL_SLOW_MEMORY,
		[LEVEL_IO] = PMUSTALL_LEVEL_IO,
		[PERF_MEM_LVLNUM_ANY_CACHE] = PMUSTALL_LEVEL_OTHER_CACHE,
		[PERF_MEM_LVLNUM_LFB] = PMUSTALL_LEVEL_FILL_BUFFER,
		[PERF_MEM_LVLNUM_RAM] = PMUSTALL_LEVEL_DRAM,
		[PERF_MEM_LVLNUM_PMEM] = PMUSTALL_LEVEL_SLOW_MEMORY,
	};

	if (source.mem_lvl & PERF_MEM_LVL_MISS)
		return source.mem_lvl & PERF_MEM_LVL_L1 ? PMUSTALL_LEVEL_BEYOND_L1 :
							  PMUSTALL_LEVEL_BEYOND_L3;
	for (size_t i = 0; i < ARRAY_SIZE(by_bit); i++)
		if (source.mem_lvl & by_bit[i].bits)
			return by_bit[i].level;
	return by_number[source.mem_lvl_num];
}

static enum pmustall_snoop snoop_of(union perf_mem_data_src source)
{
	if (source.mem_snoop & PERF_MEM_SNOOP_HITM)
		return PMUSTALL_SNOOP_MODIFIED;
	if (source.mem_snoop & PERF_MEM_SNOOP_HIT || source.mem_snoopx)
		return PMUSTALL_SNOOP_HIT;
	return source.mem_snoop & (PERF_MEM_SNOOP_NONE | PERF_MEM_SNOOP_MISS) ?
		       PMUSTALL_SNOOP_NONE :
		       PMUSTALL_SNOOP_UNKNOWN;
}

struct pmustall_memory perf_decode_access(uint64_t address, uint64_t weight, uint64_t source)
{
	const union perf_mem_data_src from = { source };
	struct pmustall_memory access = {
		.address = address,
		.latency = MIN(weight, UINT32_MAX),
		.level = level_of(from),
		.snoop = snoop_of(from),
	};

	if (from.mem_op & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE))
		access.access = from.mem_op & PERF_MEM_OP_LOAD ? PMUSTALL_ACCESS_LOAD :
								 PMUSTALL_ACCESS_STORE;
	if (from.mem_dtlb & (PERF_MEM_TLB_HIT | PERF_MEM_TLB_MISS))
		access.tlb = from.mem_dtlb & PERF_MEM_TLB_MISS ? PMUSTALL_TLB_MISS :
								 PMUSTALL_TLB_HIT;
	if (from.mem_remote || from.mem_lvl & (PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2))
		access.flags |= PMUSTALL_MEMORY_REMOTE;
	if (from.mem_lock & PERF_MEM_LOCK_LOCKED)
		access.flags |= PMUSTALL_MEMORY_LOCKED;
	return access;
}
