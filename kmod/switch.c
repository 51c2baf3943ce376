// SPDX-License-Identifier: GPL-2.0
/*
 * A switch looks at the contexts that are on target now, at those of the measurements that
 * follow the next task, and at the cgroups'. The number of other measurements does not matter.
 */
#include "measurement.h"
#include "member.h"
#include "probe.h"
#include "rotate.h"
#include "switch.h"

struct switcher {
	unsigned int nr_on_target;
	struct hlist_head on_target;
	struct hlist_head polled; /* live contexts whose targets the table of members lacks */
};

static DEFINE_PER_CPU(struct switcher, switchers);

/* A CPU target without branch records takes no notice of switches. */
static bool follows_switches(const struct pmustall_cpu_context *ctx)
{
	return ctx->m->target.kind != PMUSTALL_TARGET_CPUS || ctx->m->target.polled;
}

static void switch_in(struct pmustall_cpu_context *ctx, struct task_struct *task)
{
	struct switcher *switcher = this_cpu_ptr(&switchers);
	bool was_on_target = ctx->state == PMUSTALL_ON_TARGET;

	/* First, so that the target is not charged for it. */
	if (ctx->rotates && !was_on_target)
		pmustall_rotation_resume(ctx);
	pmustall_context_switch_in(ctx, task);
	if (was_on_target || ctx->state != PMUSTALL_ON_TARGET || !follows_switches(ctx))
		return;
	hlist_add_head(&ctx->on_target, &switcher->on_target);
	switcher->nr_on_target++;
}

static void switch_out(struct pmustall_cpu_context *ctx)
{
	pmustall_context_switch_out(ctx);
	if (hlist_unhashed(&ctx->on_target))
		return;
	hlist_del_init(&ctx->on_target);
	__this_cpu_dec(switchers.nr_on_target);
}

static bool has(const struct pmustall_cpu_context *ctx, struct pmustall_runner runner)
{
	return ctx->m->target.ops->has(ctx->m, runner);
}

static void bring_in(struct pmustall_cpu_context *ctx, struct task_struct *task)
{
	pmustall_hw_enter(ctx->hw);
	switch_in(ctx, task);
	pmustall_hw_leave(ctx->hw);
}

/* Those that leave go first, since those that come may need their counters. */
noinline void pmustall_switch_to(struct task_struct *task)
{
	struct switcher *switcher = this_cpu_ptr(&switchers);
	struct pmustall_runner runner = pmustall_runner(task);
	struct pmustall_member *member;
	struct pmustall_cpu_context *ctx;
	struct hlist_node *next;

	hlist_for_each_entry_safe(ctx, next, &switcher->on_target, on_target) {
		if (has(ctx, runner))
			continue;
		pmustall_hw_enter(ctx->hw);
		switch_out(ctx);
		pmustall_hw_leave(ctx->hw);
	}
	for_each_member(member, task) {
		ctx = pmustall_live_context(member->m);
		if (ctx && !member->awaits_exec)
			bring_in(ctx, task);
	}
	hlist_for_each_entry(ctx, &switcher->polled, polled)
		if (has(ctx, runner))
			bring_in(ctx, task);
}

/* Between two tasks of the same targets, or of none, there is nothing to do. */
static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	const struct pmustall_member *member;
	unsigned int staying = 0;

	for_each_member(member, next) {
		struct pmustall_cpu_context *ctx = member->m->contexts[smp_processor_id()];

		if (!ctx)
			continue;
		if (ctx->state != PMUSTALL_ON_TARGET || ctx->flags & PMUSTALL_CONFIG_BRANCHES ||
		    member->awaits_exec)
			goto change;
		ctx->task = next;
		staying++;
	}
	if (staying == __this_cpu_read(switchers.nr_on_target) &&
	    !__this_cpu_read(switchers.polled.first))
		return;
change:
	pmustall_switch_to(next);
}

/* Other contexts are looked at again too, since one may not have heard yet of a move. */
void pmustall_switch_start(struct pmustall_cpu_context *ctx)
{
	if (!follows_switches(ctx)) {
		bring_in(ctx, current);
		return;
	}
	if (ctx->m->target.polled)
		hlist_add_head(&ctx->polled, this_cpu_ptr(&switchers.polled));
	pmustall_switch_to(current);
}

void pmustall_switch_stop(struct pmustall_cpu_context *ctx)
{
	switch_out(ctx);
	hlist_del_init(&ctx->polled);
}

static struct pmustall_probe probes[] = { { "sched_switch", on_switch } };
static struct pmustall_probe_set probe_set = PMUSTALL_PROBE_SET(probes);

int pmustall_switches_watch(void)
{
	int error = probe_set.users ? 0 : pmustall_members_alloc();

	error = error ?: pmustall_probes_get(&probe_set);
	if (!probe_set.users)
		pmustall_members_free();
	return error;
}

void pmustall_switches_unwatch(void)
{
	pmustall_probes_put(&probe_set);
	if (!probe_set.users)
		pmustall_members_free();
}
