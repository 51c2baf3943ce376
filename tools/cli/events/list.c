// SPDX-License-Identifier: GPL-2.0
/* pmustall-read list: the events of a model, or the models. */
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "events/fields.h"
#include "events/listing.h"
#include "events/mapfile.h"
#include "events/names.h"
#include "events/resolve.h"
#include "util/json.h"
#include "util/text.h"

enum format {
	FORMAT_TEXT,
	FORMAT_NAMES = 'N',
	FORMAT_JSON = 'J',
	FORMAT_CSV = 'V'
};

struct options {
	const char *model, *events_dir, *output, *pattern;
	enum format format;
	bool models;
};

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

static void print_csv(FILE *out, struct json_object *rows, const char *const *keys)
{
	for (const char *const *key = keys; *key; key++)
		fprintf(out, "%s%c", *key, key[1] ? ',' : '\n');
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct json_object *row = json_object_array_get_idx(rows, i);

		for (const char *const *key = keys; *key; key++) {
			text_print_csv(out,
				       json_object_get_string(json_object_object_get(row, *key)) ?:
					       "");
			fputc(key[1] ? ',' : '\n', out);
		}
	}
}

/* Takes over @document, whose array is @member. */
static void print_document(FILE *out, enum format format, struct json_object *document,
			   const char *member, const char *const *keys)
{
	if (format == FORMAT_JSON) {
		json_print(out, document);
		return;
	}
	print_csv(out, json_object_object_get(document, member), keys);
	json_object_put(document);
}

static int list_events(FILE *out, struct cpu_model *model, const struct options *options,
		       struct error *error)
{
	struct listing listing;

	if (listing_make(&listing, model, options->pattern, options->format != FORMAT_NAMES, error))
		return -1;
	if (options->format == FORMAT_TEXT)
		print_text(out, model, &listing);
	else if (options->format == FORMAT_NAMES)
		print_names(out, &listing);
	else
		print_document(out, options->format, events_document(model, &listing), "events",
			       columns);
	if (options->format == FORMAT_TEXT && !listing.nr)
		cli_note("no event of %s matches '%s'", model->name, options->pattern);
	if (options->format == FORMAT_TEXT && model_lacks_event_list(model))
		cli_note("no vendor event list was found for %s; see --events-dir", model->name);
	listing_free(&listing);
	return 0;
}

static int list_model(FILE *out, struct json_object *rows, const struct known_model *known,
		      const struct cpu_model *at_hand, enum format format, struct error *error)
{
	const char *source = known->family & INTEL_CORE2 ? "libpfm4" : SOURCE_BUILT_IN;
	struct json_object *row = json_append_object(rows);
	struct event_files files = {};
	char key[sizeof(at_hand->cpuid)];

	known_model_map_key(known, key, sizeof(key));
	if (event_files_find(&files, at_hand->events_dir, key, known->name, "cpu", error) < 0)
		return -1;
	json_add_text(row, "model", known->name);
	json_add_text(row, "source", files.source ?: source);
	if (format == FORMAT_TEXT) {
		fprintf(out, "%c %-18s", strcmp(known->name, at_hand->name) ? ' ' : '*',
			known->name);
		text_print(out, files.source ?: source, 0);
		fputc('\n', out);
	}
	if (format == FORMAT_NAMES)
		fprintf(out, "%s\n", known->name);
	event_files_free(&files);
	return 0;
}

static int list_models(FILE *out, const struct cpu_model *model, const struct options *options,
		       struct error *error)
{
	static const char *const keys[] = { "model", "source", NULL };
	struct json_object *document = json_new_document("models");
	struct json_object *rows = json_add_array(document, "models");
	int status = 0;

	for (size_t i = 0; !status && i < nr_known_models && known_models[i].ids; i++)
		if (name_matches(options->pattern ?: "", known_models[i].name))
			status = list_model(out, rows, &known_models[i], model, options->format,
					    error);
	if (!status && (options->format == FORMAT_JSON || options->format == FORMAT_CSV))
		print_document(out, options->format, document, "models", keys);
	else
		json_object_put(document);
	return status;
}

static int parse_options(int argc, char **argv, struct options *options)
{
	static const struct option long_options[] = {
		{ "cpu-model", required_argument, NULL, 'M' },
		{ "csv", no_argument, NULL, FORMAT_CSV },
		{ "events-dir", required_argument, NULL, 'D' },
		{ "json", no_argument, NULL, FORMAT_JSON },
		{ "models", no_argument, NULL, 'm' },
		{ "names", no_argument, NULL, FORMAT_NAMES },
		{ "output", required_argument, NULL, 'o' },
		{},
	};
	int option;

	while ((option = getopt_long(argc, argv, ":o:", long_options, NULL)) != -1) {
		if (option == 'M')
			options->model = optarg;
		else if (option == 'D')
			options->events_dir = optarg;
		else if (option == 'm')
			options->models = true;
		else if (option == 'o')
			options->output = optarg;
		else if (option == FORMAT_CSV || option == FORMAT_JSON || option == FORMAT_NAMES)
			options->format = option;
		else
			return cli_other_option(option, argv);
	}
	options->pattern = argv[optind];
	return argc - optind > 1 ? cli_usage_error("list takes one pattern; quote a wildcard") : 0;
}

static int run(int argc, char **argv)
{
	struct options options = {};
	int status = parse_options(argc, argv, &options);
	struct cpu_model *model;
	struct error error;
	FILE *out;

	if (status)
		return status;
	model = cpu_model_open(options.model, options.events_dir, &error);
	out = model ? cli_open_output(options.output, stdout, &error) : NULL;
	if (!out)
		status = -1;
	else if (options.models)
		status = list_models(out, model, &options, &error);
	else
		status = list_events(out, model, &options, &error);
	status = status ?: cli_close_output(out, options.output, &error);
	cpu_model_close(model);
	return status ? cli_fail(&error) : 0;
}

static const struct command list_command = {
	.name = "list",
	.summary = "the events of this CPU, or of another",
	.help = "Usage: pmustall-read list [OPTION...] [PATTERN]\n\n"
		"Lists the events whose name or description holds PATTERN, which may have the\n"
		"wildcards * and ?. Letter case makes no difference. Needs no module.\n\n" CPU_MODEL_HELP
		"  --models           list CPU models instead; * marks the one in use\n"
		"  --names            print names alone, and match them alone\n"
		"  --json, --csv      print JSON or CSV\n"
		"  -o FILE            write to FILE\n\n"
		"Example:\n"
		"  pmustall-read list 'dtlb*walk*' --cpu-model ivybridge\n",
	.run = run,
};

REGISTER_COMMAND(list_command);
