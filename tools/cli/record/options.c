// SPDX-License-Identifier: GPL-2.0
/* The sampling options. */
#include <string.h>

#include "cli/cli.h"
#include "cli/record/options.h"

static int parse_rate(struct record_options *options, int option)
{
	if (option == 'c' ? options->frequency : options->period)
		return cli_usage_error("-c fixes the period and -F adapts it: choose one");
	if (option == 'c')
		return cli_parse_number("-c", optarg, 1, INT64_MAX, &options->period);
	options->frequency = FREQUENCY_MAX;
	if (!strcmp(optarg, "max"))
		return 0;
	return cli_parse_number("-F", optarg, 1, INT32_MAX, &options->frequency);
}

int record_option(struct record_options *options, int option, char **argv)
{
	switch (option) {
	case 'e':
		if (options->nr_events == PMUSTALL_MAX_EVENTS)
			return cli_usage_error("at most %d events can be given",
					       PMUSTALL_MAX_EVENTS);
		options->events[options->nr_events++] = optarg;
		return 0;
	case 'c':
	case 'F':
		return parse_rate(options, option);
	case OPTION_CALL_GRAPH:
		if (strcmp(optarg, "fp") != 0)
			return cli_usage_error(
				"call chains follow frame pointers, not '%s': use -g, and build with -fno-omit-frame-pointer",
				optarg);
		options->flags |= PMUSTALL_CONFIG_CALLCHAIN;
		return 0;
	case 'g':
		options->flags |= PMUSTALL_CONFIG_CALLCHAIN;
		return 0;
	case OPTION_MAX_STACK:
		options->flags |= PMUSTALL_CONFIG_CALLCHAIN;
		return cli_parse_number("--max-stack", optarg, 1, UINT16_MAX, &options->max_stack);
	case 'b':
		options->flags |= PMUSTALL_CONFIG_BRANCHES;
		return 0;
	default:
		return cli_target_option(&options->target, option, argv);
	}
}

bool record_options_given(const struct record_options *options)
{
	return options->nr_events || options->period || options->frequency || options->flags ||
	       cli_target_given(&options->target);
}
