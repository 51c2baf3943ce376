// SPDX-License-Identifier: GPL-2.0
/* The output layer: one table of columns in three formats, and the warnings of every document. */
#include <sys/socket.h>

#include "kselftest_harness.h"
#include "output/printer.h"
#include "run.h"
#include "scratch.h"

#define KEPT(name) SOURCE_PATH("selftests/data/" name)
#define HOSTILE "=a,\"b\"\\\n\033[2J\xff"

static char *printed;
static size_t printed_size;

static struct printer in_memory(enum format format)
{
	struct printer printer = printer_for(open_memstream(&printed, &printed_size), format);

	printer.one_line = true;
	return printer;
}

static const char *so_far(FILE *out)
{
	fflush(out);
	return printed;
}

static void put_fruit(struct printer *printer, const char *name, uint64_t count, double share)
{
	const struct column columns[] = {
		{ "name", as_text(name), "Name", -1, .place = 1 },
		{ "count", as_u64(count), "Count", 6, .gap = 1 },
		{ "share", as_real(share), "Share", 5, cell(printer, "%.0f%%", 100 * share),
		  .place = 2, .digits = "%.2f" },
		{ "odd", absent_unless(count % 2, as_bool(true)) },
		{ "hex", as_hex(count), .only = FORMAT_JSON },
	};

	put_row(printer, columns);
}

static void put_fruits(struct printer *printer)
{
	put_fruit(printer, "açaí berry", 12345, 0.125);
	put_fruit(printer, NULL, 2, 1);
}

static const char *fruits(enum format format)
{
	struct printer printer = in_memory(format);

	printer.measuring = true;
	if (format == FORMAT_TEXT)
		put_fruits(&printer);
	printer.measuring = false;
	open_document(&printer, "fruit");
	open_array(&printer, "rows");
	put_fruits(&printer);
	close_array(&printer);
	close_object(&printer);
	return so_far(printer.out);
}

TEST(one_table_gives_three_formats)
{
	EXPECT_STREQ(" Count  Name       Share\n"
		     "12,345  açaí berry   12%\n"
		     "     2              100%\n",
		     fruits(FORMAT_TEXT));
	EXPECT_STREQ("name,count,share,odd\naçaí berry,12345,0.12,true\n,2,1.00,\n",
		     fruits(FORMAT_CSV));
	EXPECT_STREQ(
		"{\"schema\":\"pmustall.fruit/1\",\"rows\":["
		"{\"name\":\"açaí berry\",\"count\":12345,\"share\":0.125,\"odd\":true,\"hex\":\"0x3039\"},"
		"{\"name\":null,\"count\":2,\"share\":1,\"hex\":\"0x2\"}]}\n",
		fruits(FORMAT_JSON));
}

/* Nothing is closed here, so this also shows that a row is written as it comes. */
static const char *hostile_row(enum format format)
{
	struct printer printer = in_memory(format);

	printer.headed = true;
	put_fruit(&printer, HOSTILE, 0, -0.5);
	return so_far(printer.out);
}

TEST(a_users_text_stays_text)
{
	FILE *out;

	EXPECT_STREQ("     0  =a,\"b\"\\\\x0a\\x1b[2J\\xff  -50%\n", hostile_row(FORMAT_TEXT));
	EXPECT_STREQ("\"'=a,\"\"b\"\"\\\\x0a\\x1b[2J\\xff\",0,-0.50,\n", hostile_row(FORMAT_CSV));
	EXPECT_STREQ("=a,\"b\"\\\\x0a\\x1b[2J\\xff",
		     json_string_at(parse_json(hostile_row(FORMAT_JSON)), "/name"));

	out = in_memory(FORMAT_TEXT).out;
	text_printf(out, STYLE_BOLD "%s" STYLE_PLAIN "\n%3d%% %s\n", "a\nb", 5, STYLE_RED);
	EXPECT_STREQ("a\\x0ab\n  5% \\x1b[31m\n", so_far(out));
}

TEST(every_document_has_warnings)
{
	static const char *const commands[] = {
		"stat --from " KEPT("counts/stat-1.json"),
		"stalls --from " KEPT("counts/stat-1.json"),
		"report " KEPT("traces/specimen.data"),
		"dump " KEPT("traces/specimen.data") " | head -n 1",
		"list --cpu-model haswell cycles",
		"list --models",
		"explain --cpu-model haswell cycles",
		"explain --all-models r8208",
	};

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		size_t name = strcspn(commands[i], " ");
		struct run run = run_shell("$READER %.*s --json%s", (int)name, commands[i],
					   commands[i] + name);

		EXPECT_TRUE(json_object_is_type(json_at(parse_json(run.out), "/warnings"),
						json_type_array))
		TH_LOG("%s", commands[i]);
	}
}

TEST(what_standard_error_is_told_is_in_the_document_too)
{
	struct run run;

	scratch_text("mapfile.csv", "Family-model,Version,Filename,EventType\n");
	run = run_reader("explain", "--json", "--cpu-model", "haswell", "--events-dir",
			 scratch_path(""), "cycles");
	EXPECT_STREQ("events-dir-unused", json_string_at(parse_json(run.out), "/warnings/0/code"));
	EXPECT_NE(NULL,
		  strstr(run.err, json_string_at(parse_json(run.out), "/warnings/0/message")));
}

TEST(a_list_that_fails_prints_no_half_document)
{
	struct run run;

	scratch_text(
		"mapfile.csv",
		"Family-model,Version,Filename,EventType\nGenuineIntel-6-97,1,/events.json,hybridcore,0x20,0x1,Odd\n");
	run = run_reader("list", "--models", "--json", "--cpu-model", "skylake", "--events-dir",
			 scratch_path(""));
	EXPECT_EQ(1, run.status);
	EXPECT_STREQ("", run.out);
}

/* The measured command writes there too. This socket keeps each write apart. */
TEST(standard_error_gets_whole_lines)
{
	char first[256] = "";
	int ends[2];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
	ASSERT_EQ(9, dup2(ends[1], 9));
	run_shell("$READER list --cpu-model haswell absent 2>&9");
	ASSERT_LT(0, recv(ends[0], first, sizeof(first) - 1, MSG_DONTWAIT));
	EXPECT_STREQ("pmustall-read: no event of haswell matches 'absent'\n", first);
}

TEST_HARNESS_MAIN
