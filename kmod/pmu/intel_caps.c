// SPDX-License-Identifier: GPL-2.0
/* What one Intel CPU has. It comes from CPUID, so that an unknown model works too. */
#include <linux/bitfield.h>

#include "pmu/intel.h"

#define LEAF_PERFMON 0x0a
#define LEAF_HYBRID 0x1a
#define LEAF_PERFMON_EXTENDED 0x23

#define HYBRID_SMALL_CORE 0x20
#define CAPABILITY_PEBS_TRAPS BIT(6)
#define CAPABILITY_PEBS_FORMAT GENMASK(11, 8)
#define CAPABILITY_FULL_WIDTH BIT(13)
#define CAPABILITY_PEBS_GROUPS BIT(14)
#define CAPABILITY_METRICS BIT(15)

#define LAST_PEBS_FORMAT 6 /* 15 is architectural PEBS, which has other registers */

struct leaf {
	u32 eax, ebx, ecx, edx;
};

DEFINE_PER_CPU(struct intel_caps, pmustall_intel_caps);

static struct leaf read_leaf(u32 number, u32 subleaf)
{
	struct leaf leaf = {};

	if (boot_cpu_data.cpuid_level >= (int)number)
		cpuid_count(number, subleaf, &leaf.eax, &leaf.ebx, &leaf.ecx, &leaf.edx);
	return leaf;
}

static u64 low_bits(unsigned int nr)
{
	return nr < 64 ? BIT_ULL(nr) - 1 : U64_MAX;
}

static void read_basic_leaf(struct intel_caps *caps)
{
	struct leaf leaf = read_leaf(LEAF_PERFMON, 0);
	unsigned int nr_fixed = FIELD_GET(GENMASK(4, 0), leaf.edx);
	u64 fixed;

	caps->version = FIELD_GET(GENMASK(7, 0), leaf.eax);
	caps->counters = low_bits(FIELD_GET(GENMASK(15, 8), leaf.eax));
	caps->counter_mask = low_bits(FIELD_GET(GENMASK(23, 16), leaf.eax));
	caps->absent_events = leaf.ebx & low_bits(FIELD_GET(GENMASK(31, 24), leaf.eax));
	caps->fixed_mask = low_bits(FIELD_GET(GENMASK(12, 5), leaf.edx)) ?: caps->counter_mask;

	/* Some of these disown event 0x013c, which they have, but count at the base clock. */
	if (intel_is_nehalem_or_westmere())
		caps->absent_events &= ~BIT(2);

	/* Early Core 2 parts report no fixed counter and have three. */
	if (caps->version < 5 && !boot_cpu_has(X86_FEATURE_HYPERVISOR))
		nr_fixed = max(nr_fixed, 3U);
	fixed = low_bits(nr_fixed) | (caps->version >= 5 ? leaf.ecx : 0);
	caps->counters = (caps->counters & PMUSTALL_GENERAL_COUNTERS) |
			 fixed << PMUSTALL_COUNTER_FIXED;

	caps->optional_bits = 0;
	if (caps->version >= 3 && !(leaf.edx & BIT(15)))
		caps->optional_bits |= INTEL_SELECT_ANY_THREAD;
}

/* Returns whether the leaf lists the counters. */
static bool read_extended_leaf(struct intel_caps *caps)
{
	struct leaf leaf = read_leaf(LEAF_PERFMON_EXTENDED, 0);

	if (!(read_leaf(7, 1).eax & BIT(8)))
		return false;
	if (leaf.ebx & BIT(0))
		caps->optional_bits |= INTEL_SELECT_UMASK2;
	if (leaf.ebx & BIT(1))
		caps->optional_bits |= INTEL_SELECT_EQUAL;
	/* On a hybrid part, leaf 0xa lists only the events that all core types have. */
	if (leaf.eax & BIT(3))
		caps->absent_events = ~read_leaf(LEAF_PERFMON_EXTENDED, 3).eax;
	if (!(leaf.eax & BIT(1)))
		return false;
	leaf = read_leaf(LEAF_PERFMON_EXTENDED, 1);
	caps->counters = leaf.eax | (u64)leaf.ebx << PMUSTALL_COUNTER_FIXED;
	return true;
}

static bool msr_exists(u32 msr)
{
	u64 value;

	return !rdmsrq_safe(msr, &value);
}

/* With small cores enabled, leaf 0xa gives what both types have; the big ones have more. */
static void add_big_core_counters(struct intel_caps *caps)
{
	u64 general = caps->counters & PMUSTALL_GENERAL_COUNTERS;

	if (general == low_bits(6) && msr_exists(intel_select_msr(caps, 7)))
		caps->counters |= low_bits(8) | PMUSTALL_FIXED(3);
}

/*
 * The microcode uses counter 3 for transactions unless they are made to abort. perf turns
 * that on and off as it needs the counter, so the setting of the moment says nothing.
 */
static bool microcode_uses_counter_3(void)
{
	return boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
	       !boot_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT);
}

static u64 metric_counters(const struct intel_caps *caps, u64 capabilities, bool hybrid)
{
	/* Ice Lake, Tiger Lake and Rocket Lake have the first four bytes only. */
	static const u8 level_1_only[] = { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 };
	bool level_2 = !INTEL_MODEL_IS(level_1_only);
	/*
	 * Alder Lake leaves the capability bit clear, with or without small cores. Only a
	 * hypervisor offers slots without the metrics, and it may let their register read as 0.
	 */
	bool offered = hybrid || capabilities & CAPABILITY_METRICS ||
		       !boot_cpu_has(X86_FEATURE_HYPERVISOR);

	if (!(caps->counters & BIT_ULL(INTEL_SLOTS_COUNTER)) || caps->small_core || !offered ||
	    !msr_exists(INTEL_METRICS))
		return 0;
	return low_bits(level_2 ? INTEL_NR_METRICS : 4) << PMUSTALL_COUNTER_METRICS;
}

static enum intel_unmask unmask_time(const struct intel_caps *caps)
{
	static const u8 haswell_broadwell[] = { 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56 };
	static const u8 goldmont[] = { 0x5c, 0x5f, 0x7a };
	static const u8 tremont[] = { 0x86, 0x96, 0x9c };

	if (INTEL_MODEL_IS(haswell_broadwell) || INTEL_MODEL_IS(tremont))
		return INTEL_UNMASK_LATE;
	if (caps->version < 4 || INTEL_MODEL_IS(goldmont))
		return INTEL_UNMASK_EARLY;
	return caps->small_core ? INTEL_UNMASK_MIDDLE : INTEL_UNMASK_LATE;
}

struct pmustall_core pmustall_intel_core(const struct intel_caps *caps)
{
	return (struct pmustall_core){
		.backend = PMUSTALL_BACKEND_INTEL,
		.family = boot_cpu_data.x86,
		.model = boot_cpu_data.x86_model,
		.version = caps->version,
		.small = caps->small_core,
		.counters = caps->counters,
		.optional_bits = caps->optional_bits,
		.absent_events = { caps->absent_events },
	};
}

static void probe_pebs(struct intel_caps *caps, u64 capabilities)
{
	struct pmustall_core core = pmustall_intel_core(caps);

	caps->pebs = pmustall_pebs_core(&core);
	caps->pebs_format = FIELD_GET(CAPABILITY_PEBS_FORMAT, capabilities);
	caps->pebs_traps = capabilities & CAPABILITY_PEBS_TRAPS;
	caps->pebs_groups = caps->pebs_format >= INTEL_PEBS_ADAPTIVE &&
			    capabilities & CAPABILITY_PEBS_GROUPS;
}

/* Sandy Bridge's PEBS is broken without these updates, which Linux asks for too. */
static bool lacks_pebs_microcode(void)
{
	static const u8 client[] = { 0x2a }, server[] = { 0x2d };
	u32 revision = boot_cpu_data.microcode;
	u8 stepping = boot_cpu_data.x86_stepping;

	if (INTEL_MODEL_IS(client))
		return stepping != 7 || revision < 0x28;
	return INTEL_MODEL_IS(server) &&
	       !((stepping == 6 && revision >= 0x618) || (stepping == 7 && revision >= 0x70c));
}

bool pmustall_intel_has_pebs(const struct intel_caps *caps, u64 *why)
{
	static const u8 merom[] = { 0x0f };

	if (!boot_cpu_has(X86_FEATURE_PEBS) || !boot_cpu_has(X86_FEATURE_DTES64))
		*why = caps->pebs_format > LAST_PEBS_FORMAT ? PMUSTALL_IMPRECISE_FORMAT :
							      PMUSTALL_IMPRECISE_CPU;
	else if (INTEL_MODEL_IS(merom))
		*why = PMUSTALL_IMPRECISE_ERRATUM;
	else if (!caps->pebs_format || caps->pebs_format > LAST_PEBS_FORMAT || !caps->pebs)
		*why = PMUSTALL_IMPRECISE_FORMAT;
	else if (lacks_pebs_microcode())
		*why = PMUSTALL_IMPRECISE_MICROCODE;
	else
		return true;
	return false;
}

void pmustall_intel_probe(struct pmustall_caps *result)
{
	struct intel_caps *caps = this_cpu_ptr(&pmustall_intel_caps);
	bool hybrid = boot_cpu_has(X86_FEATURE_HYBRID_CPU);
	u32 core_id = read_leaf(LEAF_HYBRID, 0).eax;
	u64 capabilities = 0, why;

	if (boot_cpu_has(X86_FEATURE_PDCM) &&
	    rdmsrq_safe(MSR_IA32_PERF_CAPABILITIES, &capabilities))
		capabilities = 0;
	read_basic_leaf(caps);
	caps->small_core = core_id >> 24 == HYBRID_SMALL_CORE;
	if (!read_extended_leaf(caps) && hybrid && !caps->small_core)
		add_big_core_counters(caps);
	caps->counters &= low_bits(INTEL_MAX_GENERAL) | INTEL_FIXED_COUNTERS;
	if (microcode_uses_counter_3())
		caps->counters &= ~BIT_ULL(3);
	caps->counters |= metric_counters(caps, capabilities, hybrid);
	caps->full_width = caps->version >= 6 || capabilities & CAPABILITY_FULL_WIDTH;
	caps->unmask = unmask_time(caps);
	pmustall_lbr_probe(caps, capabilities);
	probe_pebs(caps, capabilities);

	*result = (struct pmustall_caps){
		.counters = caps->counters,
		.core_id = hybrid ? core_id : 0,
		.version = caps->version,
		.counter_bits = hweight64(caps->counter_mask),
		.branch_depth = caps->lbr_depth,
		.precise = pmustall_intel_has_pebs(caps, &why),
	};
}
