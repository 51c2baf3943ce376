// SPDX-License-Identifier: GPL-2.0
/* Events from libpfm4: the catalog where no vendor file exists, and its spellings elsewhere. */
#include <perfmon/pfmlib.h>
#include <stdlib.h>
#include <string.h>

#include "events/catalog.h"
#include "events/fields.h"
#include "util/alloc.h"

#define FORCE_VARIABLE "LIBPFM_FORCE_PMU"

/* The library takes another CPU's tables only from the environment, which commands inherit. */
static bool start(const struct known_model *known)
{
	const char *theirs = getenv(FORCE_VARIABLE);
	char *saved;
	bool started;

	if (!known->pfm || !(known->family & (ANY_INTEL | ANY_AMD)))
		return false;
	saved = theirs ? xstrdup(theirs) : NULL;
	setenv(FORCE_VARIABLE, known->pfm, 1);
	started = pfm_initialize() == PFM_SUCCESS;
	if (saved)
		setenv(FORCE_VARIABLE, saved, 1);
	else
		unsetenv(FORCE_VARIABLE);
	free(saved);
	return started;
}

static bool encode(const struct known_model *known, const char *name,
		   struct pmustall_encoding *encoding)
{
	uint64_t codes[4] = {};
	pfm_pmu_encode_arg_t request = {
		.size = sizeof(request),
		.codes = codes,
		.count = ARRAY_SIZE(codes),
	};

	if (pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &request))
		return false;
	encoding->config = codes[0] & ~X86_CONTROL_BITS;
	encoding->extra = codes[1];
	encoding->counters = known->family & INTEL_CORE2 ? core2_counters(codes[0]) : 0;
	return true;
}

bool pfm_encode(const struct known_model *known, const char *name,
		struct pmustall_encoding *encoding)
{
	bool encoded = start(known) && encode(known, name, encoding);

	pfm_terminate();
	return encoded;
}

static void add(struct catalog *catalog, const char *name, const char *description, bool alias)
{
	struct pmustall_encoding encoding;
	struct catalog_entry *entry;

	if (!encode(catalog->known, name, &encoding))
		return;
	entry = catalog_add(catalog, name, description);
	entry->encoding = encoding;
	entry->flags = alias ? ENTRY_ALIAS : 0;
}

static void add_event(struct catalog *catalog, int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };

	if (pfm_get_event_info(index, PFM_OS_NONE, &event))
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		char *name, *description;

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		name = xasprintf("%s.%s", event.name, mask.name);
		description = xasprintf("%s (%s)", mask.desc, event.desc);
		add(catalog, name, description, event.equiv);
		free(description);
		free(name);
	}
	add(catalog, event.name, event.desc, event.equiv);
}

/* For later Intel CPUs libpfm4 has wrong codes and no constraints. */
bool catalog_takes_pfm(const struct known_model *known)
{
	return known->pfm && known->family & (INTEL_CORE2 | ANY_ZEN);
}

void catalog_load_pfm(struct catalog *catalog)
{
	if (!start(catalog->known))
		return;
	for (pfm_pmu_t number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(number, &pmu) || strcmp(pmu.name, catalog->known->pfm) != 0)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index))
			add_event(catalog, index);
	}
	pfm_terminate();
	if (!catalog->nr)
		return;
	catalog->source = xasprintf("libpfm4, %s", catalog->known->pfm);
	catalog->from_pfm = true;
	catalog->complete = true;
}
