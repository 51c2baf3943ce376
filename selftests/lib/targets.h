/* SPDX-License-Identifier: GPL-2.0 */
/* Seeded targets of every kind for the stress and fuzz tests, among cgroups that keep changing. */
#ifndef SELFTESTS_TARGETS_H
#define SELFTESTS_TARGETS_H

#include "measure.h"

enum kind {
	KIND_CPUS,
	KIND_TASKS,
	KIND_SELF,
	KIND_CGROUP,
	NR_KINDS,
};

/* Creates the cgroups, if the kernel has them. Call it before forking those who share them. */
void targets_init(void);

/* As any_plan(), and also for the calling thread, a cgroup, or some of the @nr processes @pids. */
struct plan any_targets_plan(const pid_t *pids, unsigned int nr);
void close_cgroup_of(const struct plan *plan);
enum kind kind_of(const struct plan *plan);

/* Moves @pid to some cgroup, or removes or recreates one. Returns whether that worked. */
bool disturb_cgroups(pid_t pid);

#endif
