// SPDX-License-Identifier: GPL-2.0
/*
 * Leaving KVM's guests out of a host's counts.
 *
 * KVM switches counters at VM entry only for perf's events, and AMD's host-only bit works
 * only while SVM is on. So the counters are stopped between KVM's two tracepoints, which
 * lie just outside the guest, with interrupts off.
 *
 * Other hypervisors have no such hook. Their guests are counted, and PEBS would write into them.
 */
#include <linux/module.h>

#include "pmu/x86.h"
#include "probe.h"

struct kvm_vcpu;

/* They may turn VT-x on only for as long as a guest runs, and so are known by name. */
static const char *const other_hypervisors[] = { "vboxdrv", "vmmon" };

static void apply_withheld(struct pmustall_hw *hw, u64 counters)
{
	pmustall_hw_enter(hw);
	hw->withheld = counters;
	if (hw->pmu->withhold)
		hw->pmu->withhold(hw);
	pmustall_hw_resume(hw);
	pmustall_hw_leave(hw);
}

static void withhold(enum pmustall_source source, bool in_guest)
{
	struct pmustall_hw *hw = pmustall_this_hw(source);
	u64 counters = hw && in_guest ? pmustall_hw_meet_guest(hw) : 0;

	if (hw && hw->withheld != counters)
		apply_withheld(hw, counters);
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
static unsigned long others_loaded; /* a bit for each */

/* A KVM without a vendor's part has no tracepoints, and no guests. */
static int kvm_error(void)
{
	return attach_error == -ENOENT ? 0 : attach_error;
}

bool pmustall_guests_are_followed(void)
{
	if (!nr_users)
		return true;
	return !READ_ONCE(others_loaded) && !kvm_error() &&
	       (attached || !(__read_cr4() & X86_CR4_VMXE));
}

static void reconsider_here(void *unused)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_COUNTER);

	if (hw)
		apply_withheld(hw, hw->withheld);
}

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
	if (attach_error) {
		pr_warn("cannot leave KVM's guests out of the counts: error %d\n", attach_error);
		on_each_cpu(reconsider_here, NULL, true);
	}
	return NOTIFY_OK;
}

static struct notifier_block module_listener = { .notifier_call = on_module };

/* This comes before the module's own code runs. */
static int on_other_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;
	int which = match_string(other_hypervisors, ARRAY_SIZE(other_hypervisors), module->name);

	if (which < 0)
		return NOTIFY_DONE;
	assign_bit(which, &others_loaded, state != MODULE_STATE_GOING);
	on_each_cpu(reconsider_here, NULL, true);
	return NOTIFY_OK;
}

static struct notifier_block other_listener = { .notifier_call = on_other_module };

static void watch_others(void)
{
	others_loaded = 0;
	register_module_notifier(&other_listener);
	for (size_t i = 0; i < ARRAY_SIZE(other_hypervisors); i++) {
		struct kobject *found =
			kset_find_obj(THIS_MODULE->mkobj.kobj.kset, other_hypervisors[i]);

		if (found)
			set_bit(i, &others_loaded);
		kobject_put(found);
	}
}

int pmustall_guests_watch(void)
{
	if (!nr_users++) {
		attach_error = 0;
		if (IS_BUILTIN(CONFIG_KVM))
			attach();
		register_tracepoint_module_notifier(&module_listener);
		watch_others();
	}
	return kvm_error();
}

void pmustall_guests_unwatch(void)
{
	if (--nr_users)
		return;
	unregister_module_notifier(&other_listener);
	unregister_tracepoint_module_notifier(&module_listener);
	detach();
}
