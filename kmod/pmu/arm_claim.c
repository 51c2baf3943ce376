// SPDX-License-Identifier: GPL-2.0
/*
 * Arm: getting the counters and their interrupt, and handing them back.
 *
 * Where perf has a driver, it goes on managing the interrupt, however that is wired,
 * and arm_driver.c stands in for its handler. Where it has none, we request it.
 */
#include <linux/cpu_pm.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/of.h>
#include <linux/of_irq.h>
#include <linux/perf_event.h>

#include "pmu/arm.h"
#include "topology.h"

/* The interrupt if we request it ourselves, else 0. */
static int own_irq __ro_after_init;

static irqreturn_t own_interrupt(int irq, void *unused)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_COUNTER);

	if (!hw)
		return IRQ_NONE;
	pmustall_arm_interrupt(hw);
	return IRQ_HANDLED;
}

/* A PMU's node is compatible with "arm,armv8-pmuv3" or "arm,cortex-a7-pmu", say. */
static bool describes_pmu(const struct device_node *node)
{
	const char *name;

	if (!of_device_is_available(node) || of_property_read_string(node, "compatible", &name))
		return false;
	return !strcmp(name, "arm,armv8-pmuv3") ||
	       (strstarts(name, "arm,cortex-") && strstr(name, "-pmu"));
}

/* A per-CPU interrupt only: shared ones need the driver's knowledge of their affinity. */
static int interrupt_from_device_tree(void)
{
	struct device_node *node;

	for_each_node_with_property(node, "interrupts")
	{
		int irq = describes_pmu(node) ? of_irq_get(node, 0) : 0;

		if (irq > 0 && irq_data_to_desc(irq_get_irq_data(irq))->status_use_accessors &
				       IRQ_PER_CPU_DEVID) {
			of_node_put(node);
			return irq;
		}
	}
	return 0;
}

/* Without an interrupt there are no samples, and no count beyond a counter's width. */
bool pmustall_arm_find_interrupt(void)
{
	pmustall_arm_survey_drivers();
	if (pmustall_arm_survey.has_driver)
		return !cpumask_subset(cpu_online_mask, &pmustall_arm_survey.without_interrupt);
	own_irq = interrupt_from_device_tree();
	return own_irq;
}

bool pmustall_arm_has_interrupt(unsigned int id)
{
	return own_irq || !cpumask_test_cpu(id, &pmustall_arm_survey.without_interrupt);
}

static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_COUNTER);

	if (hw && action == CPU_PM_ENTER)
		pmustall_arm_power_down(hw);
	else if (hw && (action == CPU_PM_EXIT || action == CPU_PM_ENTER_FAILED))
		pmustall_arm_power_up(hw);
	return NOTIFY_OK;
}

/* After the driver's, which resets the whole PMU on the way up. */
static struct notifier_block power_notifier = { .notifier_call = power_changes, .priority = -1 };

enum pmustall_reason pmustall_arm_claim(void)
{
	if (pmustall_arm_watch_guests())
		return PMUSTALL_REASON_KERNEL;
	if (own_irq &&
	    request_percpu_irq(own_irq, own_interrupt, KBUILD_MODNAME, &pmustall_live_hw)) {
		pmustall_arm_unwatch_guests();
		return PMUSTALL_REASON_WATCHDOG_OR_PERF;
	}
	cpu_pm_register_notifier(&power_notifier);
	return PMUSTALL_REASON_NONE;
}

void pmustall_arm_release(void)
{
	cpu_pm_unregister_notifier(&power_notifier);
	if (own_irq)
		free_percpu_irq(own_irq, &pmustall_live_hw);
	else
		pmustall_arm_unhook_drivers();
	pmustall_arm_unwatch_guests();
}

/* With perf shut out, a counter that still runs is firmware's or another module's. */
static void claim_here(void *data)
{
	struct pmustall_hw *hw = data;
	u64 counters = pmustall_cpu_facts(hw->cpu)->caps.counters;
	u32 enabled = arm_get(PMCR) & PMCR_ENABLE ? arm_get(PMCNTENSET) : 0;

	for (counters &= arm_abi_mask(enabled); counters; counters &= counters - 1)
		pmustall_note_held(hw, __ffs64(counters), NAME_PMCNTENSET, enabled);
	if (own_irq)
		enable_percpu_irq(own_irq, IRQ_TYPE_NONE);
}

enum pmustall_reason pmustall_arm_claim_cpu(struct pmustall_hw *hw)
{
	enum pmustall_reason reason;

	if (!pmustall_cpu_facts(hw->cpu)->caps.version)
		return PMUSTALL_REASON_NO_PMU;
	reason = own_irq ? PMUSTALL_REASON_NONE : pmustall_arm_shut_out_perf(hw);
	if (!reason)
		smp_call_function_single(hw->cpu, claim_here, hw, true);
	return reason;
}

static void disable_own_irq(void *unused)
{
	disable_percpu_irq(own_irq);
}

void pmustall_arm_release_cpu(struct pmustall_hw *hw)
{
	if (own_irq)
		smp_call_function_single(hw->cpu, disable_own_irq, NULL, true);
	else
		perf_event_release_kernel(hw->placeholder);
	hw->placeholder = NULL;
}
