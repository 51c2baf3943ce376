// SPDX-License-Identifier: GPL-2.0
/*
 * Before Haswell a PEBS record has only the address that came next. The branch records froze
 * with it, so the event's instruction is either their newest branch, or lies in the straight
 * code that follows that branch's target.
 */
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "pmu/intel.h"
#include "pmu/x86_length.h"

#define LONGEST_BLOCK PAGE_SIZE
#define WINDOW 128

static bool read_code(u8 *to, u64 from, size_t size)
{
	if ((s64)from < 0)
		return !copy_from_kernel_nofault(to, (void *)from, size);
	return !copy_from_user_nmi(to, (void __user *)from, size);
}

/* The instruction that ends at @end, or 0 if the code from @at has none. */
static u64 last_instruction(u64 at, u64 end)
{
	bool long_mode = (s64)at < 0 || user_64bit_mode(task_pt_regs(current));
	u64 last = 0;

	while (at < end) {
		unsigned int size = min_t(u64, end - at, WINDOW), used = 0, length;
		u8 code[WINDOW];

		if (!read_code(code, at, size))
			return 0;
		while ((length = pmustall_x86_length(code + used, size - used, long_mode))) {
			last = at + used;
			used += length;
		}
		if (!used)
			return 0;
		at += used;
	}
	return last;
}

u64 pmustall_pebs_rewind(const struct intel_state *intel, u64 next)
{
	struct pmustall_branch branch = pmustall_lbr_newest(intel);

	if (!branch.from || next - branch.to > LONGEST_BLOCK)
		return 0;
	return next == branch.to ? branch.from : last_instruction(branch.to, next);
}
