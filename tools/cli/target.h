/* SPDX-License-Identifier: GPL-2.0 */
/* TARGET and the measuring options, for every command that measures. */
#ifndef CLI_TARGET_H
#define CLI_TARGET_H

#include "cli/options.h"
#include "measure/session.h"

/* For a struct target_options. The first includes the second. */
extern const struct cli_option target_options[], claim_options[];

/* Whether an option that only a live measurement takes was given. */
bool cli_target_given(const struct target_options *target);

/* Takes the words that are left as the command, and checks the whole. 0 or EXIT_USAGE. */
int cli_target_finish(struct target_options *target, char **words);

#endif
