/* SPDX-License-Identifier: GPL-2.0 */
/* Compares two traces: the events of each function, file or task, and of each stack. */
#ifndef COMPARE_TRACES_H
#define COMPARE_TRACES_H

#include "compare/match.h"
#include "profile/stacks.h"

enum compare_key {
	COMPARE_SYMBOLS,
	COMPARE_OBJECTS,
	COMPARE_TASKS,
};

struct compare_options {
	enum compare_key key;
	bool by_total; /* a row has all that it called */
	bool with_frames; /* for a flame graph */
};

/* An event that both traces have. */
struct event_pair {
	const char *name, *unit;
	unsigned int index[NR_SIDES];
	struct sampling sampling[NR_SIDES];
	double drift; /* the factor that the machine's speed may account for, or 1 */
	/* Both traces' stacks, as wide as both together. Labels are `const struct matched *`. */
	struct node root;
};

struct trace_pair {
	struct comparison *comparison;
	struct compare_options options;
	struct samples *samples[NR_SIDES];
	struct stacks stacks[NR_SIDES];
	struct match match;
	struct event_pair events[PMUSTALL_EVENT_LIMIT];
	unsigned int nr_events;
	struct tree tree;
	struct hash_table frames; /* by node */
};

/* NULL if the traces have no event in common. Free it before closing them. */
struct trace_pair *trace_pair_new(struct comparison *comparison,
				  struct samples *const samples[NR_SIDES],
				  const struct compare_options *options, struct error *error);
void trace_pair_free(struct trace_pair *pair);

void trace_pair_add(struct trace_pair *pair, enum side side, const struct sample *sample);

/* After the last sample of both: fills in the comparison. */
void trace_pair_finish(struct trace_pair *pair);

/* The change of a node below an event's root, or of that root, with all that it called. */
const struct change *trace_pair_frame(const struct trace_pair *pair, const struct node *node);

/* trace_events.c */

/* Fills in pair->events but for their sampling, and warns of the others. Returns 0 or -1. */
int pair_events(struct trace_pair *pair, struct error *error);

/* Once the traces are read: finds each event's sampling, and warns of what else differs. */
void pair_recordings(struct trace_pair *pair);

/* trace_verdict.c */

/* Orders the rows from @first on, which are of one event, and finds those that move together. */
void rank_changes(struct comparison *comparison, size_t first, struct event_pair *event);
void summarise_traces(const struct trace_pair *pair);

#endif
