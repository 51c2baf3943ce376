/* SPDX-License-Identifier: GPL-2.0 */
/* A terminal for a test: a tmux server of its own, with a shell in scratch_path(""). */
#ifndef SELFTESTS_TERMINAL_H
#define SELFTESTS_TERMINAL_H

#include "live-top.h"
#include "util/alloc.h"

#define REQUIRE_TMUX() REQUIRE(!run_shell("tmux -V").status, "needs tmux")

/* What a command of tmux prints. */
static inline char *tmux(const char *command)
{
	struct run run = run_shell("cd %s && LC_ALL=C.UTF-8 tmux -f /dev/null -S tmux %s",
				   scratch_path(""), command);

	if (run.status)
		errx(EXIT_FAILURE, "tmux %s: %s", command, run.err);
	return run.out;
}

/* The server ends with the test's process, however that ends. */
static inline void terminal_open(int columns, int rows)
{
	tmux(xasprintf(
		"new-session -d -x %d -y %d \"exec env READER=$READER 'PS1=> ' HISTFILE= bash --norc\"",
		columns, rows));
	tmux(xasprintf("run-shell -b 'while kill -0 %d; do sleep 1; done; kill #{pid}'", getpid()));
}

static inline void terminal_run(const char *line)
{
	scratch_text("line", line);
	tmux("send-keys '. ./line' Enter");
}

static inline bool terminal_shows(const char *pattern)
{
	return has_line(tmux("capture-pane -p"), pattern);
}

/* Ends the test unless @condition comes true. Looking takes longer than in WAIT_UNTIL(). */
#define WAIT_FOR_TERMINAL(condition)                                                           \
	do {                                                                                   \
		for (int waited = 0; !(condition); waited += 100) {                            \
			if (waited > PATIENCE_MS)                                              \
				errx(EXIT_FAILURE, "line %d: the terminal has:\n%s", __LINE__, \
				     tmux("capture-pane -p"));                                 \
			sleep_ms(100);                                                         \
		}                                                                              \
	} while (0)

#endif
