/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pausing the NMI watchdog, whose perf events hold the counters on a stock x86 kernel.
 *
 * Call pause and restore under the lock that orders all claims of the counters. Both take the
 * hotplug lock and wait for a thread on each of the watchdog's CPUs.
 */
#ifndef PMUSTALL_WATCHDOG_H
#define PMUSTALL_WATCHDOG_H

#include "refusal.h"

void pmustall_watchdog_init(void);

/*
 * After a START with @flags was refused for @reason, in its caller's context. True if the
 * watchdog was in the way and is now paused: @refusal is reset for another attempt.
 * If it is in the way and stays on, @refusal names it.
 */
bool pmustall_watchdog_pause(enum pmustall_reason reason, u32 flags,
			     struct pmustall_refusal *refusal);

/* Once no measurement has the counters, in any task. @measured: one had them until now. */
void pmustall_watchdog_restore(bool measured);

bool pmustall_watchdog_is_paused(void);

#endif
