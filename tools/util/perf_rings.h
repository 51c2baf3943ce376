/* SPDX-License-Identifier: GPL-2.0 */
/* perf_event_open(), and a ring on each CPU that any number of perf events write to. */
#ifndef UTIL_PERF_RINGS_H
#define UTIL_PERF_RINGS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* An event that is off, counts nothing, and that any user may open. Its times are ours. */
struct perf_event_attr perf_dummy(void);

/* Returns a descriptor, or minus the errno. */
int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader,
	      unsigned long flags);

/* What read() gives of an event with the read_format of perf_dummy(). */
struct perf_reading {
	uint64_t count, enabled, running, lost;
};

/* All zeroes for a descriptor of -1. */
struct perf_reading perf_read(int fd);

struct perf_ring {
	struct perf_event_mmap_page *control; /* NULL if the CPU has none */
	int fd;
};

struct perf_rings {
	struct perf_ring *all;
	unsigned int nr;
	uint32_t bytes; /* of each */
	pid_t owner;
	bool at_once; /* the caller sets it before they are opened */
	int epoll; /* has input once an eighth of a ring has been written; at_once, any record */
	void *record; /* for one that wraps */
};

/*
 * Maps a ring on each of the @nr CPUs that are @wanted: of @bytes, or of less where this user may
 * lock no more. @owner is 0, or -1 if whole CPUs may be watched, which leaves the kernel's
 * hooks for tasks off. Returns 0 or an errno; close them either way.
 */
int perf_rings_open(struct perf_rings *rings, const bool *wanted, unsigned int nr, uint32_t bytes,
		    pid_t owner);
void perf_rings_close(struct perf_rings *rings);

/* Has the event @fd, which is bound to @cpu, write to that ring. Returns 0 or an errno. */
int perf_rings_attach(struct perf_rings *rings, unsigned int cpu, int fd);

/* Takes the input off the epoll descriptor. Call it before looking at the rings. */
void perf_rings_rearm(const struct perf_rings *rings);

/* The bytes that wait in the ring of @cpu. */
size_t perf_rings_waiting(const struct perf_rings *rings, unsigned int cpu);

/* The oldest record of @cpu, which must have one. It lasts until the next peek or release. */
const struct perf_event_header *perf_rings_peek(const struct perf_rings *rings, unsigned int cpu);
void perf_rings_release(const struct perf_rings *rings, unsigned int cpu, size_t size);

/* With sample_id_all, every record but a sample ends with its time, unless more IDs follow it. */
static inline uint64_t perf_record_time(const struct perf_event_header *record)
{
	return ((const uint64_t *)record)[record->size / sizeof(uint64_t) - 1];
}

#endif
