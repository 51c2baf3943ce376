// SPDX-License-Identifier: GPL-2.0
/* Where a name or a code changes its meaning, among the generations next to a model. */
#include <string.h>

#include "events/explain.h"
#include "events/fields.h"

/* Each generation costs a catalog. 'explain --all-models' has the rest. */
#define GENERATIONS_BACK 4

static const char *next_generation(const char *name)
{
	for (size_t i = 0; i < nr_known_models; i++)
		if (known_models[i].previous && !strcmp(known_models[i].previous, name))
			return known_models[i].name;
	return NULL;
}

static void compare_name(struct explanation *item, const struct catalog *there, const char *other)
{
	const struct catalog_entry *entry = catalog_by_name(there, item->name);

	if (entry && entry->encoding.config != item->encoding.config)
		notes_add(&item->caveats, NOTE_WARNING, "other-code",
			  "On %s this event has another code, %s.", other,
			  encoding_hex(there->known, entry->encoding.config).text);
}

/* Returns true if the code is listed @there. */
static bool compare_code(struct explanation *item, const struct catalog *here,
			 const struct catalog *there, const char *other, bool earlier)
{
	const struct pmustall_encoding *code = &item->encoding;
	const struct catalog_entry *theirs = catalog_by_encoding(there, code->config, code->extra);
	const struct catalog_entry *ours = theirs ? catalog_by_name(here, theirs->name) : NULL;
	struct hex_text hex = encoding_hex(item->known, code->config);
	const char *verdict = earlier ? "no longer means that" : "does not mean that";

	if (!theirs || (ours && ours->encoding.config == code->config))
		return theirs;
	if (ours)
		notes_add(&item->caveats, NOTE_WARNING, "other-meaning",
			  "On %s %s is %s. It %s on %s, where that event is %s.", other, hex.text,
			  theirs->name, verdict, item->where.text,
			  encoding_hex(item->known, ours->encoding.config).text);
	else if (!item->name)
		notes_add(&item->caveats, NOTE_WARNING, "other-meaning",
			  "On %s %s is %s. It %s on %s.", other, hex.text, theirs->name, verdict,
			  item->where.text);
	else
		/* Lists do not say whether an event was renamed or replaced. */
		notes_add(&item->caveats, NOTE_WARNING, "other-name", "On %s %s is listed as %s.",
			  other, hex.text, theirs->name);
	return true;
}

static bool compare_with(struct explanation *item, const struct cpu_model *model, const char *name,
			 bool earlier)
{
	const struct catalog *here = model->core_types[item->type].catalog;
	struct error ignored;
	struct cpu_model *other = name ? cpu_model_open(name, model->events_dir, &ignored) : NULL;
	const struct catalog *there = other ? catalog_get(other, 0, &ignored) : NULL;
	bool listed = false;

	if (there) {
		if (item->name)
			compare_name(item, there, name);
		listed = compare_code(item, here, there, name, earlier);
	}
	cpu_model_close(other);
	return listed;
}

void explain_history(struct explanation *item, const struct cpu_model *model)
{
	const char *name = item->known->previous;

	/* Arm's common events are architectural, and a SPARC code means nothing without its counter. */
	if (!(item->known->family & (ANY_INTEL | ANY_AMD)) ||
	    !model->core_types[item->type].catalog->complete)
		return;
	for (int i = 0; name && i < GENERATIONS_BACK; i++) {
		if (compare_with(item, model, name, true) || item->name)
			break;
		name = known_model_by_name(name)->previous;
	}
	compare_with(item, model, next_generation(item->known->name), false);
}
