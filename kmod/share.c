// SPDX-License-Identifier: GPL-2.0
/*
 * The counters are divided when a measurement starts, and never again. A newcomer gets what
 * is left by those whose targets can meet its own, and multiplexes on that. Nobody takes turns
 * with another measurement, so a newcomer cannot change a running one's counts or their error.
 */
#include "claim.h"
#include "plan.h"
#include "share.h"
#include "topology.h"

LIST_HEAD(pmustall_running);
static unsigned int nr_running;
/* For INFO, which must not wait for someone's START. */
static DEFINE_MUTEX(list_lock);

/* The measurements that the one being planned can meet, oldest first. */
static LIST_HEAD(met);

static void find_met(struct pmustall_measurement *m)
{
	struct pmustall_measurement *other;

	INIT_LIST_HEAD(&met);
	list_for_each_entry(other, &pmustall_running, in_running)
		if (other != m && pmustall_targets_meet(m, other))
			list_add_tail(&other->in_met, &met);
}

/* @other's context on @cpu, if it competes with @ctx for registers. */
static const struct pmustall_cpu_context *competitor(const struct pmustall_cpu_context *ctx,
						     const struct pmustall_measurement *other,
						     int cpu)
{
	const struct pmustall_pmu *pmu = ctx->m->pmu;

	return other != ctx->m && other->pmu == pmu && !pmu->unlimited ? other->contexts[cpu] :
									 NULL;
}

static int sibling_of(const struct pmustall_cpu_context *ctx)
{
	return ctx->m->pmu->sibling ? ctx->m->pmu->sibling(ctx->cpu) : -1;
}

/* On the sibling any measurement counts, since the two threads run different tasks at once. */
static struct pmustall_others survey(const struct pmustall_cpu_context *ctx)
{
	const struct pmustall_measurement *other;
	const struct pmustall_cpu_context *theirs;
	struct pmustall_others others = {};
	int sibling = sibling_of(ctx);

	list_for_each_entry(other, &met, in_met) {
		theirs = competitor(ctx, other, ctx->cpu);
		others.taken |= theirs ? theirs->uses : 0;
	}
	if (sibling < 0)
		return others;
	list_for_each_entry(other, &pmustall_running, in_running) {
		theirs = competitor(ctx, other, sibling);
		others.sibling_uses |= theirs ? theirs->uses : 0;
		others.sibling_leaks |= theirs ? theirs->leaks : 0;
	}
	return others;
}

static bool holds(const struct pmustall_cpu_context *theirs, u64 wanted)
{
	return theirs && theirs->uses & wanted;
}

/* The oldest measurement that has any of @wanted from @ctx, or NULL. */
static const struct pmustall_measurement *find_holder(const struct pmustall_cpu_context *ctx,
						      u64 wanted)
{
	const struct pmustall_measurement *other;
	int sibling = sibling_of(ctx);

	list_for_each_entry(other, &met, in_met)
		if (holds(competitor(ctx, other, ctx->cpu), wanted))
			return other;
	list_for_each_entry(other, &pmustall_running, in_running)
		if (sibling >= 0 && holds(competitor(ctx, other, sibling), wanted))
			return other;
	return NULL;
}

static pid_t starter_in(const struct pmustall_measurement *m, struct pid_namespace *ns)
{
	return pid_nr_ns(m->starter, ns) ?: -1;
}

/* The refused event's own registers say best who is in its way. */
static void name_holder(const struct pmustall_cpu_context *ctx, struct pmustall_refusal *refusal)
{
	const struct pmustall_measurement *holder = NULL;
	int event = refusal->event;

	if (event >= 0)
		holder = find_holder(ctx, ctx->events[event].setup.needs) ?:
				 find_holder(ctx, ctx->events[event].setup.demand.counters);
	holder = holder ?: find_holder(ctx, U64_MAX);
	*refusal = PMUSTALL_NO_REFUSAL;
	refusal->event = event;
	refusal->cpu = ctx->cpu;
	refusal->pid = holder ? starter_in(holder, ctx->pid_ns) : -1;
}

static unsigned int nr_older_samplers(const struct pmustall_cpu_context *ctx)
{
	const struct pmustall_measurement *other;
	unsigned int nr = 0;

	list_for_each_entry(other, &met, in_met) {
		const struct pmustall_cpu_context *theirs = other->contexts[ctx->cpu];

		nr += theirs && theirs->samples && theirs->state >= PMUSTALL_READY;
	}
	return nr;
}

static enum pmustall_reason plan_cpu(struct pmustall_cpu_context *ctx,
				     struct pmustall_refusal *refusal)
{
	struct pmustall_others others = survey(ctx);
	enum pmustall_reason reason = pmustall_plan(ctx, &others, refusal);

	if (ctx->hw)
		ctx->unusable = ctx->hw->unusable;
	if (reason == PMUSTALL_REASON_OWNED)
		name_holder(ctx, refusal);
	return reason;
}

static enum pmustall_reason claim_and_plan(struct pmustall_cpu_context *ctx,
					   struct pmustall_refusal *refusal)
{
	return pmustall_claim_cpu(ctx, refusal) ?: plan_cpu(ctx, refusal);
}

static enum pmustall_reason make_ready(struct pmustall_cpu_context *ctx,
				       struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = PMUSTALL_REASON_NONE;

	if (pmustall_test_cpu(ctx->hw))
		reason = plan_cpu(ctx, refusal);
	if (reason)
		return reason;
	throttle_share(&ctx->throttle.budget, nr_older_samplers(ctx));
	pmustall_set_state(ctx, PMUSTALL_READY);
	return PMUSTALL_REASON_NONE;
}

static void give_up_cpu(struct pmustall_cpu_context *ctx)
{
	pmustall_release_cpu(ctx);
	ctx->uses = 0;
	ctx->leaks = 0;
}

enum pmustall_reason pmustall_admit_cpu(struct pmustall_cpu_context *ctx)
{
	struct pmustall_refusal refusal = PMUSTALL_NO_REFUSAL;
	enum pmustall_reason reason;

	find_met(ctx->m);
	reason = claim_and_plan(ctx, &refusal) ?: make_ready(ctx, &refusal);
	if (reason)
		give_up_cpu(ctx);
	return reason;
}

static void give_up_cpus(struct pmustall_measurement *m)
{
	unsigned int id;

	for_each_cpu(id, m->cpu_mask)
		give_up_cpu(m->contexts[id]);
}

/* Every CPU is planned before any is tested, so that most refusals write no register. */
static enum pmustall_reason plan_cpus(struct pmustall_measurement *m,
				      struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = PMUSTALL_REASON_NONE;
	unsigned int id;

	find_met(m);
	for_each_cpu(id, m->cpu_mask) {
		/* CONFIGURE's plan took no account of the others, and reserves nothing. */
		give_up_cpu(m->contexts[id]);
		m->contexts[id]->taken = survey(m->contexts[id]).taken & PMUSTALL_ALL_COUNTERS;
	}
	for_each_cpu_and(id, m->cpu_mask, cpu_online_mask)
		reason = reason ?: claim_and_plan(m->contexts[id], refusal);
	/* Or an offline CPU's counters could be gone by the time that it comes back. */
	for_each_cpu(id, m->cpu_mask)
		if (!reason && !cpu_online(id) && pmustall_cpu_facts(id))
			reason = plan_cpu(m->contexts[id], refusal);
	for_each_cpu_and(id, m->cpu_mask, cpu_online_mask)
		reason = reason ?: make_ready(m->contexts[id], refusal);
	if (reason)
		give_up_cpus(m);
	return reason;
}

enum pmustall_reason pmustall_admit(struct pmustall_measurement *m,
				    struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason;

	if (nr_running == PMUSTALL_MAX_MEASUREMENTS)
		return refuse_value(refusal, PMUSTALL_REASON_MEASUREMENT_LIMIT,
				    PMUSTALL_MAX_MEASUREMENTS);
	reason = plan_cpus(m, refusal);
	if (reason)
		return reason;
	m->starter = get_pid(task_tgid(current));
	mutex_lock(&list_lock);
	list_add_tail(&m->in_running, &pmustall_running);
	nr_running++;
	mutex_unlock(&list_lock);
	return PMUSTALL_REASON_NONE;
}

void pmustall_dismiss(struct pmustall_measurement *m)
{
	give_up_cpus(m);
	mutex_lock(&list_lock);
	list_del(&m->in_running);
	nr_running--;
	mutex_unlock(&list_lock);
	put_pid(m->starter);
}

void pmustall_describe_running(struct pmustall_info *info, struct pid_namespace *ns)
{
	const struct pmustall_measurement *oldest;

	mutex_lock(&list_lock);
	oldest = list_first_entry_or_null(&pmustall_running, struct pmustall_measurement,
					  in_running);
	info->owner_pid = oldest ? starter_in(oldest, ns) : 0;
	info->nr_measurements = nr_running;
	info->max_measurements = PMUSTALL_MAX_MEASUREMENTS;
	mutex_unlock(&list_lock);
}
