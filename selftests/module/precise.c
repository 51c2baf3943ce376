// SPDX-License-Identifier: GPL-2.0
/* Branch records, which locate a sample's cause. */
#include <sched.h>
#include <signal.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "lib/kernel.h"
#include "lib/module-test.h"

#define REQUIRE_BRANCHES() REQUIRE(has_feature(PMUSTALL_FEATURE_BRANCHES), "needs branch records")

static struct plan branch_plan(struct pmustall_event event)
{
	struct plan plan = thread_plan(event);

	plan.flags = PMUSTALL_CONFIG_BRANCHES;
	plan.ring_bytes = 4 * BIG_RING;
	return plan;
}

/* How many of the sample's branches have an end for which @test holds. */
static unsigned int nr_touching(const struct pmustall_sample *sample, bool (*test)(uint64_t))
{
	const struct pmustall_section *section =
		pmustall_find_section(sample, PMUSTALL_SECTION_BRANCHES);
	const struct pmustall_branch *branch = section ? (const void *)(section + 1) : NULL;
	unsigned int nr = 0;

	for (unsigned int i = 0; section && i < section->nr; i++)
		nr += test(branch[i].from) || test(branch[i].to);
	return nr;
}

static size_t samples_touching(const struct records *records, pid_t tid, bool (*test)(uint64_t))
{
	size_t nr = 0;

	for (size_t i = 0; i < records->nr_samples; i++)
		nr += records->samples[i]->tid == tid && nr_touching(records->samples[i], test);
	return nr;
}

TEST_F(pmu, a_loop_fills_the_branch_records)
{
	REQUIRE_BRANCHES();
	struct plan plan = branch_plan(every(50021, user_work()));
	struct pmustall *handle = measure(&plan);
	unsigned int depth = cpu_info(handle, 0).branch_depth;
	struct records records;
	size_t full = 0;

	spin(1000000);
	records = stop_and_collect(handle);
	ASSERT_GE(depth, 4);
	for (size_t i = 0; i < records.nr_samples; i++)
		full += nr_touching(records.samples[i], in_spin) >= depth - 1;
	EXPECT_GT(full, records.nr_samples * 3 / 4);
}

static bool can_record_the_kernel(void)
{
#ifdef __x86_64__
	unsigned int eax, unused, can_freeze = 1 << 2;

	if (is_amd() && __get_cpuid(0x80000022, &eax, &unused, &unused, &unused))
		return eax & can_freeze;
#endif
	return true;
}

TEST_F(pmu, branches_are_filtered_by_privilege)
{
	REQUIRE_BRANCHES();
	struct plan plan = branch_plan(every(1009, user_work()));

	if (on_model())
		model_set_random_skid(0, 30, 1);
	for (int kernel = 0; kernel < 2; kernel++) {
		struct pmustall *handle = measure(&plan);
		struct records records;

		make_system_calls(3000);
		records = stop_and_collect(handle);
		pmustall_close(handle);
		EXPECT_GT(records.nr_samples, 10);
		EXPECT_EQ(samples_touching(&records, gettid(), is_kernel_address) > 0,
			  kernel && can_record_the_kernel());
		plan.events[0] = every(20011, instructions());
	}
}

/* Not frozen, the records would show the way into the NMI handler instead. */
TEST_F(pmu, an_event_that_counts_the_kernel_too_gets_the_loops_branches)
{
	REQUIRE_BRANCHES();
	struct plan plan = branch_plan(every(50021, instructions()));
	struct pmustall *handle = measure(&plan);
	struct records records;

	spin(1000000);
	records = stop_and_collect(handle);
	EXPECT_GT(records.nr_samples, 30);
	EXPECT_GT(samples_touching(&records, gettid(), in_spin), records.nr_samples * 3 / 4);
}

TEST_F(pmu, the_kernel_alone_is_refused_where_it_cannot_be_recorded)
{
	REQUIRE_BRANCHES();
	struct plan plan = branch_plan(every(50021, instructions()));
	struct pmustall_refusal refusal = { 0 };

	plan.events[0] = kernel_only(plan.events[0]);
	try_plan(&plan, &refusal);
	EXPECT_EQ(refusal.reason,
		  can_record_the_kernel() ? PMUSTALL_REASON_NONE : PMUSTALL_REASON_NO_BRANCHES);
}

static void nesting_job(unsigned long turns)
{
	worker_pause();
	for (;;) {
		nest(8, turns);
		sched_yield();
	}
}

/* Returns how many samples show the worker's own branches. None may show the rival's. */
static size_t sample_beside_rival(struct __test_metadata *_metadata, int target, uint64_t period)
{
	struct plan plan = branch_plan(every(period, user_work()));
	pid_t worker = worker_create(yielding_job, 3);
	struct pmustall *handle;
	struct records records;

	plan.target = target;
	plan.pid = target == PMUSTALL_TARGET_CPUS ? 0 : worker;
	handle = measure(&plan);
	worker_finish(worker);
	records = stop_and_collect(handle);
	pmustall_close(handle);
	EXPECT_EQ(samples_touching(&records, worker, in_nest), 0);
	return samples_touching(&records, worker, in_spin);
}

/* The target takes so few branches in a turn that its rival's would still be in the records. */
TEST_F(pmu, branches_are_cleared_between_tasks)
{
	REQUIRE_BRANCHES();
	/* Too long to be throttled; and several, as one may keep step with the rival. */
	static const uint64_t periods[] = { 521, 547, 577, 607, 641 };
	pid_t rival = worker_create(nesting_job, 5);

	worker_release(rival);
	for (int target = PMUSTALL_TARGET_CPUS; target <= PMUSTALL_TARGET_PROCESS; target++) {
		size_t own = 0;

		for (size_t i = 0; i < ARRAY_SIZE(periods); i++)
			own += sample_beside_rival(_metadata, target, periods[i]);
		EXPECT_GT(own, 0);
	}
	worker_kill(rival);
}

static void ignore_signal(int number)
{
}

/* Raises a debug exception, which turns recording off. */
static void trap(void)
{
	signal(SIGTRAP, ignore_signal);
#ifdef __x86_64__
	const uint64_t flags = __builtin_ia32_readeflags_u64(), single_step = 0x100;

	__builtin_ia32_writeeflags_u64(flags | single_step);
	__builtin_ia32_writeeflags_u64(flags);
#endif
}

static bool is_address(uint64_t address)
{
	return address;
}

/* Only a switch of tasks, as @sleeps causes, spares the first sample after the trap. */
static void expect_records_after_trap(struct __test_metadata *_metadata,
				      struct pmustall_event event, bool sleeps)
{
	struct plan plan = branch_plan(every(50021, event));
	struct pmustall *handle = measure(&plan);
	size_t in_loop = 0, shown = 0, stale = 0;
	struct records records;

	trap();
	if (sleeps)
		sleep_ms(1);
	spin(1000000);
	records = stop_and_collect(handle);
	pmustall_close(handle);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_sample *sample = records.samples[i];
		bool shows_loop = nr_touching(sample, in_spin);

		if (!in_spin(sample->ip))
			continue;
		in_loop++;
		shown += shows_loop;
		stale += !shows_loop && nr_touching(sample, is_address);
	}
	EXPECT_GT(in_loop, 30);
	EXPECT_GE(shown, in_loop - !sleeps);
	/* Before version 4, records that a trap has stopped look like those that the PMI froze. */
	if (first_cpu().version >= 4 || (event.flags && !is_profile("core2")))
		EXPECT_EQ(stale, 0);
}

TEST_F(pmu, branch_records_outlast_a_debug_exception)
{
	REQUIRE_BRANCHES();
	for (int sleeps = 0; sleeps < 2; sleeps++) {
		expect_records_after_trap(_metadata, user_work(), sleeps);
		expect_records_after_trap(_metadata, instructions(), sleeps);
	}
}

TEST_HARNESS_MAIN
