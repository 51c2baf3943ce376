/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that read top's blocks while it runs. */
#ifndef SELFTESTS_LIVE_TOP_H
#define SELFTESTS_LIVE_TOP_H

#include <regex.h>

#include "reader-test.h"
#include "scratch.h"

#define REQUIRE_SAMPLING() \
	REQUIRE(!run_reader("top", "true").status, "needs the module, or perf events")

/* Whether a line of @text matches the extended regular expression @pattern. */
static inline bool has_line(const char *text, const char *pattern)
{
	regex_t compiled;
	bool found;

	MUST(!regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB));
	found = !regexec(&compiled, text, 0, NULL, 0);
	regfree(&compiled);
	return found;
}

static inline bool has_shown(const struct run *top, const char *pattern)
{
	char *text;
	bool found;

	/* top appends, wherever the offset is. */
	MUST(!lseek(top->out_fd, 0, SEEK_SET));
	text = read_whole_fd(top->out_fd, NULL);
	found = has_line(text, pattern);
	free(text);
	return found;
}

#endif
