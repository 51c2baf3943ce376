// SPDX-License-Identifier: GPL-2.0
/* What a set asks of the module, and how it adapts to the counters that it cannot have. */
#include "kselftest_harness.h"

#include "events/event_set.h"
#include "reader-test.h"
#include "staged.h"
#include "metrics/topdown/stalls.h"
#include "util/alloc.h"

#define METRICS (0xffULL << PMUSTALL_COUNTER_METRICS)

static struct error error;
static struct pmustall_cpu_info cpus[2];
static struct machine host = { .cpus = cpus };
static struct event_set set;
static struct stalls_request request;

static const struct pmustall_refusal started;

static void boot(const char *name)
{
	struct cpu_model *model = open_staged(name);

	host.info = (struct pmustall_info){
		.features = PMUSTALL_FEATURE_COUNTERS,
		.nr_cpus = ARRAY_SIZE(cpus),
		.nr_core_types = 1,
		.max_events = PMUSTALL_EVENT_LIMIT,
		.max_sample_rate = 1000,
	};
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		cpus[i].online = 1;
		cpus[i].counters = known_model_core(model->core_types[0].known)->counters;
	}
	event_set_init(&set, model, &host);
}

static bool refused(enum pmustall_reason reason, int event)
{
	event_set_prepare(&set, &host, &error);
	return event_set_adapt(&set, &host,
			       &(struct pmustall_refusal){ .reason = reason, .event = event });
}

/* Of events on general counters. */
static unsigned int largest_group(void)
{
	unsigned int sizes[PMUSTALL_EVENT_LIMIT] = {}, largest = 0;

	for (const struct event *event = set.events; event < set.events + set.nr; event++)
		if (!event->fixed && ++sizes[event->request.group] > largest)
			largest++;
	return largest;
}

static unsigned int times_counted(const char *name)
{
	unsigned int nr = 0;

	for (unsigned int i = 0; i < set.nr; i++)
		nr += !strcmp(set.events[i].name, name);
	return nr;
}

TEST(counting_leaves_out_rates_and_software_events)
{
	boot("skylake");
	ASSERT_EQ(0, event_set_parse(&set, "cpu-clock,stalled-cycles-backend,cycles/period=9/",
				     &error));
	ASSERT_EQ(0, event_set_prepare(&set, &host, &error));
	ASSERT_EQ(1, set.nr_requests);
	EXPECT_EQ(2, set.rows[0]);
	EXPECT_EQ(0, set.requests[0].period);
}

TEST(sampling_takes_the_clock_and_gives_each_event_a_rate)
{
	boot("skylake");
	ASSERT_EQ(0, event_set_parse(&set, "task-clock,cycles/period=9/", &error));
	ASSERT_EQ(0, event_set_sample(&set, &host, 0, 0, &error));
	ASSERT_EQ(0, event_set_prepare(&set, &host, &error));
	ASSERT_EQ(2, set.nr_requests);
	EXPECT_EQ(host.info.max_sample_rate, set.requests[0].frequency);
	EXPECT_EQ(9, set.requests[1].period);
	EXPECT_EQ(0, set.requests[1].frequency);
}

TEST(the_limit_is_of_hardware_events)
{
	boot("skylake");
	for (unsigned int i = 0; i < PMUSTALL_EVENT_LIMIT; i++)
		ASSERT_EQ(0, event_set_parse(&set, "branches,faults", &error));
	EXPECT_EQ(0, event_set_prepare(&set, &host, &error));
	ASSERT_EQ(0, event_set_parse(&set, "branches", &error));
	EXPECT_EQ(-1, event_set_prepare(&set, &host, &error));
	EXPECT_SAID(error.text, "up to 256 hardware events");
}

TEST(only_what_is_a_wish_gives_way)
{
	boot("skylake");
	ASSERT_EQ(0, event_set_parse(&set, "faults,{branches,branch-misses}", &error));
	EXPECT_FALSE(refused(PMUSTALL_REASON_GROUP_TOO_BIG, 1));
	set.events[2].loose = true;
	set.events[2].optional = true;

	/* With no counter left, nothing smaller would fit either. */
	cpus[1].taken_counters = 0xf;
	EXPECT_FALSE(refused(PMUSTALL_REASON_OWNED, 1));
	cpus[1].taken_counters = 0x7;
	EXPECT_TRUE(refused(PMUSTALL_REASON_OWNED, 1));
	EXPECT_EQ(0, set.events[1].request.group);
	EXPECT_FALSE(refused(PMUSTALL_REASON_OWNED, 1));

	EXPECT_TRUE(refused(PMUSTALL_REASON_EVENT_ABSENT, 1));
	EXPECT_TRUE(set.events[2].unsupported);
	EXPECT_FALSE(refused(PMUSTALL_REASON_EVENT_ABSENT, 0));
}

TEST(stalls_regroups_on_the_counters_that_are_left)
{
	boot("skylake");
	ASSERT_EQ(0, plan_live(&set, &request, &error));
	EXPECT_EQ(4, largest_group());
	EXPECT_EQ(1, times_counted("CPU_CLK_UNHALTED.THREAD"));
	EXPECT_FALSE(event_set_adapt(&set, &host, &started));

	/* The cycles then take turns, so each ratio needs its own. */
	cpus[1].taken_counters = PMUSTALL_FIXED(1);
	EXPECT_TRUE(event_set_adapt(&set, &host, &started));
	EXPECT_GT(times_counted("CPU_CLK_UNHALTED.THREAD"), 1);
	EXPECT_FALSE(event_set_adapt(&set, &host, &started));

	cpus[0].held_counters = 0x1;
	cpus[1].dead_counters = 0x8;
	EXPECT_TRUE(refused(PMUSTALL_REASON_COUNTER_HELD, 0));
	EXPECT_EQ(2, largest_group());
}

TEST(stalls_does_without_metrics_that_another_has_taken)
{
	boot("sapphirerapids");
	ASSERT_EQ(0, plan_live(&set, &request, &error));
	EXPECT_EQ(1, times_counted("topdown-retiring"));
	cpus[0].taken_counters = PMUSTALL_FIXED(3) | METRICS;
	EXPECT_TRUE(refused(PMUSTALL_REASON_OWNED, 0));
	EXPECT_EQ(0, times_counted("topdown-retiring"));
	EXPECT_SAID(request.models[0]->title, "without PERF_METRICS");
}

TEST(the_deeper_levels_do_without_an_extra_register_that_a_guest_lacks)
{
	unsigned int event = 0;

	boot("sapphirerapids");
	request.level = 3;
	ASSERT_EQ(0, plan_live(&set, &request, &error));
	while (!set.events[event].request.encodings[0].extra)
		event++;
	EXPECT_TRUE(refused(PMUSTALL_REASON_EXTRA, event));
	EXPECT_TRUE(set.events[event].unsupported);
}

TEST(stalls_keeps_its_plan_when_no_counter_is_left)
{
	boot("skylake");
	ASSERT_EQ(0, plan_live(&set, &request, &error));
	cpus[0].taken_counters = 0xf;
	EXPECT_FALSE(refused(PMUSTALL_REASON_OWNED, 3));
	EXPECT_EQ(4, largest_group());
}

TEST(events_that_need_the_same_counter_are_not_grouped)
{
	struct event_set inputs = {};

	boot("sandybridge");
	ASSERT_EQ(0, parse_into(&inputs, set.model, "branches,r0148,r0248", &error));
	event_set_add_together(&set, inputs.events, inputs.nr, true);
	ASSERT_EQ(3, set.nr);
	EXPECT_EQ(set.events[0].request.group, set.events[1].request.group);
	EXPECT_NE(set.events[1].request.group, set.events[2].request.group);
}

static struct count with_error(double value, float error)
{
	struct count count = count_scaled(value, 0.5);

	count.low = value - 2 * error;
	count.high = value + 2 * error;
	count.errors[3] = error;
	return count;
}

TEST(a_part_of_a_difference_is_counted_once)
{
	boot("ultrasparc-ii");
	ASSERT_EQ(0,
		  event_set_parse(
			  &set,
			  "L1-dcache-loads,L1-dcache-load-misses,DC_rd_hit,DC_rd:u,{DC_rd,cycles}",
			  &error));
	ASSERT_EQ(0, event_set_prepare(&set, &host, &error));
	EXPECT_STREQ("DC_rd", set.events[set.events[0].same_as - 1].name);
	EXPECT_STREQ("DC_rd_hit", set.events[set.events[4].same_as - 1].name);
	/* Other modes, and a group of the user's, need counters of their own. */
	EXPECT_EQ(5, set.nr_requests);
}

TEST(a_difference_of_two_events_is_counted_as_both)
{
	struct count_table *table = count_table_new();
	struct count *counts;

	boot("ultrasparc-ii");
	ASSERT_EQ(0, event_set_parse(&set, "cache-misses:u,{cycles,instructions}", &error));
	ASSERT_EQ(0, event_set_prepare(&set, &host, &error));
	ASSERT_EQ(4, set.nr_requests);
	EXPECT_STREQ("EC_ref:u", set.events[set.rows[0]].name);
	EXPECT_STREQ("EC_hit:u", set.events[set.rows[1]].name);
	EXPECT_EQ(PMUSTALL_EVENT_EXCLUDE_KERNEL, set.requests[1].flags);
	EXPECT_TRUE(set.requests[0].group && set.requests[0].group == set.requests[1].group);
	EXPECT_NE(set.requests[0].group, set.requests[2].group);
	EXPECT_EQ(-1, event_set_sample(&set, &host, 1000, 0, &error));
	EXPECT_SAID(error.text, "can only be counted");

	for (unsigned int i = 0; i < 3; i++)
		count_table_add_event(table, set.events[i].name, NULL, 1);
	counts = table->total.counts;
	/* What the two are off by together cancels. */
	counts[1] = with_error(1000, 50);
	counts[2] = with_error(900, 45);
	count_table_subtract(table, 0);
	EXPECT_TRUE(counts[0].status == COUNT_ESTIMATED && counts[0].value == 100);
	EXPECT_WITHIN(counts[0].high, 109, 111);
	counts[1] = count_exact(10);
	counts[2] = count_exact(11);
	count_table_subtract(table, 0);
	EXPECT_EQ(COUNT_INVALID, counts[0].status);
}

TEST_HARNESS_MAIN
