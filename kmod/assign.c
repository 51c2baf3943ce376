// SPDX-License-Identifier: GPL-2.0
/*
 * Counter assignment. A unit is a group, or an event outside any group. Whether
 * a set of events fits is decided exactly, by bipartite matching; packing units into
 * the fewest slices is bin packing, and so is a heuristic.
 */
#include "assign.h"

#define EVEN_COUNTERS (PMUSTALL_GENERAL_COUNTERS / 3)
#define NO_COUNTER 0xff
#define NO_SLICE 0xfffe
#define NO_EVENT PMUSTALL_EVENT_LIMIT
#define SET_WORDS (PMUSTALL_EVENT_LIMIT / 64)

/* Those with an array for each event keep a frame of their own, as the kernel limits its size. */
#ifndef __KERNEL__
#define noinline_for_stack
#endif

_Static_assert(PMUSTALL_EVENT_LIMIT <= 256, "an event's index must fit a byte");

struct events {
	__u64 words[SET_WORDS];
};

/* NOLINTBEGIN(bugprone-macro-parentheses): @event is declared here */
#define for_each_event(event, set)                                         \
	for (unsigned int event = next_event(set, 0); (event) != NO_EVENT; \
	     (event) = next_event(set, (event) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

struct problem {
	const struct pmustall_demand *demands;
	unsigned int nr;
	__u64 usable;
	struct events present;
	__u8 unit[PMUSTALL_EVENT_LIMIT]; /* named by its first event */
	struct pmustall_placement *places;
};

struct matching {
	__u64 open; /* the counters on offer */
	__u64 pair_starts; /* the first counters of those that are set aside for pairs */
	bool slice_per_unit; /* units compete for the fixed counters only */
	struct events placed;
	__u8 counter[PMUSTALL_EVENT_LIMIT];
};

static __u64 only(unsigned int bit)
{
	return 1ULL << bit;
}

/* The builtins for these two need libgcc, which a 32-bit kernel lacks. */
static unsigned int nr_bits(__u64 set)
{
	unsigned int nr = 0;

	for (; set; set &= set - 1)
		nr++;
	return nr;
}

static unsigned int first_bit(__u64 set)
{
	return (__u32)set ? __builtin_ctz((__u32)set) : 32 + __builtin_ctz((__u32)(set >> 32));
}

/* The first of @set from @event on, or NO_EVENT. */
static unsigned int next_event(const struct events *set, unsigned int event)
{
	for (; event < NO_EVENT; event = (event | 63) + 1)
		if (set->words[event / 64] >> event % 64)
			return event + first_bit(set->words[event / 64] >> event % 64);
	return NO_EVENT;
}

static bool has(const struct events *set, unsigned int event)
{
	return set->words[event / 64] & only(event % 64);
}

static void add(struct events *set, unsigned int event)
{
	set->words[event / 64] |= only(event % 64);
}

static void drop(struct events *set, unsigned int event)
{
	set->words[event / 64] &= ~only(event % 64);
}

/* Takes the events of @unit out of @set, and returns them. */
static struct events take_unit(const struct problem *p, struct events *set, unsigned int unit)
{
	struct events members = {};

	for_each_event(event, set) {
		if (p->unit[event] == unit) {
			add(&members, event);
			drop(set, event);
		}
	}
	return members;
}

/* Returns whether the slice has any. */
static bool add_slice(const struct problem *p, struct events *set, unsigned int slice)
{
	bool any = false;

	for (unsigned int event = 0; event < p->nr; event++) {
		if (p->places[event].slice == slice) {
			add(set, event);
			any = true;
		}
	}
	return any;
}

static bool is_pair(const struct problem *p, unsigned int event)
{
	return p->demands[event].flags & PMUSTALL_DEMAND_PAIR;
}

static __u64 counters_for(const struct problem *p, unsigned int event)
{
	const struct pmustall_demand *demand = &p->demands[event];
	__u64 counters = demand->counters & p->usable;
	__u64 general = counters & PMUSTALL_GENERAL_COUNTERS;

	if (is_pair(p, event))
		return general & EVEN_COUNTERS & (p->usable >> 1);
	/* What these two ask for applies to a general counter, and must be able to rotate. */
	if (general && (demand->extra_register || (demand->flags & PMUSTALL_DEMAND_ALONE)))
		return general;
	return counters;
}

static __u64 offered_to(const struct problem *p, const struct matching *m, unsigned int event)
{
	__u64 counters = counters_for(p, event) & m->open;
	__u64 paired = m->pair_starts | m->pair_starts << 1;

	if (!m->pair_starts)
		return counters;
	return counters & (is_pair(p, event) ? m->pair_starts : ~paired);
}

/* Whether @other, which is placed, stands between @event and that counter. */
static bool are_rivals(const struct problem *p, const struct matching *m, unsigned int event,
		       unsigned int other)
{
	return !m->slice_per_unit || m->counter[other] >= PMUSTALL_COUNTER_FIXED ||
	       p->unit[other] == p->unit[event];
}

/* Places @event, moving others along an augmenting path if need be. */
static noinline_for_stack bool add_to_matching(const struct problem *p, struct matching *m,
					       unsigned int event)
{
	__u8 displaced_by[PMUSTALL_EVENT_LIMIT];
	struct events waiting = {}, seen = {};
	unsigned int mover, counter;
	__u64 vacant;

	add(&waiting, event);
	do {
		__u64 offered;

		mover = next_event(&waiting, 0);
		if (mover == NO_EVENT)
			return false;
		drop(&waiting, mover);
		offered = offered_to(p, m, mover);
		vacant = offered;
		for_each_event(other, &m->placed) {
			if (!(offered & only(m->counter[other])) || !are_rivals(p, m, mover, other))
				continue;
			vacant &= ~only(m->counter[other]);
			if (has(&seen, other))
				continue;
			add(&seen, other);
			add(&waiting, other);
			displaced_by[other] = mover;
		}
	} while (!vacant);

	/* A fixed counter is of no use to other events, so it goes first. */
	counter = first_bit((vacant & ~PMUSTALL_GENERAL_COUNTERS) ?: vacant);
	for (; mover != event; mover = displaced_by[mover]) {
		unsigned int left = m->counter[mover];

		m->counter[mover] = counter;
		counter = left;
	}
	m->counter[event] = counter;
	add(&m->placed, event);
	return true;
}

/* Returns the event that finds no counter, or NO_EVENT. */
static unsigned int match(const struct problem *p, struct matching *m, const struct events *set)
{
	m->placed = (struct events){};
	for_each_event(event, set)
		if (!add_to_matching(p, m, event))
			return event;
	return NO_EVENT;
}

/* Pairs are no matching problem, so each way to set their counters aside is tried. */
static bool match_with_pairs(const struct problem *p, struct matching *m, const struct events *set)
{
	unsigned int nr = 0, nr_pairs = 0;
	__u64 starts;

	for_each_event(event, set) {
		nr++;
		nr_pairs += is_pair(p, event);
	}
	if (nr + nr_pairs > nr_bits(m->open))
		return false;
	starts = nr_pairs ? m->open & (m->open >> 1) & EVEN_COUNTERS : 0;
	m->pair_starts = 0;
	do {
		if (nr_bits(m->pair_starts) == nr_pairs && match(p, m, set) == NO_EVENT)
			return true;
		m->pair_starts = (m->pair_starts - starts) & starts;
	} while (m->pair_starts);
	return false;
}

static bool extras_agree(const struct problem *p, const struct events *set)
{
	for_each_event(one, set) {
		if (!p->demands[one].extra_register)
			continue;
		for_each_event(other, set)
			if (pmustall_extras_clash(&p->demands[one], &p->demands[other]))
				return false;
	}
	return true;
}

/* Those on general counters go into @slice. */
static void adopt(const struct problem *p, const struct matching *m, unsigned int slice)
{
	for_each_event(event, &m->placed) {
		bool rotates = m->counter[event] < PMUSTALL_COUNTER_FIXED;

		p->places[event].counter = m->counter[event];
		p->places[event].slice = rotates ? slice : PMUSTALL_EVERY_SLICE;
	}
}

/* If @set fits on the counters @open at once, it becomes @slice. */
static noinline_for_stack bool fill_slice(const struct problem *p, const struct events *set,
					  __u64 open, unsigned int slice)
{
	struct matching m = { .open = open };

	if (!match_with_pairs(p, &m, set) || !extras_agree(p, set))
		return false;
	adopt(p, &m, slice);
	return true;
}

/* The first event of @set that keeps the general counters to its unit, or NO_EVENT. */
static unsigned int first_alone(const struct problem *p, const struct events *set)
{
	for_each_event(event, set)
		if (p->demands[event].flags & PMUSTALL_DEMAND_ALONE &&
		    counters_for(p, event) & PMUSTALL_GENERAL_COUNTERS)
			return event;
	return NO_EVENT;
}

static bool place_at_once(const struct problem *p)
{
	unsigned int alone = first_alone(p, &p->present);
	struct events others = p->present, unit;
	__u64 usable = p->usable;

	if (alone == NO_EVENT)
		return fill_slice(p, &p->present, usable, 0);

	unit = take_unit(p, &others, p->unit[alone]);
	if (!fill_slice(p, &others, usable & ~PMUSTALL_GENERAL_COUNTERS, 0))
		return false;
	for_each_event(event, &others)
		usable &= ~only(p->places[event].counter);
	return fill_slice(p, &unit, usable, 0);
}

/*
 * Whoever gets a fixed counter keeps it, and a group may fit only with its help.
 * So this matches as if each unit had a slice of its own, which succeeds whenever
 * any placement exists. Returns the event that finds no counter, or NO_EVENT.
 */
static noinline_for_stack unsigned int give_out_fixed_counters(const struct problem *p)
{
	struct matching m = { .open = p->usable, .slice_per_unit = true };
	unsigned int refused = match(p, &m, &p->present);

	adopt(p, &m, NO_SLICE);
	return refused;
}

/*
 * Large units are the hardest to fit, and then events that few counters take.
 * Each unit is known to fit in a slice, so its size fits a byte.
 */
static noinline_for_stack unsigned int hardest_unit(const struct problem *p,
						    const struct events *set)
{
	__u8 size[PMUSTALL_EVENT_LIMIT] = {};
	unsigned int hardest = 0, highest = 0;

	for_each_event(event, set)
		size[p->unit[event]] += 1 + is_pair(p, event);
	for_each_event(event, set) {
		unsigned int difficulty =
			size[p->unit[event]] * 64 -
			nr_bits(counters_for(p, event) & PMUSTALL_GENERAL_COUNTERS);

		if (difficulty > highest) {
			highest = difficulty;
			hardest = p->unit[event];
		}
	}
	return hardest;
}

static bool join_slice(const struct problem *p, const struct events *members, unsigned int slice)
{
	struct events all = *members;

	if (add_slice(p, &all, slice) && first_alone(p, &all) != NO_EVENT)
		return false;
	return fill_slice(p, &all, p->usable & PMUSTALL_GENERAL_COUNTERS, slice);
}

/* Puts each unit of @set in the first slice that takes it. Returns 0 if one fits in none. */
static unsigned int pack(const struct problem *p, const struct events *set, bool hardest_first,
			 unsigned int *refused)
{
	struct events rest = *set;
	unsigned int nr_slices = 1;

	for_each_event(event, set)
		p->places[event].slice = NO_SLICE;
	for (unsigned int first; (first = next_event(&rest, 0)) != NO_EVENT;) {
		unsigned int unit = hardest_first ? hardest_unit(p, &rest) : p->unit[first];
		struct events members = take_unit(p, &rest, unit);
		unsigned int slice = 0;

		for (; !join_slice(p, &members, slice); slice++) {
			if (slice == nr_slices) {
				*refused = next_event(&members, 0);
				return 0;
			}
		}
		if (slice == nr_slices)
			nr_slices++;
	}
	return nr_slices;
}

static void find_units(struct problem *p)
{
	for (unsigned int i = 0; i < p->nr; i++) {
		unsigned int first = p->demands[i].group ? 0 : i;

		while (p->demands[first].group != p->demands[i].group)
			first++;
		p->unit[i] = first;
		p->places[i].counter = NO_COUNTER;
		p->places[i].slice = NO_SLICE;
		if (!(p->demands[i].flags & PMUSTALL_DEMAND_ABSENT))
			add(&p->present, i);
	}
}

static enum pmustall_reason reason_to_refuse(const struct problem *p, unsigned int event)
{
	if (counters_for(p, event) & PMUSTALL_GENERAL_COUNTERS)
		return PMUSTALL_REASON_GROUP_TOO_BIG;
	return PMUSTALL_REASON_NO_COUNTER;
}

enum pmustall_reason pmustall_assign(const struct pmustall_demand *demands, unsigned int nr,
				     __u64 usable, struct pmustall_assignment *result)
{
	struct problem p = { .demands = demands, .nr = nr, .usable = usable };
	struct events rotating = {};
	unsigned int as_typed;

	p.places = result->places;
	find_units(&p);
	result->nr_slices = 1;
	if (place_at_once(&p))
		return PMUSTALL_REASON_NONE;

	result->refused = give_out_fixed_counters(&p);
	if (result->refused != NO_EVENT)
		return reason_to_refuse(&p, result->refused);

	for_each_event(event, &p.present)
		if (p.places[event].slice == NO_SLICE)
			add(&rotating, event);
	as_typed = pack(&p, &rotating, false, &result->refused);
	if (!as_typed)
		return reason_to_refuse(&p, result->refused);

	/* Events typed side by side are mostly a ratio: only a slice saved may part them. */
	result->nr_slices = pack(&p, &rotating, true, &result->refused);
	if (result->nr_slices >= as_typed)
		result->nr_slices = pack(&p, &rotating, false, &result->refused);
	return PMUSTALL_REASON_NONE;
}
