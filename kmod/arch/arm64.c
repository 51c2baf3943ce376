// SPDX-License-Identifier: GPL-2.0
/* arm64: choosing the back end, placing idle samples, and walking stacks. */
#include <linux/sched/task_stack.h>

#include "arch/arch.h"
#include "arch/arm_frames.h"
#include "pmu/arm.h"

#define MSR_DAIFCLR_IRQ 0xd50342ff
#define MSR_DAIFCLR_OTHERS 0x00000d00
#define MSR_DAIF 0xd51b4220
#define MSR_REGISTER 0x0000001f

struct frame_link {
	u64 fp;
	u64 address;
};

const struct pmustall_pmu *pmustall_arch_find_pmu(enum pmustall_source source)
{
	return source == PMUSTALL_SOURCE_COUNTER ? pmustall_arm_detect() : NULL;
}

/* perf grants that for its own events only. */
bool pmustall_arch_user_can_read(void)
{
	return false;
}

/* Linux runs WFI with interrupts masked, so the one that wakes it is taken at the unmask. */
enum pmustall_idle_place pmustall_arch_idle_place(struct pt_regs *regs)
{
	__le32 code;
	u32 previous;

	if (copy_from_kernel_nofault(&code, (void *)regs->pc - sizeof(code), sizeof(code)))
		return PMUSTALL_IDLE_ELSEWHERE;
	previous = le32_to_cpu(code);
	if ((previous & ~MSR_DAIFCLR_OTHERS) == MSR_DAIFCLR_IRQ)
		return PMUSTALL_IDLE_AFTER_SLEEP;
	/* A pseudo-NMI comes earlier, when the code around WFI restores the mask. */
	if ((previous & ~MSR_REGISTER) == MSR_DAIF && !interrupts_enabled(regs))
		return PMUSTALL_IDLE_AFTER_SLEEP;
	return PMUSTALL_IDLE_ELSEWHERE;
}

u32 pmustall_arch_sample_flags(struct pt_regs *regs)
{
	if (user_mode(regs))
		return compat_user_mode(regs) ? PMUSTALL_SAMPLE_COMPAT : 0;
	return interrupts_enabled(regs) ? 0 : PMUSTALL_SAMPLE_IRQS_OFF;
}

/* XPACLRI, which cores without pointer authentication take for a NOP. */
static u64 without_signature(u64 address)
{
	register u64 lr asm("x30") = address;

	asm("hint #7" : "+r"(lr));
	return lr;
}

/*
 * An empty record is part of an exception's saved registers. Those at the top of the
 * task's stack end the chain; since Linux 6.13 all others have an empty record too.
 */
static bool read_kernel_frame(struct frame_link *frame)
{
	void *record = (void *)frame->fp;
	struct pt_regs *regs = record - offsetof(struct pt_regs, stackframe);

	if (frame->fp < PAGE_OFFSET || !IS_ALIGNED(frame->fp, 8) ||
	    copy_from_kernel_nofault(frame, record, sizeof(*frame)))
		return false;
	if (frame->fp || frame->address)
		return frame->address;
	return regs != task_pt_regs(current) && !get_kernel_nofault(frame->fp, &regs->regs[29]) &&
	       !get_kernel_nofault(frame->address, &regs->pc) && frame->address >= PAGE_OFFSET;
}

/* The chain may cross from the interrupt stack to the task's, so only @max bounds it. */
unsigned int pmustall_arch_kernel_frames(struct pt_regs *regs, u64 *frames, unsigned int max)
{
	struct frame_link frame = { .fp = regs->regs[29] };
	unsigned int nr = 0;

	while (nr < max && read_kernel_frame(&frame))
		frames[nr++] = without_signature(frame.address);
	return nr;
}

unsigned int pmustall_arch_user_frames(struct pt_regs *regs, u64 *frames, unsigned int max)
{
	struct frame_link frame = { .fp = regs->regs[29] };
	/* Go's records begin just below the stack pointer. */
	unsigned long floor = regs->sp - sizeof(frame.fp);
	unsigned int nr = 0, steps_down = 0;

	if (compat_user_mode(regs))
		return aarch32_user_frames(regs->compat_fp, regs->compat_sp, regs->compat_lr,
					   frames, max);
	pagefault_disable();
	while (nr < max && (frame.fp >= floor ||
			    (nr && may_be_on_lower_stack(frame.fp, floor - 1) && !steps_down++))) {
		floor = frame.fp + 1;
		if (!read_user(&frame, frame.fp, sizeof(frame)) || !frame.address)
			break;
		frames[nr++] = without_signature(frame.address);
	}
	pagefault_enable();
	return nr;
}

/* Entry code masks even the pseudo-NMI until it has saved every register. */
bool pmustall_arch_save_user_regs(struct pmustall_user_stack *to, struct pt_regs *user,
				  struct pt_regs *interrupted)
{
	if (compat_user_mode(user))
		return false;
	to->ip = user->pc;
	to->start = user->sp;
	memcpy(to->regs, user->regs, sizeof(user->regs));
	to->regs[ARRAY_SIZE(user->regs)] = user->sp;
	return true;
}

unsigned long pmustall_arch_thread_pointer(void)
{
	return current->thread.uw.tp_value;
}

/* The raw copy, as the hardened one can take the vmalloc lock to check a ring. */
bool pmustall_arch_read_user(void *to, unsigned long from, size_t size)
{
	const void __user *address = (const void __user *)from;
	bool copied;

	pagefault_disable();
	copied = access_ok(address, size) && !raw_copy_from_user(to, address, size);
	pagefault_enable();
	return copied;
}
