// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "measure/sideband.h"
#include "util/alloc.h"

/* Within what the kernel lets any user lock, and room for about 300 short commands. */
#define RING_BYTES (256U << 10)

static struct sideband *open_threads(const struct threads *threads, const struct machine *machine,
				     uint32_t ring_bytes, unsigned int flags)
{
	pid_t *tids = xcalloc(threads->nr, sizeof(*tids));
	struct sideband *sideband;

	for (unsigned int i = 0; i < threads->nr; i++)
		tids[i] = threads->all[i].tid;
	sideband = sideband_open(machine, tids, threads->nr, ring_bytes, flags);
	free(tids);
	return sideband;
}

struct sideband *sideband_of_threads(const struct threads *threads, const struct machine *machine,
				     uint32_t ring_bytes)
{
	return open_threads(threads, machine, ring_bytes, 0);
}

/* A new process's files are surely within reach only while it lives, so each record wakes us. */
struct sideband *sideband_of_target(const struct target *target, const struct machine *machine,
				    bool data_maps)
{
	unsigned int flags = SIDEBAND_AT_ONCE | (data_maps ? SIDEBAND_DATA_MAPS : 0);
	struct sideband *sideband = sideband_open(machine, NULL, 0, RING_BYTES, flags);
	struct threads threads = { 0 };
	struct error ignored;

	if (sideband || !target->nr_tasks || threads_list(&threads, target, &ignored))
		return sideband;
	sideband = open_threads(&threads, machine, RING_BYTES, flags);
	free(threads.all);
	return sideband;
}
