/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of one measurement, which every command plans with:
 *
 *	event_set_init()	for a CPU model, and the machine if there is one
 *	event_set_parse()	or event_set_add(); event_set_sample() for a recording
 *	event_set_prepare()	before each CONFIGURE
 *	event_set_adapt()	after each refusal and each start; if true, go back to prepare
 */
#ifndef EVENTS_EVENT_SET_H
#define EVENTS_EVENT_SET_H

#include "events/event.h"

struct event_set {
	struct cpu_model *model; /* the caller's; it must outlive the set */
	struct event *events; /* tables and traces have them in this order */
	unsigned int nr;
	unsigned int nr_groups; /* request.group runs from 1 to this */
	bool sampled;
	uint32_t flags; /* PMUSTALL_CONFIG_CALLCHAIN and the like */
	uint32_t max_stack;

	const struct machine *machine; /* NULL if there is only a model */
	uint64_t counters[PMUSTALL_MAX_CORE_TYPES]; /* those that a measurement can expect */

	/* Optional: fills the emptied set anew when there turn out to be fewer counters. */
	void (*replan)(struct event_set *set, void *data);
	void *replan_data;

	/* From event_set_prepare(): the events that the module gets, and where each is in events. */
	struct pmustall_event *requests;
	unsigned int *rows;
	unsigned int nr_requests;
};

/* Numbers @model's core types as the module does. @machine may be NULL. */
void event_set_init(struct event_set *set, struct cpu_model *model, const struct machine *machine);
void event_set_free(struct event_set *set);

/*
 * Appends the events of @text, such as "cycles:u,{r00c4,cpu/event=0xc5/}:k", so call it
 * once for each -e. Returns 0, or -1 with @set as it was.
 */
int event_set_parse(struct event_set *set, const char *text, struct error *error);

/* Appends an event whose encoding is known. The pointer lasts until the next is added. */
struct event *event_set_add(struct event_set *set, const char *name,
			    const struct pmustall_event *request);

#define FREQUENCY_MAX UINT64_MAX

/*
 * Makes it a set to sample. Events without a rate of their own get @period, else @frequency,
 * else the default. Returns -1 if one cannot be sampled.
 */
int event_set_sample(struct event_set *set, uint64_t period, uint64_t frequency,
		     struct error *error);

/* Fills in the requests, which leave out unsupported events and those counted in software. */
int event_set_prepare(struct event_set *set, struct error *error);

static inline struct event *event_set_requested(const struct event_set *set, unsigned int index)
{
	return &set->events[set->rows[index]];
}

/* The size of each CPU's ring, unless the user has named one. */
uint32_t event_set_ring_bytes(const struct event_set *set);

/*
 * Takes the outcome of CONFIGURE or START: @refusal, whose reason is 0 after a success, and
 * the machine's CPUs as they read afterwards. Returns true if the set has changed to suit the counters that
 * are held, dead or taken, and is to be configured again. It can change only so often.
 */
bool event_set_adapt(struct event_set *set, const struct pmustall_refusal *refusal);

#endif
