// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>

#include "measurement.h"
#include "sample.h"

/*
 * The scheduler's tracepoint comes before the switch, so a task's turn begins while current,
 * its stack and its registers are still those of the task before it.
 */
static bool is_switching_in(const struct pmustall_cpu_context *ctx)
{
	return unlikely(ctx->task != current) && ctx->m->target.kind != PMUSTALL_TARGET_CPUS;
}

static struct pt_regs *user_regs_of_current(void)
{
	struct pt_regs *regs;

	if (!current->mm || current->flags & (PF_KTHREAD | PF_USER_WORKER))
		return NULL;
	regs = task_pt_regs(current);
	return user_mode(regs) ? regs : NULL;
}

struct pt_regs *pmustall_user_regs(const struct pmustall_cpu_context *ctx)
{
	const struct pmustall_site *site = &ctx->hw->site;

	if (is_switching_in(ctx))
		return NULL;
	return site->mode == PMUSTALL_MODE_USER ? site->regs : user_regs_of_current();
}

void pmustall_place_kernel_sample(const struct pmustall_hw_event *hwc,
				  struct pmustall_sample *sample)
{
	const struct pmustall_cpu_context *ctx = hwc->context;
	struct pt_regs *user = user_regs_of_current();

	if (is_switching_in(ctx)) {
		name_task(sample, ctx->task, ctx->pid_ns);
		sample->context = PMUSTALL_CONTEXT_TASK;
		user = NULL;
	}
	/* With no interrupt there is no raw IP, and the nearest thing is where user code stopped. */
	if (hwc->user_only && user && sample->flags & PMUSTALL_SAMPLE_NO_INTERRUPT) {
		sample->ip = instruction_pointer(user);
		sample->mode = PMUSTALL_MODE_USER;
		sample->context = PMUSTALL_CONTEXT_TASK;
		sample->flags |= pmustall_arch_sample_flags(user);
		return;
	}
	if (hwc->user_only)
		sample->flags |= PMUSTALL_SAMPLE_SKID_INTO_KERNEL;
	if (hwc->hides_kernel)
		sample->flags |= PMUSTALL_SAMPLE_IP_WITHHELD;
	sample->ip = hwc->hides_kernel ? 0 : ctx->hw->site.ip;
}

static void *add_callchain(const struct pmustall_hw_event *hwc,
			   const struct pmustall_sample *sample, struct pmustall_section *section)
{
	const struct pmustall_cpu_context *ctx = hwc->context;
	const struct pmustall_site *site = &ctx->hw->site;
	unsigned int max = ctx->max_stack;
	struct pt_regs *regs = site->regs;
	u64 *frames = (u64 *)(section + 1);
	unsigned int nr = 0, nr_kernel = 0;

	if (is_switching_in(ctx)) {
		regs = NULL;
	} else if (site->mode == PMUSTALL_MODE_KERNEL) {
		if (regs && !hwc->user_only && !hwc->hides_kernel)
			nr = pmustall_arch_kernel_frames(regs, frames, max);
		nr_kernel = nr;
		regs = user_regs_of_current();
		if (regs && nr < max && sample->mode == PMUSTALL_MODE_KERNEL)
			frames[nr++] = instruction_pointer(regs);
	}
	if (regs)
		nr += pmustall_arch_user_frames(regs, frames + nr, max - nr);
	return put_callchain(section, nr, nr_kernel);
}

u32 pmustall_add_sections(const struct pmustall_hw_event *hwc, struct pmustall_sample *sample)
{
	const struct pmustall_cpu_context *ctx = hwc->context;
	void *end = sample + 1;

	if (PMUSTALL_WALKS_STACKS && ctx->flags & PMUSTALL_CONFIG_CALLCHAIN)
		end = add_callchain(hwc, sample, end);
	if (ctx->m->add_rare_sections)
		end = ctx->m->add_rare_sections(ctx->hw, hwc, sample, end);
	if (ctx->flags & PMUSTALL_CONFIG_CGROUP_IDS)
		end = put_cgroup(end, is_switching_in(ctx) ? ctx->task : current);
	sample->header.size = end - (void *)sample;
	return sample->header.size;
}
