// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "measurement.h"
#include "member.h"

/*
 * A context switch should find a short chain however many threads are followed, and the table
 * cannot be resized under it. So there are about as many buckets as memory has room for threads.
 */
#define MEMORY_PER_BUCKET SZ_32K
#define MAX_TABLE_BITS 18

/*
 * On PREEMPT_RT the allocator sleeps, and the fork probe may not, so members come from a
 * reserve that a work item tops up. Elsewhere the reserve serves when memory is short.
 */
#define NR_SPARES (IS_ENABLED(CONFIG_PREEMPT_RT) ? 1024 : 16)

struct pmustall_member_table pmustall_members __read_mostly;
DEFINE_RAW_SPINLOCK(pmustall_member_lock);

/* Under the lock, as are the next two functions. */
static HLIST_HEAD(spares);
static unsigned int nr_spares;

static void put_spare(struct pmustall_member *member)
{
	hlist_add_head(&member->in_table, &spares);
	WRITE_ONCE(nr_spares, nr_spares + 1);
}

static struct pmustall_member *take_spare(void)
{
	struct pmustall_member *member =
		hlist_entry_safe(spares.first, struct pmustall_member, in_table);

	if (member) {
		hlist_del(&member->in_table);
		WRITE_ONCE(nr_spares, nr_spares - 1);
	}
	return member;
}

void pmustall_members_prepare(void)
{
	while (READ_ONCE(nr_spares) < NR_SPARES) {
		struct pmustall_member *member = kmalloc(sizeof(*member), GFP_KERNEL);

		if (!member)
			return;
		raw_spin_lock_irq(&pmustall_member_lock);
		put_spare(member);
		raw_spin_unlock_irq(&pmustall_member_lock);
	}
}

static void refill_spares(struct work_struct *work)
{
	pmustall_members_prepare();
}

static DECLARE_WORK(refill, refill_spares);

int pmustall_members_alloc(void)
{
	u64 memory = (u64)totalram_pages() * PAGE_SIZE;
	unsigned int bits = min(ilog2(memory / MEMORY_PER_BUCKET), MAX_TABLE_BITS);

	pmustall_members.bits = bits;
	pmustall_members.buckets = kvcalloc(BIT(bits), sizeof(struct hlist_head), GFP_KERNEL);
	return pmustall_members.buckets ? 0 : -ENOMEM;
}

void pmustall_members_free(void)
{
	struct pmustall_member *member;
	struct hlist_node *next;

	cancel_work_sync(&refill);
	hlist_for_each_entry_safe(member, next, &spares, in_table)
		kfree(member);
	INIT_HLIST_HEAD(&spares);
	nr_spares = 0;
	kvfree(pmustall_members.buckets);
}

static void free_member(struct rcu_head *rcu)
{
	struct pmustall_member *member = container_of(rcu, struct pmustall_member, rcu);

	put_task_struct(member->task);
	kfree(member);
}

void pmustall_remove_member(struct pmustall_member *member)
{
	hlist_del_rcu(&member->in_table);
	hlist_del_rcu(&member->in_target);
	member->m->target.nr_members--;
	call_rcu(&member->rcu, free_member);
}

static void insert(struct pmustall_member *member)
{
	struct pmustall_target_state *target = &member->m->target;

	get_task_struct(member->task);
	hlist_add_head_rcu(&member->in_table, pmustall_bucket(member->task));
	hlist_add_head_rcu(&member->in_target, &target->members);
	target->nr_members++;
	/*
	 * Pairs with the barriers of on_exit() and on_fork(), which look here without the lock.
	 * Either they find the member, or we see the task exiting and our caller sees its child.
	 */
	smp_mb();
	if (READ_ONCE(member->task->flags) & PF_EXITING)
		pmustall_remove_member(member);
}

bool pmustall_add_member(struct pmustall_measurement *m, struct task_struct *task, bool awaits_exec)
{
	struct pmustall_member *member = NULL;
	unsigned long flags;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT) || preemptible())
		member = kmalloc(sizeof(*member), GFP_ATOMIC | __GFP_NOWARN);
	raw_spin_lock_irqsave(&pmustall_member_lock, flags);
	member = member ?: take_spare();
	if (member && m->target.attached && !pmustall_find_member(m, task)) {
		*member = (struct pmustall_member){ .task = task,
						    .m = m,
						    .awaits_exec = awaits_exec };
		insert(member);
	} else if (member) {
		put_spare(member);
	}
	raw_spin_unlock_irqrestore(&pmustall_member_lock, flags);
	/* On any CPU, since a real-time task that forks may never leave this one. */
	if (READ_ONCE(nr_spares) < NR_SPARES * 3 / 4)
		queue_work(system_dfl_wq, &refill);
	return member;
}
