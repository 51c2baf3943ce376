// SPDX-License-Identifier: GPL-2.0
/* What cannot be measured is refused with an errno, a reason, and the event or CPU at fault. */
#include <limits.h>

#include "lib/module-test.h"

#define SELECT_USER (1ULL << 16)
#define SELECT_INTERRUPT (1ULL << 20)
#define SELECT_ENABLE (1ULL << 22)

static struct pmustall_refusal expect_refusal(struct __test_metadata *_metadata, int line,
					      struct pmustall_config config, int error, int reason)
{
	struct pmustall *handle = open_device();
	int result = pmustall_configure(handle, &config);
	struct pmustall_refusal refusal;
	char text[512];

	if (!result)
		result = pmustall_start(handle);
	refusal = *pmustall_last_refusal(handle);
	expect_near(_metadata, line, "errno", -result, error, 0);
	expect_near(_metadata, line, "reason", refusal.reason, reason, 0);
	EXPECT_GT(strlen(pmustall_describe_error(handle, result, text, sizeof(text))), 10);
	pmustall_close(handle);
	return refusal;
}

#define REFUSED_CONFIG(config, error, reason) \
	expect_refusal(_metadata, __LINE__, config, error, PMUSTALL_REASON_##reason)
#define REFUSED(plan, error, reason) REFUSED_CONFIG(plan_config(plan), error, reason)

/* A good event and then @second, so that a refusal has to name the right one. */
static struct plan after_a_good_event(struct pmustall_event second)
{
	struct plan plan = thread_plan(cycles());

	plan.events[plan.nr_events++] = second;
	plan.ring_bytes = getpagesize();
	return plan;
}

TEST_F(pmu, a_malformed_configuration)
{
	struct plan plan = system_plan(clock_event());
	struct pmustall_config config = plan_config(&plan);

	config.nr_events = 0;
	REFUSED_CONFIG(config, E2BIG, EVENT_LIMIT);
	config.nr_events = PMUSTALL_EVENT_LIMIT + 1;
	EXPECT_EQ(REFUSED_CONFIG(config, E2BIG, EVENT_LIMIT).value, PMUSTALL_EVENT_LIMIT);
	config.nr_events = UINT32_MAX;
	REFUSED_CONFIG(config, E2BIG, EVENT_LIMIT);

	plan.flags = 1U << 31;
	REFUSED(&plan, EINVAL, MALFORMED);
	plan.flags = PMUSTALL_CONFIG_ON_EXEC;
	REFUSED(&plan, EINVAL, MALFORMED);
	plan.flags = PMUSTALL_CONFIG_IDLE;
	plan.target = PMUSTALL_TARGET_THREAD;
	REFUSED(&plan, EINVAL, MALFORMED);
	plan.flags = 0;
	plan.target = PMUSTALL_TARGET_CGROUP + 1;
	REFUSED(&plan, EINVAL, MALFORMED);
}

TEST_F(pmu, a_malformed_event)
{
	REQUIRE_COUNTERS();
	struct pmustall_event bad[] = { cycles(), cycles(), cycles(),
					user_only(kernel_only(cycles())) };

	bad[0].reserved = 1;
	bad[1].flags = 2 * PMUSTALL_EVENT_MEMORY;
	bad[2].core_types = 1 << PMUSTALL_MAX_CORE_TYPES;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct plan plan = after_a_good_event(bad[i]);

		EXPECT_EQ(REFUSED(&plan, EINVAL, MALFORMED).event, 1);
	}
}

TEST_F(pmu, two_sources_at_once)
{
	REQUIRE_COUNTERS();
	struct plan plan = after_a_good_event(clock_event());

	EXPECT_EQ(REFUSED(&plan, EINVAL, MIXED_SOURCES).event, 1);
}

/* A reserved bit that reached the register would fault in the kernel. */
TEST_F(pmu, an_encoding_with_bits_that_are_not_the_callers)
{
	REQUIRE_COUNTERS();
	static const uint64_t bits[] = { SELECT_USER, SELECT_INTERRUPT, SELECT_ENABLE, 1ULL << 63 };

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++) {
		struct plan plan = after_a_good_event(cycles());
		struct pmustall_refusal refusal;

		plan.events[1].encodings[0].config |= bits[i];
		refusal = REFUSED(&plan, EINVAL, ENCODING);
		EXPECT_EQ(refusal.event, 1);
		EXPECT_EQ(refusal.value, bits[i]);
	}
}

/* The model faults on what the CPU reserves, and the runner fails on that fault's log line. */
TEST_F(pmu, every_bit_of_an_encoding_is_refused_or_harmless)
{
	REQUIRE_MODEL();
	struct plan plan = { .cpus = 1 };
	struct pmustall_refusal refusal;

	for (int bit = 16; bit < 64; bit++) {
		struct plan one = system_plan(raw_event(0xc0 | 1ULL << bit));
		struct pmustall_config config = plan_config(&one);
		struct pmustall *handle = open_device();

		if (!pmustall_configure(handle, &config))
			plan.events[0].encodings[0].config |= one.events[0].encodings[0].config;
		else
			EXPECT_EQ(config.refusal.reason, PMUSTALL_REASON_ENCODING);
		pmustall_close(handle);
	}
	EXPECT_EQ(try_plan(&plan, &refusal), 0);
}

TEST_F(pmu, an_extra_value_without_a_register)
{
	REQUIRE_COUNTERS();
	struct plan plan = after_a_good_event(cycles());

	plan.events[1].encodings[0].extra = 1;
	EXPECT_EQ(REFUSED(&plan, EINVAL, EXTRA).event, 1);
}

TEST_F(pmu, a_counter_that_is_not_there)
{
	REQUIRE_COUNTERS();
	struct plan plan = after_a_good_event(on_counters(1ULL << 30, cycles()));

	EXPECT_EQ(REFUSED(&plan, ENOSPC, NO_COUNTER).event, 1);
}

TEST_F(pmu, an_event_that_the_cpu_disowns)
{
	REQUIRE(has_pmuv3(), "needs the PMCEID of PMUv3");
	/* One of the last common events, which older cores and QEMU lack. */
	struct plan plan = after_a_good_event(raw_event(0x3e));

	EXPECT_EQ(REFUSED(&plan, ENOENT, EVENT_ABSENT).event, 1);
}

TEST_F(pmu, a_ring_of_the_wrong_size)
{
	const uint32_t largest = machine()->max_ring_bytes;
	const uint32_t sizes[] = { 64, 3 * getpagesize(), 2 * largest, UINT32_MAX };
	struct plan plan = system_plan(every(NS_PER_MS, clock_event()));

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		plan.ring_bytes = sizes[i];
		EXPECT_EQ(REFUSED(&plan, EINVAL, RING_SIZE).value, largest);
	}
}

TEST_F(pmu, more_ring_memory_than_the_limit)
{
	uint64_t limit = machine()->max_total_ring_bytes;
	uint64_t nr = limit / machine()->max_ring_bytes;
	struct plan plan = system_plan(every(NS_PER_MS, clock_event()));
	struct pmustall *last = NULL;

	REQUIRE(limit / getpagesize() < sysconf(_SC_AVPHYS_PAGES) * 3 / 4,
		"needs more free memory than the rings' limit");
	plan.cpus = 1;
	plan.ring_bytes = machine()->max_ring_bytes;
	while (nr--)
		last = configure(&plan);
	EXPECT_EQ(REFUSED(&plan, ENOMEM, RING_MEMORY).value, limit);
	pmustall_close(last);
	configure(&plan);
}

TEST_F(pmu, a_frequency_above_the_limit)
{
	struct plan plan = system_plan(every(NS_PER_MS, clock_event()));

	plan.events[0].frequency = machine()->max_sample_rate + 1;
	EXPECT_EQ(REFUSED(&plan, ERANGE, SAMPLE_RATE).value, machine()->max_sample_rate);
}

TEST_F(pmu, a_task_or_cpu_that_is_not_there)
{
	struct plan plan = thread_plan(clock_event());

	plan.pid = INT_MAX;
	REFUSED(&plan, ESRCH, NO_TASK);
	if (machine()->nr_cpus < 64) {
		plan = system_plan(clock_event());
		plan.cpus = 1 | 1ULL << 63;
		EXPECT_EQ(REFUSED(&plan, ENXIO, CPU_OFFLINE).cpu, 63);
	}
}

TEST_F(pmu, a_bad_list_of_pids)
{
	struct plan plan = thread_plan(clock_event());
	struct pmustall_config config;

	plan.pids[plan.nr_pids++] = getpid();
	plan.pids[plan.nr_pids++] = INT_MAX;
	EXPECT_EQ(REFUSED(&plan, ESRCH, NO_TASK).pid, INT_MAX);
	config = plan_config(&plan);
	config.nr_pids = PMUSTALL_MAX_PIDS + 1;
	REFUSED_CONFIG(config, EINVAL, MALFORMED);
	plan.nr_pids = 1;
	plan.target = PMUSTALL_TARGET_CPUS;
	REFUSED(&plan, EINVAL, MALFORMED);
}

TEST_F(pmu, a_self_page_for_anything_but_counting_oneself)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(cycles());

	plan.flags = PMUSTALL_CONFIG_SELF;
	REFUSED(&plan, EINVAL, SELF);
	plan.flags |= PMUSTALL_CONFIG_NO_INHERIT;
	plan.pid = getppid();
	REFUSED(&plan, EINVAL, SELF);
	plan.pid = 0;
	plan.events[0].period = 100000;
	plan.ring_bytes = BIG_RING;
	REFUSED(&plan, EINVAL, SELF);
}

TEST_F(pmu, a_counter_without_a_pmu)
{
	REQUIRE(!has_feature(PMUSTALL_FEATURE_COUNTERS), "needs a machine without a PMU");
	struct plan plan = system_plan(raw_event(0xc0));

	EXPECT_EQ(machine()->backend, PMUSTALL_BACKEND_NONE);
	REFUSED(&plan, ENODEV, NO_PMU);
}

TEST_F(pmu, branch_records_where_there_are_none)
{
	REQUIRE_COUNTERS();
	REQUIRE(!has_feature(PMUSTALL_FEATURE_BRANCHES), "needs a CPU without branch records");
	struct plan plan = thread_plan(every(100003, user_work()));

	plan.flags = PMUSTALL_CONFIG_BRANCHES;
	REFUSED(&plan, EOPNOTSUPP, NO_BRANCHES);
}

TEST_F(pmu, ibs_where_there_is_none_or_without_a_period)
{
	struct plan plan = system_plan((struct pmustall_event){ .source = PMUSTALL_SOURCE_IBS_OP });

	if (has_feature(PMUSTALL_FEATURE_IBS_OP)) {
		REFUSED(&plan, EOPNOTSUPP, MUST_SAMPLE);
	} else {
		plan = system_plan(every(65536, plan.events[0]));
		REFUSED(&plan, ENODEV, NO_PMU);
	}
}

TEST_HARNESS_MAIN
