// SPDX-License-Identifier: GPL-2.0
/* list --models: what --cpu-model takes, and where each model's events come from. */
#include <stdlib.h>
#include <string.h>

#include "cli/events/events.h"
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

/* Where @known's events come from, to be freed; NULL on failure. */
static char *find_source(const struct known_model *known, const char *events_dir,
			 struct error *error)
{
	const char *fallback = catalog_takes_pfm(known) ? "libpfm4" : SOURCE_BUILT_IN;
	struct event_files files = {};
	char key[MAP_KEY_SIZE], *source;

	known_model_map_key(known, key, sizeof(key));
	if (event_files_find(&files, events_dir, key, known->name, "cpu", error) < 0)
		return NULL;
	source = xstrdup(files.source ?: fallback);
	event_files_free(&files);
	return source;
}

static void put_models(struct printer *printer, char *const *sources, size_t nr, const char *in_use,
		       bool alone)
{
	printer->headings_only = printer->format == FORMAT_CSV;
	if (printer->headings_only)
		put_model(printer, NULL, NULL, false, false);
	open_document(printer, "models");
	put_notes(printer, NULL, NULL);
	open_array(printer, "models");
	for (size_t i = 0; i < nr; i++)
		if (sources[i])
			put_model(printer, known_models[i].name, sources[i],
				  !strcmp(known_models[i].name, in_use), alone);
	close_array(printer);
	close_object(printer);
}

/* All sources are found first, so that a bad map file leaves no half of a document. */
int list_models(struct printer *printer, const struct list_options *options,
		struct cpu_model *model, struct error *error)
{
	char **sources = NULL;
	size_t nr = 0;
	int status = 0;

	for (; !status && known_models[nr].ids; nr++) {
		sources = array_grow(sources, nr, sizeof(*sources));
		if (!name_matches(options->pattern ?: "", known_models[nr].name))
			continue;
		sources[nr] = find_source(&known_models[nr], model->events_dir, error);
		status = sources[nr] ? 0 : -1;
	}
	if (!status)
		put_models(printer, sources, nr, model->name, options->names);
	while (nr)
		free(sources[--nr]);
	free(sources);
	return status;
}
