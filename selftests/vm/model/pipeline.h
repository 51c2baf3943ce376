/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The pipeline turns retired instructions into a tally of activities. Every event is a weighted
 * sum of that one tally, which is why all events agree with one another.
 */
#ifndef PMU_MODEL_PIPELINE_H
#define PMU_MODEL_PIPELINE_H

#include "run.h"

enum activity {
	/* Things that happen */
	ACT_INSTRUCTION,
	ACT_FLOAT,
	ACT_NOT_TAKEN,
	ACT_TAKEN,
	ACT_JUMP,
	ACT_CALL,
	ACT_INDIRECT_JUMP,
	ACT_INDIRECT_CALL,
	ACT_RETURN,
	ACT_WRONG_NOT_TAKEN,
	ACT_WRONG_TAKEN,
	ACT_WRONG_INDIRECT_JUMP,
	ACT_WRONG_INDIRECT_CALL,
	ACT_WRONG_RETURN,
	ACT_MACHINE_CLEAR,
	ACT_FETCH_MISS,
	ACT_LOAD_L1_HIT, /* a load is one of these four */
	ACT_LOAD_L2_HIT,
	ACT_LOAD_LLC_HIT,
	ACT_LOAD_LLC_MISS,
	ACT_LOAD_TLB_MISS,
	ACT_STORE,
	ACT_STORE_TLB_MISS,
	ACT_STORE_L1_MISS,
	ACT_STORE_LLC_MISS,
	/* Bursts of cycles. Every unhalted cycle belongs to exactly one. */
	ACT_FULL, /* every slot holds a uop that will retire */
	ACT_NARROW, /* the front end delivers one uop: a call, return or indirect jump */
	ACT_MICROCODE,
	ACT_CODE_WAIT,
	ACT_CODE_WALK,
	ACT_RESTEER, /* the front end's last cycles of a flush */
	ACT_WRONG_PATH, /* every slot holds a uop that will be thrown away */
	ACT_RECOVERY,
	ACT_RESTART, /* the back end's last cycle of a flush */
	ACT_DIVIDE,
	ACT_DIVIDE_STEP, /* the cycles of a division in which it uses a port */
	ACT_L2_WAIT, /* every load that misses L1 */
	ACT_LOAD_WALK, /* an access has at most one of these four */
	ACT_LLC_WAIT,
	ACT_MEMORY_WAIT,
	ACT_STORE_WAIT,
	ACTIVITIES,
};

#define WRONG_PATH_CYCLES 8
#define RECOVERY_CYCLES 4

enum cpu_mode {
	MODE_KERNEL,
	MODE_USER,
	MODES,
};

#define LINE_SHIFT 6
#define PAGE_NUMBER_SHIFT 12
#define L1_LINES 512
#define L2_LINES 4096
#define LLC_LINES 16384
#define TLB_ENTRIES 64
#define PREDICTOR_ENTRIES 4096
#define RETURN_STACK_DEPTH 16

struct branch {
	uint64_t from;
	uint64_t to;
	enum insn_kind kind;
	bool taken;
	bool mispredicted;
};

/* Where a line was found. */
enum cache_level {
	LEVEL_NONE,
	LEVEL_L1,
	LEVEL_L2,
	LEVEL_LLC,
	LEVEL_MEMORY,
};

struct access {
	uint64_t address;
	enum cache_level level;
	bool store;
	bool modifies; /* a load whose instruction also writes there */
	bool walked; /* it missed the TLB */
};

struct pipeline {
	/* Activities use up the budget at their cost; the counters get a look when it is spent. */
	int64_t budget;
	uint32_t cost[MODES][ACTIVITIES];
	uint64_t fresh[MODES][ACTIVITIES]; /* since the counters last looked */

	unsigned int width; /* slots in a cycle */
	unsigned int width_reciprocal;
	unsigned int waiting_uops[MODES]; /* too few to fill a cycle yet */
	unsigned int repetitions;
	unsigned int return_top;
	struct branch last_branch;
	struct access last_access; /* of the last instruction; LEVEL_NONE if it had none */

	uint64_t return_stack[RETURN_STACK_DEPTH];
	uint8_t direction[PREDICTOR_ENTRIES];
	uint32_t target[PREDICTOR_ENTRIES];
	uint32_t code_tlb[TLB_ENTRIES];
	uint32_t data_tlb[TLB_ENTRIES];
	uint32_t l1_code[L1_LINES];
	uint32_t l1_data[L1_LINES];
	uint32_t l2[L2_LINES];
	uint32_t llc[LLC_LINES];
};

void pipeline_set_width(struct pipeline *pipe, unsigned int width);

/* The cycles in one burst; 0 for an activity that is no burst. */
unsigned int activity_cycles(enum activity activity);
/* The most that one run can add to an event to which each activity adds its @weight. */
uint64_t pipeline_run_limit(const uint32_t weight[ACTIVITIES]);

/* The cycles until a load has its data: those of a hit, and those that it stalled for. */
unsigned int access_latency(const struct access *access);

/* Retire @run, which began at @ip and was followed by @next_ip. Sets last_branch if it branched. */
void pipeline_retire(struct pipeline *pipe, union run run, const uint64_t *address, uint64_t ip,
		     uint64_t next_ip, enum cpu_mode mode);
/* An instruction has started over, as one with a REP prefix does for each element. */
void pipeline_repeat(struct pipeline *pipe, enum cpu_mode mode);
void pipeline_halt(struct pipeline *pipe);

#endif
