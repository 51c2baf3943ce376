// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/isolation.h>
#include <linux/slab.h>

#include "overflow.h"

DEFINE_PER_CPU(struct pmustall_hw *, pmustall_live_hw[PMUSTALL_NR_SOURCES]);

static void set_running(struct pmustall_hw *hw, u64 counters)
{
	if (hw->running == counters)
		return;
	hw->running = counters;
	if (counters)
		hw->pmu->start(hw);
	else
		hw->pmu->stop(hw);
}

void pmustall_hw_stop(struct pmustall_hw *hw)
{
	set_running(hw, 0);
}

void pmustall_hw_resume(struct pmustall_hw *hw)
{
	set_running(hw, hw->paused ? 0 : hw->active & ~hw->withheld);
}

void pmustall_hw_set_paused(struct pmustall_hw *hw, bool paused)
{
	hw->paused = paused;
	pmustall_hw_resume(hw);
}

void pmustall_defer_interrupt(struct pmustall_hw *hw, struct pt_regs *regs)
{
	if (hw->missed)
		return;
	pmustall_locate(&hw->missed_site, regs);
	hw->missed_site.regs = NULL;
	WRITE_ONCE(hw->missed, true);
}

/* With a tiny period each restart raises the next interrupt, until the throttle ends that. */
void pmustall_hw_catch_up(struct pmustall_hw *hw)
{
	u64 running = hw->running;

	do {
		pmustall_hw_enter(hw);
		pmustall_hw_stop(hw);
		hw->site = hw->missed_site;
		barrier();
		WRITE_ONCE(hw->missed, false);
		hw->pmu->collect(hw, 1);
		set_running(hw, running);
		barrier();
		WRITE_ONCE(hw->busy, false);
	} while (READ_ONCE(hw->missed));
}

void pmustall_hw_halt(struct pmustall_hw *hw)
{
	pmustall_hw_stop(hw);
	if (!hw->pmu->update(hw))
		return;
	/* The interrupt may be in flight, and would come to another task or another slice. */
	if (READ_ONCE(hw->missed))
		hw->site = hw->missed_site;
	else
		pmustall_locate_without_interrupt(&hw->site, _RET_IP_);
	hw->pmu->collect(hw, 0);
}

void pmustall_hw_add(struct pmustall_hw *hw, struct pmustall_hw_event *hwc, bool active)
{
	hw->loaded[hw->nr_loaded++] = hwc;
	hw->on_counter[hwc->counter] = hwc;
	if (active)
		hw->active |= BIT_ULL(hwc->counter);
}

void pmustall_hw_remove(struct pmustall_hw *hw, u64 counters)
{
	unsigned int kept = 0;

	for (unsigned int i = 0; i < hw->nr_loaded; i++)
		if (!(counters & BIT_ULL(hw->loaded[i]->counter)))
			hw->loaded[kept++] = hw->loaded[i];
	hw->nr_loaded = kept;
	hw->active &= ~counters;
}

void pmustall_hw_rearm(struct pmustall_hw *hw, struct pmustall_hw_event *hwc)
{
	if (hwc->sampling && hwc_is_about_to_wrap(hwc))
		pmustall_write(hw->pmu, hw, hwc, hwc->previous);
	else
		pmustall_reload(hw->pmu, hw, hwc, hwc->sampling);
}

void pmustall_hw_load(struct pmustall_hw *hw)
{
	hw->counts_kernel = false;
	hw->samples = false;
	hw->pmu->program(hw);
	for (unsigned int i = 0; i < hw->nr_loaded; i++) {
		hw->counts_kernel |= !hw->loaded[i]->user_only;
		hw->samples |= hw->loaded[i]->period != 0;
		pmustall_hw_rearm(hw, hw->loaded[i]);
	}
	pmustall_hw_resume(hw);
}

/*
 * What is counted outside its target is thrown away, so other tasks' guests are not slowed.
 * A precise event writes to memory, and must never be on in any guest.
 */
u64 pmustall_hw_meet_guest(struct pmustall_hw *hw)
{
	u64 excluded = 0;

	for (unsigned int i = 0; i < hw->nr_loaded; i++) {
		struct pmustall_hw_event *hwc = hw->loaded[i];

		if (hwc->credit && hwc->counts_guests && !hwc->precision) {
			hwc->saw_guest = true;
			hw->eventful = true;
		} else if (hwc->credit || hwc->precision) {
			excluded |= BIT_ULL(hwc->counter);
		}
	}
	return excluded;
}

void pmustall_hw_repair(struct pmustall_hw *hw, u32 reg)
{
	for (unsigned int i = 0; i < hw->nr_loaded; i++)
		pmustall_interference(hw, hw->loaded[i], reg);
	hw->withheld = 0;
	pmustall_hw_stop(hw);
	pmustall_hw_load(hw);
}

/*
 * A deferrable timer wakes no idle CPU, whose counters stand still anyway. But a busy nohz_full
 * CPU does not run one either. READ checks the registers of a count there; samples cannot wait.
 */
static void schedule_audit(struct pmustall_hw *hw)
{
	bool firm = hw->nr_samplers && !housekeeping_test_cpu(hw->cpu, HK_TYPE_TICK);

	timer_reduce(firm ? &hw->firm_audit.timer : &hw->lazy_audit.timer, jiffies + HZ);
}

static void audit_periodically(struct timer_list *timer)
{
	struct pmustall_hw *hw = container_of(timer, struct pmustall_audit_timer, timer)->hw;
	unsigned long flags;

	local_irq_save(flags);
	if (hw->nr_users) {
		pmustall_hw_enter(hw);
		pmustall_hw_audit(hw);
		hw->audited_at = jiffies;
		pmustall_hw_leave(hw);
		schedule_audit(hw);
	}
	local_irq_restore(flags);
}

static void collect_stranded(struct irq_work *work)
{
	struct pmustall_hw *hw = container_of(work, struct pmustall_hw, collector);
	unsigned long flags;

	local_irq_save(flags);
	if (hw->nr_users && READ_ONCE(hw->stranded)) {
		pmustall_hw_enter(hw);
		hw->stranded = false;
		pmustall_hw_halt(hw);
		pmustall_hw_resume(hw);
		pmustall_hw_leave(hw);
	}
	local_irq_restore(flags);
}

static void set_live(struct pmustall_hw *hw, bool live)
{
	barrier();
	if (!hw->pmu->unlimited)
		/* Some kernels' macros do not bracket the value. */
		__this_cpu_write(pmustall_live_hw[hw->pmu->source], (live ? hw : NULL));
	barrier();
}

void pmustall_hw_get(struct pmustall_hw *hw, bool samples)
{
	hw->nr_samplers += samples;
	hw->eventful |= samples;
	schedule_audit(hw);
	if (hw->nr_users++)
		return;
	set_live(hw, true);
	hw->audited_at = jiffies;
	hw->withheld = 0;
	hw->pmu->save(hw);
}

void pmustall_hw_put(struct pmustall_hw *hw, bool samples)
{
	hw->nr_samplers -= samples;
	if (--hw->nr_users) {
		pmustall_hw_load(hw);
		return;
	}
	hw->pmu->restore(hw);
	set_live(hw, false);
	hw->missed = false;
}

static void init_audit_timer(struct pmustall_hw *hw, struct pmustall_audit_timer *audit, u32 flags)
{
	audit->hw = hw;
	timer_setup(&audit->timer, audit_periodically, TIMER_PINNED | flags);
}

struct pmustall_hw *pmustall_hw_alloc(const struct pmustall_pmu *pmu, unsigned int cpu)
{
	struct pmustall_hw *hw =
		kzalloc_node(sizeof(*hw) + pmu->state_size, GFP_KERNEL, cpu_to_node(cpu));

	if (!hw)
		return NULL;
	hw->pmu = pmu;
	hw->state = hw + 1;
	hw->cpu = cpu;
	init_irq_work(&hw->collector, collect_stranded);
	init_audit_timer(hw, &hw->lazy_audit, TIMER_DEFERRABLE);
	init_audit_timer(hw, &hw->firm_audit, 0);
	return hw;
}

void pmustall_hw_free(struct pmustall_hw *hw)
{
	timer_delete_sync(&hw->lazy_audit.timer);
	timer_delete_sync(&hw->firm_audit.timer);
	irq_work_sync(&hw->collector);
	kfree(hw);
}
