/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What Intel's and AMD's last branch records have in common.
 *
 * Freezing acts when the PMI is requested, not when it arrives, so frozen records
 * miss the skid. For user-only events we filter out the kernel instead, and leave
 * them running: the handler then adds nothing.
 */
#ifndef PMUSTALL_X86_LBR_H
#define PMUSTALL_X86_LBR_H

#include "pmu/x86.h"

/* pmustall_setup.branches */
#define LBR_ON BIT(0)
#define LBR_USER BIT(1)
#define LBR_KERNEL BIT(2)
#define LBR_FREEZE BIT(3) /* even without the kernel's branches */
#define LBR_UNREPORTED BIT(4) /* they serve the back end, and get no section */

#define LBR_DEBUGCTL 0x1d9
#define DEBUGCTL_FREEZE_LBR BIT_ULL(11)
#define LBR_MISPREDICTED BIT_ULL(63)

/* One filter serves all of a measurement's events. */
static inline u8 lbr_wanted_modes(const struct pmustall_plan *plan)
{
	u8 modes = LBR_ON;

	for (unsigned int i = 0; i < plan->nr; i++) {
		const struct pmustall_hw_event *hwc = &plan->events[i];

		modes |= hwc->kernel_only ? 0 : LBR_USER;
		modes |= hwc->user_only || hwc->hides_kernel ? 0 : LBR_KERNEL;
	}
	return modes;
}

static inline void lbr_assign(struct pmustall_plan *plan, u8 modes, u64 resource)
{
	for (unsigned int i = 0; i < plan->nr; i++) {
		plan->events[i].setup.branches = modes;
		plan->events[i].setup.needs |= resource;
	}
}

/* For the filter register, in which a set bit suppresses. */
static inline u64 lbr_filter(u8 modes)
{
	return (modes & LBR_KERNEL ? 0 : BIT(0)) | (modes & LBR_USER ? 0 : BIT(1));
}

/* A hypervisor may let the registers be read, and ignore what is written. */
static inline bool lbr_register_works(u32 reg)
{
	u64 before, after;
	bool works;

	if (rdmsrq_safe(reg, &before))
		return false;
	works = !wrmsrq_safe(reg, before ^ 1) && !rdmsrq_safe(reg, &after) && after != before;
	wrmsrq_safe(reg, before);
	return works;
}

/* For a register whose other bits the kernel uses. Returns what @mask's were. */
static inline u64 msr_put_bits(u32 reg, u64 mask, u64 bits)
{
	u64 before = msr_get(reg);

	msr_put(reg, (before & ~mask) | bits);
	return before & mask;
}

static inline u32 lbr_branch_flags(u64 word)
{
	return word & LBR_MISPREDICTED ? PMUSTALL_BRANCH_MISPREDICTED : PMUSTALL_BRANCH_PREDICTED;
}

/*
 * The filter goes by where a branch ends, so a return from the kernel passes it. Returns
 * whether anything is left of the record.
 */
static inline bool lbr_censor(struct pmustall_branch *branch, bool show_kernel)
{
	if (!show_kernel && (s64)branch->from < 0)
		branch->from = 0;
	if (!show_kernel && (s64)branch->to < 0)
		branch->to = 0;
	return branch->from || branch->to;
}

/* Puts the header before @nr records, and returns their end. */
static inline void *lbr_end_section(struct pmustall_section *section, unsigned int nr, bool frozen)
{
	size_t size = sizeof(*section) + nr * sizeof(struct pmustall_branch);

	*section = (struct pmustall_section){
		.type = PMUSTALL_SECTION_BRANCHES,
		.size = size,
		.nr = nr,
		.info = frozen,
	};
	return (void *)section + size;
}

#endif
