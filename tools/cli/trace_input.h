/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that analyse samples share: the file, the filters, where symbols are. */
#ifndef CLI_TRACE_INPUT_H
#define CLI_TRACE_INPUT_H

#include <getopt.h>

#include "cli/cli.h"
#include "profile/samples.h"

struct trace_input {
	const char *path;
	const char *output; /* NULL for standard output */
	struct samples_options options;
};

/* A command's own long options may use values from 256 up to these. */
enum {
	TRACE_INPUT_TIME = 0x400,
	TRACE_INPUT_STDIO, /* perf's, and all that we do */
	TRACE_INPUT_SYMFS,
	TRACE_INPUT_DEBUGINFOD,
};

#define TRACE_INPUT_SHORT_OPTIONS "i:o:e:p:t:C:"

/* clang-format off */
#define TRACE_INPUT_LONG_OPTIONS					\
	{ "input", required_argument, NULL, 'i' },			\
	{ "output", required_argument, NULL, 'o' },			\
	{ "stdio", no_argument, NULL, TRACE_INPUT_STDIO },		\
	{ "event", required_argument, NULL, 'e' },			\
	{ "pid", required_argument, NULL, 'p' },			\
	{ "tid", required_argument, NULL, 't' },			\
	{ "cpu", required_argument, NULL, 'C' },			\
	{ "time", required_argument, NULL, TRACE_INPUT_TIME },		\
	{ "symfs", required_argument, NULL, TRACE_INPUT_SYMFS },	\
	{ "debuginfod", no_argument, NULL, TRACE_INPUT_DEBUGINFOD }
/* clang-format on */

#define TRACE_INPUT_HELP                                                                       \
	"  -i, --input FILE     the trace, or - for standard input (default pmustall.data)\n"  \
	"  -o, --output FILE    write there instead of to standard output\n"                   \
	"  -e, --event NAME     only this event\n"                                             \
	"  -p, --pid LIST       only these processes, such as 812,900-910\n"                   \
	"  -t, --tid LIST       only these threads\n"                                          \
	"  -C, --cpu LIST       only these CPUs\n"                                             \
	"      --time FROM,TO   only these seconds of the recording; either may be left out\n" \
	"      --symfs DIR      look for programs and debug files below DIR\n"                 \
	"      --debuginfod     fetch debug files from the servers in DEBUGINFOD_URLS\n"

/* For the default case of the option loop, in place of cli_other_option(). 0 or EXIT_USAGE. */
int trace_input_option(struct trace_input *input, int option, char **argv);

/* Takes FILE from what getopt_long() left. Returns 0 or EXIT_USAGE. */
int trace_input_operands(struct trace_input *input, int argc, char **argv);

/* Refuses an @output that is the trace at @path itself. Returns 0 or EXIT_USAGE. */
int trace_input_check_output(const char *path, const char *output);

/* Opens the trace and does @job, which returns 0 or -1. Returns the exit status. */
typedef int (*trace_input_job)(const void *request, struct samples *samples, struct error *error);
int trace_input_run(const struct trace_input *input, trace_input_job job, const void *request);

/* Gives every sample to @take, with progress on a terminal. Returns 0 or -1. */
int trace_input_read(struct samples *samples,
		     void (*take)(void *taker, const struct sample *sample), void *taker,
		     struct error *error);

#endif
