// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping perf off the counters.
 *
 * perf reserves every counter in a machine-wide bitmap for as long as it has an event,
 * so holding one bit shuts it out and leaves its NMI handler inert. From perfmon v6 on
 * it uses registers that the bitmap does not cover. We test which case this is, and in
 * the second hold an exclusive perf event on each CPU.
 */
#include <linux/cpu.h>
#include <linux/perf_event.h>

#include "pmu/x86.h"

static bool needs_placeholder;

/* The bitmap counts from the vendor's first event-select, wherever that is. */
static u32 first_select(void)
{
	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL)
		return MSR_ARCH_PERFMON_EVENTSEL0;
	return MSR_K7_EVNTSEL0;
}

static struct perf_event *create_disabled_event(unsigned int id, enum perf_hw_id which)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = which,
		.disabled = 1,
	};

	return perf_event_create_kernel_counter(&attr, id, NULL, NULL, NULL);
}

/*
 * Offers perf a hardware event that does not exist; for a real one it would write the global
 * control register. Returns -ENOENT if it has no driver, -EBUSY if the driver cannot reserve
 * the counters, and -EINVAL if it got as far as looking at the event.
 */
static int try_perf(void)
{
	struct perf_event *event;

	cpus_read_lock();
	event = create_disabled_event(cpumask_first(cpu_online_mask), PERF_COUNT_HW_MAX);
	cpus_read_unlock();
	return IS_ERR(event) ? PTR_ERR(event) : perf_event_release_kernel(event);
}

/* perf tested the registers at boot, by a write that loading this module must not make. */
bool pmustall_x86_pmu_is_real(u32 msr)
{
	u64 value;

	return !rdmsrq_safe(msr, &value) &&
	       (!boot_cpu_has(X86_FEATURE_HYPERVISOR) || try_perf() != -ENOENT);
}

bool pmustall_x86_needs_placeholder(void)
{
	return needs_placeholder;
}

/* Under RCU. */
static bool has_active_event(struct perf_event_context *context, const struct pmu *pmu)
{
	struct perf_event *event;

	if (!context)
		return false;
	list_for_each_entry_rcu(event, &context->event_list, event_entry) {
		if (event->pmu == pmu && READ_ONCE(event->state) == PERF_EVENT_STATE_ACTIVE)
			return true;
	}
	return false;
}

/* Whether perf counts on the CPU of @probe, for that CPU or for the task on it. */
static bool perf_is_counting(const struct perf_event *probe)
{
	struct perf_cpu_context *cpu = container_of(probe->ctx, struct perf_cpu_context, ctx);
	bool counting;

	rcu_read_lock();
	counting = has_active_event(&cpu->ctx, probe->pmu) ||
		   has_active_event(READ_ONCE(cpu->task_ctx), probe->pmu);
	rcu_read_unlock();
	return counting;
}

struct perf_event *pmustall_x86_place_holder(unsigned int id, u64 config)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = config,
		.pinned = 1,
		.exclusive = 1,
	};
	struct perf_event *event = create_disabled_event(id, PERF_COUNT_HW_INSTRUCTIONS);
	bool taken;

	if (IS_ERR(event))
		return NULL;
	/* Placing it only to find that out would cost perf's counts a gap. */
	taken = perf_is_counting(event);
	/* Each core type of a hybrid CPU has a PMU type of its own for raw events. */
	attr.type = event->pmu->type;
	perf_event_release_kernel(event);
	if (taken)
		return NULL;
	event = perf_event_create_kernel_counter(&attr, id, NULL, NULL, NULL);
	if (IS_ERR(event))
		return NULL;
	if (event->state == PERF_EVENT_STATE_ACTIVE)
		return event;
	perf_event_release_kernel(event);
	return NULL;
}

enum pmustall_reason pmustall_x86_claim(nmi_handler_t handler)
{
	if (!reserve_evntsel_nmi(first_select()))
		return PMUSTALL_REASON_WATCHDOG_OR_PERF;
	needs_placeholder = try_perf() == -EINVAL;
	if (pmustall_zeroing_watch())
		goto release;
	if (!pmustall_guests_watch() && !pmustall_nmi_register(PMUSTALL_SOURCE_COUNTER, handler))
		return PMUSTALL_REASON_NONE;

	pmustall_guests_unwatch();
	pmustall_zeroing_unwatch();
release:
	release_evntsel_nmi(first_select());
	return PMUSTALL_REASON_KERNEL;
}

void pmustall_x86_release(void)
{
	pmustall_nmi_unregister(PMUSTALL_SOURCE_COUNTER);
	pmustall_guests_unwatch();
	pmustall_zeroing_unwatch();
	release_evntsel_nmi(first_select());
}
