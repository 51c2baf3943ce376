// SPDX-License-Identifier: GPL-2.0
/*
 * Readers race to open, configure, start, map, fork, stop and close under fast
 * sampling, while CPUs go and come. Every few seconds all are killed and the module
 * is reloaded. The verdict is mostly the kernel log's, so run this on a debug kernel.
 * $STRESS_SECONDS and $TEST_SEED change the run.
 */
#include "lib/chance.h"
#include "lib/module-test.h"

#define NR_READERS 3
#define ROUND_MS 8000

static struct progress {
	unsigned long started;
	unsigned long records;
	unsigned long replugs;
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
	/* Another reader has the counters, a CPU is away, or the groups do not fit. */
	return error == -EBUSY || error == -ENXIO || error == -ENOSPC;
}

static void run_measurement(struct pmustall *handle, const struct plan *plan)
{
	uint64_t produced = 0;
	struct records records = {};

	count_up(&progress->started, 1);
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

static void reader_job(unsigned long seed)
{
	chance_seed(seed);
	worker_pause();
	for (;;) {
		struct plan plan = any_plan();
		struct pmustall_config config = plan_config(&plan);
		struct pmustall *handle = open_device();
		int error = pmustall_configure(handle, &config);

		if (!error)
			error = pmustall_start(handle);
		if (error && !is_a_fair_refusal(error))
			errx(EXIT_FAILURE, "error %d, reason %u", error,
			     pmustall_last_refusal(handle)->reason);
		if (error)
			sleep_ms(below(40));
		else
			run_measurement(handle, &plan);
		pmustall_close(handle);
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
	pid_t workers[NR_READERS + 1];

	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		workers[i] = worker_create(i ? reader_job : hotplug_job, any_number());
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

TEST_F_TIMEOUT(pmu, everything_at_once, 86400)
{
	REQUIRE(module_path(), "needs the module's path in $PMUSTALL_KO");
	uint64_t ms = 1000 * number_from_environment("STRESS_SECONDS", 6);
	uint64_t end = now_ns() + ms * NS_PER_MS;
	unsigned int rounds = 0;

	progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	MUST(progress != MAP_FAILED);
	/* Hotplug changes registers by itself, and only on the CPUs that it happens to pick. */
	for (unsigned int cpu = 1; cpu < self->nr_online; cpu++)
		MUST(set_online(cpu, false) && set_online(cpu, true));
	snapshot_take(&self->before);
	unpin();
	do {
		run_round(_metadata, ms < ROUND_MS ? ms : ROUND_MS, self->nr_online);
		rounds++;
	} while (now_ns() < end);
	TH_LOG("%lu measurements, %lu records, %lu CPUs replugged, %u reloads", progress->started,
	       progress->records, progress->replugs, rounds);
	EXPECT_GT(progress->started, 0);
}

TEST_HARNESS_MAIN
