// SPDX-License-Identifier: GPL-2.0
/* pmustall-read annotate: a function's code, where samples landed, and what caused them. */
#include <stdlib.h>

#include "cli/annotate/print.h"
#include "cli/trace_input.h"

enum {
	OPTION_JSON = 256,
	OPTION_CSV,
	OPTION_ALL,
	OPTION_MAX_SKID,
	OPTION_STDIO,
};

struct request {
	struct trace_input input;
	const char *symbol, *object, *output;
	void (*print)(FILE *out, const struct annotate_output *output);
	uint64_t max_skid;
	bool whole;
};

static int parse_option(struct request *request, int option, char **argv)
{
	switch (option) {
	case 's':
		request->symbol = optarg;
		return 0;
	case 'd':
		request->object = optarg;
		return 0;
	case 'o':
		request->output = optarg;
		return 0;
	case OPTION_MAX_SKID:
		return cli_parse_number("--max-skid", optarg, 0, MAX_WALK, &request->max_skid);
	case OPTION_ALL:
		request->whole = true;
		return 0;
	case OPTION_JSON:
	case OPTION_CSV:
		request->print = option == OPTION_JSON ? annotate_print_json : annotate_print_csv;
		return 0;
	case OPTION_STDIO:
		return 0;
	default:
		return trace_input_option(&request->input, option, argv);
	}
}

static int parse_request(struct request *request, int argc, char **argv)
{
	static const struct option options[] = {
		{ "symbol", required_argument, NULL, 's' },
		{ "object", required_argument, NULL, 'd' },
		{ "output", required_argument, NULL, 'o' },
		{ "max-skid", required_argument, NULL, OPTION_MAX_SKID },
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "csv", no_argument, NULL, OPTION_CSV },
		{ "stdio", no_argument, NULL, OPTION_STDIO },
		TRACE_INPUT_LONG_OPTIONS,
		{ 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, ":s:d:o:" TRACE_INPUT_SHORT_OPTIONS, options,
				     NULL)) != -1)
		if (parse_option(request, option, argv))
			return EXIT_USAGE;
	return trace_input_operands(&request->input, argc, argv);
}

static int tally_samples(struct tallies *tallies, struct attributor *attributor,
			 struct error *error)
{
	struct sample sample;
	int status;

	while ((status = samples_next(attributor->samples, &sample, error)) > 0) {
		struct attribution attribution = attribute(attributor, &sample);

		tallies_add(tallies, &sample, &attribution);
	}
	trace_input_done();
	return status;
}

static void add_notes(struct annotate_output *output)
{
	const struct annotation *annotation = &output->annotation;
	const struct samples *samples = annotation->samples;

	attribution_notes(&output->notes, output->attributor, annotation->event);
	if (!annotation->has_code)
		notes_add(&output->notes, NOTE_WARNING, "no-code",
			  "The code of %s is not at hand, so only addresses are shown.",
			  annotation->function->object->path);
	if (annotation->nr_namesakes)
		notes_add(&output->notes, NOTE_PROFILE, "namesakes",
			  "Other functions have this name too; --object chooses among files.");
	if (samples->summary.events[annotation->event].all.samples <
	    (double)samples->summary.samples)
		notes_add(&output->notes, NOTE_PROFILE, "other-events",
			  "The trace has samples of other events too; -e chooses one.");
}

static int print(const struct request *request, struct annotate_output *output, struct error *error)
{
	FILE *out = cli_open_output(request->output, stdout, error);

	if (!out)
		return -1;
	output->notes = notes_gather(output->annotation.samples, NULL);
	add_notes(output);
	if (request->print == annotate_print_csv)
		trace_input_warn(&output->notes);
	request->print(out, output);
	notes_clear(&output->notes);
	return cli_close_output(out, request->output, error);
}

static int annotate(const struct request *request, struct samples *samples, struct error *error)
{
	struct attributor *attributor = attributor_new(samples, request->max_skid);
	struct annotate_output output = { .attributor = attributor, .whole = request->whole };
	struct tallies tallies = {};
	bool failed = tally_samples(&tallies, attributor, error) ||
		      annotation_make(&output.annotation, attributor, &tallies, request->symbol,
				      request->object, error) ||
		      print(request, &output, error);

	annotation_clear(&output.annotation);
	tallies_clear(&tallies);
	attributor_free(attributor);
	return failed ? -1 : 0;
}

static int run_annotate(int argc, char **argv)
{
	struct request request = { .print = annotate_print_text, .max_skid = DEFAULT_MAX_SKID };
	struct samples *samples;
	struct error error;
	int status;

	if (parse_request(&request, argc, argv))
		return EXIT_USAGE;
	if (trace_input_check_output(&request.input, request.output, &error))
		return cli_fail(&error);
	samples = trace_input_open(&request.input, &error);
	if (!samples)
		return cli_fail(&error);
	status = annotate(&request, samples, &error);
	samples_close(samples);
	return status ? cli_fail(&error) : EXIT_SUCCESS;
}

static const struct command annotate_command = {
	.name = "annotate",
	.summary = "a function's code: where samples landed, and what caused them",
	.help = "Usage: pmustall-read annotate [FILE] [OPTION...]\n\n"
		"Disassembles a function, with where the interrupts landed and which instructions\n"
		"caused them. It knows most of an event recorded with :u and -b.\n\n"
		"  -s, --symbol NAME    the function (default: the one with most samples)\n"
		"  -d, --object TEXT    in a file whose path holds TEXT\n"
		"      --max-skid N     instructions to look back where the overshoot cannot say\n"
		"                       (default 32)\n"
		"      --all            also show a long function's stretches without samples\n"
		"      --json, --csv    output for programs\n"
		"  -o, --output FILE    write there instead of to standard output\n" TRACE_INPUT_HELP
		"\nExample: pmustall-read record -e branch-misses:u -b -- gzip -k big.tar\n"
		"         pmustall-read annotate\n",
	.run = run_annotate,
};

REGISTER_COMMAND(annotate_command);
