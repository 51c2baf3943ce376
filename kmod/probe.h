/* SPDX-License-Identifier: GPL-2.0 */
/* Probes on tracepoints, most of which a module can only find by name. */
#ifndef PMUSTALL_PROBE_H
#define PMUSTALL_PROBE_H

#include <linux/tracepoint.h>

struct pmustall_probe {
	const char *name;
	void *function; /* nothing checks that its type is the tracepoint's */
	struct tracepoint *tracepoint; /* found at the first use */
};

/* Registers all of @probes or none. */
int pmustall_probes_register(struct pmustall_probe *probes, unsigned int nr, void *data);

/* Returns once none is running. */
void pmustall_probes_unregister(struct pmustall_probe *probes, unsigned int nr, void *data);

#endif
