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

/* Probes that several measurements need. The claim's lock serialises their use. */
struct pmustall_probe_set {
	struct pmustall_probe *probes;
	unsigned int nr;
	unsigned int users;
};

#define PMUSTALL_PROBE_SET(array)        \
	{                                \
		array, ARRAY_SIZE(array) \
	}

/* Registers all of @probes or none. */
int pmustall_probes_register(struct pmustall_probe *probes, unsigned int nr);

/* Returns once none is running. */
void pmustall_probes_unregister(struct pmustall_probe *probes, unsigned int nr);

/* The same for a set's first user and for its last. */
int pmustall_probes_get(struct pmustall_probe_set *set);
void pmustall_probes_put(struct pmustall_probe_set *set);

#endif
