/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that analyse samples share: the file, the filters, where symbols are. */
#ifndef CLI_TRACE_INPUT_H
#define CLI_TRACE_INPUT_H

#include "cli/options.h"
#include "profile/samples.h"

struct trace_input {
	const char *path;
	const char *output; /* NULL for standard output */
	struct samples_options options;
};

extern const struct cli_option trace_input_options[];

/* The parse function of --comms, --dsos and --symbols. */
int trace_input_parse_names(void *field, const char *text);

/* Takes FILE from the operands. Returns 0 or EXIT_USAGE. */
int trace_input_operands(struct trace_input *input, char **words);

/* Refuses an @output that is the trace at @path itself. Returns 0 or EXIT_USAGE. */
int trace_input_check_output(const char *path, const char *output);

/* NULL on failure. */
struct samples *trace_input_open(const struct trace_input *input, struct error *error);

/* Opens the trace and does @job, which returns 0 or -1. Returns the exit status. */
typedef int (*trace_input_job)(const void *request, struct samples *samples, struct error *error);
int trace_input_run(const struct trace_input *input, trace_input_job job, const void *request);

/* samples_next(), which at the end also wipes the progress off the terminal. */
int trace_input_next(struct samples *samples, struct sample *sample, struct error *error);

#endif
