// SPDX-License-Identifier: GPL-2.0
/* Opens the dummy perf events, and merges their rings. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/sideband.h"
#include "util/alloc.h"
#include "util/perf_rings.h"

struct watch {
	int fd;
	unsigned int cpu;
	uint64_t lost; /* records, as last read */
};

struct progress {
	uint64_t next_time; /* of the record at the tail; UINT64_MAX if there is none */
	size_t taken; /* bytes, in this pass */
};

struct sideband {
	struct perf_rings rings;
	struct progress *progress; /* for each ring */
	struct watch *watches;
	size_t nr_watches;
	bool data_maps;
};

/* Returns 0 or an errno. A CPU that is offline, or a thread that has gone, is no failure. */
static int watch(struct sideband *sideband, pid_t thread, unsigned int cpu)
{
	struct perf_event_attr attr = perf_dummy();
	int fd;

	attr.sample_type = PERF_SAMPLE_TIME;
	attr.sample_id_all = 1;
	attr.disabled = 0;
	attr.inherit = thread > 0;
	attr.mmap = 1;
	/*
	 * Not build_id: many kernels then mark the maps of every other perf event as having one
	 * too, and a perf that records beside us crashes on them.
	 */
	attr.mmap2 = 1;
	attr.mmap_data = sideband->data_maps;
	attr.comm = 1;
	attr.comm_exec = 1;
	attr.task = 1;
	attr.cgroup = 1;
	attr.ksymbol = 1;
	fd = perf_open(&attr, thread, (int)cpu, -1, 0);
	if (fd < 0)
		return fd == -ENODEV || fd == -ESRCH ? 0 : -fd;
	sideband->watches =
		array_grow(sideband->watches, sideband->nr_watches, sizeof(*sideband->watches));
	sideband->watches[sideband->nr_watches++] = (struct watch){ fd, cpu };
	return perf_rings_attach(&sideband->rings, cpu, fd);
}

struct sideband *sideband_open(const struct machine *machine, const pid_t *threads, size_t nr,
			       uint32_t ring_bytes, unsigned int flags)
{
	struct sideband *sideband = xcalloc(1, sizeof(*sideband));
	unsigned int nr_cpus = machine->info.nr_cpus;
	bool *online = xcalloc(nr_cpus, sizeof(*online));
	int failure;

	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		online[cpu] = machine->cpus[cpu].online;
	sideband->progress = xcalloc(nr_cpus, sizeof(*sideband->progress));
	sideband->rings.at_once = flags & SIDEBAND_AT_ONCE;
	sideband->data_maps = flags & SIDEBAND_DATA_MAPS;
	failure = perf_rings_open(&sideband->rings, online, nr_cpus, ring_bytes, nr ? 0 : -1);
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		for (size_t i = 0; online[cpu] && !failure && i < (nr ?: 1); i++)
			failure = watch(sideband, nr ? threads[i] : -1, cpu);
	free(online);
	if (!failure)
		return sideband;
	sideband_close(sideband);
	errno = failure;
	return NULL;
}

void sideband_reopen(struct sideband *sideband, unsigned int cpu)
{
	for (size_t i = 0; i < sideband->nr_watches; i++) {
		if (sideband->watches[i].cpu == cpu) {
			close(sideband->watches[i].fd);
			sideband->watches[i] = sideband->watches[--sideband->nr_watches];
		}
	}
	watch(sideband, -1, cpu);
}

void sideband_close(struct sideband *sideband)
{
	if (!sideband)
		return;
	for (size_t i = 0; i < sideband->nr_watches; i++)
		close(sideband->watches[i].fd);
	perf_rings_close(&sideband->rings);
	free(sideband->watches);
	free(sideband->progress);
	free(sideband);
}

int sideband_fd(const struct sideband *sideband)
{
	return sideband->rings.epoll;
}

static void peek_time(struct sideband *sideband, unsigned int cpu)
{
	sideband->progress[cpu].next_time =
		perf_rings_waiting(&sideband->rings, cpu) ?
			perf_record_time(perf_rings_peek(&sideband->rings, cpu)) :
			UINT64_MAX;
}

/*
 * PERF_RECORD_LOST comes only with the ring's next record, which a quiet CPU may never write,
 * so read the events' counts. That interrupts their CPU, and only a ring that was full needs it:
 * its records leave in at most two passes, and one of them takes well over a quarter.
 */
static uint64_t newly_lost(struct sideband *sideband)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < sideband->nr_watches; i++) {
		struct watch *watch = &sideband->watches[i];
		uint64_t known = watch->lost;

		if (sideband->progress[watch->cpu].taken > sideband->rings.bytes / 4)
			watch->lost = perf_read(watch->fd).lost;
		lost += watch->lost - known;
	}
	return lost;
}

/*
 * A child's records can be in one ring before we look at it while its FORK reaches another
 * after we have looked. Both are then later than @until, and wait for the next pass.
 */
uint64_t sideband_drain(struct sideband *sideband, uint64_t until, sideband_fn visit, void *data)
{
	struct progress *progress = sideband->progress;

	perf_rings_rearm(&sideband->rings);
	for (unsigned int cpu = 0; cpu < sideband->rings.nr; cpu++) {
		progress[cpu].taken = 0;
		peek_time(sideband, cpu);
	}
	for (;;) {
		struct pmustall_record header = { .time = UINT64_MAX };
		const struct perf_event_header *record;

		for (unsigned int cpu = 0; cpu < sideband->rings.nr; cpu++) {
			if (progress[cpu].next_time < header.time) {
				header.time = progress[cpu].next_time;
				header.cpu = cpu;
			}
		}
		if (header.time > until)
			return newly_lost(sideband);
		record = perf_rings_peek(&sideband->rings, header.cpu);
		visit(data, header, record);
		progress[header.cpu].taken += record->size;
		perf_rings_release(&sideband->rings, header.cpu, record->size);
		peek_time(sideband, header.cpu);
	}
}
