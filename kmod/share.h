/* SPDX-License-Identifier: GPL-2.0 */
/* The running measurements, and a newcomer's place among them. */
#ifndef PMUSTALL_SHARE_H
#define PMUSTALL_SHARE_H

#include "measurement.h"

#define PMUSTALL_MAX_MEASUREMENTS 4096

/* Oldest first. It changes only with both the claim's lock and the hotplug lock held. */
extern struct list_head pmustall_running;

/* These need the hotplug lock; and the first two, the claim's. */

/* Gives each of @m's CPUs a plan, and adds it to the list; undoes that. */
enum pmustall_reason pmustall_admit(struct pmustall_measurement *m,
				    struct pmustall_refusal *refusal);
void pmustall_dismiss(struct pmustall_measurement *m);

/* For a CPU that comes online. After a refusal it is left unclaimed. */
enum pmustall_reason pmustall_admit_cpu(struct pmustall_cpu_context *ctx);

/* Fills in who is measuring, as @ns sees it. Needs no lock. */
void pmustall_describe_running(struct pmustall_info *info, struct pid_namespace *ns);

#endif
