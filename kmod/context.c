// SPDX-License-Identifier: GPL-2.0
/*
 * Contexts whose targets can run at the same time have different counters, so they never
 * displace each other. Those of different tasks may have the same ones. A context stays
 * loaded after its target has left, until another needs its place.
 *
 * Counters that only count run all the while, and the target gets the differences: a context
 * switch then writes no register. Sampling must stop outside the target.
 */
#include "measurement.h"

void pmustall_totals_will_change(struct pmustall_cpu_context *ctx)
{
	WRITE_ONCE(ctx->changing, true);
	pmustall_sums_outdate(&ctx->m->sums);
	/* Pairs with the barrier in add_if_settled(): the flag is up before a total moves. */
	smp_wmb();
}

static void add_slice(struct pmustall_cpu_context *ctx)
{
	for_each_in_slice(hwc, ctx)
		pmustall_hw_add(ctx->hw, hwc, ctx->state == PMUSTALL_ON_TARGET || !ctx->samples);
}

static void choose_events(struct pmustall_cpu_context *ctx, u16 slice)
{
	struct pmustall_hw_event **link = &ctx->slice;

	for (unsigned int i = 0; i < ctx->nr_events; i++) {
		struct pmustall_hw_event *hwc = &ctx->events[i];

		if (ctx->slice_of[i] != slice && ctx->slice_of[i] != PMUSTALL_EVERY_SLICE)
			continue;
		hwc->in_slice = true;
		hwc->credit = ctx->state == PMUSTALL_ON_TARGET ? hwc->mask : 0;
		ctx->slice_counters |= BIT_ULL(hwc->counter);
		*link = hwc;
		link = &hwc->next;
	}
	*link = NULL;
}

void pmustall_context_turn(struct pmustall_cpu_context *ctx, u16 slice)
{
	if (ctx->state >= PMUSTALL_LOADED)
		pmustall_hw_remove(ctx->hw, ctx->slice_counters);
	for_each_in_slice(hwc, ctx)
		hwc->in_slice = false;
	ctx->slice = NULL;
	ctx->slice_counters = 0;
	if (slice != PMUSTALL_NO_SLICE)
		choose_events(ctx, slice);
	if (ctx->state >= PMUSTALL_LOADED)
		add_slice(ctx);
}

void pmustall_context_unload(struct pmustall_cpu_context *ctx)
{
	if (ctx->state != PMUSTALL_LOADED)
		return;
	pmustall_hw_remove(ctx->hw, ctx->slice_counters);
	hlist_del(&ctx->on_hw);
	pmustall_set_state(ctx, PMUSTALL_UNLOADED);
}

/* Whether a context in @state or beyond has any of this one's place. */
static bool is_contested(const struct pmustall_cpu_context *ctx, enum pmustall_state state)
{
	const struct pmustall_cpu_context *other;

	hlist_for_each_entry(other, &ctx->hw->contexts, on_hw)
		if (other->uses & ctx->uses && other->state >= state)
			return true;
	return false;
}

static noinline void load(struct pmustall_cpu_context *ctx)
{
	struct pmustall_hw *hw = ctx->hw;
	struct pmustall_cpu_context *other;
	struct hlist_node *next;

	/* Programming would wipe out the traces of a foreign write. */
	if (hw->nr_loaded)
		pmustall_hw_audit(hw);
	pmustall_hw_halt(hw);
	hlist_for_each_entry_safe(other, next, &hw->contexts, on_hw)
		if (other->uses & ctx->uses)
			pmustall_context_unload(other);
	hlist_add_head(&ctx->on_hw, &hw->contexts);
	pmustall_set_state(ctx, PMUSTALL_LOADED);
	add_slice(ctx);
	pmustall_hw_load(hw);
}

void pmustall_context_preload(struct pmustall_cpu_context *ctx)
{
	if (!is_contested(ctx, PMUSTALL_LOADED))
		load(ctx);
}

/*
 * Two task targets that were apart when they started can only have come to share a task
 * that one of them named while it was still being created.
 */
static bool make_loaded(struct pmustall_cpu_context *ctx)
{
	if (likely(ctx->state >= PMUSTALL_LOADED))
		return true;
	if (likely(!is_contested(ctx, PMUSTALL_ON_TARGET))) {
		load(ctx);
		return true;
	}
	for_each_event(hwc, ctx)
		pmustall_invalidate(ctx->hw, hwc);
	return false;
}

static void start_sampling(struct pmustall_cpu_context *ctx)
{
	/* A precise event that is past zero stays so: its next event is the sample. */
	for_each_in_slice(hwc, ctx)
		if (hwc->period && !(hwc->precision && hwc_has_wrapped(hwc, hwc->previous)))
			pmustall_hw_rearm(ctx->hw, hwc);
	ctx->hw->active |= ctx->slice_counters;
	pmustall_hw_resume(ctx->hw);
}

void pmustall_context_switch_in(struct pmustall_cpu_context *ctx, struct task_struct *task)
{
	struct pmustall_hw *hw = ctx->hw;

	ctx->task = task;
	if (!ctx->changing)
		pmustall_totals_will_change(ctx);
	if (!make_loaded(ctx))
		return;
	if (ctx->flags & PMUSTALL_CONFIG_BRANCHES && ctx->slice)
		hw->pmu->clear_branches(hw);
	if (ctx->state == PMUSTALL_ON_TARGET)
		return;
	hw->pmu->update(hw);
	for_each_in_slice(hwc, ctx)
		hwc->credit = hwc->mask;
	pmustall_set_state(ctx, PMUSTALL_ON_TARGET);
	if (ctx->samples)
		start_sampling(ctx);
	pmustall_set_ticking(ctx, true, pmustall_now());
	if (unlikely(ctx->flags & PMUSTALL_CONFIG_SELF))
		pmustall_self_switch_in(&ctx->m->self, ctx);
}

void pmustall_context_switch_out(struct pmustall_cpu_context *ctx)
{
	struct pmustall_hw *hw = ctx->hw;

	if (ctx->state != PMUSTALL_ON_TARGET)
		return;
	if (ctx->samples) {
		pmustall_hw_halt(hw);
		hw->active &= ~ctx->slice_counters;
		pmustall_hw_resume(hw);
	} else {
		hw->pmu->update(hw);
	}
	for_each_in_slice(hwc, ctx)
		hwc->credit = 0;
	pmustall_set_state(ctx, PMUSTALL_LOADED);
	pmustall_set_ticking(ctx, false, pmustall_now());
	if (unlikely(ctx->flags & PMUSTALL_CONFIG_SELF))
		pmustall_self_switch_out(&ctx->m->self, ctx);
}
