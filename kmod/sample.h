/* SPDX-License-Identifier: GPL-2.0 */
/* A sample's record. All of it may run in an NMI. What not every sample needs is in sample.c. */
#ifndef PMUSTALL_SAMPLE_H
#define PMUSTALL_SAMPLE_H

#include <linux/pid_namespace.h>

#include "arch/arch.h"
#include "context.h"
#include "target.h"

#define PMUSTALL_MAX_STACK 255

/* The registers of the sampled task's user code, or NULL. */
struct pt_regs *pmustall_user_regs(const struct pmustall_cpu_context *ctx);

/* Sets the IP of a sample whose site is in the kernel, and the flags that explain it. */
void pmustall_place_kernel_sample(const struct pmustall_hw_event *hwc,
				  struct pmustall_sample *sample);

/* Appends the sections. Sets and returns the sample's size. */
u32 pmustall_add_sections(const struct pmustall_hw_event *hwc, struct pmustall_sample *sample);

/* For back ends. Each appends a section at @end, and returns the new end. */
static __always_inline void *pmustall_put_precise(void *end, u64 ip, u16 flags)
{
	struct pmustall_section *section = end;
	u64 *payload = (u64 *)(section + 1);

	*section = (struct pmustall_section){ PMUSTALL_SECTION_PRECISE,
					      sizeof(*section) + sizeof(ip), 1, flags };
	*payload = ip;
	return payload + 1;
}

static inline void *pmustall_put_memory(const struct pmustall_hw_event *hwc, void *end,
					struct pmustall_memory access)
{
	struct pmustall_section *section = end;
	struct pmustall_memory *payload = (void *)(section + 1);

	if (access.address >= TASK_SIZE_MAX && (hwc->hides_kernel || hwc->user_only)) {
		access.address = 0;
		access.flags |= PMUSTALL_MEMORY_WITHHELD;
	}
	*section = (struct pmustall_section){ PMUSTALL_SECTION_MEMORY,
					      sizeof(*section) + sizeof(access), 1 };
	*payload = access;
	return payload + 1;
}

/* The @nr frames are already behind @end. */
static __always_inline void *put_callchain(void *end, unsigned int nr, unsigned int nr_kernel)
{
	struct pmustall_section *section = end;
	unsigned int size = sizeof(*section) + nr * sizeof(u64);

	*section = (struct pmustall_section){ PMUSTALL_SECTION_CALLCHAIN, size, nr, nr_kernel };
	return end + size;
}

static __always_inline void *put_cgroup(void *end, struct task_struct *task)
{
	struct pmustall_section *section = end;
	u64 *id = (u64 *)(section + 1);

	*section = (struct pmustall_section){ PMUSTALL_SECTION_CGROUP,
					      sizeof(*section) + sizeof(*id), 1 };
	*id = pmustall_cgroup_id(task);
	return id + 1;
}

/* What pmustall_add_sections() would do in the commonest case, where a call costs more than it. */
static __always_inline u32 add_user_sections(const struct pmustall_cpu_context *ctx,
					     struct pt_regs *regs, struct pmustall_sample *sample)
{
	void *end = sample + 1;
	u64 *frames = end + sizeof(struct pmustall_section);

	if (PMUSTALL_WALKS_STACKS && ctx->flags & PMUSTALL_CONFIG_CALLCHAIN)
		end = put_callchain(end, pmustall_arch_user_frames(regs, frames, ctx->max_stack),
				    0);
	if (ctx->flags & PMUSTALL_CONFIG_CGROUP_IDS)
		end = put_cgroup(end, current);
	sample->header.size = end - (void *)sample;
	return end - (void *)sample;
}

static __always_inline void name_task(struct pmustall_sample *sample, struct task_struct *task,
				      struct pid_namespace *ns)
{
	if (likely(ns == &init_pid_ns)) {
		sample->pid = task_tgid_nr(task);
		sample->tid = task_pid_nr(task);
	} else {
		sample->pid = task_tgid_nr_ns(task, ns);
		sample->tid = task_pid_nr_ns(task, ns);
	}
}

static __always_inline void pmustall_record_sample(struct pmustall_cpu_context *ctx,
						   const struct pmustall_site *site,
						   struct pmustall_hw_event *hwc, u64 events,
						   u64 overshoot)
{
	struct pmustall_record header = { PMUSTALL_RECORD_SAMPLE, ctx->max_sample_bytes, ctx->cpu,
					  site->time };
	struct pmustall_sample *sample = pmustall_begin_record(&ctx->buffer, header);
	bool in_user = site->mode == PMUSTALL_MODE_USER;
	u32 size = sizeof(*sample);

	hwc->samples++;
	if (unlikely(!sample)) {
		hwc->lost++;
		return;
	}
	sample->period = events;
	sample->overshoot = overshoot;
	name_task(sample, current, ctx->pid_ns);
	sample->event = hwc->number;
	sample->mode = site->mode;
	sample->context = site->context;
	sample->flags = site->flags;
	/* The reader can see the ring before the commit, so a secret IP never goes there. */
	if (likely(in_user))
		sample->ip = site->ip;
	else
		pmustall_place_kernel_sample(hwc, sample);
	if (header.size > size)
		size = in_user && site->regs && !ctx->has_rare_sections ?
			       add_user_sections(ctx, site->regs, sample) :
			       pmustall_add_sections(hwc, sample);
	pmustall_commit(&ctx->buffer, size);
}

#endif
