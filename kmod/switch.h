/* SPDX-License-Identifier: GPL-2.0 */
/* Context switches: which of a CPU's contexts are on their targets. */
#ifndef PMUSTALL_SWITCH_H
#define PMUSTALL_SWITCH_H

#include "context.h"

/* Counted, under the claim's lock. The table of members exists in between. */
int pmustall_switches_watch(void);
void pmustall_switches_unwatch(void);

/* The rest run on the CPU concerned, with interrupts off. */

/* @ctx has gone live. */
void pmustall_switch_start(struct pmustall_cpu_context *ctx);

/* With the PMU entered, as it stops. */
void pmustall_switch_stop(struct pmustall_cpu_context *ctx);

/* @task is about to run; or it is current, and its targets have changed. */
void pmustall_switch_to(struct task_struct *task);

#endif
