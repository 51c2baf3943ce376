// SPDX-License-Identifier: GPL-2.0
#include "measurement.h"
#include "plan.h"
#include "topology.h"

/* Too large for the stack. Most CPUs pose the problem of the one before, so its answer is kept. */
static DEFINE_MUTEX(lock);
static struct pmustall_demand demands[PMUSTALL_EVENT_LIMIT];
static struct pmustall_assignment trial;
static struct {
	struct pmustall_demand demands[PMUSTALL_EVENT_LIMIT];
	unsigned int nr;
	u64 usable;
	struct pmustall_assignment assignment;
	enum pmustall_reason reason;
} last;

static enum pmustall_reason assign(unsigned int nr, u64 usable)
{
	size_t size = nr * sizeof(*demands);

	if (nr != last.nr || usable != last.usable || memcmp(demands, last.demands, size)) {
		memcpy(last.demands, demands, size);
		last.nr = nr;
		last.usable = usable;
		last.reason = pmustall_assign(demands, nr, usable, &last.assignment);
	}
	return last.reason;
}

/* @event as @cpu's core type encodes it, or NULL if that type lacks it. */
static const struct pmustall_encoding *encoding_on(unsigned int cpu,
						   const struct pmustall_event *event)
{
	u32 core_type = pmustall_cpu_facts(cpu)->core_type;

	if (!event->core_types)
		return &event->encodings[0];
	return event->core_types & BIT(core_type) ? &event->encodings[core_type] : NULL;
}

static enum pmustall_reason translate(const struct pmustall_cpu_context *ctx,
				      struct pmustall_hw_event *hwc,
				      struct pmustall_refusal *refusal)
{
	const struct pmustall_event *event = &ctx->m->events[hwc->number];
	const struct pmustall_encoding *encoding = encoding_on(ctx->cpu, event);
	struct pmustall_setup *setup = &hwc->setup;
	enum pmustall_reason reason;

	memset(setup, 0, sizeof(*setup));
	setup->min_period = 2;
	setup->period_step = 1;
	hwc->hides_kernel = ctx->m->hide_kernel;
	if (!encoding) {
		setup->demand.flags = PMUSTALL_DEMAND_ABSENT;
		return PMUSTALL_REASON_NONE;
	}
	reason = ctx->m->pmu->translate(ctx->cpu, event, encoding, setup, refusal);
	setup->demand.group = event->group;
	setup->demand.counters &= encoding->counters ?: U64_MAX;
	if (event->flags & PMUSTALL_EVENT_ALONE)
		setup->demand.flags |= PMUSTALL_DEMAND_ALONE;
	return reason;
}

/* A sibling is remembered, since it may be offline for now, as in a resume. */
static void meet_sibling(struct pmustall_cpu_context *ctx, struct pmustall_plan *plan)
{
	const struct pmustall_measurement *m = ctx->m;
	int id = m->pmu->sibling ? m->pmu->sibling(ctx->cpu) : -1;

	if (id >= 0 && cpumask_test_cpu(id, m->cpu_mask)) {
		const struct pmustall_cpu_context *sibling = m->contexts[id];

		ctx->thread = id < ctx->cpu ? PMUSTALL_SECOND_THREAD : PMUSTALL_FIRST_THREAD;
		plan->sibling_runs_alone = sibling && sibling->state >= PMUSTALL_READY &&
					   sibling->thread == PMUSTALL_ONLY_THREAD;
	}
	plan->thread = ctx->thread;
}

static void avoid_taken(struct pmustall_cpu_context *ctx, u64 taken)
{
	for_each_event(hwc, ctx) {
		struct pmustall_demand *demand = &demands[hwc->number];

		if (hwc->setup.needs & taken)
			demand->counters = 0;
		if (demand->flags & PMUSTALL_DEMAND_ALONE && taken & PMUSTALL_GENERAL_COUNTERS)
			demand->counters &= ~PMUSTALL_GENERAL_COUNTERS;
	}
}

/* An event without a counter is refused in the name of one that it could have had. */
static enum pmustall_reason blame_counter(const struct pmustall_hw *hw, u64 wanted,
					  enum pmustall_reason reason,
					  struct pmustall_refusal *refusal)
{
	if (wanted & hw->unusable.held) {
		refusal->counter = __ffs64(wanted & hw->unusable.held);
		refusal->reg = hw->held_by[refusal->counter].reg;
		refusal->value = hw->held_by[refusal->counter].value;
		return PMUSTALL_REASON_COUNTER_HELD;
	}
	if (wanted & hw->unusable.dead) {
		refusal->counter = __ffs64(wanted & hw->unusable.dead);
		return PMUSTALL_REASON_COUNTER_DEAD;
	}
	return reason;
}

static enum pmustall_reason place(struct pmustall_cpu_context *ctx, u64 taken,
				  struct pmustall_refusal *refusal)
{
	const struct pmustall_hw *hw = ctx->hw;
	enum pmustall_reason reason;

	avoid_taken(ctx, taken);
	reason =
		assign(ctx->nr_events, ~(taken | (hw ? hw->unusable.held | hw->unusable.dead : 0)));
	if (!reason)
		return ctx->flags & PMUSTALL_CONFIG_SELF && last.assignment.nr_slices > 1 ?
			       PMUSTALL_REASON_SELF :
			       PMUSTALL_REASON_NONE;
	refusal->event = last.assignment.refused;
	if (!hw)
		return reason;
	return blame_counter(hw, ctx->events[refusal->event].setup.demand.counters, reason,
			     refusal);
}

static enum pmustall_reason try_plan(struct pmustall_cpu_context *ctx,
				     const struct pmustall_others *others,
				     struct pmustall_refusal *refusal)
{
	const struct pmustall_pmu *pmu = ctx->m->pmu;
	struct pmustall_plan plan = {
		.cpu = ctx->cpu,
		.nr = ctx->nr_events,
		.branches = ctx->flags & PMUSTALL_CONFIG_BRANCHES,
		.events = ctx->events,
		.demands = demands,
		.trial = &trial,
		.sibling_uses = others->sibling_uses,
		.sibling_leaks = others->sibling_leaks,
	};
	enum pmustall_reason reason;

	for_each_event(hwc, ctx) {
		reason = translate(ctx, hwc, refusal);
		if (reason) {
			refusal->event = hwc->number;
			return reason;
		}
		memcpy(&demands[hwc->number], &hwc->setup.demand, sizeof(*demands));
	}
	meet_sibling(ctx, &plan);
	reason = pmu->refine ? pmu->refine(&plan, refusal) : PMUSTALL_REASON_NONE;
	return reason ?: place(ctx, others->taken, refusal);
}

/* What no measurement that can meet @hwc's may use. */
static u64 footprint(const struct pmustall_hw_event *hwc)
{
	u64 counter = BIT_ULL(hwc->counter);
	u32 flags = hwc->setup.demand.flags;

	if (flags & PMUSTALL_DEMAND_ALONE && counter & PMUSTALL_GENERAL_COUNTERS)
		return PMUSTALL_GENERAL_COUNTERS | hwc->setup.needs;
	return counter | (flags & PMUSTALL_DEMAND_PAIR ? counter << 1 : 0) | hwc->setup.needs;
}

static void adopt(struct pmustall_cpu_context *ctx, const struct pmustall_assignment *assignment)
{
	ctx->uses = 0;
	ctx->leaks = 0;
	for_each_event(hwc, ctx) {
		hwc->supported = !(hwc->setup.demand.flags & PMUSTALL_DEMAND_ABSENT);
		ctx->slice_of[hwc->number] = PMUSTALL_NO_SLICE;
		if (!hwc->supported)
			continue;
		hwc->counter = assignment->places[hwc->number].counter;
		ctx->slice_of[hwc->number] = assignment->places[hwc->number].slice;
		ctx->m->pmu->bind(ctx->cpu, hwc);
		hwc_note_width(hwc);
		ctx->uses |= footprint(hwc);
		ctx->leaks |= hwc->setup.leaks ? BIT_ULL(hwc->counter) : 0;
	}
	ctx->rotation.nr_slices = max(assignment->nr_slices, 1U);
	ctx->rotates = assignment->nr_slices > 1;
}

/* Whether it is the others' fault that the plan failed. */
static bool fits_alone(struct pmustall_cpu_context *ctx, const struct pmustall_others *others)
{
	struct pmustall_refusal ignored = PMUSTALL_NO_REFUSAL;

	return (others->taken || others->sibling_uses) &&
	       !try_plan(ctx, &(struct pmustall_others){}, &ignored);
}

enum pmustall_reason pmustall_plan(struct pmustall_cpu_context *ctx,
				   const struct pmustall_others *others,
				   struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason;

	mutex_lock(&lock);
	reason = try_plan(ctx, others, refusal);
	if (!reason)
		adopt(ctx, &last.assignment);
	else if (fits_alone(ctx, others))
		reason = PMUSTALL_REASON_OWNED;
	mutex_unlock(&lock);
	if (reason)
		refusal->cpu = ctx->cpu;
	return reason;
}
