// SPDX-License-Identifier: GPL-2.0
/* PEBS through the module's ioctls, against the instructions that the emulated PMU recorded. */
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/syscall.h>

#include "lib/kernel.h"
#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "trace/memory.h"
#include "trace/sections.h"

#define PERIOD 20011
#define LARGE_BYTES (4 << 20)
#define LINE 64
#define MAX_DELAY 1024

#define PEBS_ENABLE 0x3f1
#define DS_AREA 0x600
#define GUEST "/sys/module/testvmm/parameters/guest"

#define REQUIRE_PEBS() \
	REQUIRE(on_model() && has_feature(PMUSTALL_FEATURE_PRECISE), "needs the emulated PEBS")

static bool has_format_1(void)
{
	return is_profile("nehalem") || is_profile("westmere") || is_profile("snb");
}

static unsigned int highest_level(void)
{
	return has_format_1() ? 2 : 3;
}

/* The last CPU is a hybrid's small core. */
static struct pmustall *measure_with_skid(const struct plan *plan)
{
	pin(nr_online() - 1);
	model_set_random_skid(100, 300, 1);
	model_log_clear();
	return measure(plan);
}

static int compare(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Compiled code of many kinds, and some of the kernel's. */
static void mixed_work(void)
{
	static char words[400][24];

	for (int round = 0; round < 3; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			snprintf(words[i], sizeof(*words), "%g",
				 1.0 / (double)(i * 7919 % 401 + 1));
		qsort(words, ARRAY_SIZE(words), sizeof(*words), compare);
		make_system_calls(300);
		sleep_ms(1);
	}
}

/* A record of format 1 has the address that came next, which one of these puts in the kernel. */
static bool leaves_user_mode(const struct model_overflow *truth)
{
	return truth->mode == MODEL_USER && !memcmp((void *)(uintptr_t)truth->ip, "\x0f\x05", 2);
}

static void expect_the_models_addresses(struct __test_metadata *_metadata,
					struct pmustall_event event)
{
	struct plan plan = thread_plan(event);
	struct pmustall *handle = measure_with_skid(&plan);
	struct pmustall_count count;
	struct records records;
	size_t apart = 0;

	mixed_work();
	records = stop_and_collect(handle);
	count = total(handle, 0);
	pmustall_close(handle);
	ASSERT_GT(records.nr_samples, 30);
	ASSERT_EQ(model_log_length(), records.nr_samples);
	for (size_t i = 0; i < records.nr_samples; i++) {
		struct model_overflow truth = model_log_entry(i);
		uint64_t exact = sample_exact_ip(records.samples[i]);

		if (exact || !has_format_1() || !leaves_user_mode(&truth))
			ASSERT_EQ(truth.ip, exact);
		apart += exact != records.samples[i]->ip;
	}
	EXPECT_GT(apart, records.nr_samples * 3 / 4);
	EXPECT_EQ(count.flags, 0);
	/* The last period may be over, and its record still to come. */
	EXPECT_WITHIN(count.count - records.periods, 0, event.period + MAX_DELAY + 100);
}

TEST_F_TIMEOUT(pmu, every_exact_address_is_the_models, 200)
{
	REQUIRE_PEBS();
	for (unsigned int level = 1; level <= highest_level(); level++) {
		expect_the_models_addresses(_metadata,
					    precisely(level, every(PERIOD, user_work())));
		expect_the_models_addresses(_metadata, precisely(level, every(PERIOD, cycles())));
	}
	expect_the_models_addresses(_metadata, precisely(2, every(2003, user_only(branches()))));
	expect_the_models_addresses(_metadata, precisely(2, every(PERIOD, instructions())));
}

/* Returns the address of its division, which takes more than half of the cycles. */
static uint64_t divide_steadily(unsigned long turns)
{
	uint64_t division = 0;

#ifdef __x86_64__
	asm volatile("	lea 2f(%%rip), %0\n"
		     "1:	.rept 40; nop; .endr\n"
		     "	xor %%edx, %%edx\n"
		     "2:	div %1\n"
		     "	dec %1\n"
		     "	jnz 1b\n"
		     : "=&r"(division), "+r"(turns)
		     :
		     : "rax", "rdx", "cc");
#endif
	return division;
}

static double share_of_the_division(uint64_t period)
{
	struct plan plan = thread_plan(precisely(2, every(period, user_only(cycles()))));
	struct pmustall *handle = measure_with_skid(&plan);
	uint64_t division = divide_steadily(300000);
	struct records records = stop_and_collect(handle);
	size_t nr = 0;

	pmustall_close(handle);
	MUST(records.nr_samples > 300);
	for (size_t i = 0; i < records.nr_samples; i++)
		nr += sample_exact_ip(records.samples[i]) == division;
	return (double)nr / (double)records.nr_samples;
}

TEST_F(pmu, a_fixed_period_does_not_fall_into_step_with_a_loop)
{
	REQUIRE_PEBS();
	for (uint64_t period = PERIOD; period < PERIOD + 28; period += 7) {
		double share = share_of_the_division(period);

		EXPECT_TRUE(share > 0.45 && share < 0.8) TH_LOG("%.2f at %" PRIu64, share, period);
	}
}

TEST_F(pmu, the_event_that_makes_the_record_is_counted)
{
	REQUIRE_PEBS();
	for (unsigned int level = 2; level <= highest_level(); level++) {
		struct plan plan = thread_plan(precisely(level, every(PERIOD, user_work())));
		struct pmustall *handle = measure_with_skid(&plan);

		EXPECT_COUNT(count_of_spin(handle, 0, 1000000), SPIN_INSTRUCTIONS * 1000000);
		pmustall_close(handle);
	}
}

/* With equal periods they are armed together, and older records name both. */
TEST_F(pmu, precise_and_plain_events_each_get_their_own_samples)
{
	REQUIRE_PEBS();
	struct plan plan = thread_plan(precisely(2, every(2 * PERIOD, user_work())));
	size_t nr[3] = { 0 }, exact[3] = { 0 };
	struct pmustall *handle;
	struct records records;

	plan.events[plan.nr_events++] = precisely(2, every(PERIOD, user_only(branches())));
	plan.events[plan.nr_events++] = every(30011, user_only(branches()));
	handle = measure_with_skid(&plan);
	spin(2000000);
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr_samples; i++) {
		nr[records.samples[i]->event]++;
		exact[records.samples[i]->event] +=
			in_spin(sample_precise_ip(records.samples[i]).ip);
	}
	for (unsigned int i = 0; i < plan.nr_events; i++) {
		EXPECT_NEAR(nr[i], total(handle, i).count / plan.events[i].period, 1);
		EXPECT_WITHIN(exact[i], i < 2 ? nr[i] - 1 : 0, i < 2 ? nr[i] : 0);
	}
}

TEST_F(pmu, precise_events_take_turns)
{
	REQUIRE_PEBS();
	struct pmustall_event event = user_only(branches());
	struct plan plan = thread_plan(precisely(2, every(3 * PERIOD, event)));
	struct pmustall *handle;

	while (plan.nr_events < 2 * nr_general_counters())
		plan.events[plan.nr_events++] = plan.events[0];
	plan.events[1] = event;
	plan.events[2].period = 70001;
	handle = measure_with_skid(&plan);
	spin(3000000);
	stop(handle);
	for (unsigned int i = 2; i < plan.nr_events; i++) {
		struct pmustall_count count = total(handle, i);

		EXPECT_EQ(count.flags, PMUSTALL_COUNT_MULTIPLEXED);
		EXPECT_GT(count.samples, 5);
		EXPECT_NEAR(count.samples, count.count / plan.events[i].period, 1);
	}
}

static char large[LARGE_BYTES] __attribute__((aligned(LINE)));

static struct pmustall_event memory_event(bool stores)
{
	bool small = machine()->nr_core_types > 1;
	bool early = is_profile("nehalem") || is_profile("westmere");
	bool plain_stores = is_profile("haswell") || is_profile("skylake") || is_profile("icelake");
	uint64_t loads = early ? 0x100b : small ? 0x05d0 : 0x01cd;
	struct pmustall_event event = raw_event(!stores	     ? loads :
						small	     ? 0x06d0 :
						plain_stores ? 0x82d0 :
							       0x02cd);

	event.encodings[0].extra = stores ? 0 : 30;
	event.flags |= PMUSTALL_EVENT_MEMORY;
	if (small) {
		event.core_types = 1 << 1;
		event.encodings[1] = event.encodings[0];
	}
	return precisely(2, every(1009, user_only(event)));
}

/* The samples of a walk over the large array, which misses every cache. */
static size_t expect_misses(struct __test_metadata *_metadata, bool stores, unsigned int level)
{
	struct plan plan = thread_plan(memory_event(stores));
	struct pmustall *handle;
	struct records records;
	size_t nr = 0;

	memset(large, 1, sizeof(large));
	handle = measure_with_skid(&plan);
	for (volatile char *at = large; at < large + sizeof(large); at += LINE)
		stores ? (void)(*at = 0) : (void)*at;
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_memory *access = sample_memory(records.samples[i]);

		ASSERT_NE(access, NULL);
		if (access->address - (uintptr_t)large >= sizeof(large))
			continue;
		nr++;
		EXPECT_EQ(access->address % LINE, 0);
		EXPECT_EQ(access->access, stores ? PMUSTALL_ACCESS_STORE : PMUSTALL_ACCESS_LOAD);
		EXPECT_EQ(access->level, level);
		EXPECT_EQ(access->latency, level == PMUSTALL_LEVEL_DRAM ? 72 : 0);
		if (access->tlb)
			EXPECT_EQ(access->tlb == PMUSTALL_TLB_MISS, access->address % 4096 == 0);
	}
	return nr;
}

TEST_F(pmu, loads_have_their_address_level_and_latency)
{
	REQUIRE_PEBS();
	EXPECT_NEAR(expect_misses(_metadata, false, PMUSTALL_LEVEL_DRAM), LARGE_BYTES / LINE / 1009,
		    2);
}

TEST_F(pmu, stores_have_what_the_core_knows)
{
	REQUIRE_PEBS();
	REQUIRE(!is_profile("nehalem") && !is_profile("westmere"), "needs precise stores");
	bool knows_level = memory_event(true).encodings[0].config != 0x82d0 && !is_profile("snb");

	EXPECT_NEAR(expect_misses(_metadata, true,
				  knows_level ? PMUSTALL_LEVEL_DRAM : PMUSTALL_LEVEL_BEYOND_L1),
		    LARGE_BYTES / LINE / 1009, 2);
}

static void expect_imprecise(struct __test_metadata *_metadata, struct pmustall_event event,
			     enum pmustall_imprecision why)
{
	struct plan plan = thread_plan(event);
	struct pmustall_refusal refusal;

	EXPECT_EQ(try_plan(&plan, &refusal), EOPNOTSUPP);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_NOT_PRECISE);
	EXPECT_EQ(refusal.value, why);
}

TEST_F(pmu, what_cannot_be_precise_is_refused_with_the_reason)
{
	REQUIRE_MODEL();
	REQUIRE_COUNTERS();
	struct pmustall_event event = precisely(2, every(PERIOD, cycles()));
	struct plan counted = thread_plan(precisely(2, cycles()));
	struct pmustall_refusal refusal;

	try_plan(&counted, &refusal);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_MUST_SAMPLE);
	expect_imprecise(_metadata, precisely(1, every(NS_PER_MS, clock_event())),
			 PMUSTALL_IMPRECISE_EVENT);
	if (!has_feature(PMUSTALL_FEATURE_PRECISE)) {
		expect_imprecise(_metadata, event,
				 !has_msr(DS_AREA) && !is_profile("future") ?
					 PMUSTALL_IMPRECISE_CPU :
				 is_profile("core2") ? PMUSTALL_IMPRECISE_ERRATUM :
				 is_profile("snb")   ? PMUSTALL_IMPRECISE_MICROCODE :
						       PMUSTALL_IMPRECISE_FORMAT);
		return;
	}
	if (highest_level() < 3)
		expect_imprecise(_metadata, precisely(3, event), PMUSTALL_IMPRECISE_LEVEL);
	if (first_cpu().version < 5)
		expect_imprecise(_metadata, precisely(2, every(PERIOD, raw_event(0x412e))),
				 PMUSTALL_IMPRECISE_EVENT);
	event.flags |= PMUSTALL_EVENT_MEMORY;
	expect_imprecise(_metadata, event, PMUSTALL_IMPRECISE_MEMORY);
}

static uint64_t samples_of_spin(struct pmustall *handle)
{
	uint64_t before = total(handle, 0).samples;

	spin(10 * PERIOD / SPIN_INSTRUCTIONS);
	return total(handle, 0).samples - before;
}

TEST_F(pmu, a_register_that_someone_changes_is_noticed_and_set_again)
{
	REQUIRE_PEBS();
	static const uint32_t registers[] = { PEBS_ENABLE, DS_AREA };
	struct plan plan = thread_plan(precisely(2, every(PERIOD, user_work())));

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		struct pmustall *handle = measure(&plan);
		struct records records;

		poke(0, registers[i], 0);
		EXPECT_EQ(total(handle, 0).invalidations, 1);
		EXPECT_NEAR(samples_of_spin(handle), 10, 1);
		records = stop_and_collect(handle);
		EXPECT_EQ(find_notice(&records, PMUSTALL_NOTICE_INTERFERENCE)->value, registers[i]);
		pmustall_close(handle);
	}
}

TEST_F(pmu, someone_elses_pebs_is_left_alone)
{
	REQUIRE_PEBS();
	struct plan plan = thread_plan(precisely(2, every(PERIOD, user_work())));
	struct pmustall_refusal refusal;

	/* An event that never counts, on counter 1. */
	poke(0, select_msr(1), 0x4100ff);
	poke(0, PEBS_ENABLE, 1 << 1);
	EXPECT_EQ(try_plan(&plan, &refusal), EBUSY);
	EXPECT_EQ(refusal.reg, PEBS_ENABLE);
	EXPECT_EQ(peek(0, PEBS_ENABLE), 1 << 1);
	poke(0, PEBS_ENABLE, 0);
	poke(0, select_msr(1), 0);
	snapshot_take(&self->before);
}

/* Under @name, which must be as long as its own. */
static void load_stand_in(const char *name)
{
	static char image[1 << 20];
	ssize_t size = read(open("/testvmm.ko", O_RDONLY), image, sizeof(image));

	MUST(size > 0 && size < (ssize_t)sizeof(image));
	for (char *at = image; (at = memmem(at, image + size - at, "testvmm", strlen(name))); at++)
		memcpy(at, name, strlen(name));
	MUST(!syscall(SYS_init_module, image, size, ""));
}

/* A record in the stand-in's guest would end the emulator. */
TEST_F(pmu, pebs_is_off_in_a_guest_even_if_kvm_comes_later)
{
	REQUIRE_PEBS();
	struct plan plan = system_plan(precisely(2, every(PERIOD, instructions())));
	struct pmustall *handle;
	uint64_t before;

	plan.flags = PMUSTALL_CONFIG_GUESTS;
	load_stand_in("testvmm");
	handle = measure(&plan);
	MUST(!run_command("modprobe", "kvm").status);
	/* The count is the whole CPU's, and loading a module leaves work for the kernel's threads. */
	MUST(!sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &(struct sched_param){ 1 }));
	for (int round = 0; round < 20; round++) {
		before = total(handle, 0).count;
		ASSERT_TRUE(write_setting(GUEST, "200000"));
		EXPECT_LT(total(handle, 0).count - before, 200000);
		EXPECT_EQ(read_setting(GUEST), 0);
		EXPECT_GE(samples_of_spin(handle), 9);
		collect(handle, &(struct records){ 0 });
	}
	EXPECT_EQ(total(handle, 0).flags, 0);
	pmustall_close(handle);
	MUST(!run_shell("rmmod testvmm kvm").status);
}

TEST_F(pmu, beside_another_hypervisor_the_reader_goes_through_perf_events)
{
	REQUIRE_PEBS();
	const char *trace = scratch_path("trace");
	struct run run;

	snapshot_forget(&self->before);
	load_stand_in("vboxdrv");
	expect_imprecise(_metadata, precisely(2, every(PERIOD, cycles())),
			 PMUSTALL_IMPRECISE_GUESTS);
	/* Waiting would not help. */
	run = run_reader("record", "--wait", "-e", "instructions:upp", "-c", "20011", "-o", trace,
			 WORKLOAD("loop"));
	MUST(!run_command("rmmod", "vboxdrv").status);
	EXPECT_SAID(run.err, "through perf events, as the module cannot keep PEBS out");
	EXPECT_GT(json_u64_at(parse_json(run_reader("report", "--json", trace).out),
			      "/events/0/exact/samples"),
		  20);
}

TEST_F(pmu, another_hypervisor_that_comes_later_ends_pebs_and_the_count_says_so)
{
	REQUIRE_PEBS();
	struct plan plan = thread_plan(precisely(2, every(PERIOD, user_work())));
	struct pmustall *handle = measure(&plan);

	EXPECT_NE(peek(0, PEBS_ENABLE), 0);
	load_stand_in("vboxdrv");
	EXPECT_EQ(peek(0, PEBS_ENABLE), 0);
	EXPECT_EQ(samples_of_spin(handle), 0);
	EXPECT_EQ(total(handle, 0).flags, PMUSTALL_COUNT_INVALID);
	MUST(!run_command("rmmod", "vboxdrv").status);
	EXPECT_NEAR(samples_of_spin(handle), 10, 1);
}

TEST_HARNESS_MAIN
