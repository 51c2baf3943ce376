// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/fields.h"
#include "events/generic.h"
#include "events/syntax.h"
#include "metrics/spelling.h"
#include "util/hash.h"
#include "util/names.h"

#define MOST_REMEMBERED 4096
#define EXTRA_TERMS "config1 offcore_rsp frontend ldlat"

/* The file does not say whose it is, but AMD's event field holds Intel's, and lacks only flags. */
static uint64_t mask_of(const char *pmu, const char *term)
{
	static const struct known_model *arm, *amd, *intel;

	arm = arm ?: known_model_by_name("armv8");
	amd = amd ?: known_model_by_name("amd");
	intel = intel ?: known_model_by_name("intel");
	if (pmu && !strncasecmp(pmu, "armv", 4))
		return field_mask(arm, term);
	return field_mask(amd, term) ?: field_mask(intel, term);
}

static void take_term(struct spelling *spelling, const struct event_spec *spec,
		      const struct term *term)
{
	uint64_t mask;

	if (!strcasecmp(term->name, "config")) {
		spelling->config |= term->value & ~X86_CONTROL_BITS;
		spelling->config_mask = ~0ULL;
	} else if (match_word(EXTRA_TERMS, term->name)) {
		spelling->extra = term->value;
	} else if (strcasecmp(term->name, "period") != 0) {
		mask = mask_of(spec->pmu, term->name);
		spelling->foreign |= !field_set(&spelling->config, mask, term->value);
		spelling->config_mask |= mask;
	}
}

static void take_pmu(struct spelling *spelling, const char *pmu)
{
	if (!strcasecmp(pmu, "cpu_core"))
		spelling->core_type = "cpu_core";
	else if (!strcasecmp(pmu, "cpu_atom"))
		spelling->core_type = "cpu_atom";
	else if (!strcasecmp(pmu, "cpu_lowpower"))
		spelling->core_type = "cpu_lowpower";
	else if (strcasecmp(pmu, "cpu") && strncasecmp(pmu, "armv", 4))
		spelling->foreign = true;
}

/* NAME_P is NAME on a programmable counter. */
static size_t stem_length(const char *name, size_t length)
{
	return length > 2 && !strncasecmp(name + length - 2, "_P", 2) ? length - 2 : length;
}

static struct spelling parse(const char *text)
{
	struct event_spec spec;
	struct spelling spelling = {
		.foreign = !spec_parse_saved(&spec, strcasecmp(text, "msr/tsc/") ? text : "TSC"),
	};
	const char *name;

	spelling.modes = (spec.user ? COUNTS_USER : 0) | (spec.kernel ? COUNTS_KERNEL : 0);
	spelling.modes = spelling.modes ?: COUNTS_BOTH;
	if (spec.pmu)
		take_pmu(&spelling, spec.pmu);
	for (unsigned int i = 0; i < spec.nr_terms; i++)
		take_term(&spelling, &spec, &spec.terms[i]);
	name = spelling.foreign ? text : (spec.name ?: "");
	snprintf(spelling.name, sizeof(spelling.name), "%s", generic_name(name) ?: name);
	spelling.stem = name_hash(spelling.name, stem_length(spelling.name, strlen(spelling.name)));
	spec_free(&spec);
	return spelling;
}

/* Each interval of a file has the same names, and each model that is tried reads them again. */
struct spelling spelling_parse(const char *text)
{
	static struct hash_table texts, parsed;
	struct spelling *spelling;
	uintptr_t key;

	if (texts.nr > MOST_REMEMBERED) {
		hash_clear(&texts, free);
		hash_clear(&parsed, free);
	}
	key = (uintptr_t)hash_intern(&texts, text);
	spelling = hash_get(&parsed, key, 0);
	if (!spelling) {
		spelling = hash_get_or_add(&parsed, key, 0, sizeof(*spelling));
		*spelling = parse(text);
	}
	return *spelling;
}

bool match_word(const char *words, const char *word)
{
	size_t wanted = stem_length(word, strlen(word));

	while (words && *words) {
		size_t length = strcspn(words, " ");

		if (stem_length(words, length) == wanted && names_begin_alike(words, word, wanted))
			return true;
		words += length + !!words[length];
	}
	return false;
}

bool spellings_agree(const struct spelling *one, const struct spelling *other)
{
	if (one->stem != other->stem || one->config != other->config || one->extra != other->extra)
		return false;
	return !*one->name || one->config_mask == other->config_mask;
}

/* Intel's suffixes, which perf accepts in a name= and so gives back. They cannot say 0. */
static bool append_terms(char **text, const struct spelling *spelling, bool as_suffixes)
{
	static const char *const terms[][2] = {
		{ "umask", ":u%#x" }, { "cmask", ":c%u" }, { "edge", ":e%u" }, { "inv", ":i%u" },
		{ "event" },	      { "any" },	   { "eq" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(terms) && spelling->config_mask; i++) {
		uint64_t mask = mask_of(NULL, terms[i][0]);
		unsigned int value = (spelling->config & mask) >> __builtin_ctzll(mask);

		if (!(spelling->config_mask & mask))
			continue;
		if (!as_suffixes)
			list_append(text, ",", "%s=%#x", terms[i][0], value);
		else if (value && terms[i][1])
			list_append(text, "", terms[i][1], value);
		else
			return false;
	}
	if (spelling->extra && !as_suffixes)
		list_append(text, ",", "config1=%#" PRIx64, spelling->extra);
	return !spelling->extra;
}

char *spelling_text(const struct spelling *spelling, const char *core_type)
{
	const char *mode = spelling->modes == COUNTS_BOTH ? "" :
			   spelling->modes == COUNTS_USER ? ":u" :
							    ":k";
	char *name = *spelling->name ? xstrdup(spelling->name) :
				       xasprintf("r%" PRIx64, spelling->config);
	struct spelling terms = *spelling;
	char *text = xstrdup(name), *whole;

	terms.config_mask = *spelling->name ? spelling->config_mask : 0;
	if (spelling->foreign) {
		whole = xstrdup(name);
	} else if (!append_terms(&text, &terms, true)) {
		append_terms(&name, &terms, false);
		whole = xasprintf("%s/%s/%s", core_type ?: "cpu", name, mode + !!*mode);
	} else if (core_type) {
		whole = xasprintf("%s/%s%s/", core_type, text, mode);
	} else {
		whole = xasprintf("%s%s", text, mode);
	}
	free(text);
	free(name);
	return whole;
}
