// SPDX-License-Identifier: GPL-2.0
/* top on a terminal, which is tmux: keys, a resize, the command's output, and signals. */
#include "terminal.h"

#define TIME_LIMIT 200
#define SHOWN(pattern) WAIT_FOR_TERMINAL(terminal_shows(pattern))
#define GONE(pattern) WAIT_FOR_TERMINAL(!terminal_shows(pattern))
#define KEYS "^q quit"

/* The command leaves top's pid in a file, and ends with top. */
#define TOP                                                                                        \
	"$READER top -d 0.25 sh -c 'echo $PPID >pid; read key; while kill -0 $PPID; do " WORKLOAD( \
		"split") "; echo gr\303\274n; sleep 0.05; done 2>/dev/null'"

FIXTURE(screen){};

FIXTURE_SETUP(screen)
{
	REQUIRE_TMUX();
	REQUIRE_SAMPLING();
	terminal_open(80, 24);
}

FIXTURE_TEARDOWN(screen)
{
}

TEST_F_TIMEOUT(screen, keys_sort_filter_pause_and_quit, TIME_LIMIT)
{
	const char *paused;

	terminal_run(TOP "; echo status $?");
	/* The command's last line is there, and it has not waited for our keys. */
	SHOWN("^gr\303\274n$");
	/* On a loaded machine a window can be empty, so pause until one is not. */
	do {
		SHOWN("split +split +seventy$");
		tmux("send-keys p");
		SHOWN("PAUSED");
		paused = tmux("capture-pane -p");
	} while (!strstr(paused, "seventy") && tmux("send-keys p"));
	sleep_ms(1200);
	EXPECT_STREQ(paused, tmux("capture-pane -p"));

	tmux("send-keys s");
	SHOWN("interval +Object +Symbol$");
	tmux("send-keys s s s");
	SHOWN("interval +Pid +Task$");
	tmux("send-keys s / q u i t");
	GONE("seventy");
	SHOWN("only of 'quit'");
	tmux("send-keys BSpace BSpace BSpace BSpace p l i Enter");
	SHOWN("only of 'pli'");
	EXPECT_TRUE(terminal_shows("split +seventy$"));
	tmux("send-keys Escape");
	GONE("only of");

	tmux("resize-window -x 120 -y 10");
	SHOWN("Samples +Task");
	EXPECT_SAID(
		run_shell("cd %s && tmux -S tmux capture-pane -p | tail -1", scratch_path("")).out,
		"q quit");
	tmux("resize-window -x 1 -y 1");
	tmux("resize-window -x 80 -y 24");
	tmux("send-keys Space");
	SHOWN("p pause");
	tmux("send-keys q");
	SHOWN("^status 0$");
	EXPECT_TRUE(terminal_shows("^gr\303\274n$"));
}

static bool is_restored(void)
{
	return !strcmp(tmux("display -p '#{alternate_on}#{cursor_flag}#{keypad_flag}'"), "010\n");
}

/* An interactive shell would put the modes back itself. */
TEST_F_TIMEOUT(screen, every_signal_leaves_the_terminal_as_it_was, TIME_LIMIT)
{
	const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGABRT, SIGRTMIN };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		scratch_text("run", "ulimit -c 0; modes=$(stty -g); " TOP "; status=$?\n"
				    "[ $modes = $(stty -g) ] && echo restored after $status");
		terminal_run("sh ./run");
		SHOWN("^gr\303\274n$");
		SHOWN(KEYS);
		EXPECT_FALSE(is_restored());
		MUST(!kill(atoi(read_whole_file(scratch_path("pid"), NULL)), signals[i]));
		SHOWN(xasprintf("restored after %d$", 128 + signals[i]));
		EXPECT_TRUE(is_restored());
		tmux("send-keys C-l");
		GONE("restored");
	}
}

TEST_F_TIMEOUT(screen, it_can_be_suspended_and_leaves_its_last_ranking, TIME_LIMIT)
{
	terminal_run(TOP);
	SHOWN("seventy$");
	tmux("send-keys C-z");
	SHOWN("Stopped");
	EXPECT_TRUE(is_restored());
	tmux("send-keys fg Enter");
	SHOWN(KEYS);
	tmux("send-keys p");
	SHOWN("PAUSED");
	tmux("send-keys C-c");
	WAIT_FOR_TERMINAL(is_restored());
	SHOWN("samples stand for");
}

TEST_F_TIMEOUT(screen, messages_reach_the_terminal_and_a_dumb_one_gets_blocks, TIME_LIMIT)
{
	terminal_run("$READER top /nonexistent; TERM=dumb $READER top true; echo done");
	SHOWN("^done$");
	EXPECT_TRUE(terminal_shows("cannot run /nonexistent"));
	EXPECT_TRUE(terminal_shows("samples stand for"));
}

TEST_HARNESS_MAIN
