// SPDX-License-Identifier: GPL-2.0
/* The kernel's own PMU driver. */
#include <glob.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine.h"
#include "must.h"
#include "perf.h"
#include "workload.h"

#define TURNS 200000

int perf_open_attr(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.size = sizeof(attr);
	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int perf_open_pinned(uint64_t config, uint64_t period)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = config,
		.sample_period = period,
		.pinned = 1,
		.exclude_kernel = 1,
	};

	return perf_open_attr(attr, -1, 0);
}

int64_t perf_count_of_task(struct perf_event_attr attr, pid_t pid, void (*work)(const void *),
			   const void *data)
{
	int fd = perf_open_attr(attr, pid, -1);
	int64_t count;

	work(data);
	MUST(read(fd, &count, sizeof(count)) == sizeof(count));
	close(fd);
	return count;
}

int64_t perf_count_of_spin(int fd, unsigned long turns)
{
	int64_t before, after;

	if (read(fd, &before, sizeof(before)) != sizeof(before))
		return -1;
	spin(turns);
	return read(fd, &after, sizeof(after)) == sizeof(after) ? after - before : -1;
}

bool perf_is_there(void)
{
	/* The driver of the cores is the one with this directory or this file. */
	glob_t found;
	bool there = !glob("/sys/bus/event_source/devices/{cpu/events,*/cpus}", GLOB_BRACE, NULL,
			   &found);

	globfree(&found);
	return there;
}

static int open_work_event(uint64_t period)
{
	int fd = perf_open_pinned(is_arm() ? PERF_COUNT_HW_CPU_CYCLES : PERF_COUNT_HW_INSTRUCTIONS,
				  period);

	MUST(fd >= 0);
	return fd;
}

static int64_t count_by_perf(void)
{
	int fd = open_work_event(0);
	int64_t count = perf_count_of_spin(fd, TURNS);

	close(fd);
	return count;
}

static uint64_t bytes_sampled_by_perf(void)
{
	int fd = open_work_event(TURNS / 2);
	size_t size = (size_t)2 * getpagesize();
	struct perf_event_mmap_page *page =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	uint64_t bytes;

	MUST(page != MAP_FAILED);
	spin(TURNS);
	bytes = __atomic_load_n(&page->data_head, __ATOMIC_RELAXED);
	munmap(page, size);
	close(fd);
	return bytes;
}

/* One after the other: perf stops counting an event that it throttles, and ARMv7 takes only one. */
bool perf_works(void)
{
	uint64_t bytes;
	int64_t count;

	pin(0);
	count = count_by_perf();
	bytes = bytes_sampled_by_perf();
	/* Other tasks may have run on the CPU too, so there is no upper bound. */
	if (bytes && count >= (is_arm() ? TURNS / 8 : TURNS * (int)SPIN_INSTRUCTIONS))
		return true;
	warnx("perf counted %lld, and wrote %llu bytes of samples", (long long)count,
	      (unsigned long long)bytes);
	return false;
}
