// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "events/fields.h"
#include "util/alloc.h"

static const struct field {
	const char *name;
	unsigned int families;
	uint64_t mask;
} fields[] = {
	{ "event", ANY_INTEL, 0xff },
	{ "event", ANY_AMD, 0xf000000ff },
	{ "event", ANY_ARM, 0xffff },
	{ "event", ANY_SPARC, 0x3f },
	{ "umask", ANY_INTEL, 0xff000000ff00 },
	{ "umask", ANY_AMD, 0xff00 },
	{ "cmask", ANY_INTEL | ANY_AMD, 0xff000000 },
	{ "edge", ANY_INTEL | ANY_AMD, 1 << 18 },
	{ "inv", ANY_INTEL | ANY_AMD, 1 << 23 },
	{ "any", ANY_INTEL, INTEL_SELECT_ANY_THREAD },
	{ "in_tx", ANY_INTEL, 1ULL << 32 },
	{ "in_tx_cp", ANY_INTEL, 1ULL << 33 },
	{ "eq", ANY_INTEL, INTEL_SELECT_EQUAL },
};

uint64_t field_mask(const struct known_model *known, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (fields[i].families & known->family && !strcasecmp(fields[i].name, name))
			return fields[i].mask;
	return 0;
}

uint64_t all_fields_mask(const struct known_model *known)
{
	uint64_t mask = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (fields[i].families & known->family)
			mask |= fields[i].mask;
	return mask;
}

bool field_set(uint64_t *config, uint64_t mask, uint64_t value)
{
	*config &= ~mask;
	for (; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			*config |= mask & -mask;
	return !value;
}

static uint64_t field_get(uint64_t config, uint64_t mask)
{
	uint64_t value = 0;

	for (uint64_t bit = 1; mask; mask &= mask - 1, bit <<= 1)
		if (config & mask & -mask)
			value |= bit;
	return value;
}

uint64_t selector_mask(const struct known_model *known)
{
	return field_mask(known, "event") | field_mask(known, "umask");
}

static const char *extra_term(const struct known_model *known, uint64_t config)
{
	switch (pmustall_extra_register(known_model_core(known), config)) {
	case INTEL_LOAD_LATENCY:
		return "ldlat";
	case INTEL_FRONTEND:
		return "frontend";
	case 0:
		return "config1";
	default:
		return "offcore_rsp";
	}
}

char *encoding_terms(const struct known_model *known, const struct pmustall_encoding *encoding)
{
	char *terms = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		uint64_t value = field_get(encoding->config, fields[i].mask);
		bool selects = fields[i].mask & selector_mask(known);

		if (!(fields[i].families & known->family) || (!value && terms))
			continue;
		list_append(&terms, ",", selects ? "%s=0x%02" PRIx64 : "%s=%" PRIu64,
			    fields[i].name, value);
	}
	if (encoding->extra)
		list_append(&terms, ",", "%s=0x%" PRIx64, extra_term(known, encoding->config),
			    (uint64_t)encoding->extra);
	return terms ?: xasprintf("config=0x%" PRIx64, (uint64_t)encoding->config);
}

struct hex_text encoding_hex(const struct known_model *known, uint64_t config)
{
	struct hex_text hex;

	snprintf(hex.text, sizeof(hex.text), "0x%0*" PRIx64,
		 known->family & (ANY_ARM | ANY_SPARC) ? 2 : 4, config);
	return hex;
}

bool offcore_follow(const struct known_model *known, const struct pmustall_encoding *earlier,
		    struct pmustall_encoding *later)
{
	const struct pmustall_core *core = known_model_core(known);
	uint64_t twin = pmustall_offcore_twin(core, later->config);
	bool shared = pmustall_extra_register(core, earlier->config) ==
		      pmustall_extra_register(core, later->config);

	if (twin == later->config ||
	    pmustall_offcore_twin(core, earlier->config) == earlier->config)
		return false;
	if (shared != (earlier->extra == later->extra))
		later->config = twin;
	return true;
}

uint64_t counters_for_encoding(const struct known_model *known,
			       const struct pmustall_encoding *encoding)
{
	struct pmustall_demand demand;
	__u64 excess;

	pmustall_demand_for(known_model_core(known), encoding, &demand, &excess);
	return demand.counters;
}

const char *precise_modifier(const struct known_model *known,
			     const struct pmustall_encoding *encoding)
{
	const struct pmustall_core *core = known_model_core(known);
	struct pmustall_demand demand;
	struct pebs_event event;
	__u64 why;

	if (known->family & ANY_ZEN)
		return encoding->config == AMD_CYCLES || encoding->config == AMD_RETIRED_OPS ? "p" :
											       NULL;
	if (!pebs_names_cause(encoding->config) || known->family & INTEL_OTHER ||
	    pmustall_pebs_demand(core,
				 &(struct pmustall_encoding){ encoding->config, encoding->extra },
				 PMUSTALL_EVENT_PRECISE(2), &demand, &event, &why))
		return NULL;
	return "pp";
}

uint64_t core2_counters(uint64_t config)
{
	switch (config & 0xff) {
	case 0x10:
	case 0x14:
	case 0x18:
	case 0xa1:
	case 0xc9:
	case 0xcb:
		return 1 << 0;
	case 0x11:
	case 0x12:
	case 0x13:
	case 0x19:
		return 1 << 1;
	default:
		return 0;
	}
}

char *counters_text(const struct known_model *known, uint64_t counters)
{
	char *text = NULL;

	for (int first = 0, last; first < 64; first = last + 1) {
		last = first;
		if (!(counters >> first & 1))
			continue;
		while (last + 1 < PMUSTALL_COUNTER_FIXED && !(known->family & ANY_SPARC) &&
		       counters >> (last + 1) & 1)
			last++;
		if (known->family & ANY_SPARC)
			list_append(&text, ", ", "PIC%d", first);
		else if (first >= PMUSTALL_COUNTER_METRICS)
			list_append(&text, ", ", "metrics %d", first - PMUSTALL_COUNTER_METRICS);
		else if (first >= PMUSTALL_COUNTER_FIXED)
			list_append(&text, ", ", "fixed %d", first - PMUSTALL_COUNTER_FIXED);
		else
			list_append(&text, ", ", last > first ? "%d-%d" : "%d", first, last);
	}
	return text ?: xstrdup("none");
}
