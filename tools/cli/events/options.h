/* SPDX-License-Identifier: GPL-2.0 */
/* The options that list and explain share. */
#ifndef CLI_EVENTS_OPTIONS_H
#define CLI_EVENTS_OPTIONS_H

#include <getopt.h>

#include "cli/cli.h"
#include "events/model.h"

/* clang-format off */
#define CATALOG_LONG_OPTIONS					\
	{ "cpu-model", required_argument, NULL, 'M' },		\
	{ "events-dir", required_argument, NULL, 'D' },		\
	{ "json", no_argument, NULL, 'J' },			\
	{ "csv", no_argument, NULL, 'V' },			\
	{ "output", required_argument, NULL, 'o' }
/* clang-format on */

#define CATALOG_HELP                                                                        \
	"      --cpu-model NAME  use this model's events; 'list --models' has the names\n"  \
	"      --events-dir DIR  where the vendors' event lists are: Linux's pmu-events,\n" \
	"                        or intel/perfmon\n"                                        \
	"      --json, --csv     output for programs\n"                                     \
	"  -o, --output FILE     write there\n"

/* Starts zeroed. */
struct catalog_options {
	const char *cpu_model;
	const char *events_dir;
	const char *output_path;
	enum cli_format format;
};

/* Takes one of the options above, or else as cli_other_option(). Returns 0 or EXIT_USAGE. */
int catalog_option(struct catalog_options *options, int option, char **argv);

/* NULL after a usage error has been reported. */
struct cpu_model *catalog_options_model(const struct catalog_options *options);

#endif
