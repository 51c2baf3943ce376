// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "events/catalog.h"
#include "events/mapfile.h"
#include "util/alloc.h"
#include "util/names.h"

struct catalog_entry *catalog_add(struct catalog *catalog, const char *name,
				  const char *description)
{
	struct catalog_entry *entry;

	catalog->entries = array_grow(catalog->entries, catalog->nr, sizeof(*entry));
	entry = &catalog->entries[catalog->nr++];
	entry->name = xstrdup(name);
	entry->description = xstrdup(description ?: "");
	return entry;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	for (size_t i = 0; i < catalog->nr; i++) {
		free(catalog->entries[i].name);
		free(catalog->entries[i].description);
		free(catalog->entries[i].errata);
	}
	free(catalog->entries);
	free(catalog->source);
	free(catalog);
}

/* Linux's rows for AMD take in whole families, and so also cores that are newer than they are. */
int catalog_find_files(struct event_files *files, const char *events_dir,
		       const struct core_type *type, const char *name, struct error *error)
{
	return event_files_find(files, events_dir,
				type->known->family & ANY_ZEN ? "" : type->map_key, type->model,
				name, error);
}

static struct catalog *load(const struct cpu_model *model, const struct core_type *type,
			    const char *wanted, struct error *error)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));
	struct event_files files;
	int found = catalog_find_files(&files, model->events_dir, type, type->name, error);

	catalog->known = type->known;
	if (found > 0) {
		catalog->source = xstrdup(files.source);
		catalog->complete = true;
		catalog->from_events_dir = !files.staged;
		found = catalog_load_json(catalog, &files, type->name, wanted, error);
		event_files_free(&files);
	} else if (!found && catalog_takes_pfm(type->known)) {
		catalog_load_pfm(catalog);
	}
	if (found < 0) {
		catalog_free(catalog);
		return NULL;
	}
	catalog_load_built_in(catalog);
	return catalog;
}

const struct catalog *catalog_get(struct cpu_model *model, unsigned int type, struct error *error)
{
	struct core_type *core = &model->core_types[type];

	if (!core->catalog)
		core->catalog = load(model, core, NULL, error);
	return core->catalog;
}

void cpu_model_check_events_dir(const struct cpu_model *model, struct notes *notes)
{
	const struct catalog *catalog = model->core_types[0].catalog;

	if (model->events_dir && catalog && !catalog->from_events_dir)
		notes_add(notes, NOTE_WARNING, "events-dir-unused",
			  "no mapfile.csv in %s has a row for %s, so its usual events are used",
			  model->events_dir, model->name);
}

bool catalog_has(const struct cpu_model *model, const char *name)
{
	bool found = false;

	for (unsigned int i = 0; !found && i < model->nr_core_types; i++) {
		struct error ignored;
		struct catalog *part = load(model, &model->core_types[i], name, &ignored);

		found = part && catalog_by_name(part, name);
		catalog_free(part);
	}
	return found;
}

/* Intel's map file has a row for each type. Linux's has one, and the events name their unit. */
bool catalog_has_core_type(const struct cpu_model *model, const char *name)
{
	struct event_files files;
	struct catalog *named;
	struct error ignored;
	bool found;

	if (catalog_find_files(&files, model->events_dir, model->core_types, name, &ignored) <= 0)
		return false;
	named = xcalloc(1, sizeof(*named));
	named->known = model->core_types[0].known;
	found = files.hybrid ||
		(!catalog_load_json(named, &files, name, name, &ignored) && named->nr);
	catalog_free(named);
	event_files_free(&files);
	return found;
}

const struct catalog_entry *catalog_by_name(const struct catalog *catalog, const char *name)
{
	const struct catalog_entry *alike = NULL;

	/* A_B.C and A.B_C may both exist, so the very same separators come first. */
	for (size_t i = 0; i < catalog->nr; i++) {
		const struct catalog_entry *entry = &catalog->entries[i];

		if (!names_equal(entry->name, name))
			continue;
		if (!strcasecmp(entry->name, name))
			return entry;
		alike = alike ?: entry;
	}
	return alike;
}

const struct catalog_entry *catalog_by_encoding(const struct catalog *catalog, uint64_t config,
						uint64_t extra)
{
	const struct catalog_entry *second_best = NULL;

	for (size_t i = 0; i < catalog->nr; i++) {
		const struct catalog_entry *entry = &catalog->entries[i];

		if (entry->encoding.config != config || entry->encoding.extra != extra)
			continue;
		if (!(entry->flags & (ENTRY_ALIAS | ENTRY_DEPRECATED | ENTRY_NEEDS_PEBS)))
			return entry;
		second_best = second_best ?: entry;
	}
	return second_best;
}

const struct catalog_entry *catalog_by_bits(const struct catalog *catalog, uint64_t config,
					    uint64_t mask)
{
	for (size_t i = 0; i < catalog->nr; i++)
		if (!((catalog->entries[i].encoding.config ^ config) & mask))
			return &catalog->entries[i];
	return NULL;
}

const char *catalog_source_of(const struct catalog *catalog, const struct catalog_entry *entry)
{
	return entry->flags & ENTRY_BUILT_IN ? SOURCE_BUILT_IN : catalog->source;
}
