// SPDX-License-Identifier: GPL-2.0
/* UltraSPARC I and II, on the counters of vm/sparc/counters.c. No other driver can referee. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "lib/reader-test.h"
#include "util/alloc.h"
#include "workloads/loop.h"
#include "workloads/misses.h"

#define REQUIRE_SPARC() REQUIRE(machine()->backend == PMUSTALL_BACKEND_SPARC, "needs an UltraSPARC")

#define CYCLES 0x0
#define INSTRUCTIONS 0x1
#define DC_RD 0x9 /* and on PIC1, DC_rd_hit */
#define PIC0 0x1
#define PIC1 0x2

#define TURNS 1000000
#define PASSES 800
#define COLOUR_BYTES (16 << 10)

static struct pmustall_event user_instructions(uint64_t counters)
{
	return user_only(on_counters(counters, raw_event(INSTRUCTIONS)));
}

/* PIC begins just short of a wrap, which one of these loops crosses on each half. */
TEST(each_counter_counts_the_loop_exactly)
{
	REQUIRE_SPARC();
	for (uint64_t counter = PIC0; counter <= PIC1; counter++) {
		struct plan plan = thread_plan(user_instructions(counter));
		struct pmustall *handle = measure(&plan);

		for (int i = 0; i < 3; i++)
			EXPECT_EQ(count_of_spin(handle, 0, TURNS), SPIN_INSTRUCTIONS * TURNS);
		pmustall_close(handle);
	}
}

/* A CPU target is not read at context switches, so only the timer sees the wrap. */
TEST(a_wrap_that_nobody_reads_is_counted)
{
	const uint64_t turns = (1ULL << 32) / SPIN_INSTRUCTIONS + 100 * TURNS;
	struct plan plan = system_plan(user_instructions(PIC0));
	struct pmustall *handle;

	REQUIRE_SPARC();
	plan.events[plan.nr_events++] = user_instructions(PIC1);
	handle = measure(&plan);
	/* The guest's other processes may print a line meanwhile. */
	EXPECT_WITHIN(count_of_spin(handle, 0, turns) - SPIN_INSTRUCTIONS * turns, 0, 10000);
	stop(handle);
	EXPECT_EQ(total(handle, 1).count, total(handle, 0).count);
	EXPECT_EQ(total(handle, 1).flags, 0);
}

TEST(a_task_among_others_counts_only_its_own)
{
	struct plan plan = thread_plan(user_instructions(0));
	struct plan rivals = thread_plan(kernel_only(raw_event(DC_RD)));
	struct pmustall *handle;

	REQUIRE_SPARC();
	/* The other task has a measurement too, with other events and modes. */
	rivals.pid = worker_create(endless_job, 3000);
	handle = measure(&rivals);
	worker_release(rivals.pid);
	EXPECT_EQ(count_of_turns(&plan, yielding_job, 50000), SPIN_INSTRUCTIONS * YIELDS * 50000);
	worker_kill(rivals.pid);
	EXPECT_GT(total(handle, 0).count, 0);
}

static double estimate(struct pmustall *handle, unsigned int event)
{
	struct pmustall_count count = total(handle, event);

	MUST(count.flags == PMUSTALL_COUNT_MULTIPLEXED);
	return (double)count.count * (double)count.enabled / (double)count.running;
}

TEST(events_with_different_modes_take_turns)
{
	const int64_t expected = SPIN_INSTRUCTIONS * 50 * TURNS;
	struct plan plan = thread_plan(user_instructions(PIC0));
	struct pmustall_refusal refusal;
	struct pmustall *handle;

	REQUIRE_SPARC();
	plan.events[plan.nr_events++] = kernel_only(on_counters(PIC1, raw_event(INSTRUCTIONS)));
	handle = measure(&plan);
	spin(50 * TURNS);
	stop(handle);
	EXPECT_NEAR(estimate(handle, 0), expected, expected / 50);
	EXPECT_WITHIN(estimate(handle, 1), 1, expected / 10);

	plan.events[0].group = 1;
	plan.events[1].group = 1;
	EXPECT_EQ(try_plan(&plan, &refusal), ENOSPC);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_GROUP_TOO_BIG);
}

/* The guest runs an instruction a nanosecond, also while it is idle. */
TEST(an_idle_cpu_spins_and_its_events_take_turns)
{
	struct plan plan = { .nr_events = 3 };
	struct pmustall *handle;
	int64_t elapsed;

	REQUIRE_SPARC();
	for (unsigned int i = 0; i < plan.nr_events; i++)
		plan.events[i] = raw_event(CYCLES);
	handle = measure(&plan);
	elapsed = -(int64_t)now_ns();
	spin(TURNS);
	sleep_ms(50);
	elapsed += (int64_t)now_ns();
	stop(handle);
	for (unsigned int i = 0; i < plan.nr_events; i++) {
		EXPECT_NEAR(total(handle, i).enabled, elapsed, elapsed / 20);
		EXPECT_NEAR(estimate(handle, i), elapsed, elapsed / 10);
	}
}

TEST(what_the_hardware_cannot_do_is_refused)
{
	struct plan plan = thread_plan(every(100000, raw_event(CYCLES)));
	struct pmustall_refusal refusal;

	REQUIRE_SPARC();
	EXPECT_EQ(try_plan(&plan, &refusal), EOPNOTSUPP);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_CANNOT_SAMPLE);

	plan = thread_plan(raw_event(0x19));
	EXPECT_EQ(try_plan(&plan, &refusal), EINVAL);
	EXPECT_EQ(refusal.value, 0x10);

	plan = thread_plan(every(1000000, clock_event()));
	EXPECT_EQ(try_plan(&plan, &refusal), 0);
	plan.flags = PMUSTALL_CONFIG_CALLCHAIN;
	EXPECT_EQ(try_plan(&plan, &refusal), EINVAL);
	EXPECT_FALSE(has_feature(PMUSTALL_FEATURE_CALLCHAIN | PMUSTALL_FEATURE_USER_STACK));

	/* The free counter would have to obey this one's modes. */
	plan = thread_plan(user_instructions(PIC0));
	measure(&plan);
	plan = thread_plan(on_counters(PIC1, raw_event(INSTRUCTIONS)));
	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	EXPECT_EQ(refusal.pid, getpid());
}

/* The kernel reaches a page at its physical address, plus a multiple of the cache's size. */
static uint64_t physical_address(const void *address)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry;

	MUST(pread(fd, &entry, sizeof(entry), (uintptr_t)address / getpagesize() * sizeof(entry)) ==
	     sizeof(entry));
	MUST(entry >> 63);
	close(fd);
	return (entry & ((1ULL << 55) - 1)) * getpagesize();
}

static void expect_one_colour(struct __test_metadata *_metadata, int fd, uint64_t offset,
			      size_t size)
{
	const char *start = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, (off_t)offset);

	ASSERT_NE(start, MAP_FAILED);
	for (const char *page = start; page < start + size; page += getpagesize())
		EXPECT_EQ(physical_address(page) % COLOUR_BYTES, (uintptr_t)page % COLOUR_BYTES);
}

/* The emulator has no aliases that would show a wrong colour, so this checks the addresses. */
TEST(all_mappings_of_a_ring_have_one_colour)
{
	const unsigned int nr_rings = 8;
	unsigned int nr_areas = 0;
	struct run areas;

	REQUIRE_SPARC();
	for (unsigned int i = 0; i < nr_rings; i++) {
		struct plan plan = { .ring_bytes = getpagesize() << i % 4 };
		struct pmustall_layout layout = { .size = sizeof(layout) };
		int fd = pmustall_fd(configure(&plan));

		ASSERT_EQ(ioctl(fd, PMUSTALL_IOC_LAYOUT, &layout), 0);
		EXPECT_GE(layout.data_bytes, COLOUR_BYTES);
		expect_one_colour(_metadata, fd, layout.control_offset, getpagesize());
		expect_one_colour(_metadata, fd, layout.data_offset, 2 * layout.data_bytes);
	}
	MUST(write_setting("/proc/sys/kernel/kptr_restrict", "1"));
	areas = run_shell("grep 'pmustall.*\\(vmap\\|ioremap\\)' /proc/vmallocinfo");
	for (char *line; (line = strsep(&areas.out, "\n")) && *line; nr_areas++) {
		EXPECT_NE(strtoull(line, NULL, 16), 0);
		EXPECT_EQ(strtoull(line, NULL, 16) % COLOUR_BYTES, 0);
	}
	EXPECT_EQ(nr_areas, nr_rings);
}

static struct json_object *counted(const char *events, const char *program, unsigned int amount)
{
	struct run run =
		run_shell("$READER stat --json -o - -e %s -- %s %u", events, program, amount);

	if (run.status)
		errx(EXIT_FAILURE, "%s", run.err);
	return parse_json(run.out);
}

static struct json_object *row_of(struct json_object *result, const char *name)
{
	for (size_t i = 0;; i++)
		if (!strcmp(json_string_at(result, "/events/%zu/name", i), name))
			return json_at(result, "/events/%zu", i);
}

static double count_in(struct json_object *result, const char *name)
{
	return json_double_at(row_of(result, name), "/count");
}

TEST(stat_counts_a_whole_program_exactly)
{
	REQUIRE_SPARC();
	EXPECT_EQ(count_in(counted("instructions:u", WORKLOAD("loop"), TURNS), "instructions:u"),
		  loop_program_instructions(TURNS));
}

/* The C library's start, and the kernel's evictions, add a little. */
TEST(one_miss_rate_takes_no_turns)
{
	static const char *const names[] = { "L1-dcache-load-misses:u", "L1-dcache-loads:u" };
	const int64_t known[] = { MISSES_OF_DCACHE * PASSES, MISSES_LOADS * PASSES };
	struct json_object *result;

	REQUIRE_SPARC();
	result = counted("L1-dcache-load-misses:u,L1-dcache-loads:u", WORKLOAD("misses"), PASSES);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_STREQ(json_string_at(row_of(result, names[i]), "/status"), "exact");
		EXPECT_WITHIN(count_in(result, names[i]), known[i], known[i] + known[i] / 1000);
	}
}

/* An interval is of 95%, so one of three times its width holds the exact count in every run. */
TEST(two_caches_in_one_run)
{
	static const char *const names[] = { "cache-misses", "L1-dcache-load-misses",
					     "L1-dcache-loads" };
	const int64_t known[] = { MISSES_OF_ECACHE * PASSES, MISSES_OF_DCACHE * PASSES,
				  MISSES_LOADS * PASSES };
	struct json_object *together;

	REQUIRE_SPARC();
	together = counted("cache-misses,L1-dcache-load-misses,L1-dcache-loads", WORKLOAD("misses"),
			   PASSES);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct json_object *row = row_of(together, names[i]);
		double width = json_double_at(row, "/high") - json_double_at(row, "/low");

		EXPECT_STREQ(json_string_at(row, "/status"), "estimated");
		EXPECT_WITHIN(width, 1, known[i] / 8);
		/* The kernel is counted too. */
		EXPECT_WITHIN(json_double_at(row, "/count"), known[i] - 1.5 * width,
			      1.02 * known[i] + 1.5 * width);
	}
}

TEST(doctor_passes_both_counters)
{
	struct json_object *result;
	struct run run;

	REQUIRE_SPARC();
	run = run_reader("doctor", "--json");
	ASSERT_EQ(run.status, 0) TH_LOG("%s", run.out);
	result = parse_json(run.out);
	EXPECT_SAID(run.out, strcmp(getenv("PMUSTALL_PROFILE"), "spitfire") ? "ultrasparc-ii (" :
									      "ultrasparc-i (");
	for (unsigned int i = 0; i < 2; i++) {
		EXPECT_EQ(json_u64_at(result, "/counters/%u/user", i), 200000);
		EXPECT_GT(json_u64_at(result, "/counters/%u/kernel", i), 0);
	}
}

TEST(without_the_module_the_reader_says_what_is_missing)
{
	struct run run;

	REQUIRE_SPARC();
	run = run_reader("stat", "--via", "perf", "true");
	EXPECT_NE(run.status, 0);
	EXPECT_SAID(run.err, "only the module can count");
}

TEST_HARNESS_MAIN
