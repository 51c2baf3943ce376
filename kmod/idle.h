/* SPDX-License-Identifier: GPL-2.0 */
/* Idle states on a CPU target: how long they last, and multiplexing around them. */
#ifndef PMUSTALL_IDLE_H
#define PMUSTALL_IDLE_H

#include "cpu.h"

/* After the CPUs are planned. Adds the probe only if this measurement needs it. */
enum pmustall_reason pmustall_idle_watch(struct pmustall_measurement *m,
					 struct pmustall_refusal *refusal);
void pmustall_idle_unwatch(struct pmustall_measurement *m);

/* With the CPU entered. */
void pmustall_residency_start(struct pmustall_cpu *cpu);
void pmustall_residency_stop(struct pmustall_cpu *cpu);

#endif
