/* SPDX-License-Identifier: GPL-2.0 */
/* Every name that a model takes, in the order in which `list` shows them. */
#ifndef EVENTS_LISTING_H
#define EVENTS_LISTING_H

#include "events/known.h"

/* It refers to the model. */
struct listed_event {
	const char *kind; /* "generic", "software" or "hardware" */
	unsigned int type;
	const char *name;
	char *description;
	const char *source;
	bool has_encoding;
	struct pmustall_encoding encoding; /* counters is never 0 for "any" here */
};

/* Starts zeroed, but for what to match. */
struct listing {
	const char *pattern; /* of a name; NULL for all */
	bool by_description; /* or of a description */
	struct listed_event *events;
	size_t nr;
};

/* Returns 0 or -1. */
int listing_make(struct listing *listing, struct cpu_model *model, struct error *error);
void listing_free(struct listing *listing);

#endif
