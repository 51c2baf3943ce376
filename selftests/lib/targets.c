// SPDX-License-Identifier: GPL-2.0
/* Seeded targets of every kind. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cgroup.h"
#include "chance.h"
#include "machine.h"
#include "targets.h"
#include "util/alloc.h"

/* A parent, its two children, and one apart. Each may be missing at any moment. */
static const char *cgroups[4];

void targets_init(void)
{
	for (size_t i = 0; has_cgroups() && i < ARRAY_SIZE(cgroups); i++)
		cgroups[i] = cgroup_create(i == 1 || i == 2 ? cgroups[0] : NULL);
}

static const char *any_cgroup(void)
{
	return cgroups[below(ARRAY_SIZE(cgroups))];
}

static struct plan self_plan(void)
{
	struct plan plan = one_in(4) ? every_counter_plan() : thread_plan(user_work());

	plan.flags = PMUSTALL_CONFIG_SELF | PMUSTALL_CONFIG_NO_INHERIT;
	return plan;
}

struct plan any_targets_plan(const pid_t *pids, unsigned int nr)
{
	bool is_self = has_feature(PMUSTALL_FEATURE_COUNTERS) && one_in(4);
	struct plan plan = is_self ? self_plan() : any_plan();

	if (is_self)
		return plan;
	if (has_cgroups() && one_in(4))
		plan.flags |= PMUSTALL_CONFIG_CGROUP_IDS;
	if (has_cgroups() && one_in(3)) {
		plan.target = PMUSTALL_TARGET_CGROUP;
		plan.flags &= ~(PMUSTALL_CONFIG_IDLE | PMUSTALL_CONFIG_NO_INHERIT);
		plan.cgroup_fd = open(any_cgroup(), O_RDONLY | O_CLOEXEC);
	} else if (plan.target != PMUSTALL_TARGET_CPUS && one_in(2)) {
		plan.nr_pids = 1 + below(ARRAY_SIZE(plan.pids));
		for (unsigned int i = 0; i < plan.nr_pids; i++)
			plan.pids[i] = pids[below(nr)];
	}
	return plan;
}

void close_cgroup_of(const struct plan *plan)
{
	if (plan->target == PMUSTALL_TARGET_CGROUP)
		close(plan->cgroup_fd);
}

enum kind kind_of(const struct plan *plan)
{
	if (plan->flags & PMUSTALL_CONFIG_SELF)
		return KIND_SELF;
	if (plan->target == PMUSTALL_TARGET_CGROUP)
		return KIND_CGROUP;
	return plan->target == PMUSTALL_TARGET_CPUS ? KIND_CPUS : KIND_TASKS;
}

bool disturb_cgroups(pid_t pid)
{
	const char *cgroup = any_cgroup();

	if (!cgroup)
		return false;
	if (one_in(4))
		return !rmdir(cgroup);
	return !mkdir(cgroup, 0700) || cgroup_move(one_in(2) ? cgroup : NULL, pid);
}
