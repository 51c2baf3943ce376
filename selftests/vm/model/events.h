/* SPDX-License-Identifier: GPL-2.0 */
/* Events, described as what they add for each of the pipeline's activities. */
#ifndef PMU_MODEL_EVENTS_H
#define PMU_MODEL_EVENTS_H

#include "control.h"
#include "pipeline.h"

#define SELECT_USER (1ULL << 16)
#define SELECT_KERNEL (1ULL << 17)
#define SELECT_EDGE (1ULL << 18)
#define SELECT_PIN (1ULL << 19)
#define SELECT_INTERRUPT (1ULL << 20)
#define SELECT_ANY_THREAD (1ULL << 21)
#define SELECT_ENABLE (1ULL << 22)
#define SELECT_INVERT (1ULL << 23)
#define SELECT_EQUAL (1ULL << 36)
#define SELECT_HIGH_BITS (0xffULL << 40) /* Intel: a second unit mask. AMD: guest, host only. */
#define SELECT_AMD_EVENT (0xfULL << 32 | 0xff)

#define CODE_INSTRUCTIONS 0xc0
#define CODE_REFERENCE_CYCLES 0x300 /* Linux's names for what only fixed counters count */
#define CODE_SLOTS 0x400

/* Sets of activities */
#define ON(activity) (1ULL << ACT_##activity)
#define ALL_CYCLES ((1ULL << ACTIVITIES) - ON(FULL))
#define CONDITIONALS (ON(TAKEN) | ON(NOT_TAKEN))
#define CALLS (ON(CALL) | ON(INDIRECT_CALL))
#define TAKEN_BRANCHES (ON(TAKEN) | ON(JUMP) | CALLS | ON(INDIRECT_JUMP) | ON(RETURN))
#define BRANCHES (TAKEN_BRANCHES | ON(NOT_TAKEN))
#define WRONG_CONDITIONALS (ON(WRONG_TAKEN) | ON(WRONG_NOT_TAKEN))
#define WRONG_INDIRECTS (ON(WRONG_INDIRECT_JUMP) | ON(WRONG_INDIRECT_CALL))
#define MISPREDICTS (WRONG_CONDITIONALS | WRONG_INDIRECTS | ON(WRONG_RETURN))
#define LOAD_L2_MISSES (ON(LOAD_LLC_HIT) | ON(LOAD_LLC_MISS))
#define LOAD_L1_MISSES (ON(LOAD_L2_HIT) | LOAD_L2_MISSES)
#define LOADS (ON(LOAD_L1_HIT) | LOAD_L1_MISSES)
#define ACCESSES (LOADS | ON(STORE))
#define L1_MISSES (LOAD_L1_MISSES | ON(STORE_L1_MISS))
#define LLC_MISSES (ON(LOAD_LLC_MISS) | ON(STORE_LLC_MISS))
#define TLB_MISSES (ON(LOAD_TLB_MISS) | ON(STORE_TLB_MISS))
#define RETIRING_CYCLES (ON(FULL) | ON(MICROCODE))
#define FLUSH_CYCLES (ON(WRONG_PATH) | ON(RECOVERY))
#define FETCH_WAITS (ON(CODE_WAIT) | ON(CODE_WALK) | ON(RESTEER))
#define L2_MISS_WAITS (ON(LLC_WAIT) | ON(MEMORY_WAIT))
#define L1_MISS_WAITS (ON(L2_WAIT) | L2_MISS_WAITS)
#define LOAD_WAITS (ON(LOAD_WALK) | L1_MISS_WAITS)
#define MEMORY_WAITS (LOAD_WAITS | ON(STORE_WAIT))
#define DIVIDER_CYCLES (ON(DIVIDE) | ON(DIVIDE_STEP))
#define CORE_WAITS (DIVIDER_CYCLES | ON(RESTART))
#define BACKEND_WAITS (MEMORY_WAITS | CORE_WAITS)
#define IDLE_PORT_CYCLES (FETCH_WAITS | ON(RECOVERY) | (BACKEND_WAITS & ~ON(DIVIDE_STEP)))

/* Members of struct pmu_event that several vendors' events share */
#define UOPS_RETIRED .wide = RETIRING_CYCLES, .one = ON(NARROW)
#define UOPS_ISSUED .wide = RETIRING_CYCLES | ON(WRONG_PATH), .one = ON(NARROW)
#define UOPS_UNDELIVERED .wide = FETCH_WAITS, .rest = ON(NARROW)
#define FLUSH_SLOTS(causes) .wide = (causes), .scale = WRONG_PATH_CYCLES + RECOVERY_CYCLES

enum extra_register {
	EXTRA_NONE,
	EXTRA_OFFCORE_0,
	EXTRA_OFFCORE_1,
	EXTRA_LOAD_LATENCY,
	EXTRA_FRONTEND,
	EXTRA_REGISTERS,
};

/* What an event adds each time an activity happens, or in each cycle of a burst. */
struct pmu_event {
	uint64_t code; /* event and unit mask, as in an event-select register; 0 ends a table */
	uint64_t one; /* the activities that add 1 */
	uint64_t wide; /* those that add the pipeline's width */
	uint64_t rest; /* those that add one less than that */
	unsigned int scale; /* multiplies all three, unless 0 */
	enum extra_register needs; /* a counter counts nothing while this register is 0 */
	uint32_t counters; /* nor outside this mask, unless 0 */
	bool any_umask;
};

/* A kind of core. */
struct core_events {
	unsigned int width;
	const struct pmu_event *tables[7]; /* ends in NULL; the first match counts */
};

extern const struct core_events core2_events, snb_events, skylake_events, icelake_events;
extern const struct core_events golden_cove_events, gracemont_events, architectural_events;
extern const struct core_events nehalem_events, westmere_events, haswell_events;
extern const struct core_events lion_cove_events, skymont_events;
extern const struct core_events k10_events, bulldozer_events, zen2_events, zen4_events;

/* The event that @select names, or NULL. */
const struct pmu_event *event_find(const struct core_events *core, uint64_t select);
/* Hardware takes any event on any counter, and silently counts nothing where it cannot. */
const struct pmu_event *event_find_on(const struct core_events *core, uint64_t select,
				      unsigned int counter);
const struct pmu_event *event_of_slots(enum model_slots category);
/* Also knows the codes of the fixed counters. */
const struct pmu_event *event_find_any(const struct core_events *core, uint64_t select);

/* What each activity adds to a counter of @event under @select's threshold, invert and edge. */
void event_weigh(const struct pmu_event *event, uint64_t select, unsigned int width,
		 uint32_t weight[ACTIVITIES]);
/* The count that @tally comes to in @modes (enum model_mode). */
uint64_t event_sum(const uint32_t weight[ACTIVITIES], uint64_t tally[MODES][ACTIVITIES],
		   unsigned int modes);

#endif
