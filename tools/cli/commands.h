/* SPDX-License-Identifier: GPL-2.0 */
/* The table of commands, in the order of the overview. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/options.h"

extern const struct command doctor_command, stalls_command, stat_command, top_command,
	record_command, report_command, diff_command, annotate_command, dump_command,
	export_command, script_command, list_command, explain_command;

static const struct command *const commands[] = {
	&doctor_command, &stalls_command, &stat_command,     &top_command,  &record_command,
	&report_command, &diff_command,	  &annotate_command, &dump_command, &export_command,
	&script_command, &list_command,	  &explain_command,  NULL,
};

#endif
