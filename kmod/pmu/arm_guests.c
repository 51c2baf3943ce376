// SPDX-License-Identifier: GPL-2.0
/*
 * arm64: leaving KVM's guests out of the counts.
 *
 * The PMU cannot tell a guest's EL0 from the host's, nor without VHE its EL1. KVM
 * switches perf's counters around a guest, but knows nothing of ours, so we follow its
 * tracepoints. What the host does at EL2 is counted throughout.
 */
#include <linux/interrupt.h>
#include <asm/virt.h>

#include "pmu/arm.h"
#include "probe.h"

static void set_in_guest(bool in_guest)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_COUNTER);

	if (hw)
		pmustall_arm_set_in_guest(hw, in_guest);
}

static void on_entry(void *data, unsigned long pc)
{
	set_in_guest(true);
}

static void on_exit(void *data, int cause, unsigned int class, unsigned long pc)
{
	unsigned long flags;

	local_irq_save(flags);
	set_in_guest(false);
	local_irq_restore(flags);
}

/* The interrupt that ends a guest's run is handled before kvm_exit. An NMI may precede the run. */
static void on_interrupt(void *data, int irq, struct irqaction *action)
{
	if (!in_nmi())
		set_in_guest(false);
}

/* A kernel at EL2 is counted anyway, and does without the last. */
static struct pmustall_probe probes[] = {
	{ "kvm_exit", on_exit },
	{ "kvm_entry", on_entry },
	{ "irq_handler_entry", on_interrupt },
};

static unsigned int nr_probes(void)
{
	return ARRAY_SIZE(probes) - is_kernel_in_hyp_mode();
}

int pmustall_arm_watch_guests(void)
{
	return IS_ENABLED(CONFIG_KVM) ? pmustall_probes_register(probes, nr_probes()) : 0;
}

void pmustall_arm_unwatch_guests(void)
{
	if (IS_ENABLED(CONFIG_KVM))
		pmustall_probes_unregister(probes, nr_probes());
}
