// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "events/fields.h"
#include "events/listing.h"
#include "events/resolve.h"
#include "util/alloc.h"
#include "util/suggest.h"

static struct listed_event *add(struct listing *listing, const char *kind, const char *name,
				char *description)
{
	struct listed_event *event;

	listing->events = array_grow(listing->events, listing->nr, sizeof(*event));
	event = &listing->events[listing->nr++];
	event->kind = kind;
	event->name = xstrdup(name);
	event->description = description;
	event->source = SOURCE_BUILT_IN;
	return event;
}

static void set_encoding(struct listed_event *event, const struct known_model *known,
			 const struct pmustall_encoding *encoding)
{
	event->has_encoding = true;
	event->encoding = *encoding;
	event->encoding.counters = counters_for_encoding(known, encoding);
}

static void add_generic(struct listing *listing, struct cpu_model *model, unsigned int type,
			const struct generic_event *generic)
{
	struct meaning meaning = {
		.encoding = { .config = generic->config, .counters = generic->counters },
	};
	struct listed_event *event;
	char *description = NULL;
	struct error ignored;

	if (generic->difference[0])
		description = xasprintf("%s - %s", generic->difference[0], generic->difference[1]);
	else if (!resolve_entry(model, type, &meaning, &ignored) && meaning.entry)
		description = xstrdup(meaning.entry->name);
	if (generic->caveat)
		list_append(&description, ": ", generic->caveat);
	event = add(listing, "generic", generic->name, description ?: xstrdup(""));
	event->type = type;
	if (!generic->difference[0])
		set_encoding(event, model->core_types[type].known, &meaning.encoding);
}

static int by_name(const void *one, const void *other)
{
	return strcasecmp(((const struct listed_event *)one)->name,
			  ((const struct listed_event *)other)->name);
}

static void add_core_type(struct listing *listing, struct cpu_model *model, unsigned int type)
{
	const struct catalog *catalog = model->core_types[type].catalog;
	size_t first;

	for (const struct generic_event *row = generic_events; row->name; row++)
		if (generic_by_name(catalog->known, row->name) == row)
			add_generic(listing, model, type, row);
	first = listing->nr;
	for (size_t i = 0; i < catalog->nr; i++) {
		const struct catalog_entry *entry = &catalog->entries[i];
		struct listed_event *event;

		if (entry->flags & ENTRY_ALIAS || catalog_by_name(catalog, entry->name) != entry)
			continue;
		event = add(listing, "hardware", entry->name, xstrdup(entry->description));
		event->type = type;
		event->source = catalog_source_of(catalog, entry);
		set_encoding(event, catalog->known, &entry->encoding);
	}
	qsort(listing->events + first, listing->nr - first, sizeof(*listing->events), by_name);
}

static void free_event(struct listed_event *event)
{
	free(event->name);
	free(event->description);
}

static void keep_matches(struct listing *listing, const char *pattern, bool by_description)
{
	size_t kept = 0;

	for (size_t i = 0; i < listing->nr; i++) {
		struct listed_event *event = &listing->events[i];

		if (name_matches(pattern, event->name) ||
		    (by_description && name_matches(pattern, event->description)))
			listing->events[kept++] = *event;
		else
			free_event(event);
	}
	listing->nr = kept;
}

int listing_make(struct listing *listing, struct cpu_model *model, const char *pattern,
		 bool by_description, struct error *error)
{
	*listing = (struct listing){};
	for (unsigned int type = 0; type < model->nr_core_types; type++)
		if (!catalog_get(model, type, error))
			return -1;
	for (const struct software_event *row = software_events; row->name; row++)
		if (software_is_on(row, model))
			add(listing, "software", row->name, xstrdup(row->description));
	for (unsigned int type = 0; type < model->nr_core_types; type++)
		add_core_type(listing, model, type);
	if (pattern)
		keep_matches(listing, pattern, by_description);
	return 0;
}

void listing_free(struct listing *listing)
{
	for (size_t i = 0; i < listing->nr; i++)
		free_event(&listing->events[i]);
	free(listing->events);
}
