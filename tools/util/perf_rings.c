// SPDX-License-Identifier: GPL-2.0
/* Each ring belongs to a dummy event of its own, so it outlasts the tasks that write to it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/perf_rings.h"

struct perf_event_attr perf_dummy(void)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER5,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
			       PERF_FORMAT_LOST,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
	      unsigned long flags)
{
	long fd =
		syscall(SYS_perf_event_open, attr, pid, cpu, leader, flags | PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

struct perf_reading perf_read(int fd)
{
	struct perf_reading reading;

	if (fd < 0 || read(fd, &reading, sizeof(reading)) != sizeof(reading))
		return (struct perf_reading){ 0 };
	return reading;
}

static int map_ring(struct perf_rings *rings, unsigned int cpu)
{
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };
	struct perf_event_attr attr = perf_dummy();
	void *mapped;
	int fd;

	attr.watermark = 1;
	attr.wakeup_watermark = rings->at_once ? 1 : rings->bytes / 8;
	fd = perf_open(&attr, rings->owner, (int)cpu, -1, 0);
	if (fd < 0)
		return -fd;
	mapped =
		mmap(NULL, getpagesize() + rings->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (mapped == MAP_FAILED) {
		close(fd);
		/* EPERM here is the limit on locked memory. */
		return ENOMEM;
	}
	rings->all[cpu] = (struct perf_ring){ mapped, fd };
	return epoll_ctl(rings->epoll, EPOLL_CTL_ADD, fd, &wanted) ? errno : 0;
}

static void unmap_rings(struct perf_rings *rings)
{
	for (struct perf_ring *ring = rings->all; ring < rings->all + rings->nr; ring++) {
		if (!ring->control)
			continue;
		munmap(ring->control, getpagesize() + rings->bytes);
		close(ring->fd);
		ring->control = NULL;
	}
}

int perf_rings_open(struct perf_rings *rings, const bool *wanted, unsigned int nr, uint32_t bytes,
		    pid_t owner)
{
	*rings = (struct perf_rings){
		.all = xcalloc(nr, sizeof(*rings->all)),
		.nr = nr,
		.bytes = bytes,
		.owner = owner,
		.at_once = rings->at_once,
		.epoll = epoll_create1(EPOLL_CLOEXEC),
		.record = xcalloc(1, UINT16_MAX),
	};
	for (;; rings->bytes /= 2) {
		int failure = rings->epoll < 0 ? errno : 0;

		for (unsigned int cpu = 0; cpu < nr && !failure; cpu++)
			failure = wanted[cpu] ? map_ring(rings, cpu) : 0;
		if (failure != ENOMEM || rings->bytes <= (uint32_t)getpagesize())
			return failure;
		unmap_rings(rings);
	}
}

void perf_rings_close(struct perf_rings *rings)
{
	if (!rings->all)
		return;
	unmap_rings(rings);
	close(rings->epoll);
	free(rings->all);
	free(rings->record);
	*rings = (struct perf_rings){ 0 };
}

int perf_rings_attach(struct perf_rings *rings, unsigned int cpu, int fd)
{
	int failure = rings->all[cpu].control ? 0 : map_ring(rings, cpu);

	return failure ?: ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->all[cpu].fd) ? errno : 0;
}

void perf_rings_rearm(const struct perf_rings *rings)
{
	struct epoll_event ready[16];

	while (epoll_wait(rings->epoll, ready, ARRAY_SIZE(ready), 0) == ARRAY_SIZE(ready))
		;
}

size_t perf_rings_waiting(const struct perf_rings *rings, unsigned int cpu)
{
	const struct perf_event_mmap_page *control = rings->all[cpu].control;

	/* Pairs with the barrier before the kernel's store of data_head. */
	return control ?
		       __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) - control->data_tail :
		       0;
}

const struct perf_event_header *perf_rings_peek(const struct perf_rings *rings, unsigned int cpu)
{
	const struct perf_event_mmap_page *control = rings->all[cpu].control;
	const char *data = (const char *)control + control->data_offset;
	size_t at = control->data_tail & (rings->bytes - 1), before_end = rings->bytes - at;
	const struct perf_event_header *record = (const void *)(data + at);

	if (record->size <= before_end)
		return record;
	memcpy(mempcpy(rings->record, record, before_end), data, record->size - before_end);
	return rings->record;
}

void perf_rings_release(const struct perf_rings *rings, unsigned int cpu, size_t size)
{
	struct perf_event_mmap_page *control = rings->all[cpu].control;

	/* The kernel may reuse the space once it sees this. */
	__atomic_store_n(&control->data_tail, control->data_tail + size, __ATOMIC_RELEASE);
}
