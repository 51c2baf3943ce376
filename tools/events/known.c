// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/known.h"
#include "util/alloc.h"
#include "util/names.h"

#define FIRST_ZEN_FAMILY 0x17

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

const struct known_model known_models[] = {
	{ "core2", INTEL_CORE2, 2, 3, "6:f 16 17 1d", NULL, "core" },
	{ "nehalemep", INTEL_NEHALEM, 4, 3, "6:1a 1e 1f", "core2", "nhm" },
	{ "nehalemex", INTEL_NEHALEM, 4, 3, "6:2e", "core2", "nhm_ex" },
	{ "westmereep-sp", INTEL_WESTMERE, 4, 3, "6:25", "nehalemep", "wsm" },
	{ "westmereep-dp", INTEL_WESTMERE, 4, 3, "6:2c", "nehalemep", "wsm_dp" },
	{ "westmereex", INTEL_WESTMERE, 4, 3, "6:2f", "nehalemex", "wsm_dp" },
	{ "sandybridge", INTEL_SANDY_BRIDGE, 4, 3, "6:2a", "westmereep-sp", "snb" },
	{ "jaketown", INTEL_SANDY_BRIDGE, 4, 3, "6:2d", "westmereep-dp", "snb_ep" },
	{ "ivybridge", INTEL_IVY_BRIDGE, 4, 3, "6:3a", "sandybridge", "ivb" },
	{ "ivytown", INTEL_IVY_BRIDGE, 4, 3, "6:3e", "jaketown", "ivb_ep" },
	{ "haswell", INTEL_HASWELL, 4, 3, "6:3c 45 46", "ivybridge", "hsw" },
	{ "haswellx", INTEL_HASWELL, 4, 3, "6:3f", "ivytown", "hsw_ep" },
	{ "broadwell", INTEL_BROADWELL, 4, 3, "6:3d 47", "haswell", "bdw" },
	{ "broadwellde", INTEL_BROADWELL, 4, 3, "6:56", "haswellx", "bdw_ep" },
	{ "broadwellx", INTEL_BROADWELL, 4, 3, "6:4f", "haswellx", "bdw_ep" },
	{ "skylake", INTEL_SKYLAKE, 4, 3, "6:5e 4e 8e 9e a5 a6", "broadwell", "skl" },
	{ "skylakex", INTEL_SKYLAKE, 4, 3, "6:55", "broadwellx", "skx" },
	{ "cascadelakex", INTEL_SKYLAKE, 4, 3, "6:55/5", "broadwellx", "clx" },
	{ "icelake", INTEL_ICE_LAKE, 8, 4, "6:7e 7d", "skylake", "icl" },
	{ "icelakex", INTEL_ICE_LAKE, 8, 4, "6:6a 6c", "skylakex", "icx" },
	{ "tigerlake", INTEL_ICE_LAKE, 8, 4, "6:8c 8d", "icelake", "icl" },
	{ "rocketlake", INTEL_ICE_LAKE, 8, 4, "6:a7", "skylake", "icl" },
	{ "alderlake", INTEL_GOLDEN_COVE, 8, 4, "6:97 9a b7 ba bf", "icelake", NULL, "alderlaken" },
	{ "sapphirerapids", INTEL_GOLDEN_COVE, 8, 4, "6:8f", "icelakex", "spr" },
	{ "emeraldrapids", INTEL_GOLDEN_COVE, 8, 4, "6:cf", "sapphirerapids", "spr" },
	{ "meteorlake", INTEL_GOLDEN_COVE, 8, 4, "6:aa ac b5", "alderlake", NULL, "sierraforest" },
	{ "graniterapids", INTEL_GOLDEN_COVE, 8, 4, "6:ad ae", "emeraldrapids" },
	{ "lunarlake", INTEL_LION_COVE, 10, 4, "6:bd", "meteorlake", NULL, "clearwaterforest" },
	{ "arrowlake", INTEL_LION_COVE, 10, 4, "6:c6 c5", "meteorlake", NULL, "clearwaterforest" },
	{ "pantherlake", INTEL_LION_COVE, 10, 4, "6:cc", "lunarlake", NULL, "clearwaterforest" },

	{ "bonnell", INTEL_EARLY_ATOM, 2, 3, "6:1c 26 27 35 36", NULL, "atom" },
	{ "silvermont", INTEL_EARLY_ATOM, 2, 3, "6:37 4a 4c 4d 5a", "bonnell", "slm" },
	{ "knightslanding", INTEL_EARLY_ATOM, 2, 3, "6:57 85", NULL, "knl" },
	{ "goldmont", INTEL_ATOM, 4, 3, "6:5c 5f", "silvermont", "glm" },
	{ "goldmontplus", INTEL_ATOM, 4, 3, "6:7a", "goldmont" },
	{ "elkhartlake", INTEL_ATOM, 4, 3, "6:96 9c", "goldmontplus", "tmt" },
	{ "snowridgex", INTEL_ATOM, 4, 3, "6:86", "goldmontplus", "tmt" },
	{ "alderlaken", INTEL_ATOM, 6, 3, "6:be", "elkhartlake" },
	{ "sierraforest", INTEL_ATOM, 8, 3, "6:af", "alderlaken" },
	{ "grandridge", INTEL_ATOM, 8, 3, "6:b6", "alderlaken" },
	{ "clearwaterforest", INTEL_ATOM, 8, 3, "6:dd", "sierraforest" },

	{ "bulldozer", AMD_BEFORE_ZEN, 6, 0, "15:0-ff" },
	{ "amdzen1", AMD_ZEN1, 6, 0, "17:0-2f 50-5f", NULL, "amd64_fam17h_zen1" },
	{ "amdzen2", AMD_ZEN2, 6, 0, "17:30-4f 60-ff", "amdzen1", "amd64_fam17h_zen2" },
	{ "amdzen3", AMD_ZEN2, 6, 0, "19:0-f 20-5f", "amdzen2", "amd64_fam19h_zen3" },
	{ "amdzen4", AMD_ZEN4, 6, 0, "19:10-1f 60-ff", "amdzen3", "amd64_fam19h_zen4" },
	{ "amdzen5", AMD_ZEN4, 6, 0, "1a:0-4f 60-7f d0-d7", "amdzen4" },
	{ "amdzen6", AMD_ZEN4, 6, 0, "1a:50-5f 80-af c0-cf d8-ef", "amdzen5" },

	{ "cortex-a5", ARM_V7, 2, 1, "41:c05" },
	{ "cortex-a7", ARM_V7, 4, 1, "41:c07" },
	{ "cortex-a8", ARM_A8, 4, 1, "41:c08", NULL, "arm_ac8" },
	{ "cortex-a9", ARM_A9, 6, 1, "41:c09", "cortex-a8", "arm_ac9" },
	{ "cortex-a15", ARM_A15, 6, 1, "41:c0f", "cortex-a9", "arm_ac15" },
	{ "cortex-a17", ARM_A15, 6, 1, "41:c0e c0d", "cortex-a9" },
	{ "cortex-a34", ARM_A53, 6, 1, "41:d02" },
	{ "cortex-a35", ARM_A53, 6, 1, "41:d04" },
	{ "cortex-a53", ARM_A53, 6, 1, "41:d03", NULL, "arm_ac53" },
	{ "cortex-a55", ARM_V8, 6, 1, "41:d05", "cortex-a53" },
	{ "cortex-a510", ARM_V8, 6, 1, "41:d46", "cortex-a55" },
	{ "cortex-a57", ARM_A57, 6, 1, "41:d07", "cortex-a15", "arm_ac57" },
	{ "cortex-a65", ARM_V8, 6, 1, "41:d06" },
	{ "cortex-a72", ARM_A57, 6, 1, "41:d08", "cortex-a57" },
	{ "cortex-a73", ARM_A53, 6, 1, "41:d09", "cortex-a72" },
	{ "cortex-a75", ARM_V8, 6, 1, "41:d0a", "cortex-a73" },
	{ "cortex-a76", ARM_V8, 6, 1, "41:d0b", "cortex-a75" },
	{ "cortex-a77", ARM_V8, 6, 1, "41:d0d", "cortex-a76" },
	{ "cortex-a78", ARM_V8, 6, 1, "41:d41 d4b", "cortex-a77" },
	{ "cortex-a710", ARM_V8, 6, 1, "41:d47", "cortex-a78" },
	{ "cortex-x1", ARM_V8, 6, 1, "41:d44 d4c" },
	{ "cortex-x2", ARM_V8, 6, 1, "41:d48", "cortex-x1" },
	{ "neoverse-e1", ARM_V8, 6, 1, "41:d4a" },
	{ "neoverse-n1", ARM_V8, 6, 1, "41:d0c", "cortex-a72", "arm_n1" },
	/* Only by name, for imported counts: before r0p3 its stall slots are too many. */
	{ "neoverse-n2-r0p0", ARM_V8, 6, 1, "41:d49", "neoverse-n1", "arm_n2" },
	{ "neoverse-n2", ARM_V8, 6, 1, "41:d49", "neoverse-n1", "arm_n2" },
	{ "neoverse-n3", ARM_V8, 6, 1, "41:d8e", "neoverse-n2" },
	{ "neoverse-v1", ARM_V8, 6, 1, "41:d40", "neoverse-n1" },
	{ "neoverse-v2", ARM_V8, 6, 1, "41:d4f", "neoverse-v1" },
	{ "neoverse-v3", ARM_V8, 6, 1, "41:d84 d83", "neoverse-v2" },
	{ "thunderx2", ARM_V8, 6, 1, "43:af" },
	{ "a64fx", ARM_V8, 8, 1, "46:1" },
	{ "hip08", ARM_V8, 12, 1, "48:d01" },
	{ "emag", ARM_V8, 6, 1, "50:0" },
	{ "ampereone", ARM_V8, 6, 1, "c0:ac3" },
	{ "ampereonex", ARM_V8, 6, 1, "c0:ac4", "ampereone" },

	{ "ultrasparc-i", SPARC_II, 2, 0, "", NULL, "ultra12" },
	{ "ultrasparc-ii", SPARC_II, 2, 0, "", "ultrasparc-i", "ultra12" },
	{ "ultrasparc-iii", SPARC_III, 2, 0, "", "ultrasparc-ii", "ultra3" },

	/* Stand-ins for the rest, with what the architecture promises. */
	{ "intel", INTEL_OTHER, 4, 3 },
	{ "amd", AMD_OTHER, 4, 0 },
	{ "amd-before-zen", AMD_BEFORE_ZEN, 4, 0 },
	{ "armv7", ARM_V7, 4, 1 },
	{ "armv8.0", ARM_A53, 6, 1 },
	{ "armv8", ARM_V8, 6, 1 },
	{ "sparc", SPARC_OTHER },
	{ "unknown" },
};

const size_t nr_known_models = ARRAY_SIZE(known_models);

const struct known_model *known_model_by_name(const char *name)
{
	for (size_t i = 0; i < nr_known_models; i++)
		if (names_equal(known_models[i].name, name))
			return &known_models[i];
	return NULL;
}

/* Other names of the same cores, and the short ones of toplev that libpfm4 lacks. */
static const char *const aliases[][2] = {
	{ "core2duo", "core2" },
	{ "core2quad", "core2" },
	{ "nehalem", "nehalemep" },
	{ "westmere", "westmereep-sp" },
	{ "sandybridgeep", "jaketown" },
	{ "jkt", "jaketown" },
	{ "ivybridgeep", "ivytown" },
	{ "haswellep", "haswellx" },
	{ "broadwellep", "broadwellx" },
	{ "kabylake", "skylake" },
	{ "coffeelake", "skylake" },
	{ "cometlake", "skylake" },
	{ "skylakesp", "skylakex" },
	{ "cascadelake", "cascadelakex" },
	{ "icelakesp", "icelakex" },
	{ "tgl", "tigerlake" },
	{ "adl", "alderlake" },
	{ "raptorlake", "alderlake" },
	{ "mtl", "meteorlake" },
	{ "zen1", "amdzen1" },
	{ "zen2", "amdzen2" },
	{ "zen3", "amdzen3" },
	{ "zen4", "amdzen4" },
	{ "zen5", "amdzen5" },
	{ "zen6", "amdzen6" },
	{ "ultrasparc1", "ultrasparc-i" },
	{ "ultrasparc2", "ultrasparc-ii" },
	{ "ultrasparc3", "ultrasparc-iii" },
};

static bool same_letters(const char *one, const char *other)
{
	for (;; one++, other++) {
		one += strspn(one, " -_");
		other += strspn(other, " -_");
		if (!*one || !names_begin_alike(one, other, 1))
			return !*one && !*other;
	}
}

const struct known_model *known_model_by_any_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (same_letters(aliases[i][0], name))
			return known_model_by_name(aliases[i][1]);
	for (size_t i = 0; i < nr_known_models; i++)
		if (same_letters(known_models[i].name, name) ||
		    (known_models[i].pfm && same_letters(known_models[i].pfm, name)))
			return &known_models[i];
	return NULL;
}

enum cpu_vendor known_model_vendor(const struct known_model *known)
{
	if (known->family & ANY_INTEL)
		return CPU_VENDOR_INTEL;
	if (known->family & ANY_AMD)
		return CPU_VENDOR_AMD;
	if (known->family & ANY_ARM)
		return CPU_VENDOR_ARM;
	return known->family & (ANY_SPARC | SPARC_OTHER) ? CPU_VENDOR_SPARC : CPU_VENDOR_UNKNOWN;
}

static bool ids_include(const char *ids, unsigned int group, unsigned int number,
			unsigned int stepping)
{
	char *at;

	if (!ids || strtoul(ids, &at, 16) != group)
		return false;
	while (*at) {
		unsigned long first = strtoul(at + 1, &at, 16);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 16) : first;
		unsigned long first_stepping = *at == '/' ? strtoul(at + 1, &at, 16) : 0;

		if (number >= first && number <= last && stepping >= first_stepping)
			return true;
	}
	return false;
}

const struct known_model *known_model_by_id(enum cpu_vendor vendor, unsigned int group,
					    unsigned int number, unsigned int stepping)
{
	/* Backwards, so that a later stepping's model comes first. */
	for (size_t i = nr_known_models; i--;)
		if (known_model_vendor(&known_models[i]) == vendor &&
		    ids_include(known_models[i].ids, group, number, stepping))
			return &known_models[i];
	if (vendor == CPU_VENDOR_ARM)
		return known_model_by_name(sizeof(long) == 4 ? "armv7" : "armv8");
	if (vendor == CPU_VENDOR_INTEL)
		return known_model_by_name("intel");
	if (vendor == CPU_VENDOR_AMD)
		return known_model_by_name(group < FIRST_ZEN_FAMILY ? "amd-before-zen" : "amd");
	return known_model_by_name("unknown");
}

const struct known_model *known_model_by_midr(uint32_t midr)
{
	return known_model_by_id(CPU_VENDOR_ARM, midr >> 24, midr >> 4 & 0xfff, 0);
}

const struct known_model *known_model_of_core(const struct known_model *cpu, uint32_t core_id)
{
	if (cpu->family & ANY_ARM)
		return known_model_by_midr(core_id);
	if (cpu->family & ANY_INTEL && CORE_KIND(core_id) == CORE_KIND_ATOM)
		return known_model_by_name(cpu->small_core ?: "clearwaterforest");
	return cpu;
}

void known_model_map_key(const struct known_model *known, char *key, size_t size)
{
	enum cpu_vendor vendor = known_model_vendor(known);
	unsigned long group, number;
	char *at;

	*key = '\0';
	if (!known->ids || !*known->ids)
		return;
	group = strtoul(known->ids, &at, 16);
	number = strtoul(at + 1, &at, 16);
	if (vendor == CPU_VENDOR_ARM)
		snprintf(key, size, "0x%08lx", group << 24 | 0xf0000 | number << 4);
	else
		snprintf(key, size, "%s-%lu-%lX-%lX",
			 vendor == CPU_VENDOR_AMD ? "AuthenticAMD" : "GenuineIntel", group, number,
			 *at == '/' ? strtoul(at + 1, NULL, 16) : 0);
}

static uint64_t counters_of(const struct known_model *known)
{
	uint64_t general = (1ULL << known->nr_general) - 1;
	uint64_t fixed = (1ULL << known->nr_fixed) - 1;
	uint64_t metrics = 0;

	if (known->family & INTEL_ICE_LAKE)
		metrics = 0x0f;
	if (known->family & (INTEL_GOLDEN_COVE | INTEL_LION_COVE))
		metrics = 0xff;
	return general | fixed << PMUSTALL_COUNTER_FIXED | metrics << PMUSTALL_COUNTER_METRICS;
}

static struct pmustall_core core_of(const struct known_model *known)
{
	struct pmustall_core core = { .counters = counters_of(known) };
	char *at;

	if (known->family & (ANY_INTEL | ANY_AMD) && known->ids) {
		core.family = strtoul(known->ids, &at, 16);
		core.model = strtoul(at + 1, NULL, 16);
	}
	if (known->family & ANY_INTEL) {
		core.backend = PMUSTALL_BACKEND_INTEL;
		core.family = core.family ?: 6;
		/* The rules know the older cores by their model numbers. */
		if (known->family &
		    (INTEL_OTHER | INTEL_GOLDEN_COVE | INTEL_LION_COVE | INTEL_ATOM))
			core.version = 5;
		core.small = known->family & (INTEL_EARLY_ATOM | INTEL_ATOM);
		core.optional_bits = INTEL_SELECT_ANY_THREAD | INTEL_SELECT_EQUAL |
				     INTEL_SELECT_UMASK2;
	} else if (known->family & ANY_AMD) {
		core.backend = PMUSTALL_BACKEND_AMD;
		if (known->family & AMD_OTHER)
			core.family = FIRST_ZEN_FAMILY;
	} else if (known->family & ANY_ARM) {
		core.backend = PMUSTALL_BACKEND_ARM;
		core.version = known->family & ANY_ARM_V8 ? PMUSTALL_ARM_V3P1 : PMUSTALL_ARM_V2;
		if (known->family & (ARM_A8 | ARM_A9))
			core.version = PMUSTALL_ARM_V1;
	} else if (known->family & SPARC_II) {
		core.backend = PMUSTALL_BACKEND_SPARC;
	}
	return core;
}

const struct pmustall_core *known_model_core(const struct known_model *known)
{
	static struct pmustall_core cores[ARRAY_SIZE(known_models)];
	struct pmustall_core *core = &cores[known - known_models];

	if (!core->counters)
		*core = core_of(known);
	return core;
}
