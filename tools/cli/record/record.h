/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of `record`, which `top` and a live `dump` use too. */
#ifndef CLI_RECORD_RECORD_H
#define CLI_RECORD_RECORD_H

#include "cli/target.h"
#include "measure/session.h"

enum call_graph {
	CALL_GRAPH_NONE,
	CALL_GRAPH_BEST, /* that this machine has */
	CALL_GRAPH_DWARF,
	CALL_GRAPH_FP,
};

/* Starts zeroed. */
struct record_options {
	struct target_options target;
	const char *events[PMUSTALL_EVENT_LIMIT]; /* the arguments of -e */
	unsigned int nr_events;
	uint64_t period;
	uint64_t frequency;
	enum call_graph call_graph;
	uint64_t max_stack;
	bool topdown, memory, all_user;
	uint32_t flags; /* PMUSTALL_CONFIG_* */
};

/* The first includes the second, which only chooses the events and their rate. */
extern const struct cli_option record_options[], sampling_options[];

/* Takes the operands as the command, and checks the whole. Returns 0 or EXIT_USAGE. */
int record_options_finish(struct record_options *options, char **words);

/* Whether any option that asks for a measurement was given. */
bool record_options_given(const struct record_options *options);

/*
 * Makes the zeroed @set from @options, and configures @session with it. Returns the exit status.
 * Afterwards, clear @set and close its model.
 */
int record_configure(struct event_set *set, const struct record_options *options,
		     struct session *session);

/* The part of that which fills @set for --topdown. Returns the exit status. */
int record_add_topdown(struct event_set *set, const struct record_options *options,
		       const struct machine *machine);

/* The same for --mem: the events that @set has, or else the usual ones, sample memory. */
int record_add_memory(struct event_set *set, const struct machine *machine);

/* For a live destination: the largest that any user may ask for. It rides out a slow terminal. */
#define LIVE_PIPE_BYTES (1 << 20)

struct record_destination {
	const char *name; /* a path, or with fd what to call that */
	int fd; /* taken over; -1 to create the file */
	bool live; /* someone is watching: leave out the symbols and the summary */
	bool viewed; /* as in struct recorder */
};

/* @argv is the command line, for the trace's header. Returns the exit status. */
int record_run(const struct record_options *options, const struct record_destination *destination,
	       char **argv);

#endif
