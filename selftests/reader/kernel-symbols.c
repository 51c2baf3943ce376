// SPDX-License-Identifier: GPL-2.0
/* Which lines of /proc/kallsyms reach a trace, and with what name and size. */
#include "dumped.h"
#include "kselftest_harness.h"
#include "scratch.h"
#include "specimen.h"
#include "symbols/kallsyms.h"
#include "util/alloc.h"

static const char kallsyms[] = "0000000000001000 A fixed_percpu_data\n"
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

/* The records that come of @text, for a sample in default_idle, called by caller and by poll. */
static struct json_object *records_for(const char *text, bool *usable)
{
	const struct {
		struct pmustall_sample sample;
		struct pmustall_section chain;
		uint64_t frames[2];
	} hit = {
		{ .header.size = sizeof(hit), .ip = 0xffffffff81002800 },
		{ PMUSTALL_SECTION_CALLCHAIN, 24, 2, 2 },
		{ 0xffffffff81004000, 0xffffffffc0001800 },
	};
	struct trace_writer *writer = specimen_begin(scratch_path("t"));
	FILE *file = allocated(fmemopen((char *)text, strlen(text), "r"));
	struct hits hits = { 0 };

	hits_add_sample(&hits, &hit.sample);
	hits_sort(&hits);
	*usable = kallsyms_write_symbols(file, &hits, writer);
	fclose(file);
	specimen_end(writer);
	return dumped(scratch_path("t"));
}

TEST(only_functions_that_were_hit_are_kept)
{
	bool usable;
	struct json_object *lines = records_for(kallsyms, &usable);
	struct json_object *symbols = having(lines, "type", "symbol");

	EXPECT_TRUE(usable);
	ASSERT_EQ(3, json_object_array_length(symbols));
	EXPECT_STREQ("default_idle", json_string_at(symbols, "/0/name"));
	EXPECT_STREQ("0xffffffff81003000", json_string_at(symbols, "/0/end"));
	EXPECT_STREQ("caller", json_string_at(symbols, "/1/name"));
	EXPECT_STREQ("[driver]", json_string_at(symbols, "/2/object"));
	EXPECT_STREQ("0xffffffffc0002000", json_string_at(symbols, "/2/end"));
	EXPECT_STREQ("0xffffffff81000000",
		     json_string_at(having(lines, "type", "map"), "/0/start"));
	EXPECT_STREQ("0xffffffff81000800",
		     json_string_at(having(lines, "type", "map"), "/0/offset"));
	EXPECT_STREQ("0xffffffff81004000", json_string_at(having(lines, "type", "map"), "/0/end"));
}

TEST(hidden_addresses_give_no_symbols)
{
	bool usable;
	struct json_object *lines = records_for("0000000000000000 T _text\n", &usable);

	EXPECT_FALSE(usable);
	EXPECT_EQ(1, json_object_array_length(lines));
}

TEST_HARNESS_MAIN
