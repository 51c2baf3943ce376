// SPDX-License-Identifier: GPL-2.0
/* Sorts slice records into each event's turns, CPU by CPU. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "counts/estimate.h"
#include "counts/turns.h"
#include "trace/slice.h"
#include "util/alloc.h"

/* The slices of one CPU that have the same events. */
struct kind {
	struct slice_events events;
	struct span last_end; /* of the latest one, on the CPU's clock */
	struct turns *turns; /* for each of the events */
};

struct cpu_slices {
	struct kind *kinds;
	unsigned int nr_kinds;
	struct span clock; /* the sum of this interval's slices */
	double idle_work; /* in those slices */
	uint32_t next_sequence;
	bool lost;
};

struct estimator {
	struct cpu_slices *cpus;
	unsigned int nr_cpus;
	unsigned int nr_events;
	unsigned short random[3];
	bool doubts_ends;
};

struct estimator *estimator_new(unsigned int nr_cpus, unsigned int nr_events, uint32_t seed)
{
	struct estimator *estimator = xcalloc(1, sizeof(*estimator));

	estimator->cpus = xcalloc(nr_cpus, sizeof(*estimator->cpus));
	estimator->nr_cpus = nr_cpus;
	estimator->nr_events = nr_events;
	memcpy(estimator->random, &seed, sizeof(seed));
	return estimator;
}

void estimator_free(struct estimator *estimator)
{
	if (!estimator)
		return;
	for (unsigned int cpu = 0; cpu < estimator->nr_cpus; cpu++) {
		for (unsigned int i = 0; i < estimator->cpus[cpu].nr_kinds; i++)
			free(estimator->cpus[cpu].kinds[i].turns);
		free(estimator->cpus[cpu].kinds);
	}
	free(estimator->cpus);
	free(estimator);
}

void estimator_doubt_ends(struct estimator *estimator)
{
	estimator->doubts_ends = true;
}

static bool is_kind(const struct kind *kind, const struct slice_events *events)
{
	return !memcmp(&kind->events, events, sizeof(*events));
}

static struct kind *find_kind(const struct cpu_slices *cpu, const struct slice_events *events)
{
	for (unsigned int i = 0; i < cpu->nr_kinds; i++)
		if (is_kind(&cpu->kinds[i], events))
			return &cpu->kinds[i];
	return NULL;
}

static struct kind *add_kind(struct cpu_slices *cpu, const struct slice_events *events)
{
	struct kind *kind;

	cpu->kinds = array_grow(cpu->kinds, cpu->nr_kinds, sizeof(*cpu->kinds));
	kind = &cpu->kinds[cpu->nr_kinds++];
	kind->events = *events;
	kind->turns = xcalloc(events->nr, sizeof(*kind->turns));
	return kind;
}

static struct span gap_after(const struct cpu_slices *cpu, const struct kind *kind)
{
	return (struct span){ cpu->clock.actual - kind->last_end.actual,
			      cpu->clock.planned - kind->last_end.planned };
}

static void take_slice(struct estimator *estimator, struct cpu_slices *cpu,
		       const struct pmustall_slice *slice)
{
	struct span time = { (double)slice->duration, (double)slice->planned };
	struct slice_events events = slice_events(slice);
	const uint64_t *counts = slice_counts(slice);
	unsigned int random;
	struct kind *kind;

	if (cpu->nr_kinds && slice->sequence != cpu->next_sequence)
		cpu->lost = true;
	cpu->next_sequence = slice->sequence + 1;
	if (!slice->duration || !events.nr)
		return;
	kind = find_kind(cpu, &events) ?: add_kind(cpu, &events);
	random = nrand48(estimator->random) >> 8;
	for (unsigned int i = 0; i < events.nr; i++)
		turns_add(&kind->turns[i], (struct turn){ (double)counts[i], time },
			  gap_after(cpu, kind), random);
	cpu->idle_work += (double)slice->idle_work;
	cpu->clock.actual += time.actual;
	cpu->clock.planned += time.planned;
	kind->last_end = cpu->clock;
}

void estimator_take(struct estimator *estimator, unsigned int cpu,
		    const struct pmustall_record *record)
{
	if (cpu >= estimator->nr_cpus)
		return;
	if (record->type == PMUSTALL_RECORD_SLICE)
		take_slice(estimator, &estimator->cpus[cpu], (const void *)record);
	else if (record->type == PMUSTALL_RECORD_LOST)
		estimator->cpus[cpu].lost = true;
}

void estimator_restart(struct estimator *estimator)
{
	for (unsigned int i = 0; i < estimator->nr_cpus; i++) {
		struct cpu_slices *cpu = &estimator->cpus[i];

		for (struct kind *kind = cpu->kinds; kind < cpu->kinds + cpu->nr_kinds; kind++) {
			kind->last_end = (struct span){ 0 };
			for (unsigned int n = 0; n < kind->events.nr; n++)
				memset(&kind->turns[n].sums, 0, sizeof(kind->turns[n].sums));
		}
		cpu->clock = (struct span){ 0 };
		cpu->idle_work = 0;
		cpu->lost = false;
	}
}

/* Of a CPU that wakes only for interrupts, little of the work is timed; hence the limit. */
static double overhead(const struct cpu_slices *cpu)
{
	return cpu->idle_work ? fmin(cpu->idle_work / cpu->clock.actual, 0.25) : 0;
}

/* The turns that @event has had in slices of @kind, or NULL if it is not in them. */
static const struct turns *turns_of(const struct kind *kind, unsigned int event)
{
	const uint8_t *found = memchr(kind->events.indexes, (int)event, kind->events.nr);

	return found ? &kind->turns[found - kind->events.indexes] : NULL;
}

/* Sums up @event's turns in slices of exactly the events @only, or for NULL in any. */
static bool collect(const struct estimator *estimator, const bool *cpus, unsigned int event,
		    const struct slice_events *only, struct turn_sums *sums)
{
	bool lost = false;

	for (unsigned int i = 0; i < estimator->nr_cpus; i++) {
		const struct cpu_slices *cpu = &estimator->cpus[i];

		if (!cpus[i])
			continue;
		lost |= cpu->lost;
		for (unsigned int k = 0; k < cpu->nr_kinds; k++) {
			const struct kind *kind = &cpu->kinds[k];
			const struct turns *turns = turns_of(kind, event);

			if (turns && (!only || is_kind(kind, only)))
				turns_collect(turns, gap_after(cpu, kind), overhead(cpu), sums);
		}
	}
	sums->edges += estimator->doubts_ends ? fabs(sums->outer) : 0;
	return !lost;
}

struct count estimator_count(const struct estimator *estimator, const bool *cpus,
			     unsigned int event, const struct pmustall_count *total)
{
	double running = (double)total->running, enabled = (double)total->enabled;
	struct count count = count_scaled((double)total->count * enabled / running, 0);
	struct turn_sums sums = { 0 };
	bool complete = collect(estimator, cpus, event, NULL, &sums);

	if (total->running >= total->enabled)
		return count_exact((double)total->count);
	/*
	 * A ring that is still full has not told of its loss yet, but the time is missing. So is
	 * that of the slice in progress, which is a large share only of a few turns.
	 */
	if (!complete || (sums.turns >= FEWEST_TURNS && sums.counted_time < 0.75 * running))
		count.reason = "slices were lost, so there is no interval; give a larger -m";
	else if (sums.turns <= 2)
		count.status = COUNT_TOO_SHORT;
	else
		count = turns_estimate(&sums, (double)total->count, enabled - running);
	count.running = running / enabled;
	count.turns = sums.turns;
	return count;
}

static void add_slice(const struct estimator *estimator, const bool *cpus,
		      const struct pmustall_count *totals, const struct kind *kind,
		      struct count_part *part)
{
	struct count *counts = xcalloc(estimator->nr_events, sizeof(*counts));

	for (unsigned int event = 0; event < estimator->nr_events; event++) {
		double enabled = (double)totals[event].enabled;
		struct turn_sums sums = { 0 };

		counts[event] =
			count_missing(COUNT_NOT_COUNTED,
				      turns_of(kind, event) ? "it has had no whole turn" : NULL);
		if (!collect(estimator, cpus, event, &kind->events, &sums) || !sums.turns)
			continue;
		counts[event] =
			turns_estimate(&sums, sums.counted, fmax(enabled - sums.counted_time, 0));
		counts[event].running = fmin(sums.counted_time / enabled, 1);
	}
	part->slices = array_grow(part->slices, part->nr_slices, sizeof(*part->slices));
	part->slices[part->nr_slices++] = (struct count_slice){ counts };
}

void estimator_add_slices(const struct estimator *estimator, const bool *cpus,
			  const struct pmustall_count *totals, struct count_part *part)
{
	const struct cpu_slices *fullest = NULL;

	for (unsigned int i = 0; i < estimator->nr_cpus; i++)
		if (cpus[i] && (!fullest || estimator->cpus[i].nr_kinds > fullest->nr_kinds))
			fullest = &estimator->cpus[i];
	if (!fullest)
		return;
	for (unsigned int i = 0; i < estimator->nr_cpus; i++)
		for (unsigned int k = 0; cpus[i] && k < estimator->cpus[i].nr_kinds; k++)
			if (!find_kind(fullest, &estimator->cpus[i].kinds[k].events))
				return;
	for (unsigned int k = 0; k < fullest->nr_kinds; k++)
		add_slice(estimator, cpus, totals, &fullest->kinds[k], part);
}
