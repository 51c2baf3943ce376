// SPDX-License-Identifier: GPL-2.0
/* The unwinder on x86-64 stacks and CFI made to order. */
#include <fcntl.h>

#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "lib/synth.h"
#include "symbols/unwind.h"
#include "symbols/unwind_table.h"
#include "util/alloc.h"

#define LOADED_AT 0x400000
#define STACK 0x7000
#define BX 3
#define SP 7

/* "inner" returns to "middle", whose frame is reckoned from BX, and that to the thread's start. */
static const char program_text[] = "%s\n"
				   ".globl _start\n"
				   "_start: .cfi_startproc; .cfi_undefined 16; nop\n"
				   "in_start: nop; .cfi_endproc\n"
				   ".cfi_startproc; .cfi_def_cfa 3, 16; nop\n"
				   "in_middle: nop; .cfi_endproc\n"
				   ".cfi_startproc; %s\n"
				   "inner: nop; .cfi_endproc\n";

FIXTURE(rules)
{
	const char *program;
	struct {
		struct pmustall_user_stack header;
		uint64_t words[4];
	} stack;
	uint64_t returns[4];
	struct maps maps;
	struct unwind unwind;
};

FIXTURE_SETUP(rules)
{
	REQUIRE(!run_shell("gcc -dumpmachine | grep -q x86_64").status, "needs gcc for x86-64");
	self->program = scratch_path("program");
}

FIXTURE_TEARDOWN(rules)
{
}

static struct unwind_table *read_table(void *context, void *path)
{
	return unwind_table_read(unwind_machine(EM_X86_64), open(path, O_RDONLY | O_CLOEXEC));
}

static void prepare(FIXTURE_DATA(rules) * self, const char *sections, const char *inner_cfi)
{
	const char *program = self->program;

	MUST(!run_command("gcc", "-static", "-nostdlib", "-o", program,
			  scratch_text("program.s", xasprintf(program_text, sections, inner_cfi)))
		      .status);
	self->stack.header = (struct pmustall_user_stack){ synth_address(program, "inner"),
							   STACK,
							   { [BX] = STACK + 16, [SP] = STACK } };
	self->stack.words[0] = synth_address(program, "in_middle");
	self->stack.words[3] = synth_address(program, "in_start");
	maps_insert(&self->maps, &(struct map){ LOADED_AT, 2 * LOADED_AT, 0, (void *)program });
	self->unwind = (struct unwind){
		unwind_machine(EM_X86_64),
		unwind_rules_new(read_table, NULL),
		&self->maps,
		&self->stack.header,
		sizeof(self->stack.words),
		.returns = self->returns,
		.max = ARRAY_SIZE(self->returns),
	};
}

#define EXPECT_WHOLE_CHAIN()                                            \
	do {                                                            \
		EXPECT_EQ(unwind_stack(&self->unwind), CHAIN_COMPLETE); \
		ASSERT_EQ(self->unwind.nr, 2);                          \
		EXPECT_EQ(self->returns[0], self->stack.words[0]);      \
		EXPECT_EQ(self->returns[1], self->stack.words[3]);      \
	} while (0)

/* libdw 0.188 calls it undefined. */
TEST_F(rules, an_untouched_bx_is_preserved)
{
	prepare(self, "", "");
	EXPECT_WHOLE_CHAIN();
}

TEST_F(rules, a_register_that_was_popped_needs_no_red_zone)
{
	prepare(self, "", ".cfi_offset 3, -16");
	EXPECT_WHOLE_CHAIN();
}

TEST_F(rules, debug_frame_serves_too)
{
	prepare(self, ".cfi_sections .debug_frame", "");
	EXPECT_WHOLE_CHAIN();
}

TEST_F(rules, a_file_may_be_emptied_once_it_is_read)
{
	prepare(self, "", "");
	unwind_rule_at(self->unwind.rules, (void *)self->program, 0);
	MUST(!truncate(self->program, 0));
	EXPECT_WHOLE_CHAIN();
}

TEST_F(rules, each_early_end_has_its_reason)
{
	prepare(self, "", "");
	self->unwind.max = 1;
	EXPECT_EQ(unwind_stack(&self->unwind), CHAIN_MAX_STACK);
	self->unwind.stack_bytes--;
	EXPECT_EQ(unwind_stack(&self->unwind), CHAIN_OUT_OF_STACK);
	self->stack.words[0] = 0;
	EXPECT_EQ(unwind_stack(&self->unwind), CHAIN_BAD_FRAME);
	self->stack.header.ip += 0x100;
	EXPECT_EQ(unwind_stack(&self->unwind), CHAIN_NO_CFI);
	EXPECT_EQ(self->unwind.nr, 0);
}

TEST_F(rules, a_frame_that_does_not_climb_is_bad)
{
	prepare(self, "", "");
	self->stack.header.regs[BX] = STACK - 8;
	EXPECT_EQ(unwind_stack(&self->unwind), CHAIN_BAD_FRAME);
	EXPECT_EQ(self->unwind.nr, 1);
}

/* libdw would allocate and clear room for them all, at each look-up. */
TEST_F(rules, cfi_that_would_exhaust_memory_is_not_used)
{
	static const char *const garbage[] = {
		".cfi_escape 0x05, 0xff, 0xff, 0x7f, 1",
		".rept 1000; .cfi_escape 0x0a; .endr",
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(garbage); i++) {
		prepare(self, i % 2 ? ".cfi_sections .debug_frame" : "", garbage[i / 2]);
		self->stack.header.regs[6] = 1;
		EXPECT_EQ(unwind_stack(&self->unwind), CHAIN_NO_CFI);
	}
}

TEST_HARNESS_MAIN
