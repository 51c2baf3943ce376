// SPDX-License-Identifier: GPL-2.0
/* What is particular to Arm: its events and counters, masked interrupts and power-down. */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "lib/kernel.h"
#include "lib/module-test.h"
#include "run.h"
#include "workloads/loop.h"

#define REQUIRE_ARM() REQUIRE(is_arm(), "needs an Arm PMU")
#define REQUIRE_QEMU() \
	REQUIRE(is_arm() && has_icount(), "needs QEMU's Arm PMU, counting instructions")

#define EVENT_L1D_REFILL 0x03
#define EVENT_CHAIN 0x1e
#define EVENT_STALL_SLOT 0x3f

#define CYCLE_COUNTER (1ULL << PMUSTALL_COUNTER_FIXED)
#define QEMU_EVENT_COUNTERS 6

/* QEMU counts an instruction that faults, and counts it again when it is retried. */
#define LOOP_SLACK 4

TEST_F(pmu, the_known_program_counts_within_a_constant)
{
	REQUIRE_QEMU();
	static const unsigned int sizes[] = { 1000, 1000000, 10000000 };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct run run = run_shell("$READER stat --json -e instructions:u -- %s %u",
					   WORKLOAD("loop"), sizes[i]);
		int64_t excess;

		ASSERT_EQ(run.status, 0)
		TH_LOG("%s", run.err);
		excess = json_u64_at(parse_json(run.err), "/events/0/count") -
			 loop_program_instructions(sizes[i]);
		TH_LOG("%u iterations: %lld over", sizes[i], (long long)excess);
		EXPECT_WITHIN(excess, 0, LOOP_SLACK);
	}
}

/* QEMU's cycles are instructions, so the loop's length in cycles is known too. */
TEST_F(pmu, cycles_give_a_sample_a_period)
{
	REQUIRE_QEMU();
	const int64_t turns = 20000000, period = 100003;
	const int64_t expected = SPIN_INSTRUCTIONS * turns / period;
	struct plan plan = thread_plan(every(period, cycles()));
	struct pmustall *handle = measure(&plan);
	struct records records;

	spin(turns);
	records = stop_and_collect(handle);
	TH_LOG("%zu samples, for %lld periods", records.nr_samples, (long long)expected);
	EXPECT_NEAR(records.nr_samples, expected, expected / 50);
	ASSERT_GT(records.nr_samples, 0);
	/* The kernel's way into the handler, as the event counts kernel code. */
	EXPECT_WITHIN(records.samples[records.nr_samples / 2]->overshoot, 50, 2000);
}

TEST_F(pmu, an_event_that_the_core_lacks_is_refused)
{
	REQUIRE_QEMU();
	REQUIRE(has_pmuv3(), "needs PMUv3, which lists its events");
	struct plan plan = thread_plan(raw_event(EVENT_L1D_REFILL));
	struct pmustall_refusal refusal;
	struct run run;

	EXPECT_EQ(try_plan(&plan, &refusal), ENOENT);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_EVENT_ABSENT);

	run = run_reader("stat", "-e", "r03", "--", WORKLOAD("loop"));
	EXPECT_EQ(run.status, 1);
	EXPECT_NE(strstr(run.err, "r03"), NULL);
	EXPECT_EQ(strstr(run.err, " 0 "), NULL)
	TH_LOG("%s", run.err);
}

/* KVM's guests count it although it is not listed. QEMU neither lists nor counts it. */
TEST_F(pmu, an_unlisted_slot_event_that_does_not_count_is_refused)
{
	REQUIRE_QEMU();
	REQUIRE(has_pmuv3(), "needs PMUv3, which lists its events");
	struct plan plan = thread_plan(raw_event(EVENT_STALL_SLOT));
	struct pmustall_refusal refusal;

	EXPECT_EQ(try_plan(&plan, &refusal), ENOENT);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_EVENT_ABSENT);
}

/* Without it the other tests only skip. */
TEST_F(pmu, the_pmu_is_found)
{
	REQUIRE(perf_is_there() && !access("/sys/firmware/devicetree", F_OK), "needs an Arm PMU");
	EXPECT_EQ(machine()->backend, PMUSTALL_BACKEND_ARM);
}

/* A new pinned event makes perf take the placeholder off its counter, and put it back. */
TEST_F(pmu, every_counter_counts_at_once_whatever_perf_schedules)
{
	REQUIRE_QEMU();
	struct plan plan = thread_plan(user_only(cycles()));
	struct pmustall *handle;

	while (plan.nr_events <= QEMU_EVENT_COUNTERS)
		plan.events[plan.nr_events++] = user_only(instructions());
	handle = measure(&plan);
	spin(500000);
	if (perf_is_there())
		ASSERT_EQ(close(perf_open_pinned(PERF_COUNT_HW_INSTRUCTIONS, 0)), 0);
	spin(500000);
	stop(handle);
	for (unsigned int i = 0; i < plan.nr_events; i++) {
		EXPECT_EQ(total(handle, i).flags, 0);
		EXPECT_NEAR(total(handle, i).count, SPIN_INSTRUCTIONS * 1000000, 20000);
	}
}

TEST_F(pmu, the_cycle_counter_is_used_unless_it_counts_idle_time)
{
	REQUIRE(is_arm() && getenv("PMUSTALL_PROFILE"), "needs QEMU's Arm PMU");
	const char *profile = getenv("PMUSTALL_PROFILE");
	bool unfit = !strcmp(profile, "smt") || !strcmp(profile, "olympus");
	struct plan plan = thread_plan(on_counters(CYCLE_COUNTER, cycles()));
	struct pmustall_refusal refusal;

	for (unsigned int cpu = 0; cpu < nr_online(); cpu++)
		EXPECT_EQ(cpu_info(open_device(), cpu).counters & CYCLE_COUNTER,
			  unfit ? 0 : CYCLE_COUNTER);
	EXPECT_EQ(try_plan(&plan, &refusal), unfit ? ENOSPC : 0);
	plan = thread_plan(cycles());
	EXPECT_GT(count_of_spin(measure(&plan), 0, 1000000), 0);
}

#ifdef __aarch64__
#define USER_ACCESS_SETTING "/proc/sys/kernel/perf_user_access"
#define PERF_USER_ACCESS 2

/* A KVM guest's access to PMXEVCNTR may then be undefined, and not trap. */
TEST_F(pmu, the_cycle_counter_is_never_left_selected)
{
	REQUIRE_QEMU();
	struct perf_event_attr attr = { .size = sizeof(attr), .config1 = PERF_USER_ACCESS };
	struct plan plan = thread_plan(cycles());
	unsigned long selected;
	struct pmustall *handle;

	/* While a task has such an event, it may read PMSELR. */
	ASSERT_TRUE(write_setting(USER_ACCESS_SETTING, "1"));
	ASSERT_GE(syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0), 0);
	handle = measure(&plan);
	EXPECT_GT(total(handle, 0).count, 0);
	asm volatile("mrs %0, pmselr_el0" : "=r"(selected));
	EXPECT_NE(selected, 31);
	EXPECT_TRUE(write_setting(USER_ACCESS_SETTING, "0"));
}
#endif

TEST_F(pmu, bits_beyond_the_event_number_are_refused)
{
	REQUIRE_ARM();
	struct plan plan = thread_plan(raw_event(0x80000011));
	struct pmustall_refusal refusal;

	EXPECT_EQ(try_plan(&plan, &refusal), EINVAL);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_ENCODING);
	EXPECT_EQ(refusal.value, 0x80000000);
	plan = thread_plan(raw_event(EVENT_CHAIN));
	EXPECT_EQ(try_plan(&plan, &refusal), ENOENT);
}

/* QEMU's cycles are also nanoseconds, asleep or not, so 2^32 of them cost nothing to wait for. */
TEST_F(pmu, totals_grow_past_32_bits_with_nobody_reading)
{
	REQUIRE_QEMU();
	struct plan plan = system_plan(on_counters(PMUSTALL_GENERAL_COUNTERS, cycles()));
	struct pmustall *handle;

	plan.events[plan.nr_events++] = on_counters(CYCLE_COUNTER, cycles());
	handle = measure(&plan);
	for (int i = 0; i < 140; i++)
		sleep_ms(100);
	stop(handle);
	for (int i = 0; i < 2; i++) {
		struct pmustall_count count = total(handle, i);

		EXPECT_GT(count.count, 3ULL << 32);
		EXPECT_NEAR(count.count, count.enabled, count.enabled / 1000);
		EXPECT_EQ(count.flags, 0);
	}
}

/* The overflow comes during WFI, and its interrupt only once the idle loop unmasks. */
TEST_F(pmu, the_wakeup_sample_lands_at_one_address)
{
	REQUIRE_QEMU();
	struct plan plan = system_plan(every(NS_PER_MS, cycles()));
	struct pmustall *handle = measure(&plan);
	struct records records;
	size_t there = 0;
	uint64_t ip;

	sleep_ms(1000);
	records = stop_and_collect(handle);
	EXPECT_NEAR(records.nr_samples, 1000, 20);
	ASSERT_GT(records.nr_samples, 0);
	ip = records.samples[records.nr_samples / 2]->ip;
	for (size_t i = 0; i < records.nr_samples; i++)
		there += records.samples[i]->ip == ip && !records.samples[i]->pid &&
			 records.samples[i]->context == PMUSTALL_CONTEXT_IDLE_WAKEUP;
	TH_LOG("%zu of %zu samples", there, records.nr_samples);
	EXPECT_TRUE(is_kernel_address(ip));
	EXPECT_GT(there, records.nr_samples * 95 / 100);
}

static long power_down_attempts(void)
{
	return read_setting("/sys/devices/system/cpu/cpu0/cpuidle/state1/usage") +
	       read_setting("/sys/devices/system/cpu/cpu0/cpuidle/state1/rejected");
}

TEST_F(pmu, counts_and_samples_survive_power_down)
{
	REQUIRE_ARM();
	REQUIRE(power_down_attempts() >= 0, "needs an idle state that powers the CPU down");
	struct plan plan = system_plan(every(100003, user_work()));
	long attempts = power_down_attempts();
	struct pmustall_count count;
	struct pmustall *handle;

	plan.cpus = 1;
	plan.events[plan.nr_events++] = user_only(instructions());
	handle = measure(&plan);
	for (int i = 0; i < 20; i++) {
		spin(250000);
		sleep_ms(20);
	}
	stop(handle);
	EXPECT_GE(power_down_attempts() - attempts, 10);
	count = total(handle, 0);
	EXPECT_GT(count.samples, 20);
	EXPECT_NEAR(count.samples, count.count / 100003, 2);
	EXPECT_EQ(count.flags, 0);
	EXPECT_NEAR(total(handle, 1).count, SPIN_INSTRUCTIONS * 20 * 250000, 50000);
	EXPECT_EQ(total(handle, 1).flags, 0);
}

TEST_F(pmu, stock_perf_counts_and_samples_after_we_unload)
{
	REQUIRE_QEMU();
	REQUIRE(perf_is_there(), "needs perf's driver");
	struct plan plan = system_plan(every(100003, cycles()));
	struct pmustall *handle = measure(&plan);
	struct run run;

	spin(1000000);
	EXPECT_GT(total(handle, 0).samples, 0);
	pmustall_close(handle);
	ASSERT_EQ(unload_module(), 0);

	run = run_shell("perf stat -x, -e instructions:u %s", WORKLOAD("loop"));
	EXPECT_NEAR(atoll(run.err), loop_program_instructions(LOOP_DEFAULT_ITERATIONS), LOOP_SLACK);
	run = run_shell("perf record -qNB -e cycles:u -c 100000 -o /tmp/perf.data %s 5000000 && "
			"perf script -i /tmp/perf.data -F ip | wc -l",
			WORKLOAD("loop"));
	EXPECT_NEAR(atoll(run.out), 100, 10);
	EXPECT_EQ(load_module(), 0);
}

TEST_HARNESS_MAIN
