// SPDX-License-Identifier: GPL-2.0
/* The kernel's names: what /proc/kallsyms says of an address, and names that change over time. */
#include <errno.h>

#include "dumped.h"
#include "kselftest_harness.h"
#include "record/kallsyms.h"
#include "record/kernel.h"
#include "synth.h"
#include "util/alloc.h"

static const char listing[] = "0000000000001000 A fixed_percpu_data\n"
			      "ffffffff81000000 T _text\n"
			      "ffffffff81000800 T _stext\n"
			      "ffffffff81001000 T never_hit\n"
			      "ffffffff81002000 T __cpuidle_text_start\n"
			      "ffffffff81002000 t __do_idle\n"
			      "ffffffff81002000 T default_idle\n"
			      "ffffffff81002010 t $d\n"
			      "ffffffff81003000 t caller\n"
			      "ffffffff81004000 D data\n"
			      "ffffffffc0002000 d table\t[driver]\n"
			      "ffffffffc0001000 t poll\t[driver]\n";

static struct kallsyms *kallsyms_of(const char *text)
{
	return kallsyms_new(allocated(fmemopen((char *)text, strlen(text), "r")));
}

TEST(kallsyms_is_read_only_as_far_as_needed)
{
	struct pmustall_symbol symbol = { .address = 0xffffffff81002800 };
	struct kallsyms *kallsyms = kallsyms_of(listing);
	size_t lines = 5;

	EXPECT_EQ(0xffffffff81000800, kallsyms_text_start(kallsyms));
	EXPECT_EQ(-EAGAIN, kallsyms_find(kallsyms, &symbol, &lines));
	lines = 1;
	ASSERT_EQ(0, kallsyms_find(kallsyms, &symbol, &lines));
	EXPECT_STREQ("default_idle", symbol.name);
	EXPECT_STREQ("", symbol.module);
	EXPECT_EQ(0xffffffff81003000, symbol.start + symbol.length);

	lines = SIZE_MAX;
	symbol.address = 0xffffffffc0001800;
	ASSERT_EQ(0, kallsyms_find(kallsyms, &symbol, &lines));
	EXPECT_STREQ("poll", symbol.name);
	EXPECT_STREQ("driver", symbol.module);
	EXPECT_EQ(0xffffffffc0002000, symbol.start + symbol.length);
	symbol.address = 0xffffffff81004010;
	EXPECT_EQ(-ENOENT, kallsyms_find(kallsyms, &symbol, &lines));
}

TEST(hidden_addresses_give_no_symbols)
{
	struct kallsyms *kallsyms = kallsyms_of("0000000000000000 T _text\n");
	struct pmustall_symbol symbol = { .address = 0xffffffff81002800 };
	size_t lines = SIZE_MAX;

	EXPECT_EQ(0, kallsyms_text_start(kallsyms));
	EXPECT_EQ(-ENOENT, kallsyms_find(kallsyms, &symbol, &lines));
}

#define CODE 0xffffffffc0001000

/* A kernel with one function, at CODE. */
struct fake {
	const char *name, *module;
	unsigned int asked;
};

static int look_up(void *data, struct pmustall_symbol *symbol)
{
	struct fake *fake = data;

	fake->asked++;
	if (!fake->name)
		return -ENOENT;
	symbol->start = CODE;
	symbol->length = 0x100;
	strcpy(symbol->name, fake->name);
	strcpy(symbol->module, fake->module);
	return 0;
}

static void run_pass(struct synth *synth, struct kernel_names *names, unsigned int samples)
{
	for (unsigned int i = 0; i < samples; i++) {
		kernel_names_hit(names, CODE + i, synth->time);
		synth_samples(synth, 1, CODE + i);
	}
	kernel_names_pass(names, SYNTH_STEP);
}

TEST(the_kernels_own_function_is_asked_for_once)
{
	struct synth synth = synth_begin("trace", NULL);
	struct fake fake = { "schedule", "" };
	struct kernel_names *names = kernel_names_new(synth.writer, look_up, &fake);

	run_pass(&synth, names, 5);
	run_pass(&synth, names, 9);
	EXPECT_EQ(1, fake.asked);
	EXPECT_EQ(14, report_samples(report_json(synth_end(&synth)), "symbol", "schedule"));
}

TEST(a_module_keeps_its_samples_when_another_takes_its_place)
{
	struct synth synth = synth_begin("trace", NULL);
	struct fake fake = { "poll", "first" };
	struct kernel_names *names = kernel_names_new(synth.writer, look_up, &fake);
	struct json_object *report;

	run_pass(&synth, names, 4);
	fake.name = NULL;
	run_pass(&synth, names, 3);
	fake = (struct fake){ "poll", "second" };
	run_pass(&synth, names, 2);
	run_pass(&synth, names, 3);
	report = report_json(synth_end(&synth));
	EXPECT_EQ(7, report_samples(report, "object", "[first]"));
	EXPECT_EQ(5, report_samples(report, "object", "[second]"));
	EXPECT_EQ(2, count_having(dumped(synth.path), "type", "symbol"));
}

TEST_HARNESS_MAIN
