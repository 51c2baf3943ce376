/* SPDX-License-Identifier: GPL-2.0 */
/* One event, from the name that a user writes to what the module takes. */
#ifndef EVENTS_EVENT_H
#define EVENTS_EVENT_H

#include "events/generic.h"
#include "events/kind.h"
#include "events/syntax.h"
#include "util/notes.h"

struct event {
	char *name; /* as typed, with its group's modifiers; or its name= term */
	/* Ready for CONFIGURE. period and frequency are 0 unless terms gave them. */
	struct pmustall_event request;
	const struct software_event *software; /* if the kernel counts it, with no counter */
	enum event_kind kind;
	/* The generic name with this meaning, however it was spelt: "cycles" for r3c. Or NULL. */
	const char *generic;
	struct notes notes; /* its caveats */

	unsigned int same_as; /* 1 + the event of its set that is counted for both, or 0 */
	bool is_difference; /* it is the next event of its set less the one after */
	bool modes_given; /* as :u, :k or :uk; else it takes those that may be measured */
	bool unsupported; /* the CPU has no such event, or no counter for it */
	bool optional; /* if the machine refuses it, it is unsupported, and the rest is counted */
	bool most_precise; /* its precision goes down until the machine takes it */
	bool loose; /* its group is only a wish, and is broken up if it does not fit */
	bool fixed; /* groups.c has planned it for a fixed counter */
};

/*
 * Makes @event, which follows those from @first on in one array, since they share the offcore
 * registers. It refers to @model. Returns 0 or -1; free it either way.
 */
int event_from_spec(struct event *event, struct cpu_model *model, const struct event_spec *spec,
		    const struct event *first, struct error *error);
void event_free(struct event *event);

/* cpu-clock and task-clock, which count nanoseconds and are sampled from a timer. */
static inline bool event_is_time(const struct event *event)
{
	return event->request.source == PMUSTALL_SOURCE_CLOCK;
}

static inline bool request_is_precise(const struct pmustall_event *request)
{
	return request->source == PMUSTALL_SOURCE_IBS_OP ||
	       request->flags & PMUSTALL_EVENT_PRECISION;
}

static inline void request_precision(struct pmustall_event *request, unsigned int level)
{
	request->flags = (request->flags & ~PMUSTALL_EVENT_PRECISION) |
			 PMUSTALL_EVENT_PRECISE(level);
}

/* The encoding for core type @type, or NULL if that lacks the event. */
static inline const struct pmustall_encoding *event_encoding(const struct pmustall_event *request,
							     unsigned int type)
{
	if (!request->core_types)
		return request->encodings;
	return request->core_types >> type & 1 ? &request->encodings[type] : NULL;
}

#endif
