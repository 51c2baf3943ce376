// SPDX-License-Identifier: GPL-2.0
/* The ways in which an event misleads. */
#include <stdlib.h>
#include <string.h>

#include "events/explain.h"
#include "events/fields.h"
#include "util/alloc.h"
#include "util/suggest.h"

#define EVENT 0xff
#define EVENT_AND_UMASK 0xffff
#define MAX_PARTS 6

#define ON_HALT                                                                                   \
	"Every interrupt that ends HLT lands on the instruction after it, so samples on the RET " \
	"of STI; HLT; RET do not say that this RET was mispredicted, or that it never ran."

static const struct {
	unsigned int families;
	uint32_t mask, config;
	const char *text;
} pitfalls[] = {
	{ INTEL_CORE2, EVENT, 0x45,
	  "Fills include prefetches and overlap each other: fills times a latency is no stall time." },
	{ INTEL_CORE2, EVENT, 0x24, "It counts lines of code as well as of data." },
	{ INTEL_CORE2, EVENT, 0xdc,
	  "It advances only once a buffer is full, so it does not contain all cycles lost to misses. RS_UOPS_DISPATCHED_NONE counts every cycle without dispatch." },
	{ INTEL_CORE2, EVENT_AND_UMASK, 0x0090, ON_HALT },
	{ INTEL_NEHALEM | INTEL_WESTMERE, 0x08ff, 0x0889, ON_HALT },
	{ FAMILIES(INTEL_SANDY_BRIDGE, INTEL_BROADWELL), EVENT_AND_UMASK, 0x8889, ON_HALT },
	{ INTEL_NEHALEM, EVENT_AND_UMASK, 0x00c5,
	  "An erratum breaks this event, and the CPU says that it lacks it. branch-misses is BR_MISP_EXEC.ANY here, as in Linux." },
	{ INTEL_SANDY_BRIDGE, EVENT_AND_UMASK, 0x030d,
	  "Intel's description leaves out recovery from branches, while its top-down method takes the event for all recovery." },
	{ FAMILIES(INTEL_SANDY_BRIDGE, INTEL_HASWELL), 0xfc, 0xd0,
	  "With SMT on it would leak into the sibling thread's counter, so that one is left idle, and each thread has fewer general counters." },
	{ FAMILIES(INTEL_ICE_LAKE, INTEL_LION_COVE), 0xf8ff, 0x8000,
	  "It comes from an 8-bit share of the slots: it is coarse, and cannot be sampled." },
	{ ANY_INTEL, INTEL_SELECT_ANY_THREAD, INTEL_SELECT_ANY_THREAD,
	  "It also counts the sibling thread, and so needs CAP_SYS_ADMIN." },
	{ ANY_ZEN, EVENT, 0x03, "It can exceed 15 a cycle, and so takes two counters." },
	{ ARM_A8 | ARM_A9, EVENT, 0x0c,
	  "Arm's manual leaves exceptions out; Linux says that instructions which raise one count." },
	{ SPARC_II, EVENT, 0x9, "On UltraSPARC III, this code on PIC1 counts misses, not hits." },
	{ SPARC_II, EVENT, 0xa, "On UltraSPARC III, this code on PIC1 counts misses, not hits." },
	{ SPARC_II, EVENT, 0xc, "On UltraSPARC III, this code on PIC1 counts misses, not hits." },
};

static void add_speculation(struct explanation *item, const struct catalog_entry *entry)
{
	bool executed_branch = !strncasecmp(entry->name, "BR_", 3) && strstr(entry->name, "_EXEC");

	if (!executed_branch && !name_matches("*_SPEC", entry->name))
		return;
	notes_add(&item->caveats, NOTE_WARNING, "speculative",
		  "It is speculative: it also counts on paths that were later thrown away.");
	notes_add(
		&item->caveats, NOTE_WARNING, "imprecise",
		"It is imprecise: a sample shows where the interrupt landed, not the instruction that was counted. 'annotate' walks back to the candidates.");
}

static void add_from_entry(struct explanation *item, const struct catalog_entry *entry)
{
	add_speculation(item, entry);
	if (entry->errata)
		notes_add(&item->caveats, NOTE_WARNING, "errata",
			  "The vendor lists errata for it: %s.", entry->errata);
	if (entry->flags & ENTRY_DEPRECATED)
		notes_add(&item->caveats, NOTE_WARNING, "deprecated",
			  "The vendor has deprecated this name.");
	if (entry->flags & ENTRY_NEEDS_PEBS)
		notes_add(&item->caveats, NOTE_WARNING, "needs-pebs",
			  "It counts only under PEBS, so only 'record' can measure it.");
	if (entry->flags & ENTRY_ALONE)
		notes_add(&item->caveats, NOTE_WARNING, "alone",
			  "It must have the general counters to itself.");
	if (entry->flags & ENTRY_BUILT_IN && item->known->family & ANY_ARM_V8)
		notes_add(
			&item->caveats, NOTE_WARNING, "optional",
			"Most of Arm's common events are optional; the module refuses an absent one.");
}

/* The listed events whose unit masks are bits of an unlisted one. */
static void add_parts(struct explanation *item, const struct catalog *catalog)
{
	uint64_t config = item->encoding.config & selector_mask(item->known);
	uint64_t umask = field_mask(item->known, "umask"), covered = 0;
	unsigned int nr = 0;
	char *parts = NULL;

	for (size_t i = 0; i < catalog->nr && nr < MAX_PARTS; i++) {
		const struct catalog_entry *entry = &catalog->entries[i];
		uint64_t part = entry->encoding.config;

		if (entry->flags & (ENTRY_ALIAS | ENTRY_DEPRECATED) || entry->encoding.extra ||
		    (part ^ config) & ~umask || part & ~config || !(part & umask & ~covered))
			continue;
		list_append(&parts, ", ", "%s", entry->name);
		covered |= part;
		nr++;
	}
	if (parts)
		notes_add(&item->caveats, NOTE_WARNING, "umask-parts",
			  "Its unit mask has the bits of %s%s.", parts,
			  config & umask & ~covered ? ", and others" : "");
	free(parts);
}

static void add_unlisted(struct explanation *item, const struct catalog *catalog)
{
	struct hex_text code = encoding_hex(item->known, item->encoding.config);

	if (!catalog->complete) {
		notes_add(
			&item->caveats, NOTE_WARNING, "unchecked",
			"There is no full event list for this CPU here, so the code is unchecked.");
		return;
	}
	notes_add(
		&item->caveats, NOTE_WARNING, "unlisted",
		"%s is not listed for this CPU, which will take it without an error and count something else, or nothing.",
		code.text);
	add_parts(item, catalog);
}

static void add_refusal(struct explanation *item)
{
	struct pmustall_demand demand;
	__u64 excess;
	enum pmustall_reason reason = pmustall_demand_for(known_model_core(item->known),
							  &item->encoding, &demand, &excess);

	if (excess)
		notes_add(&item->caveats, NOTE_WARNING, "refused",
			  "The module refuses it: on this CPU its %s cannot have the bits %#llx.",
			  reason == PMUSTALL_REASON_EXTRA ? "extra value" : "encoding", excess);
	else
		notes_add(&item->caveats, NOTE_WARNING, "refused",
			  "The module refuses it: no counter of this CPU can take it.");
}

void explain_caveats(struct explanation *item, const struct catalog *catalog,
		     const struct meaning *meaning)
{
	if (!item->encoding.counters)
		add_refusal(item);
	if (meaning->generic && meaning->generic->caveat)
		notes_add(&item->caveats, NOTE_WARNING, "generic-event", "As %s, %s.",
			  meaning->generic->name, meaning->generic->caveat);
	if (meaning->unlisted && item->encoding.counters)
		add_unlisted(item, catalog);
	if (meaning->entry)
		add_from_entry(item, meaning->entry);
	if (meaning->coded && item->known->family & ANY_SPARC && item->encoding.config > 1)
		notes_add(
			&item->caveats, NOTE_WARNING, "ambiguous-code",
			"A code has one meaning on PIC0 and another on PIC1; give the event's name.");
	for (size_t i = 0; i < ARRAY_SIZE(pitfalls); i++)
		if (pitfalls[i].families & item->known->family &&
		    (item->encoding.config & pitfalls[i].mask) == pitfalls[i].config &&
		    (!(item->known->family & ANY_SPARC) || item->encoding.counters & 0x2))
			notes_add(&item->caveats, NOTE_WARNING, "pitfall", "%s", pitfalls[i].text);
}
