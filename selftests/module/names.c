// SPDX-License-Identifier: GPL-2.0
/* libpmustall's event names: they count what they say, and what the reader means by them. */
#include "events/event_set.h"
#include "measure/measurement.h"
#include "reader-test.h"

#define TURNS 100000

static struct pmustall_event named(const char *name)
{
	struct pmustall_event event;

	MUST(!pmustall_parse_event(name, &event, sizeof(event)));
	return event;
}

TEST_F(pmu, a_loop_counts_exactly_on_every_cpu)
{
	REQUIRE_INSTRUCTIONS();
	const struct pmustall_event events[] = { named("instructions:u"), named("INSTRUCTIONS:k") };
	struct pmustall *handle;

	ASSERT_EQ(0, pmustall_self_open(&handle, events, 2, sizeof(*events)));
	for (unsigned int cpu = 0; cpu < nr_online(); cpu++) {
		pin(cpu);
		EXPECT_COUNT(count_of_spin(handle, 0, TURNS), TURNS * SPIN_INSTRUCTIONS);
	}
	EXPECT_EQ(PMUSTALL_EVENT_EXCLUDE_USER, events[1].flags);
	EXPECT_GT(total(handle, 1).count, 0);
}

TEST_F(pmu, every_generic_name_is_the_readers)
{
	REQUIRE_COUNTERS();
	struct machine here = {};
	unsigned int nr_known = 0;
	struct event_set set;
	struct error error;

	ASSERT_EQ(0, module_ops.describe(&here, &error));
	event_set_init(&set, cpu_model_open(NULL, NULL, &error), &here);
	for (const struct generic_event *row = generic_events; row->name; row++) {
		struct pmustall_event event;
		int result = pmustall_parse_event(row->name, &event, sizeof(event));

		if (row > generic_events && !strcmp(row->name, row[-1].name))
			continue;
		event_set_clear(&set);
		ASSERT_EQ(0, event_set_parse(&set, row->name, &error));
		EXPECT_EQ(set.events->unsupported ? -EOPNOTSUPP : 0, result)
		TH_LOG("%s", row->name);
		EXPECT_TRUE(result || !memcmp(&event, &set.events->request, sizeof(event)))
		TH_LOG("%s", row->name);
		nr_known += !result;
	}
	EXPECT_GE(nr_known, 6);
}

TEST_F(pmu, clocks_and_raw_codes)
{
	EXPECT_EQ(PMUSTALL_SOURCE_CLOCK, named("cpu-clock").source);
	EXPECT_EQ(0, named("task-clock:ku").flags);
	EXPECT_EQ(0x100000120, named("r100000120:u").encodings[0].config);
}

TEST_F(pmu, a_bad_name_leaves_the_event_alone)
{
	static const char *const bad[] = {
		"",  "instrutions",	   "cycles:",	      "cycles:p",
		"r", "r12345678123456789", "cycles,branches",
	};
	struct pmustall_event event = { .group = 7 };
	char why[256];

	for (size_t i = 0; i < sizeof(bad) / sizeof(*bad); i++) {
		EXPECT_EQ(-EINVAL, pmustall_parse_event(bad[i], &event, sizeof(event)))
		TH_LOG("%s", bad[i]);
	}
	EXPECT_EQ(-EINVAL, pmustall_parse_event("cycles", &event, sizeof(event) - 8));
	EXPECT_EQ(-EOPNOTSUPP, pmustall_parse_event("page-faults", &event, sizeof(event)));
	EXPECT_EQ(-EOPNOTSUPP, pmustall_parse_event("LLC-store-misses", &event, sizeof(event)));
	EXPECT_EQ(7, event.group);
	EXPECT_SAID(pmustall_describe_error(NULL, -EINVAL, why, sizeof(why)), "no such event");
}

TEST_HARNESS_MAIN
