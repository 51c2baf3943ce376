// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "colour.h"
#include "context.h"
#include "self.h"

static_assert(sizeof(struct pmustall_self_page) <= PAGE_SIZE);

int pmustall_self_init(struct pmustall_self *self)
{
	struct page *page =
		pmustall_alloc_coloured(NUMA_NO_NODE, GFP_KERNEL_ACCOUNT | __GFP_ZERO, SELF_PAGE);

	self->page = page ? page_address(page) : NULL;
	return self->page ? 0 : -ENOMEM;
}

void pmustall_self_free(struct pmustall_self *self)
{
	free_page((unsigned long)self->page);
}

void pmustall_self_switch_in(struct pmustall_self *self, struct pmustall_cpu_context *ctx)
{
	bool usable = pmustall_arch_user_can_read();

	for_each_event(hwc, ctx) {
		hwc->page = self->page;
		hwc->elsewhere = self->totals[hwc->number] - hwc->count;
		hwc_publish(hwc);
		usable &= hwc->in_slice && !hwc->setup.in_memory;
		self->spoilt |= hwc->invalidations != 0;
	}
	self->page->usable = usable && !self->spoilt;
}

void pmustall_self_switch_out(struct pmustall_self *self, struct pmustall_cpu_context *ctx)
{
	for_each_event(hwc, ctx) {
		hwc->page = NULL;
		self->totals[hwc->number] = hwc->elsewhere + hwc->count;
		self->spoilt |= hwc->invalidations != 0;
	}
	/* The thread may next run on a CPU that is not measured, or after STOP. */
	self->page->usable = false;
	self->page->sequence++;
}
