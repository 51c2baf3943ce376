// SPDX-License-Identifier: GPL-2.0
/* pmustall-read script: a trace's samples and their stacks, as perf script's text. */
#include <stdlib.h>

#include "cli/trace_input.h"
#include "output/export/script.h"
#include "profile/notes.h"

struct script_request {
	struct trace_input input;
	bool virtual_time;
};

static void warn(const struct samples *samples)
{
	struct notes notes = notes_gather(samples, NULL);
	char *events = NULL;
	unsigned int nr = 0;

	notes_warn(&notes);
	notes_clear(&notes);
	for (unsigned int i = 0; i < samples->info->nr_events; i++) {
		if (event_has_profile(samples, i)) {
			list_append(&events, ", ", "%s", samples->info->events[i].name);
			nr++;
		}
	}
	if (nr > 1)
		cli_note(
			"this has samples of %s; importers add them up or keep the first, and -e chooses one",
			events);
	free(events);
}

static int print_samples(const void *asked, struct samples *samples, struct error *error)
{
	const struct script_request *request = asked;
	const struct trace_input *input = &request->input;
	struct script script = { cli_open_output(input->output, stdout, error),
				 request->virtual_time };
	struct sample sample;
	int status = 0;

	if (!script.out)
		return -1;
	/* The samples may be going to the same terminal. */
	if (!input->output)
		samples->options.progress = NULL;
	while (!ferror(script.out) && (status = trace_input_next(samples, &sample, error)) > 0)
		if (event_is_shown(samples, sample.raw->event))
			script_print(&script, samples, &sample);
	script_clear(&script);
	if (status < 0) {
		cli_discard_output(script.out);
		return -1;
	}
	if (!status)
		warn(samples);
	return cli_close_output(script.out, input->output, error);
}

static int run_script(char **argv)
{
	struct script_request request = { 0 };

	if (trace_input_operands(&request.input, cli_parse(argv, &request)))
		return EXIT_USAGE;
	return trace_input_run(&request.input, print_samples, &request);
}

static const struct cli_option options[] = {
	{ "virtual-time", 0, NULL,
	  "leave out the time that a thread did not run, which speedscope would charge to its samples",
	  CLI_SET(struct script_request, virtual_time) },
	/* perf's, as in the importers' instructions. The fields that they ask for are always there. */
	{ "fields", 'F', "LIST" },
	{ .name = "header" },
	{ CLI_GROUP(struct script_request, input, trace_input_options) },
	{},
};

const struct command script_command = {
	.name = "script",
	.summary = "print a trace as perf script does, for Firefox Profiler and speedscope",
	.operands = "[FILE]",
	.description =
		"Prints each sample and its stack in the text of 'perf script -F +pid', with the "
		"kernel's and JIT names that the trace holds.",
	.example = "pmustall-read script -o profile.txt",
	.options = options,
	.run = run_script,
};
