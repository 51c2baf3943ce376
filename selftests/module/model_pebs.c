// SPDX-License-Identifier: GPL-2.0
/* PEBS on the emulated PMU, as Linux's own driver and stock perf see it. */
#include "model_test.h"

#define PERIOD 20011

#define ONLY_WITH_PEBS() ONLY_IF(perf_pebs_precision(), "needs a kernel that uses this PEBS")

/* Calls, returns and loops, with system calls that change the page tables under isolation. */
static void work(void)
{
	for (int i = 0; i < 2000; i++) {
		nest(8, 200 + i % 13);
		getppid();
	}
}

TEST_F(model, linux_finds_pebs_where_the_part_has_it)
{
	ONLY_IF(!profile_is("arrowlake-h") && (!on_linux_6_1() || this_core()->general <= 8),
		"needs a kernel that knows the part");
	bool lacks = this_core()->amd || core_is("core2") || core_is("future") ||
		     !strncmp(model_profile(), "kvm", 3);
	bool early = core_is("nehalem") || core_is("westmere") || core_is("snb");

	EXPECT_EQ(lacks ? 0 : early ? 2 : 3, perf_pebs_precision());
}

TEST_F(model, perfs_precise_addresses_are_the_recorded_instructions)
{
	ONLY_WITH_PEBS();
	static const enum perf_hw_id events[] = { PERF_COUNT_HW_INSTRUCTIONS,
						  PERF_COUNT_HW_CPU_CYCLES };

	model_set_random_skid(100, 300, 1);
	for (long level = 2; level <= perf_pebs_precision(); level++) {
		for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
			struct perf_event_attr attr = referee_generic(events[i]);
			struct referee_sample *samples;
			size_t nr, right = 0;

			attr.precise_ip = level;
			/* Or it batches the records, and cannot correct those of format 1. */
			attr.wakeup_events = perf_pebs_precision() == 2;
			model_log_clear();
			nr = referee_sample(attr, PERIOD, work, &samples);
			ASSERT_GT(nr, 10);
			ASSERT_EQ(model_log_length(), nr);
			/* From format 1 it cannot find a system call, whose record has the kernel's IP. */
			for (size_t n = 0; n < nr; n++)
				right +=
					samples[n].ip == model_log_entry(n).ip ||
					(perf_pebs_precision() == 2 && (int64_t)samples[n].ip <= 0);
			EXPECT_EQ(nr, right);
		}
	}
}

TEST_F(model, perf_record_puts_cycles_on_the_load_that_waits)
{
	ONLY_WITH_PEBS();
	struct run run;

	model_set_random_skid(100, 300, 1);
	/*
	 * At any one period or frequency its samples can fall into step with the loop. These
	 * periods are spread over the hundred cycles of a round, so the total is fair to the load.
	 */
	run = run_shell(
		"for period in 20011 20036 20061 20086; do perf record -q -e cycles:upp -c $period -o /tmp/pebs.data %s loads_called && perf script -i /tmp/pebs.data -F ip,sym; done | awk '{ print $2 }' | sort | uniq -c | sort -nr | head -1",
		WORKLOAD("culprit"));
	EXPECT_NE(NULL, strstr(run.out, "loads_called_culprit")) TH_LOG("%s%s", run.out, run.err);
}

TEST_F(model, perf_mem_finds_that_the_load_is_served_from_memory)
{
	ONLY_WITH_PEBS();
	ONLY_IF(core_is("snb") || core_is("skylake") || core_is("icelake") || profile_is("spr"),
		"needs a part for which perf 6.1 has the events");
	struct run run = run_shell(
		"perf mem -t load record --all-user -c 1009 -o /tmp/pebs.data %s loads_called && perf mem report -i /tmp/pebs.data --stdio -q --sort mem,symbol | grep -m1 %%",
		WORKLOAD("culprit"));

	EXPECT_TRUE(strstr(run.out, "RAM hit") && strstr(run.out, "loads_called_culprit"))
	TH_LOG("%s%s", run.out, run.err);
}

TEST_HARNESS_MAIN
