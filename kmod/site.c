// SPDX-License-Identifier: GPL-2.0
#include "arch/arch.h"
#include "site.h"

void pmustall_locate(struct pmustall_site *site, struct pt_regs *regs)
{
	pmustall_locate_in_user(site, regs, pmustall_arch_sample_flags(regs));
	if (user_mode(regs))
		return;
	site->mode = PMUSTALL_MODE_KERNEL;
	site->context = kernel_context(current->flags, pmustall_arch_interrupted_count(regs));
	if (site->context == PMUSTALL_CONTEXT_IDLE_LOOP)
		site->context = idle_context(pmustall_arch_idle_place(regs));
}

void pmustall_locate_without_interrupt(struct pmustall_site *site, unsigned long ip)
{
	*site = (struct pmustall_site){
		.ip = ip,
		.flags = PMUSTALL_SAMPLE_NO_INTERRUPT,
		.mode = PMUSTALL_MODE_KERNEL,
		.context = kernel_context(current->flags, preempt_count()),
	};
}
