// SPDX-License-Identifier: GPL-2.0
/*
 * Multiplexing on a CPU that goes idle. A task or a cgroup only needs its timer cancelled.
 *
 * For a CPU target, enabled time stands still under the idle task, or a slice would claim a
 * long sleep with no events. The slice timer stops and starts with it, at sched_switch. At
 * cpu_idle it would be too late: the governor has seen the timer and chosen a shallow state,
 * and the CPU's clock event device may be off. But that is the place to rotate, since the CPU
 * is awake anyway, and it gives turns to a CPU that wakes only for interrupts. Even a CPU with
 * short wake-ups needs the timer: left to the tick, a rare long one would go to one slice whole.
 *
 * A CPU that wakes for little does hardly more work than these probes. So they return early
 * where they can, and stop the counters for the rest. That still takes room in the caches, so
 * slices say how long it took, and the reader allows for it.
 */
#include <linux/cpuidle.h>
#include <trace/events/power.h>

#include "measurement.h"
#include "probe.h"
#include "rotate.h"

/* Where a rotation takes longer, as under a hypervisor, stopping would delay every wake-up. */
#define CHEAP_ROTATION (25 * NSEC_PER_USEC)

/* The scheduler has just read this clock, so its lines are in the cache. */
static __always_inline void set_resting(struct pmustall_cpu_context *ctx, bool resting)
{
	ctx->rotation.resting = resting;
	pmustall_set_ticking(ctx, !resting, ktime_get_ns());
}

static __always_inline void switch_idle(struct pmustall_cpu_context *ctx, bool to_idle)
{
	struct pmustall_rotation *rotation = &ctx->rotation;

	pmustall_hw_enter(ctx->hw);
	pmustall_hw_set_paused(ctx->hw, rotation->cost < CHEAP_ROTATION);
	set_resting(ctx, to_idle);
	if (to_idle)
		pmustall_rotation_sleep(ctx);
	else
		pmustall_rotation_resume(ctx);
	/* Half a slice will do, as that spares the other half its timer interrupt. */
	if (to_idle && ctx->enabled - rotation->began >= rotation->length / 2)
		rotation->stale_at = jiffies;
	rotation->idle_work += ktime_get_ns() - ctx->ticking_since;
	pmustall_hw_set_paused(ctx->hw, false);
	pmustall_hw_leave(ctx->hw);
}

static noinline void cancel_timers(struct hlist_head *timed)
{
	struct pmustall_cpu_context *ctx;
	struct hlist_node *next;

	hlist_for_each_entry_safe(ctx, next, timed, rotation.node) {
		pmustall_rotation_sleep(ctx);
		hlist_del_init(&ctx->rotation.node);
	}
}

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct pmustall_rotations *rotations = this_cpu_ptr(&pmustall_rotations);
	struct pmustall_cpu_context *ctx;

	hlist_for_each_entry(ctx, &rotations->around_idle, rotation.node)
		if (is_idle_task(next) != ctx->rotation.resting)
			switch_idle(ctx, !ctx->rotation.resting);
	if (!hlist_empty(&rotations->timed) && is_idle_task(next))
		cancel_timers(&rotations->timed);
}

static bool is_stale(const struct pmustall_cpu_context *ctx)
{
	return time_after_eq(jiffies, ctx->rotation.stale_at);
}

/* With idle=poll the CPU never sleeps, and is as good as busy. */
static bool only_polls(unsigned int state)
{
	return !state && !cpuidle_get_driver();
}

static void enter_idle_state(struct pmustall_cpu_context *ctx, unsigned int state)
{
	if (only_polls(state)) {
		set_resting(ctx, false);
		pmustall_rotation_resume(ctx);
		return;
	}
	pmustall_hw_set_paused(ctx->hw, is_stale(ctx));
	if (ctx->ticking)
		set_resting(ctx, true);
	if (ctx->hw->paused) {
		pmustall_rotate(ctx);
		ctx->rotation.idle_work = ctx->rotation.cost;
	}
	pmustall_hw_set_paused(ctx->hw, false);
}

static noinline void change_idle_state(struct pmustall_cpu_context *ctx, unsigned int state)
{
	pmustall_hw_enter(ctx->hw);
	if (state == PWR_EVENT_EXIT)
		pmustall_set_ticking(ctx, true, ktime_get_ns());
	else
		enter_idle_state(ctx, state);
	pmustall_hw_leave(ctx->hw);
}

/* Counts are scaled by time, so every slice needs some. Its first wake-up is always timed. */
static bool has_idle_work(const struct pmustall_cpu_context *ctx, unsigned int state)
{
	if (state == PWR_EVENT_EXIT)
		return ctx->enabled == ctx->rotation.began;
	return ctx->ticking || is_stale(ctx) || only_polls(state);
}

static void on_idle(void *data, unsigned int state, unsigned int id)
{
	struct pmustall_cpu_context *ctx;
	unsigned long flags;

	local_irq_save(flags);
	hlist_for_each_entry(ctx, this_cpu_ptr(&pmustall_rotations.around_idle), rotation.node)
		if (has_idle_work(ctx, state))
			change_idle_state(ctx, state);
	local_irq_restore(flags);
}

static struct pmustall_probe probes[] = {
	{ "cpu_idle", on_idle },
	{ "sched_switch", on_switch },
};

static struct pmustall_probe_set probe_set = PMUSTALL_PROBE_SET(probes);

int pmustall_rotation_watch_idle(struct pmustall_measurement *m)
{
	bool needed = false;
	unsigned int id;
	int error;

	for_each_cpu(id, m->cpu_mask)
		needed |= m->contexts[id]->rotates && !m->pmu->counts_while_idle;
	error = needed ? pmustall_probes_get(&probe_set) : 0;
	m->rotates_around_idle = needed && !error;
	return error;
}

void pmustall_rotation_unwatch_idle(struct pmustall_measurement *m)
{
	if (m->rotates_around_idle)
		pmustall_probes_put(&probe_set);
}
