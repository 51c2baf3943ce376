/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's architectural perfmon, version 2 and later: shared by the intel*.c files. */
#ifndef PMUSTALL_INTEL_H
#define PMUSTALL_INTEL_H

#include "pmu/x86.h"
#include "precise.h"

#define INTEL_FIXED_CTRL 0x38d
#define INTEL_GLOBAL_STATUS 0x38e
#define INTEL_GLOBAL_CTRL 0x38f
#define INTEL_GLOBAL_ACK 0x390
#define INTEL_METRICS 0x329
#define INTEL_PEBS_ENABLE 0x3f1

#define INTEL_MAX_GENERAL 16
#define INTEL_FIXED_COUNTERS GENMASK_ULL(PMUSTALL_COUNTER_METRICS - 1, PMUSTALL_COUNTER_FIXED)
#define INTEL_SLOTS_COUNTER (PMUSTALL_COUNTER_FIXED + 3)
#define INTEL_METRIC_COUNTERS \
	GENMASK_ULL(PMUSTALL_COUNTER_METRICS + INTEL_NR_METRICS - 1, PMUSTALL_COUNTER_METRICS)

#define INTEL_TOPDOWN_COUNTERS (BIT_ULL(INTEL_SLOTS_COUNTER) | INTEL_METRIC_COUNTERS)

#define INTEL_RDPMC_FIXED BIT(30)
#define INTEL_RDPMC_METRICS BIT(29)
#define INTEL_STATUS_LBR_FROZEN BIT_ULL(58)
#define INTEL_STATUS_PEBS BIT_ULL(62)

#define INTEL_PEBS_ADAPTIVE 4 /* the first such format */

/* The registers that an event can need beside its select; rules.c lists them. */
#define INTEL_MAX_EXTRAS 4

/* Each of those has one user at a time, as do the branch records. */
#define INTEL_EXTRA_RESOURCE(n) BIT_ULL(PMUSTALL_FIRST_RESOURCE + (n))
#define INTEL_EXTRA_RESOURCES (INTEL_EXTRA_RESOURCE(INTEL_MAX_EXTRAS) - INTEL_EXTRA_RESOURCE(0))
#define INTEL_LBR_RESOURCE INTEL_EXTRA_RESOURCE(INTEL_MAX_EXTRAS)

/* When in the handler LVTPC may be unmasked; too early gives spurious NMIs. */
enum intel_unmask {
	INTEL_UNMASK_EARLY,
	INTEL_UNMASK_MIDDLE,
	INTEL_UNMASK_LATE
};

enum intel_lbr_kind {
	INTEL_LBR_NONE,
	INTEL_LBR_CORE,
	INTEL_LBR_FILTERED,
	INTEL_LBR_ARCH
};

struct intel_caps {
	u64 counters;
	u64 counter_mask;
	u64 fixed_mask;
	u64 optional_bits; /* as in struct pmustall_core */
	u32 absent_events; /* a bit for each architectural event */
	u8 version;
	bool full_width;
	bool small_core;
	u8 unmask; /* enum intel_unmask */
	u8 lbr_kind; /* enum intel_lbr_kind */
	u8 lbr_format;
	u8 lbr_depth;
	u8 pebs_format;
	bool pebs_traps; /* a record has the state after its instruction */
	bool pebs_groups; /* records can have more than the basic group */
	const struct pebs_core *pebs; /* NULL if we do not know the core's */
	u64 foreign_pebs; /* while the CPU is claimed: the held counters that use it */
};

struct intel_extra {
	u32 reg;
	u64 saved;
	u64 value;
};

struct intel_lbr {
	u64 saved_debugctl;
	u64 saved_control;
	u64 saved_depth;
	u8 modes; /* LBR_*; 0 while the registers are not ours */
	bool freezes;
};

/* The slots counter and PERF_METRICS are zeroed at each read, so their totals live here. */
struct intel_metrics {
	bool on;
	u64 totals[1 + INTEL_NR_METRICS];
};

/* All zero while no precise event is loaded. */
struct intel_pebs {
	struct pebs_area *area;
	u64 counters;
	u64 paired; /* among them, those with an auxiliary event on the next counter */
	u64 enable;
	const void *record; /* of the sample that is being taken */
	bool froze_branches; /* the buffer's first record did, and no other counter */
	u64 saved_area;
	u64 saved_enable;
	u64 saved_groups;
};

struct intel_state {
	u64 interrupting; /* the loaded counters whose overflow raises the PMI */
	bool has_more; /* the handler must also look at the branch records or at PEBS */
	bool indirect; /* a count takes more than reading its register */
	u64 running_ctrl; /* GLOBAL_CTRL, outside the interrupt */
	u64 stopped_ctrl; /* the bits of the held counters */
	struct intel_caps caps;
	u64 fixed_ctrl;
	u64 selected; /* general counters whose select is enabled */
	/* What the loaded events need: a select and an extra register each, FIXED_CTRL and PEBS's. */
	unsigned int nr_settings;
	struct x86_setting settings[2 * INTEL_MAX_GENERAL + 4];

	u64 ctrl_before_placeholder; /* GLOBAL_CTRL */
	u32 lvtpc_before_placeholder;
	u64 saved_global_ctrl;
	u64 saved_fixed_ctrl;
	u64 saved_selects[INTEL_MAX_GENERAL];
	unsigned int nr_extras;
	struct intel_extra extras[INTEL_MAX_EXTRAS];
	struct intel_lbr lbr;
	struct intel_metrics metrics;
	struct intel_pebs pebs;
};

/* Adds a register to those that the audit checks. */
static inline void intel_expect(struct intel_state *intel, u32 reg, u64 value)
{
	intel->settings[intel->nr_settings++] = (struct x86_setting){ reg, value };
}

/* Whether this is family 6 and one of an array of model numbers. */
#define INTEL_MODEL_IS(models) intel_model_is(models, sizeof(models))

static inline bool intel_model_is(const u8 *models, size_t nr)
{
	return boot_cpu_data.x86 == 6 && memchr(models, boot_cpu_data.x86_model, nr);
}

static inline bool intel_is_nehalem_or_westmere(void)
{
	static const u8 models[] = { 0x1a, 0x1e, 0x1f, 0x2e, 0x25, 0x2c, 0x2f };

	return INTEL_MODEL_IS(models);
}

/* A fixed counter's four bits of FIXED_CTR_CTRL. */
#define FIXED_KERNEL BIT(0)
#define FIXED_USER BIT(1)
#define FIXED_ANY_THREAD BIT(2)
#define FIXED_INTERRUPT BIT(3)
#define FIXED_BOTH_MODES (FIXED_KERNEL | FIXED_USER)
#define FIXED_FIELD 0xf

static inline u64 intel_fixed_field(unsigned int counter, u64 bits)
{
	return bits << 4 * (counter - PMUSTALL_COUNTER_FIXED);
}

/* intel_caps.c */
DECLARE_PER_CPU(struct intel_caps, pmustall_intel_caps);
void pmustall_intel_probe(struct pmustall_caps *caps);
struct pmustall_core pmustall_intel_core(const struct intel_caps *caps);
/* Whether PEBS can be used. If not, @why is an enum pmustall_imprecision. */
bool pmustall_intel_has_pebs(const struct intel_caps *caps, u64 *why);

static inline u32 intel_select_msr(const struct intel_caps *caps, unsigned int counter)
{
	return caps->version >= 6 ? 0x1901 + 4 * counter : 0x186 + counter;
}

static inline u32 intel_counter_msr(const struct intel_caps *caps, unsigned int counter)
{
	unsigned int fixed = counter - PMUSTALL_COUNTER_FIXED;

	if (counter >= PMUSTALL_COUNTER_FIXED)
		return caps->version >= 6 ? 0x1980 + 4 * fixed : 0x309 + fixed;
	if (caps->version >= 6)
		return 0x1900 + 4 * counter;
	return (caps->full_width ? 0x4c1 : 0xc1) + counter;
}

static inline u32 intel_rdpmc_index(unsigned int counter)
{
	if (counter >= PMUSTALL_COUNTER_FIXED)
		return INTEL_RDPMC_FIXED | (counter - PMUSTALL_COUNTER_FIXED);
	return counter;
}

/* intel_events.c */
enum pmustall_reason pmustall_intel_translate(unsigned int cpu, const struct pmustall_event *event,
					      const struct pmustall_encoding *encoding,
					      struct pmustall_setup *setup,
					      struct pmustall_refusal *refusal);

enum pmustall_reason pmustall_intel_refine(struct pmustall_plan *plan,
					   struct pmustall_refusal *refusal);

/* intel_smt.c */
int pmustall_intel_sibling(unsigned int cpu);
enum pmustall_reason pmustall_intel_share_core(struct pmustall_plan *plan,
					       struct pmustall_refusal *refusal);
bool pmustall_intel_sibling_uses_extras(unsigned int cpu);

/* intel_claim.c: finding out whose the registers are, and saving and restoring them */
enum pmustall_reason pmustall_intel_claim_cpu(struct pmustall_hw *hw);
void pmustall_intel_release_cpu(struct pmustall_hw *hw);
void pmustall_intel_save(struct pmustall_hw *hw);
void pmustall_intel_restore(struct pmustall_hw *hw);
u64 pmustall_intel_find_dead(struct pmustall_hw *hw);

/* intel_metrics.c */
enum pmustall_reason pmustall_metrics_plan(struct pmustall_plan *plan,
					   struct pmustall_refusal *refusal);
void pmustall_metrics_clear(struct intel_state *intel);
void pmustall_metrics_latch(struct pmustall_hw *hw);

static inline u64 *intel_metric_total(struct intel_state *intel, unsigned int counter)
{
	if (counter == INTEL_SLOTS_COUNTER)
		return &intel->metrics.totals[0];
	return &intel->metrics.totals[1 + counter - PMUSTALL_COUNTER_METRICS];
}

/* intel_lbr.c */
void pmustall_lbr_probe(struct intel_caps *caps, u64 perf_capabilities);
enum pmustall_reason pmustall_lbr_plan(struct pmustall_plan *plan);
bool pmustall_lbr_works(struct pmustall_hw *hw);
/* Takes the registers, changes what they record, or with 0 gives them back. */
void pmustall_lbr_set_modes(struct pmustall_hw *hw, u8 modes);
void pmustall_lbr_thaw(struct pmustall_hw *hw);
void pmustall_lbr_clear(struct pmustall_hw *hw);
void *pmustall_lbr_add_section(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
			       void *end);
/* Of the legacy records. */
struct pmustall_branch pmustall_lbr_newest(const struct intel_state *intel);

/* intel_pebs.c. The first two need the counters stopped, and selects change only between them. */
void pmustall_pebs_release(struct pmustall_hw *hw);
void pmustall_pebs_program(struct pmustall_hw *hw);
void pmustall_pebs_withhold(struct pmustall_hw *hw);
/* Takes a sample for each record. Returns the number of interrupts that they account for. */
unsigned int pmustall_pebs_drain(struct pmustall_hw *hw, bool froze_branches);
void *pmustall_pebs_add_sections(const struct intel_state *intel,
				 const struct pmustall_hw_event *hwc, void *end);
/* After an update that found @wrapped past zero: a register that someone has changed, or 0. */
u32 pmustall_pebs_audit(struct pmustall_hw *hw, u64 wrapped);

/* A record resets its counter, which may have been read while it counted on and waited. */
static __always_inline u64 intel_read_precise(struct pmustall_hw *hw,
					      const struct pmustall_hw_event *hwc)
{
	u64 raw = x86_read(hw, hwc);

	return hwc_has_wrapped(hwc, hwc->previous) ? max(raw, hwc->previous) : raw;
}

/* intel_rewind.c: the instruction that ran before the one at @next, or 0 if it cannot be told. */
u64 pmustall_pebs_rewind(const struct intel_state *intel, u64 next);

#endif
