// SPDX-License-Identifier: GPL-2.0
/* Bins records by time, and merges neighbouring bins when they run out. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/notes.h"
#include "profile/timeline.h"
#include "util/alloc.h"

#define FIRST_SHIFT 16
#define SAMPLES_PER_BIN 4
#define FEWEST_BINS 16

static void merge_pairs(struct time_bin *bins)
{
	for (size_t i = 0; i < TIMELINE_BINS / 2; i++) {
		const struct time_bin *second = &bins[2 * i + 1];

		bins[i] = bins[2 * i];
		for (int activity = 0; activity < NR_ACTIVITIES; activity++)
			bins[i].events[activity] += second->events[activity];
		bins[i].samples += second->samples;
		bins[i].span += second->span;
		bins[i].idle += second->idle;
		bins[i].gap |= second->gap;
	}
	memset(bins + TIMELINE_BINS / 2, 0, TIMELINE_BINS / 2 * sizeof(*bins));
}

static void widen(struct timeline *timeline)
{
	for (size_t cpu = 0; cpu < TRACE_MAX_CPUS; cpu++)
		if (timeline->cpus[cpu])
			merge_pairs(timeline->cpus[cpu]);
	timeline->shift++;
	timeline->nr_bins = (timeline->nr_bins + 1) / 2;
}

static void reach(struct timeline *timeline, uint64_t into)
{
	while (into >> timeline->shift >= TIMELINE_BINS)
		widen(timeline);
	if (into >> timeline->shift >= timeline->nr_bins)
		timeline->nr_bins = (into >> timeline->shift) + 1;
}

static enum activity activity_of(const struct pmustall_sample *sample)
{
	if (sample->context == PMUSTALL_CONTEXT_IRQ)
		return ACTIVITY_IRQ;
	if (is_idle_edge(sample->context) || sample->context == PMUSTALL_CONTEXT_IDLE_LOOP)
		return ACTIVITY_IDLE;
	return sample->mode == PMUSTALL_MODE_USER ? ACTIVITY_USER : ACTIVITY_KERNEL;
}

static size_t bin_before(const struct timeline *timeline, uint64_t end, uint64_t duration)
{
	return duration < end ? (end - duration) >> timeline->shift : 0;
}

/* The nanoseconds of bin @i among the @duration that ends at @end. */
static double overlap(const struct timeline *timeline, size_t i, uint64_t end, uint64_t duration)
{
	double width = ldexp(1, (int)timeline->shift);

	return fmin((double)end, (double)(i + 1) * width) -
	       fmax((double)end - (double)duration, (double)i * width);
}

/* A sample stands for the events since its CPU's last one, however far -F has moved them apart. */
static void spread_events(struct timeline *timeline, struct time_bin *bins, uint64_t end,
			  const struct pmustall_sample *sample)
{
	uint64_t *last = &timeline->last_sample[sample->header.cpu];
	uint64_t duration = end > *last ? end - *last : 0;
	enum activity activity = activity_of(sample);

	for (size_t i = bin_before(timeline, end, duration); i <= end >> timeline->shift; i++)
		bins[i].events[activity] +=
			sample_events(sample) *
			(duration ? overlap(timeline, i, end, duration) / (double)duration : 1);
	bins[end >> timeline->shift].samples++;
	*last = end;
}

static void spread_idle(const struct timeline *timeline, struct time_bin *bins, uint64_t end,
			const struct pmustall_idle *record)
{
	for (size_t i = bin_before(timeline, end, record->span);
	     record->span && i <= end >> timeline->shift; i++) {
		double covered = overlap(timeline, i, end, record->span);

		bins[i].span += covered;
		bins[i].idle += covered * (double)record->idle / (double)record->span;
	}
}

static void mark_gap(const struct timeline *timeline, struct time_bin *bins, uint64_t end,
		     uint64_t duration)
{
	for (size_t i = bin_before(timeline, end, duration); i <= end >> timeline->shift; i++)
		bins[i].gap = true;
}

static void add_record(void *observer, const struct pmustall_record *record)
{
	struct timeline *timeline = observer;
	const void *whole = record;
	struct time_bin *bins;
	uint64_t into;

	if (!timeline->nr_bins) {
		timeline->start = record->time;
		timeline->shift = FIRST_SHIFT;
	}
	into = record->time > timeline->start ? record->time - timeline->start : 0;
	reach(timeline, into);
	if (!timeline->cpus[record->cpu])
		timeline->cpus[record->cpu] = xcalloc(TIMELINE_BINS, sizeof(*bins));
	bins = timeline->cpus[record->cpu];

	switch (record->type) {
	case PMUSTALL_RECORD_SAMPLE:
		if (timeline->has_event[((const struct pmustall_sample *)whole)->event])
			spread_events(timeline, bins, into, whole);
		break;
	case PMUSTALL_RECORD_IDLE:
		spread_idle(timeline, bins, into, whole);
		break;
	case PMUSTALL_RECORD_LOST:
	case PMUSTALL_RECORD_THROTTLE:
		mark_gap(timeline, bins, into, 0);
		break;
	case PMUSTALL_RECORD_UNTHROTTLE:
		mark_gap(timeline, bins, into, ((const struct pmustall_throttle *)whole)->duration);
		break;
	}
}

/* Events of different kinds cannot be added up. Where each kind of core has its own, none are. */
void timeline_observe(struct timeline *timeline, struct samples *samples)
{
	uint32_t taken = 0;

	for (unsigned int i = 0; i < samples->info->nr_events; i++) {
		uint32_t core_types = samples->info->events[i].event.core_types ?: UINT32_MAX;

		timeline->has_event[i] = event_is_shown(samples, i) && !(core_types & taken);
		taken |= timeline->has_event[i] ? core_types : 0;
	}
	samples->options.observe = add_record;
	samples->options.observer = timeline;
}

/* Whether the bins that have samples have too few, on average. */
static bool is_sparse(const struct timeline *timeline)
{
	uint64_t samples = 0, used = 0;

	for (size_t cpu = 0; cpu < TRACE_MAX_CPUS; cpu++) {
		for (size_t i = 0; timeline->cpus[cpu] && i < timeline->nr_bins; i++) {
			uint64_t here = timeline->cpus[cpu][i].samples;

			samples += here;
			used += here > 0;
		}
	}
	return samples < SAMPLES_PER_BIN * used;
}

void timeline_finish(struct timeline *timeline)
{
	while (timeline->nr_bins / 2 >= FEWEST_BINS && is_sparse(timeline))
		widen(timeline);
}

void timeline_clear(struct timeline *timeline)
{
	for (size_t cpu = 0; cpu < TRACE_MAX_CPUS; cpu++)
		free(timeline->cpus[cpu]);
}
