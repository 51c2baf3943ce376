// SPDX-License-Identifier: GPL-2.0
/*
 * Each round visits every slice once, in a fresh random order and for a random
 * time, so that no rhythm of the workload can keep step with it. Slices are
 * measured in enabled time: one goes on where it was when the target runs again.
 */
#include <linux/hash.h>
#include <linux/moduleparam.h>
#include <linux/random.h>

#include "measurement.h"
#include "record.h"
#include "rotate.h"

#define MIN_SLICE (200 * NSEC_PER_USEC)
#define MAX_SLICE (4 * NSEC_PER_MSEC)
/* A slice grows to 1/2048 of the time so far; by then there are enough for a tight interval. */
#define SLICE_GROWTH_SHIFT 11
/* And lasts this many times what a rotation takes, which in a VM may be 100 us and more. */
#define SLICE_PER_COST 32
/* Between short wake-ups a rotation evicts much of what they need, so it comes less often. */
#define MIN_IDLE_SLICE (4 * MIN_SLICE)
/* A CPU that hardly works still needs turns, so a round ends after 1/8 of the run by the clock. */
#define PATIENCE_DIVISOR 8
#define MAX_PATIENCE (HZ / 8UL)

DEFINE_PER_CPU(struct pmustall_rotations, pmustall_rotations);

static unsigned int seed;
module_param(seed, uint, 0644);
MODULE_PARM_DESC(seed, "Makes the order and lengths of multiplexing repeatable; 0 for random ones");

static u32 random_below(struct pmustall_rotation *rotation, u32 limit)
{
	return reciprocal_scale(prandom_u32_state(&rotation->random), limit);
}

static void begin_round(struct pmustall_rotation *rotation)
{
	rotation->turn = 0;
	for (unsigned int i = 0; i < rotation->nr_slices; i++) {
		unsigned int other = random_below(rotation, i + 1);

		rotation->order[i] = rotation->order[other];
		rotation->order[other] = i;
	}
}

/* In jiffies. */
static unsigned long patience(const struct pmustall_rotation *rotation)
{
	unsigned long round = (jiffies - rotation->started_at) / PATIENCE_DIVISOR;

	return 1 + min(round / rotation->nr_slices, MAX_PATIENCE);
}

static void begin_slice(struct pmustall_cpu_context *ctx, u64 now)
{
	struct pmustall_rotation *rotation = &ctx->rotation;
	u32 mean, least = rotation->resting ? MIN_IDLE_SLICE : MIN_SLICE;

	rotation->idle_work = 0;
	rotation->began = pmustall_enabled_time(ctx, now);
	mean = clamp_t(u64, rotation->began >> SLICE_GROWTH_SHIFT, least, MAX_SLICE);
	rotation->mean = max(mean, rotation->cost * SLICE_PER_COST);
	rotation->length = rotation->mean / 2 + random_below(rotation, rotation->mean);
	rotation->stale_at = jiffies + patience(rotation);
	pmustall_context_turn(ctx, rotation->order[rotation->turn]);
}

static void record_slice(struct pmustall_cpu_context *ctx, u64 duration, u64 now)
{
	u32 offset = pmustall_slice_bytes(ctx->nr_events);
	u16 size = offset + hweight64(ctx->slice_counters) * sizeof(u64);
	struct pmustall_slice *slice = pmustall_reserve(ctx, PMUSTALL_RECORD_SLICE, size, now);
	u64 *counts = (void *)slice + offset;

	if (!slice)
		return;
	memset(&slice->duration, 0, offset - offsetof(struct pmustall_slice, duration));
	slice->duration = duration;
	slice->sequence = ctx->rotation.sequence;
	slice->planned = duration < ctx->rotation.length ? ctx->rotation.mean :
							   ctx->rotation.length;
	slice->idle_work = ctx->rotation.idle_work;
	slice->counts_offset = offset;
	for_each_in_slice(hwc, ctx) {
		unsigned int word = hwc->number / 64;

		*(word ? &slice->more_events[word - 1] : &slice->events) |=
			BIT_ULL(hwc->number % 64);
		*counts++ = hwc->count - hwc->count_before_slice;
	}
	pmustall_commit(&ctx->buffer, size);
}

static void end_slice(struct pmustall_cpu_context *ctx, u64 now)
{
	u64 duration = pmustall_enabled_time(ctx, now) - ctx->rotation.began;

	if (ctx->rotates && duration) {
		record_slice(ctx, duration, now);
		ctx->rotation.sequence++;
	}
	for_each_in_slice(hwc, ctx) {
		hwc->running += duration;
		hwc->count_before_slice = hwc->count;
	}
}

/* A running mean, in which a rotation that the host interrupted counts for little. */
static void note_cost(struct pmustall_rotation *rotation, u64 took)
{
	u32 most = rotation->cost ? 4 * rotation->cost : MIN_SLICE;

	took = min_t(u64, took, min_t(u32, most, MAX_SLICE / 4));
	rotation->cost = rotation->cost ? (7 * rotation->cost + (u32)took) / 8 : took;
}

void pmustall_rotate(struct pmustall_cpu_context *ctx)
{
	u64 now, began = pmustall_now();

	pmustall_hw_audit(ctx->hw);
	pmustall_hw_halt(ctx->hw);
	now = pmustall_now();
	end_slice(ctx, now);
	if (++ctx->rotation.turn == ctx->rotation.nr_slices)
		begin_round(&ctx->rotation);
	begin_slice(ctx, now);
	pmustall_hw_load(ctx->hw);
	note_cost(&ctx->rotation, pmustall_now() - began);
}

static enum hrtimer_restart slice_expired(struct hrtimer *timer)
{
	struct pmustall_cpu_context *ctx =
		container_of(timer, struct pmustall_cpu_context, rotation.timer);

	/* Leaving the target does not cancel the timer, which would cost at every switch. */
	if (!ctx->ticking)
		return HRTIMER_NORESTART;
	pmustall_hw_enter(ctx->hw);
	pmustall_rotate(ctx);
	pmustall_hw_leave(ctx->hw);
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), ctx->rotation.length));
	return HRTIMER_RESTART;
}

void pmustall_rotation_resume(struct pmustall_cpu_context *ctx)
{
	struct pmustall_rotation *rotation = &ctx->rotation;
	s64 left;

	if (rotation->resting || hrtimer_is_queued(&rotation->timer))
		return;
	if (hlist_unhashed(&rotation->node) && ctx->m->target.kind != PMUSTALL_TARGET_CPUS)
		hlist_add_head(&rotation->node, this_cpu_ptr(&pmustall_rotations.timed));
	left = rotation->began + rotation->length - pmustall_enabled_time(ctx, ktime_get_ns());
	hrtimer_start(&rotation->timer, max_t(s64, left, NSEC_PER_USEC),
		      HRTIMER_MODE_REL_PINNED_HARD);
}

void pmustall_rotation_sleep(struct pmustall_cpu_context *ctx)
{
	hrtimer_try_to_cancel(&ctx->rotation.timer);
}

void pmustall_rotation_start(struct pmustall_cpu_context *ctx)
{
	struct pmustall_rotation *rotation = &ctx->rotation;
	bool around_idle = ctx->rotates && ctx->m->rotates_around_idle &&
			   ctx->m->target.kind == PMUSTALL_TARGET_CPUS;

	if (around_idle)
		hlist_add_head(&rotation->node, this_cpu_ptr(&pmustall_rotations.around_idle));
	rotation->started_at = jiffies;
	rotation->resting = around_idle && is_idle_task(current);
	begin_round(rotation);
	begin_slice(ctx, pmustall_now());
}

void pmustall_rotation_stop(struct pmustall_cpu_context *ctx)
{
	pmustall_rotation_sleep(ctx);
	hlist_del_init(&ctx->rotation.node);
	end_slice(ctx, pmustall_now());
	pmustall_context_turn(ctx, PMUSTALL_NO_SLICE);
}

void pmustall_rotation_init(struct pmustall_cpu_context *ctx)
{
	static atomic_t nr_contexts;
	u64 chosen = READ_ONCE(seed);

	/* Each context gets a sequence of its own, or repeated runs would share their error. */
	if (chosen)
		chosen = hash_64(chosen << 32 | (u32)atomic_inc_return(&nr_contexts), 32) + 1ULL;
	hrtimer_setup(&ctx->rotation.timer, slice_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	prandom_seed_state(&ctx->rotation.random, chosen ?: get_random_u64());
}
