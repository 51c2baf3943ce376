/* SPDX-License-Identifier: GPL-2.0 */
/* What stat and stalls share: where their counts come from, and where the results go. */
#ifndef CLI_COUNTING_H
#define CLI_COUNTING_H

#include "cli/target.h"
#include "metrics/context.h"

/* Starts zeroed. */
struct counting {
	struct target_options target;
	uint64_t interval_ms;
	const char *from;
	bool short_from; /* it was given as -i, which means something else to perf */
	const char *output_path;
	enum format format;
	FILE *out; /* NULL until it is opened */
};

extern const struct cli_option counting_options[];

/* Takes the words that are left as the command, and checks the whole. 0 or EXIT_USAGE. */
int counting_finish(struct counting *counting, char **words);

/* The SMT mode that suits the target on this machine. */
enum smt_mode counting_machine_smt(const struct counting *counting);

/*
 * Opens the output unless it is open. Call it late, so that a refused run leaves earlier
 * results in the file. Returns 0 or -1.
 */
int counting_open_output(struct counting *counting, struct error *error);

/* Returns @status, or that of a failed write. A failure with no result leaves -o's file alone. */
int counting_close_output(struct counting *counting, int status);

#endif
