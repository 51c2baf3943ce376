/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's PMU, and the events that are loaded on it, whichever measurements they belong to.
 *
 * Only that CPU changes it, so there is no lock. Interrupts are off for every change. An NMI
 * cannot be shut out, so the code also marks the PMU busy; an NMI that finds it so notes where
 * it landed, and pmustall_hw_leave() does its work. That protects the loaded contexts too.
 *
 * To change what is loaded: enter, audit, halt, remove and add events, load, leave.
 */
#ifndef PMUSTALL_HW_H
#define PMUSTALL_HW_H

#include <linux/irq_work.h>
#include <linux/percpu.h>
#include <linux/timekeeping.h>
#include <linux/timer.h>

#include "hw_event.h"
#include "site.h"

#define PMUSTALL_MAX_COUNTERS PMUSTALL_FIRST_RESOURCE

/* What a claim found on a CPU that it cannot use. */
struct pmustall_unusable {
	u64 held;
	u64 dead;
	u64 host_held; /* among the dead */
};

struct pmustall_held {
	u64 value;
	u32 reg;
};

struct pmustall_audit_timer {
	struct timer_list timer;
	struct pmustall_hw *hw;
};

struct pmustall_hw {
	const struct pmustall_pmu *pmu;
	void *state; /* the back end's */
	u32 cpu;

	bool busy;
	bool missed; /* an NMI came while busy, at missed_site */
	bool stranded; /* an overflow may have lost its interrupt */
	bool paused; /* the counters stand still for work of our own */
	bool counts_kernel; /* a loaded event does */
	bool samples; /* likewise */
	bool eventful; /* an event has had more than its count changed: READ must copy it all */

	/* Masks of counters. Unless halted or paused, running is active without withheld. */
	u64 active; /* loaded, and not of a sampling context whose target is away */
	u64 withheld; /* from the virtual machine that is about to run */
	u64 running;

	struct pmustall_site site;
	unsigned long audited_at; /* in jiffies; no counter was last read before that */
	struct perf_event *placeholder; /* the back end's exclusive event, if it needs one */

	unsigned int nr_loaded;
	struct pmustall_hw_event *loaded[PMUSTALL_MAX_COUNTERS];
	struct pmustall_hw_event *on_counter[PMUSTALL_MAX_COUNTERS]; /* valid for the loaded ones */
	struct hlist_head contexts; /* that are loaded; context.c keeps the list */

	unsigned int
		nr_users; /* between start and stop; the registers are ours while there are any */
	unsigned int nr_samplers; /* among them */
	struct pmustall_site missed_site;
	struct irq_work collector;
	struct pmustall_audit_timer lazy_audit, firm_audit;

	/* claim.c's: */
	unsigned int nr_claims;
	bool tested;
	bool branches_work;
	struct pmustall_unusable unusable;
	struct pmustall_held held_by[PMUSTALL_MAX_COUNTERS];
} ____cacheline_aligned;

/* For interrupt handlers and probes: this CPU's PMUs while they have users, else NULL. */
DECLARE_PER_CPU(struct pmustall_hw *, pmustall_live_hw[PMUSTALL_NR_SOURCES]);

static __always_inline struct pmustall_hw *pmustall_this_hw(enum pmustall_source source)
{
	return __this_cpu_read(pmustall_live_hw[source]);
}

/* Safe in an NMI. */
static inline u64 pmustall_now(void)
{
	return ktime_get_mono_fast_ns();
}

static inline void pmustall_note_held(struct pmustall_hw *hw, unsigned int counter, u32 reg,
				      u64 value)
{
	hw->unusable.held |= BIT_ULL(counter);
	hw->held_by[counter] = (struct pmustall_held){ value, reg };
}

static inline void pmustall_invalidate(struct pmustall_hw *hw, struct pmustall_hw_event *hwc)
{
	hwc_invalidate(hwc);
	hw->eventful = true;
}

/* Below, @pmu is hw->pmu. A back end passes its table, to have the calls inlined. */

static __always_inline void pmustall_write(const struct pmustall_pmu *pmu, struct pmustall_hw *hw,
					   struct pmustall_hw_event *hwc, u64 value)
{
	hwc->previous = value;
	pmu->write(hw, hwc, value);
	if (unlikely(hwc->page))
		hwc_publish(hwc);
}

/* Sets the counter to interrupt at the next sample if @sampling, or else only to report a wrap. */
static __always_inline void pmustall_reload(const struct pmustall_pmu *pmu, struct pmustall_hw *hw,
					    struct pmustall_hw_event *hwc, bool sampling)
{
	pmustall_write(pmu, hw, hwc, hwc_load_value(hwc, sampling ? hwc->left : S64_MAX));
}

/* Reads the counter, and adds the difference to the count if it is the target's. */
static __always_inline u64 pmustall_update(const struct pmustall_pmu *pmu, struct pmustall_hw *hw,
					   struct pmustall_hw_event *hwc)
{
	u64 raw = pmu->read(hw, hwc);

	if (unlikely(!hwc_advance(hwc, raw, hw->audited_at)))
		pmustall_invalidate(hw, hwc);
	return raw;
}

/* The same for all loaded counters. Returns those that are past zero. */
static __always_inline u64 pmustall_update_all(const struct pmustall_pmu *pmu,
					       struct pmustall_hw *hw)
{
	struct pmustall_hw_event **next = hw->loaded, **end = next + hw->nr_loaded;
	u64 wrapped = 0;

	while (next < end) {
		struct pmustall_hw_event *hwc = *next++;

		if (unlikely(hwc_has_wrapped(hwc, pmustall_update(pmu, hw, hwc))))
			wrapped |= BIT_ULL(hwc->counter);
	}
	return wrapped;
}

/* From an NMI: has the overflows collected shortly, should no interrupt come for them. */
static inline void pmustall_collect_soon(struct pmustall_hw *hw)
{
	hw->stranded = true;
	irq_work_queue(&hw->collector);
}

/* For an NMI that finds @hw busy. */
void pmustall_defer_interrupt(struct pmustall_hw *hw, struct pt_regs *regs);
void pmustall_hw_catch_up(struct pmustall_hw *hw);

/* Call with interrupts off. The barriers order us against an NMI on this CPU. */
static inline void pmustall_hw_enter(struct pmustall_hw *hw)
{
	WRITE_ONCE(hw->busy, true);
	barrier();
}

static inline void pmustall_hw_leave(struct pmustall_hw *hw)
{
	barrier();
	WRITE_ONCE(hw->busy, false);
	if (unlikely(READ_ONCE(hw->missed)))
		pmustall_hw_catch_up(hw);
}

struct pmustall_hw *pmustall_hw_alloc(const struct pmustall_pmu *pmu, unsigned int cpu);
void pmustall_hw_free(struct pmustall_hw *hw);

/* The rest are called between pmustall_hw_enter() and pmustall_hw_leave(). */

/* The first user saves the registers. The last, with the counters halted, restores them. */
void pmustall_hw_get(struct pmustall_hw *hw, bool samples);
void pmustall_hw_put(struct pmustall_hw *hw, bool samples);

/* Stops all counters; runs those that should run. */
void pmustall_hw_stop(struct pmustall_hw *hw);
void pmustall_hw_resume(struct pmustall_hw *hw);
void pmustall_hw_set_paused(struct pmustall_hw *hw, bool paused);

/* Stops the counters, and settles their counts and any overflow. */
void pmustall_hw_halt(struct pmustall_hw *hw);

/* While halted. */
void pmustall_hw_add(struct pmustall_hw *hw, struct pmustall_hw_event *hwc, bool active);
void pmustall_hw_remove(struct pmustall_hw *hw, u64 counters);

/* Programs the loaded events, writes their counters, and resumes. */
void pmustall_hw_load(struct pmustall_hw *hw);

/* Sets a stopped counter for what is left of its period. */
void pmustall_hw_rearm(struct pmustall_hw *hw, struct pmustall_hw_event *hwc);

/* A virtual machine is about to run. Returns the counters that must not count it. */
u64 pmustall_hw_meet_guest(struct pmustall_hw *hw);

/* Someone else has changed register @reg: marks the counts invalid, and programs all afresh. */
void pmustall_hw_repair(struct pmustall_hw *hw, u32 reg);

/* Brings the counts up to date. Checks and, if need be, repairs the registers. */
static __always_inline void pmustall_hw_audit(struct pmustall_hw *hw)
{
	u32 reg = hw->pmu->audit(hw);

	if (unlikely(reg))
		pmustall_hw_repair(hw, reg);
}

#endif
