/* SPDX-License-Identifier: GPL-2.0 */
/* Which measurements follow which tasks. A module has no field in a task, hence this table. */
#ifndef PMUSTALL_MEMBER_H
#define PMUSTALL_MEMBER_H

#include <linux/hash.h>
#include <linux/rculist.h>
#include <linux/sched.h>

struct pmustall_measurement;

struct pmustall_member {
	struct hlist_node in_table;
	struct task_struct *task; /* counted, so that its address is not reused */
	struct pmustall_measurement *m;
	bool awaits_exec;
	struct hlist_node in_target;
	struct rcu_head rcu;
};

struct pmustall_member_table {
	struct hlist_head *buckets;
	unsigned int bits;
};

extern struct pmustall_member_table pmustall_members;

/* For changes. Readers need only RCU, or interrupts off. */
extern raw_spinlock_t pmustall_member_lock;

static inline struct hlist_head *pmustall_bucket(const struct task_struct *task)
{
	return &pmustall_members.buckets[hash_ptr(task, pmustall_members.bits)];
}

/* The first member for @task from @link on in its bucket, or NULL. */
static inline struct pmustall_member *pmustall_member_from(struct hlist_node __rcu **link,
							   const struct task_struct *task)
{
	struct hlist_node *node;

	while ((node = rcu_dereference_check(*link, irqs_disabled()))) {
		struct pmustall_member *member =
			hlist_entry(node, struct pmustall_member, in_table);

		if (member->task == task)
			return member;
		link = &hlist_next_rcu(node);
	}
	return NULL;
}

/* Visits a member for each measurement that follows @task. */
#define for_each_member(member, task)                                                              \
	for (member = pmustall_member_from(&hlist_first_rcu(pmustall_bucket(task)), task); member; \
	     member = pmustall_member_from(&hlist_next_rcu(&(member)->in_table), task))

static inline struct pmustall_member *pmustall_find_member(const struct pmustall_measurement *m,
							   const struct task_struct *task)
{
	struct pmustall_member *member;

	for_each_member(member, task) {
		if (member->m == m)
			return member;
	}
	return NULL;
}

/* Before the first probe that reads the table is registered, and after the last has gone. */
int pmustall_members_alloc(void);
void pmustall_members_free(void);

/* May sleep. Call it before a probe can add members. */
void pmustall_members_prepare(void);

/* In any context but an NMI, without the lock. False if there was no memory. */
bool pmustall_add_member(struct pmustall_measurement *m, struct task_struct *task,
			 bool awaits_exec);

/* With the lock. */
void pmustall_remove_member(struct pmustall_member *member);

#endif
