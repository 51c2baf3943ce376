// SPDX-License-Identifier: GPL-2.0
/* Call chains: frame pointers in user code, the kernel's unwinder, and stacks that lie. */
#include "lib/kernel.h"
#include "lib/module-test.h"

#define PERIOD 100003
#define TURNS 1000000

static struct plan chain_plan(struct pmustall_event event)
{
	struct plan plan = thread_plan(event);

	plan.flags = PMUSTALL_CONFIG_CALLCHAIN;
	return plan;
}

static const struct pmustall_section *chain_of(const struct pmustall_sample *sample)
{
	const struct pmustall_section *chain =
		pmustall_find_section(sample, PMUSTALL_SECTION_CALLCHAIN);

	MUST(chain);
	return chain;
}

static uint64_t frame(const struct pmustall_section *chain, unsigned int index)
{
	return ((const uint64_t *)(chain + 1))[index];
}

/* The number of samples in nest() whose chain begins with exactly @frames frames of it. */
static size_t sample_nest(const struct plan *plan, unsigned int depth, unsigned int frames,
			  struct records *records)
{
	struct pmustall *handle = measure(plan);
	size_t right = 0;

	nest(depth, TURNS);
	*records = stop_and_collect(handle);
	pmustall_close(handle);
	for (size_t i = 0; i < records->nr_samples; i++) {
		const struct pmustall_section *chain = chain_of(records->samples[i]);
		unsigned int nr = 0;

		while (nr < chain->nr && in_nest(frame(chain, nr)))
			nr++;
		right += in_nest(records->samples[i]->ip) && !chain->info && nr == frames;
	}
	return right;
}

TEST_F(pmu, user_frames_are_all_there)
{
	REQUIRE_COUNTERS();
	static const unsigned int depths[] = { 1, 10, 60 };
	struct plan plan = chain_plan(every(PERIOD, user_work()));

	for (size_t i = 0; i < ARRAY_SIZE(depths); i++) {
		struct records records;
		size_t right = sample_nest(&plan, depths[i], depths[i], &records);

		EXPECT_GT(right, records.nr_samples * 3 / 4);
	}
}

TEST_F(pmu, a_chain_ends_at_the_limit)
{
	REQUIRE_COUNTERS();
	struct plan plan = chain_plan(every(PERIOD, user_work()));
	unsigned int limit = machine()->max_stack;
	struct records records;
	size_t right = sample_nest(&plan, limit + 50, limit, &records);

	EXPECT_GT(right, records.nr_samples * 3 / 4);
	plan.max_stack = 5;
	right = sample_nest(&plan, 20, 5, &records);
	EXPECT_GT(right, records.nr_samples * 3 / 4);
	for (size_t i = 0; i < records.nr_samples; i++)
		ASSERT_LE(chain_of(records.samples[i])->nr, 5);
}

TEST_F(pmu, kernel_frames_come_before_user_frames)
{
	REQUIRE_COUNTERS();
	struct plan plan = chain_plan(every(50021, kernel_only(cycles())));
	struct pmustall *handle = measure(&plan);
	struct records records;
	size_t with_both = 0;

	while (total(handle, 0).samples < 60)
		make_system_calls(1000);
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_section *chain = chain_of(records.samples[i]);

		for (unsigned int j = 0; j < chain->info; j++)
			ASSERT_TRUE(is_kernel_address(frame(chain, j)));
		with_both += chain->info && chain->nr > chain->info &&
			     !is_kernel_address(frame(chain, chain->info));
	}
	EXPECT_GT(with_both, records.nr_samples / 8);
}

#if defined(__x86_64__) || defined(__aarch64__)
static void spin_with_frame_pointer(uintptr_t pointer)
{
	unsigned long turns = TURNS / 2;

#ifdef __x86_64__
	asm volatile("xchg %1, %%rbp; 1: dec %0; jnz 1b; xchg %1, %%rbp"
		     : "+c"(turns), "+d"(pointer)
		     :
		     : "cc", "memory");
#else
	asm volatile("mov x9, x29; mov x29, %1; 1: subs %0, %0, 1; b.ne 1b; mov x29, x9"
		     : "+r"(turns), "+r"(pointer)
		     :
		     : "x9", "cc", "memory");
#endif
}

/* As from Go's system stack to a goroutine's. The second step down is not followed. */
TEST_F(pmu, a_chain_may_change_to_a_lower_stack_once)
{
	REQUIRE_COUNTERS();
	struct plan plan = chain_plan(every(PERIOD, user_work()));
	uintptr_t *other = shared_memory(4 * sizeof(*other));
	uintptr_t first[2] = { (uintptr_t)(other + 2), 0x1111 };
	struct pmustall *handle = measure(&plan);
	struct records records;
	size_t whole = 0;

	memcpy(other, (uintptr_t[]){ 0, 0x3333, (uintptr_t)other, 0x2222 }, 4 * sizeof(*other));
	spin_with_frame_pointer((uintptr_t)first);
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_section *chain = chain_of(records.samples[i]);

		whole += chain->nr == 2 && frame(chain, 0) == 0x1111 && frame(chain, 1) == 0x2222;
	}
	EXPECT_GT(whole, records.nr_samples / 2);
}

/* Code without frame pointers keeps anything at all in that register. */
TEST_F(pmu, a_wild_frame_pointer_ends_the_chain)
{
	REQUIRE_COUNTERS();
	struct plan plan = chain_plan(every(PERIOD, user_work()));
	size_t page = getpagesize();
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uintptr_t loop[2] = { (uintptr_t)loop, 0x1234 };
	uintptr_t end = (uintptr_t)pages + page;
	const uintptr_t pointers[] = {
		0, 1, end - 8, end, (uintptr_t)loop, 1UL << 62, 0xffffffff81000000, -8UL,
	};
	struct pmustall *handle;
	struct records records;

	MUST(pages != MAP_FAILED && !munmap(pages + page, page));
	pages[0] = 1;
	handle = measure(&plan);
	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++)
		spin_with_frame_pointer(pointers[i]);
	records = stop_and_collect(handle);
	EXPECT_NEAR(records.nr_samples, total(handle, 0).count / PERIOD, 1);
	for (size_t i = 0; i < records.nr_samples; i++) {
		const struct pmustall_section *chain = chain_of(records.samples[i]);

		if (records.samples[i]->mode == PMUSTALL_MODE_USER)
			ASSERT_LE(chain->nr, 8);
	}
}
#endif

TEST_HARNESS_MAIN
