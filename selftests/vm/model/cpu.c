// SPDX-License-Identifier: GPL-2.0
/* Follow one CPU's execution: runs of instructions, interrupts, halts and resets. */
#include <string.h>

#include "pmu.h"

struct pmu_machine pmu_machine;

uint64_t pmu_instructions(const struct pmu_cpu *cpu)
{
	uint64_t sum = 0;

	for (enum cpu_mode mode = 0; mode < MODES; mode++)
		sum += cpu->total[mode][ACT_INSTRUCTION] + cpu->pipe.fresh[mode][ACT_INSTRUCTION];
	return sum;
}

void pmu_cpu_reset(struct pmu_cpu *cpu)
{
	struct pmu_state *state = &cpu->state;

	counters_update(cpu);
	cpu->trace->run.word = 0;
	memset(state, 0, sizeof(*state));
	/* Software that has never heard of the global control can use the general counters. */
	state->global_control = PMU_MASK(cpu->profile->general);
	state->lbr.depth = cpu->profile->lbr_depth;
	state->ibs_lvt = LVT_MASKED;
	pipeline_set_width(&cpu->pipe, cpu->profile->events->width);
	counters_plan(cpu);
}

static union run without_last(union run run)
{
	run.instructions--;
	run.accesses -= run.last_accesses;
	run.last_kind = KIND_PLAIN;
	return run;
}

/* An exception inside an NMI has an IRET of its own. */
static void retire_iret(struct pmu_cpu *cpu)
{
	struct pmu_state *state = &cpu->state;

	if (!state->nmi_depth || --state->nmi_depth)
		return;
	cpu->tally[MODEL_NMI_INSTRUCTIONS] += pmu_instructions(cpu) - state->nmi_start;
	signals_nmi_over(cpu);
	cpu->pipe.budget = 0;
}

void pmu_retire(struct pmu_cpu *cpu, uint64_t next_ip, bool faulted)
{
	union run run = cpu->trace->run;
	uint64_t last_ip = cpu->run_ip + run.last_offset;

	if (!run.word)
		return;
	cpu->trace->run.word = 0;

	/* Only a branch can retire and be the next instruction too. */
	if (next_ip == last_ip && run.instructions &&
	    (faulted || run.last_kind < KIND_CONDITIONAL)) {
		run = without_last(run);
		pipeline_repeat(&cpu->pipe, cpu->run_mode);
	}
	cpu->retired_ip = last_ip;
	cpu->next_ip = next_ip;
	cpu->retired_mode = cpu->run_mode;
	cpu->retired_instruction = run.instructions;
	if (!run.instructions && run.last_kind == KIND_PLAIN)
		return;

	pipeline_retire(&cpu->pipe, run, cpu->trace->address, cpu->run_ip, next_ip, cpu->run_mode);
	if (cpu->state.recording_branches && run.last_kind >= KIND_CONDITIONAL)
		lbr_record(cpu, &cpu->pipe.last_branch);
	if (run.last_kind == KIND_IRET)
		retire_iret(cpu);
}

/* The instructions that get here end their run, and have no memory operand. */
void pmu_catch_up(struct pmu_cpu *cpu)
{
	union run run = cpu->trace->run;

	if (run.instructions > 1) {
		pipeline_retire(&cpu->pipe, without_last(run), cpu->trace->address, cpu->run_ip, 0,
				cpu->run_mode);
		cpu->run_ip += run.last_offset;
		cpu->trace->run = (union run){
			.instructions = 1,
			.last_kind = run.last_kind,
			.last_length = run.last_length,
		};
	}
	counters_update(cpu);
}

void pmu_service(struct pmu_cpu *cpu)
{
	counters_update(cpu);
	signals_deliver(cpu, false);
	counters_plan(cpu);
}

void pmu_interrupt(struct pmu_cpu *cpu, uint64_t ip, bool nmi)
{
	struct pmu_state *state = &cpu->state;

	cpu->tally[MODEL_NMIS] += nmi;
	if (state->nmi_depth) {
		state->nmi_depth++;
	} else if (nmi) {
		state->nmi_depth = 1;
		state->nmi_start = pmu_instructions(cpu);
		if (cpu->tracing == TRACE_OFF)
			counters_plan(cpu);
	}
	if (cpu->tracing == TRACE_OFF)
		return;
	/* The flush is the kernel's, or a short user-mode period would never let the task run. */
	cpu->run_ip = ip;
	cpu->run_mode = MODE_KERNEL;
	cpu->trace->run = (union run){ .last_kind = KIND_INTERRUPT };
}

void pmu_debug_exception(struct pmu_cpu *cpu)
{
	if (!cpu->profile->vendor->debug_exception)
		return;
	counters_update(cpu);
	cpu->profile->vendor->debug_exception(cpu);
	counters_configure(cpu);
	counters_plan(cpu);
}

/* Nothing retires in a halt, so no cycle is counted, and a PMI in flight is what ends it. */
void pmu_halt(struct pmu_cpu *cpu)
{
	pipeline_halt(&cpu->pipe);
	counters_update(cpu);
	ibs_halt(cpu);
	signals_deliver(cpu, true);
	counters_plan(cpu);
}
