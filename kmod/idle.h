/* SPDX-License-Identifier: GPL-2.0 */
/* Idle states on a CPU target: how long they last. */
#ifndef PMUSTALL_IDLE_H
#define PMUSTALL_IDLE_H

#include "context.h"

/* Adds the probe only if this measurement asks for idle time. */
int pmustall_residency_watch(struct pmustall_measurement *m);
void pmustall_residency_unwatch(struct pmustall_measurement *m);

/* With the PMU entered. */
void pmustall_residency_start(struct pmustall_cpu_context *ctx);
void pmustall_residency_stop(struct pmustall_cpu_context *ctx);

/* The same. A CPU that stays busy or asleep writes no record until it is asked like this. */
void pmustall_residency_flush(struct pmustall_cpu_context *ctx);

#endif
