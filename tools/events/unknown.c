// SPDX-License-Identifier: GPL-2.0
/* The message for a name that this CPU does not have. */
#include <stdlib.h>
#include <string.h>

#include "events/resolve.h"
#include "util/alloc.h"
#include "util/suggest.h"

#define PERF_MODIFIERS "ukhpPGHISDWebR"

static char *near_names(const struct cpu_model *model, const char *name)
{
	struct suggestions near = { .typed = name };

	for (const struct software_event *row = software_events; row->name; row++)
		suggestions_offer(&near, row->name);
	for (unsigned int type = 0; type < model->nr_core_types; type++) {
		const struct core_type *core = &model->core_types[type];

		for (const struct generic_event *row = generic_events; row->name; row++)
			if (row->families & core->known->family)
				suggestions_offer(&near, row->name);
		for (size_t i = 0; core->catalog && i < core->catalog->nr; i++)
			if (!(core->catalog->entries[i].flags & ENTRY_DEPRECATED))
				suggestions_offer(&near, core->catalog->entries[i].name);
	}
	return suggestions_text(&near);
}

static char *models_with(const struct cpu_model *model, const char *name, bool same_vendor)
{
	char *names = NULL;

	for (const struct known_model *known = known_models; known->ids; known++) {
		struct cpu_model *other;
		struct error ignored;

		if ((known_model_vendor(known) == model->vendor) != same_vendor)
			continue;
		other = cpu_model_open(known->name, model->events_dir, &ignored);
		if (other && catalog_has(other, name))
			list_append(&names, ", ", "%s", known->name);
		cpu_model_close(other);
	}
	return names;
}

bool model_lacks_event_list(const struct cpu_model *model)
{
	const struct catalog *catalog = model->core_types[0].catalog;

	return catalog && !catalog->complete &&
	       catalog->known->family & (ANY_INTEL | ANY_AMD | ANY_ARM_V8);
}

int refuse_unknown_event(struct cpu_model *model, const struct event_spec *spec,
			 struct error *error)
{
	const char *colon = strrchr(spec->name, ':');
	char *text, *near, *models;

	if (colon && colon[1] && !colon[1 + strspn(colon + 1, PERF_MODIFIERS)])
		return error_set(error, "%s: cannot honour the modifier '%s'; there are u, k and p",
				 spec->text, colon + 1);

	if (!strncasecmp(spec->name, "UNC_", 4))
		return error_set(error,
				 "%s is an uncore event, and only the cores' counters can be used",
				 spec->text);

	near = near_names(model, spec->name);
	models = models_with(model, spec->name, true);
	if (!models && !*near)
		models = models_with(model, spec->name, false);
	text = xasprintf("%s has no event '%.200s'%s%s.%s", model->name, spec->name,
			 spec->pmu ? " on " : "", spec->pmu ?: "", near);
	if (models)
		list_append(&text, " ", "It exists on %s.", models);
	if (model_lacks_event_list(model))
		list_append(&text, " ", "No vendor event list was found for it: see --events-dir.");
	else if (!models && !*near)
		list_append(&text, " ", "'pmustall-read list' shows what it has.");
	error_set(error, "%s", text);
	free(models);
	free(near);
	free(text);
	return -1;
}
