// SPDX-License-Identifier: GPL-2.0
/* Intel's last branch records, legacy and architectural. Core 2 has no filter, and must freeze. */
#include <linux/bitfield.h>

#include "pmu/intel.h"
#include "pmu/x86_lbr.h"

#define DEBUGCTL_LBR BIT_ULL(0)
#define DEBUGCTL_OURS (DEBUGCTL_LBR | DEBUGCTL_FREEZE_LBR)

#define LBR_SELECT 0x1c8
#define LBR_TOP 0x1c9

#define ARCH_LBR_CONTROL 0x14ce
#define CONTROL_ENABLE BIT(0)
#define CONTROL_KERNEL BIT(1)
#define CONTROL_USER BIT(2)
#define CONTROL_ALL_BRANCHES GENMASK(22, 16)
#define ARCH_LBR_DEPTH 0x14cf
#define LEAF_ARCH_LBR 0x1c

#define INFO_CYCLES_VALID BIT_ULL(60) /* architectural only */
#define INFO_CYCLES GENMASK_ULL(15, 0)

/* PERF_CAPABILITIES bits 5:0. The first two hold no plain 64-bit address. */
enum lbr_format {
	FORMAT_32_BIT,
	FORMAT_LINEAR,
	FORMAT_EFFECTIVE,
	FORMAT_FLAGS,
	FORMAT_FLAGS_TSX,
	FORMAT_INFO,
	FORMAT_CYCLES,
	FORMAT_INFO_2,
};

static const struct {
	u32 from, to, info;
} registers[] = {
	[INTEL_LBR_CORE] = { 0x40, 0x60 },
	[INTEL_LBR_FILTERED] = { 0x680, 0x6c0, 0xdc0 },
	[INTEL_LBR_ARCH] = { 0x1500, 0x1600, 0x1200 },
};

static void probe_architectural(struct intel_caps *caps)
{
	const u32 filters = BIT(0) | BIT(1); /* by privilege, and by kind */
	u32 depths, features, unused;
	u64 value;

	cpuid_count(LEAF_ARCH_LBR, 0, &depths, &features, &unused, &unused);
	depths &= GENMASK(PMUSTALL_MAX_BRANCHES / 8 - 1, 0);
	if (!depths || (features & filters) != filters || rdmsrq_safe(ARCH_LBR_CONTROL, &value))
		return;
	caps->lbr_kind = INTEL_LBR_ARCH;
	caps->lbr_depth = 8 * fls(depths);
}

/* Nothing enumerates the legacy records, so the depth is how many registers can be read. */
static void probe_legacy(struct intel_caps *caps)
{
	u64 value;

	if (caps->lbr_format == FORMAT_32_BIT || caps->lbr_format > FORMAT_INFO_2 ||
	    rdmsrq_safe(LBR_TOP, &value))
		return;
	for (unsigned int depth = PMUSTALL_MAX_BRANCHES; depth >= 4; depth /= 2) {
		u8 kind = depth >= 16 ? INTEL_LBR_FILTERED : INTEL_LBR_CORE;

		if (!rdmsrq_safe(registers[kind].from + depth - 1, &value) &&
		    !rdmsrq_safe(registers[kind].to + depth - 1, &value)) {
			caps->lbr_kind = kind;
			caps->lbr_depth = depth;
			return;
		}
	}
}

void pmustall_lbr_probe(struct intel_caps *caps, u64 perf_capabilities)
{
	caps->lbr_format = FIELD_GET(GENMASK(5, 0), perf_capabilities);
	if (boot_cpu_has(X86_FEATURE_ARCH_LBR))
		probe_architectural(caps);
	else
		probe_legacy(caps);
}

static bool must_rewind(const struct pmustall_plan *plan, const struct intel_caps *caps)
{
	for (unsigned int i = 0; i < plan->nr; i++)
		if (plan->events[i].precision)
			return caps->pebs_format == 1 && caps->pebs_traps && caps->lbr_depth;
	return false;
}

enum pmustall_reason pmustall_lbr_plan(struct pmustall_plan *plan)
{
	const struct intel_caps *caps = per_cpu_ptr(&pmustall_intel_caps, plan->cpu);
	u8 extra = must_rewind(plan, caps) ? LBR_FREEZE : 0;

	if (!plan->branches && !extra)
		return PMUSTALL_REASON_NONE;
	if (!caps->lbr_depth)
		return PMUSTALL_REASON_NO_BRANCHES;
	extra |= plan->branches ? 0 : LBR_UNREPORTED;
	lbr_assign(plan, lbr_wanted_modes(plan) | extra, INTEL_LBR_RESOURCE);
	return PMUSTALL_REASON_NONE;
}

bool pmustall_lbr_works(struct pmustall_hw *hw)
{
	const struct intel_caps *caps = this_cpu_ptr(&pmustall_intel_caps);

	return caps->lbr_depth && lbr_register_works(registers[caps->lbr_kind].to);
}

static void set_debugctl(u64 bits)
{
	msr_put_bits(LBR_DEBUGCTL, DEBUGCTL_OURS, bits);
}

static u64 debugctl_bits(const struct intel_state *intel)
{
	return (intel->caps.lbr_kind == INTEL_LBR_ARCH ? 0 : DEBUGCTL_LBR) |
	       (intel->lbr.freezes ? DEBUGCTL_FREEZE_LBR : 0);
}

static void erase_records(const struct intel_caps *caps)
{
	/* Writing the depth clears every record. */
	if (caps->lbr_kind == INTEL_LBR_ARCH) {
		msr_put(ARCH_LBR_DEPTH, caps->lbr_depth);
		return;
	}
	for (unsigned int i = 0; i < caps->lbr_depth; i++)
		msr_put(registers[caps->lbr_kind].from + i, 0);
}

/* Any debug exception turns recording off: a single step, a watchpoint or a bus lock. */
static bool is_recording(const struct intel_caps *caps)
{
	if (caps->lbr_kind == INTEL_LBR_ARCH)
		return msr_get(ARCH_LBR_CONTROL) & CONTROL_ENABLE;
	return msr_get(LBR_DEBUGCTL) & DEBUGCTL_LBR;
}

static void start_recording(const struct intel_state *intel)
{
	if (intel->caps.lbr_kind == INTEL_LBR_ARCH)
		msr_put(ARCH_LBR_CONTROL,
			CONTROL_ENABLE | CONTROL_ALL_BRANCHES |
				(intel->lbr.modes & LBR_USER ? CONTROL_USER : 0) |
				(intel->lbr.modes & LBR_KERNEL ? CONTROL_KERNEL : 0));
	set_debugctl(debugctl_bits(intel));
}

void pmustall_lbr_clear(struct pmustall_hw *hw)
{
	const struct intel_state *intel = hw->state;

	erase_records(&intel->caps);
	if (!is_recording(&intel->caps))
		start_recording(intel);
}

static void take_registers(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;
	struct intel_lbr *lbr = &intel->lbr;

	lbr->freezes = lbr->modes & (LBR_KERNEL | LBR_FREEZE) ||
		       intel->caps.lbr_kind == INTEL_LBR_CORE;
	lbr->saved_debugctl = msr_get(LBR_DEBUGCTL) & DEBUGCTL_OURS;
	if (intel->caps.lbr_kind == INTEL_LBR_ARCH) {
		lbr->saved_control = msr_get(ARCH_LBR_CONTROL);
		lbr->saved_depth = msr_get(ARCH_LBR_DEPTH);
	} else if (intel->caps.lbr_kind == INTEL_LBR_FILTERED) {
		lbr->saved_control = msr_get(LBR_SELECT);
		msr_put(LBR_SELECT, lbr_filter(lbr->modes));
	}
	erase_records(&intel->caps);
	start_recording(intel);
	pmustall_lbr_thaw(hw);
}

static void restore_registers(struct pmustall_hw *hw)
{
	struct intel_state *intel = hw->state;

	intel->lbr.freezes = false;
	set_debugctl(intel->lbr.saved_debugctl);
	if (intel->caps.lbr_kind == INTEL_LBR_ARCH) {
		msr_put(ARCH_LBR_CONTROL, intel->lbr.saved_control);
		msr_put(ARCH_LBR_DEPTH, intel->lbr.saved_depth);
		return;
	}
	if (intel->caps.lbr_kind == INTEL_LBR_FILTERED)
		msr_put(LBR_SELECT, intel->lbr.saved_control);
	erase_records(&intel->caps);
}

void pmustall_lbr_set_modes(struct pmustall_hw *hw, u8 modes)
{
	struct intel_state *intel = hw->state;

	if (intel->lbr.modes)
		restore_registers(hw);
	intel->lbr.modes = modes;
	if (modes)
		take_registers(hw);
}

void pmustall_lbr_thaw(struct pmustall_hw *hw)
{
	const struct intel_state *intel = hw->state;

	if (intel->caps.version >= 4)
		msr_put(INTEL_GLOBAL_ACK, INTEL_STATUS_LBR_FROZEN);
	else
		set_debugctl(debugctl_bits(intel));
}

static void read_branch(const struct intel_caps *caps, unsigned int index,
			struct pmustall_branch *branch)
{
	bool architectural = caps->lbr_kind == INTEL_LBR_ARCH;
	u64 from = msr_get(registers[caps->lbr_kind].from + index);
	u64 to = msr_get(registers[caps->lbr_kind].to + index);
	u64 flags = from;

	*branch = (struct pmustall_branch){ .from = from, .to = to };
	if (architectural || caps->lbr_format == FORMAT_INFO || caps->lbr_format == FORMAT_INFO_2) {
		flags = msr_get(registers[caps->lbr_kind].info + index);
		if (!architectural || flags & INFO_CYCLES_VALID)
			branch->cycles = FIELD_GET(INFO_CYCLES, flags);
	} else if (caps->lbr_format >= FORMAT_FLAGS) {
		branch->from = sign_extend64(from, 47);
		branch->to = sign_extend64(to, 47);
		branch->cycles = caps->lbr_format == FORMAT_CYCLES ? to >> 48 : 0;
	} else {
		return;
	}
	branch->flags = lbr_branch_flags(flags);
}

struct pmustall_branch pmustall_lbr_newest(const struct intel_state *intel)
{
	struct pmustall_branch branch;

	read_branch(&intel->caps, msr_get(LBR_TOP) & (intel->caps.lbr_depth - 1), &branch);
	return branch;
}

void *pmustall_lbr_add_section(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
			       void *end)
{
	const struct intel_state *intel = hw->state;
	const struct intel_caps *caps = &intel->caps;
	bool show_kernel = intel->lbr.modes & LBR_KERNEL && !hwc->user_only;
	bool architectural = caps->lbr_kind == INTEL_LBR_ARCH;
	unsigned int top = architectural ? 0 : msr_get(LBR_TOP);
	struct pmustall_section *section = end;
	struct pmustall_branch *branches = (void *)(section + 1);
	/* Before version 4, freezing too turns recording off, so that tells nothing. */
	bool stale = (caps->version >= 4 || !intel->lbr.freezes) && !is_recording(caps);
	unsigned int nr = 0;

	if (unlikely(stale))
		pmustall_lbr_clear(hw);
	for (unsigned int age = 0; !stale && age < caps->lbr_depth; age++) {
		/* Not in place: user space can read the ring before a record is published. */
		struct pmustall_branch branch;

		read_branch(caps, architectural ? age : (top - age) & (caps->lbr_depth - 1),
			    &branch);
		if (!branch.from)
			break;
		if (lbr_censor(&branch, show_kernel))
			branches[nr++] = branch;
	}
	return lbr_end_section(section, nr, intel->lbr.freezes);
}
