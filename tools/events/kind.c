// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "events/fields.h"
#include "events/generic.h"
#include "events/kind.h"
#include "util/alloc.h"
#include "util/suggest.h"

#define MAX_WORDS 12

static const char *const kind_names[] = {
	[CAUSE_ANY] = "any",
	[CAUSE_EVERY_INSTRUCTION] = "every-instruction",
	[CAUSE_EVERY_BRANCH] = "every-branch",
	[CAUSE_EVERY_MISPREDICTION] = "every-misprediction",
	[CAUSE_SOME_BRANCH] = "some-branch",
	[CAUSE_LOAD] = "load",
	[CAUSE_STORE] = "store",
	[CAUSE_ACCESS] = "access",
};

/* No vendor's list says what causes an event. The first row with a word of its name applies. */
static const struct {
	enum event_kind kind;
	const char *words[MAX_WORDS];
} by_name[] = {
	{ CAUSE_ANY, { "cyc", "stall", "slots", "pend", "icache", "itlb", "l1i", "code", "ic_" } },
	{ CAUSE_SOME_BRANCH, { "br_*", "branch", "_brn", "_ret_near", "_ret_cond", "pc_write" } },
	{ CAUSE_LOAD, { "load", "ld_*" } },
	{ CAUSE_STORE, { "store", "st_*" } },
	{ CAUSE_ACCESS,
	  { "cache", "tlb", "l1d", "l2", "l3", "llc", "mem_", "offcore", "ocr_", "_dc_",
	    "fills" } },
};

static enum event_kind kind_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(by_name); i++)
		for (size_t j = 0; j < MAX_WORDS && by_name[i].words[j]; j++)
			if (name_matches(by_name[i].words[j], name))
				return by_name[i].kind;
	return CAUSE_ANY;
}

/* A generic event with a caveat does not count one for one. */
static bool is_exactly(const struct generic_event *generic, const char *name)
{
	return generic && !generic->caveat && !strcmp(generic->name, name);
}

enum event_kind event_kind_of(const struct known_model *known, uint64_t config, const char *name)
{
	const struct generic_event *generic = generic_by_config(known, config);
	enum event_kind kind;

	if (is_exactly(generic, "instructions"))
		return CAUSE_EVERY_INSTRUCTION;
	if (is_exactly(generic, "branches"))
		return CAUSE_EVERY_BRANCH;
	if (is_exactly(generic, "branch-misses") && !(known->family & ANY_ARM))
		return CAUSE_EVERY_MISPREDICTION;
	/* With a counter mask, any event counts cycles. */
	if (is_exactly(generic, "cycles") || config & field_mask(known, "cmask"))
		return CAUSE_ANY;
	if (name || !generic)
		return kind_by_name(name ?: "");
	/* The caveat of most generic loads is that they include stores. */
	kind = kind_by_name(generic->name);
	return kind == CAUSE_LOAD && generic->caveat ? CAUSE_ACCESS : kind;
}

const char *event_kind_name(enum event_kind kind)
{
	return kind_names[kind];
}

enum event_kind event_kind_parse(const char *name)
{
	for (enum event_kind kind = 0; kind < ARRAY_SIZE(kind_names); kind++)
		if (!strcmp(name, kind_names[kind]))
			return kind;
	return CAUSE_ANY;
}
