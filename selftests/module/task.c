// SPDX-License-Identifier: GPL-2.0
/* Task targets: whose work is counted, from when and until when. */
#include <pthread.h>
#include <sched.h>

#include "lib/module-test.h"

#define TURNS 300000
#define WORK ((int64_t)SPIN_INSTRUCTIONS * TURNS)
#define NR_THREADS 3
#define NR_CHILDREN 40
/* What creating threads or loading a program may add to the loops. */
#define OVERHEAD (WORK / 10)
#define EXEC_OVERHEAD 400000

static pthread_barrier_t barrier;

static struct plan worker_plan(unsigned int target, unsigned int flags)
{
	struct plan plan = thread_plan(user_only(instructions()));

	plan.target = target;
	plan.flags = flags;
	return plan;
}

static int64_t count_of_process(unsigned int flags, job_fn job, unsigned long turns)
{
	struct plan plan = worker_plan(PMUSTALL_TARGET_PROCESS, flags);

	return (int64_t)count_of_job(&plan, job, turns);
}

static void *spin_after_barrier(void *turns)
{
	pthread_barrier_wait(&barrier);
	spin(*(unsigned long *)turns);
	return NULL;
}

static void run_threads(unsigned long turns, bool before_pause)
{
	pthread_t threads[NR_THREADS];

	pthread_barrier_init(&barrier, NULL, NR_THREADS + 1);
	if (!before_pause)
		worker_pause();
	for (int i = 0; i < NR_THREADS; i++)
		MUST(!pthread_create(&threads[i], NULL, spin_after_barrier, &turns));
	if (before_pause)
		worker_pause();
	spin_after_barrier(&turns);
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void old_threads_job(unsigned long turns)
{
	run_threads(turns, true);
}

static void new_threads_job(unsigned long turns)
{
	run_threads(turns, false);
}

/* Parent, child and grandchild spin once each. */
static void family_job(unsigned long turns)
{
	worker_pause();
	for (int generation = 0; generation < 2; generation++) {
		pid_t child = fork();

		if (child) {
			worker_wait(child);
			break;
		}
	}
	spin(turns);
}

static void many_children_job(unsigned long turns)
{
	worker_pause();
	for (int i = 0; i < NR_CHILDREN; i++) {
		if (!fork()) {
			spin(turns);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
}

static void orphan_job(unsigned long turns)
{
	worker_pause();
	if (!fork()) {
		sleep_ms(50);
		spin(turns);
	}
}

static void migrating_job(unsigned long turns)
{
	unsigned int nr = nr_online();

	worker_pause();
	for (unsigned int i = 0; i < YIELDS; i++) {
		pin(i % nr);
		spin(turns);
	}
}

static void exec_job(unsigned long turns)
{
	worker_pause();
	spin(4 * turns);
	exec_spin("/proc/self/exe", turns);
}

static void *exec_in_thread(void *turns)
{
	exec_spin("/proc/self/exe", *(unsigned long *)turns);
	return NULL;
}

/* The thread takes over the leader's pid at its exec. */
static void thread_exec_job(unsigned long turns)
{
	pthread_t thread;

	worker_pause();
	MUST(!pthread_create(&thread, NULL, exec_in_thread, &turns));
	pause();
}

TEST_F(pmu, tasks_that_share_a_cpu_get_their_own_counts)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = worker_plan(PMUSTALL_TARGET_PROCESS, 0);
	pid_t rival = worker_create(endless_job, 777);

	worker_release(rival);
	EXPECT_COUNT(count_of_turns(&plan, yielding_job, 1000), SPIN_INSTRUCTIONS * YIELDS * 1000);
	worker_kill(rival);
}

/* With one CPU the task stays where it is, and the count must hold all the same. */
TEST_F(pmu, a_migrating_task_gets_its_own_count)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = worker_plan(PMUSTALL_TARGET_PROCESS, 0);

	EXPECT_COUNT(count_of_turns(&plan, migrating_job, 1000), SPIN_INSTRUCTIONS * YIELDS * 1000);
}

TEST_F(pmu, a_process_includes_the_threads_that_it_has)
{
	REQUIRE_INSTRUCTIONS();
	EXPECT_NEAR(count_of_process(0, old_threads_job, TURNS), (NR_THREADS + 1) * WORK, OVERHEAD);
}

TEST_F(pmu, a_process_includes_the_threads_that_it_creates)
{
	REQUIRE_INSTRUCTIONS();
	EXPECT_NEAR(count_of_process(0, new_threads_job, TURNS), (NR_THREADS + 1) * WORK, OVERHEAD);
}

TEST_F(pmu, a_thread_excludes_its_siblings)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = worker_plan(PMUSTALL_TARGET_THREAD, 0);

	EXPECT_NEAR(count_of_job(&plan, old_threads_job, TURNS), WORK, OVERHEAD);
}

TEST_F(pmu, descendants_are_included)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = worker_plan(PMUSTALL_TARGET_PROCESS, 0);

	EXPECT_COUNT(count_of_turns(&plan, family_job, TURNS), 3 * WORK);
}

TEST_F(pmu, many_children_are_included)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = worker_plan(PMUSTALL_TARGET_PROCESS, 0);

	EXPECT_COUNT(count_of_turns(&plan, many_children_job, 10000),
		     SPIN_INSTRUCTIONS * NR_CHILDREN * 10000);
}

TEST_F(pmu, descendants_can_be_left_out)
{
	REQUIRE_INSTRUCTIONS();
	EXPECT_NEAR(count_of_process(PMUSTALL_CONFIG_NO_INHERIT, family_job, TURNS), WORK,
		    OVERHEAD);
}

TEST_F(pmu, counting_goes_on_over_an_exec)
{
	REQUIRE_INSTRUCTIONS();
	EXPECT_WITHIN(count_of_process(0, exec_job, TURNS), 5 * WORK, 5 * WORK + EXEC_OVERHEAD);
}

TEST_F(pmu, counting_can_begin_at_an_exec)
{
	REQUIRE_INSTRUCTIONS();
	EXPECT_WITHIN(count_of_process(PMUSTALL_CONFIG_ON_EXEC, exec_job, TURNS), WORK,
		      WORK + EXEC_OVERHEAD);
	EXPECT_EQ(count_of_process(PMUSTALL_CONFIG_ON_EXEC, spin_job, TURNS), 0);
}

TEST_F(pmu, a_thread_is_followed_through_its_exec)
{
	REQUIRE_INSTRUCTIONS();
	EXPECT_WITHIN(count_of_process(0, thread_exec_job, TURNS), WORK, WORK + EXEC_OVERHEAD);
}

TEST_F(pmu, several_pids_add_up_and_end_with_the_last)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = worker_plan(PMUSTALL_TARGET_PROCESS, 0);
	pid_t outsider = worker_create(spin_job, 16 * TURNS);
	struct pmustall *handle;

	plan.pids[plan.nr_pids++] = worker_create(old_threads_job, TURNS);
	plan.pids[plan.nr_pids++] = worker_create(family_job, TURNS);
	/* One that is named twice counts once. */
	plan.pids[plan.nr_pids++] = plan.pids[0];
	handle = measure(&plan);
	worker_finish(outsider);
	worker_finish(plan.pids[0]);
	EXPECT_EQ(pmustall_wait(handle, 0), 0);
	EXPECT_NEAR(total(handle, 0).count, (NR_THREADS + 1) * WORK, OVERHEAD);
	worker_finish(plan.pids[1]);
	EXPECT_EQ(pmustall_wait(handle, 10000), 1);
	EXPECT_NEAR(total(handle, 0).count, (NR_THREADS + 1 + 3) * WORK, OVERHEAD);
}

TEST_F(pmu, the_end_comes_with_the_last_task)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = worker_plan(PMUSTALL_TARGET_PROCESS, 0);
	struct records records = {};
	struct pmustall *handle;

	plan.pid = worker_create(orphan_job, TURNS);
	plan.ring_bytes = BIG_RING;
	handle = measure(&plan);
	EXPECT_EQ(pmustall_wait(handle, 0), 0);
	worker_finish(plan.pid);
	ASSERT_EQ(pmustall_wait(handle, 10000), 1);
	EXPECT_NEAR(total(handle, 0).count, WORK, OVERHEAD);
	collect(handle, &records);
	EXPECT_NE(find_notice(&records, PMUSTALL_NOTICE_TARGET_GONE), NULL);
}

TEST_F(pmu, a_killed_target_leaves_its_count)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = worker_plan(PMUSTALL_TARGET_PROCESS, 0);
	struct pmustall *handle;
	uint64_t count;

	plan.pid = worker_create(endless_job, TURNS);
	handle = measure(&plan);
	worker_release(plan.pid);
	while (total(handle, 0).count < WORK)
		sleep_ms(1);
	worker_kill(plan.pid);
	EXPECT_EQ(pmustall_wait(handle, 10000), 1);
	count = total(handle, 0).count;
	EXPECT_GE(count, WORK);

	/* A new task may get the dead one's memory, and must not be taken for it. */
	worker_finish(worker_create(spin_job, TURNS));
	EXPECT_EQ(total(handle, 0).count, count);
}

TEST_F(pmu, a_target_that_exits_before_the_start_is_no_trouble)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(user_work());
	struct pmustall *handle;
	int error;

	plan.pid = worker_create(spin_job, 1);
	handle = configure(&plan);
	worker_finish(plan.pid);
	error = pmustall_start(handle);
	EXPECT_TRUE(error == -ESRCH || (!error && pmustall_wait(handle, 1000) == 1));
	EXPECT_EQ(total(handle, 0).count, 0);
}

TEST_HARNESS_MAIN
