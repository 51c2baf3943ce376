/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmustall-read list. */
#ifndef CLI_EVENTS_LIST_H
#define CLI_EVENTS_LIST_H

#include "cli/events/options.h"

struct list_options {
	struct catalog_options catalog;
	const char *pattern; /* or NULL */
	bool models, names;
};

/* Puts the models that match, and marks @model. Returns 0 or -1. */
int list_models(struct printer *printer, const struct list_options *options,
		struct cpu_model *model, struct error *error);

#endif
