/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counting and sampling the calling thread with the kernel's own perf driver, against which the
 * emulated PMU is checked. Whatever cannot be set up ends the test as failed.
 */
#ifndef SELFTESTS_REFEREE_H
#define SELFTESTS_REFEREE_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#define REFEREE_MAX_EVENTS 12

/* The perf type of the PMU @name in sysfs, or -1. */
long referee_pmu_type(const char *name);

/* User-mode events, for the kind of core that the caller is running on. */
struct perf_event_attr referee_raw(uint64_t encoding);
struct perf_event_attr referee_generic(enum perf_hw_id id);

/* Returns the descriptor of an event that starts disabled if it leads, or -1 with errno set. */
int referee_open(struct perf_event_attr attr, int leader);

/* Count @nr events as one group while @work runs. */
void referee_count(const struct perf_event_attr *attrs, size_t nr, void (*work)(void),
		   uint64_t *counts);
uint64_t referee_count_one(struct perf_event_attr attr, void (*work)(void));

struct referee_sample {
	uint64_t ip;
	size_t nr_branches; /* the newest first */
	const struct perf_branch_entry *branches;
};

/* Sample @work every @period events, with branch records if @attr has a branch_sample_type. */
size_t referee_sample(struct perf_event_attr attr, uint64_t period, void (*work)(void),
		      struct referee_sample **samples);

#endif
