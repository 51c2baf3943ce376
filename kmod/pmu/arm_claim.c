// SPDX-License-Identifier: GPL-2.0
/*
 * Arm: getting the counters and their interrupt from perf, and handing them back.
 *
 * perf's driver cannot be unbound, and its handler clears every overflow flag. So
 * a pinned, exclusive event on each CPU keeps other events off the counters, and
 * we stand in for the handler while we measure. The driver goes on managing the
 * interrupt, however it is wired. Where there is no driver, we request it.
 */
#include <linux/cpu.h>
#include <linux/cpu_pm.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/of.h>
#include <linux/of_irq.h>
#include <linux/perf/arm_pmu.h>
#include <linux/perf_event.h>

#include "pmu/arm.h"
#include "topology.h"

/* The interrupt if we request it ourselves, else 0. */
static int own_irq __ro_after_init;

static DEFINE_PER_CPU(struct perf_event *, placeholder);

/* A software increment that nobody makes. Raw events go to the driver of that CPU's core type. */
static struct perf_event *create_placeholder(unsigned int id, bool disabled)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.disabled = disabled,
		.pinned = 1,
		.exclusive = 1,
	};

	return perf_event_create_kernel_counter(&attr, id, NULL, NULL, NULL);
}

#ifdef CONFIG_ARM_PMU

/* Each core type has a driver of its own. The hotplug lock serialises additions. */
static struct hook {
	struct arm_pmu *driver;
	irqreturn_t (*original)(struct arm_pmu *driver);
} hooks[PMUSTALL_MAX_CORE_TYPES];

/* Returns the entry of @driver, else a free one, else NULL. */
static struct hook *find_hook(const struct arm_pmu *driver)
{
	for (struct hook *hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++)
		if (!hook->driver || hook->driver == driver)
			return hook;
	return NULL;
}

/* perf still has the CPUs that are outside the measurement. */
static irqreturn_t hooked_interrupt(struct arm_pmu *driver)
{
	struct pmustall_cpu *cpu = __this_cpu_read(pmustall_live_cpu);

	if (!cpu)
		return find_hook(driver)->original(driver);
	pmustall_arm_interrupt(cpu);
	return IRQ_HANDLED;
}

static bool hook_driver(struct pmu *pmu)
{
	struct arm_pmu *driver = to_arm_pmu(pmu);
	struct hook *hook = find_hook(driver);

	if (hook && !hook->driver) {
		*hook = (struct hook){ driver, driver->handle_irq };
		/* The driver loads the pointer without a barrier, so wait until all see the entry. */
		kick_all_cpus_sync();
		WRITE_ONCE(driver->handle_irq, hooked_interrupt);
	}
	return hook;
}

static void unhook_drivers(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(hooks) && hooks[i].driver; i++)
		WRITE_ONCE(hooks[i].driver->handle_irq, hooks[i].original);
	/* Interrupt handlers are RCU readers. */
	synchronize_rcu();
	memset(hooks, 0, sizeof(hooks));
}

#else

static bool hook_driver(struct pmu *pmu)
{
	return false;
}

static void unhook_drivers(void)
{
}

#endif

static irqreturn_t own_interrupt(int irq, void *unused)
{
	struct pmustall_cpu *cpu = __this_cpu_read(pmustall_live_cpu);

	if (!cpu)
		return IRQ_NONE;
	pmustall_arm_interrupt(cpu);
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
	struct perf_event *event;
	bool wired;

	cpus_read_lock();
	event = create_placeholder(cpumask_first(cpu_online_mask), true);
	cpus_read_unlock();
	if (IS_ERR(event)) {
		own_irq = PTR_ERR(event) == -ENOENT ? interrupt_from_device_tree() : 0;
		return own_irq;
	}
	wired = !(event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
	perf_event_release_kernel(event);
	return wired;
}

static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	struct pmustall_cpu *cpu = __this_cpu_read(pmustall_live_cpu);

	if (cpu && action == CPU_PM_ENTER)
		pmustall_arm_power_down(cpu);
	else if (cpu && (action == CPU_PM_EXIT || action == CPU_PM_ENTER_FAILED))
		pmustall_arm_power_up(cpu);
	return NOTIFY_OK;
}

/* After the driver's, which resets the whole PMU on the way up. */
static struct notifier_block power_notifier = { .notifier_call = power_changes, .priority = -1 };

enum pmustall_reason pmustall_arm_claim(void)
{
	if (own_irq && request_percpu_irq(own_irq, own_interrupt, KBUILD_MODNAME, &placeholder))
		return PMUSTALL_REASON_WATCHDOG_OR_PERF;
	cpu_pm_register_notifier(&power_notifier);
	return PMUSTALL_REASON_NONE;
}

void pmustall_arm_release(void)
{
	cpu_pm_unregister_notifier(&power_notifier);
	if (own_irq)
		free_percpu_irq(own_irq, &placeholder);
	else
		unhook_drivers();
}

static enum pmustall_reason shut_out_perf(unsigned int id)
{
	struct perf_event *event = create_placeholder(id, false);
	enum pmustall_reason reason;

	if (IS_ERR(event))
		return PTR_ERR(event) == -ENOENT ? PMUSTALL_REASON_NO_PMU : PMUSTALL_REASON_KERNEL;
	/* Creation succeeds even when an earlier pinned event keeps ours off. */
	if (event->state != PERF_EVENT_STATE_ACTIVE) {
		reason = PMUSTALL_REASON_WATCHDOG_OR_PERF;
	} else if (!hook_driver(event->pmu)) {
		reason = PMUSTALL_REASON_NO_PMU;
	} else {
		per_cpu(placeholder, id) = event;
		return PMUSTALL_REASON_NONE;
	}
	perf_event_release_kernel(event);
	return reason;
}

/* With perf shut out, a counter that still runs is firmware's or another module's. */
static void note_held(struct pmustall_cpu *cpu)
{
	u64 counters = pmustall_cpu_facts(cpu->id)->caps.counters;
	u32 enabled = arm_get(PMCR) & PMCR_ENABLE ? arm_get(PMCNTENSET) : 0;

	for (counters &= arm_abi_mask(enabled); counters; counters &= counters - 1)
		pmustall_note_held(cpu, __ffs64(counters), NAME_PMCNTENSET, enabled);
}

enum pmustall_reason pmustall_arm_claim_cpu(struct pmustall_cpu *cpu)
{
	enum pmustall_reason reason = PMUSTALL_REASON_NONE;

	if (!pmustall_cpu_facts(cpu->id)->caps.version)
		return PMUSTALL_REASON_NO_PMU;
	if (own_irq)
		enable_percpu_irq(own_irq, IRQ_TYPE_NONE);
	else
		reason = shut_out_perf(cpu->id);
	if (!reason)
		note_held(cpu);
	return reason;
}

void pmustall_arm_release_cpu(struct pmustall_cpu *cpu)
{
	if (own_irq)
		disable_percpu_irq(own_irq);
	else
		perf_event_release_kernel(per_cpu(placeholder, cpu->id));
}
