// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "measurement.h"
#include "sample.h"
#include "stack.h"

/* Enough for the nearest callers. */
#define SHORT_STACK_BYTES SZ_1K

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

/* Returns where the copy ended. A fault is the usual end: it is the top of a thread's stack. */
static unsigned long copy_stack(struct pmustall_user_stack *stack, unsigned long sp,
				unsigned long end)
{
	unsigned long at = stack->start;

	while (at < end) {
		size_t size = min(end - at, PAGE_SIZE - offset_in_page(at));

		if (!pmustall_arch_read_user((void *)(stack + 1) + (at - stack->start), at, size)) {
			if (at + size > sp)
				break;
			/* The red zone reaches into a page that was never touched. */
			stack->start = at + size;
		}
		at += size;
	}
	return at;
}

static void *fill_section(const struct pmustall_cpu_context *ctx, struct pmustall_section *section,
			  unsigned long sp)
{
	struct pmustall_user_stack *stack = (void *)(section + 1);
	unsigned long start = round_down(stack->start, sizeof(u64));
	unsigned long wanted = round_down(sp, sizeof(u64)) + PMUSTALL_USER_STACK_BYTES;
	unsigned long top = round_down(READ_ONCE(current->mm->start_stack), sizeof(u64));
	unsigned long allowed, end;

	/* Above the main stack's frames lie the arguments and the environment. */
	if (start <= top)
		wanted = min(wanted, top);
	allowed = min(wanted, start + spare_bytes(ctx));
	stack->start = start;
	end = copy_stack(stack, sp, allowed);
	section->type = PMUSTALL_SECTION_USER_STACK;
	section->nr = end - stack->start;
	section->size = PMUSTALL_EMPTY_STACK_BYTES + section->nr;
	section->info = end == allowed && allowed < wanted ? PMUSTALL_STACK_SHORTENED : 0;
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
