// SPDX-License-Identifier: GPL-2.0
/*
 * Under lockdown no kernel address leaves the module. Lockdown cannot be lifted,
 * so the test does not turn it on: whoever runs it writes "confidentiality" to
 * /sys/kernel/security/lockdown first.
 */
#include "lib/kernel.h"
#include "lib/module-test.h"

#define REQUIRE_LOCKDOWN()                                                         \
	REQUIRE(setting_has("/sys/kernel/security/lockdown", "[confidentiality]"), \
		"needs lockdown at confidentiality")

static void expect_no_kernel_address(struct __test_metadata *_metadata, struct plan plan)
{
	struct pmustall *handle = measure(&plan);
	struct records records;

	while (total(handle, 0).samples < 100)
		make_system_calls(500);
	records = stop_and_collect(handle);
	pmustall_close(handle);
	EXPECT_GT(nr_flagged(&records, PMUSTALL_SAMPLE_IP_WITHHELD), 0);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_sample *sample = records.samples[i];
		const uint64_t *words = (const void *)(sample + 1);

		ASSERT_FALSE(is_kernel_address(sample->ip));
		if (sample->mode == PMUSTALL_MODE_KERNEL)
			ASSERT_EQ(sample->ip, 0);
		for (size_t j = 0; j < (sample->header.size - sizeof(*sample)) / sizeof(*words);
		     j++)
			ASSERT_NE(words[j] >> 48, 0xffff);
	}
}

TEST_F(pmu, clock_samples_withhold_kernel_addresses)
{
	REQUIRE_LOCKDOWN();
	struct plan plan = thread_plan(every(NS_PER_MS / 10, clock_event()));

	EXPECT_FALSE(has_feature(PMUSTALL_FEATURE_KERNEL_ADDRESSES));
	plan.flags = PMUSTALL_CONFIG_CALLCHAIN;
	expect_no_kernel_address(_metadata, plan);
}

TEST_F(pmu, counter_samples_withhold_kernel_addresses)
{
	REQUIRE_LOCKDOWN();
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(every(50021, cycles()));

	plan.flags = PMUSTALL_CONFIG_CALLCHAIN;
	if (has_feature(PMUSTALL_FEATURE_BRANCHES))
		plan.flags |= PMUSTALL_CONFIG_BRANCHES;
	expect_no_kernel_address(_metadata, plan);
	if (on_model()) {
		model_set_skid(40);
		plan.events[0] = every(1009, user_work());
		expect_no_kernel_address(_metadata, plan);
	}
}

TEST_F(pmu, pebs_samples_withhold_kernel_addresses)
{
	REQUIRE_LOCKDOWN();
	REQUIRE(is_profile("skylake"), "needs the emulated Skylake");
	struct pmustall_event loads = precisely(2, every(1009, raw_event(0x81d0)));

	expect_no_kernel_address(_metadata, thread_plan(precisely(2, every(50021, cycles()))));
	loads.flags |= PMUSTALL_EVENT_MEMORY;
	expect_no_kernel_address(_metadata, thread_plan(loads));
}

TEST_F(pmu, ibs_samples_withhold_kernel_addresses)
{
	REQUIRE_LOCKDOWN();
	REQUIRE(has_feature(PMUSTALL_FEATURE_IBS_OP), "needs IBS");
	struct pmustall_event ibs = { .source = PMUSTALL_SOURCE_IBS_OP, .period = 50000 };

	expect_no_kernel_address(_metadata, thread_plan(ibs));
	ibs.flags = PMUSTALL_EVENT_MEMORY;
	expect_no_kernel_address(_metadata, thread_plan(ibs));
}

TEST_HARNESS_MAIN
