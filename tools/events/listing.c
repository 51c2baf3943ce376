// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "events/fields.h"
#include "events/listing.h"
#include "events/resolve.h"
#include "util/alloc.h"
#include "util/suggest.h"

/* Takes over the description of @event. */
static void add(struct listing *listing, const struct known_model *known, struct listed_event event)
{
	if (listing->pattern && !name_matches(listing->pattern, event.name) &&
	    !(listing->by_description && name_matches(listing->pattern, event.description))) {
		free(event.description);
		return;
	}
	if (event.has_encoding)
		event.encoding.counters = counters_for_encoding(known, &event.encoding);
	listing->events = array_grow(listing->events, listing->nr, sizeof(event));
	listing->events[listing->nr++] = event;
}

static void add_generic(struct listing *listing, struct cpu_model *model, unsigned int type,
			const struct generic_event *generic)
{
	struct meaning meaning = {
		.encoding = { .config = generic->config, .counters = generic->counters },
	};
	char *description = NULL;
	struct error ignored;

	if (generic->difference[0])
		description = xasprintf("%s - %s", generic->difference[0], generic->difference[1]);
	else if (!resolve_entry(model, type, &meaning, &ignored) && meaning.entry)
		description = xstrdup(meaning.entry->name);
	if (generic->caveat)
		list_append(&description, ": ", "%s", generic->caveat);
	add(listing, model->core_types[type].known,
	    (struct listed_event){ "generic", type, generic->name, description ?: xstrdup(""),
				   SOURCE_BUILT_IN, !generic->difference[0], meaning.encoding });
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

		if (entry->flags & ENTRY_ALIAS || catalog_by_name(catalog, entry->name) != entry)
			continue;
		add(listing, catalog->known,
		    (struct listed_event){
			    "hardware", type, entry->name, xstrdup(entry->description),
			    catalog_source_of(catalog, entry), true, entry->encoding });
	}
	if (listing->nr > first)
		qsort(listing->events + first, listing->nr - first, sizeof(*listing->events),
		      by_name);
}

int listing_make(struct listing *listing, struct cpu_model *model, struct error *error)
{
	for (unsigned int type = 0; type < model->nr_core_types; type++)
		if (!catalog_get(model, type, error))
			return -1;
	for (const struct software_event *row = software_events; row->name; row++)
		if (software_is_on(row, model))
			add(listing, NULL,
			    (struct listed_event){ .kind = "software",
						   .name = row->name,
						   .description = xstrdup(row->description),
						   .source = SOURCE_BUILT_IN });
	for (unsigned int type = 0; type < model->nr_core_types; type++)
		add_core_type(listing, model, type);
	return 0;
}

void listing_free(struct listing *listing)
{
	for (size_t i = 0; i < listing->nr; i++)
		free(listing->events[i].description);
	free(listing->events);
}
