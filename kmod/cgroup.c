// SPDX-License-Identifier: GPL-2.0
/* Cgroup targets. A task knows its cgroup, so nothing is followed but moves and the removal. */
#include <linux/sched/signal.h>
#include <linux/smp.h>

#include "measurement.h"
#include "probe.h"
#include "switch.h"

static DEFINE_RAW_SPINLOCK(watched_lock);
static HLIST_HEAD(watched);

static void look_again(void *unused)
{
	pmustall_switch_to(current);
}

static DEFINE_PER_CPU(call_single_data_t, reminders);

/* At run time, since older kernels do not relocate pointers in a module's per-CPU data. */
static void init_reminders(void)
{
	unsigned int id;

	for_each_possible_cpu(id)
		INIT_CSD(per_cpu_ptr(&reminders, id), look_again, NULL);
}

/*
 * A task that is running may not be switched for a long time, so its CPU is told. Interrupts
 * are off here and we cannot wait for it. The kernel makes these calls one at a time.
 */
static void remind_cpu_of(const struct task_struct *task)
{
	int cpu = task_cpu(task);

	if (READ_ONCE(task->on_rq))
		smp_call_function_single_async(cpu, per_cpu_ptr(&reminders, cpu));
}

static void on_move(void *data, struct cgroup *to, const char *path, struct task_struct *task,
		    bool whole_process)
{
	struct task_struct *thread;

	/* A switch that missed the move had the task queued first, where we will see it. */
	smp_mb();
	rcu_read_lock();
	if (whole_process)
		for_each_thread(task, thread)
			remind_cpu_of(thread);
	else
		remind_cpu_of(task);
	rcu_read_unlock();
}

static void on_rmdir(void *data, struct cgroup *cgroup, const char *path)
{
	struct pmustall_target_state *target;
	unsigned long flags;

	raw_spin_lock_irqsave(&watched_lock, flags);
	hlist_for_each_entry(target, &watched, in_watched)
		if (target->cgroup == cgroup)
			pmustall_target_ends(target);
	raw_spin_unlock_irqrestore(&watched_lock, flags);
}

static struct pmustall_probe probes[] = {
	{ "cgroup_attach_task", on_move },
	{ "cgroup_rmdir", on_rmdir },
};

static struct pmustall_probe_set probe_set = PMUSTALL_PROBE_SET(probes);

static bool is_removed(const struct cgroup *cgroup)
{
	return !(READ_ONCE(cgroup->self.flags) & CSS_ONLINE);
}

static void cgroup_detach(struct pmustall_measurement *m)
{
	raw_spin_lock_irq(&watched_lock);
	hlist_del(&m->target.in_watched);
	raw_spin_unlock_irq(&watched_lock);
	pmustall_probes_put(&probe_set);
	/* No reminder may be left to arrive after the table of members has gone. */
	if (!probe_set.users)
		kick_all_cpus_sync();
	pmustall_switches_unwatch();
}

static enum pmustall_reason cgroup_attach(struct pmustall_measurement *m,
					  struct pmustall_refusal *refusal)
{
	int error = pmustall_switches_watch();

	if (error)
		return refuse_error(refusal, error);
	if (!probe_set.users)
		init_reminders();
	error = pmustall_probes_get(&probe_set);
	if (error) {
		pmustall_switches_unwatch();
		return refuse_error(refusal, error);
	}
	raw_spin_lock_irq(&watched_lock);
	hlist_add_head(&m->target.in_watched, &watched);
	raw_spin_unlock_irq(&watched_lock);
	if (!is_removed(m->target.cgroup))
		return PMUSTALL_REASON_NONE;
	cgroup_detach(m);
	return PMUSTALL_REASON_NO_CGROUP;
}

/* The idle tasks are in the root cgroup only for want of another. */
static bool cgroup_has(const struct pmustall_measurement *m, struct pmustall_runner runner)
{
	return cgroup_is_descendant(runner.cgroup, m->target.cgroup) && !is_idle_task(runner.task);
}

static bool cgroups_meet(const struct pmustall_measurement *one,
			 const struct pmustall_measurement *other)
{
	return cgroup_is_descendant(one->target.cgroup, other->target.cgroup) ||
	       cgroup_is_descendant(other->target.cgroup, one->target.cgroup);
}

static enum pmustall_reason cgroup_target_init(struct pmustall_measurement *m,
					       struct pmustall_config *config)
{
	struct cgroup *cgroup = cgroup_get_from_fd(config->cgroup_fd);

	if (IS_ERR(cgroup))
		return PMUSTALL_REASON_NO_CGROUP;
	m->target.cgroup = cgroup;
	m->target.polled = true;
	return is_removed(cgroup) ? PMUSTALL_REASON_NO_CGROUP : PMUSTALL_REASON_NONE;
}

static void cgroup_target_free(struct pmustall_measurement *m)
{
	if (m->target.cgroup)
		cgroup_put(m->target.cgroup);
}

const struct pmustall_target_ops pmustall_cgroup_target = {
	.init = cgroup_target_init,
	.free = cgroup_target_free,
	.attach = cgroup_attach,
	.detach = cgroup_detach,
	.has = cgroup_has,
	.meets = cgroups_meet,
};
