// SPDX-License-Identifier: GPL-2.0
/* The choice of a target's operations, and the simplest of them: whatever runs on the CPUs. */
#include "measurement.h"
#include "switch.h"

/* Switches matter only to keep one task's branch records from the next. */
static enum pmustall_reason cpus_init(struct pmustall_measurement *m,
				      struct pmustall_config *config)
{
	m->target.polled = m->flags & PMUSTALL_CONFIG_BRANCHES;
	return PMUSTALL_REASON_NONE;
}

static enum pmustall_reason cpus_attach(struct pmustall_measurement *m,
					struct pmustall_refusal *refusal)
{
	int error = m->target.polled ? pmustall_switches_watch() : 0;

	return error ? refuse_error(refusal, error) : PMUSTALL_REASON_NONE;
}

static void cpus_detach(struct pmustall_measurement *m)
{
	if (m->target.polled)
		pmustall_switches_unwatch();
}

static bool cpus_has(const struct pmustall_measurement *m, struct pmustall_runner runner)
{
	return true;
}

static bool cpus_meet(const struct pmustall_measurement *one,
		      const struct pmustall_measurement *other)
{
	return true;
}

static const struct pmustall_target_ops cpus_target = {
	.init = cpus_init,
	.attach = cpus_attach,
	.detach = cpus_detach,
	.has = cpus_has,
	.meets = cpus_meet,
};

static const struct pmustall_target_ops *const targets[] = {
	[PMUSTALL_TARGET_CPUS] = &cpus_target,
	[PMUSTALL_TARGET_PROCESS] = &pmustall_task_target,
	[PMUSTALL_TARGET_THREAD] = &pmustall_task_target,
#ifdef CONFIG_CGROUPS
	[PMUSTALL_TARGET_CGROUP] = &pmustall_cgroup_target,
#endif
};

static void wake_readers(struct irq_work *work)
{
	struct pmustall_measurement *m =
		container_of(work, struct pmustall_measurement, target.farewell);

	wake_up_interruptible_all(&m->readers);
}

enum pmustall_reason pmustall_target_init(struct pmustall_measurement *m,
					  struct pmustall_config *config)
{
	if (config->target >= ARRAY_SIZE(targets))
		return PMUSTALL_REASON_NO_CGROUP;
	m->target.kind = config->target;
	m->target.ops = targets[config->target];
	m->target.home = -1;
	init_irq_work(&m->target.farewell, wake_readers);
	return m->target.ops->init(m, config);
}

void pmustall_target_free(struct pmustall_measurement *m)
{
	if (!m->target.ops)
		return;
	irq_work_sync(&m->target.farewell);
	if (m->target.ops->free)
		m->target.ops->free(m);
}

/* Different kinds always can: any task may be moved into any cgroup. */
bool pmustall_targets_meet(const struct pmustall_measurement *one,
			   const struct pmustall_measurement *other)
{
	return one->target.ops != other->target.ops || one->target.ops->meets(one, other);
}
