/* SPDX-License-Identifier: GPL-2.0 */
/* What each CPU did over time, in bins that widen as a trace goes on. A zeroed one is empty. */
#ifndef PROFILE_TIMELINE_H
#define PROFILE_TIMELINE_H

#include <stdbool.h>

#include "profile/samples.h"

#define TIMELINE_BINS 256

enum activity {
	ACTIVITY_USER,
	ACTIVITY_KERNEL,
	ACTIVITY_IRQ,
	ACTIVITY_IDLE,
	NR_ACTIVITIES
};

struct time_bin {
	double events[NR_ACTIVITIES];
	uint64_t samples;
	double span, idle; /* nanoseconds that idle time was measured for, and were idle */
	bool gap; /* samples were lost or throttled */
};

struct timeline {
	bool has_event[PMUSTALL_EVENT_LIMIT]; /* the first that is shown, of each kind of core */
	uint64_t start;
	unsigned int shift; /* a bin is 2^shift ns wide */
	size_t nr_bins; /* in use */
	struct time_bin *cpus[TRACE_MAX_CPUS]; /* NULL for a CPU without records */
	uint64_t last_sample[TRACE_MAX_CPUS]; /* nanoseconds from the start */
};

/* The events of the activities before @activity. */
static inline double events_below(const struct time_bin *bin, int activity)
{
	double sum = 0;

	while (activity--)
		sum += bin->events[activity];
	return sum;
}

/* Has @samples fill it, as they are read. */
void timeline_observe(struct timeline *timeline, struct samples *samples);

/* Widens bins that are so narrow that each would show the mode of a single sample. */
void timeline_finish(struct timeline *timeline);
void timeline_clear(struct timeline *timeline);

#endif
