// SPDX-License-Identifier: GPL-2.0
/*
 * READ: adds up the CPUs' totals. A CPU whose totals may be changing is asked by
 * IPI, all of them at once. One that the target has not touched since it was last asked is left in peace,
 * and while that holds for all but the reader's own, their sum is not taken again.
 * So a thread that reads its own counts pays the same however many CPUs there are.
 */
#include <linux/slab.h>

#include "idle.h"
#include "measurement.h"

int pmustall_sums_init(struct pmustall_sums *sums, unsigned int nr_events)
{
	raw_spin_lock_init(&sums->adding);
	sums->reader_cpu = -1;
	sums->totals = kcalloc(nr_events, sizeof(*sums->totals), GFP_KERNEL_ACCOUNT);
	sums->scratch = kcalloc(nr_events, sizeof(*sums->scratch), GFP_KERNEL_ACCOUNT);
	sums->others = kcalloc(nr_events, sizeof(*sums->others), GFP_KERNEL_ACCOUNT);
	return sums->totals && sums->scratch && sums->others ? 0 : -ENOMEM;
}

void pmustall_sums_free(struct pmustall_sums *sums)
{
	kfree(sums->others);
	kfree(sums->scratch);
	kfree(sums->totals);
}

/* In the next three, @to = @from + @ctx, and the two may be the same. */
static __always_inline void add_counts_and_times(const struct pmustall_cpu_context *ctx,
						 u64 enabled, const struct pmustall_count *from,
						 struct pmustall_count *to)
{
	const struct pmustall_hw_event *hwc = ctx->events, *end = hwc + ctx->nr_events;
	u64 slice = enabled - ctx->rotation.began;

	do {
		to->count = from->count + hwc->count;
		if (likely(hwc->in_slice)) {
			to->enabled = from->enabled + enabled;
			to->running = from->running + hwc->running + slice;
		} else {
			to->enabled = from->enabled + (hwc->supported ? enabled : 0);
			to->running = from->running + hwc->running;
		}
		from++;
		to++;
	} while (++hwc < end);
}

static noinline void add_samples_and_flags(const struct pmustall_cpu_context *ctx, u64 enabled,
					   const struct pmustall_count *from,
					   struct pmustall_count *to)
{
	for (unsigned int i = 0; i < ctx->nr_events; i++) {
		const struct pmustall_hw_event *hwc = &ctx->events[i];

		to[i].samples = from[i].samples + hwc->samples;
		to[i].lost = from[i].lost + hwc->lost;
		to[i].invalidations = from[i].invalidations + hwc->invalidations;
		to[i].flags = from[i].flags | (to[i].invalidations ? PMUSTALL_COUNT_INVALID : 0);
		if (hwc->saw_guest)
			to[i].flags |= PMUSTALL_COUNT_GUESTS;
		if (enabled && !hwc->supported && !(to[i].flags & PMUSTALL_COUNT_UNSUPPORTED))
			to[i].flags |= PMUSTALL_COUNT_PARTIAL;
	}
}

static void add_one(const struct pmustall_cpu_context *ctx, u64 enabled,
		    const struct pmustall_count *from, struct pmustall_count *to)
{
	add_counts_and_times(ctx, enabled, from, to);
	add_samples_and_flags(ctx, enabled, from, to);
}

/* Brings @ctx up to date and returns its enabled time. Its totals hold still until end_read(). */
static __always_inline u64 begin_read(struct pmustall_cpu_context *ctx, struct pmustall_hw *hw)
{
	pmustall_hw_enter(hw);
	pmustall_hw_audit(hw);
	return pmustall_enabled_time(ctx, pmustall_now());
}

static __always_inline void end_read(struct pmustall_cpu_context *ctx, struct pmustall_hw *hw)
{
	ctx->changing = ctx->state == PMUSTALL_ON_TARGET;
	pmustall_hw_leave(hw);
}

static void add_here(void *data)
{
	struct pmustall_measurement *m = data;
	struct pmustall_cpu_context *ctx = m->contexts[smp_processor_id()];
	struct pmustall_sums *sums = &m->sums;
	bool live = pmustall_is_live(ctx);
	u64 enabled = live ? begin_read(ctx, ctx->hw) : ctx->enabled;

	raw_spin_lock(&sums->adding);
	add_one(ctx, enabled, sums->totals, sums->totals);
	raw_spin_unlock(&sums->adding);
	if (live) {
		pmustall_residency_flush(ctx);
		end_read(ctx, ctx->hw);
	}
	ctx->asked = false;
	if (live && ctx == sums->reader)
		sums->reader_cpu = ctx->cpu;
	else if (ctx->changing)
		pmustall_sums_outdate(sums);
}

static bool add_if_settled(struct pmustall_sums *sums, const struct pmustall_cpu_context *ctx)
{
	/* Pairs with the release in cpu.c. */
	if (smp_load_acquire(&ctx->changing))
		return false;
	add_one(ctx, ctx->enabled, sums->totals, sums->scratch);
	/* Pairs with pmustall_totals_will_change(): if a total moved, the flag shows it. */
	smp_rmb();
	if (READ_ONCE(ctx->changing))
		return false;
	swap(sums->totals, sums->scratch);
	return true;
}

static bool is_asked(int cpu, void *data)
{
	const struct pmustall_measurement *m = data;

	return m->contexts[cpu]->asked;
}

/* Adds those of the asked contexts that need no IPI. Returns whether any is left. */
static bool add_settled(struct pmustall_measurement *m)
{
	bool left = false;
	unsigned int id;

	for_each_cpu(id, m->cpu_mask) {
		struct pmustall_cpu_context *ctx = m->contexts[id];

		ctx->asked = ctx->asked && !add_if_settled(&m->sums, ctx);
		left |= ctx->asked;
	}
	return left;
}

/* An IPI misses only a CPU that has just gone offline, and so has settled. */
static void add_asked(struct pmustall_measurement *m)
{
	while (add_settled(m))
		on_each_cpu_cond_mask(is_asked, add_here, m, true, m->cpu_mask);
}

/* A gap that lasts spoils every interval, so each READ counts as one more invalidation. */
static u32 count_gap(struct pmustall_sums *sums, u32 *reads, bool missing)
{
	if (missing) {
		++*reads;
		pmustall_sums_outdate(sums);
	}
	return *reads;
}

static void note_plan(const struct pmustall_cpu_context *ctx, struct pmustall_count *totals)
{
	for (unsigned int i = 0; i < ctx->nr_events; i++) {
		if (!ctx->events[i].supported)
			continue;
		totals[i].flags &= ~PMUSTALL_COUNT_UNSUPPORTED;
		if (ctx->rotates && ctx->slice_of[i] != PMUSTALL_EVERY_SLICE)
			totals[i].flags |= PMUSTALL_COUNT_MULTIPLEXED;
	}
}

/* Zero, with the flags that follow from the plans of CPUs @first to @end - 1, which are asked. */
static void begin_sum(struct pmustall_measurement *m, unsigned int first, unsigned int end)
{
	u32 gaps = count_gap(&m->sums, &m->target.missed_reads, READ_ONCE(m->target.missed));
	struct pmustall_count *totals = m->sums.totals;
	bool incomplete = gaps;

	m->sums.reader_cpu = -1;
	for (unsigned int i = 0; i < m->nr_events; i++)
		totals[i] = (struct pmustall_count){ .flags = PMUSTALL_COUNT_UNSUPPORTED };
	for (unsigned int id = first; id < end; id++) {
		struct pmustall_cpu_context *ctx = m->contexts[id];
		bool missing;

		if (!ctx)
			continue;
		ctx->asked = ctx != m->sums.reader;
		note_plan(ctx, totals);
		missing = READ_ONCE(ctx->state) == PMUSTALL_MISSING;
		/* The interval in which the gap ends has some of it too. */
		gaps += count_gap(&m->sums, &ctx->missed_reads, missing || ctx->missing_at_read);
		ctx->missing_at_read = missing;
		incomplete |= READ_ONCE(ctx->was_missing);
	}
	for (unsigned int i = 0; i < m->nr_events; i++) {
		totals[i].flags |= incomplete ? PMUSTALL_COUNT_INCOMPLETE : 0;
		totals[i].invalidations = gaps;
	}
}

static noinline int sum_one_cpu(struct pmustall_measurement *m, int id)
{
	if (id < 0 || id >= nr_cpu_ids || !m->contexts[id])
		return -ENXIO;
	m->sums.reader = NULL;
	begin_sum(m, id, id + 1);
	while (!add_if_settled(&m->sums, m->contexts[id]) &&
	       smp_call_function_single(id, add_here, m, true))
		cpu_relax();
	m->contexts[id]->asked = false;
	return 0;
}

static noinline void sum_afresh(struct pmustall_measurement *m)
{
	struct pmustall_sums *sums = &m->sums;

	/* Only a guess at where the next READ will run, so we may be moved. */
	sums->reader = m->contexts[raw_smp_processor_id()];
	/* Pairs with pmustall_sums_outdate(). */
	smp_store_mb(sums->stale, false);
	begin_sum(m, 0, nr_cpu_ids);
	add_asked(m);
	memcpy(sums->others, sums->totals, m->nr_events * sizeof(*sums->totals));
	if (!sums->reader)
		return;
	sums->reader->asked = true;
	add_asked(m);
}

/* The totals are those of the last READ, of which only this CPU's part can be old. */
static __always_inline void sum_again(struct pmustall_sums *sums)
{
	struct pmustall_cpu_context *ctx = sums->reader;
	struct pmustall_hw *hw = ctx->hw;
	u64 enabled = begin_read(ctx, hw);

	add_counts_and_times(ctx, enabled, sums->others, sums->totals);
	if (hw->eventful)
		add_samples_and_flags(ctx, enabled, sums->others, sums->totals);
	end_read(ctx, hw);
}

int pmustall_gather(struct pmustall_measurement *m, int only)
{
	if (unlikely(only != PMUSTALL_ALL_CPUS))
		return sum_one_cpu(m, only);
	local_irq_disable();
	/* A context that stops makes the sums stale, so the reader's is still live. */
	if (likely(m->sums.reader_cpu == smp_processor_id() && !READ_ONCE(m->sums.stale))) {
		sum_again(&m->sums);
		local_irq_enable();
		return 0;
	}
	local_irq_enable();
	sum_afresh(m);
	return 0;
}
