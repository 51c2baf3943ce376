// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "measurement.h"
#include "sample.h"
#include "stack.h"

/* Enough for the nearest callers. */
#define SHORT_STACK_BYTES SZ_1K

/* The default limit of a stack, and so the size of a thread's. */
#define USUAL_STACK_BYTES SZ_8M

/*
 * A reader that falls behind gets shorter stacks before it loses samples. Whole ones stop when
 * three quarters of the ring are in use, and short ones at seven eighths.
 */
static unsigned long spare_bytes(const struct pmustall_cpu_context *ctx)
{
	long capacity = pmustall_buffer_capacity(&ctx->buffer);
	long room = (long)ring_room(&ctx->buffer.ring) - ctx->max_sample_bytes -
		    (long)sizeof(struct pmustall_lost);
	long for_short = clamp_t(long, room - capacity / 8, 0, SHORT_STACK_BYTES);

	return round_down(max(room - capacity / 4, for_short), sizeof(u64));
}

/*
 * The end of the stack that holds @sp, or 0 if it is unknown. Above the main thread's frames lie
 * the arguments and the environment. C libraries put any other's thread pointer above its stack.
 */
static unsigned long top_of_stack(unsigned long sp)
{
	unsigned long first = READ_ONCE(current->mm->start_stack);
	unsigned long thread = pmustall_arch_thread_pointer();

	if (thread - sp <= USUAL_STACK_BYTES && thread - sp < first - sp)
		return thread;
	return first - sp <= USUAL_STACK_BYTES ? first : 0;
}

/*
 * Returns where the copy ended. A page that is not there may be part of a large buffer that was
 * never touched. Unless the stack is known to go on, it is taken for the end.
 */
static unsigned long copy_stack(struct pmustall_user_stack *stack, unsigned long end,
				unsigned long goes_on_to)
{
	unsigned long copied = stack->start;

	for (unsigned long at = stack->start, size; at < end; at += size) {
		void *to = (void *)(stack + 1) + (at - stack->start);

		size = min(end - at, PAGE_SIZE - offset_in_page(at));
		if (pmustall_arch_read_user(to, at, size))
			copied = at + size;
		else if (at + size <= goes_on_to)
			memset(to, 0, size);
		else
			break;
	}
	return copied;
}

static void *fill_section(const struct pmustall_cpu_context *ctx, struct pmustall_section *section,
			  unsigned long sp)
{
	struct pmustall_user_stack *stack = (void *)(section + 1);
	unsigned long top = top_of_stack(sp);
	unsigned long wanted = min(sp + PMUSTALL_USER_STACK_BYTES, top ?: ULONG_MAX);
	unsigned long allowed, end;

	stack->start = round_down(stack->start, sizeof(u64));
	wanted = round_down(wanted, sizeof(u64));
	allowed = min(wanted, (unsigned long)stack->start + spare_bytes(ctx));
	end = copy_stack(stack, allowed, top ?: sp);
	section->type = PMUSTALL_SECTION_USER_STACK;
	section->nr = end - stack->start;
	section->size = PMUSTALL_EMPTY_STACK_BYTES + section->nr;
	section->info = allowed < wanted && (top || end == allowed) ? PMUSTALL_STACK_SHORTENED : 0;
	return (void *)section + section->size;
}

void *pmustall_add_user_stack(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
			      struct pmustall_sample *sample, void *end)
{
	const struct pmustall_cpu_context *ctx = hwc->context;
	struct pt_regs *user = pmustall_user_regs(ctx);

	if (ctx->m->backend_sections)
		end = hw->pmu->add_sections(hw, hwc, sample, end);
	if (!user || !current->mm ||
	    !pmustall_arch_save_user_regs(end + sizeof(struct pmustall_section), user,
					  hw->site.regs))
		return end;
	return fill_section(ctx, end, user_stack_pointer(user));
}
