/* SPDX-License-Identifier: GPL-2.0 */
/* What every command of pmustall-read shares: messages and output. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "output/notes.h"
#include "util/error.h"

#define EXIT_USAGE 2

/* Messages go to standard error, a line each, with users' text made printable. */
#define cli_note(format, ...) text_printf(stderr, "pmustall-read: " format "\n", ##__VA_ARGS__)

/* These return the exit status: 1 for a failure, EXIT_USAGE for a usage error. */
int cli_fail(const struct error *error);
int cli_point_to_help(void);
#define cli_usage_error(...) (cli_note(__VA_ARGS__), cli_point_to_help())

/*
 * Opens -o's file; @fallback for NULL; "-" is stdout. The path keeps what it had until the
 * output is published or closed, with every write a success. The private one has mode 0600.
 */
FILE *cli_open_output(const char *path, FILE *fallback, struct error *error);
FILE *cli_open_private_output(const char *path, struct error *error);

/*
 * With @publish the file gets its path now, for someone who follows a live measurement.
 * Returns 0, or -1 after a failure, which cli_close_output() reports.
 */
int cli_flush_output(FILE *out, bool publish);

/* Publishes, closes unless standard, and reports a write that failed. Returns 0 or -1. */
int cli_close_output(FILE *out, const char *path, struct error *error);

/* Closes the output of a command that has failed, without publishing it. */
void cli_discard_output(FILE *out);

#endif
