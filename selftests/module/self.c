// SPDX-License-Identifier: GPL-2.0
/* A thread reads its own counts: by RDPMC where that is allowed, else by ioctl, with one result. */
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>

#include "lib/module-test.h"

#define TURNS 1000000
#define WORK ((int64_t)SPIN_INSTRUCTIONS * TURNS)

#define RDPMC_SETTING "/sys/bus/event_source/devices/cpu/rdpmc"
#define HYBRID_RDPMC_SETTING "/sys/bus/event_source/devices/cpu_core/rdpmc"

enum {
	USER_INSTRUCTIONS,
	MORE_USER_INSTRUCTIONS,
	KERNEL_INSTRUCTIONS,
	NR_EVENTS
};

FIXTURE(own)
{
	FIXTURE_DATA(pmu) pmu;
	const char *setting;
	long was;
};

FIXTURE_VARIANT(own)
{
	const char *rdpmc;
};

FIXTURE_VARIANT_ADD(own, rdpmc){ .rdpmc = "2" };
FIXTURE_VARIANT_ADD(own, ioctl){ .rdpmc = "1" };
FIXTURE_VARIANT_ADD(own, forbidden){ .rdpmc = "0" };

static bool by_rdpmc(const FIXTURE_VARIANT(own) * variant)
{
	return *variant->rdpmc == '2';
}

FIXTURE_SETUP(own)
{
	self->setting = access(RDPMC_SETTING, F_OK) ? HYBRID_RDPMC_SETTING : RDPMC_SETTING;
	self->was = read_setting(self->setting);
	REQUIRE(self->was >= 0 || *variant->rdpmc == '1', "needs x86's rdpmc setting");
	REQUIRE(has_feature(PMUSTALL_FEATURE_COUNTERS), "needs a PMU");
	pmu_setup(_metadata, &self->pmu, NULL);
	if (self->was >= 0)
		MUST(write_setting(self->setting, variant->rdpmc));
}

FIXTURE_TEARDOWN_PARENT(own)
{
	const char was[] = { (char)('0' + self->was), 0 };

	if (self->was >= 0)
		EXPECT_TRUE(write_setting(self->setting, was));
	pmu_teardown(_metadata, &self->pmu, NULL);
}

static struct pmustall *open_self(void)
{
	const struct pmustall_event events[NR_EVENTS] = {
		user_only(instructions()),
		on_counters(PMUSTALL_GENERAL_COUNTERS, user_only(instructions())),
		kernel_only(instructions()),
	};
	struct pmustall *handle;

	MUST(!pmustall_self_open(&handle, events, NR_EVENTS, sizeof(*events)));
	return handle;
}

/*
 * What @region adds to @event. A read that is interrupted starts again, which
 * adds its own instructions, so this is the lesser of two tries.
 */
__attribute__((noinline)) static int64_t count_region(struct pmustall *handle, int event,
						      job_fn region, unsigned long turns)
{
	uint64_t before[PMUSTALL_MAX_EVENTS], after[PMUSTALL_MAX_EVENTS], least = UINT64_MAX;

	for (int i = 0; i < 2; i++) {
		MUST(!pmustall_self_read(handle, before));
		region(turns);
		MUST(!pmustall_self_read(handle, after));
		if (after[event] - before[event] < least)
			least = after[event] - before[event];
	}
	return (int64_t)least;
}

static void expect_exact(struct __test_metadata *_metadata, struct pmustall *handle, job_fn region,
			 unsigned long turns, int64_t expected)
{
	for (int event = USER_INSTRUCTIONS; event <= MORE_USER_INSTRUCTIONS; event++) {
		int64_t overhead = count_region(handle, event, region, 1);

		EXPECT_COUNT(count_region(handle, event, region, 1 + turns) - overhead, expected);
	}
}

TEST_F(own, a_region_counts_exactly)
{
	REQUIRE_INSTRUCTIONS();
	struct pmustall *handle = open_self();

	EXPECT_EQ(pmustall_self_uses_rdpmc(handle), by_rdpmc(variant));
	expect_exact(_metadata, handle, spin, TURNS, WORK);
	if (on_model())
		EXPECT_EQ(!count_region(handle, KERNEL_INSTRUCTIONS, spin, 1), by_rdpmc(variant));
}

static void yield_between_spins(unsigned long turns)
{
	for (int i = 0; i < 20; i++) {
		spin(turns);
		sched_yield();
	}
}

TEST_F(own, preemption_changes_nothing)
{
	REQUIRE_INSTRUCTIONS();
	pid_t rival = worker_create(endless_job, 777);
	struct pmustall *handle = open_self();

	worker_release(rival);
	expect_exact(_metadata, handle, yield_between_spins, TURNS / 100, WORK / 5);
	worker_kill(rival);
}

static void migrate_between_spins(unsigned long turns)
{
	for (int i = 1; i <= 6; i++) {
		spin(turns);
		pin(i % 2);
	}
}

TEST_F(own, migration_changes_nothing)
{
	REQUIRE_MODEL();
	REQUIRE_CPUS(2);
	struct pmustall *handle = open_self();

	expect_exact(_metadata, handle, migrate_between_spins, TURNS / 10, WORK * 6 / 10);
	pin(1);
	EXPECT_EQ(pmustall_self_uses_rdpmc(handle), by_rdpmc(variant));
	expect_exact(_metadata, handle, spin, TURNS / 10, WORK / 10);
}

#define NR_THREADS 8

static pthread_barrier_t all_measuring;
static struct plan all_counters;

struct thread {
	pthread_t id;
	unsigned long turns;
	int64_t counts[PMUSTALL_MAX_EVENTS];
	uint32_t flags;
	bool used_rdpmc;
};

static void wander_between_spins(unsigned long turns)
{
	for (unsigned int i = 0; i < 4; i++) {
		spin(turns);
		sched_yield();
		pin(i % machine()->nr_cpus);
	}
}

static void *measure_on_all_counters(void *data)
{
	struct thread *thread = data;
	struct pmustall *handle;

	MUST(!pmustall_self_open(&handle, all_counters.events, all_counters.nr_events,
				 sizeof(*all_counters.events)));
	pthread_barrier_wait(&all_measuring);
	wander_between_spins(1);
	for (unsigned int i = 0; i < all_counters.nr_events; i++) {
		int64_t overhead = count_region(handle, i, wander_between_spins, 1);

		thread->counts[i] =
			count_region(handle, i, wander_between_spins, 1 + thread->turns) - overhead;
		thread->flags |= total(handle, i).flags;
	}
	thread->used_rdpmc = pmustall_self_uses_rdpmc(handle);
	pthread_barrier_wait(&all_measuring);
	pmustall_close(handle);
	return NULL;
}

TEST_F_TIMEOUT(own, eight_threads_each_have_all_the_counters, 300)
{
	REQUIRE_INSTRUCTIONS();
	struct thread threads[NR_THREADS] = {};
	uint64_t counters = working_counters();
	unsigned int nr_exact = __builtin_popcountll(counters & PMUSTALL_GENERAL_COUNTERS);

	all_counters = plan_for_counters(counters);
	pthread_barrier_init(&all_measuring, NULL, NR_THREADS);
	for (int i = 0; i < NR_THREADS; i++) {
		threads[i].turns = 10000 + 3000 * i;
		MUST(!pthread_create(&threads[i].id, NULL, measure_on_all_counters, &threads[i]));
	}
	for (int i = 0; i < NR_THREADS; i++) {
		MUST(!pthread_join(threads[i].id, NULL));
		EXPECT_EQ(threads[i].flags, 0);
		EXPECT_EQ(threads[i].used_rdpmc, by_rdpmc(variant));
		for (unsigned int event = 0; event < nr_exact; event++)
			EXPECT_COUNT(threads[i].counts[event],
				     4 * SPIN_INSTRUCTIONS * threads[i].turns);
		for (unsigned int event = nr_exact; event < all_counters.nr_events; event++)
			EXPECT_GT(threads[i].counts[event], 0);
	}
}

/* Wraps and the reloads that follow them fall between the reads, and into them. */
TEST_F(own, wraps_change_nothing)
{
	REQUIRE_NARROW_MODEL();
	uint32_t step = 1U << (first_cpu().counter_bits - 21);
	const struct pmustall_event event = on_counters(1, user_only(instructions()));
	uint64_t last = 0, value;
	struct pmustall *handle;
	int64_t overhead;

	MUST(!pmustall_self_open(&handle, &event, 1, sizeof(event)));
	model_set_step(step);
	overhead = count_region(handle, 0, spin, 1);
	EXPECT_EQ(count_region(handle, 0, spin, 1 + 2 * TURNS) - overhead, 2 * WORK * step);
	MUST(!pmustall_self_read(handle, &last));
	for (int i = 0; i < (by_rdpmc(variant) ? 50000 : 2000); i++) {
		MUST(!pmustall_self_read(handle, &value));
		ASSERT_LT(value - last - 1, 1000ULL * step);
		last = value;
	}
}

/* Under rdpmc=2, perf zeroes the counters that it last used at the next change of address space. */
static void leave_old_counters(FIXTURE_DATA(own) * self)
{
	int fds[3];

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		fds[i] = perf_open_pinned(PERF_COUNT_HW_INSTRUCTIONS, 0);
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		MUST(!close(fds[i]));
	snapshot_take(&self->pmu.before);
}

TEST_F(own, perf_clearing_its_old_counters_changes_nothing)
{
	REQUIRE_MODEL();
	pid_t rival = worker_create(endless_job, 777);
	uint64_t before[NR_EVENTS], after[NR_EVENTS];
	struct pmustall *handle;

	leave_old_counters(self);
	handle = open_self();
	MUST(!pmustall_self_read(handle, before));
	worker_release(rival);
	yield_between_spins(TURNS / 20);
	ASSERT_EQ(pmustall_self_read(handle, after), 0);
	worker_kill(rival);
	for (int event = USER_INSTRUCTIONS; event <= MORE_USER_INSTRUCTIONS; event++)
		EXPECT_WITHIN(after[event] - before[event], WORK, WORK + 1000);
}

TEST_F(own, perf_clearing_its_old_counters_costs_no_sample)
{
	REQUIRE_MODEL();
	const uint64_t period = 20011;
	struct plan plan = system_plan(every(period, user_work()));
	struct pmustall_count count;
	struct pmustall *handle;

	leave_old_counters(self);
	handle = measure(&plan);
	for (unsigned int cpu = 0; cpu < nr_online(); cpu++) {
		pin(cpu);
		worker_finish(worker_create(spin_job, TURNS));
	}
	stop(handle);
	count = total(handle, 0);
	EXPECT_EQ(count.flags, 0);
	EXPECT_WITHIN(count.count, nr_online() * WORK, nr_online() * (WORK + 50000));
	EXPECT_NEAR(count.samples, count.count / period, nr_online());
}

TEST_F(own, a_stopped_measurement_stands_still)
{
	REQUIRE_INSTRUCTIONS();
	struct pmustall *handle = open_self();
	uint64_t values[NR_EVENTS];

	spin(TURNS / 10);
	stop(handle);
	spin(TURNS / 10);
	ASSERT_EQ(pmustall_self_read(handle, values), 0);
	EXPECT_EQ(values[USER_INSTRUCTIONS], total(handle, USER_INSTRUCTIONS).count);
	start(handle);
	expect_exact(_metadata, handle, spin, TURNS / 10, WORK / 10);
}

TEST_F(own, an_invalid_count_is_an_error)
{
	REQUIRE_MODEL();
	const struct pmustall_event event = on_counters(1, user_only(instructions()));
	struct pmustall *handle;
	uint64_t value;

	MUST(!pmustall_self_open(&handle, &event, 1, sizeof(event)));
	poke(0, select_msr(0), 0);
	EXPECT_TRUE(total(handle, 0).flags & PMUSTALL_COUNT_INVALID);
	EXPECT_EQ(pmustall_self_read(handle, &value), -EIO);
}

TEST_HARNESS_MAIN
