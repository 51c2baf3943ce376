// SPDX-License-Identifier: GPL-2.0
/* Several measurements at once: who meets whom, who gets what, and that none disturbs another. */
#include <pthread.h>
#include <sched.h>

#include "lib/module-test.h"

#define TURNS 500000
#define WORK ((int64_t)SPIN_INSTRUCTIONS * TURNS)
#define PERIOD 100003

static struct plan aimed(struct plan plan, unsigned int target, pid_t pid)
{
	plan.target = target;
	plan.pid = pid;
	return plan;
}

static struct plan all_counters_of(pid_t tid)
{
	return aimed(every_counter_plan(), PMUSTALL_TARGET_THREAD, tid);
}

static struct plan all_counters_on(uint64_t cpus)
{
	struct plan plan = aimed(every_counter_plan(), PMUSTALL_TARGET_CPUS, 0);

	plan.cpus = cpus;
	return plan;
}

/* @nr counts of the calling thread's user instructions, on general counters. */
static struct plan general_plan(unsigned int nr)
{
	struct plan plan = { .target = PMUSTALL_TARGET_THREAD };

	while (plan.nr_events < nr)
		plan.events[plan.nr_events++] =
			on_counters(PMUSTALL_GENERAL_COUNTERS, user_only(instructions()));
	return plan;
}

static bool is_owned(const struct plan *plan)
{
	struct pmustall_refusal refusal;
	int error = try_plan(plan, &refusal);

	MUST(!error || (error == EBUSY && refusal.reason == PMUSTALL_REASON_OWNED));
	MUST(!error || refusal.pid == getpid());
	return error;
}

static bool shuts_out(struct plan first, struct plan second)
{
	struct pmustall *handle = measure(&first);
	bool owned = is_owned(&second);

	pmustall_close(handle);
	return owned;
}

static bool meet(struct plan a, struct plan b)
{
	bool met = shuts_out(a, b);

	MUST(shuts_out(b, a) == met);
	return met;
}

static void expect_undisturbed(struct __test_metadata *_metadata, struct pmustall *handle,
			       unsigned int nr_events)
{
	for (unsigned int i = 0; i < nr_events; i++) {
		struct pmustall_count count = total(handle, i);

		EXPECT_EQ(count.flags & ~(counters_may_leap() ? PMUSTALL_COUNT_INVALID : 0), 0);
		EXPECT_EQ(count.running, count.enabled);
		EXPECT_GT(count.count, 0);
	}
}

static void *report_and_wait(void *tid)
{
	__atomic_store_n((pid_t *)tid, gettid(), __ATOMIC_RELEASE);
	pause();
	return NULL;
}

static pid_t new_thread(void)
{
	pthread_t thread;
	pid_t tid = 0;

	MUST(!pthread_create(&thread, NULL, report_and_wait, &tid));
	WAIT_UNTIL(__atomic_load_n(&tid, __ATOMIC_ACQUIRE));
	return tid;
}

TEST_F(pmu, targets_meet_if_they_have_a_task_or_a_cpu_in_common)
{
	REQUIRE_COUNTERS();
	pid_t child = worker_create(spin_job, 1), sibling = new_thread();
	struct plan process = aimed(every_counter_plan(), PMUSTALL_TARGET_PROCESS, 0);

	EXPECT_TRUE(meet(all_counters_of(0), all_counters_of(0)));
	EXPECT_TRUE(meet(process, all_counters_of(sibling)));
	EXPECT_TRUE(meet(all_counters_on(1), all_counters_of(child)));
	EXPECT_TRUE(meet(all_counters_on(1), all_counters_on(0)));
	EXPECT_FALSE(meet(all_counters_of(0), all_counters_of(sibling)));
	EXPECT_FALSE(meet(process, all_counters_of(child)));
}

TEST_F(pmu, a_parent_meets_the_children_that_it_passes_its_measurement_on_to)
{
	REQUIRE_COUNTERS();
	for (int inherit = 0; inherit < 2; inherit++) {
		struct plan parent = all_counters_of(0), child;
		struct pmustall *handle;

		parent.flags = inherit ? 0 : PMUSTALL_CONFIG_NO_INHERIT;
		handle = measure(&parent);
		child = all_counters_of(worker_create(spin_job, 1));
		EXPECT_EQ(is_owned(&child), inherit);
		pmustall_close(handle);
	}
}

TEST_F(pmu, a_child_is_counted_by_its_own_measurement_and_by_both_of_its_parents)
{
	REQUIRE_INSTRUCTIONS();
	REQUIRE(nr_general_counters() >= 3, "needs three counters");
	struct plan plan = general_plan(1);
	struct pmustall *handles[3] = { measure(&plan), measure(&plan) };

	plan.pid = worker_create(spin_job, TURNS);
	handles[2] = measure(&plan);
	worker_finish(plan.pid);
	for (int i = 0; i < 3; i++)
		EXPECT_WITHIN(total(handles[i], 0).count, WORK, WORK + WORK / 10);
}

TEST_F(pmu, disjoint_cpus_each_have_all_the_counters)
{
	REQUIRE_COUNTERS();
	REQUIRE_CPUS(2);
	struct plan plans[] = { all_counters_on(1), all_counters_on(2) };
	struct pmustall *handles[] = { measure(&plans[0]), measure(&plans[1]) };

	for (unsigned int cpu = 0; cpu < 2; cpu++) {
		pin(cpu);
		spin(TURNS);
		expect_undisturbed(_metadata, handles[cpu], plans[cpu].nr_events);
		if (on_model()) {
			EXPECT_EQ(count_of_spin(handles[cpu], 0, TURNS), WORK);
			EXPECT_EQ(count_of_spin(handles[!cpu], 0, TURNS), 0);
		}
	}
	pmustall_close(handles[0]);
	plans[0] = all_counters_of(0);
	EXPECT_TRUE(is_owned(&plans[0]));
	plans[0].cpus = 1;
	EXPECT_FALSE(is_owned(&plans[0]));
}

TEST_F(pmu, a_newcomer_multiplexes_on_what_is_left_and_the_first_stays_exact)
{
	REQUIRE_INSTRUCTIONS();
	REQUIRE_ICOUNT();
	unsigned int nr_taken = nr_general_counters() / 2;
	struct plan early = general_plan(nr_taken);
	struct plan late = general_plan(2 * (nr_general_counters() - nr_taken));
	struct pmustall *first = measure(&early), *second = measure(&late);
	const int64_t truth = 40 * WORK;

	EXPECT_EQ(__builtin_popcountll(cpu_info(second, 0).taken_counters), nr_taken);
	EXPECT_EQ(cpu_info(first, 0).taken_counters, 0);
	EXPECT_COUNT(count_of_spin(first, nr_taken - 1, 40 * TURNS), truth);
	stop(second);
	for (unsigned int i = 0; i < late.nr_events; i++) {
		struct pmustall_count count = total(second, i);

		EXPECT_EQ(count.flags, PMUSTALL_COUNT_MULTIPLEXED);
		ASSERT_GT(count.running, count.enabled / 5);
		EXPECT_NEAR(count.count * count.enabled / count.running, truth, truth / 5);
	}
	EXPECT_COUNT(count_of_spin(first, 0, TURNS), WORK);
	expect_undisturbed(_metadata, first, early.nr_events);
}

static void holding_job(unsigned long unused)
{
	struct plan plan = all_counters_on(0);

	measure(&plan);
	worker_pause();
}

TEST_F(pmu, with_nothing_left_the_holder_is_named)
{
	REQUIRE_COUNTERS();
	struct plan clock = thread_plan(clock_event()), plan = thread_plan(user_work());
	struct pmustall *oldest = measure(&clock), *handle = configure(&plan);
	pid_t holder = worker_create(holding_job, 0);
	uint64_t counters = first_cpu().counters & ((1ULL << PMUSTALL_COUNTER_METRICS) - 1);

	ASSERT_EQ(pmustall_start(handle), -EBUSY);
	EXPECT_EQ(pmustall_last_refusal(handle)->reason, PMUSTALL_REASON_OWNED);
	EXPECT_EQ(pmustall_last_refusal(handle)->pid, holder);
	EXPECT_EQ(cpu_info(handle, 0).taken_counters & counters, counters);
	EXPECT_EQ(current_info().owner_pid, getpid());
	EXPECT_EQ(current_info().nr_measurements, 2);
	stop(oldest);
	EXPECT_EQ(current_info().owner_pid, holder);

	/* Closing a file that has no counters must not release any. */
	pmustall_close(configure(&plan));
	EXPECT_EQ(pmustall_start(handle), -EBUSY);
	worker_kill(holder);
	start(handle);
	EXPECT_EQ(cpu_info(handle, 0).taken_counters, 0);
	spin(TURNS);
	expect_undisturbed(_metadata, handle, 1);
}

static void nesting_job(unsigned long turns)
{
	worker_pause();
	for (int i = 0; i < YIELDS; i++) {
		nest(0, turns);
		sched_yield();
	}
}

/* Whatever was counted has its samples, of this period and, if @pid is not 0, of that task. */
static void expect_own_samples(struct __test_metadata *_metadata, struct pmustall *handle,
			       uint64_t period, pid_t pid)
{
	struct records records = stop_and_collect(handle);
	struct pmustall_count count = total(handle, 0);

	expect_undisturbed(_metadata, handle, 1);
	EXPECT_GT(records.nr_samples, 0);
	EXPECT_EQ(records.nr_samples, count.samples);
	if (has_icount())
		EXPECT_NEAR(count.samples, count.count / period, 1);
	for (size_t i = 0; i < records.nr_samples; i++) {
		ASSERT_EQ(records.samples[i]->event, 0);
		if (has_icount())
			ASSERT_EQ(records.samples[i]->period, period);
		if (pid)
			ASSERT_EQ(records.samples[i]->pid, pid);
	}
}

/* Arm has one cycle counter, and QEMU is late with the overflows of the others. */
TEST_F(pmu, each_sampling_measurement_sees_its_own_samples_only)
{
	REQUIRE_COUNTERS();
	pid_t pids[] = { worker_create(yielding_job, 10000), worker_create(nesting_job, 15000), 0 };
	const uint64_t periods[] = { PERIOD, 170003, 230003 };
	unsigned int nr = is_arm() ? 2 : 3;
	struct pmustall *handles[3];

	for (unsigned int i = 0; i < nr; i++) {
		struct plan plan = aimed(system_plan(every(periods[i], user_work())),
					 pids[i] ? PMUSTALL_TARGET_PROCESS : PMUSTALL_TARGET_CPUS,
					 pids[i]);

		handles[i] = measure(&plan);
	}
	worker_release(pids[0]);
	worker_finish(pids[1]);
	worker_wait(pids[0]);
	for (unsigned int i = 0; i < nr; i++)
		expect_own_samples(_metadata, handles[i], periods[i], pids[i]);
}

TEST_F(pmu, overflows_that_come_together_each_reach_their_own_measurement)
{
	REQUIRE_MODEL();
	struct plan plan = thread_plan(every(PERIOD, user_work()));
	struct pmustall *handles[2];

	plan.pid = worker_create(spin_job, 4 * TURNS);
	for (int i = 0; i < 2; i++)
		handles[i] = measure(&plan);
	worker_finish(plan.pid);
	EXPECT_EQ(total(handles[0], 0).count, total(handles[1], 0).count);
	for (int i = 0; i < 2; i++)
		expect_own_samples(_metadata, handles[i], PERIOD, plan.pid);
}

TEST_F(pmu, clocks_run_beside_all_the_counters_and_beside_each_other)
{
	REQUIRE_ICOUNT();
	struct plan counters = all_counters_on(0);
	struct pmustall *clocks[3], *handle = NULL;

	for (int i = 0; i < 3; i++) {
		struct plan plan = thread_plan(every((i + 1) * NS_PER_MS / 4, clock_event()));

		plan.target = i ? PMUSTALL_TARGET_THREAD : PMUSTALL_TARGET_CPUS;
		clocks[i] = measure(&plan);
		if (!i && counts_instructions())
			handle = measure(&counters);
	}
	spin(20 * TURNS);
	if (handle) {
		EXPECT_COUNT(count_of_spin(handle, 0, TURNS), WORK);
		expect_undisturbed(_metadata, handle, counters.nr_events);
	}
	for (int i = 0; i < 3; i++) {
		struct records records = stop_and_collect(clocks[i]);
		int64_t expected = (int64_t)total(clocks[i], 0).count * 4 / NS_PER_MS / (i + 1);

		EXPECT_GE(expected, 20);
		EXPECT_NEAR(records.nr_samples, expected, 1 + expected / 20);
	}
}

/* Two tasks and the whole machine are measured, and one measurement ends while the tasks run. */
static void end_one_of_three(struct __test_metadata *_metadata, unsigned int victim, bool closes,
			     int64_t alone)
{
	struct plan plan = system_plan(every(PERIOD, user_work()));
	struct pmustall *handles[3] = { measure(&plan) };
	pid_t workers[3];

	plan = general_plan(nr_general_counters() - is_amd());
	for (int i = 1; i < 3; i++) {
		workers[i] = worker_create(yielding_job, 5000);
		plan.pid = workers[i];
		handles[i] = measure(&plan);
	}
	worker_release(workers[1]);
	worker_release(workers[2]);
	while (total(handles[1], 0).count < alone / 4)
		sched_yield();
	(closes ? pmustall_close : stop)(handles[victim]);
	worker_wait(workers[1]);
	worker_wait(workers[2]);
	for (unsigned int i = 0; i < 3; i++) {
		if (i != victim && !i) {
			expect_own_samples(_metadata, handles[i], PERIOD, 0);
			EXPECT_GE(total(handles[i], 0).count, 2 * alone);
		}
		for (unsigned int event = 0; i != victim && i && event < plan.nr_events; event++) {
			EXPECT_COUNT(total(handles[i], event).count, alone);
			EXPECT_EQ(total(handles[i], event).flags, 0);
		}
		if (i != victim || !closes)
			pmustall_close(handles[i]);
	}
}

TEST_F_TIMEOUT(pmu, ending_any_one_leaves_the_others_exact, 300)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = general_plan(1);
	int64_t alone = (int64_t)count_of_job(&plan, yielding_job, 5000);

	unpin();
	for (unsigned int victim = 0; victim < 3; victim++)
		for (int closes = 0; closes < 2; closes++)
			end_one_of_three(_metadata, victim, closes, alone);
}

TEST_HARNESS_MAIN
