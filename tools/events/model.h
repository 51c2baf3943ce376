/* SPDX-License-Identifier: GPL-2.0 */
/* A CPU model, detected or named: its core types, and where their events come from. */
#ifndef EVENTS_MODEL_H
#define EVENTS_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "events/machine.h"
#include "util/error.h"
#include "util/notes.h"

enum cpu_vendor {
	CPU_VENDOR_UNKNOWN,
	CPU_VENDOR_INTEL,
	CPU_VENDOR_AMD,
	CPU_VENDOR_ARM,
	CPU_VENDOR_SPARC,
};

#define MAP_KEY_SIZE 48

struct catalog;
struct known_model;

struct core_type {
	/* "cpu"; on a hybrid x86 "cpu_core" or "cpu_atom"; on big.LITTLE the core's model */
	const char *name;
	const char *model; /* "alderlake", "cortex-a53": differs between types only on Arm */
	uint32_t core_id; /* as in pmustall_cpu_info; 0 for a named model that is not hybrid */

	/* The rest is for tools/events. */
	const struct known_model *known;
	char map_key[MAP_KEY_SIZE]; /* what to look for in a mapfile.csv; "" for the model's name */
	struct catalog *catalog; /* loaded when first needed */
};

struct cpu_model {
	/*
	 * What --cpu-model takes: "core2", "ivybridge", "amdzen4", "neoverse-n1". A CPU that
	 * we do not know is "intel", "amd", "amd-before-zen", "armv8", "armv7" or "unknown".
	 */
	const char *name;
	enum cpu_vendor vendor;
	/* "GenuineIntel-6-3A-9", or the MIDR in hex; "" for a named model */
	char cpuid[MAP_KEY_SIZE];
	bool guest; /* CPUID tells of a hypervisor; never for a named model */
	char *events_dir; /* or NULL */
	char *name_in_data; /* holds name, for a model that only the event files know */
	unsigned int nr_core_types;
	struct core_type core_types[PMUSTALL_MAX_CORE_TYPES];
};

/* @name or, if that is NULL, $PMUSTALL_CPU_MODEL. NULL stands for this machine. */
const char *cpu_model_named(const char *name);

/*
 * The model that cpu_model_named() makes of @name.
 * @events_dir, if NULL, is $PMUSTALL_EVENTS_DIR. Event files are read when first needed.
 */
struct cpu_model *cpu_model_open(const char *name, const char *events_dir, struct error *error);
void cpu_model_close(struct cpu_model *model);

/* For a machine that offers no counters: why not, if @model is its own and a SPARC. Or NULL. */
const char *why_no_sparc_counters(const struct cpu_model *model);

/* Warns if events were looked up, and not in the user's directory, which lacks the model. */
void cpu_model_check_events_dir(const struct cpu_model *model, struct notes *notes);

/*
 * Numbers the core types as the module does, so that core_types[n] describes
 * pmustall_cpu_info.core_type n. Call it before parsing events to be measured.
 */
void cpu_model_match_machine(struct cpu_model *model, const struct machine *machine);

/* The same, given the core_id of each of @nr core types. */
void cpu_model_match_cores(struct cpu_model *model, const uint32_t *core_ids, unsigned int nr);

#endif
