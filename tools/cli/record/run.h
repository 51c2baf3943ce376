/* SPDX-License-Identifier: GPL-2.0 */
/* A whole recording, with its messages. */
#ifndef CLI_RECORD_RUN_H
#define CLI_RECORD_RUN_H

#include "cli/record/options.h"

struct record_destination {
	const char *name; /* a path, or with fd what to call that */
	int fd; /* taken over; -1 to create the file */
	bool live; /* someone is watching: leave out the symbols and the summary */
};

/* @argv is the command line, for the trace's header. Returns the exit status. */
int record_run(const struct record_options *options, const struct record_destination *destination,
	       char **argv);

#endif
