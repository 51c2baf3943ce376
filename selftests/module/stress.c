// SPDX-License-Identifier: GPL-2.0
/*
 * Readers, each with several measurements of any kind of target, race to open, configure,
 * start, map, fork, stop and close under fast sampling, while CPUs and cgroups go and come.
 * Every few seconds all are killed and the module is reloaded. The verdict is mostly the
 * kernel log's, so run this on a debug kernel.
 * $STRESS_SECONDS and $TEST_SEED change the run.
 */
#include "lib/cgroup.h"
#include "lib/chance.h"
#include "lib/module-test.h"
#include "lib/targets.h"

#define NR_READERS 4
#define MOST_NESTED 3
#define ROUND_MS 8000

static struct progress {
	pid_t readers[NR_READERS];
	unsigned long started[NR_KINDS];
	unsigned long clocks;
	unsigned long precise;
	unsigned long shared; /* started while another was running */
	unsigned long records;
	unsigned long replugs;
	unsigned long cgroup_changes;
} * progress;

static void count_up(unsigned long *counter, unsigned long more)
{
	__atomic_fetch_add(counter, more, __ATOMIC_RELAXED);
}

/* A child shares the open file, though not the mappings, and races its parent for it. */
static pid_t fork_rival(struct pmustall *handle)
{
	pid_t child = fork();

	MUST(child >= 0);
	if (child)
		return child;
	spin(1 + below(50000));
	total(handle, 0);
	if (one_in(4))
		pmustall_stop(handle);
	if (one_in(8))
		pmustall_start(handle);
	if (one_in(8))
		exec_spin("/proc/self/exe", 1000);
	_exit(0);
}

static void keep_busy(struct pmustall *handle, struct records *records)
{
	pid_t child = one_in(2) ? fork_rival(handle) : 0;

	for (unsigned int steps = below(6); steps; steps--) {
		spin(1 + below(50000));
		make_system_calls(below(20));
		pmustall_wait(handle, (int)below(3));
		total(handle, 0);
		collect(handle, records);
	}
	if (child)
		worker_wait(child);
}

static bool is_a_fair_refusal(int error)
{
	/* Others have the counters, the groups do not fit, or a CPU, task or cgroup is away. */
	return error == -EBUSY || error == -ENOSPC || error == -ENXIO || error == -ESRCH ||
	       error == -EBADF;
}

/* Whatever the others do, a thread's own count is exact. */
static void check_own_count(struct pmustall *handle)
{
	unsigned long turns = 1 + below(50000);
	int64_t count = count_of_spin(handle, 0, turns);

	if (on_model() && count != SPIN_INSTRUCTIONS * turns)
		errx(EXIT_FAILURE, "%lu turns counted as %lld", turns, (long long)count);
}

static void try_measurement(unsigned int depth);

static void run_measurement(struct pmustall *handle, const struct plan *plan, unsigned int depth)
{
	uint64_t produced = 0;
	struct records records = {};

	count_up(&progress->started[kind_of(plan)], 1);
	count_up(&progress->clocks, plan->events[0].source == PMUSTALL_SOURCE_CLOCK);
	count_up(&progress->precise, !!(plan->events[0].flags & PMUSTALL_EVENT_PRECISION));
	count_up(&progress->shared, current_info().nr_measurements > 1);
	if (depth < MOST_NESTED && one_in(3))
		try_measurement(depth + 1);
	if (kind_of(plan) == KIND_SELF)
		check_own_count(handle);
	keep_busy(handle, &records);
	if (one_in(3))
		return;
	pmustall_stop(handle);
	collect(handle, &records);
	for (unsigned int i = 0; i < plan->nr_events; i++) {
		struct pmustall_count count = total(handle, i);

		MUST(!count.invalidations || counters_may_leap());
		MUST(count.running <= count.enabled);
		produced += count.samples - count.lost;
	}
	MUST(!find_notice(&records, PMUSTALL_NOTICE_INTERFERENCE));
	MUST(records.nr_samples == produced);
	count_up(&progress->records, records.nr);
}

static void try_measurement(unsigned int depth)
{
	struct plan plan = any_targets_plan(progress->readers, NR_READERS);
	struct pmustall_config config = plan_config(&plan);
	struct pmustall *handle = open_device();
	int error = pmustall_configure(handle, &config);

	close_cgroup_of(&plan);
	if (!error)
		error = pmustall_start(handle);
	if (error && !is_a_fair_refusal(error))
		errx(EXIT_FAILURE, "error %d, reason %u", error,
		     pmustall_last_refusal(handle)->reason);
	if (error)
		sleep_ms(below(40));
	else
		run_measurement(handle, &plan, depth);
	pmustall_close(handle);
}

static void reader_job(unsigned long seed)
{
	chance_seed(seed);
	worker_pause();
	for (;;)
		try_measurement(1);
}

static void cgroup_job(unsigned long seed)
{
	chance_seed(seed);
	worker_pause();
	for (;;) {
		sleep_ms(below(100));
		count_up(&progress->cgroup_changes,
			 disturb_cgroups(progress->readers[below(NR_READERS)]));
	}
}

static void hotplug_job(unsigned long seed)
{
	unsigned int nr = nr_online();

	chance_seed(seed);
	worker_pause();
	if (nr == 1)
		pause();
	for (;;) {
		unsigned int cpu = 1 + below(nr - 1);

		sleep_ms(below(1500));
		set_online(cpu, false);
		sleep_ms(below(200));
		count_up(&progress->replugs, set_online(cpu, true));
	}
}

static void reload_module(void)
{
	/* The children of killed readers may have the device open for a little longer. */
	for (int tries = 0; unload_module(); tries++) {
		MUST(tries < 600);
		sleep_ms(100);
	}
	MUST(!load_module());
}

static void run_round(struct __test_metadata *_metadata, unsigned int ms, unsigned int nr_cpus)
{
	pid_t workers[2 + NR_READERS] = { worker_create(hotplug_job, any_number()),
					  worker_create(cgroup_job, any_number()) };

	for (int i = 0; i < NR_READERS; i++)
		workers[2 + i] = progress->readers[i] = worker_create(reader_job, any_number());
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		worker_release(workers[i]);
	sleep_ms(ms);
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++) {
		/* A worker ends by itself only when it has found something wrong. */
		ASSERT_EQ(waitpid(workers[i], NULL, WNOHANG), 0);
		worker_kill(workers[i]);
	}
	for (unsigned int cpu = 1; cpu < nr_cpus; cpu++)
		ASSERT_TRUE(set_online(cpu, true));
	reload_module();
}

/* For @percent of $STRESS_SECONDS. */
static void run_rounds(struct __test_metadata *_metadata, unsigned int percent)
{
	uint64_t ms = 10 * percent * number_from_environment("STRESS_SECONDS", 8);
	uint64_t end = now_ns() + ms * NS_PER_MS;
	unsigned int rounds = 0, nr_cpus = nr_online();
	long watchdog = read_setting(WATCHDOG_SETTING);
	const unsigned long *started;

	progress = shared_memory(sizeof(*progress));
	targets_init();
	unpin();
	do {
		run_round(_metadata, ms < ROUND_MS ? ms : ROUND_MS, nr_cpus);
		ASSERT_EQ(read_setting(WATCHDOG_SETTING), watchdog);
		rounds++;
	} while (now_ns() < end);
	started = progress->started;
	TH_LOG("measurements: %lu of CPUs, %lu of tasks, %lu of self, %lu of cgroups; %lu clocks, %lu precise, %lu beside others",
	       started[KIND_CPUS], started[KIND_TASKS], started[KIND_SELF], started[KIND_CGROUP],
	       progress->clocks, progress->precise, progress->shared);
	TH_LOG("%lu records, %lu CPUs replugged, %lu changes to cgroups, %u reloads",
	       progress->records, progress->replugs, progress->cgroup_changes, rounds);
	/* A short run on a busy host may get no further than its first few. */
	EXPECT_GT(started[KIND_CPUS] + started[KIND_TASKS] + started[KIND_SELF] +
			  started[KIND_CGROUP],
		  0);
	if (ms < 60000)
		return;
	for (int kind = 0; kind < NR_KINDS - !has_cgroups(); kind++)
		EXPECT_GT(started[kind], 0);
	EXPECT_GT(progress->clocks, 0);
	EXPECT_EQ(progress->precise > 0, has_feature(PMUSTALL_FEATURE_PRECISE));
	EXPECT_GT(progress->shared, 0);
}

TEST_F_TIMEOUT(pmu, everything_at_once, 86400)
{
	REQUIRE(module_path(), "needs the module's path in $PMUSTALL_KO");
	/* Hotplug changes registers by itself, and only on the CPUs that it happens to pick. */
	for (unsigned int cpu = 1; cpu < self->nr_online; cpu++)
		MUST(set_online(cpu, false) && set_online(cpu, true));
	snapshot_take(&self->before);
	run_rounds(_metadata, 75);
}

TEST_F_TIMEOUT(pmu, everything_at_once_with_the_watchdog_to_pause, 86400)
{
	REQUIRE(module_path(), "needs the module's path in $PMUSTALL_KO");
	REQUIRE(on_model() && write_setting(WATCHDOG_SETTING, "1"), "needs x86's NMI watchdog");
	struct plan plan = system_plan(cycles());
	struct pmustall_refusal refusal;

	snapshot_forget(&self->before);
	run_rounds(_metadata, 25);
	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	EXPECT_EQ(refusal.value, PMUSTALL_RIVAL_WATCHDOG);
	MUST(write_setting(WATCHDOG_SETTING, "0"));
}

TEST_HARNESS_MAIN
