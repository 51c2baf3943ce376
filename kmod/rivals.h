/* SPDX-License-Identifier: GPL-2.0 */
/* Other people's perf events that would not survive our taking the hardware. */
#ifndef PMUSTALL_RIVALS_H
#define PMUSTALL_RIVALS_H

#include "context.h"

/* Those that follow a task. Call it before any CPU is claimed. */
enum pmustall_reason pmustall_find_task_rival(const struct pmustall_measurement *m,
					      struct pmustall_refusal *refusal);

/* Those that wait for a cgroup's tasks on @ctx's CPU. Call it as soon as that is claimed. */
enum pmustall_reason pmustall_find_cpu_rival(const struct pmustall_cpu_context *ctx,
					     struct pmustall_refusal *refusal);

#endif
