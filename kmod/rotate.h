/* SPDX-License-Identifier: GPL-2.0 */
/* Multiplexing: the slices take turns on the counters. */
#ifndef PMUSTALL_ROTATE_H
#define PMUSTALL_ROTATE_H

#include "cpu.h"

static inline u8 pmustall_current_slice(const struct pmustall_cpu *cpu)
{
	return cpu->rotation.order[cpu->rotation.turn];
}

void pmustall_rotation_init(struct pmustall_cpu *cpu);

/* These are called with the CPU entered; the first two with its counters halted. */
void pmustall_rotation_start(struct pmustall_cpu *cpu);
void pmustall_rotation_stop(struct pmustall_cpu *cpu);

/* Enabled time passes again. */
void pmustall_rotation_resume(struct pmustall_cpu *cpu);

/* The CPU goes idle, and the timer must not wake it. */
void pmustall_rotation_sleep(struct pmustall_cpu *cpu);

/* Rotates if the slice is over by the clock, however little of that was enabled time. */
void pmustall_rotate_if_stale(struct pmustall_cpu *cpu, u64 now);

#endif
