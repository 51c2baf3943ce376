// SPDX-License-Identifier: GPL-2.0
#include "cpu.h"
#include "idle.h"
#include "record.h"
#include "rotate.h"
#include "switch.h"

/* The live and the suspended ones. */
static DEFINE_PER_CPU(struct hlist_head, contexts);

static void go_live(struct pmustall_cpu_context *ctx, enum pmustall_notice_kind notice)
{
	pmustall_hw_enter(ctx->hw);
	pmustall_totals_will_change(ctx);
	pmustall_hw_get(ctx->hw, ctx->samples);
	pmustall_set_state(ctx, PMUSTALL_UNLOADED);
	if (notice)
		pmustall_notice(ctx, notice, 0);
	pmustall_residency_start(ctx);
	pmustall_rotation_start(ctx);
	pmustall_context_preload(ctx);
	pmustall_hw_leave(ctx->hw);
	pmustall_switch_start(ctx);
}

static void settle(struct pmustall_cpu_context *ctx, enum pmustall_notice_kind notice,
		   enum pmustall_state state)
{
	struct pmustall_hw *hw = ctx->hw;

	pmustall_hw_enter(hw);
	pmustall_hw_audit(hw);
	/* Even off the target, the end of the slice moves the running times. */
	pmustall_totals_will_change(ctx);
	/* Leaving the target would otherwise start the counters again. */
	pmustall_hw_set_paused(hw, true);
	pmustall_hw_halt(hw);
	pmustall_switch_stop(ctx);
	pmustall_context_unload(ctx);
	pmustall_rotation_stop(ctx);
	pmustall_residency_stop(ctx);
	pmustall_throttle_stop(ctx);
	if (notice)
		pmustall_notice(ctx, notice, 0);
	ring_report_loss(&ctx->buffer.ring, ctx->cpu, pmustall_now());
	pmustall_set_state(ctx, state);
	pmustall_hw_put(hw, ctx->samples);
	pmustall_hw_set_paused(hw, false);
	pmustall_hw_leave(hw);
	/* Pairs with the acquire in add_if_settled(): the totals are final. */
	smp_store_release(&ctx->changing, false);
}

void pmustall_cpu_start(struct pmustall_cpu_context *ctx, enum pmustall_notice_kind notice)
{
	if (ctx->state != PMUSTALL_READY)
		return;
	hlist_add_head(&ctx->on_cpu, this_cpu_ptr(&contexts));
	go_live(ctx, notice);
}

void pmustall_cpu_stop(struct pmustall_cpu_context *ctx, enum pmustall_notice_kind notice)
{
	if (!pmustall_is_live(ctx))
		return;
	hlist_del(&ctx->on_cpu);
	settle(ctx, notice, PMUSTALL_READY);
}

void pmustall_cpu_stop_all(void)
{
	struct pmustall_cpu_context *ctx;
	struct hlist_node *next;

	hlist_for_each_entry_safe(ctx, next, this_cpu_ptr(&contexts), on_cpu)
		pmustall_cpu_stop(ctx, 0);
}

void pmustall_cpu_suspend(void)
{
	struct pmustall_cpu_context *ctx;

	hlist_for_each_entry(ctx, this_cpu_ptr(&contexts), on_cpu)
		settle(ctx, PMUSTALL_NOTICE_SUSPEND, PMUSTALL_SUSPENDED);
}

void pmustall_cpu_resume(void)
{
	struct pmustall_cpu_context *ctx;

	hlist_for_each_entry(ctx, this_cpu_ptr(&contexts), on_cpu)
		if (ctx->state == PMUSTALL_SUSPENDED)
			go_live(ctx, PMUSTALL_NOTICE_RESUME);
}
