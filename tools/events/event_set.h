/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of one measurement, which every command plans with:
 *
 *	event_set_init()	for a CPU model, and the machine if there is one
 *	event_set_parse()	or event_set_add(), or event_set_add_together()
 *	event_set_sample()	if they are not only to be counted
 *
 * A session does the rest: event_set_prepare() before it opens a measurement, and
 * event_set_adapt() after each refusal and each start.
 */
#ifndef EVENTS_EVENT_SET_H
#define EVENTS_EVENT_SET_H

#include "events/event.h"

struct event_set {
	struct cpu_model *model; /* the caller's; it must outlive the set */
	struct event *events; /* tables and traces have them in this order */
	unsigned int nr;
	unsigned int nr_groups; /* request.group runs from 1 to this */

	bool user_only; /* the machine's rule, or the user's wish */
	bool sampled;
	bool measure_skid; /* just before the start */
	const char *topdown_model; /* whose level 1 the samples are for, or NULL */
	uint32_t flags; /* PMUSTALL_CONFIG_* */
	uint32_t max_stack; /* frames, or 0; the kernel's part of a chain has its own limit too */

	/* For each core type, the counters to plan for (0 if it is offline), and one of its CPUs. */
	uint64_t counters[PMUSTALL_MAX_CORE_TYPES];
	unsigned int cpus[PMUSTALL_MAX_CORE_TYPES];
	bool (*has_event)(unsigned int cpu, uint64_t config); /* NULL if it has them all */

	/*
	 * Optional: fills the empty @set for fewer counters than were planned for. Returns false if
	 * they will not do, and the old events stay.
	 */
	bool (*replan)(struct event_set *set, void *data);
	void *replan_data;

	/* From event_set_prepare(): what is asked of the counters, and each one's place in events. */
	struct pmustall_event *requests;
	unsigned int *rows;
	unsigned int nr_requests;
};

/* Numbers @model's core types as @machine does. With no @machine, it has all its counters. */
void event_set_init(struct event_set *set, struct cpu_model *model, const struct machine *machine);

/* Leaves it empty, and fit to be filled again. */
void event_set_clear(struct event_set *set);

/*
 * Appends the events of @text, such as "cycles:u,{r00c4,cpu/event=0xc5/}:k", so call it
 * once for each -e. Returns 0, or -1 with @set as it was.
 */
int event_set_parse(struct event_set *set, const char *text, struct error *error);

/* Appends a copy of @event, without its notes. The pointer lasts until the next is added. */
struct event *event_set_add(struct event_set *set, const struct event *event);

/* Adds what the user should know of the events and of where their names came from. */
void event_set_add_notes(const struct event_set *set, const struct machine *machine,
			 struct notes *notes);

#define DEFAULT_FREQUENCY 4000
#define FREQUENCY_MAX UINT32_MAX

/*
 * Events with no rate of their own get @period, else @frequency, else the default.
 * Returns 0, or -1 if one cannot be sampled.
 */
int event_set_sample(struct event_set *set, const struct machine *machine, uint64_t period,
		     uint64_t frequency, struct error *error);

/* The requests leave out what is unsupported or counted in software. Returns 0 or -1. */
int event_set_prepare(struct event_set *set, const struct machine *machine, struct error *error);

/* The size of each CPU's ring in @nr_measurements of the set, unless the user has named one. */
uint32_t event_set_ring_bytes(const struct event_set *set, const struct machine *machine,
			      unsigned int nr_measurements);

/*
 * Takes a @refusal, whose reason is 0 after a start, and the counters that @machine now says
 * are held, dead or taken. Returns true if the set has changed to suit them, and is to be
 * opened again. Each change asks for less, so there is a last one.
 */
bool event_set_adapt(struct event_set *set, const struct machine *machine,
		     const struct pmustall_refusal *refusal);

/* groups.c */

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
