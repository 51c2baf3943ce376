// SPDX-License-Identifier: GPL-2.0
/* Counting and sampling through perf_event_open(). */
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine.h"
#include "must.h"
#include "referee.h"

#define RING_PAGES 256

long referee_pmu_type(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", name);
	return read_setting(path);
}

/* The emulated hybrid part has its small cores at the odd numbers. */
static long hybrid_type(void)
{
	return referee_pmu_type(sched_getcpu() % 2 ? "cpu_atom" : "cpu_core");
}

struct perf_event_attr referee_raw(uint64_t encoding)
{
	long type = hybrid_type();

	return (struct perf_event_attr){
		.type = type < 0 ? PERF_TYPE_RAW : type,
		.config = encoding,
		.exclude_kernel = 1,
	};
}

struct perf_event_attr referee_generic(enum perf_hw_id id)
{
	long type = hybrid_type();

	return (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = id | (type < 0 ? 0 : (uint64_t)type << PERF_PMU_TYPE_SHIFT),
		.exclude_kernel = 1,
	};
}

int referee_open(struct perf_event_attr attr, int leader)
{
	attr.size = sizeof(attr);
	attr.disabled = leader < 0;
	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}

static void run_enabled(int leader, void (*work)(void))
{
	MUST(!ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));
	work();
	MUST(!ioctl(leader, PERF_EVENT_IOC_DISABLE, 0));
}

void referee_count(const struct perf_event_attr *attrs, size_t nr, void (*work)(void),
		   uint64_t *counts)
{
	int fds[REFEREE_MAX_EVENTS] = {};

	MUST(nr && nr <= REFEREE_MAX_EVENTS);
	for (size_t i = 0; i < nr; i++) {
		fds[i] = referee_open(attrs[i], i ? fds[0] : -1);
		MUST(fds[i] >= 0);
	}
	run_enabled(fds[0], work);
	for (size_t i = 0; i < nr; i++)
		MUST(read(fds[i], &counts[i], sizeof(*counts)) == sizeof(*counts));
	while (nr--)
		close(fds[nr]);
}

uint64_t referee_count_one(struct perf_event_attr attr, void (*work)(void))
{
	uint64_t count;

	referee_count(&attr, 1, work, &count);
	return count;
}

/* The ring is never consumed, so it cannot have wrapped. */
static size_t parse_samples(const char *data, size_t size, struct referee_sample *samples)
{
	const struct perf_event_header *header;
	size_t nr = 0;

	for (size_t at = 0; at < size; at += header->size) {
		const uint64_t *words = (const void *)(data + at + sizeof(*header));

		header = (const void *)(data + at);
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		samples[nr++] = (struct referee_sample){
			.ip = words[0],
			.nr_branches = header->size > 2 * sizeof(*words) ? words[1] : 0,
			.branches = (const void *)&words[2],
		};
	}
	return nr;
}

size_t referee_sample(struct perf_event_attr attr, uint64_t period, void (*work)(void),
		      struct referee_sample **samples)
{
	size_t mapped = (size_t)(RING_PAGES + 1) * getpagesize(), size;
	struct perf_event_mmap_page *page;
	char *copy;
	int fd;

	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP |
			   (attr.branch_sample_type ? PERF_SAMPLE_BRANCH_STACK : 0);
	fd = referee_open(attr, -1);
	MUST(fd >= 0);
	page = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	MUST(page != MAP_FAILED);
	run_enabled(fd, work);

	size = page->data_head;
	copy = malloc(size + 1);
	*samples = calloc(size / (2 * sizeof(uint64_t)) + 1, sizeof(**samples));
	MUST(copy && *samples);
	memcpy(copy, (char *)page + page->data_offset, size);
	munmap(page, mapped);
	close(fd);
	return parse_samples(copy, size, *samples);
}
