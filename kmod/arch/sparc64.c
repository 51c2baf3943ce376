// SPDX-License-Identifier: GPL-2.0
/* sparc64: choosing the back end. Only the clock can sample, and no stack is walked. */
#include <asm/spitfire.h>

#include "arch/arch.h"
#include "pmu/sparc.h"

/* From UltraSPARC III on, PCR differs and belongs to perf and the NMI watchdog. */
const struct pmustall_pmu *pmustall_arch_find_pmu(enum pmustall_source source)
{
	if (source != PMUSTALL_SOURCE_COUNTER)
		return NULL;
	if (tlb_type == spitfire)
		return &pmustall_sparc_pmu;
	pr_info("only the counters of UltraSPARC I and II are supported; perf drives this CPU's\n");
	return NULL;
}

bool pmustall_arch_user_can_read(void)
{
	return false;
}

/* The idle loop spins. */
enum pmustall_idle_place pmustall_arch_idle_place(struct pt_regs *regs)
{
	return PMUSTALL_IDLE_ELSEWHERE;
}

u32 pmustall_arch_sample_flags(struct pt_regs *regs)
{
	return user_mode(regs) && test_thread_flag(TIF_32BIT) ? PMUSTALL_SAMPLE_COMPAT : 0;
}
