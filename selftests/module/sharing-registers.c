// SPDX-License-Identifier: GPL-2.0
/* What a CPU has only one of: branch records, IBS, the metrics and each extra register. */
#include <sched.h>

#include "lib/module-test.h"

#define TURNS 500000
#define PERIOD 50021
#define SLOTS 0x0400
#define FIRST_METRIC 0x8000

#define REQUIRE_BRANCHES() REQUIRE(has_feature(PMUSTALL_FEATURE_BRANCHES), "needs branch records")

/* A second user is refused on the first one's thread, and gets its turn after it. */
static void expect_one_user(struct __test_metadata *_metadata, struct plan plan, struct plan other)
{
	struct pmustall *first = measure(&plan), *second = configure(&other);

	EXPECT_EQ(pmustall_start(second), -EBUSY);
	EXPECT_EQ(pmustall_last_refusal(second)->reason, PMUSTALL_REASON_OWNED);
	EXPECT_EQ(pmustall_last_refusal(second)->pid, getpid());
	spin(TURNS);
	EXPECT_EQ(total(first, 0).flags, 0);
	pmustall_close(first);
	EXPECT_EQ(pmustall_start(second), 0);
	pmustall_close(second);
}

static size_t nr_with_section(const struct records *records, unsigned int type)
{
	size_t nr = 0;

	for (size_t i = 0; i < records->nr_samples; i++)
		nr += !!pmustall_find_section(records->samples[i], type);
	return nr;
}

/* Beside a measurement that samples a plain counter, only @plan's samples have section @type. */
static void expect_sections_apart(struct __test_metadata *_metadata, struct plan plan,
				  unsigned int type)
{
	struct plan plain = thread_plan(every(70001, user_work()));
	struct pmustall *handles[] = { measure(&plain), measure(&plan) };

	spin(TURNS);
	for (int i = 0; i < 2; i++) {
		struct records records = stop_and_collect(handles[i]);

		EXPECT_GE(records.nr_samples, 10);
		EXPECT_EQ(nr_with_section(&records, type), i ? records.nr_samples : 0);
		EXPECT_EQ(total(handles[i], 0).flags, 0);
		pmustall_close(handles[i]);
		spin(TURNS);
	}
}

/* Runs two tasks in turns on this CPU, each under its own copy of a plan. */
static void measure_two_tasks(struct plan plans[2], job_fn job, struct pmustall *handles[2])
{
	for (int i = 0; i < 2; i++) {
		plans[i].pid = worker_create(job, i);
		handles[i] = measure(&plans[i]);
	}
	worker_release(plans[0].pid);
	worker_finish(plans[1].pid);
	worker_wait(plans[0].pid);
}

/* Task 0 loops in spin() and task 1 in nest(), for so short a turn that branches could leak. */
static void either_loop_job(unsigned long which)
{
	worker_pause();
	for (int i = 0; i < 10 * YIELDS; i++) {
		if (which)
			nest(0, 3);
		else
			spin(3);
		sched_yield();
	}
}

static struct plan branch_plan(uint64_t period)
{
	struct plan plan = thread_plan(every(period, user_work()));

	plan.flags = PMUSTALL_CONFIG_BRANCHES;
	return plan;
}

static size_t nr_branches_in_nest(const struct records *records)
{
	size_t nr = 0;

	for (size_t i = 0; i < records->nr_samples; i++) {
		const struct pmustall_section *section =
			pmustall_find_section(records->samples[i], PMUSTALL_SECTION_BRANCHES);
		const struct pmustall_branch *branches = (const void *)(section + 1);

		MUST(section);
		for (unsigned int n = 0; n < section->nr; n++)
			nr += in_nest(branches[n].from);
	}
	return nr;
}

TEST_F(pmu, branch_records_have_one_user)
{
	REQUIRE_BRANCHES();
	expect_one_user(_metadata, branch_plan(PERIOD), branch_plan(PERIOD));
	expect_sections_apart(_metadata, branch_plan(PERIOD), PMUSTALL_SECTION_BRANCHES);
}

TEST_F(pmu, two_tasks_each_have_branch_records_and_never_the_others)
{
	REQUIRE_BRANCHES();
	struct plan plans[] = { branch_plan(499), branch_plan(499) };
	struct pmustall *handles[2];

	measure_two_tasks(plans, either_loop_job, handles);
	for (int i = 0; i < 2; i++) {
		struct records records = stop_and_collect(handles[i]);

		EXPECT_GT(records.nr_samples, 10);
		EXPECT_EQ(nr_branches_in_nest(&records) > 0, i);
	}
}

static void long_turns_job(unsigned long unused)
{
	yielding_job(2000);
}

TEST_F(pmu, ibs_has_one_user_and_leaves_the_counters_to_others)
{
	REQUIRE(has_feature(PMUSTALL_FEATURE_IBS_OP), "needs IBS");
	struct plan plan = thread_plan(
		(struct pmustall_event){ .source = PMUSTALL_SOURCE_IBS_OP, .period = 20000 });
	struct plan plans[] = { plan, plan };
	struct pmustall *handles[2];

	expect_one_user(_metadata, plan, plan);
	expect_sections_apart(_metadata, plan, PMUSTALL_SECTION_IBS_OP);
	measure_two_tasks(plans, long_turns_job, handles);
	for (int i = 0; i < 2; i++) {
		struct records records = stop_and_collect(handles[i]);

		EXPECT_GT(records.nr_samples, 10);
		for (size_t n = 0; n < records.nr_samples; n++)
			ASSERT_EQ(records.samples[n]->pid, plans[i].pid);
	}
}

static struct plan metrics_plan(unsigned int first, unsigned int nr)
{
	struct plan plan = thread_plan(user_only(raw_event(SLOTS)));

	for (unsigned int i = first; i < first + nr; i++)
		plan.events[plan.nr_events++] = user_only(raw_event(FIRST_METRIC + (i << 8)));
	return plan;
}

TEST_F(pmu, the_metrics_have_one_user)
{
	REQUIRE(first_cpu().counters >> PMUSTALL_COUNTER_METRICS, "needs PERF_METRICS");
	struct plan plans[] = { metrics_plan(0, 4), metrics_plan(0, 4) };
	struct pmustall *handles[2];

	/* Reading one byte resets them all, so even different bytes cannot be shared out. */
	expect_one_user(_metadata, metrics_plan(0, 2), metrics_plan(2, 2));
	measure_two_tasks(plans, long_turns_job, handles);
	for (int i = 0; i < 2; i++) {
		int64_t slots = (int64_t)total(handles[i], 0).count, sum = 0;

		for (int metric = 1; metric <= 4; metric++)
			sum += (int64_t)total(handles[i], metric).count;
		EXPECT_GE(slots, YIELDS * 2000);
		EXPECT_NEAR(sum, slots, slots / 50);
	}
	EXPECT_NEAR(total(handles[0], 0).count, total(handles[1], 0).count,
		    total(handles[0], 0).count / 50);
}

static const struct {
	uint64_t config;
	uint32_t msr;
} skylake_extras[] = { { 0x01b7, 0x1a6 }, { 0x01bb, 0x1a7 }, { 0x01cd, 0x3f6 }, { 0x01c6, 0x3f7 } };

static struct plan extra_plan(size_t which, uint64_t value)
{
	struct plan plan = thread_plan(raw_event(skylake_extras[which].config));

	plan.events[0].encodings[0].extra = value;
	return plan;
}

TEST_F(pmu, each_extra_register_has_one_user)
{
	REQUIRE(is_profile("skylake"), "needs the emulated Skylake");
	for (size_t i = 0; i < ARRAY_SIZE(skylake_extras); i++)
		expect_one_user(_metadata, extra_plan(i, 0x11), extra_plan(i, 0x12));
	for (size_t i = 0; i < ARRAY_SIZE(skylake_extras); i++) {
		struct plan plan = extra_plan(i, 0x11 + i);

		measure(&plan);
	}
	for (size_t i = 0; i < ARRAY_SIZE(skylake_extras); i++)
		EXPECT_EQ(peek(0, skylake_extras[i].msr), 0x11 + i);
}

static void peeking_job(unsigned long which)
{
	worker_pause();
	for (int i = 0; i < YIELDS; i++) {
		MUST(peek(0, skylake_extras[0].msr) == 0x11 + which);
		sched_yield();
	}
}

TEST_F(pmu, an_extra_register_follows_the_task)
{
	REQUIRE(is_profile("skylake"), "needs the emulated Skylake");
	struct plan plans[] = { extra_plan(0, 0x11), extra_plan(0, 0x12) };
	struct pmustall *handles[2];

	measure_two_tasks(plans, peeking_job, handles);
	for (int i = 0; i < 2; i++)
		EXPECT_EQ(total(handles[i], 0).flags, 0);
}

TEST_HARNESS_MAIN
