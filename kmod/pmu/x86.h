/* SPDX-License-Identifier: GPL-2.0 */
/* What the x86 back ends share: register access, the NMI, and keeping perf away. */
#ifndef PMUSTALL_X86_H
#define PMUSTALL_X86_H

#include <asm/apic.h>
#include <asm/nmi.h>

#include "overflow.h"
#include "refusal.h"
#include "rules.h"

/* The event-select bits that Intel and AMD have in common. */
#define SELECT_USER BIT_ULL(16)
#define SELECT_KERNEL BIT_ULL(17)
#define SELECT_INTERRUPT BIT_ULL(20)
#define SELECT_ENABLE BIT_ULL(22)

/* Counts on either vendor's general counters, in whichever mode the test runs. */
#define SELECT_TEST (0xc0 | SELECT_USER | SELECT_KERNEL | SELECT_ENABLE)

/* Visits the set bits of a counter mask, lowest first. */
#define for_each_bit(bit, mask) \
	for (u64 rest = (mask), bit; rest && ((bit) = __ffs64(rest), true); rest &= rest - 1)

const struct pmustall_pmu *pmustall_intel_detect(void);
const struct pmustall_pmu *pmustall_amd_detect(void);
const struct pmustall_pmu *pmustall_ibs_detect(void);

static __always_inline u64 msr_get(u32 msr)
{
	return __rdmsr(msr);
}

static __always_inline void msr_put(u32 msr, u64 value)
{
	native_wrmsrq(msr, value);
}

/* Cheaper than RDMSR. Should a hypervisor make it fault, it likewise warns and gives 0. */
static __always_inline u64 counter_get(u32 index)
{
	unsigned long low, high;

	asm volatile("1: rdpmc\n2:\n" _ASM_EXTABLE_TYPE(1b, 2b, EX_TYPE_RDMSR)
		     : "=a"(low), "=d"(high)
		     : "c"(index));
	return high << 32 | low;
}

static __always_inline u64 x86_read(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc)
{
	return counter_get(hwc->index);
}

static __always_inline void x86_write(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
				      u64 value)
{
	msr_put(hwc->reg, value);
}

/* In place of a back end's table, where every counter is known to be one register. */
static const struct pmustall_pmu x86_plain_counters __maybe_unused = {
	.read = x86_read,
	.write = x86_write,
};

static __always_inline u64 x86_update(struct pmustall_hw *hw)
{
	return pmustall_update_all(&x86_plain_counters, hw);
}

/* pmustall_locate(), without a call for 64-bit user code. */
static __always_inline void x86_locate(struct pmustall_site *site, struct pt_regs *regs)
{
	if (likely(regs->cs == __USER_CS))
		pmustall_locate_in_user(site, regs, 0);
	else
		pmustall_locate(site, regs);
}

static inline u64 select_for(const struct pmustall_event *event, u64 config)
{
	return config | SELECT_ENABLE | SELECT_INTERRUPT |
	       (event->flags & PMUSTALL_EVENT_EXCLUDE_USER ? 0 : SELECT_USER) |
	       (event->flags & PMUSTALL_EVENT_EXCLUDE_KERNEL ? 0 : SELECT_KERNEL);
}

/* A register, and what it must hold while the loaded events count. */
struct x86_setting {
	u32 reg;
	u64 value;
};

/* Returns a register that differs from its setting, or 0. */
static __always_inline u32 x86_find_changed(const struct x86_setting *settings, unsigned long nr)
{
	const struct x86_setting *setting = settings + nr;

	while (setting-- > settings)
		if (unlikely(msr_get(setting->reg) != setting->value))
			return setting->reg;
	return 0;
}

/* Long enough for the slowest counter, the reference clock, to move. */
#define TEST_LOOP_TURNS 1000

/* Two instructions a turn, which no compiler can unroll. */
static inline void run_test_loop(void)
{
	unsigned int turns = TEST_LOOP_TURNS;

	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc", "memory");
}

/* KVM adds the few instructions that it emulates even to a counter that the host does not run. */
static inline bool test_loop_was_counted(u64 instructions)
{
	return instructions >= TEST_LOOP_TURNS;
}

/*
 * Returns those of @counters that stay silent when @silent runs the test loop on them all.
 * One that counts alone is sound, but the host of this guest has too few to run it as well.
 */
static inline u64 pmustall_x86_find_dead(struct pmustall_hw *hw, u64 counters,
					 u64 (*silent)(struct pmustall_hw *hw, u64 counters))
{
	u64 dead = silent(hw, counters);

	hw->unusable.host_held = 0;
	for_each_bit(counter, dead)
		if (!silent(hw, BIT_ULL(counter)))
			hw->unusable.host_held |= BIT_ULL(counter);
	return dead;
}

/* x86_nmi.c */

/* This CPU's state that must outlive a measurement, since its last PMI may. */
struct pmustall_nmi_state {
	u32 lvtpc; /* what the APIC's entry should hold; 0 if we have not touched it */
	u32 saved_lvtpc;
	u32 owed; /* PMIs that may yet come for overflows that are already handled */
	u64 owed_until;
	u64 handled_at;
};

DECLARE_PER_CPU(struct pmustall_nmi_state, pmustall_nmi);

int pmustall_nmi_register(enum pmustall_source source, nmi_handler_t handler);

/* Waits for the PMIs that are owed. */
void pmustall_nmi_unregister(enum pmustall_source source);

void pmustall_lvtpc_save(void);
void pmustall_lvtpc_restore(void);

static inline u32 lvtpc_read(void)
{
	return apic->read(APIC_LVTPC) & ~APIC_SEND_PENDING;
}

/* Intel masks the entry at each delivery, and so do some hypervisors for AMD. */
static __always_inline void lvtpc_unmask(void)
{
	apic->write(APIC_LVTPC, APIC_DM_NMI);
}

/* If someone has stopped the entry from delivering NMIs: undoes that, and returns true. */
bool pmustall_lvtpc_repair(const struct pmustall_hw *hw);

/* @handled overflows were dealt with, and @delivered interrupts have come for them. */
void pmustall_nmi_settle(unsigned int handled, unsigned int delivered);

/* While @hw is busy: waits for the PMI of a counter that is past zero. False if none comes. */
bool pmustall_nmi_comes(const struct pmustall_hw *hw);

/* For a handler that finds no live CPU, a busy one, or no overflow. Returns its result. */
int pmustall_nmi_aside(struct pmustall_hw *hw, struct pt_regs *regs);

/* The result of a handler that dealt with @handled overflows. */
static __always_inline int pmustall_nmi_result(struct pmustall_hw *hw, struct pt_regs *regs,
					       unsigned int handled)
{
	if (unlikely(!handled))
		return pmustall_nmi_aside(hw, regs);
	__this_cpu_write(pmustall_nmi.handled_at, hw->site.time);
	if (unlikely(handled > 1))
		pmustall_nmi_settle(handled, 1);
	return handled;
}

/* x86_guest.c */

/*
 * Counted. Undo it with pmustall_guests_unwatch(), also after an error. A back end's audit
 * reports hw->withheld: a VM entry that fails has no exit tracepoint, and leaves it set.
 */
int pmustall_guests_watch(void);
void pmustall_guests_unwatch(void);

/* False if, while we watch, a hypervisor could enter a guest without our hearing of it. */
bool pmustall_guests_are_followed(void);

/* x86_rdpmc.c */

int pmustall_zeroing_watch(void);
void pmustall_zeroing_unwatch(void);

/* x86_reserve.c */

/* Shuts perf out of the counters, and installs @handler. */
enum pmustall_reason pmustall_x86_claim(nmi_handler_t handler);
void pmustall_x86_release(void);

/* False where a hypervisor announces a PMU whose registers, such as @msr, fault or read as 0. */
bool pmustall_x86_pmu_is_real(u32 msr);

/* Whether perf ignores the reservation, and must be held off on each CPU instead. */
bool pmustall_x86_needs_placeholder(void);

/* An exclusive perf event with raw @config on this CPU, or NULL if perf is in use there. */
struct perf_event *pmustall_x86_place_holder(unsigned int id, u64 config);

#endif
