/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of each vendor's event-select value, and what follows from an encoding alone. */
#ifndef EVENTS_FIELDS_H
#define EVENTS_FIELDS_H

#include "events/known.h"

/* User, kernel, interrupt and enable: libpfm4 prints them, but they are the module's to set. */
#define X86_CONTROL_BITS 0x530000ULL

#define AMD_CYCLES 0x76
#define AMD_RETIRED_OPS 0xc1
#define INTEL_CYCLES 0x3c
#define INTEL_INSTRUCTIONS 0xc0

/* The bits of the field that perf calls @name, or 0 if these cores have none. */
uint64_t field_mask(const struct known_model *known, const char *name);

/* Stores @value in the bits @mask of *@config, lowest first. False if it does not fit. */
bool field_set(uint64_t *config, uint64_t mask, uint64_t value);

/* The bits of all fields together. */
uint64_t all_fields_mask(const struct known_model *known);

/* The fields that select an event, as opposed to filtering it: event and umask. */
uint64_t selector_mask(const struct known_model *known);

/* "event=0x08,umask=0x82". Free it. */
char *encoding_terms(const struct known_model *known, const struct pmustall_encoding *encoding);

/* "0x0e08"; for Arm and SPARC "0x0c". */
struct hex_text {
	char text[20];
};

struct hex_text encoding_hex(const struct known_model *known, uint64_t config);

/*
 * There are two offcore MSRs. If both events use one, this moves @later to share
 * @earlier's when their values agree and to the other when not, and returns true.
 */
bool offcore_follow(const struct known_model *known, const struct pmustall_encoding *earlier,
		    struct pmustall_encoding *later);

/* The model's counters that can take @encoding, with the fixed one. */
uint64_t counters_for_encoding(const struct known_model *known,
			       const struct pmustall_encoding *encoding);

/* Whether a PEBS record of @config has the instruction to blame. For cycles, the one that waited. */
static inline bool pebs_names_cause(uint64_t config)
{
	return config == INTEL_CYCLES || pmustall_pebs_is_exact(config);
}

/* The modifier with which @encoding gives the instruction to blame on these cores, or NULL. */
const char *precise_modifier(const struct known_model *known,
			     const struct pmustall_encoding *encoding);

/* Core 2's counter constraints, which libpfm4 keeps to itself; 0 for any counter. */
uint64_t core2_counters(uint64_t config);

/* "0-3, fixed 1". Free it. */
char *counters_text(const struct known_model *known, uint64_t counters);

#endif
