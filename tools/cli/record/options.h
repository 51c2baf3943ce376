/* SPDX-License-Identifier: GPL-2.0 */
/* What to sample, for `record` and for a live `dump`. */
#ifndef CLI_RECORD_OPTIONS_H
#define CLI_RECORD_OPTIONS_H

#include "cli/target.h"

#define FREQUENCY_MAX UINT32_MAX

/* Starts zeroed. */
struct record_options {
	struct target_options target;
	const char *events[PMUSTALL_MAX_EVENTS]; /* the arguments of -e */
	unsigned int nr_events;
	uint64_t period;
	uint64_t frequency;
	uint64_t max_stack;
	uint32_t flags; /* PMUSTALL_CONFIG_* */
};

extern const struct cli_option record_options[];

/* Takes the operands as the command, and checks the whole. Returns 0 or EXIT_USAGE. */
int record_options_finish(struct record_options *options, char **words);

/* Whether any option that asks for a measurement was given. */
bool record_options_given(const struct record_options *options);

#endif
