/* SPDX-License-Identifier: GPL-2.0 */
/* The command line of pmustall-read stalls. */
#ifndef CLI_STALLS_OPTIONS_H
#define CLI_STALLS_OPTIONS_H

#include "cli/counting.h"
#include "stalls/stalls.h"

/* Starts zeroed. */
struct stalls_options {
	struct counting counting;
	struct stalls_request request;
	bool print_events;
};

extern const struct cli_option stalls_options[];

/* Returns 0 or EXIT_USAGE. */
int stalls_parse_options(struct stalls_options *options, char **argv);

#endif
