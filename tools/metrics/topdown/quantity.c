// SPDX-License-Identifier: GPL-2.0
/* The quantities' names, and the nodes' thresholds, which are Intel's. */
#include "metrics/topdown/quantity.h"

/* clang-format off */
const struct quantity_info quantities[NR_QUANTITIES] = {
	[FRONTEND_BOUND] = { KIND_NODE, "frontend_bound", "Frontend bound", NO_QUANTITY, 15,
		"the core is ready for more instructions than are fetched and decoded" },
	[FETCH_LATENCY] = { KIND_NODE, "fetch_latency", "Fetch latency", FRONTEND_BOUND, 10,
		"fetching stops, for instruction cache or TLB misses or after a branch" },
	[FETCH_BANDWIDTH] = { KIND_NODE, "fetch_bandwidth", "Fetch bandwidth", FRONTEND_BOUND, 20,
		"instructions are decoded steadily, but too few in each cycle" },
	[BAD_SPECULATION] = { KIND_NODE, "bad_speculation", "Bad speculation", NO_QUANTITY, 15,
		"the core does work that it throws away, and then has to recover" },
	[BRANCH_MISPREDICTS] = { KIND_NODE, "branch_mispredicts", "Branch mispredicts",
		BAD_SPECULATION, 10, "the core follows the wrong side of branches" },
	[MACHINE_CLEARS] = { KIND_NODE, "machine_clears", "Machine clears", BAD_SPECULATION, 10,
		"the pipeline is flushed, for memory ordering or self-modifying code" },
	[BACKEND_BOUND] = { KIND_NODE, "backend_bound", "Backend bound", NO_QUANTITY, 20,
		"instructions are ready, but the core has no room for them" },
	[MEMORY_BOUND] = { KIND_NODE, "memory_bound", "Memory bound", BACKEND_BOUND, 20,
		"the core waits for loads and stores" },
	[CORE_BOUND] = { KIND_NODE, "core_bound", "Core bound", BACKEND_BOUND, 10,
		"the core waits for busy execution units or for chains of dependent results" },
	[RETIRING] = { KIND_NODE, "retiring", "Retiring", NO_QUANTITY, 70,
		"the core does useful work, so fewer or wider instructions would help most" },
	[HEAVY_OPERATIONS] = { KIND_NODE, "heavy_operations", "Heavy operations", RETIRING, 10,
		"the work is in instructions of several uops, or in microcode" },
	[LIGHT_OPERATIONS] = { KIND_NODE, "light_operations", "Light operations", RETIRING, 60,
		"the core is busy with simple instructions, so fewer or wider ones would help most" },
	[SMT_CONTENTION] = { KIND_NODE, "smt_contention", "SMT contention", NO_QUANTITY, 20,
		"the core's other thread takes the slots" },
	[STALLED] = { KIND_NODE, "stalled", "Stalled", NO_QUANTITY, 0,
		"no uop is sent to execution" },
	[USEFUL] = { KIND_NODE, "useful", "Useful", NO_QUANTITY, 0,
		"the core executes uops that retire, so only fewer instructions will help" },
	[WASTED] = { KIND_NODE, "wasted", "Wasted", NO_QUANTITY, 0,
		"the core executes uops that never retire" },

	[WASTED_UOPS] = { KIND_SPECULATION, "wasted_uops", "Uops thrown away", .unit = UNIT_COUNT },
	[WASTED_UOPS_SHARE] = { KIND_SPECULATION, "wasted_uops_percent", "  of all uops" },
	[RECOVERY_CYCLES] = { KIND_SPECULATION, "recovery_cycles", "Recovery cycles",
		.unit = UNIT_COUNT },
	[RECOVERY_SHARE] = { KIND_SPECULATION, "recovery_percent", "  of all cycles" },
	[WRONG_PATH_BRANCHES] = { KIND_SPECULATION, "wrong_path_branches", "Wrong-path branches",
		.unit = UNIT_COUNT },

	[IPC] = { KIND_RATE, "ipc", "Instructions a cycle", .unit = UNIT_RATIO },
	[FRONTEND_STALL_SHARE] = { KIND_RATE, "frontend_stall_percent", "Frontend stall cycles" },
	[BACKEND_STALL_SHARE] = { KIND_RATE, "backend_stall_percent", "Backend stall cycles" },
	[BRANCH_MISS_RATE] = { KIND_RATE, "branch_miss_percent", "Branches mispredicted" },
	[CACHE_MISS_RATE] = { KIND_RATE, "cache_miss_percent", "Cache accesses missed" },

	[L1_COST] = { KIND_ESTIMATE, "l1", "L1 misses", .count = "l1_misses" },
	[L2_COST] = { KIND_ESTIMATE, "l2", "L2 misses", .count = "l2_misses" },
	[L3_COST] = { KIND_ESTIMATE, "l3", "L3 misses", .count = "l3_misses" },
	[MISS_COST] = { KIND_ESTIMATE, "total", "Together" },
	[STALL_SHARE] = { KIND_MEASURED_STALLS, "stall_cycles", "Stall cycles",
		.count = "stalls" },
	[FULL_BUFFER_SHARE] = { KIND_MEASURED_STALLS, "resource_stalls", "Resource stalls",
		.count = "full_buffer_stalls" },

	[RETIRE_RATE] = { KIND_HIDDEN, "retire_rate" },
	[KEPT_PART] = { KIND_HIDDEN, "kept_part" },
	[SLOTS_ACCOUNTED] = { KIND_HIDDEN, "slots_accounted" },
};

/* clang-format on */
