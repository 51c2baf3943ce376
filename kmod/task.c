// SPDX-License-Identifier: GPL-2.0
/* Task targets: their tasks, followed through fork, exec and exit. */
#include <linux/binfmts.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "measurement.h"
#include "member.h"
#include "probe.h"
#include "record.h"
#include "switch.h"

static void notice_here(struct pmustall_measurement *m, enum pmustall_notice_kind kind)
{
	struct pmustall_cpu_context *ctx;
	unsigned long flags;

	local_irq_save(flags);
	ctx = pmustall_live_context(m);
	if (ctx) {
		pmustall_hw_enter(ctx->hw);
		pmustall_notice(ctx, kind, 0);
		pmustall_hw_leave(ctx->hw);
	}
	local_irq_restore(flags);
}

static void follow(struct pmustall_measurement *m, struct task_struct *task, bool awaits_exec)
{
	if (pmustall_add_member(m, task, awaits_exec))
		return;
	WRITE_ONCE(m->target.missed, true);
	pmustall_sums_outdate(&m->sums);
	notice_here(m, PMUSTALL_NOTICE_TASK_MISSING);
}

/* With the lock. A removed member still leads to the next, as RCU's readers need it to. */
static void unfollow_current(enum pmustall_notice_kind notice)
{
	struct pmustall_member *member;

	for_each_member(member, current) {
		struct pmustall_measurement *m = member->m;

		pmustall_remove_member(member);
		/* At once, so that the counts are final when the target is seen gone. */
		pmustall_switch_to(current);
		if (notice)
			notice_here(m, notice);
		if (!m->target.nr_members && m->target.attached) {
			notice_here(m, PMUSTALL_NOTICE_TARGET_GONE);
			pmustall_target_ends(&m->target);
		}
	}
}

/* Every task on the machine comes here, and only those that are followed take the lock. */
static void unfollow(enum pmustall_notice_kind notice)
{
	const struct pmustall_member *member;
	unsigned long flags;

	local_irq_save(flags);
	for_each_member(member, current) {
		raw_spin_lock(&pmustall_member_lock);
		unfollow_current(notice);
		raw_spin_unlock(&pmustall_member_lock);
		break;
	}
	local_irq_restore(flags);
}

/*
 * Newer kernels call the next three with preemption on. The first is not on the tracepoint
 * sched_process_fork, which misses the threads of io_uring and vhost.
 */
static void on_fork(void *data, struct task_struct *child, clone_flags_t clone_flags)
{
	const struct pmustall_member *member;

	/* The child is in the list of threads by now. Pairs with the barrier in member.c. */
	smp_mb();
	rcu_read_lock();
	for_each_member(member, current) {
		if (!(member->m->flags & PMUSTALL_CONFIG_NO_INHERIT))
			follow(member->m, child, member->awaits_exec);
	}
	rcu_read_unlock();
}

static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	struct pmustall_member *member;
	unsigned long flags;

	/* A set-uid program is not the opener's to watch. */
	if (!current_is_dumpable()) {
		unfollow(PMUSTALL_NOTICE_UNFOLLOWED);
		return;
	}
	local_irq_save(flags);
	for_each_member(member, task) {
		if (!member->awaits_exec)
			continue;
		member->awaits_exec = false;
		WRITE_ONCE(member->m->target.awaits_exec, false);
		pmustall_switch_to(task);
	}
	local_irq_restore(flags);
}

static void on_exit(void *data, EXIT_PROBE_PARAMETERS)
{
	/* PF_EXITING is set by now. Pairs with the barrier in member.c. */
	smp_mb();
	unfollow(0);
}

static struct pmustall_probe probes[] = {
	{ "sched_process_exit", on_exit },
	{ "sched_process_exec", on_exec },
	{ "task_newtask", on_fork },
};

static struct pmustall_probe_set probe_set = PMUSTALL_PROBE_SET(probes);

/*
 * The probes are in place. A new thread joins the end of the list before on_fork() looks
 * for its parent, so either this walk or on_fork() adds it.
 */
static void follow_root(struct pmustall_measurement *m, struct pid *pid, bool awaits_exec)
{
	struct task_struct *root, *thread;

	rcu_read_lock();
	root = pid_task(pid, PIDTYPE_PID);
	if (root && m->target.kind == PMUSTALL_TARGET_THREAD)
		follow(m, root, awaits_exec);
	else if (root)
		for_each_thread(root, thread)
			follow(m, thread, awaits_exec);
	rcu_read_unlock();
}

static bool follow_roots(struct pmustall_measurement *m)
{
	struct pmustall_target_state *target = &m->target;
	bool awaits_exec = READ_ONCE(target->awaits_exec), found;

	raw_spin_lock_irq(&pmustall_member_lock);
	target->attached = true;
	/* One extra, so that the first thread's exit is not taken for the last. */
	target->nr_members = 1;
	raw_spin_unlock_irq(&pmustall_member_lock);

	for (unsigned int i = 0; i < target->nr_roots; i++)
		follow_root(m, target->roots[i], awaits_exec);

	raw_spin_lock_irq(&pmustall_member_lock);
	found = --target->nr_members;
	WRITE_ONCE(target->gone, !found);
	raw_spin_unlock_irq(&pmustall_member_lock);
	return found;
}

/* One at a time, since there may be very many, and interrupts are off meanwhile. */
static bool remove_one_member(struct pmustall_target_state *target)
{
	struct pmustall_member *member;

	raw_spin_lock_irq(&pmustall_member_lock);
	target->attached = false;
	member = hlist_entry_safe(target->members.first, struct pmustall_member, in_target);
	if (member)
		pmustall_remove_member(member);
	raw_spin_unlock_irq(&pmustall_member_lock);
	return member;
}

static void tasks_detach(struct pmustall_measurement *m)
{
	while (remove_one_member(&m->target))
		cond_resched();
	pmustall_probes_put(&probe_set);
	pmustall_switches_unwatch();
}

static enum pmustall_reason tasks_attach(struct pmustall_measurement *m,
					 struct pmustall_refusal *refusal)
{
	int error = pmustall_switches_watch();

	if (error)
		return refuse_error(refusal, error);
	pmustall_members_prepare();
	error = pmustall_probes_get(&probe_set);
	if (error) {
		pmustall_switches_unwatch();
		return refuse_error(refusal, error);
	}
	if (follow_roots(m))
		return PMUSTALL_REASON_NONE;
	tasks_detach(m);
	refusal->pid = pid_nr_ns(m->target.roots[0], m->pid_ns);
	return PMUSTALL_REASON_NO_TASK;
}

static bool tasks_has(const struct pmustall_measurement *m, struct pmustall_runner runner)
{
	const struct pmustall_member *member = pmustall_find_member(m, runner.task);

	return member && !member->awaits_exec;
}

/* A new task is followed only by its parent's measurements, so those that are apart stay so. */
static bool tasks_meet(const struct pmustall_measurement *one,
		       const struct pmustall_measurement *other)
{
	const struct pmustall_member *member;

	/* Walk the smaller. In a tie look up @one, the newcomer, which heads its tasks' chains. */
	if (READ_ONCE(one->target.nr_members) >= READ_ONCE(other->target.nr_members))
		swap(one, other);
	rcu_read_lock();
	hlist_for_each_entry_rcu(member, &one->target.members, in_target)
		if (pmustall_find_member(other, member->task))
			break;
	rcu_read_unlock();
	return member;
}

static enum pmustall_reason add_root(struct pmustall_measurement *m, pid_t number,
				     struct pmustall_refusal *refusal)
{
	struct task_struct *task;
	struct pid *pid;

	if (number < 0)
		return PMUSTALL_REASON_MALFORMED;
	rcu_read_lock();
	pid = get_pid(number ? find_pid_ns(number, m->pid_ns) : task_pid(current));
	task = pid_task(pid, PIDTYPE_PID);
	if (task && !m->target.nr_roots)
		m->target.home = task_cpu(task);
	rcu_read_unlock();
	if (!pid) {
		refusal->pid = number;
		return PMUSTALL_REASON_NO_TASK;
	}
	m->target.roots[m->target.nr_roots++] = pid;
	return PMUSTALL_REASON_NONE;
}

static enum pmustall_reason tasks_init(struct pmustall_measurement *m,
				       struct pmustall_config *config)
{
	const __s32 __user *numbers = u64_to_user_ptr(config->pids);
	enum pmustall_reason reason = PMUSTALL_REASON_NONE;
	unsigned int nr = config->nr_pids ?: 1;

	m->target.awaits_exec = m->flags & PMUSTALL_CONFIG_ON_EXEC;
	m->target.roots = kvcalloc(nr, sizeof(struct pid *), GFP_KERNEL_ACCOUNT);
	if (!m->target.roots)
		return refuse_error(&config->refusal, -ENOMEM);
	for (unsigned int i = 0; i < nr && !reason; i++) {
		pid_t number = config->pid;

		if (numbers && get_user(number, numbers + i))
			return refuse_error(&config->refusal, -EFAULT);
		reason = add_root(m, number, &config->refusal);
	}
	return reason;
}

static void tasks_free(struct pmustall_measurement *m)
{
	for (unsigned int i = 0; i < m->target.nr_roots; i++)
		put_pid(m->target.roots[i]);
	kvfree(m->target.roots);
}

const struct pmustall_target_ops pmustall_task_target = {
	.init = tasks_init,
	.free = tasks_free,
	.attach = tasks_attach,
	.detach = tasks_detach,
	.has = tasks_has,
	.meets = tasks_meet,
};
