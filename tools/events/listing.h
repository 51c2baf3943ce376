/* SPDX-License-Identifier: GPL-2.0 */
/* Every name that a model takes, in the order in which `list` shows them. */
#ifndef EVENTS_LISTING_H
#define EVENTS_LISTING_H

#include "events/known.h"

/* It refers to the model. */
struct listed_event {
	const char *kind; /* "generic", "software" or "hardware" */
	unsigned int type;
	char *name;
	char *description;
	const char *source;
	bool has_encoding;
	struct pmustall_encoding encoding; /* counters is never 0 for "any" here */
};

struct listing {
	struct listed_event *events;
	size_t nr;
};

/*
 * Gathers the events whose name matches @pattern (NULL for all) or, with
 * @by_description, whose description does. Returns 0 or -1.
 */
int listing_make(struct listing *listing, struct cpu_model *model, const char *pattern,
		 bool by_description, struct error *error);
void listing_free(struct listing *listing);

#endif
