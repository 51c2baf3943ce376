// SPDX-License-Identifier: GPL-2.0
/* pmustall-read list: the events of a model, or the models. */
#include <string.h>

#include "cli/events/list.h"
#include "events/fields.h"
#include "events/listing.h"
#include "events/resolve.h"
#include "util/json.h"
#include "util/text.h"

static void print_heading(FILE *out, const struct cpu_model *model,
			  const struct listed_event *event)
{
	fputs(text_style(out, STYLE_BOLD), out);
	if (!strcmp(event->kind, "software")) {
		fputs("Events that need no counter", out);
	} else {
		fputs(strcmp(event->kind, "generic") ? "Events of " : "Generic names on ", out);
		text_print(out, core_label(model, event->type).text, 0);
	}
	if (!strcmp(event->kind, "hardware")) {
		fputs(" (", out);
		text_print(out, model->core_types[event->type].catalog->source ?: SOURCE_BUILT_IN,
			   0);
		fputc(')', out);
	}
	fprintf(out, "%s\n", text_style(out, STYLE_PLAIN));
}

static void print_text(FILE *out, const struct cpu_model *model, const struct listing *listing)
{
	for (size_t i = 0; i < listing->nr; i++) {
		const struct listed_event *event = &listing->events[i];
		const struct known_model *known = model->core_types[event->type].known;

		if (!i || strcmp(event->kind, event[-1].kind) != 0 ||
		    event->type != event[-1].type) {
			fputs(i ? "\n" : "", out);
			print_heading(out, model, event);
		}
		fputs("  ", out);
		text_print(out, event->name, event->has_encoding ? 60 : 0);
		if (event->has_encoding)
			fprintf(out, " %s", encoding_hex(known, event->encoding.config).text);
		fputc('\n', out);
		text_print_wrapped(out, 6, event->description);
	}
}

static void print_names(FILE *out, const struct listing *listing)
{
	for (size_t i = 0; i < listing->nr; i++) {
		const struct listed_event *event = &listing->events[i], *first = listing->events;

		/* Only another core type can have had the name already. */
		while (event->type && strcmp(first->name, event->name) != 0)
			first++;
		if (event->type && first != event)
			continue;
		text_print(out, event->name, 0);
		fputc('\n', out);
	}
}

static const char *const columns[] = {
	"name", "kind", "core_type", "encoding", "extra", "counters", "source", "description", NULL,
};

static struct json_object *events_document(const struct cpu_model *model,
					   const struct listing *listing)
{
	struct json_object *document = json_new_document("list"), *events;

	json_add_text(document, "model", model->name);
	events = json_add_array(document, "events");
	for (size_t i = 0; i < listing->nr; i++) {
		const struct listed_event *event = &listing->events[i];
		const struct core_type *core = &model->core_types[event->type];
		struct json_object *row = json_append_object(events);

		for (const char *const *column = columns; *column; column++)
			json_add_null(row, *column);
		json_add_text(row, "name", event->name);
		json_add_text(row, "kind", event->kind);
		json_add_text(row, "source", event->source);
		json_add_text(row, "description", event->description);
		if (!event->has_encoding)
			continue;
		json_add_text(row, "core_type", core->name);
		json_add_text(row, "encoding",
			      encoding_hex(core->known, event->encoding.config).text);
		json_add_hex(row, "extra", event->encoding.extra);
		json_add_hex(row, "counters", event->encoding.counters);
	}
	return document;
}

static void print_events(FILE *out, const struct list_options *options,
			 const struct cpu_model *model, const struct listing *listing)
{
	if (options->catalog.format == CLI_JSON) {
		json_print(out, events_document(model, listing));
	} else if (options->catalog.format == CLI_CSV) {
		json_print_as_csv(out, events_document(model, listing), "events", columns);
	} else if (options->names) {
		print_names(out, listing);
	} else {
		print_text(out, model, listing);
		if (!listing->nr)
			cli_note("no event of %s matches '%s'", model->name, options->pattern);
		if (model_lacks_event_list(model))
			cli_note("no vendor event list was found for %s; see --events-dir",
				 model->name);
	}
}

static int list_events(const struct list_options *options, struct cpu_model *model,
		       struct error *error)
{
	const struct catalog_options *catalog = &options->catalog;
	struct listing listing;
	FILE *out;

	if (listing_make(&listing, model, options->pattern, !options->names, error))
		return -1;
	cli_check_events_dir(model);
	out = cli_open_output(catalog->output_path, stdout, error);
	if (out)
		print_events(out, options, model, &listing);
	listing_free(&listing);
	return out ? cli_close_output(out, catalog->output_path, error) : -1;
}

static const struct cli_option list_options[] = {
	{ "models", 0, NULL, "list CPU models instead; * marks the one in use",
	  CLI_SET(struct list_options, models) },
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
	options.pattern = words[0];
	model = catalog_options_model(&options.catalog);
	if (!model)
		return EXIT_USAGE;
	status = (options.models ? list_models : list_events)(&options, model, &error);
	cpu_model_close(model);
	return status ? cli_fail(&error) : 0;
}

const struct command list_command = {
	.name = "list",
	.summary = "the events of this CPU, or of another",
	.operands = "[PATTERN]",
	.description =
		"Lists the events whose name or description holds PATTERN, which may have the "
		"wildcards * and ?. Letter case makes no difference. Needs no module.",
	.example = "pmustall-read list 'dtlb*walk*' --cpu-model ivybridge",
	.options = list_options,
	.run = run,
};
