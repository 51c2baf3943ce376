// SPDX-License-Identifier: GPL-2.0
/*
 * The benchmark's floor: an NMI handler that reloads counter 0 of CPU 0 and records
 * nothing. It counts user instructions from insmod to rmmod. For Intel and PerfMonV2.
 */
#include <linux/module.h>

#include "pmu/x86.h"

static unsigned int period = 50000;
module_param(period, uint, 0);

static struct registers {
	u32 select, counter, control, ack;
} regs;
static u64 saved_control;

static void reload(void)
{
	msr_put(regs.ack, BIT(0));
	msr_put(regs.counter, -(u64)period & GENMASK_ULL(47, 0));
	lvtpc_unmask();
}

static int floor_interrupt(unsigned int type, struct pt_regs *unused)
{
	reload();
	return NMI_HANDLED;
}

static void switch_on(void *unused)
{
	saved_control = msr_get(regs.control);
	reload();
	msr_put(regs.select, 0xc0 | SELECT_USER | SELECT_INTERRUPT | SELECT_ENABLE);
	msr_put(regs.control, saved_control | BIT(0));
}

static void switch_off(void *unused)
{
	msr_put(regs.select, 0);
	msr_put(regs.control, saved_control);
}

static int __init floor_init(void)
{
	int error;

	if (boot_cpu_has(X86_FEATURE_PERFMON_V2))
		regs = (struct registers){ 0xc0010200, 0xc0010201, 0xc0000301, 0xc0000302 };
	else if (boot_cpu_has(X86_FEATURE_ARCH_PERFMON))
		regs = (struct registers){ 0x186, 0xc1, 0x38f, 0x390 };
	else
		return -ENODEV;
	if (!reserve_evntsel_nmi(regs.select))
		return -EBUSY;
	error = register_nmi_handler(NMI_LOCAL, floor_interrupt, NMI_FLAG_FIRST, "floor");
	if (error)
		release_evntsel_nmi(regs.select);
	else
		smp_call_function_single(0, switch_on, NULL, true);
	return error;
}

static void __exit floor_exit(void)
{
	smp_call_function_single(0, switch_off, NULL, true);
	unregister_nmi_handler(NMI_LOCAL, "floor");
	release_evntsel_nmi(regs.select);
}

module_init(floor_init);
module_exit(floor_exit);

MODULE_DESCRIPTION("The least that a counter interrupt can cost");
MODULE_LICENSE("GPL");
