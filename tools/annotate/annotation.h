/* SPDX-License-Identifier: GPL-2.0 */
/* One function's instructions with their source lines and their samples of one event. */
#ifndef ANNOTATE_ANNOTATION_H
#define ANNOTATE_ANNOTATION_H

#include "annotate/tallies.h"

struct annotated {
	struct address_tally tally;
	char *text; /* NULL where the code is not at hand */
	const char *file; /* NULL where unknown */
	int line;
};

struct annotation {
	const struct samples *samples;
	unsigned int event;
	struct function *function;
	unsigned int nr_namesakes; /* other sampled functions of the same name */
	bool has_code; /* if not, only the addresses that have samples are here */
	struct annotated *instructions;
	size_t nr;
	struct tally sampled, attributed;
	/* The one with most attributed, then those that may have caused as many. */
	struct annotated **suspects;
	size_t nr_suspects;
};

/*
 * Annotates the function @symbol, or the hottest for NULL, in an object whose path holds
 * @object unless that is NULL. The event is the first that has samples there. Returns 0 or -1.
 */
int annotation_make(struct annotation *annotation, struct attributor *attributor,
		    const struct tallies *tallies, const char *symbol, const char *object,
		    struct error *error);
void annotation_clear(struct annotation *annotation);

#endif
