/* SPDX-License-Identifier: GPL-2.0 */
/* Where an interrupt landed, from execution state and never from symbol names. NMI-safe. */
#ifndef PMUSTALL_SITE_H
#define PMUSTALL_SITE_H

#include <linux/preempt.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <pmustall.h>

struct pmustall_site {
	struct pt_regs *regs; /* NULL once the interrupt has returned, or if there was none */
	u64 ip;
	u64 time; /* set by the first overflow */
	u32 flags;
	u8 mode;
	u8 context;
};

enum pmustall_idle_place {
	PMUSTALL_IDLE_ELSEWHERE,
	PMUSTALL_IDLE_BEFORE_SLEEP,
	PMUSTALL_IDLE_AFTER_SLEEP,
	/* Entering or leaving an interrupt, where the preempt count does not show it. */
	PMUSTALL_IDLE_INTERRUPT_EDGE,
};

/*
 * The context of kernel code, as far as the task's flags and the interrupted
 * code's preempt count tell it. PMUSTALL_CONTEXT_IDLE_LOOP awaits refinement.
 */
static inline enum pmustall_context kernel_context(unsigned int task_flags, unsigned int count)
{
	if (count & (HARDIRQ_MASK | SOFTIRQ_OFFSET))
		return PMUSTALL_CONTEXT_IRQ;
	if (task_flags & PF_VCPU)
		return PMUSTALL_CONTEXT_GUEST;
	return task_flags & PF_IDLE ? PMUSTALL_CONTEXT_IDLE_LOOP : PMUSTALL_CONTEXT_TASK;
}

static inline enum pmustall_context idle_context(enum pmustall_idle_place place)
{
	switch (place) {
	case PMUSTALL_IDLE_BEFORE_SLEEP:
		return PMUSTALL_CONTEXT_IDLE_ENTRY;
	case PMUSTALL_IDLE_AFTER_SLEEP:
		return PMUSTALL_CONTEXT_IDLE_WAKEUP;
	case PMUSTALL_IDLE_INTERRUPT_EDGE:
		return PMUSTALL_CONTEXT_IRQ;
	default:
		return PMUSTALL_CONTEXT_IDLE_LOOP;
	}
}

static __always_inline void pmustall_locate_in_user(struct pmustall_site *site,
						    struct pt_regs *regs, u32 flags)
{
	*site = (struct pmustall_site){
		.regs = regs,
		.ip = instruction_pointer(regs),
		.flags = flags,
		.mode = PMUSTALL_MODE_USER,
		.context = PMUSTALL_CONTEXT_TASK,
	};
}

/* Call from the interrupt handler. */
void pmustall_locate(struct pmustall_site *site, struct pt_regs *regs);
void pmustall_locate_without_interrupt(struct pmustall_site *site, unsigned long ip);

#endif
