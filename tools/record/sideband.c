// SPDX-License-Identifier: GPL-2.0
/* Opens the dummy perf events, and merges their rings. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "record/sideband.h"
#include "util/alloc.h"

/* Within what the kernel lets any user lock, and room for about 300 short commands. */
#define RING_BYTES (256U << 10)

struct ring {
	struct perf_event_mmap_page *control; /* NULL for a CPU that is not watched */
	int fd;
	uint64_t next_time; /* of the record at the tail; UINT64_MAX if there is none */
	size_t taken; /* bytes, in this pass */
	uint64_t lost; /* records, as last read */
};

struct sideband {
	int epoll;
	unsigned int nr_cpus;
	struct ring *rings;
	union {
		struct perf_event_header header;
		uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
	} record;
};

static int open_dummy(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER5,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_LOST,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.cgroup = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = RING_BYTES / 8,
	};

	return (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Returns 0 or an errno. A CPU that is offline is no failure. */
static int watch(struct sideband *sideband, unsigned int cpu)
{
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	struct ring *ring = &sideband->rings[cpu];
	void *mapped;

	ring->fd = open_dummy(cpu);
	if (ring->fd < 0)
		return errno == ENODEV ? 0 : errno;
	mapped = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
		      ring->fd, 0);
	if (mapped == MAP_FAILED) {
		int failure = errno;

		close(ring->fd);
		return failure;
	}
	ring->control = mapped;
	ring->lost = 0;
	return epoll_ctl(sideband->epoll, EPOLL_CTL_ADD, ring->fd, &wanted) ? errno : 0;
}

static void close_ring(struct ring *ring)
{
	if (!ring->control)
		return;
	munmap(ring->control, getpagesize() + RING_BYTES);
	close(ring->fd);
	ring->control = NULL;
}

struct sideband *sideband_open(unsigned int nr_cpus)
{
	struct sideband *sideband = xcalloc(1, sizeof(*sideband));
	int failure = 0;

	sideband->nr_cpus = nr_cpus;
	sideband->rings = xcalloc(nr_cpus, sizeof(*sideband->rings));
	sideband->epoll = epoll_create1(EPOLL_CLOEXEC);
	for (unsigned int cpu = 0; cpu < nr_cpus && !failure; cpu++)
		failure = watch(sideband, cpu);
	if (!failure)
		return sideband;
	sideband_close(sideband);
	errno = failure;
	return NULL;
}

void sideband_reopen(struct sideband *sideband, unsigned int cpu)
{
	close_ring(&sideband->rings[cpu]);
	watch(sideband, cpu);
}

void sideband_close(struct sideband *sideband)
{
	if (!sideband)
		return;
	for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++)
		close_ring(&sideband->rings[cpu]);
	close(sideband->epoll);
	free(sideband->rings);
	free(sideband);
}

int sideband_fd(const struct sideband *sideband)
{
	return sideband->epoll;
}

static void copy_out(const struct ring *ring, size_t skip, void *to, size_t size)
{
	const char *data = (const char *)ring->control + ring->control->data_offset;
	size_t at = (ring->control->data_tail + skip) % RING_BYTES;
	size_t before_end = MIN(size, RING_BYTES - at);

	memcpy(mempcpy(to, data + at, before_end), data, size - before_end);
}

static void peek_time(struct ring *ring)
{
	struct perf_event_header header;

	ring->next_time = UINT64_MAX;
	/* Pairs with the barrier before the kernel's store of data_head. */
	if (!ring->control || __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) ==
				      ring->control->data_tail)
		return;
	copy_out(ring, 0, &header, sizeof(header));
	copy_out(ring, header.size - sizeof(uint64_t), &ring->next_time, sizeof(uint64_t));
}

static void take_record(struct ring *ring, struct perf_event_header *record)
{
	copy_out(ring, 0, record, sizeof(*record));
	copy_out(ring, 0, record, record->size);
	/* The kernel may reuse the space once it sees this. */
	__atomic_store_n(&ring->control->data_tail, ring->control->data_tail + record->size,
			 __ATOMIC_RELEASE);
	ring->taken += record->size;
	peek_time(ring);
}

/*
 * PERF_RECORD_LOST comes only with the ring's next record, which a quiet CPU may never write,
 * so read the event's count. That interrupts its CPU, and only a ring that was full needs it:
 * its records leave in at most two passes, and one of them takes well over a quarter.
 */
static uint64_t newly_lost(struct ring *ring)
{
	bool may_have_been_full = ring->taken > RING_BYTES / 4;
	uint64_t known = ring->lost;
	struct {
		uint64_t value, lost;
	} counts;

	ring->taken = 0;
	if (may_have_been_full && read(ring->fd, &counts, sizeof(counts)) == sizeof(counts))
		ring->lost = counts.lost;
	return ring->lost - known;
}

/*
 * A child's records can be in one ring before we look at it while its FORK reaches another
 * after we have looked. Both are then later than @until, and wait for the next pass.
 */
uint64_t sideband_drain(struct sideband *sideband, uint64_t until, struct follower *follower)
{
	struct ring *rings = sideband->rings;
	struct epoll_event ready;
	uint64_t lost = 0;

	while (epoll_wait(sideband->epoll, &ready, 1, 0) > 0)
		;
	for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++)
		peek_time(&rings[cpu]);
	for (;;) {
		struct pmustall_record header = { .time = UINT64_MAX };

		for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++) {
			if (rings[cpu].next_time < header.time) {
				header.time = rings[cpu].next_time;
				header.cpu = cpu;
			}
		}
		if (header.time > until)
			break;
		take_record(&rings[header.cpu], &sideband->record.header);
		sideband_decode(follower, header, &sideband->record);
	}
	for (unsigned int cpu = 0; cpu < sideband->nr_cpus; cpu++)
		lost += newly_lost(&rings[cpu]);
	return lost;
}
