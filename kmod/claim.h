/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counted ownership of the hardware. The first measurement of a source shuts perf out and
 * installs the interrupt handler, the first on a CPU gets its PMU, and the last undoes each.
 */
#ifndef PMUSTALL_CLAIM_H
#define PMUSTALL_CLAIM_H

#include "context.h"

/* Held through each START and STOP. Hotplug callbacks have the hotplug lock in its place. */
extern struct mutex pmustall_claim_lock;

enum pmustall_reason pmustall_claim(struct pmustall_measurement *m,
				    struct pmustall_refusal *refusal);
void pmustall_release(struct pmustall_measurement *m);
bool pmustall_is_claimed(enum pmustall_source source);

/* The rest need the hotplug lock. */

/* Sets ctx->hw, and writes no control register. Release it after a refusal too. */
enum pmustall_reason pmustall_claim_cpu(struct pmustall_cpu_context *ctx,
					struct pmustall_refusal *refusal);
void pmustall_release_cpu(struct pmustall_cpu_context *ctx);

/* Tries the counters, unless that has been done. Returns whether it found dead ones. */
bool pmustall_test_cpu(struct pmustall_hw *hw);

#endif
