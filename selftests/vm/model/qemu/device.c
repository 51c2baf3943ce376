// SPDX-License-Identifier: GPL-2.0
/* -device x86-pmu: the model's options, and giving each CPU its PMU. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "cpu.h"
#include "hw/i386/apic_internal.h"
#include "hw/qdev-properties.h"
#include "sysemu/reset.h"

#include "../pmu.h"

struct pmu_device {
	DeviceState parent;
	char *profile;
	uint32_t skid;
	uint32_t skid_max;
	uint64_t seed;
	bool hide_precise;
	bool tsx_force_abort;
	bool reraise;
	bool ibs_control_2;
	bool lbr_freeze;
	char *hollow;
	uint32_t host_counters;
	uint32_t write_cost;
};

static Property pmu_properties[] = {
	DEFINE_PROP_STRING("profile", struct pmu_device, profile),
	DEFINE_PROP_UINT32("skid", struct pmu_device, skid, 0),
	DEFINE_PROP_UINT32("skid-max", struct pmu_device, skid_max, 0),
	DEFINE_PROP_UINT64("seed", struct pmu_device, seed, 0),
	DEFINE_PROP_BOOL("hide-precise", struct pmu_device, hide_precise, false),
	DEFINE_PROP_BOOL("tsx-force-abort", struct pmu_device, tsx_force_abort, false),
	DEFINE_PROP_BOOL("reraise", struct pmu_device, reraise, false),
	DEFINE_PROP_BOOL("ibs-control-2", struct pmu_device, ibs_control_2, false),
	DEFINE_PROP_BOOL("lbr-freeze", struct pmu_device, lbr_freeze, true),
	DEFINE_PROP_STRING("hollow", struct pmu_device, hollow),
	DEFINE_PROP_UINT32("host-counters", struct pmu_device, host_counters, 0),
	DEFINE_PROP_UINT32("write-cost", struct pmu_device, write_cost, 0),
	DEFINE_PROP_END_OF_LIST(),
};

static void attach_cpu(X86CPU *host)
{
	const struct pmu_profile *profile = pmu_machine.profile;
	struct pmu_cpu *cpu = g_new0(struct pmu_cpu, 1);

	cpu->index = pmu_machine.cpus;
	cpu->profile = cpu->index % 2 && profile->odd_cpus ? profile->odd_cpus : profile;
	cpu->host = host;
	cpu->trace = (struct run_trace *)host->env.pmu_trace;
	cpu->lvtpc = &APIC_COMMON(host->apic_state)->lvt[APIC_LVT_PERFORM];
	if (CPU(host)->nr_threads == 2 && cpu->index % 2) {
		cpu->sibling = pmu_machine.cpu[cpu->index - 1];
		cpu->sibling->sibling = cpu;
	}
	host->env.pmu = cpu;
	pmu_machine.cpu[pmu_machine.cpus++] = cpu;
}

/* Power-on and wake-up from S3. An INIT, as in CPU hotplug, leaves the registers alone. */
static void reset_cpus(void *unused)
{
	for (unsigned int i = 0; i < pmu_machine.cpus; i++)
		pmu_cpu_reset(pmu_machine.cpu[i]);
}

static void pmu_realize(DeviceState *dev, Error **errp)
{
	const struct pmu_device *options = container_of(dev, struct pmu_device, parent);

	pmu_machine.profile = options->profile ? profile_find(options->profile) : NULL;
	if (!pmu_machine.profile) {
		error_setg(errp, "profile must be one of the names in selftests/vm/model/profiles");
		return;
	}
	if (options->skid_max && options->skid_max < options->skid) {
		error_setg(errp, "skid-max must not be less than skid");
		return;
	}
	if (qemu_get_cpu(PMU_MAX_CPUS)) {
		error_setg(errp, "the PMU model has at most %d CPUs", PMU_MAX_CPUS);
		return;
	}
	if (!g_strcmp0(options->hollow, "fault")) {
		pmu_machine.hollow = HOLLOW_FAULT;
	} else if (!g_strcmp0(options->hollow, "zero")) {
		pmu_machine.hollow = HOLLOW_ZERO;
	} else if (options->hollow) {
		error_setg(errp, "hollow must be fault or zero");
		return;
	}
	if (options->reraise && pmu_machine.profile->vendor != &intel_vendor) {
		error_setg(errp, "reraise needs one of Intel's profiles");
		return;
	}
	pmu_machine.reraise = options->reraise;
	pmu_machine.ibs_control_2 = options->ibs_control_2;
	pmu_machine.lbr_freeze = options->lbr_freeze;
	pmu_machine.host_counters = options->host_counters;
	pmu_machine.write_cost = options->write_cost;
	pmu_machine.hide_precise = options->hide_precise || options->hollow;
	pmu_machine.tsx_force_abort = options->tsx_force_abort;
	pmu_machine.default_skid = (struct skid){
		.min = options->skid,
		.max = MAX(options->skid, options->skid_max),
		.seed = options->seed,
	};
	for (CPUState *cs = first_cpu; cs; cs = CPU_NEXT(cs))
		attach_cpu(X86_CPU(cs));
	control_reset();
	qemu_register_reset(reset_cpus, NULL);
}

static void pmu_class_init(ObjectClass *class, void *unused)
{
	DeviceClass *device = DEVICE_CLASS(class);

	device->desc = "Performance counters for every CPU";
	device->realize = pmu_realize;
	device->hotpluggable = false;
	device_class_set_props(device, pmu_properties);
}

static const TypeInfo pmu_types[] = {
	{
		.name = "x86-pmu",
		.parent = TYPE_DEVICE,
		.instance_size = sizeof(struct pmu_device),
		.class_init = pmu_class_init,
	},
};

DEFINE_TYPES(pmu_types)
