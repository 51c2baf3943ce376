// SPDX-License-Identifier: GPL-2.0
/* Which lines of a JIT map reach a trace, however they are spelled. */
#include "dumped.h"
#include "kselftest_harness.h"
#include "scratch.h"
#include "specimen.h"
#include "symbols/jit.h"
#include "util/alloc.h"

static const char map[] = "1000 40 LazyCompile:*hot loop.js:1\r\n"
			  "\n"
			  "no numbers here\n"
			  "1010 0 empty\n"
			  "1020 40\n"
			  "9000 40 never hit\n"
			  "0x1040\t0x80  Ljava/lang/Größe;::run  ";

TEST(lines_that_were_hit_are_kept)
{
	const struct pmustall_sample sample = { .header.size = sizeof(sample), .ip = 0x1050 };
	const char *path = xasprintf("/tmp/perf-%d.map", getpid());
	struct trace_writer *writer = specimen_begin(scratch_path("t"));
	FILE *file = allocated(fopen(path, "we"));
	struct json_object *symbols;
	struct hits hits = { 0 };
	struct jit jit = { 0 };

	fputs(map, file);
	fclose(file);
	hits_add_sample(&hits, &sample);
	hits_sort(&hits);
	jit_add_process(&jit, getpid());
	jit_write_symbols(&jit, &hits, writer, NULL);
	unlink(path);
	specimen_end(writer);

	symbols = having(dumped(scratch_path("t")), "type", "symbol");
	ASSERT_EQ(2, json_object_array_length(symbols));
	EXPECT_STREQ("LazyCompile:*hot loop.js:1", json_string_at(symbols, "/0/name"));
	EXPECT_STREQ("Ljava/lang/Größe;::run", json_string_at(symbols, "/1/name"));
	EXPECT_STREQ("0x10c0", json_string_at(symbols, "/1/end"));
}

TEST_HARNESS_MAIN
