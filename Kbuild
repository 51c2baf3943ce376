# SPDX-License-Identifier: GPL-2.0

obj-m := pmustall.o
pmustall-y := $(addprefix kmod/, main.o device.o config.o mmap.o stream.o counts.o \
	measurement.o claim.o share.o hotplug.o watchdog.o rivals.o topology.o plan.o assign.o \
	rules.o target.o task.o member.o switch.o cpu.o rotate.o rotate_idle.o idle.o probe.o \
	context.o self.o record.o buffer.o hw.o site.o overflow.o sample.o symbol.o throttle.o \
	pmu/clock.o)
pmustall-$(CONFIG_CGROUPS) += kmod/cgroup.o
pmustall-$(CONFIG_X86_64) += $(addprefix kmod/, stack.o arch/x86.o pmu/x86_nmi.o pmu/x86_reserve.o \
	pmu/x86_guest.o pmu/x86_rdpmc.o pmu/intel.o pmu/intel_caps.o pmu/intel_claim.o \
	pmu/intel_events.o pmu/intel_lbr.o pmu/intel_metrics.o pmu/intel_smt.o pmu/intel_pebs.o \
	pmu/intel_rewind.o pmu/intel_sources.o pmu/x86_length.o precise.o pmu/amd.o \
	pmu/amd_lbr.o pmu/ibs.o)
arm-pmu := $(patsubst $(src)/kmod/%.c,%.o,$(wildcard $(src)/kmod/pmu/arm*.c))
pmustall-$(CONFIG_ARM64) += $(addprefix kmod/, stack.o arch/arm64.o $(arm-pmu))
pmustall-$(CONFIG_ARM) += $(addprefix kmod/, arch/arm.o $(arm-pmu))
pmustall-$(CONFIG_SPARC64) += $(addprefix kmod/, arch/sparc64.o pmu/sparc.o)

obj-$(CONFIG_KUNIT:y=m) += pmustall-kunit.o
pmustall-kunit-y := $(patsubst $(src)/%.c,%.o,$(wildcard $(src)/kmod/tests/*.c))

# The guests of the tests also get a stand-in for a hypervisor.
ifdef PMUSTALL_TESTVMM
obj-$(CONFIG_X86_64:y=m) += testvmm.o
testvmm-y := kmod/tests/vmm/vmm.o
endif

# `make module PMUSTALL_FLOOR=1` builds the benchmark's floor instead.
ifdef PMUSTALL_FLOOR
obj-m := kmod/tests/floor/floor.o
endif

ccflags-y := -I$(src)/uapi -I$(src)/kmod -include $(src)/kmod/compat.h
ccflags-y += -DPMUSTALL_VERSION='"$(shell cat $(src)/VERSION)"'

# Stable kernels take interface changes too, so compat.h asks the headers, not the version.
have = $(shell grep -qsw '$(2)' $(srctree)/$(1) && echo -DHAVE_$(2))
compat-flags := $(call have,include/linux/hrtimer.h,hrtimer_setup) \
	$(call have,include/linux/mm.h,vm_flags_mod) \
	$(call have,include/linux/perf_event.h,perf_event_pmu_context) \
	$(call have,include/linux/sched.h,task_exec_state) \
	$(call have,include/linux/syscore_ops.h,register_syscore) \
	$(call have,include/linux/timer.h,timer_delete_sync) \
	$(call have,arch/x86/include/asm/kvm-x86-ops.h,request_immediate_exit) \
	$(call have,include/linux/workqueue.h,system_dfl_wq) \
	$(call have,arch/x86/include/asm/msr.h,wrmsrq) \
	$(call have,arch/x86/include/asm/cpuid/api.h,cpuid_count)
ccflags-y += $(compat-flags)
