// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "probe.h"

static void match_name(struct tracepoint *tracepoint, void *data)
{
	struct pmustall_probe *probe = data;

	if (!probe->tracepoint && !strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

int pmustall_probes_register(struct pmustall_probe *probes, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++) {
		struct pmustall_probe *probe = &probes[i];
		int error = -ENOENT;

		if (!probe->tracepoint)
			for_each_kernel_tracepoint(match_name, probe);
		if (probe->tracepoint)
			error = tracepoint_probe_register(probe->tracepoint, probe->function, NULL);
		if (error) {
			pmustall_probes_unregister(probes, i);
			return error;
		}
	}
	return 0;
}

void pmustall_probes_unregister(struct pmustall_probe *probes, unsigned int nr)
{
	while (nr--)
		tracepoint_probe_unregister(probes[nr].tracepoint, probes[nr].function, NULL);
	tracepoint_synchronize_unregister();
}

int pmustall_probes_get(struct pmustall_probe_set *set)
{
	int error = set->users ? 0 : pmustall_probes_register(set->probes, set->nr);

	set->users += !error;
	return error;
}

void pmustall_probes_put(struct pmustall_probe_set *set)
{
	if (!--set->users)
		pmustall_probes_unregister(set->probes, set->nr);
}
