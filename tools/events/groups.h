/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fills a set with the inputs of formulas, in as few groups as it can. Whether a group fits
 * the counters is asked of the module's own code, kmod/rules.c and kmod/assign.c.
 */
#ifndef EVENTS_GROUPS_H
#define EVENTS_GROUPS_H

#include "events/event_set.h"

/* Whether the core type of @event has it, and one of the set's counters can take it. */
bool event_set_can_count(const struct event_set *set, const struct event *event);

/*
 * Has the @nr @events counted at the same time: in the group that they enlarge least or else,
 * if @may_grow, in a new one. Too many for one group go in pieces, each with those of them
 * that are on fixed counters.
 */
void event_set_add_together(struct event_set *set, struct event *events, unsigned int nr,
			    bool may_grow);

/* Fixed counters do not take turns, so their events need be counted only once for all groups. */
void event_set_merge_fixed(struct event_set *set);

#endif
