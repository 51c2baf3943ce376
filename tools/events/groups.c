// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "events/event_set.h"
#include "events/known.h"

#define GENERAL PMUSTALL_GENERAL_COUNTERS

/* Distinct events. Far fewer than this fit the counters at once. */
struct members {
	const struct event *events[PMUSTALL_EVENT_LIMIT];
	unsigned int nr;
};

static uint32_t types_of(const struct event *event)
{
	return event->request.core_types ?: ~0U;
}

static bool are_same(const struct event *one, const struct event *other)
{
	struct pmustall_event request = other->request;

	request.group = one->request.group;
	return !strcmp(one->name, other->name) && !memcmp(&one->request, &request, sizeof(request));
}

/* Returns whether it is new. */
static bool join(struct members *members, const struct event *event)
{
	for (unsigned int i = 0; i < members->nr; i++)
		if (are_same(members->events[i], event))
			return false;
	if (members->nr < PMUSTALL_EVENT_LIMIT)
		members->events[members->nr++] = event;
	return true;
}

/* Whether @members fit the set's counters in @mask at once. Only general ones take turns. */
static bool fit(const struct event_set *set, const struct members *members, uint64_t mask)
{
	struct pmustall_demand demands[PMUSTALL_EVENT_LIMIT];
	struct pmustall_assignment assignment;
	__u64 excess;

	for (unsigned int type = 0; type < set->model->nr_core_types; type++) {
		struct pmustall_core core = *known_model_core(set->model->core_types[type].known);
		unsigned int nr = 0;

		core.counters = set->counters[type];
		for (unsigned int i = 0; core.counters && i < members->nr; i++) {
			const struct event *event = members->events[i];
			const struct pmustall_encoding *encoding =
				event_encoding(&event->request, type);

			if (!encoding || event->unsupported || (event->fixed && mask == GENERAL))
				continue;
			pmustall_demand_for(&core, encoding, &demands[nr], &excess);
			demands[nr++].group = 1;
		}
		if (pmustall_assign(demands, nr, core.counters & mask, &assignment))
			return false;
	}
	return true;
}

bool event_set_can_count(const struct event_set *set, const struct event *event)
{
	unsigned int type = __builtin_ctz(types_of(event));

	if (set->has_event &&
	    !set->has_event(set->cpus[type], event->request.encodings[type].config))
		return false;
	return fit(set, &(struct members){ { event }, 1 }, ~0ULL);
}

/* A fixed counter goes to the first event that can use it. */
static void mark_fixed(const struct event_set *set, struct event *events, unsigned int nr)
{
	struct members fixed = { .nr = 0 };

	for (unsigned int i = 0; i < set->nr; i++)
		if (set->events[i].fixed)
			join(&fixed, &set->events[i]);
	for (struct event *event = events; event < events + nr; event++) {
		event->fixed = !event->unsupported;
		if (join(&fixed, event) && !fit(set, &fixed, ~GENERAL)) {
			event->fixed = false;
			fixed.nr--;
		}
	}
}

static struct members members_of(const struct event_set *set, unsigned int group)
{
	struct members members = { .nr = 0 };

	for (unsigned int i = 0; i < set->nr; i++)
		if (set->events[i].request.group == group)
			join(&members, &set->events[i]);
	return members;
}

/* The general counters that @group needs more to take @piece, or UINT_MAX if it cannot. */
static unsigned int cost_to_join(const struct event_set *set, unsigned int group,
				 const struct members *piece)
{
	struct members members = members_of(set, group);
	unsigned int cost = 0;

	if (!members.nr || !(types_of(members.events[0]) & types_of(piece->events[0])))
		return UINT_MAX;
	for (unsigned int i = 0; i < piece->nr; i++)
		cost += join(&members, piece->events[i]) && !piece->events[i]->fixed;
	return fit(set, &members, GENERAL) ? cost : UINT_MAX;
}

static void add_piece(struct event_set *set, const struct members *piece, bool may_grow)
{
	unsigned int best = 0, least = UINT_MAX;

	for (unsigned int group = 1; group <= set->nr_groups; group++) {
		unsigned int cost = cost_to_join(set, group, piece);

		if (cost < least) {
			least = cost;
			best = group;
		}
	}
	if (!best && may_grow)
		best = ++set->nr_groups;
	for (unsigned int i = 0; best && i < piece->nr; i++) {
		struct members members = members_of(set, best);

		if (join(&members, piece->events[i]))
			event_set_add(set, piece->events[i])->request.group = best;
	}
}

void event_set_add_together(struct event_set *set, struct event *events, unsigned int nr,
			    bool may_grow)
{
	struct members piece = { .nr = 0 };
	unsigned int nr_fixed;

	mark_fixed(set, events, nr);
	for (unsigned int i = 0; i < nr; i++)
		if (events[i].fixed)
			join(&piece, &events[i]);
	nr_fixed = piece.nr;
	for (unsigned int i = 0; i < nr; i++) {
		if (!join(&piece, &events[i]) || piece.nr == nr_fixed + 1 ||
		    fit(set, &piece, GENERAL))
			continue;
		piece.nr--;
		add_piece(set, &piece, may_grow);
		piece.nr = nr_fixed;
		join(&piece, &events[i]);
	}
	if (piece.nr)
		add_piece(set, &piece, may_grow);
}

/* They go first, since the module too gives a fixed counter to the first event that can use it. */
void event_set_merge_fixed(struct event_set *set)
{
	struct event *events = set->events;
	struct members fixed = { .nr = 0 };
	unsigned int nr = set->nr;

	set->events = NULL;
	set->nr = 0;
	set->nr_groups++;
	for (unsigned int i = 0; i < nr; i++)
		if (events[i].fixed && join(&fixed, &events[i]))
			event_set_add(set, &events[i])->request.group = set->nr_groups;
	for (unsigned int i = 0; i < nr; i++) {
		if (!events[i].fixed)
			event_set_add(set, &events[i]);
		event_free(&events[i]);
	}
	free(events);
}
