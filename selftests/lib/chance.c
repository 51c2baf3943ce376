// SPDX-License-Identifier: GPL-2.0
/* Seeded choices for the stress and fuzz tests. */
#include <stdlib.h>
#include <unistd.h>

#include "chance.h"
#include "machine.h"

unsigned long test_seed(void)
{
	return number_from_environment("TEST_SEED", 1);
}

void chance_seed(unsigned long seed)
{
	srand48((long)seed);
}

uint64_t any_number(void)
{
	uint64_t high = (uint32_t)mrand48();

	return high << 32 | (uint32_t)mrand48();
}

unsigned int below(unsigned int limit)
{
	return (unsigned int)lrand48() % limit;
}

bool one_in(unsigned int n)
{
	return !below(n);
}

static struct pmustall_event any_counter_event(bool sampled)
{
	struct pmustall_event event = !is_arm() && one_in(2) ? instructions() : cycles();

	event.flags = below(3);
	if (one_in(8))
		event.group = 1 + below(8);
	if (sampled && one_in(4))
		event.frequency = 1 + below(machine()->max_sample_rate);
	else if (sampled)
		event.period = one_in(8) ? 1 : 1000 + below(200000);
	return sampled && has_feature(PMUSTALL_FEATURE_PRECISE) && one_in(2) ?
		       precisely(1 + below(2), event) :
		       event;
}

static void choose_events(struct plan *plan)
{
	plan->nr_events = 1;
	if (!has_feature(PMUSTALL_FEATURE_COUNTERS) || one_in(8)) {
		plan->events[0] = every(1 + below(NS_PER_MS), clock_event());
	} else if (has_feature(PMUSTALL_FEATURE_IBS_OP) && one_in(6)) {
		plan->events[0].source = PMUSTALL_SOURCE_IBS_OP;
		plan->events[0].period = 4096 + below(200000);
	} else {
		plan->nr_events += below(one_in(3) ? 16 : 3);
		if (one_in(40))
			plan->nr_events = 1 + below(PMUSTALL_EVENT_LIMIT);
		for (unsigned int i = 0; i < plan->nr_events; i++)
			plan->events[i] = any_counter_event(!i || one_in(4));
		/* So many would overfill every group. */
		for (unsigned int i = 16; i < plan->nr_events; i++)
			plan->events[i].group = 0;
		if (has_feature(PMUSTALL_FEATURE_BRANCHES) && one_in(4))
			plan->flags |= PMUSTALL_CONFIG_BRANCHES;
	}
}

struct plan any_plan(void)
{
	struct plan plan = { .target = below(3), .ring_bytes = getpagesize() << below(4) };

	/* Only a ring this large starts short on the CPUs that its task has not run on. */
	if (one_in(8))
		plan.ring_bytes = BIG_RING / 2;
	choose_events(&plan);
	if (one_in(3))
		plan.flags |= PMUSTALL_CONFIG_CALLCHAIN;
	if (one_in(4) && has_feature(PMUSTALL_FEATURE_USER_STACK))
		plan.flags |= PMUSTALL_CONFIG_USER_STACK;
	if (one_in(4))
		plan.flags |= plan.target == PMUSTALL_TARGET_CPUS ? PMUSTALL_CONFIG_IDLE :
								    PMUSTALL_CONFIG_NO_INHERIT;
	if (one_in(6))
		plan.cpus = 1 + below(machine()->nr_cpus > 1 ? 3 : 1);
	if (one_in(4))
		plan.watermark = 1 + below(plan.ring_bytes / 2);
	return plan;
}
