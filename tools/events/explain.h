/* SPDX-License-Identifier: GPL-2.0 */
/* All that is known of events on a model: encoding, caveats, history, and a place on a counter. */
#ifndef EVENTS_EXPLAIN_H
#define EVENTS_EXPLAIN_H

#include "events/resolve.h"
#include "util/notes.h"

enum explanation_kind {
	EXPLAINS_COUNTER,
	EXPLAINS_DIFFERENCE, /* its two parts follow it */
	EXPLAINS_SOFTWARE,
};

/* One event on one core type. It outlives the model. */
struct explanation {
	enum explanation_kind kind;
	char *typed;
	char *model;
	const char *core_type;
	struct core_label where;
	const struct known_model *known;
	unsigned int type;

	char *name; /* one that parses back; NULL for an unlisted code */
	char *description;
	char *source;
	struct pmustall_encoding encoding; /* counters is 0 only if the module would refuse it */
	unsigned int entry_flags;
	unsigned int group;
	uint32_t modes; /* PMUSTALL_EVENT_EXCLUDE_* */
	struct notes caveats;

	unsigned int counter, slice; /* from explanations_share() */
};

static inline bool explanation_has_counter(const struct explanation *item)
{
	return item->kind == EXPLAINS_COUNTER && item->encoding.counters;
}

struct explanations {
	struct explanation *items;
	size_t nr;
};

/* Appends @spec on each core type of @model that has it, with its history if asked. */
enum resolution explain_event(struct explanations *list, struct cpu_model *model,
			      const struct event_spec *spec, bool with_history,
			      struct error *error);

/* Places the events of core type @type as the module would. Returns the slices, or -1. */
int explanations_share(struct explanations *list, unsigned int type, struct error *error);

void explanations_free(struct explanations *list);

/* The parts of explain_event(). */
void explain_caveats(struct explanation *item, const struct catalog *catalog,
		     const struct meaning *meaning);
void explain_history(struct explanation *item, const struct cpu_model *model);

#endif
