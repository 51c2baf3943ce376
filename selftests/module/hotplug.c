// SPDX-License-Identifier: GPL-2.0
/* CPUs that go and come back in mid-measurement: hotplug, and suspend to RAM. */
#include <sched.h>

#include "lib/module-test.h"

#define PERIOD 200003
#define TURNS 2000000
#define WORK ((int64_t)SPIN_INSTRUCTIONS * TURNS)

static bool replug_second(void)
{
	return set_online(1, false) && set_online(1, true);
}

/* The kernel itself changes registers on the way back, so a test's baseline is one such trip. */
static void replug(struct snapshot *baseline)
{
	MUST(replug_second());
	snapshot_take(baseline);
}

/* working_counters() names the first CPU's counters, which another core type may lack. */
#define REQUIRE_LIKE_CPUS() REQUIRE(machine()->nr_core_types == 1, "needs one core type")

#define REQUIRE_HOTPLUG()                                                                     \
	REQUIRE(nr_online() >= 2 && read_setting("/sys/devices/system/cpu/cpu1/online") == 1, \
		"needs a second CPU that can go offline")

static void spin_on(unsigned int cpu)
{
	pin(cpu);
	spin(TURNS);
	pin(0);
}

/* Sampling goes on after @back, and the count has the work of both spins. */
static void expect_carried_on(struct __test_metadata *_metadata, struct pmustall *handle, int cpu,
			      unsigned int gone, unsigned int back)
{
	struct records records = stop_and_collect(handle);
	const struct pmustall_notice *notice = NULL;
	struct pmustall_count count = count_on(handle, cpu, 0);
	size_t later = 0;

	EXPECT_NE(find_notice(&records, gone), NULL);
	notice = find_notice(&records, back);
	ASSERT_NE(notice, NULL);
	for (size_t i = 0; i < records.nr_samples; i++)
		later += records.samples[i]->header.cpu == cpu &&
			 records.samples[i]->header.time > notice->header.time;
	EXPECT_GT(later, 0);
	EXPECT_EQ(count.flags & ~(counters_may_leap() ? PMUSTALL_COUNT_INVALID : 0), 0);
	if (on_model()) {
		EXPECT_NEAR(count.count, 2 * WORK, 50000);
		EXPECT_NEAR(count.samples, count.count / PERIOD, 1);
	}
}

TEST_F(pmu, counts_are_kept_and_sampling_resumes)
{
	REQUIRE_COUNTERS();
	REQUIRE_HOTPLUG();
	struct plan plan = system_plan(every(PERIOD, user_work()));
	struct pmustall *handle;
	uint64_t count;

	replug(&self->before);
	handle = measure(&plan);
	spin_on(1);
	count = count_on(handle, 1, 0).count;
	ASSERT_TRUE(set_online(1, false));
	EXPECT_FALSE(cpu_info(handle, 1).online);
	EXPECT_GE(count_on(handle, 1, 0).count, count);
	ASSERT_TRUE(set_online(1, true));
	spin_on(1);
	expect_carried_on(_metadata, handle, 1, PMUSTALL_NOTICE_CPU_OFFLINE,
			  PMUSTALL_NOTICE_CPU_ONLINE);
}

/* Works on CPU 1 whenever that is there. */
static void chasing_job(unsigned long turns)
{
	cpu_set_t second;

	CPU_ZERO(&second);
	CPU_SET(1, &second);
	worker_pause();
	for (int i = 0; i < YIELDS; i++) {
		sched_setaffinity(0, sizeof(second), &second);
		spin(turns);
		sleep_ms(2);
	}
}

TEST_F(pmu, a_task_that_is_chased_off_its_cpu_keeps_its_count)
{
	REQUIRE_MODEL();
	REQUIRE_HOTPLUG();
	struct plan plan = thread_plan(user_only(instructions()));
	struct pmustall *handle;

	replug(&self->before);
	plan.pid = worker_create(chasing_job, 20000);
	handle = measure(&plan);
	worker_release(plan.pid);
	do {
		sleep_ms(20);
		ASSERT_TRUE(replug_second());
	} while (!pmustall_wait(handle, 0));
	worker_wait(plan.pid);
	/* Less than one of its loops, and more than its system calls take. */
	EXPECT_WITHIN(total(handle, 0).count - SPIN_INSTRUCTIONS * YIELDS * 20000, 0, 30000);
	EXPECT_EQ(total(handle, 0).flags, 0);
}

TEST_F(pmu, an_offline_cpu_is_refused_by_name_and_joins_when_it_comes)
{
	REQUIRE_COUNTERS();
	REQUIRE_HOTPLUG();
	struct plan plan = system_plan(every(PERIOD, user_work()));
	struct pmustall_refusal refusal;
	struct pmustall *handle;

	replug(&self->before);
	ASSERT_TRUE(set_online(1, false));
	plan.cpus = 3;
	EXPECT_EQ(try_plan(&plan, &refusal), ENXIO);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_CPU_OFFLINE);
	EXPECT_EQ(refusal.cpu, 1);

	plan.cpus = 0;
	handle = measure(&plan);
	EXPECT_EQ(count_on(handle, 1, 0).enabled, 0);
	ASSERT_TRUE(set_online(1, true));
	spin_on(1);
	EXPECT_GT(count_on(handle, 1, 0).samples, 0);
	if (on_model())
		EXPECT_NEAR(count_on(handle, 1, 0).count, WORK, 50000);
}

/* The timers of multiplexing and of the clock must not move to another CPU, or outlive the file. */
TEST_F(pmu, a_measurement_with_timers_can_end_while_a_cpu_is_away)
{
	REQUIRE_COUNTERS();
	REQUIRE_HOTPLUG();
	struct plan plans[] = { system_plan(every(NS_PER_MS, clock_event())),
				system_plan(every(PERIOD, cycles())) };

	while (plans[1].nr_events < 2 * nr_general_counters())
		plans[1].events[plans[1].nr_events++] = cycles();
	replug(&self->before);
	for (size_t i = 0; i < ARRAY_SIZE(plans); i++) {
		struct pmustall *handle = measure(&plans[i]);
		struct pmustall_count away;

		spin_on(1);
		ASSERT_TRUE(set_online(1, false));
		away = count_on(handle, 1, 0);
		spin_on(0);
		stop_and_collect(handle);
		EXPECT_GT(away.enabled, 0);
		EXPECT_EQ(count_on(handle, 1, 0).enabled, away.enabled);
		EXPECT_EQ(count_on(handle, 1, 0).samples, away.samples);
		pmustall_close(handle);
		ASSERT_TRUE(set_online(1, true));
	}
}

TEST_F(pmu, a_cpu_that_cannot_join_spoils_every_interval_that_it_is_online_for)
{
	REQUIRE_MODEL();
	REQUIRE_HOTPLUG();
	struct plan plan = system_plan(every(PERIOD, user_work()));
	struct pmustall *handle;
	struct records records;
	uint32_t before;

	replug(&self->before);
	ASSERT_TRUE(set_online(1, false));
	handle = measure(&plan);
	model_set_dead(1, UINT64_MAX, 0);
	ASSERT_TRUE(set_online(1, true));
	for (int interval = 0; interval < 3; interval++) {
		before = total(handle, 0).invalidations;
		EXPECT_GT(total(handle, 0).invalidations, before);
	}
	EXPECT_EQ(count_on(handle, 0, 0).flags, 0);

	before = total(handle, 0).invalidations;
	ASSERT_TRUE(set_online(1, false));
	EXPECT_GT(total(handle, 0).invalidations, before);
	before = total(handle, 0).invalidations;
	EXPECT_EQ(total(handle, 0).invalidations, before);
	EXPECT_EQ(total(handle, 0).flags, PMUSTALL_COUNT_INVALID | PMUSTALL_COUNT_INCOMPLETE);
	records = stop_and_collect(handle);
	EXPECT_NE(find_notice(&records, PMUSTALL_NOTICE_CPU_MISSING), NULL);
}

static void unplug_job(unsigned long unused)
{
	worker_pause();
	MUST(replug_second());
}

/* The CPU's totals have settled, and READ takes them without asking it, while it winds up. */
TEST_F(pmu, a_read_that_races_with_hotplug_counts_no_time_twice)
{
	REQUIRE_HOTPLUG();
	struct plan plan = thread_plan(clock_event());
	struct pmustall *handle;
	pid_t unplugger;

	replug(&self->before);
	unplugger = worker_create(unplug_job, 0);
	handle = measure(&plan);
	spin_on(1);
	count_on(handle, 1, 0);
	worker_release(unplugger);
	while (!waitpid(unplugger, NULL, WNOHANG)) {
		struct pmustall_count count = count_on(handle, 1, 0);

		ASSERT_EQ(count.running, count.enabled);
	}
}

TEST_F_TIMEOUT(pmu, suspend_clears_the_registers_and_loses_nothing, 90)
{
	REQUIRE_MODEL();
	struct plan plan = thread_plan(every(PERIOD, user_work()));
	int cpu = (int)nr_online() - 1;
	struct pmustall *handle;

	ASSERT_TRUE(suspend_to_ram());
	snapshot_take(&self->before);
	plan.events[plan.nr_events++] = user_only(branches());
	handle = measure(&plan);
	spin_on(cpu);
	ASSERT_TRUE(suspend_to_ram());
	spin_on(cpu);
	EXPECT_NEAR(total(handle, 1).count, 2 * TURNS, 10000);
	EXPECT_COUNT(count_of_spin(handle, 1, 1000), 1000);
	expect_carried_on(_metadata, handle, cpu, PMUSTALL_NOTICE_SUSPEND, PMUSTALL_NOTICE_RESUME);
}

/* The notice of the suspend passes the watermark, with interrupts off until after the sleep. */
TEST_F_TIMEOUT(pmu, a_wake_up_on_the_way_into_a_suspend_is_not_lost, 90)
{
	REQUIRE_MODEL();
	struct plan plan = system_plan(every(NS_PER_MS, clock_event()));
	struct pmustall *handle;
	struct records records;

	ASSERT_TRUE(suspend_to_ram());
	snapshot_take(&self->before);
	plan.watermark = 1;
	handle = measure(&plan);
	ASSERT_TRUE(suspend_to_ram());
	records = stop_and_collect(handle);
	EXPECT_NE(find_notice(&records, PMUSTALL_NOTICE_RESUME), NULL);
	/* This waits for the wake-up. */
	pmustall_close(handle);
}

/* Each of several measurements hears of the @interruption, and carries on after it. */
static void interrupt_several(struct __test_metadata *_metadata, bool (*interruption)(void),
			      unsigned int gone, unsigned int back)
{
	struct plan plans[] = { thread_plan(every(PERIOD, user_work())),
				system_plan(every(PERIOD, user_work())),
				system_plan(every(NS_PER_MS, clock_event())),
				thread_plan(cycles()) };
	struct pmustall *handles[ARRAY_SIZE(plans)];
	int cpu = (int)nr_online() - 1;
	struct records ticks;

	for (size_t i = 0; i < ARRAY_SIZE(plans); i++)
		handles[i] = measure(&plans[i]);
	spin_on(cpu);
	ASSERT_TRUE(interruption());
	spin_on(cpu);
	EXPECT_EQ(total(handles[3], 0).flags, 0);
	expect_carried_on(_metadata, handles[0], cpu, gone, back);
	expect_carried_on(_metadata, handles[1], cpu, gone, back);
	ticks = stop_and_collect(handles[2]);
	EXPECT_NE(find_notice(&ticks, back), NULL);
}

TEST_F(pmu, several_measurements_carry_on_after_hotplug)
{
	REQUIRE_MODEL();
	REQUIRE_HOTPLUG();
	REQUIRE(nr_online() == 2, "needs just two CPUs");
	replug(&self->before);
	interrupt_several(_metadata, replug_second, PMUSTALL_NOTICE_CPU_OFFLINE,
			  PMUSTALL_NOTICE_CPU_ONLINE);
}

TEST_F_TIMEOUT(pmu, several_measurements_carry_on_after_a_suspend, 90)
{
	REQUIRE_MODEL();
	/* Only the last CPU sleeps; the others go offline first. */
	bool alone = nr_online() == 1;

	ASSERT_TRUE(suspend_to_ram());
	snapshot_take(&self->before);
	interrupt_several(_metadata, suspend_to_ram,
			  alone ? PMUSTALL_NOTICE_SUSPEND : PMUSTALL_NOTICE_CPU_OFFLINE,
			  alone ? PMUSTALL_NOTICE_RESUME : PMUSTALL_NOTICE_CPU_ONLINE);
}

TEST_F(pmu, a_newcomer_that_would_not_fit_on_an_offline_cpu_is_refused)
{
	REQUIRE_COUNTERS();
	REQUIRE_HOTPLUG();
	REQUIRE_LIKE_CPUS();
	struct plan first = plan_for_counters(working_counters()), second = first;
	struct pmustall_refusal refusal;

	replug(&self->before);
	first.cpus = 2;
	measure(&first);
	ASSERT_TRUE(set_online(1, false));
	EXPECT_EQ(try_plan(&second, &refusal), EBUSY);
	EXPECT_EQ(refusal.cpu, 1);
	ASSERT_TRUE(set_online(1, true));
}

TEST_F(pmu, two_tasks_each_get_all_the_counters_of_a_cpu_that_comes_online)
{
	REQUIRE_MODEL();
	REQUIRE_HOTPLUG();
	REQUIRE_LIKE_CPUS();
	struct plan plan = plan_for_counters(working_counters());
	struct pmustall *handles[2];
	pid_t workers[2];

	replug(&self->before);
	ASSERT_TRUE(set_online(1, false));
	for (int i = 0; i < 2; i++) {
		workers[i] = worker_create(chasing_job, 20000);
		plan.pid = workers[i];
		handles[i] = measure(&plan);
	}
	ASSERT_TRUE(set_online(1, true));
	worker_release(workers[0]);
	worker_finish(workers[1]);
	worker_wait(workers[0]);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(total(handles[i], 0).flags, 0);
		EXPECT_WITHIN(count_on(handles[i], 1, 0).count - SPIN_INSTRUCTIONS * YIELDS * 20000,
			      0, 30000);
	}
}

TEST_HARNESS_MAIN
