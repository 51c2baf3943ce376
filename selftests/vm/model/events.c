// SPDX-License-Identifier: GPL-2.0
/* From an event-select value to the weight of each activity. */
#include <stddef.h>

#include "events.h"

static const struct pmu_event slot_categories[] = {
	[MODEL_RETIRING] = { UOPS_RETIRED },
	[MODEL_BAD_SPECULATION] = { .wide = FLUSH_CYCLES },
	[MODEL_FRONTEND_BOUND] = { UOPS_UNDELIVERED },
	[MODEL_BACKEND_BOUND] = { .wide = BACKEND_WAITS },
	[MODEL_HEAVY_OPERATIONS] = { .wide = ON(MICROCODE) },
	[MODEL_BRANCH_MISPREDICTS] = { FLUSH_SLOTS(MISPREDICTS) },
	[MODEL_FETCH_LATENCY] = { .wide = FETCH_WAITS },
	[MODEL_MEMORY_BOUND] = { .wide = MEMORY_WAITS },
	[MODEL_ALL_SLOTS] = { .wide = ALL_CYCLES },
};

const struct pmu_event *event_of_slots(enum model_slots category)
{
	return &slot_categories[category];
}

const struct pmu_event *event_find(const struct core_events *core, uint64_t select)
{
	uint64_t code = select & (SELECT_AMD_EVENT | 0xff00 | SELECT_HIGH_BITS);

	for (const struct pmu_event *const *table = core->tables; *table; table++) {
		for (const struct pmu_event *event = *table; event->code; event++) {
			if (event->code == (event->any_umask ? code & ~0xff00ULL : code))
				return event;
		}
	}
	return NULL;
}

const struct pmu_event *event_find_on(const struct core_events *core, uint64_t select,
				      unsigned int counter)
{
	const struct pmu_event *event = event_find(core, select);

	return event && (!event->counters || event->counters >> counter & 1) ? event : NULL;
}

const struct pmu_event *event_find_any(const struct core_events *core, uint64_t select)
{
	static const struct pmu_event reference_cycles = { .one = ALL_CYCLES };

	if (select == CODE_REFERENCE_CYCLES)
		return &reference_cycles;
	if (select == CODE_SLOTS)
		return event_of_slots(MODEL_ALL_SLOTS);
	return event_find(core, select);
}

static unsigned int increment(const struct pmu_event *event, enum activity activity,
			      unsigned int width)
{
	unsigned int value = (event->one >> activity & 1) + (event->wide >> activity & 1) * width +
			     (event->rest >> activity & 1) * (width - 1);

	return event->scale ? value * event->scale : value;
}

static bool meets_threshold(unsigned int value, uint64_t select)
{
	unsigned int threshold = select >> 24 & 0xff;
	bool met = select & SELECT_EQUAL ? value == threshold : value >= threshold;

	if (!threshold)
		return value;
	return select & SELECT_INVERT ? !met : met;
}

static unsigned int conditional_weight(const struct pmu_event *event, enum activity activity,
				       uint64_t select, unsigned int width)
{
	unsigned int value = increment(event, activity, width);
	bool met = meets_threshold(value, select);

	if (!activity_cycles(activity))
		return value && met && !(select & SELECT_INVERT);
	/* Bursts lie between full cycles, so one that differs from those makes one rising edge. */
	if (select & SELECT_EDGE)
		return met != meets_threshold(increment(event, ACT_FULL, width), select);
	return met ? activity_cycles(activity) : 0;
}

void event_weigh(const struct pmu_event *event, uint64_t select, unsigned int width,
		 uint32_t weight[ACTIVITIES])
{
	bool conditional = select & (0xffULL << 24 | SELECT_EDGE);

	/* A threshold asks how many retire in one cycle, which only the uops can say. */
	if (event && event->one == ON(INSTRUCTION) && conditional)
		event = event_of_slots(MODEL_RETIRING);

	for (enum activity activity = 0; activity < ACTIVITIES; activity++) {
		unsigned int cycles = activity_cycles(activity);

		if (!event)
			weight[activity] = 0;
		else if (conditional)
			weight[activity] = conditional_weight(event, activity, select, width);
		else
			weight[activity] =
				increment(event, activity, width) * (cycles ? cycles : 1);
	}
}

uint64_t event_sum(const uint32_t weight[ACTIVITIES], uint64_t tally[MODES][ACTIVITIES],
		   unsigned int modes)
{
	uint64_t sum = 0;

	for (enum cpu_mode mode = 0; mode < MODES; mode++) {
		if (!(modes >> mode & 1))
			continue;
		for (enum activity activity = 0; activity < ACTIVITIES; activity++)
			sum += weight[activity] * tally[mode][activity];
	}
	return sum;
}
