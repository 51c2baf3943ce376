// SPDX-License-Identifier: GPL-2.0
/* Classifies an event by its encoding or its name. */
#include <string.h>

#include "annotate/cause.h"
#include "events/catalog.h"
#include "events/fields.h"
#include "events/generic.h"
#include "util/alloc.h"
#include "util/suggest.h"

#define MAX_WORDS 12

/* The first row with a word of the event's name applies. */
static const struct {
	enum cause cause;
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

static enum cause cause_by_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(by_name); i++)
		for (size_t j = 0; j < MAX_WORDS && by_name[i].words[j]; j++)
			if (name_matches(by_name[i].words[j], name))
				return by_name[i].cause;
	return CAUSE_ANY;
}

static struct cpu_model *open_recording_model(const struct trace_info *info)
{
	const char *name = info->properties[TRACE_CPU_MODEL], *stand_in = "intel";
	struct error ignored;

	if (info->backend == PMUSTALL_BACKEND_AMD)
		stand_in = "amd";
	if (info->backend == PMUSTALL_BACKEND_ARM)
		stand_in = "armv8";
	return (name ? cpu_model_open(name, NULL, &ignored) : NULL) ?:
		       cpu_model_open(stand_in, NULL, &ignored);
}

/* A generic event with a caveat does not count one for one. */
static bool is_exactly(const struct generic_event *generic, const char *name)
{
	return generic && !generic->caveat && !strcmp(generic->name, name);
}

static enum cause cause_on(struct cpu_model *model, const struct trace_event *event)
{
	const struct known_model *known = model->core_types[0].known;
	unsigned int type = event->event.core_types ? __builtin_ctz(event->event.core_types) : 0;
	const struct pmustall_encoding *code =
		&event->event.encodings[type % PMUSTALL_MAX_CORE_TYPES];
	const struct generic_event *generic = generic_by_config(known, code->config);
	const struct catalog_entry *entry = NULL;
	const struct catalog *catalog;
	struct error ignored;

	if (is_exactly(generic, "instructions"))
		return CAUSE_EVERY_INSTRUCTION;
	if (is_exactly(generic, "branches"))
		return CAUSE_EVERY_BRANCH;
	if (is_exactly(generic, "branch-misses") && !(known->family & ANY_ARM))
		return CAUSE_EVERY_MISPREDICTION;
	/* With a counter mask, any event counts cycles. */
	if (is_exactly(generic, "cycles") || code->config & field_mask(known, "cmask"))
		return CAUSE_ANY;

	/* A trace does not say which core type each encoding is for. */
	catalog = event->event.core_types ? NULL : catalog_get(model, 0, &ignored);
	if (catalog)
		entry = catalog_by_encoding(catalog, code->config, code->extra);
	return cause_by_name(entry ? entry->name : event->name);
}

enum cause cause_of_event(const struct trace_info *info, unsigned int event)
{
	struct cpu_model *model = NULL;
	enum cause cause;

	if (info->events[event].event.source == PMUSTALL_SOURCE_COUNTER)
		model = open_recording_model(info);
	cause = model ? cause_on(model, &info->events[event]) : CAUSE_ANY;
	cpu_model_close(model);
	return cause;
}

const char *cause_name(enum cause cause)
{
	static const char *const names[] = {
		[CAUSE_ANY] = "instructions",
		[CAUSE_EVERY_INSTRUCTION] = "instructions",
		[CAUSE_EVERY_BRANCH] = "branches",
		[CAUSE_EVERY_MISPREDICTION] = "possibly mispredicted branches",
		[CAUSE_SOME_BRANCH] = "branches",
		[CAUSE_LOAD] = "loads",
		[CAUSE_STORE] = "stores",
		[CAUSE_ACCESS] = "loads and stores",
	};

	return names[cause];
}

/* Only taken branches have records, so one that was not taken always may have missed. */
static enum counted mispredicted(const struct instruction *instruction, unsigned int branch_flags)
{
	if (branch_flags & PMUSTALL_BRANCH_MISPREDICTED)
		return COUNTED_SURELY;
	if (branch_flags & PMUSTALL_BRANCH_PREDICTED)
		return COUNTED_NEVER;
	return instruction->conditional || instruction->indirect ? COUNTED_PERHAPS : COUNTED_NEVER;
}

enum counted cause_counted(enum cause cause, const struct instruction *instruction,
			   unsigned int branch_flags)
{
	bool possible = true;

	switch (cause) {
	case CAUSE_EVERY_INSTRUCTION:
		return COUNTED_SURELY;
	case CAUSE_EVERY_MISPREDICTION:
		return mispredicted(instruction, branch_flags);
	case CAUSE_EVERY_BRANCH:
		if (is_branch(instruction))
			return COUNTED_SURELY;
		possible = instruction->flow == FLOW_SYSTEM_CALL;
		break;
	case CAUSE_SOME_BRANCH:
		possible = is_branch(instruction) || instruction->flow == FLOW_SYSTEM_CALL;
		break;
	case CAUSE_LOAD:
		possible = instruction->loads;
		break;
	case CAUSE_STORE:
		possible = instruction->stores;
		break;
	case CAUSE_ACCESS:
		possible = instruction->loads || instruction->stores;
		break;
	case CAUSE_ANY:
		break;
	}
	return possible ? COUNTED_PERHAPS : COUNTED_NEVER;
}
