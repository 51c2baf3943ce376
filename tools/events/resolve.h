/* SPDX-License-Identifier: GPL-2.0 */
/* What one event, as typed, means on one core type. */
#ifndef EVENTS_RESOLVE_H
#define EVENTS_RESOLVE_H

#include "events/catalog.h"
#include "events/generic.h"
#include "events/syntax.h"

struct meaning {
	struct pmustall_encoding encoding;
	const struct generic_event *generic; /* if it was typed as one */
	/* With these selector fields; NULL if unlisted, or if the catalog was not needed. */
	const struct catalog_entry *entry;
	const char *source;
	bool coded; /* the encoding was typed or put together, not looked up */
	bool respelt; /* the name was not the catalog's, separators and case aside */
	bool of_memory; /* it was typed as mem-loads or mem-stores */
	bool unlisted; /* the catalog has no event with these selector fields */
};

enum resolution {
	RESOLVE_FAILED = -1, /* the spec or a file is bad; the error says how */
	RESOLVED,
	RESOLVE_ABSENT, /* this core type has no such event */
};

/* Whether @name is mem-loads or mem-stores, which exist only as precise events. */
bool is_memory_event(const char *name);

/* Loads the catalog only for what neither a generic name nor its encoding covers. */
enum resolution resolve(struct cpu_model *model, unsigned int type, const struct event_spec *spec,
			struct meaning *meaning, struct error *error);

/* Loads the catalog if resolve() did not, and fills in the entry. Returns 0 or -1. */
int resolve_entry(struct cpu_model *model, unsigned int type, struct meaning *meaning,
		  struct error *error);

/* The core types that @spec's PMU prefix selects, as a mask; 0 with an error for none. */
unsigned int resolve_core_types(const struct cpu_model *model, const struct event_spec *spec,
				struct error *error);

/* Says that no core type has @spec, with near names and the models that have it. Returns -1. */
int refuse_unknown_event(struct cpu_model *model, const struct event_spec *spec,
			 struct error *error);

/* Whether a catalog was loaded that has only built-in events, where the vendor lists more. */
bool model_lacks_event_list(const struct cpu_model *model);

/* Finds a name of several unit masks, or one in libpfm4's words. */
bool resolve_compound(const struct catalog *catalog, const char *name, struct meaning *meaning);

/* "haswell", "alderlake (cpu_atom)". */
struct core_label {
	char text[96];
};

struct core_label core_label(const struct cpu_model *model, unsigned int type);

#endif
