/* SPDX-License-Identifier: GPL-2.0 */
/* AMD's core PMU: shared by amd.c and amd_lbr.c. */
#ifndef PMUSTALL_AMD_H
#define PMUSTALL_AMD_H

#include "pmu/x86.h"

#define AMD_GLOBAL_STATUS 0xc0000300
#define AMD_GLOBAL_CTRL 0xc0000301
#define AMD_GLOBAL_ACK 0xc0000302
#define AMD_STATUS_LBR_FROZEN BIT_ULL(58)
#define AMD_LEAF_PERFMON 0x80000022

#define AMD_MAX_COUNTERS 16

struct amd_lbr {
	u64 saved_enable;
	u64 saved_freeze;
	u64 saved_filter;
	u8 modes; /* LBR_*; 0 while the registers are not ours */
	bool freezes;
};

struct amd_state {
	u64 counters; /* the loaded ones */
	u64 selected; /* those and their merge partners */
	u64 running; /* those of them that do */
	u64 stopped_ctrl; /* PerfMonV2: the global bits of the held counters */
	struct amd_lbr lbr;
	struct x86_setting selects[AMD_MAX_COUNTERS]; /* of hw->loaded */
	u64 saved_global_ctrl;
	u64 saved_selects[AMD_MAX_COUNTERS];
};

/* amd_lbr.c */

/* With PerfMonV2 only. Returns the number of records, or 0. */
unsigned int pmustall_amd_lbr_detect(void);
enum pmustall_reason pmustall_amd_lbr_plan(struct pmustall_plan *plan,
					   struct pmustall_refusal *refusal);
bool pmustall_amd_lbr_works(struct pmustall_hw *hw);
/* Takes the registers, changes what they record, or with 0 gives them back. */
void pmustall_amd_lbr_set_modes(struct pmustall_hw *hw, u8 modes);
void pmustall_amd_lbr_clear(struct pmustall_hw *hw);
void *pmustall_amd_lbr_add_section(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
				   struct pmustall_sample *sample, void *end);

#endif
