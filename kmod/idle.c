// SPDX-License-Identifier: GPL-2.0
/*
 * A halted CPU takes no samples, so the share of idle samples says nothing of idle
 * time; the cpu_idle tracepoint does. Where the CPU sleeps with interrupts on, the
 * handler that wakes it runs before the tracepoint, and counts as idle time.
 */
#include <trace/events/power.h>

#include "idle.h"
#include "measurement.h"
#include "probe.h"
#include "record.h"

#define REPORT_INTERVAL (10 * NSEC_PER_MSEC)

/* The live contexts that ask for idle time. */
static DEFINE_PER_CPU(struct hlist_head, watchers);

static void report_residency(struct pmustall_cpu_context *ctx, u64 now)
{
	struct pmustall_residency *residency = &ctx->residency;
	struct pmustall_idle *record =
		pmustall_reserve(ctx, PMUSTALL_RECORD_IDLE, sizeof(*record), now);

	/* If it is lost, the next record covers its span too. */
	if (!record)
		return;
	record->span = now - residency->reported_at;
	record->idle = residency->idle;
	pmustall_commit(&ctx->buffer, sizeof(*record));
	residency->reported_at = now;
	residency->idle = 0;
}

static void track_residency(struct pmustall_cpu_context *ctx, bool idle, u64 now)
{
	struct pmustall_residency *residency = &ctx->residency;

	if (residency->entered_at)
		residency->idle += now - residency->entered_at;
	residency->entered_at = idle ? now : 0;
}

static void on_idle(void *data, unsigned int state, unsigned int id)
{
	bool idle = state != PWR_EVENT_EXIT;
	struct pmustall_cpu_context *ctx;
	unsigned long flags;

	local_irq_save(flags);
	hlist_for_each_entry(ctx, this_cpu_ptr(&watchers), residency.node) {
		u64 now;

		pmustall_hw_enter(ctx->hw);
		now = pmustall_now();
		track_residency(ctx, idle, now);
		if (now - ctx->residency.reported_at >= REPORT_INTERVAL)
			report_residency(ctx, now);
		pmustall_hw_leave(ctx->hw);
	}
	local_irq_restore(flags);
}

static struct pmustall_probe probes[] = { { "cpu_idle", on_idle } };
static struct pmustall_probe_set probe_set = PMUSTALL_PROBE_SET(probes);

int pmustall_residency_watch(struct pmustall_measurement *m)
{
	return m->flags & PMUSTALL_CONFIG_IDLE ? pmustall_probes_get(&probe_set) : 0;
}

void pmustall_residency_unwatch(struct pmustall_measurement *m)
{
	if (m->flags & PMUSTALL_CONFIG_IDLE)
		pmustall_probes_put(&probe_set);
}

void pmustall_residency_start(struct pmustall_cpu_context *ctx)
{
	if (!(ctx->flags & PMUSTALL_CONFIG_IDLE))
		return;
	ctx->residency = (struct pmustall_residency){ .reported_at = pmustall_now() };
	hlist_add_head(&ctx->residency.node, this_cpu_ptr(&watchers));
}

void pmustall_residency_flush(struct pmustall_cpu_context *ctx)
{
	u64 now;

	if (!(ctx->flags & PMUSTALL_CONFIG_IDLE))
		return;
	now = pmustall_now();
	track_residency(ctx, ctx->residency.entered_at, now);
	report_residency(ctx, now);
}

void pmustall_residency_stop(struct pmustall_cpu_context *ctx)
{
	if (!(ctx->flags & PMUSTALL_CONFIG_IDLE))
		return;
	hlist_del(&ctx->residency.node);
	pmustall_residency_flush(ctx);
}
