// SPDX-License-Identifier: GPL-2.0
/*
 * Other CPUs are reached by IPI alone. A real-time task that never yields would keep any
 * thread of theirs waiting, the hotplug thread included.
 */
#include "claim.h"
#include "measurement.h"
#include "rivals.h"
#include "topology.h"

DEFINE_MUTEX(pmustall_claim_lock);

static unsigned int nr_claims[PMUSTALL_NR_SOURCES];
static DEFINE_PER_CPU(struct pmustall_hw *, claimed[PMUSTALL_NR_SOURCES]);

bool pmustall_is_claimed(enum pmustall_source source)
{
	return nr_claims[source];
}

/* If not, nobody can be worse off for this measurement than they are already. */
static bool needs_more_cpus(const struct pmustall_measurement *m)
{
	unsigned int id;

	for_each_cpu_and(id, m->cpu_mask, cpu_online_mask)
		if (!READ_ONCE(per_cpu(claimed[m->pmu->source], id)))
			return true;
	return false;
}

enum pmustall_reason pmustall_claim(struct pmustall_measurement *m,
				    struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = PMUSTALL_REASON_NONE;

	if (!nr_claims[m->pmu->source] && m->pmu->claim)
		reason = m->pmu->claim();
	if (reason)
		return reason;
	nr_claims[m->pmu->source]++;
	if (needs_more_cpus(m))
		reason = pmustall_find_task_rival(m, refusal);
	if (reason)
		pmustall_release(m);
	return reason;
}

void pmustall_release(struct pmustall_measurement *m)
{
	if (!--nr_claims[m->pmu->source] && m->pmu->release)
		m->pmu->release();
}

static enum pmustall_reason claim_afresh(struct pmustall_cpu_context *ctx,
					 struct pmustall_refusal *refusal)
{
	const struct pmustall_pmu *pmu = ctx->m->pmu;
	struct pmustall_hw *hw = pmustall_hw_alloc(pmu, ctx->cpu);
	enum pmustall_reason reason;

	if (!hw)
		return refuse_error(refusal, -ENOMEM);
	pmustall_topology_probe(ctx->cpu);
	reason = pmu->claim_cpu ? pmu->claim_cpu(hw) : PMUSTALL_REASON_NONE;
	if (reason) {
		pmustall_hw_free(hw);
		return reason;
	}
	if (!pmu->unlimited)
		per_cpu(claimed[pmu->source], ctx->cpu) = hw;
	ctx->hw = hw;
	return PMUSTALL_REASON_NONE;
}

static void test_branches(void *data)
{
	struct pmustall_hw *hw = data;

	hw->branches_work = hw->pmu->test_branches(hw);
}

/* The test writes to the records. Whoever may be using them has passed it already. */
static bool has_branches(struct pmustall_hw *hw)
{
	if (!hw->branches_work)
		smp_call_function_single(hw->cpu, test_branches, hw, true);
	return hw->branches_work;
}

enum pmustall_reason pmustall_claim_cpu(struct pmustall_cpu_context *ctx,
					struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason;

	ctx->hw = per_cpu(claimed[ctx->m->pmu->source], ctx->cpu);
	reason = ctx->hw ? PMUSTALL_REASON_NONE : claim_afresh(ctx, refusal);
	if (!reason) {
		pmustall_set_state(ctx, PMUSTALL_CLAIMED);
		if (!ctx->hw->nr_claims++)
			reason = pmustall_find_cpu_rival(ctx, refusal);
		if (reason)
			return reason;
		if (ctx->flags & PMUSTALL_CONFIG_BRANCHES && !has_branches(ctx->hw))
			reason = PMUSTALL_REASON_NO_BRANCHES;
	}
	if (reason)
		refusal->cpu = ctx->cpu;
	return reason;
}

void pmustall_release_cpu(struct pmustall_cpu_context *ctx)
{
	struct pmustall_hw *hw = ctx->hw;

	pmustall_set_state(ctx, PMUSTALL_UNCLAIMED);
	ctx->hw = NULL;
	if (!hw || --hw->nr_claims)
		return;
	if (hw->pmu->release_cpu)
		hw->pmu->release_cpu(hw);
	per_cpu(claimed[hw->pmu->source], hw->cpu) = NULL;
	pmustall_hw_free(hw);
}

static void find_dead(void *data)
{
	struct pmustall_hw *hw = data;

	hw->pmu->save(hw);
	hw->unusable.dead = hw->pmu->find_dead(hw);
	hw->pmu->restore(hw);
}

bool pmustall_test_cpu(struct pmustall_hw *hw)
{
	if (hw->tested || !hw->pmu->find_dead)
		return false;
	smp_call_function_single(hw->cpu, find_dead, hw, true);
	hw->tested = true;
	return hw->unusable.dead;
}
