// SPDX-License-Identifier: GPL-2.0
/*
 * Arm: taking the place of perf's driver.
 *
 * The driver cannot be unbound, and its handler clears every overflow flag. So a
 * pinned, exclusive event on each CPU, the placeholder, keeps other events off the
 * counters. While we measure we replace the driver's handler, and the three functions
 * by which it would program a counter for the placeholder.
 */
#include <linux/cpu.h>
#include <linux/perf/arm_pmu.h>
#include <linux/perf_event.h>

#include "pmu/arm.h"

struct arm_survey pmustall_arm_survey __ro_after_init;

#ifdef CONFIG_ARM_PMU

/* Never called: its address marks a placeholder. */
static void placeholder_overflow(struct perf_event *event, struct perf_sample_data *data,
				 struct pt_regs *regs)
{
}

static bool is_placeholder(const struct perf_event *event)
{
	return event->overflow_handler == placeholder_overflow;
}

/* Raw events go to the driver of that CPU's core type. */
static struct perf_event *create_placeholder(unsigned int id, bool disabled)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = EVENT_SOFTWARE_INCREMENT,
		.disabled = disabled,
		.pinned = 1,
		.exclusive = 1,
	};

	return perf_event_create_kernel_counter(&attr, id, NULL, placeholder_overflow, NULL);
}

/*
 * KVM never lists the three STALL_SLOT events to a guest, but counts them if the core
 * has them and no filter forbids it. Only trying tells. Such a core has STALL too.
 */
static bool hides_slots(const struct arm_pmu *driver, unsigned int id)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = EVENT_STALL_SLOT,
	};
	u64 count, enabled, running;
	struct perf_event *event;

	if (!test_bit(EVENT_STALL, driver->pmceid_bitmap) ||
	    test_bit(EVENT_STALL_SLOT, driver->pmceid_bitmap))
		return false;
	event = perf_event_create_kernel_counter(&attr, id, NULL, NULL, NULL);
	if (IS_ERR(event))
		return false;
	count = perf_event_read_value(event, &enabled, &running);
	perf_event_release_kernel(event);
	return count;
}

static void survey_driver_of(struct arm_survey *survey, unsigned int id)
{
	struct perf_event *event = create_placeholder(id, true);
	const struct arm_pmu *driver;

	survey->has_driver |= event != ERR_PTR(-ENOENT);
	if (IS_ERR(event))
		return;
	driver = to_arm_pmu(event->pmu);
	if (!(driver->pmu.capabilities & PERF_PMU_CAP_NO_INTERRUPT))
		cpumask_andnot(&survey->without_interrupt, &survey->without_interrupt,
			       &driver->supported_cpus);
	if (hides_slots(driver, id))
		cpumask_or(&survey->hides_slots, &survey->hides_slots, &driver->supported_cpus);
	perf_event_release_kernel(event);
}

/* A driver may have one cluster only, or with one interrupt for all CPUs, only the first. */
void pmustall_arm_survey_drivers(void)
{
	struct arm_survey *survey = &pmustall_arm_survey;
	unsigned int id;

	cpus_read_lock();
	cpumask_copy(&survey->without_interrupt, cpu_online_mask);
	for_each_online_cpu(id)
		if (cpumask_test_cpu(id, &survey->without_interrupt))
			survey_driver_of(survey, id);
	cpus_read_unlock();
}

/* Each core type has a driver of its own. The hotplug lock serialises additions. */
static struct hook {
	struct arm_pmu *driver;
	/* The driver's own: */
	irqreturn_t (*handle_irq)(struct arm_pmu *driver);
	void (*enable)(struct perf_event *event);
	void (*disable)(struct perf_event *event);
	void (*write_counter)(struct perf_event *event, u64 value);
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
static irqreturn_t hooked_handle_irq(struct arm_pmu *driver)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_COUNTER);

	if (!hw)
		return find_hook(driver)->handle_irq(driver);
	pmustall_arm_interrupt(hw);
	return IRQ_HANDLED;
}

static void hooked_enable(struct perf_event *event)
{
	if (!is_placeholder(event))
		find_hook(to_arm_pmu(event->pmu))->enable(event);
}

static void hooked_disable(struct perf_event *event)
{
	if (!is_placeholder(event))
		find_hook(to_arm_pmu(event->pmu))->disable(event);
}

static void hooked_write_counter(struct perf_event *event, u64 value)
{
	if (!is_placeholder(event))
		find_hook(to_arm_pmu(event->pmu))->write_counter(event, value);
}

static void install(struct arm_pmu *driver, const struct hook *functions)
{
	WRITE_ONCE(driver->handle_irq, functions->handle_irq);
	WRITE_ONCE(driver->enable, functions->enable);
	WRITE_ONCE(driver->disable, functions->disable);
	WRITE_ONCE(driver->write_counter, functions->write_counter);
}

static bool hook_driver(struct arm_pmu *driver)
{
	static const struct hook ours = { NULL, hooked_handle_irq, hooked_enable, hooked_disable,
					  hooked_write_counter };
	struct hook *hook = find_hook(driver);

	if (hook && !hook->driver) {
		*hook = (struct hook){ driver, driver->handle_irq, driver->enable, driver->disable,
				       driver->write_counter };
		/* The driver loads the pointers without a barrier, so wait until all see the entry. */
		kick_all_cpus_sync();
		install(driver, &ours);
	}
	return hook;
}

void pmustall_arm_unhook_drivers(void)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(hooks) && hooks[i].driver; i++)
		install(hooks[i].driver, &hooks[i]);
	/* All four are called with interrupts off, so a CPU that answers has left them. */
	kick_all_cpus_sync();
	memset(hooks, 0, sizeof(hooks));
}

static enum pmustall_reason reason_for(const struct perf_event *failure)
{
	return PTR_ERR(failure) == -ENOENT ? PMUSTALL_REASON_NO_PMU : PMUSTALL_REASON_KERNEL;
}

/* Only an event tells which driver has a CPU. */
static enum pmustall_reason hook_driver_of(unsigned int id)
{
	struct perf_event *event;
	bool hooked;

	for (unsigned int i = 0; i < ARRAY_SIZE(hooks) && hooks[i].driver; i++)
		if (cpumask_test_cpu(id, &hooks[i].driver->supported_cpus))
			return PMUSTALL_REASON_NONE;
	event = create_placeholder(id, true);
	if (IS_ERR(event))
		return reason_for(event);
	hooked = hook_driver(to_arm_pmu(event->pmu));
	perf_event_release_kernel(event);
	return hooked ? PMUSTALL_REASON_NONE : PMUSTALL_REASON_NO_PMU;
}

enum pmustall_reason pmustall_arm_shut_out_perf(struct pmustall_hw *hw)
{
	enum pmustall_reason reason = hook_driver_of(hw->cpu);
	struct perf_event *event;

	if (reason)
		return reason;
	/* Enabled later, it would stay off a CPU whose context an idle cgroup has left inactive. */
	event = create_placeholder(hw->cpu, false);
	if (IS_ERR(event))
		return reason_for(event);
	/* Creation succeeds even when an earlier pinned event keeps ours off. */
	if (event->state != PERF_EVENT_STATE_ACTIVE) {
		perf_event_release_kernel(event);
		return PMUSTALL_REASON_WATCHDOG_OR_PERF;
	}
	hw->placeholder = event;
	return PMUSTALL_REASON_NONE;
}

#else

void pmustall_arm_survey_drivers(void)
{
}

enum pmustall_reason pmustall_arm_shut_out_perf(struct pmustall_hw *hw)
{
	return PMUSTALL_REASON_NO_PMU;
}

void pmustall_arm_unhook_drivers(void)
{
}

#endif
