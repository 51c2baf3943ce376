/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that analyse samples share: the file, the filters, where symbols are. */
#ifndef CLI_TRACE_INPUT_H
#define CLI_TRACE_INPUT_H

#include <getopt.h>

#include "cli/cli.h"
#include "profile/notes.h"

struct trace_input {
	const char *path;
	struct samples_options options;
};

/* A command's own long options may use values from 256 up to these. */
enum {
	TRACE_INPUT_TIME = 0x400,
	TRACE_INPUT_SYMFS,
	TRACE_INPUT_DEBUGINFOD,
};

#define TRACE_INPUT_SHORT_OPTIONS "i:e:p:t:C:"

/* clang-format off */
#define TRACE_INPUT_LONG_OPTIONS					\
	{ "input", required_argument, NULL, 'i' },			\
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

/* While the samples are read, a terminal shows progress; trace_input_done() wipes it. */
struct samples *trace_input_open(struct trace_input *input, struct error *error);
void trace_input_done(void);

/* Refuses an @output that is the trace itself. Returns 0 or -1. */
int trace_input_check_output(const struct trace_input *input, const char *output,
			     struct error *error);

/* Prints the warnings among @notes on standard error, for formats that cannot hold them. */
void trace_input_warn(const struct notes *notes);

/* Prints the notes of @topic as paragraphs; adds them all as "warnings" and "notes". */
struct json_object;
void notes_print_text(FILE *out, const struct notes *notes, enum note_topic topic);
void notes_add_json(struct json_object *document, const struct notes *notes);

#endif
