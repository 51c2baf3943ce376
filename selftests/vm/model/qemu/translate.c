// SPDX-License-Identifier: GPL-2.0
/* Generate the code with which each instruction describes its run (see run.h). */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/tcg-op.h"

#include "../pmu.h"
#include "hooks.h"
#include "tracing.h"

#define TRACE_OFFSET(member) (offsetof(CPUX86State, pmu_trace) + offsetof(struct run_trace, member))
#define MAX_INSN_LENGTH 15

QEMU_BUILD_BUG_ON(sizeof(struct run_trace) > sizeof_field(CPUX86State, pmu_trace));

/* The block that this thread is translating */
static __thread union run translated_run;
static __thread TCGOp *description_store;
static __thread bool operand_in_memory;

static enum tracing block_tracing(const DisasContextBase *block)
{
	return block->tb->flags >> TB_TRACING_SHIFT & 3;
}

bool pmu_hook_run_starts(const DisasContextBase *block)
{
	if (block_tracing(block) == TRACE_OFF)
		return false;
	if (block_tracing(block) == TRACE_RUNS && block->num_insns > 1 &&
	    translated_run.last_kind == KIND_PLAIN &&
	    translated_run.instructions < RUN_MAX_INSTRUCTIONS &&
	    translated_run.accesses < RUN_MAX_ACCESSES)
		return false;
	translated_run.word = 0;
	return true;
}

/* The store must precede the instruction, which may fault. Its value is filled in afterwards. */
void pmu_hook_gen_insn_start(const DisasContextBase *block)
{
	if (block_tracing(block) == TRACE_OFF)
		return;
	tcg_gen_st_i32(tcg_constant_i32(0), cpu_env, TRACE_OFFSET(run));
	description_store = tcg_last_op();
	operand_in_memory = false;
}

void pmu_hook_gen_access(const DisasContextBase *block, TCGv address)
{
	if (block_tracing(block) == TRACE_OFF)
		return;
	tcg_gen_st_tl(address, cpu_env,
		      TRACE_OFFSET(address) + translated_run.accesses * sizeof(uint64_t));
	operand_in_memory = true;
}

void pmu_hook_gen_insn_end(DisasContextBase *block, CPUX86State *env, int length)
{
	union run *run = &translated_run;
	uint8_t bytes[INSN_BUFFER] = {};
	struct insn_class class;

	if (block_tracing(block) == TRACE_OFF)
		return;
	/* Anything longer raises #GP, and its bytes may not be there to read. */
	if (length > MAX_INSN_LENGTH)
		length = 0;
	for (int i = 0; i < length; i++)
		bytes[i] = translator_ldub(env, block, block->pc_next + i);
	class = classify_instruction(bytes, block->tb->flags & HF_CS64_MASK);

	run->instructions++;
	run->last_offset += run->last_length;
	run->last_length = length;
	run->last_kind = class.kind;
	run->last_accesses = operand_in_memory;
	run->last_modifies = operand_in_memory && class.modifies;
	run->stores |= (operand_in_memory && class.stores) << run->accesses;
	run->accesses += operand_in_memory;
	tcg_set_insn_param(description_store, 0, tcgv_i32_arg(tcg_constant_i32(run->word)));
}
