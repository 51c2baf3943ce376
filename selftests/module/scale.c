// SPDX-License-Identifier: GPL-2.0
/* Large programs and machines: many measurements, and rings on CPUs that a task never visits. */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include "lib/module-test.h"

#define NR_THREADS 1024
#define TURNS 5000
#define MIB (1024 * 1024)

static pthread_barrier_t barrier;

static void allow_files(unsigned int nr)
{
	MUST(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ nr + 64, nr + 64 }));
}

/* Replaces its number of turns by their count. */
static void *measure_self(void *data)
{
	const struct pmustall_event event = user_only(instructions());
	struct pmustall *handle;
	int64_t *turns = data;

	MUST(!pmustall_self_open(&handle, &event, 1, sizeof(event)));
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	*turns = count_of_spin(handle, 0, *turns);
	MUST(!total(handle, 0).flags);
	pmustall_close(handle);
	return NULL;
}

TEST_F_TIMEOUT(pmu, a_thousand_threads_measure_themselves_at_once, 1200)
{
	REQUIRE_INSTRUCTIONS();
	static pthread_t threads[NR_THREADS];
	static int64_t counts[NR_THREADS];
	pthread_attr_t small;

	allow_files(NR_THREADS);
	unpin();
	MUST(!pthread_attr_init(&small) && !pthread_attr_setstacksize(&small, MIB / 4));
	pthread_barrier_init(&barrier, NULL, NR_THREADS + 1);
	for (int i = 0; i < NR_THREADS; i++) {
		counts[i] = TURNS + 1000 * (i % 16);
		MUST(!pthread_create(&threads[i], &small, measure_self, &counts[i]));
	}
	pthread_barrier_wait(&barrier);
	EXPECT_EQ(current_info().nr_measurements, NR_THREADS);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < NR_THREADS; i++) {
		MUST(!pthread_join(threads[i], NULL));
		EXPECT_COUNT(counts[i], SPIN_INSTRUCTIONS * (TURNS + 1000 * (i % 16)));
	}
	EXPECT_EQ(current_info().nr_measurements, 0);
}

/* Clocks, which nothing else limits, of a task that never runs. */
TEST_F_TIMEOUT(pmu, a_measurement_past_the_stated_limit_is_refused, 1200)
{
	unsigned int limit = machine()->max_measurements;
	struct plan plan = thread_plan(clock_event());
	struct pmustall_refusal refusal;
	struct pmustall *last = NULL;

	ASSERT_GE(limit, 1024);
	allow_files(limit);
	plan.pid = worker_create(spin_job, 1);
	for (unsigned int i = 0; i < limit; i++)
		last = measure(&plan);
	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_MEASUREMENT_LIMIT);
	EXPECT_EQ(refusal.value, limit);
	stop(last);
	EXPECT_EQ(try_plan(&plan, &refusal), 0);
}

/* With the pages on the CPUs' own lists, which MemFree leaves out. */
static int64_t free_bytes(void)
{
	FILE *zones = fopen("/proc/zoneinfo", "re");
	char line[256], name[32], number[32];
	int64_t pages = 0;

	MUST(zones);
	while (fgets(line, sizeof(line), zones))
		if (sscanf(line, "%31s %31s", name, number) == 2 &&
		    (!strcmp(name, "nr_free_pages") || !strcmp(name, "count:")))
			pages += strtoll(number, NULL, 10);
	fclose(zones);
	return pages * getpagesize();
}

TEST_F(pmu, a_task_has_a_whole_ring_only_where_it_runs)
{
	REQUIRE_CPUS(2);
	struct plan plan = thread_plan(every(NS_PER_MS, clock_event()));
	int64_t before = free_bytes();

	plan.ring_bytes = 8 * MIB;
	measure(&plan);
	spin_for_ms(20);
	EXPECT_WITHIN(before - free_bytes(), plan.ring_bytes,
		      plan.ring_bytes + machine()->nr_cpus * (plan.ring_bytes / 16 + MIB));
}

/* Nobody drains it, so the records run far past the part that was there at first. */
TEST_F_TIMEOUT(pmu, a_ring_that_grows_loses_nothing, 300)
{
	REQUIRE_CPUS(2);
	struct plan plan = thread_plan(every(NS_PER_MS / 4, clock_event()));
	const size_t depth = 50, sample_bytes = depth * sizeof(uint64_t);
	struct pmustall *handle;
	struct records records;
	size_t deep = 0;

	plan.flags = PMUSTALL_CONFIG_CALLCHAIN;
	plan.ring_bytes = 8 * MIB;
	handle = measure(&plan);
	pin(1);
	while (count_on(handle, 1, 0).samples < plan.ring_bytes / 4 / sample_bytes)
		nest(depth, 100 * TURNS);
	records = stop_and_collect(handle);
	EXPECT_EQ(total(handle, 0).lost, 0);
	EXPECT_EQ(records.nr_samples, total(handle, 0).samples);
	for (size_t i = 0; i < records.nr_samples; i++) {
		ASSERT_EQ(records.samples[i]->tid, gettid());
		deep += records.samples[i]->header.size >= sample_bytes;
	}
	EXPECT_GT(deep * sample_bytes, plan.ring_bytes / 8);
}

TEST_HARNESS_MAIN
