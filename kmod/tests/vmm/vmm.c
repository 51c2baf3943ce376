// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for KVM's vendor module on an emulated Intel CPU, which has no VT-x and on which
 * kvm_amd does not load.
 *
 * A write to the parameter "guest" goes from KVM's entry tracepoint to its exit tracepoint, with
 * so many turns of a loop in between. The DS area is unmapped meanwhile, as in a guest, and stays
 * so, as after a VM exit: a record would end the emulator. A read gives PEBS_ENABLE as it was there.
 */
#include <linux/module.h>
#include <linux/tracepoint.h>

#include "pmu/x86.h"

struct kvm_vcpu;

DECLARE_TRACEPOINT(kvm_entry);
DECLARE_TRACEPOINT(kvm_exit);

static unsigned long long pebs_in_guest;

static void call_probes(const struct tracepoint *tracepoint)
{
	const struct tracepoint_func *probe = rcu_dereference_sched(tracepoint->funcs);

	/* Each takes the vCPU and at most one number. */
	for (; probe && probe->func; probe++)
		((void (*)(void *, struct kvm_vcpu *, u32))probe->func)(probe->data, NULL, 0);
}

static void run_guest(const struct tracepoint *entry, const struct tracepoint *exit, u32 turns)
{
	local_irq_disable();
	call_probes(entry);
	pebs_in_guest = msr_get(MSR_IA32_PEBS_ENABLE);
	msr_put(MSR_IA32_DS_AREA, 0);
	for (u32 done = 0; done < turns; done += TEST_LOOP_TURNS)
		run_test_loop();
	call_probes(exit);
	local_irq_enable();
}

static int set_guest(const char *text, const struct kernel_param *param)
{
	const struct tracepoint *entry = symbol_get(__tracepoint_kvm_entry);
	const struct tracepoint *exit = symbol_get(__tracepoint_kvm_exit);
	u32 turns;
	int error = entry && exit ? kstrtou32(text, 0, &turns) : -ENOENT;

	if (!error)
		run_guest(entry, exit, turns);
	if (entry)
		symbol_put(__tracepoint_kvm_entry);
	if (exit)
		symbol_put(__tracepoint_kvm_exit);
	return error;
}

static const struct kernel_param_ops guest_ops = { .set = set_guest, .get = param_get_ullong };

module_param_cb(guest, &guest_ops, &pebs_in_guest, 0600);

MODULE_DESCRIPTION("A stand-in for a hypervisor, for pmustall's tests");
MODULE_LICENSE("GPL");
