// SPDX-License-Identifier: GPL-2.0
/* A cgroup as the target: its tasks and its descendants', while they are in it, and no others. */
#include <fcntl.h>
#include <sched.h>

#include "lib/cgroup.h"
#include "lib/module-test.h"

#define TURNS 500000
#define WORK ((int64_t)SPIN_INSTRUCTIONS * TURNS)
/* What a process runs around its loop: waking, moving itself, forking and exiting. */
#define OVERHEAD 20000

#define REQUIRE_CGROUPS() REQUIRE(has_cgroups(), "needs cgroup v2")

static const char *home;

static struct plan counting_plan(const char *cgroup)
{
	return in_cgroup(cgroup, system_plan(user_only(instructions())));
}

static pid_t worker_in(const char *cgroup, job_fn job, unsigned long turns)
{
	pid_t worker = worker_create(job, turns);

	MUST(cgroup_move(cgroup, worker));
	return worker;
}

static void forking_job(unsigned long turns)
{
	pid_t child;

	worker_pause();
	child = fork();
	spin(turns);
	if (child)
		worker_wait(child);
}

/* Four loops run below the parent, two below its child, and longer ones all around them. */
static void count_tree(unsigned long turns, int64_t counts[2])
{
	const char *outer = cgroup_create(NULL), *parent = cgroup_create(outer);
	const char *child = cgroup_create(parent);
	struct plan plans[] = { counting_plan(parent), counting_plan(child) };
	struct pmustall *handles[] = { measure(&plans[0]), measure(&plans[1]) };
	pid_t workers[] = {
		worker_in(parent, yielding_job, turns),
		worker_in(outer, yielding_job, 3 * turns),
		worker_in(child, yielding_job, turns),
		worker_in(cgroup_create(outer), yielding_job, 5 * turns),
		worker_in(cgroup_create(child), yielding_job, turns),
		worker_in(parent, forking_job, turns * YIELDS / 2),
	};

	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		worker_release(workers[i]);
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		worker_wait(workers[i]);
	for (int i = 0; i < 2; i++) {
		MUST(!total(handles[i], 0).flags);
		counts[i] = (int64_t)total(handles[i], 0).count;
		pmustall_close(handles[i]);
	}
}

TEST_F(pmu, a_cgroup_counts_its_descendants_and_nothing_from_outside)
{
	REQUIRE_CGROUPS();
	REQUIRE_INSTRUCTIONS();
	const int64_t loop = SPIN_INSTRUCTIONS * YIELDS * 1000;
	int64_t overheads[2], counts[2];

	EXPECT_TRUE(has_feature(PMUSTALL_FEATURE_CGROUPS));
	unpin();
	count_tree(1, overheads);
	count_tree(1 + 1000, counts);
	EXPECT_COUNT(counts[0] - overheads[0], 4 * loop);
	EXPECT_COUNT(counts[1] - overheads[1], 2 * loop);
	EXPECT_LT(overheads[0], 4 * OVERHEAD);
}

TEST_F(pmu, siblings_each_have_all_the_counters_and_an_ancestor_or_a_task_meets_them)
{
	REQUIRE_CGROUPS();
	REQUIRE_COUNTERS();
	const char *parent = cgroup_create(NULL), *first = cgroup_create(parent);
	struct plan plan = in_cgroup(first, every_counter_plan());
	struct pmustall_refusal refusal;

	measure(&plan);
	plan = in_cgroup(cgroup_create(parent), plan);
	EXPECT_EQ(try_plan(&plan, &refusal), 0);
	plan = in_cgroup(parent, plan);
	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	plan = in_cgroup(cgroup_create(first), plan);
	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	/* The thread is elsewhere now, but may be moved in at any time. */
	plan = every_counter_plan();
	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_OWNED);
}

static void visiting_job(unsigned long turns)
{
	worker_pause();
	spin(2 * turns);
	MUST(cgroup_move(home, 0));
	spin(turns);
	MUST(cgroup_move(NULL, 0));
	spin(4 * turns);
}

/* As a container's first process does, with no context switch before its work. */
TEST_F(pmu, a_task_that_moves_itself_is_counted_while_it_is_inside)
{
	REQUIRE_CGROUPS();
	REQUIRE_INSTRUCTIONS();
	struct pmustall *handle;
	struct plan plan;

	home = cgroup_create(NULL);
	plan = counting_plan(home);
	handle = measure(&plan);
	worker_finish(worker_create(visiting_job, TURNS));
	EXPECT_NEAR(total(handle, 0).count, WORK, OVERHEAD);
}

static unsigned long *laps;

/* Alone on its CPU and ahead of every other task there, so that it is never switched out. */
static void lone_job(unsigned long turns)
{
	pin(1);
	MUST(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	worker_pause();
	for (;; __atomic_fetch_add(laps, 1, __ATOMIC_RELAXED))
		spin(turns);
}

static unsigned long laps_so_far(void)
{
	return __atomic_load_n(laps, __ATOMIC_RELAXED);
}

/* What the count grows by while the lone job runs at least one whole lap. */
static uint64_t count_of_lap(struct pmustall *handle)
{
	uint64_t before = total(handle, 0).count;
	unsigned long lap = laps_so_far();

	WAIT_UNTIL(laps_so_far() >= lap + 2);
	return total(handle, 0).count - before;
}

TEST_F(pmu, a_running_task_is_counted_from_its_move_in_to_its_move_out)
{
	REQUIRE_CGROUPS();
	REQUIRE_COUNTERS();
	REQUIRE_CPUS(2);
	const char *cgroup = cgroup_create(NULL);
	struct plan plan = in_cgroup(cgroup, system_plan(user_work()));
	struct pmustall *handle = measure(&plan);
	pid_t worker;

	laps = shared_memory(sizeof(*laps));
	worker = worker_create(lone_job, TURNS);
	worker_release(worker);
	for (int visit = 0; visit < 3; visit++) {
		EXPECT_EQ(count_of_lap(handle), 0);
		MUST(cgroup_move(cgroup, worker));
		EXPECT_GE(count_of_lap(handle), on_model() ? WORK : 1);
		MUST(cgroup_move(NULL, worker));
	}
	EXPECT_EQ(count_of_lap(handle), 0);
	worker_kill(worker);
}

TEST_F(pmu, the_end_comes_with_the_cgroups_removal_and_not_with_its_last_task)
{
	REQUIRE_CGROUPS();
	const char *cgroup = cgroup_create(NULL), *child = cgroup_create(cgroup);
	struct plan plan = in_cgroup(cgroup, system_plan(clock_event()));
	struct pmustall *handle = measure(&plan);
	uint64_t count;

	close(plan.cgroup_fd);
	worker_finish(worker_in(child, spin_job, TURNS));
	MUST(!rmdir(child));
	EXPECT_EQ(pmustall_wait(handle, 50), 0);
	count = total(handle, 0).count;
	EXPECT_GT(count, 0);
	MUST(!rmdir(cgroup));
	EXPECT_EQ(pmustall_wait(handle, PATIENCE_MS), 1);
	EXPECT_EQ(total(handle, 0).count, count);
}

TEST_F(pmu, a_cgroup_that_is_removed_before_the_start_is_no_trouble)
{
	REQUIRE_CGROUPS();
	const char *cgroup = cgroup_create(NULL);
	struct plan plan = in_cgroup(cgroup, system_plan(clock_event()));
	struct pmustall *handle = configure(&plan);
	int error;

	MUST(!rmdir(cgroup));
	error = pmustall_start(handle);
	EXPECT_TRUE(error == -EBADF || (!error && pmustall_wait(handle, 1000) == 1));
}

TEST_F(pmu, what_is_no_live_cgroup_is_refused)
{
	REQUIRE_CGROUPS();
	const char *cgroup = cgroup_create(NULL), *removed = cgroup_create(NULL);
	struct plan plan = in_cgroup(cgroup, system_plan(clock_event()));
	const int fds[] = { -1, 1000, open("/tmp", O_RDONLY), open(removed, O_RDONLY),
			    openat(plan.cgroup_fd, "cgroup.procs", O_RDONLY) };
	struct pmustall_refusal refusal;

	MUST(!rmdir(removed));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		plan.cgroup_fd = fds[i];
		EXPECT_EQ(try_plan(&plan, &refusal), EBADF) TH_LOG("descriptor %zu", i);
		EXPECT_EQ(refusal.reason, PMUSTALL_REASON_NO_CGROUP);
	}
}

static size_t nr_in_cgroup(const struct records *records, pid_t pid, const char *cgroup)
{
	uint64_t id = cgroup_id(cgroup);
	size_t nr = 0;

	for (size_t i = 0; i < records->nr_samples; i++) {
		const struct pmustall_section *section =
			pmustall_find_section(records->samples[i], PMUSTALL_SECTION_CGROUP);

		nr += section && records->samples[i]->pid == pid &&
		      *(const uint64_t *)(section + 1) == id;
	}
	return nr;
}

TEST_F(pmu, samples_name_their_tasks_own_cgroup)
{
	REQUIRE_CGROUPS();
	const char *parent = cgroup_create(NULL), *child = cgroup_create(parent);
	const char *cgroups[] = { parent, child, cgroup_create(NULL) };
	struct plan plan = system_plan(every(NS_PER_MS / 4, clock_event()));
	struct pmustall *everything, *below;
	struct records all, some;
	pid_t workers[3];

	plan.flags = PMUSTALL_CONFIG_CGROUP_IDS | PMUSTALL_CONFIG_CALLCHAIN;
	everything = measure(&plan);
	plan = in_cgroup(parent, plan);
	below = measure(&plan);
	for (int i = 0; i < 3; i++) {
		workers[i] = worker_in(cgroups[i], spin_job, 8 * TURNS);
		worker_finish(workers[i]);
	}
	all = stop_and_collect(everything);
	some = stop_and_collect(below);
	for (int i = 0; i < 3; i++)
		EXPECT_GT(nr_in_cgroup(&all, workers[i], cgroups[i]), 0);
	EXPECT_GT(nr_in_cgroup(&some, workers[1], child), 0);
	EXPECT_EQ(nr_in_cgroup(&some, workers[0], parent) + nr_in_cgroup(&some, workers[1], child),
		  some.nr_samples);
}

TEST_HARNESS_MAIN
