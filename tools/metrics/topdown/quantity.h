/* SPDX-License-Identifier: GPL-2.0 */
/* What a breakdown can say of any CPU. The key of each names its formula in models.json. */
#ifndef STALLS_QUANTITY_H
#define STALLS_QUANTITY_H

enum quantity {
	NO_QUANTITY,
	/* The tree, in the order of printing: each level 1 node and then its children. */
	FRONTEND_BOUND,
	FETCH_LATENCY,
	FETCH_BANDWIDTH,
	BAD_SPECULATION,
	BRANCH_MISPREDICTS,
	MACHINE_CLEARS,
	BACKEND_BOUND,
	MEMORY_BOUND,
	CORE_BOUND,
	RETIRING,
	HEAVY_OPERATIONS,
	LIGHT_OPERATIONS,
	SMT_CONTENTION,
	STALLED,
	USEFUL,
	WASTED,

	WASTED_UOPS,
	WASTED_UOPS_SHARE,
	RECOVERY_CYCLES,
	RECOVERY_SHARE,
	WRONG_PATH_BRANCHES,

	IPC,
	FRONTEND_STALL_SHARE,
	BACKEND_STALL_SHARE,
	BRANCH_MISS_RATE,
	CACHE_MISS_RATE,

	L1_COST,
	L2_COST,
	L3_COST,
	MISS_COST,
	STALL_SHARE,
	FULL_BUFFER_SHARE,

	/* For the checks */
	RETIRE_RATE,
	KEPT_PART,
	SLOTS_ACCOUNTED,
	NR_QUANTITIES
};

enum quantity_kind {
	KIND_HIDDEN,
	KIND_NODE,
	KIND_SPECULATION,
	KIND_RATE, /* for a CPU that has no tree */
	KIND_ESTIMATE,
	KIND_MEASURED_STALLS, /* shown beside the estimates */
};

enum quantity_unit {
	UNIT_PERCENT, /* formulas give a fraction, and results a percentage */
	UNIT_COUNT,
	UNIT_RATIO,
};

struct quantity_info {
	enum quantity_kind kind;
	const char *key; /* in JSON and CSV */
	const char *label;
	unsigned int parent; /* its index among the figures */
	double threshold; /* the percentage above which a node deserves attention */
	const char *meaning; /* of a node as the bottleneck */
	enum quantity_unit unit;
	const char *count; /* the formula whose event an estimate or a measured stall is made of */
};

extern const struct quantity_info quantities[NR_QUANTITIES];

#define for_each_quantity(q) for (enum quantity q = NO_QUANTITY + 1; (q) < NR_QUANTITIES; (q)++)

/* 1 or 2 for a node, else 0. */
static inline int quantity_level(enum quantity quantity)
{
	return quantities[quantity].kind != KIND_NODE ? 0 : quantities[quantity].parent ? 2 : 1;
}

#endif
