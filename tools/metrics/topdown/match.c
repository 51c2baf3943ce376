// SPDX-License-Identifier: GPL-2.0
/* Works from the models' own tables, so that a file reads the same with no event catalog. */
#include <stdio.h>
#include <string.h>

#include "events/fields.h"
#include "events/syntax.h"
#include "metrics/topdown/match.h"
#include "util/names.h"

#define CMASK_SHIFT 24

/* The file does not say whose it is, but AMD's event field holds Intel's, and lacks only flags. */
static uint64_t mask_of(const struct event_spec *spec, const char *term)
{
	if (spec->pmu && !strncasecmp(spec->pmu, "armv", 4))
		return field_mask(known_model_by_name("armv8"), term);
	return field_mask(known_model_by_name("amd"), term) ?:
		       field_mask(known_model_by_name("intel"), term);
}

static void take_term(struct spelling *spelling, const struct event_spec *spec,
		      const struct term *term)
{
	uint64_t mask;

	if (!strcasecmp(term->name, "config")) {
		spelling->config |= term->value & ~X86_CONTROL_BITS;
		spelling->config_mask = ~0ULL;
	} else if (strcasecmp(term->name, "period") != 0) {
		mask = mask_of(spec, term->name);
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

struct spelling match_parse(const char *text)
{
	struct event_spec spec;
	struct spelling spelling = { .foreign = !spec_parse_saved(&spec, text) };

	snprintf(spelling.name, sizeof(spelling.name), "%s", spec.name ?: "");
	spelling.modes = (spec.user ? COUNTS_USER : 0) | (spec.kernel ? COUNTS_KERNEL : 0);
	spelling.modes = spelling.modes ?: COUNTS_USER | COUNTS_KERNEL;
	if (spec.pmu)
		take_pmu(&spelling, spec.pmu);
	for (unsigned int i = 0; i < spec.nr_terms; i++)
		take_term(&spelling, &spec, &spec.terms[i]);
	spec_free(&spec);
	return spelling;
}

/* NAME_P is NAME on a programmable counter. */
static size_t stem_length(const char *name, size_t length)
{
	return length > 2 && !strncasecmp(name + length - 2, "_P", 2) ? length - 2 : length;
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

static enum role role_by_name(const struct stalls_model *model, const char *name)
{
	for_each_role(role, ~0ULL) {
		const struct stalls_event *event = model_event_for(model, role);

		if (event && (match_word(event->name, name) || match_word(event->aliases, name)))
			return role;
	}
	return NR_ROLES;
}

static enum role role_by_config(const struct stalls_model *model, uint64_t config)
{
	for_each_role(role, config ? ~0ULL : 0) {
		const struct stalls_event *event = model_event_for(model, role);

		if (event && event->config == config)
			return role;
	}
	return NR_ROLES;
}

enum role match_role(const struct stalls_model *model, const struct spelling *spelling, bool known)
{
	char masked[sizeof(spelling->name) + 8];
	enum role role;

	if (spelling->foreign)
		return NR_ROLES;
	if (!*spelling->name)
		return known ? role_by_config(model, spelling->config) : NR_ROLES;
	role = role_by_name(model, spelling->name);
	if (!spelling->config_mask)
		return role;
	if (role < NR_ROLES)
		return role_by_config(model, (model_event_for(model, role)->config &
					      ~spelling->config_mask) |
						     spelling->config);
	/* The model may have this event only with a counter mask. */
	snprintf(masked, sizeof(masked), "%s:c%u", spelling->name,
		 (uint8_t)(spelling->config >> CMASK_SHIFT));
	return spelling->config & ~(0xffULL << CMASK_SHIFT) ? NR_ROLES :
							      role_by_name(model, masked);
}
