/* SPDX-License-Identifier: GPL-2.0 */
/* What the core needs from the architecture apart from the counters. One file each. */
#ifndef PMUSTALL_ARCH_H
#define PMUSTALL_ARCH_H

#include <linux/ptrace.h>
#include <linux/shm.h>

#include "pmu/pmu.h"
#include "site.h"

/* Whether the functions below for call chains, and those for copies of stacks, exist. */
#define PMUSTALL_WALKS_STACKS (!IS_ENABLED(CONFIG_SPARC64))
/* ARMv7's programs have no tables that would unwind them. */
#define PMUSTALL_COPIES_STACKS (PMUSTALL_WALKS_STACKS && IS_ENABLED(CONFIG_64BIT))

/* See colour.h. */
#define PMUSTALL_COLOUR_BYTES (IS_ENABLED(CONFIG_SPARC64) ? SHMLBA : PAGE_SIZE)

/* The back end for the counters or IBS, or NULL if this machine has none. May sleep. */
const struct pmustall_pmu *pmustall_arch_find_pmu(enum pmustall_source source);

/* Whether user code on this CPU may read the counters itself. */
bool pmustall_arch_user_can_read(void);

/* Where the idle task was interrupted, given that it was not inside a known interrupt. */
enum pmustall_idle_place pmustall_arch_idle_place(struct pt_regs *regs);

/* PMUSTALL_SAMPLE_IRQS_OFF or PMUSTALL_SAMPLE_COMPAT, where they apply to @regs. */
u32 pmustall_arch_sample_flags(struct pt_regs *regs);

/* The preempt count of the kernel code that was interrupted, as its handler works it out. */
static inline unsigned int pmustall_arch_interrupted_count(struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	/* Unless interrupts were masked, a pseudo-NMI is entered as an ordinary one first. */
	if (in_nmi() && interrupts_enabled(regs))
		return preempt_count() - 2 * HARDIRQ_OFFSET;
#endif
	return preempt_count() - HARDIRQ_OFFSET;
}

/*
 * User frames climb the stack: anything else is not a frame pointer, and might loop. But a runtime
 * may change stacks, as Go's does to collect garbage, so a chain may step down once. Code without
 * frame pointers leaves small numbers in that register, and each would cost a fault.
 */
static inline bool may_be_on_lower_stack(unsigned long fp, unsigned long last)
{
	return fp < last && upper_32_bits(fp);
}

/* These store up to @max return addresses, and return how many. Safe in an NMI. */
unsigned int pmustall_arch_kernel_frames(struct pt_regs *regs, u64 *frames, unsigned int max);
unsigned int pmustall_arch_user_frames(struct pt_regs *regs, u64 *frames, unsigned int max);

/*
 * 64-bit kernels only, and safe in an NMI. Stores the @user registers of current, and where the
 * copy of its stack should start. Returns false for 32-bit code, or if they are not yet saved.
 * @interrupted may be NULL.
 */
bool pmustall_arch_save_user_regs(struct pmustall_user_stack *to, struct pt_regs *user,
				  struct pt_regs *interrupted);

/* Likewise. That of current's user code, as of its last context switch at least. */
unsigned long pmustall_arch_thread_pointer(void);

/* Likewise. Copies whole words of one page, unless that would fault. */
bool pmustall_arch_read_user(void *to, unsigned long from, size_t size);

#endif
