// SPDX-License-Identifier: GPL-2.0
/* Makes a catalog's entries of the events in vendors' files. */
#include <ctype.h>
#include <errno.h>
#include <json-c/json.h>
#include <stdlib.h>
#include <string.h>

#include "events/catalog.h"
#include "events/fields.h"
#include "events/list_files.h"
#include "events/mapfile.h"
#include "util/alloc.h"

struct loader {
	struct catalog *catalog;
	const struct catalog *standard; /* what Arm's ArchStdEvent refers to */
	const char *unit;
	struct list_reader reader;
};

static const struct {
	const char *key;
	const char *field;
} field_keys[] = {
	{ "EventCode", "event" }, { "UMask", "umask" }, { "CounterMask", "cmask" },
	{ "EdgeDetect", "edge" }, { "Invert", "inv" },	{ "AnyThread", "any" },
	{ "Equal", "eq" },
};

/* The files give a fixed counter's event no usable code, and number these counters two ways. */
static const struct {
	const char *prefix;
	uint64_t config;
} fixed_events[] = {
	{ "INST_RETIRED", 0x00c0 },
	{ "CPU_CLK_UNHALTED.REF", 0x0300 },
	{ "CPU_CLK_UNHALTED", 0x003c },
	{ "TOPDOWN.SLOTS", 0x0400 },
	{ "TOPDOWN_BAD_SPECULATION", 0x0073 },
	{ "TOPDOWN_FE_BOUND", 0x019c },
	{ "TOPDOWN_RETIRING", 0x02c2 },
};

/* Of a list, as offcore events have, this takes the first. Returns false for no number. */
static bool number_of(struct json_object *event, const char *key, uint64_t *value)
{
	const char *text = listed_text(event, key) ?: "0";
	char *end;

	text += strspn(text, " ");
	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	end += strspn(end, " ");
	return isdigit((unsigned char)*text) && !errno && (!*end || *end == ',');
}

static uint64_t counters_of(struct json_object *event)
{
	/* With SMT on, the module ignores the counters that are not there. */
	struct json_object *list = json_object_object_get(event, "CounterHTOff") ?:
					   json_object_object_get(event, "Counter");
	const char *text = json_object_get_string(list) ?: "";
	uint64_t counters = 0;

	if (strcasestr(text, "fixed"))
		return ~PMUSTALL_GENERAL_COUNTERS;
	for (char *end; isdigit((unsigned char)*text); text = end + strspn(end, ", "))
		counters |= 1ULL << (strtoul(text, &end, 10) & 63);
	return counters;
}

static int refuse_value(const struct loader *loader, struct json_object *event, const char *key)
{
	return error_set(loader->reader.error, "%s: %.200s has the bad %s \"%.40s\"",
			 loader->reader.path, listed_text(event, "EventName") ?: "an event", key,
			 listed_text(event, key) ?: "");
}

static int read_encoding(const struct loader *loader, struct json_object *event,
			 struct pmustall_encoding *encoding)
{
	const struct known_model *known = loader->catalog->known;
	const char *high_umask = listed_text(event, "UMask2") ? "UMask2" : "UMaskExt";
	uint64_t config = encoding->config, value;

	for (size_t i = 0; i < ARRAY_SIZE(field_keys); i++) {
		if (!number_of(event, field_keys[i].key, &value) ||
		    (value && !field_set(&config, field_mask(known, field_keys[i].field), value)))
			return refuse_value(loader, event, field_keys[i].key);
	}
	if (!number_of(event, high_umask, &value) || value > 0xff)
		return refuse_value(loader, event, high_umask);
	encoding->config = config | value << 40;
	if (!number_of(event, "MSRValue", &value))
		return refuse_value(loader, event, "MSRValue");
	encoding->extra = value;
	encoding->counters = counters_of(event);
	return 0;
}

/* Returns false for a fixed counter that we know nothing of. */
static bool translate_fixed(const char *name, struct pmustall_encoding *encoding)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixed_events); i++) {
		if (strncasecmp(name, fixed_events[i].prefix, strlen(fixed_events[i].prefix)) != 0)
			continue;
		encoding->config = fixed_events[i].config |
				   (encoding->config & INTEL_SELECT_ANY_THREAD);
		encoding->counters = 0;
		return true;
	}
	return false;
}

static void read_properties(const struct known_model *known, struct json_object *event,
			    struct catalog_entry *entry)
{
	const char *errata = listed_text(event, "Errata"),
		   *registers = listed_text(event, "MSRIndex");
	const struct pmustall_core *core = known_model_core(known);
	uint32_t reg = pmustall_extra_register(core, entry->encoding.config);
	uint64_t value;

	entry->errata = errata ? xstrdup(errata) : NULL;
	if (listed_text(event, "Deprecated"))
		entry->flags |= ENTRY_DEPRECATED;
	if (listed_text(event, "TakenAlone"))
		entry->flags |= ENTRY_ALONE;
	if (entry->encoding.extra && reg == INTEL_LOAD_LATENCY)
		entry->flags |= ENTRY_NEEDS_PEBS;
	if (registers && !strchr(registers, ',') && number_of(event, "MSRIndex", &value)) {
		entry->flags |= ENTRY_ONE_REGISTER;
		if (value != reg)
			entry->encoding.config =
				pmustall_offcore_twin(core, entry->encoding.config);
	}
	/* Linux keeps all of Sandy Bridge's L1D_PEND_MISS on counter 2; the files, only some. */
	if (known->family & INTEL_SANDY_BRIDGE && (entry->encoding.config & 0xff) == 0x48)
		entry->encoding.counters = 1 << 2;
	/* Both names of such an event, for the fixed counter and for the others, may use either. */
	if (pmustall_fixed_counter(core, entry->encoding.config))
		entry->encoding.counters = 0;
}

static int add_event(struct list_reader *reader, struct json_object *event)
{
	const struct loader *loader = reader->data;
	const char *name = listed_text(event, "EventName"),
		   *reference = listed_text(event, "ArchStdEvent");
	const char *description = listed_text(event, "BriefDescription");
	const struct catalog_entry *standard = NULL;
	struct pmustall_encoding encoding = {};
	struct catalog_entry *entry;

	if (reference && loader->standard)
		standard = catalog_by_name(loader->standard, reference);
	if (standard) {
		name = name ?: standard->name;
		description = description ?: standard->description;
		encoding = standard->encoding;
	}
	if (!name || !listed_is_for(event, loader->unit))
		return 0;
	if (read_encoding(loader, event, &encoding))
		return -1;
	if (encoding.counters && !(encoding.counters & PMUSTALL_GENERAL_COUNTERS)) {
		if (!translate_fixed(name, &encoding))
			return 0;
	} else if (!standard && !json_object_object_get(event, "EventCode")) {
		return error_set(loader->reader.error, "%s: %.200s has no EventCode",
				 loader->reader.path, name);
	}

	entry = catalog_add(loader->catalog, name,
			    description ?: listed_text(event, "PublicDescription"));
	entry->encoding = encoding;
	read_properties(loader->catalog->known, event, entry);
	return 0;
}

int catalog_load_json(struct catalog *catalog, const struct event_files *files, const char *unit,
		      const char *wanted, struct error *error)
{
	struct catalog *standard = xcalloc(1, sizeof(*standard));
	struct loader loader = { .catalog = standard, .unit = unit };
	int status = 0;

	standard->known = catalog->known;
	loader.reader = (struct list_reader){
		.wanted = wanted, .take = add_event, .data = &loader, .error = error
	};
	if (catalog->known->family & ANY_ARM)
		status = list_read(&loader.reader, files->root);
	loader.catalog = catalog;
	loader.standard = standard;
	status = status ?: list_read(&loader.reader, files->path);
	if (!status && !wanted && !catalog->nr)
		status = error_set(error, "%s holds no core events", files->path);
	catalog_free(standard);
	return status;
}
