// SPDX-License-Identifier: GPL-2.0
/* The events of Intel's cores. An encoding that a core's tables lack counts nothing there. */
#include "events.h"

/* One branch in each cycle of a wrong path is executed but never retires. */
#define EXECUTED_BRANCHES (BRANCHES | ON(WRONG_PATH))

static const struct pmu_event architectural[] = {
	{ 0x003c, .one = ALL_CYCLES },
	{ 0x013c, .one = ALL_CYCLES }, /* the reference clock runs at the core's speed */
	{ 0x00c0, .one = ON(INSTRUCTION) },
	{ 0x4f2e, .one = L1_MISSES },
	{ 0x412e, .one = LLC_MISSES },
	{ 0x00c4, .one = BRANCHES },
	{ 0x00c5, .one = MISPREDICTS },
	{}
};

static const struct pmu_event core2[] = {
	{ 0x0108, .one = TLB_MISSES }, /* DTLB_MISSES */
	{ 0x0208, .one = ON(LOAD_TLB_MISS) },
	{ 0x0808, .one = ON(STORE_TLB_MISS) },
	{ 0x0010, .one = ON(FLOAT), .counters = 1 }, /* FP_COMP_OPS_EXE */
	{ 0x0013, .one = DIVIDER_CYCLES, .counters = 2 }, /* DIV, here in cycles */
	{ 0x0014, .one = DIVIDER_CYCLES, .counters = 1 }, /* CYCLES_DIV_BUSY */
	{ 0x4024, .one = LLC_MISSES }, /* L2_LINES_IN: nothing is prefetched */
	{ 0x7024, .one = LLC_MISSES },
	{ 0x4f29, .one = LOAD_L1_MISSES }, /* L2_LD */
	{ 0x4129, .one = ON(LOAD_LLC_MISS) },
	{ 0x4f2a, .one = ON(STORE_L1_MISS) }, /* L2_ST */
	{ 0x412a, .one = ON(STORE_LLC_MISS) },
	{ 0x0f40, .one = LOADS }, /* L1D_CACHE_LD */
	{ 0x0140, .one = LOAD_L1_MISSES },
	{ 0x0f41, .one = ON(STORE) }, /* L1D_CACHE_ST */
	{ 0x0141, .one = ON(STORE_L1_MISS) },
	{ 0x0143, .one = ACCESSES }, /* L1D_ALL_REF */
	{ 0x0f45, .one = L1_MISSES }, /* L1D_REPL */
	{ 0x0081, .one = ON(FETCH_MISS) }, /* L1I_MISSES */
	{ 0x0086, .one = FETCH_WAITS }, /* CYCLES_L1I_MEM_STALLED */
	{ 0x0088, .one = EXECUTED_BRANCHES }, /* BR_INST_EXEC */
	{ 0x0089, .one = MISPREDICTS }, /* BR_MISSP_EXEC */
	{ 0x008f, .one = ON(RETURN) }, /* BR_RET_EXEC */
	{ 0x0090, .one = ON(WRONG_RETURN) }, /* BR_RET_MISSP_EXEC */
	{ 0x00a0, UOPS_ISSUED }, /* RS_UOPS_DISPATCHED */
	{ 0x01c0, .one = LOADS }, /* INST_RETIRED.LOADS */
	{ 0x02c0, .one = ON(STORE) },
	{ 0x0fc2, UOPS_RETIRED }, /* none is fused, so 0x07c2 stays 0 */
	{ 0x04c3, .one = ON(MACHINE_CLEAR) }, /* MACHINE_NUKES.MEM_ORDER */
	{ 0x0cc4, .one = TAKEN_BRANCHES },
	{ 0x01cb, .one = LOAD_L1_MISSES, .counters = 1 }, /* MEM_LOAD_RETIRED */
	{ 0x02cb, .one = LOAD_L1_MISSES, .counters = 1 },
	{ 0x04cb, .one = ON(LOAD_LLC_MISS), .counters = 1 },
	{ 0x08cb, .one = ON(LOAD_LLC_MISS), .counters = 1 },
	{ 0x10cb, .one = ON(LOAD_TLB_MISS), .counters = 1 },
	/* RESOURCE_STALLS: the buffers outlast a miss that the next cache serves */
	{ 0x1fdc, .one = ON(MEMORY_WAIT) | ON(STORE_WAIT) | ON(RECOVERY) },
	{ 0x01dc, .one = ON(MEMORY_WAIT) },
	{ 0x04dc, .one = ON(STORE_WAIT) },
	{ 0x10dc, .one = ON(RECOVERY) },
	{}
};

static const struct pmu_event nehalem[] = {
	{ 0x00c5 }, /* unusable through erratum AAJ80, which is why CPUID denies it */
	{}
};

static const struct pmu_event nehalem_and_westmere[] = {
	{ 0x0108, .one = ON(LOAD_TLB_MISS) }, /* DTLB_LOAD_MISSES.ANY */
	{ 0x010b, .one = LOADS }, /* MEM_INST_RETIRED */
	{ 0x020b, .one = ON(STORE) },
	{ 0x100b, .one = LOAD_L1_MISSES, .needs = EXTRA_LOAD_LATENCY },
	{ 0x010c, .one = ON(STORE_TLB_MISS) }, /* MEM_STORE_RETIRED.DTLB_MISS */
	{ 0x010e, UOPS_ISSUED },
	{ 0x0151, .one = L1_MISSES, .counters = 3 }, /* L1D.REPL */
	{ 0x0280, .one = ON(FETCH_MISS) }, /* L1I.MISSES */
	{ 0x7f89, .one = MISPREDICTS }, /* BR_MISP_EXEC.ANY */
	{ 0x01a2, .one = BACKEND_WAITS }, /* RESOURCE_STALLS.ANY */
	{ 0x3fb1, UOPS_ISSUED }, /* UOPS_EXECUTED, on any port */
	{ 0x01b7, .one = L1_MISSES, .needs = EXTRA_OFFCORE_0 },
	{ 0x01bb, .one = L1_MISSES, .needs = EXTRA_OFFCORE_1 },
	{ 0x01c2, UOPS_RETIRED },
	{ 0x02c2, UOPS_RETIRED },
	{}
};

/* Sandy Bridge and every big core after it */
static const struct pmu_event big_core[] = {
	{ 0x023c, .one = ALL_CYCLES }, /* ONE_THREAD_ACTIVE: no sibling takes any slots */
	{ 0x0151, .one = L1_MISSES }, /* L1D.REPLACEMENT */
	{ 0x0479, UOPS_ISSUED }, /* IDQ.MITE_UOPS: there is no uop cache */
	{ 0x3079, .wide = ON(MICROCODE) }, /* IDQ.MS_UOPS */
	{ 0x019c, UOPS_UNDELIVERED }, /* IDQ_UOPS_NOT_DELIVERED.CORE */
	{ 0x08a2, .one = ON(STORE_WAIT) }, /* RESOURCE_STALLS.SB */
	/* CYCLE_ACTIVITY adds its unit mask, for a threshold of the same value to test */
	{ 0x04a3, .one = IDLE_PORT_CYCLES, .scale = 0x04 },
	{ 0x01b1, UOPS_ISSUED }, /* UOPS_EXECUTED.THREAD, .CORE */
	{ 0x02b1, UOPS_ISSUED },
	{ 0x02c2, UOPS_RETIRED }, /* UOPS_RETIRED.RETIRE_SLOTS */
	{ 0x01c3, .one = ON(MACHINE_CLEAR) }, /* MACHINE_CLEARS.COUNT */
	{ 0x02c4, .one = CALLS }, /* BR_INST_RETIRED */
	{ 0x08c4, .one = ON(RETURN) },
	{ 0x10c4, .one = ON(NOT_TAKEN) },
	{ 0x20c4, .one = TAKEN_BRANCHES },
	{ 0x20c5, .one = MISPREDICTS & ~ON(WRONG_NOT_TAKEN) },
	{ 0x81d0, .one = LOADS, .counters = 0xf }, /* MEM_INST_RETIRED */
	{ 0x82d0, .one = ON(STORE), .counters = 0xf },
	{ 0x11d0, .one = ON(LOAD_TLB_MISS), .counters = 0xf },
	{ 0x12d0, .one = ON(STORE_TLB_MISS), .counters = 0xf },
	{}
};

static const struct pmu_event snb_to_skylake[] = {
	{ 0x010e, UOPS_ISSUED },
	{ 0x015e, .one = FETCH_WAITS | ON(RECOVERY) }, /* RS_EVENTS.EMPTY_CYCLES */
	{ 0xff89, .one = MISPREDICTS }, /* BR_MISP_EXEC.ALL_BRANCHES */
	{ 0x01a2, .one = BACKEND_WAITS }, /* RESOURCE_STALLS.ANY */
	{ 0x01b7, .one = L1_MISSES, .needs = EXTRA_OFFCORE_0 },
	{ 0x01bb, .one = L1_MISSES, .needs = EXTRA_OFFCORE_1 },
	{ 0x01c0, .one = ON(INSTRUCTION), .counters = 2 }, /* INST_RETIRED.PREC_DIST */
	{ 0x01c4, .one = CONDITIONALS },
	{ 0x04c4, .one = BRANCHES },
	{ 0x01c5, .one = WRONG_CONDITIONALS },
	{ 0x04c5, .one = MISPREDICTS },
	{}
};

static const struct pmu_event snb[] = {
	{ 0x0108, .one = ON(LOAD_TLB_MISS) }, /* DTLB_LOAD_MISSES */
	{ 0x0208, .one = ON(LOAD_TLB_MISS) },
	{ 0x030d, .one = ON(RECOVERY), .scale = 3 }, /* INT_MISC: cycles only with a threshold */
	{ 0x0148, .one = L1_MISS_WAITS, .counters = 4 }, /* L1D_PEND_MISS.PENDING */
	{ 0x0149, .one = ON(STORE_TLB_MISS) }, /* DTLB_STORE_MISSES */
	{ 0x0249, .one = ON(STORE_TLB_MISS) },
	{ 0x0851, .one = ON(STORE_L1_MISS) },
	{ 0x0280, .one = ON(FETCH_MISS) }, /* ICACHE.MISSES */
	{ 0x8888, .one = ON(RETURN) }, /* BR_INST_EXEC */
	{ 0xff88, .one = EXECUTED_BRANCHES },
	{ 0x8889, .one = ON(WRONG_RETURN) }, /* BR_MISP_EXEC */
	{ 0xc189, .one = WRONG_CONDITIONALS },
	{ 0x02a3, .one = L1_MISS_WAITS, .scale = 0x02, .counters = 4 },
	{ 0x06a3, .one = L1_MISS_WAITS, .scale = 0x06, .counters = 4 }, /* STALLS_L1D_PENDING */
	{ 0x01c2, UOPS_RETIRED },
	{ 0x01cd, .one = LOAD_L1_MISSES, .needs = EXTRA_LOAD_LATENCY, .counters = 8 },
	{ 0x02cd, .one = ON(STORE), .counters = 8 }, /* MEM_TRANS_RETIRED.PRECISE_STORE */
	{ 0xf1d0, .one = LOADS }, /* perf's L1-dcache-loads and -stores */
	{ 0xf2d0, .one = ON(STORE) },
	{ 0x02d4, .one = ON(LOAD_LLC_MISS) }, /* MEM_LOAD_UOPS_MISC_RETIRED.LLC_MISS */
	{ 0x20d1, .one = ON(LOAD_LLC_MISS) }, /* MEM_LOAD_UOPS_RETIRED.LLC_MISS */
	{}
};

static const struct pmu_event haswell[] = {
	{ 0x06a3, .one = LOAD_WAITS, .scale = 0x06 }, /* CYCLE_ACTIVITY.STALLS_LDM_PENDING */
	{ 0x0ca3, .one = L1_MISS_WAITS, .scale = 0x0c, .counters = 4 }, /* STALLS_L1D_PENDING */
	{ 0x01cd, .one = LOAD_L1_MISSES, .needs = EXTRA_LOAD_LATENCY },
	{}
};

static const struct pmu_event since_skylake[] = {
	{ 0x0480, .one = ON(CODE_WAIT), .counters = 0xf }, /* ICACHE_DATA.STALLS */
	{ 0x0483, .one = ON(CODE_WALK), .counters = 0xf }, /* ICACHE_TAG.STALLS */
	{ 0x05a3, .one = L2_MISS_WAITS, .scale = 0x05, .counters = 0xf }, /* STALLS_L2_MISS */
	{ 0x06a3, .one = ON(MEMORY_WAIT), .scale = 0x06, .counters = 0xf }, /* STALLS_L3_MISS */
	{ 0x08a3, .one = L1_MISS_WAITS, .scale = 0x08, .counters = 0xf }, /* CYCLES_L1D_MISS */
	{ 0x0ca3, .one = L1_MISS_WAITS, .scale = 0x0c, .counters = 0xf }, /* STALLS_L1D_MISS */
	{ 0x10a3, .one = LOAD_WAITS, .scale = 0x10 }, /* CYCLES_MEM_ANY */
	{ 0x14a3, .one = LOAD_WAITS, .scale = 0x14 }, /* CYCLE_ACTIVITY.STALLS_MEM_ANY */
	{ 0x02a6, .one = ON(NARROW) |
			 ON(DIVIDE_STEP) }, /* EXE_ACTIVITY.1_PORTS_UTIL; two ports never are */
	{ 0x40a6, .one = ON(STORE_WAIT) }, /* BOUND_ON_STORES */
	{ 0x01c6, .one = ON(FETCH_MISS), .needs = EXTRA_FRONTEND },
	{ 0x01cd, .one = LOAD_L1_MISSES, .needs = EXTRA_LOAD_LATENCY },
	{ 0x08c5, .one = ON(WRONG_RETURN) }, /* BR_MISP_RETIRED.RET */
	{ 0x03c7, .one = ON(FLOAT) }, /* FP_ARITH_INST_RETIRED.SCALAR; here, any */
	{ 0x83d0, .one = ACCESSES, .counters = 0xf }, /* MEM_INST_RETIRED.ANY */
	{ 0x01d1, .one = ON(LOAD_L1_HIT), .counters = 0xf }, /* MEM_LOAD_RETIRED */
	{ 0x02d1, .one = ON(LOAD_L2_HIT), .counters = 0xf },
	{ 0x04d1, .one = ON(LOAD_LLC_HIT), .counters = 0xf },
	{ 0x08d1, .one = LOAD_L1_MISSES, .counters = 0xf },
	{ 0x10d1, .one = LOAD_L2_MISSES, .counters = 0xf },
	{ 0x20d1, .one = ON(LOAD_LLC_MISS), .counters = 0xf },
	{ 0x01d3, .one = ON(LOAD_LLC_MISS), .counters = 0xf }, /* served by local DRAM */
	{}
};

static const struct pmu_event skylake[] = {
	{ 0x0114, .one = DIVIDER_CYCLES }, /* ARITH.DIVIDER_ACTIVE */
	{ 0x2479, UOPS_ISSUED }, /* IDQ.ALL_MITE_CYCLES, with a threshold */
	{ 0x01a6, .one = CORE_WAITS & IDLE_PORT_CYCLES }, /* EXE_ACTIVITY.EXE_BOUND_0_PORTS */
	{}
};

static const struct pmu_event skylake_to_icelake[] = {
	{ 0x1008, .one = ON(LOAD_WALK), .counters = 0xf }, /* DTLB_LOAD_MISSES.WALK_ACTIVE */
	{ 0x800d, .one = ON(RESTEER) }, /* INT_MISC.CLEAR_RESTEER_CYCLES */
	{ 0x0914, .one = DIVIDER_CYCLES }, /* Ice Lake's ARITH.DIVIDER_ACTIVE */
	{ 0x0e08, .one = ON(LOAD_TLB_MISS) }, /* DTLB_LOAD_MISSES.WALK_COMPLETED */
	{ 0x0208, .one = ON(LOAD_TLB_MISS) },
	{ 0x010d, .one = ON(RECOVERY) }, /* INT_MISC.RECOVERY_CYCLES */
	{ 0x0e49, .one = ON(STORE_TLB_MISS) },
	{ 0x0283, .one = ON(FETCH_MISS) }, /* ICACHE_64B.IFTAG_MISS */
	{}
};

static const struct pmu_event since_icelake[] = {
	{ 0x01a4, .wide = ALL_CYCLES }, /* TOPDOWN.SLOTS_P */
	{ 0x02a4, .wide = BACKEND_WAITS },
	{ 0x40a6, .one = ON(STORE_WAIT), .scale = 2 }, /* now wants a threshold of 2 */
	{ 0x80a6, .one = CORE_WAITS & IDLE_PORT_CYCLES }, /* EXE_ACTIVITY.EXE_BOUND_0_PORTS */
	{ 0x02ec, .one = ALL_CYCLES }, /* CPU_CLK_UNHALTED.DISTRIBUTED */
	{ 0x01c4, .one = ON(TAKEN) }, /* BR_INST_RETIRED.COND_TAKEN, .COND */
	{ 0x11c4, .one = CONDITIONALS },
	{ 0x01c5, .one = ON(WRONG_TAKEN) },
	{ 0x11c5, .one = WRONG_CONDITIONALS },
	{ 0x80c5, .one = WRONG_INDIRECTS },
	{}
};

static const struct pmu_event golden_cove[] = {
	{ 0x0e12, .one = ON(LOAD_TLB_MISS) }, /* DTLB_LOAD_MISSES.WALK_COMPLETED */
	{ 0x1012, .one = ON(LOAD_WALK), .counters = 0xf }, /* .WALK_ACTIVE */
	{ 0x0e13, .one = ON(STORE_TLB_MISS) },
	{ 0xe124, .one = LOAD_L1_MISSES }, /* L2_RQSTS */
	{ 0xe424, .one = ON(FETCH_MISS) },
	{ 0x012a, .one = L1_MISSES, .needs = EXTRA_OFFCORE_0 },
	{ 0x012b, .one = L1_MISSES, .needs = EXTRA_OFFCORE_1 },
	{ 0x0247, .one = L1_MISS_WAITS, .scale = 2, .counters = 0xf }, /* MEMORY_ACTIVITY */
	{ 0x0347, .one = L1_MISS_WAITS, .scale = 3, .counters = 0xf },
	{ 0x0547, .one = L2_MISS_WAITS, .scale = 5, .counters = 0xf },
	{ 0x0947, .one = ON(MEMORY_WAIT), .scale = 9, .counters = 0xf },
	{ 0x04a4, .wide = FLUSH_CYCLES, .counters = 1 }, /* TOPDOWN */
	{ 0x08a4, FLUSH_SLOTS(MISPREDICTS), .counters = 1 },
	{ 0x10a4, .wide = MEMORY_WAITS },
	{ 0x21a6, .one = LOAD_WAITS, .scale = 5 }, /* EXE_ACTIVITY.BOUND_ON_LOADS */
	{ 0x01ad, .one = ON(RECOVERY) }, /* INT_MISC; no uop is dropped, so 0x10ad stays 0 */
	{ 0x80ad, .one = ON(RESTEER) },
	{ 0x01ae, UOPS_ISSUED },
	{ 0x09b0, .one = DIVIDER_CYCLES }, /* ARITH.DIV_ACTIVE */
	{ 0x01c2, .wide = ON(MICROCODE) }, /* UOPS_RETIRED.HEAVY, .MS */
	{ 0x04c2, .wide = ON(MICROCODE) },
	{ 0x02cd, .one = ON(STORE), .counters = 1 }, /* MEM_TRANS_RETIRED.STORE_SAMPLE */
	{ 0x03e5, .one = ACCESSES }, /* MEM_UOP_RETIRED.ANY */
	{}
};

static const struct pmu_event lion_cove[] = {
	{ 0x10a4, .wide = MEMORY_WAITS, .counters = 8 }, /* TOPDOWN.MEMORY_BOUND_SLOTS */
	{ 0x02cd, .one = ON(STORE), .counters = 3 },
	{},
};

static const struct pmu_event gracemont[] = {
	{ 0x0e08, .one = ON(LOAD_TLB_MISS) },
	{ 0x0e49, .one = ON(STORE_TLB_MISS) },
	{ 0x0071, UOPS_UNDELIVERED }, /* TOPDOWN_FE_BOUND */
	{ 0x7271, .wide = FETCH_WAITS },
	{ 0x8d71, .rest = ON(NARROW) },
	{ 0x0073, .wide = FLUSH_CYCLES }, /* TOPDOWN_BAD_SPECULATION */
	{ 0x0373, FLUSH_SLOTS(ON(MACHINE_CLEAR)) },
	{ 0x0473, FLUSH_SLOTS(MISPREDICTS) },
	{ 0x0074, .wide = BACKEND_WAITS }, /* TOPDOWN_BE_BOUND */
	{ 0x0174, .wide = CORE_WAITS },
	{ 0x0280, .one = ON(FETCH_MISS) },
	{ 0x01b7, .one = L1_MISSES, .needs = EXTRA_OFFCORE_0 },
	{ 0x02b7, .one = L1_MISSES, .needs = EXTRA_OFFCORE_1 },
	{ 0x00c2, UOPS_RETIRED },
	{ 0x01c2, .wide = ON(MICROCODE) },
	{ 0xf7c4, .one = ON(RETURN) },
	{ 0xf7c5, .one = ON(WRONG_RETURN) },
	{ 0x05d0, .one = LOAD_L1_MISSES, .needs = EXTRA_LOAD_LATENCY, .counters = 3 },
	{ 0x06d0, .one = ON(STORE) }, /* MEM_UOPS_RETIRED.STORE_LATENCY */
	{ 0x81d0, .one = LOADS },
	{ 0x82d0, .one = ON(STORE) },
	{}
};

/* The architectural top-down events that Gracemont lacks */
static const struct pmu_event skymont[] = { { 0x019c, UOPS_UNDELIVERED },
					    { 0x02a4, .wide = BACKEND_WAITS },
					    { 0x02c2, UOPS_RETIRED },
					    {} };

const struct core_events architectural_events = { 4, { architectural } };
const struct core_events core2_events = { 4, { architectural, core2 } };
const struct core_events nehalem_events = { 4, { nehalem, architectural, nehalem_and_westmere } };
const struct core_events westmere_events = { 4, { architectural, nehalem_and_westmere } };
const struct core_events snb_events = { 4, { architectural, snb, snb_to_skylake, big_core } };
const struct core_events haswell_events = {
	4, { architectural, haswell, snb, snb_to_skylake, big_core }
};

const struct core_events skylake_events = {
	4, { architectural, skylake, skylake_to_icelake, since_skylake, snb_to_skylake, big_core }
};

const struct core_events icelake_events = { 5,
					    { architectural, since_icelake, skylake_to_icelake,
					      since_skylake, snb_to_skylake, big_core } };

const struct core_events golden_cove_events = {
	6, { architectural, golden_cove, since_icelake, since_skylake, big_core }
};

const struct core_events lion_cove_events = {
	8, { architectural, lion_cove, golden_cove, since_icelake, since_skylake, big_core }
};

const struct core_events gracemont_events = { 5, { architectural, gracemont } };
const struct core_events skymont_events = { 8, { architectural, skymont, gracemont } };
