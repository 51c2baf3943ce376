/* SPDX-License-Identifier: GPL-2.0 */
/* From an overflow to a sample in the ring. All of it may run in an NMI. */
#ifndef PMUSTALL_SAMPLE_H
#define PMUSTALL_SAMPLE_H

#include "cpu.h"

#define PMUSTALL_MAX_STACK 255

/* Call from the interrupt handler, which itself accounts for one level of hard interrupt. */
void pmustall_locate(struct pmustall_site *site, struct pt_regs *regs);
void pmustall_locate_without_interrupt(struct pmustall_site *site, unsigned long ip);

/* For an NMI that finds @cpu busy. */
void pmustall_defer_interrupt(struct pmustall_cpu *cpu, struct pt_regs *regs);

/*
 * If @slot's counter has wrapped: takes a sample at cpu->site where one is due,
 * reloads the counter, and returns true.
 */
bool pmustall_overflow(struct pmustall_cpu *cpu, struct pmustall_slot *slot);

/*
 * The same for the one event of a source that cannot filter by privilege itself: the
 * sample is dropped if the event excludes @mode.
 */
bool pmustall_filtered_overflow(struct pmustall_cpu *cpu, enum pmustall_mode mode);

void pmustall_throttle_init(struct pmustall_cpu *cpu);

/* Outside the NMI: sets the timer that ends the throttle, if there is one. */
void pmustall_throttle_arm(struct pmustall_cpu *cpu);
void pmustall_throttle_stop(struct pmustall_cpu *cpu);

/* With the CPU entered, or from the interrupt handler. */
void pmustall_throttle_begin(struct pmustall_cpu *cpu);

#endif
