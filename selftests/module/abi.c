// SPDX-License-Identifier: GPL-2.0
/* The rules that let the ABI grow: sizes, reserved fields, the order of calls, 32-bit callers. */
#include <sys/ioctl.h>

#include "lib/module-test.h"
#include "lib/run.h"

#define FILL 0xa5
#define ROOM 512

/* Room for a struct of a later version. */
union argument {
	uint32_t size;
	unsigned char bytes[ROOM];
	struct pmustall_info info;
	struct pmustall_cpu_info cpu_info;
	struct pmustall_config config;
	struct pmustall_start start;
	struct pmustall_read read;
	struct pmustall_layout layout;
};

static const struct {
	unsigned long number;
	uint32_t size;
} requests[] = {
	{ PMUSTALL_IOC_INFO, sizeof(struct pmustall_info) },
	{ PMUSTALL_IOC_CPU_INFO, sizeof(struct pmustall_cpu_info) },
	{ PMUSTALL_IOC_CONFIGURE, sizeof(struct pmustall_config) },
	{ PMUSTALL_IOC_LAYOUT, sizeof(struct pmustall_layout) },
	{ PMUSTALL_IOC_START, sizeof(struct pmustall_start) },
	{ PMUSTALL_IOC_READ, sizeof(struct pmustall_read) },
};

/* The errno, or 0. */
static int call(struct pmustall *handle, unsigned long request, void *argument)
{
	return ioctl(pmustall_fd(handle), request, argument) ? errno : 0;
}

/* One that works on any machine. */
static struct plan simple_plan(void)
{
	return thread_plan(has_feature(PMUSTALL_FEATURE_COUNTERS) ? cycles() : clock_event());
}

/* A good argument for requests[@i], which succeed in that order. */
static union argument good_argument(size_t i, const struct plan *plan)
{
	static struct pmustall_count count;
	union argument argument;

	memset(&argument, 0, sizeof(argument));
	if (requests[i].number == PMUSTALL_IOC_CONFIGURE)
		argument.config = plan_config(plan);
	if (requests[i].number == PMUSTALL_IOC_READ) {
		argument.read.counts = (uintptr_t)&count;
		argument.read.nr_counts = 1;
		argument.read.count_size = sizeof(count);
	}
	argument.size = requests[i].size;
	return argument;
}

static bool all_bytes_are(const void *memory, size_t size, unsigned char value)
{
	const unsigned char *bytes = memory;

	return !size || (bytes[0] == value && !memcmp(bytes, bytes + 1, size - 1));
}

TEST_F(pmu, the_limits_are_stated)
{
	const struct pmustall_info *info = machine();

	EXPECT_EQ(info->abi_version, PMUSTALL_ABI_VERSION);
	EXPECT_EQ(info->max_events, PMUSTALL_EVENT_LIMIT);
	EXPECT_GE(info->nr_cpus, nr_online());
	EXPECT_WITHIN(info->nr_core_types, 0, PMUSTALL_MAX_CORE_TYPES);
	EXPECT_GE(info->max_sample_rate, 4000);
	EXPECT_GE(info->max_stack, 64);
	EXPECT_GE(info->max_ring_bytes, BIG_RING);
	EXPECT_GE(info->max_total_ring_bytes, info->max_ring_bytes);
	EXPECT_GE(info->max_measurements, 1024);
	EXPECT_EQ(info->nr_measurements, 0);
	EXPECT_EQ(info->owner_pid, 0);
	EXPECT_TRUE(has_feature(PMUSTALL_FEATURE_CLOCK));
}

TEST_F(pmu, a_longer_struct_is_taken_if_the_excess_is_zero)
{
	struct pmustall *handle = open_device();
	struct plan plan = simple_plan();

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		union argument argument = good_argument(i, &plan);

		argument.size = ROOM;
		argument.bytes[ROOM - 1] = 1;
		EXPECT_EQ(call(handle, requests[i].number, &argument), E2BIG)
		TH_LOG("request %zu", i);
		argument = good_argument(i, &plan);
		argument.size = ROOM;
		EXPECT_EQ(call(handle, requests[i].number, &argument), 0)
		TH_LOG("request %zu", i);
		EXPECT_TRUE(all_bytes_are(argument.bytes + requests[i].size,
					  ROOM - requests[i].size, 0));
	}
}

TEST_F(pmu, a_shorter_struct_is_not_overrun)
{
	static const uint32_t sizes[] = {
		offsetof(struct pmustall_info, backend),
		offsetof(struct pmustall_cpu_info, core_type),
		offsetof(struct pmustall_config, cpus),
		offsetof(struct pmustall_layout, data_offset),
		offsetof(struct pmustall_start, refusal),
	};
	struct pmustall *handle = open_device();
	struct plan plan = simple_plan();

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		union argument argument = good_argument(i, &plan);

		argument.size = sizes[i];
		memset(argument.bytes + sizes[i], FILL, ROOM - sizes[i]);
		EXPECT_EQ(call(handle, requests[i].number, &argument), 0)
		TH_LOG("request %zu", i);
		EXPECT_TRUE(all_bytes_are(argument.bytes + sizes[i], ROOM - sizes[i], FILL));
	}
}

TEST_F(pmu, absurd_sizes_and_pointers_are_refused)
{
	struct pmustall *handle = open_device();
	struct plan plan = simple_plan();

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		union argument argument = good_argument(i, &plan);

		argument.size = 0;
		EXPECT_EQ(call(handle, requests[i].number, &argument), EINVAL);
		argument.size = UINT32_MAX;
		EXPECT_NE(call(handle, requests[i].number, &argument), 0);
		EXPECT_EQ(call(handle, requests[i].number, NULL), EFAULT);
		argument = good_argument(i, &plan);
		EXPECT_EQ(call(handle, requests[i].number, &argument), 0);
	}
	EXPECT_EQ(call(handle, _IO(PMUSTALL_IOC_TYPE, 0x7f), NULL), ENOTTY);
}

TEST_F(pmu, reserved_fields_must_be_zero)
{
	struct pmustall_layout layout = { .size = sizeof(layout), .reserved = 1 };
	struct pmustall_start request = { .size = sizeof(request), .flags = 1U << 31 };
	struct plan plan = simple_plan();
	struct pmustall *handle = configure(&plan);

	EXPECT_EQ(call(handle, PMUSTALL_IOC_LAYOUT, &layout), EINVAL);
	EXPECT_EQ(call(handle, PMUSTALL_IOC_START, &request), EINVAL);
	EXPECT_EQ(request.refusal.reason, PMUSTALL_REASON_MALFORMED);
	start(handle);
	EXPECT_EQ(call(handle, PMUSTALL_IOC_STOP, &request), EINVAL);
}

TEST_F(pmu, events_can_be_longer)
{
	struct plan plan = simple_plan();
	struct pmustall_config config = plan_config(&plan);

	/* The second event's bytes serve as the first one's excess. */
	config.event_size = sizeof(*plan.events) + 8;
	EXPECT_EQ(call(open_device(), PMUSTALL_IOC_CONFIGURE, &config), 0);
	plan.events[1].flags = 1;
	EXPECT_EQ(call(open_device(), PMUSTALL_IOC_CONFIGURE, &config), EINVAL);
	EXPECT_EQ(config.refusal.reason, PMUSTALL_REASON_MALFORMED);

	/* No version of the ABI had events as short as this. */
	config = plan_config(&plan);
	config.event_size = offsetof(struct pmustall_event, encodings);
	EXPECT_EQ(call(open_device(), PMUSTALL_IOC_CONFIGURE, &config), EINVAL);
}

TEST_F(pmu, counts_can_be_longer_or_shorter)
{
	struct plan plan = simple_plan();
	struct pmustall *handle = measure(&plan);
	struct pmustall_count counts[3], expected;

	spin(100000);
	stop(handle);
	expected = total(handle, 0);
	EXPECT_GT(expected.count, 0);

	memset(counts, FILL, sizeof(counts));
	EXPECT_EQ(pmustall_read_counts(handle, PMUSTALL_ALL_CPUS, counts, 1, 8), 0);
	EXPECT_EQ(counts[0].count, expected.count);
	EXPECT_TRUE(all_bytes_are(&counts[0].enabled, sizeof(counts) - 8, FILL));

	EXPECT_EQ(pmustall_read_counts(handle, PMUSTALL_ALL_CPUS, counts, 1, 2 * sizeof(*counts)),
		  0);
	EXPECT_EQ(memcmp(counts, &expected, sizeof(expected)), 0);
	EXPECT_TRUE(all_bytes_are(&counts[1], sizeof(*counts), 0));
	EXPECT_TRUE(all_bytes_are(&counts[2], sizeof(*counts), FILL));
}

TEST_F(pmu, reads_stay_within_the_measurement)
{
	struct pmustall_cpu_info info = { .size = sizeof(info), .cpu = machine()->nr_cpus };
	struct pmustall_layout layout = { .size = sizeof(layout), .cpu = machine()->nr_cpus };
	struct plan plan = simple_plan();
	struct pmustall *handle = measure(&plan);
	struct pmustall_count counts[2];

	EXPECT_EQ(pmustall_read_counts(handle, 0, counts, 2, sizeof(*counts)), -EINVAL);
	EXPECT_EQ(pmustall_read_counts(handle, 0, NULL, 1, sizeof(*counts)), -EFAULT);
	EXPECT_LT(pmustall_read_counts(handle, -2, counts, 1, sizeof(*counts)), 0);
	EXPECT_LT(pmustall_read_counts(handle, (int)info.cpu, counts, 1, sizeof(*counts)), 0);
	EXPECT_NE(call(handle, PMUSTALL_IOC_CPU_INFO, &info), 0);
	EXPECT_NE(call(handle, PMUSTALL_IOC_LAYOUT, &layout), 0);
}

TEST_F(pmu, calls_out_of_order_are_refused)
{
	struct pmustall *handle = open_device();
	struct plan plan = simple_plan();
	struct pmustall_config config = plan_config(&plan);
	struct pmustall_count count;
	char byte;

	EXPECT_EQ(pmustall_start(handle), -EINVAL);
	EXPECT_EQ(pmustall_last_refusal(handle)->reason, PMUSTALL_REASON_STATE);
	EXPECT_EQ(pmustall_read_counts(handle, 0, &count, 1, sizeof(count)), -EINVAL);
	EXPECT_EQ(read(pmustall_fd(handle), &byte, 1), -1);

	/* A refused configuration leaves the file as good as new. */
	config.flags = 1U << 31;
	EXPECT_EQ(pmustall_configure(handle, &config), -EINVAL);
	config = plan_config(&plan);
	EXPECT_EQ(pmustall_configure(handle, &config), 0);
	EXPECT_EQ(pmustall_configure(handle, &config), -EINVAL);
	EXPECT_EQ(config.refusal.reason, PMUSTALL_REASON_STATE);

	start(handle);
	EXPECT_EQ(pmustall_start(handle), -EINVAL);
	EXPECT_EQ(pmustall_last_refusal(handle)->reason, PMUSTALL_REASON_STATE);
	stop(handle);
}

#ifdef __x86_64__
TEST_F(pmu, a_32_bit_program_measures_itself)
{
	REQUIRE_COUNTERS();
	EXPECT_EQ(run_command(WORKLOAD("caller32")).status, 0);
}
#endif

TEST_HARNESS_MAIN
