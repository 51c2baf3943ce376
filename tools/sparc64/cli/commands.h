/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the place of cli/commands.h in the reader for sparc64, which only counts. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/options.h"

extern const struct command doctor_command, stat_command, list_command, explain_command;

static const struct command *const commands[] = {
	&doctor_command, &stat_command, &list_command, &explain_command, NULL,
};

#endif
