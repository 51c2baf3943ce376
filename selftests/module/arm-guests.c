// SPDX-License-Identifier: GPL-2.0
/* An arm64 host's counts leave its KVM guests out, as perf's do, and their counters alone. */
#include "lib/module-test.h"

#ifdef __aarch64__
#include <fcntl.h>
#include <linux/kvm.h>
#include <linux/perf_event.h>
#include <stddef.h>
#include <sys/ioctl.h>

#define REQUIRE_KVM() \
	REQUIRE(has_icount() && !access("/dev/kvm", F_OK), "needs an emulated host with KVM")

/* Long enough for ten timer ticks. */
#define TURNS 20000000
#define GUEST_INSTRUCTIONS (SPIN_INSTRUCTIONS * TURNS)
#define HOST_TURNS 1000000
#define LOOP_ADDRESS 16
#define NO_MEMORY 0x100000

struct guest {
	int vcpu;
	struct kvm_run *run;
};

static void set_register(const struct guest *guest, size_t offset, uint64_t value)
{
	struct kvm_one_reg reg = {
		.id = KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | offset / sizeof(__u32),
		.addr = (uintptr_t)&value,
	};

	MUST(!ioctl(guest->vcpu, KVM_SET_ONE_REG, &reg));
}

/* Spins for x0 turns, and leaves by a store to where it has no memory. */
static void run_guest(const struct guest *guest, uint64_t mode, uint64_t turns)
{
	set_register(guest, offsetof(struct user_pt_regs, regs[0]), turns);
	set_register(guest, offsetof(struct user_pt_regs, regs[1]), NO_MEMORY);
	set_register(guest, offsetof(struct user_pt_regs, pstate), mode | PSR_I_BIT | PSR_F_BIT);
	/* KVM also returns to report a change of the guest's PMU interrupt. */
	MUST(!TEMP_FAILURE_RETRY(ioctl(guest->vcpu, KVM_RUN, 0)));
	MUST(guest->run->exit_reason == KVM_EXIT_MMIO);
}

static struct guest create_guest(bool counts)
{
	static const uint32_t code[] = {
		0x92800002, /* mov x2, #-1 */
		0xd51b9c22, /* msr pmcntenset_el0, x2 */
		0xd2800022, /* mov x2, #1 */
		0xd51b9c02, /* msr pmcr_el0, x2 */
		0xf1000400, /* 1: subs x0, x0, #1 */
		0x54ffffe1, /* b.ne 1b */
		0xf9000020, /* str x0, [x1] */
		0x17fffffd, /* b 1b */
	};
	size_t page = getpagesize();
	void *memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = { .memory_size = page,
						      .userspace_addr = (uintptr_t)memory };
	int vm = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);
	struct guest guest = { .vcpu = ioctl(vm, KVM_CREATE_VCPU, 0) };
	struct kvm_device_attr pmu = { .group = KVM_ARM_VCPU_PMU_V3_CTRL,
				       .attr = KVM_ARM_VCPU_PMU_V3_INIT };
	struct kvm_vcpu_init init;

	guest.run = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, guest.vcpu, 0);
	MUST(memory != MAP_FAILED && guest.run != MAP_FAILED);
	memcpy(memory, code, sizeof(code));
	MUST(!ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region));
	MUST(!ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init));
	init.features[0] |= counts << KVM_ARM_VCPU_PMU_V3;
	MUST(!ioctl(guest.vcpu, KVM_ARM_VCPU_INIT, &init));
	if (counts)
		MUST(!ioctl(guest.vcpu, KVM_SET_DEVICE_ATTR, &pmu));
	else
		set_register(&guest, offsetof(struct user_pt_regs, pc), LOOP_ADDRESS);
	run_guest(&guest, PSR_MODE_EL1h, 1);
	return guest;
}

static void work(const void *guest)
{
	run_guest(guest, PSR_MODE_EL1h, TURNS);
	run_guest(guest, PSR_MODE_EL0t, TURNS);
	spin(HOST_TURNS);
}

static struct pmustall *measure_work(const struct plan *plan, const struct guest *guest)
{
	struct pmustall *handle = measure(plan);

	work(guest);
	stop(handle);
	return handle;
}

static int64_t kernel_instructions_by_perf(const struct guest *guest)
{
	struct perf_event_attr attr = {
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.exclude_user = 1,
		.exclude_guest = 1,
	};

	return perf_count_of_task(attr, 0, work, guest);
}

/* The host's interrupts come while its guest runs, and they are the host's work. */
TEST_F(pmu, the_hosts_work_is_counted_and_the_guests_is_not)
{
	REQUIRE_KVM();
	struct guest guest = create_guest(false);
	int64_t by_perf = kernel_instructions_by_perf(&guest);
	struct plan plan = thread_plan(kernel_only(instructions()));
	struct pmustall *handle;

	plan.events[plan.nr_events++] = user_only(instructions());
	plan.events[plan.nr_events++] = user_only(cycles());
	handle = measure_work(&plan, &guest);
	TH_LOG("%llu kernel instructions, and perf has %lld",
	       (unsigned long long)total(handle, 0).count, (long long)by_perf);
	EXPECT_WITHIN(total(handle, 0).count, by_perf / 2, by_perf * 2);
	for (unsigned int i = 0; i < plan.nr_events; i++) {
		EXPECT_EQ(total(handle, i).flags, 0);
		if (i)
			EXPECT_NEAR(total(handle, i).count, SPIN_INSTRUCTIONS * HOST_TURNS, 2000);
	}
}

TEST_F(pmu, the_guests_work_is_counted_and_flagged_on_request)
{
	REQUIRE_KVM();
	struct guest guest = create_guest(false);
	struct plan plan = thread_plan(user_only(instructions()));
	struct pmustall *handle;

	plan.flags = PMUSTALL_CONFIG_GUESTS;
	handle = measure_work(&plan, &guest);
	EXPECT_GT(total(handle, 0).count, 2 * SPIN_INSTRUCTIONS * HOST_TURNS);
	EXPECT_EQ(total(handle, 0).flags, PMUSTALL_COUNT_GUESTS);
}

/* The timer that changes the events comes while the guest runs. */
TEST_F(pmu, multiplexing_leaves_guests_out_too)
{
	REQUIRE_KVM();
	struct guest guest = create_guest(false);
	struct plan plan = system_plan(user_only(instructions()));
	unsigned int slice = nr_general_counters();
	struct pmustall *handle;

	while (plan.nr_events < 2 * slice)
		plan.events[plan.nr_events++] = user_only(instructions());
	handle = measure_work(&plan, &guest);
	for (unsigned int i = 0; i < plan.nr_events; i++)
		EXPECT_EQ(total(handle, i).flags, PMUSTALL_COUNT_MULTIPLEXED);
	EXPECT_NEAR(total(handle, 0).count + total(handle, slice).count,
		    SPIN_INSTRUCTIONS * HOST_TURNS, 2000);
}

/* With so short a period, overflows fall on every part of the way in and out. */
TEST_F(pmu, guests_take_no_samples)
{
	REQUIRE_KVM();
	struct guest guest = create_guest(false);
	struct plan plan = thread_plan(every(20011, cycles()));
	const unsigned int runs = 400;
	struct pmustall *handle;

	plan.events[plan.nr_events++] = user_only(instructions());
	handle = measure(&plan);
	for (unsigned int i = 0; i < runs; i++)
		run_guest(&guest, PSR_MODE_EL0t, TURNS / runs);
	stop(handle);
	EXPECT_WITHIN(total(handle, 0).samples, 50, GUEST_INSTRUCTIONS / 20011 / 4);
	EXPECT_EQ(total(handle, 0).flags, 0);
	/* One run of the guest would double it. */
	EXPECT_LT(total(handle, 1).count, 2 * GUEST_INSTRUCTIONS / runs);
}

static void keep_a_counting_guest(unsigned long unused)
{
	create_guest(true);
	worker_pause();
}

TEST_F(pmu, a_guest_that_counts_is_named_in_the_refusal)
{
	REQUIRE_KVM();
	pid_t monitor = worker_create(keep_a_counting_guest, 0);
	struct plan plan = thread_plan(cycles());
	struct pmustall_refusal refusal;

	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	EXPECT_EQ(refusal.pid, monitor);
	EXPECT_EQ(refusal.value, PMUSTALL_RIVAL_GUEST);
	worker_finish(monitor);
	EXPECT_EQ(try_plan(&plan, &refusal), 0);
}
#else
TEST(guests)
{
	SKIP(return, "needs arm64");
}
#endif

TEST_HARNESS_MAIN
