// SPDX-License-Identifier: GPL-2.0
/* Taking the counters and giving them back: the watchdog, perf, a killed reader and rmmod. */
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "lib/module-test.h"

#define TURNS 200000
#define WORK ((int64_t)SPIN_INSTRUCTIONS * TURNS)

/* QEMU's ARMv8 core in 32-bit mode has a PMU for which the kernel has no driver. */
#define REQUIRE_PERF() REQUIRE(perf_is_there(), "needs perf's driver for the PMU")
#define REQUIRE_MODULE_FILE() REQUIRE(module_path(), "needs the module's path in $PMUSTALL_KO")

static void expect_rival(struct __test_metadata *_metadata, bool is_watchdog)
{
	struct plan plan = thread_plan(user_only(cycles()));
	struct pmustall_refusal refusal;

	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_WATCHDOG_OR_PERF);
	EXPECT_EQ(refusal.value == PMUSTALL_RIVAL_WATCHDOG, is_watchdog);
}

TEST_F(pmu, the_watchdog_is_named_and_left_running)
{
	REQUIRE_MODEL();
	struct plan plan = thread_plan(user_only(instructions()));
	struct pmustall_refusal refusal;
	struct snapshot with_watchdog;

	REQUIRE(write_setting(WATCHDOG_SETTING, "1"), "needs a kernel with the NMI watchdog");
	snapshot_take(&with_watchdog);
	expect_rival(_metadata, true);
	EXPECT_TRUE(snapshot_restore(&with_watchdog));
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 1);

	MUST(write_setting(WATCHDOG_SETTING, "0"));
	snapshot_take(&self->before);
	EXPECT_EQ(try_plan(&plan, &refusal), 0);
}

TEST_F(pmu, perf_that_came_first_is_named_and_undisturbed)
{
	REQUIRE_PERF();
	int fd = perf_open_pinned(PERF_COUNT_HW_CPU_CYCLES, 0);
	struct snapshot with_perf;

	ASSERT_GE(fd, 0);
	snapshot_forget(&self->before);
	snapshot_take(&with_perf);
	expect_rival(_metadata, false);
	EXPECT_TRUE(snapshot_restore(&with_perf));
	EXPECT_GT(perf_count_of_spin(fd, TURNS), TURNS / 8);
}

TEST_F(pmu, perf_that_comes_second_gets_nothing)
{
	REQUIRE_PERF();
	REQUIRE_INSTRUCTIONS();
	struct plan plan = thread_plan(every(100003, user_work()));
	struct pmustall *handle;
	uint64_t samples;
	int fd;

	plan.events[plan.nr_events++] = user_only(instructions());
	handle = measure(&plan);
	fd = perf_open_pinned(PERF_COUNT_HW_INSTRUCTIONS, 20000);
	EXPECT_TRUE(fd < 0 ? errno == EBUSY : perf_count_of_spin(fd, TURNS) <= 0);

	samples = total(handle, 0).samples;
	EXPECT_COUNT(count_of_spin(handle, 1, TURNS), WORK);
	EXPECT_GT(total(handle, 0).samples, samples);
	EXPECT_EQ(total(handle, 1).flags, 0);
	if (fd >= 0)
		close(fd);
}

TEST_F(pmu, a_stop_gives_the_counters_back)
{
	REQUIRE_PERF();
	REQUIRE_INSTRUCTIONS();
	struct plan plan = thread_plan(user_only(instructions()));
	struct pmustall *handle = measure(&plan);

	stop(handle);
	EXPECT_TRUE(snapshot_restore(&self->before));
	EXPECT_TRUE(perf_works());
	snapshot_take(&self->before);
	start(handle);
	EXPECT_COUNT(count_of_spin(handle, 0, TURNS), WORK);
	EXPECT_EQ(total(handle, 0).flags, 0);
}

TEST_F(pmu, perf_is_shut_out_until_the_last_measurement_stops)
{
	REQUIRE_PERF();
	REQUIRE_INSTRUCTIONS();
	struct plan plan = thread_plan(user_only(instructions())),
		    clock = thread_plan(clock_event());
	struct pmustall *first = measure(&plan), *second = measure(&plan);
	int fd;

	measure(&clock);
	stop(first);
	fd = perf_open_pinned(PERF_COUNT_HW_INSTRUCTIONS, 0);
	EXPECT_TRUE(fd < 0 ? errno == EBUSY : perf_count_of_spin(fd, TURNS) <= 0);
	EXPECT_COUNT(count_of_spin(second, 0, TURNS), WORK);
	close(fd);
	stop(second);
	EXPECT_TRUE(perf_works());
	snapshot_take(&self->before);
}

/* Values that neither the module nor perf would leave behind by chance. */
TEST_F(pmu, idle_registers_are_put_back_not_zeroed)
{
	REQUIRE_MODEL();
	struct plan plan = system_plan(every(100003, user_work()));
	unsigned int nr = nr_general_counters();
	struct snapshot odd;

	for (unsigned int i = 0; i < nr; i++) {
		poke(0, select_msr(i), 0x0101c5 + (i << 24));
		plan.events[plan.nr_events++] = branches();
	}
	if (is_intel()) {
		poke(0, MSR_FIXED_CTR_CTRL, 0x888);
		poke(0, MSR_GLOBAL_CTRL, 2);
	}
	poke(0, MODEL_LVTPC, 0x100fe);
	snapshot_take(&odd);
	pmustall_close(measure(&plan));
	EXPECT_TRUE(snapshot_restore(&odd));
	for (unsigned int i = 0; i < self->before.nr; i++)
		poke(self->before.registers[i].cpu, self->before.registers[i].msr,
		     self->before.registers[i].value);
}

static void measuring_job(unsigned long turns)
{
	struct plan plan = thread_plan(every(20011, user_work()));

	worker_pause();
	for (;;) {
		struct pmustall *handle = measure(&plan);

		spin(turns);
		sleep_ms(2);
		stop_and_collect(handle);
		pmustall_close(handle);
		plan.target = plan.target ? PMUSTALL_TARGET_CPUS : PMUSTALL_TARGET_THREAD;
	}
}

TEST_F_TIMEOUT(pmu, a_reader_can_be_killed_at_any_moment, 300)
{
	REQUIRE_COUNTERS();
	unsigned int rounds = getenv("PMUSTALL_LONG") ? 60 : 8;
	struct pmustall *watcher = open_device();
	unsigned int seed = 1;

	for (unsigned int round = 0; round < rounds; round++) {
		struct pmustall_info info = { .size = sizeof(info) };
		pid_t reader = worker_create(measuring_job, TURNS);

		worker_release(reader);
		usleep(rand_r(&seed) % (round % 2 ? 4000 : 80000));
		worker_kill(reader);
		MUST(!pmustall_get_info(watcher, &info));
		ASSERT_EQ(info.owner_pid, 0);
		ASSERT_TRUE(snapshot_restore(&self->before));
	}
}

TEST_F(pmu, the_module_stays_while_open_or_mapped)
{
	REQUIRE_MODULE_FILE();
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(20011, user_work()));
	struct pmustall_layout layout = { .size = sizeof(layout) };
	struct pmustall *handle = open_device();
	const struct pmustall_record *first;

	ASSERT_EQ(unload_module(), EWOULDBLOCK);
	pmustall_close(handle);

	handle = measure(&plan);
	MUST(!ioctl(pmustall_fd(handle), PMUSTALL_IOC_LAYOUT, &layout));
	first = mmap(NULL, layout.data_bytes, PROT_READ, MAP_SHARED, pmustall_fd(handle),
		     (off_t)layout.data_offset);
	MUST(first != MAP_FAILED);
	spin(TURNS);
	pmustall_close(handle);
	ASSERT_EQ(unload_module(), EWOULDBLOCK);
	EXPECT_EQ(first->type, PMUSTALL_RECORD_SAMPLE);

	munmap((void *)first, layout.data_bytes);
	ASSERT_EQ(unload_module(), 0);
	EXPECT_EQ(access(PMUSTALL_DEVICE, F_OK), -1);
	EXPECT_TRUE(!perf_is_there() || perf_works());
	ASSERT_EQ(load_module(), 0);
	snapshot_take(&self->before);
	pmustall_close(measure(&plan));
}

TEST_F(pmu, nothing_before_the_start_writes_a_register)
{
	REQUIRE_MODEL();
	REQUIRE_MODULE_FILE();
	struct plan plan = system_plan(every(100003, cycles()));
	uint64_t writes = model_tally(MODEL_ALL_CPUS, MODEL_MSR_WRITES);

	ASSERT_EQ(unload_module(), 0);
	ASSERT_EQ(load_module(), 0);
	/* Loading asks perf whether it has a PMU, and perf then points the CPU at any DS area. */
	EXPECT_WITHIN(model_tally(MODEL_ALL_CPUS, MODEL_MSR_WRITES), writes, writes + is_intel());
	writes = model_tally(MODEL_ALL_CPUS, MODEL_MSR_WRITES);
	first_cpu();
	pmustall_close(configure(&plan));
	EXPECT_EQ(model_tally(MODEL_ALL_CPUS, MODEL_MSR_WRITES), writes);
	EXPECT_EQ(read_setting(WATCHDOG_SETTING), 0);
}

TEST_HARNESS_MAIN
