/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU models that the reader knows without any event file. */
#ifndef EVENTS_KNOWN_H
#define EVENTS_KNOWN_H

#include <stddef.h>

#include "../../kmod/precise.h"
#include "events/model.h"

/* Cores of one family agree on the built-in events. Tables hold sets of families. */
enum family {
	INTEL_OTHER = 1 << 0,
	INTEL_CORE2 = 1 << 1,
	INTEL_NEHALEM = 1 << 2,
	INTEL_WESTMERE = 1 << 3,
	INTEL_SANDY_BRIDGE = 1 << 4,
	INTEL_IVY_BRIDGE = 1 << 5,
	INTEL_HASWELL = 1 << 6,
	INTEL_BROADWELL = 1 << 7,
	INTEL_SKYLAKE = 1 << 8,
	INTEL_ICE_LAKE = 1 << 9,
	INTEL_GOLDEN_COVE = 1 << 10,
	INTEL_LION_COVE = 1 << 11,
	INTEL_EARLY_ATOM = 1 << 12,
	INTEL_ATOM = 1 << 13, /* Goldmont and later */
	AMD_OTHER = 1 << 14,
	AMD_BEFORE_ZEN = 1 << 15,
	AMD_ZEN1 = 1 << 16,
	AMD_ZEN2 = 1 << 17, /* and Zen 3 */
	AMD_ZEN4 = 1 << 18, /* and later */
	ARM_V7 = 1 << 19,
	ARM_A8 = 1 << 20,
	ARM_A9 = 1 << 21,
	ARM_A15 = 1 << 22, /* and A12, A17 */
	ARM_A53 = 1 << 23, /* Armv8.0 with PC_WRITE_RETIRED */
	ARM_A57 = 1 << 24, /* Armv8.0 with no event for retired branches */
	ARM_V8 = 1 << 25,
	SPARC_II = 1 << 26,
	SPARC_III = 1 << 27,
	SPARC_OTHER = 1 << 28, /* of which we know no event */
};

#define FAMILIES(first, last) (((last) << 1) - (first))
#define ANY_INTEL FAMILIES(INTEL_OTHER, INTEL_ATOM)
#define ANY_AMD FAMILIES(AMD_OTHER, AMD_ZEN4)
#define ANY_ZEN FAMILIES(AMD_ZEN1, AMD_ZEN4)
#define ANY_ARM FAMILIES(ARM_V7, ARM_V8)
#define ANY_ARM_V8 FAMILIES(ARM_A53, ARM_V8)
#define ANY_SPARC (SPARC_II | SPARC_III)

struct known_model {
	const char *name;
	enum family family;
	uint8_t nr_general; /* with SMT on */
	uint8_t nr_fixed;
	/*
	 * In hex. x86: the family, a colon, then models and ranges, as in "19:0-f 20-2f";
	 * "55/5" is from stepping 5 on. Arm: the implementer, a colon, then parts.
	 */
	const char *ids;
	const char *previous; /* the generation that its users come from */
	const char *pfm; /* libpfm4's name */
	const char *small_core; /* of a hybrid: the model whose cores are most like them */
};

/* Oldest first within each line of cores. The stand-ins, which have no ids, come last. */
extern const struct known_model known_models[];
extern const size_t nr_known_models;

const struct known_model *known_model_by_name(const char *name);

/* Also by what people and other tools call it: "Ivy Bridge", "zen4", "skx". */
const struct known_model *known_model_by_any_name(const char *name);

/* @group is the x86 family or the Arm implementer. Falls back on the vendor's stand-in. */
const struct known_model *known_model_by_id(enum cpu_vendor vendor, unsigned int group,
					    unsigned int number, unsigned int stepping);
const struct known_model *known_model_by_midr(uint32_t midr);

/* The top byte of CPUID 0x1a's EAX. The rest numbers the generation. */
#define CORE_KIND(id) ((id) >> 24)
#define CORE_KIND_ATOM 0x20
#define CORE_KIND_CORE 0x40

/* The model for the cores of a hybrid @cpu that have @core_id, as in pmustall_cpu_info. */
const struct known_model *known_model_of_core(const struct known_model *cpu, uint32_t core_id);

enum cpu_vendor known_model_vendor(const struct known_model *known);

/* A mapfile.csv key of some CPU of this model, or "". */
void known_model_map_key(const struct known_model *known, char *key, size_t size);

/* What the counter rules ask of a core, with all that any CPU of the model has. */
const struct pmustall_core *known_model_core(const struct known_model *known);

/* What the CPU that we run on says that it is. */
struct cpu_identity {
	const struct known_model *known;
	char key[MAP_KEY_SIZE]; /* as a mapfile.csv has it; "" if the CPU does not say */
	uint32_t midrs[PMUSTALL_MAX_CORE_TYPES]; /* Arm: one for each type of core */
	unsigned int nr_midrs;
	bool guest;
};

struct cpu_identity identify_cpu(void);

/* On Arm, puts each online CPU's MIDR into @midrs, which has room for @nr_cpus. */
void identify_cores(uint32_t *midrs, unsigned int nr_cpus);

#endif
