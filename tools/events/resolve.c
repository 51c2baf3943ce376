// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/fields.h"
#include "events/resolve.h"
#include "util/alloc.h"
#include "util/names.h"

/* In cycles, as in perf mem: loads that L1 or L2 serve stay below it. */
#define DEFAULT_LOAD_LATENCY 30

static const char *const extra_terms[] = {
	"config1", "offcore_rsp", "ldlat", "frontend", "snoop_rsp",
};

/* Not part of the encoding. Every count is 64 bits long here. */
static const char *const other_terms[] = { "period", "freq", "long", "percore" };

struct core_label core_label(const struct cpu_model *model, unsigned int type)
{
	const struct core_type *core = &model->core_types[type];
	struct core_label label;

	if (strncmp(core->name, "cpu_", 4) != 0)
		snprintf(label.text, sizeof(label.text), "%s", core->model);
	else
		snprintf(label.text, sizeof(label.text), "%s (%s)", core->model, core->name);
	return label;
}

static bool is_among(const char *word, const char *const *words, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (!strcasecmp(word, words[i]))
			return true;
	return false;
}

static int apply_term(const struct core_type *core, const struct event_spec *spec,
		      const struct term *term, struct meaning *meaning, struct error *error)
{
	uint64_t mask = field_mask(core->known, term->name), config = meaning->encoding.config;
	bool x86 = core->known->family & (ANY_INTEL | ANY_AMD);

	if (is_among(term->name, other_terms, ARRAY_SIZE(other_terms)))
		return 0;
	if (!strcasecmp(term->name, "config"))
		config |= term->value & ~(x86 ? X86_CONTROL_BITS : 0);
	else if (core->known->family & ANY_INTEL &&
		 is_among(term->name, extra_terms, ARRAY_SIZE(extra_terms)))
		meaning->encoding.extra = term->value;
	else if (!mask)
		return error_set(error, "%s: %s has no term '%s'; it has %s", spec->text,
				 core->model, term->name,
				 x86 ? "event, umask, cmask, edge, inv and others" : "event");
	else if (!field_set(&config, mask, term->value))
		return error_set(error, "%s: %s has %d bits, too few for 0x%" PRIx64, spec->text,
				 term->name, __builtin_popcountll(mask), term->value);
	if (core->known->family && config & ~all_fields_mask(core->known))
		return error_set(error,
				 "%s: the bits 0x%" PRIx64 " are in no field of an event on %s",
				 spec->text, config & ~all_fields_mask(core->known), core->model);
	meaning->encoding.config = config;
	return 0;
}

static void take_entry(const struct catalog *catalog, struct meaning *meaning)
{
	meaning->encoding = meaning->entry->encoding;
	meaning->source = catalog_source_of(catalog, meaning->entry);
}

bool is_memory_event(const char *name)
{
	return name && (!strcasecmp(name, "mem-loads") || !strcasecmp(name, "mem-stores"));
}

static enum resolution resolve_memory_event(const struct known_model *known, const char *name,
					    struct meaning *meaning)
{
	const struct pebs_core *pebs = pmustall_pebs_core(known_model_core(known));
	bool loads = !strcasecmp(name, "mem-loads");

	if (!pebs || !(loads ? pebs->loads : pebs->stores))
		return RESOLVE_ABSENT;
	meaning->encoding = (struct pmustall_encoding){
		.config = loads ? pebs->loads : pebs->stores,
		.extra = loads ? DEFAULT_LOAD_LATENCY : 0,
		.counters = loads ? pebs->load_counters : pebs->store_counters,
	};
	meaning->source = SOURCE_BUILT_IN;
	meaning->of_memory = true;
	return RESOLVED;
}

static enum resolution resolve_name(struct cpu_model *model, unsigned int type, const char *name,
				    struct meaning *meaning, struct error *error)
{
	const char *generic = generic_name(name);
	const struct catalog *catalog;

	if (is_memory_event(name))
		return resolve_memory_event(model->core_types[type].known, name, meaning);
	meaning->generic = generic ? generic_by_name(model->core_types[type].known, generic) : NULL;
	if (meaning->generic) {
		meaning->encoding.config = meaning->generic->config;
		meaning->encoding.counters = meaning->generic->counters;
		meaning->source = SOURCE_BUILT_IN;
		return RESOLVED;
	}
	/* A vendor's name may differ from a generic one in its separators alone. */
	if (generic && !strpbrk(name, "_.:"))
		return RESOLVE_ABSENT;

	catalog = catalog_get(model, type, error);
	if (!catalog)
		return RESOLVE_FAILED;
	meaning->entry = catalog_by_name(catalog, name);
	if (!meaning->entry && !resolve_compound(catalog, name, meaning))
		return RESOLVE_ABSENT;
	if (meaning->entry)
		take_entry(catalog, meaning);
	return RESOLVED;
}

/* An event with filters of its own, such as a counter mask, is a poor name for another. */
static const struct catalog_entry *find_selected(const struct catalog *catalog,
						 const struct pmustall_encoding *encoding)
{
	uint64_t config = encoding->config;
	const uint64_t codes[] = { config, config & selector_mask(catalog->known),
				   pmustall_offcore_twin(known_model_core(catalog->known),
							 config) };
	const struct catalog_entry *entry = NULL;

	if (catalog->known->family & ANY_SPARC && encoding->counters)
		for (size_t i = 0; i < catalog->nr; i++)
			if (catalog->entries[i].encoding.config == config &&
			    catalog->entries[i].encoding.counters & encoding->counters)
				return &catalog->entries[i];
	for (size_t i = 0; !entry && i < ARRAY_SIZE(codes); i++)
		entry = catalog_by_encoding(catalog, codes[i], encoding->extra);
	return entry;
}

int resolve_entry(struct cpu_model *model, unsigned int type, struct meaning *meaning,
		  struct error *error)
{
	const struct catalog *catalog = catalog_get(model, type, error);

	if (!catalog)
		return -1;
	if (!meaning->entry)
		meaning->entry = find_selected(catalog, &meaning->encoding);
	return 0;
}

/* Whether libpfm4 or a vendor's list has a code, and the counters of its nearest relative. */
static int check_code(struct cpu_model *model, unsigned int type, struct meaning *meaning,
		      struct error *error)
{
	const struct known_model *known = model->core_types[type].known;
	uint64_t config = meaning->encoding.config, selector = selector_mask(known);
	const struct generic_event *generic = generic_by_config(known, config);
	const struct catalog_entry *relative;
	const struct catalog *catalog;

	if (generic && !meaning->encoding.extra) {
		meaning->encoding.counters = generic->counters;
		return 0;
	}
	if (resolve_entry(model, type, meaning, error))
		return -1;
	catalog = model->core_types[type].catalog;
	relative = meaning->entry ?: catalog_by_bits(catalog, config, selector);
	if (!relative)
		relative = catalog_by_bits(
			catalog, pmustall_offcore_twin(known_model_core(known), config), selector);
	meaning->unlisted = !relative;
	if (!relative)
		relative = catalog_by_bits(catalog, config, field_mask(known, "event"));
	meaning->encoding.counters = relative ? relative->encoding.counters : 0;
	if (known->family & INTEL_CORE2)
		meaning->encoding.counters = core2_counters(config);
	return 0;
}

enum resolution resolve(struct cpu_model *model, unsigned int type, const struct event_spec *spec,
			struct meaning *meaning, struct error *error)
{
	const struct core_type *core = &model->core_types[type];
	struct pmustall_encoding named;

	*meaning = (struct meaning){ .source = "raw", .coded = !spec->name };
	if (spec->name) {
		enum resolution found = resolve_name(model, type, spec->name, meaning, error);

		if (found != RESOLVED)
			return found;
	}

	named = meaning->encoding;
	for (unsigned int i = 0; i < spec->nr_terms; i++)
		if (apply_term(core, spec, &spec->terms[i], meaning, error))
			return RESOLVE_FAILED;
	if ((named.config ^ meaning->encoding.config) & selector_mask(core->known)) {
		meaning->coded = true;
		meaning->entry = NULL;
		meaning->generic = NULL;
	}
	if (meaning->coded && check_code(model, type, meaning, error))
		return RESOLVE_FAILED;
	return RESOLVED;
}

/* Linux calls an Arm PMU armv8_pmuv3_0, or after its core: armv7_cortex_a9. */
static bool pmu_selects(const struct cpu_model *model, const struct core_type *core,
			const char *pmu)
{
	const char *suffix = strchr(pmu, '_');

	if (!strcasecmp(pmu, "cpu") || names_equal(pmu, core->name))
		return true;
	if (model->vendor != CPU_VENDOR_ARM || strncasecmp(pmu, "armv", 4) != 0 || !suffix)
		return false;
	return model->nr_core_types == 1 || names_equal(suffix + 1, core->model);
}

static bool pfm_pmu_selects(const struct core_type *core, const char *pmu)
{
	return !strcasecmp(pmu, "perf") || !strcasecmp(pmu, core->known->pfm ?: core->model) ||
	       (!strcasecmp(pmu, "ix86arch") && core->known->family & ANY_INTEL);
}

unsigned int resolve_core_types(const struct cpu_model *model, const struct event_spec *spec,
				struct error *error)
{
	unsigned int types = 0;
	char *names = xstrdup("cpu");

	for (unsigned int i = 0; i < model->nr_core_types; i++) {
		const struct core_type *core = &model->core_types[i];

		if ((!spec->pmu || pmu_selects(model, core, spec->pmu)) &&
		    (!spec->pfm_pmu || pfm_pmu_selects(core, spec->pfm_pmu)))
			types |= 1U << i;
		if (strcmp(core->name, "cpu") != 0)
			list_append(&names, ", ", "%s", core->name);
	}
	if (!types && spec->pfm_pmu)
		error_set(error, "%s is not for %s; leave out '%s::', or choose with --cpu-model",
			  spec->text, model->name, spec->pfm_pmu);
	else if (!types)
		error_set(error, "%s: only the cores' counters can be used, which on %s are %s",
			  spec->text, model->name, names);
	free(names);
	return types;
}
