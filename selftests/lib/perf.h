/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own PMU driver, as a rival for the counters and as a referee. */
#ifndef SELFTESTS_PERF_H
#define SELFTESTS_PERF_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* perf_event_open(), for an event that leads its group. */
int perf_open_attr(struct perf_event_attr attr, pid_t pid, int cpu);

/*
 * Opens a pinned user-mode event of PERF_TYPE_HARDWARE on CPU 0, which samples
 * unless @period is 0. Returns the descriptor, or -1 with errno set.
 */
int perf_open_pinned(uint64_t config, uint64_t period);

/* What perf counts of @attr in task @pid, or with 0 in the caller, during @work(@data). */
int64_t perf_count_of_task(struct perf_event_attr attr, pid_t pid, void (*work)(const void *),
			   const void *data);

/* What spin(@turns) adds to the event @fd; -1 if perf cannot schedule it. Run on CPU 0. */
int64_t perf_count_of_spin(int fd, unsigned long turns);

/* Whether the kernel has a driver for the PMU. */
bool perf_is_there(void);

/* Whether perf counts a known loop rightly and takes samples of it. Says why not. */
bool perf_works(void);

#endif
