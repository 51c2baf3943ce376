/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One measurement on one CPU: its events, its time and its ring.
 *
 * While it is live only that CPU changes it, between pmustall_hw_enter() and pmustall_hw_leave().
 */
#ifndef PMUSTALL_CONTEXT_H
#define PMUSTALL_CONTEXT_H

#include <linux/hrtimer.h>
#include <linux/prandom.h>

#include "buffer.h"
#include "hw.h"
#include "throttle.h"

/*
 * Every state that a context can be in. It moves one step at a time, except that a stop goes
 * from any live state to READY or SUSPENDED, and MISSING lies beside UNCLAIMED.
 */
enum pmustall_state {
	PMUSTALL_UNCLAIMED, /* the measurement is stopped, or the CPU is offline; hw is NULL */
	PMUSTALL_MISSING, /* the same, although it should run: the CPU came online and was refused */
	PMUSTALL_CLAIMED, /* it has a hw */
	PMUSTALL_READY, /* and each event has a place that no other measurement contests */
	PMUSTALL_SUSPENDED, /* the same, and it goes live again when the machine resumes */
	/* The live ones: */
	PMUSTALL_UNLOADED, /* another measurement's events may be on its counters */
	PMUSTALL_LOADED, /* its current slice is on the counters, but the target is not running */
	PMUSTALL_ON_TARGET, /* what they count is the target's */
};

/* What every wake-up of an idle CPU needs comes first, to disturb few of the target's cache lines. */
struct pmustall_rotation {
	struct hlist_node node; /* in one of the lists of pmustall_rotations */
	u64 began; /* the current slice, in enabled time */
	unsigned long stale_at; /* the jiffy from which going idle ends it */
	u64 idle_work; /* since it began */
	u32 length; /* planned for it */
	u32 cost; /* of a rotation, in nanoseconds */
	bool resting; /* the idle task runs, and the timer does not */
	u16 nr_slices;
	u16 turn; /* index into order */
	u32 mean; /* of planned lengths */
	u32 sequence;
	struct hrtimer timer;
	unsigned long started_at; /* in jiffies */
	struct rnd_state random;
	u8 order[PMUSTALL_EVENT_LIMIT];
};

#define PMUSTALL_NO_SLICE (PMUSTALL_EVERY_SLICE - 1)

struct pmustall_residency {
	struct hlist_node node;
	u64 reported_at;
	u64 entered_at; /* 0 outside an idle state */
	u64 idle; /* since reported_at */
};

struct pmustall_cpu_context {
	struct pmustall_hw *hw;
	struct pmustall_measurement *m;
	struct task_struct *task; /* that the target last brought here */
	u64 enabled; /* up to ticking_since */
	u64 ticking_since;
	struct pmustall_hw_event *slice; /* the first event of the current one */
	u32 cpu;
	u32 flags; /* this and the next four are the measurement's, copied for the interrupt */
	u16 nr_events;
	u16 max_sample_bytes;
	u16 max_stack;
	bool has_rare_sections;
	u8 state; /* enum pmustall_state */
	bool ticking; /* enabled time passes */
	bool changing; /* the totals may be; see counts.c */
	bool rotates;
	struct pmustall_rotation rotation;

	bool samples; /* any event does */
	u64 slice_counters;
	struct pid_namespace *pid_ns;
	struct pmustall_buffer buffer;
	struct pmustall_throttler throttle;

	/* From the plan. They outlast the CPU's absence, so that it finds its place kept. */
	u16 slice_of
		[PMUSTALL_EVENT_LIMIT]; /* each event's, apart from it so as to be quick to search */
	u64 uses; /* counters and other registers, in any slice */
	u64 leaks; /* the counters of the events that do */
	enum pmustall_thread thread;
	/* What the last START found, for CPU_INFO: */
	struct pmustall_unusable unusable;
	u64 taken;

	/* counts.c's, under the measurement's lock: */
	bool asked;
	bool was_missing;
	bool missing_at_read;
	u32 missed_reads;

	struct hlist_node on_cpu; /* cpu.c's list */
	struct hlist_node on_hw; /* hw->contexts */
	struct hlist_node on_target; /* switch.c's two lists */
	struct hlist_node polled;
	struct pmustall_residency residency;
	struct rcu_head rcu;
	struct pmustall_hw_event events[];
};

#define for_each_event(hwc, ctx)                            \
	for (struct pmustall_hw_event *hwc = (ctx)->events; \
	     hwc < (ctx)->events + (ctx)->nr_events; hwc++)

#define for_each_in_slice(hwc, ctx) \
	for (struct pmustall_hw_event *hwc = (ctx)->slice; hwc; hwc = hwc->next)

static inline bool pmustall_is_live(const struct pmustall_cpu_context *ctx)
{
	return ctx->state >= PMUSTALL_UNLOADED;
}

static inline void pmustall_set_state(struct pmustall_cpu_context *ctx, enum pmustall_state state)
{
	WRITE_ONCE(ctx->state, state);
}

static inline u64 pmustall_enabled_time(const struct pmustall_cpu_context *ctx, u64 now)
{
	return ctx->enabled + (ctx->ticking ? now - ctx->ticking_since : 0);
}

static inline void pmustall_set_ticking(struct pmustall_cpu_context *ctx, bool ticking, u64 now)
{
	ctx->enabled = pmustall_enabled_time(ctx, now);
	ctx->ticking_since = now;
	ctx->ticking = ticking;
}

/* Before the first change to the totals since they were last settled. */
void pmustall_totals_will_change(struct pmustall_cpu_context *ctx);

/* Makes @slice the current one, or none with PMUSTALL_NO_SLICE. If loaded, halt first. */
void pmustall_context_turn(struct pmustall_cpu_context *ctx, u16 slice);

/* Puts the context on its counters ahead of its target, if nobody else is on them. */
void pmustall_context_preload(struct pmustall_cpu_context *ctx);

/* While halted. */
void pmustall_context_unload(struct pmustall_cpu_context *ctx);

/* The target's @task is about to run; the target stops running. */
void pmustall_context_switch_in(struct pmustall_cpu_context *ctx, struct task_struct *task);
void pmustall_context_switch_out(struct pmustall_cpu_context *ctx);

#endif
