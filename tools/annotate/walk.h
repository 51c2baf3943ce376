/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Walks back from where an interrupt landed to the instructions that can have overflowed
 * the counter: along the branch records while they last, then along every path of the code.
 */
#ifndef ANNOTATE_WALK_H
#define ANNOTATE_WALK_H

#include "annotate/cause.h"
#include "annotate/code.h"
#include "profile/ranking.h"

#define MAX_WALK 1024 /* instructions */
#define MAX_CANDIDATES 1024
#define MAX_CALLS 256

struct walk {
	/* What to look for. */
	enum event_kind cause;
	bool counting; /* overshoot is the very number of events that followed the overflow */
	uint64_t overshoot;
	unsigned int max_skid; /* instructions; it bounds the walk where counting cannot */

	/* What was found. A fraction here is how often the path is expected to pass that place. */
	struct blame candidates[MAX_CANDIDATES];
	size_t nr;
	bool open_ended; /* a path leaves what we can follow, so the cause may be none of these */
	double lost; /* the same for all places out there together */
	bool by_records; /* no step was a guess from the control flow */
	bool bounded; /* max_skid ended a path */

	/* The calls that paths have followed into their callees; next is the enclosing one. */
	struct call calls[MAX_CALLS];
	size_t nr_calls;
	unsigned int steps;
};

/* A sample's branch records that reach up to its IP, newest first; nr is 0 for none. */
struct trail {
	struct samples *samples;
	const struct sample *sample;
	const struct pmustall_branch *branches;
	size_t nr;
};

/* Fills in @walk's findings, from just before the instruction @index of the linked @code. */
void walk_back(struct walk *walk, struct code_cache *cache, struct code *code, uint32_t index,
	       struct trail trail);

#endif
