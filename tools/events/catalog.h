/* SPDX-License-Identifier: GPL-2.0 */
/* The named events of one core type, from vendor files, libpfm4 and our own tables. */
#ifndef EVENTS_CATALOG_H
#define EVENTS_CATALOG_H

#include "events/known.h"

#define SOURCE_BUILT_IN "built in"

enum entry_flag {
	ENTRY_ALIAS = 1 << 0, /* another spelling: accepted, but not listed */
	ENTRY_DEPRECATED = 1 << 1,
	ENTRY_ALONE = 1 << 2,
	ENTRY_NEEDS_PEBS = 1 << 3,
	ENTRY_ONE_REGISTER = 1 << 4, /* an offcore event that cannot move to the other MSR */
	ENTRY_BUILT_IN = 1 << 5,
};

struct catalog_entry {
	char *name;
	char *description; /* never NULL */
	char *errata; /* or NULL */
	struct pmustall_encoding encoding;
	unsigned int flags;
};

struct catalog {
	const struct known_model *known;
	char *source; /* of the entries that are not built in; NULL if there are none */
	bool from_pfm;
	bool from_events_dir;
	bool complete; /* it is meant to hold every event, so any other code is suspect */
	struct catalog_entry *entries;
	size_t nr;
};

/* The catalog of @model's core type @type, which the model keeps; NULL if a file is bad. */
const struct catalog *catalog_get(struct cpu_model *model, unsigned int type, struct error *error);
void catalog_free(struct catalog *catalog);

/* Whether some core type of @model has the event @name. Much quicker than catalog_get(). */
bool catalog_has(const struct cpu_model *model, const char *name);

/* Whether the event files have events of @model for the core type @name alone. */
bool catalog_has_core_type(const struct cpu_model *model, const char *name);

const struct catalog_entry *catalog_by_name(const struct catalog *catalog, const char *name);

/* The best name for an encoding: one that is neither deprecated nor an alias, if any is. */
const struct catalog_entry *catalog_by_encoding(const struct catalog *catalog, uint64_t config,
						uint64_t extra);

/* The first entry whose config agrees with @config in the bits @mask. */
const struct catalog_entry *catalog_by_bits(const struct catalog *catalog, uint64_t config,
					    uint64_t mask);

const char *catalog_source_of(const struct catalog *catalog, const struct catalog_entry *entry);

/* For the loaders. The entry is valid until the next is added. */
struct catalog_entry *catalog_add(struct catalog *catalog, const char *name,
				  const char *description);

/* As event_files_find(), for the CPU of @type and its core type @name. */
struct event_files;
int catalog_find_files(struct event_files *files, const char *events_dir,
		       const struct core_type *type, const char *name, struct error *error);

/*
 * Adds the vendor's events for @unit, a core type's name, from @files; only from
 * those that mention @wanted, unless that is NULL. Returns 0 or -1.
 */
int catalog_load_json(struct catalog *catalog, const struct event_files *files, const char *unit,
		      const char *wanted, struct error *error);

/* Whether libpfm4 stands in for a missing vendor list. */
bool catalog_takes_pfm(const struct known_model *known);

/* Adds libpfm4's events, if it has the model. */
void catalog_load_pfm(struct catalog *catalog);

/* Encodes @name, with any unit masks, as libpfm4 does. */
bool pfm_encode(const struct known_model *known, const char *name,
		struct pmustall_encoding *encoding);

/* Adds the built-in events that the catalog lacks. */
void catalog_load_built_in(struct catalog *catalog);

#endif
