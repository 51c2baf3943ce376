// SPDX-License-Identifier: GPL-2.0
/* Idle classification. */
#include <kunit/test.h>

#include "arch/x86_sleep.h"

/* The context of an idle task with three bytes before its instruction pointer and three at it. */
#define CONTEXT_AT(...) idle_context(place_in_code((const u8[]){ __VA_ARGS__ } + SLEEP_BYTES))

static void interrupt_work_is_not_idle(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, kernel_context(PF_IDLE, HARDIRQ_OFFSET), PMUSTALL_CONTEXT_IRQ);
	KUNIT_EXPECT_EQ(test, kernel_context(PF_IDLE, SOFTIRQ_OFFSET), PMUSTALL_CONTEXT_IRQ);
	KUNIT_EXPECT_EQ(test, idle_context(PMUSTALL_IDLE_INTERRUPT_EDGE), PMUSTALL_CONTEXT_IRQ);
	KUNIT_EXPECT_EQ(test, kernel_context(PF_IDLE, NMI_OFFSET + 1), PMUSTALL_CONTEXT_IDLE_LOOP);
}

static void tasks_and_guests(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, kernel_context(0, SOFTIRQ_DISABLE_OFFSET), PMUSTALL_CONTEXT_TASK);
	KUNIT_EXPECT_EQ(test, kernel_context(PF_VCPU, 1), PMUSTALL_CONTEXT_GUEST);
	KUNIT_EXPECT_EQ(test, kernel_context(PF_VCPU, HARDIRQ_OFFSET), PMUSTALL_CONTEXT_IRQ);
}

static void wakeup_whatever_follows_the_sleep(struct kunit *test)
{
	/* RET; a jump to a return thunk; after MWAIT. */
	KUNIT_EXPECT_EQ(test, CONTEXT_AT(0, 0xfb, 0xf4, 0xc3, 0xcc, 0),
			PMUSTALL_CONTEXT_IDLE_WAKEUP);
	KUNIT_EXPECT_EQ(test, CONTEXT_AT(0, 0xfb, 0xf4, 0xe9, 0, 0), PMUSTALL_CONTEXT_IDLE_WAKEUP);
	KUNIT_EXPECT_EQ(test, CONTEXT_AT(0x0f, 0x01, 0xc9, 0xfa, 0, 0),
			PMUSTALL_CONTEXT_IDLE_WAKEUP);
}

static void entry_in_the_shadow_of_sti(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, CONTEXT_AT(0, 0, 0xfb, 0xf4, 0xc3, 0), PMUSTALL_CONTEXT_IDLE_ENTRY);
	KUNIT_EXPECT_EQ(test, CONTEXT_AT(0, 0, 0xfb, 0x0f, 0x01, 0xc9),
			PMUSTALL_CONTEXT_IDLE_ENTRY);
}

static void lookalike_bytes_are_the_loop(struct kunit *test)
{
	/* mov %rsi,%r12; and STI before something else. */
	KUNIT_EXPECT_EQ(test, CONTEXT_AT(0x49, 0x89, 0xf4, 0xc3, 0, 0), PMUSTALL_CONTEXT_IDLE_LOOP);
	KUNIT_EXPECT_EQ(test, CONTEXT_AT(0, 0, 0xfb, 0xc3, 0, 0), PMUSTALL_CONTEXT_IDLE_LOOP);
}

static struct kunit_case context_cases[] = {
	KUNIT_CASE(interrupt_work_is_not_idle),	       KUNIT_CASE(tasks_and_guests),
	KUNIT_CASE(wakeup_whatever_follows_the_sleep), KUNIT_CASE(entry_in_the_shadow_of_sti),
	KUNIT_CASE(lookalike_bytes_are_the_loop),      {},
};

static struct kunit_suite context_suite = { .name = "pmustall-context",
					    .test_cases = context_cases };

kunit_test_suite(context_suite);
