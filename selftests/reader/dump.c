// SPDX-License-Identifier: GPL-2.0
/* dump on files, pipes and streams, and the traces that earlier versions left. */
#include "kselftest_harness.h"
#include "run.h"
#include "scratch.h"
#include "specimen.h"

#define KEPT(name) SOURCE_PATH("selftests/data/traces/" name)

static const char *after_first_line(const char *text)
{
	return strchr(text, '\n') + 1;
}

/* Later versions may add keys, but none that version 1 printed may change, except the version. */
static bool contains(struct json_object *actual, struct json_object *expected)
{
	json_object_object_foreach(expected, key, value) {
		if (strcmp(key, "version") &&
		    !json_object_equal(value, json_at(actual, "/%s", key)))
			return false;
	}
	return true;
}

TEST(version_1_and_today_give_the_same_json)
{
	struct json_object *expected =
		parse_json_lines(read_whole_file(KEPT("specimen.json"), NULL));
	const char *paths[] = { KEPT("specimen.data"), specimen_trace("today") };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		struct run run = run_reader("dump", paths[i], "--json");
		struct json_object *actual = parse_json_lines(run.out);

		ASSERT_EQ(0, run.status);
		EXPECT_STREQ("", run.err);
		ASSERT_EQ(json_object_array_length(expected), json_object_array_length(actual));
		for (int line = 0; line < json_object_array_length(expected); line++) {
			EXPECT_TRUE(contains(json_at(actual, "/%d", line),
					     json_at(expected, "/%d", line)))
			TH_LOG("%s, line %d", paths[i], line + 1);
		}
	}
}

TEST(text_has_a_line_for_each_record)
{
	struct run run = run_reader("dump", "-i", specimen_trace("t"));

	EXPECT_EQ(0, run.status);
	EXPECT_STREQ(read_whole_file(KEPT("specimen.txt"), NULL), run.out);
}

TEST(a_pipe_and_the_default_name_read_alike)
{
	const char *path = specimen_trace("pmustall.data");
	char *expected = run_reader("dump", path).out;

	EXPECT_NE(NULL, strstr(expected, "sample"));
	EXPECT_STREQ(expected, run_shell("cat %s | $READER dump -", path).out);
	EXPECT_STREQ(expected, run_shell("cd $(dirname %s) && $READER dump", path).out);
}

TEST(a_stream_names_events_by_their_encoding)
{
	struct run run = run_reader("dump", "--json", KEPT("specimen.stream"));
	struct json_object *lines = parse_json_lines(run.out);

	ASSERT_EQ(0, run.status);
	EXPECT_STREQ("stream", json_string_at(lines, "/0/format"));
	EXPECT_STREQ("r003c", json_string_at(lines, "/0/events/0/name"));
	EXPECT_STREQ("r8889:u", json_string_at(lines, "/0/events/1/name"));
	EXPECT_EQ(20, json_object_array_length(lines));
	EXPECT_STREQ(after_first_line(run.out),
		     after_first_line(
			     run_shell("dd bs=7 <%s | $READER dump --json -", specimen_stream("s"))
				     .out));
}

TEST(hostile_names_stay_text)
{
	const char *path = specimen_trace("t");
	const char *outputs[] = { run_reader("dump", path).out,
				  run_reader("dump", "--json", path).out };

	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		EXPECT_EQ(NULL, strpbrk(outputs[i], "\033\xff"));
		EXPECT_NE(NULL, strstr(outputs[i], "<script>"));
		EXPECT_NE(NULL, strstr(outputs[i], "caf\xc3\xa9"));
	}
	EXPECT_NE(NULL, strstr(outputs[0], "name==1+1\\x1b[31m"));
	EXPECT_STREQ("=1+1\\x1b[31m", json_string_at(parse_json_lines(outputs[1]), "/4/name"));
}

TEST(a_cut_warns_and_damage_fails)
{
	size_t size;
	char *bytes = read_whole_file(specimen_trace("t"), &size);
	struct run run = run_reader("dump", "--json", scratch_file("cut", bytes, size - 1));

	EXPECT_EQ(0, run.status);
	EXPECT_NE(NULL, strstr(run.err, "was cut short"));
	EXPECT_STREQ("cut-short", json_string_at(parse_json_lines(run.out), "/20/code"));

	bytes[size - 40] ^= 1;
	run = run_reader("dump", scratch_file("damaged", bytes, size));
	EXPECT_EQ(1, run.status);
	EXPECT_NE(NULL, strstr(run.out, "idle-wakeup"));
	EXPECT_NE(NULL, strstr(run.err, "damaged at offset"));
}

static bool fails_with(struct run run, int status, const char *words)
{
	if (run.status != status || !strstr(run.err, words))
		printf("# status %d: %s", run.status, run.err);
	return run.status == status && strstr(run.err, words);
}

TEST(other_files_are_named_for_what_they_are)
{
	EXPECT_TRUE(fails_with(run_reader("dump", scratch_path("none")), 1, "No such file"));
	EXPECT_TRUE(fails_with(run_reader("dump", scratch_text("empty", "")), 1, "is empty"));
	EXPECT_TRUE(fails_with(run_reader("dump", scratch_text("a", "hi")), 1, "not a pmustall"));
	EXPECT_TRUE(fails_with(run_reader("dump", scratch_text("p", "PERFILE2h")), 1, "perf.data"));
	EXPECT_TRUE(fails_with(run_reader("dump", "/"), 1, "Is a directory"));
	EXPECT_TRUE(fails_with(run_reader("dump", "/dev/zero"), 1, "not a pmustall"));
}

TEST(mistakes_in_usage_lose_nothing)
{
	const char *path = specimen_trace("t");

	EXPECT_TRUE(fails_with(run_reader("dump", "-o", path, path), 2, "would overwrite"));
	EXPECT_TRUE(fails_with(run_reader("dump", "ls", "x"), 2, "put -- before"));
	EXPECT_TRUE(fails_with(run_reader("dump", path, "-a"), 2, "not both"));
	EXPECT_TRUE(fails_with(run_reader("dump", "-o", "/dev/full", path), 1, "No space"));
	EXPECT_TRUE(fails_with(run_reader("record", "-o", path), 2, "nothing to measure"));
	EXPECT_TRUE(fails_with(run_reader("record", "-c", "9", "-F", "9", "-a"), 2, "choose one"));
	EXPECT_TRUE(fails_with(run_reader("record", "-c", "0", "-a"), 2, "whole number"));
	EXPECT_TRUE(fails_with(run_reader("record", "--call-graph=lbr", "-a"), 2, "use -g"));
	EXPECT_EQ(0, run_reader("dump", path).status);
}

TEST_HARNESS_MAIN
