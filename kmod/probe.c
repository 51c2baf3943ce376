// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "probe.h"

static void match_name(struct tracepoint *tracepoint, void *data)
{
	struct pmustall_probe *probe = data;

	if (!probe->tracepoint && !strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

int pmustall_probes_register(struct pmustall_probe *probes, unsigned int nr, void *data)
{
	for (unsigned int i = 0; i < nr; i++) {
		struct pmustall_probe *probe = &probes[i];
		int error = -ENOENT;

		if (!probe->tracepoint)
			for_each_kernel_tracepoint(match_name, probe);
		if (probe->tracepoint)
			error = tracepoint_probe_register(probe->tracepoint, probe->function, data);
		if (error) {
			pmustall_probes_unregister(probes, i, data);
			return error;
		}
	}
	return 0;
}

void pmustall_probes_unregister(struct pmustall_probe *probes, unsigned int nr, void *data)
{
	while (nr--)
		tracepoint_probe_unregister(probes[nr].tracepoint, probes[nr].function, data);
	tracepoint_synchronize_unregister();
}
