// SPDX-License-Identifier: GPL-2.0
#include "cli/events/events.h"

#define SET(member) CLI_SET(struct catalog_options, member)

const struct cli_option catalog_options[] = {
	{ "cpu-model", 0, "NAME", "use this model's events; 'list --models' has the names",
	  SET(cpu_model) },
	{ "events-dir", 0, "DIR",
	  "where the vendors' event lists are: Linux's pmu-events, or intel/perfmon",
	  SET(events_dir) },
	{ "output", 'o', "FILE", "write there", SET(output_path) },
	{ CLI_GROUP(struct catalog_options, format, format_options) },
	{},
};

struct cpu_model *catalog_options_model(const struct catalog_options *options)
{
	struct error error;
	struct cpu_model *model = cpu_model_open(options->cpu_model, options->events_dir, &error);

	if (!model)
		cli_usage_error("%s", error.text);
	return model;
}
