// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's last branch records (LbrExtV2), from Zen 4 on: a stack whose first record is the newest.
 *
 * Many Zen 4 parts cannot freeze it. The way into the NMI handler would fill it with its
 * own branches, so on those parts only user code is recorded.
 */
#include <linux/bitfield.h>

#include "pmu/amd.h"
#include "pmu/x86_lbr.h"

#define EAX_HAS_LBR BIT(1)
#define EAX_CAN_FREEZE BIT(2)
#define EBX_DEPTH GENMASK(9, 4)

#define LBR_FILTER 0xc000010e
#define DEBUG_EXTENSIONS 0xc000010f
#define EXTENSIONS_LBR BIT_ULL(6)

#define LBR_FROM(age) (0xc0010300 + 2 * (age))
#define LBR_TO(age) (LBR_FROM(age) + 1)
#define LBR_ADDRESS_BITS 58
#define TO_ERRONEOUS BIT_ULL(61) /* erratum 1452 */
#define TO_VALID BIT_ULL(63) /* it retired, and was not on a wrong path */

#define LBR_RESOURCE BIT_ULL(PMUSTALL_FIRST_RESOURCE)

static unsigned int depth __ro_after_init;
static bool can_freeze __ro_after_init;

unsigned int pmustall_amd_lbr_detect(void)
{
	u32 features = cpuid_eax(AMD_LEAF_PERFMON);
	u64 value;

	if (!(features & EAX_HAS_LBR) || rdmsrq_safe(DEBUG_EXTENSIONS, &value))
		return 0;
	can_freeze = features & EAX_CAN_FREEZE;
	depth = min_t(u32, FIELD_GET(EBX_DEPTH, cpuid_ebx(AMD_LEAF_PERFMON)),
		      PMUSTALL_MAX_BRANCHES);
	return depth;
}

enum pmustall_reason pmustall_amd_lbr_plan(struct pmustall_plan *plan,
					   struct pmustall_refusal *refusal)
{
	u8 modes = lbr_wanted_modes(plan);

	if (!plan->branches)
		return PMUSTALL_REASON_NONE;
	if (!depth || (!can_freeze && !(modes & LBR_USER)))
		return PMUSTALL_REASON_NO_BRANCHES;
	lbr_assign(plan, can_freeze ? modes : modes & ~LBR_KERNEL, LBR_RESOURCE);
	return PMUSTALL_REASON_NONE;
}

bool pmustall_amd_lbr_works(struct pmustall_hw *hw)
{
	return depth && lbr_register_works(LBR_TO(0));
}

/*
 * A record is empty without the flags in its second half. Where the kernel is recorded, old
 * records move ahead of this loop, and its own branches push them off the end.
 */
void pmustall_amd_lbr_clear(struct pmustall_hw *hw)
{
	for (unsigned int age = 0; age < depth; age++)
		msr_put(LBR_TO(age), 0);
}

static void erase_records(struct pmustall_hw *hw)
{
	pmustall_amd_lbr_clear(hw);
	for (unsigned int age = 0; age < depth; age++)
		msr_put(LBR_FROM(age), 0);
}

static void take_registers(struct pmustall_hw *hw, struct amd_lbr *lbr)
{
	lbr->freezes = lbr->modes & LBR_KERNEL;
	lbr->saved_enable = msr_put_bits(DEBUG_EXTENSIONS, EXTENSIONS_LBR, 0);
	lbr->saved_filter = msr_get(LBR_FILTER);
	if (can_freeze)
		lbr->saved_freeze = msr_put_bits(LBR_DEBUGCTL, DEBUGCTL_FREEZE_LBR,
						 lbr->freezes ? DEBUGCTL_FREEZE_LBR : 0);
	erase_records(hw);
	msr_put(LBR_FILTER, lbr_filter(lbr->modes));
	msr_put(AMD_GLOBAL_ACK, AMD_STATUS_LBR_FROZEN);
	msr_put_bits(DEBUG_EXTENSIONS, EXTENSIONS_LBR, EXTENSIONS_LBR);
}

static void restore_registers(struct pmustall_hw *hw, struct amd_lbr *lbr)
{
	lbr->freezes = false;
	msr_put_bits(DEBUG_EXTENSIONS, EXTENSIONS_LBR, 0);
	erase_records(hw);
	if (can_freeze)
		msr_put_bits(LBR_DEBUGCTL, DEBUGCTL_FREEZE_LBR, lbr->saved_freeze);
	msr_put(LBR_FILTER, lbr->saved_filter);
	msr_put(AMD_GLOBAL_ACK, AMD_STATUS_LBR_FROZEN);
	msr_put_bits(DEBUG_EXTENSIONS, EXTENSIONS_LBR, lbr->saved_enable);
}

void pmustall_amd_lbr_set_modes(struct pmustall_hw *hw, u8 modes)
{
	struct amd_state *state = hw->state;

	if (state->lbr.modes)
		restore_registers(hw, &state->lbr);
	state->lbr.modes = modes;
	if (modes)
		take_registers(hw, &state->lbr);
}

/* Returns how many are left of the records. */
static unsigned int read_records(struct pmustall_branch *branches, bool show_kernel)
{
	unsigned int sign = min(boot_cpu_data.x86_virt_bits, LBR_ADDRESS_BITS) - 1, nr = 0;

	for (unsigned int age = 0; age < depth; age++) {
		u64 to = msr_get(LBR_TO(age)), from;
		/* Not in place: user space can read the ring before a record is published. */
		struct pmustall_branch branch;

		if ((to & (TO_VALID | TO_ERRONEOUS)) != TO_VALID)
			continue;
		from = msr_get(LBR_FROM(age));
		branch = (struct pmustall_branch){
			.from = sign_extend64(from, sign),
			.to = sign_extend64(to, sign),
			.flags = lbr_branch_flags(from),
		};
		if (lbr_censor(&branch, show_kernel))
			branches[nr++] = branch;
	}
	return nr;
}

void *pmustall_amd_lbr_add_section(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
				   struct pmustall_sample *sample, void *end)
{
	const struct amd_state *state = hw->state;
	bool show_kernel = state->lbr.modes & LBR_KERNEL && !hwc->user_only;
	/* The event counts kernel code that the records leave out. */
	bool partial = !show_kernel && !hwc->user_only;
	struct pmustall_section *section = end;
	unsigned int nr = 0;

	/* Every sample of a long system call would repeat the branches before it. */
	if (!partial || sample->mode == PMUSTALL_MODE_USER)
		nr = read_records((void *)(section + 1), show_kernel);
	return lbr_end_section(section, nr, state->lbr.freezes || partial);
}
