// SPDX-License-Identifier: GPL-2.0
/* diff on traces made to order. */
#include "diffed.h"
#include "kselftest_harness.h"
#include "require.h"
#include "scratch.h"
#include "util/alloc.h"

#define CODE 0x10000
#define AT(index) (CODE + 16 * (index) + 4)
#define EVENTS(samples) ((double)(samples)*SYNTH_PERIOD)

enum {
	MAIN,
	PARSE,
	HASH,
	SORT,
	PRINT,
};

static struct synth begin(const char *name, const struct trace_info *info)
{
	static const char *const names[] = { "main", "parse", "hash", "sort", "print" };
	struct synth synth = synth_begin(name, info);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		synth_symbol(&synth, SYNTH_PID, CODE + 16 * i, 16, names[i], "map");
	return synth;
}

/* main calls parse, sort and print, and parse calls hash. */
static struct synth run_for(const char *name, const struct trace_info *info, int parse, int hash,
			    int rest)
{
	struct synth synth = begin(name, info);

	synth_samples(&synth, parse, AT(PARSE), AT(MAIN));
	synth_samples(&synth, hash, AT(HASH), AT(PARSE), AT(MAIN));
	synth_samples(&synth, rest, AT(SORT), AT(MAIN));
	synth_samples(&synth, rest, AT(PRINT), AT(MAIN));
	return synth;
}

static const char *trace(const char *name, const struct trace_info *info, int parse, int hash,
			 int rest)
{
	struct synth synth = run_for(name, info, parse, hash, rest);

	return synth_end(&synth);
}

#define SLOW trace("slow", NULL, 1000, 4000, 1000)
#define FAST trace("fast", NULL, 1000, 1000, 1000)

TEST(only_what_changed_changes)
{
	struct json_object *diff = diff_json(SLOW, FAST);
	struct diffed hash = diffed(diff, "hash"), sort = diffed(diff, "sort");

	EXPECT_STREQ("hash", json_string_at(diff, "/rows/0/name"));
	EXPECT_TRUE(hash.before == EVENTS(4000) && hash.after == EVENTS(1000));
	EXPECT_TRUE(hash.change == EVENTS(-3000) && hash.significant && !hash.follows_others);
	/* Five intervals at 99% take 3.09 standard errors, of 70.7 samples. */
	EXPECT_EQ(22, lround((hash.high - hash.low) / 2 / EVENTS(10)));
	EXPECT_TRUE(sort.change == 0 && sort.low < 0 && sort.high > 0 && !sort.significant);
	EXPECT_STREQ(
		"cycles fell by 42.9% (7.000 M to 4.000 M); the largest change is in hash, which fell by 75.0%.",
		json_string_at(diff, "/summary"));
	EXPECT_FALSE(json_object_get_boolean(json_at(diff, "/covers_spread")));
}

TEST(a_function_without_samples_gets_no_percentage)
{
	struct json_object *diff = diff_json(SLOW, trace("gone", NULL, 1000, 0, 1000));

	EXPECT_STREQ(
		"cycles fell by 57.1% (7.000 M to 3.000 M); the largest change is in hash, which fell from 4.000 M to 0.",
		json_string_at(diff, "/summary"));
}

TEST(the_period_does_not_matter)
{
	struct synth synth = begin("other", NULL);

	synth.sample.period = 4ULL * SYNTH_PERIOD;
	synth_samples(&synth, 1000, AT(HASH));
	EXPECT_EQ(0, diffed(diff_json(SLOW, synth_end(&synth)), "hash").change);
}

TEST(every_format_has_the_rows)
{
	const char *slow = SLOW, *fast = FAST;
	char *text = run_reader("diff", slow, fast, "-n", "1").out;

	EXPECT_EQ(text, strstr(text, "cycles fell by 42.9%"));
	EXPECT_NE(NULL, strstr(text, "\n*  -3.000 M [-3.2"));
	EXPECT_NE(NULL, strstr(text, "3 more rows, none significant"));
	EXPECT_NE(NULL, strstr(text, "single run"));
	text = run_reader("diff", slow, fast, "--csv").out;
	EXPECT_EQ(text, strstr(text, "name,before,after,change,low,high,significant,"));
	EXPECT_NE(NULL, strstr(text, "\nhash,4000000,1000000,-3000000,-32"));
	EXPECT_STREQ(text, run_shell("cat %s | $READER diff --csv - %s", slow, fast).out);
	EXPECT_STREQ(
		text,
		run_shell(
			"cd %s && mv slow pmustall.data.old && mv fast pmustall.data && $READER diff --csv",
			scratch_path(""))
			.out);
}

TEST(totals_lead_to_the_innermost_cause)
{
	struct synth synth = run_for("recursive", NULL, 1000, 0, 1000);
	struct json_object *diff;

	synth_samples(&synth, 1000, AT(HASH), AT(PARSE), AT(HASH), AT(PARSE), AT(MAIN));
	diff = diff_json("--total", SLOW, synth_end(&synth));
	EXPECT_EQ(EVENTS(2000), diffed(diff, "parse").after);
	EXPECT_EQ(EVENTS(-3000), diffed(diff, "main").change);
	EXPECT_TRUE(diffed(diff, "parse").significant);
	EXPECT_NE(NULL, strstr(json_string_at(diff, "/summary"), "is in hash"));
}

TEST(chains_that_end_early_are_no_change)
{
	struct synth synth = run_for("cut", NULL, 1000, 0, 1000);
	struct trace_info flat = synth_info();
	struct json_object *diff;

	synth.end = CHAIN_COMPLETE + 1;
	synth_samples(&synth, 4000, AT(HASH));
	diff = diff_json("--total", SLOW, synth_end(&synth));
	EXPECT_EQ(EVENTS(-4000), diffed(diff, "parse").change);
	EXPECT_FALSE(diffed(diff, "parse").significant || diffed(diff, "main").significant);

	flat.config_flags = 0;
	diff = diff_json("--total", SLOW, trace("flat", &flat, 1000, 4000, 1000));
	EXPECT_TRUE(diff_warns(diff, "no-call-chains"));
	EXPECT_EQ(0, diffed(diff, "parse").change);
}

TEST(a_slower_machine_names_no_culprit)
{
	struct json_object *diff = diff_json(SLOW, trace("slower", NULL, 1300, 5200, 1300));

	EXPECT_TRUE(diffed(diff, "hash").significant && diffed(diff, "hash").follows_others);
	EXPECT_TRUE(diff_warns(diff, "common-change"));
	EXPECT_NE(NULL, strstr(json_string_at(diff, "/summary"), "no function stands out"));

	diff = diff_json(SLOW, trace("slower", NULL, 2000, 5200, 1300));
	EXPECT_NE(NULL, strstr(json_string_at(diff, "/summary"), "is in parse"));
}

TEST(intervals_of_time_allow_for_the_machines_speed)
{
	struct trace_info info = synth_info();
	struct json_object *diff;
	const char *usual;

	info.events[0].event.source = PMUSTALL_SOURCE_CLOCK;
	usual = trace("usual", &info, 1000, 4000, 1000);
	diff = diff_json(usual, trace("slower", &info, 2000, 5200, 1300));
	EXPECT_TRUE(diffed(diff, "parse").significant && !diffed(diff, "hash").significant);
	EXPECT_TRUE(diffed(diff, "hash").low < 0 && diffed(diff, "hash").high > EVENTS(1200));
	EXPECT_TRUE(diffed_in(json_at(diff, "/totals/0")).significant);
	EXPECT_TRUE(diffed(diff_json(usual, trace("twice", &info, 2000, 8000, 2000)), "hash")
			    .significant);
}

TEST(throttling_is_no_change)
{
	struct pmustall_throttle throttle = { .duration = 6000000 };

	for (int has_total = 0; has_total < 2; has_total++) {
		struct synth synth = run_for("throttled", NULL, 1000, 500, 1000);
		struct json_object *diff;

		synth_record(&synth, PMUSTALL_RECORD_THROTTLE, &throttle, sizeof(throttle));
		synth_record(&synth, PMUSTALL_RECORD_UNTHROTTLE, &throttle, sizeof(throttle));
		if (has_total)
			synth_total(&synth, (struct trace_total){ .count = EVENTS(7000) });
		diff = diff_json(SLOW, synth_end(&synth));
		EXPECT_TRUE(diff_warns(diff, "coverage"));
		EXPECT_EQ(NULL, json_find(diff, "/rows", "significant", "true"));
		EXPECT_EQ(has_total, diffed(diff, "hash").high > 0);
		EXPECT_EQ(has_total, json_double_at(diff, "/totals/0/change") == 0);
		EXPECT_EQ(has_total, diffed_in(json_at(diff, "/totals/0")).low > EVENTS(-1000));
	}
}

TEST(multiplexed_samples_are_scaled)
{
	struct pmustall_slice slice = { .duration = 1000, .counts_offset = sizeof(slice) };
	struct synth synth = run_for("half", NULL, 500, 500, 500);
	struct json_object *diff;

	synth_record(&synth, PMUSTALL_RECORD_SLICE, &slice, sizeof(slice));
	synth_total(&synth, (struct trace_total){ .count = EVENTS(2000),
						  .enabled = 2000000,
						  .running = 1000000,
						  .flags = PMUSTALL_COUNT_MULTIPLEXED });
	diff = diff_json(SLOW, synth_end(&synth));
	EXPECT_EQ(0, diffed(diff, "sort").change);
	EXPECT_TRUE(diffed(diff, "hash").significant);
	/* Independent samples would give 170. */
	EXPECT_LT(EVENTS(200), diffed(diff, "sort").high);
}

TEST(other_events_and_cpus_are_refused_or_flagged)
{
	struct trace_info one = synth_info(), other = synth_info();
	struct json_object *diff;

	other.events[0].name = "cycles:u";
	EXPECT_TRUE(is_refused(run_reader("diff", SLOW, trace("other", &other, 1, 1, 1)), 1,
			       "no event in common"));
	other.nr_events = 2;
	other.events[1] = other.events[0];
	other.events[0].name = "cpu-cycles";
	other.target = PMUSTALL_TARGET_PROCESS;
	one.properties[TRACE_CPU_MODEL] = "skylake";
	other.properties[TRACE_CPU_MODEL] = "amdzen4";
	diff = diff_json(trace("one", &one, 100, 100, 100), trace("other", &other, 200, 200, 200));
	EXPECT_EQ(EVENTS(100), diffed(diff, "sort").change);
	EXPECT_TRUE(diff_warns(diff, "different-events") && diff_warns(diff, "different-cpus"));
	EXPECT_TRUE(diff_warns(diff, "different-targets") &&
		    diff_warns(diff, "different-durations"));
}

TEST(bad_requests_are_refused)
{
	const char *slow = SLOW, *counts = scratch_text("counts", "name,count\ncycles,5\n");

	EXPECT_TRUE(is_refused(run_reader("diff", slow), 2, "two files"));
	EXPECT_TRUE(is_refused(run_reader("diff", "-", "-"), 2, "standard input"));
	EXPECT_TRUE(is_refused(run_reader("diff", slow, "absent"), 1, "cannot open absent"));
	EXPECT_TRUE(is_refused(run_reader("diff", counts, slow), 1, "slow is a trace"));
	EXPECT_TRUE(
		is_refused(run_reader("diff", slow, scratch_text("p", "PERFILE2h")), 1, "perf's"));
	EXPECT_TRUE(is_refused(run_reader("diff", slow, slow, "-o", slow), 2, "overwrite"));
	EXPECT_TRUE(is_refused(run_reader("diff", counts, counts, "-o", counts), 2, "overwrite"));
	EXPECT_TRUE(is_refused(run_reader("diff", slow, slow, "-s", "pid"), 2, "symbol, object"));
	EXPECT_TRUE(is_refused(run_reader("diff", counts, counts, "-f", "svg"), 2, "for traces"));
	EXPECT_EQ(1, run_reader("diff", slow, slow, "-o", "/dev/full").status);
}

TEST(a_trace_without_samples_is_compared_too)
{
	const char *empty = trace("empty", NULL, 0, 0, 0);

	EXPECT_EQ(0, diff_rows(diff_json(empty, empty)));
	EXPECT_EQ(0, diffed(diff_json(SLOW, empty), "hash").after);
	EXPECT_EQ(0, run_reader("diff", empty, empty, "-f", "html").status);
}

static char *frame_attribute(const char *svg, const char *name, const char *attribute)
{
	return run_shell(
		       "xmllint --xpath \"string(//*[*[local-name()='text']='%s']/@%s)\" %s | tr -d '\\n'",
		       name, attribute, svg)
		.out;
}

TEST(the_flame_graph_colours_significant_changes_alone)
{
	REQUIRE(!run_command("xmllint", "--version").status, "xmllint is not installed");
	struct synth synth = run_for("gone", NULL, 1020, 0, 1000);
	const char *svg = scratch_path("diff.svg"), *after;
	char *page;

	synth_symbol(&synth, SYNTH_PID, 2ULL * CODE, 16, "<b>&", "map");
	synth_samples(&synth, 980, 2ULL * CODE, AT(MAIN));
	after = synth_end(&synth);
	ASSERT_EQ(0, run_reader("diff", SLOW, after, "-o", svg).status);
	EXPECT_STREQ("frame fell s2", frame_attribute(svg, "hash", "class"));
	EXPECT_STREQ("36.3636%", frame_attribute(svg, "hash", "width"));
	EXPECT_STREQ("frame fell s1", frame_attribute(svg, "main", "class"));
	EXPECT_STREQ("frame same s0", frame_attribute(svg, "sort", "class"));
	EXPECT_STREQ("frame rose s2", frame_attribute(svg, "<b>&", "class"));
	page = run_reader("diff", SLOW, after, "--format", "html").out;
	EXPECT_NE(NULL, strstr(page, "<td class=\"name\">&#60;b&#62;&#38;"));
	EXPECT_EQ(NULL, strstr(page, "<b>&"));
}

/* Builds @program of functions with these names, strips it if asked, and samples each 100 times. */
static const char *build_and_run(const char *program, const char *task, bool strip,
				 const char *const *names)
{
	const char *path = scratch_path(program), *full = scratch_path("full");
	struct synth synth = synth_begin(xasprintf("%s.data", program), NULL);
	char *source = xstrdup("int main(void) { return 0; }\n");

	for (int i = 0; names[i]; i++)
		list_append(&source, "\n", "void f%d(void) __asm__(\"%s\"); void f%d(void) {}", i,
			    names[i], i);
	if (run_shell("gcc -o %s %s && %s %s -o %s", full, scratch_text("p.c", source),
		      strip ? "strip" : "strip -g", full, path)
		    .status)
		errx(1, "cannot build %s", program);
	synth_comm(&synth, task, 0);
	synth_map(&synth, path, 0);
	for (int i = 0; names[i]; i++)
		synth_samples(&synth, 100, synth_address(full, names[i]));
	return synth_end(&synth);
}

#define BUILD(program, task, strip, ...) \
	build_and_run(program, task, strip, (const char *const[]){ __VA_ARGS__, NULL })

static bool nothing_changed(struct json_object *diff, size_t nr_rows)
{
	for (size_t i = 0; i < diff_rows(diff); i++)
		if (json_double_at(diff, "/rows/%zu/change", i) != 0)
			return false;
	return diff_rows(diff) == nr_rows;
}

TEST(functions_match_across_a_rebuild)
{
	const char *old = BUILD("old", "old", false, "parse", "parse.cold", "_Z4worki", "_Z4workd",
				"_Z5scalei", "runtime.coldStart",
				"_ZN4core4drop17h0123456789abcdefE");
	const char *new = BUILD("new", "new", false, "_ZN4core4drop17hfedcba9876543210E",
				"runtime.coldStart", "_Z5scalel", "_Z4workd", "_Z4worki.isra.0",
				"parse.constprop.0", "parse.part.1");
	struct json_object *diff = diff_json(old, new);

	EXPECT_TRUE(nothing_changed(diff, 6));
	EXPECT_EQ(EVENTS(200), diffed(diff, "parse").after);
	EXPECT_EQ(EVENTS(100), diffed(diff, "work(double)").after);
	EXPECT_EQ(EVENTS(100), diffed(diff, "runtime.coldStart").after);
	EXPECT_STREQ("old -> new", json_string_at(diff, "/rows/0/object"));
	EXPECT_EQ(0, diffed(diff_json("-s", "task", old, new), "old -> new").change);
	EXPECT_EQ(0, diffed(diff_json("-s", "object", old, new), "old -> new").change);
}

TEST(a_library_matches_under_another_version)
{
	const char *one = BUILD("libz.so.1", "demo", false, "inflate", "crc32", "adler32");

	EXPECT_TRUE(nothing_changed(
		diff_json(one, BUILD("libz.so.2", "demo", false, "crc32", "adler32", "inflate")),
		3));
	EXPECT_EQ(5, diff_rows(diff_json(one, BUILD("libq.so", "demo", false, "crc32", "q"))));
}

TEST(addresses_match_only_within_one_build)
{
	const char *stripped = BUILD("p", "p", true, "a", "b");
	struct json_object *diff;

	EXPECT_TRUE(nothing_changed(diff_json(stripped, stripped), 2));
	diff = diff_json(stripped, BUILD("q", "q", true, "a", "b", "c"));
	EXPECT_EQ(1, diff_rows(diff));
	EXPECT_EQ(EVENTS(100), diffed(diff, "[unnamed]").change);
	EXPECT_TRUE(diff_warns(diff, "stripped"));
	diff = diff_json(stripped, BUILD("r", "r", false, "a", "b"));
	EXPECT_TRUE(nothing_changed(diff, 1));
	EXPECT_TRUE(diff_warns(diff, "names-differ"));
}

/* 100 samples in helper(), which is inlined into work() if @flags optimise. */
static const char *run_helper(const char *program, const char *flags, const char *sampled)
{
	const char *source = "volatile int x;\n"
			     "static inline void helper(void) { x = 1; }\n"
			     "void work(void) { helper(); }\n"
			     "int main(void) { return 0; }\n";
	const char *path = scratch_path(program);
	struct synth synth = synth_begin(xasprintf("%s.data", program), NULL);

	if (run_shell("gcc -fcf-protection=none %s -o %s %s", flags, path,
		      scratch_text("p.c", source))
		    .status)
		errx(1, "cannot build %s", program);
	synth_comm(&synth, program, 0);
	synth_map(&synth, path, 0);
	synth_samples(&synth, 100, synth_address(path, sampled));
	return synth_end(&synth);
}

TEST(inlined_functions_count_only_if_both_builds_could_show_them)
{
	const char *inlined = run_helper("inlined", "-O2 -g", "work");
	struct json_object *diff =
		diff_json("--total", run_helper("plain", "-O0 -g", "helper"), inlined);

	EXPECT_TRUE(diffed(diff, "helper").before > 0 && diffed(diff, "helper").change == 0);
	EXPECT_TRUE(nothing_changed(
		diff_json("--total", run_helper("bare", "-O2", "work"), inlined), 1));
}

TEST_HARNESS_MAIN
