// SPDX-License-Identifier: GPL-2.0
/* The copy of user registers and stack: only for those who ask, exact, and never fatal. */
#include <sys/param.h>

#include "lib/kernel.h"
#include "lib/module-test.h"

#define PERIOD 100003
#define TURNS 500000
#define PATTERN 0x5a5a0000a5a50000ULL

#ifdef __x86_64__
#define SP 7
#define RED_ZONE 128
#define MARKED_REGISTER 12
#else
#define SP 31
#define RED_ZONE 0
#define MARKED_REGISTER 19
#endif

#define REQUIRE_STACKS()                                                                    \
	do {                                                                                \
		REQUIRE_COUNTERS();                                                         \
		REQUIRE(has_feature(PMUSTALL_FEATURE_USER_STACK), "needs a 64-bit kernel"); \
	} while (0)

static const struct pmustall_section *section_of(const struct pmustall_sample *sample)
{
	return pmustall_find_section(sample, PMUSTALL_SECTION_USER_STACK);
}

static const struct pmustall_user_stack *stack_of(const struct pmustall_sample *sample)
{
	MUST(section_of(sample));
	return (const void *)(section_of(sample) + 1);
}

static uint64_t end_of(const struct pmustall_sample *sample)
{
	return stack_of(sample)->start + section_of(sample)->nr;
}

static struct plan stack_plan(struct pmustall_event event)
{
	struct plan plan = thread_plan(event);

	plan.flags = PMUSTALL_CONFIG_USER_STACK;
	plan.ring_bytes = 4 << 20;
	return plan;
}

/* Spins with @sp as its stack pointer, and PATTERN in a register that callees preserve. */
static void spin_on(uintptr_t sp)
{
	unsigned long turns = TURNS;

#ifdef __x86_64__
	register uint64_t marked asm("r12") = PATTERN;

	asm volatile("xchg %1, %%rsp; 1: dec %0; jnz 1b; xchg %1, %%rsp"
		     : "+c"(turns), "+d"(sp)
		     : "r"(marked)
		     : "cc", "memory");
#elif defined(__aarch64__)
	register uint64_t marked asm("x19") = PATTERN;

	asm volatile("mov x9, sp; mov sp, %1; 1: subs %0, %0, 1; b.ne 1b; mov sp, x9"
		     : "+r"(turns)
		     : "r"(sp), "r"(marked)
		     : "x9", "cc", "memory");
#else
	spin(turns);
#endif
}

/* The first of the samples that were taken on @sp. */
static const struct pmustall_sample *sample_on(uintptr_t sp)
{
	struct plan plan = stack_plan(every(PERIOD, user_work()));
	struct pmustall *handle = measure(&plan);
	struct records records;
	size_t i = 0;

	spin_on(sp);
	records = stop_and_collect(handle);
	pmustall_close(handle);
	while (i < records.nr_samples && stack_of(records.samples[i])->regs[SP] != sp)
		i++;
	MUST(i < records.nr_samples);
	return records.samples[i];
}

/* @size patterned bytes, between two pages that are not mapped, and far from any thread's own stack. */
static char *fenced_stack(size_t size)
{
	size_t page = getpagesize();
	char *all = mmap((void *)0x40000000, size + 2 * page, PROT_NONE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t *words = (uint64_t *)(all + page);

	MUST(all != MAP_FAILED && !mprotect(words, size, PROT_READ | PROT_WRITE));
	for (size_t i = 0; i < size / sizeof(*words); i++)
		words[i] = PATTERN + i;
	return (char *)words;
}

TEST_F(pmu, nobody_gets_a_stack_without_asking)
{
	REQUIRE_COUNTERS();
	struct plan plan = stack_plan(every(PERIOD, user_work()));
	struct pmustall_refusal refusal;
	struct pmustall *handle;
	struct records records;

	EXPECT_EQ(try_plan(&plan, &refusal), has_feature(PMUSTALL_FEATURE_USER_STACK) ? 0 : EINVAL);
	plan.flags = PMUSTALL_CONFIG_CALLCHAIN;
	handle = measure(&plan);
	spin(TURNS);
	records = stop_and_collect(handle);
	ASSERT_GT(records.nr_samples, 0);
	for (size_t i = 0; i < records.nr_samples; i++)
		ASSERT_EQ(section_of(records.samples[i]), NULL);
}

TEST_F(pmu, the_copy_is_exact_up_to_the_limit_or_a_fault)
{
	REQUIRE_STACKS();
	const size_t size = 2 * PMUSTALL_USER_STACK_BYTES;
	const size_t depths[] = { 16, 5008, PMUSTALL_USER_STACK_BYTES + 16, size - 16 };
	uintptr_t bottom = (uintptr_t)fenced_stack(size), top = bottom + size;

	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		uintptr_t sp = top - depths[i], first = MAX(bottom, sp - RED_ZONE);
		const struct pmustall_sample *sample = sample_on(sp);
		const struct pmustall_user_stack *stack = stack_of(sample);

		EXPECT_EQ(stack->ip, sample->ip);
		EXPECT_EQ(stack->regs[MARKED_REGISTER], PATTERN);
		EXPECT_EQ(stack->start, sp - RED_ZONE);
		ASSERT_EQ(end_of(sample), MIN(top, sp + PMUSTALL_USER_STACK_BYTES));
		EXPECT_EQ(memcmp((const char *)(stack + 1) + (first - stack->start), (void *)first,
				 end_of(sample) - first),
			  0);
		EXPECT_EQ(section_of(sample)->info, 0);
	}
}

TEST_F(pmu, a_wild_stack_pointer_gives_no_bytes)
{
	REQUIRE_STACKS();
	const uint64_t pointers[] = { 0, 16, 1ULL << 62, 0xffffffff81000000, -16ULL };

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++)
		EXPECT_EQ(section_of(sample_on(pointers[i]))->nr, 0);
}

TEST_F(pmu, kernel_samples_have_the_callers_stack_without_the_environment)
{
	REQUIRE_STACKS();
	struct plan plan = stack_plan(every(50021, kernel_only(cycles())));
	struct pmustall *handle = measure(&plan);
	struct records records;
	size_t with_stack = 0;

	while (total(handle, 0).samples < 60)
		make_system_calls(1000);
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_sample *sample = records.samples[i];

		if (!section_of(sample))
			continue;
		with_stack++;
		EXPECT_FALSE(is_kernel_address(stack_of(sample)->ip));
		EXPECT_LT(stack_of(sample)->regs[SP], (uintptr_t)&plan);
		EXPECT_LE(end_of(sample), (uintptr_t)program_invocation_name);
	}
	EXPECT_GT(with_stack, records.nr_samples * 3 / 4);
}

TEST_F(pmu, stacks_are_shortened_before_samples_are_lost)
{
	REQUIRE_STACKS();
	struct plan plan = stack_plan(every(PERIOD, user_work()));
	uintptr_t sp = (uintptr_t)fenced_stack(2 * PMUSTALL_USER_STACK_BYTES) + 4096;
	size_t whole = 0, shortened = 0, empty = 0;
	struct pmustall *handle;
	struct records records;

	plan.ring_bytes = 256 << 10;
	handle = measure(&plan);
	while (!total(handle, 0).lost)
		spin_on(sp);
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_section *section = section_of(records.samples[i]);

		if (stack_of(records.samples[i])->regs[SP] != sp)
			continue;
		EXPECT_EQ(section->nr < PMUSTALL_USER_STACK_BYTES,
			  section->info == PMUSTALL_STACK_SHORTENED);
		whole += !section->info;
		shortened += section->info && section->nr >= 1024;
		empty += !section->nr;
	}
	/* Three quarters of the ring hold three whole ones. */
	EXPECT_GE(whole, 3);
	EXPECT_GE(shortened, 20);
	EXPECT_GE(empty, 80);
}

TEST_HARNESS_MAIN
