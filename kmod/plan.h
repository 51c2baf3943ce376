/* SPDX-License-Identifier: GPL-2.0 */
/* Gives each event its counter and slice on one CPU. */
#ifndef PMUSTALL_PLAN_H
#define PMUSTALL_PLAN_H

#include "context.h"

/* What other measurements keep from a context, as masks of counters and other registers. */
struct pmustall_others {
	u64 taken; /* on its CPU, by those that it can meet */
	u64 sibling_uses;
	u64 sibling_leaks;
};

/*
 * Plans around those, and around counters that are held or dead. Not while @ctx is live.
 * PMUSTALL_REASON_OWNED means that it would fit but for @others.
 */
enum pmustall_reason pmustall_plan(struct pmustall_cpu_context *ctx,
				   const struct pmustall_others *others,
				   struct pmustall_refusal *refusal);

#endif
