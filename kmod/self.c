// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "measurement.h"

static_assert(sizeof(struct pmustall_self_page) <= PAGE_SIZE);

enum pmustall_reason pmustall_self_init(struct pmustall_measurement *m,
					struct pmustall_config *config)
{
	const u32 wanted = PMUSTALL_CONFIG_SELF | PMUSTALL_CONFIG_NO_INHERIT;

	if (!(m->flags & PMUSTALL_CONFIG_SELF))
		return PMUSTALL_REASON_NONE;
	if (m->flags != wanted || m->target != PMUSTALL_TARGET_THREAD ||
	    m->tasks.root != task_pid(current))
		return PMUSTALL_REASON_SELF;
	m->self.page = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	return m->self.page ? PMUSTALL_REASON_NONE : refuse_error(&config->refusal, -ENOMEM);
}

void pmustall_self_free(struct pmustall_self *self)
{
	free_page((unsigned long)self->page);
}

/* The reader is the thread that we interrupt, so the order of these stores is of no account. */
void pmustall_self_publish(struct pmustall_cpu *cpu)
{
	struct pmustall_self *self = &cpu->m->self;
	bool usable = cpu->nr_loaded == cpu->m->nr_events && pmustall_arch_user_can_read();

	if (!cpu->on_target)
		return;
	for (unsigned int i = 0; i < cpu->nr_loaded; i++) {
		const struct pmustall_slot *slot = cpu->loaded[i];
		struct pmustall_self_counter *counter = &self->page->counters[slot->event];

		counter->count = self->elsewhere[slot->event] + slot->count;
		counter->base = slot->previous;
		counter->mask = slot->mask;
		counter->index = slot->index;
		/* A counter without a register exists only in the back end's memory. */
		usable &= slot->reg != 0;
		self->spoilt |= slot->invalidations != 0;
	}
	self->page->usable = usable && !self->spoilt;
	self->page->sequence++;
}

void pmustall_self_switch(struct pmustall_cpu *cpu)
{
	struct pmustall_self *self = &cpu->m->self;

	for (unsigned int i = 0; i < cpu->m->nr_events; i++)
		self->elsewhere[i] += cpu->on_target ? -cpu->slots[i].count : cpu->slots[i].count;
	/* The thread may next run on a CPU that is not measured, or after STOP. */
	self->page->usable = false;
	self->page->sequence++;
	pmustall_self_publish(cpu);
}
