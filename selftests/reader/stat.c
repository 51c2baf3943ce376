// SPDX-License-Identifier: GPL-2.0
/* stat and doctor with no module: usage, saved counts, and the three forms of output. */
#include <kselftest_harness.h>
#include <math.h>

#include "run.h"
#include "scratch.h"

static const char saved[] = "  1,000.50 msec task-clock\n"
			    "  2,000,000      cycles:u\n"
			    "  3,000,000      instructions:u\n"
			    "  7,000,000      instructions:k\n"
			    "  0              branches\n"
			    "  0              branch-misses\n"
			    "  1,000          cache-references   (50.00%)\n"
			    "  1,960          cache-misses       (50.00%)\n"
			    "  <not counted>  cpu/event=0x08,umask=0x82/  (0.00%)\n"
			    "  2.001 seconds time elapsed\n";

static const char saved_by_cpu[] = "1.0,CPU0,10,,cycles,1000,100.00,,\n"
				   "1.0,CPU1,30,,cycles,1000,100.00,,\n"
				   "2.0,CPU0,50,,cycles,1000,100.00,,\n"
				   "2.0,CPU1,70,,cycles,1000,100.00,,\n";

static char *shown(const char *text, const char *options)
{
	return run_shell("$READER stat %s --from %s", options, scratch_text("saved", text)).out;
}

TEST(ratios_stand_beside_counts_of_the_same_mode)
{
	struct json_object *result = parse_json(shown(saved, "--json"));

	EXPECT_EQ(json_u64_at(result, "/events/0/count"), 1000500000);
	EXPECT_TRUE(fabs(json_double_at(result, "/events/0/metric/value") - 0.5) < 1e-9);
	EXPECT_TRUE(json_double_at(result, "/events/2/metric/value") == 1.5);
	EXPECT_FALSE(json_object_object_get_ex(json_at(result, "/events/3"), "metric", NULL));
	EXPECT_NE(strstr(shown(saved, ""), "1.50 instructions per cycle"), NULL);
}

TEST(a_ratio_passes_over_a_denominator_that_was_not_counted)
{
	EXPECT_NE(
		strstr(shown("200  cycles:u  (44.00%)\n100  instructions:u\n<not counted>  CPU_CLK_UNHALTED.THREAD:u",
			     ""),
		       "0.50 instructions per cycle"),
		NULL);
}

TEST(a_ratio_that_cannot_be_is_null_with_a_reason)
{
	struct json_object *result = parse_json(shown(saved, "--json"));
	const char *forms[] = { shown(saved, ""), shown(saved, "--csv"), shown(saved, "--json") };

	EXPECT_EQ(json_at(result, "/events/5/metric/value"), NULL);
	EXPECT_EQ(json_at(result, "/events/7/metric/value"), NULL);
	EXPECT_EQ(json_at(result, "/events/8/count"), NULL);
	for (unsigned int i = 0; i < ARRAY_SIZE(forms); i++) {
		EXPECT_NE(strstr(forms[i], "the denominator is 0"), NULL);
		EXPECT_NE(strstr(forms[i], "would exceed 100%"), NULL);
		EXPECT_EQ(strcasestr(forms[i], "nan"), NULL);
	}
}

static unsigned int nr_fields(const char *line)
{
	unsigned int nr = 1;

	for (bool quoted = false; *line; line++) {
		quoted ^= *line == '"';
		nr += *line == ',' && !quoted;
	}
	return nr;
}

TEST(csv_has_one_header_and_always_the_same_fields)
{
	char *outputs[] = { shown(saved, "--csv"), shown(saved_by_cpu, "--csv"),
			    shown(saved_by_cpu, "--csv -A") };
	static const unsigned int lines[] = { 10, 3, 7 };

	for (unsigned int i = 0; i < ARRAY_SIZE(outputs); i++) {
		unsigned int nr = 0;

		EXPECT_EQ(strncmp(outputs[i], "time,cpu,core_type,name,count,", 30), 0);
		for (char *line = strtok(outputs[i], "\n"); line; line = strtok(NULL, "\n"), nr++)
			EXPECT_EQ(nr_fields(line), 20);
		EXPECT_EQ(nr, lines[i]);
	}
}

TEST(our_own_output_reads_back_the_same)
{
	const char *inputs[] = { saved, saved_by_cpu };

	for (unsigned int i = 0; i < ARRAY_SIZE(inputs); i++) {
		char *json = shown(inputs[i], "--json"), *csv = shown(inputs[i], "--csv -A");

		EXPECT_STREQ(shown(json, "--json"), json);
		EXPECT_STREQ(shown(csv, "--csv -A"), csv);
	}
}

TEST(output_is_the_same_under_a_decimal_comma)
{
	char *csv = shown(saved, "--csv"), *json = shown(saved, "--json");

	if (run_command("localedef", "-i", "fr_FR", "-f", "ISO-8859-1", scratch_path("fr")).status)
		SKIP(return, "needs the package locales");
	setenv("LOCPATH", scratch_path(""), 1);
	setenv("LC_ALL", "fr", 1);
	/* glibc's newlocale(), which json-c calls, leaks a copy of LOCPATH. */
	setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
	ASSERT_STREQ(run_command("locale", "decimal_point").out, ",\n");
	EXPECT_STREQ(shown(saved, "--csv"), csv);
	EXPECT_STREQ(shown(saved, "--json"), json);
}

TEST(names_stay_text)
{
	const char *hostile = "{\"schema\": \"pmustall.stat/1\", \"events\": [{\"name\": "
			      "\"=a\\u001b[2J\", \"count\": 1, \"running\": 1, "
			      "\"status\": \"exact\"}]}";

	EXPECT_NE(strstr(shown(hostile, ""), "=a\\x1b[2J"), NULL);
	EXPECT_NE(strstr(shown(hostile, "--csv"), "a\\x1b[2J"), NULL);
	EXPECT_EQ(strstr(shown(hostile, "--csv"), ",=a"), NULL);
}

TEST(a_failure_to_read_or_write_is_told_and_loses_nothing)
{
	const char *earlier = scratch_text("earlier", "earlier");
	struct run full = run_reader("stat", "-i", scratch_text("saved", saved), "-o", "/dev/full");

	EXPECT_EQ(run_reader("stat", "--from", "/no/such/file", "-o", earlier).status, 1);
	EXPECT_STREQ(read_whole_file(earlier, NULL), "earlier");
	EXPECT_EQ(full.status, 1);
	EXPECT_NE(strstr(full.err, "cannot write /dev/full"), NULL);
}

TEST(usage_errors_exit_2_and_name_the_cause)
{
	static const char *const cases[][2] = {
		{ "", "nothing to measure" },
		{ "-p 1 -a", "choose one" },
		{ "-p 1 -t 2", "give one -p or -t" },
		{ "-p 1,", "such as 812,907" },
		{ "-t 1,0", "such as 812,907" },
		{ "-p 1-3", "such as 812,907" },
		{ "-p 1,2147483648", "such as 812,907" },
		{ "--per-thread true", "needs -p or -t" },
		{ "--per-thread -p 1 -r 2 true", "does not go with -r" },
		{ "-G a -G b", "one cgroup" },
		{ "-G a -p 1", "choose one" },
		{ "-p 0", "-p takes" },
		{ "-C 3-1", "-C takes" },
		{ "-C 0, true", "-C takes" },
		{ "-m 5X true", "-m takes" },
		{ "-I 0 true", "-I takes" },
		{ "-r 2 -a", "-r needs a command" },
		{ "-r 2 -I 5 true", "does not go with -I" },
		{ "--json --csv true", "choose one" },
		{ "--user root -a", "--user needs a command" },
		{ "--from x true", "--from" },
		{ "--cpu-model z80 true", "z80" },
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct run run = run_shell("$READER stat %s", cases[i][0]);

		EXPECT_TRUE(run.status == 2 && strstr(run.err, cases[i][1]))
		TH_LOG("stat %s: %d, %s", cases[i][0], run.status, run.err);
	}
}

TEST(help_is_found_and_a_mistyped_command_is_recognised)
{
	EXPECT_STREQ(run_reader("stat", "--help").out, run_reader("help", "stat").out);
	EXPECT_NE(strstr(run_reader("stals").err, "Did you mean stalls"), NULL);
	EXPECT_EQ(run_reader("help", "stals").status, 2);
}

TEST(without_the_module_both_say_what_to_do)
{
	struct run stat, doctor;

	if (!access("/sys/module/pmustall", F_OK))
		SKIP(return, "needs a machine without the module");
	stat = run_reader("stat", "--via", "module", "echo", "ran");
	doctor = run_reader("doctor", "--via", "module");
	EXPECT_EQ(stat.status, 1);
	EXPECT_STREQ(stat.out, "");
	EXPECT_NE(strstr(stat.err, "modprobe pmustall"), NULL);
	EXPECT_EQ(doctor.status, 1);
	EXPECT_NE(strstr(doctor.out, "modprobe pmustall"), NULL);
}

TEST(doctor_says_how_to_get_missing_event_lists)
{
	const char *doctor = "doctor --via module --json";
	const char *alone = scratch_path("pmustall-read");

	setenv("PMUSTALL_CPU_MODEL", "skylake", 1);
	EXPECT_NE(strstr(run_shell("$READER %s", doctor).out, "pmu-events, skylake"), NULL);
	if (!access("/usr/share/pmustall", F_OK) || !access("/usr/local/share/pmustall", F_OK))
		SKIP(return, "needs a machine where pmustall is not installed");
	EXPECT_NE(strstr(run_shell("cp $READER %s && %s %s", alone, alone, doctor).out,
			 "make tools PMUSTALL_LINUX_SOURCE="),
		  NULL);
}

TEST_HARNESS_MAIN
