// SPDX-License-Identifier: GPL-2.0
/* Names that no catalog holds as they stand: EVENT:A:B, EVENT.A|EVENT.B, and libpfm4's own. */
#include <stdlib.h>
#include <string.h>

#include "events/fields.h"
#include "events/resolve.h"
#include "util/alloc.h"

#define MAX_MASKS 8

struct compound {
	char *storage;
	const char *event;
	const char *masks[MAX_MASKS];
	unsigned int nr;
};

/* Returns false if the alternatives are not all of one event. */
static bool split(struct compound *name)
{
	char *rest = name->storage;

	while (rest) {
		char *words = strsep(&rest, "|"), *word;

		words += strspn(words, " ");
		word = strsep(&words, ".: ");
		if (name->event && !words)
			words = word;
		else if (name->event && strcasecmp(name->event, word) != 0)
			return false;
		name->event = name->event ?: word;
		while ((word = strsep(&words, ".: "))) {
			if (name->nr == MAX_MASKS)
				return false;
			if (*word)
				name->masks[name->nr++] = word;
		}
	}
	return true;
}

/* EVENT:A:B, or with @step -1 EVENT:B:A. */
static char *join(const struct compound *name, int step)
{
	char *text = xstrdup(name->event);

	for (unsigned int i = 0; i < name->nr; i++)
		list_append(&text, ":", "%s", name->masks[step > 0 ? i : name->nr - 1 - i]);
	return text;
}

/* Masks can be ORed if they differ in nothing else; an offcore response is no such thing. */
static bool unite(const struct catalog *catalog, const struct compound *name,
		  struct pmustall_encoding *encoding)
{
	uint64_t umask = field_mask(catalog->known, "umask");

	for (unsigned int i = 0; i < name->nr; i++) {
		char *text = xasprintf("%s.%s", name->event, name->masks[i]);
		const struct catalog_entry *part = catalog_by_name(catalog, text);

		free(text);
		if (!part || part->encoding.extra || !(part->encoding.config & 0xff) ||
		    (i && (part->encoding.config ^ encoding->config) & ~umask))
			return false;
		encoding->config = (i ? encoding->config : 0) | part->encoding.config;
	}
	return name->nr > 1;
}

/* Intel renamed what were once two masks, such as TAKEN and RETURN_NEAR, to one. */
static const struct catalog_entry *find_merged(const struct catalog *catalog,
					       const struct compound *name)
{
	const struct catalog_entry *entry = NULL;

	for (int step = 1; !entry && step >= -1; step -= 2) {
		char *text = join(name, step);

		entry = catalog_by_name(catalog, text);
		free(text);
	}
	return entry;
}

/* Beside a vendor's file, libpfm4 may only lead to an event that the vendor lists. */
static bool ask_pfm(const struct catalog *catalog, const struct compound *name,
		    struct meaning *meaning)
{
	struct pmustall_encoding encoding;
	char *text = join(name, 1);
	bool encoded = catalog->complete && pfm_encode(catalog->known, text, &encoding);

	free(text);
	if (!encoded)
		return false;
	meaning->entry = catalog_by_encoding(catalog, encoding.config, encoding.extra);
	meaning->encoding = encoding;
	meaning->source = catalog->source;
	return meaning->entry || catalog->from_pfm;
}

bool resolve_compound(const struct catalog *catalog, const char *text, struct meaning *meaning)
{
	struct compound name = { .storage = xstrdup(text) };
	bool found = split(&name);

	if (found && !catalog->from_pfm && unite(catalog, &name, &meaning->encoding)) {
		meaning->coded = true;
		meaning->source = catalog->source;
	} else if (found) {
		meaning->entry = find_merged(catalog, &name);
		found = meaning->entry || ask_pfm(catalog, &name, meaning);
		meaning->respelt = found && !catalog->from_pfm;
	}
	free(name.storage);
	return found;
}
