// SPDX-License-Identifier: GPL-2.0
/* Between QEMU's CPU and the model, at run time. */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "qemu/seqlock.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "softmmu/timers-state.h"
#include "sysemu/cpu-timers.h"
#include "tcg/helper-tcg.h"

#include "../pmu.h"
#include "hooks.h"
#include "tracing.h"

#define INT3 0xcc
#define MISC_ENABLE_NO_BTS PMU_BIT(11)

/* The block that is executing must be left before its next instruction. */
static __thread bool must_leave_block;

void host_set_tracing(struct pmu_cpu *cpu)
{
	X86_CPU(cpu->host)->env.pmu_tb_flags = cpu->tracing << TB_TRACING_SHIFT;
	must_leave_block = true;
}

bool host_is_halted(const struct pmu_cpu *cpu)
{
	return CPU(cpu->host)->halted;
}

uint64_t host_register(const struct pmu_cpu *cpu, unsigned int number)
{
	return X86_CPU(cpu->host)->env.regs[number];
}

uint64_t host_tsc(struct pmu_cpu *cpu)
{
	CPUX86State *env = &X86_CPU(cpu->host)->env;

	/* With -icount, QEMU wants to be told that reading the clock here is deliberate. */
	current_cpu->can_do_io = 1;
	return cpu_get_tsc(env) + env->tsc_offset;
}

void host_access_memory(struct pmu_cpu *cpu, uint64_t address, void *bytes, unsigned int size,
			bool write)
{
	if (!cpu_memory_rw_debug(cpu->host, address, bytes, size, write))
		return;
	error_report("PEBS on CPU %u needs address %#" PRIx64 ", which is not mapped at %#" PRIx64,
		     cpu->index, address, cpu->retired_ip);
	_exit(1);
}

static void raise_nmi(DeviceState *cpu)
{
	cpu_interrupt(CPU(cpu), CPU_INTERRUPT_NMI);
}

static void call_to_interrupt(void (*interrupt)(DeviceState *), DeviceState *device)
{
	bool locked = qemu_mutex_iothread_locked();

	/* With -icount, QEMU wants to be told that an interrupt here is deliberate. */
	current_cpu->can_do_io = 1;
	if (!locked)
		qemu_mutex_lock_iothread();
	interrupt(device);
	if (!locked)
		qemu_mutex_unlock_iothread();
	must_leave_block = true;
}

void host_deliver_lvtpc(struct pmu_cpu *cpu)
{
	call_to_interrupt(apic_deliver_pmi, X86_CPU(cpu->host)->apic_state);
}

void host_deliver_nmi(struct pmu_cpu *cpu)
{
	call_to_interrupt(raise_nmi, cpu->host);
}

static void __attribute__((noinline)) service_in_block(CPUX86State *env, uintptr_t retaddr)
{
	must_leave_block = false;
	pmu_service(env->pmu);
	if (must_leave_block)
		cpu_loop_exit_restore(env_cpu(env), retaddr);
}

static enum cpu_mode current_mode(const CPUX86State *env)
{
	return (env->hflags & HF_CPL_MASK) ? MODE_USER : MODE_KERNEL;
}

/* Before each run: this is where a traced guest spends its time. */
void QEMU_FLATTEN helper_pmu_run(CPUX86State *env, target_ulong ip)
{
	struct pmu_cpu *cpu = env->pmu;

	pmu_retire(cpu, ip, false);
	cpu->run_ip = ip;
	cpu->run_mode = current_mode(env);
	if (unlikely(cpu->pipe.budget <= 0 || cpu->unplanned_modes >> cpu->run_mode & 1))
		service_in_block(env, GETPC());
}

static void settle(struct pmu_cpu *cpu, uint64_t next_ip, bool faulted)
{
	pmu_retire(cpu, next_ip, faulted);
	if (cpu->pipe.budget <= 0)
		pmu_service(cpu);
}

int pmu_hook_pick_interrupt(CPUX86State *env, int request)
{
	CPUState *cs = env_cpu(env);

	if (!env->pmu)
		return request;
	settle(env->pmu, env->eip, false);
	if (request != CPU_INTERRUPT_HARD)
		return request;
	return x86_cpu_pending_interrupt(cs, request | (cs->interrupt_request & CPU_INTERRUPT_NMI));
}

/*
 * QEMU misses a write to code that another thread is translating just then. Linux patches its text
 * in steps, of which each undoes such a miss of the one before. The last replaces an INT3, and a
 * block that still holds it would oops. So look at the byte again, and translate anew if it is gone.
 */
static void retry_stale_int3(CPUX86State *env)
{
	CPUState *cs = env_cpu(env);
	uint8_t byte;

	if (cpu_memory_rw_debug(cs, env->segs[R_CS].base + env->eip, &byte, 1, false) ||
	    byte == INT3)
		return;
	pmu_retire(env->pmu, env->eip, true);
	tb_flush(cs);
	cs->exception_index = -1;
	cpu_loop_exit(cs);
}

void pmu_hook_interrupt(CPUX86State *env, int vector, bool is_int, uint64_t next_eip, bool is_hw)
{
	if (!env->pmu)
		return;
	if (is_int && vector == EXCP03_INT3 && next_eip == env->eip + 1)
		retry_stale_int3(env);
	settle(env->pmu, is_int ? next_eip : env->eip, !is_int && !is_hw);
	if (vector == EXCP01_DB && !is_int && !is_hw)
		pmu_debug_exception(env->pmu);
	pmu_interrupt(env->pmu, env->eip, is_hw && vector == EXCP02_NMI);
}

void pmu_hook_halt(CPUX86State *env)
{
	if (!env->pmu)
		return;
	pmu_retire(env->pmu, env->eip, false);
	pmu_halt(env->pmu);
}

/* QEMU then starts the instruction over, alone. Its address and the flags are up to date. */
static void stop_other_cpus(CPUState *cs)
{
	if (qemu_tcg_mttcg_enabled() && pmu_machine.cpus > 1 && !cpu_in_exclusive_context(cs))
		cpu_loop_exit_atomic(cs, 0);
}

static void serve_guest(CPUX86State *env)
{
	enum model_request request = (uint32_t)env->regs[R_ECX];
	int cpu = env->regs[R_ECX] >> 32;
	uint64_t result;
	bool understood;

	if (!control_is_local(request, cpu))
		stop_other_cpus(env_cpu(env));
	pmu_catch_up(env->pmu);
	understood =
		control_serve(env->pmu, request, cpu, env->regs[R_EBX], env->regs[R_EDX], &result);
	env->regs[R_EAX] = result;
	env->regs[R_EDX] = understood ? MODEL_ANSWERED : 0;
}

bool pmu_hook_cpuid(CPUX86State *env)
{
	uint32_t leaf = env->regs[R_EAX], subleaf = env->regs[R_ECX], regs[4];
	struct pmu_cpu *cpu = env->pmu;

	if (!cpu)
		return false;
	if (leaf == MODEL_LEAF) {
		serve_guest(env);
		return true;
	}
	cpu_x86_cpuid(env, leaf, subleaf, &regs[CPUID_EAX], &regs[CPUID_EBX], &regs[CPUID_ECX],
		      &regs[CPUID_EDX]);
	cpu->profile->vendor->cpuid(cpu, leaf, subleaf, regs);
	hypervisor_cpuid(cpu, leaf, regs);
	cpu->exits[current_mode(env)]++;
	env->regs[R_EAX] = regs[CPUID_EAX];
	env->regs[R_EBX] = regs[CPUID_EBX];
	env->regs[R_ECX] = regs[CPUID_ECX];
	env->regs[R_EDX] = regs[CPUID_EDX];
	return true;
}

/* False if the MSR in ECX is none of the model's business. */
static bool begin_msr_access(CPUX86State *env, enum model_tally tally, struct pmu_register *reg)
{
	struct pmu_cpu *cpu = env->pmu;

	if (!cpu || cpu->profile->vendor->find_msr(cpu, env->regs[R_ECX]).kind == REGISTER_FOREIGN)
		return false;
	cpu->tally[tally]++;
	cpu->tally[MODEL_NMI_MSR_ACCESSES] += cpu->state.nmi_depth > 0;
	/* Catching up can change the status, so look the register up after it. */
	pmu_catch_up(cpu);
	*reg = cpu->profile->vendor->find_msr(cpu, env->regs[R_ECX]);
	return true;
}

static void read_into_edx_eax(CPUX86State *env, struct pmu_register reg, uintptr_t retaddr)
{
	struct pmu_cpu *cpu = env->pmu;
	uint64_t value = 0;

	if (!register_read(cpu, reg, &value))
		raise_exception_ra(env, EXCP0D_GPF, retaddr);
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
	cpu->exits[current_mode(env)]++;
}

bool pmu_hook_rdmsr(CPUX86State *env, uintptr_t retaddr)
{
	struct pmu_register reg;

	/* The DS area serves PEBS only. */
	if (env->pmu && pebs_kind(env->pmu) && (uint32_t)env->regs[R_ECX] == MSR_IA32_MISC_ENABLE)
		env->msr_ia32_misc_enable |= MISC_ENABLE_NO_BTS;
	if (!begin_msr_access(env, MODEL_MSR_READS, &reg))
		return false;
	read_into_edx_eax(env, reg, retaddr);
	return true;
}

/* The guest's clock moves on, and no instruction retires. */
static void spend_time(CPUState *cs, int64_t ns)
{
	int64_t end = get_clock() + ns;

	if (!icount_enabled()) {
		while (get_clock() < end)
			cpu_relax();
		return;
	}
	seqlock_write_lock(&timers_state.vm_clock_seqlock, &timers_state.vm_clock_lock);
	qatomic_set_i64(&timers_state.qemu_icount_bias, timers_state.qemu_icount_bias + ns);
	seqlock_write_unlock(&timers_state.vm_clock_seqlock, &timers_state.vm_clock_lock);
	/* The next timer is now fewer instructions away than QEMU has worked out. */
	cpu_exit(cs);
}

bool pmu_hook_wrmsr(CPUX86State *env, uintptr_t retaddr)
{
	struct pmu_cpu *cpu = env->pmu;
	struct pmu_register reg;

	if (!begin_msr_access(env, MODEL_MSR_WRITES, &reg))
		return false;
	if (!register_write(cpu, reg, (uint32_t)env->regs[R_EAX] | env->regs[R_EDX] << 32))
		raise_exception_ra(env, EXCP0D_GPF, retaddr);
	cpu->exits[MODE_KERNEL]++;
	if (reg.kind == REGISTER_SELECT && pmu_machine.write_cost)
		spend_time(env_cpu(env), pmu_machine.write_cost);
	return true;
}

/* QEMU has checked CR4.PCE. */
void pmu_hook_rdpmc(CPUX86State *env, uintptr_t retaddr)
{
	struct pmu_cpu *cpu = env->pmu;

	if (!cpu)
		raise_exception_ra(env, EXCP06_ILLOP, retaddr);
	if (pmu_machine.hollow != HOLLOW_NO)
		raise_exception_ra(env, EXCP0D_GPF, retaddr);
	cpu->tally[MODEL_RDPMCS]++;
	pmu_catch_up(cpu);
	read_into_edx_eax(env, cpu->profile->vendor->find_pmc(cpu, env->regs[R_ECX]), retaddr);
}

uint32_t pmu_hook_read_extended_lvt(CPUX86State *env)
{
	struct pmu_cpu *cpu = env->pmu;

	return cpu ? cpu->state.ibs_lvt : 0;
}

void pmu_hook_write_extended_lvt(CPUX86State *env, uint32_t value)
{
	struct pmu_cpu *cpu = env->pmu;

	if (cpu)
		cpu->state.ibs_lvt = value;
}
