// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "events/groups.h"
#include "events/known.h"

/* Distinct events. Far fewer than this fit the counters at once. */
struct members {
	const struct event *events[PMUSTALL_EVENT_LIMIT];
	unsigned int nr;
};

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

/* Whether those of @members that are @fixed, or else the others, fit such counters at once. */
static bool fit_on_type(const struct event_set *set, unsigned int type,
			const struct members *members, bool fixed)
{
	struct pmustall_core core = *known_model_core(set->model->core_types[type].known);
	struct pmustall_demand demands[PMUSTALL_EVENT_LIMIT];
	struct pmustall_assignment assignment;
	unsigned int nr = 0;
	__u64 excess;

	core.counters = set->counters[type];
	for (unsigned int i = 0; i < members->nr; i++) {
		const struct event *event = members->events[i];
		const struct pmustall_encoding *encoding = event_encoding(&event->request, type);

		if (!encoding || event->unsupported || event->fixed != fixed)
			continue;
		pmustall_demand_for(&core, encoding, &demands[nr], &excess);
		demands[nr++].group = 1;
	}
	core.counters &= fixed ? ~PMUSTALL_GENERAL_COUNTERS : PMUSTALL_GENERAL_COUNTERS;
	return !pmustall_assign(demands, nr, core.counters, &assignment);
}

static bool fit(const struct event_set *set, const struct members *members, bool fixed)
{
	for (unsigned int type = 0; type < set->model->nr_core_types; type++)
		if (set->counters[type] && !fit_on_type(set, type, members, fixed))
			return false;
	return true;
}

bool event_set_can_count(const struct event_set *set, const struct event *event)
{
	struct event either = *event;
	const struct members alone = { .events = { &either }, .nr = 1 };

	for (unsigned int type = 0; set->has_event && type < set->model->nr_core_types; type++) {
		const struct pmustall_encoding *encoding = event_encoding(&event->request, type);

		if (encoding && !set->has_event(set->cpus[type], encoding->config))
			return false;
	}
	either.fixed = false;
	if (fit(set, &alone, false))
		return true;
	either.fixed = true;
	return fit(set, &alone, true);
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
		if (join(&fixed, event) && !fit(set, &fixed, true)) {
			event->fixed = false;
			fixed.nr--;
		}
	}
}

static bool share_a_core_type(const struct event *one, const struct event *other)
{
	return (one->request.core_types ?: ~0U) & (other->request.core_types ?: ~0U);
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

	if (!members.nr || !share_a_core_type(members.events[0], piece->events[0]))
		return UINT_MAX;
	for (unsigned int i = 0; i < piece->nr; i++)
		cost += join(&members, piece->events[i]) && !piece->events[i]->fixed;
	return fit(set, &members, false) ? cost : UINT_MAX;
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
		    fit(set, &piece, false))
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
