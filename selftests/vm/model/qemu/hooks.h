/* SPDX-License-Identifier: GPL-2.0 */
/* What the patched QEMU calls. Without an x86-pmu device every hook leaves QEMU as it was. */
#ifndef PMU_MODEL_HOOKS_H
#define PMU_MODEL_HOOKS_H

#include "cpu.h"
#include "exec/translator.h"

/* Translation: does this instruction need a call to helper_pmu_run() before it? */
bool pmu_hook_run_starts(const DisasContextBase *block);
/* Translation: before an instruction, at its memory operand, and once it has been decoded. */
void pmu_hook_gen_insn_start(const DisasContextBase *block);
void pmu_hook_gen_access(const DisasContextBase *block, TCGv address);
void pmu_hook_gen_insn_end(DisasContextBase *block, CPUX86State *env, int length);

/* Instructions. True means that the model has executed it; a fault unwinds to @retaddr. */
bool pmu_hook_cpuid(CPUX86State *env);
bool pmu_hook_rdmsr(CPUX86State *env, uintptr_t retaddr);
bool pmu_hook_wrmsr(CPUX86State *env, uintptr_t retaddr);
void pmu_hook_rdpmc(CPUX86State *env, uintptr_t retaddr);
void pmu_hook_halt(CPUX86State *env);

/* The CPU is about to take @request. Returns what it takes, which may be a PMI due just now. */
int pmu_hook_pick_interrupt(CPUX86State *env, int request);
/* An interrupt or exception is about to be delivered. The arguments are do_interrupt_all()'s. */
void pmu_hook_interrupt(CPUX86State *env, int vector, bool is_int, uint64_t next_eip, bool is_hw);

/* AMD's first extended LVT entry, which signals IBS samples. */
uint32_t pmu_hook_read_extended_lvt(CPUX86State *env);
void pmu_hook_write_extended_lvt(CPUX86State *env, uint32_t value);

/* Added to QEMU's local APIC: signal whatever LVTPC says. */
void apic_deliver_pmi(DeviceState *apic);

#endif
