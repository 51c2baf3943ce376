/* SPDX-License-Identifier: GPL-2.0 */
/* A measurement: what CONFIGURE makes, START and STOP switch, and close frees. */
#ifndef PMUSTALL_MEASUREMENT_H
#define PMUSTALL_MEASUREMENT_H

#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/wait.h>

#include "counts.h"
#include "cpu.h"
#include "refusal.h"
#include "self.h"
#include "stream.h"
#include "task.h"

enum pmustall_access {
	PMUSTALL_ACCESS_UNDECIDED,
	PMUSTALL_ACCESS_MMAP,
	PMUSTALL_ACCESS_READ,
};

struct pmustall_measurement {
	/* Fixed by CONFIGURE */
	const struct pmustall_pmu *pmu;
	struct pid_namespace *pid_ns; /* the opener's */
	u32 flags;
	u32 target;
	u32 nr_events;
	u16 max_stack;
	u16 max_sample_bytes;
	bool backend_sections;
	cpumask_var_t cpu_mask;
	struct pmustall_cpu **cpus; /* by number; NULL outside cpu_mask */
	struct pmustall_event *events;

	/* Serialises START, STOP and READ. Taken before the hotplug lock. */
	struct mutex lock;
	bool running;
	bool stopped; /* has run, and does not now */
	bool hide_kernel; /* lockdown, as of START */
	bool rotates_around_idle;
	struct pmustall_sums sums;

	wait_queue_head_t readers;
	int access; /* enum pmustall_access */
	struct pmustall_tasks tasks;
	struct pmustall_self self;
	struct pmustall_stream stream;
};

/* The rings have one tail, so the first of mmap() and read() shuts the other out. */
static inline bool pmustall_choose_access(struct pmustall_measurement *m, int access)
{
	int before = cmpxchg(&m->access, PMUSTALL_ACCESS_UNDECIDED, access);

	return before == PMUSTALL_ACCESS_UNDECIDED || before == access;
}

/* Whether no further sample will come. */
static inline bool pmustall_has_ended(const struct pmustall_measurement *m)
{
	return READ_ONCE(m->stopped) || READ_ONCE(m->tasks.gone);
}

static inline bool pmustall_is_target(const struct pmustall_measurement *m,
				      const struct task_struct *task)
{
	return m->target == PMUSTALL_TARGET_CPUS || pmustall_follows(&m->tasks, task);
}

/* config.c. Sets *result, or the details in config->refusal. */
enum pmustall_reason pmustall_configure(struct pmustall_config *config,
					struct pid_namespace *pid_ns,
					struct pmustall_measurement **result);
void pmustall_free(struct pmustall_measurement *m);

/* plan.c. Places the events on @cpu's usable counters; not while it is live. */
enum pmustall_reason pmustall_plan(struct pmustall_cpu *cpu, struct pmustall_refusal *refusal);

/* Event @index as @cpu's core type encodes it, or NULL if that type lacks it. */
const struct pmustall_encoding *pmustall_encoding(const struct pmustall_cpu *cpu,
						  unsigned int index);

/* measurement.c */
enum pmustall_reason pmustall_start(struct pmustall_measurement *m, u32 flags,
				    struct pmustall_refusal *refusal);
void pmustall_stop(struct pmustall_measurement *m);

/* The pid that is measuring, as @ns sees it; 0 for none, -1 for one that it cannot see. */
pid_t pmustall_owner(struct pid_namespace *ns);

#endif
