/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the Arm back end offer each other. */
#ifndef PMUSTALL_ARM_H
#define PMUSTALL_ARM_H

#include <linux/irqreturn.h>

#include "cpu.h"
#include "pmu/arm_regs.h"

/* The ABI gives the cycle counter bit 32, and the hardware bit 31. */
#define ARM_CYCLES_BIT BIT_ULL(PMUSTALL_COUNTER_FIXED)

static inline unsigned int arm_index(unsigned int counter)
{
	return min_t(unsigned int, counter, ARM_CYCLE_COUNTER);
}

static inline u64 arm_abi_mask(u32 mask)
{
	return (mask & ~BIT(ARM_CYCLE_COUNTER)) | (mask >> ARM_CYCLE_COUNTER ? ARM_CYCLES_BIT : 0);
}

/* Refusals and notices name a register by its AArch64 encoding, op0 to op2. */
enum arm_register_name {
	NAME_PMINTENSET = 0xc4f1,
	NAME_PMCR = 0xdce0,
	NAME_PMCNTENSET = 0xdce1,
	NAME_PMCCNTR = 0xdce8,
	NAME_PMEVCNTR0 = 0xdf40,
	NAME_PMEVTYPER0 = 0xdf60, /* the last of them is PMCCFILTR */
};

/* arm.c: the registers */

/* NULL if there is no PMU, or no interrupt for it. May sleep. */
const struct pmustall_pmu *pmustall_arm_detect(void);

/* Handles the overflow interrupt on a CPU that is measuring. */
void pmustall_arm_interrupt(struct pmustall_cpu *cpu);

/* Around an idle state that loses the registers. */
void pmustall_arm_power_down(struct pmustall_cpu *cpu);
void pmustall_arm_power_up(struct pmustall_cpu *cpu);

/* arm_events.c: what each CPU can count. These serve the operations of the same names. */

void pmustall_arm_probe(struct pmustall_caps *caps);
enum pmustall_reason pmustall_arm_translate(const struct pmustall_cpu *cpu,
					    const struct pmustall_event *event,
					    const struct pmustall_encoding *encoding,
					    struct pmustall_hw_event *hw,
					    struct pmustall_refusal *refusal);
void pmustall_arm_bind(const struct pmustall_cpu *cpu, struct pmustall_slot *slot);

/* arm_claim.c: getting the counters and their interrupt from perf */

bool pmustall_arm_find_interrupt(void);
enum pmustall_reason pmustall_arm_claim(void);
void pmustall_arm_release(void);
enum pmustall_reason pmustall_arm_claim_cpu(struct pmustall_cpu *cpu);
void pmustall_arm_release_cpu(struct pmustall_cpu *cpu);

#endif
