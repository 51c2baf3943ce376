/* SPDX-License-Identifier: GPL-2.0 */
/* The options that list and explain share. */
#ifndef CLI_EVENTS_OPTIONS_H
#define CLI_EVENTS_OPTIONS_H

#include "cli/options.h"
#include "events/model.h"

/* Starts zeroed. */
struct catalog_options {
	const char *cpu_model;
	const char *events_dir;
	const char *output_path;
	enum format format;
};

extern const struct cli_option catalog_options[];

/* NULL after a usage error has been reported. */
struct cpu_model *catalog_options_model(const struct catalog_options *options);

#endif
