// SPDX-License-Identifier: GPL-2.0
/* list --models: what --cpu-model takes, and where each model's events come from. */
#include <string.h>

#include "cli/events/list.h"
#include "events/catalog.h"
#include "events/mapfile.h"
#include "util/suggest.h"

static void put_model(struct printer *printer, const char *name, const char *source, bool in_use,
		      bool alone)
{
	const struct column columns[] = {
		{ NULL, as_text(in_use ? "*" : ""), alone ? NULL : "", 1 },
		{ "model", as_text(name), "", -17 },
		{ "source", as_text(source), alone ? NULL : "" },
	};

	put_row(printer, columns);
}

int list_models(struct printer *printer, const struct list_options *options,
		struct cpu_model *model, struct error *error)
{
	printer->headings_only = printer->format == FORMAT_CSV;
	if (printer->headings_only)
		put_model(printer, NULL, NULL, false, false);
	open_document(printer, "models");
	put_notes(printer, NULL, NULL);
	open_array(printer, "models");
	for (const struct known_model *known = known_models; known->ids; known++) {
		const char *fallback = catalog_takes_pfm(known) ? "libpfm4" : SOURCE_BUILT_IN;
		struct event_files files = {};
		char key[MAP_KEY_SIZE];

		if (!name_matches(options->pattern ?: "", known->name))
			continue;
		known_model_map_key(known, key, sizeof(key));
		if (event_files_find(&files, model->events_dir, key, known->name, "cpu", error) < 0)
			return -1;
		put_model(printer, known->name, files.source ?: fallback,
			  !strcmp(known->name, model->name), options->names);
		event_files_free(&files);
	}
	close_array(printer);
	close_object(printer);
	return 0;
}
