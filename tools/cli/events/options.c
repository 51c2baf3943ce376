// SPDX-License-Identifier: GPL-2.0
#include "cli/events/options.h"

int catalog_option(struct catalog_options *options, int option, char **argv)
{
	switch (option) {
	case 'M':
		options->cpu_model = optarg;
		return 0;
	case 'D':
		options->events_dir = optarg;
		return 0;
	case 'o':
		options->output_path = optarg;
		return 0;
	case 'J':
		return cli_choose_format(&options->format, CLI_JSON);
	case 'V':
		return cli_choose_format(&options->format, CLI_CSV);
	default:
		return cli_other_option(option, argv);
	}
}

struct cpu_model *catalog_options_model(const struct catalog_options *options)
{
	struct error error;
	struct cpu_model *model = cpu_model_open(options->cpu_model, options->events_dir, &error);

	if (!model)
		cli_usage_error("%s", error.text);
	return model;
}
