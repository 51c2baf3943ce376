// SPDX-License-Identifier: GPL-2.0
/* pmustall-read annotate: a function's code, where samples landed, and what caused them. */
#include <string.h>
#include <unistd.h>

#include "cli/annotate/print.h"
#include "cli/trace_input.h"

struct annotate_request {
	struct trace_input input;
	const char *symbol, *object;
	enum format format;
	uint64_t max_skid;
	bool whole;
};

#define SET(member) CLI_SET(struct annotate_request, member)

static const struct cli_option options[] = {
	{ "symbol", 's', "NAME",
	  "the function, or a part of its name (default: the one with most samples)", SET(symbol) },
	{ "object", 'd', "TEXT", "in a file whose path holds TEXT", SET(object) },
	{ "max-skid", 0, "N",
	  "instructions to look back where the overshoot cannot say (default: the skid that record measured)",
	  SET(max_skid), .max = MAX_WALK },
	{ "all", 0, NULL, "also show a long function's stretches without samples", SET(whole) },
	/* perf's: */
	{ .name = "stdio2" },
	{ "print-line", 'l' },
	{ "disassembler-style", 'M', .instead = "x86 is shown in AT&T's syntax only" },
	{ CLI_GROUP(struct annotate_request, format, format_options) },
	{ CLI_GROUP(struct annotate_request, input, trace_input_options) },
	{},
};

/* As in perf, the last operand can be the function. One that could be the trace is the trace. */
static bool is_symbol(const struct annotate_request *request, const char *last, bool only)
{
	if (request->input.path || !only)
		return true;
	return strcmp(last, "-") != 0 && !strchr(last, '/') && !strstr(last, ".data") &&
	       access(last, F_OK) && !access(TRACE_DEFAULT_PATH, F_OK);
}

/* The text leaves out an attribution that says nothing, which saves the longest walks. */
static bool shows_attribution(const struct annotate_request *request,
			      const struct attributor *attributor, unsigned int event)
{
	return request->format != FORMAT_TEXT || attribution_is_informative(attributor, event);
}

static void add_notes(const struct annotate_request *request, struct annotate_output *output)
{
	const struct annotation *annotation = &output->annotation;
	const struct samples *samples = annotation->samples;

	if (shows_attribution(request, output->attributor, annotation->event))
		attribution_notes(&output->notes, output->attributor, annotation->event);
	else
		attribution_remedy(&output->notes, output->attributor, annotation->event);
	if (!annotation->has_code)
		notes_add(&output->notes, NOTE_WARNING, "no-code",
			  "The code of %s is not at hand, so only addresses are shown.",
			  annotation->function->object->path);
	if (annotation->sources.newer)
		notes_add(
			&output->notes, NOTE_WARNING, "source-newer",
			"Source that is newer than %s may not match its line numbers, and is not shown: %s. Build and record again to see it.",
			annotation->function->object->name, annotation->sources.newer);
	if (annotation->namesakes)
		notes_add(
			&output->notes, NOTE_PROFILE, "namesakes",
			"These fit the name too: %s. More of the name chooses among them, and --object among files.",
			annotation->namesakes);
	if (annotated_event(annotation)->all.samples < (double)samples->summary.samples)
		notes_add(&output->notes, NOTE_PROFILE, "other-events",
			  "The trace has samples of other events too; -e chooses one.");
}

static int print(const struct annotate_request *request, struct annotate_output *output,
		 struct error *error)
{
	FILE *out = cli_open_output(request->input.output, stdout, error);

	if (!out)
		return -1;
	output->notes = notes_gather(output->annotation.samples, NULL);
	add_notes(request, output);
	annotate_print(out, request->format, output);
	notes_clear(&output->notes);
	return cli_close_output(out, request->input.output, error);
}

static int annotate(const void *asked, struct samples *samples, struct error *error)
{
	const struct annotate_request *request = asked;
	struct attributor *attributor = attributor_new(samples, request->max_skid);
	struct annotate_output output = { .attributor = attributor, .whole = request->whole };
	struct tallies tallies = { 0 };
	struct sample sample;
	int status;

	while ((status = trace_input_next(samples, &sample, error)) > 0) {
		struct attribution attribution = { .method = METHOD_NO_PATH };

		if (shows_attribution(request, attributor, sample.raw->event))
			attribution = attribute(attributor, &sample);
		tallies_add(&tallies, &sample, &attribution);
	}
	tallies_finish(&tallies);
	if (!status)
		status = annotation_make(&output.annotation, attributor, &tallies, request->symbol,
					 request->object, error);
	status = status ?: print(request, &output, error);
	annotation_clear(&output.annotation);
	tallies_clear(&tallies);
	attributor_free(attributor);
	return status;
}

static int run_annotate(char **argv)
{
	struct annotate_request request = { .max_skid = MEASURED_SKID };
	char **words = cli_parse(argv, &request), **last = words;

	while (last[0] && last[1])
		last++;
	if (*last && !request.symbol && is_symbol(&request, *last, last == words)) {
		request.symbol = *last;
		*last = NULL;
	}
	return trace_input_operands(&request.input, words) ?:
		       trace_input_run(&request.input, annotate, &request);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "a function's code: where samples landed, and what caused them",
	.operands = "[FILE] [SYMBOL]",
	.description =
		"Disassembles a function, with where the interrupts landed and which instructions "
		"caused them. It knows most of an event recorded with :u and -b.",
	.example = "pmustall-read record -e branch-misses:u -b -- gzip -k big.tar\n"
		   "  pmustall-read annotate",
	.options = options,
	.last_format_wins = true,
	.run = run_annotate,
};
