// SPDX-License-Identifier: GPL-2.0
/* x86-64: choosing the back end, placing idle samples, and walking stacks. */
#include <linux/uaccess.h>
#include <asm/special_insns.h>
#include <asm/unwind.h>

#include "arch/arch.h"
#include "arch/x86_sleep.h"
#include "pmu/x86.h"

/* The edges of an interrupt are shallow; deeper code shows in the preempt count. */
#define MAX_EDGE_FRAMES 8

/* Below the stack pointer. A leaf may save registers there, and a popped one's rule points there. */
#define RED_ZONE 128

const struct pmustall_pmu *pmustall_arch_find_pmu(enum pmustall_source source)
{
	if (!boot_cpu_has(X86_FEATURE_APIC))
		return NULL;
	if (source == PMUSTALL_SOURCE_IBS_OP)
		return pmustall_ibs_detect();
	switch (boot_cpu_data.x86_vendor) {
	case X86_VENDOR_INTEL:
		return pmustall_intel_detect();
	case X86_VENDOR_AMD:
	case X86_VENDOR_HYGON:
		return pmustall_amd_detect();
	default:
		return NULL;
	}
}

bool pmustall_arch_user_can_read(void)
{
	return __read_cr4() & X86_CR4_PCE;
}

/* An interrupt leaves the registers of the code that it interrupted on the stack. */
static bool is_below_interrupt(struct pt_regs *regs)
{
	struct unwind_state state;
	bool partial;

	unwind_start(&state, current, regs, NULL);
	for (int i = 0; i < MAX_EDGE_FRAMES && unwind_next_frame(&state); i++)
		if (unwind_get_entry_regs(&state, &partial))
			return true;
	return false;
}

enum pmustall_idle_place pmustall_arch_idle_place(struct pt_regs *regs)
{
	enum pmustall_idle_place place = PMUSTALL_IDLE_ELSEWHERE;
	u8 code[2 * SLEEP_BYTES];

	if (!copy_from_kernel_nofault(code, (void *)regs->ip - SLEEP_BYTES, sizeof(code)))
		place = place_in_code(code + SLEEP_BYTES);
	if (place == PMUSTALL_IDLE_ELSEWHERE && is_below_interrupt(regs))
		return PMUSTALL_IDLE_INTERRUPT_EDGE;
	return place;
}

u32 pmustall_arch_sample_flags(struct pt_regs *regs)
{
	if (user_mode(regs))
		return user_64bit_mode(regs) ? 0 : PMUSTALL_SAMPLE_COMPAT;
	return regs->flags & X86_EFLAGS_IF ? 0 : PMUSTALL_SAMPLE_IRQS_OFF;
}

unsigned int pmustall_arch_kernel_frames(struct pt_regs *regs, u64 *frames, unsigned int max)
{
	struct unwind_state state;
	unsigned int nr = 0;

	unwind_start(&state, current, regs, NULL);
	while (nr < max && !unwind_done(&state)) {
		unsigned long address = unwind_get_return_address(&state);

		if (!address)
			break;
		/* The ORC unwinder begins with the instruction pointer itself; others do not. */
		if (nr || address != regs->ip)
			frames[nr++] = address;
		unwind_next_frame(&state);
	}
	return nr;
}

/* A frame is the caller's frame pointer and then the return address. */
static __always_inline bool read_frame(unsigned long *fp, unsigned long *address, bool wide)
{
	u64 __user *wide_frame = (u64 __user *)*fp;
	u32 __user *narrow_frame = (u32 __user *)*fp;

	if (!user_access_begin(wide_frame, wide ? 2 * sizeof(u64) : 2 * sizeof(u32)))
		return false;
	if (wide) {
		unsafe_get_user(*address, wide_frame + 1, fault);
		unsafe_get_user(*fp, wide_frame, fault);
	} else {
		unsafe_get_user(*address, narrow_frame + 1, fault);
		unsafe_get_user(*fp, narrow_frame, fault);
	}
	user_access_end();
	return true;
fault:
	user_access_end();
	return false;
}

static __always_inline unsigned int follow_frames(unsigned long fp, u64 *frames, unsigned int max,
						  bool wide)
{
	u64 *next = frames, *end = frames + max;
	unsigned long last = 0, address;
	unsigned int steps_down = 0;

	while ((likely(fp > last) || (may_be_on_lower_stack(fp, last) && !steps_down++)) &&
	       next < end) {
		last = fp;
		if (!read_frame(&fp, &address, wide) || !address)
			break;
		*next++ = address;
	}
	return next - frames;
}

unsigned int pmustall_arch_user_frames(struct pt_regs *regs, u64 *frames, unsigned int max)
{
	bool wide = user_64bit_mode(regs);
	unsigned long fp = wide ? regs->bp : (u32)regs->bp;
	unsigned long probe;
	unsigned int nr;

	/*
	 * Only this call can tell whether the page tables are the task's, which they are not
	 * in the middle of a context switch. Once it has, plain loads are safe, and cheaper.
	 */
	if (fp < regs->sp || copy_from_user_nmi(&probe, (void __user *)fp, sizeof(probe)))
		return 0;
	pagefault_disable();
	nr = wide ? follow_frames(fp, frames, max, true) : follow_frames(fp, frames, max, false);
	pagefault_enable();
	return nr;
}

bool pmustall_arch_save_user_regs(struct pmustall_user_stack *to, struct pt_regs *user,
				  struct pt_regs *interrupted)
{
#define AT(name) offsetof(struct pt_regs, name)
	static const u8 offsets[] = { AT(ax),  AT(dx),	AT(cx),	 AT(bx), AT(si),  AT(di),
				      AT(bp),  AT(sp),	AT(r8),	 AT(r9), AT(r10), AT(r11),
				      AT(r12), AT(r13), AT(r14), AT(r15) };
	/* An NMI can land in entry code that has pushed only a part. The rest is still live. */
	unsigned long unsaved =
		interrupted && interrupted != user ? interrupted->sp - (unsigned long)user : 0;

	if (unsaved > sizeof(*user))
		unsaved = 0;
	if (unsaved > AT(ip) || !user_64bit_mode(user))
		return false;
#undef AT
	*to = (struct pmustall_user_stack){ .ip = user->ip, .start = user->sp - RED_ZONE };
	for (unsigned int i = 0; i < ARRAY_SIZE(offsets); i++)
		to->regs[i] =
			regs_get_register(offsets[i] < unsaved ? interrupted : user, offsets[i]);
	return true;
}

unsigned long pmustall_arch_thread_pointer(void)
{
	return current->thread.fsbase;
}

/*
 * The first word tells whether the page is there, and whether the page tables are the task's. The
 * rest goes by words: the kernel's copy moves bytes, which only newer CPUs do as fast.
 */
bool pmustall_arch_read_user(void *to, unsigned long from, size_t size)
{
	unsigned long words = size / sizeof(u64);

	if (copy_from_user_nmi(to, (void __user *)from, sizeof(u64)))
		return false;
	pagefault_disable();
	if (user_access_begin((void __user *)from, size)) {
		asm volatile("1: rep movsq\n2:\n" _ASM_EXTABLE_UA(1b, 2b)
			     : "+c"(words), "+D"(to), "+S"(from)
			     :
			     : "memory");
		user_access_end();
	}
	pagefault_enable();
	return !words;
}
