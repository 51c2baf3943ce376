// SPDX-License-Identifier: GPL-2.0
/* Events that need no data: the architectural ones, and CPUs that no vendor file covers. */
#include "events/catalog.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define OLD_V7 (ARM_A8 | ARM_A9)
#define PMU_V2 (ANY_ARM & ~OLD_V7)
#define SPECULATING (ARM_A15 | ARM_A57)
#define PIC0 0x1
#define PIC1 0x2

struct built_in {
	const char *name;
	unsigned int families;
	uint32_t config;
	const char *description; /* NULL for an alias */
	uint32_t counters;
};

static const struct built_in x86_events[] = {
	{ "INST_RETIRED.ANY", ANY_INTEL, 0x00c0, "Instructions retired" },
	{ "CPU_CLK_UNHALTED.THREAD", ANY_INTEL, 0x003c, "Core cycles while not halted" },
	{ "CPU_CLK_UNHALTED.REF_TSC", ANY_INTEL, 0x0300, "Cycles at the TSC's rate, not halted" },
	{ "LONGEST_LAT_CACHE.REFERENCE", ANY_INTEL, 0x4f2e, "Requests to the last-level cache" },
	{ "LONGEST_LAT_CACHE.MISS", ANY_INTEL, 0x412e, "Misses in the last-level cache" },
	{ "BR_INST_RETIRED.ALL_BRANCHES", ANY_INTEL, 0x00c4, "Branches retired" },
	{ "BR_MISP_RETIRED.ALL_BRANCHES", ANY_INTEL, 0x00c5, "Mispredicted branches retired" },
	{ "INST_RETIRED.ANY_P", ANY_INTEL, 0x00c0 },
	{ "INSTR_RETIRED_ANY", ANY_INTEL, 0x00c0 },
	{ "INSTRUCTION_RETIRED", ANY_INTEL, 0x00c0 },
	{ "INSTRUCTIONS_RETIRED", ANY_INTEL, 0x00c0 },
	{ "CPU_CLK_UNHALTED.CORE", ANY_INTEL, 0x003c },
	{ "CPU_CLK_UNHALTED.THREAD_P", ANY_INTEL, 0x003c },
	{ "UNHALTED_CORE_CYCLES", ANY_INTEL, 0x003c },
	{ "CPU_CLK_UNHALTED.REF", ANY_INTEL, 0x0300 },
	{ "UNHALTED_REFERENCE_CYCLES", ANY_INTEL, 0x0300 },
	{ "LLC_REFERENCES", ANY_INTEL, 0x4f2e },
	{ "LLC_MISSES", ANY_INTEL, 0x412e },
	{ "BRANCH_INSTRUCTIONS_RETIRED", ANY_INTEL, 0x00c4 },
	{ "MISPREDICTED_BRANCH_RETIRED", ANY_INTEL, 0x00c5 },

	{ "ls_not_halted_cyc", ANY_AMD, 0x76, "Core cycles while not halted" },
	{ "ex_ret_instr", ANY_AMD, 0xc0, "Instructions retired" },
	{ "ex_ret_ops", ANY_AMD, 0xc1, "Operations retired" },
	{ "ex_ret_brn", ANY_AMD, 0xc2, "Branches retired" },
	{ "ex_ret_brn_misp", ANY_AMD, 0xc3, "Mispredicted branches retired" },
	{ "ex_ret_brn_tkn", ANY_AMD, 0xc4, "Taken branches retired" },
	{},
};

static const struct built_in arm_events[] = {
	/* The A8 and A9 are older than the architecture's names for these. */
	{ "PC_WRITE", OLD_V7, 0x0c, "Taken branches and other software writes to the PC" },
	{ "PC_IMM_BRANCH", OLD_V7, 0x0d, "Immediate branches executed" },
	{ "PC_PROC_RETURN", ARM_A8, 0x0e, "Procedure returns executed" },
	{ "PC_BRANCH_MIS_PRED", OLD_V7, 0x10, "Branches mispredicted or not predicted" },
	{ "PC_BRANCH_PRED", OLD_V7, 0x12, "Predictable branches, taken or not" },

	{ "SW_INCR", ANY_ARM, 0x00, "Writes to the software increment register" },
	{ "L1I_CACHE_REFILL", ANY_ARM, 0x01, "Level 1 instruction cache refills" },
	{ "L1I_TLB_REFILL", ANY_ARM, 0x02, "Level 1 instruction TLB refills" },
	{ "L1D_CACHE_REFILL", ANY_ARM, 0x03, "Level 1 data cache refills" },
	{ "L1D_CACHE", ANY_ARM, 0x04, "Level 1 data cache accesses" },
	{ "L1D_TLB_REFILL", ANY_ARM, 0x05, "Level 1 data TLB refills" },
	{ "LD_RETIRED", ANY_ARM & ~SPECULATING, 0x06, "Loads executed" },
	{ "ST_RETIRED", ANY_ARM & ~SPECULATING, 0x07, "Stores executed" },
	{ "INST_RETIRED", ANY_ARM & ~ARM_A9, 0x08, "Instructions executed" },
	{ "EXC_TAKEN", ANY_ARM, 0x09, "Exceptions taken" },
	{ "EXC_RETURN", ANY_ARM, 0x0a, "Exception returns executed" },
	{ "CID_WRITE_RETIRED", ANY_ARM, 0x0b, "Writes to the context ID register" },
	{ "PC_WRITE_RETIRED", ANY_ARM & ~SPECULATING, 0x0c,
	  "Taken branches and other software writes to the PC" },
	{ "BR_IMMED_RETIRED", ANY_ARM & ~SPECULATING, 0x0d, "Immediate branches executed" },
	{ "BR_RETURN_RETIRED", ANY_ARM & ~(SPECULATING | ARM_A9), 0x0e, "Returns executed" },
	{ "UNALIGNED_LDST_RETIRED", ANY_ARM & ~SPECULATING, 0x0f, "Unaligned loads and stores" },
	{ "BR_MIS_PRED", ANY_ARM, 0x10, "Branches mispredicted or not predicted" },
	{ "CPU_CYCLES", ANY_ARM, 0x11, "Cycles" },
	{ "BR_PRED", ANY_ARM, 0x12, "Predictable branches, taken or not" },
	{ "MEM_ACCESS", PMU_V2, 0x13, "Data memory accesses" },
	{ "L1I_CACHE", PMU_V2, 0x14, "Level 1 instruction cache accesses" },
	{ "L1D_CACHE_WB", PMU_V2, 0x15, "Level 1 data cache write-backs" },
	{ "L2D_CACHE", PMU_V2, 0x16, "Level 2 data cache accesses" },
	{ "L2D_CACHE_REFILL", PMU_V2, 0x17, "Level 2 data cache refills" },
	{ "L2D_CACHE_WB", PMU_V2, 0x18, "Level 2 data cache write-backs" },
	{ "BUS_ACCESS", PMU_V2, 0x19, "Bus accesses" },
	{ "MEMORY_ERROR", PMU_V2, 0x1a, "Local memory errors" },
	{ "INST_SPEC", SPECULATING | ARM_V8, 0x1b, "Operations executed speculatively" },
	{ "TTBR_WRITE_RETIRED", SPECULATING | ARM_V8, 0x1c, "Writes to a table base register" },
	{ "BUS_CYCLES", PMU_V2, 0x1d, "Bus cycles" },
	{ "BR_RETIRED", ARM_V8, 0x21, "Branches executed, taken or not" },
	{ "BR_MIS_PRED_RETIRED", ARM_V8, 0x22, "Mispredicted branches executed" },
	{ "STALL_FRONTEND", ARM_V8, 0x23, "Cycles with no operation to issue" },
	{ "STALL_BACKEND", ARM_V8, 0x24, "Cycles in which the back end took no operation" },
	{ "L1D_TLB", ARM_V8, 0x25, "Level 1 data TLB accesses" },
	{ "L1I_TLB", ARM_V8, 0x26, "Level 1 instruction TLB accesses" },
	{ "L2I_CACHE", ARM_V8, 0x27, "Level 2 instruction cache accesses" },
	{ "L2I_CACHE_REFILL", ARM_V8, 0x28, "Level 2 instruction cache refills" },
	{ "L2I_TLB_REFILL", ARM_V8, 0x2e, "Level 2 instruction TLB refills" },
	{ "L2I_TLB", ARM_V8, 0x30, "Level 2 instruction TLB accesses" },
	{ "LL_CACHE_RD", ARM_V8, 0x36, "Reads of the last-level cache" },
	{ "LL_CACHE_MISS_RD", ARM_V8, 0x37, "Reads that missed the last-level cache" },
	{ "OP_RETIRED", ARM_V8, 0x3a, "Micro-operations executed" },
	{ "OP_SPEC", ARM_V8, 0x3b, "Micro-operations executed speculatively" },
	{ "STALL", ARM_V8, 0x3c, "Cycles with no operation sent for execution" },
	{ "STALL_SLOT_BACKEND", ARM_V8, 0x3d, "Slots left empty by the back end" },
	{ "STALL_SLOT_FRONTEND", ARM_V8, 0x3e, "Slots left empty by the front end" },
	{ "STALL_SLOT", ARM_V8, 0x3f, "Slots left empty" },
	{ "STALL_FRONTEND_FLUSH", ARM_V8, 0x8162,
	  "Cycles of the front end's recovery from a flush" },

	{ "WRITE_BUFFER_FULL", ARM_A8, 0x40, "Cycles with the write buffer full" },
	{ "L2_ACCESS", ARM_A8, 0x43, "Level 2 cache accesses" },
	{ "L2_CACHE_MISS", ARM_A8, 0x44, "Level 2 cache misses" },
	{ "L1_INST", ARM_A8, 0x50, "Level 1 instruction cache accesses" },
	{ "PC_RETURN_MIS_PRED", ARM_A8, 0x51, "Returns that the return stack got wrong" },
	{ "PC_BRANCH_FAILED", ARM_A8, 0x52, "Branches whose direction was mispredicted" },
	{ "PC_BRANCH_TAKEN", ARM_A8, 0x53, "Predictable branches predicted taken" },
	{ "PC_BRANCH_EXECUTED", ARM_A8, 0x54, "Predictable branches taken" },
	{ "OP_EXECUTED", ARM_A8, 0x55, "Operations issued" },
	{ "CYCLES_INST_STALL", ARM_A8, 0x56, "Cycles with no instruction to issue" },

	{ "COHERENT_LINE_MISS", ARM_A9, 0x50, "Line fills that no other core could serve" },
	{ "COHERENT_LINE_HIT", ARM_A9, 0x51, "Line fills served by another core" },
	{ "ICACHE_DEP_STALL_CYCLES", ARM_A9, 0x60, "Cycles waiting for the instruction cache" },
	{ "DCACHE_DEP_STALL_CYCLES", ARM_A9, 0x61, "Cycles waiting for the data cache" },
	{ "TLB_MISS_DEP_STALL_CYCLES", ARM_A9, 0x62, "Cycles waiting for a table walk" },
	{ "DATA_EVICTION", ARM_A9, 0x65, "Lines evicted from the data cache" },
	{ "ISSUE_STAGE_NO_INST", ARM_A9, 0x66, "Cycles in which nothing was dispatched" },
	{ "ISSUE_STAGE_EMPTY", ARM_A9, 0x67, "Cycles with the issue stage empty" },
	{ "INST_OUT_OF_RENAME_STAGE", ARM_A9, 0x68, "Instructions leaving the rename stage" },
	{ "PREDICTABLE_FUNCT_RETURNS", ARM_A9, 0x6e, "Predictable function returns" },
	{ "LD_ST_UNIT_EXECUTED_INST", ARM_A9, 0x72, "Instructions in the load and store unit" },
	{ "FP_EXECUTED_INST", ARM_A9, 0x73, "Floating-point instructions" },
	{ "NEON_EXECUTED_INST", ARM_A9, 0x74, "NEON instructions" },

	{ "L1D_CACHE_RD", ARM_A15, 0x40, "Level 1 data cache reads" },
	{ "L1D_CACHE_WR", ARM_A15, 0x41, "Level 1 data cache writes" },
	{ "L2D_CACHE_RD", ARM_A15, 0x50, "Level 2 cache reads" },
	{ "L2D_CACHE_WR", ARM_A15, 0x51, "Level 2 cache writes" },
	{ "LD_SPEC", SPECULATING, 0x70, "Loads executed speculatively" },
	{ "ST_SPEC", SPECULATING, 0x71, "Stores executed speculatively" },
	{ "PC_WRITE_SPEC", SPECULATING, 0x76, "Software writes to the PC, executed speculatively" },
	{ "BR_IMMED_SPEC", SPECULATING, 0x78, "Immediate branches executed speculatively" },
	{ "BR_RETURN_SPEC", SPECULATING, 0x79, "Returns executed speculatively" },
	{ "BR_INDIRECT_SPEC", SPECULATING, 0x7a, "Indirect branches executed speculatively" },

	{ "IFETCH_MISS", OLD_V7, 0x01 },
	{ "ITLB_MISS", OLD_V7, 0x02 },
	{ "DCACHE_REFILL", OLD_V7, 0x03 },
	{ "DCACHE_ACCESS", OLD_V7, 0x04 },
	{ "DTLB_REFILL", OLD_V7, 0x05 },
	{ "DREAD", OLD_V7, 0x06 },
	{ "DWRITE", OLD_V7, 0x07 },
	{ "INSTR_EXECUTED", ARM_A8, 0x08 },
	{ "PC_BRANCH_MIS_USED", OLD_V7, 0x12 },
	{ "BRANCH_MISPRED", PMU_V2, 0x10 },
	{ "BRANCH_PRED", PMU_V2, 0x12 },
	{},
};

static const struct built_in sparc_events[] = {
	{ "Cycle_cnt", ANY_SPARC, 0x0, "Cycles", PIC0 | PIC1 },
	{ "Instr_cnt", ANY_SPARC, 0x1, "Instructions completed", PIC0 | PIC1 },
	{ "Dispatch0_IC_miss", ANY_SPARC, 0x2, "Cycles starved by an I-cache miss", PIC0 },
	{ "Dispatch0_mispred", ANY_SPARC, 0x2, "Cycles starved by a misprediction", PIC1 },
	{ "IC_ref", ANY_SPARC, 0x8, "Instruction cache references", PIC0 },
	{ "DC_rd", ANY_SPARC, 0x9, "Data cache read references", PIC0 },
	{ "DC_wr", ANY_SPARC, 0xa, "Data cache write references", PIC0 },
	{ "EC_ref", ANY_SPARC, 0xc, "External cache references", PIC0 },
	{ "EC_wb", ANY_SPARC, 0xd, "External cache misses that wrote a line back", PIC1 },
	{ "EC_snoop_inv", ANY_SPARC, 0xe, "External cache lines invalidated by snoops", PIC0 },
	{ "EC_snoop_cb", ANY_SPARC, 0xe, "External cache lines copied back for snoops", PIC1 },

	{ "Dispatch0_storeBuf", SPARC_II, 0x3, "Cycles stalled on a full store buffer", PIC0 },
	{ "Dispatch0_FP_use", SPARC_II, 0x3, "Cycles waiting for a floating-point result", PIC1 },
	{ "IC_hit", SPARC_II, 0x8, "Instruction cache hits", PIC1 },
	{ "DC_rd_hit", SPARC_II, 0x9, "Data cache read hits", PIC1 },
	{ "DC_wr_hit", SPARC_II, 0xa, "Data cache write hits", PIC1 },
	{ "Load_use", SPARC_II, 0xb, "Cycles waiting for a load's result", PIC0 },
	{ "Load_use_RAW", SPARC_II, 0xb, "Those cycles, where the load follows a store", PIC1 },
	{ "EC_hit", SPARC_II, 0xc, "External cache hits", PIC1 },
	{ "EC_write_hit_RDO", SPARC_II, 0xd, "Write hits that had to ask for ownership", PIC0 },
	{ "EC_rd_hit", SPARC_II, 0xf, "External cache hits after a data cache miss", PIC0 },
	{ "EC_ic_hit", SPARC_II, 0xf, "External cache hits after an I-cache miss", PIC1 },

	{ "Rstall_storeQ", SPARC_III, 0x5, "Cycles stalled on a full store queue", PIC0 },
	{ "Re_DC_miss", SPARC_III, 0x6, "Cycles stalled on a data cache miss", PIC1 },
	{ "Re_EC_miss", SPARC_III, 0x7, "Cycles stalled on an external cache miss", PIC1 },
	{ "IC_miss", SPARC_III, 0x8, "Instruction cache misses", PIC1 },
	{ "DC_rd_miss", SPARC_III, 0x9, "Data cache read misses", PIC1 },
	{ "DC_wr_miss", SPARC_III, 0xa, "Data cache write misses", PIC1 },
	{ "EC_misses", SPARC_III, 0xc, "External cache misses", PIC1 },
	{ "EC_rd_miss", SPARC_III, 0xf, "External cache misses after a data cache miss", PIC0 },
	{ "EC_ic_miss", SPARC_III, 0xf, "External cache misses after an I-cache miss", PIC1 },
	{ "ITLB_miss", SPARC_III, 0x11, "Instruction TLB misses", PIC1 },
	{ "DTLB_miss", SPARC_III, 0x12, "Data TLB misses", PIC1 },
	{ "IU_Stat_Br_miss_taken", SPARC_III, 0x15, "Mispredicted taken branches", PIC0 },
	{ "IU_Stat_Br_Count_taken", SPARC_III, 0x16, "Taken branches", PIC0 },
	{ "IU_Stat_Br_miss_untaken", SPARC_III, 0x1d, "Mispredicted untaken branches", PIC1 },
	{ "IU_Stat_Br_Count_untaken", SPARC_III, 0x1e, "Untaken branches", PIC1 },
	{},
};

/* An alias takes the words of the first event with its code. */
static const char *description_of(const struct built_in *table, const struct built_in *event)
{
	while (!event->description &&
	       (table->config != event->config || !(table->families & event->families)))
		table++;
	return event->description ?: table->description;
}

static void add_missing(struct catalog *catalog, const struct built_in *table)
{
	for (const struct built_in *event = table; event->name; event++) {
		const struct catalog_entry *listed;
		struct catalog_entry *entry;

		if (!(event->families & catalog->known->family) ||
		    catalog_by_name(catalog, event->name))
			continue;
		listed = event->counters ? NULL : catalog_by_encoding(catalog, event->config, 0);
		entry = catalog_add(catalog, event->name,
				    listed ? listed->description : description_of(table, event));
		entry->encoding.config = event->config;
		entry->encoding.counters = event->counters;
		entry->flags = ENTRY_BUILT_IN | (listed ? ENTRY_ALIAS : 0);
	}
}

void catalog_load_built_in(struct catalog *catalog)
{
	add_missing(catalog, x86_events);
	add_missing(catalog, sparc_events);
	/* Most Arm files list the common events that the core has; a few leave them all out. */
	if (!catalog_by_name(catalog, "CPU_CYCLES"))
		add_missing(catalog, arm_events);
	if (catalog->known->family & SPARC_II)
		catalog->complete = true;
}
