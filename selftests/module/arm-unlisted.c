// SPDX-License-Identifier: GPL-2.0
/* A core with no software increment, whose STALL_SLOT events count although they are not listed. */
#include "lib/module-test.h"

#define REQUIRE_IMITATION()                                                  \
	REQUIRE(!strcmp(getenv("PMUSTALL_KERNEL") ?: "", "unlisted-events"), \
		"needs --kernel unlisted-events")

#define EVENT_STALL_SLOT_BACKEND 0x3d
#define EVENT_STALL_SLOT 0x3f
#define TURNS 100000

/* Arm lists none for Cortex-A17 and A510. */
TEST_F(pmu, counters_without_the_software_increment_are_not_dead)
{
	REQUIRE_IMITATION();
	struct plan plan = every_counter_plan();
	struct pmustall *handle = measure(&plan);

	EXPECT_EQ(first_cpu().dead_counters, 0);
	for (unsigned int i = 0; i < nr_general_counters(); i++)
		EXPECT_COUNT(count_of_spin(handle, i, TURNS), SPIN_INSTRUCTIONS * TURNS);
	EXPECT_EQ(total(handle, 0).flags, 0);
}

/* As in a KVM guest. The imitation counts cycles for them. */
TEST_F(pmu, unlisted_slot_events_that_count_are_accepted)
{
	REQUIRE_IMITATION();

	for (uint64_t config = EVENT_STALL_SLOT_BACKEND; config <= EVENT_STALL_SLOT; config++) {
		struct plan plan = thread_plan(user_only(raw_event(config)));
		struct pmustall *handle = measure(&plan);

		EXPECT_COUNT(count_of_spin(handle, 0, TURNS), SPIN_INSTRUCTIONS * TURNS);
		pmustall_close(handle);
	}
}

TEST_HARNESS_MAIN
