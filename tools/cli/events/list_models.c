// SPDX-License-Identifier: GPL-2.0
/* list --models: what --cpu-model takes, and where each model's events come from. */
#include <string.h>

#include "cli/events/list.h"
#include "events/catalog.h"
#include "events/mapfile.h"
#include "events/names.h"
#include "util/json.h"

static int add_model(struct json_object *rows, const struct known_model *known,
		     const char *events_dir, struct error *error)
{
	struct json_object *row = json_append_object(rows);
	struct event_files files = {};
	char key[MAP_KEY_SIZE];

	known_model_map_key(known, key, sizeof(key));
	if (event_files_find(&files, events_dir, key, known->name, "cpu", error) < 0)
		return -1;
	json_add_text(row, "model", known->name);
	json_add_text(row, "source",
		      files.source		       ?:
			      catalog_takes_pfm(known) ? "libpfm4" :
							 SOURCE_BUILT_IN);
	event_files_free(&files);
	return 0;
}

static void print_text(FILE *out, struct json_object *rows, const char *in_use, bool names_alone)
{
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct json_object *row = json_object_array_get_idx(rows, i);
		const char *name = json_object_get_string(json_object_object_get(row, "model"));

		if (names_alone)
			fprintf(out, "%s\n", name);
		else
			fprintf(out, "%c %-18s%s\n", strcmp(name, in_use) ? ' ' : '*', name,
				json_object_get_string(json_object_object_get(row, "source")));
	}
}

int list_models(const struct list_options *options, struct cpu_model *model, struct error *error)
{
	static const char *const columns[] = { "model", "source", NULL };
	struct json_object *document = json_new_document("models");
	struct json_object *rows = json_add_array(document, "models");
	const char *path = options->catalog.output_path;
	int status = 0;
	FILE *out;

	for (const struct known_model *known = known_models; known->ids; known++)
		if (!status && name_matches(options->pattern ?: "", known->name))
			status = add_model(rows, known, model->events_dir, error);
	out = status ? NULL : cli_open_output(path, stdout, error);
	if (out && options->catalog.format == CLI_JSON)
		json_print(out, json_object_get(document));
	else if (out && options->catalog.format == CLI_CSV)
		json_print_as_csv(out, json_object_get(document), "models", columns);
	else if (out)
		print_text(out, rows, model->name, options->names);
	json_object_put(document);
	return out ? cli_close_output(out, path, error) : -1;
}
