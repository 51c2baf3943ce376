// SPDX-License-Identifier: GPL-2.0
/* pmustall-read list: the events and metrics of a model, or the models. */
#include <string.h>

#include "cli/events/events.h"
#include "events/fields.h"
#include "events/listing.h"
#include "events/resolve.h"

static void print_heading(FILE *out, const struct cpu_model *model,
			  const struct listed_event *event)
{
	struct core_label where = core_label(model, event->type);

	if (!strcmp(event->kind, "software"))
		text_printf(out, STYLE_BOLD "Events that need no counter");
	else if (!strcmp(event->kind, "generic"))
		text_printf(out, STYLE_BOLD "Generic names on %s", where.text);
	else
		text_printf(out, STYLE_BOLD "Events of %s (%s)", where.text,
			    model->core_types[event->type].catalog->source ?: SOURCE_BUILT_IN);
	text_printf(out, STYLE_PLAIN "\n");
}

static void put_event(struct printer *printer, const struct cpu_model *model,
		      const struct listed_event *event)
{
	const struct core_type *core = &model->core_types[event->type];
	struct hex_text code = encoding_hex(core->known, event->encoding.config);
	bool coded = event->has_encoding;
	const struct column columns[] = {
		{ "name", as_text(event->name), "", -60 },
		{ "kind", as_text(event->kind) },
		{ "core_type", null_unless(coded, as_text(core->name)) },
		{ "encoding", null_unless(coded, as_text(code.text)), "" },
		{ "extra", null_unless(coded, as_hex(event->encoding.extra)) },
		{ "counters", null_unless(coded, as_hex(event->encoding.counters)) },
		{ "source", as_text(event->source) },
		{ "description", as_text(event->description) },
	};

	put_row(printer, columns);
}

static void put_events(struct printer *printer, const struct cpu_model *model,
		       const struct listing *listing)
{
	bool text = printer->format == FORMAT_TEXT;

	printer->headings_only = printer->format == FORMAT_CSV;
	if (printer->headings_only)
		put_event(printer, model, &(struct listed_event){ 0 });
	open_array(printer, "events");
	for (size_t i = 0; i < listing->nr; i++) {
		const struct listed_event *event = &listing->events[i];

		if (text && (!i || strcmp(event->kind, event[-1].kind) != 0 ||
			     event->type != event[-1].type)) {
			fputs(i ? "\n" : "", printer->out);
			print_heading(printer->out, model, event);
		}
		put_event(printer, model, event);
		if (text)
			text_wrap(printer->out, 6, "%s", event->description);
	}
	close_array(printer);
}

static void put_document(struct printer *printer, const struct list_options *options,
			 const struct cpu_model *model, const struct listing *listing,
			 const struct described_metrics *metrics)
{
	printer->indent = 2;
	open_document(printer, "list");
	put(printer, "model", as_text(model->name));
	if (!options->metrics)
		put_events(printer, model, listing);
	if (metrics->needs)
		put_metrics(printer, metrics, listing->nr);
	/* Last, so that they do not scroll away. */
	if (!listing->nr && !metrics->selection.nr)
		notes_add(&command_notes, NOTE_INFO, "no-match", "no %s of %s matches '%s'",
			  options->metrics ? "metric" : "event", model->name, options->pattern);
	if (model_lacks_event_list(model))
		notes_add(&command_notes, NOTE_INFO, "no-event-list",
			  "no vendor event list was found for %s; see --events-dir", model->name);
	put_notes(printer, NULL, NULL);
	close_object(printer);
}

static void print_names(FILE *out, const struct listing *listing)
{
	for (size_t i = 0; i < listing->nr; i++) {
		const struct listed_event *event = &listing->events[i], *first = listing->events;

		/* Only another core type can have had the name already. */
		while (event->type && strcmp(first->name, event->name) != 0)
			first++;
		if (!event->type || first == event)
			text_printf(out, "%s\n", event->name);
	}
}

static int find_metrics(struct described_metrics *metrics, const struct list_options *options,
			struct cpu_model *model, struct error *error)
{
	if (selection_add_all(&metrics->selection, model, error))
		return -1;
	if (options->pattern)
		selection_filter(&metrics->selection, options->pattern, !options->names);
	return described_metrics_init(metrics, error);
}

static int list_events(struct printer *printer, const struct list_options *options,
		       struct cpu_model *model, struct error *error)
{
	struct listing listing = { .pattern = options->pattern, .by_description = !options->names };
	bool names_only = printer->format == FORMAT_TEXT && options->names;
	/* Bare names, and the one table of CSV, are of events or of metrics. */
	bool with_metrics = options->metrics || (!names_only && printer->format != FORMAT_CSV);
	struct described_metrics metrics = { 0 };
	int status = options->metrics ? 0 : listing_make(&listing, model, error);

	if (!status && with_metrics)
		status = find_metrics(&metrics, options, model, error);
	if (!status) {
		cpu_model_check_events_dir(model, &command_notes);
		if (!names_only)
			put_document(printer, options, model, &listing, &metrics);
		else if (options->metrics)
			print_metric_names(printer->out, &metrics.selection, !options->pattern);
		else
			print_names(printer->out, &listing);
	}
	described_metrics_clear(&metrics);
	listing_free(&listing);
	return status;
}

static int print(const struct list_options *options, struct cpu_model *model, struct error *error)
{
	FILE *out = cli_open_output(options->catalog.output_path, stdout, error);
	struct printer printer = printer_for(out, options->catalog.format);

	if (!out)
		return -1;
	printer.headed = printer.format == FORMAT_TEXT;
	if ((options->models ? list_models : list_events)(&printer, options, model, error)) {
		cli_discard_output(out);
		return -1;
	}
	return cli_close_output(out, options->catalog.output_path, error);
}

static const struct cli_option list_options[] = {
	{ "models", 0, NULL, "list CPU models instead; * marks the one in use",
	  CLI_SET(struct list_options, models) },
	{ "metrics", 0, NULL, "list the metrics alone; PATTERN may also be a group",
	  CLI_SET(struct list_options, metrics) },
	{ "names", 0, NULL, "print names alone, and match them alone",
	  CLI_SET(struct list_options, names) },
	{ CLI_GROUP(struct list_options, catalog, catalog_options) },
	{},
};

static int run(char **argv)
{
	struct list_options options = {};
	char **words = cli_parse(argv, &options);
	struct cpu_model *model;
	struct error error;
	int status;

	if (words[0] && words[1])
		return cli_usage_error("list takes one pattern; quote a wildcard");
	if (options.models && options.metrics)
		return cli_usage_error("choose one of --models and --metrics");
	options.pattern = words[0];
	model = catalog_options_model(&options.catalog);
	if (!model)
		return EXIT_USAGE;
	status = print(&options, model, &error);
	cpu_model_close(model);
	return status ? cli_fail(&error) : 0;
}

const struct command list_command = {
	.name = "list",
	.summary = "the events and metrics of this CPU, or of another",
	.operands = "[PATTERN]",
	.description =
		"Lists the events and metrics whose name or description holds PATTERN, which may "
		"have the wildcards * and ?. Letter case makes no difference. Needs no module.",
	.example = "pmustall-read list 'dtlb*walk*' --cpu-model ivybridge",
	.options = list_options,
	.run = run,
};
