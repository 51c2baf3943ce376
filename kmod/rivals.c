// SPDX-License-Identifier: GPL-2.0
/*
 * Where an exclusive event keeps perf off the counters, other events wait their turn. But a
 * pinned one that finds no room goes into the error state, and stays there after we have gone;
 * each counter of a KVM guest is such an event. IBS has no way to wait at all. The registers
 * show only the events that are running at this moment, so we look through perf's own lists.
 */
#include <linux/perf_event.h>
#include <linux/sched/signal.h>

#include "measurement.h"
#include "rivals.h"

static bool is_rival(const struct pmustall_measurement *m, const struct perf_event *event)
{
	const char *name = event->pmu->name ?: "";

	/* One that is only disabled may be enabled at any time, as at an exec. */
	if (event->state < PERF_EVENT_STATE_OFF ||
	    (event->cpu >= 0 && !cpumask_test_cpu(event->cpu, m->cpu_mask)))
		return false;
	if (m->pmu->id == PMUSTALL_BACKEND_IBS)
		return !strcmp(name, "ibs_op");
	return event->attr.pinned && event->pmu->task_ctx_nr == perf_hw_context &&
	       !strstarts(name, "ibs_");
}

/* Under RCU. An event that the kernel made, as KVM does, is blamed on the @task that it follows. */
static enum pmustall_reason blame(const struct pmustall_measurement *m,
				  const struct perf_event *event, struct task_struct *task,
				  struct pmustall_refusal *refusal)
{
	struct task_struct *owner = READ_ONCE((event->parent ?: event)->owner);
	bool is_kernels = owner == (void *)-1L;

	if (owner && !is_kernels)
		task = owner;
	refusal->pid = task ? task_tgid_nr_ns(task, m->pid_ns) : 0;
	refusal->cpu = event->cpu;
	return refuse_value(refusal, PMUSTALL_REASON_WATCHDOG_OR_PERF,
			    is_kernels && event->attr.exclude_host ? PMUSTALL_RIVAL_GUEST :
								     PMUSTALL_RIVAL_PERF);
}

static enum pmustall_reason search(const struct pmustall_measurement *m,
				   struct perf_event_context *context, struct task_struct *task,
				   const struct perf_event *ours, struct pmustall_refusal *refusal)
{
	struct perf_event *event;

	list_for_each_entry_rcu(event, &context->event_list, event_entry) {
		if (event != ours && is_rival(m, event))
			return blame(m, event, task, refusal);
	}
	return PMUSTALL_REASON_NONE;
}

enum pmustall_reason pmustall_find_task_rival(const struct pmustall_measurement *m,
					      struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = PMUSTALL_REASON_NONE;
	struct task_struct *process, *task;

	if (m->pmu->id == PMUSTALL_BACKEND_CLOCK)
		return PMUSTALL_REASON_NONE;
	rcu_read_lock();
	for_each_process_thread(process, task) {
		struct perf_event_context *context = hardware_perf_context(task);

		if (!reason && context && cpumask_intersects(&task->cpus_mask, m->cpu_mask))
			reason = search(m, context, task, NULL, refusal);
	}
	rcu_read_unlock();
	return reason;
}

enum pmustall_reason pmustall_find_cpu_rival(const struct pmustall_cpu_context *ctx,
					     struct pmustall_refusal *refusal)
{
	const struct perf_event *ours = ctx->hw->placeholder;
	enum pmustall_reason reason;

	if (!ours)
		return PMUSTALL_REASON_NONE;
	rcu_read_lock();
	reason = search(ctx->m, ours->ctx, NULL, ours, refusal);
	rcu_read_unlock();
	return reason;
}
