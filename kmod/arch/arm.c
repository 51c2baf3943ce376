// SPDX-License-Identifier: GPL-2.0
/* ARMv7: choosing the back end, placing idle samples, and walking stacks. */
#include <linux/stacktrace.h>
#include <asm/opcodes.h>

#include "arch/arch.h"
#include "arch/arm_frames.h"
#include "pmu/arm.h"

#define ARM_CPSIE_IRQ 0xf1080080
#define THUMB_CPSIE_IRQ 0xb662

/* From the exception's entry to here. */
#define MAX_HANDLER_FRAMES 24

const struct pmustall_pmu *pmustall_arch_find_pmu(enum pmustall_source source)
{
	return source == PMUSTALL_SOURCE_COUNTER ? pmustall_arm_detect() : NULL;
}

bool pmustall_arch_user_can_read(void)
{
	return false;
}

/* Linux runs WFI with interrupts masked, so the one that wakes it is taken at the unmask. */
enum pmustall_idle_place pmustall_arch_idle_place(struct pt_regs *regs)
{
	union {
		u32 arm;
		u16 thumb[2];
	} code;

	if (copy_from_kernel_nofault(&code, (void *)regs->ARM_pc - sizeof(code), sizeof(code)))
		return PMUSTALL_IDLE_ELSEWHERE;
	if (thumb_mode(regs) ? __mem_to_opcode_thumb16(code.thumb[1]) == THUMB_CPSIE_IRQ :
			       __mem_to_opcode_arm(code.arm) == ARM_CPSIE_IRQ)
		return PMUSTALL_IDLE_AFTER_SLEEP;
	return PMUSTALL_IDLE_ELSEWHERE;
}

/* There is no NMI, so no sample comes from code that masks interrupts. */
u32 pmustall_arch_sample_flags(struct pt_regs *regs)
{
	return 0;
}

/* The unwinder that modules may use starts here, and passes through the interrupted code. */
unsigned int pmustall_arch_kernel_frames(struct pt_regs *regs, u64 *frames, unsigned int max)
{
	unsigned long handler[MAX_HANDLER_FRAMES];
	unsigned int depth = stack_trace_save(handler, ARRAY_SIZE(handler), 0);
	unsigned long *narrow = (unsigned long *)frames;
	unsigned int skip = 0, nr;

	while (skip < depth && handler[skip] != regs->ARM_pc)
		skip++;
	if (skip == depth)
		return 0;
	nr = stack_trace_save(narrow, max, skip + 1);
	/* It goes on through a system call's entry, to where user code made the call. */
	while (nr && narrow[nr - 1] < TASK_SIZE)
		nr--;
	/* From the end, as each entry grows over the ones after it. */
	for (unsigned int i = nr; i--;)
		frames[i] = narrow[i];
	return nr;
}

unsigned int pmustall_arch_user_frames(struct pt_regs *regs, u64 *frames, unsigned int max)
{
	return aarch32_user_frames(regs->ARM_fp, regs->ARM_sp, regs->ARM_lr, frames, max);
}
