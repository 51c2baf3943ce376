/* SPDX-License-Identifier: GPL-2.0 */
/* One function's instructions with their source lines and their samples of one event. */
#ifndef ANNOTATE_ANNOTATION_H
#define ANNOTATE_ANNOTATION_H

#include "annotate/source.h"
#include "annotate/tallies.h"

struct annotated {
	struct address_tally tally;
	/* Whatever the split, its true count lies between tally.alone and this. */
	struct tally most;
	char *text; /* NULL where the code is not at hand */
	const char *file; /* NULL where unknown */
	int line;
	char *source; /* the line's text; NULL without a file */
};

/* The samples that landed on a source line, or on an instruction that has none. */
struct landing {
	const struct annotated *first;
	struct tally sampled;
};

struct annotation {
	const struct samples *samples;
	unsigned int event;
	struct function *function;
	char *namesakes; /* a list of other sampled functions that fit the name as well; or NULL */
	bool has_code; /* if not, only the addresses that have samples are here */
	bool informative; /* attribution says more than where the samples landed */
	struct sources sources;
	struct annotated *instructions;
	size_t nr;
	struct tally sampled, attributed;
	struct landing *landings; /* the heaviest first */
	size_t nr_landings;
	/* The one with most attributed, and those that may have caused as many; likeliest first. */
	struct annotated **suspects;
	size_t nr_suspects;
	/* The suspects in other functions, if no function was asked for. */
	struct annotated *elsewhere;
	size_t nr_elsewhere;
};

static inline const struct event_summary *annotated_event(const struct annotation *annotation)
{
	return &annotation->samples->summary.events[annotation->event];
}

/* Bounds on what @instruction caused, in percent, with sampling error and missing samples. */
static inline struct share annotated_share(const struct annotation *annotation,
					   const struct annotated *instruction)
{
	return event_share_between(annotated_event(annotation), &instruction->tally.alone,
				   &instruction->tally.attributed, &instruction->most);
}

/*
 * Annotates the function @symbol, or the hottest for NULL, in an object whose path holds
 * @object unless that is NULL. The event is the first that has samples there. Returns 0 or -1.
 */
int annotation_make(struct annotation *annotation, struct attributor *attributor,
		    const struct tallies *tallies, const char *symbol, const char *object,
		    struct error *error);
void annotation_clear(struct annotation *annotation);

/* The last step of annotation_make(). Only with @everywhere does it look in other functions. */
void annotation_find_suspects(struct annotation *annotation, struct attributor *attributor,
			      const struct tallies *tallies, bool everywhere);

#endif
