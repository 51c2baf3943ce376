/* SPDX-License-Identifier: GPL-2.0 */
/* The page from which a thread works out its own counts with RDPMC. */
#ifndef PMUSTALL_SELF_H
#define PMUSTALL_SELF_H

#include <linux/types.h>
#include <pmustall.h>

struct pmustall_cpu_context;

/* Only the CPU that runs the thread touches this, so the scheduler orders all access. */
struct pmustall_self {
	struct pmustall_self_page *page;
	u64 totals[PMUSTALL_MAX_EVENTS]; /* when the thread last left a CPU */
	bool spoilt; /* a count has been invalid, which only READ can say */
};

int pmustall_self_init(struct pmustall_self *self);
void pmustall_self_free(struct pmustall_self *self);

/* In between, whoever writes one of the counters publishes it. */
void pmustall_self_switch_in(struct pmustall_self *self, struct pmustall_cpu_context *ctx);
void pmustall_self_switch_out(struct pmustall_self *self, struct pmustall_cpu_context *ctx);

#endif
