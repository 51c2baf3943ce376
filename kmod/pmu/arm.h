/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the Arm back end offer each other. */
#ifndef PMUSTALL_ARM_H
#define PMUSTALL_ARM_H

#include <linux/irqreturn.h>

#include "hw.h"
#include "pmu/arm_regs.h"

#define EVENT_SOFTWARE_INCREMENT 0x00
#define EVENT_CYCLES 0x11
#define EVENT_STALL 0x3c
#define EVENT_STALL_SLOT_BACKEND 0x3d
#define EVENT_STALL_SLOT 0x3f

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
void pmustall_arm_interrupt(struct pmustall_hw *hw);

/* Around an idle state that loses the registers. */
void pmustall_arm_power_down(struct pmustall_hw *hw);
void pmustall_arm_power_up(struct pmustall_hw *hw);

/* With interrupts off. In between, events that exclude guests count nothing at EL0 or EL1. */
void pmustall_arm_set_in_guest(struct pmustall_hw *hw, bool in_guest);

/* arm_events.c: what each CPU can count. These serve the operations of the same names. */

void pmustall_arm_probe(struct pmustall_caps *caps);
enum pmustall_reason pmustall_arm_translate(unsigned int cpu, const struct pmustall_event *event,
					    const struct pmustall_encoding *encoding,
					    struct pmustall_setup *setup,
					    struct pmustall_refusal *refusal);
void pmustall_arm_bind(unsigned int cpu, struct pmustall_hw_event *hwc);

/* arm_claim.c: getting the counters and their interrupt */

/* Whether any CPU's overflow interrupt can be had, and then whether CPU @id's can. */
bool pmustall_arm_find_interrupt(void);
bool pmustall_arm_has_interrupt(unsigned int id);
enum pmustall_reason pmustall_arm_claim(void);
void pmustall_arm_release(void);
enum pmustall_reason pmustall_arm_claim_cpu(struct pmustall_hw *hw);
void pmustall_arm_release_cpu(struct pmustall_hw *hw);

/* arm_driver.c: perf's driver */

/* What the drivers say of the CPUs that are online when the module is loaded. */
struct arm_survey {
	bool has_driver;
	struct cpumask without_interrupt; /* no driver has the CPU, or its driver has none */
	struct cpumask hides_slots; /* STALL_SLOT counts, although PMCEID does not list it */
};

extern struct arm_survey pmustall_arm_survey;

void pmustall_arm_survey_drivers(void);

/* Sets hw->placeholder, and stands in for its driver until pmustall_arm_unhook_drivers(). */
enum pmustall_reason pmustall_arm_shut_out_perf(struct pmustall_hw *hw);
void pmustall_arm_unhook_drivers(void);

/* arm_guests.c: leaving KVM's guests out */

int pmustall_arm_watch_guests(void);
void pmustall_arm_unwatch_guests(void);

#endif
