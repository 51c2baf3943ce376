/* SPDX-License-Identifier: GPL-2.0 */
/* Multiplexing: a context's slices take turns on its counters. */
#ifndef PMUSTALL_ROTATE_H
#define PMUSTALL_ROTATE_H

#include "context.h"

/* The rotating contexts of a CPU that rotate_idle.c must know of. */
struct pmustall_rotations {
	struct hlist_head around_idle; /* CPU targets */
	struct hlist_head timed; /* others, whose timers may be set */
};

DECLARE_PER_CPU(struct pmustall_rotations, pmustall_rotations);

/* The size of a SLICE record without its counts. */
static inline u32 pmustall_slice_bytes(unsigned int nr_events)
{
	return nr_events > PMUSTALL_MAX_EVENTS ? sizeof(struct pmustall_slice) :
						 offsetof(struct pmustall_slice, more_events);
}

/* rotate_idle.c. After the CPUs are planned; adds probes only if a context rotates. */
int pmustall_rotation_watch_idle(struct pmustall_measurement *m);
void pmustall_rotation_unwatch_idle(struct pmustall_measurement *m);

void pmustall_rotation_init(struct pmustall_cpu_context *ctx);

/* These are called with the PMU entered; the first two with the context unloaded. */
void pmustall_rotation_start(struct pmustall_cpu_context *ctx);
void pmustall_rotation_stop(struct pmustall_cpu_context *ctx);

/* Sets the timer for the rest of the slice, unless it is set or the context is resting. */
void pmustall_rotation_resume(struct pmustall_cpu_context *ctx);

/* The CPU goes idle, and the timer must not wake it. */
void pmustall_rotation_sleep(struct pmustall_cpu_context *ctx);

/* Ends the slice, and begins the next. */
void pmustall_rotate(struct pmustall_cpu_context *ctx);

#endif
