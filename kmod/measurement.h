/* SPDX-License-Identifier: GPL-2.0 */
/* A measurement: what CONFIGURE makes, START and STOP switch, and close frees. */
#ifndef PMUSTALL_MEASUREMENT_H
#define PMUSTALL_MEASUREMENT_H

#include <linux/mutex.h>
#include <linux/pid_namespace.h>
#include <linux/wait.h>

#include "context.h"
#include "counts.h"
#include "refusal.h"
#include "self.h"
#include "stream.h"
#include "target.h"

enum pmustall_file_access {
	PMUSTALL_ACCESS_UNDECIDED,
	PMUSTALL_ACCESS_MMAP,
	PMUSTALL_ACCESS_READ,
};

/* This and its contexts are freed after a grace period, since a probe may still look at them. */
struct pmustall_measurement {
	struct rcu_head rcu;

	/* Fixed by CONFIGURE */
	const struct pmustall_pmu *pmu;
	struct pid_namespace *pid_ns; /* the opener's */
	u32 flags;
	u32 nr_events;
	u16 max_stack;
	u16 max_sample_bytes;
	bool backend_sections;
	bool samples;
	/* Adds the back end's sections and the user stack; NULL if there are neither. */
	void *(*add_rare_sections)(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
				   struct pmustall_sample *sample, void *end);
	cpumask_var_t cpu_mask;
	struct pmustall_event *events;

	/* Serialises START, STOP and READ. Taken before the claim's lock, and that before hotplug's. */
	struct mutex lock;
	bool running;
	bool stopped; /* has run, and does not now */
	bool hide_kernel; /* lockdown, as of START */
	bool rotates_around_idle;
	struct pmustall_sums sums;

	/* These change with the hotplug lock held: */
	struct list_head in_running;
	struct list_head in_met;
	struct pid *starter;
	bool live; /* CPUs that come online start measuring */

	wait_queue_head_t readers;
	int access; /* enum pmustall_file_access */
	struct pmustall_target_state target;
	struct pmustall_self self;
	struct pmustall_stream stream;

	/* By CPU; NULL outside cpu_mask. Context switches read it, so nothing shares its lines. */
	struct pmustall_cpu_context *contexts[] ____cacheline_aligned;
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
	return READ_ONCE(m->stopped) || READ_ONCE(m->target.gone);
}

/* With interrupts off: @m's context on this CPU if it is live, else NULL. */
static inline struct pmustall_cpu_context *pmustall_live_context(
	const struct pmustall_measurement *m)
{
	struct pmustall_cpu_context *ctx = m->contexts[smp_processor_id()];

	return ctx && pmustall_is_live(ctx) ? ctx : NULL;
}

/* config.c. Sets *result, or the details in config->refusal. */
enum pmustall_reason pmustall_configure(struct pmustall_config *config,
					struct pid_namespace *pid_ns,
					struct pmustall_measurement **result);
void pmustall_free(struct pmustall_measurement *m);

/* measurement.c */
enum pmustall_reason pmustall_start(struct pmustall_measurement *m, const struct cred *opener,
				    u32 flags, struct pmustall_refusal *refusal);
void pmustall_stop(struct pmustall_measurement *m);

#endif
