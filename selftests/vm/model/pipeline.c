// SPDX-License-Identifier: GPL-2.0
/* An in-order pipeline with branch predictors and direct-mapped, virtually indexed caches. */
#include <string.h>

#include "pipeline.h"

#define REPETITIONS_PER_BURST 16
#define L1_LATENCY 4 /* it stalls nothing */
#define NARROWEST_PIPELINE 3
#define RECIPROCAL_SHIFT 16

/* A division for each run would be the dearest thing in it. */
void pipeline_set_width(struct pipeline *pipe, unsigned int width)
{
	pipe->width = width;
	pipe->width_reciprocal = (1 << RECIPROCAL_SHIFT) / width + 1;
}

unsigned int activity_cycles(enum activity activity)
{
	static const uint8_t cycles[ACTIVITIES] = {
		[ACT_FULL] = 1,
		[ACT_NARROW] = 1,
		[ACT_MICROCODE] = 2,
		[ACT_CODE_WAIT] = 8,
		[ACT_CODE_WALK] = 8,
		[ACT_RESTEER] = 2,
		[ACT_WRONG_PATH] = WRONG_PATH_CYCLES,
		[ACT_RECOVERY] = RECOVERY_CYCLES,
		[ACT_RESTART] = 1,
		[ACT_DIVIDE] = 12,
		[ACT_DIVIDE_STEP] = 4,
		[ACT_L2_WAIT] = 8,
		[ACT_LOAD_WALK] = 8,
		[ACT_LLC_WAIT] = 12,
		[ACT_MEMORY_WAIT] = 60,
		[ACT_STORE_WAIT] = 4,
	};

	return cycles[activity];
}

unsigned int access_latency(const struct access *access)
{
	unsigned int beyond_l1 = L1_LATENCY + activity_cycles(ACT_L2_WAIT);

	switch (access->level) {
	case LEVEL_L2:
		return beyond_l1;
	case LEVEL_LLC:
		return beyond_l1 + activity_cycles(ACT_LLC_WAIT);
	case LEVEL_MEMORY:
		return beyond_l1 + activity_cycles(ACT_MEMORY_WAIT);
	default:
		return L1_LATENCY + (access->walked ? activity_cycles(ACT_LOAD_WALK) : 0);
	}
}

/* How often one run can do @activity at most, unless it is one of several alternatives. */
static unsigned int activity_limit(enum activity activity)
{
	switch (activity) {
	case ACT_INSTRUCTION:
		return RUN_MAX_INSTRUCTIONS;
	case ACT_FULL:
		return RUN_MAX_INSTRUCTIONS / NARROWEST_PIPELINE + 1;
	case ACT_LOAD_TLB_MISS ... ACT_STORE_LLC_MISS:
	case ACT_L2_WAIT:
		return RUN_MAX_ACCESSES;
	case ACT_LOAD_L1_HIT ... ACT_LOAD_LLC_MISS:
	case ACT_LOAD_WALK ... ACT_STORE_WAIT:
		return 0;
	default:
		return 1;
	}
}

static uint64_t heaviest(const uint32_t *weight, enum activity first, enum activity last)
{
	uint32_t most = 0;

	for (enum activity activity = first; activity <= last; activity++)
		most = weight[activity] > most ? weight[activity] : most;
	return most;
}

/* Within this many events of an overflow the model goes slowly, so the bound should be tight. */
uint64_t pipeline_run_limit(const uint32_t weight[ACTIVITIES])
{
	uint64_t limit = RUN_MAX_ACCESSES * (heaviest(weight, ACT_LOAD_L1_HIT, ACT_LOAD_LLC_MISS) +
					     heaviest(weight, ACT_LOAD_WALK, ACT_STORE_WAIT));

	for (enum activity activity = 0; activity < ACTIVITIES; activity++)
		limit += (uint64_t)weight[activity] * activity_limit(activity);
	return limit;
}

static inline void note_many(struct pipeline *pipe, enum cpu_mode mode, enum activity activity,
			     uint64_t times)
{
	pipe->fresh[mode][activity] += times;
	pipe->budget -= (int64_t)(times * pipe->cost[mode][activity]);
}

static inline void note(struct pipeline *pipe, enum cpu_mode mode, enum activity activity)
{
	note_many(pipe, mode, activity, 1);
}

/* Look @tag up in a direct-mapped table, where it stays. */
static inline bool misses(uint32_t *table, unsigned int entries, uint32_t tag)
{
	uint32_t *entry = &table[tag % entries];

	if (*entry == tag)
		return false;
	*entry = tag;
	return true;
}

/* Each level that misses keeps the line. */
static inline const struct access *look_up(struct pipeline *pipe, uint64_t address, bool store)
{
	uint32_t line = address >> LINE_SHIFT;
	enum cache_level level = LEVEL_MEMORY;

	if (!misses(pipe->l1_data, L1_LINES, line))
		level = LEVEL_L1;
	else if (!misses(pipe->l2, L2_LINES, line))
		level = LEVEL_L2;
	else if (!misses(pipe->llc, LLC_LINES, line))
		level = LEVEL_LLC;
	pipe->last_access = (struct access){
		.address = address,
		.level = level,
		.store = store,
		.walked = misses(pipe->data_tlb, TLB_ENTRIES, address >> PAGE_NUMBER_SHIFT),
	};
	return &pipe->last_access;
}

static void load_beyond_l1(struct pipeline *pipe, enum cpu_mode mode, enum cache_level level)
{
	note(pipe, mode, ACT_L2_WAIT);
	if (level == LEVEL_L2) {
		note(pipe, mode, ACT_LOAD_L2_HIT);
	} else if (level == LEVEL_LLC) {
		note(pipe, mode, ACT_LOAD_LLC_HIT);
		note(pipe, mode, ACT_LLC_WAIT);
	} else {
		note(pipe, mode, ACT_LOAD_LLC_MISS);
		note(pipe, mode, ACT_MEMORY_WAIT);
	}
}

/* A page walk takes no longer than a miss of L1, and hides behind one. */
static inline void load(struct pipeline *pipe, enum cpu_mode mode, uint64_t address)
{
	const struct access *access = look_up(pipe, address, false);

	if (access->walked)
		note(pipe, mode, ACT_LOAD_TLB_MISS);
	if (access->level != LEVEL_L1) {
		load_beyond_l1(pipe, mode, access->level);
		return;
	}
	note(pipe, mode, ACT_LOAD_L1_HIT);
	if (access->walked)
		note(pipe, mode, ACT_LOAD_WALK);
}

static inline void store(struct pipeline *pipe, enum cpu_mode mode, uint64_t address)
{
	const struct access *access = look_up(pipe, address, true);

	note(pipe, mode, ACT_STORE);
	if (access->walked)
		note(pipe, mode, ACT_STORE_TLB_MISS);
	if (access->level != LEVEL_L1)
		note(pipe, mode, ACT_STORE_L1_MISS);
	if (access->level != LEVEL_MEMORY)
		return;
	note(pipe, mode, ACT_STORE_LLC_MISS);
	note(pipe, mode, ACT_STORE_WAIT);
}

/* A misprediction and a machine clear cost the same, as top-down's split of them assumes. */
static void flush_pipeline(struct pipeline *pipe, enum cpu_mode mode, enum activity cause)
{
	note(pipe, mode, cause);
	note(pipe, mode, ACT_WRONG_PATH);
	note(pipe, mode, ACT_RECOVERY);
	note(pipe, mode, ACT_RESTART);
	note(pipe, mode, ACT_RESTEER);
}

static void mispredict(struct pipeline *pipe, enum cpu_mode mode, enum activity cause)
{
	pipe->last_branch.mispredicted = true;
	flush_pipeline(pipe, mode, cause);
}

/* A two-bit saturating counter for each branch. */
static inline void retire_conditional(struct pipeline *pipe, enum cpu_mode mode)
{
	const struct branch *branch = &pipe->last_branch;
	uint8_t *state = &pipe->direction[branch->from % PREDICTOR_ENTRIES];

	if (branch->taken) {
		note(pipe, mode, ACT_TAKEN);
		if (*state < 2)
			mispredict(pipe, mode, ACT_WRONG_TAKEN);
		*state += *state < 3;
	} else {
		note(pipe, mode, ACT_NOT_TAKEN);
		if (*state >= 2)
			mispredict(pipe, mode, ACT_WRONG_NOT_TAKEN);
		*state -= *state > 0;
	}
}

/* An indirect branch is expected to go where it went last time. */
static void retire_indirect(struct pipeline *pipe, enum cpu_mode mode, enum activity activity,
			    enum activity wrong)
{
	const struct branch *branch = &pipe->last_branch;
	uint32_t *target = &pipe->target[branch->from % PREDICTOR_ENTRIES];

	note(pipe, mode, activity);
	if (*target != (uint32_t)branch->to)
		mispredict(pipe, mode, wrong);
	*target = branch->to;
}

static inline void push_return(struct pipeline *pipe, uint64_t address)
{
	pipe->return_stack[++pipe->return_top % RETURN_STACK_DEPTH] = address;
}

static inline void retire_return(struct pipeline *pipe, enum cpu_mode mode)
{
	note(pipe, mode, ACT_RETURN);
	if (pipe->return_stack[pipe->return_top-- % RETURN_STACK_DEPTH] != pipe->last_branch.to)
		mispredict(pipe, mode, ACT_WRONG_RETURN);
}

static inline void retire_special(struct pipeline *pipe, enum cpu_mode mode, enum insn_kind kind,
				  uint64_t following_ip)
{
	switch (kind) {
	case KIND_PLAIN:
		break;
	case KIND_FLOAT:
		note(pipe, mode, ACT_FLOAT);
		break;
	case KIND_DIVIDE:
		note(pipe, mode, ACT_DIVIDE);
		note(pipe, mode, ACT_DIVIDE_STEP);
		break;
	case KIND_MICROCODED:
	case KIND_FAR:
	case KIND_IRET:
		note(pipe, mode, ACT_MICROCODE);
		break;
	case KIND_CONDITIONAL:
		retire_conditional(pipe, mode);
		break;
	case KIND_JUMP:
		note(pipe, mode, ACT_JUMP);
		break;
	case KIND_CALL:
		note(pipe, mode, ACT_CALL);
		push_return(pipe, following_ip);
		break;
	case KIND_INDIRECT_JUMP:
		retire_indirect(pipe, mode, ACT_INDIRECT_JUMP, ACT_WRONG_INDIRECT_JUMP);
		break;
	case KIND_INDIRECT_CALL:
		retire_indirect(pipe, mode, ACT_INDIRECT_CALL, ACT_WRONG_INDIRECT_CALL);
		push_return(pipe, following_ip);
		break;
	case KIND_RETURN:
		retire_return(pipe, mode);
		break;
	case KIND_INTERRUPT:
		flush_pipeline(pipe, mode, ACT_MACHINE_CLEAR);
		break;
	}
}

/* Each instruction is one uop, and uops share cycles. */
static inline void issue(struct pipeline *pipe, enum cpu_mode mode, union run run)
{
	unsigned int uops = pipe->waiting_uops[mode] + run.instructions, cycles;

	note_many(pipe, mode, ACT_INSTRUCTION, run.instructions);
	if (run.last_kind >= KIND_CALL && run.last_kind <= KIND_RETURN) {
		note(pipe, mode, ACT_NARROW);
		uops--;
	}
	cycles = uops * pipe->width_reciprocal >> RECIPROCAL_SHIFT;
	note_many(pipe, mode, ACT_FULL, cycles);
	pipe->waiting_uops[mode] = uops - cycles * pipe->width;
}

void pipeline_retire(struct pipeline *pipe, union run run, const uint64_t *address, uint64_t ip,
		     uint64_t next_ip, enum cpu_mode mode)
{
	uint64_t last_ip = ip + run.last_offset;
	uint64_t following_ip = last_ip + run.last_length;

	if (run.instructions && misses(pipe->l1_code, L1_LINES, ip >> LINE_SHIFT)) {
		note(pipe, mode, ACT_FETCH_MISS);
		note(pipe, mode, ACT_CODE_WAIT);
		if (misses(pipe->code_tlb, TLB_ENTRIES, ip >> PAGE_NUMBER_SHIFT))
			note(pipe, mode, ACT_CODE_WALK);
	}
	issue(pipe, mode, run);
	for (unsigned int i = 0; i < run.accesses; i++) {
		if (run.stores >> i & 1)
			store(pipe, mode, address[i]);
		else
			load(pipe, mode, address[i]);
	}
	pipe->last_access.modifies = run.last_modifies;
	if (!run.last_accesses)
		pipe->last_access.level = LEVEL_NONE;
	if (run.last_kind >= KIND_CONDITIONAL)
		pipe->last_branch = (struct branch){
			.from = last_ip,
			.to = next_ip,
			.kind = run.last_kind,
			.taken = run.last_kind != KIND_CONDITIONAL || next_ip != following_ip,
		};
	retire_special(pipe, mode, run.last_kind, following_ip);
}

void pipeline_repeat(struct pipeline *pipe, enum cpu_mode mode)
{
	if (++pipe->repetitions % REPETITIONS_PER_BURST == 0)
		note(pipe, mode, ACT_MICROCODE);
}

/* A sleeping core forgets its return stack, so the returns out of the idle loop mispredict. */
void pipeline_halt(struct pipeline *pipe)
{
	memset(pipe->return_stack, 0, sizeof(pipe->return_stack));
}
