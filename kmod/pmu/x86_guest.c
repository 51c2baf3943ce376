// SPDX-License-Identifier: GPL-2.0
/*
 * Leaving KVM's guests out of a host's counts.
 *
 * KVM switches counters at VM entry only for perf's events, and AMD's host-only bit works
 * only while SVM is on. So the counters are stopped between KVM's two tracepoints, which
 * lie just outside the guest, with interrupts off.
 */
#include <linux/module.h>

#include "pmu/x86.h"
#include "probe.h"

struct kvm_vcpu;

static void withhold(enum pmustall_source source, bool in_guest)
{
	struct pmustall_hw *hw = pmustall_this_hw(source);
	u64 counters = hw && in_guest ? pmustall_hw_meet_guest(hw) : 0;

	if (!hw || hw->withheld == counters)
		return;
	pmustall_hw_enter(hw);
	hw->withheld = counters;
	pmustall_hw_resume(hw);
	pmustall_hw_leave(hw);
}

static void on_guest_entry(void *data, KVM_ENTRY_PROBE_PARAMETERS)
{
	withhold(PMUSTALL_SOURCE_COUNTER, true);
	withhold(PMUSTALL_SOURCE_IBS_OP, true);
}

/* Early 6.1 kernels call this on AMD with interrupts on. */
static void on_guest_exit(void *data, struct kvm_vcpu *vcpu, u32 isa)
{
	unsigned long flags;

	local_irq_save(flags);
	withhold(PMUSTALL_SOURCE_IBS_OP, false);
	withhold(PMUSTALL_SOURCE_COUNTER, false);
	local_irq_restore(flags);
}

/* The exit's probe comes first and goes last, so that no entry is without it. */
static struct pmustall_probe probes[] = {
	{ "kvm_exit", on_guest_exit },
	{ "kvm_entry", on_guest_entry },
};

static unsigned int nr_users;
static bool attached;
static int attach_error;

static void attach(void)
{
	attach_error = pmustall_probes_register(probes, ARRAY_SIZE(probes));
	attached = !attach_error;
}

static void detach(void)
{
	if (attached)
		pmustall_probes_unregister(probes, ARRAY_SIZE(probes));
	attached = false;
}

static void find_tracepoints(const struct module *module)
{
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		probes[i].tracepoint = NULL;
		for (unsigned int n = 0; n < module->num_tracepoints; n++) {
			struct tracepoint *tracepoint =
				tracepoint_ptr_deref(&module->tracepoints_ptrs[n]);

			if (!strcmp(tracepoint->name, probes[i].name))
				probes[i].tracepoint = tracepoint;
		}
	}
}

/* Also called for the modules that are loaded when we begin and end listening. */
static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = ((struct tp_module *)data)->mod;

	if (strcmp(module->name, "kvm"))
		return NOTIFY_DONE;
	if (state == MODULE_STATE_GOING) {
		detach();
		return NOTIFY_OK;
	}
	find_tracepoints(module);
	attach();
	if (attach_error)
		pr_warn("cannot leave KVM's guests out of the counts: error %d\n", attach_error);
	return NOTIFY_OK;
}

static struct notifier_block module_listener = { .notifier_call = on_module };

int pmustall_guests_watch(void)
{
	if (!nr_users++) {
		attach_error = 0;
		if (IS_BUILTIN(CONFIG_KVM))
			attach();
		register_tracepoint_module_notifier(&module_listener);
	}
	/* A KVM without a vendor's part has no tracepoints, and no guests. */
	return attach_error == -ENOENT ? 0 : attach_error;
}

void pmustall_guests_unwatch(void)
{
	if (--nr_users)
		return;
	unregister_tracepoint_module_notifier(&module_listener);
	detach();
}
