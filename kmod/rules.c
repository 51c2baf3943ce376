// SPDX-License-Identifier: GPL-2.0
#include "rules.h"

#define LENGTH(array) (sizeof(array) / sizeof(*(array)))

#define X86_EVENT_BITS 0xff84ffffULL /* event, unit mask, edge, invert, counter mask */
#define X86_INSTRUCTIONS 0x00c0

#define INTEL_CODE(config) ((config)&0xffff) /* event and unit mask */
#define INTEL_CYCLES 0x003c
/* Instructions, cycles, reference cycles and slots. */
#define INTEL_DENSE (PMUSTALL_FIXED(4) - PMUSTALL_FIXED(0))

#define AMD_EVENT_BITS (X86_EVENT_BITS | 0xfULL << 32)
#define AMD_EVENT(config) (((config)&0xff) | ((config) >> 24 & 0xf00))
#define AMD_FLOPS 0x003
#define AMD_CYCLES 0x076
#define AMD_FIRST_NORTHBRIDGE_EVENT 0xe0 /* in the low byte, before Zen */
#define AMD_LEGACY_COUNTERS 0xf
#define AMD_BULLDOZER 0x15
#define AMD_ZEN 0x17

#define ARM_INSTRUCTIONS 0x08
#define ARM_CYCLES 0x11
#define ARM_CHAIN 0x1e
#define ARM_V7_CYCLES 0xff /* Linux's name for ARMv7's cycle counter */
#define ARM_EXTENDED_EVENTS 0x4000

#define SPARC_INSTRUCTIONS 0x1

struct extra_rule {
	__u16 code;
	__u16 reg;
	__u64 bits;
};

#define MAX_RULES 8

struct extra_family {
	__u8 models[16];
	__u8 version; /* also any other model from this perfmon version on; 0 for none */
	bool small;
	struct extra_rule rules[MAX_RULES];
};

/*
 * User space names no MSR: the event code selects it from this list. The last family
 * that matches counts. A bit that passes here and faults on the CPU is caught at the write.
 */
static const struct extra_family extra_families[] = {
	{ /* Golden Cove and later big cores */
	  .version = 5,
	  .rules = { { 0x012a, INTEL_OFFCORE_0, 0xfffffffffff },
		     { 0x012b, INTEL_OFFCORE_1, 0xfffffffffff },
		     { 0x01cd, INTEL_LOAD_LATENCY, 0xffff },
		     { 0x01c6, INTEL_FRONTEND, 0x7fff1f },
		     { 0x02c6, INTEL_FRONTEND, 0x9 },
		     { 0x03c6, INTEL_FRONTEND, 0x7fff1f },
		     { 0x40ad, INTEL_FRONTEND, 0xf },
		     { 0x04c2, INTEL_FRONTEND, 0x8 } } },
	{ /* Silvermont, Goldmont, Tremont, Xeon Phi; Gracemont and later small cores */
	  .models = { 0x37, 0x4a, 0x4c, 0x4d, 0x5a, 0x75, 0x5c, 0x5f, 0x7a, 0x86, 0x96, 0x9c, 0x57,
		      0x85 },
	  .version = 5,
	  .small = true,
	  .rules = { { 0x01b7, INTEL_OFFCORE_0, 0x800ff3ffffffffff },
		     { 0x02b7, INTEL_OFFCORE_1, 0x800ff3ffffffffff },
		     { 0x05d0, INTEL_LOAD_LATENCY, 0xffff } } },
	{ /* Nehalem */
	  .models = { 0x1a, 0x1e, 0x1f, 0x2e },
	  .rules = { { 0x01b7, INTEL_OFFCORE_0, 0xffff },
		     { 0x100b, INTEL_LOAD_LATENCY, 0xffff } } },
	{ /* Westmere */
	  .models = { 0x25, 0x2c, 0x2f },
	  .rules = { { 0x01b7, INTEL_OFFCORE_0, 0xffff },
		     { 0x01bb, INTEL_OFFCORE_1, 0xffff },
		     { 0x100b, INTEL_LOAD_LATENCY, 0xffff } } },
	{ /* Sandy Bridge and Ivy Bridge clients */
	  .models = { 0x2a, 0x3a },
	  .rules = { { 0x01b7, INTEL_OFFCORE_0, 0x3f807f8fff },
		     { 0x01bb, INTEL_OFFCORE_1, 0x3f807f8fff },
		     { 0x01cd, INTEL_LOAD_LATENCY, 0xffff } } },
	{ /* Their servers, Haswell and Broadwell */
	  .models = { 0x2d, 0x3e, 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47, 0x4f, 0x56 },
	  .rules = { { 0x01b7, INTEL_OFFCORE_0, 0x3fffff8fff },
		     { 0x01bb, INTEL_OFFCORE_1, 0x3fffff8fff },
		     { 0x01cd, INTEL_LOAD_LATENCY, 0xffff } } },
	{ /* Skylake to Comet Lake */
	  .models = { 0x4e, 0x5e, 0x55, 0x8e, 0x9e, 0xa5, 0xa6 },
	  .rules = { { 0x01b7, INTEL_OFFCORE_0, 0x3fffff8fff },
		     { 0x01bb, INTEL_OFFCORE_1, 0x3fffff8fff },
		     { 0x01cd, INTEL_LOAD_LATENCY, 0xffff },
		     { 0x01c6, INTEL_FRONTEND, 0x7fff17 } } },
	{ /* Ice Lake, Tiger Lake and Rocket Lake */
	  .models = { 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 },
	  .rules = { { 0x01b7, INTEL_OFFCORE_0, 0x3fffffbfff },
		     { 0x01bb, INTEL_OFFCORE_1, 0x3fffffbfff },
		     { 0x01cd, INTEL_LOAD_LATENCY, 0xffff },
		     { 0x01c6, INTEL_FRONTEND, 0x7fff17 } } },
};

/* In the order of CPUID's bits. */
static const __u16 architectural_events[] = { 0x003c, 0x00c0, 0x013c, 0x4f2e,
					      0x412e, 0x00c4, 0x00c5, 0x01a4 };

static bool is_of_family(const struct pmustall_core *core, const struct extra_family *family)
{
	for (unsigned int i = 0; i < LENGTH(family->models) && family->models[i]; i++)
		if (family->models[i] == core->model)
			return true;
	return family->version && core->version >= family->version && family->small == core->small;
}

/* The rule for the event @code, or the first one for the register @reg. */
static const struct extra_rule *find_extra_rule(const struct pmustall_core *core, __u16 code,
						__u16 reg)
{
	const struct extra_family *found = NULL;

	/* Later families pair the same event codes with other registers. */
	if (core->backend != PMUSTALL_BACKEND_INTEL || core->family != 6)
		return NULL;
	for (unsigned int i = 0; i < LENGTH(extra_families); i++)
		if (is_of_family(core, &extra_families[i]))
			found = &extra_families[i];
	for (int i = 0; found && i < MAX_RULES && found->rules[i].code; i++)
		if (found->rules[i].code == code || found->rules[i].reg == reg)
			return &found->rules[i];
	return NULL;
}

__u32 pmustall_extra_register(const struct pmustall_core *core, __u64 config)
{
	const struct extra_rule *rule = find_extra_rule(core, INTEL_CODE(config), 0);

	return rule ? rule->reg : 0;
}

__u64 pmustall_offcore_twin(const struct pmustall_core *core, __u64 config)
{
	__u32 reg = pmustall_extra_register(core, config);
	const struct extra_rule *twin = NULL;

	if (reg == INTEL_OFFCORE_0 || reg == INTEL_OFFCORE_1)
		twin = find_extra_rule(core, 0, INTEL_OFFCORE_0 + INTEL_OFFCORE_1 - reg);
	return twin ? config - INTEL_CODE(config) + twin->code : config;
}

/* Event 0 does not exist; its unit mask names a fixed counter or a PERF_METRICS byte. */
static __u64 intel_fixed_counter(__u64 config)
{
	__u8 umask = config >> 8;

	config &= ~INTEL_SELECT_ANY_THREAD;
	if (config == X86_INSTRUCTIONS)
		return PMUSTALL_FIXED(0);
	if (config == INTEL_CYCLES)
		return PMUSTALL_FIXED(1);
	if (config != (__u64)umask << 8)
		return 0;
	if (umask >= 0x80 && umask < 0x80 + INTEL_NR_METRICS)
		return 1ULL << (PMUSTALL_COUNTER_METRICS + umask - 0x80);
	return umask >= 1 && umask <= 7 ? PMUSTALL_FIXED(umask - 1) : 0;
}

static __u64 intel_general_counters(const struct pmustall_core *core, __u64 config)
{
	for (unsigned int i = 0; i < LENGTH(architectural_events); i++)
		if (INTEL_CODE(config) == architectural_events[i] &&
		    core->absent_events[0] >> i & 1)
			return 0;
	return config & 0xff ? PMUSTALL_GENERAL_COUNTERS : 0;
}

/* Family 15h wires each unit to some of the counters. An event's low byte names its unit. */
static __u64 bulldozer_counters(__u64 config)
{
	__u8 umask = config >> 8;

	switch (AMD_EVENT(config)) {
	case 0x02d ... 0x02e:
		return 0x08;
	case 0x031:
		return umask & (umask - 1) ? 0 : 0x07;
	case 0x08f:
	case 0x187 ... 0x188:
		return 0x01;
	case 0x1c0:
		return 0x38;
	case 0x1d6:
		return 0x20;
	}
	switch (config & 0xff) {
	case 0x00 ... 0x1f: /* floating point, of which only counter 3 takes every event */
		return 0x08;
	case 0xa0 ... 0xbf:
		return 0;
	case 0xc0 ... 0xcf:
		return 0x3f;
	default:
		return 0x07;
	}
}

/* Retired FLOPs can rise by more than 15 a cycle, so they need the next counter's help. */
static bool needs_pair(const struct pmustall_core *core, __u64 config)
{
	return core->backend == PMUSTALL_BACKEND_AMD && core->family >= AMD_ZEN &&
	       AMD_EVENT(config) == AMD_FLOPS;
}

static __u64 amd_counters(const struct pmustall_core *core, __u64 config)
{
	if (needs_pair(core, config))
		return core->counters >> 1 & 0x5555;
	/* These are the northbridge's, which a node's cores share: each would count it all. */
	if (core->family < AMD_ZEN && (config & 0xff) >= AMD_FIRST_NORTHBRIDGE_EVENT)
		return 0;
	if (core->family == AMD_BULLDOZER && core->counters > AMD_LEGACY_COUNTERS)
		return bulldozer_counters(config);
	return PMUSTALL_GENERAL_COUNTERS;
}

static bool is_arm_cycles(const struct pmustall_core *core, __u64 config)
{
	return config == ARM_CYCLES || (config == ARM_V7_CYCLES && core->version < PMUSTALL_ARM_V3);
}

/* An event that a core lacks counts nothing, without any fault. Of its own events it says nothing. */
static __u64 arm_general_counters(const struct pmustall_core *core, __u64 config)
{
	bool extended = config >= ARM_EXTENDED_EVENTS;
	__u64 bit = config - (extended ? ARM_EXTENDED_EVENTS : 0);

	/* CHAIN would count the overflows of whichever event is next to it. */
	if (config == ARM_CHAIN || (bit < 64 && core->absent_events[extended] >> bit & 1))
		return 0;
	if (is_arm_cycles(core, config) &&
	    (config != ARM_CYCLES || core->version < PMUSTALL_ARM_V2))
		return 0;
	return PMUSTALL_GENERAL_COUNTERS;
}

/* Beyond cycles and instructions a code has a meaning for each counter: PIC0's, if both would do. */
static __u64 sparc_counters(const struct pmustall_encoding *encoding)
{
	if (encoding->config <= SPARC_INSTRUCTIONS)
		return PMUSTALL_GENERAL_COUNTERS;
	return (encoding->counters & 0x3) == 0x2 ? 0x2 : 0x1;
}

__u64 pmustall_fixed_counter(const struct pmustall_core *core, __u64 config)
{
	if (core->backend == PMUSTALL_BACKEND_ARM)
		return is_arm_cycles(core, config) ? PMUSTALL_FIXED(0) : 0;
	return core->backend == PMUSTALL_BACKEND_INTEL ? intel_fixed_counter(config) : 0;
}

bool pmustall_is_dense(const struct pmustall_core *core, __u64 config)
{
	if (core->backend == PMUSTALL_BACKEND_AMD)
		return config == X86_INSTRUCTIONS || config == AMD_CYCLES;
	if (core->backend == PMUSTALL_BACKEND_ARM)
		return config == ARM_INSTRUCTIONS || is_arm_cycles(core, config);
	return pmustall_fixed_counter(core, config) & INTEL_DENSE;
}

static __u64 allowed_bits(const struct pmustall_core *core)
{
	switch (core->backend) {
	case PMUSTALL_BACKEND_INTEL:
		return X86_EVENT_BITS | core->optional_bits;
	case PMUSTALL_BACKEND_AMD:
		return AMD_EVENT_BITS;
	case PMUSTALL_BACKEND_ARM:
		if (core->version >= PMUSTALL_ARM_V3P1)
			return 0xffff;
		return core->version >= PMUSTALL_ARM_V3 ? 0x3ff : 0xff;
	case PMUSTALL_BACKEND_SPARC:
		return 0xf;
	default:
		return ~0ULL;
	}
}

static __u64 general_counters(const struct pmustall_core *core,
			      const struct pmustall_encoding *encoding)
{
	__u64 config = encoding->config;

	switch (core->backend) {
	case PMUSTALL_BACKEND_INTEL:
		return intel_general_counters(core, config);
	case PMUSTALL_BACKEND_AMD:
		return amd_counters(core, config);
	case PMUSTALL_BACKEND_ARM:
		return arm_general_counters(core, config);
	case PMUSTALL_BACKEND_SPARC:
		return sparc_counters(encoding);
	default:
		return PMUSTALL_GENERAL_COUNTERS;
	}
}

enum pmustall_reason pmustall_demand_for(const struct pmustall_core *core,
					 const struct pmustall_encoding *encoding,
					 struct pmustall_demand *demand, __u64 *excess)
{
	__u64 config = encoding->config;
	const struct extra_rule *rule = find_extra_rule(core, INTEL_CODE(config), 0);
	__u64 counters = general_counters(core, encoding) | pmustall_fixed_counter(core, config);

	*demand = (struct pmustall_demand){};
	*excess = config & ~allowed_bits(core);
	if (*excess)
		return PMUSTALL_REASON_ENCODING;
	/* An Intel event that only a fixed counter counts exists where that counter does. */
	if ((core->backend == PMUSTALL_BACKEND_INTEL && !(counters & core->counters)) ||
	    (core->backend == PMUSTALL_BACKEND_ARM && !counters))
		return PMUSTALL_REASON_EVENT_ABSENT;
	*excess = encoding->extra & ~(rule ? rule->bits : 0);
	if (*excess)
		return PMUSTALL_REASON_EXTRA;

	demand->counters = counters & core->counters & (encoding->counters ?: ~0ULL);
	demand->flags = needs_pair(core, config) ? PMUSTALL_DEMAND_PAIR : 0;
	if (rule) {
		demand->extra_register = rule->reg;
		demand->extra_value = encoding->extra;
	}
	return PMUSTALL_REASON_NONE;
}

/* UltraSPARC's two counters share their mode bits, as if those were an extra register. */
void pmustall_demand_modes(const struct pmustall_core *core, __u32 flags,
			   struct pmustall_demand *demand)
{
	if (core->backend != PMUSTALL_BACKEND_SPARC)
		return;
	demand->extra_register = SPARC_PCR;
	demand->extra_value = flags & (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL);
}
