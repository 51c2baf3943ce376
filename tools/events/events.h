/* SPDX-License-Identifier: GPL-2.0 */
/* Events as users write them, in perf's syntax, turned into what the module takes. */
#ifndef EVENTS_EVENTS_H
#define EVENTS_EVENTS_H

#include "events/model.h"
#include "util/notes.h"

enum event_kind {
	EVENT_MEASURED, /* by the module: a counter, cpu-clock or ibs_op */
	EVENT_UNSUPPORTED, /* a generic name that this CPU has no event for; see notes */
	/* perf's software events. For task-clock, request is that of cpu-clock. */
	EVENT_TASK_CLOCK,
	EVENT_CONTEXT_SWITCHES,
	EVENT_CPU_MIGRATIONS,
	EVENT_PAGE_FAULTS,
	EVENT_MINOR_FAULTS,
	EVENT_MAJOR_FAULTS,
};

struct event {
	char *name; /* as typed, with its group's modifiers; or its name= term */
	enum event_kind kind;
	/* Ready for CONFIGURE. period and frequency are 0 unless terms gave them. */
	struct pmustall_event request;
	/* The generic name with this meaning, however it was spelt: "cycles" for r3c. Or NULL. */
	const char *generic;
	const char *source; /* of the encoding: "Linux 6.12.57 pmu-events", "built in", "raw" */
	struct notes notes; /* its caveats; "unsupported" says why it is */
};

/* Starts zeroed. It refers to the model, so free it first. */
struct event_list {
	struct event *events;
	unsigned int nr;
	unsigned int nr_groups; /* request.group runs from 1 to this */
};

/*
 * Appends the events of @text, such as "cycles:u,{r00c4,cpu/event=0xc5/}:k", so call it
 * once for each -e. Returns 0, or -1 with @list as it was.
 */
int event_list_parse(struct event_list *list, struct cpu_model *model, const char *text,
		     struct error *error);
void event_list_free(struct event_list *list);

#endif
