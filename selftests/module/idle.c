// SPDX-License-Identifier: GPL-2.0
/* A sample's context on an idle CPU: wake-up, interrupt work, and time spent asleep. */
#include "lib/kernel.h"
#include "lib/module-test.h"

#define STI 0xfb
#define HLT 0xf4
#define RET 0xc3
#define JMP 0xe9

#define SNB_MISPREDICTED_RETURNS 0x8889

static struct records sample_naps(struct pmustall_event event, unsigned int naps)
{
	struct plan plan = system_plan(event);
	struct pmustall *handle;
	struct records records = {};

	plan.cpus = 1;
	plan.ring_bytes = 4 * BIG_RING;
	handle = measure(&plan);
	while (naps--)
		sleep_ms(1);
	records = stop_and_collect(handle);
	pmustall_close(handle);
	return records;
}

/* Every sample at the byte after STI; HLT is a wake-up, and no other is. Returns that address. */
static uint64_t expect_wakeups(struct __test_metadata *_metadata, const struct records *records)
{
	unsigned char code[2];
	uint64_t ip = 0;

	for (size_t i = 0; i < records->nr_samples && !ip; i++)
		if (records->samples[i]->context == PMUSTALL_CONTEXT_IDLE_WAKEUP)
			ip = records->samples[i]->ip;
	ASSERT_NE(ip, 0);
	ASSERT_TRUE(read_kernel(ip - sizeof(code), code, sizeof(code)));
	EXPECT_EQ(code[0], STI);
	EXPECT_EQ(code[1], HLT);
	for (size_t i = 0; i < records->nr_samples; i++) {
		const struct pmustall_sample *sample = records->samples[i];

		ASSERT_EQ(sample->ip == ip, sample->context == PMUSTALL_CONTEXT_IDLE_WAKEUP);
		ASSERT_EQ(sample->ip == ip - 1, sample->context == PMUSTALL_CONTEXT_IDLE_ENTRY);
		if (sample->ip == ip)
			ASSERT_EQ(sample->pid, 0);
	}
	return ip;
}

TEST_F(pmu, a_pmi_in_flight_at_the_halt_is_a_wakeup)
{
	REQUIRE_MODEL();
	struct records records;
	unsigned char next;

	model_set_skid(400);
	records = sample_naps(every(2003, kernel_only(instructions())), 200);
	ASSERT_TRUE(read_kernel(expect_wakeups(_metadata, &records), &next, 1));
	TH_LOG("%zu of %zu samples, at a %s", nr_in_context(&records, PMUSTALL_CONTEXT_IDLE_WAKEUP),
	       records.nr_samples, next == RET ? "RET" : "return thunk");
	if (!strcmp(model_profile(), "skylake"))
		EXPECT_EQ(next, setting_has("/proc/cmdline", "mitigations=off") ? RET : JMP);
}

TEST_F(pmu, so_is_one_from_mispredicted_returns)
{
	REQUIRE(!strcmp(model_profile(), "snb"), "needs the emulated Sandy Bridge");
	struct records records;

	model_set_random_skid(200, 2000, 1);
	records = sample_naps(every(7, raw_event(SNB_MISPREDICTED_RETURNS)), 200);
	expect_wakeups(_metadata, &records);
}

/* Timers expire in a hard interrupt, with interrupts off, here on top of the idle task. */
TEST_F(pmu, interrupt_work_is_sampled_and_is_not_idle)
{
	REQUIRE_MODEL();
	struct records records = sample_naps(every(3001, kernel_only(instructions())), 900);
	struct address_range timers = kernel_function("hrtimer_interrupt");
	size_t on_idle_task = 0;

	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_sample *sample = records.samples[i];

		if (sample->ip < timers.start || sample->ip >= timers.end)
			continue;
		ASSERT_EQ(sample->context, PMUSTALL_CONTEXT_IRQ);
		ASSERT_TRUE(sample->flags & PMUSTALL_SAMPLE_IRQS_OFF);
		on_idle_task += !sample->pid;
	}
	EXPECT_GT(on_idle_task, 0);
	/* The period is short, but the time between its samples is mostly sleep. */
	EXPECT_EQ(nr_of_type(&records, PMUSTALL_RECORD_THROTTLE), 0);
	EXPECT_GT(nr_in_context(&records, PMUSTALL_CONTEXT_IDLE_LOOP), 0);
	EXPECT_GT(nr_in_context(&records, PMUSTALL_CONTEXT_TASK), 0);
}

/* An x86 counter stops in HLT, so there the clock stands in for it. */
TEST_F(pmu, an_idle_second_is_attributed_to_idle)
{
	struct plan plan = system_plan(every(2 * NS_PER_MS, is_arm() ? cycles() : clock_event()));
	struct pmustall *handle;
	struct records records;
	size_t idle;

	plan.cpus = 1;
	handle = measure(&plan);
	sleep_ms(1000);
	records = stop_and_collect(handle);
	idle = nr_in_context(&records, PMUSTALL_CONTEXT_IDLE_WAKEUP);
	/* Real CPUs have ways to sleep that end elsewhere. */
	if (!getenv("PMUSTALL_PROFILE"))
		idle += nr_in_context(&records, PMUSTALL_CONTEXT_IDLE_LOOP);
	EXPECT_GT(idle, records.nr_samples * 8 / 10);
}

TEST_F(pmu, idle_records_tell_the_time_asleep)
{
	struct plan plan = system_plan(every(NS_PER_MS, clock_event()));
	uint64_t span = 0, idle = 0, busy, began;
	struct pmustall *handle;
	struct records records;

	plan.cpus = 1;
	plan.flags = PMUSTALL_CONFIG_IDLE;
	handle = measure(&plan);
	began = now_ns();
	spin_for_ms(30);
	busy = now_ns() - began;
	sleep_ms(300);
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr; i++) {
		const struct pmustall_idle *record = (const void *)records.all[i];

		if (record->header.type != PMUSTALL_RECORD_IDLE)
			continue;
		ASSERT_LE(record->idle, record->span);
		span += record->span;
		idle += record->idle;
	}
	EXPECT_GE(span, busy + 300 * NS_PER_MS);
	EXPECT_WITHIN(idle, 200 * NS_PER_MS, span - busy);
}

TEST_HARNESS_MAIN
