// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "events/explain.h"
#include "events/fields.h"
#include "util/alloc.h"

/* Beyond any group of an event list. */
#define DIFFERENCE_GROUPS 0x10000

static struct explanation *add_item(struct explanations *list, const struct cpu_model *model,
				    unsigned int type, const struct event_spec *spec)
{
	const struct core_type *core = &model->core_types[type];
	struct explanation *item;

	list->items = array_grow(list->items, list->nr, sizeof(*item));
	item = &list->items[list->nr++];
	item->typed = xstrdup(spec->text);
	item->model = xstrdup(core->model);
	item->core_type = core->name;
	item->where = core_label(model, type);
	item->known = core->known;
	item->type = type;
	item->group = spec->group;
	if (spec->user != spec->kernel)
		item->modes = spec->user ? PMUSTALL_EVENT_EXCLUDE_KERNEL :
					   PMUSTALL_EVENT_EXCLUDE_USER;
	return item;
}

static void name_memory_event(struct explanation *item, const struct pmustall_encoding *encoding)
{
	unsigned long long latency = encoding->extra;

	if (strcasestr(item->typed, "mem-stores")) {
		item->name = xstrdup("mem-stores");
		item->description = xstrdup("Stores, for 'record --mem'.");
		return;
	}
	item->name = xasprintf("mem-loads/ldlat=%llu/", latency);
	item->description =
		xasprintf("Loads that take over %llu cycles, for 'record --mem'.", latency);
}

static void name_item(struct explanation *item, const struct catalog *catalog,
		      const struct meaning *meaning)
{
	const struct pmustall_encoding *encoding = &meaning->encoding;
	const struct catalog_entry *entry = meaning->entry, *exact = entry;
	char *terms;

	if (!entry || entry->flags & ENTRY_ALIAS || entry->encoding.config != encoding->config ||
	    entry->encoding.extra != encoding->extra)
		exact = catalog_by_encoding(catalog, encoding->config, encoding->extra);
	if (exact) {
		item->name = xstrdup(exact->name);
		item->description = xstrdup(exact->description);
		if (meaning->coded)
			item->source = xstrdup(catalog_source_of(catalog, exact));
		return;
	}
	if (meaning->of_memory) {
		name_memory_event(item, encoding);
		return;
	}
	if (!entry) {
		item->name = meaning->generic ? xstrdup(meaning->generic->name) : NULL;
		item->description = xstrdup("");
		return;
	}
	terms = encoding_terms(item->known, encoding);
	item->name = xasprintf("cpu/%s/", terms);
	item->description = xasprintf("A variant of %s: %s", entry->name, entry->description);
	free(terms);
}

static void fill_item(struct explanation *item, const struct catalog *catalog,
		      const struct meaning *meaning)
{
	item->encoding = meaning->encoding;
	if (meaning->entry && !item->encoding.counters)
		item->encoding.counters = meaning->entry->encoding.counters;
	item->encoding.counters = counters_for_encoding(item->known, &item->encoding);
	item->entry_flags = meaning->entry ? meaning->entry->flags : 0;
	name_item(item, catalog, meaning);
	item->source = item->source ?: xstrdup(meaning->source);
	explain_caveats(item, catalog, meaning);
}

static void explain_difference(struct explanations *list, const struct cpu_model *model,
			       unsigned int type, const struct event_spec *spec,
			       const struct generic_event *generic)
{
	const struct catalog *catalog = model->core_types[type].catalog;
	const char *const *parts = generic->difference;
	struct explanation *item = add_item(list, model, type, spec);
	unsigned int group = spec->group ?: DIFFERENCE_GROUPS + list->nr;

	item->kind = EXPLAINS_DIFFERENCE;
	item->name = xasprintf("{%s,%s}", parts[0], parts[1]);
	item->description = xasprintf("%s - %s, in one run: the two fit on the counters together.",
				      parts[0], parts[1]);
	item->source = xstrdup(SOURCE_BUILT_IN);
	if (generic->caveat)
		notes_add(&item->caveats, NOTE_WARNING, "generic-event", "As %s, %s.",
			  generic->name, generic->caveat);

	for (int i = 0; i < 2; i++) {
		const struct event_spec part = { .text = (char *)parts[i],
						 .group = group,
						 .user = spec->user,
						 .kernel = spec->kernel };
		struct meaning meaning = { .entry = catalog_by_name(catalog, parts[i]),
					   .source = SOURCE_BUILT_IN };

		meaning.encoding = meaning.entry->encoding;
		fill_item(add_item(list, model, type, &part), catalog, &meaning);
	}
}

static enum resolution explain_software(struct explanations *list, const struct cpu_model *model,
					const struct event_spec *spec)
{
	const struct software_event *software = software_by_name(spec->name);
	struct explanation *item;

	if (!software_is_on(software, model))
		return RESOLVE_ABSENT;
	item = add_item(list, model, 0, spec);
	item->kind = EXPLAINS_SOFTWARE;
	item->name = xstrdup(software->name);
	item->description = xstrdup(software->description);
	item->source = xstrdup(SOURCE_BUILT_IN);
	if (software->source == PMUSTALL_SOURCE_CLOCK && spec->user != spec->kernel)
		notes_add(
			&item->caveats, NOTE_WARNING, "whole-time",
			"The kernel's clocks count the whole time, whatever the mode. Only samples keep to it.");
	if (software->kernel_only && spec->user && !spec->kernel)
		notes_add(&item->caveats, NOTE_WARNING, "kernel-only",
			  "These happen in the kernel, so there are none in user mode.");
	return RESOLVED;
}

static enum resolution explain_on_type(struct explanations *list, struct cpu_model *model,
				       unsigned int type, const struct event_spec *spec,
				       bool with_history, struct error *error)
{
	struct meaning meaning;
	enum resolution found = resolve(model, type, spec, &meaning, error);
	struct explanation *item;

	if (found != RESOLVED)
		return found;
	if (resolve_entry(model, type, &meaning, error))
		return RESOLVE_FAILED;
	if (meaning.generic && meaning.generic->difference[0]) {
		explain_difference(list, model, type, spec, meaning.generic);
		return RESOLVED;
	}
	item = add_item(list, model, type, spec);
	fill_item(item, model->core_types[type].catalog, &meaning);
	if (with_history && !meaning.generic)
		explain_history(item, model);
	return RESOLVED;
}

enum resolution explain_event(struct explanations *list, struct cpu_model *model,
			      const struct event_spec *spec, bool with_history, struct error *error)
{
	unsigned int types = resolve_core_types(model, spec, error);
	size_t nr_before = list->nr;

	if (!types)
		return RESOLVE_FAILED;
	if (spec->name && software_by_name(spec->name))
		return explain_software(list, model, spec);
	for (unsigned int type = 0; type < model->nr_core_types; type++)
		if (types >> type & 1 &&
		    explain_on_type(list, model, type, spec, with_history, error) == RESOLVE_FAILED)
			return RESOLVE_FAILED;
	return list->nr > nr_before ? RESOLVED : RESOLVE_ABSENT;
}

static struct pmustall_demand demand_of(const struct explanation *item)
{
	struct pmustall_demand demand;
	__u64 excess;

	pmustall_demand_for(known_model_core(item->known), &item->encoding, &demand, &excess);
	pmustall_demand_modes(known_model_core(item->known), item->modes, &demand);
	demand.group = item->group;
	if (item->entry_flags & ENTRY_ALONE)
		demand.flags |= PMUSTALL_DEMAND_ALONE;
	return demand;
}

int explanations_share(struct explanations *list, unsigned int type, struct error *error)
{
	struct pmustall_demand demands[PMUSTALL_EVENT_LIMIT];
	struct explanation *items[PMUSTALL_EVENT_LIMIT];
	struct pmustall_assignment plan;
	enum pmustall_reason reason;
	unsigned int nr = 0;

	for (struct explanation *item = list->items; item < list->items + list->nr; item++) {
		if (item->type != type || !explanation_has_counter(item))
			continue;
		if (nr == PMUSTALL_EVENT_LIMIT)
			return error_set(error, "at most %d events can share the counters",
					 PMUSTALL_EVENT_LIMIT);
		for (unsigned int i = nr; !(item->entry_flags & ENTRY_ONE_REGISTER) && i--;)
			if (offcore_follow(item->known, &items[i]->encoding, &item->encoding))
				break;
		demands[nr] = demand_of(item);
		items[nr++] = item;
	}
	if (!nr)
		return 0;

	reason = pmustall_assign(demands, nr, known_model_core(items[0]->known)->counters, &plan);
	if (reason == PMUSTALL_REASON_GROUP_TOO_BIG)
		return error_set(error, "on %s the group of %s does not fit at once; split it",
				 items[0]->where.text, items[plan.refused]->typed);
	if (reason)
		return error_set(error, "on %s no counter is left that can take %s",
				 items[0]->where.text, items[plan.refused]->typed);
	for (unsigned int i = 0; i < nr; i++) {
		items[i]->counter = plan.places[i].counter;
		items[i]->slice = plan.places[i].slice;
	}
	return (int)plan.nr_slices;
}

void explanations_free(struct explanations *list)
{
	for (struct explanation *item = list->items; item < list->items + list->nr; item++) {
		notes_clear(&item->caveats);
		free(item->typed);
		free(item->model);
		free(item->name);
		free(item->description);
		free(item->source);
	}
	free(list->items);
	*list = (struct explanations){};
}
