// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <string.h>

#include "events/generic.h"
#include "util/alloc.h"
#include "util/names.h"

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define NEHALEMS (INTEL_NEHALEM | INTEL_WESTMERE)
#define BRIDGES (INTEL_SANDY_BRIDGE | INTEL_IVY_BRIDGE)
#define FROM_SANDY_BRIDGE FAMILIES(INTEL_SANDY_BRIDGE, INTEL_GOLDEN_COVE)
#define FROM_IVY_BRIDGE FAMILIES(INTEL_IVY_BRIDGE, INTEL_GOLDEN_COVE)
#define METRICS FAMILIES(INTEL_ICE_LAKE, INTEL_LION_COVE)
#define METRICS_LEVEL_2 FAMILIES(INTEL_GOLDEN_COVE, INTEL_LION_COVE)
#define PC_WRITERS (ARM_V7 | ARM_A8 | ARM_A9 | ARM_A53)
#define OLD_V7 (ARM_A8 | ARM_A9)

/* Intel's memory events run on these on every generation, and on no others on some. */
#define LOW_FOUR 0xf

#define TAKEN_ONLY                                                                               \
	"it counts taken branches and other writes to the PC. Branches not taken are left out, " \
	"so a miss rate over it is too high: use 0x10 over 0x12 (-e '{r10,r12}')"
#define TAKEN_SPECULATIVE                                                                    \
	"it counts writes to the PC speculatively, so also on paths that were thrown away. " \
	"For a miss rate use 0x10 over 0x12 (-e '{r10,r12}')"
#define LEVEL_1 "this is the level 1 data cache, not the last level as on x86"
#define LEVEL_2 "this is the level 2 cache, not the last level"
#define WITH_STORES "stores are counted as well as loads"
#define FILLS "it counts lines brought in, also for stores and prefetches"
#define RETIRED_LOADS \
	"it counts retired loads; perf's offcore event of this name includes speculative ones"
#define NOT_DATA_ALONE "this is not data alone: instruction fetches are counted too"

const struct generic_event generic_events[] = {
	{ "cycles", ANY_INTEL, 0x003c },
	{ "cycles", ANY_AMD, 0x76 },
	{ "cycles", ANY_ARM, 0x11 },
	{ "cycles", ANY_SPARC, 0x0 },
	{ "instructions", ANY_INTEL | ANY_AMD, 0x00c0 },
	{ "instructions", ARM_A9, 0x68, 0,
	  "it counts at the rename stage, so it includes some instructions that never retire" },
	{ "instructions", ANY_ARM, 0x08 },
	{ "instructions", ANY_SPARC, 0x1 },
	{ "ref-cycles", ANY_INTEL, 0x0300 },
	{ "ref-cycles", AMD_ZEN4, 0x100000120 },
	{ "bus-cycles", ANY_INTEL, 0x013c },
	{ "bus-cycles", ANY_ARM & ~OLD_V7, 0x1d },

	{ "branches", ANY_INTEL, 0x00c4 },
	{ "branches", ANY_AMD, 0xc2 },
	{ "branches", PC_WRITERS, 0x0c, 0, TAKEN_ONLY },
	{ "branches", ARM_A15, 0x76, 0, TAKEN_SPECULATIVE },
	{ "branches", ARM_A57, 0x12, 0,
	  "this core cannot count retired branches, so these are the speculative, predictable ones" },
	{ "branches", ARM_V8, 0x21 },
	{ "branch-misses", INTEL_NEHALEM, 0x7f89, 0,
	  "an erratum breaks the event for retired ones, so this also counts those on wrong paths" },
	{ "branch-misses", ANY_INTEL, 0x00c5 },
	{ "branch-misses", ANY_AMD, 0xc3 },
	{ "branch-misses", ARM_V8, 0x10, 0,
	  "it is speculative, while branches is not; BR_MIS_PRED_RETIRED (r22) is the like of that" },
	{ "branch-misses", ANY_ARM, 0x10 },

	{ "cache-references", ANY_INTEL, 0x4f2e },
	{ "cache-references", AMD_BEFORE_ZEN, 0x077d, 0, LEVEL_2 },
	{ "cache-references", ANY_ZEN, 0xff60, 0, LEVEL_2 },
	{ "cache-references", ANY_ARM, 0x04, 0, LEVEL_1 },
	{ "cache-references", ANY_SPARC, 0xc, 0x1, NOT_DATA_ALONE },
	{ "cache-misses", ANY_INTEL, 0x412e },
	{ "cache-misses", AMD_BEFORE_ZEN, 0x077e, 0, LEVEL_2 },
	{ "cache-misses", ANY_ZEN, 0x0964, 0, LEVEL_2 },
	{ "cache-misses", ANY_ARM, 0x03, 0, LEVEL_1 },
	{ "cache-misses", SPARC_II, 0, 0, NOT_DATA_ALONE, { "EC_ref", "EC_hit" } },
	{ "cache-misses", SPARC_III, 0xc, 0x2, NOT_DATA_ALONE },

	{ "stalled-cycles-frontend", NEHALEMS | BRIDGES, 0x0180010e, 0,
	  "it counts every cycle without an issued uop, also when the back end is to blame" },
	{ "stalled-cycles-frontend", AMD_BEFORE_ZEN, 0x00d0 },
	{ "stalled-cycles-frontend", AMD_ZEN1, 0x0287 },
	{ "stalled-cycles-frontend", AMD_ZEN2 | AMD_ZEN4, 0x00a9 },
	{ "stalled-cycles-frontend", ARM_A8, 0x56 },
	{ "stalled-cycles-frontend", ARM_A9, 0x60 },
	{ "stalled-cycles-frontend", ARM_V8, 0x23 },
	{ "stalled-cycles-backend", NEHALEMS, 0x01803fb1 },
	{ "stalled-cycles-backend", INTEL_SANDY_BRIDGE, 0x018001b1 },
	{ "stalled-cycles-backend", AMD_BEFORE_ZEN, 0x00d1 },
	{ "stalled-cycles-backend", AMD_ZEN1, 0x0187 },
	{ "stalled-cycles-backend", ARM_A9, 0x66 },
	{ "stalled-cycles-backend", ARM_V8, 0x24 },

	{ "L1-dcache-loads", INTEL_CORE2, 0x0f40 },
	{ "L1-dcache-loads", NEHALEMS, 0x010b },
	{ "L1-dcache-loads", FROM_SANDY_BRIDGE | INTEL_ATOM, 0x81d0, LOW_FOUR },
	{ "L1-dcache-loads", ANY_AMD, 0x0040, 0, WITH_STORES },
	{ "L1-dcache-loads", ANY_ARM, 0x04, 0, WITH_STORES },
	{ "L1-dcache-loads", ANY_SPARC, 0x9, 0x1 },
	{ "L1-dcache-load-misses", INTEL_CORE2, 0x0140 },
	{ "L1-dcache-load-misses", NEHALEMS, 0x0151, 0x3, FILLS },
	{ "L1-dcache-load-misses", INTEL_GOLDEN_COVE, 0xe124, LOW_FOUR },
	{ "L1-dcache-load-misses", FROM_SANDY_BRIDGE, 0x0151, LOW_FOUR, FILLS },
	{ "L1-dcache-load-misses", ANY_ZEN, 0xc860, 0, WITH_STORES },
	{ "L1-dcache-load-misses", ANY_ARM, 0x03, 0, WITH_STORES },
	{ "L1-dcache-load-misses", SPARC_II, 0, 0, NULL, { "DC_rd", "DC_rd_hit" } },
	{ "L1-dcache-load-misses", SPARC_III, 0x9, 0x2 },
	{ "L1-dcache-stores", INTEL_CORE2, 0x0f41 },
	{ "L1-dcache-stores", NEHALEMS, 0x020b },
	{ "L1-dcache-stores", FROM_SANDY_BRIDGE | INTEL_ATOM, 0x82d0, LOW_FOUR },
	{ "L1-dcache-stores", ARM_A15, 0x41 },
	{ "L1-dcache-stores", ANY_SPARC, 0xa, 0x1 },
	{ "L1-icache-load-misses", INTEL_CORE2 | ANY_AMD, 0x0081 },
	{ "L1-icache-load-misses", FAMILIES(INTEL_NEHALEM, INTEL_BROADWELL) | INTEL_ATOM, 0x0280 },
	{ "L1-icache-load-misses", INTEL_SKYLAKE | INTEL_ICE_LAKE, 0x0283, LOW_FOUR },
	{ "L1-icache-load-misses", INTEL_GOLDEN_COVE, 0xe424, LOW_FOUR },
	{ "L1-icache-load-misses", ANY_ARM, 0x01 },

	{ "LLC-loads", INTEL_CORE2, 0x4f29 },
	{ "LLC-loads", FROM_IVY_BRIDGE, 0x10d1, LOW_FOUR, RETIRED_LOADS },
	{ "LLC-loads", ARM_V8, 0x36 },
	{ "LLC-load-misses", INTEL_CORE2, 0x4129 },
	{ "LLC-load-misses", FROM_IVY_BRIDGE, 0x20d1, LOW_FOUR, RETIRED_LOADS },
	{ "LLC-load-misses", ARM_V8, 0x37 },
	{ "LLC-stores", FAMILIES(INTEL_HASWELL, INTEL_GOLDEN_COVE), 0x2224, LOW_FOUR,
	  "it counts requests for ownership that miss level 2; perf takes an offcore event" },

	{ "dTLB-loads", FROM_SANDY_BRIDGE | INTEL_ATOM, 0x81d0, LOW_FOUR },
	{ "dTLB-loads", ARM_V8, 0x25, 0, WITH_STORES },
	{ "dTLB-load-misses", INTEL_CORE2, 0x0208 },
	{ "dTLB-load-misses", INTEL_IVY_BRIDGE, 0x8108, LOW_FOUR },
	{ "dTLB-load-misses", FAMILIES(INTEL_NEHALEM, INTEL_BROADWELL), 0x0108, LOW_FOUR },
	{ "dTLB-load-misses", INTEL_SKYLAKE | INTEL_ICE_LAKE, 0x0e08, LOW_FOUR },
	{ "dTLB-load-misses", INTEL_GOLDEN_COVE, 0x0e12, LOW_FOUR },
	{ "dTLB-load-misses", ANY_ZEN, 0xf045, 0, WITH_STORES },
	{ "dTLB-load-misses", ANY_ARM, 0x05, 0, WITH_STORES },
	{ "dTLB-stores", FROM_SANDY_BRIDGE | INTEL_ATOM, 0x82d0, LOW_FOUR },
	{ "dTLB-store-misses", INTEL_SKYLAKE | INTEL_ICE_LAKE, 0x0e49, LOW_FOUR },
	{ "dTLB-store-misses", INTEL_GOLDEN_COVE, 0x0e13, LOW_FOUR },
	{ "iTLB-loads", INTEL_SKYLAKE, 0x2085, LOW_FOUR,
	  "as in perf, it counts only the misses that the second-level TLB serves" },
	{ "iTLB-load-misses", INTEL_CORE2, 0x1282 },
	{ "iTLB-load-misses", FAMILIES(INTEL_NEHALEM, INTEL_BROADWELL), 0x0185, LOW_FOUR },
	{ "iTLB-load-misses", INTEL_SKYLAKE | INTEL_ICE_LAKE, 0x0e85, LOW_FOUR },
	{ "iTLB-load-misses", INTEL_GOLDEN_COVE, 0x0e11, LOW_FOUR },
	{ "iTLB-load-misses", ANY_ZEN, 0xff85 },
	{ "iTLB-load-misses", ANY_ARM, 0x02 },

	{ "slots", METRICS, 0x0400 },
	{ "topdown-retiring", METRICS, 0x8000 },
	{ "topdown-bad-spec", METRICS, 0x8100 },
	{ "topdown-fe-bound", METRICS, 0x8200 },
	{ "topdown-be-bound", METRICS, 0x8300 },
	{ "topdown-heavy-ops", METRICS_LEVEL_2, 0x8400 },
	{ "topdown-br-mispredict", METRICS_LEVEL_2, 0x8500 },
	{ "topdown-fetch-lat", METRICS_LEVEL_2, 0x8600 },
	{ "topdown-mem-bound", METRICS_LEVEL_2, 0x8700 },
	{},
};

static const char *const aliases[][2] = {
	{ "cpu-cycles", "cycles" },
	{ "branch-instructions", "branches" },
	{ "branch-loads", "branches" },
	{ "branch-load-misses", "branch-misses" },
	{ "L1-dcache-misses", "L1-dcache-load-misses" },
	{ "L1-icache-misses", "L1-icache-load-misses" },
	{ "l1d-loads", "L1-dcache-loads" },
	{ "l1d-load-misses", "L1-dcache-load-misses" },
	{ "idle-cycles-frontend", "stalled-cycles-frontend" },
	{ "idle-cycles-backend", "stalled-cycles-backend" },
	{ "mem-stores", "L1-dcache-stores" },
	/* perf_event_open(2) */
	{ "PERF_COUNT_HW_CPU_CYCLES", "cycles" },
	{ "PERF_COUNT_HW_INSTRUCTIONS", "instructions" },
	{ "PERF_COUNT_HW_CACHE_REFERENCES", "cache-references" },
	{ "PERF_COUNT_HW_CACHE_MISSES", "cache-misses" },
	{ "PERF_COUNT_HW_BRANCH_INSTRUCTIONS", "branches" },
	{ "PERF_COUNT_HW_BRANCH_MISSES", "branch-misses" },
	{ "PERF_COUNT_HW_BUS_CYCLES", "bus-cycles" },
	{ "PERF_COUNT_HW_STALLED_CYCLES_FRONTEND", "stalled-cycles-frontend" },
	{ "PERF_COUNT_HW_STALLED_CYCLES_BACKEND", "stalled-cycles-backend" },
	{ "PERF_COUNT_HW_REF_CPU_CYCLES", "ref-cycles" },
	/* Those of PAPI's presets that are the same event on every CPU */
	{ "PAPI_TOT_CYC", "cycles" },
	{ "PAPI_TOT_INS", "instructions" },
	{ "PAPI_BR_INS", "branches" },
	/* Intel's metric files */
	{ "PERF_METRICS.RETIRING", "topdown-retiring" },
	{ "PERF_METRICS.BAD_SPECULATION", "topdown-bad-spec" },
	{ "PERF_METRICS.FRONTEND_BOUND", "topdown-fe-bound" },
	{ "PERF_METRICS.BACKEND_BOUND", "topdown-be-bound" },
	{ "PERF_METRICS.HEAVY_OPERATIONS", "topdown-heavy-ops" },
	{ "PERF_METRICS.BRANCH_MISPREDICTS", "topdown-br-mispredict" },
	{ "PERF_METRICS.FETCH_LATENCY", "topdown-fetch-lat" },
	{ "PERF_METRICS.MEMORY_BOUND", "topdown-mem-bound" },
};

/* perf has these too. They stand for nothing here, but are no typing mistakes. */
static const char *const unmapped[] = {
	"L1-dcache-store-misses", "L1-dcache-prefetches", "L1-dcache-prefetch-misses",
	"L1-icache-loads",	  "LLC-store-misses",
};

const struct software_event software_events[] = {
	{ "cpu-clock", NULL, PMUSTALL_SOURCE_CLOCK, PERF_COUNT_SW_CPU_CLOCK,
	  "Nanoseconds, sampled from a timer; needs no PMU" },
	{ "task-clock", NULL, PMUSTALL_SOURCE_CLOCK, PERF_COUNT_SW_TASK_CLOCK,
	  "Time that the target spent on a CPU" },
	{ "context-switches", "cs", 0, PERF_COUNT_SW_CONTEXT_SWITCHES, "Context switches", true },
	{ "cpu-migrations", "migrations", 0, PERF_COUNT_SW_CPU_MIGRATIONS, "Moves to another CPU",
	  true },
	{ "page-faults", "faults", 0, PERF_COUNT_SW_PAGE_FAULTS, "Page faults" },
	{ "minor-faults", NULL, 0, PERF_COUNT_SW_PAGE_FAULTS_MIN,
	  "Page faults served from memory" },
	{ "major-faults", NULL, 0, PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	  "Page faults that waited for I/O" },
	{ "TSC", NULL, 0, PERF_COUNT_SW_TASK_CLOCK,
	  "Ticks of the time-stamp counter while the target was on a CPU", .in_tsc_ticks = true },
	{ "ibs_op", NULL, PMUSTALL_SOURCE_IBS_OP, 0,
	  "AMD's instruction-based sampling, which gives each sample its exact address" },
	{},
};

const char *generic_name(const char *typed)
{
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (names_equal(aliases[i][0], typed))
			return aliases[i][1];
	for (const struct generic_event *row = generic_events; row->name; row++)
		if (names_equal(row->name, typed))
			return row->name;
	for (size_t i = 0; i < ARRAY_SIZE(unmapped); i++)
		if (names_equal(unmapped[i], typed))
			return unmapped[i];
	return NULL;
}

const struct generic_event *generic_by_name(const struct known_model *known, const char *name)
{
	for (const struct generic_event *row = generic_events; row->name; row++)
		if (row->families & known->family && !strcmp(row->name, name))
			return row;
	return NULL;
}

const struct generic_event *generic_by_config(const struct known_model *known, uint64_t config)
{
	for (const struct generic_event *row = generic_events; row->name; row++)
		if (row->config == config && !row->difference[0] &&
		    generic_by_name(known, row->name) == row)
			return row;
	return NULL;
}

const struct software_event *software_by_name(const char *typed)
{
	for (const struct software_event *row = software_events; row->name; row++)
		if (names_equal(row->name, typed) || (row->alias && names_equal(row->alias, typed)))
			return row;
	return NULL;
}

bool software_is_on(const struct software_event *software, const struct cpu_model *model)
{
	if (software->in_tsc_ticks)
		return model->vendor == CPU_VENDOR_INTEL || model->vendor == CPU_VENDOR_AMD;
	return software->source != PMUSTALL_SOURCE_IBS_OP || model->vendor == CPU_VENDOR_AMD;
}
