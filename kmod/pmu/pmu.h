/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The operations table that every back end fills in.
 *
 * To the core a counter is a register that counts up to zero and interrupts there. The core
 * keeps totals, periods and time; a back end moves values in and out of the hardware. It sees
 * a CPU's PMU and the events that are loaded on it, and never whose they are. Its interrupt
 * handler calls pmustall_locate() once, and pmustall_overflow() for each counter that has wrapped.
 */
#ifndef PMUSTALL_PMU_H
#define PMUSTALL_PMU_H

#include <linux/bits.h>
#include <linux/types.h>

#include "assign.h"

struct pmustall_hw;
struct pmustall_hw_event;

#define PMUSTALL_NR_SOURCES (PMUSTALL_SOURCE_IBS_OP + 1)

/*
 * Above the counters, a mask has bits for other registers that serve one measurement at a
 * time. The back end gives them their meaning.
 */
#define PMUSTALL_FIRST_RESOURCE 56
#define PMUSTALL_ALL_COUNTERS GENMASK_ULL(PMUSTALL_FIRST_RESOURCE - 1, 0)

/* What one CPU offers. */
struct pmustall_caps {
	u64 counters;
	u32 core_id; /* CPUs with the same one form a core type */
	u32 version;
	u32 counter_bits;
	u32 branch_depth;
	bool precise;
};

/* An event as one CPU's hardware takes it. */
struct pmustall_setup {
	struct pmustall_demand demand;
	u64 select;
	u32 min_period; /* the core sets 2 beforehand */
	u32 period_step; /* a power of two that periods are rounded up to; 1 beforehand */
	u8 branches; /* which branches to record, in the back end's terms; 0 for none */
	u8 detail; /* what a precise sample says of memory, likewise */
	bool dense; /* instructions or cycles, of which any code has plenty */
	bool timer; /* the overshoot is a timer's lateness, and says nothing of the handler */
	bool in_memory; /* the back end keeps the count, so user space cannot read it */
	bool leaks; /* it also adds to the SMT sibling's counter of the same number */
	u64 needs; /* what its measurement must have to itself, beside the event's counter */
};

/* Which of a core's two threads a CPU is, if the measurement has both. */
enum pmustall_thread {
	PMUSTALL_ONLY_THREAD,
	PMUSTALL_FIRST_THREAD,
	PMUSTALL_SECOND_THREAD,
};

/* A measurement's events on one CPU, on their way to pmustall_assign(). */
struct pmustall_plan {
	unsigned int cpu;
	unsigned int nr;
	bool branches;
	struct pmustall_hw_event *events;
	struct pmustall_demand *demands;
	struct pmustall_assignment *trial; /* scratch space */
	enum pmustall_thread thread;
	bool sibling_runs_alone; /* on a plan that was made without this thread */
	/* What other measurements have on the sibling, and which of those counters leak. */
	u64 sibling_uses;
	u64 sibling_leaks;
};

struct pmustall_pmu {
	enum pmustall_backend id;
	enum pmustall_source source;
	bool unlimited; /* each measurement gets a PMU of its own */
	bool precise; /* on some CPUs its counters sample precisely, and translate() knows which */
	bool counts_while_idle; /* its CPUs never sleep, so idle time is shared out like any other */
	size_t state_size; /* of the zeroed pmustall_hw.state */

	/* Optional. Describes this CPU, with interrupts off. Writes no register. */
	void (*probe)(struct pmustall_caps *caps);

	/* Planning. These run on any CPU, and touch no register. */

	/*
	 * Checks an event and fills in @setup. The core then narrows the counters to the
	 * user's mask. On refusal it may set refusal->value.
	 */
	enum pmustall_reason (*translate)(unsigned int cpu, const struct pmustall_event *event,
					  const struct pmustall_encoding *encoding,
					  struct pmustall_setup *setup,
					  struct pmustall_refusal *refusal);

	/* Optional. Applies the rules that concern several events, and may narrow the demands. */
	enum pmustall_reason (*refine)(struct pmustall_plan *plan,
				       struct pmustall_refusal *refusal);

	/* Optional. The SMT sibling that events on @cpu can disturb, or -1. */
	int (*sibling)(unsigned int cpu);

	/* Sets mask, max_load, reg and index for the counter that @hwc was given. */
	void (*bind)(unsigned int cpu, struct pmustall_hw_event *hwc);

	/*
	 * Optional, and they may sleep. For the first measurement, claim() shuts other users out
	 * and installs the interrupt handler. claim_cpu() is for the first on each CPU; it calls
	 * pmustall_note_held() and writes no control register.
	 */
	enum pmustall_reason (*claim)(void);
	void (*release)(void);
	enum pmustall_reason (*claim_cpu)(struct pmustall_hw *hw);
	void (*release_cpu)(struct pmustall_hw *hw);

	/* All the rest run on the CPU concerned, with interrupts off. */

	/* Saves the registers and leaves the counters stopped; puts them back. */
	void (*save)(struct pmustall_hw *hw);
	void (*restore)(struct pmustall_hw *hw);

	/* Optional, between those two. Returns the counters not held that do not count. */
	u64 (*find_dead)(struct pmustall_hw *hw);

	/* While stopped: selects the events of hw->loaded, and turns other counters off. */
	void (*program)(struct pmustall_hw *hw);

	/* Lets the counters of hw->running run, and no others; stops them all. */
	void (*start)(struct pmustall_hw *hw);
	void (*stop)(struct pmustall_hw *hw);

	u64 (*read)(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc);
	void (*write)(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc, u64 value);
	/* Optional: how many events late the next sample is to be. Its overshoot leaves them out. */
	u32 (*delay)(const struct pmustall_hw *hw, const struct pmustall_hw_event *hwc);

	/*
	 * While stopped: handles the overflows that no interrupt handler has, with
	 * hw->site already filled in. @delivered interrupts for them have come; others
	 * may still be on their way.
	 */
	void (*collect)(struct pmustall_hw *hw, unsigned int delivered);

	/* Calls pmustall_update_all(), and returns its result. */
	u64 (*update)(struct pmustall_hw *hw);

	/* Returns a register that someone else has changed; or else updates, and returns 0. */
	u32 (*audit)(struct pmustall_hw *hw);

	/*
	 * Optional. hw->withheld has changed, or whether guests can be followed. It may halt the
	 * counters, which the caller resumes.
	 */
	void (*withhold)(struct pmustall_hw *hw);

	/* Optional. Appends up to PMUSTALL_MAX_BACKEND_BYTES at @end, and returns the new end. */
	void *(*add_sections)(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
			      struct pmustall_sample *sample, void *end);

	/* For PMUSTALL_CONFIG_BRANCHES: whether they work; and another task is about to run. */
	bool (*test_branches)(struct pmustall_hw *hw);
	void (*clear_branches)(struct pmustall_hw *hw);
};

#define PMUSTALL_MAX_BRANCHES 32
/* Branch records, or IBS's smaller section; the exact address; and the memory access. */
#define PMUSTALL_MAX_BACKEND_BYTES                                              \
	(3 * sizeof(struct pmustall_section) +                                  \
	 PMUSTALL_MAX_BRANCHES * sizeof(struct pmustall_branch) + sizeof(u64) + \
	 sizeof(struct pmustall_memory))

extern const struct pmustall_pmu pmustall_clock_pmu;

#endif
