// SPDX-License-Identifier: GPL-2.0
/*
 * While all of user space may use RDPMC, perf zeroes the counters that it last used, at
 * each CPU's next change of address space. By then they may be ours. Only a thread on that
 * CPU could bring the change forward, and a real-time task can keep any thread off it.
 *
 * So we let it happen. The tlb_flush tracepoint comes just before, with interrupts off:
 * the counts are saved there, and the counters are loaded again once interrupts are on.
 */
#include <linux/mm_types.h>

#include "arch/arch.h"
#include "pmu/x86.h"
#include "probe.h"

struct zeroing {
	struct irq_work reload;
	unsigned long first_space; /* the page tables at the first tracepoint; 0 before it */
	bool over;
};

static DEFINE_PER_CPU(struct zeroing, zeroing);
static bool watching;

static void reload_counters(struct irq_work *work)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_COUNTER);

	if (!hw)
		return;
	pmustall_hw_enter(hw);
	hw->stranded = false;
	/* The idle task or another interrupt may have come first, and started them. */
	pmustall_hw_stop(hw);
	hw->pmu->update(hw);
	pmustall_hw_load(hw);
	pmustall_hw_leave(hw);
}

/* The CPU stays busy, so that no NMI reloads a counter before perf has had its turn. */
static void save_counts(struct pmustall_hw *hw)
{
	pmustall_hw_enter(hw);
	pmustall_hw_audit(hw);
	pmustall_hw_halt(hw);
	/* A READ may come before the reload. It then finds no events, and no interference. */
	for (unsigned int i = 0; i < hw->nr_loaded; i++)
		pmustall_write(hw->pmu, hw, hw->loaded[i], 0);
	hw->stranded = true;
}

static void on_tlb_flush(void *data, int reason, unsigned long pages)
{
	struct pmustall_hw *hw;
	struct zeroing *state;

	if (reason != TLB_FLUSH_ON_TASK_SWITCH)
		return;
	hw = pmustall_this_hw(PMUSTALL_SOURCE_COUNTER);
	state = this_cpu_ptr(&zeroing);
	if (!hw || state->over || state->first_space == read_cr3_pa())
		return;
	/* The first may be a return to the same address space. One to another is a change. */
	state->over = state->first_space;
	state->first_space = read_cr3_pa();
	save_counts(hw);
	irq_work_queue(&state->reload);
}

static struct pmustall_probe probe = { "tlb_flush", on_tlb_flush };

int pmustall_zeroing_watch(void)
{
	unsigned int id;
	int error;

	if (!pmustall_arch_user_can_read())
		return 0;
	for_each_possible_cpu(id)
		per_cpu(zeroing, id) =
			(struct zeroing){ .reload = IRQ_WORK_INIT_HARD(reload_counters) };
	error = pmustall_probes_register(&probe, 1);
	watching = !error;
	return error;
}

void pmustall_zeroing_unwatch(void)
{
	unsigned int id;

	if (!watching)
		return;
	watching = false;
	pmustall_probes_unregister(&probe, 1);
	for_each_possible_cpu(id)
		irq_work_sync(&per_cpu(zeroing, id).reload);
}
