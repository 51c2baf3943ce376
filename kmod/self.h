/* SPDX-License-Identifier: GPL-2.0 */
/* The page from which a thread works out its own counts with RDPMC. */
#ifndef PMUSTALL_SELF_H
#define PMUSTALL_SELF_H

#include <linux/types.h>
#include <pmustall.h>

struct pmustall_cpu;
struct pmustall_measurement;

/* Only the CPU that runs the thread touches this, so the scheduler orders all access. */
struct pmustall_self {
	struct pmustall_self_page *page;
	/* The thread's total; while it runs, less what its current CPU has counted. */
	u64 elsewhere[PMUSTALL_MAX_EVENTS];
	bool spoilt;
};

enum pmustall_reason pmustall_self_init(struct pmustall_measurement *m,
					struct pmustall_config *config);
void pmustall_self_free(struct pmustall_self *self);

/* cpu->on_target has changed. */
void pmustall_self_switch(struct pmustall_cpu *cpu);

/* A counter was read or written. */
void pmustall_self_publish(struct pmustall_cpu *cpu);

#endif
