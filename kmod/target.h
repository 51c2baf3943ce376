/* SPDX-License-Identifier: GPL-2.0 */
/* What a measurement counts for: CPUs, tasks or a cgroup, behind one table of operations. */
#ifndef PMUSTALL_TARGET_H
#define PMUSTALL_TARGET_H

#include <linux/cgroup.h>
#include <linux/irq_work.h>
#include <linux/sched.h>
#include <pmustall.h>

struct pmustall_measurement;

/* A task, and one reading of its cgroup. Two could find it in two cgroups as it is moved. */
struct pmustall_runner {
	struct task_struct *task;
	struct cgroup *cgroup;
};

struct pmustall_target_ops {
	/* At CONFIGURE and at the close. free() is optional, and also follows a refusal. */
	enum pmustall_reason (*init)(struct pmustall_measurement *m,
				     struct pmustall_config *config);
	void (*free)(struct pmustall_measurement *m);

	/* At START and STOP, with the claim's lock held. */
	enum pmustall_reason (*attach)(struct pmustall_measurement *m,
				       struct pmustall_refusal *refusal);
	void (*detach)(struct pmustall_measurement *m);

	/* With interrupts off: whether @runner's time is the target's. */
	bool (*has)(const struct pmustall_measurement *m, struct pmustall_runner runner);

	/* Whether two attached targets with these operations can ever have the same task. */
	bool (*meets)(const struct pmustall_measurement *one,
		      const struct pmustall_measurement *other);
};

struct pmustall_target_state {
	const struct pmustall_target_ops *ops;
	enum pmustall_target kind;
	bool polled; /* each context switch must ask has() */
	bool gone; /* nothing of it is left */
	bool missed; /* a task that there was no memory to follow */
	u32 missed_reads; /* since then; under the measurement's lock */
	struct irq_work farewell; /* wakes the readers once it has gone */

	/* Of a task target: */
	struct pid **roots;
	unsigned int nr_roots;
	int home; /* the CPU that the first root was on at CONFIGURE; else -1 */
	bool awaits_exec; /* the roots still do */
	/* Under the lock of member.h: */
	bool attached;
	unsigned int nr_members;
	struct hlist_head members;

	/* Of a cgroup: */
	struct cgroup *cgroup;
	struct hlist_node in_watched;
};

extern const struct pmustall_target_ops pmustall_task_target;
extern const struct pmustall_target_ops pmustall_cgroup_target;

enum pmustall_reason pmustall_target_init(struct pmustall_measurement *m,
					  struct pmustall_config *config);
void pmustall_target_free(struct pmustall_measurement *m);

/* Whether two attached targets can be running on one CPU at one time. */
bool pmustall_targets_meet(const struct pmustall_measurement *one,
			   const struct pmustall_measurement *other);

/* In any context. On PREEMPT_RT a wait queue's lock sleeps, so no probe wakes readers itself. */
static inline void pmustall_target_ends(struct pmustall_target_state *target)
{
	WRITE_ONCE(target->gone, true);
	irq_work_queue(&target->farewell);
}

/* These two need interrupts off. */
static inline struct pmustall_runner pmustall_runner(struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return (struct pmustall_runner){ task, task_dfl_cgroup(task) };
#else
	return (struct pmustall_runner){ task };
#endif
}

static inline u64 pmustall_cgroup_id(struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return cgroup_id(task_dfl_cgroup(task));
#else
	return 0;
#endif
}

#endif
