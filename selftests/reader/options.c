// SPDX-License-Identifier: GPL-2.0
/* What all commands share: parsing, --help, and the completion that reads it. */
#include <unistd.h>

#include "cli/commands.h"
#include "reader-test.h"
#include "specimen.h"

#define BASH_COMPLETION "/usr/share/bash-completion/bash_completion"

TEST(every_command_has_help_that_fits_a_terminal)
{
	for (size_t i = 0; commands[i]; i++) {
		const char *name = commands[i]->name;
		struct run help = run_reader(name, "-h");

		EXPECT_EQ(0, help.status);
		EXPECT_SAID(help.out, commands[i]->example);
		EXPECT_SAID(help.out, "-o, --output=FILE");
		EXPECT_SAID(run_reader("--help").out, commands[i]->summary);
		EXPECT_STREQ("", run_shell("$READER %s --help | grep '.\\{81\\}'", name).out);
	}
}

TEST(a_bad_option_is_named_with_the_way_to_help)
{
	static const char *const cases[][2] = {
		{ "--nonsense", "'--nonsense'" },
		{ "-Z", "'Z'" },
		{ "--depth", "'--depth' requires an argument" },
		{ "--depth x", "--depth takes a whole number from 0 to 256, not 'x'" },
		{ "--json=1", "'--json' doesn't allow an argument" },
		{ "--c", "ambiguous" },
		{ "-C 3-1", "-C takes" },
		{ "--usage", "'--usage'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct run run = run_shell("$READER report %s", cases[i][0]);

		EXPECT_EQ(2, run.status);
		EXPECT_SAID(run.err, cases[i][1]);
		EXPECT_SAID(run.err, "\nTry 'pmustall-read report --help'.\n");
	}
}

TEST(what_is_typed_for_perf_works_or_says_what_to_type)
{
	static const char *const cases[][2] = {
		{ "stat -x, true", "stat has no -x; type --csv" },
		{ "stat -x ';' true", "type --csv" },
		{ "stat --topdown -a", "'pmustall-read stalls'" },
		{ "stat -D 100 true", "-I MS" },
		{ "stat --per-core -a", "-A shows" },
		{ "record -D100 true", "report --time" },
		{ "record -j any true", "-b records" },
		{ "record -d true", "--mem" },
		{ "record -u root", "pgrep" },
		{ "report --tui", "export -o" },
		{ "c2c record", "record --mem" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct run run = run_shell("$READER %s", cases[i][0]);

		EXPECT_EQ(2, run.status);
		EXPECT_SAID(run.err, cases[i][1]);
	}
	EXPECT_SAID(run_shell("echo 5,,cycles,100,100.00,, | $READER stat -j --from -").out,
		    "\"schema\"");
	EXPECT_EQ(0, run_reader("report", "--no-children", "--stdio", specimen_trace("t")).status);
}

TEST(options_end_at_the_measured_command)
{
	static const char *const measuring[] = { "stat", "stalls", "record", "dump", "top" };

	/* The refusal of -p with -a comes after parsing, and needs no module. */
	for (size_t i = 0; i < ARRAY_SIZE(measuring); i++)
		EXPECT_SAID(run_reader(measuring[i], "-a", "-p1", "ls", "--help", "-Z").err,
			    "-a measures everything");
}

TEST(options_may_follow_a_file_and_be_abbreviated)
{
	const char *path = specimen_trace("t");
	const char *two = run_reader("report", "--json", "--top=2", "-i", path).out;

	EXPECT_SAID(two, "\"rows\"");
	EXPECT_STREQ(two, run_reader("report", path, "--js", "-n", "2").out);
	EXPECT_STREQ(two, run_reader("report", "-n2", "-n", path, "--csv", "--json").out);
	EXPECT_STREQ(run_reader("report", "--depth=0", path).out,
		     run_reader("report", "-g", "none", path).out);
	EXPECT_STREQ(run_reader("dump", "--json", path).out, run_reader("dump", path, "--js").out);
	EXPECT_SAID(run_reader("stat", "--int", "0").err, "-I takes");
}

/* What bash offers at the end of @line, between spaces. */
static const char *completions(const char *line)
{
	static const char script[] = ". " BASH_COMPLETION "; . " SOURCE_PATH(
		"tools/cli/completion.bash") "\n"
					     "COMP_LINE=\"$0 $1\" COMP_POINT=${#COMP_LINE}\n"
					     "read -ra COMP_WORDS <<<\"$COMP_LINE\"\n"
					     "[[ $1 != *' ' ]] || COMP_WORDS+=('')\n"
					     "COMP_CWORD=$((${#COMP_WORDS[@]} - 1))\n"
					     "_pmustall_read \"$0\"; printf ' %s' \"${COMPREPLY[@]}\" ''";

	return run_command("bash", "-c", script, reader_path(), line).out;
}

TEST(bash_completes_commands_options_and_values)
{
	if (access(BASH_COMPLETION, R_OK))
		SKIP(return, "needs bash-completion");
	EXPECT_STREQ(" stalls stat ", completions("sta"));
	EXPECT_STREQ(" --keep-watchdog ", completions("record --k"));
	EXPECT_STREQ(" --debuginfod --depth ", completions("report --de"));
	EXPECT_STREQ(" task,symbol ", completions("report --sort task,sy"));
	EXPECT_SAID(completions("stat --cpu-model ivybridge -e cycles,branch-m"),
		    " cycles,branch-misses ");
	/* After an option with a value no command is offered, and after one without, it is. */
	EXPECT_STREQ(" ", completions("stat -r gzi"));
	EXPECT_STREQ(" ", completions("stat --repeat gzi"));
	EXPECT_SAID(completions("stat -A gzi"), " gzip ");
}

TEST_HARNESS_MAIN
