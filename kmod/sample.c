// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>

#include "arch/arch.h"
#include "measurement.h"
#include "sample.h"

static noinline void locate_in_kernel(struct pmustall_site *site, struct pt_regs *regs)
{
	site->mode = PMUSTALL_MODE_KERNEL;
	site->context = kernel_context(current->flags, preempt_count() - HARDIRQ_OFFSET);
	if (site->context == PMUSTALL_CONTEXT_IDLE_LOOP)
		site->context = idle_context(pmustall_arch_idle_place(regs));
}

void pmustall_locate(struct pmustall_site *site, struct pt_regs *regs)
{
	site->regs = regs;
	site->ip = instruction_pointer(regs);
	site->time = 0;
	site->mode = PMUSTALL_MODE_USER;
	site->context = PMUSTALL_CONTEXT_TASK;
	site->flags = pmustall_arch_sample_flags(regs);
	if (!user_mode(regs))
		locate_in_kernel(site, regs);
}

void pmustall_locate_without_interrupt(struct pmustall_site *site, unsigned long ip)
{
	*site = (struct pmustall_site){
		.ip = ip,
		.flags = PMUSTALL_SAMPLE_NO_INTERRUPT,
		.mode = PMUSTALL_MODE_KERNEL,
		.context = kernel_context(current->flags, preempt_count()),
	};
}

void pmustall_defer_interrupt(struct pmustall_cpu *cpu, struct pt_regs *regs)
{
	if (cpu->missed)
		return;
	pmustall_locate(&cpu->missed_site, regs);
	cpu->missed_site.regs = NULL;
	WRITE_ONCE(cpu->missed, true);
}

static struct pt_regs *user_regs_of_current(void)
{
	struct pt_regs *regs;

	if (!current->mm || current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return NULL;
	regs = task_pt_regs(current);
	return user_mode(regs) ? regs : NULL;
}

static noinline void adjust_kernel_sample(const struct pmustall_cpu *cpu,
					  const struct pmustall_slot *slot,
					  struct pmustall_sample *sample)
{
	struct pt_regs *user = user_regs_of_current();

	/* With no interrupt there is no raw IP, and the nearest thing is where user code stopped. */
	if (slot->user_only && user && sample->flags & PMUSTALL_SAMPLE_NO_INTERRUPT) {
		sample->ip = instruction_pointer(user);
		sample->mode = PMUSTALL_MODE_USER;
		sample->context = PMUSTALL_CONTEXT_TASK;
		sample->flags |= pmustall_arch_sample_flags(user);
		return;
	}
	if (slot->user_only)
		sample->flags |= PMUSTALL_SAMPLE_SKID_INTO_KERNEL;
	if (cpu->m->hide_kernel) {
		sample->ip = 0;
		sample->flags |= PMUSTALL_SAMPLE_IP_WITHHELD;
	}
}

static void *add_callchain(const struct pmustall_cpu *cpu, const struct pmustall_slot *slot,
			   const struct pmustall_sample *sample, struct pmustall_section *section)
{
	unsigned int max = cpu->m->max_stack;
	struct pt_regs *regs = cpu->site.regs;
	u64 *frames = (u64 *)(section + 1);
	unsigned int nr = 0;

	section->info = 0;
	if (cpu->site.mode == PMUSTALL_MODE_KERNEL) {
		if (regs && !slot->user_only && !cpu->m->hide_kernel)
			nr = pmustall_arch_kernel_frames(regs, frames, max);
		section->info = nr;
		regs = user_regs_of_current();
		if (regs && nr < max && sample->mode == PMUSTALL_MODE_KERNEL)
			frames[nr++] = instruction_pointer(regs);
	}
	if (regs)
		nr += pmustall_arch_user_frames(regs, frames + nr, max - nr);
	section->type = PMUSTALL_SECTION_CALLCHAIN;
	section->size = sizeof(*section) + nr * sizeof(*frames);
	section->nr = nr;
	return frames + nr;
}

static void name_task(struct pmustall_sample *sample, struct pid_namespace *ns)
{
	if (likely(ns == &init_pid_ns)) {
		sample->pid = task_tgid_nr(current);
		sample->tid = task_pid_nr(current);
	} else {
		sample->pid = task_tgid_nr_ns(current, ns);
		sample->tid = task_pid_nr_ns(current, ns);
	}
}

static __always_inline void record_sample(struct pmustall_cpu *cpu, struct pmustall_slot *slot,
					  u64 events, u64 overshoot)
{
	const struct pmustall_site *site = &cpu->site;
	struct pmustall_record header = { PMUSTALL_RECORD_SAMPLE, cpu->m->max_sample_bytes, cpu->id,
					  site->time };
	struct pmustall_sample *sample = ring_reserve(&cpu->buffer.ring, header);
	void *end;

	slot->samples++;
	if (unlikely(!sample)) {
		slot->lost++;
		return;
	}
	sample->ip = site->ip;
	sample->period = events;
	sample->overshoot = overshoot;
	name_task(sample, cpu->m->pid_ns);
	sample->event = slot->event;
	sample->mode = site->mode;
	sample->context = site->context;
	sample->flags = site->flags;
	if (site->mode == PMUSTALL_MODE_KERNEL)
		adjust_kernel_sample(cpu, slot, sample);

	end = sample + 1;
	if (cpu->flags & PMUSTALL_CONFIG_CALLCHAIN)
		end = add_callchain(cpu, slot, sample, end);
	if (cpu->m->backend_sections)
		end = cpu->pmu->add_sections(cpu, sample, end);
	sample->header.size = end - (void *)sample;
	pmustall_commit(cpu, sample->header.size);
}

static noinline void follow_frequency(struct pmustall_cpu *cpu, struct pmustall_slot *slot,
				      u64 events, u64 overshoot)
{
	u64 enabled = pmustall_enabled_time(cpu, cpu->site.time);

	slot_adapt_period(slot, events, enabled - slot->sampled_at, overshoot);
	slot->sampled_at = enabled;
}

static __always_inline void end_period(struct pmustall_cpu *cpu, struct pmustall_slot *slot,
				       u64 overshoot, bool wanted)
{
	u64 events = slot_end_period(slot);
	bool starving = events > slot->period && (!slot->user_only || !wanted);

	if (wanted)
		record_sample(cpu, slot, events, overshoot);
	if (slot->interval)
		follow_frequency(cpu, slot, events, overshoot);
	if (unlikely(throttle_wants_timing(&cpu->throttle)))
		throttle_note_timing(&cpu->throttle, pmustall_now() - cpu->site.time);
	if (unlikely(throttle_charge(&cpu->throttle, cpu->site.time, starving)))
		pmustall_throttle_begin(cpu);
}

static __always_inline bool handle_overflow(struct pmustall_cpu *cpu, struct pmustall_slot *slot,
					    bool wanted)
{
	u64 raw = pmustall_fold(cpu, slot);

	if (unlikely(!slot_has_wrapped(slot, raw)))
		return false;
	if (!cpu->site.time)
		cpu->site.time = pmustall_now();
	/* Events may be left: a period longer than the counter takes several overflows. */
	if (likely(slot->period && slot->left <= 0 && cpu->on_target && !cpu->throttled))
		end_period(cpu, slot, raw & slot->mask, wanted);
	pmustall_reload(cpu, slot);
	if (unlikely(cpu->flags & PMUSTALL_CONFIG_SELF))
		pmustall_self_publish(cpu);
	return true;
}

bool pmustall_overflow(struct pmustall_cpu *cpu, struct pmustall_slot *slot)
{
	return handle_overflow(cpu, slot, true);
}

bool pmustall_filtered_overflow(struct pmustall_cpu *cpu, enum pmustall_mode mode)
{
	u32 exclusion = mode == PMUSTALL_MODE_USER ? PMUSTALL_EVENT_EXCLUDE_USER :
						     PMUSTALL_EVENT_EXCLUDE_KERNEL;

	return cpu->nr_loaded &&
	       handle_overflow(cpu, cpu->loaded[0], !(cpu->m->events[0].flags & exclusion));
}
