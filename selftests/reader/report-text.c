// SPDX-License-Identifier: GPL-2.0
/* How much the text of a report says, how it fits a terminal, and the filters by name. */
#include "synth.h"
#include "terminal.h"
#include "util/text.h"

#define FUNCTION(n) (0xffffffff81000000ULL + 0x100ULL * (n))
#define NR_FUNCTIONS 40
#define LONG_NAME                                                                           \
	"std::_Rb_tree<long, std::pair<long const, Order>, std::_Select1st<std::pair<long " \
	"const, Order> >, std::less<long> >::_M_erase"

/* Function N has 40 - N samples, and the odd ones are a module's. "other" has 180 more in f1. */
static const char *many_rows(uint64_t overshoot)
{
	struct synth synth = synth_begin("trace", NULL);

	synth.sample.overshoot = overshoot;
	for (int i = 0; i < NR_FUNCTIONS; i++) {
		synth_symbol(&synth, TRACE_KERNEL_PID, FUNCTION(i), 0x100,
			     i ? xasprintf("f%d", i) : LONG_NAME,
			     i % 2 ? "[module]" : TRACE_KERNEL_NAME);
		synth.sample.context = i == 30 ? PMUSTALL_CONTEXT_IRQ : PMUSTALL_CONTEXT_TASK;
		synth_samples(&synth, NR_FUNCTIONS - i, FUNCTION(i) + 8, FUNCTION(2) + 8,
			      FUNCTION(0) + 8);
	}
	synth.pid = synth.tid = 200;
	synth_comm(&synth, "other", 0);
	synth_samples(&synth, 180, FUNCTION(1) + 8);
	return synth_end(&synth);
}

TEST(details_come_when_they_matter_or_are_asked_for)
{
	const char *path = many_rows(12);
	const char *brief = run_reader("report", "-g", "none", path).out;
	const char *whole = run_reader("report", "-v", path).out;

	EXPECT_GE(24, atoi(run_shell("$READER report -g none %s | wc -l", path).out));
	EXPECT_SAID(brief, "Skid of cycles: median 12, 99th percentile 12 events\n");
	EXPECT_SAID(brief, LONG_NAME);
	EXPECT_EQ(NULL, strstr(brief, "Overshoot is the number"));
	EXPECT_EQ(NULL, strstr(brief, "Contexts of"));
	EXPECT_SAID(whole, "Overshoot is the number");
	EXPECT_SAID(whole, "Contexts of");
	EXPECT_SAID(run_reader("report", many_rows(SYNTH_PERIOD)).out, "Overshoot is the number");
}

TEST(names_are_shortened_from_the_inside)
{
	static const struct {
		const char *name;
		int columns;
		const char *expected;
	} cases[] = {
		{ "vector<pair<int, long> >::at", 28, "vector<pair<int, long> >::at" },
		{ "vector<pair<int, long> >::at", 27, "vector<pair<...> >::at" },
		{ "vector<pair<int, long> >::at", 21, "vector<...>::at" },
		{ "vector<pair<int, long> >::at", 10, "...::at" },
		{ "log<Stream>::operator<< <Order>", 30, "log<...>::operator<< <...>" },
		{ "box<Order>::operator->(Key const&)", 25, "box<...>::operator->(...)" },
		{ "<Vec<Order> as Drop>::drop", 25, "<Vec<...> as Drop>::drop" },
		{ "map<fn(u8) -> u8>::next", 20, "map<...>::next" },
		{ "never<closed and long", 16, "never<closed ..." },
		{ "\346\227\245\346\234\254\350\252\236\346\227\245", 6, "\346\227\245..." },
		{ "std::_Rb_tree_insert_and_rebalance", 20, "...::_Rb_tree_ins..." },
		{ "libsqlite3.so.0+0x96120", 16, "...+0x96120" },
		{ "a\033b", 16, "a\\x1bb" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_STREQ(cases[i].expected, text_shortened(cases[i].name, cases[i].columns));
}

TEST(a_terminal_keeps_the_start_in_view)
{
	REQUIRE_TMUX();
	many_rows(12);
	terminal_open(90, 24);
	terminal_run("$READER report trace");
	WAIT_FOR_TERMINAL(terminal_shows("-v adds"));
	EXPECT_TRUE(terminal_shows("^1,000 samples, 0 lost"));
	EXPECT_TRUE(terminal_shows("\\[kernel\\] +std::_Rb_tree<...>::_M_erase$"));

	tmux("resize-window -x 150 -y 70");
	terminal_run("$READER report trace; echo done");
	WAIT_FOR_TERMINAL(terminal_shows("^done"));
	EXPECT_TRUE(terminal_shows(" f24$"));
	EXPECT_TRUE(terminal_shows("<- std::_Rb_tree<long, std::pair<long const"));
}

#define SAMPLES_WITH(...) json_u64_at(report_json(path, __VA_ARGS__), "/samples")

TEST(perfs_filters_choose_by_whole_names)
{
	const char *path = many_rows(12);

	EXPECT_EQ(180, SAMPLES_WITH("--comms", "other"));
	EXPECT_EQ(1000, SAMPLES_WITH("-c", "other,demo"));
	EXPECT_EQ(0, SAMPLES_WITH("--comms", "othe,others"));
	EXPECT_EQ(580, SAMPLES_WITH("--dsos", "[module]"));
	EXPECT_EQ(400, SAMPLES_WITH("-d", "[module]", "--comms", "demo"));
	EXPECT_EQ(78, SAMPLES_WITH("-S", LONG_NAME ",f2"));
	EXPECT_STREQ(
		"other;f1_[k] 180\n",
		run_reader("export", "-f", "folded", "--samples", "--comms", "other", path).out);
	EXPECT_EQ(2, run_reader("export", "-f", "perf", "--comms", "other", path).status);
	EXPECT_EQ(2, run_reader("report", "--dsos", "a", "--dsos", "b", path).status);
}

TEST(a_percent_limit_takes_the_place_of_the_row_limit)
{
	const char *path = many_rows(12);
	const char *text = run_reader("report", "--percent-limit", "1.95", "-g", "none", path).out;

	EXPECT_SAID(text, " f20\n");
	EXPECT_SAID(text, "in 19 more rows\n");
	EXPECT_EQ(1, json_object_array_length(
			     json_at(report_json(path, "--percent-limit=5%"), "/rows")));
	EXPECT_SAID(run_reader("report", "--percent-limit", "nan", path).err, "from 0 to 100");
}

TEST_HARNESS_MAIN
