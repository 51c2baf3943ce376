// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel would rotate the groups in a fixed order at a fixed rate, with which a program can
 * keep step, and would not tell of the turns. So the reader does it, as the module does: each
 * round has every slice once, in a fresh random order and for a random time.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "measure/perf/perf.h"
#include "measure/session.h"

#define MICROSECOND 1000ULL
#define SECOND 1000000000ULL
#define MIN_SLICE (500 * MICROSECOND)
#define MAX_SLICE (8000 * MICROSECOND)
/* A slice grows to 1/1024 of the time so far, and lasts this many times what a rotation takes. */
#define SLICE_GROWTH_SHIFT 10
#define SLICE_PER_COST 32
/* A task that hardly runs still needs turns, so its slices end after 1/64 of the run by the clock. */
#define PATIENCE_SHIFT 6

/* Each rotation wakes every CPU, which is then counted. */
#define CPU_SLICE_FACTOR 8

union slice_record {
	struct pmustall_slice slice;
	uint64_t words[sizeof(struct pmustall_slice) / sizeof(uint64_t) + PMUSTALL_EVENT_LIMIT];
};

static bool is_of_cpus(const struct perf_measurement *perf)
{
	return perf->measurement->target.kind == PMUSTALL_TARGET_CPUS;
}

/* $PMUSTALL_SEED makes the order and the lengths repeatable, as the module's seed does. */
static uint64_t random_below(uint64_t limit)
{
	static unsigned short state[3];
	static bool seeded;

	if (!seeded) {
		uint64_t seed = strtoull(getenv("PMUSTALL_SEED") ?: "", NULL, 10) ?: session_now();

		memcpy(state, &seed, sizeof(state));
		seeded = true;
	}
	return (uint64_t)(erand48(state) * (double)limit);
}

static void begin_round(struct place *place)
{
	place->turn = 0;
	for (unsigned int i = 0; i < place->plan->nr_slices; i++) {
		unsigned int other = random_below(i + 1);

		place->order[i] = place->order[other];
		place->order[other] = i;
	}
}

void perf_rotation_init(struct perf_measurement *perf, struct place *place)
{
	place->before = xcalloc(place->plan->nr, sizeof(*place->before));
	begin_round(place);
}

static uint64_t mean_slice(const struct perf_measurement *perf, uint64_t now)
{
	uint64_t mean = MIN(MAX((now - perf->started) >> SLICE_GROWTH_SHIFT, MIN_SLICE), MAX_SLICE);

	return MAX(mean * (is_of_cpus(perf) ? CPU_SLICE_FACTOR : 1), perf->cost * SLICE_PER_COST);
}

/* While the target sleeps, the reader wakes less and less often. */
static void set_timer(struct perf_measurement *perf, uint64_t now)
{
	uint64_t mean = MAX(mean_slice(perf, now), MIN((now - perf->last_turn) / 8, MAX_SLICE));
	uint64_t length = mean / 2 + random_below(mean);
	const struct itimerspec when = { .it_value = { (time_t)(length / SECOND),
						       (long)(length % SECOND) } };

	perf->due = now + length;
	timerfd_settime(perf->timer, 0, &when, NULL);
}

int perf_rotation_start(struct perf_measurement *perf)
{
	bool rotates = false;

	for_each_place(place, perf)
		rotates |= place->plan->nr_slices;
	if (!rotates)
		return 0;
	perf->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (perf->timer < 0)
		return errno;
	perf->started = perf->last_turn = session_now();
	set_timer(perf, perf->started);
	return 0;
}

static uint64_t time_on_counters(const struct place *place, unsigned int slice)
{
	unsigned int member = 0;

	while (place->plan->slices[member] != slice)
		member++;
	return perf_read_place(place, (int)member).running - place->before[member].running;
}

/* The events that never rotate ran between the turns too, so they are cut to the turn's length. */
static void add_counts(struct pmustall_slice *slice, struct place *place, unsigned int number,
		       unsigned int nr_events)
{
	uint64_t *counts = (void *)(slice + 1);

	for (unsigned int i = 0; i < nr_events; i++) {
		struct perf_reading now, *before = &place->before[i];

		if (place->plan->slices[i] != number && place->plan->slices[i] != ALWAYS)
			continue;
		now = perf_read_place(place, (int)i);
		*counts = now.count - before->count;
		if (now.running - before->running > slice->duration)
			*counts = (uint64_t)((double)*counts * (double)slice->duration /
					     (double)(now.running - before->running));
		counts++;
		*before = now;
		*(i < 64 ? &slice->events : &slice->more_events[i / 64 - 1]) |= 1ULL << i % 64;
	}
	slice->header.size = (char *)counts - (char *)slice;
}

/* A slice goes on until the target has run for some of it. Returns whether it has ended. */
static bool take_turn(struct perf_measurement *perf, struct place *place,
		      struct pmustall_slice *slice, uint64_t now)
{
	uint64_t mean = mean_slice(perf, now), patience = (now - perf->started) >> PATIENCE_SHIFT;
	unsigned int number = place->order[place->turn];
	bool ends;

	perf_switch_group(place, number, false);
	*slice = (struct pmustall_slice){
		.header = { PMUSTALL_RECORD_SLICE, .cpu = MAX(place->cpu, 0), .time = now },
		.duration = time_on_counters(place, number),
		.counts_offset = sizeof(*slice),
	};
	ends = !perf->running || slice->duration >= mean / 2 ||
	       now - place->slice_began > MAX(patience, 8 * mean);
	if (ends && ++place->turn == place->plan->nr_slices)
		begin_round(place);
	if (perf->running)
		perf_switch_group(place, place->order[place->turn], true);
	place->slice_began = ends ? now : place->slice_began;
	if (!ends || !slice->duration)
		return false;
	perf->last_turn = now;
	slice->sequence = place->sequence++;
	slice->planned = MAX(slice->duration, mean / 2);
	add_counts(slice, place, number, perf->measurement->set->nr_requests);
	return true;
}

/* A command's first group starts by itself at the exec, and must not be touched before. */
static bool has_begun(struct place *place, uint64_t now)
{
	if (!place->slice_began && perf_read_place(place, -1).running)
		place->slice_began = now;
	return place->slice_began;
}

int perf_rotate(struct perf_measurement *perf, pmustall_visit_fn visit, void *data)
{
	uint64_t now = session_now(), took = 0;
	bool last = !perf->running;
	union slice_record record;

	if (perf->timer < 0 || (now < perf->due && !last))
		return 0;
	for_each_place(place, perf) {
		uint64_t began = session_now();
		bool ended;

		pthread_mutex_lock(&perf->lock);
		ended = place->plan->nr_slices && has_begun(place, now) &&
			take_turn(perf, place, &record.slice, now);
		pthread_mutex_unlock(&perf->lock);
		took += session_now() - began;
		if (ended && visit(&record.slice.header, data))
			return -1;
	}
	/* A running mean, in which a rotation that was preempted counts for little. */
	perf->cost = (7 * perf->cost + MIN(took, MAX(4 * perf->cost, MIN_SLICE / 8))) / 8;
	set_timer(perf, session_now());
	if (last) {
		close(perf->timer);
		perf->timer = -1;
	}
	return 0;
}
