/* SPDX-License-Identifier: GPL-2.0 */
/* Cgroups for tests, named by their paths. They are removed when the test program ends. */
#ifndef SELFTESTS_CGROUP_H
#define SELFTESTS_CGROUP_H

#include "measure.h"

/* Whether the kernel has cgroup v2. */
bool has_cgroups(void);

/* A new one below @parent. NULL stands for a cgroup that no test measures, here and in a move. */
char *cgroup_create(const char *parent);
/* Moves a process, or with 0 the caller. */
bool cgroup_move(const char *cgroup, pid_t pid);
uint64_t cgroup_id(const char *cgroup);

/* Makes @cgroup the target of @plan, and opens the descriptor for that. */
struct plan in_cgroup(const char *cgroup, struct plan plan);

#endif
